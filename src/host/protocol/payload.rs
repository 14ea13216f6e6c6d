//! Reads a payload into a call, its caller and its session.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::fields::{Fields, lookup};
use crate::host::{Host, Incoming, Session};
use crate::plumbing::{Machine, system};
use crate::vocabulary::{Action, Actor, Call, FileAction};

/// Where a payload holds each thing, written as `fields.rs` describes. An empty text means that the host
/// does not send it.
pub struct Keys {
    pub event: &'static str,
    pub session: &'static str,
    pub call_id: &'static str,
    /// The permission mode.
    pub mode: &'static str,
    pub transcript: &'static str,
    /// The folder that the host started in. Without it, `cwd` is taken for that.
    pub start: &'static str,
    pub cwd: &'static str,
    pub tool: &'static str,
    pub arguments: &'static str,
    /// What a call that has run gave back.
    pub result: &'static str,
    /// Only a subagent has an id.
    pub agent_id: &'static str,
    pub agent_type: &'static str,
    pub prompt: &'static str,
}

impl Keys {
    pub const USUAL: Self = Self {
        event: "hook_event_name",
        session: "session_id",
        call_id: "tool_use_id",
        mode: "",
        transcript: "",
        start: "",
        cwd: "cwd",
        tool: "tool_name",
        arguments: "tool_input",
        result: "tool_response tool_output tool_result error error_message",
        agent_id: "agent_id",
        agent_type: "agent_type",
        prompt: "prompt",
    };
}

impl Host {
    /// The host whose payload has come through this host's registration. Cursor, for one, runs Claude Code's hooks.
    pub fn sender(self, payload: &Value, _machine: &Machine) -> Self {
        let may_send = |host: &Self| self == Self::default() || host.protocol.borrows_from.has(self.word());
        Self::with_guests().filter(may_send).find(|host| (host.protocol.claims)(payload)).unwrap_or(self)
    }

    /// The call in a payload, before it runs or after.
    pub fn read(self, payload: &Value, machine: &Machine) -> Result<Incoming> {
        let keys = &self.protocol.keys;
        let fields = Fields::of("the payload", payload)?;
        fields.optional(keys.event)?;
        let tool = match (self.protocol.quirks.tool)(payload) {
            Some((tool, _)) => tool.into(),
            None => fields.text(keys.tool)?,
        };
        let arguments = self.arguments(payload);
        let session = self.session(payload, machine)?;
        let action = self.action(&tool, arguments, &session, machine)?;

        // Each of these folders may be relative to the one before it.
        let folders =
            [fields.optional(keys.start)?, fields.optional(keys.cwd)?, self.tools_folder(&tool, arguments)?];
        let cwd = PathBuf::from_iter(folders.iter().flatten().map(|it| system::path_from_host(it)));
        let cwd = cwd.is_absolute().then(|| cwd.components().collect());

        let kind = fields.optional(keys.agent_type)?;
        let actor = match fields.optional(keys.agent_id)? {
            Some(id) => Actor::subagent(&id, kind.as_deref()),
            None => Actor { kind, ..Actor::default() },
        };
        let mut incoming = Incoming { host: self, call: Call { tool, action, cwd }, actor, session };
        (self.protocol.quirks.call)(&mut incoming, payload, machine)?;
        Ok(incoming)
    }

    /// The same for a call that has run, which is of interest even if its arguments cannot be read.
    pub fn read_finished(self, payload: &Value, machine: &Machine) -> Incoming {
        self.read(payload, machine).unwrap_or_else(|_| {
            let session = self.session(payload, machine).unwrap_or_default();
            let call = Call { tool: "a tool".into(), action: Action::Unknown, cwd: session.start.clone() };
            Incoming { host: self, call, actor: Actor::default(), session }
        })
    }

    /// The session that any event belongs to.
    pub(super) fn session(self, payload: &Value, machine: &Machine) -> Result<Session> {
        let keys = &self.protocol.keys;
        let fields = Fields::of("the payload", payload)?;
        let start = fields.optional(keys.start)?.or(fields.optional(keys.cwd)?);
        let mut session = Session {
            id: fields.optional(keys.session)?,
            call_id: fields.optional(keys.call_id)?,
            mode: fields.optional(keys.mode)?,
            start: self.project(machine).or(start.as_deref().map(system::path_from_host)),
            transcript: fields.optional(keys.transcript)?.map(Into::into),
        };
        (self.protocol.quirks.session)(&mut session, payload, machine);
        Ok(session)
    }

    /// Whether the tool is told to leave its command running, as `&` does in a shell.
    pub fn runs_in_background(self, payload: &Value) -> bool {
        ["run_in_background", "is_background"].iter().any(|flag| self.arguments(payload)[flag] == true)
    }

    /// The tool's arguments, by which an approved call is known again.
    pub fn arguments(self, payload: &Value) -> &Value {
        match (self.protocol.quirks.tool)(payload) {
            Some((_, arguments)) => arguments,
            None => lookup(payload, self.protocol.keys.arguments),
        }
    }

    /// The folder that the host started in, if its environment says so.
    pub fn project(self, machine: &Machine) -> Option<PathBuf> {
        machine.var(self.protocol.project_variable?).map(Into::into)
    }

    /// The smallest payload in which this host would ask about a shell command.
    pub(in crate::host) fn shell_payload(self, command: &str) -> Value {
        let keys = &self.protocol.keys;
        let mut payload = Value::Null;
        for (keys, value) in [
            (keys.tool, self.shell_tool().into()),
            (keys.arguments, serde_json::json!({ "command": command })),
        ] {
            let levels = keys.split(' ').next().unwrap_or_default().split('.');
            *levels.fold(&mut payload, |object, level| &mut object[level]) = value;
        }
        payload
    }
}

impl Incoming {
    /// For a host whose file tools do not take a path as it is written.
    pub(in crate::host) fn change_paths(&mut self, change: impl Fn(&str) -> String) {
        let Action::Files(actions) = &mut self.call.action else { return };
        for action in actions {
            match action {
                FileAction::Read(path)
                | FileAction::Upload(path)
                | FileAction::Delete(path)
                | FileAction::Search { path, .. }
                | FileAction::Write { path, .. }
                | FileAction::Edit { path, .. } => *path = change(path),
                FileAction::Move { from, to } => {
                    *from = change(from);
                    *to = change(to);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_captured_payload_is_claimed_by_exactly_one_host() {
        let captures =
            format!("{}/tests/captures/*/*.json", glob::Pattern::escape(env!("CARGO_MANIFEST_DIR")));
        let mut seen = std::collections::BTreeSet::new();
        for file in glob::glob(&captures).unwrap().map(Result::unwrap) {
            let owner = file.parent().unwrap().file_name().unwrap().to_str().unwrap().replace("-code", "");
            // These are what `opencode debug agent` prints.
            if owner == "opencode" && file.file_name().unwrap().to_string_lossy().starts_with("agent-") {
                continue;
            }
            let payload = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
            let claiming = Host::with_guests().filter(|host| (host.protocol.claims)(&payload));
            assert_eq!(Vec::from_iter(claiming.map(Host::word)), [&owner], "{}", file.display());
            seen.insert(owner);
        }
        let uncaptured = Host::with_guests().map(Host::word).filter(|word| !seen.contains(*word));
        assert_eq!(Vec::from_iter(uncaptured), ["cursor"], "Cursor needs an account");
    }
}
