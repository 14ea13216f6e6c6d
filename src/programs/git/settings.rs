//! What git is told besides a subcommand: where to work, settings, and aliases.

use crate::plumbing::Names;
use crate::programs::Run;
use crate::programs::options::{Opt, Options, switch, valued};
use crate::vocabulary::{Change, Edits, GitChange, Hazard, Value};

pub const FOLDER: Opt = valued("-C");
pub const NO_PAGER: Opt = switch("-P --no-pager");
pub const SETTING: Opt = valued("-c --config-env");
pub const STORE: Opt = valued("--git-dir");
pub const WORK_TREE: Opt = valued("--work-tree");

const LOOKS: Opt = switch("-l --list --get --get-all --get-color --get-regexp --get-urlmatch");
const CHANGES: Opt = switch("-e --edit --unset --unset-all --remove-section --rename-section");
const GLOBAL: Opt = switch("--global");
pub const CONFIG: &[Opt] = &[
    LOOKS,
    CHANGES,
    GLOBAL,
    valued("-f --file --blob --type --default"),
    switch(
        "-z --add --bool --int --local --name-only --replace-all --show-origin --show-scope --system --worktree",
    ),
    switch("--all --includes --null --path"),
];

const HARMLESS: Names = Names(
    "color.* core.quotepath core.abbrev core.whitespace core.hookspath diff.renames diff.renamelimit \
    diff.algorithm diff.noprefix diff.mnemonicprefix log.date log.decorate grep.* user.* safe.directory advice.* \
    column.* status.*",
);
const RUN_CODE: Names =
    Names("core.pager core.editor core.sshcommand core.fsmonitor sequence.editor diff.external");

const ROUTES: Names = Names("push.default remote.* branch.* url.* include*");

/// The settings that are given with `-c`, by their keys in lower case.
fn given(options: &Options) -> impl Iterator<Item = (String, Value)> {
    options.values(SETTING).map(|setting| {
        let (key, value) = setting.text.split_once('=').unwrap_or((&setting.text, "true"));
        (key.to_lowercase(), setting.with_text(value))
    })
}

/// Acts on what holds for every subcommand.
pub fn apply(run: &mut Run, options: &Options) {
    options.values(FOLDER).for_each(|folder| run.folder = Some(run.path(folder)));
    let named = |option, name| options.value(option).cloned().or_else(|| run.world.variable(name));
    let store = named(STORE, "GIT_DIR");
    let tree = named(WORK_TREE, "GIT_WORK_TREE");
    let checkout = |store: &Value| {
        Some(
            store.with_text(store.text.strip_suffix(".git").filter(|it| it.is_empty() || it.ends_with('/'))?),
        )
    };
    let folder = match (store, tree) {
        // With `--git-dir=~/.dotfiles --work-tree=~`, looking at the tree would not find its repository.
        (Some(store), Some(_)) if checkout(&store).is_none() => Some(Value::unknown()),
        (Some(store), None) => checkout(&store).or(Some(store)),
        (_, tree) => tree,
    };
    if let Some(folder) = folder.filter(|folder| !folder.text.is_empty()) {
        run.folder = Some(run.path(&folder));
    }
    let subcommand = options.subcommand.first().map_or("", |word| &word.text);
    for (key, value) in given(options) {
        run.unknown_unless(
            HARMLESS.has(&key) || (key.contains("pager") && matches!(&*value.text, "" | "cat" | "false")),
        );
        match (key.as_str(), value.text.as_str(), subcommand) {
            (
                "gc.pruneexpire" | "gc.reflogexpire" | "gc.reflogexpireunreachable",
                "now" | "all" | "0",
                "gc",
            ) => run.git(GitChange::PruneLostCommits),
            _ if RUN_CODE.has(&key) => _ = run.runs_shell(value),
            _ => {}
        }
    }
}

pub fn is_turned_on(options: &Options, key: &str) -> bool {
    let last = given(options).filter(|(given, _)| given == key).last();
    last.is_some_and(|(_, value)| !Names("false no off 0").has(&value.text))
}

/// Whether this one command is given settings that may send a push elsewhere.
pub fn reroutes(run: &Run, options: &Options) -> bool {
    let is_set = |name| run.world.variable(name).is_some_and(|it| ROUTES.has(&it.text.to_lowercase()));
    given(options).any(|(key, _)| ROUTES.has(&key)) || is_set("GIT_CONFIG_KEY_0")
}

/// For a subcommand that runs hooks, says if they are turned off.
pub fn check_hooks(run: &mut Run, options: &Options, skips: Opt) {
    let is = |name, values| run.world.variable(name).is_some_and(|value| Names(values).has(&value.text));
    let by_setting = given(options).any(|(key, _)| key == "core.hookspath")
        || Names("GIT_CONFIG_KEY_0 GIT_CONFIG_PARAMETERS")
            .each()
            .any(|name| is(name, "*hooksPath* *hookspath*"));
    let skipping = Names("SKIP HUSKY_SKIP_HOOKS OVERCOMMIT_DISABLE SKIP_SIMPLE_GIT_HOOKS LEFTHOOK_EXCLUDE");
    let by_variable =
        is("HUSKY", "0") || is("LEFTHOOK", "0 false") || skipping.each().any(|name| is(name, "*"));
    if options.has(skips) || by_setting || by_variable {
        run.git(GitChange::SkipHooks);
    }
}

pub fn config(run: &mut Run, options: &Options) {
    let names_a_key = options.operands.len() == 1 && options.word(0).contains('.');
    if !options.has(CHANGES) && (options.has(LOOKS) || names_a_key || Names("get list").has(options.word(0)))
    {
        return;
    }
    run.unknown();
    if options.operands.iter().any(|it| ROUTES.has(&it.text.to_lowercase())) {
        run.git(GitChange::ChangePushSettings);
    }
    if options.has(GLOBAL) {
        // One setting is put in, and the others stay.
        run.write(
            &format!("{}/.gitconfig", run.world.inherited("HOME").text).into(),
            Change::Edit(Edits::Unknown),
        );
    }
    if let [.., key, path] = options.operands.as_slice()
        && key.text.eq_ignore_ascii_case("core.hookspath")
        && (Names("/dev/null /tmp* none").has(&path.text) || path.text.is_empty())
    {
        run.git(GitChange::SkipHooks);
    }
}

pub fn alias(run: &mut Run, options: &Options) {
    run.unknown();
    let key = format!("alias.{}", options.word(0).to_lowercase());
    let alias = match given(options).find(|(given, _)| *given == key) {
        Some((_, alias)) => Ok(Some(alias.text)),
        None => run.world.git_alias(&run.here(), options.word(0)),
    };
    match alias {
        Ok(Some(alias)) => {
            let code = alias.strip_prefix('!').map_or_else(|| format!("git {alias}"), Into::into);
            run.runs_task(code, None, run.args.get(options.before_operands + 1..).unwrap_or_default());
        }
        Ok(None) => {}
        Err(cause) => run.hazard(
            Hazard::RunUnseen,
            format!("run what may be a git alias, which could not be looked up{cause}"),
        ),
    }
}
