//! What differs between hosts about an approval request: the call's identity, and how the work goes on.

use clap::ValueEnum;
use serde_json::Value;

use super::{Host, Incoming, claude};
use crate::approval::{Channel, Request, Subject};
use crate::plumbing::Names;
use crate::vocabulary::{Action, Finding};

impl Incoming {
    pub fn subject(&self, payload: &Value, findings: &[Finding]) -> Subject {
        let Self { host, call, actor, session } = self;
        Subject {
            mode: session.mode.clone(),
            project: session.start.as_ref().map(|path| path.display().to_string()),
            ..Subject::new(host.word(), session.id.as_deref(), actor, call, self.arguments(payload), findings)
        }
    }

    /// The tool's arguments, less those of a command that a model rewords from one attempt to the next.
    fn arguments(&self, payload: &Value) -> Value {
        let mut arguments = match self.host {
            Host::Claude => payload["tool_input"].clone(),
            Host::OpenCode => payload["output"]["args"].clone(),
        };
        if let (Action::Shell(_) | Action::ForeignShell(_), Some(named)) =
            (&self.call.action, arguments.as_object_mut())
        {
            named.retain(|name, value| {
                !Names("description timeout timeout_ms workdir").has(name) && *value != false
            });
        }
        arguments
    }
}

impl Host {
    /// What an agent is told to do about the request that its call became.
    pub fn hand_up(self, request: &Request) -> String {
        match self {
            Self::Claude => claude::relay::block(request),
            Self::OpenCode => format!(
                "A person must decide this call. Do not work round it. Stop, and report that they can do so with {}. \
                 Once it is approved, make exactly the same call again.",
                request.commands()
            ),
        }
    }
}

/// The shell command that takes up a headless session again once its request is decided.
pub fn resume_command(request: &Request) -> Option<String> {
    let prompt = match request.channel {
        // With a prompt, the host would drop the call that it paused on.
        Channel::Deferred => None,
        Channel::Reported => Some(format!("Request {} has been decided. Go on.", request.id())),
        Channel::Relayed | Channel::Denied => return None,
    };
    let words = match Host::from_str(&request.subject.host, false).ok()? {
        Host::Claude => claude::answer::resume(&request.subject, prompt)?,
        Host::OpenCode => return None,
    };
    let enter =
        request.subject.project.as_ref().map(|folder| format!("cd {} && ", shell_words::quote(folder)));
    Some(enter.unwrap_or_default() + &shell_words::join(words))
}
