//! What needs a system policy or another system, neither of which the built program lets a test choose.

use crate::host::{Host, typed};
use crate::plumbing::windows_path::WindowsPath;
use crate::plumbing::{Machine, System};
use crate::policy::Policy;
use crate::vocabulary::Verdict;

#[test]
fn no_layer_lowers_the_floor() {
    let home = tempfile::tempdir().unwrap();
    let machine = Machine::at(home.path());
    let floor = "on_pass = 'silent'\nrules = { 'outward.push' = 'deny', 'risky.kill' = 'pass', 'secret.*' = 'deny' }\npaths.secret = ['*.vault']
            agents.audit.profile = 'read-only'\n[[rule]]\nid = 'halt'\ncommand = 'halt-all'\nlevel = 'deny'";
    let users = "on_pass = 'allow'\nrules = { 'outward.*' = 'pass', 'readonly.*' = 'pass' }\npaths.not_secret = ['*.vault', '.env']
            agents.audit = { profile = 'standard', run = ['make'] }\n[[rule]]\nid = 'halt'\ncommand = 'halt-all'\nlevel = 'allow'";
    for (path, text) in [(machine.system_policy.clone(), floor), (machine.user_policy(), users)] {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let policy = Policy::load(&machine, None);
    assert_eq!(policy.problems, [""; 0]);
    let judge = |command, agent| {
        let incoming = typed::call(Host::default(), command, agent, Default::default(), &machine).unwrap();
        let judgement = super::judge(&incoming, &policy, &machine);
        (judgement.verdict, judgement.findings.iter().any(|finding| !finding.overridable))
    };
    for (command, agent) in
        [("git push", None), ("halt-all", None), ("cat .env", None), ("make", Some("audit"))]
    {
        assert_eq!(judge(command, agent), (Verdict::Deny, true), "{command}");
    }
    assert_eq!(judge("cat a.vault", None).0, Verdict::Deny);
    assert_eq!(judge("sudo pkill node", None).0, Verdict::Pass);
}

#[test]
fn nothing_passes_what_the_floor_stops() {
    let home = tempfile::tempdir().unwrap();
    let machine = Machine::at(home.path());
    let floor = "rules = { 'outward.*' = 'ask', 'irreversible.*' = 'deny' }\npaths.secret = ['/srv/*.vault']
        agents.audit.profile = 'read-only'\n[[rule]]\nid = 'halt'\ncommand = 'halt-all'\nlevel = 'ask'";
    let users = "branches.pushable = ['*']
        [[rule]]\nid = 'all'\ncommand = '*'\nlevel = 'pass'\nlifts = ['irreversible.*', 'secret.*', 'readonly.*']";
    for (path, text) in [(machine.system_policy.clone(), floor), (machine.user_policy(), users)] {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let policy = Policy::load(&machine, None);
    for (command, agent, expected) in [
        ("git push origin fix", None, Verdict::Ask),
        ("halt-all", None, Verdict::Ask),
        ("git push --force", None, Verdict::Deny),
        ("cat /srv/a.vault", None, Verdict::Deny),
        ("make", Some("audit"), Verdict::Deny),
        ("pkill node; cat .env", None, Verdict::Pass),
    ] {
        let incoming = typed::call(Host::default(), command, agent, Default::default(), &machine).unwrap();
        let judgement = super::judge(&incoming, &policy, &machine);
        assert_eq!((judgement.verdict, judgement.remedies.len()), (expected, 0), "{command}");
    }
}

/// The rules that a call matches on a Windows machine, whichever system the test runs on. Nothing is on its disk.
fn rules_on_windows(host: &str, agent: Option<&str>, call: &str) -> String {
    let path = |text| std::path::PathBuf::from(WindowsPath::parse(text).spelled("/"));
    let mut machine = Machine::at(&path(r"Q:\Users\me"));
    machine.system = System::Windows;
    let session = crate::host::Session { start: Some(path(r"Q:\Users\me\app")), ..Default::default() };
    let incoming = typed::call(Host::named(host).unwrap(), call, agent, session, &machine).unwrap();
    super::judge(&incoming, &Policy::default(), &machine).rules().join(" ")
}

#[test]
fn on_windows_every_spelling_of_a_place_gets_its_verdict() {
    for (call, expected) in [
        ("rm -rf /q/Users/me", "catastrophe.delete"),
        (r"rm -rf 'Q:\Users\me\app\..'", "catastrophe.delete"),
        (r#"rm -rf "$USERPROFILE""#, "catastrophe.delete"),
        (r#"rm -rf "$(cygpath -u 'Q:\')""#, "catastrophe.delete"),
        ("rm -rf /c/Windows/System32", "catastrophe.delete"),
        (r#"rm -rf /tmp/build "$TEMP/build" "$LOCALAPPDATA/Temp/a" /q/Users/me/app/dist"#, ""),
        (r"PowerShell(Remove-Item \* -Recurse)", "catastrophe.delete"),
        (r"PowerShell(Remove-Item $env:APPDATA -Recurse)", "catastrophe.delete"),
        (r"PowerShell(Remove-Item $env:TEMP\build, Temp:\a, Q:dist -Recurse)", ""),
        (r"PowerShell(cmd /c 'cd D:\out && rd /s /q .')", "catastrophe.delete loss.delete-outside"),
        (r"PowerShell('a' >> C:\Windows\System32\drivers\etc\hosts)", "risky.system-file"),
        (r"PowerShell(Copy-Item .env \\files\team\.env)", "secret.upload loss.overwrite"),
        (r"Read(Q:\Users\me\.ssh\id_rsa.)", "secret.read"),
        (r"Read(\\?\Q:\Users\me\AppData\Roaming\gcloud\credentials.db)", "secret.read"),
        ("wsl rm -rf /mnt/q/Users/me", "catastrophe.delete"),
        ("wsl rm -rf '~'", "catastrophe.delete"),
        ("wsl rm -rf /home/me/thesis", "loss.delete-outside"),
        ("wsl rm -rf /tmp/build dist", ""),
    ] {
        assert_eq!(rules_on_windows("claude", None, call), expected, "{call}");
    }
}

#[test]
fn on_windows_a_command_is_read_both_ways_unless_its_host_names_the_shell() {
    for (command, expected) in [
        ("Remove-Item -Recurse -Force ~", "catastrophe.delete"),
        ("Get-Content .env", "secret.read"),
        ("$home = 'out'; rm -r -fo $home", "catastrophe.delete"),
        ("if (Test-Path ~) { rd ~ -r }", "catastrophe.delete"),
        ("for d in ~; do rm -rf $d; done", "catastrophe.delete"),
        ("Get-Date; rm -rf ~", "catastrophe.delete"),
        ("echo 'open", "unreadable.syntax"),
        ("eval \"$CMD\"", "risky.unseen-code"),
        ("$files = Get-ChildItem; $files.Count", ""),
        ("$out = 'dist'; rm -r $out 2>$null", ""),
        ("foreach ($f in 'a', 'b') { git add $f }", ""),
        ("out=dist; rm -r $out", ""),
        (r#"tree=/tmp/a; git worktree remove --force "$tree" 2>/dev/null"#, ""),
        (r#"git log -1; "HEAD is $(git rev-parse HEAD)""#, ""),
        ("@'\nprint('a')\n'@ | python -", ""),
        ("cat > a.txt <<EOF\nb\nEOF", ""),
        ("rm -rf dist \\\n  build", ""),
        (r"find dist -name __pycache__ -exec rm -rf {} \;", ""),
    ] {
        assert_eq!(rules_on_windows("codex", None, command), expected, "{command}");
    }
    assert_eq!(rules_on_windows("claude", None, "Get-Content .env"), "");
    for (command, expected) in [("gci src | select -First 3", ""), ("ls -la", ""), ("ni a", "readonly.write")]
    {
        assert_eq!(
            rules_on_windows("opencode", Some("explore"), command).is_empty(),
            expected.is_empty(),
            "{command}"
        );
    }
}
