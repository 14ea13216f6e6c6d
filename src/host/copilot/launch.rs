//! The `copilot` command.

use super::health::SWITCHES;
use crate::host::flags::{Flags, parent_of, words_of_process};
use crate::host::launch::Program;
use crate::plumbing::Names;
use crate::programs::options::{Opt, switch, valued};
use crate::vocabulary::{Launch, Lifts, Tampering};

const PROMPT: Opt = valued("-p --prompt");
const INTERACTIVE: Opt = valued("-i --interactive");
const REMOVE: Opt = switch("--rm");
const OPTIONS: &[Opt] = &[PROMPT, INTERACTIVE, REMOVE];

pub const PROGRAM: Program = Program {
    names: Names("copilot @github/copilot"),
    options: OPTIONS,
    reads: &["completion", "help", "version", "mcp list", "plugin list"],
    manages: Names("config login mcp plugin update"),
    unguarded_flags: &[valued("--config-dir")],
    unguarded_vars: Names("COPILOT_HOME HOME"),
    special,
    ..Program::PLAIN
};

/// `copilot config KEY VALUE` writes a setting.
fn special(Flags { options, .. }: &Flags, _: Lifts) -> Option<Launch> {
    let words = options.operands.iter().map(|operand| operand.text.as_str());
    let mut words = words.skip_while(|&word| word != "config").skip(1);
    let (key, value) = (words.next()?, words.next());
    let throws = match key {
        "disableAllHooks" => {
            !options.has(REMOVE) && value.is_some_and(|value| !Names("false off").has(value))
        }
        _ => SWITCHES.iter().any(|switch| switch.key == key) && (value.is_some() || options.has(REMOVE)),
    };
    throws.then(|| Launch::Tampers(Tampering::Disables(format!("change which hooks run, with `{key}`"))))
}

/// Only the host's command line shows that nobody can be asked. A shell may stand between it and the hook.
pub fn is_headless() -> bool {
    const CODE: Opt = valued("-c");
    let parent = crate::plumbing::system::parent_process();
    let is_shell = Flags::of_process(parent, &[CODE], true).values(CODE).next().is_some();
    let host = if is_shell { parent_of(parent) } else { Some(parent) };
    host.is_some_and(|host| has_headless_prompt(&words_of_process(host, true)))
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
