//! All that differs from one host to the next. A plain host states `about`, `event`, `read` and `action`,
//! and the defaults do the rest.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::abilities::Agent;
use super::answer::{Answer, Attendance, Reply, Route};
use super::files::Files;
use super::health::Checkup;
use super::hooks::{HooksFile, switch::Switch};
use super::launch::Program;
use super::setup::{Change, Scope};
use super::{Incoming, Mode, Session};
use crate::approval::{Request, Subject};
use crate::plumbing::{Machine, Names};
use crate::vocabulary::{Action, After, Charter, Tampering};

/// What can be said of a host as data.
pub struct About {
    /// Its name after `--host`, in a request and in the log.
    pub word: &'static str,
    pub title: &'static str,
    pub can: &'static [Can],
    /// The user's folder of settings.
    pub config: fn(&Machine) -> PathBuf,
    /// Where in the home it keeps its credentials.
    pub secret_files: &'static [&'static str],
    pub program: Option<Program>,
    /// With this, the defaults register the guard, check it and defend it.
    pub hooks: Option<HooksFile>,
    /// Agents are denied these, and `doctor` finds them.
    pub switches: &'static [Switch],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Can {
    /// Show a prompt, and never run the call where there is nobody to see it.
    Ask,
    /// Pause a headless session, and carry a subagent's request up to the main agent.
    Defer,
    NameCaller,
    /// Give the model a notice after a call.
    Report,
    /// Send one id before a call and after it. Without this, `Session::call_id` may be anything that every
    /// registration gets alike, such as a timestamp.
    PairCalls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A call waits for an answer. Nothing may block any other event.
    Question,
    /// A call has run, whether or not it succeeded.
    Finished,
    /// The host refused a call by itself.
    Refused,
    /// A session has started, been resumed or been compacted, so the model knows nothing of the guard.
    SessionStarted,
    /// The main agent has got a prompt.
    TurnStarted,
    /// The main agent has stopped, failed or been interrupted, or the session is over. One turn may end
    /// several times, and a turn that is killed never ends.
    TurnEnded,
    SubagentEnded,
    /// Any other event.
    News,
}

/// One of the forms in which a host sends each call, once to every registration that takes this form.
#[derive(Clone, Copy)]
pub struct Form {
    pub index: u8,
    pub registrations: usize,
}

impl Event {
    /// Whether [`Host::news`](super::Host::news) reads this event.
    pub fn is_about_turn(self) -> bool {
        matches!(self, Self::SessionStarted | Self::TurnStarted | Self::TurnEnded | Self::SubagentEnded)
    }

    /// Whether context for the model can go with the answer to this event.
    pub(super) fn is_start(self) -> bool {
        matches!(self, Self::SessionStarted | Self::TurnStarted)
    }

    /// An event whose name is not known goes by what it carries, so that no call passes unread.
    pub(super) fn unknown(payload: &Value) -> Self {
        let has = |keys: &[&str]| keys.iter().any(|key| !payload[key].is_null());
        let name = payload["hook_event_name"].as_str().unwrap_or_default().to_ascii_lowercase();
        // The call may lie in the part of the payload that is cut off.
        if Names("pretool* pre_tool* beforetool* beforeshell*").has(&name) {
            Self::Question
        } else if !has(&["tool_name", "tool_input", "toolName", "toolInput", "toolArgs", "command"]) {
            Self::News
        } else if has(&["tool_response", "tool_output", "tool_result", "toolResult"]) {
            Self::Finished
        } else {
            Self::Question
        }
    }
}

pub trait Adapter: Sync {
    fn about(&self) -> &'static About;

    /// Whether a payload that came through Claude Code's registration is this host's. It may be cut short.
    fn claims(&self, _payload: &Value, _machine: &Machine) -> bool {
        false
    }

    /// The payload may be cut short.
    fn event(&self, payload: &Value) -> Event;

    /// The session that any event belongs to.
    fn session(&self, payload: &Value, machine: &Machine) -> Result<Session>;

    /// The call in a payload, before it runs or after.
    fn read(&self, payload: &Value, machine: &Machine) -> Result<Incoming>;

    /// What one of its tools would do with these arguments.
    fn action(&self, tool: &str, input: &Value, session: &Session, machine: &Machine) -> Result<Action>;

