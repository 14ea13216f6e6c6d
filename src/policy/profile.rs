//! What the layers of a policy come to for one actor.

use std::cell::OnceCell;
use std::path::Path;

use super::command::Command;
use super::file::{File, Grade, Kind, Levels, Patterns, Section, UserRule};
use super::{Layer, Policy, Power};
use crate::plumbing::wildcard;
use crate::vocabulary::{Actor, PathPattern, Verdict};

pub struct Profile<'a> {
    pub policy: &'a Policy,
    actor: &'a Actor,
    /// Those that name the actor, the most general first, with the name and whether each may loosen.
    sections: Vec<(&'a str, &'a Section, Power)>,
    lists: [OnceCell<Vec<Layered<PathPattern>>>; 5],
}

/// The lists under `[paths]`.
#[derive(Clone, Copy)]
pub enum Listed {
    Secret,
    NotSecret,
    Precious,
    Disposable,
    Writable,
}

/// What a rule's findings get.
pub struct Level {
    pub verdict: Verdict,
    pub lifts: Lifts,
    /// The system's floor denies it, so that nobody can let it through.
    pub is_floor: bool,
    /// The least that the floor sets.
    pub floor: Verdict,
}

/// Which of a rule's asks a whole copy makes needless.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifts {
    Nothing,
    /// Those about work that the call names and the session has made.
    OwnWork,
    Anything,
}

/// A rule or a pattern, and whether it is the floor's, which no other layer changes.
pub struct Layered<T> {
    pub value: T,
    pub is_floor: bool,
    /// It is the project's own, and passes nothing elsewhere.
    pub is_local: bool,
}

impl Layer {
    fn gives<T>(&self, value: T) -> Layered<T> {
        Layered { value, is_floor: self.power == Power::Floor, is_local: self.is_local }
    }
}

/// Bounds on an actor. Every limit holds by itself, so one layer's exceptions open no other's.
#[derive(Default)]
pub struct Limit<'a> {
    pub read_only: bool,
    pub run: Vec<&'a Command>,
    pub write: Option<Vec<PathPattern>>,
    pub is_floor: bool,
}

type Places = Option<Vec<PathPattern>>;

impl<'a> Limit<'a> {
    /// Takes in a section with its `write` list. In a read-only limit such a list opens places, so one that
    /// is only meant to narrow is given back, to hold by itself.
    fn apply(&mut self, section: &'a Section, places: Places, may_open: bool) -> Places {
        self.run.extend(&section.run);
        match section.profile {
            _ if !may_open => return places,
            Some(Kind::ReadOnly) if !self.read_only && places.is_none() => {
                self.read_only = true;
                return self.write.take();
            }
            Some(Kind::ReadOnly) => self.read_only = true,
            Some(Kind::Standard) => self.read_only = false,
            None => {}
        }
        self.write = places.or(self.write.take());
        None
    }

    /// What would only ask is denied to a read-only actor.
    pub fn bind(limits: &[Self], level: Verdict) -> Verdict {
        if level == Verdict::Ask && limits.iter().any(|limit| limit.read_only) {
            Verdict::Deny
        } else {
            level
        }
    }
}

/// Whether `name` means the actor by its role, or by a type that the host vouches for.
fn names(name: &str, actor: &Actor) -> bool {
    match name {
        "main" => !actor.is_subagent(),
        "subagent" => actor.is_subagent(),
        _ => wildcard(name, actor.kind.as_deref().unwrap_or_default()),
    }
}

fn binds(name: &str, actor: &Actor) -> bool {
    names(name, actor) || (!is_role(name) && actor.bound_by.iter().any(|kind| wildcard(name, kind)))
}

fn is_role(name: &str) -> bool {
    matches!(name, "main" | "subagent")
}

fn level_in(levels: &Levels, id: &str) -> Option<Grade> {
    let find = |key: &str| levels.get(key).map(|level| level.value);
    find(id).or_else(|| find(&format!("{}.*", id.split_once('.')?.0)))
}

