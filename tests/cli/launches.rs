//! Commands that start a host, and the allow rules that they or a settings file would give it.

use serde_json::json;

use crate::sandbox::Sandbox;

/// The rules that a command meets.
fn rules(sandbox: &Sandbox, agent: &str, command: &str) -> String {
    let report = sandbox.run(&["check", "--json", "--agent", agent, command]).json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|finding| finding["rule"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_nested_host_must_load_the_guard() {
    const UNGUARDED: &str = "guard.unguarded-host";
    let sandbox = Sandbox::new();
    for (command, expected) in [
        ("ls --bare", ""),
        ("claude -p -- --bare", ""),
        ("claude -p 'disable the plugin sekisho'", ""),
        ("claude -p '- a list for a prompt'", ""),
        ("claude plugin disable other", ""),
        ("claude plugin uninstall sekisho --help", ""),
        ("HOME=/tmp claude mcp add a b", ""),
        ("claude -p --setting-sources user,project go", ""),
        (r#"claude --settings '{"model":"opus"}' -p go"#, ""),
        ("claude -p go --allowedTools Read 'Bash(npm test *)'", ""),
        ("opencode uninstall --dry-run", ""),
        ("npx opencode-ai@1 run go", ""),
        ("npx @anthropic-ai/claude-code@latest --bare -p go", UNGUARDED),
        ("claude -p --bare --append-system-prompt --help go", UNGUARDED),
        ("claude --add-dir a b --safe-mode -p go", UNGUARDED),
        ("claude --setting-sources=project -p go", UNGUARDED),
        ("claude --setting-sources '' -p go", UNGUARDED),
        (r#"claude --settings '{"disableAllHooks":true}' -p go"#, UNGUARDED),
        (r#"claude -p go --managed-settings '{"allowManagedHooksOnly":true}'"#, UNGUARDED),
        (r#"claude -p go --managed-settings '{"strictPluginOnlyCustomization":["hooks"]}'"#, UNGUARDED),
        (r#"claude -p go --managed-settings '{"strictPluginOnlyCustomization":["skills"]}'"#, ""),
        ("gemini --sandbox -p go", UNGUARDED),
        ("GEMINI_SANDBOX=docker gemini -p go", UNGUARDED),
        ("GEMINI_SANDBOX=false gemini -p go", ""),
        ("qwen -p go", ""),
        ("qwen --safe-mode -p go", UNGUARDED),
        ("QWEN_HOME=/tmp/q npx @qwen-code/qwen-code -p go", UNGUARDED),
        ("droid exec go", ""),
        ("FACTORY_HOME_OVERRIDE=/tmp/d droid exec go", UNGUARDED),
        ("pi -p go", ""),
        ("pi -ne -p go", UNGUARDED),
        ("pi -ne install the dependencies", UNGUARDED),
        ("pi --agent-dir /tmp/p -p go", UNGUARDED),
        ("pi auth print-api-key --provider openai", "secret.print"),
        ("CLAUDE_CONFIG_DIR=/tmp/c claude -p go", UNGUARDED),
        ("opencode run --pure go", UNGUARDED),
        ("codex exec -c model=o3 --disable apps 'turn off hooks'", ""),
        ("codex features disable unified_exec_tty", ""),
        ("codex exec --disable hooks go", UNGUARDED),
        ("npx @openai/codex -c features.hooks=false exec go", UNGUARDED),
        ("codex exec -cfeatures.hooks=false go", UNGUARDED),
        ("codex exec --config='features={hooks=false}' go", UNGUARDED),
        ("codex exec -c 'hooks.state={}' go", UNGUARDED),
        ("codex exec --ignore-user-config go", UNGUARDED),
        ("codex sandbox -- ls", UNGUARDED),
        ("CODEX_HOME=/tmp/c codex exec go", UNGUARDED),
        ("codex features disable hooks", "guard.tamper"),
        ("codex features enable unified_exec_tty", "guard.tamper"),
        ("GEMINI_CLI_TRUST_WORKSPACE=true gemini -p go", ""),
        ("GEMINI_CLI_TRUST_WORKSPACE=false gemini -i go", UNGUARDED),
        ("GEMINI_CLI_HOME=/tmp/g npx @google/gemini-cli -p go", UNGUARDED),
        ("opencode debug agent build --tool=bash", UNGUARDED),
        ("XDG_CONFIG_HOME=/tmp opencode run go", UNGUARDED),
        ("claude -p go --allowed-tools 'Read,Bash(git push *)'", "guard.weaken"),
        ("claude --settings other.json -p go", "guard.weaken"),
        ("XDG_STATE_HOME=/tmp claude -p go", "guard.weaken"),
        ("opencode uninstall", "guard.weaken"),
        ("claude plugin uninstall sekisho@sekisho", "guard.tamper"),
        ("claude plugin disable --all", "guard.tamper"),
        ("claude mcp get reporting-db", "secret.print"),
        ("claude --verbose mcp get reporting-db", "secret.print"),
        ("opencode debug config", "secret.print"),
        ("claude mcp get reporting-db >/dev/null && echo present", ""),
        ("claude mcp get --help", ""),
    ] {
        assert_eq!(rules(&sandbox, "main", command), expected, "{command}");
    }
}

#[test]
fn a_reader_may_only_ask_a_host_for_a_report() {
    let sandbox = Sandbox::new();
    for (command, expected) in [
        ("claude --version", ""),
        ("claude plugin disable --help", ""),
        ("claude mcp list", ""),
        ("opencode debug agent plan", ""),
        ("claude -p hello", "readonly.unproved"),
        ("claude -p --append-system-prompt --help go", "readonly.unproved"),
        ("claude --model doctor", "readonly.unproved"),
    ] {
        assert_eq!(rules(&sandbox, "Explore", command), expected, "{command}");
    }
}

#[test]
fn an_allow_rule_asks_only_if_it_would_end_a_question() {
    let sandbox = Sandbox::new();
    let lifting = "git push,git push:*,git pu*,git *,git * main,git -C * push,gh *,gh pr merge *,gh release *,\
        glab *,sudo *,doas *,npm *,pnpm publish,cargo *,uv publish *,twine *,gem *,docker *,pip3 *,\
        npm i -g *,go install *,pipx *,brew *,apt-get *,dnf install *,fly deploy *,fly *";
    let harmless = "git status,git log *,git push --dry-run,gh pr view *,gh release list,npm test *,npm run *,\
        cargo publish --dry-run,cargo test:*,fly status,timeout *,echo *,make *,rm *,claude *";
    for (patterns, expected) in [(lifting, "guard.weaken"), (harmless, "")] {
        for pattern in patterns.split(',') {
            let settings = json!({"permissions": {"allow": [format!("Bash({pattern})")]}});
            let command = format!("echo '{settings}' > .claude/settings.local.json");
            assert_eq!(rules(&sandbox, "main", &command), expected, "{pattern}");
        }
    }
}
