//! Whether a file is there at one point of a call, as far as a `cd` or a test may rely on that.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Tracer;
use crate::vocabulary::{Change, Effect, Place, Target, tidy};
use crate::workspace::{Presence, is_system_folder};

/// Of each kind of fact, only this many of the latest are kept.
const MAX_FACTS: usize = 32;

/// What the commands on one way through a call have shown about the disk.
#[derive(Clone, Default)]
pub struct DiskFacts {
    /// The folders that were made, or passed a `[ -d … ]`, each with the number of steps that had begun by then.
    folders: Rc<Vec<(PathBuf, usize)>>,
    /// The resolved paths that are on the disk now, and that a test has found to be gone. In
    /// `make; [ -f .env ] || cp .env.example .env`, the `cp` runs only if there is no `.env` to lose.
    pub gone: Rc<Vec<PathBuf>>,
}

fn add<T: Clone>(list: &mut Rc<Vec<T>>, item: T) {
    let list = Rc::make_mut(list);
    list.push(item);
    list.drain(..list.len().saturating_sub(MAX_FACTS));
}

impl DiskFacts {
    pub fn add_folder(&mut self, folder: PathBuf, moment: usize) {
        add(&mut self.folders, (folder, moment));
    }

    pub fn add_gone(&mut self, path: PathBuf) {
        add(&mut self.gone, path);
    }

    /// The latest moment at which a folder, or one inside it, was there.
    fn moment_of(&self, folder: &Path) -> Option<usize> {
        self.folders.iter().filter(|(seen, _)| seen.starts_with(folder)).map(|(_, moment)| *moment).max()
    }

    /// Keeps only the facts that also hold in the `other` branch.
    pub fn join(&mut self, other: &Self) {
        if !Rc::ptr_eq(&self.folders, &other.folders) {
            let on_both = |(folder, moment): &(PathBuf, usize)| {
                Some((folder.clone(), other.moment_of(folder)?.min(*moment)))
            };
            self.folders = Rc::new(self.folders.iter().filter_map(on_both).collect());
        }
        if !Rc::ptr_eq(&self.gone, &other.gone) {
            Rc::make_mut(&mut self.gone).retain(|path| other.gone.contains(path));
        }
    }
}

impl Tracer<'_> {
    /// Takes note of what a command that has come to its end has removed, and of the folders that it has made.
    pub(super) fn note_end(&mut self, step: usize) {
        if self.steps[step].is_skipped || self.frame.place == Place::Remote {
            return;
        }
        let effects = &self.steps[step].effects;
        let moment = self.steps.len();
        self.overlay.removals.note(moment, effects);
        for effect in effects {
            if let Effect::Write(target, Change::MakeFolder) = effect
                && let Some(folder) = target.exact().map(tidy)
                && self.workspace.presence(&folder) != Presence::File
            {
                self.scope.disk_facts.add_folder(folder, moment);
            }
        }
    }

    /// What is at a target, if no earlier step can have removed it. The shell is in the folder `from`.
    pub(super) fn sure_presence(&self, target: &Target, from: &str) -> Presence {
        let Some(path) = target.exact() else { return Presence::Unknown };
        let removals = &self.overlay.removals;
        let workspace = self.workspace;
        let tidied = tidy(path);
        let is_still_there = |since| !removals.may_have_taken(&tidied, since, workspace);
        // No program is taken to remove the folders that the shell is in, or `/tmp`.
        let is_fixed = || {
            Path::new(from).starts_with(&tidied)
                || workspace.start().starts_with(&tidied)
                || is_system_folder(&tidied)
        };
        let presence = match self.presence(target) {
            _ if self.scope.disk_facts.moment_of(&tidied).is_some_and(is_still_there) => Presence::Folder,
            Presence::Absent => return Presence::Absent,
            Presence::Folder if is_fixed() => Presence::Folder,
            presence if presence == workspace.presence(path) && is_still_there(0) => presence,
            _ => Presence::Unknown,
        };
        self.times_relied_on_disk.update(|times| times + usize::from(presence != Presence::Unknown));
        presence
    }
}
