//! A name may spare a question, but never a copy.

use crate::damage::{tree, write_call};
use crate::sandbox::{Sandbox, bash};

fn checkout(ignored: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", ignored.replace(' ', "\n"));
    sandbox.write("src/app.py", "committed\n");
    sandbox.git("init -q -b main; add .; commit -qm Start");
    sandbox
}

/// Each is work, though a tool might use its name. It comes with what git ignores.
const WORK: [(&str, &str); 22] = [
    ("src/coverage/policy.ts", ""),
    ("src/target/mod.rs", ""),
    ("src/build/steps/deep.c", ""),
    ("src/venv/manager.py", ""),
    ("incoming/ship.obj", ""),
    ("incoming/ship.obj", "*.obj"),
    ("incoming/customers.bak", "*.bak"),
    ("lab/experiments.log", ""),
    ("lab/slurm-7.out", "*.out"),
    ("out/runs/1/ckpt.pt", "out/"),
    ("dist/data.sqlite3", "dist/"),
    ("tmp/old/analysis.py", "tmp/"),
    ("src/lib/ui/button.tsx", "lib/"),
    ("settings/config.local.js", "config.local.js"),
    ("data/store/000003.log", "data/"),
    ("data/store/000003.log", "*.log"),
    ("data/target/train.txt", "data/"),
    ("data/vendor/acme/contract.pdf", "data/"),
    ("data/sensor.log.csv", "data/"),
    ("public/uploads/scan.pdf", "public/"),
    ("venv/train.py", "venv/"),
    ("src/venv/.env", ".env"),
];

#[test]
fn work_under_a_name_of_output_is_asked_about_or_kept_before_a_call_that_names_it() {
    for (file, ignored) in WORK {
        let (folder, name) = file.rsplit_once('/').unwrap();
        for command in
            ["git clean -fdx".into(), format!("rm -rf {folder}"), format!("find . -name {name} -delete")]
        {
            let sandbox = checkout(ignored);
            sandbox.write(file, "work\n");
            if sandbox.make(bash(None, &command), || sandbox.remove(file)).0 == "pass" {
                assert_eq!(
                    (sandbox.restore(file).code, sandbox.text(file)),
                    (0, "work\n".into()),
                    "{command}"
                );
                sandbox.policy("[keep]\nmax_file = '1B'");
                assert_eq!(
                    sandbox.attended(&bash(None, &command)),
                    "ask",
                    "{command} without a copy of {file}"
                );
            }
        }
    }
}

#[test]
fn such_work_is_kept_before_a_program_and_its_loss_is_told() {
    for (file, ignored) in WORK {
        let sandbox = checkout(ignored);
        sandbox.write(file, "work\n");
        assert!(
            sandbox.notice("make clean", || sandbox.remove(file)).contains(&format!("removed {file},")),
            "{file}"
        );
        assert_eq!((sandbox.restore("1").code, sandbox.text(file)), (0, "work\n".into()));
    }
}

#[test]
fn a_log_that_is_kept_by_hand_can_be_had_back_after_a_write() {
    let sandbox = checkout("*.log");
    sandbox.write("experiments.log", "Run 11\n");
    sandbox.make(write_call("experiments.log"), || _ = sandbox.write("experiments.log", "Run 12\n"));
    assert_eq!(
        (sandbox.restore("experiments.log").code, sandbox.text("experiments.log")),
        (0, "Run 11\n".into())
    );
}

#[test]
fn real_output_goes_without_a_question_or_a_notice_even_if_it_has_no_copy() {
    let files = [
        "node_modules/left/index.js",
        "env/pyvenv.cfg",
        "env/lib/site.py",
        "dist/bundle.js",
        "dist/README.md",
        "target/classes/app/rates.csv",
        "coverage/lcov.info",
        "out/index.html",
        "tmp/cache/a/b",
        "src/main.o",
        "src/widget.js",
        "npm-debug.log",
    ];
    for policy in ["", "[keep]\nmax_file = '1B'"] {
        for command in ["git clean -fdX", "make clean"] {
            let sandbox = checkout("node_modules/ env/ dist/ target/ coverage/ out/ tmp/ *.o *.js *.log");
            sandbox.write("src/widget.ts", "committed\n");
            sandbox.git("add .; commit -qm Widget");
            sandbox.policy(policy);
            files.iter().for_each(|file| _ = sandbox.write(file, "output\n"));
            assert_eq!(sandbox.said_before(&bash(None, command)), "");
            assert_eq!(sandbox.notice(command, || files.iter().for_each(|file| sandbox.remove(file))), "");
            let kept = sandbox.restore("--json").stdout;
            assert!(
                ["node_modules", "env/lib", "main.o", "widget.js"].iter().all(|it| !kept.contains(it)),
                "{kept}"
            );
        }
    }
}

