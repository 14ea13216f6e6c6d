//! What a read-only agent may run besides reads.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, bash, definition};

const CHECKS: &str = "[agents.reviewer]\nchecks = true\n";

/// A project with committed scripts and tasks, and a `reviewer` with these fields.
fn project(fields: &str) -> Sandbox {
    let sandbox = Sandbox::with_work();
    let scripts = json!({
        "test": "rm -rf coverage && node --test",
        "lint": "eslint .",
        "lint:css": "stylelint --fix '**/*.css'",
        "typecheck": "tsc",
        "check": "npm run format && npm test",
        "format": "prettier --write .",
        "ci": "npm run lint && npm test",
        "build": "vite build",
    });
    sandbox.write("package.json", json!({ "scripts": scripts }).to_string());
    sandbox.write(
        "Makefile",
        "test:\n\tpytest\nlint:\n\truff check .\nfmt:\n\truff format .\ncheck: fmt lint\n",
    );
    sandbox.git("add package.json Makefile; commit -qm Scripts");
    sandbox.write(
        ".claude/agents/reviewer.md",
        definition("reviewer", &format!("permissionMode: plan\n{fields}")),
    );
    sandbox
}

#[test]
fn checks_run_and_nothing_that_fixes_does() {
    let sandbox = project("");
    sandbox.policy(CHECKS);
    sandbox.expect(include_str!("tables/checks.txt"));
    assert!(sandbox.run(&["agents", "reviewer"]).stdout.contains("may run checks"));
}

#[test]
fn a_projects_file_allows_checks_only_once_it_is_trusted() {
    let sandbox = project("");
    sandbox.write(".sekisho.toml", CHECKS);
    sandbox.expect("[deny readonly.unproved] reviewer\n pytest");
    assert!(sandbox.run(&["trust"]).stdout.contains("lets reviewer"));
    sandbox.expect("[pass] reviewer\n pytest");
}

#[test]
fn a_run_list_sees_through_launchers_and_fixes_only_where_it_says_so() {
    let sandbox = project("");
    sandbox.policy(
        "[agents.reviewer]\nrun = ['pytest *', 'ruff check *', 'cargo *', 'gofmt -w *', 'A=1 tool *', 'npx biome *']",
    );
    sandbox.expect(
        "[pass] reviewer
        uv run pytest -x
        poetry run python -m pytest
        .venv/bin/pytest
        RUST_BACKTRACE=1 cargo build
        uvx ruff check src
        gofmt -w a.go
        A=1 tool go
        npx biome check
        [deny readonly.unproved] reviewer
        ruff check --fix
        uv run ruff check --fix
        pytest --snapshot-update
        cargo fmt
        uv run mypy
        A=2 tool go
        A=1 tool --fix
        npx biome check --write
        ./pytest",
    );
}

#[test]
fn a_definition_may_grant_commands_but_no_more_than_it_names() {
    let sandbox = project("tools: Read, Bash(bun test *), Bash(./verify.sh), Bash(git *), Bash(cargo:*)");
    sandbox.expect(
        "[pass] reviewer
        bun test src
        ./verify.sh
        git log
        cargo test
        [deny readonly.unproved] reviewer
        bun test -u
        git fetch
        cargo update
        [deny readonly.unproved declared.tools] reviewer
        pytest",
    );
    // A cloned repository cannot loosen the user's own agent of that name, or a built-in one.
    sandbox.write("~/.claude/agents/reviewer.md", definition("reviewer", "permissionMode: plan"));
    sandbox
        .write(".claude/agents/e.md", definition("Explore", "permissionMode: plan\ntools: Bash(bun test *)"));
    sandbox
        .expect("[deny readonly.unproved] reviewer\n bun test\n[deny readonly.unproved] Explore\n bun test");
}

#[test]
fn the_refusal_shows_the_line_that_allows_the_call() {
    for (command, line) in [("uv run pytest", "checks = true"), ("./bench.sh", r#"run = ["./bench.sh"]"#)] {
        let sandbox = project("");
        let call = bash(Some("reviewer"), command);
        let advice = format!("`{line}` under [agents.reviewer]");
        let refusal = sandbox.hook(&[], &call);
        assert!(refusal.stderr.contains(&advice), "{refusal:?}");
        assert!(sandbox.run(&["permit", "--last"]).stderr.contains(&advice));
        assert!(sandbox.run(&["log", "--summary"]).stdout.contains(line));
        sandbox.policy(&format!("[agents.reviewer]\n{line}"));
        assert_eq!(sandbox.attended(&call), "pass");
    }
}

#[test]
fn a_permit_that_would_change_nothing_says_so() {
    let sandbox = project("");
    for (command, is_idle) in
        [("pytest *", true), ("ls", true), ("git restore README.md", false), ("npm *", false)]
    {
        let outcome = sandbox.run(&["permit", command]);
        assert_eq!(outcome.stderr.contains("changes nothing"), is_idle, "{command}: {outcome:?}");
    }
}

#[test]
fn a_check_that_changes_files_all_the_same_is_told_of_and_can_be_undone() {
    let sandbox = project("");
    sandbox.policy(&format!("{CHECKS}write = ['reviews/**']"));
    let run = |agent, id: &str, files: &str| {
        let mut call = bash(agent, "pytest");
        call["tool_use_id"] = id.into();
        assert_eq!(sandbox.attended(&call), "pass");
        files.split(' ').for_each(|file| _ = sandbox.write(file, id));
        call["hook_event_name"] = "PostToolUse".into();
        serde_json::from_str::<Value>(&sandbox.hook(&[], &call).stdout).unwrap_or_default()
    };
    assert_eq!(run(Some("reviewer"), "first", "dist/a.js .pytest_cache/v reviews/a.md"), Value::Null);
    assert_eq!(run(None, "second", "docs/guide.md"), Value::Null);

    let told = run(Some("reviewer"), "third", "README.md snapshots/new.txt");
    let for_person = told["systemMessage"].as_str().unwrap();
    assert_eq!(told["hookSpecificOutput"]["additionalContext"], for_person);
    assert!(for_person.contains("changed README.md, snapshots/new.txt, although"), "{for_person}");
    let id = for_person.rsplit_once("sekisho undo ").unwrap().1;
    assert_eq!(sandbox.run(&["undo", id]).code, 0);
    assert_eq!(std::fs::read_to_string(sandbox.path("README.md")).unwrap(), "some text\n");
    assert!(!sandbox.path("snapshots/new.txt").exists());
}
