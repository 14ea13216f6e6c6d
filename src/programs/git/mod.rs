//! git: a row for each subcommand, its own options, and aliases.

mod paths;
mod reads;
mod refs;
mod settings;
mod tree;

use super::Run;
use super::options::{Means, Opt, Options, optional, switch, valued};
use super::table::Condition::{With, WithValue, Without};
use super::table::Does::{Changes, Reads, ReadsAsListed, Reveals, RunsInProject, Then, Wraps};
use super::table::{HELP, Program, below, gnu, on};
use crate::vocabulary::{GitChange, Hazard, Pathspec, Source, Value};
use refs::{DELETE, LISTS};
use settings::{FOLDER, NO_PAGER, SETTING, STORE, WORK_TREE};
use tree::{ALL, CACHED, FROM_FILE, PATCH, RECURSE, SIDE, STAGED};

const FORCE: Opt = switch("-f --force");
const DRY_RUN: Opt = switch("-n --dry-run");
const NO_VERIFY: Opt = switch("--no-verify");
const EXPIRE: Opt = optional("--expire --expire-unreachable");
const QUIET: Opt = switch("-q -v --quiet --verbose --progress");
const RUNS_PROGRAM: Opt = valued("--upload-pack --exec").means(Means::Change);
const OUTPUT: Opt = valued("--output").means(Means::Output);

