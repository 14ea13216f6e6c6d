//! Shows long output a screen at a time, as git does.

use std::io::{IsTerminal, Write};
use std::process::Stdio;

use crate::cli::output;
use crate::plumbing::{Machine, executable, system};

/// Fewer lines than this fit any terminal.
const SCREEN: usize = 23;

pub fn show(lines: &[String], machine: &Machine) {
    let text = lines.join("\n");
    let is_long = std::io::stdout().is_terminal() && text.lines().nth(SCREEN).is_some();
    let pager = machine.var("PAGER").or_else(|| executable::on_path("less", machine).map(|_| "less".into()));
    if !(is_long && pager.is_some_and(|pager| page(&text, &pager, machine))) {
        output::line(text);
    }
}

/// Says whether the pager could be run.
fn page(text: &str, pager: &str, machine: &Machine) -> bool {
    const NOT_FOUND: i32 = 127;
    // With these options, less shows colours, and quits at once if the text fits after all.
    let options = machine.var("LESS").unwrap_or("FRX".into());
    let Ok(mut pager) = system::shell(pager).env("LESS", options).stdin(Stdio::piped()).spawn() else {
        return false;
    };
    let has_colour = anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
    let text = if has_colour { text.into() } else { anstream::adapter::strip_str(text).to_string() };
    // The person may quit before the end.
    let _ = pager.stdin.take().map(|mut input| writeln!(input, "{text}"));
    pager.wait().is_ok_and(|status| status.code() != Some(NOT_FOUND))
}
