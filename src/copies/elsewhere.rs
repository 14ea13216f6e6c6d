//! What a program is pointed at outside any checkout, as in `pandoc -o ~/Documents/thesis.docx` or `tidy ~/notes`.
//!
//! Most such arguments are only read, and a data set must not be copied before each run of a training script. So only
//! what is of a modest size is kept.

use std::path::{Path, PathBuf};

use super::allowance::SMALL;
use crate::plumbing::sort_by_cached_key;
use crate::stakes::Worth;
use crate::vocabulary::{Pick, Target};
use crate::workspace::{Workspace, Zone, in_cache, is_output};

/// A folder's files are read once, and later snapshots only look at their dates.
const MAX_ENTRIES: usize = 2_000;
const MAX_FOLDER: u64 = 256 << 20;
/// Single files are read anew before each call.
const MAX_FILES: usize = 200;
const MAX_FILES_TOGETHER: u64 = 64 << 20;

/// Whether a resolved path is the person's, and lies where no snapshot of a checkout or of the project reaches.
fn is_unwatched(path: &Path, workspace: &Workspace) -> bool {
    matches!(workspace.zone(path), Zone::Outside | Zone::Project)
        && workspace.bounds_of(path).is_none()
        && workspace.vital(path).is_none()
        && !in_cache(path)
}

/// Tools keep what they have installed in folders such as `~/.nvm` and `~/Library`.
pub fn is_hidden_in_home(path: &Path, workspace: &Workspace) -> bool {
    path.strip_prefix(workspace.real_home()).is_ok_and(|rest| {
        rest.as_os_str().as_encoded_bytes().starts_with(b".")
            || rest.starts_with("Library")
            || rest.starts_with("AppData")
    })
}

fn size(file: &Path) -> u64 {
    file.symlink_metadata().map_or(0, |it| it.len())
}

/// Whether a resolved path is a plain folder that is small enough for a snapshot.
pub fn is_modest_folder(folder: &Path, workspace: &Workspace) -> bool {
    let fits = || {
        let files = workspace.limited(MAX_ENTRIES, || workspace.files_below(folder));
        files.is_ok_and(|files| files.iter().map(|file| size(file)).sum::<u64>() <= MAX_FOLDER)
    };
    folder.is_dir() && is_unwatched(folder, workspace) && !is_hidden_in_home(folder, workspace) && fits()
}

/// The resolved paths that an argument stands for. Its last part may be a pattern, as in `~/Pictures/*.jpg`.
pub fn paths_of(argument: &Path, workspace: &Workspace) -> Vec<PathBuf> {
    let pattern = argument.file_name().and_then(|name| name.to_str()).filter(|it| it.contains(['*', '?']));
    let paths = match (argument.parent(), pattern) {
        _ if argument.exists() => vec![argument.into()],
        (Some(folder), Some(pattern)) => {
            let target = Target { pick: Pick::Glob(pattern.into()), ..Target::local(folder) };
            workspace.limited(MAX_ENTRIES, || workspace.expand(&target)).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    paths.iter().take(MAX_FILES).map(|path| workspace.resolve(path)).collect()
}

/// Those of some resolved paths that are files worth a copy. A key, as in `ssh -i ~/.ssh/id_rsa`, is only read.
pub fn modest_files(mut paths: Vec<PathBuf>, worth: &Worth) -> Vec<PathBuf> {
    let workspace = worth.workspace;
    paths.retain(|path| {
        path.is_file()
            && is_unwatched(path, workspace)
            && !is_output(path)
            && !worth.may_hold_secrets(path)
            && !worth.is_disposable(path)
            && !worth.is_in_store(path)
            && (size(path) <= SMALL || !is_hidden_in_home(path, workspace))
    });
    sort_by_cached_key(&mut paths, |file| size(file));
    let mut total = 0;
    let fits = |file: &PathBuf| {
        total += size(file);
        total <= MAX_FILES_TOGETHER
    };
    paths.into_iter().take(MAX_FILES).take_while(fits).collect()
}
