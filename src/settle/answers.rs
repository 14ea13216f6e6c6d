//! Answers at the host's own prompt. A host does not report them, but a call that it was told to ask about
//! and that has then run was given a yes. That is logged, and a yes to a push is remembered for the session.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::approval::{LedgerFile, StoredLedger};
use crate::catalogue::outward;
use crate::host::{Can, Incoming};
use crate::log::{self, Entry};
use crate::plumbing::{Machine, text, time::Time};
use crate::rules::{Case, Cases};
use crate::stakes::{Landing, RemoteRef, Stakes};
use crate::vocabulary::{Effect, Force, GitChange, Hazard, Judgement, Push, Target, Verdict};
use crate::workspace::store_of;

pub const RULE: &str = outward::PUSH.id;

/// A session can be resumed weeks later, when its yes is long forgotten by the person who gave it.
const LIFE: Duration = Duration::from_secs(86_400);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Answers {
    /// Those that version 0.2.0 has left open. New ones go into the journal.
    questions: Vec<Question>,
    yeses: Vec<Yes>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Question {
    session: String,
    /// Only a question of version 0.2.0 has this: a digest of the call's id and its words.
    call: String,
    branches: Vec<Branch>,
    entry: Entry,
    /// The way out, for the main agent.
    advice: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Yes {
    session: String,
    branch: Branch,
    at: Time,
}

/// A branch on a remote, and how it is pushed to.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Branch {
    /// Such as `origin/feature`.
    name: String,
    /// Equal only for the same repository, the same address and the same branch.
    key: String,
    with_lease: bool,
}

impl StoredLedger for Answers {
    const FILE: &str = "answers.json";

    fn clear_old(&mut self, now: Time) {
        self.questions.retain(|question| now < question.entry.time.plus(LIFE));
        self.yeses.retain(|yes| now < yes.at.plus(LIFE));
    }
}

/// All the pushes of a call, each with its branch if a yes to it can be remembered.
pub struct Pushes(Vec<Option<Branch>>);

impl Pushes {
    pub fn of(cases: &Cases) -> Self {
        let mut pushes = Vec::new();
        let forgets = |Case { profile, .. }: &Case| {
            profile.policy.forgets || profile.level(RULE, outward::PUSH.level).floor.stops()
        };
        if cases.iter().any(forgets) {
            return Self(pushes);
        }
        for (_, stakes, effect) in cases.iter().flat_map(Case::effects) {
            match effect {
                Effect::Git { folder, change: GitChange::Push(push) } => {
                    pushes.push(branch(&stakes, folder, push))
                }
                Effect::Hazard(Hazard::Push, _) => pushes.push(None),
                _ => {}
            }
        }
        pushes.dedup();
        Self(pushes)
    }

    /// Nothing unless a yes to each of them can be remembered.
    fn all(&self) -> Option<Vec<&Branch>> {
        self.0.iter().map(Option::as_ref).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    }

    /// The branches that a yes would be remembered for, in words.
    pub fn names(&self) -> Option<String> {
        let names = Vec::from_iter(self.0.iter().flatten().map(|branch| text::line(&branch.name, 100)));
        (!names.is_empty()).then(|| names.join(" and "))
    }
}

fn branch(stakes: &Stakes, folder: &Target, push: &Push) -> Option<Branch> {
    let Landing { checkout, remote, on, .. } = stakes.landing(folder, push).ok()?;
    let RemoteRef::Branch { name, is_default: false } = on else { return None };
    let address = stakes.workspace.git_in(&checkout)?.address_of(&remote).ok()?;
    let key = text::digest(json!([store_of(&checkout).to_string_lossy(), address, name]).to_string());
    let with_lease = push.force == Force::Lease;
    (push.force != Force::Blind).then(|| Branch { name: format!("{remote}/{name}"), key, with_lease })
}

fn session_of(incoming: &Incoming) -> Option<String> {
    Some(format!("{} {}", incoming.host.word(), incoming.session.id.as_ref().filter(|id| !id.is_empty())?))
}

/// The judgement without its asks about pushing, if the person has said yes to every branch that the call pushes to.
pub fn without_remembered_pushes(
    judgement: &Judgement,
    incoming: &Incoming,
    cases: &Cases,
    machine: &Machine,
) -> Judgement {
    let mut judgement = judgement.clone();
    if judgement.verdict != Verdict::Ask || !judgement.rules().contains(&RULE) {
        return judgement;
    }
    let session = session_of(incoming);
    let yeses = LedgerFile::<Answers>::on(machine).read().unwrap_or_default().yeses;
    let is_covered = |wanted: &&Branch| {
        let mut given = yeses.iter().filter(|yes| Some(&yes.session) == session.as_ref());
        given.any(|Yes { branch, .. }| branch.key == wanted.key && branch.with_lease >= wanted.with_lease)
    };
    if Pushes::of(cases).all().is_some_and(|all| all.iter().all(is_covered)) {
        let mut findings = judgement.findings.iter();
        judgement.remedies.retain(|_| findings.next().is_some_and(|finding| finding.rule != RULE));
        judgement.findings.retain(|finding| finding.rule != RULE);
    }
    if judgement.findings.is_empty() { judgement.passed() } else { judgement }
}

/// Gives a question as the journal keeps it. Until it gets a yes it counts as a no, which ends an earlier yes
/// to its branches.
pub fn asked(
    incoming: &Incoming,
    judgement: &Judgement,
    pushes: Pushes,
    entry: Entry,
    machine: &Machine,
) -> Option<String> {
    let session = session_of(incoming).filter(|_| incoming.session.call_id.is_some())?;
    // The person has agreed to a push only if they were asked about one.
    let branches =
        Vec::from_iter(pushes.0.into_iter().flatten().filter(|_| judgement.rules().contains(&RULE)));
    if !branches.is_empty() {
        let is_in_question =
            |yes: &Yes| yes.session == session && branches.iter().any(|it| it.key == yes.branch.key);
        let _ = LedgerFile::<Answers>::on(machine)
            .update(|answers| answers.yeses.retain(|yes| !is_in_question(yes)));
    }
    let advice =
        judgement.findings.first().filter(|_| !incoming.actor.is_subagent()).map(|it| it.instead.clone());
    serde_json::to_string(&Question { session, call: String::new(), branches, entry, advice }).ok()
}

/// Takes the end of a call for a yes to its question.
pub fn approve(question: &str, machine: &Machine) {
    if let Ok(question) = serde_json::from_str(question) {
        note_yes(question, machine);
    }
}

fn note_yes(Question { session, branches, entry, .. }: Question, machine: &Machine) {
    let store = LedgerFile::<Answers>::on(machine);
    let yes = |branch: &Branch| Yes { session: session.clone(), branch: branch.clone(), at: store.now };
    let _ = store.update(|answers| answers.yeses.extend(branches.iter().map(yes)));
    log::append(&entry.approved(store.now), machine);
}

/// The same for a question that version 0.2.0 has left open in `answers.json`.
pub fn approve_stored_question(incoming: &Incoming, machine: &Machine) {
    let answered = LedgerFile::<Answers>::on(machine).update(|Answers { questions, .. }| {
        let id = incoming.session.call_id.as_ref().filter(|_| incoming.host.can(Can::PairCalls));
        let is_ours = |it: &Question| {
            Some(&it.session) == session_of(incoming).as_ref()
                && it.call == text::digest(json!([id, incoming.call.summary()]).to_string())
        };
        Some(questions.remove(questions.iter().position(is_ours)?))
    });
    answered.into_iter().flatten().for_each(|question| note_yes(question, machine));
}

/// The way out for the agent, if the person has refused this question.
pub fn advice(question: &str) -> Option<String> {
    let Question { entry, advice, .. } = serde_json::from_str(question).ok()?;
    Some(format!(
        "if the user refused `{}` and does not say how to go on, {}",
        text::line(&entry.call?, 100),
        advice?
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::{Host, typed};
    use crate::{guard, policy::Policy};

    #[test]
    fn no_yes_lifts_what_the_systems_policy_asks_about() {
        let home = tempfile::tempdir().unwrap();
        let machine = Machine::at(&home.path().canonicalize().unwrap());
        let project = machine.home.join("shop");
        let mut git = std::process::Command::new("git");
        assert!(
            git.env("HOME", &machine.home)
                .args(["init", "-qb", "cart"])
                .arg(&project)
                .status()
                .unwrap()
                .success()
        );
        let mut push = typed::call(Host::default(), "git push", None, Default::default(), &machine).unwrap();
        (push.call.cwd, push.session.start) = (Some(project.clone()), Some(project));
        (push.session.id, push.session.call_id) = (Some("session".into()), Some("call".into()));
        let attempt_and_say_yes = || {
            let policy = Policy::load(&machine, None);
            let traced = guard::TracedCall::new(&push, &policy, &machine);
            let (judgement, cases) = traced.judge();
            let judgement = without_remembered_pushes(&judgement, &push, &cases, &machine);
            let entry = Entry::new(None, push.host, &judgement, &crate::host::answer::Answer::Pass, None);
            approve(&asked(&push, &judgement, Pushes::of(&cases), entry, &machine).unwrap(), &machine);
            judgement.verdict
        };
        assert_eq!([(); 2].map(|()| attempt_and_say_yes()), [Verdict::Ask, Verdict::Pass]);
        std::fs::create_dir_all(machine.system_policy.parent().unwrap()).unwrap();
        std::fs::write(&machine.system_policy, "rules.'outward.push' = 'ask'").unwrap();
        assert_eq!([(); 2].map(|()| attempt_and_say_yes()), [Verdict::Ask, Verdict::Ask]);
    }
}
