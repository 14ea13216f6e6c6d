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

impl Stakes<'_> {
    /// The one ref that a push from this folder would change.
    pub fn landing(&self, folder: &Target, push: &Push) -> Known<Landing> {
        let folder = folder.exact().filter(|_| !self.past.is_new_checkout(folder)).ok_or(Unknown::Unseen)?;
        let repository = self.workspace.git_in(&self.workspace.resolve(folder)).ok_or(Unknown::Unseen)?;
        let earlier = self.past.in_git(&repository.root);
        let is_rerouted = earlier.iter().any(|(change, _)| **change == GitChange::Reroute);
        if push.destination == Destination::Unknown || is_rerouted {
            return Err(Unknown::Unseen);
        }
        let settings = repository.look_up(&["config", "--get-regexp", r"^(push|remote|branch)\."])?;
        let settings = settings.unwrap_or_default();
        let setting =
            |key: &str| settings.lines().rev().find_map(|it| it.strip_prefix(key)?.strip_prefix(' '));
        let current = self.current_branch(&repository);
        let remote = match &push.remote {
            Some(remote) => if_known(remote)?,
            None => {
                let of_branch = |key| current.clone().map(|it| setting(&format!("branch.{it}.{key}")));
                let chosen = of_branch("pushremote")?.or(setting("remote.pushdefault"));
                chosen.or(of_branch("remote")?).unwrap_or("origin")
            }
        };
        let of_remote = |key| setting(&format!("remote.{remote}.{key}"));
        let is_address = of_remote("url").is_none() && remote.contains([':', '/', '.']);
        let is_mapped = !matches!(push.destination, Destination::Named(_)) && of_remote("push").is_some();
        let mode = setting("push.default").unwrap_or("simple");
        let is_all = mode == "matching" && push.destination == Destination::Configured;
        if is_address || is_mapped || is_all || of_remote("mirror").is_some_and(|it| it != "false") {
            return Err(Unknown::Unseen);
        }
        let is_head = Names("HEAD @").has(&push.source);
        let source = if is_head { current } else { if_known(&push.source).map(Into::into) };
        let exists = |kind, name| repository.object(&format!("refs/{kind}/{name}")).map(|it| it.is_some());
        let tags = |name: &str| {
            let tag = Some(format!("refs/tags/{name}"));
            earlier.iter().any(|(change, _)| matches!(change, GitChange::Mark { by, .. } if *by == tag))
        };
        let in_full = |name: &str| match name.to_owned() {
            name if name.starts_with("refs/") => Ok(name),
            name if is_head || exists("heads", name.clone())? => Ok(format!("refs/heads/{name}")),
            name if tags(&name) || exists("tags", name.clone())? => Ok(format!("refs/tags/{name}")),
            name => Ok(format!("refs/heads/{}", name.trim_start_matches("heads/"))),
        };
        let full = match &push.destination {
            Destination::Named(name) if if_known(name)?.starts_with("refs/") => name.clone(),
            Destination::Named(name) if Names("heads/* tags/*").has(name) => format!("refs/{name}"),
            Destination::Named(name) if !is_head && in_full(&source.clone()?)?.starts_with("refs/tags/") => {
                format!("refs/tags/{name}")
            }
            Destination::Named(name) => format!("refs/heads/{name}"),
            _ => {
                let own = in_full(&source.clone()?)?;
                // `git push origin HEAD` goes to the branch's own name under any setting.
                let follows = Names("upstream tracking").has(mode)
                    && (!is_head || push.destination == Destination::Configured);
                match own.strip_prefix("refs/heads/").filter(|_| follows) {
                    // A new branch may get its starting point for an upstream.
                    Some(name) if !exists("heads", name.into())? => return Err(Unknown::Unseen),
                    Some(name) => setting(&format!("branch.{name}.merge")).unwrap_or(&own).into(),
                    None => own,
                }
            }
        };
        let on = match (full.strip_prefix("refs/heads/"), full.strip_prefix("refs/tags/")) {
            (Some(name), _) => {
                RemoteRef::Branch { name: name.into(), is_default: is_default(&repository, remote, name)? }
            }
            (_, Some(name)) => RemoteRef::Tag(name.into()),
            _ => return Err(Unknown::Unseen),
        };
        Ok(Landing { checkout: repository.root.clone(), remote: remote.into(), source, on })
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
            || Names("HEAD @").has(name)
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
