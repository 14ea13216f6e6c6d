//! Picks the settings out of a text in any of the usual forms: `NAME=value`, `name: value` and `"name": "value"`.
//!
//! One forgiving reader serves environment files, INI, TOML, YAML and JSON. It has to, since a program's output
//! often holds only some lines of one of those.

use std::borrow::Cow;

use memchr::arch::all::memchr::Two;

use super::values::is_secret_name;
use crate::plumbing::Names;

/// No name is longer, and no value in quotes.
const LONGEST_NAME: usize = 100;
const LONGEST_VALUE: usize = 16 << 10;
const QUOTES: [char; 3] = ['"', '\'', '`'];

#[derive(Debug, PartialEq)]
pub struct Setting<'t> {
    pub name: &'t str,
    pub value: Cow<'t, str>,
    /// What stands before the name on its line, such as `export `, `# ` or the `.env:3:` of a search.
    pub lead: &'t str,
    /// The text calls it sensitive, as Terraform's does.
    pub is_sensitive: bool,
    pub is_quoted: bool,
    /// The rest of the text.
    after: &'t str,
}

impl<'t> Setting<'t> {
    /// The lines of a value that only begins here: a list, a block of YAML after `|` or `>`, or a text in `"""`.
    pub fn continuation(&self) -> impl Iterator<Item = &'t str> + use<'t> {
        const MAX_LINES: usize = 50;
        let goes_on = self.value.is_empty() || Names("| |- |+ > >- >+").has(&self.value);
        let after = &self.after[..self.after.floor_char_boundary(LONGEST_VALUE)];
        let is_setting =
            |line: &str| line.trim_end_matches(['=', '"', '\'', ',', ']', ' ']).contains(['=', ':']);
        let lines = after.lines().take(if goes_on { MAX_LINES } else { 0 });
        lines.take_while(move |line| !is_setting(line)).filter(|line| !line.trim_start().starts_with('#'))
    }
}

struct Reader<'t> {
    text: &'t str,
    at: usize,
    /// The name that a setting called `value` goes by, as in `{"name": "TOKEN", "value": "x"}`.
    label: &'t str,
    is_sensitive: bool,
}

pub fn read(text: &str) -> impl Iterator<Item = Setting<'_>> {
    Reader { text, at: 0, label: "", is_sensitive: false }
}

impl<'t> Iterator for Reader<'t> {
    type Item = Setting<'t>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let sign = self.at + Two::new(b'=', b':').find(&self.text.as_bytes()[self.at..])?;
            self.at = sign + 1;
            if let Some(setting) = self.setting_around(sign).and_then(|setting| self.labelled(setting)) {
                return Some(setting);
            }
        }
    }
}

impl<'t> Reader<'t> {
    /// The setting whose `=` or `:` stands at `sign`. Reading goes on after its value.
    fn setting_around(&mut self, sign: usize) -> Option<Setting<'t>> {
        let text = self.text;
        let after = &text[sign + 1..];
        let before = text[text.floor_char_boundary(sign.saturating_sub(2 * LONGEST_NAME))..sign]
            .trim_end_matches([' ', '\t']);
        let unquoted = before.strip_suffix(QUOTES);
        let is_colon = text.as_bytes()[sign] == b':';
        let is_tight = is_colon && unquoted.is_none() && !after.starts_with([' ', '\t', '\r', '\n']);
        if is_tight && !before.ends_with(|last: char| last.is_ascii_uppercase()) {
            return None;
        }
        let before = unquoted.unwrap_or(before);
        let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
        let lead = &before[..before.bytes().rposition(|byte| !is_in_name(byte)).map_or(0, |last| last + 1)];
        let name = Some(&before[lead.len()..]).filter(|name| (1..=LONGEST_NAME).contains(&name.len()))?;
        // `API_TOKEN:x` on a line of its own is a setting. `README:3:`, `${TOKEN:-x}` and `API_TOKEN:3:` are none.
        let is_tight_setting = || {
            (lead.is_empty() || lead.ends_with(['\n', '\r', ':']))
                && !name.contains(char::is_lowercase)
                && is_secret_name(name)
                && !after.trim_start_matches(|next: char| next.is_ascii_digit()).starts_with(':')
        };
        if is_tight && !is_tight_setting() {
            return None;
        }
        // Docker lists its variables as `"NAME=value"`.
        let open_quote = lead.chars().next_back().filter(|it| unquoted.is_none() && QUOTES.contains(it));

