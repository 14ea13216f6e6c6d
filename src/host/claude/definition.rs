//! An agent's definition: the front matter of a Markdown file, or an entry of `--agents`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

use super::permission;
use crate::plumbing::{Names, text};

/// The fields that bear on what an agent may do.
const FIELDS: Names = Names("name permissionMode tools disallowedTools memory background");

/// The YAML parser recurses on nesting, so a longer entry is read as plain text.
const LONGEST_ENTRY: usize = 16 << 10;

/// Ordered from the loosest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
#[value(rename_all = "camelCase")]
pub enum Mode {
    BypassPermissions,
    Auto,
    AcceptEdits,
    #[value(alias = "manual")]
    Default,
    DontAsk,
    Plan,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definition {
    /// The name that the host reports in `agent_type`. It is empty if the file gives none.
    pub name: String,
    pub file: PathBuf,
    pub mode: Option<Mode>,
    /// Absent if the agent has all tools.
    pub tools: Option<Vec<String>>,
    pub disallowed: Vec<String>,
    /// Which memory folder the agent keeps: `user`, `project` or `local`.
    pub memory: Option<String>,
    pub background: bool,
}

impl Mode {
    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name, true).ok()
    }

    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }

    /// Whether edits go through without a question. Under such a parent the host ignores a subagent's own mode.
    pub fn is_loose(self) -> bool {
        self < Self::Default
    }
}

/// The text between the opening `---` and the closing one, with `\n` for every kind of line end.
pub fn front_matter(text: &str) -> Option<String> {
    const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
    // `\r\n` gives an empty line here, and empty lines say nothing about an agent's limits.
    let mut lines = text.trim_start_matches('\u{feff}').split(LINE_ENDS);
    if lines.next()?.trim_end() != "---" {
        return None;
    }
    let mut front = String::new();
    for line in lines.filter(|line| !line.is_empty()) {
        if line.starts_with("---") {
            return Some(front);
        }
        front.extend([line, "\n"]);
    }
    None
}

impl Definition {
    /// People write descriptions that are not YAML, and the host forgives most. So each entry is parsed
    /// alone, and a bad one spoils no other.
    pub fn parse(front_matter: &str, file: &Path) -> Self {
        let mut fields = serde_json::Map::new();
        for entry in entries(front_matter) {
            let Some((key, plain)) = entry.split_once(':') else { continue };
            let key = key.trim().trim_matches(['"', '\'']);
            if FIELDS.has(key) {
                // Most values are plain words, for which starting the parser is not worth its time.
                let plain = plain.trim();
                let is_words = plain.starts_with(|first: char| first.is_ascii_alphabetic())
                    && plain.chars().all(|next| next.is_ascii_alphanumeric() || " ,-_()*".contains(next))
                    && !Names("null true false").has(&plain.to_ascii_lowercase());
                let parsed = if is_words { None } else { value(entry, key) };
                fields.insert(key.into(), parsed.unwrap_or_else(|| plain.into()));
            }
        }
        Self::from_fields(&fields.into(), file)
    }

    pub fn from_fields(fields: &Value, file: &Path) -> Self {
        let rules = |key| {
            let value: &Value = fields.get(key)?;
            let texts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
            Some(
                texts
                    .filter_map(Value::as_str)
                    .flat_map(permission::list)
                    .map(String::from)
                    .collect::<Vec<_>>(),
            )
        };
        Self {
            name: fields["name"].as_str().unwrap_or_default().into(),
            file: file.into(),
            mode: fields["permissionMode"].as_str().and_then(Mode::named),
            tools: rules("tools").filter(|tools| !tools.iter().any(|tool| tool == "*")),
            disallowed: rules("disallowedTools").unwrap_or_default(),
            memory: fields["memory"].as_str().map(Into::into),
            background: fields["background"] == true || fields["background"] == "true",
        }
    }
}

