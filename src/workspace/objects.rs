//! Finds out whether a repository has lost some of its objects. Git goes on working without them, until one is needed.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Repository, Unknown};
use crate::plumbing::system;

/// A history that takes longer to walk counts as whole.
const PATIENCE: Duration = Duration::from_secs(1);

impl Repository {
    /// Whether a file has been removed from `.git/objects` lately. That shows in a folder which has a recent date
    /// although nothing in it has. `is_recent` gets a date in milliseconds. Git is not asked.
    pub fn has_removed_objects(&self, is_recent: &dyn Fn(u64) -> bool) -> bool {
        let objects = self.store().join("objects");
        let is_new = |file: Metadata| is_recent((system::changed(&file) / 1_000_000).unsigned_abs());
        let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
        let changed = Vec::from_iter(entries(&objects).filter(|it| it.metadata().is_ok_and(is_new)));
        if changed.is_empty() {
            return objects.metadata().is_ok_and(is_new);
        }
        changed.iter().any(|folder| !entries(&folder.path()).any(|it| it.metadata().is_ok_and(is_new)))
    }

    /// Whether a ref, a stash or the index needs an object that is missing.
    pub fn lacks_objects(&self) -> bool {
        let stashes = self.refs().map(|refs| refs.stashes).unwrap_or_default();
        let input = String::from_iter(stashes.iter().map(|stash| format!("{}\n", stash.id)));
        let mut walk = vec!["rev-list", "--objects", "--quiet", "--all", "--indexed-objects", "--stdin"];
        // A partial clone lacks objects on purpose. With this option git also passes over a ref that leads nowhere.
        let mut packs = self.store().join("objects/pack").read_dir().into_iter().flatten().flatten();
        if packs.any(|it| it.path().extension().is_some_and(|ending| ending == "promisor")) {
            walk.push("--missing=allow-promisor");
        }
        let walked = self
            .stream(&walk, &input, Instant::now() + PATIENCE, |it| std::io::copy(it, &mut std::io::sink()));
        matches!(walked, Err(Unknown::GitFailed))
    }
}
