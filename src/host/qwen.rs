//! Qwen Code. It has Claude Code's fields and Gemini CLI's names for tools.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::abilities::{Access, Agent, Agents};
use super::claude::definition::{Definition, front_matter};
use super::definitions::below;
use super::hooks::{Format, HookShell, HooksFile, for_turns, gate, needed};
use super::launch::{ABOUT_ITSELF, MANAGES, may_be_prompt, starts_agent};
use super::program::Command;
use crate::programs::Run;
use crate::programs::table::Does::{Reads, Then};
use crate::programs::table::{on, program};

use super::place::Place;
use super::protocol::fields::has;
use super::protocol::tools::{USUAL_EDIT, always_shows_lines};
use super::protocol::{Event, Keys, Protocol, Quirks, Replies, Tool, replies};
use super::registration::{Loader, Registration};
use super::sandbox::Sandbox;
use super::switch::{Off, Switch};
use super::{Adapter, Can, Host, Incoming, Mode};
use crate::plumbing::{Machine, Names, sort_by, sort_by_key, text};
use crate::programs::options::{Opt, Options, switch};
use crate::vocabulary::Actor;
use crate::vocabulary::Masking;

pub const HOST: Host = Host(&QWEN);

static QWEN: Adapter = Adapter {
    word: "qwen",
    title: "Qwen Code",
    can: &[Can::NameCaller, Can::Report, Can::PairCalls],
    config: |machine| machine.folder("QWEN_HOME", ".qwen"),
    secret_files: &[".qwen/oauth_creds.json", ".qwen/mcp-oauth-tokens.json"],
    command: COMMAND,
    protocol: Protocol {
        claims: |payload| {
            has(payload, "timestamp")
                && has(payload, "permission_mode")
                && !has(payload, "hookEventName workspaceRoot")
        },
        keys: Keys {
            result: "tool_response.llmContent error",
            prompt: "submitted_prompt prompt",
            ..Keys::USUAL
        },
        project_variable: Some("QWEN_PROJECT_DIR"),
        tools: TOOLS,
        replies: Replies { new_result, masking: Masking::AfterSuccess, ..Replies::USUAL },
        quirks: Quirks { event: prompt_after_tool, call: identify_subagent, ..Quirks::NONE },
        ..Protocol::USUAL
    },
    registration: Registration {
        switches: &[
            Switch { places: HOOKS.places, key: "disableAllHooks", off: Off::When(|it| *it == true) },
            // Qwen Code runs no hooks while this sandbox is on.
            Switch { places: HOOKS.places, key: "tools.executionSandbox", off: Off::When(Value::is_object) },
        ],
        off_variables: Names("QWEN_CODE_SAFE_MODE QWEN_CODE_SIMPLE"),
        sandbox: Sandbox::Absent,
        ..Registration::by(Loader::Hooks(&HOOKS))
    },
    agents: Agents {
        is_read_only: |kind, _, _| kind.eq_ignore_ascii_case(EXPLORE),
        list: agents,
        ..Agents::UNNAMED
    },
};

/// After a call that has succeeded, Qwen Code gives the model a `stopReason` in place of the result, and goes on.
fn new_result(payload: &Value, result: Value, remarks: &replies::Remarks) -> Option<String> {
    let output = json!({"continue": false, "stopReason": replies::as_text(&result, remarks)});
    (replies::event_name(payload) == "PostToolUse").then(|| remarks.sent_with(output))
}

const BARE: Opt = switch("--bare");
const SAFE_MODE: Opt = switch("--safe-mode");
const UNGUARDING_VARIABLES: &str = "QWEN_CODE_SAFE_MODE QWEN_CODE_SIMPLE QWEN_CODE_SYSTEM_DEFAULTS_PATH QWEN_CODE_SYSTEM_SETTINGS_PATH QWEN_HOME";

const COMMAND: Command = Command::of(
    program("qwen qwen-code @qwen-code/qwen-code", "--safe-mode -p hello", "UnguardedHost")
        .takes(&[ABOUT_ITSELF, BARE, SAFE_MODE])
        .rows(&[on("extensions|mcp list", Reads), on("auth|extensions|hooks|mcp", MANAGES)])
        .first(|run, options| may_be_prompt(run, options, starts_session))
        .does(Then(starts_session)),
);

fn starts_session(run: &mut Run, options: &Options) {
    starts_agent(run, options, &[BARE, SAFE_MODE], UNGUARDING_VARIABLES);
}

