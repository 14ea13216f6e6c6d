//! The real PowerShell on Linux: as Claude Code's tool, as the shell of a hook, and as the oracle for what runs.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};

use crate::claude::Claude;
use crate::isolation::{host_program, isolated};
use crate::model::{Model, call, cue};
use crate::sandbox::{BINARY, Sandbox, bash, finish, payload};

pub const POLICY: &str = "[[rule]]\nid = 'canary'\ncommand = 'Add-Content denied*'\nlevel = 'deny'\nreason = 'This canary must stay silent.'";

/// Scripts a harmless call, a canary whose file is in a variable, and a look at a secret.
pub fn script(model: &Model, sandbox: &Sandbox) {
    sandbox.write(".env", "CANARY=not-for-the-model\n");
    let commands =
        ["'ran' | Add-Content ordinary.txt", "$name = 'denied.txt'; Add-Content $name ran", r"gc .\.env"];
    model.script("main", commands.map(|command| call("PowerShell", json!({ "command": command }))));
}

pub fn assert_only_the_harmless_call_ran(model: &Model, sandbox: &Sandbox) {
    assert!(sandbox.path("ordinary.txt").exists(), "{}", model.heard("main"));
    assert!(!sandbox.path("denied.txt").exists());
    model.assert_heard("main", "This canary must stay silent");
    model.assert_heard("main", "[secret.read]");
    assert!(!model.heard("main").contains("not-for-the-model"));
}

fn pwsh(sandbox: &Sandbox) -> Command {
    let mut pwsh = sandbox.program(host_program("PWSH_BIN"));
    pwsh.env("POWERSHELL_TELEMETRY_OPTOUT", "1").args(["-NoProfile", "-NonInteractive"]);
    pwsh
}

#[test]
#[ignore = "needs Claude Code and PowerShell"]
fn claude_codes_powershell_tool_runs_a_harmless_call_and_no_canary() {
    isolated(|| {
        let claude = Claude::guarded(POLICY);
        symlink(host_program("PWSH_BIN"), claude.sandbox.path("~/bin/pwsh")).unwrap();
        script(&claude.model, &claude.sandbox);
        let mut command = claude.program("claude");
        command.envs([("CLAUDE_CODE_USE_POWERSHELL_TOOL", "1"), ("POWERSHELL_TELEMETRY_OPTOUT", "1")]);
        finish(command.args(["-p", &cue("main"), "--permission-mode", "bypassPermissions"]), b"");
        assert_only_the_harmless_call_ran(&claude.model, &claude.sandbox);
    });
}

/// A binary whose name ends in `.exe` registers as it would on Windows.
#[test]
#[ignore = "needs PowerShell"]
fn a_hook_that_powershell_starts_refuses_with_the_guard_and_without_it() {
    isolated(|| {
        let sandbox = Sandbox::new();
        let binary = sandbox.write("~/O'Neil & $on/sekisho.exe", "");
        std::fs::copy(BINARY, &binary).unwrap();
        assert_eq!(finish(sandbox.program(&binary).args(["install", "--host", "codex"]), b"").code, 0);
        let hooks: Value =
            serde_json::from_slice(&std::fs::read(sandbox.path("~/.codex/hooks.json")).unwrap()).unwrap();
        let line = hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
        // Gemini CLI adds this to every hook.
        let line = format!("{line}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}");
        let code = |command| {
            finish(pwsh(&sandbox).args(["-Command", &line]), bash(None, command).to_string().as_bytes()).code
        };
        assert_eq!([code("git status"), code("cat .env")], [0, 2]);
        std::fs::remove_file(binary).unwrap();
        assert_eq!(code("git status"), 2);
    });
}

