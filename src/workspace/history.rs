//! Reads a repository's branches, tags, stashes and commits, for snapshots. Nothing here writes to it.
//!
//! The types with `Serialize` are part of the store's format.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::git::{FILES_IN_COMMITS, records};
use super::porcelain::{Blob, Head, IndexEntry, Porcelain, StatusLine, parse_index_line};
use super::{Known, Repository, Unknown};
use crate::plumbing::set_of;

/// With `%(objecttype)`, git fails if a ref leads to an object that is missing.
const REFS: [&str; 6] = [
    "for-each-ref",
    "--format=%(objectname) %(objecttype) %(refname) %(worktreepath)",
    "refs/heads",
    "refs/tags",
    "refs/remotes",
    "refs/stash",
];
const LOG: [&str; 3] = ["log", "--no-show-signature", "--no-notes"];
const PATCHES: [&str; 8] =
    ["--format=", "-m", "-p", "-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames"];
/// The id of the tree without files, in a repository that uses SHA-1 and in one that uses SHA-256.
const EMPTY_TREES: [&str; 2] = [
    "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
];
/// The patterns of a sparse checkout, and the file in which `git sparse-checkout` turns them on and off.
pub const SPARSE_FILES: [&str; 2] = [".git/info/sparse-checkout", ".git/config.worktree"];
/// One command line names no more files than this.
const FILES_PER_QUESTION: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Refs {
    /// The id that each branch and tag has, by its full name such as `refs/heads/main`.
    pub local: BTreeMap<String, String>,
    /// The branches that another worktree has checked out.
    pub elsewhere: BTreeSet<String>,
    /// The newest first.
    pub stashes: Vec<Stash>,
    /// The commits that the remotes' branches were last seen at.
    pub remote_tips: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stash {
    pub id: String,
    pub message: String,
}

/// What git is in the middle of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    Merge,
    Rebase,
    ApplyingPatches,
    CherryPick,
    Revert,
}

pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
}

/// A file that two commits have in different versions.
pub struct TreeChange {
    pub path: PathBuf,
    pub before: Option<Blob>,
    pub after: Option<Blob>,
}

impl Operation {
    /// The git command that starts it, and that ends it with `--quit`.
    pub fn command(self) -> &'static str {
        match self {
            Self::Merge => "merge",
            Self::Rebase => "rebase",
            Self::ApplyingPatches => "am",
            Self::CherryPick => "cherry-pick",
            Self::Revert => "revert",
        }
    }
}

/// The input that tells git to start at the `wanted` revisions, and to leave out all that the others lead to.
fn range<'a>(
    wanted: impl IntoIterator<Item = &'a String>,
    others: impl IntoIterator<Item = &'a String>,
) -> String {
    let wanted = wanted.into_iter().map(|id| format!("{id}\n"));
    wanted.chain(others.into_iter().map(|id| format!("^{id}\n"))).collect()
}

impl Repository {
    pub fn ask_ahead_about_refs(&self) {
        self.ask_ahead(&REFS);
    }

    pub fn refs(&self) -> Known<Refs> {
        let mut refs = Refs::default();
        for line in self.line(&REFS)?.lines() {
            let mut fields = line.splitn(4, ' ');
            let (id, name) = fields.next().zip(fields.nth(1)).ok_or(Unknown::GitFailed)?;
            let worktree = fields.next().filter(|it| !it.is_empty()).map(Path::new);
            if name == "refs/stash" {
                refs.stashes = self.stashes()?;
            } else if name.starts_with("refs/remotes/") {
                refs.remote_tips.insert(id.into());
            } else {
                refs.local.insert(name.into(), id.into());
            }
            // For a submodule, git names the folder of its history in place of its checkout.
            if worktree.is_some_and(|it| it != self.root && it.join(".git").exists()) {
                refs.elsewhere.insert(name.into());
            }
        }
        Ok(refs)
    }

    /// What is checked out, without the cost of a status.
    pub fn head(&self) -> Known<Head> {
        let branch =
            self.branch_at("HEAD")?.and_then(|name| name.strip_prefix("refs/heads/").map(String::from));
        Ok(Head { branch, commit: self.commit("HEAD")? })
    }

