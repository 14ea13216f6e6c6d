//! A registration that a team commits. It names no path: a line of shell finds the binary on each machine,
//! and refuses the call where there is none.

use serde_json::{Value, json};

use crate::host::Host;
use crate::host::answer::Answer;

/// The binary, as such a registration names it.
pub const NAME: &str = "sekisho";

/// Where in the home the binary is looked for after the `PATH`. An editor that is started by its icon has a short `PATH`.
pub const FOLDERS: [&str; 2] = [".local/bin", ".cargo/bin"];

/// How that line of shell starts. Later versions must keep this, to recognise the registrations that are committed.
const START: &str = "command -v $0 >/dev/null || PATH=";

/// This message stands between quotes in a shell and in JSON, so it must hold no quotes.
const MISSING: &str = "this project uses the sekisho guard, which is not installed on this machine. Stop, and ask the \
    user to install it: run ./install.sh in the release archive of sekisho, or in a clone of its repository.";

/// Makes a handler that starts the binary by [`NAME`] look for it first. If the handler is for an event that can
/// stop a call, `gate` holds the host and that event.
pub fn make_portable(handler: &mut Value, gate: Option<(Host, &str)>) {
    let folders = FOLDERS.map(|folder| format!(":$HOME/{folder}")).concat();
    let if_missing = gate.map_or("exit 0".into(), |(host, event)| refusal(host, event));
    let line = format!("{START}\"$PATH{folders}\"; command -v $0 >/dev/null || {if_missing}; exec $0 \"$@\"");
    run_through(handler, &line);
}

/// The shell code that answers as the binary would.
fn refusal(host: Host, event: &str) -> String {
    let reply = host.reply(&json!({ "hook_event_name": event }), &Answer::Deny("$why".into()), &[]);
    let [stdout, stderr] = [reply.stdout, reply.stderr].map(|text| text.trim().replace('"', "\\\""));
    format!(
        "{{ why=\"sekisho: {MISSING}\"; echo \"{stdout}\"; echo \"{stderr}\" >&2; exit {}; }}",
        reply.code
    )
}

/// Has the shell run `line`, with the handler's own command as `$0` and `$@`.
fn run_through(handler: &mut Value, line: &str) {
    let key = if handler["exec"].is_string() { "exec" } else { "command" };
    let command = handler[key].as_str().unwrap_or_default().to_owned();
    handler[key] = match handler.get_mut("args").and_then(Value::as_array_mut) {
        Some(args) => {
            args.splice(..0, ["-c", line, NAME].map(Into::into));
            "sh".into()
        }
        None => format!("sh -c {} {command}", shell_words::quote(line)).into(),
    };
}

/// Splits a handler's words into those that find the binary, if any do, and the rest.
pub fn split(words: &[String]) -> (&[String], &[String]) {
    let is_shared = matches!(words, [sh, c, line, ..] if sh == "sh" && c == "-c" && line.starts_with(START));
    words.split_at(if is_shared { 3 } else { 0 })
}

/// Whether the text of a hooks file or of a plugin holds such a registration.
pub fn is_in(text: &str) -> bool {
    text.contains(START) || text.contains(&format!("const BINARY = \"{NAME}\";"))
}
