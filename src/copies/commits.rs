//! Keeps the commits that no remote has, as git packs in the store. Each pack has only what those before it lack.

use std::collections::BTreeSet;
use std::io::Read;
use std::time::{Duration, Instant};

use super::keeper::Keeper;
use crate::plumbing::{Names, set_of, text};
use crate::store::{Content, History, Name, OpenSnapshot, Progress, Reason};
use crate::workspace::porcelain::Head;
use crate::workspace::{Commit, Known, Refs, Repository, linked_folder};

/// The most commits in one pack, at first.
const BATCH: usize = 2_000;
/// Once there are this many packs, most of their commits have probably been pushed or rewritten. If few are
/// left, they are packed afresh.
const MANY_PACKS: usize = 64;
const FEW_COMMITS: usize = 500;
/// A single commit that cannot be packed in this time is given up on.
const AMPLE_TIME: Duration = Duration::from_secs(1);
/// A configuration with one of these may hold a password or a token.
const CREDENTIALS: Names = Names("*://*@* *extraheader* *token* *password* *secret*");

pub fn tips(refs: &Refs, head: &Head) -> BTreeSet<String> {
    let stashes = refs.stashes.iter().map(|stash| &stash.id);
    refs.local.values().chain(stashes).chain(&head.commit).cloned().collect()
}

/// Whether the next snapshot should try to pack more.
pub fn is_unfinished(history: &History) -> bool {
    history.left_out == Some(Reason::NoTime)
}

/// The files of Git LFS that the unpushed commits need, from the checkout's root.
pub fn lfs_files(repository: &Repository, head: &Head) -> Vec<Name> {
    let files =
        repository.refs().and_then(|refs| repository.lfs_files(&refs.remote_tips, &tips(&refs, head)));
    files
        .iter()
        .flatten()
        .filter_map(|file| file.strip_prefix(&repository.root).ok())
        .map(Name::from)
        .collect()
}

pub fn keep(
    repository: &Repository,
    head: &Head,
    previous: &OpenSnapshot,
    keeper: &mut Keeper,
) -> Known<History> {
    let refs = repository.refs()?;
    let store = repository.store();
    let shared_store = linked_folder(&repository.root).map(|_| Name(store.clone()));
    // A new worktree starts from the packs of the checkout whose history it shares.
    let of_main_checkout = || {
        let root = shared_store.as_ref()?.parent()?;
        let snapshot = keeper.store.open_snapshot(root, keeper.store.latest(root)?.snapshot?).ok()?;
        snapshot.history().cloned()
    };
    let earlier = previous.history().cloned().or_else(of_main_checkout).unwrap_or_default();
    let tips = tips(&refs, head);
    let has_keys = earlier.packs.iter().all(|pack| pack.key.is_none() || pack.key == keeper.store.key_id());
    let mut history = match has_keys && packs_are_of_use(repository, &earlier, &refs, &tips) {
        true => earlier,
        false => History::default(),
    };
    history.lfs_files = lfs_files(repository, head);
    history.config = text::bytes(&store.join("config")).ok().and_then(|config| {
        let is_secret =
            String::from_utf8_lossy(&config).to_lowercase().lines().any(|line| CREDENTIALS.has(line));
        keeper
            .store
            .put_bytes(&config, is_secret)
            .ok()
            .filter(|_| !is_secret || keeper.allowance.limits.secrets)
    });
    let has_new_tag =
        refs.local.iter().any(|(name, id)| name.starts_with("refs/tags/") && !history.covered.contains(id));
    (history.refs, history.shared_store) = (refs, shared_store);
    history.left_out.take_if(|why| *why == Reason::NoTime);

    // The files get at least half of the time that is left.
    let until = Instant::now() + keeper.until.saturating_duration_since(Instant::now()) / 2;
    let mut packer = Packer { repository, keeper, until, history };
    match repository.commits_between(&(&packer.history.covered | &packer.history.refs.remote_tips), &tips) {
        Ok(commits) if commits.is_empty() && !has_new_tag => packer.history.covered = tips,
        Ok(commits) => packer.pack_all(&commits, tips),
        Err(cause) => {
            packer.history.left_out = Some(Reason::Other(format!("its commits cannot be listed{cause}")))
        }
    }
    Ok(packer.history)
}

