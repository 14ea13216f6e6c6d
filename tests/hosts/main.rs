//! The guard inside the real hosts, driven by a scripted model. `.ci/run` installs the hosts and runs these.
//!
//! Scripted commands really run, on this machine's file system: script harmless canaries only.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod canaries;
mod claude;
mod claude_agents;
mod claude_approvals;
mod claude_hook;
mod claude_install;
mod claude_projects;
mod codex;
mod copies;
mod copilot;
mod droid;
mod gemini;
mod grok;
mod isolation;
mod model;
mod opencode;
mod opencode_plugin;
mod pi;
mod powershell;
mod qwen;
#[allow(dead_code, reason = "the other test binary uses the rest")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod terminal;
mod undo;
mod windows;
#[allow(dead_code, reason = "the tests of verdicts use the rest")]
#[path = "../verdicts/workspace.rs"]
mod workspace;
