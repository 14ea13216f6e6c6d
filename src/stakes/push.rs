//! Where a push really lands: git's settings and the call's earlier commands have a say in that.

use std::path::PathBuf;

use super::Stakes;
use crate::plumbing::Names;
use crate::vocabulary::{Destination, GitChange, HOLE, Push, Target};
use crate::workspace::{Known, Repository, Unknown};

/// These count as a default branch whatever the remote says.
const USUAL_DEFAULTS: Names = Names("main master trunk");

/// Where a push really goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Landing {
    /// The root of the checkout that pushes.
    pub checkout: PathBuf,
    /// The name of a remote, never an address.
    pub remote: String,
    /// The revision that is sent, with `HEAD` replaced by its branch. The call may still make or move it.
    pub source: Known<String>,
    pub on: RemoteRef,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemoteRef {
    Branch { name: String, is_default: bool },
    Tag(String),
}

fn if_known(text: &str) -> Known<&str> {
    if text.contains([HOLE, '*']) { Err(Unknown::Unseen) } else { Ok(text) }
}

fn is_head(revision: &str) -> bool {
    Names("HEAD @").has(revision)
}

/// The git settings that have a say in where a push goes, as lines of `key value`.
struct PushSettings(String);

impl PushSettings {
    fn of(repository: &Repository) -> Known<Self> {
        repository.push_settings().map(Self)
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.0.lines().rev().find_map(|line| line.strip_prefix(key)?.strip_prefix(' '))
    }

    fn mode(&self) -> &str {
        self.get("push.default").unwrap_or("simple")
    }

    /// The remote that a bare `git push` uses on a branch.
    fn remote_of(&self, branch: &str) -> &str {
        let of_branch = |key: &str| self.get(&format!("branch.{branch}.{key}"));
        of_branch("pushremote").or(self.get("remote.pushdefault")).or(of_branch("remote")).unwrap_or("origin")
    }

    fn sends_one_ref_to_named_remote(&self, remote: &str, push: &Push) -> bool {
        let of_remote = |key: &str| self.get(&format!("remote.{remote}.{key}"));
        let is_address = of_remote("url").is_none() && remote.contains([':', '/', '.']);
        let has_own_refspecs =
            !matches!(push.destination, Destination::Named(_)) && of_remote("push").is_some();
        let sends_all_branches = self.mode() == "matching" && push.destination == Destination::Configured;
        let is_mirror = of_remote("mirror").is_some_and(|value| value != "false");
        !(is_address || has_own_refspecs || sends_all_branches || is_mirror)
    }
}

