//! Which kept files a person asks for, and putting one back.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::{Content, Kept, Name, Record, Role, Stamp, Store, Version};
use crate::workspace::{Workspace, database_of, side_files};

/// The words of `sekisho restore`, with its paths resolved.
pub struct Wish {
    pub id: Option<u64>,
    pub paths: Vec<PathBuf>,
    pub to: Option<PathBuf>,
}

/// How a kept file compares with what is in its place now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Gone,
    Different,
    Same,
}

/// One file of a copy, and where it would go.
pub struct Return {
    pub id: u64,
    pub kept: Kept,
    pub place: PathBuf,
    pub fate: Fate,
    /// What is in its place is not the doing of the call, so that only `--force` replaces it.
    pub is_newer: bool,
    /// The side files of the database that is in its place. They would be laid over it, so they have to go.
    pub stale: Vec<PathBuf>,
    /// The modes for those of its folders that have to be made.
    folders: Vec<(Name, u32)>,
}

impl Record {
    /// Where a file of this copy goes back to. What was only staged lies beside the file, if that is kept too.
    pub fn place_of(&self, kept: &Kept) -> PathBuf {
        let has_twin = || self.files.iter().any(|other| other.path == kept.path && !other.is_staged());
        match kept.is_staged() && (has_twin() || (kept.path.exists() && !kept.is_at(&kept.path))) {
            true => kept.path.with_added_extension("staged"),
            false => kept.path.0.clone(),
        }
    }

    pub fn fate_of(&self, kept: &Kept, workspace: &Workspace) -> Fate {
        let is_in_index = |id: &String| {
            let staged = workspace.repository(&kept.path).map(|it| it.object(&it.name_in(":0", &kept.path)?));
            staged == Some(Ok(Some(id.clone())))
        };
        match &kept.version {
            Version::Staged(id) if is_in_index(id) => Fate::Same,
            _ => fate_at(kept, &self.place_of(kept)),
        }
    }

    /// The files at or below `paths`, or else those that the call destroyed.
    fn returns(&self, Wish { paths, to, .. }: &Wish, workspace: &Workspace) -> Vec<Return> {
        let one = |(index, kept): (usize, &Kept), is_needed: bool| {
            let (place, now) = (self.place_of(kept), Stamp::at(&self.place_of(kept)));
            let left = self.aftermath.as_ref().map(|all| all.iter().find(|(changed, _)| *changed == index));
            // Without word of how the call ended, it is taken to have done what it said, and any emptying.
            let is_its_doing = match (left, now) {
                (Some(left), Some(now)) => left
                    .and_then(|it| it.1)
                    .is_some_and(|it| (it.size, it.modified) == (now.size, now.modified)),
                (None, Some(now)) => {
                    kept.role == Role::Named || now.size == 0 || workspace.is_committed(&place)
                }
                (_, None) => true,
            };
            let is_wanted = match paths.as_slice() {
                [] => to.is_some() || left != Some(None),
                paths => paths.iter().any(|path| kept.path.starts_with(path) || place == *path),
            };
            let (place, fate, is_newer) = match to {
                _ if !is_wanted && !is_needed => return None,
                Some(to) => {
                    let outside = || Path::new("outside").join(place.strip_prefix("/").unwrap_or(&place));
                    let place =
                        to.join(place.strip_prefix(&*self.project).map_or_else(|_| outside(), Into::into));
                    (place.clone(), fate_at(kept, &place), Stamp::at(&place).is_some())
                }
                None => (place, self.fate_of(kept, workspace), !is_its_doing),
            };
            let is_kept = |file: &Path| {
                self.files.iter().any(|it| {
                    it.path.parent() == kept.path.parent() && it.path.file_name() == file.file_name()
                })
            };
            let stale = side_files(&place).filter(|file| file.is_file() && !is_kept(file)).collect();
            let folders =
                self.folders.iter().filter(|(folder, _)| place.starts_with(&**folder)).cloned().collect();
            Some(Return { id: self.id, kept: kept.clone(), place, fate, is_newer, stale, folders })
        };
        let mut returns: Vec<Return> =
            self.files.iter().enumerate().filter_map(|it| one(it, false)).collect();
        // A database and its side files come back together or not at all.
        for (index, kept) in self.files.iter().enumerate() {
            let database =
                database_of(&kept.path).and_then(|path| returns.iter().find(|it| *it.kept.path == path));
            if let Some(&Return { is_newer, .. }) =
                database.filter(|it| it.fate != Fate::Same || !paths.is_empty())
            {
                returns.retain(|it| it.kept != *kept);
                returns.extend(one((index, kept), true).map(|it| Return { is_newer, ..it }));
            }
        }
        returns
    }
}

impl Return {
    /// The files that putting it back would replace or remove.
    pub fn displaces(&self) -> impl Iterator<Item = &PathBuf> {
        self.stale.iter().chain((self.fate == Fate::Different).then_some(&self.place))
    }
}

