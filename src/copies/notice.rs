//! After a call: what became of the work that was kept, and whether anyone should hear of it.

use std::path::{Path, PathBuf};

use super::Occasion;
use super::session::Began;
use crate::plumbing::{Names, text};
use crate::store::{Aftermath, Content, Kept, Record, Role, Stamp, Store, Version, content_of, open_plain};
use crate::workspace::Workspace;

/// A database folds these into itself when it is closed.
const PASSING: Names = Names("*-wal *-shm *-journal");

/// Records what a call changed. Tells of work that it destroyed without naming it.
pub fn notice(occasion: &Occasion) -> Option<String> {
    let began = occasion.session.end().filter(|began| began.copy != 0)?;
    let (store, workspace) = (Store::new(occasion.machine), occasion.workspace);
    let _lock = store.enter().ok()?;
    let mut record = store.record(began.copy).ok()?;
    if let Some(not_wanted) = &began.not_wanted {
        let wanted = record
            .files
            .into_iter()
            .enumerate()
            .filter(|(place, _)| not_wanted.binary_search(place).is_err());
        record = Record {
            files: wanted.map(|(_, kept)| kept).collect(),
            left_out: record.left_out,
            ..occasion.record()
        };
    }
    let is_intact = |kept: &Kept| match kept.version {
        Version::Disk(_) => kept.is_at(&kept.path),
        Version::Staged(_) => record.fate_of(kept, workspace) == crate::store::Fate::Same,
    };
    let changed = record.files.iter().enumerate().filter(|(_, kept)| !is_intact(kept));
    let aftermath: Aftermath =
        changed.map(|(index, kept)| (index, Stamp::at(&record.place_of(kept)))).collect();
    if aftermath.is_empty() {
        return None;
    }
    record.aftermath = Some(aftermath.clone());
    // Even if that cannot be written, the earlier copy has the files.
    let filed = if record.id == 0 { store.add(&mut record, 0).map(drop) } else { store.amend(&record) };
    let id = if filed.is_ok() { record.id } else { began.copy };

    let mut harmed: Vec<(&Kept, &str)> =
        aftermath.iter().filter_map(|(index, now)| harm(&record.files[*index], *now, workspace)).collect();
    if !harmed.is_empty() {
        let new = new_files(&began, workspace);
        let is_committed = |file: &Path| {
            let committed = workspace
                .repository(file)
                .and_then(|it| it.committed_since((began.at / 1_000).saturating_sub(1)).ok());
            committed.is_some_and(|files| files.iter().any(|it| it == file))
        };
        harmed.retain(|(kept, _)| {
            !is_committed(&kept.path)
                && !kept.is_in_last_commit(workspace)
                && !new.iter().any(|it| takes_place_of(it, kept))
        });
    }
    let clause = |verb: &&str| {
        let mut files: Vec<&PathBuf> =
            harmed.iter().filter(|it| it.1 == *verb).map(|it| &it.0.path.0).collect();
        files.dedup();
        (!files.is_empty()).then(|| format!("{verb} {}", workspace.listed(files.into_iter())))
    };
    let clauses: Vec<String> = [REMOVED, EMPTIED, UNDID].iter().filter_map(clause).collect();
    let call = text::line(&occasion.call, 80);
    (!clauses.is_empty()).then(|| {
        let them = if harmed.len() == 1 && harmed[0].1 != UNDID { "it" } else { "them" };
        format!(
            "`{call}` {}, which git does not have.\nTo bring {them} back: sekisho restore {id}",
            clauses.join(" and ")
        )
    })
}

const REMOVED: &str = "removed";
const EMPTIED: &str = "emptied";
const UNDID: &str = "undid the changes in";

fn harm<'a>(kept: &'a Kept, now: Option<Stamp>, workspace: &Workspace) -> Option<(&'a Kept, &'static str)> {
    let verb = match now {
        _ if !matches!(kept.role, Role::Work | Role::Ignored) || kept.is_staged() || kept.size() == 0 => {
            return None;
        }
        _ if PASSING.has(&kept.path.to_string_lossy()) => return None,
        None => REMOVED,
        Some(now) if now.size == 0 => EMPTIED,
        Some(_) if kept.role == Role::Work && workspace.is_committed(&kept.path) => UNDID,
        Some(_) => return None,
    };
    Some((kept, verb))
}

/// The uncommitted files that the call has made, changed or moved.
fn new_files(began: &Began, workspace: &Workspace) -> Vec<PathBuf> {
    let work = began
        .checkouts
        .iter()
        .flat_map(|root| workspace.all_work(root))
        .flat_map(|(_, work)| work.unwrap_or_default());
    work.map(|work| work.path)
        .filter(|path| Stamp::at(path).is_some_and(|it| it.was_touched_since(began.at)))
        .collect()
}

/// Whether a new file is the kept one under another name, or shows that a tool has filled its folder anew.
fn takes_place_of(new: &Path, kept: &Kept) -> bool {
    let has = |content: &Content| open_plain(new).and_then(content_of).is_ok_and(|it| it == *content);
    let is_made_anew = kept.role == Role::Ignored
        && new.parent() == kept.path.parent()
        && new.extension() == kept.path.extension();
    *new != *kept.path
        && (is_made_anew || (Stamp::at(new).is_some_and(|it| it.size == kept.size()) && has(&kept.content)))
}
