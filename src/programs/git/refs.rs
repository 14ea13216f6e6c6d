//! The git subcommands that change refs, history or a remote.

use super::Git;
use crate::programs::old::Options;
use crate::vocabulary::{GitChange, Hazard};

const LISTING: &str = "l a r v n list all remotes verbose contains no-contains merged no-merged points-at sort format \
    show-current color no-color column no-column abbrev no-abbrev i ignore-case";
const TAKES_PATTERNS: &str = "l n list contains no-contains merged no-merged points-at";

impl Git<'_, '_> {
    /// Whether `name` is one of them.
    pub(super) fn changes_refs(&mut self, name: &str) -> bool {
        let options = Options::parse(self.args, "m F u o sort format message push-option repo");
        let dry_run = options.has("n dry-run analyze");
        match (name, options.word(0)) {
            ("branch" | "tag", _) => self.branch(
                name,
                &Options::parse(self.args, if name == "tag" { "m F u sort format" } else { "u sort format" }),
            ),
            ("push", _) => self.push(&Options::parse(self.args, "o push-option repo")),
            ("update-ref", reference) => {
                let onto =
                    options.operands.get(1).filter(|_| !options.has("d")).map(|onto| onto.text.clone());
                let name =
                    if options.has("stdin") { crate::vocabulary::HOLE.into() } else { reference.into() };
                self.does(if reference == "refs/stash" {
                    GitChange::DropStash
                } else {
                    GitChange::Abandon { name: Some(name), onto }
                });
            }
            ("reflog", "expire" | "delete" | "drop") | ("prune" | "filter-branch" | "filter-repo", _)
                if !dry_run =>
            {
                self.does(GitChange::DestroyHistory);
            }
            ("reflog", _) => self.run.unknown_unless(!options.has(super::WRITING_OPTIONS)),
            ("gc", _) if options.values("prune").any(|when| matches!(when.text.as_str(), "now" | "all")) => {
                self.does(GitChange::DestroyHistory)
            }
            ("gc" | "prune" | "filter-branch" | "filter-repo", _) => self.run.unknown(),
            _ => return false,
        }
        true
    }

    fn branch(&mut self, kind: &str, options: &Options) {
        let lists = options.only(LISTING)
            && !(kind == "tag" && options.has("a"))
            && (options.operands.is_empty() || options.has(TAKES_PATTERNS));
        self.run.unknown_unless(lists);
        let forced = options.has("f force");
        let full = |name: &str| Some(if kind == "tag" { format!("refs/tags/{name}") } else { name.into() });
        if options.has("D") || (options.has("d delete") && (forced || kind == "tag")) {
            // A remote-tracking branch comes back with the next fetch.
            for name in options.operands.iter().filter(|_| !options.has("r remotes")) {
                self.does(GitChange::Abandon { name: full(&name.text), onto: None });
            }
        } else if kind == "branch" && (options.has("M C") || (forced && options.has("m c move copy"))) {
            let (from, to) = if options.operands.len() > 1 {
                (options.word(0), options.word(1))
            } else {
                ("HEAD", options.word(0))
            };
            self.does(GitChange::Abandon { name: full(to), onto: Some(from.into()) });
        } else if forced {
            let onto = options.operands.get(1).map_or("HEAD", |onto| &onto.text);
            self.does(GitChange::Abandon { name: full(options.word(0)), onto: Some(onto.into()) });
        } else if !lists
            && options.only("a s m F q t message track no-track")
            && (kind == "tag" || !options.has("m"))
        {
            self.does(GitChange::Mark(
                options.operands.get(1).map_or("HEAD", |revision| &revision.text).into(),
            ));
        }
    }

    fn push(&mut self, options: &Options) {
        if options.has("n dry-run") {
            return self.run.unknown();
        }
        let refspecs = options.from(1);
        let starts =
            |sign| refspecs.iter().any(|refspec| refspec.text.starts_with(sign) && refspec.text.len() > 1);
        if options.has("f force mirror") || starts('+') {
            self.run.hazard(Hazard::ForcePush, "overwrite commits on the remote, other people's too");
        } else if options.has("force-w*") {
            let branch = |text: &str| {
                text.rsplit(':')
                    .next()
                    .map(|name| name.trim_start_matches("refs/heads/").to_owned())
                    .filter(|name| name != "HEAD")
            };
            refspecs.iter().for_each(|refspec| self.does(GitChange::LeasePush(branch(&refspec.text))));
            if refspecs.is_empty() {
                self.does(GitChange::LeasePush(options.has("all").then(|| "main".into())));
            }
        }
        if options.has("d delete prune") || starts(':') {
            self.run.hazard(Hazard::DeleteRemote, "delete branches or tags on the remote");
        }
        self.check_hooks(options.has("no-veri*"));
        self.run.hazard(Hazard::Push, "send commits to a remote");
    }
}
