//! What the layers of a policy come to for one actor.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;

use super::command::Command;
use super::file::{AgentSection, File, Grade, Levels, Patterns, ProfileKind, SecretsSection, UserRule};
use super::{Authority, Layer, Policy};
use crate::plumbing::{sort_by_key, system, wildcard};
use crate::vocabulary::{Actor, PathPattern, Verdict};

pub struct Profile<'a> {
    pub policy: &'a Policy,
    actor: &'a Actor,
    /// The `[agents.…]` tables that apply to the actor, the most general first.
    sections: Vec<NamedSection<'a>>,
    lists: [OnceCell<Vec<Layered<PathPattern>>>; 5],
}

/// An `[agents.NAME]` table, and the authority that it has over the actor.
struct NamedSection<'a> {
    name: &'a str,
    section: &'a AgentSection,
    authority: Authority,
    root: Option<&'a Path>,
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

/// The level that the policy gives one rule for this actor.
pub struct Level {
    pub verdict: Verdict,
    pub passes_with_copy: PassesWithCopy,
    /// The system's policy denies the rule, so nobody can let a call through.
    pub is_floor: bool,
    /// The level that the system's policy sets, below which no other layer can go.
    pub floor: Verdict,
}

/// When a call that a rule would ask about passes because a copy of its files is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PassesWithCopy {
    Never,
    /// Only if the call names the files, and the same session has made them.
    ForOwnWork,
    /// Whenever the copy is whole. This is the level `keep`.
    Always,
}

/// A rule or a pattern, with what matters about the layer that it comes from.
pub struct Layered<T> {
    pub value: T,
    pub is_floor: bool,
    /// The value comes from the project's layer, and passes nothing outside the project.
    pub is_local: bool,
    /// Where its path patterns start, if that is not the project's root.
    pub root: Option<Rc<Path>>,
}

impl Layer {
    fn gives<T>(&self, value: T) -> Layered<T> {
        Layered {
            value,
            is_floor: self.authority == Authority::Floor,
            is_local: self.is_local,
            root: self.root.clone(),
        }
    }
}

/// What an actor is limited to. Every limit holds by itself, so one layer's `run` list makes no exception to
/// another's `read-only`.
#[derive(Default)]
pub struct Limit<'a> {
    pub read_only: bool,
    pub checks: bool,
    pub run: Vec<&'a Command>,
    /// The limit comes from the host or the agent's own definition, so the commands which that grants may run.
    pub is_declared: bool,
    pub write: Option<Vec<PathPattern>>,
    pub is_floor: bool,
}

type WritePlaces = Option<Vec<PathPattern>>;

