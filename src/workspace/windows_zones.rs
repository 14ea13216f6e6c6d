//! Whose a path on a Windows drive is. The drives count under WSL too, where they are below `/mnt`.

use std::path::Path;

use crate::plumbing::{Names, system, windows_path::WindowsPath};

/// The names are in lower case, with `*` for a space.
const TEMP: Names = Names("temp tmp windows/temp");
const SYSTEM: Names = Names(
    "windows program*files program*files*(x86) programdata boot recovery $recycle.bin system*volume*information",
);
const VITAL: Names = Names("users windows/system32 windows/syswow64 windows/winsxs");
/// These are in each user's home.
const VITAL_IN_HOME: Names = Names("appdata appdata/local appdata/roaming appdata/local/temp");

/// The names below the drive, in lower case.
fn below_drive(path: &Path) -> Option<String> {
    Some(WindowsPath::on_drive(&system::text_of(path))?.1.trim_end_matches('/').to_lowercase())
}

fn is_below(folders: Names, path: &Path) -> bool {
    let Some(names) = below_drive(path) else { return false };
    let mut ends = names.match_indices('/').map(|(at, _)| at).chain([names.len()]).take(2);
    ends.any(|end| is(folders, &names[..end]))
}

fn is(folders: Names, names: &str) -> bool {
    folders.each().any(|folder| folder.replace('*', " ") == names)
}

/// Whether a path is in a user's own temp folder, which lies inside the home.
pub fn in_users_temp(path: &Path) -> bool {
    let mut names = path.iter().skip_while(|name| !name.eq_ignore_ascii_case("appdata"));
    ["appdata", "local", "temp"]
        .iter()
        .all(|wanted| names.next().is_some_and(|it| it.eq_ignore_ascii_case(wanted)))
}

pub fn in_temp(path: &Path) -> bool {
    is_below(TEMP, path) || in_users_temp(path)
}

pub fn in_system(path: &Path) -> bool {
    is_below(SYSTEM, path)
}

/// Whether a folder serves everyone: a drive, or one that Windows keeps at the top of it.
pub fn is_shared(path: &Path) -> bool {
    below_drive(path).is_some_and(|it| it.is_empty() || [TEMP, SYSTEM, VITAL].iter().any(|all| is(*all, &it)))
}

/// The same, or a user's home, or one of the folders in which all of the user's programs keep their data.
pub fn is_vital(path: &Path) -> bool {
    let is_users = |names: String| {
        let in_users = names.strip_prefix("users/");
        in_users.is_some_and(|it| it.split_once('/').is_none_or(|(_, in_home)| VITAL_IN_HOME.has(in_home)))
    };
    is_shared(path) || below_drive(path).is_some_and(is_users)
}
