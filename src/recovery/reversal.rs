//! The steps that take some calls back, and the taking of those steps.
//!
//! A reversal is stored before its first step. Each step can be taken again without harm, so that a run which
//! was killed is finished by the next.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::source::Contents;
use super::{Blobs, Placement, Source, reverse_files, reverse_folders, reverse_refs};
use crate::plumbing::{set_of, system, text};
use crate::store::{IndexChange, Name, Record, Store};
use crate::workspace::databases::{database_of, holds_data, side_files};
use crate::workspace::porcelain::Head;
use crate::workspace::{Operation, SPARSE_FILES, Stash, Workspace, linked_folder};

/// How much of what the calls did is taken back.
#[derive(Clone, Copy)]
pub enum Extent<'a> {
    Everything,
    /// The commits, branches and stashes that they lost, and the committed files that they changed. With
    /// paths, only the committed files there. `restore` brings back the other files by itself.
    WhatGitHad(&'a [PathBuf]),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reversal {
    pub files: Vec<FileStep>,
    pub repositories: Vec<RepositoryStep>,
    /// What is renamed after all other steps: where it is, and where it is to be.
    pub moves: Vec<(Name, Name)>,
    /// The calls have changed the patterns of a sparse checkout.
    pub leaves_sparse_checkout: bool,
    /// What should go back, and stays as it is.
    pub left: Vec<Left>,
    /// What stays by design, in whole sentences.
    pub notes: Vec<String>,
    folder_modes: Vec<(Name, u16)>,
    /// The folders that the calls made new files in, and that are older than the calls.
    pub(super) made_in_old_folders: BTreeSet<Name>,
    /// When the first call began, in milliseconds.
    pub(super) since: u64,
}

