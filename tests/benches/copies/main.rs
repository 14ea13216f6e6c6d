//! Times what snapshots, masking, `history` and `undo` cost, each beside a command that does like work.
//!
//!     cargo bench --bench copies                           # this checkout's hook
//!     cargo bench --bench copies -- ~/.local/bin/sekisho   # an installed one
//!     cargo bench --bench copies -- database undo          # only these parts
//!
//! The calls are made in a scratch home, and are never run. The part `too-much` needs 8 GB in the temp folder.

mod bench;

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};

use anyhow::{Result, ensure};
use serde_json::json;

use self::bench::{Bench, compare, noise, quantile};

type Part = fn(Bench) -> Result<()>;

const PARTS: [(&str, Part); 9] = [
    ("small", |bench| unknown_program(&bench, 300, 300)),
    ("large", |bench| unknown_program(&bench, 100_000, 15)),
    ("ignored", ignored_files),
    ("database", database),
    ("too-much", too_much_data),
    ("full-store", full_store),
    ("undo", undo),
    ("masking", |bench| masking(&bench, 300)),
    ("masking-large", |bench| masking(&bench, 100_000)),
];

fn main() -> Result<()> {
    let mut args: Vec<String> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if args.extract_if(.., |arg| arg == "--bench").count() == 0 {
        return Ok(());
    }
    let hook = args.extract_if(.., |arg| arg.contains('/')).last();
    let hook = std::path::absolute(hook.as_deref().unwrap_or(env!("CARGO_BIN_EXE_sekisho")))?;
    let mut wanted = PARTS.iter().filter(|(name, _)| args.is_empty() || args.iter().any(|arg| arg == name));
    wanted.try_for_each(|(_, part)| part(Bench::new(&hook)?))
}

fn unknown_program(bench: &Bench, files: usize, rounds: usize) -> Result<()> {
    println!("\nA checkout of {files} files, 10 of them uncommitted");
    bench.make_checkout(files)?;
    compare(rounds, ["git status", "before `make`", "after it"], |_| {
        let (status, [before, after]) = (bench.run("git", "status")?, bench.program(|| Ok(()))?);
        Ok([status.time, before.time, after.time])
    })?;
    compare(300, ["before `Read`", "before `Edit`", "after it"], |round| {
        let [read, _] = bench.call("Read", json!({"file_path": bench.project.join("0/0.txt")}), || Ok(()))?;
        let [before, after] = bench.edit("0/0.txt", round)?;
        Ok([read.time, before.time, after.time])
    })
}

fn ignored_files(mut bench: Bench) -> Result<()> {
    println!("\n20,000 ignored files that are kept");
    for project in ["without", "with"] {
        bench.enter(project);
        bench.make_checkout(300)?;
    }
    (0..20_000).try_for_each(|number| {
        bench.write(&format!("data/{}/{number}.csv", number / 200), noise(500, number))
    })?;
    compare(30, ["du -s data", "what they add before `make`", "and after it"], |_| {
        bench.enter("without");
        let without = bench.program(|| Ok(()))?;
        bench.enter("with");
        let with = bench.program(|| Ok(()))?;
        Ok([bench.run("du", "-s data")?.time, with[0].time - without[0].time, with[1].time - without[1].time])
    })?;
    let size = bench.size_of_store();
    bench.edit("0/0.txt", 0)?;
    bench.program(|| bench.write("data/0/0.csv", "one line\n"))?;
    println!(
        "{:9} bytes for an `Edit`, and a program that changes one of them",
        bench.size_of_store() - size
    );
    Ok(())
}

fn database(bench: Bench) -> Result<()> {
    const PAGES: usize = 50_000;
    println!("\nA database of 200 MB that does not compress");
    bench.make_checkout(300)?;
    bench.write("data/app.db", noise(PAGES * 4_096, 0))?;
    let [first, _] = bench.program(|| Ok(()))?;
    ensure!(first.output.is_empty(), "the first copy is not whole: {}", first.output);
    println!("{:9.2} ms  for the first copy", first.time);
    println!("{:9.2} ms  while it is unchanged", bench.program(|| Ok(()))?[0].time);

    let (size, mut file) =
        (bench.size_of_store(), File::options().write(true).open(bench.project.join("data/app.db"))?);
    let mut change =
        |page: usize| file.seek(SeekFrom::Start(page as u64 * 4_096)).and_then(|_| file.write_all(b"row"));
    let [_, after] = bench.program(|| Ok((0..PAGES).step_by(PAGES / 20).try_for_each(&mut change)?))?;
    println!(
        "{:9.2} ms  and {} bytes after twenty pages have changed",
        after.time,
        bench.size_of_store() - size
    );
    Ok(())
}

fn too_much_data(bench: Bench) -> Result<()> {
    println!("\n5 GB of data, of which half fits");
    bench.make_checkout(300)?;
    (0..100).try_for_each(|number| bench.write(&format!("data/{number}.bin"), noise(50_000_000, number)))?;
    bench.write("0/0.txt", "an edit\n")?;
    let mut runs = Vec::from(bench.program(|| bench.write("0/0.txt", ""))?);
    bench.sekisho("restore 0/0.txt")?;
    ensure!(fs::read(bench.project.join("0/0.txt"))? == b"an edit\n", "the edit was not kept first");

    let mut size = 0;
    while bench.size_of_store() > size + 1_000_000 {
        size = bench.size_of_store();
        runs.extend(bench.program(|| Ok(()))?);
    }
    let told = runs.iter().filter(|run| run.output.contains("no copy is kept of")).count();
    println!("{:9.2} ms  for the slowest hook", runs.iter().map(|run| run.time).fold(0.0, f64::max));
    println!(
        "{:9.2} ms  once the backlog has ended, which took {} calls",
        bench.program(|| Ok(()))?[0].time,
        runs.len() / 2 - 1
    );
    println!("{size:9} bytes are kept, and the person was told {told} time(s) what is not");
    Ok(())
}