/// The keys and modes that the host would ignore for their spelling, each with what was meant.
pub fn misspellings(front_matter: &str) -> Vec<(String, String)> {
    let modes = Vec::from_iter(Mode::value_variants().iter().map(|mode| mode.name()));
    let misspelling = |entry: &str| {
        let (key, value) = entry.lines().next()?.split_once(':')?;
        let [key, value] =
            [key, value].map(|it| it.split(" #").next().unwrap_or(it).trim().trim_matches(['"', '\'']));
        let meant = match key {
            "allowed-tools" | "allowedTools" => "tools".into(),
            "permissionMode" if !value.is_empty() && Mode::named(value).is_none() => {
                let is_reading = Names("read*only read").has(&value.to_lowercase());
                let near = text::near_miss(value, modes.iter().map(String::as_str));
                let mode =
                    near.or(is_reading.then_some("plan")).map_or_else(|| modes.join(" | "), Into::into);
                return Some((format!("{key}: {value}"), format!("{key}: {mode}")));
            }
            _ => text::near_miss(key, FIELDS.each())?.into(),
        };
        Some((key.into(), meant))
    };
    entries(front_matter).filter_map(misspelling).collect()
}

/// Each top-level key with the lines that belong to it.
fn entries(front_matter: &str) -> impl Iterator<Item = &str> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_key = |line: &str| line.trim_start().starts_with(|c: char| !"-#]".contains(c));
    let margin = front_matter.lines().find(|line| is_key(line)).map_or(0, indent);
    let mut rest = front_matter;
    std::iter::from_fn(move || {
        let mut lines = rest.split_inclusive('\n');
        let first = lines.next()?.len();
        let more: usize = lines.take_while(|line| !is_key(line) || indent(line) > margin).map(str::len).sum();
        let (entry, later) = rest.split_at(first + more);
        rest = later;
        Some(entry)
    })
}

fn value(entry: &str, key: &str) -> Option<Value> {
    let scalar = |yaml: &Yaml| match yaml {
        Yaml::String(text) | Yaml::Real(text) => Some(Value::from(text.trim())),
        Yaml::Integer(number) => Some(number.to_string().into()),
        Yaml::Boolean(truth) => Some((*truth).into()),
        Yaml::Null => Some(Value::Null),
        _ => None,
    };
    let parsed = YamlLoader::load_from_str(Some(entry).filter(|entry| entry.len() <= LONGEST_ENTRY)?).ok()?;
    match &parsed.first()?[key] {
        Yaml::Array(items) => Some(items.iter().filter_map(scalar).collect()),
        other => scalar(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_writing_it_reads_alike() {
        let expected = Definition {
            name: "査読".into(),
            mode: Some(Mode::Plan),
            tools: Some(vec!["Read".into(), "Bash(ls *)".into()]),
            ..Definition::default()
        };
        for text in [
            "---\rname: 査読\rpermissionMode: plan\rtools: Read, Bash(ls *)\r---\r",
            "---\r\r\nname: 査読\rpermissionMode: plan\u{2028}tools:\r\r\n- Read\r\r\n- Bash(ls *)\n\r---",
            "---\nname: 査読\npermissionMode: plan\ntools: Read, Bash(ls *)\n---\ntools: Edit",
            "\u{feff}--- \r\nname: '査読'\r\npermissionMode: \"plan\" # safe\r\ntools:\r\n- Read\r\n- Bash(ls *)\r\n---\r\n",
            "---\n# mine\n\n\"name\" : 査読\ntools: [\n  Read,\n  \"Bash(ls *)\"\n]\npermissionMode:\n  plan\n---",
            "---\nname: 査読\ndescription: Use when: \"a\" {b\ntools: Edit\ntools: Read Bash(ls *)\npermissionMode:\tplan\n---",
            "---\n  name: 査読\n  permissionMode: plan\n  description: |\n    permissionMode: auto\n  tools: >\n    Read,\n    Bash(ls *)\n---",
        ] {
            assert_eq!(Definition::parse(&front_matter(text).unwrap(), Path::new("")), expected, "{text}");
        }
    }

    #[test]
    fn omitted_tools_mean_all_and_an_empty_field_none() {
        for (front, expected) in [("name: a", None), ("tools: *", None), ("tools:", Some(vec![]))] {
            assert_eq!(Definition::parse(front, Path::new("")).tools, expected, "{front}");
        }
    }
}
