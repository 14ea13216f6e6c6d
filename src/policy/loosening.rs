//! What trusting a project's file would bring into force.

use super::file::{File, Grade, ProfileKind};
use super::{Keep, Listed, OnPass};
use crate::catalogue;
use crate::plumbing::wildcard;
use crate::vocabulary::Verdict;

impl File {
    /// What loosens the built-in defaults, one short phrase each.
    pub fn loosenings(&self) -> Vec<String> {
        let mut phrases = self.levels(true);
        phrases.extend(
            self.on_pass
                .filter(|&it| it != OnPass::Silent)
                .map(|_| "skips the host's prompt for calls that pass".into()),
        );
        let keep = Keep::default().with(&self.keep);
        phrases.extend(
            (keep.at_least(Keep::default()) != keep).then(|| "keeps fewer copies of your work".into()),
        );
        let allowing = self.rule.iter().filter(|rule| rule.level == Verdict::Allow);
        phrases.extend(
            allowing.map(|rule| format!("skips the host's prompt for calls that match the rule {}", rule.id)),
        );
        for rule in self.rule.iter().filter(|rule| rule.level == Verdict::Pass) {
            let commands = rule.commands().iter().map(|it| format!("`{}`", it.as_str()));
            let others = rule.command.is_none().then(|| "the calls that match".into());
            let lifts: String = rule.lifts.iter().map(|id| format!(", even if {id} denies it")).collect();
            phrases.extend(
                commands.chain(others).map(|what| format!("lets {what} pass by the rule {}{lifts}", rule.id)),
            );
        }
        phrases
            .extend((self.secrets.mask == Some(false)).then(|| "shows secrets to the model unmasked".into()));
        let public = self.secrets.public_names.iter().chain(&self.secrets.public_values);
        phrases.extend(public.map(|it| format!("treats {it} as not secret")));
        phrases.extend(self.branches.pushable.iter().map(|name| format!("lets pushes to {name} pass")));
        for (list, meaning) in [
            (Listed::NotSecret, "not secret"),
            (Listed::Disposable, "disposable"),
            (Listed::Writable, "part of the project"),
        ] {
            phrases.extend(self.list(list).iter().map(|pattern| format!("treats {pattern} as {meaning}")));
        }
        for (name, section) in &self.agents {
            let opens = section.profile.map_or(!section.run.is_empty(), |kind| kind == ProfileKind::Standard);
            phrases.extend(opens.then(|| format!("lets {name} do more than read")));
        }
        phrases
    }

    /// What loosens only if the user's policy, or an agent's own default, is stricter. Setting a rule to `ask` is
    /// an example.
    pub fn overrides(&self) -> Vec<String> {
        let mut phrases = self.levels(false);
        phrases.extend((self.remember == Some(true)).then(|| "remembers a yes to a push".into()));
        phrases.extend(self.keep.switches_on().map(|what| format!("keeps copies of {what}")));
        for (name, section) in &self.agents {
            phrases.extend(section.write.iter().flatten().map(|place| format!("lets {name} write {place}")));
            let commands = section.run.iter().filter(|_| section.profile.is_some());
            phrases.extend(commands.map(|command| format!("lets {name} run {}", command.as_str())));
        }
        phrases
    }

    fn levels(&self, below_default: bool) -> Vec<String> {
        let lowers = |id: &str, level| {
            catalogue::all().any(|rule| wildcard(id, rule.id) && level < Grade::from(rule.level))
        };
        let levels = self.rules.iter().chain(self.agents.values().flat_map(|section| &section.rules));
        let levels = levels.map(|(id, level)| (id, level.value));
        let wanted = levels.filter(|&(id, level)| level != Grade::Deny && lowers(id, level) == below_default);
        wanted.map(|(id, level)| format!("sets {id} to {level}")).collect()
    }
}
