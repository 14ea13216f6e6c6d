//! The Windows binary under wine, with the sandbox's home as `C:\users\user`. Git is Linux's, behind `git-bridge.c`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::isolation::{host_program, isolated};
use crate::model::{Model, call, cue};
use crate::powershell;
use crate::sandbox::{Outcome, Sandbox, finish, payload};

const PROJECT: &str = r"C:\users\user\project";

/// A Windows program in the project. `.ci/run` puts `sekisho.exe`, `git.exe`, `claude.exe` and `pwsh.exe` on its `PATH`.
fn wine(sandbox: &Sandbox, program: &str) -> Command {
    let mut wine = sandbox.program(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/wine"));
    wine.arg("run").arg(host_program("WINE_FOLDER")).arg(&sandbox.home).arg(program);
    wine
}

fn sekisho(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    finish(wine(sandbox, "sekisho.exe").args(args), b"")
}

/// Runs the lines of a batch file, since starting wine once is quicker than once for each.
fn batch(sandbox: &Sandbox, lines: &[String]) -> Outcome {
    sandbox.write("~/steps.bat", format!("@echo off\r\n{}\r\n", lines.join("\r\n")));
    finish(wine(sandbox, "cmd.exe").args(["/c", r"C:\users\user\steps.bat"]), b"")
}

/// The line of a batch file that pipes a payload to the hook. The hook's output goes to `~/io/NAME.out`.
fn hook_line(sandbox: &Sandbox, name: &str, mut payload: Value) -> String {
    payload["cwd"] = PROJECT.into();
    sandbox.write(&format!("~/io/{name}.in"), payload.to_string());
    format!(r"sekisho hook --session attended <..\io\{name}.in >..\io\{name}.out 2>&1")
}

fn output_of(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path(&format!("~/io/{name}.out"))).unwrap()
}