fn fate_at(kept: &Kept, place: &Path) -> Fate {
    match Stamp::at(place) {
        None => Fate::Gone,
        Some(_) if kept.is_at(place) => Fate::Same,
        Some(_) => Fate::Different,
    }
}

impl Store {
    /// A first word that is a number names a copy. `path` resolves the others.
    pub fn wish(words: &[PathBuf], to: Option<PathBuf>, path: impl Fn(&Path) -> PathBuf) -> Wish {
        let id = words.first().and_then(|word| word.to_str()?.parse().ok());
        Wish { id, paths: words[usize::from(id.is_some())..].iter().map(|word| path(word)).collect(), to }
    }

    pub fn returns(&self, wish: &Wish, workspace: &Workspace) -> Result<Vec<Return>> {
        let Some(id) = wish.id else {
            let newest = wish.paths.iter().map(|path| self.newest(path, wish.to.as_ref(), workspace));
            return Ok(newest.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect());
        };
        ensure!(self.has(id), "there is no copy {id}; `sekisho restore` lists the copies");
        let record = self.record(id)?;
        if let Some(path) = wish.paths.iter().find(|path| !record.holds(path)) {
            match record.left_out.iter().find(|it| path.starts_with(&*it.path) || it.path.starts_with(path)) {
                Some(left_out) => bail!("copy {id} left out {}: {}", workspace.shown(path), left_out.why),
                None => bail!("copy {id} does not hold {}", workspace.shown(path)),
            }
        }
        Ok(record.returns(wish, workspace))
    }

    /// The newest copy of a path that differs from what is there now.
    fn newest(&self, path: &Path, to: Option<&PathBuf>, workspace: &Workspace) -> Result<Vec<Return>> {
        let wish = |to: Option<&PathBuf>| Wish { id: None, paths: vec![path.into()], to: to.cloned() };
        let mut records =
            self.ids()?.into_iter().filter_map(|id| self.record(id).ok()).filter(|it| it.holds(path));
        let Some(latest) = records.next() else {
            // What is written through a link is kept under the name that the link leads to.
            let (real, shown) = (workspace.resolve(path), workspace.shown(path));
            ensure!(
                real != path && path.exists(),
                "no copy holds {shown}; `sekisho restore` lists the copies"
            );
            return self.newest(&real, to, workspace);
        };
        let differs =
            |record: &Record| record.returns(&wish(None), workspace).iter().any(|it| it.fate != Fate::Same);
        let record = if differs(&latest) { latest } else { records.find(differs).unwrap_or(latest) };
        let returns = record.returns(&wish(to), workspace).into_iter();
        let is_named = |place: &Path| place == path || database_of(place).is_some_and(|it| it == path);
        // Whoever names a file wants it back, whatever has happened to it.
        Ok(returns
            .map(|it| Return { is_newer: it.is_newer && (to.is_some() || !is_named(&it.place)), ..it })
            .collect())
    }

    /// Finds what would keep a file from being put back, and changes nothing.
    pub fn check(&self, Return { kept, place, .. }: &Return) -> io::Result<()> {
        if let Some(link) = place.ancestors().skip(1).find(|folder| folder.is_symlink()) {
            return Err(io::Error::other(format!("{} is a link now", link.display())));
        }
        if let Content::File { hash, .. } = &kept.content {
            self.read_object(hash, io::sink())
        } else {
            Ok(())
        }
    }

    /// Puts a file in its place, whole or not at all, and never by way of a link.
    pub fn put_back(&self, it @ Return { kept, place, .. }: &Return) -> io::Result<()> {
        let folder = place.parent().unwrap_or(place);
        self.check(it)?;
        for (folder, mode) in it.folders.iter().filter(|(folder, _)| !folder.exists()) {
            fs::create_dir_all(&**folder)?;
            fs::set_permissions(&**folder, Permissions::from_mode(mode & 0o777 | 0o700))?;
        }
        fs::create_dir_all(folder)?;
        let mut drafts = tempfile::Builder::new();
        let drafts = drafts.prefix(".sekisho-");
        let draft = match &kept.content {
            Content::Link(to) => drafts.make_in(folder, |draft| symlink(&**to, draft))?.into_temp_path(),
            Content::File { hash, .. } => {
                let mut draft = drafts.tempfile_in(folder)?;
                self.read_object(hash, draft.as_file_mut())?;
                draft.as_file().set_permissions(Permissions::from_mode(kept.mode & 0o777))?;
                draft.into_temp_path()
            }
        };
        it.stale.iter().try_for_each(fs::remove_file)?;
        Ok(draft.persist(place)?)
    }
}

impl Record {
    fn holds(&self, path: &Path) -> bool {
        self.files
            .iter()
            .any(|kept| kept.path.starts_with(path) || (kept.is_staged() && self.place_of(kept) == path))
    }
}
