//! What the steps of a call do to files and checkouts, laid over what is on the disk. The tracer builds it
//! and asks it about the present; the rules ask it about the moment of each effect.

mod past;
mod proofs;
mod removals;

use std::collections::BTreeMap;
use std::iter::successors;
use std::path::{Path, PathBuf};

use crate::vocabulary::{Change, Effect, GitChange, PathPattern, Pick, Place, Source, Target, Value};
use crate::workspace::{Presence, Workspace};
pub use past::{Moment, Past};
use removals::Removals;

/// Linux gives up on a longer chain of links, and so ends a circle of them.
const MAX_LINKS: usize = 40;

#[derive(Default)]
pub struct Overlay {
    /// What the call has put at each path so far.
    entries: BTreeMap<PathBuf, Node>,
    has_links: bool,
    pub removals: Removals,
    /// The first step that pops or drops a stash.
    first_stash_taken: Option<usize>,
    /// Something ran that may have made files under any name.
    may_have_created: bool,
    /// For each path, the step that first writes to it.
    first_written: BTreeMap<PathBuf, usize>,
    /// For each path, the step that first gives it wholly new contents.
    first_replaced: BTreeMap<PathBuf, usize>,
    /// The steps that move something to a resolved path, and from where.
    moves: BTreeMap<PathBuf, Vec<(usize, Target)>>,
    /// The steps that make clones and worktrees.
    checkouts: BTreeMap<PathBuf, usize>,
}

enum Node {
    Folder,
    File(Value),
    Link(Target),
    /// The path, or something below it, may have been deleted or moved away.
    MaybeGone,
}

impl Overlay {
    /// Takes note of an effect of a step that would run, and gives the work that this took.
    pub fn note(&mut self, step: usize, effect: &Effect, workspace: &Workspace) -> usize {
        self.may_have_created |= !effect.only_reads();
        match effect {
            Effect::Move { from, to } if to.path.has_root() => {
                let carried =
                    self.moves_to(&workspace.resolve(&from.path), true).take(64).map(|(_, from)| from);
                let sources: Vec<_> = carried.chain([from]).map(|from| (step, from.clone())).collect();
                self.moves.entry(workspace.resolve(&to.path)).or_default().extend(sources);
            }
            Effect::Write(file, change) if file.exact().is_some() => {
                self.first_written.entry(file.spelled()).or_insert(step);
                if matches!(change, Change::Replace(_)) {
                    self.first_replaced.entry(file.spelled()).or_insert(step);
                }
            }
            Effect::Git { folder, change: GitChange::Create } if folder.exact().is_some() => {
                let folder = workspace.resolve(&folder.path);
                if workspace.presence(&folder) == Presence::Absent {
                    self.checkouts.entry(folder).or_insert(step);
                }
            }
            Effect::Git { change: GitChange::PopStash | GitChange::DropStash(_), .. } => {
                self.first_stash_taken.get_or_insert(step);
            }
            _ => {}
        }
        effect
            .changed()
            .filter(|target| target.place == Place::Here)
            .map_or(0, |target| self.apply(target, effect))
    }

    /// The moves that end at a path, or for a tree anywhere below it. Each comes with its step and its source.
    fn moves_to(&self, path: &Path, is_tree: bool) -> impl Iterator<Item = &(usize, Target)> + use<'_> {
        let path = path.to_path_buf();
        let below = self.moves.range(path.clone()..);
        below
            .take_while(move |(to, _)| **to == path || (is_tree && to.starts_with(&path)))
            .flat_map(|(_, it)| it)
    }

    /// Records what an effect leaves at its target, and gives the work that this took.
    fn apply(&mut self, target: &Target, effect: &Effect) -> usize {
        if let (Effect::Write(_, Change::Append(more)), Some(Node::File(value))) =
            (effect, self.entries.get_mut(&target.spelled()))
        {
            value.push(more);
            return more.weight();
        }
        let entry = match effect {
            Effect::Write(_, Change::MakeFolder) => Node::Folder,
            Effect::Write(_, Change::Link(to)) => Node::Link(to.clone()),
            Effect::Write(_, Change::Replace(value)) => Node::File(value.clone()),
            Effect::Write(_, Change::Append(value) | Change::Create(value)) => {
                Node::File(Value::joined([&self.contents(target), value], "\n"))
            }
            Effect::Write(_, Change::Edit(_) | Change::Rewrite) => {
                match self.entries.get(&target.spelled()) {
                    Some(Node::File(value)) => Node::File(Value::mixed([value])),
                    _ => return 0,
                }
            }
            Effect::Write(..) => return 0,
            _ => Node::MaybeGone,
        };
        self.has_links |= matches!(entry, Node::Link(_));
        let work = if let Node::File(value) = &entry { value.weight() } else { 1 };
        let key = match (&entry, &target.pick) {
            (Node::MaybeGone, Pick::Glob(_) | Pick::Found(_)) => {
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
            Node::Link(to) => Some((to, path.strip_prefix(link).ok()?)),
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

    /// The write that reaches another file, if an effect writes to a link that the call has made.
    /// In `ln -s ../.env .env && echo PORT=1 > .env`, it is `../.env` that gets emptied.
    pub fn write_through_link(&self, effect: &Effect, workspace: &Workspace) -> Option<Effect> {
        let Effect::Write(name, change) = effect else { return None };
        if !self.has_links || matches!(change, Change::Link(_) | Change::MakeFolder | Change::Create(_)) {
            return None;
        }
        let linked_file = |name: &&Target| match self.entry(name)? {
            Node::Link(file) => Some(file),
            _ => None,
        };
        let file = successors(linked_file(&name), linked_file).take(MAX_LINKS).last()?;
        let is_folder = file.exact().is_some_and(|path| workspace.presence(path) == Presence::Folder);
        (!is_folder).then(|| Effect::Write(file.clone(), change.clone()))
    }

    fn entry(&self, target: &Target) -> Option<&Node> {
        self.entries.get(&target.spelled()).filter(|_| target.place == Place::Here)
    }

    /// Whether a file or a folder would be at a target by now. `on_disk` is asked if the call has not touched it.
    pub fn presence(&self, target: &Target, on_disk: impl FnOnce() -> Presence) -> Presence {
        if self.entries.is_empty() {
            return on_disk();
        }
        let may_be_gone = |path: PathBuf| matches!(self.entries.get(&path), Some(Node::MaybeGone));
        match self.entry(target) {
            Some(Node::Folder) => Presence::Folder,
            Some(_) => Presence::Unknown,
            None if target
                .spelled()
                .ancestors()
                .any(|it| may_be_gone(it.into()) || may_be_gone(it.with_file_name("*"))) =>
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
            .filter(|(path, entry)| matches!(entry, Node::File(_)) && pattern.matches(path));
        files.map(|(path, _)| path.clone()).collect()
    }

    /// What reading a file would give.
    pub fn contents(&self, target: &Target) -> Value {
        let mut contents = match self.entry(target) {
            Some(Node::File(value)) => value.clone(),
            Some(Node::Link(to)) => match self.entry(to) {
                Some(Node::File(value)) => value.clone(),
                _ => Value::of(Source::File(to.clone())),
            },
            _ => return Value::of(Source::File(target.clone())),
        };
        contents.add_sources(&[Source::Excerpt(target.clone())]);
        contents
    }
}
