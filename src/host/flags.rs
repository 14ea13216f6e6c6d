//! The command line of a host's program.

use std::path::PathBuf;
use std::process::Command;

use crate::plumbing::system;
use crate::programs::options::{Opt, Options, Style, Takes, switch, valued};
use crate::vocabulary::Value;

#[derive(Debug, Default)]
pub struct Flags {
    pub options: Options,
    /// The folder that relative paths in the options start at.
    pub start: PathBuf,
}

impl Flags {
    /// An option that is not `known` is taken for a switch, so that it cannot hide a known one as its value.
    pub fn read<'a>(words: impl Iterator<Item = &'a str>, known: &[Opt]) -> Self {
        let words = words.flat_map(|word| match word.split_at_checked(2) {
            // A short option's value may be joined on, as in `-cfeatures.hooks=false`.
            Some((flag, value))
                if !value.is_empty()
                    && known.iter().any(|it| it.takes != Takes::Nothing && it.spellings.has(flag)) =>
            {
                vec![flag, value.trim_start_matches('=')]
            }
            _ => vec![word],
        });
        let words = Vec::from_iter(words.map(Value::from));
        let known = [known, &[switch("*")]].concat();
        let options = Options::readings(&words, &(Style::Exact, &known[..])).pop().unwrap_or_default();
        Self { options, start: PathBuf::new() }
    }

    /// The options of a running process. See [`words_of_process`] for `needed`.
    pub fn of_process(pid: u32, known: &[Opt], needed: bool) -> Self {
        Self::read(words_of_process(pid, needed).iter().map(String::as_str), known)
    }

    pub fn values(&self, flag: Opt) -> impl Iterator<Item = &str> {
        self.options.values(flag).map(|value| value.text.as_str())
    }
}

/// The command line of a running process.
///
/// Where there is no `/proc`, asking `ps` costs a process, which is spent only if `needed`. `ps` does not show where
/// one argument ends, so a prompt then comes apart into its words.
pub fn words_of_process(pid: u32, needed: bool) -> Vec<String> {
    let (line, separator) = if cfg!(target_os = "linux") || !needed {
        (std::fs::read(format!("/proc/{pid}/cmdline")), '\0')
    } else {
        let ps = Command::new("/bin/ps").args(["-ww", "-o", "args=", "-p", &pid.to_string()]).output();
        (ps.map(|ps| ps.stdout), ' ')
    };
    let line = line.unwrap_or_default();
    String::from_utf8_lossy(&line)
        .trim_end()
        .split(separator)
        .filter(|word| !word.is_empty())
        .map(Into::into)
        .collect()
}

/// The process that has started this hook. A shell may stand between the two.
pub fn host_process() -> Option<u32> {
    const CODE: Opt = valued("-c");
    let parent = system::parent_process()?;
    let is_shell = Flags::of_process(parent, &[CODE], true).values(CODE).next().is_some();
    if is_shell { parent_of(parent) } else { Some(parent) }
}

fn parent_of(pid: u32) -> Option<u32> {
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        return status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok();
    }
    let ps = Command::new("/bin/ps").args(["-o", "ppid=", "-p", &pid.to_string()]).output().ok()?;
    String::from_utf8_lossy(&ps.stdout).trim().parse().ok()
}
