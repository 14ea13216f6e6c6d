//! After a read-only agent's call: tells of the files that it has changed all the same, as a test may.

use crate::copies::Recorder;
use crate::host::Incoming;
use crate::plumbing::text;
use crate::store::{Change, Record};
use crate::workspace::in_cache;

pub fn tell_of_changes(record: &Record, incoming: &Incoming, recorder: Recorder) -> Option<String> {
    if !record.has_changes() {
        return None;
    }
    let worth = recorder.worth;
    let workspace = worth.workspace;
    let limits = worth.profile.limits(incoming.is_from_read_only_agent(workspace.machine()));
    let limit = limits.iter().find(|limit| limit.read_only)?;
    let is_news = |change: &Change| {
        let is_ignored =
            [&change.before, &change.after].iter().any(|it| it.version().is_some_and(|it| it.is_ignored));
        let is_own_place = limit.write.iter().flatten().any(|place| worth.matches(place, &change.path));
        let in_project = change.path.strip_prefix(&*record.began.project).unwrap_or(&change.path);
        // An edit tool's file, such as a plan, was judged before the call ran.
        let was_allowed = change.is_by_name && record.began.places.is_empty();
        change.matters() && !is_ignored && !is_own_place && !in_cache(in_project) && !was_allowed
    };
    let mut files = Vec::new();
    record
        .visit_files(recorder.store, |change| files.extend(is_news(&change).then_some(change.path.0)))
        .ok()?;
    (!files.is_empty()).then(|| {
        format!(
            "`{}` changed {}, although the {} is read-only. To take that back: sekisho undo {}",
            text::line(&record.began.call, 80),
            workspace.listed(files.iter()),
            text::line(&incoming.actor.to_string(), 60),
            record.id()
        )
    })
}
