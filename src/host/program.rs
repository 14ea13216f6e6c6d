//! Finds the hosts' programs and runs them, or a registered hook, with a deadline.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use anyhow::{Context, Result, bail};

use super::Host;
use crate::plumbing::Machine;
use crate::plumbing::executable::{find, on_path};
use crate::programs::table::Program;

const DEADLINE: Duration = Duration::from_secs(60);

/// A host's own program.
pub struct Command {
    /// What running it does, as in the table of programs. The first name is the one on the `PATH`.
    pub entry: Program,
    /// Where in the home the host's own installer puts it.
    pub folders: &'static [&'static str],
    /// The oldest version that the guard works with, if there is a limit.
    pub oldest_version: Option<Version>,
}

impl Command {
    pub const fn of(entry: Program) -> Self {
        Self { entry, folders: &[], oldest_version: None }
    }

    /// The name by which a person starts the host.
    pub fn name(&self) -> &'static str {
        self.entry.names.each().next().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

pub struct Output {
    /// Absent if a signal ended the program.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Host {
    /// Looks on the `PATH`, and where the host's own installer puts its program.
    pub(super) fn find_program(self, machine: &Machine) -> Option<PathBuf> {
        let name = self.command.name();
        let usual = [".local/bin"].iter().chain(self.command.folders).map(|folder| machine.home.join(folder));
        on_path(name, machine).or_else(|| find(name, usual))
    }

    pub fn version(self, machine: &Machine) -> Option<Version> {
        Version::of(&self.find_program(machine)?)
    }
}

impl Version {
    /// The first number like `2.1.358` in what `--version` prints.
    pub fn of(program: &Path) -> Option<Self> {
        let output = run(process::Command::new(program).arg("--version"), "").ok()?;
        output.stdout.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
            let mut numbers = word.split('.').map(|number| number.parse().ok());
            Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// Runs a program on `input`. Files stand in for pipes, because a child that outlives the program would hold a pipe
/// open, and because OpenCode cuts long output to a pipe short.
pub fn run(command: &mut process::Command, input: &str) -> Result<Output> {
    let name = command.get_program().display().to_string();
    let file = || tempfile::tempfile().context("cannot create a temporary file");
    let mut stdin = file()?;
    let stdout = file()?;
    let stderr = file()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = command.spawn().with_context(|| format!("cannot run {name}"))?;
    let started = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if started.elapsed() > DEADLINE {
            child.kill()?;
            child.wait()?;
            bail!("{name} did not finish within {DEADLINE:?}");
        }
        thread::sleep(Duration::from_millis(5));
    };
    let text = |mut file: std::fs::File| -> Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(Output { code: status.code(), stdout: text(stdout)?, stderr: text(stderr)? })
}
