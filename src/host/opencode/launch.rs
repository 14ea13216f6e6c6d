//! The `opencode` command.

use crate::host::flags::Flags;
use crate::host::launch::{Program, weakens};
use crate::plumbing::Names;
use crate::programs::options::{Opt, switch, valued};
use crate::vocabulary::{Launch, Lifts};

const TOOL: Opt = valued("--tool");
const DRY_RUN: Opt = switch("--dry-run");

pub const PROGRAM: Program = Program {
    names: Names("opencode opencode-ai"),
    folders: &[".opencode/bin"],
    oldest_version: None,
    options: &[TOOL, DRY_RUN],
    reads: &[
        "completion",
        "export",
        "models",
        "stats",
        "agent list",
        "auth list",
        "debug agent",
        "debug info",
        "debug paths",
        "mcp list",
        "providers list",
        "session list",
    ],
    reveals: Some(("debug config", "OpenCode's configuration, with any API keys in it")),
    manages: Names("agent auth db debug import mcp plug plugin providers session upgrade"),
    unguarded_flags: &[switch("--pure")],
    unguarded_vars: Names("OPENCODE_PURE XDG_CONFIG_HOME HOME"),
    special,
};

fn special(Flags { options, .. }: &Flags, _: Lifts) -> Option<Launch> {
    if options.operands.iter().any(|word| word.text == "debug") && options.has(TOOL) {
        return Some(Launch::Unguarded("debug agent --tool".into()));
    }
    let removes = options.word(0) == "uninstall" && !options.has(DRY_RUN);
    removes.then(|| weakens("remove OpenCode and its plugins".into()))
}
