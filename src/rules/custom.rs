//! The `[[rule]]` entries of a policy that ask or deny.

use std::path::Path;

use super::Review;
use crate::plumbing::{text, wildcard};
use crate::policy::{Access, Command, Layered, UserRule};
use crate::vocabulary::{Effect, PathPattern};

pub fn check(review: &mut Review) {
    for Layered { value: rule, is_floor, root, .. } in
        review.case.profile.rules().filter(|rule| rule.value.level.stops())
    {
        if !matches_rule(review, rule, root.as_deref()) {
            continue;
        }
        let id = &rule.id.value;
        let level = if is_floor { rule.level } else { review.case.profile.level(id, rule.level).verdict };
        if !is_floor && review.is_passed(id, level) {
            continue;
        }
        let why = rule
            .reason
            .as_deref()
            .map_or(String::new(), |reason| format!(": {}", text::line(reason.trim_end_matches('.'), 400)));
        let reason = format!("{} matches a rule in the user's policy{why}", review.subject());
        let instead =
            text::line(rule.instead.as_deref().unwrap_or("stop and tell the user what you need."), 400);
        let remedy = |review: &Review| review.remedy(id, level).filter(|_| !is_floor);
        review.record(id, level, reason, &instead, !is_floor, &remedy);
    }
}

/// Whether the step matches a rule. Every condition that the rule gives must hold.
fn matches_rule(review: &Review, rule: &UserRule, root: Option<&Path>) -> bool {
    let step = review.step;
    let touches = |files: PathPattern| {
        step.effects.iter().any(|effect| rule.covers(effect) && review.case.touches(effect, &files))
    };
    rule.tool
        .as_ref()
        .is_none_or(|tool| wildcard(&tool.to_lowercase(), &review.case.call.tool.to_lowercase()))
        && (rule.command.is_none()
            || rule.commands().iter().flat_map(Command::forbidden).any(|it| review.is_spelling_of(&it)))
        && rule.regex.as_ref().is_none_or(|regex| review.is_command(&|line| regex.value.matches(line)))
        && rule.path.as_ref().is_none_or(|path| {
            step.effects.iter().any(|effect| effect.read().is_some() || effect.changed().is_some())
                && review.case.profile.pattern(&path.value, root).is_some_and(touches)
        })
}

impl UserRule {
    /// Whether an effect is of the kind that the rule's `path` is about.
    pub(super) fn covers(&self, effect: &Effect) -> bool {
        self.access != Some(if effect.read().is_some() { Access::Write } else { Access::Read })
    }
}
