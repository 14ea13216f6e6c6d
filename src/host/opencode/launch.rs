//! The `opencode` command.

use crate::host::launch::{
    ABOUT_ITSELF, MANAGES, may_be_prompt, only_explains, reveals, starts_agent, starts_unguarded, tampers,
};
use crate::host::program::Command;
use crate::programs::Run;
use crate::programs::options::{Opt, Options, switch, valued};
use crate::programs::table::Condition::{With, Without};
use crate::programs::table::Does::{Reads, Then};
use crate::programs::table::{on, program};
use crate::vocabulary::Tampering;

const TOOL: Opt = valued("--tool");
const DRY_RUN: Opt = switch("--dry-run");
const PURE: Opt = switch("--pure");

pub const COMMAND: Command = Command {
    folders: &[".opencode/bin"],
    ..Command::of(
        program("opencode opencode-ai", "run --pure hello", "UnguardedHost")
            .takes(&[ABOUT_ITSELF, TOOL, DRY_RUN, PURE])
            .rows(&[
                on("debug", Then(|run, _| starts_unguarded(run, "debug agent --tool"))).when(&[With(TOOL)]),
                on("debug config", Then(|run, options| reveals(run, options, CONFIGURATION))),
                on("debug agent|info|paths", Reads),
                on("completion|export|models|stats", Reads),
                on("agent|auth|mcp|providers|session list", Reads),
                on("uninstall", Then(uninstalls)).when(&[Without(DRY_RUN)]),
                on("agent|auth|db|debug|import|mcp|plug|plugin|providers|session|uninstall|upgrade", MANAGES),
            ])
            .first(|run, options| may_be_prompt(run, options, starts_session))
            .does(Then(starts_session)),
    )
};

fn starts_session(run: &mut Run, options: &Options) {
    starts_agent(run, options, &[PURE], "OPENCODE_PURE XDG_CONFIG_HOME");
}

const CONFIGURATION: &str = "OpenCode's configuration, with any API keys in it";

fn uninstalls(run: &mut Run, options: &Options) {
    if !only_explains(options) {
        tampers(run, Tampering::Weakens("remove OpenCode and its plugins".into()));
    }
}
