//! Deleting files that exist nowhere else.

use std::path::{Path, PathBuf};

use super::spared::Past;
use super::writes;
use super::{Case, Review};
use crate::catalogue::{loss, risky};
use crate::plumbing::Names;
use crate::policy::Listed;
use crate::vocabulary::{Effect, Pick, Place, Target};
use crate::workspace::{
    Presence, Work, Zone, is_database, is_output, is_scratch_folder, may_be_precious, may_be_secret,
};

pub fn check(review: &mut Review, effect: &Effect) {
    match effect {
        _ if review.step.skipped
            || effect.changed().is_none_or(|target| matches!(target.place, Place::Throwaway(_))) => {}
        Effect::Delete(target) | Effect::DeleteTree(target) => delete(review, effect, target),
        Effect::Write(target, change) => writes::check(review, target, change),
        Effect::Move { from, .. } if review.zone(from) == Some(Zone::System) => {
            review.meets(&risky::SYSTEM_FILE, &format!("move {} away", review.shown(from)));
        }
        Effect::Move { from, to }
            if review.zone(from) == Some(Zone::Outside)
                && review.zone(to) == Some(Zone::Temp)
                && from.exact().is_some_and(|path| review.workspace.presence(path) == Presence::Folder) =>
        {
            review.meets(
                &loss::DELETE_OUTSIDE,
                &format!("move {} to a temp folder, where nothing is kept", review.shown(from)),
            );
        }
        _ => {}
    }
}

impl Case<'_> {
    pub(super) fn is_precious(&self, path: &Path) -> bool {
        let by_name = is_database(path) || (may_be_secret(path) && self.is_secret(path, true));
        self.lists(Listed::Precious, path)
            || self.lists(Listed::Secret, path)
            || (by_name && !self.is_disposable(path))
    }

    pub(super) fn is_disposable(&self, path: &Path) -> bool {
        !self.lists(Listed::Precious, path)
            && (self.workspace.zone(path) == Zone::Temp || self.lists(Listed::Disposable, path))
    }

    /// The files that `[paths] precious` names at or below a path, wherever they lie.
    pub(super) fn listed_precious(&self, path: &Path) -> Option<Vec<PathBuf>> {
        if !self.profile.has_list(Listed::Precious) {
            return Some(Vec::new());
        }
        let mut files = self.workspace.files_below(path)?;
        files.retain(|file| self.lists(Listed::Precious, file) && !self.workspace.is_committed(file));
        Some(files)
    }
}

/// Whether all that a target can mean is output, by the names in it.
fn names_output(target: &Target) -> bool {
    match &target.pick {
        Pick::Found(search) => {
            search.filter.needs_name(&|name| is_output(Path::new(name.trim_end_matches("/*"))))
        }
        Pick::Glob(pattern) => {
            pattern.split('/').any(|part| is_output(Path::new(part))) || is_output(&target.path)
        }
        Pick::Itself => is_output(&target.spelled()),
    }
}

fn delete(review: &mut Review, effect: &Effect, target: &Target) {
    let is_tree = matches!(effect, Effect::DeleteTree(_));
    let is_many = match &target.pick {
        Pick::Glob(pattern) => {
            pattern.contains(['*', '?']) || if target.is_known() { pattern.contains('[') } else { is_tree }
        }
        pick => *pick != Pick::Itself,
    };
    let (zone, shown) = (review.zone(target), review.shown(target));
    let is_precious_name = || may_be_precious(&target.spelled());
    match zone {
        _ if target.place != Place::Here => {
            let matters = is_tree || is_many || is_precious_name() || target.place == Place::Remote;
            if matters && zone != Some(Zone::Temp) && !names_output(target) {
                review.meets(&loss::DELETE_OUTSIDE, &format!("delete {shown}"));
            }
        }
        None if (is_tree || is_many || is_precious_name()) && !names_output(target) => {
            review.meets(&loss::UNKNOWN_TARGET, &format!("delete {shown}, which could be anywhere"));
        }
        None => {}
        Some(Zone::Project | Zone::Temp) if !is_tree && !is_many && !target.is_known() => {}
        Some(Zone::Outside | Zone::System) if is_tree || matches!(target.pick, Pick::Found(_)) => {
            let path = review.workspace.resolve_name(&target.spelled());
            let is_link =
                target.pick == Pick::Itself && review.workspace.resolve_name(&target.path).is_symlink();
            let is_harmless = review.is_disposable(&path)
                || review.history.made(&target.spelled(), review.workspace)
                || (is_link && review.workspace.zone(&path) == Zone::Project);
            if !is_harmless {
                review.meets(&loss::DELETE_OUTSIDE, &format!("delete {shown}, outside the project"));
            }
        }
        Some(zone) => weigh(review, effect, target, zone, is_many),
    }
}

