//! Ending processes by a pattern. That passes if each process that it would hit is the project's or the session's.

use regex::Regex;

use super::{Case, Review};
use crate::catalogue::risky;
use crate::plumbing::processes::{self, Process};
use crate::plumbing::{Names, text};
use crate::programs::waits_for_commands;
use crate::vocabulary::{Effect, ProcessPattern};
use crate::workspace::Zone;

/// Many unrelated processes go by these names, and one may start between the look and the kill.
const SHARED_NAMES: Names = Names(
    "node nodejs npm npx pnpm yarn bun deno python python3 java ruby php perl dotnet go cargo electron chrome chromium \
    firefox docker dockerd postgres mysqld mongod redis-server nginx ssh sshd bash zsh git code claude codex",
);
/// These hold a person's unsaved work, whichever folder they were started in.
const PERSONS_TOOLS: Names =
    Names("code code-* cursor zed* subl* idea* hx micro gedit kate tmux* screen zellij *term*");
/// A host starts its hooks through one of these.
const SHELLS: Names = Names("sh bash dash zsh");
/// With more matches than this, they are not looked at one by one.
const MAX_MATCHES: usize = 64;
/// A shorter id could be the value of any variable.
const SHORTEST_SESSION_ID: usize = 8;

pub fn check(review: &mut Review, effect: &Effect) {
    let Effect::Kill(pattern) = effect else { return };
    if review.would_stop(&risky::KILL)
        && let Some(what) = objection(review.case, pattern)
    {
        review.report(&risky::KILL, &what);
    }
}

/// What is wrong with the kill, in words that follow "would".
fn objection(case: &Case, pattern: &ProcessPattern) -> Option<String> {
    let by_name = || Some("end every process of that name, not only those that the agent started".into());
    let all = case.workspace.has_facts().then(processes::all).flatten();
    let (Some(all), Ok(regex)) = (all, Regex::new(&pattern.regex)) else { return by_name() };
    let family = Family::of_guard(&all);
    let is_hit = |process: &&Process| {
        let is_in_line = pattern.takes_arguments && regex.is_match(&process.words.join(" "));
        let is_named = is_in_line || regex.is_match(&process.name) || regex.is_match(program_of(process, 0));
        is_named && !family.guard.contains(&process.id)
    };
    let hits = Vec::from_iter(all.iter().filter(is_hit));
    let is_narrow = pattern.takes_arguments && !SHARED_NAMES.each().any(|name| regex.is_match(name));
    if (hits.is_empty() && !is_narrow) || hits.len() > MAX_MATCHES {
        return by_name();
    }
    let other = hits.into_iter().find(|process| !family.may_end(process, case))?;
    // The arguments may hold a password, so only the name is shown.
    let name = text::line(&other.name, 40);
    Some(format!(
        "also end {name} (process {}), which is not one of this project's or this session's jobs",
        other.id
    ))
}

/// The last name in one of a process's words.
fn program_of(process: &Process, word: usize) -> &str {
    process.words.get(word).and_then(|it| it.rsplit('/').next()).unwrap_or_default()
}

/// Where the guard stands among the processes.
struct Family<'a> {
    all: &'a [Process],
    /// The guard itself, and the shells that have only started it. They are gone before the call runs.
    guard: Vec<u32>,
    /// The host, and then the processes above it.
    above: Vec<&'a Process>,
}

impl<'a> Family<'a> {
    fn of_guard(all: &'a [Process]) -> Self {
        let own = std::process::id();
        let mut above = lineage(all, own);
        let starts_guard =
            |it: &&&Process| SHELLS.has(&it.name) && it.words.iter().any(|word| Names("-*c").has(word));
        let length = above.len().min(1) + above.iter().skip(1).take_while(starts_guard).count();
        let guard = above.drain(..length).map(|it| it.id).collect();
        Self { all, guard, above }
    }

    fn may_end(&self, process: &Process, case: &Case) -> bool {
        // Node starts some hosts, whose name is then the second word.
        let is_host = |it: &Process| {
            let names = [it.name.as_str(), program_of(it, 0), program_of(it, 1)];
            case.hosts.programs.iter().any(|host| names.iter().any(|name| host.names.has(name)))
        };
        if is_host(process) || self.above.iter().any(|it| it.id == process.id) {
            return false;
        }
        let is_below_host = || {
            let host = self.above.first().filter(|it| is_host(it));
            host.is_some_and(|host| lineage(self.all, process.id).iter().any(|it| it.id == host.id))
        };
        // A job that was put in the background loses its parent, but keeps the variable with the session's id.
        let has_session =
            || case.session.is_some_and(|id| id.len() >= SHORTEST_SESSION_ID && process.has_inherited(id));
        (!is_persons_tool(process) && runs_in_project(process, case)) || is_below_host() || has_session()
    }
}

/// A process, its parent, and so on.
fn lineage(all: &[Process], id: u32) -> Vec<&Process> {
    let find = |id| all.iter().find(|it| it.id == id);
    std::iter::successors(find(id), |it| find(it.parent)).take(64).collect()
}

/// Whether a process is an editor, a terminal or an open prompt. A login shell's name starts with a dash.
fn is_persons_tool(process: &Process) -> bool {
    PERSONS_TOOLS.has(&process.name.to_lowercase())
        || program_of(process, 0).starts_with('-')
        || waits_for_commands(&process.words)
}

fn runs_in_project(process: &Process, case: &Case) -> bool {
    let workspace = case.workspace;
    let Some(folder) = process.folder() else { return false };
    match workspace.project() {
        Some(_) => workspace.zone(&folder) == Zone::Project,
        None => workspace
            .bounds_of(&workspace.resolve(workspace.start()))
            .is_some_and(|it| folder.starts_with(it)),
    }
}
