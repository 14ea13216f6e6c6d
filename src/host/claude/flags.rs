//! The command line of the host that runs the hook. It can add agents, plugins, settings, rules and folders,
//! and the payload shows none of that.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::settings;
use crate::plumbing::Machine;

pub const SETTINGS: [&str; 2] = ["--settings", "--managed-settings"];
/// Each in both of its spellings.
pub const ALLOWED_TOOLS: [&str; 2] = ["--allowedTools", "--allowed-tools"];
pub const DISALLOWED_TOOLS: [&str; 2] = ["--disallowedTools", "--disallowed-tools"];

#[derive(Debug, Default)]
pub struct Flags {
    words: Vec<String>,
    start: PathBuf,
}

impl Flags {
    /// Where there is no `/proc`, asking `ps` costs a process, which is spent only if `needed`.
    pub fn of_host(machine: &Machine, start: Option<&Path>, needed: bool) -> Self {
        let Some(pid) = machine.var("CLAUDE_PID").filter(|pid| pid.parse::<u32>().is_ok()) else {
            return Self::default();
        };
        let (line, separator) = if cfg!(target_os = "linux") || !needed {
            (std::fs::read(format!("/proc/{pid}/cmdline")), '\0')
        } else {
            (
                Command::new("/bin/ps").args(["-ww", "-o", "args=", "-p", &pid]).output().map(|ps| ps.stdout),
                ' ',
            )
        };
        let line = line.unwrap_or_default();
        let line = String::from_utf8_lossy(&line);
        let words = line.trim_end().split(separator).take_while(|&word| word != "--");
        let words = words.filter(|word| !word.is_empty()).map(Into::into).collect();
        Self { words, start: start.map(Into::into).unwrap_or_default() }
    }

    /// The command line of a host that a call would start.
    pub fn of_command(args: &[&str]) -> Self {
        Self { words: args.iter().map(|&arg| arg.into()).collect(), start: PathBuf::new() }
    }

    /// What follows each use of `flag`, up to the next flag and at most `most` words.
    pub fn values<'a>(&'a self, flag: &'a str, most: usize) -> impl Iterator<Item = &'a str> {
        self.words.iter().enumerate().flat_map(move |(at, word)| {
            let attached = word.strip_prefix(flag).and_then(|rest| rest.strip_prefix('='));
            let following = self.words[at + 1..].iter().take(if word == flag { most } else { 0 });
            attached
                .into_iter()
                .chain(following.map(String::as_str).take_while(|word| !word.starts_with('-')))
        })
    }

    /// The permission rules that a flag gives, as one list.
    pub fn rules(&self, flag: [&str; 2]) -> String {
        Vec::from_iter(flag.into_iter().flat_map(|flag| self.values(flag, usize::MAX))).join(" ")
    }

    pub fn added_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.values("--add-dir", usize::MAX).map(|folder| self.start.join(folder))
    }

    pub fn plugin_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.values("--plugin-dir", 1).map(|folder| self.start.join(folder))
    }

    /// The values of a flag that takes JSON or a file of it, each with where it came from.
    pub fn json<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = (PathBuf, Value)> {
        self.values(flag, 1).filter_map(move |given| match serde_json::from_str(given) {
            Ok(value) => Some((flag.into(), value)),
            Err(_) => settings::json(&self.start.join(given)).map(|value| (self.start.join(given), value)),
        })
    }
}
