//! What a request is about: who wants to do what, where, and why it was stopped.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::stake::Stake;
use crate::plumbing::text;
use crate::vocabulary::{Action, Actor, Call, FileAction, Finding, Replacement, Verdict};

/// How much of a call is kept for the person to read. The fingerprint covers all of it.
const MAX_CHARACTERS: usize = 20_000;
const MAX_FINDINGS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub host: String,
    pub session: Option<String>,
    /// The session's permission mode, which a host does not restore when it resumes.
    pub mode: Option<String>,
    /// The folder that the host started in.
    pub project: Option<String>,
    pub cwd: Option<String>,
    /// Who made the call, in words.
    pub actor: String,
    /// Only a subagent has one.
    pub agent_id: Option<String>,
    pub call: String,
    /// What `call` leaves out: the text to be written, or a tool's arguments.
    pub detail: Option<String>,
    pub findings: Vec<Ground>,
    /// Equal only for the same call, actor, session, folder and findings.
    pub fingerprint: String,
    /// Requests that 0.1.0 filed have none.
    pub stake: Option<Stake>,
}

/// A finding, as a request stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ground {
    pub rule: String,
    pub level: Verdict,
    pub reason: String,
}

impl Subject {
    /// `arguments` are the tool's own JSON. They bind a grant to all of the call, even to what a [`Call`] leaves
    /// out.
    pub fn new(
        host: &str,
        session: Option<&str>,
        actor: &Actor,
        call: &Call,
        mut arguments: Value,
        findings: &[Finding],
    ) -> Self {
        let agent_id = actor.id().map(String::from);
        let cwd = call.cwd.as_ref().map(|path| path.display().to_string());
        let detail = detail(&call.action, &arguments);
        arguments.sort_all_objects();
        let grounds: Vec<_> = findings.iter().map(|it| (&it.rule, it.level, &it.piece, &it.reason)).collect();
        let identity = json!([host, session, agent_id, actor.kind, cwd, call.tool, arguments, grounds]);
        let ground = |it: &Finding| Ground {
            rule: it.rule.clone(),
            level: it.level,
            reason: text::line(&it.reason, 500),
        };
        Self {
            host: host.into(),
            session: session.map(Into::into),
            mode: None,
            project: None,
            cwd,
            actor: text::line(&actor.to_string(), 100),
            agent_id,
            call: call.summary(),
            detail,
            findings: findings.iter().take(MAX_FINDINGS).map(ground).collect(),
            fingerprint: text::digest(identity.to_string()),
            stake: None,
        }
    }

    /// Leaves out the end of a long call.
    pub fn shortened(self) -> Self {
        Self { call: shortened(self.call), detail: self.detail.map(shortened), ..self }
    }

    pub fn has_same_actor(&self, other: &Self) -> bool {
        (&self.host, &self.session, &self.agent_id) == (&other.host, &other.session, &other.agent_id)
    }

    /// Whether a later attempt at this call would send and lose just the same.
    pub fn has_same_stake(&self, later: &Self) -> bool {
        self.stake.as_ref().is_none_or(|own| later.stake.as_ref().is_some_and(|it| it.digest == own.digest))
    }

    /// How the text of this call differs from that of an earlier round, if they write the same file.
    pub fn change_since(&self, earlier: &Self) -> Option<String> {
        let (old, new) =
            earlier.detail.as_ref().zip(self.detail.as_ref()).filter(|_| earlier.call == self.call)?;
        let change = text::diff(old, new);
        Some(change).filter(|change| !change.is_empty())
    }

    /// The rule of the first finding, which is the strictest.
    pub fn rule(&self) -> &str {
        self.findings.first().map_or("", |ground| &ground.rule)
    }
}

fn detail(action: &Action, arguments: &Value) -> Option<String> {
    let marked =
        |mark: char, text: &str| text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
    match action {
        Action::Shell(_) | Action::ForeignShell(_) if arguments.as_object()?.len() == 1 => None,
        Action::Files(actions) => match actions.as_slice() {
            [FileAction::Read(_)] => None,
            [FileAction::Write { content, .. }] => Some(content.clone()),
            [FileAction::Edit { replacements, .. }] if !replacements.is_empty() => {
                let change = |edit: &Replacement| {
                    let scope = if edit.everywhere { "everywhere" } else { "once" };
                    format!("@@ {scope}\n{}{}", marked('-', &edit.old), marked('+', &edit.new))
                };
                Some(replacements.iter().map(change).collect())
            }
            _ => Some(format!("{arguments:#}")),
        },
        _ => Some(format!("{arguments:#}")),
    }
}

fn shortened(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(MAX_CHARACTERS) {
        let rest = text[end..].chars().count();
        text.replace_range(end.., &format!("\n[{rest} more characters are not shown]"));
    }
    text
}