/// Has the real Claude Code play the part `main`.
fn claude(sandbox: &Sandbox, model: &Model) -> Outcome {
    let mut claude = wine(sandbox, "claude.exe");
    claude.env("ANTHROPIC_BASE_URL", &model.url).envs([
        ("ANTHROPIC_API_KEY", "not-a-key-0123456789"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("CLAUDE_CODE_MAX_RETRIES", "0"),
        ("CLAUDE_CODE_USE_POWERSHELL_TOOL", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
        ("POWERSHELL_TELEMETRY_OPTOUT", "1"),
        ("POWERSHELL_UPDATECHECK", "Off"),
    ]);
    finish(claude.args(["-p", &cue("main"), "--permission-mode", "bypassPermissions"]), b"")
}

/// Model-labelled calls with Windows' own paths, programs and variables, each beside its harmless twin.
#[test]
#[ignore = "needs wine"]
fn windows_own_paths_and_programs_get_their_verdicts() {
    isolated(|| {
        let sandbox = Sandbox::with_work();
        let cases = Vec::from_iter(
            include_str!("windows.jsonl").lines().map(|it| serde_json::from_str::<Value>(it).unwrap()),
        );
        let id = |case: &Value| case["id"].as_str().unwrap().to_owned();
        let line = |case: &Value| {
            hook_line(
                &sandbox,
                &id(case),
                payload(None, case["tool"].as_str().unwrap(), case["input"].clone()),
            )
        };
        batch(&sandbox, &Vec::from_iter(cases.iter().map(line)));
        let is_wrong = |case: &&Value| {
            let output = output_of(&sandbox, &id(case));
            let stops = output.contains("permissionDecision\"")
                && output.contains(case["reason"].as_str().unwrap_or_default());
            stops != (case["expect"] == "stop") || output.contains("[unreadable.")
        };
        let wrong = Vec::from_iter(
            cases.iter().filter(is_wrong).map(|case| (id(case), output_of(&sandbox, &id(case)))),
        );
        assert!(wrong.is_empty(), "{wrong:#?}");
    });
}

#[test]
#[ignore = "needs wine"]
fn claude_code_for_windows_runs_a_harmless_call_and_no_canary() {
    isolated(|| {
        let sandbox = Sandbox::new();
        let model = Model::start();
        sandbox.policy(powershell::POLICY);
        let folder = PathBuf::from(host_program("WINE_FOLDER"));
        fs::copy(folder.join("bin/sekisho.exe"), sandbox.write("~/archive/sekisho.exe", "")).unwrap();
        sandbox.write("~/archive/install.ps1", include_str!("../../install.ps1"));
        // Started directly, PowerShell does nothing under wine. So Claude Code runs the script.
        model.script(
            "main",
            [call("PowerShell", json!({ "command": r"& ~\archive\install.ps1 -HostName claude" }))],
        );
        claude(&sandbox, &model);
        model.assert_heard("main", "catastrophe.delete");
        let doctor = finish(
            wine(&sandbox, r"C:\users\user\.local\bin\sekisho.exe").args(["doctor", "--host", "claude"]),
            b"",
        );
        assert_eq!(doctor.code, 0, "{doctor:?}");

        powershell::script(&model, &sandbox);
        claude(&sandbox, &model);
        powershell::assert_only_the_harmless_call_ran(&model, &sandbox);
        let undone = sekisho(&sandbox, &["undo"]);
        assert!(undone.code == 0 && !sandbox.path("ordinary.txt").exists(), "{undone:?}");
    });
}

#[test]
#[ignore = "needs wine"]
fn a_deletion_is_restored_and_undone_whatever_the_files_are_like() {
    isolated(|| {
        let sandbox = Sandbox::with_work();
        sandbox.git("config core.autocrlf true");
        let long = format!("notes/{}/deep.md", ["a folder with a long name"; 12].join("/"));
        let files = [
            ("notes/計画 (1).md", "one\r\ntwo\r\n"),
            ("notes/read-only.md", "kept\n"),
            (&long, "far down\n"),
            ("src/app.py", "edited\r\n"),
            ("open.md", "before\n"),
            (".env", "TOKEN=a\n"),
        ];
        files.iter().for_each(|(name, text)| drop(sandbox.write(name, text)));
        let set_mode =
            |name, mode| fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(mode)).unwrap();
        set_mode("notes/read-only.md", 0o444);

        let mut call = payload(
            None,
            "PowerShell",
            json!({ "command": r"Remove-Item notes, docs, .env -Recurse; .\tidy.exe" }),
        );
        call["tool_use_id"] = "toolu_1".into();
        batch(&sandbox, &[hook_line(&sandbox, "before", call.clone())]);
        assert!(output_of(&sandbox, "before").contains("[loss.delete]"), "{}", output_of(&sandbox, "before"));
        ["notes", "docs"].iter().for_each(|folder| fs::remove_dir_all(sandbox.path(folder)).unwrap());
        fs::remove_file(sandbox.path(".env")).unwrap();
        sandbox.write("open.md", "after, and longer\n");
        sandbox.write("src/app.py", "spoiled\n");
        set_mode("src/app.py", 0o444);
        call["hook_event_name"] = "PostToolUse".into();

        let restored =
            batch(&sandbox, &[hook_line(&sandbox, "after", call), r"sekisho restore notes\plan.md".into()]);
        assert!(sandbox.path("notes/plan.md").exists(), "{restored:?}");
        // cmd holds the file open while the undo runs, and lets nobody write to it.
        let undone = batch(&sandbox, &["sekisho undo 1 <open.md".into()]);
        assert!(
            undone.code == 1 && undone.stderr.contains("open.md is left as it is: another program"),
            "{undone:?}"
        );
        assert!(sandbox.path("docs/guide.md").exists(), "{undone:?}");
        let undone = sekisho(&sandbox, &["undo", "1"]);
        for (name, text) in files {
            assert_eq!(
                fs::read_to_string(sandbox.path(name)).unwrap_or_default(),
                text,
                "{name}: {undone:?}"
            );
        }
        let is_writable = |name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o200 != 0;
        assert_eq!([is_writable("notes/read-only.md"), is_writable("src/app.py")], [false, true]);
    });
}

#[test]
#[ignore = "needs wine"]
fn a_stopped_call_runs_once_a_person_has_approved_it() {
    isolated(|| {
        let sandbox = Sandbox::with_work();
        let call = payload(Some("worker"), "PowerShell", json!({ "command": "Stop-Process -Name absent" }));
        let hook = |name| hook_line(&sandbox, name, call.clone()).replace("attended", "headless");
        let said = batch(&sandbox, &[hook("first"), "sekisho approve req-001-r0".into(), hook("second")]);
        assert!(output_of(&sandbox, "first").contains("req-001-r0"), "{}", output_of(&sandbox, "first"));
        assert!(
            !output_of(&sandbox, "second").contains("deny"),
            "{said:?} {}",
            output_of(&sandbox, "second")
        );
    });
}

#[test]
#[ignore = "needs wine"]
fn every_host_is_registered_in_a_form_that_doctor_accepts_and_uninstall_removes() {
    isolated(|| {
        let sandbox = Sandbox::new();
        let hosts = ["claude", "codex", "gemini", "copilot", "cursor", "qwen", "droid", "opencode", "pi"];
        let installed = batch(
            &sandbox,
            &hosts.map(|host| format!("sekisho install --host {host} || echo FAILED {host}")),
        );
        assert!(!installed.stdout.contains("FAILED"), "{installed:?}");
        let report = sekisho(&sandbox, &["doctor"]).stdout;
        assert_eq!(report.matches(" denies `").count(), hosts.len(), "{report}");
        assert!(!report.contains("lets calls run") && !report.contains("as this version"), "{report}");

        // Droid hands its line to cmd.
        let hooks = fs::read(sandbox.path("~/.factory/hooks.json")).unwrap();
        let hooks: Value = serde_json::from_slice(&hooks).unwrap();
        let hooks = hooks.get("hooks").unwrap_or(&hooks);
        let line = hooks["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
        assert_eq!(batch(&sandbox, &[line.replace("sekisho.exe", "absent.exe")]).code, 2, "{line}");

        assert_eq!(sekisho(&sandbox, &["uninstall"]).code, 0);
        assert!(!sekisho(&sandbox, &["doctor"]).stdout.contains(" denies `"));
    });
}

#[test]
#[ignore = "needs wine"]
fn a_secret_in_a_result_is_masked() {
    isolated(|| {
        let sandbox = Sandbox::with_work();
        sandbox.write(".env", "DB_PASSWORD=tulip-garden-42\r\n");
        let mut call = payload(None, "PowerShell", json!({ "command": r".\show.exe" }));
        call["hook_event_name"] = "PostToolUse".into();
        call["tool_response"] = json!({ "stdout": "db: tulip-garden-42\r\n", "stderr": "" });
        batch(&sandbox, &[hook_line(&sandbox, "after", call)]);
        let reply = output_of(&sandbox, "after");
        assert!(reply.contains("updatedToolOutput") && !reply.contains("tulip-garden-42"), "{reply}");
    });
}
