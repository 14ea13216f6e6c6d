//! Puts a file or a database back in its place: whole or not at all, and never by way of a link.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use rustix::fs::{FlockOperation, Mode, OFlags, fcntl_lock};
use tempfile::TempPath;

use super::item::{Kind, Part};
use super::{Content, Item, Restoration, Store};
use crate::workspace::databases::{holds_data, side_files};

/// A call's copy is among the newest few when the call itself runs.
const RECENT_COPIES: usize = 20;

impl Store {
    /// Finds what would keep an item from being put back, and changes nothing.
    pub fn check(&self, item: &Item) -> io::Result<()> {
        for Part { kept, place, .. } in &item.parts {
            if place.is_dir() && !place.is_symlink() {
                return Err(io::Error::other("a folder is in its place"));
            }
            if let Some(link) = place.ancestors().skip(1).find(|folder| folder.is_symlink()) {
                return Err(io::Error::other(format!("{} is a link now", link.display())));
            }
            if let Content::File { hash, .. } = &kept.content {
                self.read_object(hash, io::sink())?;
            }
        }
        Ok(())
    }

    /// Every file of a database is written anew, even one that is unchanged. A program that is using the old
    /// database then shares no file with those that open the new one, and cannot corrupt it.
    pub fn put_back(&self, Restoration { item, stale, is_in_use, .. }: &Restoration) -> io::Result<()> {
        self.check(item)?;
        let drafts =
            item.parts.iter().map(|part| self.draft_beside(item, part)).collect::<io::Result<Vec<_>>>()?;

        let idle_main = item.main().filter(|_| matches!(item.kind, Kind::Database) && !is_in_use);
        let mut idle_main = idle_main.and_then(|main| lock_for_writing(&main.place).ok());

        // The old side files go first, so that a kill never leaves them beside the new main file.
        let old_side_files =
            if matches!(item.kind, Kind::Database) { side_files(&item.path) } else { Vec::new() };
        for (file, kind) in old_side_files {
            if !holds_data(&file, kind) || item.parts.iter().any(|part| part.place == file) {
                fs::remove_file(file)?;
            }
        }
        stale.iter().try_for_each(fs::remove_file)?;
        for (draft, part) in drafts.into_iter().zip(&item.parts) {
            let in_place = idle_main.as_mut().filter(|_| part.place == item.path);
            if in_place.is_none_or(|main| overwrite(main, &draft).is_err()) {
                draft.persist(&part.place)?;
            }
        }
        Ok(())
    }

    /// Writes a file under a passing name, in the folder that it belongs in.
    fn draft_beside(&self, item: &Item, Part { kept, place, .. }: &Part) -> io::Result<TempPath> {
        let unusual = item.source.folders.iter().filter(|(folder, _)| place.starts_with(&**folder));
        for (folder, mode) in unusual.filter(|(folder, _)| !folder.exists()) {
            fs::create_dir_all(&**folder)?;
            fs::set_permissions(&**folder, Permissions::from_mode(mode & 0o777 | 0o700))?;
        }
        let folder = place.parent().unwrap_or(place);
        fs::create_dir_all(folder)?;
        let mut drafts = tempfile::Builder::new();
        let drafts = drafts.prefix(".sekisho-");
        Ok(match &kept.content {
            Content::Link(to) => drafts.make_in(folder, |draft| symlink(&**to, draft))?.into_temp_path(),
            Content::File { hash, .. } => {
                let mut draft = drafts.tempfile_in(folder)?;
                self.read_object(hash, draft.as_file_mut())?;
                draft.as_file().set_permissions(Permissions::from_mode(kept.mode & 0o777))?;
                draft.into_temp_path()
            }
        })
    }

    /// The id of a recent copy that holds a file just as it is now, and whole.
    pub fn recent_copy_of(&self, file: &Path) -> Option<u64> {
        let records = self.ids().ok()?.into_iter().take(RECENT_COPIES).filter_map(|id| self.record(id).ok());
        let is_whole = |content: &Content| match content {
            Content::File { hash, .. } => self.read_object(hash, io::sink()).is_ok(),
            Content::Link(_) => true,
        };
        let mut holders = records.filter(|record| {
            record.files.iter().any(|kept| *kept.path == *file && kept.is_at(file) && is_whole(&kept.content))
        });
        holders.next().map(|record| record.id)
    }
}

/// Opens a database that no program is using, and keeps SQLite out of it for as long as it stays open.
fn lock_for_writing(database: &Path) -> io::Result<File> {
    let flags = OFlags::RDWR | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(database, flags, Mode::empty())?);
    let is_plain = file.metadata().map(|it| it.is_file() && it.nlink() == 1)?;
    is_plain.then_some(()).ok_or(io::ErrorKind::InvalidInput)?;
    fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive)?;
    Ok(file)
}

/// An idle connection holds no lock, so it cannot be seen. If the database were replaced by another file, that
/// connection would write a log for the old one beside the new one. So the same file gets the new contents.
fn overwrite(database: &mut File, draft: &Path) -> io::Result<()> {
    let mut source = File::open(draft)?;
    let length = io::copy(&mut source, database)?;
    database.set_len(length)?;
    database.set_permissions(source.metadata()?.permissions())
}
