//! `sekisho history --json`.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::render::{git_words, kind_of};
use crate::cli::project::Project;
use crate::recovery::PastTurn;
use crate::store::{Change, Ending, Record};

/// A path from the project's root, or in full if it lies outside.
pub fn relative(path: &Path, project: &Project) -> String {
    path.strip_prefix(&project.root).unwrap_or(path).to_string_lossy().into()
}

/// With a `path`, only the calls that changed something there.
pub fn turns(
    turns: impl Iterator<Item = PastTurn>,
    path: Option<&Path>,
    project: &Project,
) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for turn in turns {
        let mut calls = Vec::new();
        for call in turn.calls.iter().filter(|call| call.ending() != Some(Ending::NotRun)) {
            let mut files = call.files(&project.store)?;
            files.retain(|change| change.matters() && path.is_none_or(|path| change.path.starts_with(path)));
            if path.is_none() || !files.is_empty() {
                calls.push(one_call(call, &files, turn.undone.contains(&call.id()), project));
            }
        }
        let is_explained_away =
            !turn.is_by_agent() && calls.iter().all(|it| it["files"] == json!([]) && it["git"] == json!([]));
        if (path.is_none() || !calls.is_empty()) && !is_explained_away {
            let (host, session) = turn.agent.map(|agent| (agent.host, agent.session)).unzip();
            all.push(json!({"id": turn.id, "time": turn.time, "prompt": turn.prompt, "host": host, "session": session, "calls": calls}));
        }
    }
    Ok(all)
}

fn one_call(call: &Record, files: &[Change], is_undone: bool, project: &Project) -> Value {
    let file = |change: &Change| json!({"path": relative(&change.path, project), "change": kind_of(change)});
    json!({
        "id": call.id(),
        "time": call.time(),
        "actor": call.author(),
        "agent_id": call.agent().and_then(|agent| agent.id.as_ref()),
        "call": call.began.call,
        "files": Vec::from_iter(files.iter().map(file)),
        "git": git_words(std::slice::from_ref(call), &project.store),
        "undone": is_undone,
    })
}
