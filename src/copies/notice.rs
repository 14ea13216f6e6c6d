//! After a call: the work that it has destroyed without naming it, and the words that tell of that.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::plumbing::text;
use crate::store::{Change, Harm, Reason, Record, RepositoryChange, RepositoryDamage, Store};
use crate::workspace::Workspace;

/// Work that a call has destroyed, and that its own text did not name.
pub enum Loss {
    File(Box<Change>),
    Commits(Box<RepositoryChange>),
}

impl Harm {
    /// The words before the names of the files.
    fn verb(self) -> &'static str {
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

/// Hands each loss of a record to `visit`.
pub fn losses(record: &Record, store: &Store, mut visit: impl FnMut(Loss)) {
    let _ = record.visit_files(store, |change| {
        // In `mv survey.csv data && make reset`, it is the program that removes the file.
        let was_only_moved = || {
            let arrivals = record.began.arrivals(&change.path).unwrap_or_default();
            change.before.kept().is_none() && !record.began.places.is_empty() && !arrivals.is_empty()
        };
        if change.harm().is_some() && (!change.is_by_name || was_only_moved()) {
            visit(Loss::File(Box::new(change)));
        }
    });
    let is_news =
        |it: &RepositoryChange| it.has_lost_work() && (!record.began.names_commits || it.damage.is_some());
    record.repositories().into_iter().filter(is_news).for_each(|it| visit(Loss::Commits(Box::new(it))));
}

impl RepositoryChange {
    /// Such as "dropped 2 commits of main", with one item for each branch.
    pub fn losses_in_words(&self, workspace: &Workspace) -> Vec<String> {
        let dot_git = workspace.shown(&self.root.join(".git"));
        if let Some(damage) = self.damage {
            let verb = match damage {
                RepositoryDamage::Removed => "removed",
                RepositoryDamage::Replaced => "replaced",
                RepositoryDamage::Broken | RepositoryDamage::Incomplete => "damaged",
                RepositoryDamage::Pruned => {
                    return vec![format!("dropped commits, and pruned them from {dot_git}")];
                }
            };
            return vec![format!(
                "{verb} {dot_git}{}",
                if self.had_unpushed { ", with commits that no remote has" } else { "" }
            )];
        }
        let commits = |count| text::count(count, "commit");
        let branches = self.refs.iter().filter(|it| it.dropped > 0).map(|it| {
            match (&it.after, text::line(it.short_name(), 80)) {
                (Some(_), name) => format!("dropped {} of {name}", commits(it.dropped)),
                (None, name) => format!("deleted {name} with {}", commits(it.dropped)),
            }
        });
        let stashes = self.dropped_stashes.iter().filter(|it| it.is_lost);
        let stashes =
            stashes.map(|it| format!("dropped the stash \"{}\"", text::line(&it.stash.message, 60)));
        let detached =
            (self.left_behind > 0).then(|| format!("left {} on no branch", commits(self.left_behind)));
        let mut all = Vec::from_iter(branches.chain(stashes).chain(detached));
        if all.len() > 4 {
            let more = all.drain(3..).count();
            all.push(format!("dropped {more} more"));
        }
        all
    }
}

/// "removed a, b and emptied c".
fn clauses(harmed: &BTreeMap<Harm, Vec<PathBuf>>, workspace: &Workspace) -> String {
    let clause =
        |(harm, files): (&Harm, &Vec<PathBuf>)| format!("{} {}", harm.verb(), workspace.listed(files.iter()));
    Vec::from_iter(harmed.iter().map(clause)).join(" and ")
}

/// What the person and the model should hear after a call. `is_first_word_on` says whether a topic is new to the session.
pub fn notice(
    record: &Record,
    store: &Store,
    workspace: &Workspace,
    is_first_word_on: &dyn Fn(&str) -> bool,
) -> Option<String> {
    // By why there is no copy, if there is none.
    let mut files = BTreeMap::<Option<Reason>, BTreeMap<Harm, Vec<PathBuf>>>::new();
    let mut commits = Vec::new();
    losses(record, store, |loss| match loss {
        Loss::File(change) => {
            let (Some(harm), Some(old)) = (change.harm(), change.before.version()) else { return };
            // A program that writes one large file anew on each run is told of once.
            if old.is_kept() || harm != Harm::Replaced || is_first_word_on(&change.path.to_string_lossy()) {
                files
                    .entry(old.why_not_kept().cloned())
                    .or_default()
                    .entry(harm)
                    .or_default()
                    .push(change.path.0);
            }
        }
        Loss::Commits(change) => commits.push(change),
    });

    let call = text::line(&record.began.call, 80);
    let kept = files.remove(&None);
    let mut lines = Vec::from_iter(
        kept.iter().map(|it| format!("`{call}` {}, which git does not have.", clauses(it, workspace))),
    );
    let mut without_copy = Vec::new();
    for change in &commits {
        lines.push(format!("`{call}` {}.", change.losses_in_words(workspace).join(" and ")));
        let why_not = store.history(&change.before).and_then(|history| history.left_out);
        without_copy.extend(why_not.map(|why| format!("Not all of those commits were kept: {why}.")));
    }
    if !lines.is_empty() {
        let is_one = |it: &BTreeMap<Harm, Vec<PathBuf>>| {
            it.values().flatten().count() == 1 && !it.contains_key(&Harm::Undone)
        };
        let them = if commits.is_empty() && kept.as_ref().is_some_and(is_one) { "it" } else { "them" };
        lines.push(format!("To bring {them} back: sekisho restore {}", record.id()));
    }
    lines.append(&mut without_copy);
    for (why, harmed) in files.iter().filter_map(|(why, harmed)| Some((why.as_ref()?, harmed))) {
        let why = text::line(&why.to_string(), 200);
        lines.push(format!("`{call}` {}, of which no copy was kept: {why}.", clauses(harmed, workspace)));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}
