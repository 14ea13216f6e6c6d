//! The git commands that write to a repository. Only `restore`, `undo` and `redo` run them, and no hook runs in them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::porcelain::{Blob, Head, IndexEntry};
use super::{Operation, Repository, Stash};
use crate::plumbing::{system, text};

/// What the reflogs say of each change.
const REASON: &str = "sekisho: taken back";
const SHA1_LENGTH: usize = 40;

impl Repository {
    fn run(&self, mut git: Command, input: &mut dyn Read) -> Result<String> {
        self.answers.borrow_mut().clear();
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = git.spawn().context("git could not be started")?;
        let fed = child.stdin.take().map_or(Ok(0), |mut stdin| io::copy(input, &mut stdin));
        let output = child.wait_with_output()?;
        if let Some(cause) = fed.err().filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe) {
            return Err(cause.into());
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "git says: {}",
            text::line(complaint.lines().next().unwrap_or("nothing"), 200)
        );
        Ok(String::from_utf8_lossy(&output.stdout).trim().into())
    }

    fn change(&self, args: &[&str]) -> Result<()> {
        self.run(self.command(args), &mut io::empty()).map(drop)
    }

    /// Moves, makes or deletes a branch or a tag. It fails if the ref is not at `from` any more.
    pub fn set_ref(&self, name: &str, from: Option<&str>, to: Option<&str>) -> Result<()> {
        let from = from.unwrap_or_default();
        match to {
            Some(to) => self.change(&["update-ref", "-m", REASON, "--no-deref", name, to, from]),
            None => self.change(&["update-ref", "-m", REASON, "--no-deref", "-d", name, from]),
        }
    }

    /// A submodule's or a worktree's configuration is for a `.git` that lies elsewhere. This fits it to one in the checkout.
    pub fn stand_alone(&self) -> Result<()> {
        let file = self.root.join(".git/config");
        let config = |words: &[&str]| {
            let mut git = self.command(&["config", "--file"]);
            // Git would fail on the setting before it could remove it.
            git.arg(&file).args(words).env("GIT_WORK_TREE", &self.root);
            self.run(git, &mut io::empty())
        };
        let _ = config(&["--unset", "core.worktree"]);
        config(&["core.bare", "false"]).map(drop)
    }

    pub fn has_remotes(&self) -> bool {
        self.line(&["remote"]).is_ok_and(|remotes| !remotes.is_empty())
    }

    /// Changes what `HEAD` leads to, and neither the index nor any file.
    pub fn set_head(&self, head: &Head) -> Result<()> {
        match (&head.branch, &head.commit) {
            (Some(branch), _) => {
                self.change(&["symbolic-ref", "-m", REASON, "HEAD", &format!("refs/heads/{branch}")])
            }
            (None, Some(commit)) => self.change(&["update-ref", "-m", REASON, "--no-deref", "HEAD", commit]),
            (None, None) => Ok(()),
        }
    }

    /// Turns the list of stashes from `now` into `wanted`. Git adds a stash only at the top.
    pub fn set_stashes(&self, now: &[Stash], wanted: &[Stash]) -> Result<()> {
        let shared =
            now.iter().rev().zip(wanted.iter().rev()).take_while(|(now, wanted)| now.id == wanted.id).count();
        // `git stash drop` would refuse a stash whose commits are damaged.
        let drop_latest = ["reflog", "delete", "--updateref", "--rewrite", "refs/stash@{0}"];
        (shared..now.len()).try_for_each(|_| self.change(&drop_latest))?;
        // After `git reflog expire`, the list is empty and its ref is still there. Git would not list that id again.
        if shared == 0 {
            self.change(&["update-ref", "-d", "refs/stash"])?;
        }
        for Stash { id, message } in wanted.iter().rev().skip(shared) {
            let message = if message.is_empty() { REASON } else { message };
            self.change(&["update-ref", "--create-reflog", "-m", message, "refs/stash", id])?;
        }
        Ok(())
    }

    /// The input for `git update-index --index-info`. The mode 0 removes all stages of a path.
    fn index_info<'a>(&self, entries: impl Iterator<Item = (&'a Path, &'a IndexEntry)>) -> Result<Vec<u8>> {
        let is_sha256 = self.look_up(&["config", "extensions.objectformat"]) == Ok(Some("sha256".into()));
        let no_blob = Blob { mode: 0, id: "0".repeat(if is_sha256 { 64 } else { SHA1_LENGTH }) };
        let mut removals = Vec::new();
        let mut additions = Vec::new();
        for (path, entry) in entries {
            let name = system::bytes_for_git(path.strip_prefix(&self.root)?);
            let line = |stage, blob: &Blob| {
                [format!("{:o} {} {stage}\t", blob.mode, blob.id).as_bytes(), &name, b"\0"].concat()
            };
            removals.extend(line(0, &no_blob));
            additions.extend(entry.stages().flat_map(|(stage, blob)| line(*stage, blob)));
        }
        Ok([removals, additions].concat())
    }

    pub fn set_index<'a>(&self, entries: impl Iterator<Item = (&'a Path, &'a IndexEntry)>) -> Result<()> {
        let info = self.index_info(entries)?;
        self.run(self.command(&["update-index", "-z", "--index-info"]), &mut info.as_slice()).map(drop)
    }

    /// Does what `git add -N` does for these files.
    pub fn intend_to_add<'a>(&self, files: impl Iterator<Item = &'a Path>) -> Result<()> {
        let names =
            Vec::from_iter(files.flat_map(|file| [&system::bytes_for_git(file), &b"\0"[..]].concat()));
        if names.is_empty() {
            return Ok(());
        }
        let git = self.command(&["add", "-N", "-f", "--pathspec-from-file=-", "--pathspec-file-nul"]);
        self.run(git, &mut names.as_slice()).map(drop)
    }

    /// Gives a key of the repository's own configuration these values, and no others.
    pub fn set_setting(&self, key: &str, values: &[String]) -> Result<()> {
        // This fails if the key has no value.
        let _ = self.change(&["config", "--local", "--unset-all", "--", key]);
        values.iter().try_for_each(|value| self.change(&["config", "--local", "--add", "--", key, value]))
    }

    /// The values of each key in the text of a configuration.
    pub fn settings_in(&self, config: &[u8]) -> Result<BTreeMap<String, Vec<String>>> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(config)?;
        let mut git = self.command(&["config", "--list", "-z", "--file"]);
        git.arg(file.path());
        let mut settings = BTreeMap::<String, Vec<String>>::new();
        for setting in self.run(git, &mut io::empty())?.split_terminator('\0') {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            settings.entry(key.into()).or_default().push(value.into());
        }
        Ok(settings)
    }

    /// Makes the index anew from a commit. No file is touched.
    pub fn reset_index(&self, commit: Option<&str>) -> Result<()> {
        let _ = std::fs::remove_file(self.own_folder().join("index"));
        self.change(&["read-tree", commit.unwrap_or("--empty")])
    }

    /// Lets git note which files match the index, so that no later status has to read them all.
    pub fn refresh_index(&self) {
        let _ = self.change(&["update-index", "-q", "--refresh"]);
    }

    /// Writes files below `folder` as a checkout would write them, with their line ends and filters.
    /// The repository is not changed. No two of the files may be in each other's way.
    pub fn write_blobs(&self, files: &[(&Path, &Blob)], folder: &Path) -> Result<()> {
        let entries =
            Vec::from_iter(files.iter().map(|(path, blob)| (*path, IndexEntry::of(Some((*blob).clone())))));
        let info = self.index_info(entries.iter().map(|(path, entry)| (*path, entry)))?;
        let with_own_index = |args: &[&str]| {
            let mut git = self.command(
                &[&["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"], args].concat(),
            );
            git.env("GIT_INDEX_FILE", folder.with_extension("index"));
            git
        };
        self.run(with_own_index(&["update-index", "-z", "--index-info"]), &mut info.as_slice())?;
        let mut checkout = with_own_index(&["checkout-index", "--all", "--prefix"]);
        checkout.arg(folder.join(""));
        self.run(checkout, &mut io::empty()).map(drop)
    }

    /// Gives git a blob. With a `path`, the contents are first filtered as `git add` would filter that file.
    pub fn add_blob(&self, contents: &mut dyn Read, path: Option<&Path>) -> Result<()> {
        let mut git = self.command(&["hash-object", "-w", "--stdin"]);
        if let Some(path) = path {
            git.arg("--path").arg(path.strip_prefix(&self.root)?);
        }
        self.run(git, contents).map(drop)
    }

    pub fn add_pack(&self, pack: &mut dyn Read) -> Result<()> {
        self.run(self.command(&["index-pack", "--stdin"]), pack).map(drop)
    }

    /// Which of these objects git lacks.
    pub fn missing_objects(&self, ids: &BTreeSet<String>) -> Result<BTreeSet<String>> {
        let mut missing = BTreeSet::new();
        // Git answers while it reads, so one batch must fit in a pipe.
        for batch in Vec::from_iter(ids.iter().map(|id| format!("{id}\n"))).chunks(100) {
            let answers =
                self.run(self.command(&["cat-file", "--batch-check"]), &mut batch.concat().as_bytes())?;
            missing
                .extend(answers.lines().filter_map(|line| line.strip_suffix(" missing")).map(String::from));
        }
        Ok(missing)
    }

    /// Whether git has these commits whole. What a remote's branch leads to is taken to be there.
    pub fn has_whole_commits(&self, tips: &BTreeSet<String>) -> bool {
        let input = String::from_iter(tips.iter().map(|id| format!("{id}\n")));
        let has = |args: &[&str]| {
            let args = [&["rev-list", "--objects", "--quiet", "--stdin"], args].concat();
            self.run(self.command(&args), &mut input.as_bytes()).is_ok()
        };
        tips.is_empty() || (has(&["--no-walk"]) && has(&["--not", "--remotes"]))
    }

    /// Whether git can give the status of this checkout. Without its own `.git`, git would look further up.
    pub fn works(&self) -> bool {
        self.answers.borrow_mut().clear();
        let top = self.line(&["rev-parse", "--show-toplevel"]);
        top.is_ok_and(|top| system::real_path(top).is_ok_and(|top| top == self.root))
            && self.porcelain().is_ok()
            && self.refs().is_ok()
    }

    /// Makes a repository for objects with ids such as this one.
    pub fn init(&self, any_id: Option<&str>) -> Result<()> {
        let is_sha256 = any_id.is_some_and(|id| id.len() > SHA1_LENGTH);
        self.change(&[&["init", "-q"], is_sha256.then_some("--object-format=sha256").as_slice()].concat())
    }

    /// Fetches every remote. Unlike all other commands, it gets the person's environment, for their keys.
    pub fn fetch(&self) -> Result<()> {
        self.fetch_with(&[], &self.root)
    }

    /// The same, with the objects that git believes it has already.
    pub fn fetch_again(&self) -> Result<()> {
        self.fetch_with(&["--refetch"], &self.root)
    }

    /// The same for a stand-in of another checkout. A remote's address such as `../lib.git` starts at that one.
    pub fn fetch_for(&self, checkout: &Path) -> Result<()> {
        self.fetch_with(&[], if checkout.is_dir() { checkout } else { &self.root })
    }

    fn fetch_with(&self, options: &[&str], folder: &Path) -> Result<()> {
        let mut git = Command::new("git");
        git.arg("-C").arg(folder).arg("--git-dir").arg(self.root.join(".git"));
        git.args(["-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0"]);
        git.args(["fetch", "--all", "-q", "--no-recurse-submodules"])
            .args(options)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        self.run(git, &mut io::empty()).map(drop)
    }

    /// Makes `root` a worktree of this repository again, with no file in it.
    pub fn add_worktree(&self, root: &Path, commit: &str) -> Result<()> {
        let mut git = self.command(&["worktree", "add", "-q", "--force", "--no-checkout", "--detach"]);
        git.arg(root).arg(commit);
        self.run(git, &mut io::empty()).map(drop)
    }

    /// Removes a worktree, whatever is in it.
    pub fn remove_worktree(&self, root: &Path) -> Result<()> {
        let mut git = self.command(&["worktree", "remove", "--force"]);
        git.arg(root);
        self.run(git, &mut io::empty()).map(drop)
    }

    /// Tells this repository that one of its worktrees is at `root` now.
    pub fn repair_worktree(&self, root: &Path) -> Result<()> {
        let mut git = self.command(&["worktree", "repair"]);
        git.arg(root);
        self.run(git, &mut io::empty()).map(drop)
    }

    /// Makes git forget that it is in the middle of something. The files and `HEAD` stay as they are.
    pub fn quit(&self, operation: Operation) -> Result<()> {
        self.change(&[operation.command(), "--quit"])
    }
}
