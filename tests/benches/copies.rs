//! Times what copies cost: an edit beside a read, and an unknown program beside `git status`.
//!
//!     cargo bench --bench copies                           # this checkout's hook
//!     cargo bench --bench copies -- ~/.local/bin/sekisho   # an installed one
//!
//! The calls are made in turns, in a scratch home, and are never run.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

struct Bench {
    hook: PathBuf,
    home: PathBuf,
    project: PathBuf,
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !args.iter().any(|arg| arg == "--bench") {
        return Ok(());
    }
    let hook =
        args.iter().find(|arg| *arg != "--bench").map_or(env!("CARGO_BIN_EXE_sekisho"), String::as_str);
    for (files, rounds) in [(300, 300), (100_000, 15)] {
        let scratch = tempfile::tempdir()?;
        let home = scratch.path().canonicalize()?;
        let bench = Bench { hook: std::path::absolute(hook)?, project: home.join("project"), home };
        bench.fill(files)?;
        println!("\nA checkout of {files} files, 10 of them uncommitted");
        bench.compare(rounds, ["git status", "before `make`", "after it"], |round| {
            let make = json!({"command": "make"});
            Ok([
                bench.time("git", &["status"])?,
                bench.call("Pre", "Bash", &make, round)?,
                bench.call("Post", "Bash", &make, round)?,
            ])
        })?;
        let file = bench.project.join("0/0.txt");
        bench.compare(300, ["before `Read`", "before `Edit`", "after it"], |round| {
            let input = json!({"file_path": file, "old_string": "line", "new_string": "row"});
            let (read, edit) =
                (bench.call("Pre", "Read", &input, round)?, bench.call("Pre", "Edit", &input, round)?);
            fs::write(
                &file,
                (0..300).map(|line| format!("This is line {line} in round {round}.\n")).collect::<String>(),
            )?;
            Ok([read, edit, bench.call("Post", "Edit", &input, round)?])
        })?;
    }
    Ok(())
}

impl Bench {
    fn fill(&self, files: usize) -> Result<()> {
        let write = |name: String| {
            let file = self.project.join(&name);
            fs::create_dir_all(file.parent().unwrap_or(&file)).and_then(|()| fs::write(&file, name))
        };
        (0..files).try_for_each(|number| write(format!("{}/{number}.txt", number / 30)))?;
        fs::write(self.project.join(".gitignore"), "node_modules/\n")?;
        for words in
            ["init -q", "add .", "-c user.name=a -c user.email=a@example.com -c gc.auto=0 commit -qm Start"]
        {
            self.time("git", &Vec::from_iter(words.split(' ')))?;
        }
        (0..files.min(20_000))
            .try_for_each(|number| write(format!("node_modules/{}/{number}.js", number / 30)))?;
        (0..10).try_for_each(|number| write(format!("notes/{number}.md")))?;
        // Git reads again any file that is no older than its index.
        std::thread::sleep(std::time::Duration::from_secs(2));
        self.time("git", &["status"]).map(drop)
    }

    fn compare(
        &self,
        rounds: usize,
        names: [&str; 3],
        round: impl Fn(usize) -> Result<[f64; 3]>,
    ) -> Result<()> {
        let times = (0..rounds).map(round).collect::<Result<Vec<_>>>()?;
        let median = |column: usize| {
            let mut times = Vec::from_iter(times.iter().map(|row| row[column]));
            times.sort_by(f64::total_cmp);
            times[rounds / 2]
        };
        for (column, name) in names.iter().enumerate() {
            println!("{:9.2} ms {:7.2} x  {name}", median(column), median(column) / median(0));
        }
        Ok(())
    }

    fn call(&self, when: &str, tool: &str, input: &Value, round: usize) -> Result<f64> {
        let payload = json!({
            "session_id": "benchmark", "cwd": self.project, "hook_event_name": format!("{when}ToolUse"),
            "tool_name": tool, "tool_input": input, "tool_use_id": format!("{tool}_{round}"),
        });
        fs::write(self.home.join("payload.json"), payload.to_string())?;
        self.time(&self.hook, &["hook"])
    }

    fn time(&self, program: impl AsRef<Path>, args: &[&str]) -> Result<f64> {
        let mut command = Command::new(program.as_ref());
        command.args(args).current_dir(&self.project).stdout(Stdio::null());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("HOME", &self.home);
        command.stdin(File::open(self.home.join("payload.json")).map_or(Stdio::null(), Stdio::from));
        let start = Instant::now();
        let status = command.status()?;
        let took = start.elapsed();
        ensure!(status.success(), "{command:?} ended with {status}");
        Ok(took.as_secs_f64() * 1e3)
    }
}
