//! How a host's events are read and answered. Most hosts copy Claude Code and rename things, so a host states
//! only where it differs from [`Protocol::USUAL`].

mod action;
mod approvals;
mod events;
pub mod fields;
mod news;
mod patch;
mod payload;
pub mod replies;
pub mod tools;
mod usual_tools;

use anyhow::Result;
use serde_json::Value;

use super::{Incoming, Session};
use crate::plumbing::{Machine, Names};

pub use action::McpNames;
pub use approvals::{Approvals, Form};
pub use events::Event;
pub use news::News;
pub use payload::Keys;
pub use replies::Replies;
pub use tools::{Tool, ToolCall};

pub struct Protocol {
    /// Whether a payload is this host's, judged by its fields alone. The payload may be cut short.
    pub claims: fn(&Value) -> bool,
    /// The hosts, besides Claude Code, whose registration this host also runs. Grok Build runs Cursor's.
    pub borrows_from: Names<'static>,
    pub keys: Keys,
    /// The variable in which the host names the folder that it started in, such as `CLAUDE_PROJECT_DIR`.
    pub project_variable: Option<&'static str>,
    /// The events whose names are not the usual ones in `events.rs`. Spaces separate the names in a row.
    pub events: &'static [(&'static str, Event)],
    /// Spaces separate the names in a row, and `*` stands for any text. The first row that matches decides.
    pub tools: &'static [(&'static str, Tool)],
    pub mcp: McpNames,
    pub replies: Replies,
    pub approvals: Approvals,
    pub quirks: Quirks,
}

/// Functions for what the data above cannot say. Each does nothing by default.
pub struct Quirks {
    /// Names the event where its name is missing or misleads. Copilot CLI's own payloads name none.
    pub event: fn(&Value) -> Option<Event>,
    /// Finds the tool and its arguments where the keys do not. Cursor's `beforeShellExecution` names no tool.
    pub tool: fn(&Value) -> Option<(&str, &Value)>,
    /// Corrects the session that the keys gave.
    pub session: fn(&mut Session, &Value, &Machine),
    /// Finds the prompt that a session was started with, if the host will send no event for that prompt.
    pub first_prompt: fn(&Machine) -> Option<String>,
    /// Turns a call's result into one whose texts are JSON strings. Grok Build sends some as lists of bytes.
    pub result: fn(&Value) -> Option<Value>,
    /// Corrects the call and the caller that the keys gave.
    pub call: fn(&mut Incoming, &Value, &Machine) -> Result<()>,
}

impl Protocol {
    /// The defaults, for the fields that a host leaves out.
    pub const USUAL: Self = Self {
        claims: |_| false,
        borrows_from: Names(""),
        keys: Keys::USUAL,
        project_variable: None,
        events: &[],
        tools: &[],
        mcp: McpNames::OnlyUsual,
        replies: Replies::USUAL,
        approvals: Approvals::BY_REQUEST,
        quirks: Quirks::NONE,
    };
}

impl Quirks {
    pub const NONE: Self = Self {
        event: |_| None,
        tool: |_| None,
        session: |_, _, _| {},
        first_prompt: |_| None,
        result: |_| None,
        call: |_, _, _| Ok(()),
    };
}