impl Stakes<'_> {
    /// The one ref that a push from this folder would change.
    pub fn landing(&self, folder: &Target, push: &Push) -> Known<Landing> {
        let folder = folder.exact().filter(|_| !self.past.is_new_checkout(folder)).ok_or(Unknown::Unseen)?;
        let repository = self.workspace.git_in(&self.workspace.resolve(folder)).ok_or(Unknown::Unseen)?;
        let earlier = self.past.in_git(&repository.root);
        let changes_settings = earlier.iter().any(|(change, _)| **change == GitChange::ChangePushSettings);
        if push.destination == Destination::Unknown || changes_settings {
            return Err(Unknown::Unseen);
        }
        let settings = PushSettings::of(&repository)?;
        let current = self.current_branch(&repository);
        let remote = match &push.remote {
            Some(remote) => if_known(remote)?,
            None => settings.remote_of(&current.clone()?),
        };
        if !settings.sends_one_ref_to_named_remote(remote, push) {
            return Err(Unknown::Unseen);
        }
        let source = if is_head(&push.source) { current } else { if_known(&push.source).map(Into::into) };
        let full_name = self.remote_ref(&repository, &settings, push, &source)?;
        let on = if let Some(name) = full_name.strip_prefix("refs/heads/") {
            RemoteRef::Branch { name: name.into(), is_default: is_default(&repository, remote, name)? }
        } else {
            RemoteRef::Tag(full_name.strip_prefix("refs/tags/").ok_or(Unknown::Unseen)?.into())
        };
        Ok(Landing { checkout: repository.root.clone(), remote: remote.into(), source, on })
    }

    /// The full name of the ref on the remote, such as `refs/heads/main`.
    fn remote_ref(
        &self,
        repository: &Repository,
        settings: &PushSettings,
        push: &Push,
        source: &Known<String>,
    ) -> Known<String> {
        let pushes_head = is_head(&push.source);
        let local_ref = || self.local_ref(repository, &source.clone()?, pushes_head);
        if let Destination::Named(name) = &push.destination {
            return Ok(if if_known(name)?.starts_with("refs/") {
                name.clone()
            } else if Names("heads/* tags/*").has(name) {
                format!("refs/{name}")
            } else if !pushes_head && local_ref()?.starts_with("refs/tags/") {
                format!("refs/tags/{name}")
            } else {
                format!("refs/heads/{name}")
            });
        }
        let local_ref = local_ref()?;
        // `git push origin HEAD` goes to the branch's own name under any setting.
        let goes_upstream = Names("upstream tracking").has(settings.mode())
            && (!pushes_head || push.destination == Destination::Configured);
        match local_ref.strip_prefix("refs/heads/").filter(|_| goes_upstream) {
            // A branch that the call makes may get its starting point for an upstream.
            Some(_) if repository.object(&local_ref)?.is_none() => Err(Unknown::Unseen),
            Some(name) => Ok(settings.get(&format!("branch.{name}.merge")).unwrap_or(&local_ref).into()),
            None => Ok(local_ref),
        }
    }

    /// The full name of the branch or tag that is pushed. A name that does not exist yet is taken for a branch,
    /// unless the call makes a tag of that name.
    fn local_ref(&self, repository: &Repository, name: &str, is_branch: bool) -> Known<String> {
        let branch = format!("refs/heads/{name}");
        let tag = format!("refs/tags/{name}");
        let makes_tag = |(change, _): &(&GitChange, bool)| matches!(change, GitChange::KeepRevision { by: Some(by), .. } if *by == tag);
        Ok(if name.starts_with("refs/") {
            name.into()
        } else if is_branch || repository.object(&branch)?.is_some() {
            branch
        } else if self.past.in_git(&repository.root).iter().any(makes_tag)
            || repository.object(&tag)?.is_some()
        {
            tag
        } else {
            format!("refs/heads/{}", name.trim_start_matches("heads/"))
        })
    }

    /// Where the landing cannot be worked out, a branch that the command names is taken at its word.
    pub fn may_land_on_default(&self, folder: &Target, push: &Push) -> bool {
        let name = match (self.landing(folder, push), &push.destination) {
            (Ok(landing), _) => return matches!(landing.on, RemoteRef::Branch { is_default: true, .. }),
            (Err(Unknown::Unseen), Destination::Named(name)) => name,
            (Err(Unknown::Unseen), Destination::OfSource) => &push.source,
            _ => return true,
        };
        let name = name.trim_start_matches("refs/heads/");
        let repository = folder.exact().and_then(|it| self.workspace.git_in(&self.workspace.resolve(it)));
        if_known(name).is_err()
            || is_head(name)
            || repository.map_or(USUAL_DEFAULTS.has(name), |it| is_default(&it, "origin", name) != Ok(false))
    }

    /// The branch that a checkout is sure to be on by now.
    fn current_branch(&self, repository: &Repository) -> Known<String> {
        let head =
            self.past.head(repository, || repository.branch_at("HEAD").map(Option::unwrap_or_default))?;
        head.strip_prefix("refs/heads/").map(Into::into).ok_or(Unknown::Unseen)
    }
}

/// Git records the default branch of the remote that was cloned, and seldom of any other.
fn is_default(repository: &Repository, remote: &str, branch: &str) -> Known<bool> {
    let leads_there = |remote| {
        let head = repository.branch_at(&format!("refs/remotes/{remote}/HEAD"))?;
        Ok(head == Some(format!("refs/remotes/{remote}/{branch}")))
    };
    Ok(USUAL_DEFAULTS.has(branch) || leads_there(remote)? || leads_there("origin")?)
}