pub const PROGRAMS: &[Program] = &[
    gnu("git", "-C a reset --har", "unstage files in a; reset files in a")
        .leading(&[
            FOLDER,
            NO_PAGER,
            SETTING,
            STORE,
            WORK_TREE,
            valued("--namespace --attr-source"),
            switch("-p --paginate --exec-path").means(Means::Change),
            switch("--bare --literal-pathspecs --glob-pathspecs --noglob-pathspecs --icase-pathspecs"),
        ])
        .takes(&[HELP])
        .first(settings::apply)
        .rows(&[
            on("$", Reads),
            on(
                "status|rev-list|ls-tree|merge-base|describe|shortlog|show-ref|show-branch|name-rev|var",
                Reads,
            )
            .takes(&[OUTPUT, switch("-s -b -n -r --short --porcelain --count")]),
            on("check-*|count-objects|cherry|version|verify-*|patch-id|stripspace|fsck|help", Reads)
                .takes(&[switch("--lost-found --web -w").means(Means::Change)]),
            on("diff|diff-*|log|whatchanged|show|range-diff|blame|annotate|cat-file", Then(reads::contents))
                .takes(reads::DIFF),
            on("grep", Then(reads::grep)).takes(reads::GREP),
            on("ls-files", Then(reads::files)).takes(reads::FILES),
            on("rev-parse", Then(reads::top_level)).when(&[With(switch("--show-toplevel"))]),
            on("rev-parse|symbolic-ref HEAD|@ $", Then(reads::branch))
                .when(&[With(reads::SHORT), Without(DELETE)]),
            on("branch $", Then(reads::branch)).when(&[With(reads::CURRENT)]),
            on("rev-parse", Reads),
            on("for-each-ref", Then(refs::list)).takes(LISTS),
            on("ls-remote", Then(reads::remote)).takes(&[RUNS_PROGRAM, switch("-h -t --heads --tags")]),
            on("archive", Then(reads::archive)).takes(&[
                reads::ARCHIVE,
                RUNS_PROGRAM,
                tree::PREFIX,
                valued("--format"),
            ]),
            on("add|stage", Then(tree::add)).takes(&[
                DRY_RUN,
                FORCE,
                PATCH,
                tree::UPDATE,
                tree::EVERYTHING,
                FROM_FILE,
            ]),
            on("commit", Then(tree::commit)).takes(tree::COMMIT),
            on("checkout", Then(tree::checkout)).takes(tree::CHECKOUT),
            on("switch", Then(tree::checkout)).takes(tree::SWITCH),
            on("restore", Then(tree::restore)).takes(&[
                tree::SOURCE,
                STAGED,
                tree::WORKTREE,
                SIDE,
                RECURSE,
                FROM_FILE,
                QUIET,
            ]),
            on("reset", Then(tree::reset)).takes(tree::RESET),
            on("clean", Then(tree::clean)).takes(tree::CLEAN),
            on("rm", Then(tree::remove)).takes(&[
                DRY_RUN,
                FORCE,
                CACHED,
                QUIET,
                switch("-r --ignore-unmatch"),
            ]),
            on("mv", Then(tree::rename)).takes(&[DRY_RUN, FORCE, switch("-k -v")]),
            on("stash show", Then(refs::show_stash))
                .takes(&[switch("-u --binary --include-untracked --stat")])
                .when(&[With(switch("-p --patch"))]),
            on("stash list|show", Reads).takes(&[OUTPUT, switch("--ext-diff").means(Means::Change)]),
            on("stash create|store", Changes),
            on("stash apply|drop|clear|pop|branch", Then(refs::unstash)).takes(&[QUIET, switch("--index")]),
            on("stash push|save", Then(tree::stash)),
            on("stash", Then(tree::stash)).takes(tree::STASH),
            on("read-tree|checkout-index", Then(tree::from_index))
                .takes(&[FORCE, ALL, tree::UPDATE, tree::RESET_INDEX])
                .when(&[Without(tree::PREFIX)]),
            on("sparse-checkout list", Reads),
            on("sparse-checkout set|init", Then(tree::sparse_checkout))
                .takes(&[switch("--cone --sparse-index")]),
            on("apply", ReadsAsListed)
                .takes(&[
                    tree::REVERSE,
                    CACHED,
                    QUIET,
                    switch("-3 --3way --index --ignore-space-change --ignore-whitespace --recount --reject"),
                    valued("-C -p --directory --exclude --include --whitespace"),
                ])
                .when(&[With(switch("--check --stat --numstat --summary"))]),
            on("apply|am", Then(tree::apply)),
            on("merge", Then(refs::abort_merge)).when(&[With(switch("--abort"))]),
            on("merge|pull|rebase", Changes).when(&[With(switch("--continue --skip --quit"))]),
            on("rebase", Changes).when(&[With(switch("--abort"))]),
            on("merge|rebase", Then(refs::integrate)).takes(refs::INTEGRATE),
            below("merge", &[valued("-m -F --message --file")]),
            on("fetch|pull", Then(refs::fetch)).takes(refs::FETCH),
            on("push|send-pack", Then(refs::push)).takes(refs::PUSH),
            on("subtree push", Then(|run, _| run.hazard(Hazard::Push, refs::SENDS))),
            below("subtree", &[valued("-P --prefix -m --message")]),
            on("branch", Then(refs::branch)).takes(refs::BRANCH),
            on("tag", Reads).when(&[With(switch("-v --verify"))]),
            on("tag", Then(refs::tag)).takes(refs::TAG),
            below("branch|tag", LISTS),
            on("update-ref", Then(refs::update)).takes(&[DELETE, valued("-m")]),
            on("symbolic-ref * $", Reads).when(&[Without(DELETE)]),
            below("rev-parse|symbolic-ref", &[reads::SHORT, QUIET]),
            on("reflog expire", Then(expires_reflog)).takes(&[refs::ANY_DRY_RUN, EXPIRE]),
            on("reflog delete|drop", Then(prunes_lost_commits)).takes(&[refs::ANY_DRY_RUN]),
            on("reflog write", Changes),
            on("reflog", Reads).takes(&[OUTPUT]),
            on("prune", Then(prunes_lost_commits)).takes(&[refs::ANY_DRY_RUN]),
            on("filter-branch|filter-repo", Then(destroys_history)).takes(&[refs::ANY_DRY_RUN]),
            on("gc", Then(prunes_lost_commits)).when(&[WithValue(optional("--prune"), "now all")]),
            on("clone", Then(tree::clone)).takes(&[
                valued("-b -c -j -o -u --branch --config --depth --filter --origin --reference --template"),
                switch("-n -q --bare --mirror --quiet --recursive --recurse-submodules --single-branch"),
            ]),
            on("init", Then(tree::create))
                .takes(&[valued("-b --initial-branch --template"), switch("-q --bare")]),
            on("worktree list", Reads),
            on("worktree add", Then(tree::add_worktree)).takes(&[
                tree::FORCE_NEW,
                valued("-b --reason"),
                switch("-d -f -q --detach --force --lock --quiet --track"),
            ]),
            on("worktree remove", Then(tree::remove_worktrees)).takes(&[FORCE]),
            on("submodule $", Reads),
            on("submodule status|summary", Reads),
            on("submodule deinit|update", Then(tree::reset_submodules))
                .takes(&[switch("--all --init --recursive --remote")])
                .when(&[With(FORCE)]),
            on("submodule foreach", Wraps(in_each_submodule)).takes(&[QUIET, switch("--recursive")]),
            on("bisect log", Reads),
            on("bisect run", RunsInProject),
            on("bisect start", Then(|run, _| run.git(GitChange::ChangeTree))),
            on("config", Then(settings::config)).takes(settings::CONFIG),
            on("remote|notes $", Reads),
            on("remote add|set-url|set-head|rename", Then(changes_remote)),
            on("remote show", Then(reads::remote)),
            on("remote|notes get-url|list|show", Reads),
            on("notes add|append|edit", Then(tree::note)).takes(tree::NOTE),
            on("lfs|rerere ls-files|status|env|version", Reads),
            on("bundle verify|list-heads", Reads),
            on("hash-object", Reads).when(&[Without(switch("-w"))]),
            on("interpret-trailers", Reads).when(&[Without(switch("--in-place"))]),
            on("format-patch", Reads).takes(&[OUTPUT]).when(&[With(switch("--stdout"))]),
            on("merge-tree * * * $", Reads).when(&[Without(switch("--write-tree"))]),
            on("difftool", Changes).takes(&[valued("-x --extcmd").means(Means::Code)]),
            on("credential|credential-* fill|get", Reveals),
            // No alias can hide one of git's own subcommands, so these need no look for one.
            on(
                "gc|remote|worktree|submodule|bisect|notes|lfs|bundle|subtree|cherry-pick|revert|*-*",
                Changes,
            ),
            on("maintenance|repack|mktree|replace|rerere|mergetool|credential", Changes),
        ])
        .does(Then(settings::alias)),
    gnu("git-filter-repo bfg", "--path a", "destroy history in .")
        .takes(&[refs::ANY_DRY_RUN])
        .does(Then(destroys_history)),
];

