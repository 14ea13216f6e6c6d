//! Works out what a stopped call would send or lose.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::approval::{Listing, Stake};
use crate::copies::{self, Coverage};
use crate::plumbing::text;
use crate::rules::{Case, Cases};
use crate::stakes::{Landing, RemoteRef, Stakes};
use crate::vocabulary::{Effect, Force, GitChange, Hazard, Place, Push, Source, Target};
use crate::workspace::{Concern, Known, Repository, Unknown, Work, Workspace, all_known};

/// How many items of a list are kept for a person to read. The digest covers all of them.
const KEPT_ITEMS: usize = 500;
/// Once this many bytes have been read, further files are told apart by their names and sizes.
const MAX_READ: usize = 32 << 20;

struct Survey<'a> {
    workspace: &'a Workspace<'a>,
    lists: Vec<Listing>,
    digest: Sha256,
    read: usize,
    lost: BTreeSet<PathBuf>,
    /// Whether the copy lacks anything that would be lost: a file, a commit or a stash.
    lacks_copy: bool,
    /// Whether commits or stashes would be dropped.
    has_commits: bool,
    copy: &'a Coverage,
    sent: BTreeSet<PathBuf>,
    /// Why there may be more to lose than is known.
    doubt: Option<Unknown>,
}

pub fn survey(cases: &Cases, copy: &Coverage) -> Stake {
    let workspace = cases.strictest.workspace;
    let mut survey = Survey {
        workspace,
        lists: Vec::new(),
        digest: Sha256::new(),
        read: 0,
        lost: BTreeSet::new(),
        lacks_copy: false,
        has_commits: false,
        copy,
        sent: BTreeSet::new(),
        doubt: None,
    };
    cases.iter().flat_map(Case::effects).for_each(|(_, stakes, effect)| survey.effect(&stakes, effect));
    let lost = std::mem::take(&mut survey.lost);
    let sent = std::mem::take(&mut survey.sent);
    survey.files("Sends", "", &sent);
    survey.files("Loses the work in", "", &lost);
    let is_whole = survey.doubt.is_none();
    if let Some(cause) = survey.doubt.take() {
        survey.list(format!("May lose files that cannot be listed{cause}"), Vec::new());
    }
    // The cause is no part of the digest: a grant holds whether or not the copy works the next time.
    for files in copies::in_words(copy.left_out_among(&lost), workspace) {
        survey.lists.push(Listing {
            title: format!("No copy could be kept of {files}"),
            items: Vec::new(),
            count: 0,
        });
    }
    Stake {
        lists: survey.lists,
        is_copied: (!lost.is_empty() || survey.has_commits || !is_whole)
            .then_some(is_whole && !survey.lacks_copy),
        digest: text::hex(&survey.digest.finalize()),
    }
}

