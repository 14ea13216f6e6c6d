//! What a `pass` rule, a permit or a `run` list is matched against. That is the command as it was written, less
//! whatever in front of it cannot change what runs, such as `CI=1 timeout 60`.

use super::Case;
use crate::plumbing::Names;
use crate::policy::Command;
use crate::programs;
use crate::vocabulary::{Effect, HOLE, Invocation, Step};

/// These variables change how a program reports, never which code it loads or what it works on.
const HARMLESS: Names = Names(
    "CI NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE COLORTERM TERM COLUMNS LINES TZ LANG LANGUAGE LC_* DEBUG VERBOSE \
    LOG_LEVEL NODE_NO_WARNINGS RUST_BACKTRACE RUST_LOG RUST_TEST_THREADS CARGO_TERM_COLOR CARGO_BUILD_JOBS GOMAXPROCS \
    PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONUTF8 PYTHONFAULTHANDLER OMP_NUM_THREADS",
);
const FOR_TESTS: Names = Names("NODE_ENV=test RAILS_ENV=test RACK_ENV=test MIX_ENV=test APP_ENV=test");

pub(super) fn is_harmless(assignment: &str) -> bool {
    FOR_TESTS.has(assignment) || assignment.split_once('=').is_some_and(|(name, _)| HARMLESS.has(name))
}

/// Whether a step does nothing but run the `inner` one.
fn only_wraps(step: &Step, inner: &Step) -> bool {
    let Some([program, own @ ..]) = step.words.strip_suffix(inner.words.as_slice()) else { return false };
    programs::is_transparent_wrapper(program)
        && step.effects.iter().all(Effect::only_reads)
        && !own.iter().any(|word| word.contains(HOLE))
        && (program != "env" || own.iter().all(|word| is_harmless(word)))
}

impl Case<'_> {
    /// The command of the call that leads to a step, and those that it merely wraps, the outermost first.
    pub(super) fn as_written<'s>(&'s self, step: &'s Step) -> Vec<&'s Step> {
        let parent = |step: &&'s Step| match step.invocation {
            Invocation::RunBy(parent) => self.steps.get(parent),
            _ => None,
        };
        let mut chain: Vec<&Step> = std::iter::successors(Some(step), parent).collect();
        chain.reverse();
        let wrapped = chain.windows(2).take_while(|pair| only_wraps(pair[0], pair[1])).count();
        let is_plain = chain[0].prefix.iter().all(|it| is_harmless(it));
        chain.truncate(if is_plain { wrapped + 1 } else { 0 });
        chain
    }

    /// Whether a pattern that loosens names this step. Variables in front count only if the pattern spells them
    /// out.
    pub(super) fn is_named(&self, pattern: &Command, step: &Step) -> bool {
        let words = if pattern.sets_variable() { &step.prefix[..] } else { &[] };
        let line = [words, &step.words].concat().join(" ");
        let from_home = || line.replace(&format!(" {}/", self.machine.home.display()), " ~/");
        !step.words.is_empty() && (pattern.matches(&line) || pattern.matches(&from_home()))
    }

    /// The command that leads to a step and that a pattern names.
    pub(super) fn named_by<'s>(&'s self, pattern: &Command, step: &'s Step) -> Option<&'s Step> {
        let candidates =
            if pattern.sets_variable() { vec![self.origin(step)] } else { self.as_written(step) };
        candidates.into_iter().find(|it| self.is_named(pattern, it))
    }
}
