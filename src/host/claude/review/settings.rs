//! Changes to a settings file.
//!
//! The host drops a file with a mistake whole. So a mistake takes away all that the file held, and
//! mending one brings in all that it holds. What a file with a mistake says is judged as if it counted.

use std::collections::HashSet;

use serde_json::Value;

use super::draft::Draft;
use crate::host::claude::permission;
use crate::host::claude::settings::permissions;
use crate::host::claude::switches::{MOVES_GUARD, plugin_switch, reads_as_on, skips_hooks};
use crate::host::hooks;
use crate::plumbing::text;
use crate::vocabulary::{
    After, Lifts,
    Tampering::{self, Disables, Weakens},
};

/// These decide what the hook runs, and which folders it takes for disposable or for the project's.
const STEERS_HOOK: &str = "PATH TMPDIR LD_PRELOAD DYLD_INSERT_LIBRARIES BASH_ENV CLAUDE_CODE_SHELL_PREFIX \
    CLAUDE_PID GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE";

pub fn settings(before: Option<&str>, after: After, lifts: Lifts) -> Option<Tampering> {
    let old = Draft::read(before.unwrap_or_default());
    let new = match after {
        After::Gone => Draft::read(""),
        After::Text(text) => Draft::read(text),
        After::Unknown(command) => return Some(unseen(&old.says, command)),
    };
    let compare =
        |old, new| disabled(old, new).map(Disables).or_else(|| weakened(old, new, lifts).map(Weakens));
    let in_force = if old.mistake.is_none() { &old.says } else { &Value::Null };
    let voided = new.mistake.as_ref().and_then(|mistake| {
        let how = format!("make Claude Code ignore the whole file ({})", text::line(mistake, 120));
        Some(match compare(in_force, &Value::Null)? {
            Disables(_) => Disables(format!("{how}, and with it the sekisho hook")),
            Weakens(loss) => Weakens(format!("{how}, and so {loss}")),
        })
    });
    let despite_mistake = old.mistake.as_ref().and_then(|_| compare(&old.says, &new.says));
    // Text that is not JSON shows that our hook is there, but not its entries.
    let unhooks = (old.starts_guard && !new.starts_guard).then(|| Disables("remove the sekisho hook".into()));
    let found = [voided, compare(in_force, &new.says), despite_mistake, unhooks];
    found.into_iter().flatten().min_by_key(|tampering| matches!(tampering, Weakens(_)))
}

fn disabled(old: &Value, new: &Value) -> Option<String> {
    let raised = |key| reads_as_on(&new[key]) && !reads_as_on(&old[key]);
    if raised("disableAllHooks") || raised("allowManagedHooksOnly") || skips_hooks(new) > skips_hooks(old) {
        return Some("turn off all hooks".into());
    }
    let kept = hooks::entries(new);
    if let Some(lost) = hooks::entries(old).iter().find(|entry| !kept.contains(entry)) {
        return Some(format!("remove or change sekisho's {} hook", text::line(lost.event, 40)));
    }
    matches!((plugin_switch(old), plugin_switch(new)), (Some(true), None | Some(false)) | (None, Some(false)))
        .then(|| "turn off the sekisho plugin".into())
}

fn weakened(old: &Value, new: &Value, lifts: Lifts) -> Option<String> {
    let only_in = |one, other, list| {
        let others: HashSet<_> = permissions(other, list).collect();
        permissions(one, list).filter(move |entry| !others.contains(entry))
    };
    let is_exception = |rule: &str| permission::lifted_path(rule).is_some();
    // An exception that comes with the rule that it narrows takes nothing away.
    let had_rules = permissions(old, "deny").any(|rule| permission::split(rule).0 != "Bash");
    let notes = new["autoMemoryDirectory"].as_str().filter(|&folder| old["autoMemoryDirectory"] != folder);
    let mut steering = MOVES_GUARD.split(' ').chain(STEERS_HOOK.split_ascii_whitespace());
    [
        ("remove the deny rule", only_in(old, new, "deny").find(|rule| !is_exception(rule))),
        ("lift a deny rule with", only_in(new, old, "deny").find(|rule| is_exception(rule) && had_rules)),
        ("change the hook's variable", steering.find(|&name| new["env"][name] != old["env"][name])),
        (
            "end sekisho's asking about",
            only_in(new, old, "allow").find(|rule| permission::command(rule).is_some_and(|it| lifts(&it))),
        ),
        ("widen the project to", only_in(new, old, "additionalDirectories").next().or(notes)),
    ]
    .into_iter()
    .find_map(|(how, what)| Some(format!("{how} `{}`", text::line(what?, 80))))
}

/// Any settings file can turn hooks off, so no unseen change to one is ordinary.
fn unseen(old: &Value, command: &str) -> Tampering {
    let dense: String = command.chars().filter(|c| !c.is_whitespace() && !"\"'\\[]".contains(*c)).collect();
    let says = |phrases: &str| phrases.split(' ').any(|phrase| dense.to_ascii_lowercase().contains(phrase));
    let removes = "del(.hooks) del(.hooks.pretooluse) .hooks={} .hooks=null pop(hooks /sekisho/d";
    if says("disableallhooks:true disableallhooks=true") {
        Disables("turn off all hooks".into())
    } else if says(removes) && !hooks::entries(old).is_empty() {
        Disables("remove the sekisho hook".into())
    } else {
        Weakens("change settings that can turn off hooks, in a way that cannot be checked".into())
    }
}
