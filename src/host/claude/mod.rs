//! Claude Code.

mod abilities;
mod allow_rules;
mod answer;
pub mod catalogue;
mod charter;
pub mod definition;
mod files;
mod flags;
mod health;
mod hooks;
mod launch;
mod payload;
mod permission;
pub mod relay;
mod review;
mod schema;
mod settings;
mod subagent;
mod switches;
pub mod transcript;

use super::abilities::Agents;
use super::place::Place;
use super::protocol::{Approvals, Event, Keys, Protocol, Quirks, Replies, replies};
use super::registration::{FurtherFiles, Loader, Registration};
use super::sandbox::Sandbox;
use super::{Adapter, Can, Host};
use crate::plumbing::Names;
use crate::vocabulary::Masking;

pub const HOST: Host = Host(&CLAUDE);

static CLAUDE: Adapter = Adapter {
    word: "claude",
    title: "Claude Code",
    can: &[Can::Ask, Can::Defer, Can::NameCaller, Can::Report, Can::PairCalls],
    config: settings::config_folder,
    secret_files: &[".claude/.credentials.json"],
    command: launch::COMMAND,
    protocol: Protocol {
        claims: payload::is_claudes,
        keys: Keys { mode: "permission_mode", transcript: "transcript_path", ..Keys::USUAL },
        project_variable: Some("CLAUDE_PROJECT_DIR"),
        events: &[("PreSkillShellCommand", Event::Question), ("PermissionDenied", Event::Refused)],
        tools: payload::TOOLS,
        replies: Replies {
            answer: answer::reply,
            new_result: replies::updated_tool_output,
            masking: Masking::AfterSuccess,
            ..Replies::USUAL
        },
        approvals: Approvals {
            attendance: answer::attendance,
            has_prompt_tool: answer::has_prompt_tool,
            fixed_route: answer::fixed_route,
            hand_up: relay::block,
            relay: relay::hear,
            resume: answer::resume,
            ..Approvals::BY_REQUEST
        },
        quirks: Quirks { tool: payload::bare_command, call: payload::identify_subagent, ..Quirks::NONE },
        ..Protocol::USUAL
    },
    registration: Registration {
        off_variables: Names(switches::SKIPS_HOOKS),
        sandbox: Sandbox::Setting {
            places: SETTINGS_BY_STRENGTH,
            key: "sandbox.enabled",
            is_on: |it| *it == true,
        },
        check: health::check,
        elsewhere: hooks::our_plugin,
        further_files: FurtherFiles {
            known: files::known,
            include: |files, path| files::kind(files, path).is_some(),
            review: files::review,
        },
        ..Registration::by(Loader::Hooks(&hooks::HOOKS))
    },
    agents: Agents {
        is_read_only: charter::is_read_only,
        charter: Some(charter::read),
        list: |machine, start, parent| Ok(abilities::agents(machine, start, parent)),
        skipped: |machine, start| catalogue::Catalogue::at(machine, Some(start)).skipped(),
        limited: None,
    },
};

const SETTINGS_BY_STRENGTH: &[Place] =
    &[hooks::MANAGED, hooks::MANAGED_ON_MACOS, hooks::PRIVATE, hooks::TEAMS, hooks::USERS];