impl Policy {
    pub fn profile<'a>(&'a self, actor: &'a Actor) -> Profile<'a> {
        let mut sections = Vec::new();
        for Layer { file, power, .. } in &self.layers {
            for (name, section) in file.agents.iter().filter(|(name, _)| binds(name, actor)) {
                let is_borrowed = *power == Power::Full && !names(name, actor);
                sections.push((
                    name.as_str(),
                    section,
                    if is_borrowed { Power::TightensOnly } else { *power },
                ));
            }
        }
        sections.sort_by_key(|(name, ..)| (!is_role(name), !name.contains('*')));
        Profile { policy: self, actor, sections, lists: Default::default() }
    }

    /// What the policy adds for this actor, one short phrase each.
    pub fn describe(&self, actor: &Actor) -> Vec<String> {
        let profile = self.profile(actor);
        let mut phrases = Vec::new();
        for (name, section, _) in &profile.sections {
            let list =
                |entries: Vec<&str>| if entries.is_empty() { "nothing".into() } else { entries.join(", ") };
            let kind = section.profile.map(|kind| {
                if kind == Kind::ReadOnly { "read-only".into() } else { "standard profile".into() }
            });
            let run = (!section.run.is_empty())
                .then(|| format!("may run {}", list(section.run.iter().map(Command::as_str).collect())));
            let write = section.write.as_ref().map(|places| {
                format!("may write {}", list(places.iter().map(|it| it.value.as_str()).collect()))
            });
            let levels = section.rules.iter().map(|(id, level)| format!("{id} = {level}"));
            phrases.extend(
                kind.into_iter()
                    .chain(run)
                    .chain(write)
                    .chain(levels)
                    .map(|phrase: String| format!("{phrase} by [agents.{name}]")),
            );
        }
        let own = profile.rules().map(|rule| rule.value).filter(|rule| rule.agents.is_some());
        phrases.extend(own.map(|rule| format!("rule {}: {}", rule.id, rule.level)));
        phrases.dedup();
        phrases
    }
}

impl<'a> Profile<'a> {
    pub fn level(&self, id: &str, default: Verdict) -> Level {
        let general = self.policy.layers.iter().map(|layer| (&layer.file.rules, layer.power));
        let own = self.sections.iter().map(|(_, section, power)| (&section.rules, *power));
        let mut chosen = None;
        let mut least = Grade::Allow;
        let mut floor = Grade::Allow;
        for (levels, power) in general.chain(own) {
            let Some(level) = level_in(levels, id) else { continue };
            match power {
                Power::Full => chosen = Some(level),
                Power::TightensOnly => least = least.max(level),
                Power::Floor => floor = level,
            }
        }
        let grade = chosen.unwrap_or(default.into()).max(least).max(floor);
        let lifts = match grade {
            Grade::Keep => Lifts::Anything,
            // Whoever writes `ask` wants to be asked.
            Grade::Ask if chosen.is_none() && least.max(floor) < Grade::Ask => Lifts::OwnWork,
            _ => Lifts::Nothing,
        };
        Level { verdict: grade.verdict(), lifts, is_floor: floor == Grade::Deny, floor: floor.verdict() }
    }

