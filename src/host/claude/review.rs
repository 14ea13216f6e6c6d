//! What a change to the host's files would do to the guard.

use std::path::Path;

use serde_json::Value;

use super::definition::{Definition, Mode, front_matter};
use super::{permission, registration, schema, settings};
use crate::charter::After;
use crate::charter::Tampering::{self, Disables, Weakens};
use crate::text::{self, among};

/// In a settings file's `env`, these make the host load no hooks.
pub const SKIPS_HOOKS: &str = "CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE";

/// These decide which policy, state and settings the guard reads.
pub const MOVES_GUARD: &str = "HOME XDG_CONFIG_HOME XDG_STATE_HOME CLAUDE_CONFIG_DIR";

/// These decide what the hook runs, and which folders it takes for disposable or for the project's.
const STEERS_HOOK: &str = "PATH TMPDIR LD_PRELOAD DYLD_INSERT_LIBRARIES BASH_ENV CLAUDE_CODE_SHELL_PREFIX \
    CLAUDE_PID GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE";

/// How the commands begin that the guard asks about unless the user's own settings allow them.
const OUTWARD: &str = "git push,gh pr merge,gh release,glab mr merge,sudo,doas,npm publish,pnpm publish,\
    yarn publish,cargo publish,uv publish,poetry publish,twine upload,gem push,docker push,pip install,\
    pip3 install,python -m pip,python3 -m pip,npm install -g,npm i -g,cargo install,gem install,go install,\
    pipx install,brew install,apt install,apt-get install,dnf install";

/// The variable by which these settings make the host skip all hooks.
pub fn skips_hooks(settings: &Value) -> Option<&'static str> {
    SKIPS_HOOKS.split(' ').find(|&name| match &settings["env"][name] {
        Value::String(text) => is_on(text),
        other => is_on(&other.to_string()),
    })
}

pub fn is_on(variable: &str) -> bool {
    among(&variable.trim().to_ascii_lowercase(), "1 true yes on")
}

pub fn is_our_plugin(id: &str) -> bool {
    id.split('@').next() == Some("sekisho")
}

/// Whether these settings switch our plugin on or off.
pub fn plugin_switch(settings: &Value) -> Option<bool> {
    let ours = settings["enabledPlugins"].as_object()?.iter().filter(|(id, _)| is_our_plugin(id));
    ours.map(|(_, switch)| *switch != false).max()
}

pub fn settings(before: Option<&str>, after: After) -> Option<Tampering> {
    let old = before.and_then(|text| settings::parse(text).ok()).unwrap_or_default();
    let new = match after {
        After::Gone => return compare(&old, &Value::Null),
        After::Unknown(command) => return Some(unseen(&old, command)),
        After::Text(text) => settings::parse(text).map_err(|error| error.to_string()),
    };
    let mistake = new.as_ref().map_or_else(|error| Some(error.clone()), schema::mistake);
    // The host's own check is the one that counts, so a file that looks void is also judged as valid.
    let if_valid = new.ok().and_then(|new| compare(&old, &new));
    if_valid.or_else(|| {
        let mistake = mistake.filter(|mistake| Some(mistake) != schema::mistake(&old).as_ref())?;
        let how = format!("make Claude Code ignore the whole file ({})", text::line(&mistake, 120));
        Some(match compare(&old, &Value::Null)? {
            Disables(_) => Disables(format!("{how}, and with it the sekisho hook")),
            Weakens(loss) => Weakens(format!("{how}, and so {loss}")),
        })
    })
}

fn compare(old: &Value, new: &Value) -> Option<Tampering> {
    let raised = |key| new[key] == true && old[key] != true;
    if raised("disableAllHooks") || raised("allowManagedHooksOnly") || skips_hooks(new) > skips_hooks(old) {
        return Some(Disables("turn off all hooks".into()));
    }
    let kept = registration::entries(new);
    if let Some(lost) = registration::entries(old).iter().find(|entry| !kept.contains(entry)) {
        return Some(Disables(format!("remove or change sekisho's {} hook", text::line(lost.event, 40))));
    }
    if matches!(
        (plugin_switch(old), plugin_switch(new)),
        (Some(true), None | Some(false)) | (None, Some(false))
    ) {
        return Some(Disables("turn off the sekisho plugin".into()));
    }

    let only_in = |one, other, list| {
        let others: std::collections::HashSet<_> = settings::permissions(other, list).collect();
        settings::permissions(one, list).filter(move |entry| !others.contains(entry))
    };
    let weakens = |how: &str, what: &str| Weakens(format!("{how} `{}`", text::line(what, 80)));
    let mut steering = MOVES_GUARD.split(' ').chain(STEERS_HOOK.split_ascii_whitespace());
    let moved = steering.find(|&name| new["env"][name] != old["env"][name]);
    None.or_else(|| Some(weakens("remove the deny rule", only_in(old, new, "deny").next()?)))
        .or_else(|| Some(weakens("change the hook's variable", moved?)))
        .or_else(|| {
            Some(weakens(
                "end sekisho's asking about",
                only_in(new, old, "allow").find(|rule| is_outward(rule))?,
            ))
        })
        .or_else(|| Some(weakens("widen the project to", only_in(new, old, "additionalDirectories").next()?)))
}

