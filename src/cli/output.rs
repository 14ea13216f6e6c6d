//! All that subcommands print goes through here, so that it is coloured only on a terminal that wants
//! colour, and a reader that leaves early (`| head`) changes neither stderr nor the exit code.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde::Serialize;
use tabwriter::TabWriter;

use crate::plumbing::text;
pub use crate::plumbing::text::count;
use crate::vocabulary::Verdict;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Longer cells of a table are cut.
const CELL: usize = 120;

/// Prints `text` and a newline. Pass what others wrote through `text::line` first.
pub fn line(text: impl Display) {
    match writeln!(anstream::stdout(), "{text}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            error(&anyhow::Error::new(cause).context("cannot write the output"));
            std::process::exit(super::FAILED.into());
        }
        _ => {}
    }
}

pub fn json(value: &impl Serialize) -> Result<()> {
    line(serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Aligned columns under a bold header. Cells are plain text, and are made harmless here.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Result<()> {
    let mut writer = TabWriter::new(Vec::new());
    for row in [header.map(String::from)].into_iter().chain(rows) {
        writeln!(writer, "{}", row.map(|cell| text::line(&cell, CELL)).join("\t"))?;
    }
    let aligned = String::from_utf8(writer.into_inner()?)?;
    for (index, row) in aligned.lines().map(str::trim_end).enumerate() {
        line(paint(if index == 0 { BOLD } else { Style::new() }, row));
    }
    Ok(())
}

/// A path in full, made harmless.
pub fn shown(path: &Path) -> String {
    text::line(&path.to_string_lossy(), usize::MAX)
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Allow | Verdict::Pass => GOOD,
        Verdict::Ask => CAUTION,
        Verdict::Deny => BAD,
    }
}

pub fn warning(message: impl Display) {
    aside(CAUTION, "warning:", &message.to_string());
}

pub fn error(error: &anyhow::Error) {
    aside(BAD, "error:", &format!("{error:#}"));
}

fn aside(style: Style, label: &str, message: &str) {
    let lines: Vec<String> = message.lines().map(|line| text::line(line, usize::MAX)).collect();
    // Nowhere is left to report a failure of stderr.
    let _ = writeln!(anstream::stderr(), "{} {}", paint(style, label), lines.join("\n"));
}
