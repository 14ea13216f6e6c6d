//! What is decided alike for every host, from what each says of itself.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::answer::{Attendance, Parking, Route};
use super::health::{Check, Checkup, is_shared};
use super::{Can, Host, Incoming};
use crate::plumbing::Machine;
use crate::policy::{Headless, Policy, SubagentApproval};
use crate::vocabulary::Charter;

impl Incoming {
    pub fn charter(&self, machine: &Machine) -> Charter {
        self.host.charter(self, machine)
    }

    /// `stated` overrides what the host's environment says about attendance.
    pub fn route(
        &self,
        payload: &Value,
        stated: Option<Attendance>,
        policy: &Policy,
        machine: &Machine,
    ) -> Route {
        let (host, attendance) = (self.host, stated.or_else(|| self.host.attendance(machine)));
        if let Some(route) = host.fixed_route(self, payload, attendance) {
            return route;
        }
        match (self.actor.is_subagent(), attendance) {
            _ if !host.can(Can::Ask) => Route::Report,
            (_, Some(Attendance::Headless)) if !host.can(Can::Defer) => Route::Report,
            _ if !host.can(Can::Defer) => Route::Prompt,
            (_, Some(Attendance::Headless))
                if policy.headless == Headless::Defer && host.has_prompt_tool(machine) =>
            {
                Route::Prompt
            }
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

impl Host {
    /// Whose payload it is that came through this host's registration. Others run only the default host's.
    pub fn sender(self, payload: &Value, machine: &Machine) -> Self {
        Self::with_guests()
            .find(|host| self == Self::default() && host.claims(payload, machine))
            .unwrap_or(self)
    }

    /// What to tell a person about a host that cannot name the caller.
    pub fn blind_spot(self) -> String {
        format!(
            "{} does not say which agent calls, so every call is judged as the main agent's",
            self.title()
        )
    }

    /// Whether it is installed or has been used, perhaps from an editor.
    pub fn is_present(self, machine: &Machine) -> bool {
        (self.about().config)(machine).is_dir() || self.program(machine).is_some()
    }

    /// Nothing for a host that is neither present nor registered with but for teammates, unless it is `required`.
    pub fn checks(self, machine: &Machine, start: &Path, required: bool) -> Result<Vec<Check>> {
        let mut checkup = Checkup { machine, start, host: Some(self), checks: Vec::new() };
        let registrations = self.check(&mut checkup)?;
        self.about().switches.iter().for_each(|switch| switch.check(self.about(), &mut checkup));
        let is_others = registrations.iter().all(|place| is_shared(Path::new(place)));
        if is_others && !required && !self.is_present(machine) {
            return Ok(Vec::new());
        }
        if registrations.is_empty() {
            checkup.problem("unregistered", "sekisho is not registered".into(), checkup.install());
        }
        checkup.doubles(&registrations);
        Ok(checkup.checks)
    }
}