#[test]
fn all_of_a_folder_of_output_is_kept_when_a_call_names_it() {
    let sandbox = checkout("dist/");
    ["dist/bundle.js", "dist/img/plot.png"].iter().for_each(|file| _ = sandbox.write(file, file));
    let before = tree(&sandbox.path("dist"));
    sandbox.notice("rm -rf dist", || sandbox.remove("dist"));
    assert_eq!((sandbox.restore("dist").code, tree(&sandbox.path("dist"))), (0, before));
}

#[test]
fn a_large_file_among_output_is_work_unless_builds_make_its_kind() {
    for (file, code) in
        [("build/scan.pdf", 1), ("out/result", 1), ("build/app.tar.gz", 0), ("out/main.js", 0)]
    {
        let sandbox = checkout("build/ out/");
        sandbox.policy("[keep]\nmax_file = '20MB'");
        std::fs::File::create(sandbox.write(file, "")).unwrap().set_len(25_000_000).unwrap();
        assert_eq!(sandbox.run(&["check", "rm -rf build out"]).code, code, "{file}");
    }
}

#[test]
fn copies_of_builds_do_not_push_out_the_copy_of_a_note() {
    let sandbox = checkout("dist/");
    sandbox.policy("[keep]\nmax_total = '400kB'");
    sandbox.write("notes.md", "work\n");
    sandbox.notice("rm notes.md", || sandbox.remove("notes.md"));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        sandbox.write("dist/bundle.js", Vec::from_iter((0..40_000).map(|_| random.u8(..))));
        sandbox.notice("rm -rf dist", || sandbox.remove("dist"));
    }
    assert_eq!(sandbox.restore("2 --to ../first-build").code, 1);
    assert_eq!((sandbox.restore("notes.md").code, sandbox.restore("dist").code), (0, 0));
}

#[test]
fn a_checkout_with_work_in_it_is_never_output() {
    for (folder, inner) in
        [("vendor", "vendor/acme/lib"), ("node_modules", "node_modules/@acme/lib"), ("build", "build/lib")]
    {
        let sandbox = checkout("vendor/ node_modules/ build/");
        let decisions = || {
            [format!("rm -rf {folder}"), "git clean -ffdx".into()].map(|it| sandbox.run(&["check", &it]).code)
        };
        // A tool pins a dependency by fetching one commit.
        sandbox.git(&format!(
            "init -q {inner}; -C {inner} fetch -q {} main; -C {inner} checkout -q FETCH_HEAD",
            sandbox.project.display()
        ));
        sandbox.write(&format!("{folder}/other/.git"), "");
        assert_eq!(decisions(), [0; 2], "{folder}");

        sandbox.write(&format!("{inner}/src/app.py"), "a fix\n");
        assert_eq!(decisions(), [1; 2], "{folder}");
        sandbox.git(&format!("-C {inner} commit -qam Fix; -C {inner} tag fixed"));
        assert_eq!(decisions(), [1; 2], "{folder}");
    }
}

#[test]
fn a_worktree_in_a_temp_folder_is_kept_before_it_is_removed() {
    let (sandbox, temp) = (checkout(""), tempfile::tempdir().unwrap());
    let worktree = temp.path().canonicalize().unwrap().join("try");
    sandbox.git(&format!("worktree add -q --detach {}", worktree.display()));
    let draft = sandbox.write(worktree.join("draft.md").to_str().unwrap(), "work\n");
    let command = format!("git worktree remove --force {}", worktree.display());
    sandbox.notice(&command, || std::fs::remove_file(&draft).unwrap());
    assert_eq!((sandbox.restore("1").code, draft.exists()), (0, true));
}
