//! Puts a file or a database in its place: whole or not at all, and never by way of a link.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::source::Contents;
use super::{Blobs, Source};
use crate::plumbing::system;
use crate::store::{Name, Store, key_of};
use crate::workspace::databases::{holds_data, side_files};

/// One file, or all the files of one database.
pub struct Placement<'a> {
    /// Where each file goes, what it gets, and its mode.
    pub files: Vec<(&'a Path, Source, u16)>,
    pub store: &'a Store,
    pub blobs: &'a Blobs,
    /// The main file, if it is a database with side files.
    pub database: Option<&'a Path>,
    /// A program has that database open.
    pub is_in_use: bool,
    /// The files of the database that is in its place. They would be laid over it, so they have to go.
    pub stale: &'a [PathBuf],
    /// The modes for folders that have to be made, where those are not the usual ones.
    pub folder_modes: &'a [(Name, u16)],
}

impl Placement<'_> {
    fn contents<'a>(&'a self, path: &'a Path, source: &'a Source) -> Contents<'a> {
        Contents { source, path, store: self.store, blobs: self.blobs }
    }

    fn check_places(&self) -> io::Result<()> {
        for (place, ..) in &self.files {
            if place.is_dir()
                && !place.is_symlink()
                && place.read_dir().map_or(true, |mut it| it.next().is_some())
            {
                return Err(io::Error::other("a folder is in its place"));
            }
            if let Some(link) = place.ancestors().skip(1).find(|folder| folder.is_symlink()) {
                return Err(io::Error::other(format!("{} is a link now", link.display())));
            }
        }
        Ok(())
    }

    /// Finds what would keep it from being put back, and changes nothing.
    pub fn check(&self) -> io::Result<()> {
        self.check_places()?;
        self.files.iter().try_for_each(|(place, source, _)| self.contents(place, source).check())
    }

    /// Every file of a database is written anew, even one that is unchanged. A program that is using the old
    /// database then shares no file with those that open the new one, and cannot corrupt it.
    pub fn put_back(&self) -> io::Result<()> {
        self.check()?;
        let drafts = self
            .files
            .iter()
            .map(|(place, source, mode)| self.draft_beside(place, &self.contents(place, source), *mode));
        let drafts = drafts.collect::<io::Result<Vec<_>>>()?;
        let is_replaced = |file: &Path| self.files.iter().any(|(place, ..)| *place == file);
        let idle_main = self.database.filter(|main| !self.is_in_use && is_replaced(main));
        let mut idle_main = idle_main.and_then(|main| system::lock_database(main).ok());

        // The old side files go first, so that a kill never leaves them beside the new main file.
        for (file, kind) in self.database.map(side_files).unwrap_or_default() {
            if !holds_data(&file, kind) || is_replaced(&file) {
                fs::remove_file(file)?;
            }
        }
        self.stale.iter().filter(|file| file.symlink_metadata().is_ok()).try_for_each(fs::remove_file)?;
        for (draft, (place, source, _)) in drafts.into_iter().zip(&self.files) {
            let mut linked = self.database.is_none().then(|| open_if_linked(place, source)).flatten();
            let in_place = idle_main.as_mut().filter(|_| Some(*place) == self.database).or(linked.as_mut());
            if in_place.is_none_or(|main| overwrite(main, &draft).is_err()) {
                // An empty folder may be in its place.
                let _ = fs::remove_dir(place);
                system::put_in_place(draft, place)?;
            }
        }
        Ok(())
    }

    /// Writes a file under a passing name, in the folder that it belongs in. The name is always the same, so
    /// that the next try clears away what a kill has left.
    fn draft_beside(&self, place: &Path, contents: &Contents, mode: u16) -> io::Result<TempPath> {
        let unusual = self.folder_modes.iter().filter(|(folder, _)| place.starts_with(&**folder));
        for (folder, mode) in unusual.filter(|(folder, _)| !folder.exists()) {
            fs::create_dir_all(&**folder)?;
            system::set_mode(folder, mode | 0o700)?;
        }
        fs::create_dir_all(place.parent().unwrap_or(place))?;
        let draft = place.with_file_name(format!(".sekisho-{}", &key_of(system::bytes_of(place))[..8]));
        let _ = fs::remove_file(&draft);
        let draft = TempPath::try_from_path(draft)?;
        match contents.link() {
            Some(to) => system::make_link(&to, &draft)?,
            None => {
                let mut file = system::make_private_file(&draft, File::options().write(true))?;
                io::copy(&mut contents.open()?, &mut file)?;
                system::set_mode(&draft, mode)?;
            }
        }
        Ok(draft)
    }
}

/// A call that wrote into a hard link has changed the file under its other names too, so the same file gets its
/// contents back. A file that has only taken the old one's place is replaced, since its other names are not the call's.
fn open_if_linked(place: &Path, source: &Source) -> Option<File> {
    let old = source.version().filter(|old| old.content().is_some())?;
    let now = place.symlink_metadata().ok()?;
    let is_linked = now.is_file() && system::has_other_names(&now) && system::inode(&now) == old.stamp.inode;
    is_linked.then(|| File::options().write(true).open(place).ok())?
}

/// An idle connection holds no lock, so it cannot be seen. If the database were replaced by another file, that
/// connection would write a log for the old one beside the new one. So the same file gets the new contents.
fn overwrite(file: &mut File, draft: &Path) -> io::Result<()> {
    let mut source = File::open(draft)?;
    let length = io::copy(&mut source, file)?;
    file.set_len(length)?;
    file.set_permissions(source.metadata()?.permissions())
}
