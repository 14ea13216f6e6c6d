//! One policy file: its format, and its mistakes with their lines.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::command::{Command, Commands};
use super::expression::Expression;
use super::keep::KeepSection;
use super::located::Located;
use super::{salvage, wording};
use crate::catalogue::{self, Group};
use crate::plumbing::{text, wildcard};
use crate::vocabulary::{PathPattern, Verdict};

const VERSION: u32 = 1;

/// What happens to a call that no rule stops, from the strictest to the loosest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum OnPass {
    #[default]
    Silent,
    AllowReads,
    Allow,
}

/// What an ask becomes for a main agent that nobody watches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Headless {
    #[default]
    Defer,
    Deny,
}

/// How a subagent's ask reaches a person who attends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum SubagentApproval {
    #[default]
    Prompt,
    Relay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ProfileKind {
    ReadOnly,
    Standard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    Read,
    Write,
}

/// What a policy can set a rule to, from the loosest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    #[cfg_attr(test, schemars(skip))]
    Allow,
    Pass,
    /// Passes what a whole copy covers, and asks otherwise.
    Keep,
    Ask,
    Deny,
}

impl Grade {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Allow => Verdict::Allow,
            Self::Pass => Verdict::Pass,
            Self::Keep | Self::Ask => Verdict::Ask,
            Self::Deny => Verdict::Deny,
        }
    }
}

impl From<Verdict> for Grade {
    fn from(verdict: Verdict) -> Self {
        [Self::Allow, Self::Pass, Self::Ask]
            .into_iter()
            .find(|it| it.verdict() == verdict)
            .unwrap_or(Self::Deny)
    }
}

impl std::fmt::Display for Grade {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if *self == Self::Keep { f.pad("keep") } else { self.verdict().fmt(f) }
    }
}

pub type Levels = BTreeMap<String, Located<Grade>>;
pub type Patterns = Vec<Located<String>>;

#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct File {
    /// The version of this format.
    #[cfg_attr(test, schemars(extend("const" = VERSION)))]
    version: Option<Located<u32>>,
    /// The oldest sekisho that may read this file. With an older one, every call asks.
    min_version: Option<Located<String>>,
    pub on_pass: Option<OnPass>,
    pub headless: Option<Headless>,
    pub subagent_approval: Option<SubagentApproval>,
    /// Whether a yes to a push covers later pushes to that branch in that session.
    pub remember: Option<bool>,
    /// A shell command that gets each new request as JSON on standard input. A project's file cannot set it.
    pub notify: Option<String>,
    /// The level of a rule, or of a group such as `outward.*`.
    pub rules: Levels,
    pub paths: Paths,
    pub secrets: SecretsSection,
    pub branches: Branches,
    pub keep: KeepSection,
    pub rule: Vec<UserRule>,
    /// By `main`, `subagent`, or a type, in which `*` stands for any text.
    pub agents: BTreeMap<String, AgentSection>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Paths {
    /// More files that must not be shown, copied out or committed.
    pub secret: Patterns,
    /// Files that only look like secrets.
    pub not_secret: Patterns,
    /// More files that must not be deleted or overwritten unasked.
    pub precious: Patterns,
    /// Files that may always be deleted.
    pub disposable: Patterns,
    /// More places that count as the project.
    pub writable: Patterns,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SecretsSection {
    /// Whether the secrets in a call's result are hidden from the model.
    pub mask: Option<bool>,
    /// Settings and variables whose values are no secrets. A `*` stands for any text.
    pub public_names: Vec<String>,
    /// Values that are no secrets. A `*` stands for any text.
    pub public_values: Vec<String>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Branches {
    /// Plain pushes that land on these branches pass. A `*` never matches the default branch.
    pub pushable: Vec<String>,
}

#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct UserRule {
    /// Names the rule in refusals and in the log.
    pub id: Located<String>,
    /// A simple command, in which `*` stands for any text, or a list of them.
    pub command: Option<Commands>,
    /// Searched for in each simple command.
    pub regex: Option<Located<Expression>>,
    /// A tool's name, in which `*` stands for any text.
    pub tool: Option<String>,
    /// A glob over the files that the call reads or changes.
    pub path: Option<Located<String>>,
    /// Narrows `path` to reads or to changes.
    pub access: Option<Access>,
    pub level: Verdict,
    /// The denials that a pass rule overrides too, by rule or group.
    #[serde(default)]
    pub lifts: Vec<Located<String>>,
    /// `main`, `subagent`, or types. Without it the rule is for all.
    pub agents: Option<Vec<String>>,
    /// Why the call is stopped.
    pub reason: Option<String>,
    /// What the agent should do in place of the call.
    pub instead: Option<String>,
    /// Calls that must match the rule.
    #[serde(default, rename = "match")]
    pub matches: Vec<String>,
    /// Calls that must not match the rule.
    #[serde(default)]
    pub no_match: Vec<String>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct AgentSection {
    /// A read-only agent may do only what is proved free of side effects.
    pub profile: Option<ProfileKind>,
    /// What it may run beyond reads.
    pub run: Vec<Command>,
    /// The only places where it may write, besides temp folders.
    pub write: Option<Patterns>,
    pub rules: Levels,
}

/// Where in the text a mistake is, and what to tell the person.
type Mistake = (Range<usize>, String);

impl File {
    /// Parses a policy. An error names the file and the line. A text that `is_checked` has been read without a
    /// mistake before, and is not checked again.
    pub fn parse(source: &str, path: &Path, is_checked: bool) -> Result<Self, String> {
        let read = toml::from_str::<Self>(source).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            (span.clone(), wording::with_spelling(error.message(), source.get(span).unwrap_or_default()))
        });
        let checked = read.and_then(|file| if is_checked { Ok(file) } else { file.check().map(|()| file) });
        checked.map_err(|(span, message)| {
            if let Some(least) = salvage::needs_later(source) {
                let path = path.display();
                let own = env!("CARGO_PKG_VERSION");
                return text::line(
                    &format!("{path} needs sekisho {least} or later, and this is {own}; update sekisho"),
                    400,
                );
            }
            let line = source.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
            let message = wording::misplaced(source, line).unwrap_or(message);
            text::line(&format!("{}:{line}: {message}", path.display()), 400)
        })
    }

    pub(super) fn check(&self) -> Result<(), Mistake> {
        if let Some(least) =
            self.min_version.as_ref().filter(|it| salvage::is_later(&it.value) != Some(false))
        {
            return Err((least.span.clone(), "`min_version` must be a version, such as \"0.2.0\"".into()));
        }
        if let Some(version) = self.version.as_ref().filter(|version| version.value != VERSION) {
            return Err((
                version.span.clone(),
                format!("this sekisho reads version {VERSION} of the policy format, not {version}"),
            ));
        }
        let Paths { secret, not_secret, precious, disposable, writable } = &self.paths;
        let lists = [secret, not_secret, precious, disposable, writable]
            .into_iter()
            .chain(self.agents.values().flat_map(|it| &it.write));
        for pattern in lists.flatten().chain(self.rule.iter().flat_map(|rule| &rule.path)) {
            PathPattern::new(&pattern.value, Path::new("/"), Path::new("/"))
                .map_err(|error| (pattern.span.clone(), error.to_string()))?;
        }
        for (id, level) in self.rules.iter().chain(self.agents.values().flat_map(|section| &section.rules)) {
            self.check_level(id, level.value).map_err(|message| (level.span.clone(), message))?;
        }
        for (index, rule) in self.rule.iter().enumerate() {
            rule.check(&self.rule[..index])
                .map_err(|message| (rule.id.span.clone(), format!("rule `{}` {message}", rule.id)))?;
            for id in &rule.lifts {
                check_lift(&id.value, self.rule.iter()).map_err(|message| (id.span.clone(), message))?;
            }
            if let Some(regex) = &rule.regex {
                regex.value.check().map_err(|message| (regex.span.clone(), message))?;
            }
        }
        Ok(())
    }

    fn check_level(&self, id: &str, level: Grade) -> Result<(), String> {
        check_id(id, self.rule.iter())?;
        match level {
            Grade::Keep if !id.starts_with("loss.") => {
                Err(format!("`{id}` cannot be set to keep; that level is only for `loss` rules"))
            }
            Grade::Allow => {
                Err(format!("`{id}` can be pass, ask or deny; to allow a command, write a [[rule]]"))
            }
            Grade::Pass | Grade::Ask
                if id.starts_with("unreadable.") && id != catalogue::unreadable::POLICY.id =>
            {
                Err(format!("`{id}` cannot be lowered: a call that could not be checked must not run"))
            }
            _ => Ok(()),
        }
    }
}

