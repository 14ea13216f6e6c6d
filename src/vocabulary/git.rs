//! What a git command would do to a checkout.

use super::target::Target;

#[derive(Clone, Debug, PartialEq)]
pub enum GitChange {
    /// Overwrites edits to tracked files; `staged` ones too, or only those since the last `git add`.
    Discard {
        paths: Pathspec,
        staged: bool,
    },
    DiscardSubmodules(Pathspec, Reach),
    /// `git checkout X`, where only the repository knows whether X is a branch or a path.
    Checkout {
        name: String,
        path: Target,
    },
    Clean {
        paths: Pathspec,
        scope: CleanScope,
        /// The patterns of `--exclude`.
        kept: Vec<String>,
        /// The checkouts that lie inside this one go too, as with `-ff`.
        nested: bool,
    },
    /// Deletes a ref, or points it at `onto`, as `git branch -D` and `git reset --hard REV` do. No name means the
    /// current branch.
    MoveOrDeleteRef {
        name: Option<String>,
        onto: Option<String>,
    },
    /// Keeps a revision reachable: `by` a new branch, a tag or a remote, or with no such name by merging it.
    KeepRevision {
        revision: String,
        by: Option<String>,
    },
    /// Takes back the latest commits, or a merge that is under way.
    Rewind,
    Stash(Pathspec, Reach),
    /// Applies the stash with this number, if the number is known.
    ApplyStash(Option<usize>),
    /// Drops the stash with this number. Without a number, any or all may be dropped.
    DropStash(Option<usize>),
    PopStash,
    /// Rewrites all history.
    DestroyHistory,
    /// Removes the means to recover commits that are on no ref, as `git gc --prune=now` does.
    PruneLostCommits,
    SkipHooks,
    /// Unless it is forced, git removes a worktree only if all its uncommitted files are ignored.
    RemoveWorktree {
        path: Target,
        forced: bool,
    },
    Stage(Pathspec, Reach),
    Unstage,
    /// Commits what is staged of these files.
    Commit(Pathspec),
    /// Changes the branch or the files under everyone who works in this checkout.
    ChangeTree,
    /// The same, by going to this branch.
    Switch(String),
    /// Makes a checkout of the folder.
    Create,
    Push(Push),
    /// Changes a setting that says where pushes go.
    ChangePushSettings,
}

/// The sending of one refspec. `Stakes::landing` says where it really goes.
#[derive(Clone, Debug, PartialEq)]
pub struct Push {
    /// A name or an address. Without one, git's settings choose.
    pub remote: Option<String>,
    /// The revision that is sent.
    pub source: String,
    pub destination: Destination,
    pub force: Force,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    /// No refspec is given, so git's settings choose.
    Configured,
    /// The branch or tag that corresponds to the source.
    OfSource,
    /// The branch or tag that follows the colon.
    Named(String),
    /// Not one ref that gets commits: all branches, all tags, a deletion, or whatever a given setting says.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Force {
    None,
    /// `--force-with-lease`, which overwrites only the commits that this checkout has seen.
    Lease,
    /// `--force`, which overwrites whatever the remote has. It comes with `Hazard::ForcePush`.
    Blind,
}

/// Some of a checkout's files. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pathspec {
    pub only: Option<Vec<Target>>,
    pub except: Vec<Target>,
}

/// Which files a command takes. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Tracked,
    Untracked,
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CleanScope {
    Untracked {
        folders: bool,
    },
    Ignored,
    /// Ignored files go with the tracked folders that a sparse checkout leaves out.
    IgnoredInTrackedFolders,
    Both {
        folders: bool,
    },
}

impl Push {
    /// Whether its destination depends on the branch that is checked out.
    pub fn follows_checkout(&self) -> bool {
        match self.destination {
            Destination::Configured => true,
            Destination::OfSource => ["HEAD", "@"].contains(&self.source.as_str()),
            Destination::Named(_) | Destination::Unknown => false,
        }
    }
}

impl Pathspec {
    pub fn of(targets: impl Into<Vec<Target>>) -> Self {
        Self { only: Some(targets.into()), except: Vec::new() }
    }
}

impl GitChange {
    /// Words that follow "would".
    pub fn words(&self) -> String {
        let words = match self {
            Self::Discard { .. } | Self::DiscardSubmodules(..) => "reset files",
            Self::Checkout { .. } => "check out a branch or a file",
            Self::Clean { .. } => "delete untracked files",
            Self::MoveOrDeleteRef { .. } => "delete or move a ref",
            Self::KeepRevision { .. } => "keep commits",
            Self::Rewind => "take back commits or a merge",
            Self::Stash(..) => "stash changes",
            Self::ApplyStash(_) => "apply a stash",
            Self::DropStash(Some(number)) => return format!("drop stash {number}"),
            Self::DropStash(None) => "drop any or all of the stashes",
            Self::PopStash => "apply a stash and drop it",
            Self::DestroyHistory | Self::PruneLostCommits => "destroy history",
            Self::SkipHooks => "skip git hooks",
            Self::RemoveWorktree { .. } => "remove a worktree",
            Self::Stage(..) => "stage files",
            Self::Unstage => "unstage files",
            Self::Commit(_) => "commit",
            Self::Create => "make a checkout",
            Self::ChangeTree | Self::Switch(_) => "change the checked-out files",
            Self::Push(Push { force: Force::Lease, .. }) => "force a push with a lease",
            Self::Push(_) => "send commits to a remote",
            Self::ChangePushSettings => "change where pushes go",
        };
        words.into()
    }
}
