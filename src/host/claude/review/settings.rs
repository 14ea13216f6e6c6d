//! Changes to a settings file.
//!
//! The host ignores a whole file that has a mistake. So a mistake takes away all that the file held, and fixing
//! one brings in all that the file holds.

use std::collections::HashSet;

use serde_json::Value;

use crate::host::claude::settings::{self, permissions};
use crate::host::claude::switches::{MOVES_GUARD, ONLY_PLUGINS, plugin_switch, skips_hooks, turns_hooks_off};
use crate::host::claude::{allow_rules, permission, schema};
use crate::host::files::worst;
use crate::host::hooks;
use crate::host::switch::unchecked_change;
use crate::plumbing::{json, text};
use crate::vocabulary::After;
use crate::vocabulary::Tampering::{self, Disables, Weakens};

/// These variables decide what the hook runs, and which folders it takes for temporary or for the project's.
const STEERS_HOOK: &str = "PATH TMPDIR LD_PRELOAD DYLD_INSERT_LIBRARIES BASH_ENV CLAUDE_CODE_SHELL_PREFIX \
    CLAUDE_PID GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE";

pub fn settings(before: Option<&str>, after: After) -> Option<Tampering> {
    let before = before.unwrap_or_default();
    // A file that is broken now, by a trailing comma for instance, still holds what its owner put there.
    let old = settings::parse(before).ok().or_else(|| json::lenient(before)).unwrap_or_default();
    let after = match after {
        After::Gone => "",
        After::Text(text) => text,
        After::Unknown(command) => return Some(unseen(&old, command)),
    };
    let compare = |old, new| disabled(old, new).map(Disables).or_else(|| weakened(old, new).map(Weakens));

    let new = settings::parse(after).unwrap_or_default();
    let broken = mistake(after).map(|mistake| {
        let how = format!("make Claude Code ignore the whole file ({})", text::line(&mistake, 120));
        let held_guard = !hooks::entries(&old).is_empty() || plugin_switch(&old) == Some(true);
        if held_guard { Disables(format!("{how}, and with it the sekisho hook")) } else { Weakens(how) }
    });
    let brought_in = mistake(before).and_then(|_| compare(&Value::Null, &new));
    worst([broken, compare(&old, &new), brought_in])
}

/// Why the host would ignore a file with this text.
fn mistake(text: &str) -> Option<String> {
    settings::parse(text).map_or_else(|error| Some(error.to_string()), |settings| schema::mistake(&settings))
}

/// How a change would turn the guard off, in words that follow "would".
fn disabled(old: &Value, new: &Value) -> Option<String> {
    let is_set = |settings: &Value, key: &str| turns_hooks_off(&serde_json::json!({ key: settings[key] }));
    let is_newly_set = |key| is_set(new, key) && !is_set(old, key);
    if is_newly_set("disableAllHooks")
        || is_newly_set("allowManagedHooksOnly")
        || is_newly_set(ONLY_PLUGINS)
        || skips_hooks(new) > skips_hooks(old)
    {
        return Some("turn off all hooks".into());
    }
    let kept = hooks::entries(new);
    if let Some(lost) = hooks::entries(old).iter().find(|entry| !kept.contains(entry)) {
        return Some(format!("remove or change sekisho's {} hook", text::line(lost.event, 40)));
    }
    matches!((plugin_switch(old), plugin_switch(new)), (Some(true), None | Some(false)) | (None, Some(false)))
        .then(|| "turn off the sekisho plugin".into())
}

/// How a change would make the guard let more through.
fn weakened(old: &Value, new: &Value) -> Option<String> {
    let only_in = |one, other, list| {
        let others: HashSet<_> = permissions(other, list).collect();
        permissions(one, list).filter(move |entry| !others.contains(entry))
    };
    let is_exception = |rule: &str| permission::excepted_path(rule).is_some();
    // An exception that comes with the rule that it narrows takes nothing away.
    let had_rules = permissions(old, "deny").any(|rule| permission::split(rule).0 != "Bash");
    let notes = new["autoMemoryDirectory"].as_str().filter(|&folder| old["autoMemoryDirectory"] != folder);
    let mut steering = MOVES_GUARD.split(' ').chain(STEERS_HOOK.split_ascii_whitespace());
    [
        ("remove the deny rule", only_in(old, new, "deny").find(|rule| !is_exception(rule))),
        (
            "make an exception to a deny rule with",
            only_in(new, old, "deny").find(|rule| is_exception(rule) && had_rules),
        ),
        ("change the hook's variable", steering.find(|&name| new["env"][name] != old["env"][name])),
        (
            "stop sekisho from asking about",
            only_in(new, old, "allow").find(|rule| allow_rules::ends_a_question(rule)),
        ),
        ("widen the project to", only_in(new, old, "additionalDirectories").next().or(notes)),
    ]
    .into_iter()
    .find_map(|(how, what)| Some(format!("{how} `{}`", text::line(what?, 80))))
}

/// Judges a change whose result is not known, as with `sed` or `jq`. Any settings file can turn hooks off, so it asks
/// at least. It denies where the command's own text gives it away, as in `jq 'del(.hooks)'`.
fn unseen(old: &Value, command: &str) -> Tampering {
    let dense: String = command.chars().filter(|c| !c.is_whitespace() && !"\"'\\[]".contains(*c)).collect();
    let says = |phrases: &str| phrases.split(' ').any(|phrase| dense.to_ascii_lowercase().contains(phrase));
    let removes = "del(.hooks) del(.hooks.pretooluse) .hooks={} .hooks=null pop(hooks /sekisho/d";
    if says("disableallhooks:true disableallhooks=true") {
        Disables("turn off all hooks".into())
    } else if says(removes) && !hooks::entries(old).is_empty() {
        Disables("remove the sekisho hook".into())
    } else {
        unchecked_change()
    }
}
