//! What earlier commands of the call have done to files, laid over what is on the disk.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::vocabulary::{Change, Effect, PathPattern, Pick, Place, Source, Target, Value};
use crate::workspace::Presence;

#[derive(Default)]
pub struct Ledger {
    entries: BTreeMap<PathBuf, Entry>,
    has_links: bool,
    /// Something ran that may have made files under any name.
    may_have_created: bool,
}

enum Entry {
    Folder,
    File(Value),
    Link(Target),
    /// It, or something in it, may be gone.
    Doubtful,
}

impl Ledger {
    /// Takes note of an effect, and gives the work that this took.
    pub fn note(&mut self, effect: &Effect, reached: bool) -> usize {
        self.may_have_created |= !effect.only_reads();
        let Some(target) = effect.changed().filter(|target| reached && target.place == Place::Here) else {
            return 0;
        };
        if let (Effect::Write(_, Change::Append(more)), Some(Entry::File(value))) =
            (effect, self.entries.get_mut(&target.spelled()))
        {
            value.push(more);
            return more.weight();
        }
        let entry = match effect {
            Effect::Write(_, Change::MakeFolder) => Entry::Folder,
            Effect::Write(_, Change::Link(to)) => Entry::Link(to.clone()),
            Effect::Write(_, Change::Replace(value)) => Entry::File(value.clone()),
            Effect::Write(_, Change::Append(value) | Change::Create(value)) => {
                Entry::File(Value::joined([&self.contents(target), value], "\n"))
            }
            Effect::Write(_, Change::Edit(_) | Change::Rewrite) => {
                match self.entries.get(&target.spelled()) {
                    Some(Entry::File(value)) => Entry::File(Value::mixed([value])),
                    _ => return 0,
                }
            }
            Effect::Write(..) => return 0,
            _ => Entry::Doubtful,
        };
        self.has_links |= matches!(entry, Entry::Link(_));
        let work = if let Entry::File(value) = &entry { value.weight() } else { 1 };
        let key = match (&entry, &target.pick) {
            (Entry::Doubtful, Pick::Glob(_) | Pick::Found(_)) => {
                target.picking(Pick::Glob("*".into())).spelled()
            }
            _ => target.spelled(),
        };
        self.entries.insert(key, entry);
        work
    }

    pub fn may_have_created(&self) -> bool {
        self.may_have_created
    }

    /// The target that a path leads to, through links that the call has made.
    pub fn through_links(&self, target: Target) -> Target {
        if !self.has_links || target.place != Place::Here {
            return target;
        }
        let path = crate::vocabulary::tidy(&target.path);
        let linked = path.ancestors().find_map(|link| match self.entries.get(link)? {
            Entry::Link(to) => Some((to, path.strip_prefix(link).ok()?)),
            _ => None,
        });
        let names_the_link = target.pick == Pick::Itself && !target.path.to_string_lossy().ends_with('/');
        match linked {
            Some((_, rest)) if rest.as_os_str().is_empty() && names_the_link => target,
            Some((to, rest)) if to.pick == Pick::Itself => Target { path: to.path.join(rest), ..target },
            Some((to, _)) => to.clone(),
            None => target,
        }
    }

    fn entry(&self, target: &Target) -> Option<&Entry> {
        self.entries.get(&target.spelled()).filter(|_| target.place == Place::Here)
    }

    pub fn presence(&self, target: &Target, on_disk: impl FnOnce() -> Presence) -> Presence {
        if self.entries.is_empty() {
            return on_disk();
        }
        let is_doubtful = |path: PathBuf| matches!(self.entries.get(&path), Some(Entry::Doubtful));
        match self.entry(target) {
            Some(Entry::Folder) => Presence::Folder,
            Some(_) => Presence::Unknown,
            None if target
                .spelled()
                .ancestors()
                .any(|it| is_doubtful(it.into()) || is_doubtful(it.with_file_name("*"))) =>
            {
                Presence::Unknown
            }
            None => on_disk(),
        }
    }

    /// The files that the call has written, of those that a glob matches.
    pub fn written(&self, glob: &Target) -> Vec<PathBuf> {
        let Pick::Glob(pattern) = &glob.pick else { return Vec::new() };
        let Ok(pattern) = PathPattern::under(&glob.path, pattern) else { return Vec::new() };
        let files = self
            .entries
            .iter()
            .filter(|(path, entry)| matches!(entry, Entry::File(_)) && pattern.matches(path));
        files.map(|(path, _)| path.clone()).collect()
    }

    /// What reading a file would give.
    pub fn contents(&self, target: &Target) -> Value {
        let mut contents = match self.entry(target) {
            Some(Entry::File(value)) => value.clone(),
            Some(Entry::Link(to)) => match self.entry(to) {
                Some(Entry::File(value)) => value.clone(),
                _ => Value::of(Source::File(to.clone())),
            },
            _ => return Value::of(Source::File(target.clone())),
        };
        contents.add_sources(&[Source::Excerpt(target.clone())]);
        contents
    }
}
