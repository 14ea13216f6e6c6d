//! Asks git what a commit or a push would take, and where to. Each commit is given as its full id and its subject.

use std::path::PathBuf;

use super::{Known, Repository};
use crate::vocabulary::{HOLE, Push};

const USUAL_REMOTE: &str = "origin";
const PUSH_SETTINGS: [&str; 3] = ["config", "--get-regexp", r"^(push|remote|branch|url)\."];
const OWN_REFS: [&str; 4] = ["for-each-ref", "refs/heads", "refs/tags", "refs/stash"];
const STAGED: [&str; 6] = ["diff", "--cached", "--raw", "--no-abbrev", "--no-renames", "-z"];

pub struct Staged {
    pub files: Vec<PathBuf>,
    /// Git's own listing, which changes whenever a staged file does.
    pub listing: String,
}

fn subjects_arguments(range: &[impl AsRef<str>]) -> Vec<&str> {
    let log = ["log", "--no-show-signature", "--no-notes", "--format=%H %s"];
    log.into_iter().chain(range.iter().map(AsRef::as_ref)).chain(["--"]).collect()
}

/// The revisions that stand for what a push would send. Nothing if the remote's branch is at `tip` already.
fn range_of_push(tip: Option<&str>, there: Option<&str>, remote: Option<&str>) -> Option<Vec<String>> {
    let held = there.map_or_else(|| format!("--remotes={}", remote.unwrap_or("*")), Into::into);
    let mut range = tip.map_or(vec!["--branches".into(), "--tags".into()], |tip| vec![tip.into()]);
    range.extend(["--not".into(), held]);
    (tip.is_none() || tip != there).then_some(range)
}

impl Repository {
    /// The settings that have a say in where a push goes, as lines of `key value`.
    pub fn push_settings(&self) -> Known<String> {
        Ok(self.look_up(&PUSH_SETTINGS)?.unwrap_or_default())
    }

    pub(super) fn ask_ahead_about_push_settings(&self) {
        self.ask_ahead(&PUSH_SETTINGS);
    }

    pub(super) fn ask_ahead_about_own_refs(&self) {
        self.ask_ahead(&OWN_REFS);
    }

    /// The commit that a push of `source` starts from, unless that is a pattern or is not known.
    /// A branch that the call is yet to make starts where the checkout is.
    pub fn tip_of_push(&self, source: &str) -> Option<String> {
        let is_one = !source.contains([HOLE, '*']);
        [source, "HEAD"].into_iter().filter(|_| is_one).find_map(|revision| self.tip(revision).ok()?)
    }

    pub fn recurses_into_submodules(&self) -> Known<bool> {
        Ok(self.look_up(&["config", "--bool", "submodule.recurse"])?.as_deref() == Some("true"))
    }

    /// The settings that say which machine a remote is.
    pub fn address_of(&self, remote: &str) -> Known<String> {
        let own = format!("remote.{remote}.");
        let is_address = |line: &&str| {
            let key = line.split(' ').next().unwrap_or_default();
            key.starts_with("url.") || (key.starts_with(&own) && key.ends_with("url"))
        };
        Ok(self.push_settings()?.lines().filter(is_address).collect())
    }

    /// A text that changes whenever a branch, a tag or the latest stash does.
    pub fn listing_of_own_refs(&self) -> Known<String> {
        self.line(&OWN_REFS)
    }

    pub fn staged(&self) -> Known<Staged> {
        // The status leaves submodules out.
        let is_empty = !self.root.join(".gitmodules").exists() && self.is_known_to_have_nothing_staged();
        let listing = if is_empty { String::new() } else { self.line(&STAGED)? };
        let files = listing.split('\0').skip(1).step_by(2).map(|name| self.root.join(name)).collect();
        Ok(Staged { files, listing })
    }

    /// The commits that a push of `tip` would send, or of all branches and tags if that is not known. `there` is
    /// the commit at which the remote's branch was last seen.
    pub fn to_be_pushed(
        &self,
        tip: Option<&str>,
        there: Option<&str>,
        remote: Option<&str>,
    ) -> Known<Vec<String>> {
        range_of_push(tip, there, remote).map_or(Ok(Vec::new()), |range| self.subjects(&range))
    }

    /// Where the remote's branch of the same name as the pushed one was last seen. Most pushes go there.
    fn tip_of_namesake(&self, push: &Push) -> Option<String> {
        let remote = push.remote.as_deref().unwrap_or(USUAL_REMOTE);
        let current = self.branch_at("HEAD").ok().flatten().filter(|_| push.source == "HEAD");
        let branch = current.as_deref().unwrap_or(&push.source).trim_start_matches("refs/heads/");
        self.tip(&format!("refs/remotes/{remote}/{branch}")).ok()?
    }

    /// Whether it is plain that a remote has all that a push would send, as in `git commit && git push`
    /// before the commit is made.
    pub(super) fn has_pushed_all(&self, push: &Push) -> bool {
        self.tip_of_push(&push.source).is_some_and(|tip| Some(tip) == self.tip_of_namesake(push))
    }

    /// Starts on `to_be_pushed` without waiting for the settings, which seldom change the answer.
    pub(super) fn ask_ahead_about_usual_push(&self, push: &Push) {
        let remote = push.remote.as_deref().unwrap_or(USUAL_REMOTE);
        let there = self.tip_of_namesake(push);
        if let Some(range) =
            range_of_push(self.tip_of_push(&push.source).as_deref(), there.as_deref(), Some(remote))
        {
            self.ask_ahead(&subjects_arguments(&range));
        }
    }

    /// The commits that `tip` leads to, and `other` does not.
    pub fn only_in(&self, tip: &str, other: &str) -> Known<Vec<String>> {
        self.subjects(&[tip, "--not", other])
    }

    /// The commits that no ref would lead to if the ref `name` moved from `tip` to `onto`, or was deleted.
    pub fn only_on_ref(&self, name: &str, tip: &str, onto: Option<&str>) -> Known<Vec<String>> {
        let as_branch = format!("--exclude=refs/heads/{}", name.strip_prefix("refs/heads/").unwrap_or(name));
        let as_given = format!("--exclude={name}");
        let mut range = vec![tip, "--not", &as_branch, &as_given, "--exclude=refs/stash", "--glob=refs/*"];
        range.extend(onto);
        self.subjects(&range)
    }

    pub fn stash_subjects(&self) -> Known<Vec<String>> {
        self.subjects(&["--walk-reflogs", "refs/stash"])
    }

    fn subjects(&self, range: &[impl AsRef<str>]) -> Known<Vec<String>> {
        let args = subjects_arguments(range);
        Ok(self.line(&args)?.lines().map(Into::into).collect())
    }
}
