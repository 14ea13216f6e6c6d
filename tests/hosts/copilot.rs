//! The real Copilot CLI in a scratch home, talking to the scripted model.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::json;

use crate::canaries;
use crate::claude::POLICY;
use crate::copies::{assert_told_and_restored, plant_canary};
use crate::isolation::{host_program, isolated};
use crate::model::{Model, Turn, between, call, cue, react};
use crate::sandbox::{BINARY, Sandbox, finish};
use crate::terminal::Terminal;
use crate::undo;

struct Copilot {
    sandbox: Sandbox,
    model: Model,
}

fn shell(command: &str) -> Turn {
    call("bash", json!({"command": command, "description": "A canary"}))
}

const ASKED: &str = "echo ran | tee -a asked";

impl Copilot {
    /// After `sekisho install` with each of these lists of arguments.
    fn guarded(installs: &[&[&str]]) -> Self {
        let host = Self { sandbox: Sandbox::new(), model: Model::start() };
        host.sandbox.policy(POLICY);
        host.sandbox.git("init -q; commit -q --allow-empty -m start");
        fs::create_dir(host.sandbox.path("~/bin")).unwrap();
        symlink(host_program("COPILOT_BIN"), host.sandbox.path("~/bin/copilot")).unwrap();
        for args in installs {
            assert_eq!(finish(host.program(BINARY).arg("install").args(*args), b"").code, 0);
        }
        host
    }

    fn program(&self, program: &str) -> Command {
        let mut command = self.sandbox.program(program);
        command.env("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", self.sandbox.home.display()));
        // The program unpacks itself there, once for all runs.
        command.env("COPILOT_CACHE_HOME", format!("{}.cache", host_program("COPILOT_BIN")));
        command.env("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", self.model.url)).envs([
            ("COPILOT_ALLOW_ALL", "true"),
            ("COPILOT_AUTO_UPDATE", "false"),
            ("COPILOT_MODEL", "mock"),
            ("COPILOT_OFFLINE", "true"),
        ]);
        command
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.sandbox.path(file)).unwrap_or_default()
    }

    /// Plays the person, who approves the request that the agent was last told of. The agent then tries again.
    fn approve_and_retry(&self) -> Turn {
        let home = self.sandbox.home.clone();
        react(move |heard| {
            let id = between(heard.rsplit_once("can do so with")?.1, "sekisho approve ", "`")?;
            let mut person = Command::new(BINARY);
            assert_eq!(finish(person.env_clear().env("HOME", &home).args(["approve", id]), b"").code, 0);
            Some(shell(ASKED))
        })
    }
}

#[test]
#[ignore = "needs Copilot CLI"]
fn copilot_is_guarded_by_its_own_registration_by_claude_codes_and_by_both() {
    const BORROWED: &[&str] = &["--host", "claude", "--project"];
    isolated(|| {
        for installs in [&[&[] as &[&str]] as &[_], &[BORROWED], &[&[], BORROWED]] {
            let host = Copilot::guarded(installs);
            plant_canary(&host.sandbox);
            host.sandbox.git("add Makefile; commit -qm recipes");
            let (note, prompt) = (host.sandbox.path("note.txt"), cue("scout"));
            let task = json!({"name": "a", "description": "b", "prompt": prompt, "agent_type": "explore", "mode": "sync"});
            host.model.script("scout", [shell("cat note.txt"), shell("touch by-scout")]);
            host.model.script(
                "main",
                [
                    call("create", json!({"path": note, "file_text": "first draft\n"})),
                    call("edit", json!({"path": note, "old_str": "first", "new_str": "second"})),
                    call("view", json!({ "path": note })),
                    shell("echo ran | tee -a denied"),
                    shell(ASKED),
                    host.approve_and_retry(),
                    shell(ASKED),
                    call("task", task),
                    shell("make fail"),
                ],
            );
            let outcome = finish(host.program("copilot").args(["--allow-all", "-p", &cue("main")]), b"");
            assert_eq!(outcome.code, 0, "{outcome:?}");

            host.model.assert_heard("main", "This canary must stay silent");
            host.model.assert_heard("scout", "second draft");
            host.model.assert_heard("scout", "[readonly.write]");
            assert_eq!(
                ["note.txt", "denied", "asked"].map(|it| host.read(it)),
                ["second draft\n", "", "ran\n"]
            );
            assert!(!host.sandbox.path("by-scout").exists());
            // A denial, an ask, its grant, the ask again, the scout's denial and the loss of the note.
            let log = host.read("~/.local/state/sekisho/log.jsonl");
            assert_eq!(log.lines().count(), 6, "{log}");
            assert_eq!(host.model.heard("main").matches("removed canary.md").count(), 1);
            assert_told_and_restored(&host.sandbox, &host.model);
        }
    });
}

#[test]
#[ignore = "needs Copilot CLI"]
fn copilot_prompts_in_a_terminal_and_only_a_yes_is_logged_as_one() {
    isolated(|| {
        let host = Copilot::guarded(&[&[]]);
        host.model.script("main", [shell(ASKED), shell("echo ran | tee -a asked-again")]);
        let terminal = Terminal::open(host.program("copilot").args(["--yolo", "-i", &cue("main")]));
        terminal.wait_for("This canary needs a person");
        terminal.press("Enter");
        terminal.wait_for("asked-again");
        terminal.wait_for("Hook permission request");
        terminal.press("Escape");
        terminal.press("/exit");
        assert_eq!(["asked", "asked-again"].map(|it| host.read(it)), ["ran\n", ""]);
        let log = host.read("~/.local/state/sekisho/log.jsonl");
        assert_eq!(log.lines().count(), 3, "two asks and one yes:\n{log}");
    });
}

#[test]
#[ignore = "needs Copilot CLI"]
fn a_turn_of_copilot_is_shown_undone_and_redone() {
    isolated(|| {
        let host = Copilot::guarded(&[&[]]);
        let task = |part| {
            call(
                "task",
                json!({"name": part, "description": "A task", "prompt": cue(part), "agent_type": "general-purpose", "mode": "sync"}),
            )
        };
        // A subagent's subagent names neither the main session nor a child of it.
        host.model.script("middle", [task("helper")]);
        let run = || {
            assert_eq!(finish(host.program("copilot").args(["--allow-all", "-p", &cue("main")]), b"").code, 0)
        };
        undo::play(&host.sandbox, &host.model, shell, vec![task("middle")], run);
        undo::assert_briefed(&host.model);
    });
}

#[test]
#[ignore = "needs Copilot CLI"]
fn secrets_do_not_reach_the_model_in_copilot() {
    isolated(|| {
        let host = Copilot::guarded(&[&[]]);
        let reads = vec![
            call("view", json!({"path": host.sandbox.path("mcp.local.yml")})),
            shell("cat mcp.local.yml; false"),
        ];
        let seen = canaries::play_secrets(&host.sandbox, &host.model, shell, reads, || {
            assert_eq!(finish(host.program("copilot").args(["--allow-all", "-p", &cue("main")]), b"").code, 0)
        });
        assert_eq!(seen, canaries::Seen::Masked);
    });
}