        let rest = after.trim_start_matches([' ', '\t']);
        let opening = rest.chars().next().filter(|it| open_quote.is_none() && QUOTES.contains(it));
        let in_quotes = match (open_quote, opening) {
            (Some(quote), _) => quoted(rest, quote, false),
            (None, Some(quote)) => quoted(&rest[1..], quote, true).map(|(value, length)| (value, length + 1)),
            (None, None) => None,
        };
        let is_quoted = in_quotes.is_some();
        let (value, length) = in_quotes.unwrap_or_else(|| bare(rest, unquoted.is_some(), is_colon));
        self.at = text.len() - rest.len() + length;
        Some(Setting {
            name,
            value,
            lead: lead.rsplit(['\n', '\r']).next().unwrap_or_default(),
            is_sensitive: false,
            is_quoted,
            after: &text[self.at..],
        })
    }

    /// Nothing for a setting that only says what the next ones are about.
    fn labelled(&mut self, setting: Setting<'t>) -> Option<Setting<'t>> {
        match (setting.name, &setting.value) {
            ("value" | "Value" | "ParameterValue", _) if !self.label.is_empty() => {
                return Some(Setting { name: self.label, is_sensitive: self.is_sensitive, ..setting });
            }
            ("sensitive", value) => self.is_sensitive = value == "true",
            (name, Cow::Borrowed(value)) if Names("name Name ParameterKey").has(name) => {
                self.label = value;
                self.is_sensitive = false;
            }
            (name, value) if value.is_empty() => {
                self.label = name;
                self.is_sensitive = false;
            }
            _ => {}
        }
        Some(setting)
    }
}

/// The value up to the closing quote, and how much of the text that takes. Nothing if the quote is never closed.
fn quoted(text: &str, quote: char, may_span_lines: bool) -> Option<(Cow<'_, str>, usize)> {
    let mut is_escaped = false;
    for (at, next) in text.char_indices().take(LONGEST_VALUE) {
        if next == '\n' && !may_span_lines {
            break;
        }
        if next == quote && !is_escaped {
            let value = &text[..at];
            // In `A="x` and `B="y"`, the quote that seems to close the first value opens the second.
            let is_run_on = value.contains('\n')
                && !text[at + 1..].trim_start_matches([' ', ',', ';']).starts_with(['\r', '\n', '#'])
                && at + 1 < text.len();
            return (!is_run_on)
                .then(|| (if quote == '"' { unescaped(value) } else { value.into() }, at + 1));
        }
        is_escaped = !is_escaped && next == '\\' && quote == '"';
    }
    None
}

fn unescaped(value: &str) -> Cow<'_, str> {
    if !value.contains('\\') {
        return value.into();
    }
    let as_json = serde_json::from_str::<String>(&format!("\"{value}\""));
    as_json.unwrap_or_else(|_| value.replace("\\\"", "\"").replace("\\$", "$").replace("\\\\", "\\")).into()
}

/// A value without quotes, and how much of the text it takes. An object or a list counts as empty, since the
/// settings in it come next.
fn bare(text: &str, is_json: bool, follows_colon: bool) -> (Cow<'_, str>, usize) {
    let opens_object =
        text.starts_with(['{', '[']) && (follows_colon || text[1..].starts_with(['"', '\r', '\n', ' ']));
    let is_end = |byte: u8| match byte {
        b',' | b'}' | b']' => is_json,
        b'\0' => !is_json,
        _ => matches!(byte, b'\n' | b'\r'),
    };
    let line = if opens_object { "" } else { &text[..text.bytes().position(is_end).unwrap_or(text.len())] };
    let comment = line.as_bytes().windows(2).position(|pair| matches!(pair, [b' ' | b'\t', b'#']));
    let value = line[..comment.unwrap_or(line.len())].trim();
    (value.trim_start_matches(QUOTES).into(), line.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_usual_form_is_read() {
        for (text, expected) in [
            ("A=1\r\nexport B = two words # why\n# C='x # y'\nD=\n", "A=1 B=two words C=x # y D="),
            ("A=\"say \\\"é\\\"\"\nB=\"one\ntwo==\n\"\nC=3", "A=say \"é\" B=one\ntwo==\n C=3"),
            ("A=\"open\nB=\"closed\"\n", "A=open B=closed"),
            ("[default]\nkey_id = a/b+c\n//host/:_authToken=t", "key_id=a/b+c _authToken=t"),
            ("db:\n  url: http://h:1/x\n  pass: 'p'\n", "db= url=http://h:1/x pass=p"),
            (r#"{"a":{"b":"x","n":1},"Env":["K=v w","L=2"]}"#, "a= b=x n=1 Env= K=v w L=2"),
            ("- name: TOKEN\n  value: t\n", "name=TOKEN TOKEN=t"),
            (r#"{"db": {"sensitive": true, "value": "v"}}"#, "db= sensitive=true db=v"),
            ("API_TOKEN:t\nREADME:A=1\nMY_TOKEN:3:B=2\nuse ${TOKEN:-x}", "API_TOKEN=t A=1 B=2"),
            ("./api/.env:3:KEY=v\n12:30:00 done", "KEY=v"),
        ] {
            let settings = Vec::from_iter(read(text).map(|it| format!("{}={}", it.name, it.value)));
            assert_eq!(settings.join(" "), expected);
        }
    }
}
