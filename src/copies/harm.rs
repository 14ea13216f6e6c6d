//! Tells the work that a call has destroyed from what it has edited, moved, packed or committed.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::session::{Began, LAG};
use crate::plumbing::{Names, time::milliseconds};
use crate::store::{Content, Kept, LeftOut, Outcome, Record, Role, Stamp, Store, content_of, open_plain};
use crate::workspace::databases::{SideFile, bytes_in_use_at, database_of};
use crate::workspace::{Repository, Unknown, Workspace, is_database};

/// The endings that compressors add to the name of a file that they replace.
const PACKED: Names = Names("gz bz2 xz lzma zst lz4 lz br Z");

/// In the order in which a notice tells them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    Removed,
    RemovedSome,
    Emptied,
    RemovedRows,
    Replaced,
    Undone,
    Unstaged,
}

impl Harm {
    /// The words before the names of the files.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::RemovedSome => "removed files in",
            Self::Emptied => "emptied",
            Self::RemovedRows => "removed most of the data in",
            Self::Replaced => "replaced",
            Self::Undone => "undid the changes in",
            Self::Unstaged => "dropped the staged version of",
        }
    }
}

/// A call that has just ended, and the copy that was made before it.
pub struct EndedCall<'a> {
    pub began: &'a Began,
    pub record: &'a Record,
    pub store: &'a Store,
    pub workspace: &'a Workspace<'a>,
    /// The uncommitted files that the call has made, changed or moved, alone or with their folder.
    pub new_files: OnceCell<Vec<PathBuf>>,
}