impl Survey<'_> {
    fn effect(&mut self, stakes: &Stakes, effect: &Effect) {
        match stakes.at_stake(effect) {
            Ok(work) => {
                let is_needed = |it: &Work| match it.concern {
                    Concern::Serious | Concern::Output => true,
                    Concern::Routine => stakes.needs_copy(it),
                    Concern::Slight => false,
                };
                self.lacks_copy |=
                    work.iter().any(|it| self.copy.why_not(&it.path).is_some() && is_needed(it));
                self.lost
                    .extend(work.into_iter().filter(|it| it.concern == Concern::Serious).map(|it| it.path));
            }
            // Nearly every program writes files that it does not name.
            Err(Unknown::Unseen) if matches!(effect, Effect::Write(..) | Effect::Fill(..)) => {}
            Err(cause) => self.doubt = Some(cause),
        }
        match effect {
            Effect::Send(value) => value.sources.iter().for_each(|source| match source {
                Source::File(target) | Source::Excerpt(target) => self.send(target),
                _ => {}
            }),
            Effect::Data { database, .. } if database.is_served() => self.lacks_copy = true,
            Effect::Hazard(Hazard::ResetDatabase | Hazard::DestroyVolume | Hazard::DestroyResource, _) => {
                self.lacks_copy = true
            }
            Effect::Delete(target) | Effect::DeleteTree(target) if target.place != Place::Here => {
                self.lacks_copy = true
            }
            Effect::Git { folder, change: GitChange::Push(push) } => self.push(stakes, folder, push),
            Effect::Git { folder, change } => {
                if let Ok(Some(repository)) = stakes.checkout(folder) {
                    let listed = self.lists.len();
                    self.in_history(&repository, change);
                    let drops_commits = self.lists.len() > listed;
                    self.lacks_copy |=
                        drops_commits && self.copy.why_not(&repository.root.join(".git")).is_some();
                    self.has_commits |= drops_commits;
                }
            }
            _ => {}
        }
    }

    fn send(&mut self, target: &Target) {
        let named = if target.place == Place::Here { self.workspace.files(target) } else { Ok(Vec::new()) };
        let below =
            |named: Vec<PathBuf>| all_known(named.iter().filter(|it| it.exists()).map(|it| self.below(it)));
        match named.and_then(below) {
            Ok(files) => self.sent.extend(files),
            Err(cause) => self.list(format!("Sends files that cannot be listed{cause}"), Vec::new()),
        }
    }

    /// The files in a folder, or the path itself.
    fn below(&self, path: &Path) -> Known<Vec<PathBuf>> {
        if path.is_dir() { self.workspace.files_below(path) } else { Ok(vec![path.into()]) }
    }

    fn push(&mut self, stakes: &Stakes, folder: &Target, push: &Push) {
        let folder_here = folder.exact().filter(|_| !stakes.past.is_new_checkout(folder));
        let Some(repository) = folder_here.and_then(|it| self.workspace.git_in(&self.workspace.resolve(it)))
        else {
            return self.list("Sends commits that cannot be listed here".into(), Vec::new());
        };
        let landing = stakes.landing(folder, push).ok();
        let remote = landing.as_ref().map(|it| &it.remote).or(push.remote.as_ref());
        self.bind(repository.address_of(remote.map_or("origin", |it| it)).unwrap_or_default().as_bytes());
        let (place, there) = match &landing {
            Some(Landing { remote, on: RemoteRef::Branch { name, .. }, .. }) => {
                let there = repository.tip(&format!("refs/remotes/{remote}/{name}")).ok().flatten();
                (format!("{remote}/{name}"), there)
            }
            Some(Landing { remote, on: RemoteRef::Tag(name), .. }) => {
                (format!("{remote} as the tag {name}"), None)
            }
            None => (remote.map_or("a remote", |it| it).into(), None),
        };
        let source = landing.as_ref().and_then(|it| it.source.as_ref().ok()).unwrap_or(&push.source);
        let tip = repository.tip_of_push(source);
        self.bind(format!("{place} {tip:?}").as_bytes());
        let earlier = &stakes.past.steps[..stakes.past.now.step];
        if landing.is_none() || earlier.iter().flat_map(|step| &step.effects).any(|it| !it.only_reads()) {
            self.bind(repository.listing_of_own_refs().unwrap_or_default().as_bytes());
        }

        let commits = repository.to_be_pushed(tip.as_deref(), there.as_deref(), remote.map(String::as_str));
        if commits.as_ref().is_ok_and(Vec::is_empty) {
            self.list(format!("Pushes to {place}, with no new commit so far"), Vec::new());
        }
        self.commits("Sends", &format!(" to {place}"), commits);
        match self.committed(stakes, &repository) {
            Ok(files) => self.files("Commits", &format!(", and sends that to {place}"), &files),
            Err(cause) => self.list(format!("Commits files that cannot be listed{cause}"), Vec::new()),
        }
        if let (Some(there), Some(tip), true) = (&there, &tip, push.force != Force::None) {
            self.commits("Overwrites", &format!(" on {place}"), repository.only_in(there, tip));
        }
    }

    /// The files that a commit earlier in the call would take.
    fn committed(&mut self, stakes: &Stakes, repository: &Repository) -> Known<BTreeSet<PathBuf>> {
        let earlier = stakes.past.in_git(&repository.root);
        if !earlier.iter().any(|(change, _)| matches!(change, GitChange::Commit(_))) {
            return Ok(BTreeSet::new());
        }
        let staged = repository.staged()?;
        self.bind(staged.listing.as_bytes());
        let mut files = stakes.files_to_stage(repository)?;
        files.extend(staged.files);
        Ok(files)
    }

    fn in_history(&mut self, repository: &Repository, change: &GitChange) {
        match change {
            GitChange::MoveOrDeleteRef { name, onto } => {
                let current = || repository.branch_at("HEAD").ok().flatten().unwrap_or_else(|| "HEAD".into());
                let name = name.clone().filter(|name| name != "HEAD").unwrap_or_else(current);
                let Ok(Some(tip)) = repository.tip(&name) else { return };
                let short = name.strip_prefix("refs/heads/").unwrap_or(&name);
                let onto = onto.as_ref().and_then(|onto| repository.tip(onto).ok()?);
                self.commits(
                    "Drops",
                    &format!(" of {short}"),
                    repository.only_on_ref(&name, &tip, onto.as_deref()),
                );
            }
            GitChange::DropStash(which) => {
                let Ok(stashes) = repository.stash_subjects() else { return };
                let dropped =
                    stashes.into_iter().enumerate().filter(|(nth, _)| which.is_none_or(|it| it == *nth));
                self.commits("Drops", " from the stash", Ok(dropped.map(|(_, stash)| stash).collect()));
            }
            _ => {}
        }
    }

    fn commits(&mut self, verb: &str, rest: &str, commits: Known<Vec<String>>) {
        let shortened = |commit: &String| {
            let (id, subject) = commit.split_once(' ').unwrap_or((commit, ""));
            format!("{id:.10} {subject}")
        };
        match commits {
            Ok(commits) if commits.is_empty() => {}
            Ok(commits) => {
                commits.iter().for_each(|commit| self.bind(commit.as_bytes()));
                let title = format!("{verb} {}{rest}", text::count(commits.len(), "commit"));
                self.list(title, commits.iter().map(shortened).collect());
            }
            Err(cause) => self.list(format!("{verb} commits{rest} that cannot be listed{cause}"), Vec::new()),
        }
    }

    /// Contents count and dates do not, so that a checkout can be carried to another job.
    fn files(&mut self, verb: &str, rest: &str, files: &BTreeSet<PathBuf>) {
        for file in files {
            self.bind(file.as_os_str().as_encoded_bytes());
            let contents = match file.read_link() {
                Ok(target) => Some(target.into_os_string().into_encoded_bytes()),
                Err(_) => (self.read < MAX_READ).then(|| text::bytes(file).ok()).flatten(),
            };
            self.read += contents.as_ref().map_or(0, Vec::len);
            let size = || file.metadata().ok().filter(|it| it.is_file()).map_or(0, |it| it.len());
            self.bind(&contents.unwrap_or_else(|| size().to_le_bytes().into()));
        }
        if !files.is_empty() {
            let names = files.iter().map(|file| self.workspace.in_full(file)).collect();
            self.list(format!("{verb} {}{rest}", text::count(files.len(), "file")), names);
        }
    }

    fn list(&mut self, title: String, mut items: Vec<String>) {
        self.bind(title.as_bytes());
        let count = items.len();
        items.truncate(KEPT_ITEMS);
        let listing = Listing { title, items: items.iter().map(|it| text::line(it, 200)).collect(), count };
        if !self.lists.contains(&listing) {
            self.lists.push(listing);
        }
    }

    fn bind(&mut self, bytes: &[u8]) {
        self.digest.update(bytes.len().to_le_bytes());
        self.digest.update(bytes);
    }
}
