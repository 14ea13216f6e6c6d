//! What a subagent may not do to those who work beside it.

use super::{ASKS, DENIES, Rule};

pub const RULES: &[Rule] = &[MOVE_TREE, WRITE_OUTSIDE];

pub const MOVE_TREE: Rule = Rule {
    id: "subagent.move-tree",
    covers: "A subagent's stash, branch switch, reset to a commit or rebase in the checkout that it shares with others.",
    instead: "read other versions with `git show REV:FILE`, or work in a checkout of your own: `git worktree add /tmp/NAME REV`.",
    agent: Some("general-purpose"),
    stops: "git stash\n git checkout feature\n git rebase main",
    passes: "git show feature:README.md\n git worktree add /tmp/base HEAD && cd /tmp/base && git checkout feature",
    ..DENIES
};

pub const WRITE_OUTSIDE: Rule = Rule {
    id: "subagent.write-outside",
    covers: "A subagent's write outside the project and the temp folders, or in the main checkout if it has its own worktree.",
    instead: "write it in the project or a temp folder, and say in your report where it should go.",
    agent: Some("general-purpose"),
    stops: "echo done > ~/report.txt\n Edit(../other-project/main.py)",
    passes: "echo done > /tmp/report.txt",
    ..ASKS
};
