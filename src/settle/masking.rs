//! After a call: keeps the secrets in its result from the model, or else tells the person which were shown.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use super::Site;
use crate::copies::Recorder;
use crate::guard::TracedCall;
use crate::host::Incoming;
use crate::log;
use crate::plumbing::{Machine, Names, json, set_of};
use crate::policy::Policy;
use crate::secrets::{self, Found, Origin, Secret, Secrets};
use crate::stakes::Worth;
use crate::store::Store;
use crate::vocabulary::{Action, Effect, FileAction, HOLE, Pick, Place, Source};
use crate::workspace::{Workspace, Zone};

/// People export their tokens in these files, which are no secrets by their names.
const SHELL_PROFILES: Names = Names(
    ".bashrc .bash_profile .bash_aliases .profile .zshrc .zshenv .zprofile .zshrc.local config.fish .*_history",
);
/// The fields of a result that say what kind of result it is. A host ignores a replacement in which they differ.
const KINDS: Names = Names("type resultType mode filePath mimeType media_type");
const WITHHELD: &str =
    "sekisho could not check this result for secrets, and has withheld it. The call did run.";

/// A call's result with masks in place of its secrets.
pub struct Masked {
    pub result: Value,
    /// Each secret in words.
    names: Vec<String>,
}

/// What the call names or does, as far as masking needs to know.
#[derive(Default)]
struct Origins {
    /// The files that it reads or changes by name.
    files: Vec<PathBuf>,
    /// The folders that it runs in or searches.
    folders: BTreeSet<PathBuf>,
    /// Its output is made of settings, as that of `docker inspect` or `cat ~/.bashrc` is.
    prints_settings: bool,
}

/// Nothing if the result holds no secret. `arguments` are the call's own, which the model knows already.
pub fn mask(
    incoming: &Incoming,
    arguments: &Value,
    result: &Value,
    policy: &Policy,
    machine: &Machine,
) -> Option<Masked> {
    let texts = json::texts(result);
    if policy.shows_secrets || texts.iter().all(|text| text.is_empty()) {
        return None;
    }
    Site::of_call(incoming, policy, &Store::new(machine), machine).record(|Recorder { worth, .. }| {
        let secrets = Secrets::new(*worth);
        let origins = LazyCell::new(|| origins(incoming, policy, worth.workspace));
        let more = match may_meet_other_secrets(arguments, worth) {
            true => {
                secrets.met_in(&files_of_settings(&origins.files, worth), &folders_elsewhere(&origins, worth))
            }
            false => Vec::new(),
        };
        let find = |text: &&str| secrets.find_in_result(text, &more, &|| origins.prints_settings);
        let mut found = Vec::from_iter(texts.iter().map(find));
        secrets.remember_files();
        if found.iter().all(Vec::is_empty) {
            return None;
        }

        let all = set_of(found.iter().flatten().map(|it| Rc::clone(&it.secret)));
        let harmless = harmless_among(&all, arguments, &origins.files, &secrets, worth);
        found.iter_mut().for_each(|found| found.retain(|it| !harmless.contains(&it.secret)));
        let names = names_of(found.iter().flatten());
        let mut found = found.into_iter();
        let result =
            json::with_texts(result, &mut |_, text| secrets::masked(text, found.next().unwrap_or_default()));
        (!names.is_empty()).then_some(Masked { result, names })
    })
}

/// Whether a call names a file of settings, or a place outside the project. Most do not, and need not be followed again.
fn may_meet_other_secrets(arguments: &Value, worth: &Worth) -> bool {
    const MAX_WORDS: usize = 500;
    let is_between = |next: char| next.is_whitespace() || "\"';&|<>()=".contains(next);
    let leads_out = |word: &str| {
        let is_in_project = worth.workspace.project().is_some_and(|it| Path::new(word).starts_with(it));
        Names("~* ..* $HOME* ${HOME}*").has(word) || (Path::new(word).has_root() && !is_in_project)
    };
    let words = json::texts(arguments).into_iter().flat_map(|text| text.split(is_between));
    let mut words = words.filter(|word| word.len() > 1 && *word != "/dev/null").take(MAX_WORDS);
    words.any(|word| leads_out(word) || secrets::has_settings_name(word.as_ref()))
}

/// Those of the files that a call names which may hold settings, resolved.
fn files_of_settings(files: &[PathBuf], worth: &Worth) -> Vec<PathBuf> {
    let workspace = worth.workspace;
    let in_home =
        |file: &PathBuf| file.starts_with(workspace.real_home()) && workspace.bounds_of(file).is_none();
    let files = files.iter().map(|file| workspace.resolve(file));
    files.filter(|file| secrets::has_settings_name(file) || in_home(file)).collect()
}

/// The folders outside the project in which a call works, and the roots of their checkouts.
fn folders_elsewhere(origins: &Origins, worth: &Worth) -> Vec<PathBuf> {
    let workspace = worth.workspace;
    let folders = origins.folders.iter().map(|folder| workspace.resolve(folder));
    let outside = folders.filter(|it| workspace.project().is_none_or(|project| !it.starts_with(project)));
    let with_roots = outside.flat_map(|folder| [workspace.bounds_of(&folder), Some(folder)]).flatten();
    set_of(with_roots).into_iter().filter(|it| it.is_dir() && workspace.vital(it).is_none()).collect()
}

