//! OpenCode. It has no command hooks, so the plugin in `hooks/opencode.js` runs the guard.

mod abilities;
mod charter;
mod launch;
mod payload;
mod review;

use super::abilities::Agents;
use super::plugin::Plugin;
use super::protocol::fields::has;
use super::protocol::{Event, McpNames, Protocol, Quirks, Replies};
use super::registration::{FurtherFiles, Loader, Registration};
use super::sandbox::Sandbox;
use super::{Adapter, Can, Host};
use crate::plumbing::Names;

pub const HOST: Host = Host(&OPENCODE);

static OPENCODE: Adapter = Adapter {
    word: "opencode",
    title: "OpenCode",
    can: &[Can::NameCaller, Can::Report, Can::PairCalls],
    config: |machine| machine.folder("XDG_CONFIG_HOME", ".config").join("opencode"),
    secret_files: &[".local/share/opencode/auth.json", ".local/share/opencode/mcp-auth.json"],
    command: launch::COMMAND,
    protocol: Protocol {
        claims: |payload| has(payload, "input.sessionID root_session"),
        keys: payload::KEYS,
        events: &[
            ("before", Event::Question),
            ("after", Event::Finished),
            ("turn-start", Event::TurnStarted),
            ("turn-end", Event::TurnEnded),
            ("subagent-end", Event::SubagentEnded),
        ],
        tools: payload::TOOLS,
        mcp: McpNames::JoinedBy("_"),
        replies: Replies::TO_PLUGIN,
        quirks: Quirks { call: payload::identify_agent, ..Quirks::NONE },
        ..Protocol::USUAL
    },
    registration: Registration {
        off_variables: Names("OPENCODE_PURE"),
        sandbox: Sandbox::Absent,
        further_files: FurtherFiles {
            include: review::holds_rules,
            review: review::rules,
            ..FurtherFiles::NONE
        },
        ..Registration::by(Loader::Plugin(&PLUGIN))
    },
    agents: Agents {
        is_read_only: |kind, _, _| charter::READ_ONLY.has(kind),
        charter: Some(charter::read),
        list: |machine, start, _| abilities::agents(machine, start),
        limited: Some(|| {
            charter::READ_ONLY.each().map(|name| (name.into(), vec![abilities::READ_ONLY.into()])).collect()
        }),
        ..Agents::UNNAMED
    },
};

const PLUGIN: Plugin = Plugin {
    source: include_str!("../../../hooks/opencode.js"),
    project_folder: ".opencode",
    subfolders: &["plugins", "plugin"],
    looks_upward: true,
    // The plugin of sekisho 0.2.0.
    without_turns: &["8c7b97a33458cb54fd46e6916e47644c725a41db1934ce752fc552d0094dc9d4"],
};
