//! The start and end of a session's turns: their snapshots, and what the model is told.

use super::afterwards::tell_of_losses;
use super::{Site, agent, answers, session_key};
use crate::copies::{Recorder, project_of};
use crate::host::{Event, Host, News};
use crate::log::without_secrets;
use crate::plumbing::{Machine, set_of, text};
use crate::policy::Policy;
use crate::secrets::Secrets;
use crate::store::{Author, Change, Entry, Line, Past, Record, Role, Store};
use crate::vocabulary::Actor;

const INTRODUCTION: &str = "`sekisho history` lists what each turn has changed here, shell commands and commits \
    included, and if the user asks you to undo a turn, `sekisho undo` takes back the latest.";
const IN_BACKGROUND: &str =
    "That job ran in the background. If you did this yourself meanwhile, all is well.";
/// Of the files that an undo has changed, the model is told this many.
const MAX_TOLD: usize = 20;

#[derive(Default)]
pub struct Briefing {
    pub for_model: Vec<String>,
    pub for_person: Vec<String>,
}

/// A snapshot that fails here is not told of, since the next call's will fail too, and say why.
pub fn hear_of_turn(host: Host, event: Event, news: &News, policy: &Policy, machine: &Machine) -> Briefing {
    let store = Store::new(machine);
    let session = session_key(host, &news.session);
    let actor = Actor::default();
    let cwd = news.cwd.as_deref();
    let start = news.session.start.as_deref();
    let site = Site { machine, policy, store: &store, session, actor: &actor, cwd, start, is_patient: false };
    let mut briefing = Briefing::default();
    if event == Event::SessionStarted && policy.keep.enabled {
        briefing.for_model.push(INTRODUCTION.into());
    }
    match (event, &news.prompt, &news.agent_id) {
        _ if !session.is_named() => {}
        (Event::SessionStarted | Event::TurnStarted, Some(prompt), _) => site.record(|recorder| {
            briefing.for_model.extend(news_since_last_prompt(recorder));
            let first_line = prompt
                .lines()
                .find(|line| !line.trim().is_empty())
                .filter(|_| policy.keep.enabled)
                .unwrap_or_default();
            let secrets = Secrets::new(*recorder.worth);
            let first_line = text::line(&without_secrets(first_line, &secrets), 200);
            secrets.remember_files();
            let interrupted = recorder
                .start_turn(agent(host, &news.session, &actor), first_line.trim().into())
                .unwrap_or_default();
            briefing.for_model.extend(
                interrupted.iter().filter_map(|it| tell_of_losses(it, recorder, host, &news.session)),
            );
        }),
        (Event::TurnStarted, None, _) => _ = store.append(session, Entry::TurnResumed),
        (Event::TurnEnded, ..) => site.record(|recorder| {
            let was_over =
                store.recent_lines_of(session).next().is_none_or(|it| it.entry == Entry::TurnEnded);
            let interrupted = recorder.end_turn().unwrap_or_default();
            briefing.for_person.extend(
                interrupted.iter().filter_map(|it| tell_of_losses(it, recorder, host, &news.session)),
            );
            let by_jobs = if was_over { Vec::new() } else { losses_beside_background_jobs(recorder) };
            let notices = by_jobs.iter().filter_map(|it| tell_of_losses(it, recorder, host, &news.session));
            briefing.for_person.extend(notices.map(|notice| format!("{notice}\n{IN_BACKGROUND}")));
        }),
        (Event::SubagentEnded, _, Some(id)) if store.exists() => {
            _ = store.append(session, Entry::SubagentEnded(id.clone()))
        }
        _ => {}
    }
    briefing
}

/// What has been destroyed between calls since the turn that has just ended started a background job. Each record
/// bears the name of the latest such job.
fn losses_beside_background_jobs(Recorder { store, worth, session }: Recorder) -> Vec<Record> {
    let mut jobs = Vec::new();
    // A turn that a finished job has woken ends twice, and all up to its first end has been told.
    let mut told_until = 0;
    for Line { entry, number, .. } in store.recent_lines_of(session).skip(1) {
        match entry {
            Entry::TurnStarted(_) => break,
            Entry::TurnEnded => told_until = told_until.max(number),
            Entry::Began(began) if began.starts_background_job() => jobs.push((number, began.call)),
            _ => {}
        }
    }
    let Some(since) = jobs.last().map(|(line, _)| told_until.max(*line)) else { return Vec::new() };
    let project = project_of(worth.workspace);
    // A server in the background removes ignored files of its own all the time.
    let has_lost_work = |record: &Record| {
        let is_work = |it: &Change| it.before.version().is_some_and(|old| old.role == Role::Work);
        record.files(store).is_ok_and(|files| files.iter().any(|it| it.harm().is_some() && is_work(it)))
    };
    Store::past_in(store.lines().take_while(|line| line.number > since))
        .filter_map(Past::into_record)
        .filter(|it| it.began.author == Author::Outside && it.began.project.0 == project && has_lost_work(it))
        .filter_map(|mut record| {
            record.began.call.clone_from(&jobs.iter().find(|(line, _)| *line < record.line)?.1);
            Some(record)
        })
        .collect()
}

/// The way out for each call that the person has refused, and the files that an undo or a restore has changed.
/// A no at the host's prompt ends the turn, and the host drops the advice that came with the question.
fn news_since_last_prompt(Recorder { store, worth, session }: Recorder) -> Vec<String> {
    let mut news = Vec::new();
    let mut approved = Vec::new();
    let mut first_line = None;
    for Line { entry, number, .. } in store.recent_lines_of(session) {
        first_line = Some(number);
        match entry {
            Entry::TurnStarted(_) => break,
            Entry::Approved(call) => approved.push(call),
            Entry::Answered(it) if !approved.contains(&it.call) => {
                news.extend(
                    it.question
                        .and_then(|question| answers::advice(&question))
                        .filter(|it| !news.contains(it)),
                );
            }
            _ => {}
        }
    }
    let lines = store.lines().take_while(|line| first_line.is_some_and(|first| line.number > first));
    let project = project_of(worth.workspace);
    let mut records = Vec::from_iter(Store::past_in(lines).filter_map(Past::into_record));
    records.retain(|it| it.is_by_sekisho() && it.has_changes() && it.began.project.0 == project);
    if let Some(latest) = records.first() {
        let changes = records.iter().flat_map(|record| record.files(store).unwrap_or_default());
        let files = set_of(changes.map(|change| change.path));
        let mut names = Vec::from_iter(files.iter().take(MAX_TOLD).map(|path| worth.workspace.shown(path)));
        names.extend((files.len() > MAX_TOLD).then(|| format!("{} more files", files.len() - MAX_TOLD)));
        let has_changed_git = records.iter().any(|record| !record.repositories().is_empty());
        names.extend(has_changed_git.then(|| "git's branches, stashes or index".into()));
        let who = match records.len() - 1 {
            0 => format!("`{}` has", latest.began.call),
            earlier => {
                format!("`{}` and {} before it have", latest.began.call, text::count(earlier, "such command"))
            }
        };
        let names = names.join(", ");
        news.push(format!(
            "since the last prompt, {who} changed {names}. Look again before you rely on those."
        ));
    }
    news.reverse();
    news
}
