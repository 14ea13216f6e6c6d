//! The checkouts other than the project that a call acts in, as when the host was started in a folder of repositories.
//! Each one's policy holds for the steps that act in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Case, unreadable};
use crate::plumbing::set_of;
use crate::policy::{PROJECT_FILE, project_name};
use crate::vocabulary::{Action, Effect, Judgement, Place, Step};

/// Of a call's paths, no more than this many are looked at.
const MAX_PATHS: usize = 256;

impl Case<'_> {
    /// The folders that a step runs in, and the paths that it reads or changes.
    fn paths_of<'s>(&self, step: &'s Step) -> Vec<&'s Path> {
        let target_of = |effect: &'s Effect| match effect {
            Effect::Git { folder, .. } => Some(folder),
            _ => effect.changed().or(effect.read()),
        };
        let targets = step
            .effects
            .iter()
            .filter_map(target_of)
            .chain(&step.folder)
            .filter(|it| it.place == Place::Here);
        // A file tool acts only on its files.
        let folders = step.starts_in.iter().filter(|_| !matches!(self.call.action, Action::Files(_)));
        folders.map(Path::new).chain(targets.map(|it| it.path.as_path())).filter(|it| it.has_root()).collect()
    }

    /// The roots of those checkouts that have a policy file. A worktree of the project has the project's.
    pub fn other_checkouts_with_policy(&self) -> BTreeSet<PathBuf> {
        let workspace = self.workspace;
        let project = self.profile.policy.project();
        let mut roots = BTreeSet::new();
        for path in set_of(self.steps.iter().flat_map(|step| self.paths_of(step))).into_iter().take(MAX_PATHS)
        {
            let innermost = workspace.checkout(&workspace.resolve(path));
            let around = std::iter::successors(innermost, |it| {
                workspace.checkout(it.root.parent().filter(|_| it.root != project)?)
            });
            roots.extend(around.map(|it| it.root.clone()).filter(|root| root != project));
        }
        roots.retain(|root| root.join(PROJECT_FILE).exists() && project_name(root) != project_name(project));
        roots
    }

    /// Judges only the steps that act in a checkout.
    pub fn judge_in(&self, checkout: &Path) -> Judgement {
        let acts_there = |step: &Step| {
            self.paths_of(step).into_iter().any(|path| self.workspace.resolve(path).starts_with(checkout))
        };
        let mut reviewed = self.review_steps(|review| {
            if acts_there(review.step) {
                review.check_step();
            }
        });
        if let Some(mistake) = unreadable::check(self, None, reviewed.findings.is_empty()) {
            reviewed.findings.push(mistake);
        }
        Judgement { notices: self.profile.policy.problems.clone(), ..reviewed.into_judgement() }
    }
}
