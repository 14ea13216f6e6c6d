//! What would keep OpenCode from running the guard.

use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::registration;
use crate::host::health::{Checkup, PROBE, WITHOUT_TURNS};
use crate::plumbing::{Names, text};

/// Returns where the guard is registered.
pub fn check(checkup: &mut Checkup) -> Result<Vec<String>> {
    let mut places = registration::places(checkup.machine, Some(checkup.start));
    places.retain(|file| file.symlink_metadata().is_ok());
    for file in &places {
        let plugin = text::read(file).unwrap_or_default();
        if registration::is_without_turns(&plugin) {
            let lack = format!("does not report prompts, ends of turns or calls that fail. {WITHOUT_TURNS}");
            checkup.faults(vec![("turns", lack)], file);
        } else if !registration::is_intact(&plugin) {
            let message = format!(
                "{} is edited or outdated, and a plugin with a mistake is skipped silently",
                file.display()
            );
            checkup.problem("outdated", message, checkup.reinstall(file));
        }
        if let Some(binary) = registration::binary(&plugin).and_then(|named| checkup.binary(&named, file)) {
            let payload = json!({"input": {"tool": "bash"}, "output": {"args": {"command": PROBE}}});
            checkup.probe(Command::new(binary).args(["hook", "--host", "opencode"]), &payload, file)?;
        }
    }
    if checkup.machine.var("OPENCODE_PURE").is_some_and(|value| Names("1 true").has(&value.to_lowercase())) {
        checkup.problem("hooks-off", "OPENCODE_PURE is set, so no plugin loads".into(), "unset it".into());
    }
    Ok(places.iter().map(|file| file.display().to_string()).collect())
}
