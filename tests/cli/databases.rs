//! Copies and restores of databases that the real SQLite has open, and is writing to.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::{Duration, SystemTime};

use rusqlite::Connection;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::damage::{STORE, pause};
use crate::sandbox::{Sandbox, bash};

const ADD_ROW: &str = "insert into orders (scan) values (randomblob(500))";

/// A server's connection to a new database with 200 rows. In the mode `wal`, half of them are only in the log.
fn serve(sandbox: &Sandbox, name: &str, mode: &str) -> Connection {
    let server = Connection::open(sandbox.path(name)).unwrap();
    let set_up = format!(
        "pragma journal_mode = {mode}; pragma synchronous = off; create table orders (id integer primary key, scan)"
    );
    server.execute_batch(&set_up).unwrap();
    add_rows(&server, 100);
    server.execute_batch("pragma wal_checkpoint").unwrap();
    add_rows(&server, 100);
    pause();
    server
}

fn add_rows(server: &Connection, count: usize) {
    server.execute_batch(&format!("begin; {} commit", format!("{ADD_ROW};").repeat(count))).unwrap();
}

/// The number of rows in a database, which must be sound. Only a copy of it is opened. Another process makes
/// that, since closing a file would drop the locks that this process has on it.
#[track_caller]
fn rows_in(database: &Path) -> i64 {
    let folder = tempfile::tempdir().unwrap();
    let copy = std::process::Command::new("sh")
        .args(["-c", r#"cp "$0"* "$1""#])
        .arg(database)
        .arg(folder.path())
        .status();
    assert!(copy.unwrap().success());
    let connection = Connection::open(folder.path().join(database.file_name().unwrap())).unwrap();
    assert_eq!(
        connection.query_row("pragma integrity_check", [], |row| row.get::<_, String>(0)).unwrap(),
        "ok"
    );
    connection.query_row("select count(*) from orders", [], |row| row.get(0)).unwrap()
}

/// The words of each restore that a text advises.
fn advice(text: &str) -> Vec<String> {
    text.lines()
        .filter_map(|line| Some(line.split_once(": ")?.1.trim().strip_prefix("sekisho restore ")?.into()))
        .collect()
}

fn project() -> Sandbox {
    let sandbox = Sandbox::with_unsaved_work();
    sandbox.write(".git/info/exclude", "*-wal\n*-shm\n*-journal\ntmp/\n");
    fs::create_dir(sandbox.path("tmp")).unwrap();
    sandbox
}

#[test]
fn a_busy_writer_does_not_spoil_a_copy() {
    for (name, mode) in [
        ("shop.db", "wal"),
        ("tmp/x.db3", "wal"),
        ("state", "wal"),
        ("shop.db", "delete"),
        ("state", "persist"),
    ] {
        let sandbox = project();
        let server = serve(&sandbox, name, mode);
        // With so short a log, SQLite often writes into the database while that is being read.
        server.execute_batch("pragma wal_autocheckpoint = 60").unwrap();
        let (rows, is_done) = (&AtomicI64::new(200), &AtomicBool::new(false));
        let copies = std::thread::scope(|scope| {
            scope.spawn(move || {
                while !is_done.load(Ordering::Relaxed) && rows.load(Ordering::Relaxed) < 1_500 {
                    server.execute(ADD_ROW, []).unwrap();
                    rows.fetch_add(1, Ordering::Relaxed);
                    std::thread::sleep(Duration::from_millis(if mode == "wal" { 5 } else { 30 }));
                }
            });
            let copy = |_| {
                let committed = rows.load(Ordering::Relaxed);
                sandbox.attended(&bash(None, "make test"));
                (committed, sandbox.copies().swap_remove(0))
            };
            let copies: Vec<(i64, Value)> = (0..6).map(copy).collect();
            is_done.store(true, Ordering::Relaxed);
            copies
        });

        let mut whole = 0;
        for (committed, copy) in copies {
            let folder = format!("../out/{}", copy["id"]);
            let is_whole = sandbox.restore(&format!("{} {name} --to {folder}", copy["id"])).code == 0;
            match is_whole {
                true => assert!(
                    rows_in(&sandbox.path(&format!("{folder}/{name}"))) >= committed,
                    "{name}, {mode}"
                ),
                false => assert!(
                    !copy["files"].to_string().contains(&format!("/{name}")),
                    "a part is kept: {copy}"
                ),
            }
            whole += usize::from(is_whole);
        }
        // Without a log, a writer that never pauses for long may leave no moment for a copy.
        assert!(whole > 0 || mode != "wal", "{name}");
    }
}

#[test]
fn no_advised_restore_harms_a_database_that_the_call_did_not_destroy() {
    for policy in ["", "[keep]\nmax_file = '100kB'"] {
        for (mode, stops) in [("wal", true), ("wal", false), ("delete", false)] {
            let sandbox = project();
            sandbox.policy(policy);
            let server = serve(&sandbox, "shop.db", mode);
            server.execute_batch("pragma wal_checkpoint(truncate)").unwrap();
            add_rows(&server, 1);
            let notice = sandbox.notice("make tidy", || {
                sandbox.remove("notes");
                add_rows(&server, 1);
            });
            let mut server = Some(server);
            if let Some(server) = server.take_if(|_| stops) {
                add_rows(&server, 98);
            }

            let advised = [advice(&notice), advice(&sandbox.restore("").stdout)].concat();
            assert_eq!(advised, ["1", "1", "notes/plan.md"]);
            for words in advised {
                sandbox.restore(&words);
                assert_eq!(
                    rows_in(&sandbox.path("shop.db")),
                    if stops { 300 } else { 202 },
                    "{policy} {mode}"
                );
            }
            assert!(sandbox.path("notes/plan.md").exists());
        }
    }
}

#[test]
fn a_database_comes_back_with_the_rows_in_its_log_and_the_old_server_cannot_harm_it() {
    type Damage = fn(&Sandbox);
    let damages: [(&str, Damage); 4] = [
        ("rm shop.db", |it| it.remove("shop.db")),
        ("rm shop.db*", |it| {
            ["shop.db", "shop.db-wal", "shop.db-shm"].iter().for_each(|file| it.remove(file))
        }),
        ("rm shop.db-wal", |it| it.remove("shop.db-wal")),
        ("mv notes/plan.md shop.db", |it| fs::rename(it.path("notes/plan.md"), it.path("shop.db")).unwrap()),
    ];
    for (command, damage) in damages {
        for words in ["1", "shop.db"] {
            let sandbox = project();
            let server = serve(&sandbox, "shop.db", "wal");
            let call = bash(None, command);
            assert!(sandbox.said_before(&call).contains("A copy is kept"), "{command}");
            damage(&sandbox);
            sandbox.report_end(call);

            let outcome = sandbox.restore(words);
            assert!(
                outcome.code == 0 && outcome.stdout.contains("shop.db (a database of 2 files)"),
                "{outcome:?}"
            );
            assert_eq!(
                outcome.stderr.contains("a program has the old shop.db open"),
                command != "rm shop.db*"
            );
            // Whether or not the old server can still write, it no longer reaches the database.
            let _ = server.execute_batch("delete from orders; pragma wal_checkpoint");
            drop(server);
            assert_eq!(rows_in(&sandbox.path("shop.db")), 200, "{command}");

            for undo in advice(&outcome.stdout).iter().filter(|_| command == "rm shop.db-wal") {
                assert_eq!((sandbox.restore(undo).code, rows_in(&sandbox.path("shop.db"))), (0, 100));
            }
        }
    }
}

#[test]
fn a_database_is_left_out_and_listed_as_one_thing() {
    let sandbox = project();
    let server = serve(&sandbox, "shop.db", "wal");
    sandbox.notice("make reset", || ["shop.db", "shop.db-wal"].iter().for_each(|file| sandbox.remove(file)));
    let listing = sandbox.restore("").stdout;
    assert!(listing.contains("gone       shop.db\n") && !listing.contains("-wal"), "{listing}");
    drop(server);

    // First the log is too large, and then the database.
    let _server = serve(&sandbox, "other.db", "wal");
    let mut sizes = ["other.db", "other.db-wal"].map(|file| sandbox.path(file).metadata().unwrap().len());
    sizes.sort();
    sandbox.policy(&format!("[keep]\nmax_file = {}", sizes[0]));
    let question = sandbox.said_before(&bash(None, "rm other.db"));
    assert!(
        question.contains("No copy could be kept of other.db") && !question.contains("A copy is kept"),
        "{question}"
    );
    assert!(!sandbox.copies()[0]["files"].to_string().contains("other.db"));
}

#[test]
fn a_program_that_deletes_the_rows_is_told_and_the_full_database_comes_back() {
    let sandbox = project();
    let server = serve(&sandbox, "shop.db", "delete");
    let notice = sandbox.notice("make reset", || server.execute_batch("delete from orders").unwrap());
    assert!(notice.contains("removed most of the data in shop.db"), "{notice}");
    (0..2).for_each(|_| assert_eq!(sandbox.notice("make seed", || add_rows(&server, 1)), ""));
    drop(server);
    assert_eq!((sandbox.restore("shop.db").code, rows_in(&sandbox.path("shop.db"))), (0, 200));
}

/// Version 0.2.0 could keep one file of a database without the other.
#[test]
fn an_older_copy_with_only_a_part_of_a_database_does_no_harm() {
    let keep_in_format_1 = |sandbox: &Sandbox, name: &str, role: &str| {
        // Closing the file here would drop the server's locks.
        let bytes = sandbox.program("cat").arg(name).output().unwrap().stdout;
        let hash = String::from_iter(Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")));
        sandbox.write(&format!("{STORE}/1/objects/{hash}.clone"), &bytes);
        let stamp = json!({"size": bytes.len(), "modified": [0, 0], "changed": [0, 0], "inode": 0, "made": 0, "is_settled": true});
        let file = json!({
            "path": sandbox.path(name), "content": {"file": {"hash": hash}}, "mode": 0o644,
            "version": {"disk": stamp}, "role": role, "is_secret": false,
        });
        let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let record = json!({"time": time, "project": sandbox.project, "actor": "main agent", "call": "make", "files": [file], "left_out": []});
        sandbox.write(&format!("{STORE}/1/records/1"), record.to_string());
    };

    let sandbox = project();
    let server = serve(&sandbox, "shop.db", "wal");
    keep_in_format_1(&sandbox, "shop.db-wal", "work");
    add_rows(&server, 100);
    drop(server);
    for words in ["1", "1 --force", "shop.db-wal"] {
        assert_eq!((sandbox.restore(words).code, rows_in(&sandbox.path("shop.db"))), (1, 300), "{words}");
    }

    let sandbox = project();
    let _server = serve(&sandbox, "shop.db", "wal");
    // A copy is dated in whole seconds.
    std::thread::sleep(Duration::from_millis(1_100));
    keep_in_format_1(&sandbox, "shop.db", "named");
    sandbox.remove("shop.db");
    assert_eq!((sandbox.restore("1").code, rows_in(&sandbox.path("shop.db"))), (0, 200));
}

#[test]
fn rows_that_are_deleted_in_the_log_of_a_running_server_are_told_of_at_once() {
    for (policy, ending) in
        [("", "sekisho restore 1"), ("[keep]\nmax_file = '50kB'", "it is larger than 50.0 kB.")]
    {
        let sandbox = project();
        sandbox.policy(policy);
        let server = serve(&sandbox, "shop.db", "wal");
        server.execute_batch("pragma wal_checkpoint(truncate)").unwrap();
        let notice = sandbox.notice("make test", || {
            server.execute_batch("delete from orders").unwrap();
            // A file that is touched in this way looks as if it had been moved here.
            assert!(sandbox.program("chmod").args(["u+w", "shop.db"]).status().unwrap().success());
        });
        assert!(
            notice.contains("removed most of the data in shop.db") && notice.ends_with(ending),
            "{notice}"
        );
        assert_eq!(sandbox.notice("make lint", || drop(server)), "");
        let expected = if policy.is_empty() { (0, 200) } else { (1, 0) };
        assert_eq!((sandbox.restore("shop.db").code, rows_in(&sandbox.path("shop.db"))), expected);
    }
}

#[test]
fn the_log_of_a_backup_that_took_the_databases_place_does_not_stay() {
    let sandbox = project();
    let server = serve(&sandbox, "data/shop.db", "wal");
    assert!(sandbox.program("cp").args(["-r", "data", "old"]).status().unwrap().success());
    add_rows(&server, 100);
    drop(server);
    // A copy is dated in whole seconds.
    std::thread::sleep(Duration::from_millis(1_100));
    sandbox.notice("make rollback", || {
        sandbox.remove("data");
        fs::rename(sandbox.path("old"), sandbox.path("data")).unwrap();
    });
    assert_eq!((sandbox.restore("1").code, rows_in(&sandbox.path("data/shop.db"))), (0, 300));
}

#[test]
fn a_connection_that_is_idle_during_a_restore_goes_on_with_the_restored_database() {
    for mode in ["wal", "delete"] {
        let sandbox = project();
        drop(serve(&sandbox, "shop.db", mode));
        let open = || Connection::open(sandbox.path("shop.db")).unwrap();
        sandbox.notice("make reset", || open().execute_batch("delete from orders").unwrap());
        let idle = open();
        assert_eq!(sandbox.restore("1").code, 0);
        add_rows(&idle, 1);
        drop(idle);
        assert_eq!(rows_in(&sandbox.path("shop.db")), 201, "{mode}");
    }
}
