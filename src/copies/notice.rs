//! After a call: what became of the work that was kept, and whether anyone should hear of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Occasion;
use super::session::{Began, LAG};
use crate::plumbing::{Names, text, time::milliseconds};
use crate::store::{
    Aftermath, Content, Kept, LeftOut, Record, Role, Stamp, Store, Version, content_of, open_plain,
};
use crate::workspace::{Repository, Unknown, Workspace, database_of, is_database};

/// Records what a call changed. Tells of work that it destroyed without naming it.
pub fn notice(occasion: &Occasion) -> Option<String> {
    let (began, named_by_others) = occasion.session.end().filter(|(began, _)| began.copy != 0)?;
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
            folders: record.folders,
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
    let mut id = began.copy;
    if !aftermath.is_empty() {
        record.aftermath = Some(aftermath.clone());
        // Even if that cannot be written, the earlier copy has the files.
        let filed = if record.id == 0 { store.add(&mut record, 0).map(drop) } else { store.amend(&record) };
        id = if filed.is_ok() { record.id } else { id };
    }

    let harm = |(index, now): &(usize, _)| harm(&record.files[*index], *now, &began, workspace);
    let mut harmed: Vec<(&Kept, &str)> = aftermath.iter().filter_map(harm).collect();
    let is_lost = |it: &&LeftOut| it.role == Some(Role::Work) && Stamp::at(&it.path).is_none();
    let mut unkept: Vec<&LeftOut> = record.left_out.iter().filter(is_lost).collect();
    if harmed.is_empty() && unkept.is_empty() {
        return None;
    }
    let new = new_files(&began, &record, workspace);
    let is_others_doing = |file: &Path| named_by_others.iter().any(|it| file.starts_with(&**it));
    harmed.retain(|(kept, _)| {
        !is_others_doing(&kept.path)
            && !went_into_git(kept, &began, workspace)
            && !new.iter().any(|it| takes_place_of(it, kept))
    });
    unkept.retain(|LeftOut { path, .. }| {
        !is_others_doing(path)
            && !is_committed_since(path, began.at / 1_000, workspace)
            && !new.iter().any(|it| it.file_name() == path.file_name())
    });
    words(&text::line(&occasion.call, 80), id, &harmed, &unkept, workspace)
}

fn words(
    call: &str,
    id: u64,
    harmed: &[(&Kept, &str)],
    unkept: &[&LeftOut],
    workspace: &Workspace,
) -> Option<String> {
    let clause = |verb: &&str| {
        let mut files: Vec<&PathBuf> =
            harmed.iter().filter(|it| it.1 == *verb).map(|it| &it.0.path.0).collect();
        files.dedup();
        (!files.is_empty()).then(|| format!("{verb} {}", workspace.listed(files.into_iter())))
    };
    let clauses: Vec<String> = [REMOVED, EMPTIED, REPLACED, UNDID].iter().filter_map(clause).collect();
    let kept = (!clauses.is_empty()).then(|| {
        let them = if harmed.len() == 1 && harmed[0].1 != UNDID { "it" } else { "them" };
        format!(
            "`{call}` {}, which git does not have.\nTo bring {them} back: sekisho restore {id}",
            clauses.join(" and ")
        )
    });
    let unkept = unkept.first().map(|first| {
        let files = workspace.listed(unkept.iter().map(|it| &it.path.0));
        format!("`{call}` {REMOVED} {files}, of which no copy was kept: {}.", text::line(&first.why, 200))
    });
    kept.into_iter().chain(unkept).reduce(|kept, unkept| format!("{kept}\n{unkept}"))
}

const REMOVED: &str = "removed";
const EMPTIED: &str = "emptied";
const REPLACED: &str = "replaced";
const UNDID: &str = "undid the changes in";

fn harm<'a>(
    kept: &'a Kept,
    now: Option<Stamp>,
    began: &Began,
    workspace: &Workspace,
) -> Option<(&'a Kept, &'static str)> {
    let is_born_since = || {
        kept.path.metadata().and_then(|it| it.created()).is_ok_and(|it| milliseconds(it) + LAG >= began.at)
    };
    let was_older = matches!(kept.version, Version::Disk(stamp) if stamp.made + LAG < began.at);
    let verb = match now {
        _ if !matches!(kept.role, Role::Work | Role::Ignored) || kept.is_staged() || kept.size() == 0 => {
            return None;
        }
        // A database folds these into itself when it is closed.
        _ if database_of(&kept.path).is_some() => return None,
        None => REMOVED,
        Some(now) if now.size == 0 => EMPTIED,
        Some(_) if kept.role == Role::Work && workspace.is_committed(&kept.path) => UNDID,
        // A database is changed in place, so a new file has none of its rows.
        Some(_) if is_database(&kept.path) && was_older && is_born_since() => REPLACED,
        Some(_) => return None,
    };
    Some((kept, verb))
}

fn is_committed_since(file: &Path, second: u64, workspace: &Workspace) -> bool {
    let committed = workspace.repository(file).and_then(|it| it.committed_since(second).ok());
    committed.is_some_and(|files| files.iter().any(|it| it == file))
}

/// Whether the call has committed or stashed a file. Commits are dated in whole seconds, so one from about
/// the call's beginning counts only if it has the same contents.
fn went_into_git(kept: &Kept, began: &Began, workspace: &Workspace) -> bool {
    let (before, after) = ((began.at / 1_000).saturating_sub(1), began.at / 1_000 + 1);
    let has_contents = |repository: Rc<Repository>| {
        let has = |commit: &str| matches!(kept.is_in(commit, &repository), Ok(true) | Err(Unknown::TooSlow));
        repository.commits_since(before).is_ok_and(|commits| commits.lines().any(has))
    };
    is_committed_since(&kept.path, after, workspace)
        || (is_committed_since(&kept.path, before, workspace)
            && workspace.repository(&kept.path).is_some_and(has_contents))
        || kept.is_in_last_commit(workspace)
}

/// The uncommitted files that the call has made, changed or moved, alone or with their folder.
fn new_files(began: &Began, record: &Record, workspace: &Workspace) -> Vec<PathBuf> {
    let kept = record.files.iter().map(|it| &it.path.0);
    let old = BTreeSet::from_iter(kept.chain(record.left_out.iter().map(|it| &it.path.0)));
    let work = began
        .checkouts
        .iter()
        .flat_map(|root| workspace.all_work(root))
        .flat_map(|(_, work)| work.unwrap_or_default());
    work.map(|work| work.path)
        .filter(|path| {
            !old.contains(path) || Stamp::at(path).is_some_and(|it| it.was_touched_since(began.at))
        })
        .collect()
}

/// The endings that compressors add to the name of a file that they replace.
const PACKED: Names = Names("gz bz2 xz lzma zst lz4 lz br Z");

/// Whether a new file is the kept one renamed, packed or unpacked, or shows that a tool has filled its folder anew.
fn takes_place_of(new: &Path, kept: &Kept) -> bool {
    let has = |content: &Content| open_plain(new).and_then(content_of).is_ok_and(|it| it == *content);
    let is_made_anew = kept.role == Role::Ignored
        && new.parent() == kept.path.parent()
        && new.extension() == kept.path.extension();
    let packs = |packed: &Path, plain: &Path| {
        packed.with_extension("") == plain
            && packed.extension().is_some_and(|it| PACKED.has(&it.to_string_lossy()))
    };
    *new != *kept.path
        && (is_made_anew
            || packs(new, &kept.path)
            || packs(&kept.path, new)
            || (Stamp::at(new).is_some_and(|it| it.size == kept.size()) && has(&kept.content)))
}
