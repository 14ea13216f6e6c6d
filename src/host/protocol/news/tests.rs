use serde_json::json;

use super::*;
use crate::host::answer::Answer;

fn capture(name: &str) -> Value {
    let file = format!("{}/tests/captures/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

/// The host as the hook finds it. Copilot's Claude-like form comes through Claude Code's registration.
fn sender(name: &str, payload: &Value) -> Host {
    let word = if name.contains("claude") { "claude" } else { name.split('/').next().unwrap() };
    Host::named(word).unwrap().sender(payload, &Machine::blank())
}

#[test]
fn each_captured_event_is_known_and_only_a_person_has_a_prompt() {
    use Event::*;
    let typed = Some("Follow SCRIPT<main>.");
    for (name, event, prompt) in [
        ("claude-code/session-start-headless", SessionStarted, None),
        ("claude-code/user-prompt-submit-task-notification", TurnStarted, None),
        ("claude-code/subagent-stop", SubagentEnded, None),
        ("codex/event-session-start", SessionStarted, None),
        ("codex/event-prompt", TurnStarted, typed),
        ("codex/event-prompt-of-subagent", News, None),
        ("codex/event-subagent-stop", SubagentEnded, None),
        ("codex/event-stop", TurnEnded, None),
        ("codex/event-session-end", TurnEnded, None),
        ("gemini/event-session-start", SessionStarted, None),
        ("gemini/event-prompt", TurnStarted, typed),
        ("gemini/event-stop", TurnEnded, None),
        ("gemini/event-session-end", TurnEnded, None),
        ("qwen/event-session-start", SessionStarted, None),
        ("qwen/event-prompt", TurnStarted, typed),
        ("qwen/event-prompt-after-tool", News, None),
        ("qwen/event-failure", Finished, None),
        ("qwen/event-subagent-stop", SubagentEnded, None),
        ("qwen/event-stop", TurnEnded, None),
        ("droid/event-session-start", SessionStarted, None),
        ("droid/event-stop", TurnEnded, None),
        ("grok/event-prompt", TurnStarted, typed),
        ("grok/event-prompt-of-subagent", News, None),
        ("grok/event-session-end-of-subagent", News, None),
        ("grok/event-stop", TurnEnded, None),
        ("copilot/event-session-start", SessionStarted, None),
        ("copilot/event-prompt", TurnStarted, typed),
        ("copilot/event-prompt-of-subagent", News, None),
        ("copilot/event-failure", Finished, None),
        ("copilot/event-stop-of-subagent", News, None),
        ("copilot/event-subagent-stop", SubagentEnded, None),
        ("copilot/event-stop", TurnEnded, None),
        ("copilot/event-session-end", TurnEnded, None),
        ("copilot/claude-form-session-start", SessionStarted, None),
        ("copilot/claude-form-prompt", TurnStarted, typed),
        ("copilot/claude-form-prompt-subagent", News, None),
        ("copilot/claude-form-stop-of-subagent", News, None),
        ("copilot/claude-form-subagent-stop", SubagentEnded, None),
        ("copilot/claude-form-stop", TurnEnded, None),
        ("copilot/claude-form-session-end", TurnEnded, None),
    ] {
        let payload = capture(name);
        let host = sender(name, &payload);
        assert!(name.starts_with(host.word()), "{name} was taken for {host:?}'s");
        assert_eq!(host.event(&payload), event, "{name}");
        let takes_context = matches!(event, SessionStarted | TurnStarted) && host.word() != "grok";
        assert_eq!(host.brief(&payload, "hello").is_some(), takes_context, "{name}");
        assert_eq!(host.reply(&payload, &Answer::Pass, &["hello".into()]).code, 0, "{name}");

        let news = host.news(&payload, &Machine::blank());
        assert_eq!(news.is_some(), event.is_about_turn(), "{name}");
        let Some(news) = news else { continue };
        assert_eq!(news.prompt.as_deref(), prompt, "{name}");
        assert_eq!(news.agent_id.is_some(), event == SubagentEnded, "{name}");
        assert_eq!(news.session.start, Some("/home/user/project".into()), "{name}");
        assert!(news.session.id.is_some(), "{name}");
    }
}

#[test]
fn a_turn_has_the_session_of_its_calls() {
    let machine = Machine::blank();
    let cursor = json!({"conversation_id": "s", "workspace_roots": ["/p"], "cwd": ""});
    let grok = json!({"sessionId": "s", "workspaceRoot": "/p", "cwd": "/p"});
    let opencode = json!({"root_session": "s", "directory": "/p"});
    let copilot = json!({"sessionId": "s", "cwd": "/p"});
    let of_subagent = json!({"toolName": "glob", "sessionId": "a", "agentId": "a", "parentAgentId": "s"});
    for (word, common, event, call) in [
        ("cursor", cursor, json!({"hook_event_name": "beforeSubmitPrompt"}), json!({"tool_name": "List"})),
        ("grok", grok, json!({"hookEventName": "user_prompt_submit"}), json!({"toolName": "list_dir"})),
        ("opencode", opencode, json!({"event": "turn-start"}), json!({"input": {"tool": "glob"}})),
        ("copilot", copilot, json!({}), of_subagent),
    ] {
        let with_common = |own: Value| {
            let fields = [&common, &own].map(|part| part.as_object().unwrap().clone());
            Value::Object(fields.into_iter().flatten().collect())
        };
        let host = Host::named(word).unwrap();
        let mut event = with_common(event);
        event["prompt"] = "Tidy up".into();
        let news = host.news(&event, &machine).unwrap();
        let session = host.read(&with_common(call), &machine).unwrap().session;
        assert_eq!((news.session.id, news.session.start), (session.id, session.start), "{word}");
        assert_eq!((news.prompt.as_deref(), news.cwd), (Some("Tidy up"), Some("/p".into())), "{word}");
    }
}