/// Looks at what is really there, and at what earlier commands of the call move there.
fn weigh(review: &mut Review, effect: &Effect, target: &Target, zone: Zone, is_many: bool) {
    let is_tree = matches!(effect, Effect::DeleteTree(_));
    let rule =
        if matches!(zone, Zone::Outside | Zone::System) { &loss::DELETE_OUTSIDE } else { &loss::DELETE };
    if !review.heeds(rule) {
        return;
    }
    let past = Past::before(review);
    let moved_in = review.history.moved_to(&review.workspace.resolve(&target.path), is_tree);
    let needs_no_look = match &target.pick {
        _ if !review.workspace.has_facts() => true,
        Pick::Found(search) => {
            !is_tree || !search.names().iter().any(|name| is_scratch_folder(Path::new(name)))
        }
        _ => false,
    };
    let is_output = needs_no_look && names_output(target);
    let is_trifle = zone == Zone::Temp && (!review.workspace.has_facts() || !target.is_known());
    let paths = if (is_output || is_trifle) && !review.profile.has_list(Listed::Precious) {
        Some(Vec::new())
    } else {
        review.changed_files_in(effect, &|folder| review.workspace.may_hold_work(folder))
    };
    let lost = paths.and_then(|paths| {
        let named = paths.iter().map(|path| lost_with(review, path, is_tree, is_many));
        let mut lost = named.collect::<Option<Vec<_>>>()?.concat();
        lost.retain(|work| !past.spares(work, Some(&target.path)));
        for source in &moved_in {
            lost.extend(
                review
                    .files(source)?
                    .iter()
                    .map(|path| lost_with(review, path, true, true))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            );
        }
        Some(lost)
    });
    let Some(lost) = lost else {
        return review.meets(
            rule,
            &format!("delete {}, and nothing proves that it can be had again", review.shown(target)),
        );
    };
    let mut paths: Vec<PathBuf> = lost.into_iter().map(|work| work.path).collect();
    paths.sort_by_cached_key(|path| (!may_be_precious(path), path.clone()));
    paths.dedup();
    if !paths.is_empty() {
        let fate = if rule.id == loss::DELETE_OUTSIDE.id {
            "outside the project"
        } else {
            "which git cannot bring back"
        };
        review.meets(rule, &format!("delete {}, {fate}", review.names(paths.iter())));
    }
}

/// What would go with one resolved path. One file that is named is ordinary editing, unless it is precious.
fn lost_with(review: &Review, path: &Path, is_tree: bool, is_many: bool) -> Option<Vec<Work>> {
    let workspace = review.workspace;
    let itself = |is_lost: bool| Some(Vec::from_iter(is_lost.then(|| Work::untracked(path))));
    let presence = workspace.presence(path);
    if workspace.holds_nothing(path) || (presence == Presence::Folder && !is_tree) {
        return itself(false);
    }
    let is_file = presence == Presence::File || !is_tree;
    let mut work = match workspace.zone(path) {
        _ if workspace.vital(path).is_some() => return itself(true),
        _ if is_file && review.is_precious(path) => return itself(!workspace.is_committed(path)),
        _ if review.is_disposable(path) => Vec::new(),
        Zone::Project if path.iter().any(|part| part == ".git") => {
            return itself(is_git_state(path, is_file));
        }
        Zone::Project if is_file && !is_many => return itself(false),
        Zone::Project => workspace.work_at(path)?,
        _ => return itself(!is_output(path) && !workspace.is_committed(path)),
    };
    work.retain(|work| !review.is_disposable(&work.path));
    work.extend(review.listed_precious(path)?.iter().map(|file| Work::untracked(file)));
    Some(work)
}

/// Whether a path inside `.git` is history or the way to it, as opposed to a lock or a tool's own notes.
pub fn is_git_state(path: &Path, is_file: bool) -> bool {
    let inside = path.to_string_lossy();
    let inside = inside.rsplit_once("/.git/").map_or("", |(_, inside)| inside);
    let is_state = Names("objects* refs* logs* modules* packed-refs HEAD config hooks").has(inside)
        || (inside.is_empty() && !is_file);
    is_state && !inside.ends_with(".lock") && !inside.starts_with("refs/remotes/")
}
