//! Undo gives back just what was there, also where git or a plain copy would not. What it leaves, it names.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::damage::pause;
use crate::sandbox::Sandbox;

impl Sandbox {
    /// A call that runs these git commands. Nothing must be said of it.
    fn call_git(&self, commands: &str) {
        pause();
        assert_eq!(self.notice("make it", || self.git(commands)), "", "{commands}");
    }

    fn call_mv(&self, from: &str, to: &str) {
        pause();
        let rename = || fs::rename(self.path(from), self.path(to)).unwrap();
        assert_eq!(self.notice(&format!("mv {from} {to}"), rename), "");
    }

    /// What a successful undo says.
    fn undo(&self) -> String {
        let undo = self.sekisho("undo");
        assert_eq!((undo.code, undo.stderr.as_str()), (0, ""), "{}", undo.stdout);
        undo.stdout
    }
}

#[test]
fn a_committed_file_gets_its_own_line_ends_back() {
    for (file, setting) in
        [("~/.gitconfig", "[core]\nautocrlf = input\n"), (".gitattributes", "* text=auto\n")]
    {
        let sandbox = Sandbox::new();
        sandbox.write(file, setting);
        let long_ago = SystemTime::now() - Duration::from_secs(3_600);
        for (name, text) in [("run.bat", "a\r\nb\r\n"), ("gone.bat", "c\r\nd"), ("run.sh", "a\nb\n")] {
            let file = fs::File::options().write(true).open(sandbox.write(name, text)).unwrap();
            file.set_modified(long_ago).unwrap();
        }
        sandbox.git("init -q; add .; commit -qm Start");
        assert_eq!(sandbox.git_says("show HEAD:run.bat"), "a\nb");
        let before = sandbox.state();
        sandbox.notice("make format", || _ = sandbox.write("run.bat", "new\n"));
        assert_eq!((sandbox.restore("1").code, &sandbox.state()), (0, &before));
        // This gives the index the sizes and dates of the files as they are now.
        fs::File::options()
            .write(true)
            .open(sandbox.path("run.bat"))
            .unwrap()
            .set_modified(long_ago)
            .unwrap();
        sandbox.git("add .");
        sandbox.turn("Format", || {
            let format = || {
                ["run.bat", "run.sh"].iter().for_each(|file| _ = sandbox.write(file, "new\r\n"));
                sandbox.remove("gone.bat");
            };
            assert_eq!(sandbox.notice("make format", format), "");
            sandbox.call_git("commit -qam Format");
        });
        sandbox.undo();
        assert_eq!(sandbox.state(), before, "{file}");
    }
}

#[test]
fn a_file_that_is_only_named_like_the_index_of_a_database_is_kept() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write("notes/dev-shm", "work\n");
    let before = sandbox.state();
    assert!(
        sandbox.notice("make tidy", || sandbox.remove("notes/dev-shm")).contains("removed notes/dev-shm")
    );
    sandbox.undo();
    assert_eq!(sandbox.state(), before);
}

#[test]
fn a_hard_link_is_put_back_under_all_its_names() {
    let sandbox = Sandbox::with_unsaved_work();
    let shared = sandbox.write("~/notes/rules.md", "work\n");
    fs::hard_link(&shared, sandbox.path("rules.md")).unwrap();
    sandbox.rewrite("rules.md", "a longer text\n");
    sandbox.undo();
    assert_eq!([sandbox.text("rules.md"), sandbox.text("~/notes/rules.md")], ["work\n", "work\n"]);

    sandbox.notice("make link", || {
        sandbox.remove("notes/plan.md");
        fs::hard_link(&shared, sandbox.path("notes/plan.md")).unwrap();
    });
    sandbox.undo();
    assert_eq!(sandbox.text("notes/plan.md"), "work in notes/plan.md\n");
    assert_eq!(sandbox.text("~/notes/rules.md"), "work\n", "the call did not write into it");
}

#[test]
fn removed_and_changed_settings_come_back_and_new_ones_are_named() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("remote add origin ../remote; config branch.main.remote origin; config pull.rebase true");
    let settings = || {
        ["remote.origin.url", "branch.main.remote", "pull.rebase"]
            .map(|key| sandbox.git_says(&format!("config {key}")))
    };
    sandbox.call_git("remote remove origin; config pull.rebase false; config user.name Agent");
    let after = settings();
    sandbox.git("config color.ui never");
    assert!(sandbox.sekisho("history").stdout.contains("changed git's settings"));

    let said = sandbox.undo();
    assert_eq!(settings(), ["../remote", "origin", "true"]);
    assert!(
        said.contains("the remote origin is back") && said.contains("stay as they are: user.name."),
        "{said}"
    );
    assert_eq!(sandbox.git_says("config color.ui"), "never");
    assert_eq!((sandbox.sekisho("redo").code, settings()), (0, after));
}