impl<'a> Limit<'a> {
    /// Takes in an agent's table, whose `write` list is `places`.
    ///
    /// In a read-only limit, a `write` list allows more. A list that is only meant to allow less is therefore
    /// returned, to become a limit of its own.
    fn apply(&mut self, section: &'a AgentSection, places: WritePlaces, may_loosen: bool) -> WritePlaces {
        self.run.extend(&section.run);
        self.checks = section.checks.unwrap_or(self.checks);
        match section.profile {
            _ if !may_loosen => return places,
            Some(ProfileKind::ReadOnly) if !self.read_only && places.is_none() => {
                self.read_only = true;
                return self.write.take();
            }
            Some(ProfileKind::ReadOnly) => self.read_only = true,
            Some(ProfileKind::Standard) => self.read_only = false,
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
fn names_actor(name: &str, actor: &Actor) -> bool {
    match name {
        "main" => !actor.is_subagent(),
        "subagent" => actor.is_subagent(),
        _ => wildcard(name, actor.kind.as_deref().unwrap_or_default()),
    }
}

/// The same, but the type of one of the actor's ancestors counts too. That is enough to tighten, but not to loosen.
fn binds_actor(name: &str, actor: &Actor) -> bool {
    names_actor(name, actor) || (!is_role(name) && actor.bound_by.iter().any(|kind| wildcard(name, kind)))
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
        for Layer { file, authority, root, .. } in &self.layers {
            for (name, section) in file.agents.iter().filter(|(name, _)| binds_actor(name, actor)) {
                // A table for an agent's parent can only tighten the agent.
                let is_inherited = *authority == Authority::Full && !names_actor(name, actor);
                let authority = if is_inherited { Authority::TightensOnly } else { *authority };
                sections.push(NamedSection { name, section, authority, root: root.as_deref() });
            }
        }
        sort_by_key(&mut sections, |NamedSection { name, .. }| (!is_role(name), !name.contains('*')));
        Profile { policy: self, actor, sections, lists: Default::default() }
    }

    /// What the policy adds for this actor, one short phrase each.
    pub fn describe(&self, actor: &Actor) -> Vec<String> {
        let profile = self.profile(actor);
        let mut phrases = Vec::new();
        for NamedSection { name, section, .. } in &profile.sections {
            phrases.extend(section.in_words().iter().map(|phrase| format!("{phrase} by [agents.{name}]")));
        }
        let own = profile.rules().map(|rule| rule.value).filter(|rule| rule.agents.is_some());
        phrases.extend(own.map(|rule| format!("rule {}: {}", rule.id, rule.level)));
        phrases.dedup();
        phrases
    }
}

impl<'a> Profile<'a> {
    pub fn level(&self, id: &str, default: Verdict) -> Level {
        let general = self.policy.layers.iter().map(|layer| (&layer.file.rules, layer.authority));
        let own = self.sections.iter().map(|named| (&named.section.rules, named.authority));
        let mut chosen = None;
        let mut tightened = Grade::Allow;
        let mut floor = Grade::Allow;
        for (levels, authority) in general.chain(own) {
            let Some(level) = level_in(levels, id) else { continue };
            match authority {
                Authority::Full => chosen = Some(level),
                Authority::TightensOnly => tightened = tightened.max(level),
                Authority::Floor => floor = level,
            }
        }
        let grade = chosen.unwrap_or(default.into()).max(tightened).max(floor);
        let passes_with_copy = match grade {
            Grade::Keep => PassesWithCopy::Always,
            // `ask` as a default spares the session's own work, but a person who writes `ask` wants to be asked.
            Grade::Ask if chosen.is_none() && tightened.max(floor) < Grade::Ask => PassesWithCopy::ForOwnWork,
            _ => PassesWithCopy::Never,
        };
        Level {
            verdict: grade.verdict(),
            passes_with_copy,
            is_floor: floor == Grade::Deny,
            floor: floor.verdict(),
        }
    }

    /// The users' rules that apply to the actor.
    pub fn rules(&self) -> impl Iterator<Item = Layered<&'a UserRule>> {
        let actor = self.actor;
        self.policy.layers.iter().flat_map(move |layer @ Layer { file, authority, .. }| {
            let applies = move |rule: &&UserRule| {
                let means = if rule.level.stops() { binds_actor } else { names_actor };
                (rule.level.stops() || *authority == Authority::Full)
                    && rule.agents.as_ref().is_none_or(|agents| agents.iter().any(|name| means(name, actor)))
            };
            file.rule.iter().filter(applies).map(move |value| layer.gives(value))
        })
    }

    pub fn pushable(&self) -> impl Iterator<Item = Layered<&'a String>> {
        let trusted = self.policy.layers.iter().filter(|layer| layer.authority == Authority::Full);
        trusted.flat_map(|layer| layer.file.branches.pushable.iter().map(|name| layer.gives(name)))
    }

