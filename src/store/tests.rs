//! The store as a whole: what it has written stays readable, and only time that has really passed expires it.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::*;

const DAY: u64 = 86_400_000;

/// `tests/stored/copies-2` has one turn that destroyed files, a branch and a stash, a question, and an undo.
fn stored_in_format_2() -> (tempfile::TempDir, Store) {
    let home = tempfile::tempdir().unwrap();
    let machine = Machine::at(home.path());
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/copies-2/state");
    for file in walkdir::WalkDir::new(&stored).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let place = machine.copies().with_file_name(file.path().strip_prefix(&stored).unwrap());
        fs::create_dir_all(place.parent().unwrap()).and_then(|()| fs::copy(file.path(), place)).unwrap();
    }
    (home, Store::new(&machine))
}

#[test]
fn every_part_of_format_2_opens() {
    let (_home, store) = stored_in_format_2();
    let numbers = Vec::from_iter(store.lines().map(|line| line.number));
    assert_eq!(numbers, Vec::from_iter((1..=store.tally().last_line).rev()));
    assert_eq!((store.tally().last_id, store.all_latest().len()), (4, 1));

    let call = store.records().find(|record| record.id() == 2).unwrap();
    let text = |change: &Change| {
        Some(String::from_utf8(store.bytes(change.before.version()?.content()?).unwrap()).unwrap())
    };
    let texts = Vec::from_iter(call.files(&store).unwrap().iter().filter_map(text));
    assert_eq!(texts, ["GREETING=hello\n", "edited\n", "staged\n", &"Step one.\n".repeat(4_000)]);

    let repository = call.repositories().remove(0);
    assert_eq!((repository.refs[0].short_name(), repository.dropped_stashes.len()), ("topic", 1));
    assert_eq!(call.index_changes(&repository, &store).unwrap().len(), 1);
    let history = store.history(&repository.before).unwrap();
    assert_eq!((history.commits, history.refs.local.len()), (4, 2));
    assert!(history.packs.iter().all(|pack| store.bytes(*pack).unwrap().starts_with(b"PACK")));

    let Place { root, snapshot } = &call.began.places[0];
    let snapshot = store.open_snapshot(root, *snapshot).unwrap();
    assert!(snapshot.files_at(root).unwrap().len() == 5 && snapshot.index_facts().is_some());
}

#[test]
fn a_clock_that_jumps_expires_nothing_and_time_that_passes_does() {
    let (_home, store) = stored_in_format_2();
    let start = store.lines().next().unwrap().time;
    let is_kept_on = |day: u64| {
        let bounds = Bounds { life: Duration::from_millis(30 * DAY), bytes: 1 << 30 };
        store.prune_at(bounds, Pause::Idle, start + day * DAY).unwrap();
        store.records().any(|record| record.id() == 2 && record.files(&store).is_ok())
    };
    assert_eq!([3_650, 1, 2, 3_650, 3, 29].map(is_kept_on), [true; 6]);
    assert_eq!([31, 33].map(is_kept_on), [false; 2]);
}
