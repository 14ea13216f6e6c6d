//! What the host records about a subagent, in a `.meta.json` beside its transcript.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::host::{Session, checkout};
use crate::plumbing::{system, wildcard};
use crate::vocabulary::Worktree;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    pub agent_type: Option<String>,
    /// An in-process teammate's real type.
    pub custom_agent_type: Option<String>,
    name: Option<String>,
    parent_agent_id: Option<String>,
    tool_use_id: Option<String>,
    worktree_path: Option<PathBuf>,
}

/// A teammate's id is `a<name>-` and 16 hex digits.
pub fn is_teammate(id: &str) -> bool {
    id.rsplit_once('-').is_some_and(|(_, serial)| is_serial(serial))
}

/// A subagent's id is `a` and 16 hex digits.
fn is_subagent(id: &str) -> bool {
    id.strip_prefix('a').is_some_and(is_serial)
}

fn is_serial(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn folder(session: &Session) -> Option<PathBuf> {
    Some(session.transcript.as_ref()?.with_extension("").join("subagents"))
}

fn load(file: &Path) -> Option<Record> {
    serde_json::from_value(super::settings::json(file)?).ok()
}

pub fn record(session: &Session, id: &str) -> Option<Record> {
    load(&folder(session).filter(|_| !id.contains('/'))?.join(format!("agent-{id}.meta.json")))
}

/// The worktree that a subagent's call starts in, if that is not the session's first checkout. It is the subagent's
/// own, or the one that the main agent went to with `EnterWorktree`.
pub fn worktree(session: &Session, id: &str, cwd: &Path) -> Option<Worktree> {
    let root = checkout::enclosing(cwd).filter(|&root| Some(root) != session.start.as_deref())?;
    let is_own = wildcard("*/worktrees/agent-*", &system::text_of(root))
        || record(session, id).is_some_and(|record| record.worktree_path.is_some());
    Some(if is_own { Worktree::Own(root.into()) } else { Worktree::Shared(root.into()) })
}

/// The types of the subagents whose skills this one runs. A skill with `context: fork` runs as an agent
/// of another type, with no `Agent` call at which its caller's limits could stop it.
pub fn forked_from(session: &Session, id: &str) -> Vec<String> {
    const DEEPEST: usize = 8;
    let caller = |fork: &Record| {
        record(session, fork.parent_agent_id.as_ref().filter(|_| fork.tool_use_id.is_none())?)
    };
    let callers = std::iter::successors(record(session, id), caller).skip(1).take(DEEPEST);
    callers.flat_map(|caller| [caller.custom_agent_type, caller.agent_type]).flatten().collect()
}

/// The subagent that a message to this id or name sets to work again. The main agent and teammates
/// follow their own instructions, so a message to them is only a message.
pub fn resumed_by(recipient: &str, session: &Session) -> Option<Record> {
    if is_subagent(recipient) {
        return Some(record(session, recipient).unwrap_or_default());
    }
    let named = folder(session)?.read_dir().ok()?.flatten().filter_map(|entry| {
        let file = entry.file_name().into_string().ok()?;
        file.strip_prefix("agent-")?.strip_suffix(".meta.json").filter(|id| is_subagent(id))?;
        load(&entry.path())
            .filter(|record| record.name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(recipient)))
    });
    // Where a name was given to agents of different types, the recipient's is not known.
    named.reduce(|one, other| if one.agent_type == other.agent_type { one } else { Record::default() })
}
