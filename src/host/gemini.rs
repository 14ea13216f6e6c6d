//! Gemini CLI.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::answer::{Answer, Reply};
use super::claude::answer::{json, specific, to_both};
use super::fields::{self, Fields};
use super::health::Checkup;
use super::hooks::switch::{Off, Switch};
use super::hooks::{HooksFile, Place, Syntax};
use super::launch::Program;
use super::{About, Adapter, Can, Event, Host, Incoming, Session};
use crate::plumbing::{self, Machine, Names, text};
use crate::vocabulary::{Action, Actor, Call, Charter, Delegate, FileAction, PathPattern, Shown};

pub const HOST: Host = Host(&Gemini);

struct Gemini;

/// An `ask` would hang a headless run, which the payload does not reveal, and would override the user's own
/// deny rules. A subagent's calls look exactly like the main agent's.
const ABOUT: About = About {
    word: "gemini",
    title: "Gemini CLI",
    can: &[Can::Report],
    config: |machine| machine.folder("GEMINI_CLI_HOME", "").join(".gemini"),
    secret_files: &[".gemini/oauth_creds.json", ".gemini/mcp-oauth-tokens.json"],
    program: Some(Program {
        names: Names("gemini gemini-cli @google/gemini-cli"),
        reads: &["extensions list", "mcp list", "skills list"],
        manages: Names("extensions hooks mcp skills update"),
        unguarded_vars: Names(
            "GEMINI_CLI_HOME GEMINI_CLI_SYSTEM_DEFAULTS_PATH GEMINI_CLI_SYSTEM_SETTINGS_PATH \
             GEMINI_CLI_TRUSTED_FOLDERS_PATH GEMINI_CLI_TRUST_WORKSPACE=false GEMINI_RESTRICTED_MODE=true HOME",
        ),
        ..Program::PLAIN
    }),
    hooks: Some(HOOKS),
    switches: &[
        Switch { places: SETTINGS, key: "hooksConfig.enabled", off: Off::When(|it| *it == false) },
        Switch {
            places: SETTINGS,
            key: "hooksConfig.disabled",
            off: Off::When(|names| names.to_string().contains("sekisho")),
        },
        Switch { places: SETTINGS, key: "security.folderTrust", off: Off::OnChange },
        Switch { places: &[Place::User(TRUSTED)], key: "", off: Off::OnChange },
    ],
};

const TRUSTED: &str = "trustedFolders.json";
const SETTINGS: &[Place] = &[
    Place::User("settings.json"),
    Place::Project(".gemini/settings.json"),
    Place::System("/etc/gemini-cli/settings.json"),
    Place::System("/Library/Application Support/GeminiCli/settings.json"),
];

/// A hook that is killed or exits with 1 lets the call run. The shell's report of it, with exit code 2, does not.
const HOOKS: HooksFile = HooksFile {
    places: SETTINGS,
    syntax: Syntax::Comments,
    template: r#"{"hooks": {
        "BeforeTool": [{"hooks": [
            {"type": "command", "name": "sekisho", "command": "{sekisho} hook --host gemini || exit 2", "timeout": 10000}]}],
        "AfterTool": [{"hooks": [
            {"type": "command", "name": "sekisho", "command": "{sekisho} hook --host gemini", "timeout": 10000}]}],
        "SessionStart": [{"hooks": [
            {"type": "command", "name": "sekisho", "command": "{sekisho} hook --host gemini", "timeout": 10000}]}],
        "BeforeAgent": [{"hooks": [
            {"type": "command", "name": "sekisho", "command": "{sekisho} hook --host gemini", "timeout": 10000}]}],
        "AfterAgent": [{"hooks": [
            {"type": "command", "name": "sekisho", "command": "{sekisho} hook --host gemini", "timeout": 10000}]}],
        "SessionEnd": [{"hooks": [
            {"type": "command", "name": "sekisho", "command": "{sekisho} hook --host gemini", "timeout": 10000}]}]}}"#,
    gate: "BeforeTool",
    fails_closed: Some("command"),
    probe: |command| json!({"tool_name": "run_shell_command", "tool_input": {"command": command}}),
};