#[derive(Serialize, Deserialize)]
pub struct FileStep {
    pub path: Name,
    pub source: Source,
    pub mode: u16,
    pub is_secret: bool,
    pub is_database: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Left {
    pub path: Name,
    pub why: String,
    /// `--force` would take it back.
    pub can_be_forced: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct RepositoryStep {
    pub root: Name,
    pub quit: Option<Operation>,
    /// Each ref's full name, where it is, and where it is to be.
    pub refs: Vec<(String, Option<String>, Option<String>)>,
    pub head: Option<Head>,
    /// The stashes as they are, and as they are to be.
    pub stashes: Option<(Vec<Stash>, Vec<Stash>)>,
    /// The values that some keys of `.git/config` are to have.
    pub settings: BTreeMap<String, Vec<String>>,
    /// The index is first made anew from `HEAD`.
    pub resets_index: bool,
    pub index: Vec<IndexChange>,
    /// The versions that were only staged, in case git has removed them.
    pub staged: Vec<(Name, crate::store::Content)>,
}

impl Reversal {
    /// `calls` are in the order in which they ended. Nothing is changed, but `blobs` gets what is needed from git.
    pub fn plan(
        calls: &[Record],
        extent: Extent,
        force: bool,
        store: &Store,
        workspace: &Workspace,
        blobs: &mut Blobs,
    ) -> Result<Self> {
        let mut reversal = Self {
            folder_modes: calls.iter().flat_map(Record::folder_modes).collect(),
            since: calls.iter().map(|call| call.began_at).min().unwrap_or(0),
            ..Self::default()
        };
        let moved_back = reverse_refs::plan(&mut reversal, calls, extent, force, store, workspace)?;
        reverse_files::plan(&mut reversal, calls, (extent, &moved_back), force, (store, workspace), blobs)?;
        if matches!(extent, Extent::Everything) {
            reversal.leave_sparse_checkout(calls);
            reverse_folders::plan(&mut reversal, calls, workspace);
            calls
                .iter()
                .try_for_each(|call| reversal.note_what_may_be_the_persons(call, store, workspace))?;
        }
        // A stash that a call made may be the handiest copy of a file that stays as it is.
        for step in &mut reversal.repositories {
            let has_left_files = reversal.left.iter().any(|left| left.path.starts_with(&*step.root));
            if let Some((now, wanted)) = step.stashes.as_mut().filter(|_| has_left_files) {
                wanted.splice(..0, Vec::from_iter(now.iter().filter(|it| !wanted.contains(it)).cloned()));
            }
            step.stashes.take_if(|(now, wanted)| now == wanted);
        }
        reversal.repositories.retain(|step| !step.is_empty());
        Ok(reversal)
    }

    /// Git removes the ignored files in the folders that it drops from a sparse checkout, so that is for the person to do.
    fn leave_sparse_checkout(&mut self, calls: &[Record]) {
        let is_sparse_file = |step: &FileStep| SPARSE_FILES.iter().any(|name| step.path.ends_with(name));
        if let Some(first) = calls.first().filter(|_| self.files.iter().any(is_sparse_file)) {
            self.files.retain(|step| !is_sparse_file(step));
            self.leaves_sparse_checkout = true;
            self.notes.push(format!(
                "The sparse checkout stays as it is now. `sekisho history {} --diff` shows what changed, and `git sparse-checkout` changes it.",
                first.began.turn.unwrap_or(first.id())
            ));
        }
    }

    /// What a person saves while a program runs counts as that program's doing. After a long run it is named,
    /// so that it does not go unnoticed.
    fn note_what_may_be_the_persons(
        &mut self,
        call: &Record,
        store: &Store,
        workspace: &Workspace,
    ) -> Result<()> {
        if call.agent().is_none() || call.is_brief() {
            return Ok(());
        }
        let going_back = set_of(self.files.iter().map(|step| &step.path));
        let mut files = call.files(store)?;
        files.retain(|it| !it.is_by_name && it.after.version().is_some() && going_back.contains(&it.path));
        if !files.is_empty() {
            self.notes.push(format!(
                "{} changed while `{}` ran. If you saved one yourself, `sekisho history PATH` shows how to get it again.",
                workspace.listed(files.iter().map(|it| &it.path.0)),
                text::line(&call.began.call, 60),
            ));
        }
        Ok(())
    }

    /// Taking back an undo removes the files of a worktree that it had made anew. The rest of it goes here, since
    /// a commit in what is left would delete every file.
    pub fn remove_emptied_worktrees(&self, workspace: &Workspace) -> Result<()> {
        let removed = self.files.iter().filter(|step| step.source == Source::Absent);
        let folders = set_of(removed.flat_map(|step| step.path.ancestors().skip(1)));
        for root in folders.into_iter().filter(|folder| linked_folder(folder).is_some()) {
            let repository = workspace.open(root);
            let has_only_git = root.read_dir().is_ok_and(|entries| entries.count() == 1);
            let is_worktree = repository.store() != repository.own_folder();
            if has_only_git && is_worktree && repository.deleted_files().is_ok_and(|it| !it.is_empty()) {
                workspace.open(&repository.store()).remove_worktree(root)?;
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.repositories.is_empty() && self.moves.is_empty()
    }

    pub fn has_secrets(&self) -> bool {
        self.files.iter().any(|step| step.is_secret && matches!(step.source, Source::Merged(_)))
            || self.repositories.iter().any(|step| !step.settings.is_empty())
    }

    /// Takes the steps. `obstacle` says why what is at a path now must not be replaced, if it must not. What
    /// could not be done moves from `files` to `left`. `progress` hears of each file.
    pub fn apply(
        &mut self,
        store: &Store,
        workspace: &Workspace,
        blobs: &mut Blobs,
        obstacle: &dyn Fn(&Path) -> Option<String>,
        progress: &dyn Fn(),
    ) {
        let committed = self.files.iter().filter_map(|step| match &step.source {
            Source::Committed(blob) => Some((&*step.path, blob)),
            _ => None,
        });
        blobs.fetch(committed, workspace);
        // A database and its side files are one unit. Removals come first, since they may be in the way.
        let mut units = BTreeMap::<PathBuf, Vec<FileStep>>::new();
        for step in std::mem::take(&mut self.files) {
            let main = step.is_database.then(|| database_of(&step.path)).flatten().map(|(main, _)| main);
            units.entry(main.unwrap_or_else(|| step.path.0.clone())).or_default().push(step);
        }
        let (removals, writes): (Vec<_>, Vec<_>) =
            units.into_iter().partition(|(_, steps)| steps.iter().all(|it| it.source == Source::Absent));
        for (main, steps) in removals.into_iter().chain(writes) {
            let is_done = |step: &FileStep| step.is_done(store, blobs);
            let obstacle = steps.iter().filter(|step| !is_done(step)).find_map(|step| obstacle(&step.path));
            let taken = match obstacle {
                _ if steps.iter().all(is_done) => Ok(()),
                Some(why) => Err(std::io::Error::other(why)),
                None => self.take(&main, &steps, store, blobs),
            };
            steps.iter().for_each(|_| progress());
            match taken {
                Ok(()) => self.files.extend(steps.into_iter().filter(|step| step.source != Source::Disk)),
                Err(error) => {
                    self.left.push(Left { path: Name(main), why: error.to_string(), can_be_forced: false })
                }
            }
        }
        for step in std::mem::take(&mut self.repositories) {
            match step.take(store, workspace) {
                Ok(()) => self.repositories.push(step),
                Err(error) => self.left.push(Left {
                    path: Name(step.root.join(".git")),
                    why: format!("{error:#}"),
                    can_be_forced: false,
                }),
            }
        }
    }

    fn take(&self, main: &Path, steps: &[FileStep], store: &Store, blobs: &Blobs) -> std::io::Result<()> {
        let (removed, written): (Vec<_>, Vec<_>) =
            steps.iter().partition(|step| step.source == Source::Absent);
        if let Some(link) = main.ancestors().skip(1).find(|folder| folder.is_symlink()) {
            return Err(std::io::Error::other(format!("{} is a link now", link.display())));
        }
        let database = steps.iter().any(|step| step.is_database).then_some(main);
        let is_written = |file: &Path| written.iter().any(|step| *step.path == *file);
        let sides = database.map(side_files).unwrap_or_default().into_iter();
        let stale =
            sides.filter(|(file, kind)| holds_data(file, *kind) && !is_written(file)).map(|(file, _)| file);
        let stale = Vec::from_iter(set_of(stale.chain(removed.iter().map(|step| step.path.0.clone()))));
        let files = written.iter().map(|step| (&*step.path, step.source.clone(), step.mode)).collect();
        let is_in_use = database.is_some_and(system::is_locked);
        Placement {
            files,
            store,
            blobs,
            database,
            is_in_use,
            stale: &stale,
            folder_modes: &self.folder_modes,
        }
        .put_back()?;

        // A folder goes with its last file, unless it was there before the calls.
        let was_empty = |folder: &Path| self.made_in_old_folders.contains(&Name(folder.into()));
        if written.is_empty() {
            let folders = main.ancestors().skip(1).take_while(|folder| !was_empty(folder));
            let _ = folders
                .take_while(|folder| std::env::current_dir().ok().is_none_or(|it| it != *folder))
                .try_for_each(fs::remove_dir);
        }
        Ok(())
    }
}

impl FileStep {
    pub fn is_done(&self, store: &Store, blobs: &Blobs) -> bool {
        let now = Contents { source: &Source::at(&self.path), path: &self.path, store, blobs };
        now.is_like(&self.source) && now.mode().is_none_or(|mode| mode == self.mode)
    }
}

impl RepositoryStep {
    pub fn is_empty(&self) -> bool {
        (self.quit.is_none() && self.head.is_none() && self.stashes.is_none() && self.settings.is_empty())
            && (self.refs.is_empty() && self.index.is_empty() && !self.resets_index)
    }

    fn take(&self, store: &Store, workspace: &Workspace) -> Result<()> {
        let repository = workspace.open(&self.root);
        if let Some(operation) = self.quit.filter(|_| repository.operation().is_some()) {
            repository.quit(operation)?;
        }
        let now =
            repository.refs().map_err(|cause| anyhow::anyhow!("git cannot list its branches{cause}"))?;
        // Branches are deleted first, since `fix` is in the way of `fix/login`.
        let (deleted, others): (Vec<_>, Vec<_>) = self.refs.iter().partition(|(_, _, to)| to.is_none());
        for (name, from, to) in
            deleted.into_iter().chain(others).filter(|(name, _, to)| now.local.get(name) != to.as_ref())
        {
            repository.set_ref(name, from.as_deref(), to.as_deref())?;
        }
        self.head.iter().try_for_each(|head| repository.set_head(head))?;
        if let Some((planned_from, wanted)) = &self.stashes {
            let is_newer =
                |stash: &&Stash| !planned_from.iter().chain(wanted).any(|known| known.id == stash.id);
            repository.set_stashes(
                &now.stashes,
                &Vec::from_iter(now.stashes.iter().filter(is_newer).chain(wanted).cloned()),
            )?;
        }
        self.settings.iter().try_for_each(|(key, values)| repository.set_setting(key, values))?;
        if self.resets_index {
            repository.reset_index(repository.commit("HEAD").ok().flatten().as_deref())?;
        }
        if !self.index.is_empty() {
            super::rebuild::stage(&repository, &self.index, &self.staged, store)?;
        }
        repository.refresh_index();
        Ok(())
    }
}