#[test]
fn a_turn_that_has_only_changed_what_stays_is_still_the_latest() {
    for (commands, note) in [
        ("sparse-checkout set notes", "The sparse checkout stays"),
        ("remote add fork ../fork", "stay as they are: remote.fork.fetch, remote.fork.url."),
    ] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.rewrite("README.md", "earlier\n");
        sandbox.call_git(commands);
        let before = sandbox.state();
        let said = sandbox.undo();
        assert!(said.contains(note), "{said}");
        assert_eq!(sandbox.state(), before);
        sandbox.undo();
        assert!(!sandbox.path("README.md").exists(), "{commands}");
    }
}

#[test]
fn what_is_only_announced_to_the_index_is_so_again() {
    for (first, commands) in
        [("add -N notes", "reset -q"), ("add -N notes", "add notes"), ("status", "add -N notes")]
    {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.git(first);
        let before = sandbox.git_says("status --porcelain");
        sandbox.call_git(commands);
        sandbox.undo();
        assert_eq!(sandbox.git_says("status --porcelain"), before, "{commands}");
    }
}

#[test]
fn a_submodule_gets_its_entry_in_the_index_back() {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write("~/lib/lib.py", "committed\n");
    sandbox.git("-C ../lib init -q; -C ../lib add .; -C ../lib commit -qm Start");
    sandbox.git("-c protocol.file.allow=always submodule add -q ../lib lib; commit -qm Library");
    let before = sandbox.git_says("ls-files -s");
    sandbox.notice("make drop", || sandbox.git("rm -q lib"));
    sandbox.undo();
    assert_eq!(
        (sandbox.git_says("ls-files -s"), sandbox.text("lib/lib.py").as_str()),
        (before, "committed\n")
    );
}

#[test]
fn a_renamed_folder_goes_back_with_its_output() {
    let sandbox = Sandbox::with_unsaved_work();
    ["src/node_modules/a/index.js", "src/dist/deep/app.js"]
        .iter()
        .for_each(|file| _ = sandbox.write(file, "made\n"));
    let before = sandbox.state();
    sandbox.turn("Rename", || {
        sandbox.call_mv("src", "web");
        sandbox.call_mv("web", "frontend");
    });
    let after = sandbox.state();
    pause();
    sandbox.undo();
    assert_eq!((sandbox.state(), sandbox.path("frontend").exists()), (before, false));
    assert_eq!((sandbox.sekisho("redo").code, sandbox.state()), (0, after));
}

#[test]
fn a_renamed_checkout_goes_back_whole() {
    for is_edited in [false, true] {
        let sandbox = Sandbox::with_unsaved_work();
        sandbox.write("libs/foo/foo.py", "committed\n");
        sandbox.git("-C libs/foo init -q; -C libs/foo add .; -C libs/foo commit -qm Start");
        sandbox.write("libs/foo/plan.md", "work\n");
        sandbox.turn("Rename", || {
            is_edited.then(|| sandbox.rewrite("libs/foo/plan.md", "changed\n"));
            sandbox.call_mv("libs", "third");
        });
        assert!(sandbox.sekisho("history").stdout.contains(if is_edited {
            "1 changed"
        } else {
            "moved libs"
        }));
        sandbox.undo();
        assert_eq!(sandbox.git_says("-C libs/foo status --porcelain"), "?? plan.md");
        assert_eq!(
            (sandbox.text("libs/foo/plan.md").as_str(), sandbox.path("third").exists()),
            ("work\n", false)
        );

        assert_eq!(sandbox.sekisho("redo").code, 0);
        assert_eq!(sandbox.text("third/foo/plan.md"), if is_edited { "changed\n" } else { "work\n" });
        assert!(!sandbox.path("libs").exists());
    }
}

#[test]
fn a_move_that_failed_is_not_taken_back() {
    let sandbox = Sandbox::with_unsaved_work();
    ["dist/a.js", "site/dist/b.js"].iter().for_each(|file| _ = sandbox.write(file, "made\n"));
    pause();
    sandbox.notice("mv dist site; make clean", || sandbox.remove("dist"));
    sandbox.undo();
    assert!(sandbox.path("site/dist/b.js").exists());
}
