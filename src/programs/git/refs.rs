//! The git subcommands that change refs, history or a remote.

use super::settings::{check_hooks, reroutes};
use super::{DRY_RUN, FORCE, NO_VERIFY, QUIET, RUNS_PROGRAM};
use crate::programs::Run;
use crate::programs::options::{Opt, Options, optional, switch, valued};
use crate::vocabulary::{Destination, Force, GitChange, HOLE, Hazard, Push, Source, Value};

pub const SENDS: &str = "send commits to a remote";
pub const ANY_DRY_RUN: Opt = switch("-n --dry-run --analyze");
pub const DELETE: Opt = switch("-d --delete");

const MERGED: Opt = valued("--merged");
/// After one of these, operands say what to list.
const PICKS: Opt = optional("-l -n --list --contains --no-contains --no-merged --points-at");
const SHOWS: Opt = optional("-i -v --abbrev --color --column --ignore-case --verbose");
const FORMAT: Opt = valued("--format --sort --count");
pub const LISTS: &[Opt] = &[MERGED, PICKS, SHOWS, FORMAT, super::reads::CURRENT];

const REMOTES: Opt = switch("-r --remotes");
const ALL: Opt = switch("-a --all");
const MOVE: Opt = switch("-m -c --move --copy");
const FORCE_DELETE: Opt = switch("-D");
const FORCE_MOVE: Opt = switch("-M -C");
const UPSTREAM: Opt = valued("-u --set-upstream-to");
pub const BRANCH: &[Opt] =
    &[DELETE, FORCE, REMOTES, ALL, MOVE, FORCE_DELETE, FORCE_MOVE, UPSTREAM, switch("-q -t --quiet --track")];
const MESSAGE: Opt = valued("-m --message");
pub const TAG: &[Opt] = &[DELETE, FORCE, MESSAGE, valued("-F -u --file"), switch("-a -s --annotate --sign")];

pub fn list(run: &mut Run, options: &Options) {
    let workspace = run.world.workspace();
    let here = run.here();
    let current = || workspace.repository(&workspace.resolve(here.exact()?))?.branch_at("HEAD").ok()?;
    // git does not delete the branch that is checked out.
    let is_at_risk = |base: &String| base != "HEAD" && current() != Some(format!("refs/heads/{base}"));
    let base = options.value(MERGED).map(|base| base.text.clone()).filter(is_at_risk);
    run.output.add_sources(options.has(MERGED).then_some(Source::MergedBranches(base)).as_slice());
}

fn only_lists(options: &Options) -> bool {
    let changes =
        [DELETE, FORCE, MOVE, FORCE_DELETE, FORCE_MOVE, UPSTREAM].into_iter().any(|it| options.has(it));
    let may_change = options.unlisted().any(|it| it.starts_with("--un") || it.starts_with("--ed"));
    !changes && !may_change && (options.operands.is_empty() || options.has(PICKS) || options.has(MERGED))
}

fn revision(options: &Options) -> String {
    options.operands.get(1).map_or("HEAD", |revision| &revision.text).into()
}

pub fn branch(run: &mut Run, options: &Options) {
    if only_lists(options) {
        return list(run, options);
    }
    run.unknown();
    if options.has(UPSTREAM) || options.has(MOVE) || options.has(FORCE_MOVE) {
        run.git(GitChange::ChangePushSettings);
    }
    let forced = options.has(FORCE);
    let first = options.word(0).to_owned();
    if options.has(FORCE_DELETE) || (forced && options.has(DELETE)) {
        let at_risk = |name: &Value| {
            let base =
                |it: &Source| if let Source::MergedBranches(base) = it { Some(base.clone()) } else { None };
            name.sources.iter().filter_map(base).max().unwrap_or(Some(name.text.clone()))
        };
        // A remote-tracking branch comes back with the next fetch.
        for name in options.operands.iter().filter(|_| !options.has(REMOTES)).filter_map(at_risk) {
            run.git(GitChange::MoveOrDeleteRef { name: Some(name), onto: None });
        }
    } else if options.has(FORCE_MOVE) || (forced && options.has(MOVE)) {
        let (from, to) =
            if options.operands.len() > 1 { (first, revision(options)) } else { ("HEAD".into(), first) };
        run.git(GitChange::MoveOrDeleteRef { name: Some(to), onto: Some(from) });
    } else if forced {
        run.git(GitChange::MoveOrDeleteRef { name: Some(first), onto: Some(revision(options)) });
    } else if ![DELETE, MOVE, UPSTREAM].into_iter().any(|it| options.has(it)) && options.are_all_listed() {
        run.git(GitChange::KeepRevision { revision: revision(options), by: Some(first) });
    }
}

