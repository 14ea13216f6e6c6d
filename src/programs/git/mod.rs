//! git: its own options, and the subcommands that only read.

mod refs;
mod tree;

use super::Run;
use crate::plumbing::Names;
use crate::programs::old::table::{self, Does};
use crate::programs::old::{Options, Program, program};
use crate::vocabulary::{Effect, Filter, GitChange, Search, Source, Target, Value};

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program("git", git),
    program("git-filter-repo bfg", |run| {
        Git { folder: ".".into(), args: &[], run }.does(GitChange::DestroyHistory)
    }),
];

/// One subcommand, and the folder that it runs in.
struct Git<'r, 'a> {
    run: &'r mut Run<'a>,
    folder: Value,
    args: &'r [Value],
}

const SHOWS_CONTENTS: Names = Names(
    "diff show log grep blame annotate cat-file whatchanged diff-tree diff-index diff-files range-diff",
);
const READS: Names = Names(
    "status rev-parse rev-list ls-files ls-tree merge-base describe shortlog show-ref show-branch for-each-ref \
    name-rev check-ignore check-attr check-ref-format check-mailmap count-objects cherry ls-remote var version help \
    verify-commit verify-tag verify-pack fsck patch-id stripspace",
);
const WRITING_OPTIONS: &str = "output outpu outp ext-diff open-files* O upload-pack exec lost-found web";
const HARMLESS_SETTINGS: Names = Names(
    "color.* core.quotepath core.abbrev core.whitespace diff.renames diff.renamelimit diff.algorithm \
    diff.noprefix diff.mnemonicprefix log.date log.decorate grep.* user.* safe.directory advice.* column.* status.*",
);
/// Subcommands that have rules of their own or change things, and so are no alias.
const OTHERS: Names = Names(
    "fetch init clone apply am cherry-pick revert format-patch archive bundle maintenance repack pack-refs \
    update-index write-tree commit-tree mktree sparse-checkout replace rerere mergetool difftool merge-tree merge-file",
);

/// Subcommands that only read in some of their forms.
const FORMS: &[(&str, Does)] = &[
    ("remote $", Does::Reads),
    ("remote show|get-url", Does::Reads),
    ("config get|list", Does::Reads),
    ("config -l|--list|--get*", Does::Reads),
    ("config *.* $ !--unset* !--*-section !-e|--edit", Does::Reads),
    ("symbolic-ref * $ !-d|--delete", Does::Reads),
    ("notes $", Does::Reads),
    ("notes list|show", Does::Reads),
    ("lfs ls-files|status|env|version", Does::Reads),
    ("sparse-checkout list", Does::Reads),
    ("hash-object !-w", Does::Reads),
    ("interpret-trailers !--in-place", Does::Reads),
    ("apply --check|--stat|--numstat|--summary !--apply", Does::Reads),
    ("format-patch --stdout !--output*", Does::Reads),
    ("archive !-o|--output|--exec", Does::Reads),
    ("merge-tree * * * $ !--write-tree", Does::Reads),
    ("bundle verify|list-heads", Does::Reads),
    ("credential fill", Does::Reveals),
    ("credential-* get", Does::Reveals),
];

