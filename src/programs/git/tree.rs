//! The git subcommands that change the working tree, the index or the stash.

use super::Git;
use crate::plumbing::Names;
use crate::programs::Transfer;
use crate::programs::old::Options;
use crate::vocabulary::{CleanScope, GitChange, Target, Value};
use crate::workspace::Presence;

impl Git<'_, '_> {
    /// Whether `name` is one of them.
    pub(super) fn changes_tree(&mut self, name: &str) -> bool {
        let options = |valued| Options::parse(self.args, valued);
        match name {
            "add" | "stage" => self.add(&options("chmod pathspec-from-file")),
            "commit" => {
                self.commit(&options("m F C c t S? u? message file author date fixup squash trailer"))
            }
            "checkout" | "switch" => {
                self.checkout(name, &options("b B c C orphan create force-create conflict"))
            }
            "restore" => self.restore(&options("s source")),
            "reset" => self.reset(&options("")),
            "clean" => self.clean(&options("e exclude")),
            "stash" => self.stash(&options("m message")),
            "mv" => self.rename(&options("")),
            "rm" => self.remove(&options("")),
            "merge" | "pull" | "rebase" => self.integrate(name, &options("m s X x exec onto strategy")),
            "worktree" | "submodule" | "bisect" => self.manage(name),
            "read-tree" | "checkout-index" => {
                let options = options("prefix");
                let all = options.has("a all") || name == "read-tree";
                if (options.has("u") && options.has("reset"))
                    || (options.has("f force") && !options.has("prefix"))
                {
                    self.discard(if all { &[] } else { &options.operands }, name == "read-tree");
                }
                self.run.unknown();
            }
            _ => return false,
        }
        true
    }

    fn discard(&mut self, specs: &[Value], staged: bool) {
        let paths = self.pathspecs_or_all(specs);
        self.does(GitChange::Discard { paths, staged });
    }

    fn add(&mut self, options: &Options) {
        if options.has("n dry-run") {
            return;
        }
        self.run.unknown();
        if !options.has("u update p patch i interactive") {
            let everything = options.operands.is_empty() && options.has("A all");
            let paths = if everything { vec![Target::local("/")] } else { self.pathspecs(&options.operands) };
            self.does(GitChange::Stage { paths, ignored: options.has("f force") });
        }
    }

    fn commit(&mut self, options: &Options) {
        if options.has("dry-run") {
            return;
        }
        self.check_hooks(options.has("n no-veri*"));
        if let Some(file) = options.value("F file") {
            self.run.send_file(&self.at(file));
        }
        let change =
            if options.has("a all") { GitChange::Save { untracked: false } } else { GitChange::Commit };
        if options.operands.is_empty() { self.does(change) } else { self.run.unknown() }
    }

    pub(super) fn check_hooks(&mut self, by_option: bool) {
        let is =
            |name, values| self.run.world.variable(name).is_some_and(|value| Names(values).has(&value.text));
        let by_config = ["GIT_CONFIG_KEY_0", "GIT_CONFIG_PARAMETERS"]
            .into_iter()
            .any(|name| is(name, "*hooksPath* *hookspath*"));
        let turned_off = is("HUSKY", "0") || is("LEFTHOOK", "0 false");
        let skipping =
            ["SKIP", "HUSKY_SKIP_HOOKS", "OVERCOMMIT_DISABLE", "SKIP_SIMPLE_GIT_HOOKS", "LEFTHOOK_EXCLUDE"];
        if by_option || by_config || turned_off || skipping.into_iter().any(|name| is(name, "*")) {
            self.does(GitChange::SkipHooks);
        }
    }

    fn checkout(&mut self, name: &str, options: &Options) {
        let new_branch = options.value("b B c C orphan create force-create");
        let (revisions, specs) =
            options.operands.split_at(options.dashes.unwrap_or(options.operands.len().min(1)));
        self.run.unknown();
        if options.has("ours theirs p patch") && !options.has("f force") && self.run.input.text.is_empty() {
            return;
        }
        if !specs.is_empty() || options.has("pathspec-from-file") {
            self.take(revisions.first().filter(|_| options.dashes.is_some()), specs);
            // Without `--`, the first word may be a path as well.
            return self.discard(
                if options.dashes.is_some() { specs } else { &options.operands },
                !revisions.is_empty(),
            );
        }
        if let Some(branch) = options.value("B C force-create") {
            let onto = revisions.first().map_or("HEAD", |revision| &revision.text);
            self.does(GitChange::Abandon { name: Some(branch.text.clone()), onto: Some(onto.into()) });
        }
        let path = revisions
            .first()
            .filter(|_| name == "checkout" && new_branch.is_none() && !options.has("detach"));
        let names_a_file = path
            .is_some_and(|path| self.run.world.presence(&self.run.target(&self.at(path))) == Presence::File);
        if options.has("f force discard-changes") && !names_a_file {
            self.discard(&[], true);
        }
        match path.and_then(|it| Some((it, self.pathspecs(std::slice::from_ref(it)).pop()?))) {
            Some((name, path)) => self.does(GitChange::Checkout { name: name.text.clone(), path }),
            None => {
                if let Some(branch) = new_branch.or(revisions.first()) {
                    self.does(GitChange::Switch(branch.text.clone()));
                }
            }
        }
    }

    fn restore(&mut self, options: &Options) {
        let staged = options.has("S staged");
        if staged {
            self.does(GitChange::Unstage)
        } else {
            self.run.unknown()
        }
        if (options.has("W worktree") || !staged) && !options.has("ours theirs") {
            self.discard(&options.operands, staged || options.has("s source"));
            self.take(options.value("s source"), &options.operands);
        }
    }

