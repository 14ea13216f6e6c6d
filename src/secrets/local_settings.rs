//! The passwords in files of settings that are kept out of git, such as `terraform.tfvars` and `wp-config.php`.
//!
//! Unlike `.env`, such a file is mostly harmless, and may be code. So it may be read, and a value in it is a secret only
//! if its name says so and it looks like one.

use std::path::Path;

use super::settings;
use super::values::{is_secret_name, is_unmistakable, may_be_secret, passwords_in};
use crate::plumbing::{Names, text};
use crate::stakes::Worth;
use crate::workspace::{Zone, in_cache};

const NAMES: Names = Names(
    "*config* *setting* *secret* *credential* *password* *token* *local* *override* *mcp* *profile* .env* env.* \
    *key.* *keys.* auth.* database.* db.* application* *.ini *.cfg *.conf *.cnf *.properties *.tfvars* *.tfstate*",
);
const DATA_ENDINGS: Names = Names(
    "json jsonc yml yaml toml xml plist ini cfg conf cnf config properties xcconfig tfvars tfstate backup txt local \
    sh zsh fish",
);
/// In these, `token = parse(line)` is no setting, so only a value in quotes counts.
const CODE_ENDINGS: Names = Names("py php js mjs cjs ts rb h exs swift dart lua ps1");
/// A setting such as `TOKEN_PREFIX` says something about a secret, and is none.
const ABOUT_SECRETS: Names = Names("*prefix *suffix *namespace *format *pattern *regex *template");
/// A larger file is data, and not a list of settings.
pub const MAX_FILE: usize = 256 << 10;
/// Terraform writes every password into its state, whether or not git ignores that.
const STATE: Names = Names("*.tfstate *.tfstate.backup");

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn ending_of(name: &str) -> Option<&str> {
    Some(name.trim_start_matches('.').rsplit_once('.')?.1)
}

/// Whether a file is named like one of settings.
pub fn has_settings_name(file: &Path) -> bool {
    let name = name_of(file);
    let is_text = ending_of(&name).is_none_or(|it| DATA_ENDINGS.has(it) || CODE_ENDINGS.has(it));
    is_text && NAMES.has(&name)
}

/// Whether git ignores a resolved file, so that what it holds is meant for nobody else.
pub fn is_kept_from_git(file: &Path, worth: &Worth) -> bool {
    STATE.has(&name_of(file))
        || worth.workspace.checkout(file).is_some_and(|it| it.would_ignore(file) == Ok(true))
}

/// Whether a resolved file is one of settings that no repository shares, such as `~/.m2/settings.xml`.
pub fn is_private(file: &Path, worth: &Worth) -> bool {
    let workspace = worth.workspace;
    let in_home = file.strip_prefix(workspace.real_home()).unwrap_or(file);
    let is_dotfile = in_home.to_string_lossy().starts_with('.')
        && ending_of(&name_of(file)).is_none_or(|ending| DATA_ENDINGS.has(ending));
    let is_in_no_checkout = || workspace.checkout(file).is_none() && workspace.zone(file) != Zone::Temp;
    (is_dotfile || has_settings_name(file))
        && !in_cache(in_home)
        && (is_in_no_checkout() || is_kept_from_git(file, worth))
}

/// Whether a resolved file that is no secret by its name holds passwords that no repository shares.
pub fn holds_passwords(file: &Path, worth: &Worth) -> bool {
    let has_any = || text::read_lossy(file).is_ok_and(|text| !passwords(file, &text).is_empty());
    (has_settings_name(file) || name_of(file).starts_with('.'))
        && file.metadata().is_ok_and(|it| it.len() <= MAX_FILE as u64)
        && has_any()
        && !worth.is_marked_not_secret(file)
        && is_private(file, worth)
}

/// Each secret in the text of such a file, with its name.
pub fn passwords<'t>(file: &Path, text: &'t str) -> Vec<(&'t str, String)> {
    let name = name_of(file);
    let is_code = ending_of(&name).is_some_and(|ending| CODE_ENDINGS.has(ending));
    let mut found = Vec::new();
    for setting in settings::read(text).filter(|it| may_be_secret(&it.value) && (it.is_quoted || !is_code)) {
        let is_named = setting.is_sensitive || is_secret_name(setting.name);
        let whole = is_named.then(|| setting.value.to_string());
        found.extend(passwords_in(&setting.value).into_iter().chain(whole).map(|it| (setting.name, it)));
    }
    found.extend(text.lines().flat_map(in_other_forms).map(|(name, value)| (name, value.into())));
    // A file such as `secrets/db_password.txt` holds one word and nothing else.
    if Names("*password* *token* *secret* *key*").has(&name) && !text.trim().contains(['=', ':']) && !is_code
    {
        found.push(("password", text.trim().into()));
    }
    found.retain(|(name, value)| is_unmistakable(value) && !ABOUT_SECRETS.has(&name.to_lowercase()));
    found
}

/// The settings on a line like `define('KEY', 'x')`, `<add key="KEY" value="x"/>`, `<key>x</key>` or `set -x KEY x`.
fn in_other_forms(line: &str) -> Vec<(&str, &str)> {
    let is_between = |next: char| next.is_whitespace() || "\"'<>(),=".contains(next);
    let words = Vec::from_iter(line.split(is_between).filter(|word| !word.is_empty() && *word != "value"));
    let stands_alone = |value: &str| {
        words.first() == Some(&"set")
            || [format!("\"{value}\""), format!("'{value}'"), format!(">{value}<")]
                .iter()
                .any(|it| line.contains(it))
    };
    // In a list such as `["API_TOKEN", "OAUTH2_SECRET"]`, the next word is only another name.
    let is_setting = |(name, value): &(&str, &str)| {
        may_be_secret(value)
            && crate::shell::syntax::is_name(name)
            && is_secret_name(name)
            && value.contains(char::is_lowercase)
            && stands_alone(value)
    };
    words.windows(2).map(|pair| (pair[0], pair[1])).filter(is_setting).collect()
}
