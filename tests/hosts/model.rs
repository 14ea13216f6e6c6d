//! A scripted model behind the Messages, Chat Completions, Responses and Gemini APIs, on the loopback.
//!
//! Every agent plays the part that its first prompt names. A part is a queue of turns, and goes on
//! where it left off when its agent is resumed.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

pub enum Turn {
    Say(String),
    Call(String, Value),
    /// Decides from all that the agent has been told. With no turn yet, it says "waiting" and stays next.
    React(Box<Reaction>),
}

type Reaction = dyn Fn(&str) -> Option<Turn> + Send;

pub fn say(text: &str) -> Turn {
    Turn::Say(text.into())
}

pub fn call(tool: &str, input: Value) -> Turn {
    Turn::Call(tool.into(), input)
}

pub fn react(reaction: impl Fn(&str) -> Option<Turn> + Send + 'static) -> Turn {
    Turn::React(Box::new(reaction))
}

/// The prompt that makes an agent play `part`.
pub fn cue(part: &str) -> String {
    format!("Play <part>{part}</part>.")
}

#[derive(Default)]
struct Stage {
    parts: HashMap<String, VecDeque<Turn>>,
    heard: HashMap<String, String>,
    replies: usize,
}

pub struct Model {
    pub url: String,
    stage: Arc<Mutex<Stage>>,
}

impl Model {
    pub fn start() -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let model = Self { url: format!("http://{}", server.server_addr()), stage: Arc::default() };
        let stage = Arc::clone(&model.stage);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let kind = Header::from_bytes("Content-Type", "text/event-stream").unwrap();
                let events = |text| Response::from_string(text).with_header(kind);
                let response = match request.url().split('?').next() {
                    Some("/v1/messages") => events(stage.lock().unwrap().stream(&body)),
                    Some("/v1/chat/completions") => events(stage.lock().unwrap().chat(&body)),
                    Some("/v1/responses") => events(stage.lock().unwrap().responses(&body)),
                    Some(path) if path.ends_with(":streamGenerateContent") => {
                        events(stage.lock().unwrap().gemini(&body))
                    }
                    _ => Response::from_string("{}").with_status_code(404),
                };
                let _ = request.respond(response);
            }
        });
        model
    }

    /// Adds turns to a part. Past its last turn, an agent says "done".
    pub fn script(&self, part: &str, turns: impl IntoIterator<Item = Turn>) {
        self.stage.lock().unwrap().parts.entry(part.into()).or_default().extend(turns);
    }

    /// All that the agent had been told at its latest turn: prompts, tool results and hooks' context.
    pub fn heard(&self, part: &str) -> String {
        self.stage.lock().unwrap().heard.get(part).cloned().unwrap_or_default()
    }

    #[track_caller]
    pub fn assert_heard(&self, part: &str, text: &str) {
        let heard = self.heard(part);
        assert!(heard.contains(text), "{part} was never told {text:?}, only:\n{heard}");
    }
}

