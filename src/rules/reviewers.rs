//! What a read-only agent may run besides reads: checks, the commands in its `run` list, and those that its own
//! definition grants. Each may be reached through launchers, as `pytest` is in `timeout 60 uv run pytest`.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Case, written};
use crate::plumbing::Names;
use crate::policy::{Command, Limit};
use crate::programs;
use crate::programs::checks::{self, Kind};
use crate::stakes::names_output;
use crate::vocabulary::{Change, CommandPattern, Effect, Hazard, Invocation, Place, Step, Target};
use crate::workspace::{State, Zone};

/// The variables that launchers set.
const SET_BY_LAUNCHERS: Names =
    Names("npm_execpath=npm npm_execpath=pnpm npm_execpath=yarn npm_execpath=bun npm_execpath=deno");
/// The variables that people set for checks, besides those that only change how a program reports.
const FOR_CHECKS: Names = Names(
    "PYTHONPATH=* PYTHONWARNINGS=* MYPYPATH=* DJANGO_SETTINGS_MODULE=* CGO_ENABLED=* GOCACHE=* GOOS=* GOARCH=* TMPDIR=* \
    CARGO_TARGET_DIR=* CARGO_INCREMENTAL=* RUSTDOCFLAGS=-D* RUSTFLAGS=-D* *_CACHE_DIR=* COVERAGE_FILE=* TEST_*=* *DATABASE_URL=* \
    NODE_OPTIONS=--experimental-vm-modules INSTA_UPDATE=no",
);

fn kind_of(step: &Step) -> Option<Kind> {
    checks::kind(&Vec::from_iter(step.words.iter().map(String::as_str)))
}

fn is_check(step: &Step) -> bool {
    matches!(kind_of(step), Some(Kind::Tests | Kind::Lints))
}

/// Whether a step fixes or formats although the pattern that names it does not say so, as `ruff check --fix` does
/// under `ruff check *`.
fn fixes_unasked(step: &Step, pattern: &str) -> bool {
    let words =
        Vec::from_iter(pattern.split(' ').skip_while(|word| word.contains('=')).filter(|word| *word != "*"));
    let given = Vec::from_iter(step.words.iter().map(String::as_str));
    pattern.contains('*') && checks::says_it_fixes(&given) && !checks::says_it_fixes(&words)
}

/// The step's command as it is written, and with only its program's name: `pytest` for `.venv/bin/pytest`.
fn lines_of(step: &Step) -> Vec<String> {
    let Some((program, args)) = step.words.split_first() else { return Vec::new() };
    let is_installed =
        Names("node_modules/.bin/* */node_modules/.bin/* *venv/bin/* vendor/bin/* ./vendor/bin/*")
            .has(program);
    let by_name = is_installed.then(|| [&[checks::name_of(program)], args].concat().join(" "));
    [step.line()].into_iter().chain(by_name).collect()
}

/// What is known of a step together with all that it runs.
#[derive(Clone, Copy)]
struct Branch {
    /// Nothing in it fixes, formats or is seen to change the project's files.
    is_tame: bool,
    /// It only reads, writes temp files or sets harmless variables.
    is_idle: bool,
    /// One of the commands that the step runs is allowed.
    runs_allowed: bool,
    /// Each of them is allowed or idle.
    runs_nothing_else: bool,
}