fn check_id<'a>(id: &str, own: impl Iterator<Item = &'a UserRule>) -> Result<(), String> {
    let groups = catalogue::all().map(|rule| format!("{}.*", rule.prefix()));
    let own = own.map(|rule| rule.id.value.clone());
    let known: Vec<String> =
        catalogue::all().map(|rule| rule.id.to_owned()).chain(groups).chain(own).collect();
    if known.iter().any(|it| it == id) {
        return Ok(());
    }
    Err(format!("there is no rule `{id}`{}", text::suggestion(id, known.iter().map(String::as_str))))
}

/// Checks an entry of `lifts`, which may also name one of the user's `own` rules.
pub fn check_lift<'a>(id: &str, own: impl Iterator<Item = &'a UserRule>) -> Result<(), String> {
    if catalogue::all().any(|rule| wildcard(id, rule.id) && !Group::of(rule.id).is_overridable()) {
        return Err(format!("`{id}` cannot be overridden, so take it out of `lifts`"));
    }
    check_id(id, own)
}

impl UserRule {
    pub fn commands(&self) -> &[Command] {
        self.command.as_ref().map_or(&[], |commands| &commands.0)
    }

    fn check(&self, earlier: &[Self]) -> Result<(), &'static str> {
        let id = &self.id.value;
        let is_forbidden = |sign: char| sign.is_whitespace() || sign.is_control() || "[]*".contains(sign);
        let is_in_group =
            |rule: &catalogue::Rule| id.strip_prefix(rule.prefix()).is_some_and(|rest| rest.starts_with('.'));
        let has_condition =
            self.command.is_some() || self.regex.is_some() || self.tool.is_some() || self.path.is_some();
        if id.is_empty() || id.contains(is_forbidden) {
            Err("needs an id without spaces, brackets or `*`")
        } else if earlier.iter().any(|rule| rule.id.value == *id) {
            Err("is defined twice")
        } else if catalogue::all().any(is_in_group) {
            Err("has an id in a built-in group; to change a built-in rule, set its level under [rules]")
        } else if !has_condition {
            Err("needs a `command`, `regex`, `tool` or `path`")
        } else if self.access.is_some() && self.path.is_none() {
            Err("has `access` but no `path`")
        } else if self.command.is_some() && self.commands().is_empty() {
            Err("has an empty list for `command`")
        } else if !self.lifts.is_empty() && self.level != Verdict::Pass {
            Err("has `lifts`, which works only with level = \"pass\"")
        } else {
            Ok(())
        }
    }
}