    /// The tool's arguments, by which an approved call is known again.
    fn arguments<'a>(&self, payload: &'a Value) -> &'a Value {
        &payload["tool_input"]
    }

    /// The folder that the host started in, if its environment says so.
    fn project(&self, _machine: &Machine) -> Option<PathBuf> {
        None
    }

    /// What the host's own configuration says about the caller.
    fn charter(&self, _incoming: &Incoming, _machine: &Machine) -> Charter {
        Charter::default()
    }

    /// `notices` are for the person, whatever the answer. News is answered as a pass. The payload is null
    /// if it could not be read.
    fn reply(&self, _payload: &Value, answer: &Answer, _notices: &[String]) -> Reply {
        Reply::to(answer, String::new())
    }

    /// Tells the model, and the person if it can, something about a call that has run. For [`Can::Report`].
    fn tell(&self, _payload: &Value, text: &str) -> Reply {
        Reply::saying(text.into())
    }

    /// The answer to news, where there is more to say than to a pass.
    fn hear(&self, _payload: &Value, _stated: Option<Attendance>, _machine: &Machine) -> Option<Reply> {
        None
    }

    /// Gives the model `text` as context at the start of a session or of a turn. Nothing at any other event.
    fn brief(&self, _payload: &Value, _text: &str) -> Option<Reply> {
        None
    }

    /// Tells the model that it may try a refused call once more.
    fn invite_retry(&self, _payload: &Value) -> Option<Reply> {
        None
    }

    fn attendance(&self, _machine: &Machine) -> Option<Attendance> {
        None
    }

    /// Whether a headless session puts its prompts to a program.
    fn has_prompt_tool(&self, _machine: &Machine) -> bool {
        false
    }

    /// The route of an ask about a call for which the host cannot do what it usually can.
    fn fixed_route(&self, _incoming: &Incoming, _payload: &Value, _: Option<Attendance>) -> Option<Route> {
        None
    }

    /// For a host that gives equal calls of one turn the same id, so that only counting tells a second call
    /// from a second registration.
    fn form(&self, _incoming: &Incoming, _payload: &Value, _machine: &Machine) -> Option<Form> {
        None
    }

    /// What an agent is told to do about the request that its call became.
    fn hand_up(&self, request: &Request) -> String {
        format!(
            "A person must decide this call. Do not work round it. Stop, and report that they can do so with {}. \
             Once it is approved, make exactly the same call again.",
            request.commands()
        )
    }

    /// The command that takes up a headless session again.
    fn resume(&self, _subject: &Subject, _prompt: Option<String>) -> Option<Vec<String>> {
        None
    }

    /// `parent` is the main agent's permission mode, in a host that has those.
    fn agents(&self, _machine: &Machine, _start: &Path, _parent: Option<Mode>) -> Result<Vec<Agent>> {
        Ok(Vec::new())
    }

    /// The files that fail to define an agent, each with why.
    fn skipped_definitions(&self, _machine: &Machine, _start: &Path) -> Vec<String> {
        Vec::new()
    }

    /// The agents that the guard limits with no policy, each with how. The host is not run.
    fn limited_agents(&self, _machine: &Machine, _start: &Path) -> Vec<(String, Vec<String>)> {
        Vec::new()
    }

    fn register(&self, scope: Scope, binary: &str, machine: &Machine) -> Result<Change> {
        self.about().hooks_file()?.change(self.about(), scope, Some(binary), machine)
    }

    fn unregister(&self, scope: Scope, machine: &Machine) -> Result<Change> {
        self.about().hooks_file()?.change(self.about(), scope, None, machine)
    }

    /// The files through which a host started in `start` would load the guard.
    fn registrations(&self, machine: &Machine, start: &Path) -> Vec<PathBuf> {
        self.about().hooks.iter().flat_map(|hooks| hooks.holding(self.about(), machine, start)).collect()
    }

    /// Looks for what would keep the host from running the guard. Returns where that is registered.
    fn check(&self, checkup: &mut Checkup) -> Result<Vec<String>> {
        self.about().hooks_file()?.check(self.about(), checkup)
    }

    /// Its further files that bear on the guard or on an agent's limits, besides those that `about` names.
    fn known_files(&self, _files: &Files) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether a path is such a file. Must be cheap: it runs on every write.
    fn owns(&self, _files: &Files, _path: &Path) -> bool {
        false
    }

    /// What a change to such a file would do. `before` is absent for a new file.
    fn review(&self, _: &Files, _path: &Path, _before: Option<&str>, _after: After) -> Option<Tampering> {
        None
    }
}

impl About {
    /// For the fields that a host leaves out.
    pub(super) const PLAIN: Self = Self {
        word: "",
        title: "",
        can: &[],
        config: |_| PathBuf::new(),
        secret_files: &[],
        program: None,
        hooks: None,
        switches: &[],
    };

    fn hooks_file(&self) -> Result<&HooksFile> {
        self.hooks.as_ref().with_context(|| format!("{} has no registration of its own", self.title))
    }
}
