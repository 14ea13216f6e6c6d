//! Which commits would be lost with a ref. One whose changes were squashed or rebased onto another is not.

use std::path::PathBuf;

use super::git::records;
use super::{Known, Repository};
use crate::plumbing::set_of;

/// Patches as plain text, made without any program that the repository configures.
pub(super) const PATCH: [&str; 8] = [
    "-p",
    "-U0",
    "--full-index",
    "--no-ext-diff",
    "--no-textconv",
    "--no-renames",
    "--no-color",
    "--submodule=short",
];
const LOG: [&str; 4] = ["log", "--format=", "--no-show-signature", "--no-notes"];
/// How many of the other refs' commits are looked at, of those that touch the same files.
const MAX_KEPT: &str = "--max-count=1000";
const MAX_FILES: usize = 2_000;

pub struct StashedFile {
    pub path: PathBuf,
    /// The commit of the stash that has it.
    pub revision: String,
    pub is_tracked: bool,
}

impl Repository {
    /// How many commits would be on no ref if a branch, by default the current one, went along with the
    /// `deleted` ones, while the `kept` revisions stay. None count if those hold all of its changes.
    pub fn stranded<'a>(
        &self,
        name: Option<&str>,
        kept: impl Iterator<Item = &'a str>,
        deleted: impl Iterator<Item = &'a str>,
    ) -> Known<usize> {
        let in_full =
            |name: &str| if name.starts_with("refs/") { name.into() } else { format!("refs/heads/{name}") };
        let full = match name.filter(|&name| name != "HEAD") {
            Some(name) => in_full(name),
            None => self.branch_at("HEAD")?.unwrap_or_else(|| "HEAD".into()),
        };
        if full != "HEAD" && !self.has_ref(&full)? {
            return Ok(0);
        }
        let gone = deleted
            .map(in_full)
            .chain([full.clone(), "refs/stash".into()])
            .map(|name| format!("--exclude={name}"));
        let kept: Vec<String> = gone
            .chain(["--glob=refs/*".into()])
            .chain(kept.filter_map(|revision| self.tip(revision).ok()?))
            .collect();
        self.count_stranded(&full, &Vec::from_iter(kept.iter().map(String::as_str)))
    }

    /// How many commits only `tip` leads to. None count if the `kept` revisions hold all of their changes.
    pub(super) fn count_stranded(&self, tip: &str, kept: &[&str]) -> Known<usize> {
        let only_here = [&[tip, "--not"], kept, &["--"]].concat();
        let commits = self.line(&[&["rev-list", "--boundary"], only_here.as_slice()].concat())?;
        let forks: Vec<&str> = commits.lines().filter_map(|line| line.strip_prefix('-')).collect();
        let count = commits.lines().count() - forks.len();
        let is_held = count > 0 && self.holds_changes(tip, kept, &forks, &only_here) == Some(true);
        Ok(if is_held { 0 } else { count })
    }

    /// Whether the repository has a commit that was made in it, and that no remote is known to have.
    pub fn has_unpushed_commits(&self) -> Known<bool> {
        // A tool that pins a dependency fetches one commit, or one tag, and no branch of the remote.
        let mut args =
            vec!["rev-list", "-1", "--ignore-missing", "--all", "--not", "--remotes", "FETCH_HEAD"];
        args.extend((!self.line(&["remote"])?.is_empty()).then_some("--tags"));
        Ok(!self.line(&[&args[..], &["--"]].concat())?.is_empty())
    }

    /// Whether some commit is on no ref, so that only a reflog or a search would find it.
    pub fn has_lost_commits(&self) -> Known<bool> {
        Ok(self
            .line(&["fsck", "--no-reflogs", "--unreachable", "--connectivity-only"])?
            .contains("unreachable commit"))
    }

    /// The files that a stash changes or adds, if there is a stash with this number.
    pub fn stashed_files(&self, number: usize) -> Known<Option<Vec<StashedFile>>> {
        let stash = format!("stash@{{{number}}}");
        // Git fails for a number past the last stash.
        let count =
            self.line(&["rev-list", "--walk-reflogs", "--ignore-missing", "--count", "refs/stash", "--"])?;
        if count.parse().is_ok_and(|count: usize| number >= count) {
            return Ok(None);
        }
        self.files_in_stash(&stash).map(Some)
    }

    /// The same for a stash that is given as any revision.
    pub fn files_in_stash(&self, stash: &str) -> Known<Vec<StashedFile>> {
        let changed = |versions: &[&str], is_tracked| {
            const NAMES: [&str; 7] =
                ["diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", "--diff-filter=d"];
            let names = self.ask(&[&NAMES, versions].concat())?;
            let revision = versions.last().copied().unwrap_or_default();
            Ok(Vec::from_iter(records(&names).map(|name| StashedFile {
                path: self.path(name),
                revision: revision.into(),
                is_tracked,
            })))
        };
        let mut files = changed(&[&format!("{stash}^1"), stash], true)?;
        if let Some(untracked) = self.object(&format!("{stash}^3"))? {
            files.extend(changed(&[&untracked], false)?);
        }
        Ok(files)
    }

    /// Whether each file that a stash changes or adds is on the disk just as the stash has it.
    pub fn has_applied(&self, number: usize) -> Known<bool> {
        let files = self.stashed_files(number)?;
        Ok(files.is_some_and(|files| files.iter().all(|file| self.is_as_in(&file.revision, &file.path))))
    }

    /// Whether the `kept` commits make each change of a branch: those of all its commits, or their sum.
    fn holds_changes(&self, branch: &str, kept: &[&str], forks: &[&str], only_here: &[&str]) -> Option<bool> {
        let base = self.line(&[&["merge-base", branch], forks].concat()).ok()?;
        let names =
            self.line(&[&LOG[..], &["--name-only", "--no-renames", "-z"], only_here].concat()).ok()?;
        let files = set_of(names.split(['\0', '\n']).filter(|name| !name.is_empty()));
        let files = Vec::from_iter(Some(files).filter(|files| (1..MAX_FILES).contains(&files.len()))?);
        let others =
            [&[MAX_KEPT, "--full-history", "--no-merges"], kept, &["--not", branch, "--"], &files].concat();
        let others = self.ask(&[&LOG[..], &PATCH, &others].concat()).ok()?;
        let made = set_of(changes(&others).into_iter().flatten());
        let is_held = |patch: Vec<u8>| {
            let changes = changes(&patch);
            !changes.is_empty() && changes.iter().all(|forms| forms.iter().any(|form| made.contains(form)))
        };
        Some(
            is_held(self.ask(&[&["diff"], &PATCH[..], &[&base, branch, "--"]].concat()).ok()?)
                || is_held(self.ask(&[&LOG[..], &PATCH, &["--cc"], only_here].concat()).ok()?),
        )
    }
}

/// Each file's change in a patch, in the forms by which it can be known again: the contents that result,
/// and the changed lines without their numbers.
fn changes(patch: &[u8]) -> Vec<Vec<Vec<&[u8]>>> {
    let lines: Vec<&[u8]> = patch.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).collect();
    let files = lines.chunk_by(|_, next| !next.starts_with(b"diff --"));
    files
        .map(|lines| {
            let index = lines.iter().find_map(|line| line.strip_prefix(b"index "));
            let result = index
                .and_then(|ids| ids.rsplit(|&byte| byte == b'.').next()?.split(|&byte| byte == b' ').next());
            let is_text = !lines.iter().any(|line| line.starts_with(b"Binary files "));
            let edit =
                lines.iter().copied().filter(|line| !line.starts_with(b"@@") && !line.starts_with(b"index "));
            result.map(|id| vec![lines[0], id]).into_iter().chain(is_text.then(|| edit.collect())).collect()
        })
        .collect()
}
