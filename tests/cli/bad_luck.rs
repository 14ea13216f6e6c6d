//! Damaged state, tight limits and odd names change no verdict.

use std::fs;

use crate::sandbox::{BINARY, Sandbox, bash, finish};

const RULE: &str = "[[rule]]\nid = 'no-prod'\ncommand = 'make deploy *'\nlevel = 'deny'\n";

#[test]
fn a_parsed_policy_that_is_damaged_anywhere_is_not_used() {
    let sandbox = Sandbox::new();
    sandbox.policy(RULE);
    assert_eq!(sandbox.attended(&bash(None, "ls")), "pass");
    let parsed =
        fs::read_dir(sandbox.path("~/.local/state/sekisho/parsed")).unwrap().map(|it| it.unwrap().path());
    let file = parsed.into_iter().find(|file| file.extension().is_none()).unwrap();
    let whole = fs::read(&file).unwrap();
    for kept in (0..whole.len()).step_by(7) {
        fs::write(&file, [&whole[..kept], &vec![0; whole.len() - kept]].concat()).unwrap();
        assert_eq!(sandbox.run(&["check", "make deploy"]).code, 2, "zeroed from {kept}");
    }
}

#[test]
fn any_space_in_a_rule_is_a_space() {
    let sandbox = Sandbox::new();
    for space in ["\u{a0}", "\u{3000}", "\u{202f}"] {
        sandbox.policy(&RULE.replace("make ", &format!("make{space}")));
        assert!(sandbox.run(&["check", "make deploy"]).stdout.contains("[no-prod]"), "{space:?}");
    }
}

#[test]
fn a_tight_limit_on_files_or_the_stack_ends_in_an_answer() {
    let nested = format!("{}rm -rf ~{}", "echo $(".repeat(60), ")".repeat(60));
    for (limit, command, wanted) in [("-f 0", "rm -rf ~", 2), ("-f 0", "make", 0), ("-s 256", &nested, 2)] {
        let sandbox = Sandbox::new();
        sandbox.write("notes.md", "work\n");
        let call = bash(None, command).to_string().replace("/home/user", sandbox.home.to_str().unwrap());
        let mut shell = sandbox.program("sh");
        shell.args(["-c", &format!("ulimit {limit}; exec \"$0\" hook"), BINARY]).env("TMPDIR", &sandbox.home);
        assert_eq!(finish(&mut shell, call.as_bytes()).code, wanted, "ulimit {limit}");
    }
}

#[test]
fn a_long_chain_of_assignments_is_within_the_budget() {
    let chain = Vec::from_iter((0..1_600).map(|number| format!("v{number}=x"))).join(" && ");
    assert_eq!(Sandbox::new().run(&["check", &chain]).code, 0);
}

#[test]
fn signs_of_a_pattern_in_a_folders_name_are_only_text() {
    let mut sandbox = Sandbox::new();
    sandbox.project = sandbox.home.join("app[1] *new?");
    sandbox.write("dist/a.js", "output\n");
    sandbox.write("notes/plan.md", "work\n");
    assert_eq!(sandbox.run(&["check", "rm -rf \"$PWD\"/dist/*"]).code, 0);
    assert!(
        sandbox.run(&["check", "rm -rf \"$PWD\"/notes/*"]).stdout.contains("notes/plan.md, which git cannot")
    );
}

#[test]
fn the_log_holds_no_line_of_a_heredoc() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.attended(&bash(None, "ssh prod <<'E'\ncd /srv\nsudo ./setup admin hunter2\nE")),
        "ask"
    );
    let log = fs::read_to_string(sandbox.path("~/.local/state/sekisho/log.jsonl")).unwrap();
    assert!(log.contains("outward.sudo") && !log.contains("hunter2"), "{log}");
}
