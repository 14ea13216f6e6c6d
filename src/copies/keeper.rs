//! Puts files in the store, within the limits of one copy.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use super::Wanted;
use crate::policy::Keep;
use crate::store::{Content, Kept, LeftOut, Name, Record, Stamp, Store, Version, on_disk, open_plain};
use crate::workspace::Workspace;

/// What a call may spend on its copy. The next call goes on from there.
const PATIENCE: Duration = Duration::from_millis(1_500);

pub struct Keeper<'a> {
    store: &'a Store,
    workspace: &'a Workspace<'a>,
    limits: &'a Keep,
    /// Files that need not be read again while they are unchanged.
    earlier: BTreeMap<(&'a Path, bool), &'a Kept>,
    until: Instant,
    /// The size of all that the copy holds, and the space that its new contents take.
    held: u64,
    pub taken: u64,
    room: Option<u64>,
    pub trouble: Option<io::Error>,
}

/// Why a file is left out: by the policy, or by bad luck.
enum Refusal {
    Limit(String),
    Trouble(io::Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Trouble(error)
    }
}

impl<'a> Keeper<'a> {
    pub fn new(store: &'a Store, workspace: &'a Workspace, limits: &'a Keep, earlier: &'a [Kept]) -> Self {
        let earlier = earlier.iter().map(|kept| ((&*kept.path, kept.is_staged()), kept)).collect();
        let until = Instant::now() + PATIENCE;
        Self { store, workspace, limits, earlier, until, held: 0, taken: 0, room: None, trouble: None }
    }

    pub fn keep(&mut self, wanted: &Wanted, record: &mut Record) {
        let path = Name(wanted.path.clone());
        let read = if wanted.staged { self.staged_version(wanted) } else { self.disk_version(wanted) };
        match read {
            Ok(None) => {}
            Ok(Some((content, mode, version))) => {
                let kept =
                    Kept { path, content, mode, version, role: wanted.role, is_secret: wanted.is_secret };
                self.held += on_disk(kept.size());
                record.files.push(kept);
            }
            Err(Refusal::Limit(why)) => record.left_out.push(LeftOut { path, why, role: Some(wanted.role) }),
            Err(Refusal::Trouble(error)) => {
                record.left_out.push(LeftOut { path, why: error.to_string(), role: Some(wanted.role) });
                self.trouble.get_or_insert(error);
            }
        }
    }

    fn admit(&self, wanted: &Wanted, size: u64) -> Result<(), Refusal> {
        self.limits.refuses(size, wanted.is_secret, self.held).map_or(Ok(()), |why| Err(Refusal::Limit(why)))
    }

    fn make_room(&mut self, size: u64) -> io::Result<()> {
        let room = self.room.map_or_else(|| self.store.room(), Ok)?;
        self.room = Some(room);
        (self.taken + size < room).then_some(()).ok_or_else(|| io::Error::other("the disk is nearly full"))
    }

    /// Nothing for a pipe, a socket, a device, a folder or a file that is not there.
    fn disk_version(&mut self, wanted: &Wanted) -> Result<Option<(Content, u32, Version)>, Refusal> {
        let path = wanted.path.as_path();
        let Some(file) = path.symlink_metadata().ok().filter(|it| it.is_file() || it.is_symlink()) else {
            return Ok(None);
        };
        let (stamp, mode) = (Stamp::of(&file), file.permissions().mode() & 0o777);
        self.admit(wanted, file.len())?;
        let content = match self.earlier.get(&(path, false)) {
            Some(Kept { content, version: Version::Disk(earlier), .. }) if earlier.vouches_for(&stamp) => {
                content.clone()
            }
            _ if file.is_symlink() => Content::Link(Name(path.read_link()?)),
            _ => {
                self.make_room(file.len())?;
                let source = open_plain(path).map_err(|error| Refusal::Limit(error.to_string()))?;
                let draft =
                    self.store.draft((&source).take(file.len()), Some((path, file.len())), self.until)?;
                if !stamp.matches(&Stamp::of(&source.metadata()?)) {
                    return Err(Refusal::Limit("it changed while it was read".into()));
                }
                let (content, taken) = self.store.adopt(draft)?;
                self.taken += taken;
                content
            }
        };
        Ok(Some((content, mode, Version::Disk(stamp))))
    }

    fn staged_version(&mut self, wanted: &Wanted) -> Result<Option<(Content, u32, Version)>, Refusal> {
        let Some((repository, staged)) = self.workspace.only_staged(&wanted.path) else { return Ok(None) };
        let version = Version::Staged(staged.id.clone());
        if let Some(kept) = self.earlier.get(&(&wanted.path, true)).filter(|kept| kept.version == version) {
            return self
                .admit(wanted, kept.size())
                .map(|()| Some((kept.content.clone(), kept.mode, version)));
        }
        let unknown = |cause| io::Error::other(format!("its staged version is not known{cause}"));
        let size =
            repository.line(&["cat-file", "-s", &staged.id]).map_err(unknown)?.parse().unwrap_or(u64::MAX);
        self.admit(wanted, size)?;
        self.make_room(size)?;
        let draft = repository
            .read_blob(&staged.id, |blob| self.store.draft(blob, None, self.until))
            .map_err(unknown)??;
        let (content, taken) = self.store.adopt(draft)?;
        self.taken += taken;
        Ok(Some((content, staged.mode, version)))
    }
}