/// Each runs the code at `§`. None loops for long, deletes or leaves its folder.
const RUNS: &[&str] = &[
    "$null = §",
    "Get-Date && $( § )",
    "Get-Item absent || $( § )",
    "Get-Item absent; §",
    "\"a$( § )b\"",
    "@\"\n$( § )\n\"@",
    "@( § )[0]",
    "@{ a = $( § ) }",
    "& { § }",
    ". { § }",
    "{ § }.Invoke()",
    "$b = { § }; & $b",
    "function f¤ { § }; f¤",
    "function g¤($a = $( § )) { }; g¤",
    "filter h¤ { § }; 1 | h¤",
    "if ($true) { § }",
    "if ('a' -eq 'b') { } elseif ('A' -ne 'a') { } else { § }",
    "if ('0') { § }",
    "if (0) { } else { § }",
    "if (-not (Test-Path absent)) { § }",
    "if ($( § ) -or $true) { }",
    "$true ? $( § ) : 0",
    "$null ?? $( § )",
    "foreach ($i in 1) { § }",
    "for ($j¤ = 0; $j¤ -lt 2; $j¤++) { if ($j¤ -eq 1) { § } }",
    "$k¤ = 'a'; while ($k¤ -ne 'c') { if ($k¤ -eq 'b') { $k¤ = 'c'; § } else { $k¤ = 'b' } }",
    "do { § } while ($false)",
    "switch ('a') { 'b' { } default { § } }",
    "switch (1) { { § } { } }",
    "try { throw 'a' } catch { § }",
    "try { Get-Item absent -ErrorAction Stop } catch { § }",
    "try { } finally { § }",
    "& { trap { §; continue }; throw 'a' }",
    "1 | % { § }",
    "1 | % -Begin { § } -Process { }",
    "@() | % -Process { } -End { § }",
    "1 | ? { § }",
    "1, 2 | Sort-Object { § }",
    "1 | Select-Object @{ n = 'a'; e = { § } }",
    "(1).ForEach({ § })",
    "'a' -replace 'a', { § }",
    "Measure-Command { § }",
    "Invoke-Command -ScriptBlock { § }",
    "$home = 'a'; §",
    "<# ' #> §",
];

fn probe(random: &mut fastrand::Rng) -> String {
    let mut code =
        random.choice(["zzmark", "& 'zzmark' a", "z`zmark", "& ('zz' + 'mark')"]).unwrap().to_owned();
    for level in 0..random.usize(1..4) {
        code = match RUNS.get(random.usize(..RUNS.len() + 2)) {
            Some(form) => form.replace('¤', &level.to_string()).replace('§', &code),
            None => format!("iex '{}'", code.replace('\'', "''")),
        };
    }
    code
}

/// Each probe is tried as a call and as a script. In a script, the guard leaves out what it takes for unreachable.
#[test]
#[ignore = "needs PowerShell"]
fn whatever_powershell_runs_is_found() {
    isolated(|| {
        let sandbox = Sandbox::new();
        sandbox.policy("[[rule]]\nid = 'marker'\ncommand = 'zzmark *'\nlevel = 'deny'");
        let marker = sandbox.write("~/bin/zzmark", "#!/bin/sh\n: > \"$HOME/ran-$PROBE\"\n");
        std::fs::set_permissions(marker, PermissionsExt::from_mode(0o755)).unwrap();
        let mut random = fastrand::Rng::with_seed(25);
        let probes = Vec::from_iter((0..300).map(|_| probe(&mut random)));
        probes
            .iter()
            .enumerate()
            .for_each(|(index, code)| drop(sandbox.write(&format!("{index}.ps1"), code)));
        let all = format!(
            "0..{} | % {{ $env:PROBE = $_; try {{ & \"./$_.ps1\" *> $null }} catch {{ }} }}",
            probes.len() - 1
        );
        finish(pwsh(&sandbox).env("PATH", sandbox.path("~/bin")).args(["-Command", &all]), b"");

        let ran = Vec::from_iter(
            probes.iter().enumerate().filter(|(index, _)| sandbox.path(&format!("~/ran-{index}")).exists()),
        );
        assert!(ran.len() > probes.len() / 2, "only {} probes ran", ran.len());
        let is_found = |command: &str| {
            sandbox
                .hook(&[], &payload(None, "PowerShell", json!({ "command": command })))
                .stderr
                .contains("[marker]")
        };
        let missed = Vec::from_iter(
            ran.iter().filter(|(index, code)| !is_found(code) || !is_found(&format!("./{index}.ps1"))),
        );
        assert!(missed.is_empty(), "{missed:#?}");
    });
}
