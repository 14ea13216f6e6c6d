//! Make's first phase: going through the statements to collect variables and rules.

use std::path::Path;
use std::rc::Rc;

use super::super::files::{self, Followed};
use super::syntax::{self, Assignment, Condition, Operator, RuleHeader, Statement, Test};
use super::{Make, Rule, TargetVariable, Variable};
use crate::plumbing::Names;
use crate::vocabulary::{DefinedNames, HOLE, TaskFile};

/// Compilers write these, and they only list which headers an object file needs.
const DEPENDENCY_FILES: Names = Names("*.d *.dep *.deps *.depend *.Po *.Plo");
const MAX_INCLUDED_FILES: usize = 64;

/// An `ifeq` or one of its kin that has not met its `endif`.
struct Conditional {
    /// Whether the present branch is taken, together with those around it. Nothing means that it may be.
    is_taken: Option<bool>,
    /// Whether the conditional is reached, and none of its earlier branches was taken.
    is_open: Option<bool>,
    /// The variables that its tests, and those around it, have used.
    used: DefinedNames,
}

fn both(first: Option<bool>, second: Option<bool>) -> Option<bool> {
    crate::plumbing::all_hold([first, second].into_iter())
}

impl Make<'_> {
    pub(super) fn load_file(&mut self, file: &Rc<TaskFile>) -> Followed {
        self.files.push(Rc::clone(file));
        let outer = std::mem::replace(&mut self.current_file, Rc::clone(file));
        self.load(&file.text)?;
        self.current_file = outer;
        Ok(())
    }

    /// Takes in the text of a file, or of an `$(eval …)`.
    pub(super) fn load(&mut self, text: &str) -> Followed {
        self.budget.descend()?;
        self.budget.spend(self.run, 16 + text.len() / 2)?;
        let was_sure = self.is_sure;
        let used_before = self.used.clone();
        let mut conditionals: Vec<Conditional> = Vec::new();
        let mut open_rule = None;
        for statement in syntax::parse(text) {
            let is_taken = conditionals.last().map_or(Some(true), |it| it.is_taken);
            self.is_sure = was_sure && is_taken.is_some();
            self.used = conditionals.last().map_or(&used_before, |it| &it.used).clone();
            self.budget.spend(self.run, self.used.len())?;
            match statement {
                Statement::If(condition) => conditionals.push(self.branch(is_taken, Some(&condition))?),
                Statement::Else(condition) => {
                    let is_open = conditionals.pop().map_or(Some(false), |it| it.is_open);
                    conditionals.push(self.branch(is_open, condition.as_ref())?);
                }
                Statement::EndIf => drop(conditionals.pop()),
                // What decides that an assignment is skipped also decides the variable's value.
                Statement::Assignment(it) if is_taken == Some(false) => self.note_influences(&it.name),
                _ if is_taken == Some(false) => {}
                Statement::Assignment(assignment) => self.assign(assignment)?,
                Statement::Rule(header) => open_rule = Some(self.add_rule(&header)?),
                Statement::RecipeLine(line) => self.add_recipe_line(open_rule, line),
                Statement::Include(names) => self.include(&names)?,
                Statement::Export(names) => {
                    self.exports_all |= names.is_empty();
                    let names = self.expand(&names)?;
                    self.exported.extend(names.split_whitespace().map(Into::into));
                }
                Statement::Undefine(name) => drop(self.variables.remove(&name)),
                Statement::Expression(text) => {
                    self.used.insert(text.clone());
                    self.may_lack_variables |= self.expand(&text)?.contains(HOLE);
                }
            }
        }
        self.is_sure = was_sure;
        self.used = used_before;
        self.budget.ascend();
        Ok(())
    }

    fn branch(&mut self, is_open: Option<bool>, condition: Option<&Condition>) -> Followed<Conditional> {
        let holds = match condition {
            Some(condition) if is_open != Some(false) => self.test(condition)?,
            _ => Some(true),
        };
        Ok(Conditional {
            is_taken: both(is_open, holds),
            is_open: both(is_open, holds.map(|holds| !holds)),
            used: self.used.clone(),
        })
    }

    fn test(&mut self, condition: &Condition) -> Followed<Option<bool>> {
        let holds = match &condition.test {
            Test::Equal(left, right) => {
                let left = self.expand(left)?;
                let right = self.expand(right)?;
                (!left.contains(HOLE) && !right.contains(HOLE)).then(|| left == right)
            }
            Test::Defined(name) => {
                let name = self.expand(name)?;
                let text = self.variable(name.trim()).text;
                (!text.contains(HOLE)).then_some(!text.is_empty())
            }
            Test::Malformed => None,
        };
        Ok(holds.map(|holds| holds != condition.is_negated))
    }

    /// Notes that all the names used so far have a say in what `name` means.
    pub(super) fn note_influences(&mut self, name: &str) {
        self.influences.entry(name.into()).or_default().extend(self.used.iter().cloned());
    }

    fn assign(&mut self, mut assignment: Assignment) -> Followed {
        self.used.insert(assignment.name.clone());
        assignment.name = self.expand(&assignment.name)?;
        let name = assignment.name.clone();
        self.may_lack_variables |= name.contains(HOLE);
        if assignment.is_exported {
            self.exported.insert(name.clone());
        }
        if self.overrides.contains_key(&name) && !assignment.is_override {
            return Ok(());
        }
        if let Some(targets) = &assignment.targets {
            let targets = self.expand(targets)?.split_whitespace().map(Into::into).collect();
            self.target_variables.push(Rc::new(TargetVariable { targets, assignment }));
        } else if let Some(mut variable) = self.assigned(&assignment)? {
            // The variable keeps its earlier value if this branch is not taken.
            let may_differ = self.variables.get(&name).is_some_and(|earlier| earlier.text != variable.text);
            if !self.is_sure && may_differ && assignment.operator != Operator::Append {
                variable = Variable::expanded(HOLE);
            }
            self.variables.insert(name.clone(), variable);
        }
        self.note_influences(&name);
        Ok(())
    }

    /// The variable that an assignment leaves, or nothing if it changes nothing.
    pub(super) fn assigned(&mut self, assignment: &Assignment) -> Followed<Option<Variable>> {
        let Assignment { name, operator, value, .. } = assignment;
        let earlier = self.defined(name);
        Ok(Some(match (operator, earlier) {
            (Operator::Default, Some(_)) => return Ok(None),
            (Operator::Immediate, _) => Variable::expanded(self.expand(value)?),
            (Operator::Shell, _) => {
                let command = self.expand(value)?;
                Variable::expanded(self.output_of(&command)?)
            }
            (Operator::Append, Some(earlier)) => {
                let added = if earlier.is_expanded { self.expand(value)? } else { value.clone() };
                self.budget.spend(self.run, earlier.text.len() / 16)?;
                let space = if earlier.text.is_empty() { "" } else { " " };
                Variable { text: format!("{}{space}{added}", earlier.text), ..earlier }
            }
            _ => Variable { text: value.clone(), is_expanded: false },
        }))
    }

    /// Gives the index of the new rule.
    fn add_rule(&mut self, header: &RuleHeader) -> Followed<usize> {
        let words = |text: String| Vec::from_iter(text.split_whitespace().map(without_dot_slash));
        let targets = words(self.expand(&header.targets)?);
        let target_pattern = header.target_pattern.as_ref().map(|it| self.expand(it)).transpose()?;
        self.note_influences(&header.recipe_name());
        let prerequisites = self.expand(&header.prerequisites)?;
        self.note_influences(&header.prerequisites_name());
        let (prerequisites, order_only) = prerequisites.split_once('|').unwrap_or((&prerequisites, ""));

        let index = self.rules.len();
        let can_be_default = |it: &&String| !it.contains('%') && (!it.starts_with('.') || it.contains('/'));
        if let Some(first) = targets.iter().find(can_be_default)
            && self.variables.get(".DEFAULT_GOAL").is_none_or(|goal| goal.text.is_empty())
        {
            self.variables.insert(".DEFAULT_GOAL".into(), Variable::expanded(first));
        }
        for target in targets {
            if target.contains('%') {
                self.pattern_rules.push((target, index));
            } else {
                self.rules_by_target.entry(target).or_default().push(index);
            }
        }
        self.rules.push(Rule {
            file: Rc::clone(&self.current_file),
            recipe_name: header.recipe_name(),
            prerequisites_name: header.prerequisites_name(),
            target_pattern,
            prerequisites: words(prerequisites.into()),
            order_only: words(order_only.into()),
            is_double_colon: header.is_double_colon,
            lines: Vec::new(),
            is_sure: self.is_sure,
            times_used: 0,
        });
        Ok(index)
    }

    fn add_recipe_line(&mut self, rule: Option<usize>, line: String) {
        let Some(rule) = rule.and_then(|index| self.rules.get_mut(index)) else { return };
        rule.lines.push(line);
        rule.is_sure &= self.is_sure;
        let name = rule.recipe_name.clone();
        self.note_influences(&name);
    }

    fn include(&mut self, names: &str) -> Followed {
        let names = self.expand(names)?;
        for name in names.split_whitespace().filter(|name| !DEPENDENCY_FILES.has(name)) {
            let names = if name.contains(['*', '?', '[']) { self.wildcard(name)? } else { name.into() };
            for name in names.split_whitespace() {
                let may_read = self.files.len() < MAX_INCLUDED_FILES && !name.contains(HOLE);
                match may_read.then(|| self.find_included(Path::new(name))).flatten() {
                    Some(file) => {
                        self.file_names.push(name.into());
                        self.load_file(&file)?;
                    }
                    // Even a file that is absent may be made first, by a rule or by `./configure`.
                    None => self.may_lack_variables = true,
                }
            }
        }
        Ok(())
    }

    fn find_included(&self, name: &Path) -> Option<Rc<TaskFile>> {
        let mut folders = [&self.folder].into_iter().chain(&self.include_folders);
        folders.find_map(|folder| files::read(self.run, &folder.join(name)))
    }
}

/// To make, `./out` and `out` are one target.
pub fn without_dot_slash(target: &str) -> String {
    target.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(target).into()
}
