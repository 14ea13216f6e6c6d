//! Finds secrets by their value, in any text: a call's result, a file that is written, a commit or the log.
//!
//! A secret is either a known value, such as the password in `.env`, or has a shape that cannot be mistaken, such as
//! a GitHub token's. Nothing is guessed from randomness alone.

mod disguises;
mod files;
mod known;
mod local_settings;
mod printed;
pub mod settings;
mod shapes;
mod spellings;
mod values;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use self::disguises::Readable;
pub use self::files::{below as files_below, note as note_file};
pub use self::local_settings::{has_settings_name, holds_passwords};
use self::printed::named_in;
pub use self::shapes::is_token;
pub use self::values::is_plain_setting;
use crate::plumbing::{set_of, sort_by_key};
use crate::stakes::Worth;
use crate::workspace::Repository;

/// How the mask of a secret in a call's result begins. The secret's name and a `]` follow.
const MASK_START: &str = "[sekisho hid ";
/// What stands for a secret in messages, in requests, in the journal and in the log.
pub const REDACTED: &str = "[redacted]";

/// The secrets of one project and one machine. They are read when they are first needed, and never stored.
pub struct Secrets<'a> {
    worth: Worth<'a>,
    lists: OnceCell<Vec<files::List>>,
    known: OnceCell<Vec<Rc<Secret>>>,
    lines_of_keys: OnceCell<Vec<Rc<Secret>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret {
    /// The name of its setting, such as `MAIL_PASSWORD`, or else its kind, such as "a GitHub token".
    pub name: String,
    pub origin: Origin,
    /// For a private key, this is one of its lines.
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The file, and its name in a message.
    File(PathBuf, String),
    Environment,
    /// The text itself gives it a secret's name, as the output of `docker inspect` does.
    Named,
    Shape,
}

/// A secret, and where a text has it.
pub struct Found {
    pub range: Range<usize>,
    pub secret: Rc<Secret>,
}

impl<'a> Secrets<'a> {
    pub fn new(worth: Worth<'a>) -> Self {
        Self { worth, lists: OnceCell::new(), known: OnceCell::new(), lines_of_keys: OnceCell::new() }
    }

    /// The values in the project's secret files, in the credential stores and in the environment.
    pub fn known(&self) -> &[Rc<Secret>] {
        self.known.get_or_init(|| {
            let lists = self.lists.get_or_init(|| files::lists(&self.worth));
            known::all(lists.iter().flat_map(files::List::files), &self.worth)
        })
    }

    /// A search may show some lines of a key's file without the header by which a key is known.
    fn lines_of_keys(&self) -> &[Rc<Secret>] {
        let in_file = |file: PathBuf| known::in_key_file(&file, &self.worth);
        self.lines_of_keys.get_or_init(|| files::keys(&self.worth).into_iter().flat_map(in_file).collect())
    }

    /// Saves the names of the project's secret files, so that the next call need not look for them.
    pub fn remember_files(&self) {
        for list in self.lists.get().into_iter().flatten() {
            list.save_if_changed(self.worth.workspace.machine());
        }
    }

    /// All that may be a secret in a text. Git is not asked what is committed.
    pub fn find(&self, text: &str) -> Vec<Found> {
        let mut found = find_values(self.known(), text);
        found.extend(disguises::in_base64(self.known(), text));
        let profile = self.worth.profile;
        found.extend(shapes::find(text).into_iter().filter(|it| !profile.is_public_value(&it.secret.value)));
        found
    }

    /// The same in a call's result, where a mask too many stops nothing. The call has come across `more` secrets than
    /// are known, and `prints_settings` says whether its output is made of settings.
    pub fn find_in_result(
        &self,
        text: &str,
        more: &[Rc<Secret>],
        prints_settings: &dyn Fn() -> bool,
    ) -> Vec<Found> {
        let find = |text: &str| {
            let mut found = self.find(text);
            let mut named = named_in(text, &self.worth, prints_settings);
            // What stands before `TOKEN=` is taken for a part of the name, and a mask shows the name.
            let has_secret = |name: &str| {
                !self.find(name).is_empty() || !disguises::cut_short(self.known(), name).is_empty()
            };
            for secret in named.iter_mut().filter(|secret| has_secret(&secret.name)) {
                Rc::make_mut(secret).name = "a setting".into();
            }
            found.extend(find_values(&named, text));
            found.extend(find_values(more, text));
            if shapes::may_have_line_of_key(text) {
                found.extend(find_values(self.lines_of_keys(), text));
            }
            found.extend(disguises::cut_short(self.known(), text));
            found
        };
        let mut found = find(text);
        if let Some(readable) = Readable::of(text) {
            let in_original = |it: Found| Found { range: readable.in_original(it.range), ..it };
            found.extend(find(&readable.text).into_iter().map(in_original));
        }
        found
    }

    /// The secrets in some resolved files and at the top of some resolved folders, wherever those lie.
    pub fn met_in(&self, files: &[PathBuf], folders: &[PathBuf]) -> Vec<Rc<Secret>> {
        const MAX_PLACES: usize = 20;
        let worth = &self.worth;
        let mut secrets = Vec::new();
        for file in files.iter().take(MAX_PLACES).filter(|file| !worth.has_secret_name(file)) {
            let in_file = known::in_file(file, worth);
            // Git is asked last.
            if !in_file.is_empty() && local_settings::is_private(file, worth) {
                secrets.extend(in_file);
            }
        }
        let at_top = folders.iter().take(MAX_PLACES).flat_map(|folder| files::at_top_of(folder, worth));
        secrets.extend(at_top.flat_map(|file| known::in_file(&file, worth)));
        secrets.truncate(known::MAX_VALUES);
        secrets
    }

