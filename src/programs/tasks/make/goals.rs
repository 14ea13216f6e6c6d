//! Make's second phase: which recipes run for a goal, and in what order.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::super::files::{self, Followed};
use super::{Make, Rule, Variable, words};
use crate::vocabulary::{DefinedNames, HOLE, Target};
use crate::workspace::Presence;

/// A rule such as `%.o: %.c` does the same to every file, so it is followed only this often.
const MAX_USES_OF_RULE: usize = 16;
/// The work of asking the disk about a file.
const LOOKUP: usize = 256;

/// A rule as it applies to one target.
struct Match {
    index: usize,
    /// What its `%` stands for.
    stem: String,
    prerequisites: Vec<String>,
    order_only: Vec<String>,
}

impl Match {
    fn new(index: usize, rule: &Rule, stem: &str, folder: &str) -> Self {
        let fill = |name: &String| {
            if name.contains('%') { format!("{folder}{}", name.replacen('%', stem, 1)) } else { name.clone() }
        };
        Self {
            index,
            stem: format!("{folder}{stem}"),
            prerequisites: rule.prerequisites.iter().map(fill).collect(),
            order_only: rule.order_only.iter().map(fill).collect(),
        }
    }
}

impl Make<'_> {
    /// Follows the making of a target, and tells whether it is made anew. `wanted_by` names the lists of
    /// prerequisites that lead to it, and is empty for a goal.
    pub(super) fn make_target(&mut self, target: &str, wanted_by: &DefinedNames) -> Followed<bool> {
        if let Some(&is_remade) = self.visited.get(target) {
            return Ok(is_remade);
        }
        if target.contains(HOLE) {
            return Ok(true);
        }
        self.visited.insert(target.into(), false);
        self.budget.descend()?;
        let outer_locals = self.locals.len();
        self.set_target_variables(target)?;

        let matches = self.rules_for(target)?;
        let mut has_newer_prerequisite = false;
        for found in &matches {
            let wanted_by = DefinedNames::from([self.rules[found.index].prerequisites_name.clone()]);
            for prerequisite in &found.prerequisites {
                has_newer_prerequisite |= self.make_target(prerequisite, &wanted_by)?;
            }
            for prerequisite in &found.order_only {
                self.make_target(prerequisite, &wanted_by)?;
            }
        }
        let is_remade = has_newer_prerequisite || !self.is_up_to_date(target, &matches)?;
        for found in self.recipes(&matches).into_iter().filter(|_| is_remade) {
            self.rules[found.index].times_used += 1;
            if self.rules[found.index].times_used <= MAX_USES_OF_RULE {
                self.budget.spend(self.run, matches.iter().map(|it| 1 + it.prerequisites.len()).sum())?;
                self.set_automatic_variables(target, found, &matches);
                self.add_recipe(found.index, wanted_by)?;
            }
        }

        self.locals.truncate(outer_locals);
        self.budget.ascend();
        self.visited.insert(target.into(), is_remade);
        Ok(is_remade)
    }

    /// Applies `clean: OUT = dist`, which also holds for the prerequisites of `clean`.
    fn set_target_variables(&mut self, target: &str) -> Followed {
        for variable in self.target_variables.clone() {
            self.budget.spend(self.run, variable.targets.len())?;
            if variable.targets.iter().any(|pattern| words::stem(pattern, target).is_some()) {
                self.used.clear();
                let name = &variable.assignment.name;
                let value = self.assigned(&variable.assignment)?;
                self.note_influences(name);
                self.locals.extend(value.map(|value| (name.clone(), value)));
            }
        }
        Ok(())
    }

    fn rules_for(&mut self, target: &str) -> Followed<Vec<Match>> {
        let explicit = |&index: &usize| {
            let rule = &self.rules[index];
            let stem = rule.target_pattern.as_ref().and_then(|pattern| words::stem(pattern, target));
            Match::new(index, rule, stem.unwrap_or_default(), "")
        };
        let mut matches =
            Vec::from_iter(self.rules_by_target.get(target).into_iter().flatten().map(explicit));
        if self.recipes(&matches).is_empty() && !self.is_phony(target) {
            matches.splice(0..0, self.pattern_rule_for(target)?);
        }
        let names = matches.iter().flat_map(|it| it.prerequisites.iter().chain(&it.order_only));
        self.budget.spend(self.run, names.map(|name| 4 + name.len() / 4).sum())?;
        Ok(matches)
    }

    /// Of the pattern rules whose prerequisites can be had, make takes the one with the shortest stem.
    fn pattern_rule_for(&mut self, target: &str) -> Followed<Option<Match>> {
        self.budget.spend(self.run, self.pattern_rules.len())?;
        let mut candidates = Vec::new();
        for (pattern, index) in &self.pattern_rules {
            // A pattern with no slash is matched against the file's name alone.
            let name = if pattern.contains('/') { target } else { words::name_of(target) };
            let rule = &self.rules[*index];
            if let Some(stem) = words::stem(pattern, name).filter(|stem| !stem.is_empty())
                && !rule.lines.is_empty()
            {
                self.budget.spend(self.run, LOOKUP * rule.prerequisites.len() + rule.order_only.len())?;
                candidates.push(Match::new(*index, rule, stem, &target[..target.len() - name.len()]));
            }
        }
        let can_be_had = |name: &String| {
            let is_made_by =
                |(pattern, _): &(String, usize)| pattern != "%" && words::stem(pattern, name).is_some();
            self.rules_by_target.contains_key(name)
                || self.pattern_rules.iter().any(is_made_by)
                || files::exists(self.run, &self.folder.join(name))
        };
        candidates.retain(|candidate| candidate.prerequisites.iter().all(can_be_had));
        Ok(candidates.into_iter().min_by_key(|candidate| candidate.stem.len()))
    }

    /// The rules whose recipes may run. A later recipe replaces an earlier one, except with `::`.
    fn recipes<'m>(&self, matches: &'m [Match]) -> Vec<&'m Match> {
        let mut recipes = Vec::new();
        for found in matches {
            let rule = &self.rules[found.index];
            if !rule.lines.is_empty() {
                if rule.is_sure && !rule.is_double_colon {
                    recipes.clear();
                }
                recipes.push(found);
            }
        }
        recipes
    }

    fn is_phony(&self, target: &str) -> bool {
        self.phony_targets.contains(target)
    }

    /// Whether a target is a file that is no older than its prerequisites. With `.env: ; cp .env.example .env`,
    /// nothing is copied once `.env` exists.
    fn is_up_to_date(&mut self, target: &str, matches: &[Match]) -> Followed<bool> {
        let always_runs = |it: &Match| self.rules[it.index].is_double_colon && it.prerequisites.is_empty();
        if self.is_phony(target) || matches.iter().any(always_runs) || (self.makes_all && !matches.is_empty())
        {
            return Ok(false);
        }
        let Some(made) = self.modified(target)? else { return Ok(false) };
        for prerequisite in matches.iter().flat_map(|found| &found.prerequisites) {
            if self.modified(prerequisite)?.is_none_or(|changed| changed > made) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// When a file was last changed. Nothing if it is absent, or if the call itself changes it.
    fn modified(&mut self, name: &str) -> Followed<Option<SystemTime>> {
        if let Some(&time) = self.times.get(name) {
            return Ok(time);
        }
        self.budget.spend(self.run, LOOKUP)?;
        let path = self.folder.join(name);
        let presence = self.run.world.presence(&Target::local(&path));
        let is_there = matches!(presence, Presence::File | Presence::Folder);
        let time = is_there.then(|| path.metadata().and_then(|file| file.modified()).ok()).flatten();
        self.times.insert(name.into(), time);
        Ok(time)
    }

    fn set_automatic_variables(&mut self, target: &str, recipe: &Match, matches: &[Match]) {
        let others = matches.iter().filter(|other| other.index != recipe.index);
        let mut seen = BTreeSet::new();
        let all = [recipe].into_iter().chain(others).flat_map(|it| &it.prerequisites);
        let all = Vec::from_iter(all.map(String::as_str).filter(|name| seen.insert(*name)));
        let first = all.first().copied().unwrap_or_default();
        for (name, value) in [("@", target), ("<", first), ("*", &recipe.stem)] {
            let folder = words::folder_of(value).trim_end_matches('/');
            self.locals.push((name.into(), Variable::expanded(value)));
            self.locals.push((format!("{name}D"), Variable::expanded(folder)));
            self.locals.push((format!("{name}F"), Variable::expanded(words::name_of(value))));
        }
        for name in ["^", "+", "?"] {
            self.locals.push((name.into(), Variable::expanded(all.join(" "))));
        }
        self.locals.push(("|".into(), Variable::expanded(recipe.order_only.join(" "))));
    }
}