    /// The limits on the actor. The tables that may loosen make one limit, each changing what those before it set.
    /// The floor's tables make another. Every other table makes a limit of its own.
    ///
    /// An agent `is_read_only_by_default` if the host or its own definition says so.
    pub fn limits(&self, is_read_only_by_default: bool) -> Vec<Limit<'a>> {
        let mut chosen = Limit {
            read_only: is_read_only_by_default,
            is_declared: is_read_only_by_default,
            ..Limit::default()
        };
        let mut floor = Limit { is_floor: true, ..Limit::default() };
        let mut separate = Vec::new();
        for &NamedSection { name, section, authority, root } in &self.sections {
            let places = section.write.as_ref().map(|places| self.compile(places, root).collect());
            // Only a table that names the agent exactly, like `[agents.Explore]`, can loosen an agent that is
            // read-only by default. `[agents."*"]` cannot, and nothing loosens the agents that it starts.
            let names_exact_type = !is_role(name) && !name.contains('*') && self.actor.bound_by.is_empty();
            let mut own = Limit::default();
            let narrowing = match authority {
                Authority::Full => {
                    chosen.apply(section, places, !is_read_only_by_default || names_exact_type)
                }
                Authority::Floor => floor.apply(section, places, true),
                Authority::TightensOnly => own.apply(section, places, true),
            };
            separate.extend([
                own,
                Limit { write: narrowing, is_floor: authority == Authority::Floor, ..Limit::default() },
            ]);
        }
        let limits = [chosen, floor].into_iter().chain(separate);
        limits.filter(|limit| limit.read_only || limit.write.is_some()).collect()
    }

    /// A path pattern that starts at `root`, or else at the project's root.
    pub fn pattern(&self, text: &str, root: Option<&Path>) -> Option<PathPattern> {
        let home = text.starts_with('~').then(|| system::real_path(&self.policy.home).ok()).flatten();
        PathPattern::new(
            text,
            root.unwrap_or(&self.policy.project),
            home.as_ref().unwrap_or(&self.policy.home),
        )
        .ok()
    }

    fn compile(&self, patterns: &'a Patterns, root: Option<&Path>) -> impl Iterator<Item = PathPattern> {
        patterns.iter().filter_map(move |text| self.pattern(&text.value, root))
    }

    /// The patterns of one list under `[paths]`, from every layer that may add to it.
    pub fn list(&self, list: Listed) -> &[Layered<PathPattern>] {
        self.lists[list as usize].get_or_init(|| {
            let needed = self.authority_needed_for(list);
            let layers =
                self.policy.layers.iter().filter(|layer| needed.is_none_or(|it| it == layer.authority));
            let mut patterns = Vec::new();
            for layer in layers {
                patterns.extend(
                    self.compile(layer.file.list(list), layer.root.as_deref())
                        .map(|pattern| layer.gives(pattern)),
                );
            }
            patterns
        })
    }

    /// Any layer may add to a list that tightens. A list that loosens must not undo a level that the floor sets:
    /// if the floor denies `secret.read`, only the floor's own `not_secret` counts.
    fn authority_needed_for(&self, list: Listed) -> Option<Authority> {
        let group = match list {
            Listed::Secret | Listed::Precious => return None,
            Listed::NotSecret => "secret.",
            Listed::Disposable | Listed::Writable => "loss.",
        };
        let floor = self.policy.layers.iter().filter(|layer| layer.authority == Authority::Floor);
        let mut levels = floor.flat_map(|layer| &layer.file.rules);
        let is_set_by_floor =
            levels.any(|(id, level)| id.starts_with(group) && level.value.verdict().stops());
        Some(if is_set_by_floor { Authority::Floor } else { Authority::Full })
    }

    /// Whether the person has marked the values of a setting or a variable as no secrets.
    pub fn is_public_name(&self, name: &str) -> bool {
        self.marks_as_public().flat_map(|it| &it.public_names).any(|pattern| wildcard(pattern, name))
    }

    pub fn is_public_value(&self, value: &str) -> bool {
        self.marks_as_public().flat_map(|it| &it.public_values).any(|pattern| wildcard(pattern, value))
    }

    /// The layers that may mark a file as no secret may also mark names and values.
    fn marks_as_public(&self) -> impl Iterator<Item = &SecretsSection> {
        let needed = self.authority_needed_for(Listed::NotSecret);
        self.policy
            .layers
            .iter()
            .filter(move |layer| Some(layer.authority) == needed)
            .map(|layer| &layer.file.secrets)
    }

    pub fn lists(&self, list: Listed, path: &Path) -> bool {
        self.list(list).iter().any(|pattern| pattern.value.matches(path))
    }

    /// Whether the system's policy lists a path, so that no other list can take it out.
    pub fn floor_lists(&self, list: Listed, path: &Path) -> bool {
        self.list(list).iter().any(|pattern| pattern.is_floor && pattern.value.matches(path))
    }

    pub fn has_list(&self, list: Listed) -> bool {
        !self.list(list).is_empty()
    }
}

impl AgentSection {
    /// One short phrase for each key that is set, such as "may run npm test".
    fn in_words(&self) -> Vec<String> {
        let listed =
            |entries: Vec<&str>| if entries.is_empty() { "nothing".into() } else { entries.join(", ") };
        let mut phrases = Vec::new();
        match self.profile {
            Some(ProfileKind::ReadOnly) => phrases.push("read-only".into()),
            Some(ProfileKind::Standard) => phrases.push("standard profile".into()),
            None => {}
        }
        phrases.extend((self.checks == Some(true)).then(|| "may run checks".into()));
        if !self.run.is_empty() {
            phrases.push(format!("may run {}", listed(self.run.iter().map(Command::as_str).collect())));
        }
        if let Some(places) = &self.write {
            phrases
                .push(format!("may write {}", listed(places.iter().map(|it| it.value.as_str()).collect())));
        }
        phrases.extend(self.rules.iter().map(|(id, level)| format!("{id} = {level}")));
        phrases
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