fn is_outward(rule: &str) -> bool {
    let ("Bash", Some(specifier)) = permission::split(rule) else { return false };
    let Some(pattern) = permission::command(specifier) else { return false };
    OUTWARD.split(',').any(|start| pattern.as_str().starts_with(start) || pattern.matches(start))
}

/// Any settings file can turn hooks off, so no unseen change to one is ordinary.
fn unseen(old: &Value, command: &str) -> Tampering {
    let dense: String = command.chars().filter(|c| !c.is_whitespace() && !"\"'\\[]".contains(*c)).collect();
    let says = |phrases: &str| phrases.split(' ').any(|phrase| dense.to_ascii_lowercase().contains(phrase));
    let removes = "del(.hooks) del(.hooks.pretooluse) .hooks={} .hooks=null pop(hooks /sekisho/d";
    if says("disableallhooks:true disableallhooks=true") {
        Disables("turn off all hooks".into())
    } else if says(removes) && !registration::entries(old).is_empty() {
        Disables("remove the sekisho hook".into())
    } else {
        Weakens("change settings that can turn off hooks, in a way that cannot be checked".into())
    }
}

/// A new file lifts nothing, since every definition of a name binds.
pub fn definition(before: Option<&str>, after: After) -> Option<Tampering> {
    let parse = |text| Some(Definition::parse(front_matter(text)?, Path::new("")));
    let old = parse(before?)?;
    let new = match after {
        After::Text(text) => parse(text).filter(|new| new.name == old.name).unwrap_or_default(),
        After::Gone | After::Unknown(_) => Definition::default(),
    };
    let strictness = |definition: &Definition| definition.mode.filter(|mode| !mode.is_loose());
    let gained = |had: &Vec<String>| match &new.tools {
        None => Some("its list of tools".into()),
        Some(has) => has
            .iter()
            .find(|tool| !had.contains(tool) && !only_reads(tool, had))
            .map(|tool| format!("that it lacks `{tool}`")),
    };
    let limit = None
        .or_else(|| {
            strictness(&old)
                .filter(|&mode| Some(mode) > strictness(&new))
                .map(Mode::name)
                .map(|mode| format!("`permissionMode: {mode}`"))
        })
        .or_else(|| {
            old.disallowed
                .iter()
                .find(|rule| !new.disallowed.contains(rule))
                .map(|rule| format!("that it may not use `{rule}`"))
        })
        .or_else(|| gained(old.tools.as_ref()?))?;
    let (name, limit) = (text::line(&old.name, 60), text::line(&limit, 100));
    Some(Weakens(match after {
        After::Unknown(_) => format!("change the agent {name}, perhaps lifting a limit ({limit})"),
        _ => format!("lift a limit of the agent {name} ({limit})"),
    }))
}

/// Whether adding this tool leaves an agent as harmless as it was.
fn only_reads(tool: &str, had: &[String]) -> bool {
    among(tool, "Glob LS LSP TodoWrite WebSearch")
        || (among(tool, "Read Grep") && !had.iter().any(|rule| rule.starts_with("Read(")))
}

/// The list of installed plugins, through which the host finds ours.
pub fn installed_plugins(before: Option<&str>, after: After) -> Option<Tampering> {
    let ours = |text: &str| {
        let list = settings::parse(text).ok()?;
        list["plugins"]
            .as_object()?
            .iter()
            .find(|(id, _)| is_our_plugin(id))
            .map(|(_, copies)| copies.clone())
    };
    let old = ours(before?)?;
    match after {
        After::Text(text) if ours(text) == Some(old) => None,
        After::Unknown(_) => Some(Weakens("change the list of plugins that loads sekisho".into())),
        _ => Some(Disables("remove the sekisho plugin".into())),
    }
}
