//! Answers at the host's own prompt. A host does not report them, but a call that it was told to ask about
//! and that has then run was given a yes. That is logged, and a yes to a push is remembered for the session.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::survey::{address, each_effect};
use crate::approval::{Book, Store};
use crate::catalogue::outward;
use crate::host::{Can, Host, Incoming};
use crate::log::{self, Entry};
use crate::plumbing::{Machine, text, time::Time};
use crate::rules::Case;
use crate::stakes::{Landing, RemoteRef, Stakes};
use crate::vocabulary::{Effect, Force, GitChange, Hazard, Judgement, Push, Target, Verdict};
use crate::workspace::store_of;

pub const RULE: &str = outward::PUSH.id;

/// A session can be resumed weeks later, when its yes is long forgotten by the person who gave it.
const LIFE: Duration = Duration::from_secs(86_400);
const OPEN_QUESTIONS: usize = 20;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Answers {
    /// Those that are open, or were answered with no.
    questions: Vec<Question>,
    yeses: Vec<Yes>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Question {
    session: String,
    call: String,
    branches: Vec<Branch>,
    entry: Entry,
    /// The way out, until the main agent has been told of it.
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

impl Book for Answers {
    const FILE: &str = "answers.json";

    fn clear_old(&mut self, now: Time) {
        self.questions.drain(..self.questions.len().saturating_sub(OPEN_QUESTIONS));
        self.questions.retain(|question| now < question.entry.time.plus(LIFE));
        self.yeses.retain(|yes| now < yes.at.plus(LIFE));
    }
}

/// All the pushes of a call, each with its branch if a yes to it can be remembered.
pub struct Pushes(Vec<Option<Branch>>);

impl Pushes {
    pub fn of(cases: &[Case]) -> Self {
        let mut pushes = Vec::new();
        let forgets = |Case { profile, .. }: &Case| {
            profile.policy.forgets || profile.level(RULE, outward::PUSH.level).floor.stops()
        };
        if cases.iter().any(forgets) {
            return Self(pushes);
        }
        each_effect(cases, |stakes, effect| match effect {
            Effect::Git { folder, change: GitChange::Push(push) } => {
                pushes.push(branch(stakes, folder, push))
            }
            Effect::Hazard(Hazard::Push, _) => pushes.push(None),
            _ => {}
        });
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
    let address = address(&*stakes.workspace.git_in(&checkout)?, &remote).ok()?;
    let key = text::digest(json!([store_of(&checkout).to_string_lossy(), address, name]).to_string());
    let with_lease = push.force == Force::Lease;
    (push.force != Force::Blind).then(|| Branch { name: format!("{remote}/{name}"), key, with_lease })
}

fn session_key(host: Host, id: &str) -> String {
    format!("{} {id}", host.word())
}

fn session_of(incoming: &Incoming) -> Option<String> {
    Some(session_key(incoming.host, incoming.session.id.as_ref().filter(|id| !id.is_empty())?))
}

/// Another hook can change a call between the question and the run.
fn call_of(incoming: &Incoming) -> Option<String> {
    let id = Some(incoming.session.call_id.as_ref()?).filter(|_| incoming.host.can(Can::PairCalls));
    Some(text::digest(json!([id, incoming.call.summary()]).to_string()))
}

/// Drops the asks about pushing, if the person has said yes to every branch that the call pushes to.
pub fn recall(incoming: &Incoming, cases: &[Case], judgement: &mut Judgement, machine: &Machine) {
    if judgement.verdict != Verdict::Ask || !judgement.rules().contains(&RULE) {
        return;
    }
    let (session, yeses) =
        (session_of(incoming), Store::<Answers>::on(machine).read().unwrap_or_default().yeses);
    let is_covered = |wanted: &&Branch| {
        let mut given = yeses.iter().filter(|yes| Some(&yes.session) == session.as_ref());
        given.any(|Yes { branch, .. }| branch.key == wanted.key && branch.with_lease >= wanted.with_lease)
    };
    if Pushes::of(cases).all().is_some_and(|all| all.iter().all(is_covered)) {
        let mut findings = judgement.findings.iter();
        judgement.remedies.retain(|_| findings.next().is_some_and(|finding| finding.rule != RULE));
        judgement.findings.retain(|finding| finding.rule != RULE);
        if judgement.findings.is_empty() {
            judgement.lift();
        }
    }
}

/// Notes a question. Until it gets a yes it counts as a no, which ends an earlier yes to its branches.
pub fn asked(incoming: &Incoming, judgement: &Judgement, pushes: Pushes, entry: Entry, machine: &Machine) {
    let (Some(session), Some(call)) = (session_of(incoming), call_of(incoming)) else { return };
    // The person has agreed to a push only if they were asked about one.
    let branches = pushes.0.into_iter().flatten().filter(|_| judgement.rules().contains(&RULE)).collect();
    let first = judgement.findings.first().filter(|_| !incoming.actor.is_subagent());
    let question = Question { session, call, branches, entry, advice: first.map(|it| it.instead.clone()) };
    let _ = Store::<Answers>::on(machine).update(|answers| {
        let is_in_question = |yes: &Yes| question.branches.iter().any(|branch| branch.key == yes.branch.key);
        answers.yeses.retain(|yes| yes.session != question.session || !is_in_question(yes));
        answers.questions.retain(|it| (&it.session, &it.call) != (&question.session, &question.call));
        answers.questions.push(question.clone());
    });
}

/// Takes the end of a call for a yes, if the host was told to ask about it.
pub fn has_run(incoming: &Incoming, machine: &Machine) {
    let store = Store::<Answers>::on(machine);
    let answered = store.update(|Answers { questions, yeses }| {
        let is_ours = |it: &Question| {
            Some(&it.session) == session_of(incoming).as_ref() && Some(&it.call) == call_of(incoming).as_ref()
        };
        let Question { session, branches, entry, .. } = questions.remove(questions.iter().position(is_ours)?);
        yeses.extend(branches.into_iter().map(|branch| Yes {
            session: session.clone(),
            branch,
            at: store.now,
        }));
        Some(entry)
    });
    if let Ok(Some(entry)) = answered {
        log::append(&entry.approved(store.now), machine);
    }
}

/// The way out for each call that is not known to have run, once. A host reports the end of only some tools.
pub fn advice(host: Host, session: &str, machine: &Machine) -> Option<String> {
    let tell = |Question { entry, advice, .. }: &mut Question| {
        let (call, advice) = (text::line(entry.call.as_ref()?, 100), advice.take()?);
        Some(format!("sekisho: if the user refused `{call}` and does not say how to go on, {advice}"))
    };
    let session = session_key(host, session);
    let lines = Store::<Answers>::on(machine).update(|answers| {
        Vec::from_iter(answers.questions.iter_mut().filter(|it| it.session == session).filter_map(tell))
    });
    Some(lines.ok()?.join("\n")).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::typed;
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
            guard::consider(&push, &Policy::load(&machine, None), &machine, |mut judgement, cases| {
                recall(&push, cases, &mut judgement, &machine);
                let entry = Entry::new(None, push.host, &judgement, &crate::host::answer::Answer::Pass, None);
                asked(&push, &judgement, Pushes::of(cases), entry, &machine);
                has_run(&push, &machine);
                judgement.verdict
            })
        };
        assert_eq!([(); 2].map(|()| attempt_and_say_yes()), [Verdict::Ask, Verdict::Pass]);
        std::fs::create_dir_all(machine.system_policy.parent().unwrap()).unwrap();
        std::fs::write(&machine.system_policy, "rules.'outward.push' = 'ask'").unwrap();
        assert_eq!([(); 2].map(|()| attempt_and_say_yes()), [Verdict::Ask, Verdict::Ask]);
    }
}
