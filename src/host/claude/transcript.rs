//! Finds Claude Code's transcripts, and reads the calls in them as the hook would have got them.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{settings, subagent};
use crate::host::{Incoming, Session};
use crate::plumbing::{Machine, sort_by_key, time::Time};

pub enum Past {
    Call(Box<Incoming>, Option<Time>),
    /// A damaged line, a call in a line of an unknown form, or a call whose arguments do not fit its tool.
    Unreadable,
}

pub fn folder(machine: &Machine) -> PathBuf {
    settings::config_folder(machine).join("projects")
}

/// The transcripts in a folder, or one transcript and those of its subagents. Main sessions come first.
pub fn find(path: &Path) -> Result<Vec<PathBuf>> {
    let is_folder = path.metadata().with_context(|| format!("cannot read {}", path.display()))?.is_dir();
    let below = if is_folder { path.into() } else { path.with_extension("") };
    let pattern = format!("{}/**/*.jsonl", glob::Pattern::escape(&below.to_string_lossy()));
    let found = glob::glob(&pattern)?.flatten().filter(|file| file.is_file());
    let mut files: Vec<PathBuf> = (!is_folder).then(|| path.into()).into_iter().chain(found).collect();
    sort_by_key(&mut files, |file| file.components().count());
    Ok(files)
}

pub fn read(path: &Path, machine: &Machine, mut each: impl FnMut(Past)) -> Result<()> {
    let unread = || format!("cannot read {}", path.display());
    // A subagent's transcript lies below `<session>/subagents/`, and its calls name the main session's transcript.
    let above = path.ancestors().find(|folder| folder.ends_with("subagents")).and_then(Path::parent);
    let transcript = above.map_or(path.into(), |session| session.with_extension("jsonl"));
    let session = Session { transcript: Some(transcript), ..Session::default() };
    let mut reader =
        Reader { session, machine, mode: Value::Null, main_type: Value::Null, types: HashMap::new() };

    for line in BufReader::new(File::open(path).with_context(unread)?).split(b'\n') {
        let line = line.with_context(unread)?;
        let text = String::from_utf8_lossy(&line);
        let text = text.trim_start_matches('\u{feff}').trim();
        let has = |mark| text.contains(mark);
        // Most lines are large results, which are not worth parsing while they look whole.
        let looks_whole = text.is_empty() || (text.starts_with('{') && text.ends_with('}'));
        if looks_whole && !(has("\"tool_use\"") || has("\"permissionMode\"") || has("\"agentSetting\"")) {
            continue;
        }
        match crate::plumbing::json::parse(line) {
            Ok(entry) => reader.entry(&entry, &mut each),
            Err(_) => each(Past::Unreadable),
        }
    }
    Ok(())
}

/// What earlier lines said of the session, and still holds.
struct Reader<'a> {
    session: Session,
    machine: &'a Machine,
    mode: Value,
    main_type: Value,
    /// The type of subagent that each call started, by the call's id and by its prompt.
    types: HashMap<String, String>,
}

fn is_call(block: &Value) -> bool {
    block["type"] == "tool_use"
}

fn holds_a_call(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_a_call),
        Value::Object(fields) => is_call(value) || fields.values().any(holds_a_call),
        _ => false,
    }
}

impl Reader<'_> {
    fn entry(&mut self, entry: &Value, each: &mut impl FnMut(Past)) {
        self.session.start = self.session.start.take().or_else(|| entry["cwd"].as_str().map(PathBuf::from));
        for (known, key) in [(&mut self.mode, "permissionMode"), (&mut self.main_type, "agentSetting")] {
            *known = entry.get(key).cloned().unwrap_or(known.take());
        }
        // Older transcripts wrap a subagent's turns in lines of the main session.
        let is_wrapped = entry["type"] == "progress";
        let (turn, about) =
            if is_wrapped { (&entry["data"]["message"], &entry["data"]) } else { (entry, entry) };
        let blocks = turn["message"]["content"].as_array().filter(|_| turn["type"] == "assistant");
        // A result may quote calls that were made before.
        if blocks.is_none() && turn["type"] != "user" && holds_a_call(entry) {
            each(Past::Unreadable);
        }
        let agent = about["agentId"].as_str().or(entry["parentToolUseID"].as_str().filter(|_| is_wrapped));
        for block in blocks.into_iter().flatten().filter(|block| is_call(block)) {
            let agent_type = match agent {
                Some(id) => self.type_of(id, [&entry["parentToolUseID"], &about["prompt"]]).into(),
                None => self.main_type.clone(),
            };
            if let Some(kind) = block["input"]["subagent_type"].as_str() {
                let keys = [&block["id"], &block["input"]["prompt"]].into_iter().filter_map(Value::as_str);
                self.types.extend(keys.map(|key| (key.into(), kind.into())));
            }
            let payload = json!({
                "session_id": entry["sessionId"],
                "transcript_path": self.session.transcript.as_deref().map(Path::to_string_lossy),
                "cwd": entry["cwd"],
                "permission_mode": self.mode,
                "agent_id": agent,
                "agent_type": agent_type,
                "tool_name": block["name"],
                "tool_input": block["input"],
                "tool_use_id": block["id"],
            });
            let time = [turn, entry].into_iter().find_map(|it| it["timestamp"].as_str()?.parse().ok());
            each(match super::HOST.read(&payload, self.machine) {
                Ok(mut incoming) => {
                    incoming.session.start = self.session.start.clone();
                    Past::Call(incoming.into(), time)
                }
                _ => Past::Unreadable,
            });
        }
    }

    /// A subagent's type is in its record, or else in the call that started it.
    fn type_of(&self, id: &str, started_by: [&Value; 2]) -> Option<String> {
        let recorded = subagent::record(&self.session, id).and_then(|record| record.agent_type);
        recorded.or_else(|| started_by.into_iter().find_map(|key| self.types.get(key.as_str()?)).cloned())
    }
}
