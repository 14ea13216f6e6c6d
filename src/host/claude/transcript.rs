//! Finds Claude Code's transcripts, and reads the calls in them as the hook would have got them.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{payload, settings, subagent};
use crate::host::{Incoming, Session};
use crate::machine::Machine;
use crate::time::Time;

pub enum Past {
    Call(Box<Incoming>, Option<Time>),
    /// A damaged line, or a call that does not fit its tool.
    Unreadable,
}

pub fn folder(machine: &Machine) -> PathBuf {
    settings::config_folder(machine).join("projects")
}

/// The transcripts in a folder, or one transcript and those of its subagents. Sessions' own come first.
pub fn find(path: &Path) -> Result<Vec<PathBuf>> {
    let is_folder = path.metadata().with_context(|| format!("cannot read {}", path.display()))?.is_dir();
    let below = if is_folder { path.into() } else { path.with_extension("") };
    let pattern = format!("{}/**/*.jsonl", glob::Pattern::escape(&below.to_string_lossy()));
    let found = glob::glob(&pattern)?.flatten().filter(|file| file.is_file());
    let mut files: Vec<PathBuf> = (!is_folder).then(|| path.into()).into_iter().chain(found).collect();
    files.sort_by_key(|file| file.components().count());
    Ok(files)
}

pub fn read(path: &Path, machine: &Machine, mut each: impl FnMut(Past)) -> Result<()> {
    let unread = || format!("cannot read {}", path.display());
    // A subagent's lies below `<session>/subagents/`, and its calls name the session's own.
    let above = path.ancestors().find(|folder| folder.ends_with("subagents")).and_then(Path::parent);
    let transcript = above.map_or(path.into(), |session| session.with_extension("jsonl"));
    let session = Session { transcript: Some(transcript), ..Session::default() };
    // What earlier lines said of the session, and still holds.
    let (mut start, mut mode, mut main_type) = (None, Value::Null, Value::Null);

    for line in BufReader::new(File::open(path).with_context(unread)?).split(b'\n') {
        let line = line.with_context(unread)?;
        let marks = ["\"tool_use\"", "\"permissionMode\"", "\"agentSetting\""];
        let is_relevant = |text: &str| marks.iter().any(|mark| text.contains(mark));
        if !is_relevant(&String::from_utf8_lossy(&line)) {
            continue;
        }
        let Ok(entry) = crate::json::parse(line) else {
            each(Past::Unreadable);
            continue;
        };
        start = start.or_else(|| entry["cwd"].as_str().map(PathBuf::from));
        mode = entry.get("permissionMode").cloned().unwrap_or(mode);
        main_type = entry.get("agentSetting").cloned().unwrap_or(main_type);

        let blocks = entry["message"]["content"].as_array().filter(|_| entry["type"] == "assistant");
        for block in blocks.into_iter().flatten().filter(|block| block["type"] == "tool_use") {
            let agent_type = match entry["agentId"].as_str() {
                Some(id) => subagent::record(&session, id).and_then(|record| record.agent_type).into(),
                None => main_type.clone(),
            };
            let payload = json!({
                "session_id": entry["sessionId"],
                "transcript_path": session.transcript.as_deref().map(Path::to_string_lossy),
                "cwd": entry["cwd"],
                "permission_mode": mode,
                "agent_id": entry["agentId"],
                "agent_type": agent_type,
                "tool_name": block["name"],
                "tool_input": block["input"],
                "tool_use_id": block["id"],
            });
            each(match payload::read(&payload, machine) {
                Ok(Some(mut incoming)) => {
                    incoming.session.start = start.clone();
                    Past::Call(
                        incoming.into(),
                        entry["timestamp"].as_str().and_then(|time| time.parse().ok()),
                    )
                }
                _ => Past::Unreadable,
            });
        }
    }
    Ok(())
}
