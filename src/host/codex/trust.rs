//! Codex skips a hook without a word until the user trusts it. It records that trust by the hook's position in its
//! file, with a hash of the handler.

use std::path::Path;

use serde_json::{Value, json};

use super::{HOOKS, HOST, config};
use crate::host::checkout;
use crate::host::health::{Checkup, Status, WITHOUT_TURNS};
use crate::host::hooks::{Purpose, binary};
use crate::host::place::is_same_file;
use crate::plumbing::{system, text};
use crate::vocabulary::{After, Tampering};

/// What Codex must have recorded in order to run one of our handlers.
#[derive(PartialEq)]
struct Trust {
    /// The event, the group and the handler in it, such as `pre_tool_use:0:0`.
    position: String,
    hash: String,
    purpose: Purpose,
}

fn needed_trust(hooks_file: &str) -> Vec<Trust> {
    let settings = HOOKS.format.parse(hooks_file).unwrap_or_default();
    let mut needed = Vec::new();
    for subscription in HOOKS.events {
        let event = snake_case(subscription.event);
        let groups = settings["hooks"][subscription.event].as_array().into_iter().flatten();
        for (group_index, group) in groups.enumerate() {
            let handlers = group["hooks"].as_array().into_iter().flatten().enumerate();
            needed.extend(handlers.filter(|(_, handler)| binary(handler).is_some()).map(
                |(index, handler)| Trust {
                    position: format!("{event}:{group_index}:{index}"),
                    hash: hash(&event, &group["matcher"], handler),
                    purpose: subscription.purpose,
                },
            ));
        }
    }
    needed
}

/// `PreToolUse` becomes `pre_tool_use`.
fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

/// Codex hashes the handler with its defaults filled in, as compact JSON with sorted keys.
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

/// Putting another hook ahead of ours ends the trust in ours.
pub fn review(before: &str, after: After) -> Option<Tampering> {
    let After::Text(after) = after else { return None };
    let kept = needed_trust(after);
    let how = "move or change sekisho's hook, which Codex would then no longer trust";
    needed_trust(before).iter().any(|trust| !kept.contains(trust)).then(|| Tampering::Disables(how.into()))
}

pub fn check(checkup: &mut Checkup) {
    let user_file = config::user_file(checkup.machine);
    let settings = config::read(&user_file);
    if settings.is_null() && user_file.exists() {
        let message = format!("{} cannot be read, and it holds the trust in hooks", user_file.display());
        return checkup.problem("settings-void", message, "fix that file".into());
    }
    for file in HOOKS.holding_ours(HOST, checkup.machine, checkup.start) {
        check_file(checkup, &file, &settings);
    }
}

/// `settings` are the user's, which hold the records of trust.
fn check_file(checkup: &mut Checkup, file: &Path, settings: &Value) {
    let user_file = config::user_file(checkup.machine);
    let root = checkout::root(checkup.start);
    // Each is a line that the user's settings lack, with the table that it belongs in.
    let mut lacking = Vec::new();
    if !file.starts_with(config::folder(checkup.machine)) && !is_trusted_project(root, settings) {
        lacking.push(format!(
            "`trust_level = \"trusted\"` under `[projects.{}]`",
            json!(root.to_string_lossy())
        ));
    }
    let mut are_calls_guarded = lacking.is_empty();
    for Trust { position, hash, purpose } in needed_trust(&text::read(file).unwrap_or_default()) {
        let record = record_of(file, &position, settings);
        let table = format!("`[hooks.state.{}]`", json!(format!("{}:{position}", file.display())));
        if record["trusted_hash"] != hash {
            lacking.push(format!("`trusted_hash = \"{hash}\"` under {table}"));
            are_calls_guarded &= purpose == Purpose::Turns;
        }
        if record["enabled"] == false {
            let message = format!("{table} in {} turns the hook off", user_file.display());
            checkup.problem("hooks-off", message, "remove `enabled = false` there".into());
        }
    }
    if lacking.is_empty() {
        return;
    }
    let fix = format!(
        "start `codex` here, type `/hooks` and trust sekisho's hooks. Or, in {}, put {}",
        user_file.display(),
        lacking.join(", and ")
    );
    let file = file.display();
    if are_calls_guarded {
        let message = format!("Codex skips some hooks in {file} until you trust them. {WITHOUT_TURNS}");
        checkup.add(Status::Warning, "turns", message, Some(fix));
    } else {
        checkup.problem("consent", format!("Codex skips the hooks in {file} until you trust them"), fix);
    }
}

/// Codex's record for one handler, or null. Its key is `FILE:POSITION`, and the file may be named through a link.
fn record_of<'a>(file: &Path, position: &str, settings: &'a Value) -> &'a Value {
    let real = system::real_path(file).unwrap_or_else(|_| file.into());
    let is_ours = |key: &str| {
        let named = key.strip_suffix(position).and_then(|key| key.strip_suffix(':'));
        named.is_some_and(|named| is_same_file(&real, Path::new(named)))
    };
    let mut records = settings["hooks"]["state"].as_object().into_iter().flatten();
    records.find(|(key, _)| is_ours(key)).map_or(&Value::Null, |(_, record)| record)
}

/// A worktree has the trust of its main checkout.
fn is_trusted_project(root: &Path, settings: &Value) -> bool {
    let mut folders = [root.to_path_buf()].into_iter().chain(checkout::main_of(root));
    folders.any(|folder| settings["projects"][&*folder.to_string_lossy()]["trust_level"] == "trusted")
}
