//! The work of other sessions that are in the middle of a turn in the same checkout.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::plumbing::{map_of, text, time::milliseconds};
use crate::rules::{Case, Cases};
use crate::store::{Entry, Past, SessionKey, Store};
use crate::vocabulary::Judgement;

/// In milliseconds. A turn that has been silent for this long was probably killed, or waits for the person.
const LONG_SILENCE: u64 = 15 * 60_000;

/// The stop for a call that would stash, discard or switch away what another session is working on.
pub fn objection_of_other_sessions(cases: &Cases, store: &Store, own: SessionKey) -> Option<Judgement> {
    if !own.is_named() || !cases.iter().any(Case::may_disturb_others) {
        return None;
    }
    let others = sessions_in_a_turn(store).into_iter().filter(|it| it.is_named() && *it != own);
    let files = map_of(others.flat_map(|session| files_of_open_turn(store, session)));
    let mut stops = cases.iter().filter(|_| !files.is_empty()).map(|case| case.judge_others_work(&files));
    stops.find(|it| it.verdict.stops())
}

/// The sessions whose latest word is that a turn goes on. Only for these is the journal read further back.
fn sessions_in_a_turn(store: &Store) -> Vec<SessionKey> {
    let now = milliseconds(SystemTime::now());
    let mut is_in_turn = BTreeMap::new();
    for line in store.lines().take_while(|line| line.time + LONG_SILENCE >= now) {
        let goes_on = match &line.entry {
            Entry::Began(began) => began.turn.is_some(),
            Entry::TurnResumed => true,
            Entry::TurnEnded => false,
            _ => continue,
        };
        is_in_turn.entry(line.session).or_insert(goes_on);
    }
    is_in_turn.into_iter().filter_map(|(session, goes_on)| goes_on.then_some(session)).collect()
}

/// The files that a session has changed in a turn that is not over, each with that session in words.
fn files_of_open_turn(store: &Store, session: SessionKey) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    let mut is_at_work = false;
    for past in Store::past_in(store.lines_of(session)) {
        match past {
            Past::Call(record) if record.began.turn.is_none() => break,
            Past::Call(record) => {
                is_at_work = true;
                let _ = record
                    .visit_files(store, |change| files.extend(change.matters().then_some(change.path.0)));
            }
            Past::Other(line) if line.entry == Entry::TurnResumed => is_at_work = true,
            Past::Other(line) if line.entry == Entry::TurnEnded && !is_at_work => break,
            Past::Other(_) => {}
            Past::Turn { turn, .. } => {
                let agent = turn.agent;
                let prompt = text::line(&turn.prompt, 40);
                let name = format!("the {} session {} (\"{prompt}\")", agent.host, agent.session);
                return files.into_iter().map(|file| (file, name.clone())).collect();
            }
        }
    }
    Vec::new()
}
