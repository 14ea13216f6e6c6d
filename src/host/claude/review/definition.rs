//! Changes to an agent's definition.

use std::path::Path;

use crate::host::claude::definition::{Definition, front_matter};
use crate::plumbing::{Names, text};
use crate::vocabulary::{After, Tampering};

/// A new file removes no limit, since the limits of every definition of a name apply.
pub fn definition(before: Option<&str>, after: After) -> Option<Tampering> {
    let parse = |text| Some(Definition::parse(&front_matter(text)?, Path::new("")));
    let old = parse(before?)?;
    let new = match after {
        After::Text(text) => parse(text).filter(|new| new.name == old.name).unwrap_or_default(),
        After::Gone | After::Unknown(_) => Definition::default(),
    };
    let name = text::line(&old.name, 60);
    let limit = text::line(&removed_limit(&old, &new)?, 100);
    Some(Tampering::Weakens(match after {
        After::Unknown(_) => format!("change the agent {name}, perhaps removing a limit ({limit})"),
        _ => format!("remove a limit of the agent {name} ({limit})"),
    }))
}

/// The first limit that `old` sets and `new` does not.
fn removed_limit(old: &Definition, new: &Definition) -> Option<String> {
    if let Some(mode) = old.mode.filter(|&mode| !mode.is_loose() && Some(mode) > new.mode) {
        return Some(format!("`permissionMode: {}`", mode.name()));
    }
    if let Some(rule) = old.disallowed.iter().find(|rule| !new.disallowed.contains(rule)) {
        return Some(format!("that it may not use `{rule}`"));
    }
    let had = old.tools.as_ref()?;
    let Some(has) = &new.tools else { return Some("its list of tools".into()) };
    let gained = has.iter().find(|tool| !had.contains(tool) && !only_reads(tool, had))?;
    Some(format!("that it lacks `{gained}`"))
}

/// Whether adding this tool leaves an agent as harmless as it was.
fn only_reads(tool: &str, had: &[String]) -> bool {
    Names("Glob LS LSP TodoWrite WebSearch").has(tool)
        || (Names("Read Grep").has(tool) && !had.iter().any(|rule| rule.starts_with("Read(")))
}
