//! The real files behind an effect's target, and how a message names them.

use std::path::{Path, PathBuf};

use super::{Known, Repository, Workspace, Zone, zone_elsewhere};
use crate::plumbing::{system, text};
use crate::vocabulary::{Change, Effect, Pathspec, Pick, Place, Reach, Target};

impl Workspace<'_> {
    /// The zone of a target's known part.
    pub fn zone_of(&self, target: &Target) -> Option<Zone> {
        let path = if target.pick == Pick::Itself { target.path.clone() } else { target.path.join("any") };
        match target.place {
            _ if !path.has_root() => None,
            Place::Here => Some(self.zone(&self.resolve(&path))),
            _ => Some(zone_elsewhere(&target.spelled())),
        }
    }

    /// The resolved files that a target may mean.
    pub fn files(&self, target: &Target) -> Known<Vec<PathBuf>> {
        Ok(self.expand(target)?.iter().map(|path| self.resolve(path)).collect())
    }

    /// The resolved files that an effect would change. A search or a glob is kept to the folders that it `enters`.
    pub fn changed_files(&self, effect: &Effect, enters: &dyn Fn(&Path) -> bool) -> Known<Vec<PathBuf>> {
        match (effect.changed(), effect) {
            (None, _) => Ok(Vec::new()),
            // A search follows no link, so only its start needs resolving.
            (Some(Target { path, pick: Pick::Found(search), place: Place::Here }), _) if path.has_root() => {
                self.search_in(&self.resolve(path), search, enters)
            }
            (Some(target), Effect::Write(_, change)) if !matches!(change, Change::Link(_)) => {
                self.files(target)
            }
            (Some(target), _) => {
                Ok(self.expand_in(target, enters)?.iter().map(|path| self.resolve_name(path)).collect())
            }
        }
    }

    /// Whether a pathspec takes in a resolved file of its checkout, if that can be told.
    pub fn covers(&self, paths: &Pathspec, file: &Path) -> Option<bool> {
        let any =
            |targets: &[Target]| crate::plumbing::any_holds(targets.iter().map(|it| self.selects(it, file)));
        let is_in = paths.only.as_deref().map_or(Some(true), any);
        crate::plumbing::all_hold([is_in, any(&paths.except).map(|is_out| !is_out)].into_iter())
    }

    /// The files in a checkout that git does not track yet, and that `git add` may take with this pathspec.
    pub fn new_files(&self, repository: &Repository, paths: &Pathspec, reach: Reach) -> Known<Vec<PathBuf>> {
        let start_of = |target: &Target| {
            (target.place == Place::Here && target.path.has_root()).then(|| self.resolve_name(&target.path))
        };
        let starts: Option<Vec<PathBuf>> =
            paths.only.as_ref().and_then(|only| only.iter().map(start_of).collect());
        let is_on_the_way = |path: &Path| {
            starts
                .as_ref()
                .is_none_or(|all| all.iter().any(|start| path.starts_with(start) || start.starts_with(path)))
        };
        match reach {
            Reach::Tracked => Ok(Vec::new()),
            Reach::Untracked => repository.untracked(is_on_the_way),
            Reach::Ignored => repository.untracked_or_ignored(),
        }
    }

    /// A path as people would write it: from the call's folder, or from the home.
    pub fn shown(&self, path: &Path) -> String {
        text::line(&self.in_full(path), 100)
    }

    pub fn in_full(&self, path: &Path) -> String {
        let start = self.resolve(&self.start);
        let shown = match (path.strip_prefix(&start), path.strip_prefix(self.real_home())) {
            (Ok(rest), _) if path != start && start.parent().is_some() => system::text_of(rest).into(),
            (_, Ok(rest)) => format!("~/{}", system::text_of(rest)),
            _ => path.display().to_string(),
        };
        text::line(&shown, usize::MAX)
    }

    pub fn described(&self, target: &Target) -> String {
        match (&target.place, &target.pick) {
            (Place::Here, Pick::Found(_)) => format!("what it finds in {}", self.shown(&target.spelled())),
            (Place::Here, _) => self.shown(&target.spelled()),
            _ => text::line(&target.to_string(), 100),
        }
    }

    /// "survey.csv (it is larger than 20.0 MB)". With several files, `why` is said of each.
    pub fn listed_with_cause(&self, paths: &[&PathBuf], why: &str) -> String {
        let why = text::line(why, 200);
        let why = why
            .strip_prefix("it ")
            .filter(|_| paths.len() > 1)
            .map_or(why.clone(), |rest| format!("each {rest}"));
        format!("{} ({why})", self.listed(paths.iter().copied()))
    }

    /// "a, b, c and 4 more".
    pub fn listed<'p>(&self, paths: impl ExactSizeIterator<Item = &'p PathBuf>) -> String {
        const NAMED: usize = 3;
        let more = paths.len().saturating_sub(NAMED);
        let names: Vec<String> = paths.take(NAMED).map(|path| self.shown(path)).collect();
        format!("{}{}", names.join(", "), if more > 0 { format!(" and {more} more") } else { String::new() })
    }
}
