//! Times hooks from process start to exit, as multiples of running `true`.
//!
//!     cargo bench --bench latency                                        # this checkout's hook
//!     cargo bench --bench latency -- ~/.local/bin/sekisho 'other hook'   # any Claude Code hooks, side by side
//!
//! All get the same payloads in shuffled turns, so the ratios hold on a busy machine. They run in a
//! scratch home, and the commands in the payloads are never run.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::json;

const COMMANDS: &str = include_str!("commands.txt");
const ROUNDS: usize = 20;

struct Hook {
    name: String,
    program: PathBuf,
    args: Vec<String>,
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !args.iter().any(|arg| arg == "--bench") {
        return Ok(());
    }
    let mut lines: Vec<String> = args.into_iter().filter(|arg| arg != "--bench").collect();
    if lines.is_empty() {
        lines.push(shell_words::join([env!("CARGO_BIN_EXE_sekisho"), "hook"]));
    }
    lines.insert(0, "true".into());
    let hooks = lines.iter().map(|line| Hook::new(line)).collect::<Result<Vec<_>>>()?;

    let scratch = tempfile::tempdir()?;
    let home = scratch.path().canonicalize()?;
    fs::create_dir_all(home.join("project/src"))?;
    ensure!(
        Command::new("git").args(["init", "-q"]).arg(home.join("project")).status()?.success(),
        "git init failed"
    );
    compare("The main agent, no policy", &hooks, &home, None)?;
    configure(&home)?;
    compare("A subagent, 50 rules, 20 agent definitions", &hooks, &home, Some("agent-7"))
}

fn configure(home: &Path) -> Result<()> {
    let rule = |n| {
        format!(
            "[[rule]]\nid = \"rule-{n}\"\ncommand = \"deploy-{n} *\"\nlevel = \"deny\"\nreason = \"No.\"\n"
        )
    };
    fs::create_dir_all(home.join(".config/sekisho"))?;
    fs::write(home.join(".config/sekisho/policy.toml"), (0..50).map(rule).collect::<String>())?;
    let agents = home.join("project/.claude/agents");
    fs::create_dir_all(&agents)?;
    for n in 0..20 {
        let prompt = "Work carefully, and report what you did.\n".repeat(50);
        let definition =
            format!("---\nname: agent-{n}\ndescription: One of many\ntools: Bash, Read, Edit\n---\n{prompt}");
        fs::write(agents.join(format!("agent-{n}.md")), definition)?;
    }
    Ok(())
}

fn compare(title: &str, hooks: &[Hook], home: &Path, agent: Option<&str>) -> Result<()> {
    let (mut times, mut random) = (vec![Vec::new(); hooks.len()], fastrand::Rng::with_seed(1));
    let mut order: Vec<usize> = (0..hooks.len()).collect();
    for (number, command) in COMMANDS.repeat(ROUNDS).lines().enumerate() {
        let mut payload = json!({
            "session_id": "benchmark", "transcript_path": home.join("benchmark.jsonl"), "cwd": home.join("project"),
            "permission_mode": "default", "hook_event_name": "PreToolUse", "tool_name": "Bash",
            "tool_input": {"command": command}, "tool_use_id": format!("toolu_{number}"),
        });
        if let Some(agent) = agent {
            (payload["agent_id"], payload["agent_type"]) = ("a0123456789abcdef".into(), agent.into());
        }
        fs::write(home.join("payload.json"), payload.to_string())?;
        random.shuffle(&mut order);
        for &index in &order {
            times[index].push(hooks[index].milliseconds(home)?);
        }
    }
    times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    let percentile = |times: &[f64], percent: usize| times[times.len() * percent / 100];
    let floor = percentile(&times[0], 50);
    println!("\n{title} ({} calls)\n{:>22}{:>22}", times[0].len(), "median", "p99");
    for (hook, times) in hooks.iter().zip(&times) {
        let [median, p99] = [50, 99].map(|percent| percentile(times, percent));
        println!("{median:9.2} ms {:7.2} x{p99:9.2} ms {:7.2} x  {}", median / floor, p99 / floor, hook.name);
    }
    Ok(())
}

impl Hook {
    /// The program is looked up here, so that no hook is timed with a search of `PATH`.
    fn new(line: &str) -> Result<Self> {
        let mut args = shell_words::split(line)?;
        ensure!(!args.is_empty(), "a hook's command line is empty");
        let name = args.remove(0);
        let folders =
            if name.contains('/') { ".".into() } else { std::env::var_os("PATH").unwrap_or_default() };
        let found =
            std::env::split_paths(&folders).map(|folder| folder.join(&name)).find(|path| path.is_file());
        let program = std::path::absolute(found.with_context(|| format!("there is no program {name}"))?)?;
        Ok(Self { name: line.into(), program, args })
    }

    fn milliseconds(&self, home: &Path) -> Result<f64> {
        let project = home.join("project");
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(&project).stdout(Stdio::null()).stderr(Stdio::null());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("HOME", home);
        command.env("CLAUDE_PROJECT_DIR", &project).env("CLAUDE_CODE_SESSION_ATTENDED", "1");
        command.stdin(File::open(home.join("payload.json"))?);
        let start = Instant::now();
        let status = command.status()?;
        let took = start.elapsed();
        ensure!(matches!(status.code(), Some(0 | 2)), "`{}` ended with {status}", self.name);
        Ok(took.as_secs_f64() * 1e3)
    }
}