    /// The users' rules that apply to the actor.
    pub fn rules(&self) -> impl Iterator<Item = Layered<&'a UserRule>> {
        let actor = self.actor;
        self.policy.layers.iter().flat_map(move |layer @ Layer { file, power, .. }| {
            let applies = move |rule: &&UserRule| {
                let means = if rule.level.stops() { binds } else { names };
                (rule.level.stops() || *power == Power::Full)
                    && rule.agents.as_ref().is_none_or(|agents| agents.iter().any(|name| means(name, actor)))
            };
            file.rule.iter().filter(applies).map(move |value| layer.gives(value))
        })
    }

    pub fn pushable(&self) -> impl Iterator<Item = Layered<&'a String>> {
        let trusted = self.policy.layers.iter().filter(|layer| layer.power == Power::Full);
        trusted.flat_map(|layer| layer.file.branches.pushable.iter().map(|name| layer.gives(name)))
    }

    /// The sections that may loosen make one limit, each changing what those before it set. The floor's make
    /// another. Any other section makes one of its own, which nothing opens.
    ///
    /// `by_nature` says that the host, or the agent's definition, makes it read-only.
    pub fn limits(&self, by_nature: bool) -> Vec<Limit<'a>> {
        let mut chosen = Limit { read_only: by_nature, ..Limit::default() };
        let mut floor = Limit { is_floor: true, ..Limit::default() };
        let mut separate = Vec::new();
        for &(name, section, power) in &self.sections {
            let places = section.write.as_ref().map(|places| self.compile(places).collect());
            // Only its very type opens anything to such an agent, and nothing to its descendants.
            let is_very_type = !is_role(name) && !name.contains('*') && self.actor.bound_by.is_empty();
            let mut own = Limit::default();
            let narrowing = match power {
                Power::Full => chosen.apply(section, places, !by_nature || is_very_type),
                Power::Floor => floor.apply(section, places, true),
                Power::TightensOnly => own.apply(section, places, true),
            };
            separate.extend([
                own,
                Limit { write: narrowing, is_floor: power == Power::Floor, ..Limit::default() },
            ]);
        }
        let limits = [chosen, floor].into_iter().chain(separate);
        limits.filter(|limit| limit.read_only || limit.write.is_some()).collect()
    }

    pub fn pattern(&self, text: &str) -> Option<PathPattern> {
        let home = text.starts_with('~').then(|| self.policy.home.canonicalize().ok()).flatten();
        PathPattern::new(text, &self.policy.project, home.as_ref().unwrap_or(&self.policy.home)).ok()
    }

    fn compile(&self, patterns: &'a Patterns) -> impl Iterator<Item = PathPattern> {
        patterns.iter().filter_map(|text| self.pattern(&text.value))
    }

    pub fn list(&self, list: Listed) -> &[Layered<PathPattern>] {
        self.lists[list as usize].get_or_init(|| {
            // A list that loosens must not undo a level that the floor sets.
            let loosens = match list {
                Listed::Secret | Listed::Precious => None,
                Listed::NotSecret => Some("secret."),
                Listed::Disposable | Listed::Writable => Some("loss."),
            };
            let floor = self.policy.layers.iter().filter(|layer| layer.power == Power::Floor);
            let binds = |group| {
                floor
                    .clone()
                    .flat_map(|layer| &layer.file.rules)
                    .any(|(id, level)| id.starts_with(group) && level.value.verdict().stops())
            };
            let needed = loosens.map(|group| if binds(group) { Power::Floor } else { Power::Full });
            let mut patterns = Vec::new();
            for layer @ Layer { file, power, .. } in &self.policy.layers {
                if needed.is_none_or(|needed| needed == *power) {
                    patterns.extend(self.compile(file.list(list)).map(|value| layer.gives(value)));
                }
            }
            patterns
        })
    }

    pub fn lists(&self, list: Listed, path: &Path) -> bool {
        self.list(list).iter().any(|pattern| pattern.value.matches(path))
    }

    /// Whether the floor lists it, so that no other list takes it out.
    pub fn floor_lists(&self, list: Listed, path: &Path) -> bool {
        self.list(list).iter().any(|pattern| pattern.is_floor && pattern.value.matches(path))
    }

    pub fn has_list(&self, list: Listed) -> bool {
        !self.list(list).is_empty()
    }
}

impl File {
    pub(super) fn list(&self, list: Listed) -> &Patterns {
        match list {
            Listed::Secret => &self.paths.secret,
            Listed::NotSecret => &self.paths.not_secret,
            Listed::Precious => &self.paths.precious,
            Listed::Disposable => &self.paths.disposable,
            Listed::Writable => &self.paths.writable,
        }
    }
}
