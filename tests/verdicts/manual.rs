//! The examples in the README and the manual work as they are printed.

use std::path::Path;

use crate::sandbox::{BINARY, Sandbox, finish};

fn page(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Runs each `$ command`. Its output must be the lines below it, in which `…` stands for the rest.
fn assert_sessions(sandbox: &Sandbox, page: &str) {
    let path = format!("{}:/usr/bin:/bin", Path::new(BINARY).parent().unwrap().display());
    let sessions = blocks(page, "console").collect::<Vec<_>>().join("\n");
    assert!(sessions.starts_with("$ "));
    for step in sessions[2..].replace("/tmp/", "$HOME/").split("\n$ ") {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        let output = finish(sandbox.program("bash").env("PATH", &path).args(["-c", command]), b"").stdout;
        let holds = expected
            .split_once('…')
            .map_or(output.trim() == expected.trim(), |(start, _)| output.starts_with(start));
        assert!(holds, "{command}\nprinted {output}");
    }
}

#[test]
fn the_readme() {
    let (readme, sandbox) = (page("README.md"), Sandbox::with_work());
    assert_sessions(&sandbox, &readme);
    let answer =
        sandbox.hook(&["--session", "attended"], &crate::sandbox::bash(None, "git checkout .")).json();
    assert_eq!(
        answer["hookSpecificOutput"]["permissionDecisionReason"],
        blocks(&readme, "text").nth(1).unwrap().trim()
    );
}

#[test]
fn the_ci_example() {
    let (page, sandbox) = (page("docs/ci.md"), Sandbox::new());
    sandbox.write(".sekisho.toml", blocks(&page, "toml").next().unwrap());
    sandbox.write("guard-cases.jsonl", blocks(&page, "jsonl").next().unwrap());
    assert_sessions(&sandbox, &page);
}

#[test]
fn the_team_example() {
    let (page, sandbox) = (page("docs/teams.md"), Sandbox::new());
    sandbox.write("~/.claude/settings.json", "{}");
    sandbox.write(".sekisho.toml", blocks(&page, "toml").next().unwrap());
    sandbox.write("guard-cases.jsonl", blocks(&page, "jsonl").next().unwrap());
    assert_sessions(&sandbox, &page);
}

/// The recipes for a job run with the team's policy, trusted or not. A stand-in for Claude Code has one call deferred.
#[test]
fn the_ci_recipes_run_with_the_teams_policy() {
    let ci = page("docs/ci.md");
    let sandbox = Sandbox::with_work();
    sandbox.write(".sekisho.toml", blocks(&page("docs/teams.md"), "toml").next().unwrap());
    sandbox.write("~/.claude/projects/session-1.jsonl", "");
    let mut call = crate::sandbox::bash(None, "npm publish");
    call["cwd"] = sandbox.project.to_str().into();
    call["tool_use_id"] = "toolu_1".into();
    let stand_in = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec echo 2.1.358\n\
        echo '{call}' | sekisho hook --session headless >>~/answers\necho session-1\n"
    );
    for (name, text) in [("claude", stand_in.as_str()), ("jq", "#!/bin/sh\nexec cat\n")] {
        let program = sandbox.write(&format!("~/bin/{name}"), text);
        std::fs::set_permissions(program, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }
    let path = format!(
        "{}:{}:/usr/bin:/bin",
        sandbox.path("~/bin").display(),
        Path::new(BINARY).parent().unwrap().display()
    );
    let run = |script: &str, args: &[&str]| {
        let outcome =
            finish(sandbox.program("bash").env("PATH", &path).args(["-ec", script, "job"]).args(args), b"");
        assert_eq!(outcome.code, 0, "{script}\n{outcome:?}");
    };
    let jobs = Vec::from_iter(blocks(&ci, "bash"));
    run(jobs[0], &["Publish it"]);
    run(jobs[1], &["approve", "req-001-r0"]);
    let answers = std::fs::read_to_string(sandbox.path("~/answers")).unwrap();
    assert!(answers.contains("\"defer\"") && answers.contains("\"allow\""), "{answers}");
    blocks(&ci, "sh").for_each(|recipe| run(recipe, &[]));
}

#[test]
fn every_policy_is_valid_and_holds_its_examples() {
    let (pages, sandbox) = (["README.md", "docs/policy.md", "docs/approvals.md"].map(page), Sandbox::new());
    let policies: Vec<&str> = pages.iter().flat_map(|page| blocks(page, "toml")).collect();
    assert!(policies.len() >= 3);
    for policy in policies {
        sandbox.write(".sekisho.toml", policy);
        let outcome = sandbox.run(&["test"]);
        assert_eq!(outcome.code, 0, "{policy}\n{outcome:?}");
    }
}

/// Each recipe is a policy and then calls with their verdicts.
#[test]
fn the_policy_recipes() {
    let page = page("docs/policy.md");
    let recipes = Vec::from_iter(page.split("\n## Every key").next().unwrap().split("\n### ").skip(1));
    assert_eq!(recipes.len(), 4);
    for recipe in recipes {
        let sandbox = Sandbox::with_work();
        sandbox.policy(blocks(recipe, "toml").next().unwrap());
        assert_eq!(sandbox.run(&["test"]).stderr, "");
        for line in blocks(recipe, "sh").flat_map(str::lines) {
            let words = shell_words::split(line).unwrap();
            let outcome = sandbox.run(&Vec::from_iter(words[1..].iter().map(String::as_str)));
            let code = ["# ask", "# deny"].iter().position(|it| line.ends_with(it)).map_or(0, |at| at + 1);
            assert!(outcome.code == code as i32 && outcome.stderr.is_empty(), "{line}: {outcome:?}");
        }
    }
}
