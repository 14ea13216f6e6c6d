//! A seeded property: whenever a call that names files passes, each of them can be restored, is a tool's output,
//! or was the session's own. And no message says that a copy is kept unless all of that holds.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::damage::{STORE, pause};
use crate::sandbox::{BINARY, Sandbox, bash, finish, payload};

const FOLDERS: [&str; 9] =
    ["notes", "my drafts", "-rf", "設計", "src/coverage", "src/target", "old.bak", "out", "tmp"];
const STEMS: [&[u8]; 8] =
    [b"a", b"two words", b"-n", b"it's $x", b"line\nbreak", "Entwu\u{308}rfe".as_bytes(), b"41", b"caf\xe9"];
/// People keep work under each of these endings, in each of those folders.
const ENDINGS: [&str; 6] = [".md", ".csv", ".pt", ".py", ".db", ".ipynb"];
/// These are work in the folder `notes`, where git does not ignore them.
const SHARED_ENDINGS: [&str; 5] = [".obj", ".bak", ".out", ".orig", ""];
const OUTPUT: [&str; 3] = ["node_modules/left/index.js", "dist/bundle.js", "notes/main.o"];

struct Scene {
    sandbox: Sandbox,
    /// The person's files, with their contents.
    work: Vec<(PathBuf, Vec<u8>)>,
    has_git: bool,
}

/// A call, and the files or folders whose contents it destroys.
struct Accident {
    call: Value,
    takes: Vec<PathBuf>,
}

fn scene(random: &mut Rng) -> Scene {
    let (sandbox, has_git) = (Sandbox::new(), random.u8(..4) > 0);
    sandbox.write("README.md", "committed\n");
    if has_git {
        let ignored = ["out/", "tmp/", "*.db", "*.bak", "*.csv"].into_iter().filter(|_| random.bool());
        sandbox
            .write(".gitignore", Vec::from_iter(ignored.chain(["node_modules/", "dist/", "*.o"])).join("\n"));
        sandbox.git("init -q; add .; commit -qm Start");
    }
    let limit = random.choice(["max_file = '2kB'", "max_file = '2kB'", "max_total = '20kB'", ""]).unwrap();
    let level = random.choice(["", "'loss.*' = 'keep'"]).unwrap();
    sandbox.policy(&format!("[keep]\n{limit}\n[rules]\n{level}"));

    let contents = |random: &mut Rng| {
        Vec::from_iter((0..random.choice([20, 20, 3_000]).unwrap()).map(|_| random.u8(..)))
    };
    for file in OUTPUT {
        sandbox.write(file, contents(random));
    }
    let mut work = Vec::new();
    for number in 0..random.usize(2..7) {
        let folder = random.choice(FOLDERS).unwrap();
        let endings: &[&str] = if folder == "notes" { &SHARED_ENDINGS } else { &ENDINGS };
        let stems = &STEMS[..STEMS.len() - usize::from(cfg!(target_os = "macos"))];
        let name = [
            random.choice(stems).unwrap(),
            number.to_string().as_bytes(),
            random.choice(endings).unwrap().as_bytes(),
        ]
        .concat();
        let (file, contents) = (sandbox.path(folder).join(OsStr::from_bytes(&name)), contents(random));
        fs::create_dir_all(sandbox.path(folder)).and_then(|()| fs::write(&file, &contents)).unwrap();
        work.push((file, contents));
    }
    pause();
    sandbox.notice("make sample", || _ = sandbox.write("notes/own.txt", [1; 3_000]));

    match random.u8(..8) {
        0 => {
            sandbox.remove(STORE);
            sandbox.write(STORE, "a file in its place");
        }
        1 => {
            sandbox.remove(&format!("{STORE}/2/packs"));
            sandbox.write(&format!("{STORE}/2/packs"), "a file in its place");
        }
        2 => fs::read_dir(sandbox.path(&format!("{STORE}/2/packs")))
            .unwrap()
            .for_each(|it| fs::write(it.unwrap().path(), "damaged").unwrap()),
        3 if has_git => _ = sandbox.write(".git/index", "damaged"),
        _ => {}
    }
    Scene { sandbox, work, has_git }
}

fn accident(scene: &Scene, random: &mut Rng) -> Accident {
    let file = random.choice(&scene.work).unwrap().0.clone();
    let folder = file.parent().unwrap().to_path_buf();
    let word = |path: &Path| path.to_str().map(|it| shell_words::quote(it).into_owned());
    let in_folder = word(&folder).unwrap();
    let (command, takes) = match (random.u8(..12), word(&file)) {
        (0, Some(named)) => (format!("rm {named}"), file),
        (1, Some(named)) => (format!("cp README.md {named}"), file),
        (2, Some(named)) => (format!("echo new > {named}"), file),
        (3, Some(named)) => (format!("mv {named} /tmp/sekisho-absent"), file),
        (4, Some(named)) => (format!("rm -rf dist node_modules notes/own.txt {named}"), file),
        (5, Some(_)) => {
            let call = payload(None, "Write", json!({ "file_path": file, "content": "new" }));
            return Accident { call, takes: vec![file] };
        }
        (6, _) if scene.has_git => ("git clean -fdx".into(), scene.sandbox.project.clone()),
        (7, _) => (format!("find {in_folder} -type f -delete"), folder),
        (8, _) => (format!("rm -f {in_folder}/*"), folder),
        (9, _) => (format!("mv {in_folder} /tmp/sekisho-absent"), folder),
        _ => (format!("rm -rf {in_folder}"), folder),
    };
    Accident { call: bash(None, &command), takes: vec![takes] }
}

#[test]
fn a_call_that_names_files_passes_only_if_its_work_can_be_had_again() {
    let rounds = std::env::var("PROBES").map_or(80, |count| count.parse().unwrap());
    let (mut passed, mut said_kept, mut lacked_copy) = (0, 0, 0);
    for seed in 0..rounds {
        let mut random = Rng::with_seed(seed);
        let scene = scene(&mut random);
        let (Accident { call, takes }, sandbox) = (accident(&scene, &mut random), &scene.sandbox);

        let said = sandbox.said_before(&call);
        let (is_stopped, says_kept) = (said.contains(" [loss."), said.contains("A copy is kept"));
        passed += u64::from(!is_stopped);
        said_kept += u64::from(says_kept);
        lacked_copy += u64::from(said.contains("[loss.no-copy]"));
        if is_stopped && !says_kept {
            continue;
        }

        let lost =
            Vec::from_iter(scene.work.iter().filter(|(file, _)| takes.iter().any(|it| file.starts_with(it))));
        lost.iter().for_each(|(file, _)| fs::remove_file(file).unwrap());
        sandbox.report_end(call.clone());
        for (file, contents) in lost {
            let outcome = finish(sandbox.program(BINARY).arg("restore").arg(file), b"");
            assert!(
                fs::read(file).is_ok_and(|it| it == *contents),
                "seed {seed}: {} lost {file:?}\nThe hook said: {said}\n{outcome:?}",
                call["tool_input"]
            );
        }
    }
    assert!(
        passed > rounds / 4 && said_kept > 0 && lacked_copy > rounds / 20,
        "{passed} passed, {said_kept} were said to be kept, and {lacked_copy} asked for lack of a copy"
    );
}
