//! Whose work a file is. It is an agent's own if the journal leads from its present contents, through that
//! agent's calls alone, back to nothing or to what git has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Plan, Recorder};
use crate::plumbing::{map_of, set_of, time::milliseconds};
use crate::store::{Change, Ending, Entry, PathState, Record, Store, Version};
use crate::workspace::linked_folder;

/// Of the versions that a file has had, only this many of the newest are compared with the last commit.
const MAX_COMPARED: usize = 20;
/// In milliseconds. A subagent that has made no call for this long has finished, even if its host has not said so.
const LONG_SILENCE: u64 = 15 * 60_000;

/// How a session has made a file.
#[derive(Clone)]
pub struct Making {
    /// The subagents that had a part in it, by their ids. `None` is the main agent.
    agents: BTreeSet<Option<String>>,
    /// The call that last wrote it named it, or was brief.
    is_sure: bool,
    /// Programs have made it from nothing, and no call has named it.
    pub is_by_programs: bool,
}

/// A file whose history is being followed back.
struct Trail {
    file: PathBuf,
    /// The version that the next older call must have left.
    version: Version,
    making: Option<Making>,
    /// The versions that it has led through, the newest first.
    passed: Vec<Version>,
}

/// The agent that makes a call.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub recorder: Recorder<'a>,
    /// Only a subagent has one.
    pub id: Option<&'a str>,
}

/// Whether what appeared during a call is surely that call's doing.
fn is_trusted(record: &Record, changes: &[Change]) -> bool {
    // After `gzip survey.csv`, the new file is the person's work in another form.
    let takes_uncopied_work = |it: &Change| {
        it.after == PathState::Absent
            && it.before.version().is_some_and(|old| !old.is_kept() && !old.is_output())
    };
    record.ending() == Some(Ending::Reported)
        && !record.began.brings_old_work
        && !changes.iter().any(takes_uncopied_work)
}

impl Recorder<'_> {
    /// Those of these versions that the session has made, with how.
    pub(super) fn makers(&self, files: Vec<(PathBuf, Version)>) -> BTreeMap<PathBuf, Making> {
        let trail = |(file, version): (PathBuf, Version)| {
            (file.clone(), Trail { file, version, making: None, passed: Vec::new() })
        };
        let mut trails = map_of(files.into_iter().map(trail));
        let mut made = BTreeMap::new();
        let mut records = Store::past_in(self.store.lines_of(self.session)).filter_map(|it| it.into_record());
        while self.session.is_named()
            && !trails.is_empty()
            && let Some(record) = records.next()
        {
            let changes = record.files(self.store).unwrap_or_default();
            let (Some(agent), true) = (record.agent(), is_trusted(&record, &changes)) else {
                continue;
            };
            for change in &changes {
                let has_left_it = |trail: &Trail| {
                    change.after.version().is_some_and(|left| left.is_same_as(&trail.version))
                };
                let Some(mut trail) = trails
                    .get(&change.path.0)
                    .is_some_and(has_left_it)
                    .then(|| trails.remove(&change.path.0))
                    .flatten()
                else {
                    continue;
                };
                let is_sure = change.is_by_name || record.is_brief();
                let making = trail.making.get_or_insert(Making {
                    agents: BTreeSet::new(),
                    is_sure,
                    is_by_programs: true,
                });
                making.agents.insert(agent.id.clone());
                making.is_by_programs &= !change.is_by_name;

                // A file that was moved here keeps its date, and its history goes on under its old name.
                let is_new =
                    change.after.version().is_some_and(|it| it.stamp.was_made_since(record.began_at));
                let was_it = |it: &&Change| {
                    it.before.version().is_some_and(|old| old.stamp.is_of_same_file(&trail.version.stamp))
                };
                let source = if is_new { Some(change) } else { changes.iter().find(was_it) };
                match source.map(|it| (&it.path, &it.before)) {
                    Some((path, PathState::File(old))) if old.stamp.size > 0 => {
                        if trail.passed.len() < MAX_COMPARED {
                            trail.passed.push(trail.version.clone());
                        }
                        trails.insert(path.0.clone(), Trail { version: old.clone(), ..trail });
                    }
                    Some((_, PathState::Unknown)) | None => {}
                    Some(_) => made.extend(trail.making.map(|making| (trail.file, making))),
                }
            }
        }
        // A call that names a committed file keeps it like any other. After an edit, a commit and another
        // edit, the committed version is midway along the trail.
        for (path, Trail { file, version, making, passed }) in trails {
            let is_committed = |_: &Making| {
                let mut earlier = passed.iter().skip(1).chain([&version]);
                earlier.any(|it| self.store.is_in_last_commit(it, &path, self.worth.workspace))
            };
            made.extend(
                making.filter(is_committed).map(|making| (file, Making { is_by_programs: false, ..making })),
            );
        }
        made
    }
}

impl Caller<'_> {
    /// Those of these versions that are the caller's to remove. If they have no copy, the call that last wrote
    /// each must have named it, or have been brief.
    pub(super) fn own(&self, files: Vec<(PathBuf, Version)>, plan: &Plan) -> BTreeSet<PathBuf> {
        let without_copy = set_of(files.iter().filter(|(_, it)| !it.is_kept()).map(|(file, _)| file.clone()));
        let mut made = self.recorder.makers(files);
        made.retain(|file, making| making.is_sure || !without_copy.contains(file));
        let others = set_of(made.values().flat_map(|it| &it.agents).filter(|it| it.as_deref() != self.id));
        // The main agent may clear up after subagents that have finished.
        let finished =
            set_of(others.into_iter().flatten().filter(|id| self.id.is_none() && self.has_finished(id)));
        let is_own = |(file, making): &(&PathBuf, &Making)| {
            making.agents.iter().all(|agent| {
                agent.as_deref() == self.id
                    || (agent.as_ref().is_some_and(|id| finished.contains(id))
                        && !self.is_worktrees_only_work(file, plan))
            })
        };
        set_of(made.iter().filter(is_own).map(|(file, _)| file.clone()))
    }

    fn has_finished(&self, subagent: &str) -> bool {
        let mut lines = self.recorder.store.lines_of(self.recorder.session);
        let has_finished = lines.find_map(|line| match line.entry {
            Entry::SubagentEnded(id) if id == subagent => Some(true),
            Entry::Began(began) if matches!(&began.author, crate::store::Author::Agent(it) if it.id.as_deref() == Some(subagent)) => {
                Some(line.time + LONG_SILENCE < milliseconds(SystemTime::now()))
            }
            _ => None,
        });
        has_finished == Some(true)
    }

    /// Whether the call removes the worktree that a file is in, and the project's own checkout lacks that file.
    fn is_worktrees_only_work(&self, file: &Path, plan: &Plan) -> bool {
        let store = self.recorder.store;
        let workspace = self.recorder.worth.workspace;
        let Some(root) = workspace.checkout_of(file).filter(|root| linked_folder(root).is_some()) else {
            return false;
        };
        let content =
            crate::plumbing::system::open_plain(file).and_then(|mut it| store.content_of(&mut it, None));
        let has_twin = workspace
            .twin(file)
            .zip(content.ok())
            .is_some_and(|(twin, content)| store.is_content_of(&twin, content));
        let is_removed = |folder: &PathBuf| root.starts_with(folder) || !folder.exists();
        plan.removed_folders.iter().any(is_removed) && !has_twin
    }
}
