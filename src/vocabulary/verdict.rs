//! What judging a call ends in: findings, and the verdict of the strictest.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Ordered from the loosest to the strictest.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Runs without the host's own prompt.
    Allow,
    /// Left to the host's own permission flow.
    Pass,
    Ask,
    Deny,
}

impl Verdict {
    pub fn stops(self) -> bool {
        self >= Self::Ask
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Allow => "allow",
            Self::Pass => "pass",
            Self::Ask => "ask",
            Self::Deny => "deny",
        })
    }
}

/// A rule that a call matches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub level: Verdict,
    /// The command or redirection in the call that matches the rule.
    pub piece: String,
    /// Where in the command that piece, or the command that leads to it, stands.
    pub span: Option<Range<usize>>,
    /// A whole clause that names the piece: "`git push` would publish commits".
    pub reason: String,
    /// What the model should do in place of the call.
    pub instead: String,
    /// Whether a person may let the call through once although it is denied.
    pub overridable: bool,
}

/// The narrowest change to the policy that would let a finding pass. If the finding is a denial, `lifts` names its
/// rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Remedy {
    Push { branch: String },
    Pass { command: String, lifts: Option<String> },
    File { tool: String, path: String, lifts: Option<String> },
    Run { agent: String, command: String },
}

/// Which files a copy must hold for a call to pass without being asked about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cover {
    /// No copy would be enough.
    None,
    /// The copy must hold all of these. Those in `own` must also have been made by the same session.
    Files { kept: Vec<PathBuf>, own: Vec<PathBuf> },
}

impl Cover {
    /// What a call needs that asks about nothing.
    pub fn nothing() -> Self {
        Self::Files { kept: Vec::new(), own: Vec::new() }
    }

    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Files { mut kept, mut own }, Self::Files { kept: more_kept, own: more_own }) => {
                kept.extend(more_kept);
                own.extend(more_own);
                Self::Files { kept, own }
            }
            _ => Self::None,
        }
    }
}

#[must_use]
#[derive(Clone, Debug)]
pub struct Judgement {
    pub cover: Cover,
    pub verdict: Verdict,
    /// The findings that ask or deny, the strictest first.
    pub findings: Vec<Finding>,
    /// One for each finding, if each has one.
    pub remedies: Vec<Remedy>,
    /// What the person should be told whatever the verdict, such as a mistake in a policy.
    pub notices: Vec<String>,
}

impl Judgement {
    /// The judgement of a call that matches no rule.
    pub fn pass() -> Self {
        Self {
            cover: Cover::nothing(),
            verdict: Verdict::Pass,
            findings: Vec::new(),
            remedies: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// The refusal of a call that could not be judged.
    pub fn unreadable(rule: &str, reason: String, instead: &str) -> Self {
        let finding = Finding {
            rule: rule.into(),
            level: Verdict::Deny,
            piece: String::new(),
            span: None,
            reason,
            instead: instead.into(),
            overridable: false,
        };
        Self {
            cover: Cover::None,
            verdict: Verdict::Deny,
            findings: vec![finding],
            remedies: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// The judgement of the same call once nothing is left to ask about, as when a copy covers it all.
    pub fn passed(&self) -> Self {
        Self { verdict: Verdict::Pass, findings: Vec::new(), remedies: Vec::new(), ..self.clone() }
    }

    /// Takes in the findings of a further look at the call. No copy makes up for those.
    pub fn add(&mut self, mut other: Self) {
        let Some(strictest) = other.findings.iter().map(|finding| finding.level).max() else { return };
        let has_remedies = |it: &Self| it.remedies.len() == it.findings.len();
        let keeps_remedies = has_remedies(self) && has_remedies(&other);
        if strictest > self.verdict {
            std::mem::swap(&mut self.findings, &mut other.findings);
            std::mem::swap(&mut self.remedies, &mut other.remedies);
        }
        self.findings.append(&mut other.findings);
        self.remedies.append(&mut other.remedies);
        self.remedies.retain(|_| keeps_remedies);
        self.verdict = self.verdict.max(strictest);
        self.cover = Cover::None;
    }

    /// Each rule that the call matches, once, the strictest first.
    pub fn rules(&self) -> Vec<&str> {
        let mut rules = Vec::new();
        for finding in &self.findings {
            if !rules.contains(&finding.rule.as_str()) {
                rules.push(&finding.rule);
            }
        }
        rules
    }

    /// The few lines that the model acts on.
    pub fn reason(&self) -> String {
        let advice = self.findings.first().map(|first| format!("\nInstead: {}", first.instead));
        self.grounds() + &advice.unwrap_or_default()
    }

    /// Why the call is stopped, without the advice.
    pub fn grounds(&self) -> String {
        const SHOWN: usize = 3;
        let Some((first, rest)) = self.findings.split_first() else {
            return "sekisho: allowed by policy".into();
        };
        let mut lines = vec![format!("sekisho: {} [{}]", first.reason, first.rule)];
        lines.extend(rest.iter().take(SHOWN).map(|other| format!("Also: {} [{}]", other.reason, other.rule)));
        if rest.len() > SHOWN {
            lines.push(format!("Also: {} more findings.", rest.len() - SHOWN));
        }
        lines.join("\n")
    }
}
