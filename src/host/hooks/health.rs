//! Whether the hooks in a file are those that would be installed, and work.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::HooksFile;
use super::entries::{Hook, binary, entries, words};
use super::place::Place;
use crate::host::About;
use crate::host::health::{Checkup, PROBE, WITHOUT_TURNS};
use crate::plumbing::{Names, text};

/// Without these events the guard holds, and only the history of turns suffers.
const TURN_EVENTS: Names = Names(
    "SessionStart UserPromptSubmit Stop StopFailure SubagentStop Interrupt SessionEnd BeforeAgent AfterAgent \
     sessionStart userPromptSubmitted beforeSubmitPrompt stop agentStop subagentStop sessionEnd postToolUseFailure",
);

impl HooksFile {
    /// Returns where the guard is registered.
    pub fn check(&self, about: &About, checkup: &mut Checkup) -> Result<Vec<String>> {
        let mut places = Vec::new();
        for file in Place::files(self.places, about, checkup.machine, Some(checkup.start)) {
            if !file.exists() {
                continue;
            }
            let parsed = text::read(&file).map_err(Into::into).and_then(|text| self.syntax.parse(&text));
            let settings = parsed.unwrap_or_else(|error| {
                let message = format!("{} cannot be read, so its hooks do not run: {error}", file.display());
                checkup.problem("settings-void", message, "mend that in the file".into());
                Value::Null
            });
            let all = entries(&settings);
            for entry in all.iter().filter(|entry| entry.event == self.gate) {
                places.push(file.display().to_string());
                let named = binary(entry.handler).unwrap_or_default();
                let wanted = if entry.is_shared() { self.shared(about)? } else { self.wanted(&named)? };
                let model = &entries(&wanted).into_iter().find(|it| it.event == self.gate).unwrap_or(*entry);
                let is_closed = self.fails_closed.is_none_or(|key| entry.handler[key] == model.handler[key]);
                let mut found = faults(entry, &all, &wanted, is_closed);
                let command = words(model.handler).unwrap_or_default();
                let lacks_key =
                    wanted.as_object().into_iter().flatten().any(|(key, _)| settings[key].is_null());
                if lacks_key
                    || entry.is_grouped != model.is_grouped
                    || words(entry.handler).as_ref() != Some(&command)
                {
                    found.push(("outdated", "is not written as this version writes it".into()));
                }
                checkup.faults(found, &file);
                // Checking a repository must not run its shell code, so the binary gets our own arguments.
                if let Some(binary) = checkup.binary(&named, &file) {
                    checkup.probe(
                        Command::new(binary).args(command.iter().skip(1).take_while(|word| *word != "||")),
                        &(self.probe)(PROBE),
                        &file,
                    )?;
                }
            }
        }
        Ok(places)
    }
}

/// What is wrong with the entry that stops calls, among `all` of ours in its file. Each has a check's id.
pub fn faults(entry: &Hook, all: &[Hook], wanted: &Value, is_closed: bool) -> Vec<(&'static str, String)> {
    let (handler, mut faults) = (entry.handler, Vec::new());
    let sees_all = |hook: &Hook| matches!(hook.matcher.as_str(), None | Some("" | "*" | ".*"));
    if !sees_all(entry) || !handler["if"].is_null() {
        faults.push(("narrow", "sees only some calls, because of its `matcher` or `if`".into()));
    }
    if handler["async"] == true || handler["once"] == true {
        faults.push(("fails-open", "cannot block every call, because of `async` or `once`".into()));
    } else if !is_closed {
        faults.push(("fails-open", "lets calls run when it crashes or its binary is missing".into()));
    }
    let is_gone = |file: String| file.starts_with('/') && !Path::new(&file).exists();
    let is_stranded = |hook: &&Hook| {
        binary(hook.handler).filter(|it| Some(it) != binary(handler).as_ref()).is_some_and(is_gone)
    };
    let (mut lacking, mut is_edited) = (Vec::new(), false);
    let mut lacking_for_turns = Vec::new();
    for model in entries(wanted) {
        let present = Vec::from_iter(all.iter().filter(|hook| hook.event == model.event));
        is_edited |= present.iter().any(|hook| hook.is_shared() && hook.launcher() != model.launcher());
        let sees_shell = |hook: &&Hook| hook.matcher.as_str().is_some_and(|tools| tools.contains("Bash"));
        let is_for_turns = TURN_EVENTS.has(model.event) || present.iter().any(sees_shell);
        let lacking = if is_for_turns { &mut lacking_for_turns } else { &mut lacking };
        if present.is_empty() {
            lacking.push(model.event.to_owned());
        } else if model.event != entry.event
            && !present.iter().any(|hook| hook.matcher == model.matcher || sees_all(hook))
        {
            lacking.push(format!("{} of some tools", model.event));
        }
    }
    if let Some(other) = all.iter().filter(|hook| hook.event != entry.event).find(is_stranded) {
        faults.push(("outdated", format!("starts a binary that is missing for {}", other.event)));
    }
    if !lacking.is_empty() {
        faults.push(("outdated", format!("is not registered for {}", lacking.join(", "))));
    }
    if !lacking_for_turns.is_empty() {
        faults.push((
            "turns",
            format!("is not registered for {}. {WITHOUT_TURNS}", lacking_for_turns.join(", ")),
        ));
    }
    if is_edited && entry.is_shared() {
        faults.push(("outdated", "does not look for the binary as this version does".into()));
    }
    faults
}
