//! Environment files: which variables they set, and which of those are plain settings rather than secrets.

use super::{Run, names_a_secret};
use crate::plumbing::Names;
use crate::shell::syntax::is_name;
use crate::vocabulary::{Source, Value};
use crate::workspace::Presence;

const FILES: Names = Names(".env .env.* *.env");
/// The last words of names whose values are no secret.
const PLAIN: Names = Names(
    "PORT HOST HOSTNAME DOMAIN ORIGIN ENV ENVIRONMENT MODE MODEL PROVIDER REGION DEBUG LEVEL VERSION \
    TIMEOUT ENABLE ENABLED DISABLE DISABLED LOCALE TZ TIMEZONE",
);
/// Other addresses, such as those of webhooks, can be secrets in themselves.
const PLAIN_ADDRESSES: Names =
    Names("*BASE_URL *API_URL *APP_URL *SITE_URL *PUBLIC_URL *FRONTEND_URL *BACKEND_URL");

/// The variables that a file sets, unless it is long or does more than that.
pub fn assigned_in(text: &str) -> Option<Vec<&str>> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let names = lines.map(|line| {
        let (name, value) = line.trim_start_matches("export ").split_once('=')?;
        let words = shell_words::split(value).ok()?;
        (is_name(name) && words.len() <= 1 && !value.contains([';', '(', '{'])).then_some(name)
    });
    names.collect::<Option<Vec<_>>>().filter(|names| names.len() <= 256)
}

/// Whether a search of an environment file shows no secret, as `grep ^PORT= .env` does. The pattern must name only
/// plain settings, and each line that it could match must be one.
pub fn picks_plain_settings(run: &Run, file: &Value, pattern: &str) -> bool {
    if !FILES.has(file.text.rsplit('/').next().unwrap_or_default()) {
        return false;
    }
    let name = |choice: &str| choice.trim_matches(['^', '(', ')', '=', '\\']).to_uppercase();
    let names = Vec::from_iter(pattern.split('|').map(name));
    if !names.iter().all(|name| names_a_plain_setting(name)) {
        return false;
    }
    let file = run.target(file);
    let is_as_on_disk = run.world.contents(&file) == Value::of(Source::File(file.clone()));
    let holds = |text: String| {
        let text = text.to_uppercase();
        text.lines().filter(|line| names.iter().any(|name| line.contains(name))).all(is_plain_setting)
    };
    is_as_on_disk
        && (run.world.presence(&file) == Presence::Absent || run.world.text_on_disk(&file).is_some_and(holds))
}

pub fn names_a_plain_setting(name: &str) -> bool {
    name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_')
        && (PLAIN.has(name.rsplit('_').next().unwrap_or_default()) || PLAIN_ADDRESSES.has(name))
        && !names_a_secret(name)
}

/// Whether a line sets a plain setting. A password may hide in an address with `@`, or in a second setting on the
/// line.
fn is_plain_setting(line: &str) -> bool {
    let setting =
        line.trim_start_matches(['#', ' ', '\u{feff}']).trim_start_matches("EXPORT ").split_once('=');
    setting.is_some_and(|(name, value)| names_a_plain_setting(name.trim()) && !value.contains(['@', '=']))
}
