//! After a call: notes the person's yes, takes the second snapshot, and tells of work that the call has destroyed.

use super::{Site, answers, call_key, commits, reviewers, warnings};
use crate::copies::{self, Recorder};
use crate::host::{Can, Host, Incoming, Session};
use crate::log;
use crate::plumbing::Machine;
use crate::policy::Policy;
use crate::store::{Answered, CallKey, Ending, Entry, Record, Running, Store};

/// Nothing for a call that has only read. Else the notice, if there is one.
pub fn after_call(incoming: &Incoming, policy: &Policy, machine: &Machine) -> Option<Option<String>> {
    let store = Store::new(machine);
    let key = call_key(incoming);
    let Some((running, mut claim)) =
        store.claim_if_running(&key).and_then(|claim| Some((claim.running?, claim)))
    else {
        answers::approve_stored_question(incoming, machine);
        return None;
    };
    let question = question_about(&key, &running, &store);
    // Another hook may have rewritten the command, and then the person has not agreed to this one.
    let is_as_asked =
        |it: &&Answered| !incoming.host.can(Can::PairCalls) || Some(&it.attempt) == key.attempt.as_ref();
    if let Some(question) = question.as_ref().filter(is_as_asked).and_then(|it| it.question.as_ref()) {
        answers::approve(question, machine);
        let _ = store.append(key.session, Entry::Approved(key.call.clone()));
    }
    let Some(id) = running.id else {
        claim.end();
        return None;
    };

    let Incoming { host, session, .. } = incoming;
    let site = Site::of_call(incoming, policy, &store, machine);
    let ending = if question.is_some() { Ending::AfterQuestion } else { Ending::Reported };
    let notice = site.record(|recorder| match recorder.finish(&running, ending, None) {
        Ok(record) => {
            let record = record?;
            let losses = tell_of_losses(&record, recorder, *host, session);
            let changes = reviewers::tell_of_changes(&record, incoming, recorder);
            let secrets = commits::tell_of_secrets(&record, recorder);
            [losses, changes, secrets].into_iter().flatten().reduce(|all, next| format!("{all}\n{next}"))
        }
        Err(error) => Some(format!(
            "what this call changed could not be noted: {error}. If something is missing, try: sekisho restore {id}"
        )),
    });
    claim.end();
    Some(notice)
}

/// The question that the host was told to ask about a call, unless its yes has been noted already.
fn question_about(key: &CallKey, running: &Running, store: &Store) -> Option<Answered> {
    let mut lines = store.lines().take_while(|line| line.number >= running.first_line);
    lines.find_map(|line| match line.entry {
        Entry::Approved(call) if call == key.call && line.session == key.session => Some(None),
        Entry::Answered(it) if it.call == key.call && line.session == key.session => {
            it.question.is_some().then_some(Some(it))
        }
        _ => None,
    })?
}

/// Logs what a call has destroyed without naming it, and gives that in words.
pub(super) fn tell_of_losses(
    record: &Record,
    recorder: Recorder,
    host: Host,
    session: &Session,
) -> Option<String> {
    let workspace = recorder.worth.workspace;
    let is_first_word_on =
        |topic: &str| warnings::is_first_word_on(topic, recorder.session, workspace.machine());
    let notice = copies::notice(record, recorder.store, workspace, &is_first_word_on)?;
    log::append(&log::Entry::loss(host, session, record, &notice.replace('\n', " ")), workspace.machine());
    Some(notice)
}