    /// What `find` gives, with each secret once and a known value before a mere shape.
    pub fn all_in(&self, text: &str) -> Vec<Rc<Secret>> {
        let mut values = BTreeSet::new();
        let secrets = self.find(text).into_iter().map(|found| found.secret);
        secrets.filter(|secret| values.insert(secret.value.clone())).collect()
    }

    /// A text that is fit to be stored or quoted.
    pub fn redact(&self, text: &str) -> String {
        replace(text, self.find(text), |_| REDACTED.into())
    }

    /// The values among these that the project's last commit holds. Those are no secrets any more.
    pub fn committed<'s>(&self, secrets: impl Iterator<Item = &'s Rc<Secret>>) -> BTreeSet<String> {
        let workspace = self.worth.workspace;
        let checkout = || workspace.repository(&workspace.resolve(workspace.start()));
        let secrets = Vec::from_iter(secrets);
        if secrets.is_empty() {
            return BTreeSet::new();
        }
        match checkout() {
            Some(checkout) => committed_in(&checkout, "HEAD", secrets.into_iter()),
            None => {
                secrets.into_iter().filter(|it| self.is_from_example(it)).map(|it| it.value.clone()).collect()
            }
        }
    }

    /// Outside git nothing is committed, but a `.env` is often a copy of the `.env.example` beside it.
    fn is_from_example(&self, secret: &Secret) -> bool {
        let Origin::File(file, _) = &secret.origin else { return false };
        let example = |ending| self.worth.workspace.text(&file.with_added_extension(ending));
        ["example", "sample", "template"]
            .into_iter()
            .filter_map(example)
            .any(|text| text.contains(&secret.value))
    }
}

/// The secrets that have been found in commits, each with the place where it is added.
pub type Added = Vec<(Rc<Secret>, String)>;

/// The first secret that an earlier revision does not hold already, as it does a test's key that is only moved.
pub fn first_new(
    added: Added,
    repository: &Repository,
    earlier: impl Fn() -> Option<String>,
) -> Option<(Rc<Secret>, String)> {
    if added.is_empty() {
        return None;
    }
    let secrets = added.iter().map(|(secret, _)| secret);
    let old = earlier().map(|revision| committed_in(repository, &revision, secrets)).unwrap_or_default();
    added.into_iter().find(|(secret, _)| !old.contains(&secret.value))
}

/// The values among these that some file of a revision holds. If git cannot tell, none of them counts as committed.
fn committed_in<'s>(
    repository: &Repository,
    revision: &str,
    secrets: impl Iterator<Item = &'s Rc<Secret>>,
) -> BTreeSet<String> {
    let values = set_of(secrets.map(|secret| secret.value.as_str()));
    repository.texts_held_by(revision, &values).into_iter().map(String::from).collect()
}

/// Where a text has these values, however it quotes, escapes or encodes them.
pub fn find_values(secrets: &[Rc<Secret>], text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for secret in secrets {
        let ranges = spellings::find(&secret.value, text);
        found.extend(ranges.into_iter().map(|range| Found { range, secret: Rc::clone(secret) }));
    }
    found
}

/// A call's result as the model is to see it.
pub fn masked(text: &str, found: Vec<Found>) -> String {
    replace(text, found, |secret| format!("{MASK_START}{}]", secret.name))
}

/// The masks in a text, such as one that the model has copied from a call's result.
pub fn masks_in(text: &str) -> impl Iterator<Item = &str> {
    const LONGEST: usize = 100;
    text.match_indices(MASK_START).filter_map(|(start, _)| {
        let length = text[start..].bytes().take(LONGEST).position(|byte| byte == b']')?;
        Some(&text[start..=start + length])
    })
}

/// Takes any text both for a secret file and for a result.
#[cfg(feature = "fuzzing")]
pub fn fuzz(text: &str) {
    let parts = settings::read(text).flat_map(|it| values::parts_of_named(it.name, &it.value));
    let secret = |value| Rc::new(Secret { name: "NAME".into(), origin: Origin::Named, value });
    let mut found = find_values(&Vec::from_iter(parts.map(secret)), text);
    found.extend(shapes::find(text));
    local_settings::passwords("config.xml".as_ref(), text);
    if let Some(readable) = Readable::of(text) {
        let in_original = |it: Found| Found { range: readable.in_original(it.range), ..it };
        found.extend(shapes::find(&readable.text).into_iter().map(in_original));
    }
    masks_in(&masked(text, found)).for_each(drop);
}

/// Secrets that overlap get one replacement, which is that of the first.
fn replace(text: &str, mut found: Vec<Found>, replacement: impl Fn(&Secret) -> String) -> String {
    sort_by_key(&mut found, |it| it.range.start);
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for Found { range, secret } in found {
        if range.start >= copied {
            result += &text[copied..range.start];
            result += &replacement(&secret);
        }
        copied = copied.max(range.end);
    }
    result + &text[copied..]
}

/// The secret as a message names it, such as "the value of MAIL_PASSWORD from .env".
impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = &self.name;
        match &self.origin {
            Origin::File(_, file) => write!(f, "the value of {name} from {file}"),
            Origin::Environment => write!(f, "the value of ${name}"),
            Origin::Named => write!(f, "the value of {name}"),
            Origin::Shape => f.write_str(name),
        }
    }
}
