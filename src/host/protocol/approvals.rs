//! How a question about a call reaches a person in each host.

use serde_json::Value;

use super::replies;
use crate::approval::{Request, Subject};
use crate::host::answer::{Attendance, Parking, Reply, Route};
use crate::host::{Can, Host, Incoming};
use crate::plumbing::Machine;
use crate::policy::{Headless, Policy, SubagentApproval};

/// Only a host that can show a prompt needs any of these.
pub struct Approvals {
    /// Whether a person watches the session, if that can be known.
    pub attendance: fn(&Machine) -> Option<Attendance>,
    /// Whether a headless session puts its prompts to a program.
    pub has_prompt_tool: fn(&Machine) -> bool,
    /// The route for a call about which the host cannot ask as it usually does, such as a command inside a skill.
    pub fixed_route: fn(&Incoming, &Value, Option<Attendance>) -> Option<Route>,
    /// For a host that gives equal calls of one turn the same id. Only counting then tells a second call from a
    /// second registration.
    pub form: fn(&Incoming, &Value, &Machine) -> Option<Form>,
    /// What an agent is told to do about the request that its call became.
    pub hand_up: fn(&Request) -> String,
    /// Follows the events that carry a request to the person and the answer back. Returns context for the model.
    pub relay: fn(&Value, Option<Attendance>, &Machine) -> Option<String>,
    /// The command that continues a headless session, with a prompt if one is given.
    pub resume: fn(&Subject, Option<String>) -> Option<Vec<String>>,
}

/// One of the forms in which a host sends each call, once to every registration that takes this form.
#[derive(Clone, Copy)]
pub struct Form {
    pub index: u8,
    pub registrations: usize,
}

impl Approvals {
    /// The call is refused, and a person decides it with `sekisho approve`.
    pub const BY_REQUEST: Self = Self {
        attendance: |_| None,
        has_prompt_tool: |_| false,
        fixed_route: |_, _, _| None,
        form: |_, _, _| None,
        hand_up: |request| {
            format!(
                "A person must decide this call. Do not work round it. Stop, and report that they can do so with {}. \
                 Once it is approved, make exactly the same call again.",
                request.commands()
            )
        },
        relay: |_, _, _| None,
        resume: |_, _| None,
    };
}

impl Host {
    pub fn form(self, incoming: &Incoming, payload: &Value, machine: &Machine) -> Option<Form> {
        (self.protocol.approvals.form)(incoming, payload, machine)
    }

    pub fn hand_up(self, request: &Request) -> String {
        (self.protocol.approvals.hand_up)(request)
    }

    /// What the relay of approvals has to tell the model. This must be called for every event that is no question.
    pub fn hear(self, payload: &Value, stated: Option<Attendance>, machine: &Machine) -> Option<String> {
        (self.protocol.approvals.relay)(payload, stated, machine)
    }

    /// Gives the model what [`Self::hear`] has said, at whatever event that was.
    pub fn relay(self, payload: &Value, text: &str) -> Reply {
        Reply::saying(replies::context(payload, text))
    }

    /// Tells the model that it may try once more a call that the host itself refused.
    pub fn invite_retry(self, payload: &Value) -> Option<Reply> {
        let retry = replies::event_field(payload, "retry", true.into());
        (self.event(payload) == super::Event::Refused).then(|| Reply::saying(replies::line(retry)))
    }
}

impl Incoming {
    /// How a question about this call reaches a person. `stated` overrides what the host's environment says.
    pub fn route(
        &self,
        payload: &Value,
        stated: Option<Attendance>,
        policy: &Policy,
        machine: &Machine,
    ) -> Route {
        let approvals = &self.host.protocol.approvals;
        let attendance = stated.or_else(|| (approvals.attendance)(machine));
        let is_headless = attendance == Some(Attendance::Headless);
        if let Some(route) = (approvals.fixed_route)(self, payload, attendance) {
            return route;
        }
        if !self.host.can(Can::Ask) {
            return Route::Report;
        }
        if !self.host.can(Can::Defer) {
            return if is_headless { Route::Report } else { Route::Prompt };
        }
        if is_headless && policy.headless == Headless::Defer && (approvals.has_prompt_tool)(machine) {
            return Route::Prompt;
        }
        match (self.actor.is_subagent(), attendance) {
            (false, Some(Attendance::Headless)) => match policy.headless {
                Headless::Defer => Route::Park(Parking(())),
                Headless::Deny => Route::Nobody,
            },
            (false, _) => Route::Prompt,
            (true, Some(Attendance::Attended)) => match policy.subagent_approval {
                SubagentApproval::Prompt => Route::Prompt,
                SubagentApproval::Relay => Route::Relay,
            },
            (true, Some(Attendance::Headless)) => Route::Report,
            (true, None) => Route::Relay,
        }
    }
}