fn git(run: &mut Run) {
    let global = Options::leading(run.args, "C c git-dir work-tree namespace", 0);
    let Some((subcommand, args)) = global.operands.split_first() else { return };
    run.has_subcommand(&global.operands);
    run.unknown_unless(global.only("C c P git-dir work-tree no-* literal-pathspecs bare"));
    let mut git = Git { folder: ".".into(), args, run };
    for folder in global.values("C work-tree") {
        git.folder = git.at(folder);
    }
    if let Some(store) = global
        .value("git-dir")
        .cloned()
        .or_else(|| git.run.world.variable("GIT_DIR"))
        .filter(|_| !global.has("work-tree"))
    {
        git.folder = store
            .text
            .strip_suffix(".git")
            .filter(|rest| rest.ends_with('/'))
            .map_or(git.folder, |tree| store.with_text(tree));
    }
    let mut alias = None;
    for setting in global.values("c") {
        let (key, value) = setting.text.split_once('=').unwrap_or((&setting.text, ""));
        let key = key.to_lowercase();
        git.run.unknown_unless(
            HARMLESS_SETTINGS.has(&key) || (key.contains("pager") && matches!(value, "" | "cat" | "false")),
        );
        if key == "core.hookspath" {
            git.does(GitChange::SkipHooks);
        } else if key.strip_prefix("alias.") == Some(&subcommand.text) {
            alias = Some(value.to_owned());
        } else if Names("core.pager core.editor core.sshcommand core.fsmonitor sequence.editor diff.external")
            .has(&key)
        {
            git.run.runs_shell(setting.with_text(value));
        }
    }
    let name = subcommand.text.as_str();
    if args.first().is_some_and(|first| first.text == "-h")
        || matches!(args, [help] | [_, help] if help.text == "--help" && !args[0].text.starts_with("-m"))
    {
        return;
    }
    if SHOWS_CONTENTS.has(name) || READS.has(name) {
        git.reads(name);
    } else if !(git.changes_tree(name) || git.changes_refs(name)) {
        git.other(&global.operands, alias);
    }
}

pub fn discard_everything(run: &mut Run) {
    run.git(GitChange::Discard { paths: vec![Target::local("/")], staged: true });
}

/// Applying in reverse a diff of uncommitted edits, which no file keeps, discards them.
pub fn undo_edits(run: &mut Run) {
    let edited = |source: &Source| if let Source::Edits(files) = source { Some(files.clone()) } else { None };
    let paths: Vec<Target> = run.input.sources.iter().filter_map(edited).collect();
    if !paths.is_empty() && !run.input.sources.iter().any(|source| matches!(source, Source::Excerpt(_))) {
        run.effects.push(Effect::Git {
            folder: run.target(&".".into()),
            change: GitChange::Discard { paths, staged: true },
        });
    }
}

impl Git<'_, '_> {
    /// A path as git reads it, from its own folder.
    fn at(&self, path: &Value) -> Value {
        let is_whole = path.text.starts_with('/') || path.is_opaque() || self.folder.text == ".";
        if is_whole { path.clone() } else { Value::joined([&self.folder, path], "/") }
    }

    /// The files that pathspecs cover. git's globs match at any depth, and its magic may mean anything.
    fn pathspecs(&self, specs: &[Value]) -> Vec<Target> {
        let targets = |spec: &Value| match spec.text.split_once(['*', '?']) {
            _ if spec.text.starts_with(':') => vec![Target::local("/")],
            Some((start, _)) if spec.is_known() => {
                let (folder, pattern) = spec.text.split_at(start.rfind('/').map_or(0, |slash| slash + 1));
                let search = Search::new(".", Filter::Path(format!("./{pattern}")));
                vec![self.run.target(&self.at(&folder.into())).searched(search)]
            }
            _ => self.run.targets(&self.at(spec)),
        };
        specs.iter().filter(|spec| !Names(":!* :^* :(exclude*").has(&spec.text)).flat_map(targets).collect()
    }

    /// The same, where none mean the whole checkout.
    fn pathspecs_or_all(&self, specs: &[Value]) -> Vec<Target> {
        if specs.is_empty() { vec![Target::local("/")] } else { self.pathspecs(specs) }
    }

    fn does(&mut self, change: GitChange) {
        self.run.effects.push(Effect::Git { folder: self.run.target(&self.folder), change });
    }

    /// A new checkout is a folder that a later `cd` can count on.
    fn creates(&mut self, folder: &Value) {
        let folder = self.at(folder);
        self.run.write(&folder, crate::vocabulary::Change::MakeFolder);
        self.run.effects.push(Effect::Git { folder: self.run.target(&folder), change: GitChange::Create });
    }