pub fn tag(run: &mut Run, options: &Options) {
    let name = |name: &str| Some(format!("refs/tags/{name}"));
    run.publish(options.value(MESSAGE).cloned().unwrap_or_default());
    if options.has(DELETE) {
        options
            .operands
            .iter()
            .for_each(|it| run.git(GitChange::MoveOrDeleteRef { name: name(&it.text), onto: None }));
    } else if options.has(FORCE) {
        run.git(GitChange::MoveOrDeleteRef { name: name(options.word(0)), onto: Some(revision(options)) });
    } else if !only_lists(options) {
        run.git(GitChange::KeepRevision { revision: revision(options), by: name(options.word(0)) });
    }
}

pub fn update(run: &mut Run, options: &Options) {
    let onto = options.operands.get(1).filter(|_| !options.has(DELETE)).map(|onto| onto.text.clone());
    run.git(match options.word(0) {
        "refs/stash" => GitChange::DropStash(None),
        // With `--stdin`, the refs are not among the arguments.
        "" => GitChange::MoveOrDeleteRef { name: Some(HOLE.into()), onto },
        name => GitChange::MoveOrDeleteRef { name: Some(name.into()), onto },
    });
}

fn stash_number(options: &Options) -> Option<usize> {
    options
        .operands
        .first()
        .map_or("0", |it| it.text.trim_start_matches("stash@{").trim_end_matches('}'))
        .parse()
        .ok()
}

pub fn show_stash(run: &mut Run, options: &Options) {
    match stash_number(options) {
        _ if !options.are_all_listed() => run.unknown(),
        number => run.output.add_sources(number.map(Source::Stash).as_slice()),
    }
}

pub fn unstash(run: &mut Run, options: &Options) {
    let change = match options.subcommand[1].text.as_str() {
        "drop" => return run.git(GitChange::DropStash(stash_number(options))),
        "clear" => return run.git(GitChange::DropStash(None)),
        "apply" => GitChange::ApplyStash(stash_number(options)),
        _ => GitChange::PopStash,
    };
    run.git(change);
    run.git(GitChange::ChangeTree);
}

const EXEC: Opt = valued("-x --exec");
const REBASE: Opt = optional("-r --rebase --autostash");
const STRATEGY: Opt = valued("-s -X --strategy --strategy-option");
pub const INTEGRATE: &[Opt] =
    &[NO_VERIFY, EXEC, REBASE, STRATEGY, QUIET, valued("--onto"), switch("-i --ff-only --squash")];
pub const FETCH: &[Opt] = &[
    FORCE,
    NO_VERIFY,
    REBASE,
    STRATEGY,
    QUIET,
    RUNS_PROGRAM,
    valued("-j -o --deepen --depth --filter --jobs"),
    PRUNE,
    switch("-t -u --all --ff-only --tags --update-head-ok"),
];

pub fn integrate(run: &mut Run, options: &Options) {
    let name = options.subcommand[0].text.as_str();
    run.unknown();
    check_hooks(run, options, NO_VERIFY);
    for merged in options.operands.iter().filter(|_| name == "merge") {
        run.git(GitChange::KeepRevision { revision: merged.text.clone(), by: None });
    }
    if name == "rebase"
        && let [_, branch] = options.operands.as_slice()
    {
        run.git(GitChange::Switch(branch.text.clone()));
    } else if name == "rebase" || options.has(REBASE) {
        run.git(GitChange::ChangeTree);
    }
    options.values(EXEC).for_each(|code| _ = run.runs_shell(code.clone()));
}

pub fn abort_merge(run: &mut Run, _: &Options) {
    run.unknown();
    run.git(GitChange::Rewind);
}