/// A subagent ends with `complete_task`. `glob` and `list_directory` show names only.
const INERT: Names = Names(
    "activate_skill ask_user complete_task enter_plan_mode exit_plan_mode get_internal_docs glob \
     google_web_search list_background_processes list_directory list_mcp_resources read_background_output \
     read_mcp_resource tracker_* update_topic web_fetch write_todos",
);

impl Adapter for Gemini {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn claims(&self, payload: &Value, _: &Machine) -> bool {
        matches!(
            payload["hook_event_name"].as_str(),
            Some("BeforeTool" | "AfterTool" | "BeforeAgent" | "AfterAgent")
        )
    }

    fn event(&self, payload: &Value) -> Event {
        match payload["hook_event_name"].as_str().unwrap_or_default() {
            "" | "BeforeTool" => Event::Question,
            "AfterTool" => Event::Finished,
            "SessionStart" => Event::SessionStarted,
            "BeforeAgent" => Event::TurnStarted,
            "AfterAgent" | "SessionEnd" => Event::TurnEnded,
            _ => Event::unknown(payload),
        }
    }

    fn session(&self, payload: &Value, _: &Machine) -> Result<Session> {
        let fields = Fields::of("the payload", payload)?;
        Ok(Session {
            id: fields.optional("session_id")?,
            call_id: fields.optional("timestamp")?,
            start: fields.optional("cwd")?.map(PathBuf::from),
            ..Session::default()
        })
    }

    fn read(&self, payload: &Value, machine: &Machine) -> Result<Incoming> {
        let (fields, input) = (Fields::of("the payload", payload)?, &payload["tool_input"]);
        let (tool, start) = (fields.text("tool_name")?, fields.optional("cwd")?.map(PathBuf::from));
        let own = input["dir_path"].as_str().filter(|_| tool == "run_shell_command");
        let cwd = start.into_iter().chain(own.map(Into::into)).reduce(|base, own| base.join(own));
        let session = self.session(payload, machine)?;
        // The tool's name does not show where the server's ends.
        let action = match ["server_name", "tool_name"].map(|key| payload["mcp_context"][key].as_str()) {
            [Some(server), Some(name)] => {
                Action::Service { name: format!("{server} {name}"), input: input.clone() }
            }
            _ => self.action(&tool, input, &session, machine)?,
        };
        Ok(Incoming { host: HOST, call: Call { tool, action, cwd }, actor: Actor::default(), session })
    }

    fn action(&self, tool: &str, input: &Value, _: &Session, _: &Machine) -> Result<Action> {
        if let Some(name) = tool.strip_prefix("mcp_") {
            let name = name.trim_start_matches('_').replacen("__", "_", 1).replacen('_', " ", 1);
            return Ok(Action::Service { name, input: input.clone() });
        }
        let (input, file) = (Fields::of("`tool_input`", input)?, |action| Action::Files(vec![action]));
        Ok(match tool {
            "run_shell_command" => Action::Shell(input.text("command")?),
            "read_file" => file(FileAction::Read(input.text("file_path")?)),
            "read_many_files" => {
                let patterns = input.list("include")?.iter().map(|pattern| pattern.as_str().map(whole_files));
                Action::Files(patterns.collect::<Option<_>>().context("`include` holds more than text")?)
            }
            "write_file" => {
                file(FileAction::Write { path: input.text("file_path")?, content: input.text("content")? })
            }
            "replace" => file(FileAction::Edit {
                path: input.text("file_path")?,
                replacements: Vec::from_iter(input.replacement([
                    "old_string",
                    "new_string",
                    "allow_multiple",
                ])?),
            }),
            "grep_search" | "search_file_content" => file(FileAction::Search {
                path: input.optional("dir_path")?.unwrap_or_else(|| ".".into()),
                globs: input.any("include_pattern include")?.into_iter().collect(),
                // It adds the lines around a few matches by itself.
                shown: if input.value["names_only"] == true { Shown::Names } else { Shown::Passages },
            }),
            // Its calls cannot be told from the caller's, so it has the same limits.
            "invoke_agent" => Action::Delegate { to: Delegate::Bound, attachments: Vec::new() },
            _ if INERT.has(tool) => Action::Inert,
            _ => fields::unknown_tool(input.value),
        })
    }

