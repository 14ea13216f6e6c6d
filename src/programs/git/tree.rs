//! The git subcommands that change the working tree, the index or the stash.

use super::paths::{pathspec, pathspec_from_here};
use super::settings::{check_hooks, is_turned_on};
use super::{DRY_RUN, FORCE, QUIET, undo_edits};
use crate::plumbing::Names;
use crate::programs::options::{Means, Opt, Options, optional, switch, valued};
use crate::programs::{Run, Transfer};
use crate::vocabulary::{Change, CleanScope, Effect, GitChange, Pathspec, Reach, Value};
use crate::workspace::Presence;

pub const ALL: Opt = switch("-a --all");
pub const CACHED: Opt = switch("--cached");
pub const EVERYTHING: Opt = switch("-A --all");
pub const FROM_FILE: Opt = valued("--pathspec-from-file");
pub const PATCH: Opt = switch("-p -i --patch --interactive");
pub const PREFIX: Opt = valued("--prefix");
pub const RECURSE: Opt = optional("--recurse-submodules");
pub const RESET_INDEX: Opt = switch("--reset");
pub const REVERSE: Opt = switch("-R --reverse");
pub const SIDE: Opt = switch("-2 -3 -m --ours --theirs --merge");
pub const SOURCE: Opt = valued("-s --source");
pub const STAGED: Opt = switch("-S --staged");
pub const UPDATE: Opt = switch("-u --update");
pub const WORKTREE: Opt = switch("-W --worktree");

fn discard(run: &mut Run, options: &Options, specs: &[Value], staged: bool) {
    enter_submodules(run, options, specs);
    run.git(GitChange::Discard { paths: pathspec(run, specs), staged });
}

fn enter_submodules(run: &mut Run, options: &Options, specs: &[Value]) {
    if options.has(RECURSE) || is_turned_on(options, "submodule.recurse") {
        run.git(GitChange::DiscardSubmodules(pathspec(run, specs), Reach::Tracked));
    }
}

pub fn add(run: &mut Run, options: &Options) {
    if options.has(DRY_RUN) {
        return;
    }
    let names_files = !options.operands.is_empty() || options.has(EVERYTHING) || options.has(UPDATE);
    let reach = if options.has(PATCH) || !names_files {
        return run.unknown();
    } else if options.has(UPDATE) {
        Reach::Tracked
    } else if options.has(FORCE) {
        Reach::Ignored
    } else {
        Reach::Untracked
    };
    run.git(GitChange::Stage(pathspec(run, &options.operands), reach));
}

const UNCHECKED: Opt = switch("-n --no-verify");
const MESSAGE_FILE: Opt = valued("-F --file");
const MESSAGE: Opt = valued("-m --message");
const HUNKS: Opt = switch("-p --patch --interactive");
pub const COMMIT: &[Opt] = &[
    HUNKS,
    FROM_FILE,
    ALL,
    UNCHECKED,
    MESSAGE,
    MESSAGE_FILE,
    QUIET,
    switch("--dry-run --long --porcelain --short").means(Means::Help),
    valued("-c -C -t --author --cleanup --date --fixup --squash --trailer"),
    optional("-S -u --gpg-sign"),
    switch("-e -s --allow-empty --amend --signoff"),
];

fn publish_message(run: &mut Run, options: &Options) {
    let mut message = Value::joined(options.values(MESSAGE), "\n");
    for file in options.values(MESSAGE_FILE) {
        let contents = run.read(file);
        run.send(&contents);
        message.push(&contents);
    }
    run.publish(message);
}

pub const NOTE: &[Opt] = &[MESSAGE, MESSAGE_FILE, FORCE];

pub fn note(run: &mut Run, options: &Options) {
    run.unknown();
    publish_message(run, options);
}

pub fn commit(run: &mut Run, options: &Options) {
    check_hooks(run, options, UNCHECKED);
    publish_message(run, options);
    if options.has(HUNKS) || options.has(FROM_FILE) {
        return run.git(GitChange::Commit(Pathspec::of([])));
    }
    let paths = pathspec(run, &options.operands);
    if options.has(ALL) || !options.operands.is_empty() {
        run.git(GitChange::Stage(paths.clone(), Reach::Tracked));
    }
    run.git(GitChange::Commit(paths));
}

const NEW: Opt = valued("-b -c --create");
const ORPHAN: Opt = valued("--orphan");
pub const FORCE_NEW: Opt = valued("-B");
const FORCE_CREATE: Opt = valued("-C --force-create");
const DISCARD: Opt = switch("-f --force --discard-changes");
const DETACH: Opt = switch("-d --detach");
const TRACK: Opt = optional("-t --track");
pub const CHECKOUT: &[Opt] =
    &[NEW, ORPHAN, FORCE_NEW, DISCARD, DETACH, PATCH, SIDE, RECURSE, FROM_FILE, QUIET, TRACK];
pub const SWITCH: &[Opt] = &[NEW, ORPHAN, FORCE_CREATE, DISCARD, DETACH, SIDE, RECURSE, QUIET, TRACK];

