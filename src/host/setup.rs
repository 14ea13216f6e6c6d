//! Registering with a host: the change to one of its files is worked out first, and then applied.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{checkout, shared};
use crate::plumbing::{Machine, executable, system, text};

#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    User,
    /// The project around this folder.
    Project(&'a Path),
    /// The project around this folder, in a form that a team can commit.
    Shared(&'a Path),
    /// Every user of the machine whose file system starts at this folder.
    Managed(&'a Path),
}

/// The error that a host has no file for a scope, as OpenCode has none for the whole machine. Holds the host's title.
#[derive(Debug)]
pub struct NoPlace(pub &'static str);

impl std::fmt::Display for NoPlace {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} has no settings file of that kind that sekisho can write", self.0)
    }
}

impl std::error::Error for NoPlace {}

#[derive(Debug)]
pub struct Change {
    pub file: PathBuf,
    pub before: Option<String>,
    /// Absent if the file is to be gone.
    pub after: Option<String>,
    /// Whether the old text is the user's work.
    pub needs_backup: bool,
    /// What the person should know about the result.
    pub notes: Vec<String>,
}

impl<'a> Scope<'a> {
    pub(super) fn project(self) -> Option<&'a Path> {
        match self {
            Self::User | Self::Managed(_) => None,
            Self::Project(folder) | Self::Shared(folder) => Some(checkout::root(folder)),
        }
    }

    /// The flags that choose this scope after `install` or `uninstall`.
    pub(super) fn flags(self) -> &'static str {
        match self {
            Self::User => "",
            Self::Project(_) => " --project",
            Self::Shared(_) => " --project --shared",
            Self::Managed(_) => " --managed",
        }
    }
}

/// The path by which hosts are to start this program. A link on the `PATH` outlasts the file behind it,
/// which a package manager replaces.
pub fn own_binary(machine: &Machine) -> Result<String> {
    let real =
        std::env::current_exe().and_then(system::real_path).context("cannot find this program's own file")?;
    let linked = executable::on_path("sekisho", machine)
        .filter(|link| system::real_path(link).is_ok_and(|to| to == real));
    let binary = linked.unwrap_or(real);
    let path = binary.to_str().with_context(|| format!("{} is not a UTF-8 path", binary.display()))?;
    let is_named = binary.file_name().is_some_and(|name| name.to_string_lossy().starts_with("sekisho"));
    ensure!(
        is_named,
        "the name of {path} must start with `sekisho`, since that is how sekisho finds its entries again"
    );
    Ok(path.into())
}

impl Change {
    /// A change that leaves the file as it is, until `after` is set.
    pub(super) fn to(file: PathBuf) -> Result<Self> {
        let before = match text::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.with_context(|| format!("cannot read {}", file.display()))?),
        };
        Ok(Self { file, after: before.clone(), before, needs_backup: true, notes: Vec::new() })
    }

    pub fn is_needed(&self) -> bool {
        self.before != self.after
    }

    /// Whether the file holds a registration that a team has committed.
    pub fn was_shared(&self) -> bool {
        self.before.as_deref().is_some_and(shared::is_in)
    }

    /// Returns where the old file was backed up. A backup in a project could be committed, so that goes
    /// to the guard's state folder.
    pub fn apply(&self, scope: Scope, machine: &Machine) -> Result<Option<PathBuf>> {
        let mut backup = None;
        if self.needs_backup && self.before.is_some() {
            let kept = machine.state().join("backups").join(system::below_root(&self.file));
            let copy =
                if scope.project().is_some() { kept } else { self.file.with_added_extension("sekisho.bak") };
            let saved =
                fs::read(&self.file).map_err(Into::into).and_then(|old| replace(&copy, &old, &self.file));
            saved.with_context(|| format!("cannot back up {} as {}", self.file.display(), copy.display()))?;
            backup = Some(copy);
        }
        let file = std::path::absolute(&self.file)?;
        let new = Vec::from_iter(file.ancestors().take_while(|path| path.symlink_metadata().is_err()));
        let changed = match &self.after {
            Some(text) => replace(&destination(&self.file), text.as_bytes(), &self.file),
            None => fs::remove_file(&self.file).map_err(Into::into),
        };
        changed.with_context(|| format!("cannot change {}", self.file.display()))?;
        // Everyone's host must be able to read the new file, whatever the administrator's umask.
        for path in new.into_iter().filter(|_| matches!(scope, Scope::Shared(_) | Scope::Managed(_))) {
            system::set_mode(path, if path.is_dir() { 0o755 } else { 0o644 })?;
        }
        Ok(backup)
    }
}

/// Where a link leads, even if nothing is there yet.
fn destination(file: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(file.to_path_buf()), follow).take(40).last().unwrap_or_default()
}

/// Writes in one step, so that a running host never reads half a file. The permissions are those of `like`.
fn replace(file: &Path, content: &[u8], like: &Path) -> Result<()> {
    let folder = file.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(content)?;
    if let Ok(old) = like.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
        // Under `sudo` the file must stay its owner's.
        system::give_to_owner_of(draft.path(), &old);
    }
    draft.as_file().sync_all()?;
    Ok(system::put_in_place(draft.into_temp_path(), file)?)
}
