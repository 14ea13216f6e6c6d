//! After a call: what became of the work that it put at stake, and whether anyone should hear of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Occasion;
use super::harm::{EndedCall, Harm};
use super::session::Began;
use crate::plumbing::text;
use crate::store::{Kept, LeftOut, Outcome, Record, Role, Store};
use crate::workspace::Workspace;

/// A program is taken to make a smaller file again at no cost.
const SMALL: u64 = 1 << 20;

/// Records what a call changed. Tells of work that it destroyed without naming it.
pub fn notice(occasion: &Occasion) -> Option<String> {
    let (began, named_by_others) = occasion.session.end().filter(|(began, _)| began.copy != 0)?;
    let (store, workspace) = (Store::new(occasion.machine), occasion.workspace);
    let _lock = store.enter().ok()?;
    let mut record = own_record(occasion, &began, store.record(began.copy).ok()?);
    let aftermath = record.changes(workspace);
    // After `gzip survey.csv`, the new file is the person's work in another form, and not the session's own.
    if record.left_out.iter().any(|it| it.role != Some(Role::Spare) && it.outcome() == Outcome::Gone) {
        let _ = occasion.session.disown();
    }

    let call =
        EndedCall { began: &began, record: &record, store: &store, workspace, new_files: Default::default() };
    let is_others_doing = |file: &Path| named_by_others.iter().any(|it| file.starts_with(&**it));
    let harm = |&(index, now): &(usize, _)| Some((index, call.harm_to_kept(&record.files[index], now)?));
    let mut harmed: Vec<(usize, Harm)> = aftermath.iter().filter_map(harm).collect();
    harmed.retain(|(index, _)| !is_others_doing(&record.files[*index].path));
    let unnamed = harmed.iter().map(|(index, harm)| (&record.files[*index], *harm));
    let mut unnamed = Vec::from_iter(unnamed.filter(|(kept, _)| kept.role != Role::Named));
    // What `make test` has left behind is for `make clean` to remove. A model that took hours to train is not.
    let small =
        unnamed.iter().map(|(kept, _)| *kept).filter(|it| it.role == Role::Ignored && it.size() < SMALL);
    let by_programs = occasion.session.made_by_programs(&Vec::from_iter(small), workspace);
    unnamed.retain(|(kept, _)| !by_programs.contains(&*kept.path));

    let harm = |left_out: &LeftOut| {
        // Of a folder with too many files only a few are kept, and what takes those takes others too.
        let is_hit =
            |(kept, harm): &(&Kept, Harm)| *harm == Harm::Removed && kept.path.starts_with(&*left_out.path);
        let harm =
            call.harm_to_left_out(left_out).or(unnamed.iter().any(is_hit).then_some(Harm::RemovedSome))?;
        // A program that writes one large file anew on each run is told of once.
        let is_news =
            harm != Harm::Replaced || occasion.session.is_first_word_on(&left_out.path.to_string_lossy());
        (is_news && !is_others_doing(&left_out.path)).then_some(harm)
    };
    let lost = Vec::from_iter(record.left_out.iter().filter_map(|it| Some((it, harm(it)?))));
    let call = text::line(&occasion.call, 80);
    let (of_kept, of_lost) =
        (tell_of_kept(&call, &unnamed, workspace), tell_of_lost(&call, &lost, workspace));

    let mut id = began.copy;
    if !aftermath.is_empty() {
        record.destroyed = harmed.iter().map(|(index, _)| *index).collect();
        let lives_on = |&index: &usize| match &record.files[index] {
            Kept { role: Role::Named, path, .. } => began.moves.iter().any(|it| path.starts_with(&*it.from)),
            kept => kept.role != Role::Spare && record.destroyed.binary_search(&index).is_err(),
        };
        let gone = aftermath.iter().filter(|(_, now)| now.is_none()).map(|(index, _)| *index);
        record.moved = gone.filter(lives_on).collect();
        record.note_end(aftermath);
        // Even if that cannot be written, the earlier copy has the files.
        let filed = if record.id == 0 { store.add(&mut record, 0).map(drop) } else { store.amend(&record) };
        id = if filed.is_ok() { record.id } else { id };
    }
    let of_kept = of_kept.map(|words| format!("{words} sekisho restore {id}"));
    of_kept.into_iter().chain(of_lost).reduce(|first, second| format!("{first}\n{second}"))
}

/// The record of this very call. If another call's copy has stood in for it, that is a new one without an id.
fn own_record(occasion: &Occasion, began: &Began, record: Record) -> Record {
    let Some(not_wanted) = &began.not_wanted else { return record };
    let wanted =
        record.files.into_iter().enumerate().filter(|(place, _)| not_wanted.binary_search(place).is_err());
    let files = wanted.map(|(_, kept)| kept).collect();
    Record { files, left_out: record.left_out, folders: record.folders, ..occasion.record() }
}

/// "removed a, b and emptied c".
fn clauses<'a>(harmed: impl Iterator<Item = (&'a PathBuf, Harm)>, workspace: &Workspace) -> String {
    let mut by_harm = BTreeMap::<Harm, Vec<&PathBuf>>::new();
    harmed.for_each(|(file, harm)| by_harm.entry(harm).or_default().push(file));
    let clause = |(harm, files): (Harm, Vec<&PathBuf>)| {
        format!("{} {}", harm.verb(), workspace.listed(files.into_iter()))
    };
    Vec::from_iter(by_harm.into_iter().map(clause)).join(" and ")
}

/// It ends where the command follows that brings the files back.
fn tell_of_kept(call: &str, harmed: &[(&Kept, Harm)], workspace: &Workspace) -> Option<String> {
    let them = match harmed {
        [] => return None,
        [(_, harm)] if *harm != Harm::Undone => "it",
        _ => "them",
    };
    let clauses = clauses(harmed.iter().map(|(kept, harm)| (&kept.path.0, *harm)), workspace);
    Some(format!("`{call}` {clauses}, which git does not have.\nTo bring {them} back:"))
}

/// One line for each cause for which there is no copy.
fn tell_of_lost(call: &str, lost: &[(&LeftOut, Harm)], workspace: &Workspace) -> Vec<String> {
    let line = |why: &String| {
        let those = lost.iter().filter(|(it, _)| it.why == *why).map(|(it, harm)| (&it.path.0, *harm));
        format!(
            "`{call}` {}, of which no copy was kept: {}.",
            clauses(those, workspace),
            text::line(why, 200)
        )
    };
    BTreeSet::from_iter(lost.iter().map(|(it, _)| &it.why)).into_iter().map(line).collect()
}
