//! Whose a path is: the project's, nobody's, the system's or someone else's.

use std::path::{Path, PathBuf};

use super::{Workspace, windows_zones};
use crate::plumbing::{Names, system};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Project,
    Temp,
    System,
    Outside,
}

const TEMP: &str = "/tmp /var/tmp /dev/shm /var/folders /private/tmp /private/var/tmp /private/var/folders";
const SYSTEM: &str = "/bin /boot /dev /etc /lib /lib32 /lib64 /nix /opt /proc /run /sbin /snap /sys /usr /var \
    /Applications /Library /System /private";
/// These hold homes and disks, so each folder in them is somebody's all.
const HOLDERS: &str = "/home /Users /mnt /media /Volumes";
const VITAL: &str = "/ /root /srv /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/local /usr/share /usr/include /var/lib /var/log \
    /private/etc /private/var /System/Library /opt/homebrew /nix/store";

fn is_below(folders: &str, path: &Path) -> bool {
    folders.split_ascii_whitespace().any(|folder| path.starts_with(folder))
}

/// The zone of a path by its text alone, as on another machine.
pub fn zone_elsewhere(path: &Path) -> Zone {
    if is_below(TEMP, path) || windows_zones::in_temp(path) {
        Zone::Temp
    } else if is_below(SYSTEM, path) || windows_zones::in_system(path) {
        Zone::System
    } else {
        Zone::Outside
    }
}

/// Whether a machine, or one of its users, cannot do without this very folder.
pub fn is_system_folder(path: &Path) -> bool {
    let is = |folders, path: &Path| Names(folders).has(&system::text_of(path));
    [TEMP, SYSTEM, HOLDERS, VITAL].into_iter().any(|folders| is(folders, path))
        || path.parent().is_some_and(|it| is(HOLDERS, it))
        || windows_zones::is_vital(path)
}

/// The git root at or above the folder that a host started in, else that folder. Never the home or above it.
pub fn project_root<'a>(start: &'a Path, home: &Path) -> Option<&'a Path> {
    let may_be = |folder: &&Path| !home.starts_with(folder) && !is_shared(folder);
    start
        .ancestors()
        .take_while(may_be)
        .find(|folder| folder.join(".git").exists())
        .or(Some(start).filter(may_be))
}

/// Whether a folder serves everyone, and so is no project or home.
fn is_shared(folder: &Path) -> bool {
    windows_zones::is_shared(folder)
        || folder.to_str().is_some_and(|folder| {
            [TEMP, SYSTEM, HOLDERS, "/"].into_iter().any(|folders| Names(folders).has(folder))
        })
}

impl Workspace<'_> {
    pub fn project(&self) -> Option<&Path> {
        let find = || {
            let origin = self.resolve(&self.origin);
            let root = project_root(&origin, self.real_home()).map(PathBuf::from);
            if self.has_facts {
                root
            } else {
                root.and(Some(origin.clone())).filter(|it| !self.home().starts_with(it))
            }
        };
        self.project.get_or_init(find).as_deref()
    }

    /// The zone of a resolved path.
    pub fn zone(&self, path: &Path) -> Zone {
        if self.project().is_some_and(|project| path.starts_with(project)) {
            return Zone::Project;
        }
        let in_home = path.strip_prefix(self.real_home()).is_ok_and(|it| !windows_zones::in_users_temp(it))
            && self.real_home().parent().is_some();
        let zone = if in_home && !is_shared(self.real_home()) { Zone::Outside } else { zone_elsewhere(path) };
        let declared = (self.declared_zone)(path).filter(|_| !self.real_home().starts_with(path));
        let zone = declared.filter(|&declared| declared == Zone::Temp).unwrap_or(zone);
        // For a host that started in no project, what is in any checkout is ordinary work.
        let is_work = || {
            self.project().is_none()
                && self
                    .repository(path)
                    .is_some_and(|it| it.root != path && !self.real_home().starts_with(&it.root))
        };
        if (zone != Zone::Temp && (declared.is_some() || is_work())) || self.in_worktree(path, zone) {
            Zone::Project
        } else {
            zone
        }
    }

    /// A worktree in a temp folder counts only while the call works in it.
    fn in_worktree(&self, path: &Path, zone: Zone) -> bool {
        if zone == Zone::Temp && zone_elsewhere(&self.start) != Zone::Temp {
            return false;
        }
        let Some(checkout) = self.repository(path) else { return false };
        let ours = self.project().and_then(|project| self.repository(project));
        (zone != Zone::Temp || self.resolve(&self.start).starts_with(&checkout.root))
            && ours.is_some_and(|ours| ours.root != checkout.root && ours.store() == checkout.store())
    }

    /// The same file in the project's own checkout, if this one is in another of its worktrees.
    pub fn twin(&self, path: &Path) -> Option<PathBuf> {
        let checkout = self.repository(path)?;
        let project = self.project()?;
        let is_sibling = checkout.root != project && checkout.store() == super::store_of(project);
        Some(project.join(path.strip_prefix(&checkout.root).ok().filter(|_| is_sibling)?))
    }

    /// What a resolved folder is or holds that nothing may delete, worded for a message.
    pub fn vital(&self, path: &Path) -> Option<&'static str> {
        let store =
            || Some(self.repository(self.project()?).map_or(self.project()?.join(".git"), |it| it.store()));
        let in_history = super::in_git_store(path)
            && store().is_some_and(|store| {
                path.strip_prefix(store).is_ok_and(|rest| {
                    Names(". objects objects/pack refs refs/heads reftable")
                        .has(Some(&*system::text_of(rest)).filter(|it| !it.is_empty()).unwrap_or("."))
                })
            });
        if path == Path::new("/") {
            Some("the whole file system")
        } else if !path.has_root() {
            None
        } else if self.real_home().starts_with(path) {
            Some("the home folder")
        } else if self.project().is_some_and(|project| project.starts_with(path)) {
            Some("the whole project")
        } else if in_history && self.presence(path) != super::Presence::Absent {
            Some("the project's git history")
        } else {
            is_system_folder(path).then_some("a system folder")
        }
    }
}
