//! The examples in the README and the manual work as they are printed, their links lead somewhere, and they leave out
//! no policy key.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::sandbox::{BINARY, Sandbox, finish};

fn page(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// The text from `## heading` to the next heading of that rank.
fn section<'a>(page: &'a str, heading: &str) -> &'a str {
    page.split("\n## ").find(|section| section.starts_with(heading)).unwrap()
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
fn the_powershell_example() {
    assert_sessions(&Sandbox::new(), &page("docs/rules.md"));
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
    let teams = page("docs/teams.md");
    let ci = section(&teams, "Guarding an agent in a job");
    let sandbox = Sandbox::with_work();
    sandbox.write(".sekisho.toml", blocks(&teams, "toml").next().unwrap());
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
    let jobs = Vec::from_iter(blocks(ci, "bash"));
    run(jobs[0], &["Publish it"]);
    run(jobs[1], &["approve", "req-001-r0"]);
    let answers = std::fs::read_to_string(sandbox.path("~/answers")).unwrap();
    assert!(answers.contains("\"defer\"") && answers.contains("\"allow\""), "{answers}");
    blocks(ci, "sh").for_each(|recipe| run(recipe, &[]));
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
    let recipes = Vec::from_iter(section(&page, "Recipes").split("\n### ").skip(1));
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

/// The keys below `schema` that none of `values` sets, such as `keep.days`. One `[[rule]]` that sets a key is enough.
fn unset_keys(schema: &Value, values: &[&Value]) -> Vec<String> {
    let mut unset = Vec::new();
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        let set = Vec::from_iter(values.iter().filter_map(|value| value.get(key)));
        if set.is_empty() {
            unset.push(key.clone());
        }
        unset.extend(unset_keys(inner, &set).iter().map(|below| format!("{key}.{below}")));
    }
    if let Some(item) = schema.get("items") {
        let items = values.iter().filter_map(|value| value.as_array()).flatten();
        unset.extend(unset_keys(item, &Vec::from_iter(items)));
    }
    // A table whose names are the user's, such as `[agents]`.
    if let Some(entry) = schema.get("additionalProperties") {
        let entries = values.iter().filter_map(|value| value.as_object()).flat_map(|table| table.values());
        unset.extend(unset_keys(entry, &Vec::from_iter(entries)));
    }
    unset
}

/// The schema is generated from the policy's types, so a new key cannot be missing from it.
fn keys_missing_from(policy: &str) -> Vec<String> {
    let schema = serde_json::from_str(&page("schema/policy.schema.json")).unwrap();
    unset_keys(&schema, &[&toml::from_str(policy).unwrap()])
}

#[test]
fn the_policy_page_lists_every_key() {
    let page = page("docs/policy.md");
    let example = blocks(section(&page, "Every key"), "toml").next().unwrap();
    assert_eq!(keys_missing_from(example), [""; 0]);

    let with_gaps =
        example.replace("\ndays =", "\n#").replace("\nlifts =", "\n#").replace("\nchecks =", "\n#");
    assert_eq!(keys_missing_from(&with_gaps), ["keep.days", "rule.lifts", "agents.checks"]);
}

#[test]
fn the_starters_list_every_key() {
    for (args, file) in
        [(&["init"][..], ".sekisho.toml"), (&["init", "--user"], "~/.config/sekisho/policy.toml")]
    {
        let sandbox = Sandbox::new();
        assert_eq!(sandbox.run(args).code, 0);
        let starter = std::fs::read_to_string(sandbox.path(file)).unwrap();
        let lines = starter.lines().map(|line| line.trim_start_matches("# "));
        let settings = Vec::from_iter(lines.filter(|line| line.contains(" = ") || line.starts_with('[')));
        assert_eq!(keys_missing_from(&settings.join("\n")), [""; 0], "{file}");
    }
}

/// GitHub's anchors: ``## `[agents.NAME]` `` has `agentsname`, and `## On macOS` has `on-macos`.
fn anchors(page: &str) -> BTreeSet<String> {
    let prose = page.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches(['#', ' ']));
    let is_dropped = |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter);
    headings.map(|heading| heading.to_lowercase().replace(is_dropped, "").replace(' ', "-")).collect()
}

#[test]
fn every_link_leads_to_a_heading_and_the_readme_links_to_every_page() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = root.join("docs").read_dir().unwrap();
    let manual = Vec::from_iter(files.map(|file| format!("docs/{}", file.unwrap().file_name().display())));
    for name in &manual {
        assert!(page("README.md").contains(&format!("]({name})")), "{name} is not in the README");
    }
    for name in manual.iter().map(String::as_str).chain(["README.md", "CHANGELOG.md"]) {
        let text = page(name);
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { root.join(name) } else { root.join(name).with_file_name(file) };
            let linked = std::fs::read_to_string(target).unwrap_or_else(|_| panic!("{name}: no file {link}"));
            assert!(anchor.is_empty() || anchors(&linked).contains(anchor), "{name}: no heading {link}");
        }
    }
}