pub fn checkout(run: &mut Run, options: &Options) {
    let forced_branch = options.value(FORCE_NEW).or(options.value(FORCE_CREATE));
    let new_branch = options.value(NEW).or(options.value(ORPHAN)).or(forced_branch);
    let (revisions, specs) =
        options.operands.split_at(options.dashes.unwrap_or(options.operands.len().min(1)));
    run.unknown();
    // `git checkout -p` asks about each hunk, and discards none if nothing answers.
    if options.has(PATCH) && run.input.text.is_empty() {
        return;
    }
    if !specs.is_empty() || options.has(FROM_FILE) || options.has(PATCH) {
        take_from_revision(run, revisions.first().filter(|_| options.dashes.is_some()), specs);
        // Without `--`, the first word may be a path as well.
        let specs = if options.dashes.is_some() { specs } else { &options.operands };
        return discard(run, options, specs, !revisions.is_empty());
    }
    let start = revisions.first().map_or("HEAD", |revision| &revision.text);
    if let Some(branch) = forced_branch {
        run.git(GitChange::MoveOrDeleteRef { name: Some(branch.text.clone()), onto: Some(start.into()) });
    }
    if let Some(branch) = new_branch.filter(|_| !options.has(ORPHAN)) {
        run.git(GitChange::KeepRevision { revision: start.into(), by: Some(branch.text.clone()) });
    }
    let may_be_path =
        options.subcommand[0].text == "checkout" && new_branch.is_none() && !options.has(DETACH);
    let path = revisions.first().filter(|_| may_be_path);
    if path.is_some_and(|path| path.text.starts_with(':')) {
        return discard(run, options, revisions, false);
    }
    if options.has(DISCARD) && path.is_none_or(|path| run.world.presence(&run.target(path)) != Presence::File)
    {
        discard(run, options, &[], true);
    }
    match (path.and_then(|_| pathspec(run, revisions).only?.pop()), new_branch.or(revisions.first())) {
        (Some(path), Some(name)) => {
            enter_submodules(run, options, revisions);
            run.git(GitChange::Checkout { name: name.text.clone(), path });
        }
        (None, Some(branch)) => run.git(GitChange::Switch(branch.text.clone())),
        (_, None) => {}
    }
}

pub fn restore(run: &mut Run, options: &Options) {
    let staged = options.has(STAGED);
    if staged {
        run.git(GitChange::Unstage)
    } else {
        run.unknown()
    }
    if options.has(WORKTREE) || !staged {
        discard(run, options, &options.operands, staged);
        take_from_revision(run, options.value(SOURCE), &options.operands);
    }
}

/// Files that are taken from another revision get contents that cannot be seen here.
fn take_from_revision(run: &mut Run, revision: Option<&Value>, specs: &[Value]) {
    if revision.is_some_and(|revision| revision.text != "HEAD") {
        specs.iter().filter(|spec| !spec.text.starts_with(':')).for_each(|spec| run.edit(spec));
    }
}

const HARD: Opt = switch("--hard");
const MERGE: Opt = switch("--merge");
const GENTLE: Opt = switch("--soft --mixed --keep");
pub const RESET: &[Opt] = &[HARD, MERGE, GENTLE, RECURSE, FROM_FILE, QUIET];

pub fn reset(run: &mut Run, options: &Options) {
    run.git(GitChange::Unstage);
    let is_revision = |word: &Value| {
        let name = word.text.rsplit('/').next().unwrap_or_default();
        let is_file = (name.contains('.') && !name.starts_with('v'))
            || matches!(run.world.presence(&run.target(word)), Presence::File | Presence::Folder);
        [HARD, MERGE, GENTLE].into_iter().any(|mode| options.has(mode)) || !(is_file || word.is_glob)
    };
    let revision = match options.operands.as_slice() {
        [word] if options.dashes != Some(0) && !Names("HEAD @").has(&word.text) && is_revision(word) => {
            Some(word)
        }
        _ => None,
    };
    if options.has(HARD) || (options.has(MERGE) && revision.is_some()) {
        discard(run, options, &[], true);
    }
    if let Some(onto) = revision {
        if options.has(HARD) {
            run.git(GitChange::MoveOrDeleteRef { name: None, onto: Some(onto.text.clone()) });
        }
        run.git(GitChange::ChangeTree);
    }
    if revision.is_some() || options.has(MERGE) {
        run.git(GitChange::Rewind);
    }
}

const FOLDERS: Opt = switch("-d");
const IGNORED_TOO: Opt = switch("-x");
const IGNORED: Opt = switch("-X");
const EXCLUDE: Opt = valued("-e --exclude");
pub const CLEAN: &[Opt] = &[DRY_RUN.means(Means::Help), FORCE, FOLDERS, IGNORED_TOO, IGNORED, EXCLUDE, QUIET];

