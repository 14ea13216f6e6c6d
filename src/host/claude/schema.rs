//! The mistakes for which the host drops a whole settings file, hooks included. It checks many more
//! keys than these, which are the ones that people edit by hand.

use serde_json::Value;

use crate::host::protocol::fields::kind;
use crate::plumbing::Names;

enum Shape {
    Text,
    Number,
    /// A whole number above zero.
    Count,
    Flag,
    List,
    Object,
    OneOf(&'static str),
}

use Shape::{Count, Flag, List, Number, Object, OneOf, Text};

const SETTINGS: &[(Shape, &str)] = &[
    (Text, "model apiKeyHelper outputStyle agent plansDirectory language autoMemoryDirectory"),
    (Count, "cleanupPeriodDays"),
    (OneOf("latest stable rc"), "autoUpdatesChannel"),
    (Flag, "spinnerTipsEnabled autoMemoryEnabled"),
    (Flag, "disableAllHooks allowManagedHooksOnly includeCoAuthoredBy enableAllProjectMcpServers"),
    (Flag, "alwaysThinkingEnabled respectGitignore skipDangerousModePermissionPrompt"),
    (Object, "env permissions statusLine enabledPlugins sandbox"),
];

const PERMISSIONS: &[(Shape, &str)] = &[
    (List, "allow deny ask additionalDirectories"),
    (OneOf("acceptEdits auto bypassPermissions default dontAsk manual plan"), "defaultMode"),
    (OneOf("disable"), "disableBypassPermissionsMode"),
];

const STATUS_LINE: &[(Shape, &str)] = &[(OneOf("command"), "type"), (Text, "command"), (Number, "padding")];

const SANDBOX: &[(Shape, &str)] =
    &[(Flag, "enabled autoAllowBashIfSandboxed allowUnsandboxedCommands"), (List, "excludedCommands")];

const GROUP: &[(Shape, &str)] = &[(Text, "matcher"), (List, "hooks")];

const HANDLER: &[(Shape, &str)] = &[
    (OneOf("command prompt agent http mcp_tool"), "type"),
    (Text, "command if statusMessage"),
    (List, "args"),
    (Number, "timeout"),
    (Flag, "async once"),
    (OneOf("continue block"), "onFailure"),
];

/// The first mistake, such as "`permissions.deny` is text, not a list".
pub fn mistake(settings: &Value) -> Option<String> {
    let inside =
        |key: &str, shapes, required| check(&format!("{key}."), settings.get(key)?, shapes, required);
    let fault = check("", settings, SETTINGS, &[])
        .or_else(|| inside("permissions", PERMISSIONS, &[]))
        .or_else(|| inside("statusLine", STATUS_LINE, &["type", "command"]))
        .or_else(|| inside("sandbox", SANDBOX, &[]));
    // The host only skips a broken hook of any other event.
    let mut groups = settings["hooks"]["PreToolUse"].as_array().into_iter().flatten().enumerate();
    fault.or_else(|| {
        groups.find_map(|(at, group)| {
            let place = format!("hooks.PreToolUse[{at}].");
            check(&place, group, GROUP, &["hooks"]).or_else(|| {
                group["hooks"].as_array()?.iter().enumerate().find_map(|(at, handler)| {
                    let required = if handler["type"] == "command" { "command" } else { "type" };
                    check(&format!("{place}hooks[{at}]."), handler, HANDLER, &[required])
                })
            })
        })
    })
}

/// `place` is the path to `object`, such as `permissions.`, and `required` lists the keys that it must have.
fn check(place: &str, object: &Value, shapes: &[(Shape, &str)], required: &[&str]) -> Option<String> {
    let Some(fields) = object.as_object() else {
        let name = place.strip_suffix('.').map_or("the file".into(), |name| format!("`{name}`"));
        return Some(format!("{name} is {}, not an object", kind(object)));
    };
    if let Some(key) = required.iter().find(|&&key| !fields.contains_key(key)) {
        return Some(format!("`{place}{key}` is missing"));
    }
    fields.iter().find_map(|(key, value)| {
        let (fits, wanted) = match shapes.iter().find(|(_, keys)| Names(keys).has(key))?.0 {
            Text => (value.is_string(), "text"),
            Count if value.as_f64().is_some_and(|number| number < 1.0 || number.fract() != 0.0) => {
                return Some(format!("`{place}{key}` is not a whole number above zero"));
            }
            Number | Count => (value.is_number(), "a number"),
            Flag => (value.is_boolean(), "true or false"),
            List => (value.is_array(), "a list"),
            Object => (value.is_object(), "an object"),
            OneOf(words) if value.as_str().is_some_and(|word| Names(words).has(word)) => return None,
            OneOf(words) => {
                return Some(format!("`{place}{key}` is not one of {}", words.replace(' ', ", ")));
            }
        };
        (!fits).then(|| format!("`{place}{key}` is {}, not {wanted}", kind(value)))
    })
}
