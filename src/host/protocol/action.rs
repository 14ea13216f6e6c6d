//! Finds out which kind of tool a name stands for: an MCP tool, one in the host's table, or one that only looks usual.

use anyhow::Result;
use serde_json::Value;

use super::fields::{Fields, has};
use super::tools::{Tool, ToolCall};
use super::usual_tools;
use crate::host::{Host, Incoming, Session};
use crate::plumbing::{Machine, Names, System, json};
use crate::vocabulary::Action;

/// How a host names the tool `save` of the MCP server `notes`. Every host may also name it `mcp__notes__save`.
#[derive(Clone, Copy)]
pub enum McpNames {
    OnlyUsual,
    /// A prefix, the server, an underscore and the tool, such as `mcp_notes_save`.
    ServerAfter(&'static str),
    /// A prefix and the tool alone, such as `MCP:save`.
    ToolAfter(&'static str),
    /// Nothing marks the tool but the text between the two names, such as `__` in `notes__save`.
    JoinedBy(&'static str),
    /// The same, where servers' names often hold that text too, as in `my-notes-save`.
    Holding(&'static str),
}

impl Host {
    /// What one of the host's tools would do with these arguments.
    pub fn action(
        self,
        tool: &str,
        arguments: &Value,
        session: &Session,
        machine: &Machine,
    ) -> Result<Action> {
        // Some hosts send the arguments as JSON inside a text.
        let decoded = arguments.as_str().and_then(|text| json::parse(text.into()).ok());
        let arguments = decoded.as_ref().unwrap_or(arguments);
        let label = format!("`{}`", self.protocol.keys.arguments.split(' ').next().unwrap_or_default());
        let call = ToolCall { host: self, arguments, label: &label, session, machine };
        let service = |name| Action::Service { name, input: arguments.clone() };

        if let Some(name) = self.protocol.mcp.marked(tool) {
            return Ok(service(name));
        }
        if let Some(known) = self.tool(tool) {
            return call.action(known);
        }
        Ok(self.protocol.mcp.guessed(tool).map_or_else(|| usual_tools::action(tool, &call), service))
    }

    fn tool(self, name: &str) -> Option<Tool> {
        self.protocol.tools.iter().find(|(names, _)| Names(names).has(name)).map(|&(_, tool)| tool)
    }

    /// The folder that a shell tool is told to run in.
    pub(super) fn tools_folder(self, tool: &str, arguments: &Value) -> Result<Option<String>> {
        match self.tool(tool) {
            Some(Tool::Shell { folder }) if has(arguments, folder) => {
                Fields::of("the arguments", arguments)?.optional(folder)
            }
            _ => Ok(None),
        }
    }

    /// The name of the host's first shell tool.
    pub(super) fn shell_tool(self) -> &'static str {
        let shell = self.protocol.tools.iter().find(|(_, tool)| matches!(tool, Tool::Shell { .. }));
        shell.and_then(|(names, _)| Names(names).each().next()).unwrap_or("Shell")
    }
}

impl Incoming {
    /// Whether the call is a command for which the host does not say if bash or PowerShell runs it.
    pub fn may_be_powershell(&self, machine: &Machine) -> bool {
        machine.system == System::Windows
            && matches!(self.call.action, Action::Shell(_))
            && !self.host.protocol.bash_tools.has(&self.call.tool)
    }
}

impl McpNames {
    /// The server and the tool, with a space between them, if the name is certain to be an MCP tool's.
    fn marked(self, tool: &str) -> Option<String> {
        match (tool.strip_prefix("mcp__"), self) {
            (Some(name), _) => Some(name.replacen("__", " ", 1)),
            (None, Self::ServerAfter(prefix)) => Some(tool.strip_prefix(prefix)?.replacen('_', " ", 1)),
            (None, Self::ToolAfter(prefix)) => tool.strip_prefix(prefix).map(Into::into),
            (None, _) => None,
        }
    }

    /// The same for a tool that the host does not list as its own.
    fn guessed(self, tool: &str) -> Option<String> {
        match self {
            Self::JoinedBy(joint) if tool.contains(joint) => Some(tool.replacen(joint, " ", 1)),
            Self::Holding(joint) if tool.contains(joint) => Some(tool.into()),
            _ => None,
        }
    }
}