const TOOLS: &[(&str, Tool)] = &[
    ("run_shell_command monitor", Tool::Shell { folder: "directory" }),
    ("read_file zoom_image display_image", Tool::Read { path: "file_path" }),
    ("write_file", Tool::Write { path: "file_path", content: "content" }),
    ("edit", Tool::Edit { path: "file_path", keys: USUAL_EDIT }),
    ("notebook_edit", Tool::EditCell { path: "notebook_path" }),
    ("grep_search", Tool::Search { path: "path", glob: "glob", shows: always_shows_lines }),
    ("agent", Tool::Agent { kind: "subagent_type", default: Some(GENERAL) }),
    ("create_sub_session cron_create loop_wakeup send_message workflow", Tool::AnyAgent),
    (
        "ask_user_question cron_list enter_plan_mode exit_plan_mode get_goal glob list_agents list_directory lsp \
         read_mcp_resource report_findings skill structured_output task_* todo_write tool_search update_goal web_fetch",
        Tool::Harmless,
    ),
    ("web_search", Tool::WebSearch),
];

const HOOKS: HooksFile = HooksFile {
    places: &[
        Place::User("settings.json"),
        Place::Project(".qwen/settings.json"),
        Place::System("/etc/qwen-code/settings.json"),
        Place::System("/Library/Application Support/QwenCode/settings.json"),
    ],
    format: Format::WITH_COMMENTS.or_byte_order_mark(),
    handler: r#"{"type": "command", "name": "sekisho", "command": "{sekisho} hook --host qwen", "timeout": 10}"#,
    events: &[
        gate("PreToolUse"),
        needed("PostToolUse"),
        needed("PostToolUseFailure"),
        for_turns("SessionStart"),
        for_turns("UserPromptSubmit"),
        for_turns("Stop"),
        for_turns("StopFailure"),
        for_turns("SubagentStop"),
        for_turns("SessionEnd"),
    ],
    on_windows: (HookShell::Pwsh, r#"{"shell": "powershell"}"#),
    ..HooksFile::USUAL
};

const EXPLORE: &str = "Explore";
const GENERAL: &str = "general-purpose";

/// `UserPromptSubmit` also fires each time that a tool's result goes to the model, with an empty prompt.
fn prompt_after_tool(payload: &Value) -> Option<Event> {
    (payload["hook_event_name"] == "UserPromptSubmit" && payload["prompt"] == "").then_some(Event::News)
}

/// A call names no type of agent, but the id is the type and the starting call's id, as in `Explore-call_7`.
fn identify_subagent(
    Incoming { actor, session, .. }: &mut Incoming,
    _: &Value,
    machine: &Machine,
) -> Result<()> {
    let Some(id) = actor.id() else { return Ok(()) };
    let names = definitions(machine, session.start.as_deref()).into_iter().map(|definition| definition.name);
    let mut fitting = Vec::from_iter(names.filter(|name| id.starts_with(&format!("{name}-"))));
    // `review-api-call_7` could be `review` or `review-api`. The longer is the type, and the other can only tighten.
    sort_by_key(&mut fitting, String::len);
    actor.kind = fitting.pop();
    actor.bound_by = fitting;
    Ok(())
}

/// The project's agents, the user's and the built-in ones. Of several with one name, the host uses the first.
fn definitions(machine: &Machine, start: Option<&Path>) -> Vec<Definition> {
    let folders =
        Place::files(&[Place::Project(".qwen/agents"), Place::User("agents")], HOST, machine, start);
    let load = |file: &Path| Some(Definition::parse(&front_matter(&text::read_lossy(file).ok()?)?, file));
    let defined = folders.iter().flat_map(|folder| below(folder, "md")).filter_map(|file| load(&file));
    let built_in = [EXPLORE, GENERAL].map(|name| Definition { name: name.into(), ..Definition::default() });
    let mut all = Vec::from_iter(defined.filter(|definition| !definition.name.is_empty()).chain(built_in));
    sort_by(&mut all, |one, other| one.name.cmp(&other.name));
    all.dedup_by(|one, other| one.name == other.name);
    all
}

fn agents(machine: &Machine, start: &Path, _: Option<Mode>) -> Result<Vec<Agent>> {
    let agent = |Definition { name, file, tools, .. }| {
        let if_explore = |text: &str| Vec::from_iter((name == EXPLORE).then(|| text.to_owned()));
        let access = |names| match &tools {
            Some(listed) if !listed.iter().any(|tool| Names(names).has(tool)) => Access::Closed,
            _ => Access::Open,
        };
        Agent {
            host: HOST,
            file: Some(file).filter(|file| !file.as_os_str().is_empty()),
            declares: tools
                .iter()
                .map(|tools| format!("tools: {}", tools.join(", ")))
                .chain(if_explore("read-only"))
                .collect(),
            edit: if name == EXPLORE { Access::Closed } else { access("edit write_file Edit Write*") },
            shell: access("run_shell_command Shell Bash"),
            layers: Vec::new(),
            sekisho_adds: if_explore("read-only"),
            warnings: if_explore("the host lets it write through the shell"),
            slips: Vec::new(),
            actor: Actor::subagent(&name, Some(&name)),
            name,
        }
    };
    Ok(definitions(machine, Some(start)).into_iter().map(agent).collect())
}