impl Case<'_> {
    /// Whether `checks = true` would let a step run.
    pub(super) fn is_check(&self, step: usize) -> bool {
        self.steps_allowed_by(&Limit { checks: true, ..Limit::default() }).contains(&step)
    }

    /// The steps that a limit makes an exception for, by their indexes.
    pub(super) fn steps_allowed_by(&self, limit: &Limit) -> BTreeSet<usize> {
        let mut allowed = BTreeSet::new();
        if !limit.checks && limit.run.is_empty() && self.granted(limit).is_empty() {
            return allowed;
        }
        // A step comes before those that it runs, so going backwards meets those first.
        let fresh = Branch { is_tame: true, is_idle: true, runs_allowed: false, runs_nothing_else: true };
        let mut branches = vec![fresh; self.steps.len()];
        for (index, step) in self.steps.iter().enumerate().rev() {
            let branch = branches[index];
            let is_tame = branch.is_tame && self.is_tame(step, limit);
            let is_idle = branch.is_idle && self.is_idle(step, limit);
            let launches = branch.runs_allowed && branch.runs_nothing_else && only_launches(step);
            let is_allowed = self.is_in_run_list(step, limit)
                || (has_harmless_variables(step, limit)
                    && (launches || (is_tame && self.is_check_or_granted(step, limit))));
            match step.invocation {
                Invocation::RunBy(parent) => {
                    let parent = &mut branches[parent];
                    parent.is_tame &= is_tame;
                    parent.is_idle &= is_idle;
                    // `ssh build pytest` is no launcher of `pytest`.
                    let is_allowed =
                        is_allowed && step.folder.as_ref().is_none_or(|it| it.place == Place::Here);
                    parent.runs_allowed |= is_allowed;
                    parent.runs_nothing_else &= is_allowed || is_idle;
                }
                _ if is_allowed || self.prepares(step, &allowed, limit) => _ = allowed.insert(index),
                _ => {}
            }
        }
        for (index, step) in self.steps.iter().enumerate() {
            if matches!(step.invocation, Invocation::RunBy(parent) if allowed.contains(&parent)) {
                allowed.insert(index);
            }
        }
        allowed
    }

    fn granted(&self, limit: &Limit) -> &[CommandPattern] {
        if limit.is_declared { &self.charter.granted } else { &[] }
    }

    fn is_in_run_list(&self, step: &Step, limit: &Limit) -> bool {
        let names = |pattern: &Command| {
            let has_fitting_variables =
                pattern.sets_variable() || step.prefix.iter().all(|it| written::is_harmless(it));
            let is_named =
                self.is_named(pattern, step) || lines_of(step).iter().any(|line| pattern.matches(line));
            is_named && has_fitting_variables && !fixes_unasked(step, pattern.as_str())
        };
        limit.run.iter().any(|pattern| names(pattern))
    }

    fn is_check_or_granted(&self, step: &Step, limit: &Limit) -> bool {
        let Some(program) = step.words.first().filter(|program| !self.is_in_temp(program)) else {
            return false;
        };
        // Definitions often list all of a tool, as in `Bash(git *)`. Beside `plan`, that still means only reading.
        let is_broad = |pattern: &CommandPattern| {
            let name = pattern.as_str().trim_end_matches(['*', ' ']);
            name.is_empty() || (name == program && programs::is_listed(name))
        };
        let grants = |pattern: &CommandPattern| {
            pattern.matches(&step.line()) && (!is_broad(pattern) || is_check(step))
        };
        (limit.checks && is_check(step)) || self.granted(limit).iter().any(grants)
    }

    /// A read-only agent may write in a temp folder, so a program there may be anything.
    fn is_in_temp(&self, path: &str) -> bool {
        let workspace = self.workspace;
        path.contains('/') && workspace.zone(&workspace.resolve(&workspace.start().join(path))) == Zone::Temp
    }

    /// Whether a step only sets a variable or activates a virtualenv for one of the `later` steps that are allowed.
    fn prepares(&self, step: &Step, later: &BTreeSet<usize>, limit: &Limit) -> bool {
        let is_spelled_in_pattern = || {
            let next = later.iter().map(|index| &self.steps[*index]).find(|it| !it.words.is_empty());
            next.is_some_and(|next| {
                next.span == step.span && step.prefix.iter().all(|it| next.prefix.contains(it))
            })
        };
        !later.is_empty()
            && (self.is_preparation(step, limit) || (is_assignment(step) && is_spelled_in_pattern()))
    }

    fn is_preparation(&self, step: &Step, limit: &Limit) -> bool {
        match step.words.as_slice() {
            [source, file] => {
                Names("source .").has(source) && file.ends_with("/bin/activate") && !self.is_in_temp(file)
            }
            _ => is_assignment(step) && has_harmless_variables(step, limit),
        }
    }

    fn is_idle(&self, step: &Step, limit: &Limit) -> bool {
        step.effects.iter().all(|effect| effect.only_reads() || effect.is_remark() || self.is_scratch(effect))
            || self.is_preparation(step, limit)
    }

    fn is_tame(&self, step: &Step, limit: &Limit) -> bool {
        let places = Vec::from_iter(limit.write.iter().flatten());
        let is_tame = |effect: &Effect| match (effect, effect.changed()) {
            (Effect::Write(_, Change::MakeFolder), _) => true,
            // Scripts write to temp files whose names cannot be told.
            (Effect::Write(_, Change::Replace(_) | Change::Append(_)) | Effect::Delete(_), Some(target))
                if !target.is_known() && step.script.is_some() =>
            {
                true
            }
            (_, Some(target)) => {
                self.is_scratch(effect) || self.keeps_to(effect, &places) || self.is_generated(target)
            }
            (Effect::Hazard(hazard, _), _) => *hazard == Hazard::RunUnseen,
            (Effect::Git { .. } | Effect::Tamper(_) | Effect::Delegate(_) | Effect::Kill(_), _) => false,
            _ => true,
        };
        kind_of(step) != Some(Kind::Fixes)
            && !step.prefix.iter().any(|assignment| checks::asks_for_update(assignment))
            && step.effects.iter().all(is_tame)
    }

    /// Whether a target is named like output, or git ignores it.
    fn is_generated(&self, target: &Target) -> bool {
        let path = self.workspace.resolve(&target.path);
        let is_ignored = |path: &Path| {
            let repository = self.workspace.checkout(path)?;
            Some(
                repository.status().ok()?.entry_for(path)?.1 == State::Ignored
                    && !self.worth.is_precious(path),
            )
        };
        names_output(target) || is_ignored(&path) == Some(true)
    }
}

fn is_assignment(step: &Step) -> bool {
    step.words.is_empty() && !step.prefix.is_empty()
}

fn has_harmless_variables(step: &Step, limit: &Limit) -> bool {
    step.prefix.iter().all(|it| {
        let is_for_checks = limit.checks && FOR_CHECKS.has(it) && !checks::asks_for_update(it);
        written::is_harmless(it) || is_for_checks || SET_BY_LAUNCHERS.has(it) || it == "VIRTUAL_ENV=\0"
    })
}

/// Whether a step does nothing but start others. A launcher may also set up the project's environment.
fn only_launches(step: &Step) -> bool {
    let is_launcher = step.words.first().is_some_and(|program| checks::is_launcher(program));
    // `env -C` and `env -i` change what a command finds.
    let changes_surroundings =
        matches!(step.words.as_slice(), [env, option, ..] if env == "env" && option.starts_with('-'));
    !changes_surroundings
        && step
            .effects
            .iter()
            .all(|effect| effect.only_reads() || (is_launcher && *effect == Effect::Unknown))
}
