//! A scratch home with a checkout in it, and a stopwatch for the programs that are run there.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

pub struct Bench {
    _scratch: tempfile::TempDir,
    hook: PathBuf,
    home: PathBuf,
    pub project: PathBuf,
    calls: Cell<usize>,
}

/// How long a program took, in milliseconds, and what it printed.
pub struct Run {
    pub time: f64,
    pub output: String,
}

/// The time below which this share of the times lies.
pub fn quantile(times: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut times = Vec::from_iter(times);
    times.sort_by(f64::total_cmp);
    times.get((times.len() as f64 * share) as usize).copied().unwrap_or(f64::NAN)
}

/// Prints the median of each column, and its ratio to the first.
pub fn compare<const N: usize>(
    rounds: usize,
    names: [&str; N],
    round: impl FnMut(usize) -> Result<[f64; N]>,
) -> Result<()> {
    let times = (0..rounds).map(round).collect::<Result<Vec<_>>>()?;
    let median = |column: usize| quantile(times.iter().map(|row| row[column]), 0.5);
    for (column, name) in names.iter().enumerate() {
        println!("{:9.2} ms {:7.2} x  {name}", median(column), median(column) / median(0));
    }
    Ok(())
}

/// Bytes that do not compress.
pub fn noise(size: usize, seed: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(seed as u64).fill(&mut bytes);
    bytes
}

impl Bench {
    pub fn new(hook: &Path) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let home = scratch.path().canonicalize()?;
        Ok(Self {
            _scratch: scratch,
            hook: hook.into(),
            project: home.join("project"),
            home,
            calls: Cell::new(0),
        })
    }

    /// Goes on in another project of the same home.
    pub fn enter(&mut self, name: &str) {
        self.project = self.home.join(name);
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        let file = self.project.join(name);
        Ok(fs::create_dir_all(file.parent().unwrap_or(&file)).and_then(|()| fs::write(&file, contents))?)
    }

    pub fn policy(&self, text: &str) -> Result<()> {
        self.write("../.config/sekisho/policy.toml", text)
    }

    /// A checkout with this many committed files, ten notes that are not, and `node_modules`. Git ignores `data`.
    pub fn make_checkout(&self, files: usize) -> Result<()> {
        let write = |name: String| self.write(&name, &name);
        (0..files).try_for_each(|number| write(format!("{}/{number}.txt", number / 30)))?;
        self.write(".gitignore", "node_modules/\ndata/\n")?;
        let commit =
            "-c user.name=a -c user.email=a@example.com -c gc.auto=0 commit -q --allow-empty -m Work";
        let pushed = "update-ref refs/remotes/origin/main HEAD";
        for words in ["init -q", "add ."].into_iter().chain([commit; 20]).chain([pushed]) {
            self.run("git", words)?;
        }
        (0..files.min(20_000))
            .try_for_each(|number| write(format!("node_modules/{}/{number}.js", number / 30)))?;
        (0..10).try_for_each(|number| write(format!("notes/{number}.md")))?;
        // Git reads again any file that is no older than its index.
        std::thread::sleep(Duration::from_secs(2));
        self.run("git", "status").map(drop)
    }

    pub fn size_of_store(&self) -> u64 {
        let files =
            walkdir::WalkDir::new(self.home.join(".local/state/sekisho/copies")).into_iter().flatten();
        files.filter_map(|it| it.metadata().ok()).filter(|it| it.is_file()).map(|it| it.len()).sum()
    }

    pub fn event(&self, name: &str, mut payload: Value) -> Result<Run> {
        payload["hook_event_name"] = name.into();
        (payload["session_id"], payload["cwd"]) = (json!(self.project), json!(self.project));
        fs::write(self.home.join("payload.json"), payload.to_string())?;
        self.sekisho("hook")
    }

    /// The hook before a call and after it. `work` is what the call does.
    pub fn call(&self, tool: &str, input: Value, work: impl FnOnce() -> Result<()>) -> Result<[Run; 2]> {
        self.calls.set(self.calls.get() + 1);
        let payload =
            json!({"tool_name": tool, "tool_input": input, "tool_use_id": self.calls.get().to_string()});
        let before = self.event("PreToolUse", payload.clone())?;
        work()?;
        Ok([before, self.event("PostToolUse", payload)?])
    }

    pub fn program(&self, work: impl FnOnce() -> Result<()>) -> Result<[Run; 2]> {
        self.call("Bash", json!({"command": "make"}), work)
    }

    /// An `Edit` that gives a file of 300 lines another first line.
    pub fn edit(&self, name: &str, round: usize) -> Result<[Run; 2]> {
        let input = json!({"file_path": self.project.join(name), "old_string": "line", "new_string": "row"});
        let lines = String::from_iter((1..300).map(|line| format!("This is line {line}.\n")));
        self.call("Edit", input, || self.write(name, format!("Round {round}\n{lines}")))
    }

    pub fn sekisho(&self, words: &str) -> Result<Run> {
        self.run(&self.hook, words)
    }

    pub fn run(&self, program: impl AsRef<Path>, words: &str) -> Result<Run> {
        let mut command = Command::new(program.as_ref());
        command.args(words.split(' ')).current_dir(&self.project);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", &self.home).env("TMPDIR", &self.home);
        if let Ok(payload) = File::open(self.home.join("payload.json")) {
            command.stdin(payload);
        }
        let start = Instant::now();
        let outcome = command.output()?;
        let time = start.elapsed().as_secs_f64() * 1e3;
        ensure!(outcome.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&outcome.stderr));
        Ok(Run { time, output: String::from_utf8_lossy(&outcome.stdout).into() })
    }
}
