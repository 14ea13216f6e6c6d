//! What needs a system policy, whose place the built program lets no test change.

use crate::host::{Host, typed};
use crate::plumbing::Machine;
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
