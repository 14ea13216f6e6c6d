//! Reads the values of secrets from the project's secret files, the credential stores and the environment.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::settings::{self, Setting};
use super::values::{self, is_password, is_secret_name, may_be_secret};
use super::{Origin, Secret, local_settings, shapes};
use crate::plumbing::{Names, text};
use crate::policy::Profile;
use crate::stakes::Worth;

/// The files below the home in which programs keep their credentials as text.
const STORES: Names = Names(
    ".env .secrets .netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .vault-token .s3cfg .boto .aws/credentials \
    .docker/config.json .kube/config .cargo/credentials .cargo/credentials.toml .gem/credentials \
    .terraform.d/credentials.tfrc.json .config/gh/hosts.yml .config/glab-cli/config.yml .config/rclone/rclone.conf \
    .config/gcloud/application_default_credentials.json .databrickscfg .kaggle/kaggle.json .m2/settings.xml \
    .gradle/gradle.properties .dbt/profiles.yml",
);
/// Each value costs one pass over every text that is searched.
pub const MAX_VALUES: usize = 2_000;

pub fn all<'p>(project_files: impl Iterator<Item = &'p Path>, worth: &Worth) -> Vec<Rc<Secret>> {
    let workspace = worth.workspace;
    if !workspace.has_facts() {
        return Vec::new();
    }
    let in_home = STORES.each().chain(worth.host_secrets.iter().copied()).map(|it| workspace.home().join(it));
    let mut secrets = Vec::from_iter(project_files.flat_map(|file| in_file(file, worth)));
    // Loaders such as python-dotenv look for `.env` in the folders above too.
    let above = workspace.project().into_iter().flat_map(|project| project.ancestors().skip(1));
    let above = above.take_while(|it| it.starts_with(workspace.real_home()) && *it != workspace.real_home());
    secrets.extend(above.flat_map(|folder| in_file(&folder.join(".env"), worth)));
    secrets.extend(in_home.flat_map(|file| in_file(&file, worth)));
    for (name, value) in workspace.machine().vars().filter(|(_, value)| may_be_secret(value)) {
        let parts = if is_secret_name(&name) {
            values::parts_of_named(&name, &value)
        } else if value.contains("://") {
            values::passwords_in(&value)
        } else {
            continue;
        };
        secrets.extend(named(&name, parts, &Origin::Environment, worth.profile));
    }
    let mut values = BTreeSet::new();
    secrets.retain(|secret| values.insert(secret.value.clone()));
    secrets.truncate(MAX_VALUES);
    secrets
}

pub fn in_file(file: &Path, worth: &Worth) -> Vec<Rc<Secret>> {
    let Some(text) = text::read_lossy(file).ok().filter(|text| text.len() <= local_settings::MAX_FILE) else {
        return Vec::new();
    };
    if worth.is_marked_not_secret(file) {
        return Vec::new();
    }
    let origin = Origin::File(PathBuf::from(file), worth.workspace.shown(file));
    if !worth.has_secret_name(file) {
        let passwords = local_settings::passwords(file, &text).into_iter();
        return passwords
            .flat_map(|(name, value)| named(name, vec![value], &origin, worth.profile))
            .collect();
    }
    let file_name = file.file_name().unwrap_or_default().to_string_lossy();
    let unnamed = unnamed_passwords(&file_name, &text);
    if !unnamed.is_empty() {
        return named("password", unnamed, &origin, worth.profile);
    }
    let mut secrets = in_text_of_file(&text, &origin, worth.profile);
    // A search may show some lines of a key without the header by which it is known. The first line is left out,
    // since examples start alike and would count as that line cut short.
    secrets.extend(named("PRIVATE_KEY", shapes::lines_of_private_keys(&text, 1), &origin, worth.profile));
    secrets
}

/// The lines of the private key in a file such as `deploy.pem`.
pub fn in_key_file(file: &Path, worth: &Worth) -> Vec<Rc<Secret>> {
    let text = text::read_lossy(file).ok().filter(|_| !worth.is_marked_not_secret(file)).unwrap_or_default();
    let origin = Origin::File(PathBuf::from(file), worth.workspace.shown(file));
    named("PRIVATE_KEY", shapes::lines_of_private_keys(&text, 0), &origin, worth.profile)
}

/// The secrets in some lines that are known to come from a secret file.
pub fn in_text_of_file(text: &str, origin: &Origin, profile: &Profile) -> Vec<Rc<Secret>> {
    let mut secrets = Vec::new();
    for setting in settings::read(text) {
        let Setting { name, value, .. } = &setting;
        if !may_be_secret(value) {
            let lines = setting.continuation().take_while(|line| !line.contains("-----BEGIN"));
            let parts = lines.flat_map(|line| values::parts_of_any(name, line.trim()));
            secrets.extend(named(name, parts.collect(), origin, profile));
            continue;
        }
        // `# OLD=x` is a setting that is turned off, while `# see commit: x` is prose.
        let is_prose = setting.lead.contains('#')
            && (!setting.lead.trim_matches(['#', ' ']).is_empty() || name.contains(char::is_lowercase));
        // A service account's key is often a whole JSON file in one variable.
        let inner = settings::read(if value.starts_with("{\"") { value } else { "" });
        for Setting { name, value, .. } in inner.filter(|it| is_secret_name(it.name)) {
            secrets.extend(named(name, values::parts_of_named(name, &value), origin, profile));
        }
        let parts = if is_secret_name(name) {
            values::parts_of_named(name, value)
        } else if is_prose || value.starts_with("{\"") {
            values::passwords_in(value)
        } else {
            values::parts_of_any(name, value)
        };
        secrets.extend(named(name, parts, origin, profile));
    }
    secrets
}

/// The passwords of a file that has no names for them.
fn unnamed_passwords(file_name: &str, text: &str) -> Vec<String> {
    let words = || text.split_whitespace();
    let passwords = match file_name {
        ".git-credentials" => return words().flat_map(values::passwords_in).collect(),
        ".netrc" => {
            let pairs = words().zip(words().skip(1));
            pairs.filter(|(key, _)| *key == "password").map(|(_, value)| value).collect()
        }
        ".pgpass" => text.lines().filter_map(|line| line.splitn(5, ':').nth(4)).collect(),
        // A file such as `master.key` holds one word and nothing else.
        _ if words().nth(1).is_none() => {
            words().filter(|word| !word.trim_end_matches('=').contains(['=', ':'])).collect()
        }
        _ => Vec::new(),
    };
    passwords.into_iter().filter(|it| is_password(it)).map(String::from).collect()
}

/// Leaves out what the person has marked as no secret.
pub fn named(name: &str, parts: Vec<String>, origin: &Origin, profile: &Profile) -> Vec<Rc<Secret>> {
    if parts.is_empty() || profile.is_public_name(name) {
        return Vec::new();
    }
    // The name goes into a mask, and into messages for the model.
    let is_fit = |next: &char| next.is_ascii_alphanumeric() || matches!(next, '_' | '-' | '.');
    let name = String::from_iter(name.trim_start_matches('-').chars().filter(is_fit).take(60));
    let secret = |value| Rc::new(Secret { name: name.clone(), origin: origin.clone(), value });
    parts.into_iter().filter(|value| !profile.is_public_value(value)).map(secret).collect()
}
