//! A registration that a team commits. It names no path: a line of shell finds the binary on each machine,
//! and refuses the call where there is none.

use serde_json::{Value, json};

use crate::host::Host;
use crate::host::answer::Answer;

/// The binary, as such a registration names it.
pub const NAME: &str = "sekisho";

/// Where in the home it is looked for after the `PATH`, which is short for an editor started by its icon.
pub const FOLDERS: [&str; 2] = [".local/bin", ".cargo/bin"];

/// How the line starts. Later versions must keep this, to know the registrations that are committed.
const START: &str = "command -v $0 >/dev/null || PATH=";

/// It stands between quotes in a shell and in JSON, so it has none of its own.
const MISSING: &str = "this project uses the sekisho guard, which is not installed on this machine. Stop, and ask the \
    user to install it: run ./install.sh in the release archive of sekisho, or in a clone of its repository.";

/// Makes portable the handlers in `wanted`, which start the binary by [`NAME`]. Those of the `gates` can refuse.
pub fn share(wanted: &mut Value, host: Host, gates: &[&str]) {
    let folders = FOLDERS.map(|folder| format!(":$HOME/{folder}")).concat();
    for (event, items) in wanted["hooks"].as_object_mut().into_iter().flatten() {
        let mut line =
            format!("{START}\"$PATH{folders}\"; command -v $0 >/dev/null || exit 0; exec $0 \"$@\"");
        if gates.contains(&event.as_str()) {
            line = line.replace("exit 0", &refusal(host, event));
        }
        for item in items.as_array_mut().into_iter().flatten() {
            match item.get_mut("hooks").and_then(Value::as_array_mut) {
                Some(group) => group.iter_mut().for_each(|handler| launch(handler, &line)),
                None => launch(item, &line),
            }
        }
    }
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

fn launch(handler: &mut Value, line: &str) {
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

/// Parts a handler's words into those that find the binary, if any do, and the rest.
pub fn split(words: &[String]) -> (&[String], &[String]) {
    let is_shared = matches!(words, [sh, c, line, ..] if sh == "sh" && c == "-c" && line.starts_with(START));
    words.split_at(if is_shared { 3 } else { 0 })
}

/// Whether the text of a hooks file or of a plugin holds such a registration.
pub fn is_in(text: &str) -> bool {
    text.contains(START) || text.contains(&format!("const BINARY = \"{NAME}\";"))
}
