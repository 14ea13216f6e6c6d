//! A seeded property: in any session, with a person's edits in between, each undo gives exactly the state before
//! its turn plus those edits, and each redo gives back the state after it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use fastrand::Rng;

use crate::damage::{pause, write_call};
use crate::sandbox::Sandbox;

const FILES: [&str; 8] = [
    "src/app.py",
    "src/util.py",
    "notes/plan.md",
    ".env",
    "uploads/scan.png",
    "new/a b.md",
    "new/deep/設計.md",
    "-rf",
];
/// Only the person writes here, and no turn stages, stashes or cleans it.
const PERSONS: &str = "uploads/mine";

/// One thing that a program may do to files or to git. A git command that fails does nothing.
pub fn act(sandbox: &Sandbox, random: &mut Rng) -> String {
    let [file, other] = [(); 2].map(|()| sandbox.path(random.choice(FILES).unwrap()));
    let name = random.choice(["one", "two"]).unwrap();
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let git = match random.u8(..20) {
        0..4 => {
            let _ = fs::remove_file(&file);
            fs::write(&file, format!("version {}\n", random.u32(..))).unwrap();
            return format!("write {file:?}");
        }
        4 => return format!("remove {file:?} {:?}", fs::remove_file(&file)),
        5 => return format!("rename {other:?} {file:?} {:?}", fs::rename(&other, &file)),
        6 => return format!("link {file:?} {:?}", symlink("nowhere", &file)),
        7 => {
            return format!(
                "chmod {file:?} {:?}",
                fs::set_permissions(&file, fs::Permissions::from_mode(0o755))
            );
        }
        8 | 9 => "add -A".into(),
        10 | 11 => format!("commit -qam {}", random.u32(..)),
        12 => format!("switch -qc {name}"),
        13 => format!("switch -q {}", random.choice(["main", name]).unwrap()),
        14 => format!("{} {name}", random.choice(["tag -f", "tag -d", "branch -D"]).unwrap()),
        15 => "stash -qu".into(),
        16 => "stash drop -q".into(),
        17 => {
            format!("reset -q {}", random.choice(["--hard", "--hard HEAD~1", "--soft HEAD~1", ""]).unwrap())
        }
        18 => "clean -qfd".into(),
        _ => "commit -q --amend -m Amended".into(),
    };
    sandbox.git_says(&git);
    git
}

pub fn repository() -> Sandbox {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.git("config user.name A; config user.email a@example.com; commit -q --allow-empty -m Second");
    sandbox.remove("node_modules");
    // Without this, a reset to the first commit could stop git from ignoring the person's files.
    sandbox.write(".git/info/exclude", "uploads/\n");
    sandbox
}

#[test]
fn undo_and_redo_walk_through_the_states_of_any_session() {
    let rounds = std::env::var("PROBES").map_or(8, |count| count.parse().unwrap());
    for seed in 0..rounds {
        let (sandbox, mut random) = (repository(), Rng::with_seed(seed));
        let of_agent = || Vec::from_iter(sandbox.state().into_iter().filter(|line| !line.contains(PERSONS)));
        let (mut states, mut story, mut edits) = (vec![of_agent()], Vec::new(), 0);
        let mut edit_by_hand = || {
            edits += 1;
            sandbox.write(&format!("{PERSONS}/{}.md", edits % 3), edits.to_string());
            pause();
        };
        for turn in 0..3 {
            sandbox.turn(&format!("Turn {turn}"), || {
                for _ in 0..random.usize(1..4) {
                    edit_by_hand();
                    let file = random.choice(FILES).unwrap();
                    if random.u8(..4) == 0 && !sandbox.path(file).is_symlink() {
                        sandbox
                            .make(write_call(file), || _ = sandbox.write(file, random.u32(..).to_string()));
                        story.push(format!("Write {file}"));
                    } else {
                        sandbox.notice("make", || story.extend((0..3).map(|_| act(&sandbox, &mut random))));
                    }
                }
            });
            story.push("(end of turn)".into());
            states.push(of_agent());
        }
        edit_by_hand();
        states.dedup();

        let persons = crate::damage::tree(&sandbox.path(PERSONS));
        let back = states.iter().rev().skip(1).map(|state| ("undo", state));
        for (command, state) in back.chain(states.iter().skip(1).map(|state| ("redo", state))) {
            let outcome = sandbox.sekisho(command);
            assert_eq!(
                (outcome.code, &of_agent()),
                (0, state),
                "seed {seed}: {command} after {story:#?}\n{outcome:?}"
            );
            assert_eq!(crate::damage::tree(&sandbox.path(PERSONS)), persons, "seed {seed}");
        }
    }
}
