//! What differs between hosts about an approval request: the call's identity, and how the work goes on.

use serde_json::Value;

use super::{Can, Event, Host, Incoming, claude};
use crate::approval::{Channel, Request, Subject};
use crate::plumbing::{Names, json};
use crate::vocabulary::{Action, Finding};

/// The arguments of a shell tool that do not change what it runs.
const REWORDED: Names =
    Names("description initial_wait riskLevel riskLevelReason summary timeout timeout_ms workdir");

impl Incoming {
    pub fn subject(&self, payload: &Value, findings: &[Finding]) -> Subject {
        let Self { host, call, actor, session } = self;
        Subject {
            mode: session.mode.clone(),
            project: session.start.as_ref().map(|path| path.display().to_string()),
            ..Subject::new(host.word(), session.id.as_deref(), actor, call, self.arguments(payload), findings)
        }
    }

    /// The tool's arguments, without those that a model rewords from one attempt to the next, such as `description`.
    fn arguments(&self, payload: &Value) -> Value {
        let mut arguments = self.host.arguments(payload).clone();
        if let (Action::Shell(_) | Action::PowerShell(_), Some(named)) =
            (&self.call.action, arguments.as_object_mut())
        {
            named.retain(|name, value| !REWORDED.has(name) && *value != false);
        }
        arguments
    }
}

/// Whether a payload could pass for a person's answer. That a call has run counts as a yes to it.
pub fn may_answer(payload: &str) -> bool {
    let has_run =
        |payload| Host::with_guests().any(|it| it.can(Can::Ask) && it.event(&payload) == Event::Finished);
    claude::relay::may_answer(payload) || json::parse(payload.into()).is_ok_and(has_run)
}

/// The shell command that takes up a headless session again once its request is decided.
pub fn resume_command(request: &Request) -> Option<String> {
    let prompt = match request.channel {
        // With a prompt, the host would drop the call that it paused on.
        Channel::Deferred => None,
        Channel::Reported => Some(format!("Request {} has been decided. Go on.", request.id())),
        Channel::Relayed | Channel::Denied => return None,
    };
    let words = (Host::named(&request.subject.host)?.protocol.approvals.resume)(&request.subject, prompt)?;
    let enter =
        request.subject.project.as_ref().map(|folder| format!("cd {} && ", shell_words::quote(folder)));
    Some(enter.unwrap_or_default() + &shell_words::join(words))
}