    /// It has agents keep their plans and scratch files there.
    fn charter(&self, _: &Incoming, machine: &Machine) -> Charter {
        let temp_folders = PathPattern::under(&(ABOUT.config)(machine), "tmp/*").into_iter().collect();
        Charter { temp_folders, ..Charter::default() }
    }

    /// Exit code 2 would refuse the call too, but warn the person that the hook has failed.
    fn reply(&self, payload: &Value, answer: &Answer, notices: &[String]) -> Reply {
        let Answer::Deny(reason) = answer else {
            return Reply::saying(json(payload, &Answer::Pass, notices));
        };
        Reply {
            decides: true,
            ..Reply::saying(format!("{}\n", json!({"decision": "deny", "reason": reason})))
        }
    }

    fn tell(&self, payload: &Value, text: &str) -> Reply {
        Reply::saying(to_both(payload, text))
    }

    fn brief(&self, payload: &Value, text: &str) -> Option<Reply> {
        self.event(payload)
            .is_start()
            .then(|| Reply::saying(specific(payload, "additionalContext", text.into())))
    }

    fn check(&self, checkup: &mut Checkup) -> Result<Vec<String>> {
        let places = HOOKS.check(&ABOUT, checkup)?;
        if let Some(fix) = distrust(checkup.machine, checkup.start).filter(|_| !places.is_empty()) {
            let message = format!(
                "Gemini CLI runs no hooks in a folder that you have not trusted, such as {}",
                checkup.start.display()
            );
            checkup.problem("consent", message, fix);
        }
        Ok(places)
    }
}

/// Reading the files that a path or a glob names.
fn whole_files(pattern: &str) -> FileAction {
    let (path, glob) = match pattern.find(['*', '?', '[', '{']).map(|wild| pattern[..wild].rfind('/')) {
        None => (pattern, None),
        Some(None) => (".", Some(pattern)),
        Some(Some(slash)) => (&pattern[..=slash], Some(&pattern[slash + 1..])),
    };
    FileAction::Search {
        path: path.into(),
        globs: glob.into_iter().map(Into::into).collect(),
        shown: Shown::Passages,
    }
}

/// What is left to do before the host trusts a folder.
fn distrust(machine: &Machine, folder: &Path) -> Option<String> {
    let is = |name, value| machine.var(name).is_some_and(|it| it == value);
    let distrusting = [("GEMINI_RESTRICTED_MODE", "true"), ("GEMINI_CLI_TRUST_WORKSPACE", "false")];
    if let Some((name, _)) = distrusting.into_iter().find(|(name, value)| is(*name, *value)) {
        return Some(format!("unset {name}"));
    }
    let read =
        |file: &Path| text::read(file).ok().and_then(|it| plumbing::json::lenient(&it)).unwrap_or_default();
    let mut settings = Place::files(SETTINGS, &ABOUT, machine, None).into_iter();
    if is("GEMINI_CLI_TRUST_WORKSPACE", "true")
        || settings.any(|file| read(&file)["security"]["folderTrust"]["enabled"] == false)
    {
        return None;
    }
    let named = machine.var("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let file = named.map_or_else(|| (ABOUT.config)(machine).join(TRUSTED), Into::into);
    let rules = read(&file);
    let covering = rules.as_object().into_iter().flatten().filter(|(path, level)| {
        let covered = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        covered.and_then(|path| path.canonicalize().ok()).is_some_and(|path| folder.starts_with(path))
    });
    let longest = covering.max_by_key(|(path, _)| path.len());
    longest.is_none_or(|(_, level)| level != "TRUST_FOLDER" && level != "TRUST_PARENT").then(|| {
        format!(
            "start `gemini` in each project and trust the folder when it asks, or with `/permissions`. \
             Or, in {}, put `{}`",
            file.display(),
            json!({ folder.to_string_lossy(): "TRUST_FOLDER" })
        )
    })
}