fn destroys_history(run: &mut Run, options: &Options) {
    if options.has(refs::ANY_DRY_RUN) { run.unknown() } else { run.git(GitChange::DestroyHistory) }
}

fn changes_remote(run: &mut Run, _: &Options) {
    run.unknown();
    run.git(GitChange::ChangePushSettings);
}

fn prunes_lost_commits(run: &mut Run, options: &Options) {
    if options.has(refs::ANY_DRY_RUN) { run.unknown() } else { run.git(GitChange::PruneLostCommits) }
}

/// Git itself drops the entries for lost commits after 30 days, so only a shorter span takes anything away.
fn expires_reflog(run: &mut Run, options: &Options) {
    let is_long = |span: &Value| {
        let mut words = span.text.split(['.', ' ']);
        let count = words.next().and_then(|count| count.parse::<u64>().ok()).unwrap_or(0);
        let days = match words.next().unwrap_or_default().trim_end_matches('s') {
            "day" => 1,
            "week" => 7,
            "month" => 30,
            "year" => 365,
            _ => 0,
        };
        count.saturating_mul(days) >= 30 || matches!(span.text.as_str(), "never" | "false")
    };
    if options.values(EXPIRE).all(is_long) { run.unknown() } else { prunes_lost_commits(run, options) }
}

fn in_each_submodule(run: &mut Run, options: &Options) {
    run.unknown();
    let workspace = run.world.workspace();
    let here = run.here();
    let repository = here.exact().and_then(|here| workspace.repository(&workspace.resolve(here)));
    let known = repository.and_then(|it| Some(it.status().ok()?.submodules.clone()));
    let known = known
        .filter(|all| (1..=16).contains(&all.len()) && all.iter().all(|it| !it.join(".gitmodules").exists()));
    let folders = known.map_or(vec![Value::unknown()], |all| {
        all.iter().map(|it| it.to_string_lossy().as_ref().into()).collect()
    });
    for folder in folders {
        run.runs_shell(Value::joined(&options.operands, " ")).folder = Some(folder);
    }
}

pub fn discard_everything(run: &mut Run) {
    run.git(GitChange::Discard { paths: Pathspec::default(), staged: true });
}

/// Applying in reverse a diff of uncommitted edits, which no file keeps, discards them.
pub fn undo_edits(run: &mut Run) {
    let sources = &run.input.sources;
    for source in sources.iter().filter(|_| !sources.iter().any(|it| matches!(it, Source::Excerpt(_)))) {
        if let Source::Edits(paths) | Source::SomeEdits(paths) = source {
            run.git(GitChange::Discard { paths: paths.clone(), staged: true });
        }
    }
}