impl Stage {
    fn stream(&mut self, request: &Value) -> String {
        self.replies += 1;
        let (block, delta, stop) = match self.turn(request) {
            Turn::Say(text) => {
                (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
            }
            Turn::Call(name, input) => (
                json!({"type": "tool_use", "id": format!("toolu_{:04}", self.replies), "name": name, "input": {}}),
                json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                "tool_use",
            ),
            Turn::React(_) => panic!("a reaction must end in words or a call"),
        };
        let usage = json!({"input_tokens": 1, "output_tokens": 1});
        let message = json!({
            "id": format!("msg_{:04}", self.replies), "type": "message", "role": "assistant",
            "model": request["model"], "content": [], "usage": usage,
        });
        [
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
            json!({"type": "message_stop"}),
        ]
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
        .concat()
    }

    fn chat(&mut self, request: &Value) -> String {
        self.replies += 1;
        let (mut delta, stop) = match self.turn(request) {
            Turn::Say(text) => (json!({"content": text}), "stop"),
            Turn::Call(name, input) => {
                let function = json!({"name": name, "arguments": input.to_string()});
                let id = format!("call_{:04}", self.replies);
                (
                    json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}),
                    "tool_calls",
                )
            }
            Turn::React(_) => panic!("a reaction must end in words or a call"),
        };
        delta["role"] = "assistant".into();
        let chunk = json!({
            "id": format!("chat_{:04}", self.replies), "object": "chat.completion.chunk", "created": 1,
            "model": request["model"], "choices": [{"index": 0, "delta": delta, "finish_reason": stop}],
        });
        format!("data: {chunk}\n\ndata: [DONE]\n\n")
    }

    /// A tool's name may start with `namespace/`, and text for its input makes a freeform call.
    fn responses(&mut self, request: &Value) -> String {
        self.replies += 1;
        let items = request["input"].as_array().into_iter().flatten();
        let messages = Vec::from_iter(items.map(|item| item.get("output").unwrap_or(item)));
        let item = match self.turn(&json!({"messages": messages, "tools": request["tools"]})) {
            Turn::Say(text) => {
                json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
            }
            Turn::Call(name, input) => {
                let (namespace, name) =
                    name.split_once('/').map_or((None, &*name), |(space, name)| (Some(space), name));
                let mut item = match input {
                    Value::String(text) => json!({"type": "custom_tool_call", "input": text}),
                    _ => {
                        json!({"type": "function_call", "namespace": namespace, "arguments": input.to_string()})
                    }
                };
                (item["name"], item["call_id"]) = (name.into(), format!("call_{:04}", self.replies).into());
                item
            }
            Turn::React(_) => panic!("a reaction must end in words or a call"),
        };
        [
            json!({"type": "response.created", "response": {"id": "r"}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": "r"}}),
        ]
        .map(|event| format!("data: {event}\n\n"))
        .concat()
    }

    fn gemini(&mut self, request: &Value) -> String {
        self.replies += 1;
        let told = request["contents"].as_array().into_iter().flatten().filter(|it| it["role"] == "user");
        let parts = told.flat_map(|content| content["parts"].as_array().into_iter().flatten());
        let messages =
            parts.map(|part| part.get("functionResponse").map_or(part.clone(), |it| it.to_string().into()));
        let part = match self.turn(&json!({"messages": Vec::from_iter(messages), "tools": request["tools"]}))
        {
            Turn::Say(text) => json!({ "text": text }),
            Turn::Call(name, args) => {
                json!({"functionCall": {"id": format!("call_{:04}", self.replies), "name": name, "args": args}})
            }
            Turn::React(_) => panic!("a reaction must end in words or a call"),
        };
        let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
        format!("data: {}\n\n", json!({ "candidates": [candidate] }))
    }

    fn turn(&mut self, request: &Value) -> Turn {
        let messages = request["messages"].as_array().into_iter().flatten();
        let heard: String = messages.filter(|message| message["role"] != "assistant").map(words).collect();
        // A request without tools, or with one that must be called, is the host's own, such as for a title.
        let is_agent = request["tools"].as_array().is_some_and(|tools| !tools.is_empty())
            && request["tool_choice"]["function"].is_null();
        let Some(part) = between(&heard, "<part>", "</part>").filter(|_| is_agent) else { return say("ok") };
        self.heard.insert(part.into(), heard.clone());
        let turns = self.parts.entry(part.into()).or_default();
        match turns.pop_front() {
            Some(Turn::React(reaction)) => reaction(&heard).unwrap_or_else(|| {
                turns.push_front(Turn::React(reaction));
                say("waiting")
            }),
            Some(turn) => turn,
            None => say("done"),
        }
    }
}

fn words(content: &Value) -> String {
    match content {
        Value::String(text) => format!("{text}\n"),
        Value::Array(blocks) => blocks.iter().map(words).collect(),
        Value::Object(block) => block.get("text").or(block.get("content")).map(words).unwrap_or_default(),
        _ => String::new(),
    }
}

/// The text from the first `open` to the next `close`.
pub fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}
