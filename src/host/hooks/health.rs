//! Whether the hooks in a file are those that `install` would write, and whether they work.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::entries::{Hook, binary, entries, words};
use super::{HooksFile, OR_REFUSE, OnCrash, Purpose};
use crate::host::Host;
use crate::host::health::{Checkup, Fault};

impl HooksFile {
    /// Returns the files that register the guard. A file that does so twice is named twice.
    pub fn check(&self, host: Host, checkup: &mut Checkup) -> Result<Vec<PathBuf>> {
        let mut registered = Vec::new();
        for (file, settings) in self.read_all(host, checkup.machine, checkup.start) {
            let mistake = settings.as_ref().map_or_else(|error| Some(error.to_string()), self.mistake);
            if let Some(mistake) = mistake {
                let message =
                    format!("{} is ignored, with all its hooks and rules: {mistake}", file.display());
                checkup.problem("settings-void", message, "fix that in the file".into());
            }
            let settings = settings.unwrap_or_default();
            let is_gate = |hook: &&Hook| self.events.first().is_some_and(|gate| gate.event == hook.event);
            for gate in entries(&settings).iter().filter(is_gate) {
                registered.push(file.clone());
                for fault in self.faults(host, gate, &settings)? {
                    checkup.report(fault, &file);
                }
                // Checking a repository must not run its shell code, so the binary gets our own arguments.
                if let Some(binary) = checkup.find_binary(&binary(gate.handler).unwrap_or_default(), &file) {
                    let mut command = Command::new(binary);
                    command.arg("hook");
                    if host != Host::default() {
                        command.args(["--host", host.word()]);
                    }
                    checkup.probe(&mut command, &file)?;
                }
            }
        }
        Ok(registered)
    }

    /// What is wrong with the registration of which `gate` is the hook that stops calls.
    fn faults(&self, host: Host, gate: &Hook, settings: &Value) -> Result<Vec<Fault>> {
        let handler = gate.handler;
        let named = binary(handler).unwrap_or_default();
        let wanted = if gate.is_shared() { self.wanted_by_team(host)? } else { self.wanted(&named)? };
        let present = entries(settings);
        let mut faults = Vec::new();

        if !sees_all_tools(gate) || !handler["if"].is_null() {
            faults.push(Fault::Narrow("sees only some calls, because of its `matcher` or `if`".into()));
        }
        if handler["async"] == true || handler["once"] == true {
            faults.push(Fault::FailsOpen("cannot block every call, because of `async` or `once`".into()));
        } else if !self.blocks_on_crash(handler) {
            faults.push(Fault::FailsOpen("lets calls run when it crashes or its binary is missing".into()));
        }
        if handler["args"].is_array() && !gate.is_shared() && named.starts_with(['~', '$']) {
            faults.push(Fault::Outdated(format!("starts {named} without a shell, which that path needs")));
        }
        let is_gone =
            |file: String| file != named && Path::new(&file).is_absolute() && !Path::new(&file).exists();
        if let Some(other) =
            present.iter().find(|hook| hook.event != gate.event && binary(hook.handler).is_some_and(is_gone))
        {
            faults.push(Fault::Outdated(format!("starts a binary that is missing for {}", other.event)));
        }
        faults.extend(self.missing_events(&present, &entries(&wanted)));

        let is_launcher_changed = |model: &Hook| {
            present.iter().any(|hook| {
                hook.event == model.event && hook.is_shared() && hook.launcher() != model.launcher()
            })
        };
        if gate.is_shared() && entries(&wanted).iter().any(is_launcher_changed) {
            faults.push(Fault::Outdated("does not look for the binary as this version does".into()));
        }
        let lacks_header = wanted.as_object().into_iter().flatten().any(|(key, _)| settings[key].is_null());
        if lacks_header || gate.is_grouped != self.is_grouped || named_host(handler) != Some(host) {
            faults.push(Fault::Outdated("is not written as this version writes it".into()));
        }
        Ok(faults)
    }

    fn blocks_on_crash(&self, handler: &Value) -> bool {
        match self.on_crash {
            OnCrash::AlwaysBlocks => true,
            OnCrash::NeedsKeys(keys) => {
                let keys: Value = serde_json::from_str(keys).unwrap_or_default();
                keys.as_object().into_iter().flatten().all(|(key, value)| handler[key] == *value)
            }
            OnCrash::NeedsExitCode => {
                handler["command"].as_str().is_some_and(|line| line.ends_with(OR_REFUSE))
            }
        }
    }

    /// `wanted` has one hook for each of our events, in their order.
    fn missing_events(&self, present: &[Hook], wanted: &[Hook]) -> Vec<Fault> {
        let mut needed = Vec::new();
        let mut for_turns = Vec::new();
        let mut for_masks = Vec::new();
        // The first event is the gate itself.
        for (subscription, model) in self.events.iter().zip(wanted).skip(1) {
            let hooks = Vec::from_iter(present.iter().filter(|hook| hook.event == model.event));
            if hooks.iter().any(|hook| hook.matcher == model.matcher || sees_all_tools(hook)) {
                continue;
            }
            // With a matcher that lets the shell through, only the results of other tools go unmasked.
            let sees_shell =
                hooks.iter().any(|hook| hook.matcher.as_str().is_some_and(|tools| tools.contains("Bash")));
            let list = match subscription.purpose {
                Purpose::Turns => &mut for_turns,
                _ if sees_shell => &mut for_masks,
                _ => &mut needed,
            };
            list.push(if hooks.is_empty() {
                model.event.into()
            } else {
                format!("{} of some tools", model.event)
            });
        }
        let in_words = |events: Vec<String>| {
            (!events.is_empty()).then(|| format!("is not registered for {}", events.join(", ")))
        };
        in_words(needed)
            .map(Fault::Outdated)
            .into_iter()
            .chain(in_words(for_turns).map(Fault::LacksTurns))
            .chain(in_words(for_masks).map(Fault::LacksMasks))
            .collect()
    }
}

fn sees_all_tools(hook: &Hook) -> bool {
    matches!(hook.matcher.as_str(), None | Some("" | "*" | ".*"))
}

/// The host for which a handler starts the guard.
fn named_host(handler: &Value) -> Option<Host> {
    let words = words(handler)?;
    match words.iter().position(|word| word == "--host") {
        Some(flag) => Host::named(words.get(flag + 1)?),
        None => Some(Host::default()),
    }
}