impl EndedCall<'_> {
    /// What the call did to a kept file that has changed, and has this stamp `now`.
    pub fn harm_to_kept(&self, kept: &Kept, now: Option<Stamp>) -> Option<Harm> {
        let path = &*kept.path;
        let may_use_git =
            kept.role == Role::Work || (kept.role == Role::Named && !self.began.checkouts.is_empty());
        let harm = match (now, database_of(path)) {
            _ if kept.role == Role::Spare || kept.size() == 0 => return None,
            _ if kept.is_staged() => {
                (may_use_git && self.is_only_unstaged(kept)).then_some(Harm::Unstaged)?
            }
            (None, Some((main, SideFile::Log))) => {
                self.has_lost_rows(kept, &main).then_some(Harm::Removed)?
            }
            (_, Some(_)) => return None,
            // The record shows by itself that a file which the call names is gone.
            (None, _) if kept.role == Role::Named => return None,
            (None, _) => Harm::Removed,
            (Some(now), _) if now.size == 0 => Harm::Emptied,
            _ if may_use_git && self.workspace.is_committed(path) && !self.has_committed(path) => {
                Harm::Undone
            }
            _ if kept.stamp().is_some_and(|stamp| self.is_new_database(path, stamp)) => Harm::Replaced,
            _ if self.has_far_fewer_rows(kept) => Harm::RemovedRows,
            // Formatters and generators rewrite other files as a matter of course, but none rewrites `.env`.
            _ if kept.is_secret && !self.store.keeps_most_lines(kept, None) => Harm::Replaced,
            _ => return None,
        };
        let lives_on =
            self.went_into_git(kept) || self.new_files().iter().any(|new| takes_place_of(new, kept));
        (!lives_on).then_some(harm)
    }

    /// What the call did to work of which the copy has nothing.
    pub fn harm_to_left_out(&self, left_out: &LeftOut) -> Option<Harm> {
        let (path, stamp) = (&*left_out.path, left_out.seen.as_ref().map(|seen| &seen.stamp));
        let harm = match left_out.outcome() {
            Outcome::Gone if left_out.role == Some(Role::Named) && self.has_lost_after_move(path) => {
                Harm::Removed
            }
            _ if !matches!(left_out.role, Some(Role::Work | Role::Ignored)) => return None,
            Outcome::Gone => Harm::Removed,
            Outcome::Emptied => Harm::Emptied,
            Outcome::MostRowsGone => Harm::RemovedRows,
            Outcome::Rewritten => Harm::Replaced,
            Outcome::Changed if stamp.is_some_and(|stamp| self.is_new_database(path, stamp)) => {
                Harm::Replaced
            }
            Outcome::Changed | Outcome::Same | Outcome::NotKnown => return None,
        };
        let is_it = |new: &PathBuf| match stamp {
            Some(stamp) => {
                is_packed_or_unpacked(new, path)
                    || Stamp::at(new).is_some_and(|it| stamp.is_of_same_file(&it))
            }
            None => new.iter().any(|name| Some(name) == path.file_name()),
        };
        let lives_on = self.is_committed_since(path, self.began.at / 1_000)
            || self.new_files().iter().any(|new| new != path && is_it(new));
        (!lives_on).then_some(harm)
    }

    /// Whether a program has removed a file from where the call had moved it, as in `mv a.csv data && make reset`.
    fn has_lost_after_move(&self, file: &Path) -> bool {
        let is_gone = |place: &PathBuf| {
            Stamp::at(place).is_none()
                && !self.new_files().iter().any(|new| is_packed_or_unpacked(new, place))
        };
        let may_have_run_a_program = !self.began.checkouts.is_empty();
        let places = self.began.arrivals(file).unwrap_or_default();
        may_have_run_a_program && !places.is_empty() && places.iter().all(is_gone)
    }

    /// A database is changed in place, so another file in its place has other rows.
    fn is_new_database(&self, path: &Path, before: &Stamp) -> bool {
        let born = || path.metadata().and_then(|it| it.created()).map(milliseconds);
        // A new file often gets the inode of the one that was just removed.
        let is_new = || born().is_ok_and(|born| born > before.made && born + LAG >= self.began.at);
        is_database(path) && (Stamp::at(path).is_some_and(|now| now.inode != before.inode) || is_new())
    }

    fn has_far_fewer_rows(&self, kept: &Kept) -> bool {
        let before = || self.store.bytes_in_use(kept, self.record.files.iter());
        bytes_in_use_at(&kept.path).is_some_and(|now| before().is_some_and(|before| now < before / 2))
    }

    /// A database that is closed takes in its log, and removes it. If it is unchanged, the log's rows are lost.
    fn has_lost_rows(&self, log: &Kept, main: &Path) -> bool {
        let is_older = |main: &Kept| main.stamp().map(|it| it.modified) <= log.stamp().map(|it| it.modified);
        self.record.files.iter().any(|kept| *kept.path == *main && is_older(kept) && kept.is_at(main))
    }

    /// Whether a staged version has left the index with nothing in its place. A `git add` is no loss.
    fn is_only_unstaged(&self, kept: &Kept) -> bool {
        let in_index_and_commit = |repository: Rc<Repository>| {
            [":0", "HEAD"]
                .map(|place| repository.name_in(place, &kept.path).and_then(|it| repository.object(&it)))
        };
        let versions = self.workspace.repository(&kept.path).map(in_index_and_commit);
        versions.is_some_and(|[staged, committed]| staged.is_ok() && staged == committed)
            && !self.has_committed(&kept.path)
    }

    /// Whether the call has committed some version of a file, as after a hook has reformatted it.
    fn has_committed(&self, file: &Path) -> bool {
        self.workspace.repository(file).is_some_and(|repository| {
            let since = (self.began.at / 1_000).saturating_sub(1);
            repository.last_commit_run().is_some_and(|at| milliseconds(at) + LAG / 4 >= self.began.at)
                && repository.changed_by_commits_since(since).is_ok_and(|files| files.contains(file))
        })
    }

    fn is_committed_since(&self, file: &Path, second: u64) -> bool {
        let committed = self.workspace.repository(file).and_then(|it| it.committed_since(second).ok());
        committed.is_some_and(|files| files.iter().any(|it| it == file))
    }

    /// Whether the call has committed or stashed a file. Commits are dated in whole seconds, so one from about
    /// the call's beginning counts only if it has the same contents.
    fn went_into_git(&self, kept: &Kept) -> bool {
        let (before, after) = ((self.began.at / 1_000).saturating_sub(1), self.began.at / 1_000 + 1);
        let has_contents = |repository: Rc<Repository>| {
            let has =
                |commit: &str| matches!(kept.is_in(commit, &repository), Ok(true) | Err(Unknown::TooSlow));
            repository.commits_since(before).is_ok_and(|commits| commits.lines().any(has))
        };
        self.is_committed_since(&kept.path, after)
            || (self.is_committed_since(&kept.path, before)
                && self.workspace.repository(&kept.path).is_some_and(has_contents))
            || kept.is_in_last_commit(self.workspace)
    }

    fn new_files(&self) -> &[PathBuf] {
        self.new_files.get_or_init(|| {
            let kept = self.record.files.iter().map(|it| &it.path.0);
            let old = BTreeSet::from_iter(kept.chain(self.record.left_out.iter().map(|it| &it.path.0)));
            let work = self.began.checkouts.iter().flat_map(|root| self.workspace.inventory(root).work);
            let is_new = |path: &PathBuf| {
                !old.contains(path) || Stamp::at(path).is_some_and(|it| it.was_touched_since(self.began.at))
            };
            work.map(|work| work.path).filter(is_new).collect()
        })
    }
}

/// Whether a compressor makes either name from the other, as with `survey.csv` and `survey.csv.gz`.
fn is_packed_or_unpacked(new: &Path, old: &Path) -> bool {
    packs(new, old) || packs(old, new)
}

fn packs(packed: &Path, plain: &Path) -> bool {
    packed.with_extension("") == plain
        && packed.extension().is_some_and(|it| PACKED.has(&it.to_string_lossy()))
}

/// Whether a new file is the kept one renamed, packed or unpacked, or shows that a tool has filled its folder anew.
fn takes_place_of(new: &Path, kept: &Kept) -> bool {
    let has = |content: &Content| open_plain(new).and_then(content_of).is_ok_and(|it| it == *content);
    // Tools number or hash the files that they replace, as in `000005.log` and `main-3f2a.js`.
    let is_numbered =
        |file: &Path| file.file_stem().is_some_and(|it| it.as_encoded_bytes().iter().any(u8::is_ascii_digit));
    let is_made_anew = kept.role == Role::Ignored
        && (is_numbered(new) && is_numbered(&kept.path))
        && new.parent() == kept.path.parent()
        && new.extension() == kept.path.extension();
    *new != *kept.path
        && (is_made_anew
            || is_packed_or_unpacked(new, &kept.path)
            || (Stamp::at(new).is_some_and(|it| it.size == kept.size()) && has(&kept.content)))
}