/// Makes 3,000 calls in turns of ten, and gives the time of each hook. In each turn one program rewrites
/// 200 KB of data, and in every fifth one removes a note.
fn long_session(bench: &mut Bench) -> Result<Vec<f64>> {
    for project in 0..3 {
        bench.enter(&project.to_string());
        bench.make_checkout(300)?;
    }
    let mut times = Vec::new();
    for turn in 0..300 {
        bench.enter(&(turn % 3).to_string());
        let note = format!("notes/turn-{turn}.md");
        (turn % 5 == 0).then(|| bench.write(&note, &note)).transpose()?;
        bench.event("UserPromptSubmit", json!({"prompt": format!("Turn {turn}")}))?;
        for call in 0..10 {
            let runs = match call {
                0 if turn % 5 == 0 => bench.program(|| Ok(fs::remove_file(bench.project.join(&note))?))?,
                1 => bench.program(|| bench.write("data/app.db", noise(200_000, turn)))?,
                0 | 2..5 => bench.program(|| Ok(()))?,
                _ => bench.edit(&format!("0/{call}.txt"), turn)?,
            };
            times.extend(runs.map(|run| run.time));
        }
        bench.event("Stop", json!({}))?;
    }
    Ok(times)
}

fn full_store(mut bench: Bench) -> Result<()> {
    println!("\n3,000 calls in three projects, which write 60 MB into a store of 20 MB");
    bench.policy("[keep]\nmax_total = '20MB'")?;
    let times = long_session(&mut bench)?;
    let [empty, full] = [&times[..1_200], &times[3_000..]].map(|times| quantile(times.iter().copied(), 0.99));
    println!("{empty:9.2} ms  at the 99th percentile of the first 600 calls");
    println!(
        "{full:9.2} ms {:7.2} x  at that of the last 1,500, with {} bytes in the store",
        full / empty,
        bench.size_of_store()
    );
    compare(100, ["git log -20", "sekisho history"], |_| {
        Ok([bench.run("git", "log -20")?.time, bench.sekisho("history")?.time])
    })?;

    for turn in (0..300).step_by(5) {
        bench.enter(&(turn % 3).to_string());
        let note = format!("notes/turn-{turn}.md");
        bench.sekisho(&format!("restore {note}"))?;
        ensure!(fs::read_to_string(bench.project.join(&note))? == note, "{note} did not come back");
    }
    println!("       60 notes were removed, and all came back");
    Ok(())
}

fn undo(mut bench: Bench) -> Result<()> {
    for size in [3_000, 30_000] {
        println!("\nAn undo in a checkout of {size} files");
        bench.enter(&size.to_string());
        bench.make_checkout(size)?;
        for changed in [1, 30, 1_000, 3_000] {
            let change = |number: usize| bench.write(&format!("{}/{number}.txt", number / 30), "changed\n");
            bench.program(|| (0..changed).try_for_each(change))?;
            println!("{:9.2} ms  for {changed} changed", bench.sekisho("undo")?.time);
        }
    }
    Ok(())
}

fn masking(bench: &Bench, files: usize) -> Result<()> {
    println!("\nMasking in a checkout of {files} files, with two secret files of ten secrets each");
    bench.make_checkout(files)?;
    let mut random = fastrand::Rng::with_seed(1);
    let secrets = [(); 20].map(|()| String::from_iter((0..32).map(|_| random.alphanumeric())));
    for (file, secrets) in [".env", "1/.env"].into_iter().zip(secrets.chunks(10)) {
        let lines = secrets
            .iter()
            .enumerate()
            .map(|(nth, it)| format!("SERVICE_{nth}_PORT=80\nSERVICE_{nth}_TOKEN={it}\n"));
        bench.write(file, String::from_iter(lines))?;
    }
    let line =
        "src/billing/invoice.py:120:    total = round(price * count, 2)  # see https://example.com/tax\n";
    let after = |size: usize, end: &str| {
        let result = json!({"stdout": line.repeat(size / line.len()) + end, "stderr": ""});
        let call = json!({"tool_name": "Bash", "tool_input": {"command": "grep -rn total src"}, "tool_response": result});
        let run = bench.event("PostToolUse", call)?;
        let is_right =
            run.output.contains("sekisho hid") != end.is_empty() && !run.output.contains(&secrets[19]);
        ensure!(is_right, "{size} bytes that end in {end:?} got the answer {:.300?}", run.output);
        Ok(run.time)
    };
    let read = json!({"tool_name": "Read", "tool_input": {"file_path": bench.project.join("0/0.txt")}});
    compare(500, ["before `Read`", "after a call that prints 2 KB"], |_| {
        Ok([bench.event("PreToolUse", read.clone())?.time, after(2_000, "")?])
    })?;
    compare(9, ["after 1 MB", "after 10 MB", "after 1 MB with a secret", "after 10 MB with a secret"], |_| {
        Ok([
            after(1 << 20, "")?,
            after(10 << 20, "")?,
            after(1 << 20, &secrets[19])?,
            after(10 << 20, &secrets[19])?,
        ])
    })
}