/// Whether the packs so far still have what no remote has, and not far more.
fn packs_are_of_use(
    repository: &Repository,
    earlier: &History,
    refs: &Refs,
    tips: &BTreeSet<String>,
) -> bool {
    let count = |others, tips| repository.commits_between(others, tips).map(|commits| commits.len());
    let has_many = earlier.packs.len() >= MANY_PACKS && earlier.packs.len().is_multiple_of(MANY_PACKS / 4);
    if earlier.refs.remote_tips == refs.remote_tips && !has_many {
        return true;
    }
    // A remote that has lost a branch may have been the only one to have commits which are in no pack.
    let is_worth_packing_afresh =
        |unpushed| unpushed == 0 || (has_many && unpushed <= FEW_COMMITS && unpushed < earlier.commits / 2);
    count(&refs.remote_tips, &earlier.refs.remote_tips) == Ok(0)
        && (earlier.commits == 0 || !count(&refs.remote_tips, tips).is_ok_and(is_worth_packing_afresh))
}

struct Packer<'a, 'k> {
    repository: &'a Repository,
    keeper: &'a mut Keeper<'k>,
    until: Instant,
    history: History,
}

impl Packer<'_, '_> {
    /// Packs commits, parents first, for as long as there is time. The last pack has the tags too.
    fn pack_all(&mut self, mut commits: &[Commit], tips: BTreeSet<String>) {
        loop {
            let most = if self.history.batch == 0 { BATCH } else { self.history.batch };
            let (batch, rest) = commits.split_at(commits.len().min(most));
            let ids = set_of(batch.iter().map(|commit| commit.id.clone()));
            let parents = set_of(batch.iter().flat_map(|commit| commit.parents.iter().cloned()));
            let wanted = if rest.is_empty() { &(&tips - &self.history.covered) | &ids } else { ids.clone() };
            // Git fails on an id that it lacks, so only ids that are still in use are given.
            let base =
                &(&(&parents - &ids) | &(&self.history.covered & &tips)) | &self.history.refs.remote_tips;

            let had_ample_time = Instant::now() + AMPLE_TIME < self.until;
            match self.pack(&base, &wanted, &ids) {
                Ok(pack) => {
                    self.history.packs.push(pack);
                    self.history.commits += batch.len();
                    self.history.batch = (2 * most).min(BATCH);
                }
                Err(Reason::NoTime) if !had_ample_time || batch.len() > 1 => {
                    self.history.batch = if had_ample_time { batch.len().div_ceil(8) } else { most };
                    self.history.left_out = Some(Reason::NoTime);
                    return;
                }
                // Later commits are still kept. They come back as long as git has these.
                Err(Reason::NoTime) => {
                    self.history.left_out = Some(Reason::Other("a commit is too large to copy".into()))
                }
                Err(why) => self.history.left_out = Some(why),
            }
            self.history.covered =
                if rest.is_empty() { tips.clone() } else { &(&self.history.covered | &ids) - &parents };
            if rest.is_empty() {
                return;
            }
            commits = rest;
        }
    }

    fn pack(
        &mut self,
        base: &BTreeSet<String>,
        wanted: &BTreeSet<String>,
        commits: &BTreeSet<String>,
    ) -> Result<Content, Reason> {
        let keeper = &*self.keeper;
        let limits = self.keeper.allowance.limits;
        let room = (limits.max_total / 4).checked_sub(self.history.packs.iter().map(|pack| pack.size).sum());
        let room = room.ok_or(Reason::SnapshotFull)?;
        // A stash may have `.env` in it.
        let files = if commits.is_empty() {
            Ok(BTreeSet::new())
        } else {
            self.repository.files_in_commits(&Vec::from_iter(commits.iter().cloned()))
        };
        let is_secret =
            files.map_or(true, |files| files.iter().any(|file| keeper.worth.may_hold_secrets(file)));
        if is_secret && !limits.secrets {
            return Err(Reason::NoSecrets);
        }
        let added = keeper.store.added();
        let obstacle =
            || keeper.obstacle().or((keeper.store.added() - added > room).then_some(Reason::SnapshotFull));
        let put =
            |pack: &mut dyn Read| keeper.store.put_content(pack, is_secret, None, &|| obstacle().is_none());
        match self.repository.pack(base, wanted, self.until, put) {
            Ok(Ok(Progress::Whole(pack))) => Ok(pack),
            Ok(Err(error)) => Err(self.keeper.note_trouble(error)),
            _ if Instant::now() >= self.until => Err(Reason::NoTime),
            _ => Err(obstacle().unwrap_or(Reason::Other("git cannot pack its commits".into()))),
        }
    }
}
