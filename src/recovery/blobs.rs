//! Committed versions of files, written to a temp folder as a checkout would write them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::plumbing::system;
use crate::store::{Change, PathState};
use crate::workspace::Workspace;
use crate::workspace::porcelain::Blob;

#[derive(Default)]
pub struct Blobs {
    folders: Vec<TempDir>,
    /// Where each version has been written, or why it could not be.
    files: BTreeMap<(PathBuf, Blob), Result<PathBuf, String>>,
}

impl Blobs {
    /// Has git write these versions, unless it has already.
    pub fn fetch<'a>(&mut self, wanted: impl Iterator<Item = (&'a Path, &'a Blob)>, workspace: &Workspace) {
        let mut by_checkout = BTreeMap::<Option<PathBuf>, BTreeSet<(&Path, &Blob)>>::new();
        for (path, blob) in
            wanted.filter(|(path, blob)| !self.files.contains_key(&(path.to_path_buf(), (*blob).clone())))
        {
            let root = path.ancestors().skip(1).find(|folder| folder.join(".git").exists());
            by_checkout.entry(root.map(Into::into)).or_default().insert((path, blob));
        }
        for (root, mut left) in by_checkout {
            while !left.is_empty() {
                // One round has no two versions of a path, and no file below another.
                let mut paths = BTreeSet::new();
                let is_free = |(path, _): &(&'a Path, &Blob)| {
                    !path.ancestors().any(|it| paths.contains(it)) && paths.insert(*path)
                };
                let round = Vec::from_iter(left.extract_if(.., is_free));
                let written = self
                    .write(root.as_deref(), &round, workspace)
                    .map_err(|error| format!("git cannot give its committed version: {error}"));
                for (path, blob) in round {
                    let inside = root.as_ref().and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path);
                    self.files.insert(
                        (path.into(), blob.clone()),
                        written.clone().map(|folder| folder.join(inside)),
                    );
                }
            }
        }
    }

    /// The same for the committed versions among some changes, as git stores them. Looking at the history runs no filter.
    pub fn fetch_unfiltered(&mut self, changes: &[Change], workspace: &Workspace) {
        let Ok(folder) = tempfile::tempdir() else { return };
        for (path, state) in changes.iter().flat_map(|it| [(&it.path, &it.before), (&it.path, &it.after)]) {
            let (PathState::Committed(blob), Some(repository)) = (state, workspace.repository(path)) else {
                continue;
            };
            let file = folder.path().join(&blob.id);
            let copied =
                repository.read_blob(&blob.id, |blob| io::copy(blob, &mut std::fs::File::create(&file)?));
            if copied.is_ok_and(|copied| copied.is_ok())
                && system::set_mode(&file, if blob.mode & 0o100 == 0 { 0o644 } else { 0o755 }).is_ok()
            {
                self.files.insert((path.0.clone(), blob.clone()), Ok(file));
            }
        }
        self.folders.push(folder);
    }

    fn write(
        &mut self,
        root: Option<&Path>,
        files: &[(&Path, &Blob)],
        workspace: &Workspace,
    ) -> anyhow::Result<PathBuf> {
        let repository = workspace.open(root.ok_or_else(|| anyhow::anyhow!("its repository is gone"))?);
        let missing = repository.missing_objects(&files.iter().map(|(_, blob)| blob.id.clone()).collect())?;
        let files = Vec::from_iter(files.iter().filter(|(_, blob)| !missing.contains(&blob.id)).copied());
        let folder = self.folders.push_mut(tempfile::tempdir()?).path().join("files");
        repository.write_blobs(&files, &folder).map(|()| folder)
    }

    /// Lets a version that has been fetched for `path` be had for another place too.
    pub fn share(&mut self, path: &Path, blob: &Blob, place: &Path) {
        if let Some(file) = self.files.get(&(path.into(), blob.clone())).cloned() {
            self.files.insert((place.into(), blob.clone()), file);
        }
    }

    pub fn file(&self, path: &Path, blob: &Blob) -> io::Result<PathBuf> {
        match self.files.get(&(path.into(), blob.clone())) {
            Some(Ok(file)) if file.symlink_metadata().is_ok() => Ok(file.clone()),
            Some(Err(why)) => Err(io::Error::other(why.clone())),
            _ => Err(io::Error::other("git does not have its committed version any more")),
        }
    }
}
