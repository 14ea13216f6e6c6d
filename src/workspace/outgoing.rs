//! Asks git what a commit or a push would take, and where to. Each commit is given as its full id and its subject.

use std::path::PathBuf;

use super::{Known, Repository};

pub struct Staged {
    pub files: Vec<PathBuf>,
    /// Git's own listing, which changes whenever a staged file does.
    pub listing: String,
}

impl Repository {
    /// The settings that have a say in where a push goes, as lines of `key value`.
    pub fn push_settings(&self) -> Known<String> {
        Ok(self.look_up(&["config", "--get-regexp", r"^(push|remote|branch)\."])?.unwrap_or_default())
    }

    pub fn recurses_into_submodules(&self) -> Known<bool> {
        Ok(self.look_up(&["config", "--bool", "submodule.recurse"])?.as_deref() == Some("true"))
    }

    /// The settings that say which machine a remote is.
    pub fn address_of(&self, remote: &str) -> Known<String> {
        let settings = self.look_up(&["config", "--get-regexp", r"^(remote\..*url|url\..*)$"])?;
        let own = format!("remote.{remote}.");
        let lines = settings.iter().flat_map(|it| it.lines());
        Ok(lines.filter(|it| it.starts_with(&own) || it.starts_with("url.")).collect())
    }

    /// A text that changes whenever a branch, a tag or the latest stash does.
    pub fn listing_of_own_refs(&self) -> Known<String> {
        self.line(&["for-each-ref", "refs/heads", "refs/tags", "refs/stash"])
    }

    pub fn staged(&self) -> Known<Staged> {
        let listing = self.line(&["diff", "--cached", "--raw", "--no-abbrev", "--no-renames", "-z"])?;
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
        let held = there.map_or_else(|| format!("--remotes={}", remote.unwrap_or("*")), Into::into);
        let mut range = tip.map_or(vec!["--branches", "--tags"], |tip| vec![tip]);
        range.extend(["--not", &held]);
        self.subjects(&range)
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

    fn subjects(&self, range: &[&str]) -> Known<Vec<String>> {
        let args = [&["log", "--no-show-signature", "--no-notes", "--format=%H %s"], range, &["--"]].concat();
        Ok(self.line(&args)?.lines().map(Into::into).collect())
    }
}