    fn reset(&mut self, options: &Options) {
        self.does(GitChange::Unstage);
        let revision = match options.operands.as_slice() {
            [revision] if options.dashes != Some(0) && !Names("HEAD @").has(&revision.text) => Some(revision),
            _ => None,
        };
        let is_revision = |word: &&Value| {
            let looks_like_a_file =
                word.text.rsplit('/').next().is_some_and(|name| name.contains('.') && !name.starts_with('v'));
            let on_disk = matches!(
                self.run.world.presence(&self.run.target(&self.at(word))),
                Presence::File | Presence::Folder
            );
            options.has("hard soft mixed keep merge") || !(looks_like_a_file || on_disk || word.is_glob)
        };
        let revision = revision.filter(is_revision);
        if options.has("hard har ha") {
            self.discard(&[], true);
            if let Some(onto) = revision {
                self.does(GitChange::Abandon { name: None, onto: Some(onto.text.clone()) });
            }
        } else if options.has("merge") && revision.is_some() {
            self.discard(&[], true);
        }
        if revision.is_some() {
            self.does(GitChange::MoveTree);
        }
    }

    fn clean(&mut self, options: &Options) {
        if options.has("n dry*") {
            return;
        }
        let folders = options.has("d") || !options.operands.is_empty();
        let scope = match () {
            () if options.has("X") => CleanScope::Ignored,
            () if options.has("x") => CleanScope::Both { folders },
            () => CleanScope::Untracked { folders },
        };
        let here = [Value::from(".")];
        let paths = self.pathspecs(if options.operands.is_empty() { &here } else { &options.operands });
        let kept = options
            .values("e exclude")
            .filter(|_| scope != CleanScope::Ignored)
            .map(|it| it.text.clone())
            .collect();
        self.does(GitChange::Clean { paths, scope, kept });
    }

    fn stash(&mut self, options: &Options) {
        match if options.dashes == Some(0) { "push" } else { options.word(0) } {
            "list" | "show" => self.run.unknown_unless(!options.has(super::WRITING_OPTIONS)),
            "drop" | "clear" => self.does(GitChange::DropStash),
            "create" | "store" => self.run.unknown(),
            "pop" | "apply" | "branch" => {
                self.does(GitChange::ApplyStash);
                self.does(GitChange::MoveTree);
            }
            verb => {
                let is_partial = options.has("p patch k keep-index S staged")
                    || options.dashes.is_some()
                    || (verb == "push" && options.operands.len() > 1);
                if !is_partial {
                    self.does(GitChange::Save { untracked: options.has("u a include-untracked all") });
                }
                self.does(GitChange::MoveTree);
            }
        }
    }

    fn remove(&mut self, options: &Options) {
        if !options.has("n dry-run") {
            self.run.unknown();
            for spec in options.operands.iter().filter(|_| !options.has("cached")) {
                self.run.delete(&self.at(spec), false);
            }
            // Without force, git keeps a file that has uncommitted changes.
            if options.has("f force") && !options.has("cached") {
                self.discard(&options.operands, true);
            }
        }
    }

    fn rename(&mut self, options: &Options) {
        self.run.unknown();
        let Some((to, sources)) = options.operands.split_last().filter(|_| !options.has("n dry-run")) else {
            return;
        };
        let to = self.at(to);
        let how = Transfer {
            moves: true,
            into_folder: self.run.is_folder(&to),
            keeps_existing: !options.has("f force"),
        };
        sources.iter().for_each(|source| self.run.transfer(&self.at(source), &self.run.target(&to), how));
    }

    /// Files that are taken from another revision get contents that cannot be seen here.
    fn take(&mut self, revision: Option<&Value>, specs: &[Value]) {
        if revision.is_some_and(|revision| revision.text != "HEAD") {
            specs
                .iter()
                .filter(|spec| !spec.text.starts_with(':'))
                .for_each(|spec| self.run.edit(&self.at(spec)));
        }
    }

    fn integrate(&mut self, name: &str, options: &Options) {
        self.run.unknown();
        if options.has("continue abort skip quit") {
            return;
        }
        self.check_hooks(options.has("no-verify"));
        options
            .operands
            .iter()
            .filter(|_| name == "merge")
            .for_each(|merged| self.does(GitChange::Mark(merged.text.clone())));
        if name == "rebase" || options.has("r rebase autostash") {
            self.does(GitChange::MoveTree);
        }
        for code in options.values("x exec") {
            self.run.runs_shell(code.clone()).folder = Some(self.folder.clone());
        }
    }

    fn manage(&mut self, name: &str) {
        let options = Options::parse(self.args, "b B reason");
        let command = Options::leading(self.args, "", 1).operands;
        match (name, options.word(0)) {
            ("worktree", "list") | ("submodule", "" | "status" | "summary") | ("bisect", "log") => return,
            ("worktree", "remove") if options.has("f force") => {
                options
                    .from(1)
                    .iter()
                    .for_each(|path| self.does(GitChange::RemoveWorktree(self.run.target(&self.at(path)))));
            }
            ("submodule", "deinit" | "update") if options.has("f force") => {
                let specs = options.from(1);
                let paths = self.pathspecs_or_all(specs);
                self.does(GitChange::DiscardSubmodules(paths));
            }
            ("submodule", "foreach") => {
                self.run.runs_shell(Value::joined(&command[1..], " ")).folder = Some(Value::unknown())
            }
            ("bisect", "run") => self.run.runs(&command[1..]).folder = Some(self.folder.clone()),
            ("worktree", "add") => {
                options.operands.get(1).into_iter().for_each(|folder| self.creates(folder))
            }
            ("bisect", "start") => self.does(GitChange::MoveTree),
            _ => {}
        }
        self.run.unknown();
    }
}
