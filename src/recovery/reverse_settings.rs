//! Works out what becomes of a repository's own configuration once some calls are taken back.
//!
//! A setting that was removed or changed comes back, such as a remote's address. A new one stays and is named, since
//! other things in `.git` may depend on it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::plumbing::{Names, set_of, text};
use crate::store::{GitState, Record, RepositoryChange, Store};
use crate::workspace::Repository;

/// These say how the repository is laid out, so they must not change by themselves.
const LAYOUT: Names =
    Names("extensions.* core.repositoryformatversion core.bare core.worktree core.sparse* index.sparse");

/// The values that each key is to get. The keys that stay go into `notes`. `changes` are the newest first.
pub fn plan<'a>(
    repository: &Repository,
    changes: impl Iterator<Item = &'a (&'a Record, RepositoryChange)>,
    store: &Store,
    notes: &mut Vec<String>,
) -> Result<BTreeMap<String, Vec<String>>> {
    let config_of = |git: &GitState| store.history(git)?.config;
    let configs = changes.filter(|(_, change)| change.damage.is_none()).filter_map(|(call, change)| {
        let (before, after) = config_of(&change.before).zip(config_of(change.after.as_ref()?))?;
        (before != after).then(|| Some((call, store.bytes(before).ok()?, store.bytes(after).ok()?)))?
    });
    let configs = Vec::from_iter(configs);
    if configs.is_empty() {
        return Ok(BTreeMap::new());
    }
    let now = repository.settings_in(&text::bytes(&repository.store().join("config"))?)?;
    let mut wanted = now.clone();
    let mut staying = BTreeSet::new();
    for (call, before, after) in configs {
        let before = repository.settings_in(&before)?;
        let after = repository.settings_in(&after)?;
        let has_changed = |key: &&String| before.get(*key) != after.get(*key) && !LAYOUT.has(key);
        for key in set_of(before.keys().chain(after.keys()).filter(has_changed)) {
            let is_as_left = wanted.get(key).filter(|values| !values.is_empty()) == after.get(key);
            // A redo removes what its undo has brought back.
            if is_as_left && (before.contains_key(key) || call.is_by_sekisho()) {
                wanted.insert(key.clone(), before.get(key).cloned().unwrap_or_default());
                staying.remove(key);
            } else if wanted.get(key) != before.get(key) && !key.starts_with("branch.") {
                staying.insert(key.clone());
            }
        }
    }
    // A key such as `url.https://TOKEN@host.insteadof` may hold a secret.
    let shown =
        |key: &String| if key.contains("://") { "one for an address".into() } else { text::line(key, 80) };
    if !staying.is_empty() {
        let keys = Vec::from_iter(staying.iter().map(shown));
        notes.push(format!("These settings of git stay as they are: {}.", keys.join(", ")));
    }
    wanted.retain(|key, values| now.get(key).map_or(!values.is_empty(), |now| now != values));
    Ok(wanted)
}