    fn stashes(&self) -> Known<Vec<Stash>> {
        let lines =
            self.line(&[&LOG[..], &["--walk-reflogs", "--format=%H %gs", "refs/stash", "--"]].concat())?;
        let stash = |line: &str| {
            let (id, message) = line.split_once(' ').unwrap_or((line, ""));
            Stash { id: id.into(), message: message.into() }
        };
        Ok(lines.lines().map(stash).collect())
    }

    /// The files and folders of which one gets a new date whenever a branch, a tag or a stash changes.
    /// Git renames each ref into place, which gives its folder a new date.
    pub fn signs_of_refs(&self) -> Vec<PathBuf> {
        let store = self.store();
        let folders_in = |folder: &Path| {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            Vec::from_iter(
                entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir())).map(|it| it.path()),
            )
        };
        let mut signs = vec![store.join("refs/heads"), store.join("refs/tags")];
        let mut listed = 0;
        while let Some(inner) = signs.get(listed).map(|folder| folders_in(folder)) {
            signs.extend(inner);
            listed += 1;
        }
        signs.extend(folders_in(&store.join("refs/remotes")));
        let others = [
            "refs",
            "packed-refs",
            "reftable",
            "logs/refs/stash",
            "config",
            "objects",
            "objects/pack",
            "worktrees",
        ];
        signs.extend(others.map(|name| store.join(name)));
        signs
    }

    pub fn operation(&self) -> Option<Operation> {
        self.sign_of_operation().map(|(_, operation)| operation)
    }

    /// When the operation under way began or, for a rebase, last went on to another commit. In milliseconds.
    pub fn operation_stopped_at(&self) -> Option<u64> {
        let (sign, _) = self.sign_of_operation()?;
        sign.metadata().and_then(|it| it.modified()).map(crate::plumbing::time::milliseconds).ok()
    }

    fn sign_of_operation(&self) -> Option<(PathBuf, Operation)> {
        const SIGNS: [(&str, Operation); 6] = [
            ("rebase-merge", Operation::Rebase),
            ("rebase-apply/applying", Operation::ApplyingPatches),
            ("rebase-apply", Operation::Rebase),
            ("MERGE_HEAD", Operation::Merge),
            ("CHERRY_PICK_HEAD", Operation::CherryPick),
            ("REVERT_HEAD", Operation::Revert),
        ];
        let own = self.own_folder();
        SIGNS.into_iter().map(|(sign, operation)| (own.join(sign), operation)).find(|(sign, _)| sign.exists())
    }

    /// The commits that `tips` lead to and `others` do not, parents first. Ids that git lacks are passed over.
    pub fn commits_between(&self, others: &BTreeSet<String>, tips: &BTreeSet<String>) -> Known<Vec<Commit>> {
        if tips.is_subset(others) {
            return Ok(Vec::new());
        }
        let args = ["rev-list", "--topo-order", "--reverse", "--parents", "--ignore-missing", "--stdin"];
        let lines = self.ask_about(&args, &range(tips, others))?;
        let commit = |line: &str| {
            let mut ids = line.split(' ').map(String::from);
            Some(Commit { id: ids.next()?, parents: ids.collect() })
        };
        Ok(String::from_utf8_lossy(&lines).lines().filter_map(commit).collect())
    }

    /// Lets `read` have a git pack of all that `tips` lead to and `base` does not.
    pub fn pack<T>(
        &self,
        base: &BTreeSet<String>,
        tips: &BTreeSet<String>,
        until: Instant,
        read: impl FnOnce(&mut dyn Read) -> T,
    ) -> Known<T> {
        // Without a window git looks for no new deltas, which would take most of its time.
        let args = [
            "pack-objects",
            "--revs",
            "--stdout",
            "-q",
            "--window=0",
            "--compression=1",
            "--missing=allow-any",
        ];
        self.stream(&args, &range(tips, base), until, read)
    }

    /// The files in which Git LFS holds the contents that these commits bring.
    pub fn lfs_files(&self, base: &BTreeSet<String>, tips: &BTreeSet<String>) -> Known<Vec<PathBuf>> {
        let objects = self.store().join("lfs/objects");
        if !objects.is_dir() {
            return Ok(Vec::new());
        }
        let args = [&LOG[..], &PATCHES, &["-G^oid sha256:", "--stdin"]].concat();
        let lines = self.ask_about(&args, &range(tips, base))?;
        let file = |line: &str| {
            let id =
                line.strip_prefix("+oid sha256:").filter(|id| id.bytes().all(|it| it.is_ascii_hexdigit()))?;
            Some(objects.join(id.get(..2)?).join(id.get(2..4)?).join(id))
        };
        Ok(String::from_utf8_lossy(&lines).lines().filter_map(file).collect())
    }

    /// How the files of two commits differ. A branch without a commit has no files.
    pub fn tree_changes(&self, before: Option<&str>, after: Option<&str>) -> Known<Vec<TreeChange>> {
        let Some(either) = before.or(after).filter(|_| before != after) else { return Ok(Vec::new()) };
        let empty = EMPTY_TREES[usize::from(either.len() > EMPTY_TREES[0].len())];
        let versions = [before.unwrap_or(empty), after.unwrap_or(empty)];
        self.raw_changes(&[&["diff-tree", "-r"], &versions[..]].concat())
    }

    /// The submodules that the index has otherwise than `HEAD`. The status leaves those out.
    pub fn staged_submodules(&self) -> Known<Vec<TreeChange>> {
        let mut changes = self.raw_changes(&[
            "diff-index",
            "--cached",
            "--ignore-submodules=none",
            "--diff-filter=ADM",
            "HEAD",
        ])?;
        changes.retain(|it| it.before.iter().chain(&it.after).all(Blob::is_submodule));
        Ok(changes)
    }

    fn raw_changes(&self, diff: &[&str]) -> Known<Vec<TreeChange>> {
        let answer = self.sound_answer(&[diff, &["-z", "--no-renames", "--"]].concat())?;

        // Each change is `:100644 100644 3f2a… 9c1e… M`, and then its path.
        let mut records = records(&answer.output);
        let mut changes = Vec::new();
        while let (Some([b':', change @ ..]), Some(path)) = (records.next(), records.next()) {
            let fields = Vec::from_iter(change.split(|&byte| byte == b' '));
            let [old_mode, new_mode, old_id, new_id, _] = fields[..] else { return Err(Unknown::GitFailed) };
            changes.push(TreeChange {
                path: self.path(path),
                before: Blob::parse(old_mode, old_id),
                after: Blob::parse(new_mode, new_id),
            });
        }
        Ok(changes)
    }

    /// What the index has for these files.
    pub fn index_entries(&self, files: &[&Path]) -> Known<BTreeMap<PathBuf, IndexEntry>> {
        let names = files.iter().map(|file| file.to_str()).collect::<Option<Vec<_>>>();
        let names = names.filter(|names| names.len() <= FILES_PER_QUESTION).unwrap_or_default();
        let answer = self.sound_answer(&[&["ls-files", "-z", "-s", "--"], &names[..]].concat())?;
        let wanted = set_of(files);
        let mut entries = BTreeMap::<PathBuf, IndexEntry>::new();
        for (stage, blob, path) in records(&answer.output).filter_map(parse_index_line) {
            let path = self.path(path);
            if wanted.contains(&path.as_path()) {
                entries.entry(path).or_default().0.push((stage, blob));
            }
        }
        // That list shows a file that `git add -N` has added as an empty one.
        for line in self.porcelain().iter().flat_map(Porcelain::lines) {
            if let Ok(StatusLine::Tracked(line)) = line
                && line.in_index == IndexEntry::intent_to_add()
            {
                entries.insert(self.path(line.path), line.in_index);
            }
        }
        Ok(entries)
    }

    /// The files in the commits and stashes that `tips` have got since a moment, in seconds.
    pub fn files_in_new_commits(
        &self,
        old_tips: &BTreeSet<String>,
        tips: &BTreeSet<String>,
        since: u64,
    ) -> Known<BTreeSet<PathBuf>> {
        if tips.is_subset(old_tips) {
            return Ok(BTreeSet::new());
        }
        let since = format!("--max-age={since}");
        let args = [&FILES_IN_COMMITS[..], &[&since, "--ignore-missing", "--stdin"]].concat();
        Ok(self.paths_in(&self.ask_about(&args, &range(tips, old_tips))?))
    }

    /// The commits that only `old_tip` leads to, less those that live on as amended or rebased ones at `new_tip`.
    pub fn dropped_commits(&self, old_tip: &str, new_tip: Option<&str>) -> Known<Vec<String>> {
        let described = |range: &[&str]| {
            let lines = self.line(&[&LOG[..], &["--format=%H %at %s"], range, &["--"]].concat())?;
            Ok(Vec::from_iter(
                lines
                    .lines()
                    .filter_map(|it| it.split_once(' '))
                    .map(|(id, rest)| (id.to_owned(), rest.to_owned())),
            ))
        };
        let mut dropped = described(&["--no-merges", old_tip, "--not", "--all"])?;
        if dropped.is_empty() || self.count_stranded(old_tip, &["--all"]) == Ok(0) {
            return Ok(Vec::new());
        }
        // A rewritten commit keeps its author's date, and mostly its subject too.
        let mut new =
            new_tip.map_or(Ok(Vec::new()), |tip| described(&["--max-count=5000", tip, "--not", old_tip]))?;
        let likenesses: [fn(&str) -> &str; 2] = [|both| both, |both| both.split(' ').next().unwrap_or(both)];
        for likeness in likenesses {
            dropped.retain(|(_, old)| {
                let twin = new.iter().position(|(_, new)| likeness(new) == likeness(old));
                twin.map(|twin| new.swap_remove(twin)).is_none()
            });
        }
        Ok(dropped.into_iter().map(|(id, _)| id).collect())
    }

    /// How many commits a rebase has squashed into others, if the last thing that moved `HEAD` was its end.
    pub fn squashed_by_last_rebase(&self) -> usize {
        let args = [&LOG[..], &["--walk-reflogs", "--max-count=1000", "--format=%gs", "HEAD", "--"]].concat();
        let reflog = self.line(&args).unwrap_or_default();
        // Each line is such as `rebase (fixup): Add a test`.
        let mut steps = reflog.lines().map(|line| line.split_once(": ").map_or(line, |(step, _)| step));
        if !steps.next().is_some_and(|last| last.ends_with("(finish)")) {
            return 0;
        }
        let of_rebase = steps.take_while(|step| !step.ends_with("(start)"));
        of_rebase.filter(|step| step.ends_with("(fixup)") || step.ends_with("(squash)")).count()
    }

    /// The lines that the commits and stashes which only `tips` lead to add to some files, or remove from them.
    pub fn new_patches(
        &self,
        old_tips: &BTreeSet<String>,
        tips: &BTreeSet<String>,
        files: &[&str],
    ) -> Known<Vec<u8>> {
        let args =
            [&LOG[..], &PATCHES, &["--text", "--full-history", "--ignore-missing", "--stdin", "--"], files];
        self.ask_about(&args.concat(), &range(tips, old_tips))
    }

    pub fn files_in_commits(&self, commits: &[String]) -> Known<BTreeSet<PathBuf>> {
        let args = [&FILES_IN_COMMITS[..], &["--no-walk", "--stdin"]].concat();
        Ok(self.paths_in(&self.ask_about(&args, &range(commits, []))?))
    }

    /// Whether a commit that `tip` has and `base` lacks went to a remote after a moment, in seconds.
    /// A commit that came from the remote, as with `git pull`, does not count.
    pub fn was_pushed_since(&self, tip: &str, base: Option<&str>, moment: u64) -> Known<bool> {
        let commits = |also_without: &[&str]| {
            let args = [
                &LOG[..],
                &["--format=%ct %H %ce", "--ignore-missing", tip, "--not"],
                base.as_slice(),
                also_without,
            ];
            Ok(set_of(self.line(&[&args.concat()[..], &["--"]].concat())?.lines().map(String::from)))
        };
        let on_remotes = &commits(&[])? - &commits(&["--remotes"])?;
        let is_recent = |date: &str| date.parse().is_ok_and(|date: u64| date >= moment);
        // A teammate may have committed since that moment too.
        let own_address = self.look_up(&["config", "user.email"])?;
        let was_made_here = |commit: &String| {
            commit.split(' ').next().is_some_and(is_recent)
                && own_address.as_ref().is_none_or(|own| commit.ends_with(&format!(" {own}")))
        };
        if on_remotes.is_empty() || on_remotes.iter().any(was_made_here) {
            return Ok(!on_remotes.is_empty());
        }
        // Each line is such as `origin/main@{1767225600} update by push`.
        let args =
            [&LOG[..], &["--walk-reflogs", "--date=unix", "--format=%gd %gs", "--remotes", "--"]].concat();
        let is_recent_push = |line: &str| {
            line.strip_suffix("} update by push").and_then(|it| it.rsplit('{').next()).is_some_and(is_recent)
        };
        Ok(self.line(&args)?.lines().any(is_recent_push))
    }
}