fn origins(incoming: &Incoming, policy: &Policy, workspace: &Workspace) -> Origins {
    const MAX_ENTRIES: usize = 2_000;
    let traced = TracedCall::new(incoming, policy, workspace.machine());
    let mut origins = Origins::default();
    let starts = traced.steps().iter().flat_map(|step| step.starts_in.iter());
    origins.folders.extend(starts.filter(|it| !it.contains(HOLE)).map(PathBuf::from));
    for effect in traced.steps().iter().flat_map(|step| &step.effects) {
        match effect {
            Effect::Read(file) | Effect::ReadCommitted(file) | Effect::Write(file, _)
                if file.place == Place::Here =>
            {
                origins.files.extend(file.exact().map(PathBuf::from));
                // The project's secrets are known anyway, unlike those in `~/.*rc`.
                if matches!(file.pick, Pick::Glob(_)) && workspace.zone_of(file) == Some(Zone::Outside) {
                    let matches = workspace.limited(MAX_ENTRIES, || workspace.expand(file));
                    origins.files.extend(matches.unwrap_or_default());
                }
            }
            Effect::Show(output) => {
                origins.prints_settings |=
                    output.sources.iter().any(|it| matches!(it, Source::Settings(_) | Source::Environment));
                origins.folders.extend(output.sources.iter().filter_map(|source| match source {
                    Source::Search(search) if search.folder.place == Place::Here => {
                        Some(search.folder.path.clone())
                    }
                    _ => None,
                }));
            }
            _ => {}
        }
    }
    let is_profile =
        |file: &PathBuf| SHELL_PROFILES.has(&file.file_name().unwrap_or_default().to_string_lossy());
    origins.prints_settings |= origins.files.iter().any(is_profile);
    origins
}

/// The secrets that need no mask: those that the model wrote itself, the known values that are committed, and the keys
/// in a file that the call names, if they are committed there or the person has marked the file as no secret.
fn harmless_among(
    all: &BTreeSet<Rc<Secret>>,
    arguments: &Value,
    files: &[PathBuf],
    secrets: &Secrets,
    worth: &Worth,
) -> BTreeSet<Rc<Secret>> {
    const MAX_FILES: usize = 20;
    let public_text = |file: &Path| {
        let file = worth.workspace.resolve(file);
        if worth.is_marked_not_secret(&file) {
            worth.workspace.text(&file)
        } else {
            worth.workspace.committed_text(&file)
        }
    };
    let mut open = Vec::from_iter(json::texts(arguments).into_iter().map(String::from));
    open.extend(
        files.iter().filter(|file| file.is_file()).take(MAX_FILES).filter_map(|file| public_text(file)),
    );
    let (mut harmless, rest): (BTreeSet<_>, BTreeSet<_>) =
        all.iter().cloned().partition(|secret| open.iter().any(|text| text.contains(&secret.value)));

    let by_value = || rest.iter().filter(|secret| secret.origin != Origin::Shape);
    let committed = secrets.committed(by_value());
    harmless.extend(by_value().filter(|secret| committed.contains(&secret.value)).cloned());
    harmless
}

/// A value that is found both as a known one and by its shape is named once.
fn names_of<'f>(found: impl Iterator<Item = &'f Found>) -> Vec<String> {
    let mut values = BTreeSet::new();
    let names = found.filter(|it| values.insert(&it.secret.value)).map(|it| it.secret.to_string());
    set_of(names).into_iter().collect()
}

/// The result that stands in if masking fails. It has the shape of the real one, and none of its text.
pub fn withheld(result: &Value) -> Value {
    if result.is_null() {
        return WITHHELD.into();
    }
    json::with_texts(result, &mut |key, text| {
        if text.is_empty() || KINDS.has(key) { text } else { WITHHELD }.into()
    })
}

impl Masked {
    /// What the model is told along with the masked result.
    pub const NOTE: &str = "the call ran, and the secrets in its result are masked. Refer to them by name, and never write a mask into a file.";

    /// Logs that the model has seen these secrets, and gives that in words. A tool that writes a file shows the model
    /// far less than it reports to a hook, so nothing is said of its result.
    pub fn tell_as_shown(&self, incoming: &Incoming, policy: &Policy, machine: &Machine) -> Option<String> {
        const MAX_NAMED: usize = 5;
        let is_change =
            |action: &FileAction| matches!(action, FileAction::Write { .. } | FileAction::Edit { .. });
        if matches!(&incoming.call.action, Action::Files(actions) if actions.iter().all(is_change)) {
            return None;
        }
        let mut names = self.names[..self.names.len().min(MAX_NAMED)].join(", ");
        if self.names.len() > MAX_NAMED {
            names += &format!(" and {} more", self.names.len() - MAX_NAMED);
        }
        let them = if self.names.len() == 1 { "it" } else { "them" };
        let notice = format!(
            "this call's result has shown the model {names}, since {} lets no hook mask it here. The user should change {them}.",
            incoming.host.title()
        );
        Site::of_call(incoming, policy, &Store::new(machine), machine).record(
            |Recorder { worth, .. }| {
                log::append(&log::Entry::leak(incoming, &Secrets::new(*worth), &notice), machine);
            },
        );
        Some(notice)
    }
}
