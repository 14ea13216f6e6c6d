//! Codex skips a hook without a word until the user trusts it. It records that by the hook's position in its
//! file, with a hash of the handler.

use std::path::Path;

use serde_json::{Value, json};

use super::{ABOUT, HOOKS, config};
use crate::host::checkout;
use crate::host::health::{Checkup, Status, WITHOUT_TURNS};
use crate::host::hooks::{binary, same};
use crate::plumbing::text;
use crate::vocabulary::{After, Tampering};

/// Each event that we register, with the name that it has in a record of trust.
const CALL_EVENTS: [(&str, &str); 2] = [("PreToolUse", "pre_tool_use"), ("PostToolUse", "post_tool_use")];
const TURN_EVENTS: [(&str, &str); 6] = [
    ("SessionStart", "session_start"),
    ("UserPromptSubmit", "user_prompt_submit"),
    ("Stop", "stop"),
    ("SubagentStop", "subagent_stop"),
    ("Interrupt", "interrupt"),
    ("SessionEnd", "session_end"),
];

/// The position and the hash of each of our handlers.
fn records(hooks_file: &str) -> Vec<(String, String)> {
    let (settings, mut records) = (HOOKS.syntax.parse(hooks_file).unwrap_or_default(), Vec::new());
    for (event, label) in CALL_EVENTS.into_iter().chain(TURN_EVENTS) {
        for (nth, group) in settings["hooks"][event].as_array().into_iter().flatten().enumerate() {
            let handlers = group["hooks"].as_array().into_iter().flatten().enumerate();
            for (index, handler) in handlers.filter(|(_, handler)| binary(handler).is_some()) {
                records.push((format!("{label}:{nth}:{index}"), hash(label, &group["matcher"], handler)));
            }
        }
    }
    records
}

fn hash(event: &str, matcher: &Value, handler: &Value) -> String {
    let mut whole = json!({"async": false, "timeout": 600});
    for (key, value) in handler.as_object().into_iter().flatten() {
        whole[key] = value.clone();
    }
    let mut identity = json!({"event_name": event, "hooks": [whole]});
    if !matcher.is_null() {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    format!("sha256:{}", text::digest(identity.to_string()))
}

pub fn review(before: &str, after: After) -> Option<Tampering> {
    let After::Text(after) = after else { return None };
    let kept = records(after);
    let how = "move or change sekisho's hook, which Codex would then no longer trust";
    records(before).iter().any(|record| !kept.contains(record)).then(|| Tampering::Disables(how.into()))
}

pub fn check(checkup: &mut Checkup) {
    let Checkup { machine, start, .. } = *checkup;
    let user = config::user_file(machine);
    let settings = config::read(&user);
    if settings.is_null() && user.exists() {
        let message = format!("{} cannot be read, and with it the trust in hooks", user.display());
        return checkup.problem("settings-void", message, "mend that file".into());
    }
    for file in HOOKS.holding(&ABOUT, machine, start) {
        let mut lacking = Vec::new();
        let root = checkout::root(start);
        if !file.starts_with(config::folder(machine)) && !is_trusted(root, &settings) {
            lacking.push(format!(
                "`trust_level = \"trusted\"` under `[projects.{}]`",
                json!(root.to_string_lossy())
            ));
        }
        let mut is_guarded = lacking.is_empty();
        for (position, hash) in records(&text::read(&file).unwrap_or_default()) {
            let mut states = settings["hooks"]["state"].as_object().into_iter().flatten();
            let real = file.canonicalize().unwrap_or_else(|_| file.clone());
            let state = states.find_map(|(key, state)| {
                same(&real, Path::new(key.strip_suffix(&position)?.strip_suffix(':')?)).then_some(state)
            });
            let table = format!("`[hooks.state.{}]`", json!(format!("{}:{position}", file.display())));
            if state.is_none_or(|state| state["trusted_hash"] != *hash) {
                lacking.push(format!("`trusted_hash = \"{hash}\"` under {table}"));
                is_guarded &= CALL_EVENTS.iter().all(|(_, label)| !position.starts_with(label));
            }
            if state.is_some_and(|state| state["enabled"] == false) {
                let message = format!("{table} in {} turns the hook off", user.display());
                checkup.problem("hooks-off", message, "remove `enabled = false` there".into());
            }
        }
        if !lacking.is_empty() {
            let fix = format!(
                "start `codex` here, type `/hooks` and trust sekisho's hooks. Or, in {}, put {}",
                user.display(),
                lacking.join(", and ")
            );
            let file = file.display();
            if is_guarded {
                let message =
                    format!("Codex skips some hooks in {file} until you trust them. {WITHOUT_TURNS}");
                checkup.add(Status::Warning, "turns", message, Some(fix));
            } else {
                checkup.problem(
                    "consent",
                    format!("Codex skips the hooks in {file} until you trust them"),
                    fix,
                );
            }
        }
    }
}

/// A worktree has the trust of its main checkout.
fn is_trusted(root: &Path, settings: &Value) -> bool {
    let mut folders = [root.to_path_buf()].into_iter().chain(checkout::main_of(root));
    folders.any(|folder| settings["projects"][&*folder.to_string_lossy()]["trust_level"] == "trusted")
}
