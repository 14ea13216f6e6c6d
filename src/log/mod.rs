//! The record of every call that was stopped, allowed or approved, or that destroyed work: one line of JSON each.

mod redact;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use self::redact::redacted;
pub use self::redact::{hide, in_request, without_secrets};
use crate::host::answer::Answer;
use crate::host::{Host, Incoming, Session};
use crate::plumbing::{Machine, state, state::Lock, text, time::Time};
use crate::secrets::Secrets;
use crate::store::Record;
use crate::vocabulary::{Judgement, Remedy, Verdict};

const VERSION: u32 = 1;

/// The `answer` of an entry that tells of destroyed work.
pub const LOSS: &str = "loss";

/// The `answer` of an entry that tells of a secret that the model has seen.
pub const LEAK: &str = "leak";

/// A file of this size becomes the older of two, and the one before it goes.
const MAX_FILE: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    version: u32,
    pub time: Time,
    pub host: Host,
    pub session: Option<String>,
    pub project: Option<String>,
    /// `main` or `subagent`. Like the fields around it, absent if the payload could not be read.
    pub actor: Option<String>,
    pub agent_type: Option<String>,
    pub call: Option<String>,
    /// The part of the call that met the first rule.
    pub piece: Option<String>,
    pub rules: Vec<String>,
    pub verdict: Verdict,
    /// What the host was told, which a person's decision or their absence sets apart from the verdict.
    pub answer: String,
    pub request: Option<String>,
    #[serde(default)]
    pub remedies: Vec<Remedy>,
}

impl Entry {
    pub fn new(
        call: Option<(&Incoming, &Secrets)>,
        host: Host,
        judgement: &Judgement,
        answer: &Answer,
        request: Option<String>,
    ) -> Self {
        let short = |text: &str| text::line(text, 200);
        let (incoming, secrets) = call.unzip();
        Self {
            version: VERSION,
            time: Time::now(),
            host,
            session: incoming.and_then(|it| it.session.id.as_deref()).map(short),
            project: incoming
                .and_then(|it| it.session.start.as_ref())
                .map(|path| short(&path.to_string_lossy())),
            actor: incoming.map(|it| if it.actor.is_subagent() { "subagent" } else { "main" }.into()),
            agent_type: incoming.and_then(|it| it.actor.kind.as_deref()).map(short),
            call: call.map(|(it, secrets)| without_secrets(&it.call.summary(), secrets)),
            piece: judgement
                .findings
                .first()
                .filter(|it| incoming.is_none_or(|call| is_outside_heredocs(&it.piece, call)))
                .map(|it| {
                    secrets.map_or_else(|| redacted(&it.piece), |secrets| without_secrets(&it.piece, secrets))
                })
                .filter(|piece| !piece.is_empty()),
            rules: judgement.rules().into_iter().map(short).collect(),
            verdict: judgement.verdict,
            answer: answer.name().into(),
            request,
            remedies: remedies(judgement),
        }
    }

    /// The entry for a call that passed, and turned out to destroy work. `what` is the first line of the notice.
    pub fn loss(host: Host, session: &Session, record: &Record, what: &str) -> Self {
        let short = |text: &str| text::line(text, 200);
        let agent = record.agent();
        Self {
            version: VERSION,
            time: Time::now(),
            host,
            session: session.id.as_deref().map(short),
            project: Some(short(&record.began.project.to_string_lossy())),
            actor: agent.map(|it| if it.id.is_some() { "subagent" } else { "main" }.into()),
            agent_type: agent.and_then(|it| it.title.strip_prefix("subagent ")).map(short),
            call: Some(record.began.call.clone()),
            piece: Some(text::line(what, 400)),
            rules: Vec::new(),
            verdict: Verdict::Pass,
            answer: LOSS.into(),
            request: None,
            remedies: Vec::new(),
        }
    }

    /// The entry for a call whose result has shown a secret. `what` names the secret.
    pub fn leak(incoming: &Incoming, secrets: &Secrets, what: &str) -> Self {
        let entry =
            Self::new(Some((incoming, secrets)), incoming.host, &Judgement::pass(), &Answer::Pass, None);
        Self { piece: Some(text::line(what, 400)), answer: LEAK.into(), ..entry }
    }

    /// The entry for a yes at the host's prompt, given that of the question. Like a grant's, its answer is `allow`.
    pub fn approved(self, time: Time) -> Self {
        Self { time, answer: Answer::Allow(String::new()).name().into(), ..self }
    }
}

/// The body of a heredoc is like a file's contents, even where it is a script.
fn is_outside_heredocs(piece: &str, incoming: &Incoming) -> bool {
    let call = incoming.call.summary();
    call.split_once("<<").is_none_or(|(before, after)| {
        before.contains(piece)
            || after
                .split_once('\n')
                .is_none_or(|(_, body)| !body.contains(piece.lines().next().unwrap_or_default()))
    })
}

/// None, if one of them holds what the log leaves out.
pub fn remedies(judgement: &Judgement) -> Vec<Remedy> {
    let is_fit = |remedy: &Remedy| match remedy {
        Remedy::Pass { command, .. } | Remedy::Run { command, .. } => redacted(command) == *command,
        Remedy::Checks { agent: name } | Remedy::Push { branch: name } | Remedy::File { path: name, .. } => {
            text::line(name, 400) == *name
        }
    };
    if judgement.remedies.iter().all(is_fit) { judgement.remedies.clone() } else { Vec::new() }
}

/// The older file, and the one that is written to.
fn files(machine: &Machine) -> [PathBuf; 2] {
    ["log.1.jsonl", "log.jsonl"].map(|name| machine.state().join(name))
}

/// An entry that cannot be written is lost, and changes no verdict.
pub fn append(entry: &Entry, machine: &Machine) {
    let [older, current] = files(machine);
    let _ = write(entry, &older, &current);
}

fn write(entry: &Entry, older: &Path, current: &Path) -> io::Result<()> {
    let mut file = state::open(current, File::options().append(true))?;
    // One write to a file in append mode is not interleaved with another process's.
    file.write_all((serde_json::to_string(entry)? + "\n").as_bytes())?;
    if file.metadata()?.len() >= MAX_FILE {
        let _lock = Lock::on(current)?;
        if current.metadata()?.len() >= MAX_FILE {
            fs::rename(current, older)?;
        }
    }
    Ok(())
}

/// Every entry, the oldest first, and how many lines were damaged.
pub fn read(machine: &Machine) -> Result<(Vec<Entry>, usize)> {
    let mut entries = Vec::new();
    let mut damaged = 0;
    for path in files(machine) {
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        for line in String::from_utf8_lossy(&bytes).lines() {
            // A full disk can cut an entry short, and the next then follows it on the same line.
            let start = line.rfind(r#"{"version":"#).unwrap_or(0);
            let entry = serde_json::from_slice(&line.as_bytes()[start..])
                .ok()
                .filter(|it: &Entry| it.version == VERSION);
            damaged += usize::from(start > 0 || entry.is_none());
            entries.extend(entry);
        }
    }
    Ok((entries, damaged))
}
