//! A call as people type it for `check` and in examples: a command, or a tool as in `Read(.env)`.

use serde_json::{Value, json};

/// The payload for it, from the main agent or from a subagent of the given type.
pub fn payload(text: &str, agent: Option<&str>) -> Value {
    let is_tool = |name: &str| {
        let is_plain = name.chars().all(|next| next.is_ascii_alphanumeric() || "_-".contains(next));
        is_plain && (name.starts_with("mcp__") || name.starts_with(|first: char| first.is_ascii_uppercase()))
    };
    let named = text
        .strip_suffix(')')
        .and_then(|text| text.split_once('('))
        .filter(|(tool, rest)| is_tool(tool) && !rest.starts_with(')'));
    let (tool, argument) = named
        .or(Some((text, "")).filter(|_| text.starts_with("mcp__") && is_tool(text)))
        .unwrap_or(("Bash", text));
    let key = match tool {
        "Read" | "Write" | "Edit" => "file_path",
        "NotebookEdit" => "notebook_path",
        "Grep" | "Glob" => "path",
        "Agent" | "Task" => "subagent_type",
        "Bash" | "PowerShell" | "Monitor" => "command",
        _ => "query",
    };
    let mut input = json!({ key: argument });
    match tool {
        "Edit" => (input["old_string"], input["new_string"]) = ("".into(), "".into()),
        "Grep" => input["output_mode"] = "content".into(),
        _ => {}
    }
    with_input(tool, input, agent)
}

pub fn with_input(tool: &str, input: Value, agent: Option<&str>) -> Value {
    let mut payload = json!({ "tool_name": tool, "tool_input": input });
    if let Some(kind) = agent.filter(|&kind| kind != "main") {
        (payload["agent_id"], payload["agent_type"]) = ("a0000000000000000".into(), kind.into());
    }
    payload
}

/// Takes out of a payload all that ties it to one machine: its folder becomes `project`.
pub fn detached(payload: &Value, project: &str) -> Value {
    fn rebase(value: &mut Value, from: &str, to: &str) {
        match value {
            Value::String(text) => *text = text.replace(from, to),
            Value::Array(items) => items.iter_mut().for_each(|item| rebase(item, from, to)),
            Value::Object(fields) => fields.values_mut().for_each(|field| rebase(field, from, to)),
            _ => {}
        }
    }
    let mut payload = payload.clone();
    let Some(fields) = payload.as_object_mut() else { return payload };
    fields.remove("transcript_path");
    if let Some(Value::String(cwd)) = fields.remove("cwd")
        && !cwd.trim_end_matches('/').is_empty()
    {
        rebase(&mut payload, cwd.trim_end_matches('/'), project);
    }
    payload
}
