//! The `copilot` command.

use super::health::SWITCHES;
use crate::host::flags::{host_process, words_of_process};
use crate::host::launch::{ABOUT_ITSELF, MANAGES, may_be_prompt, starts_agent, tampers};
use crate::host::program::Command;
use crate::plumbing::Names;
use crate::programs::Run;
use crate::programs::options::{Opt, Options, switch, valued};
use crate::programs::table::Does::{Reads, Then};
use crate::programs::table::{on, program};
use crate::vocabulary::Tampering;

const PROMPT: Opt = valued("-p --prompt");
const INTERACTIVE: Opt = valued("-i --interactive");
const CONFIG_DIR: Opt = valued("--config-dir");
const REMOVE: Opt = switch("--rm");

pub const COMMAND: Command = Command::of(
    program("copilot @github/copilot", "--config-dir /tmp/a -p hello", "UnguardedHost")
        .takes(&[ABOUT_ITSELF, PROMPT, INTERACTIVE, CONFIG_DIR, REMOVE])
        .rows(&[
            on("completion|help|version", Reads),
            on("mcp|plugin list", Reads),
            on("config", Then(configures)),
            on("login|mcp|plugin|update", MANAGES),
        ])
        .first(|run, options| may_be_prompt(run, options, starts_session))
        .does(Then(starts_session)),
);

fn starts_session(run: &mut Run, options: &Options) {
    starts_agent(run, options, &[CONFIG_DIR], "COPILOT_HOME");
}

/// `copilot config KEY VALUE` writes a setting, and `copilot config --rm KEY` removes one.
fn configures(run: &mut Run, options: &Options) {
    let key = options.word(0);
    let value = options.operands.get(1);
    let changes_hooks = match key {
        "disableAllHooks" => {
            !options.has(REMOVE) && value.is_some_and(|value| !Names("false off").has(&value.text))
        }
        _ => SWITCHES.iter().any(|switch| switch.key == key) && (value.is_some() || options.has(REMOVE)),
    };
    if changes_hooks {
        tampers(run, Tampering::Disables(format!("change which hooks run, with `{key}`")));
    } else {
        run.perform(MANAGES, options);
    }
}

/// Only the host's command line shows that nobody can be asked.
pub fn is_headless() -> bool {
    host_process().is_some_and(|host| has_headless_prompt(&words_of_process(host, true)))
}

/// A prompt follows either `-p` or `-i`, so the first of the two decides. A later one may be a word of the prompt.
fn has_headless_prompt(words: &[String]) -> bool {
    let mut flags = words.iter().filter_map(|word| word.split('=').next());
    let first = flags.find(|flag| PROMPT.spellings.has(flag) || INTERACTIVE.spellings.has(flag));
    first.is_some_and(|flag| PROMPT.spellings.has(flag))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_flag_inside_a_prompt_does_not_make_a_session_headless() {
        for (line, is_headless) in [
            ("copilot --yolo -i make the folder with mkdir -p a/b", false),
            ("copilot --interactive=explain mkdir -p", false),
            ("copilot --yolo", false),
            ("copilot --allow-all -p edit it with sed -i please", true),
            ("copilot --prompt=hello", true),
        ] {
            let words = Vec::from_iter(line.split(' ').map(String::from));
            assert_eq!(super::has_headless_prompt(&words), is_headless, "{line}");
        }
    }
}