    fn reads(&mut self, name: &str) {
        let options = Options::parse(self.args, "e S G L n grep author format pretty output");
        self.run.unknown_unless(!options.has(WRITING_OPTIONS));
        if let Some(file) = options.value("output") {
            self.run.replace(&self.at(file));
        }
        let lists_only = options.has("stat name-only name-status numstat shortstat quiet s q l c")
            || (name == "log" && !options.has("p u patch L"));
        if SHOWS_CONTENTS.has(name) && !lists_only {
            for operand in options
                .from(usize::from(name == "grep" && !options.has("e")))
                .iter()
                .filter(|it| !it.text.starts_with(":!") && !it.text.starts_with(":("))
            {
                // Short of history, git shows only what it tracks.
                if Names("diff* grep blame annotate").has(name)
                    && !options.has("no-index untracked")
                    && !operand.text.contains(':')
                    && !operand.text.starts_with(['/', '~'])
                {
                    continue;
                }
                let path = self.at(&operand.with_text(operand.text.rsplit(':').next().unwrap_or_default()));
                let shown = self.run.read(&path);
                self.run.output.add_sources(&Value::mixed([&shown]).sources);
            }
            if name == "diff" && !options.operands.iter().any(|operand| operand.text.contains("..")) {
                let specs = options.from(options.dashes.unwrap_or(usize::from(options.word(0) == "HEAD")));
                let paths = self.pathspecs_or_all(specs);
                self.run.output.add_sources(&paths.into_iter().map(Source::Edits).collect::<Vec<_>>());
            }
        } else if name == "rev-parse" && options.has("show-toplevel") && self.folder.text == "." {
            self.run.output =
                self.run.world.checkout(&self.run.here()).map_or_else(Value::unknown, Value::from);
        } else if name == "ls-files" || (name == "diff" && options.has("name-only")) {
            let files = Search {
                pruned: Filter::Name(".git".into()),
                ..Search::new(".", Filter::All(vec![Filter::Maybe, Filter::Not(Box::new(Filter::Folder))]))
            };
            let listed = self.pathspecs(&options.operands);
            let all = self.run.target(&self.folder).searched(files);
            let names = if name == "ls-files" && !listed.is_empty() { listed } else { vec![all] };
            self.run.output.add_sources(&names.into_iter().map(Source::Names).collect::<Vec<_>>());
        }
    }

    fn other(&mut self, words: &[Value], alias: Option<String>) {
        let options = Options::parse(words, "f file blob type default");
        let name = options.word(0);
        let form = FORMS.iter().find(|(row, _)| table::matches(row, &options));
        match form {
            Some((_, Does::Reveals)) => {
                self.run.output = Value::of(Source::Credential("a stored git credential".into()))
            }
            Some(_) => {}
            None => self.run.unknown(),
        }
        if name == "config" && form.is_none() && options.has("global") {
            let file = format!("{}/.gitconfig", self.run.world.inherited("HOME").text);
            self.run.write(&file.into(), crate::vocabulary::Change::Append(Value::unknown()));
        }
        if name == "apply" && form.is_none() && options.has("R reverse") && !options.has("cached") {
            undo_edits(self.run);
        }
        let sets_hooks = options
            .operands
            .iter()
            .rev()
            .nth(1)
            .is_some_and(|key| key.text.eq_ignore_ascii_case("core.hookspath"));
        if name == "config"
            && sets_hooks
            && options
                .operands
                .last()
                .is_some_and(|path| Names("/dev/null /tmp* none").has(&path.text) || path.text.is_empty())
        {
            self.does(GitChange::SkipHooks);
        }
        match (name, Options::parse(self.args, "b o c j depth branch origin filter").operands.as_slice()) {
            ("init", []) => self.creates(&".".into()),
            ("init", [folder]) | ("clone", [_, folder]) => self.creates(folder),
            ("clone", [url]) => {
                let url = url.text.trim_end_matches('/').trim_end_matches(".git");
                self.creates(&url.rsplit(['/', ':']).next().unwrap_or_default().into());
            }
            ("apply" | "am", _) if form.is_none() && !options.has("cached") => {
                self.run.edit(&self.folder.clone())
            }
            _ => {}
        }
        let is_builtin = OTHERS.has(name) || FORMS.iter().any(|(row, _)| row.split(' ').next() == Some(name));
        if let Some(alias) =
            alias.or_else(|| (!is_builtin).then(|| self.run.world.git_alias(&self.run.here(), name))?)
        {
            let code = alias.strip_prefix('!').map_or_else(|| format!("git {alias}"), Into::into);
            self.run.runs_task(code, None, self.args).folder = Some(self.folder.clone());
        }
    }
}