pub fn fetch(run: &mut Run, options: &Options) {
    if options.subcommand[0].text == "pull" {
        integrate(run, options)
    } else {
        run.unknown()
    }
    let prunes = |refspec: &str| options.has(PRUNE) && refspec.contains('*');
    let drops_commits = |it: &&Value| it.text.starts_with('+') || options.has(FORCE) || prunes(&it.text);
    for refspec in options.operands_from(1).iter().filter(drops_commits) {
        let Some((from, to)) = refspec.text.trim_start_matches('+').split_once(':') else { continue };
        if !to.is_empty() && (!to.starts_with("refs/") || to.starts_with("refs/heads/")) {
            let onto = Some(format!("{}/{}", options.word(0), from.trim_start_matches("refs/heads/")));
            run.git(GitChange::MoveOrDeleteRef { name: Some(to.replace('*', &HOLE.to_string())), onto });
        }
    }
}

const LEASE: Opt = optional("--force-with-lease");
const MIRROR: Opt = switch("--mirror");
const PRUNE: Opt = switch("-p --prune");
const MANY: Opt = switch("--all --branches --tags");
const FOLLOW_TAGS: Opt = switch("--follow-tags");
const REPOSITORY: Opt = valued("--repo");
pub const PUSH: &[Opt] = &[
    FORCE,
    LEASE,
    MIRROR,
    DELETE,
    PRUNE,
    MANY,
    FOLLOW_TAGS,
    REPOSITORY,
    DRY_RUN,
    NO_VERIFY,
    QUIET,
    valued("-o --push-option --receive-pack --recurse-submodules"),
    switch("-u --atomic --force-if-includes --no-follow-tags --porcelain --set-upstream"),
];

pub fn push(run: &mut Run, options: &Options) {
    if options.has(DRY_RUN) {
        return run.unknown();
    }
    let refspecs = options.operands_from(1);
    let starts =
        |sign| refspecs.iter().any(|refspec| refspec.text.starts_with(sign) && refspec.text.len() > 1);
    let force = if options.has(FORCE) || options.has(MIRROR) || starts('+') {
        Force::Blind
    } else if options.has(LEASE) {
        Force::Lease
    } else {
        Force::None
    };
    if force == Force::Blind {
        run.hazard(Hazard::ForcePush, "overwrite commits on the remote, other people's too");
    }
    let deletes = options.has(DELETE) || options.has(PRUNE) || starts(':');
    if deletes {
        run.hazard(Hazard::DeleteRemote, "delete branches or tags on the remote");
    }
    check_hooks(run, options, NO_VERIFY);
    let remote = options.operands.first().or(options.value(REPOSITORY)).map(|it| it.text.clone());
    let is_unknown = deletes || options.has(MIRROR) || reroutes(run, options);
    let mut send = |source: &str, destination, force| {
        let destination = if is_unknown { Destination::Unknown } else { destination };
        run.git(GitChange::Push(Push { remote: remote.clone(), source: source.into(), destination, force }));
    };
    let mut words = refspecs.iter().map(|it| it.text.trim_start_matches('+'));
    while let Some(refspec) = words.next() {
        match refspec.rsplit_once(':') {
            Some((source, "")) => send(source, Destination::Unknown, force),
            Some((source, to)) => send(source, Destination::Named(to.into()), force),
            None if refspec == "tag" => {
                send(&format!("refs/tags/{}", words.next().unwrap_or_default()), Destination::OfSource, force)
            }
            None => send(refspec, Destination::OfSource, force),
        }
    }
    if options.has(MANY) {
        send(&HOLE.to_string(), Destination::Unknown, force);
    } else if refspecs.is_empty() {
        send("HEAD", Destination::Configured, force);
    }
    if options.has(FOLLOW_TAGS) {
        send(&HOLE.to_string(), Destination::Unknown, Force::None);
    }
    let sent = refspecs.iter().filter_map(|it| it.text.trim_start_matches('+').split(':').next());
    for revision in sent.chain(refspecs.is_empty().then_some("HEAD")).filter(|it| !it.is_empty()) {
        if !options.has(DELETE) {
            run.git(GitChange::KeepRevision { revision: revision.into(), by: Some(options.word(0).into()) });
        }
    }
}