pub fn clean(run: &mut Run, options: &Options) {
    let folders = options.has(FOLDERS) || !options.operands.is_empty();
    let scope = if options.has(IGNORED) {
        CleanScope::Ignored
    } else if options.has(IGNORED_TOO) {
        CleanScope::Both { folders }
    } else {
        CleanScope::Untracked { folders }
    };
    let kept =
        options.values(EXCLUDE).filter(|_| scope != CleanScope::Ignored).map(|it| it.text.clone()).collect();
    run.git(GitChange::Clean {
        paths: pathspec_from_here(run, &options.operands),
        scope,
        kept,
        nested: options.count(FORCE) > 1,
    });
}

pub fn sparse_checkout(run: &mut Run, options: &Options) {
    let paths = Pathspec { only: None, except: options.operands.iter().map(|it| run.target(it)).collect() };
    run.git(GitChange::Clean {
        paths,
        scope: CleanScope::IgnoredInTrackedFolders,
        kept: Vec::new(),
        nested: false,
    });
    // Tracked files go too, and git overlooks the edits in those that are marked skip-worktree.
    run.unknown();
}

const UNTRACKED: Opt = switch("-u --include-untracked");
const PARTLY: Opt = switch("-p -S --patch --staged --pathspec-from-file");
pub const STASH: &[Opt] = &[ALL, UNTRACKED, PARTLY, QUIET, valued("-m --message"), switch("-k --keep-index")];

pub fn stash(run: &mut Run, options: &Options) {
    let reach = if options.has(ALL) {
        Reach::Ignored
    } else if options.has(UNTRACKED) {
        Reach::Untracked
    } else {
        Reach::Tracked
    };
    let paths = match options.subcommand.get(1) {
        _ if options.has(PARTLY) => Pathspec::of([]),
        Some(verb) if verb.text == "save" => Pathspec::default(),
        _ => pathspec(run, &options.operands),
    };
    run.git(GitChange::Stash(paths, reach));
    run.git(GitChange::ChangeTree);
}

pub fn remove(run: &mut Run, options: &Options) {
    run.unknown_unless(options.has(DRY_RUN));
    if !options.has(DRY_RUN) && options.has(CACHED) {
        run.git(GitChange::Unstage);
    } else if !options.has(DRY_RUN) {
        options.operands.iter().for_each(|spec| run.delete(spec, false));
        // Without force, git keeps a file that has uncommitted changes.
        if options.has(FORCE) {
            discard(run, options, &options.operands, true);
            run.git(GitChange::DiscardSubmodules(pathspec(run, &options.operands), Reach::Ignored));
        }
    }
}

pub fn rename(run: &mut Run, options: &Options) {
    run.unknown();
    let Some((to, sources)) = options.operands.split_last().filter(|_| !options.has(DRY_RUN)) else { return };
    let how = Transfer { moves: true, into_folder: run.is_folder(to), keeps_existing: !options.has(FORCE) };
    sources.iter().for_each(|source| run.transfer(source, &run.target(to), how));
}

pub fn from_index(run: &mut Run, options: &Options) {
    run.unknown();
    if options.has(UPDATE) && options.has(RESET_INDEX) {
        discard(run, options, &[], true);
    } else if options.has(FORCE) {
        discard(run, options, if options.has(ALL) { &[] } else { &options.operands }, false);
    }
}

pub fn apply(run: &mut Run, options: &Options) {
    run.unknown();
    let patch = run.read_all(&options.operands);
    if !options.has(REVERSE) {
        run.apply_patch(patch);
    }
    if !options.has(CACHED) {
        run.edit(&".".into());
        if options.has(REVERSE) {
            undo_edits(run);
        }
    }
}

pub fn reset_submodules(run: &mut Run, options: &Options) {
    let reach = if options.subcommand[1].text == "deinit" { Reach::Ignored } else { Reach::Tracked };
    run.git(GitChange::DiscardSubmodules(pathspec(run, &options.operands), reach));
}

pub fn remove_worktrees(run: &mut Run, options: &Options) {
    options.operands.iter().for_each(|path| {
        run.git(GitChange::RemoveWorktree { path: run.target(path), forced: options.has(FORCE) })
    });
}

pub fn add_worktree(run: &mut Run, options: &Options) {
    if let Some(branch) = options.value(FORCE_NEW) {
        let onto = options.operands.get(1).map_or("HEAD", |revision| &revision.text);
        run.git(GitChange::MoveOrDeleteRef { name: Some(branch.text.clone()), onto: Some(onto.into()) });
    }
    create(run, options);
}

pub fn create(run: &mut Run, options: &Options) {
    make_checkout(run, options.operands.first().unwrap_or(&".".into()));
}

pub fn clone(run: &mut Run, options: &Options) {
    let name = options.word(0).trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).next();
    make_checkout(run, options.operands.get(1).unwrap_or(&name.unwrap_or_default().into()));
}

/// A new checkout is a folder that a later `cd` can count on.
fn make_checkout(run: &mut Run, folder: &Value) {
    run.unknown();
    run.write(folder, Change::MakeFolder);
    run.effects.push(Effect::Git { folder: run.target(folder), change: GitChange::Create });
}
