//! The history as a person reads it in a terminal.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Local};

use crate::cli::diff;
use crate::cli::output::{self, BAD, BOLD, CAUTION, DIM, GOOD, count, paint};
use crate::cli::restore::as_word;
use crate::copies::Recorder;
use crate::plumbing::{text, time::Time};
use crate::recovery::{Blobs, Contents, PastTurn, Source, net_changes};
use crate::store::{Change, Ending, Move, PathState, Record, RepositoryDamage, Store};

/// Of one call's files, no more than this are named, unless their lines are shown too.
const NAMED: usize = 50;
const HOUR: u64 = 3_600_000;

pub struct Page<'a> {
    recorder: Recorder<'a>,
    shows_lines: bool,
    pub lines: Vec<String>,
}

/// One line of the list of turns.
struct Row {
    cells: [String; 4],
    changes: String,
    files: Vec<Change>,
}

pub fn kind_of(change: &Change) -> &'static str {
    match (&change.before, &change.after) {
        (PathState::Absent, _) => "new",
        (_, PathState::Absent) => "removed",
        _ => "changed",
    }
}

fn local(time: Time, format: &str) -> String {
    let time = DateTime::from_timestamp_millis(time.milliseconds().cast_signed()).unwrap_or_default();
    time.with_timezone(&Local).format(format).to_string()
}

/// Such as "2 min ago", "today 14:32" or "Dec 30 14:32", on the person's own clock.
fn when(time: Time) -> String {
    let now = Time::now();
    if now.milliseconds().checked_sub(time.milliseconds()).is_some_and(|age| age < HOUR) {
        time.ago(now)
    } else if local(time, "%F") == local(now, "%F") {
        local(time, "today %H:%M")
    } else {
        local(time, "%b %-d %H:%M")
    }
}

fn name_of(checkout: &Path) -> String {
    text::line(&checkout.file_name().unwrap_or_default().to_string_lossy(), 40)
}

/// What some calls have done in git, in words such as "2 commits on main".
pub fn git_words(calls: &[Record], store: &Store) -> Vec<String> {
    let mut added = BTreeMap::<String, usize>::new();
    let mut words = Vec::new();
    let mut has_staged = false;
    for change in calls.iter().flat_map(Record::repositories) {
        if let Some(damage) = change.damage {
            let is_linked = || store.history(&change.before).is_some_and(|it| it.shared_store.is_some());
            words.push(match damage {
                RepositoryDamage::Pruned => "dropped commits".into(),
                RepositoryDamage::Removed if is_linked() => {
                    format!("removed the checkout {}", name_of(&change.root))
                }
                RepositoryDamage::Removed => "removed a repository".into(),
                _ => "ruined a repository".into(),
            });
            continue;
        }
        for moved in &change.refs {
            let name = text::line(moved.short_name(), 40);
            let is_tag = moved.name.starts_with("refs/tags/");
            match (&moved.before, &moved.after) {
                (None, _) => words.push(format!("new {} {name}", if is_tag { "tag" } else { "branch" })),
                (_, None) => words.push(format!("deleted {name}")),
                _ if moved.dropped > 0 => {
                    words.push(format!("dropped {} of {name}", count(moved.dropped, "commit")))
                }
                _ if moved.added == 0 || is_tag => words.push(format!("moved {name}")),
                _ => {}
            }
            *added.entry(name).or_default() += if is_tag { 0 } else { moved.added };
        }
        let is_new_branch =
            |name: &String| change.refs.iter().any(|it| it.before.is_none() && it.short_name() == name);
        if let Some((_, head)) =
            change.head.as_ref().filter(|(_, head)| !head.branch.as_ref().is_some_and(is_new_branch))
        {
            words.push(format!(
                "switched to {}",
                text::line(head.branch.as_deref().unwrap_or("a commit"), 40)
            ));
        }
        words.extend((!change.new_stashes.is_empty()).then(|| "stashed".into()));
        words.extend(
            change
                .dropped_stashes
                .first()
                .map(|it| if it.is_lost { "dropped a stash" } else { "took a stash" }.into()),
        );
        words.extend(change.is_only_of_settings().then(|| "changed git's settings".into()));
        has_staged |= !change.index.is_empty();
    }
    let checkouts = calls.iter().flat_map(Record::new_checkouts);
    words.extend(checkouts.map(|root| format!("new checkout {}", name_of(&root))));
    words.dedup();
    words.extend(
        added
            .iter()
            .filter(|(_, added)| **added > 0)
            .map(|(name, added)| format!("{} on {name}", count(*added, "commit"))),
    );
    if words.is_empty() && has_staged {
        words.push("changed what is staged".into());
    }
    words
}

/// How many of the removed files are among the new ones. A copy is known again by its contents, and a
/// committed file, which has no copy, by its name.
fn count_moved(files: &[Change]) -> usize {
    let content = |state: &PathState| state.version()?.content().filter(|it| it.size > 0);
    let new = Vec::from_iter(files.iter().filter(|it| it.before == PathState::Absent));
    let contents = HashSet::<_>::from_iter(new.iter().filter_map(|it| content(&it.after)));
    let names = |is_wanted: fn(&PathState) -> bool| {
        HashSet::<_>::from_iter(new.iter().filter(|it| is_wanted(&it.after)).map(|it| it.path.file_name()))
    };
    let all_names = names(|_| true);
    let committed_names = names(|it| matches!(it, PathState::Committed(_)));
    let is_among_new = |change: &&Change| match content(&change.before) {
        Some(content) => contents.contains(&content) || committed_names.contains(&change.path.file_name()),
        None => all_names.contains(&change.path.file_name()),
    };
    let removed = files.iter().filter(|it| kind_of(it) == "removed" && it.harm().is_none());
    removed.filter(is_among_new).count().min(new.len())
}

/// Such as "14 changed, 3 new, 1 removed, 2 commits on main".
fn summary(files: &[Change], calls: &[Record], store: &Store) -> String {
    let of_kind = |kind| files.iter().filter(|it| kind_of(it) == kind).count();
    let moved = count_moved(files);
    let counts = [
        (of_kind("changed"), "changed"),
        (of_kind("new") - moved, "new"),
        (moved, "moved"),
        (of_kind("removed") - moved, "removed"),
    ];
    let mut parts =
        Vec::from_iter(counts.iter().filter(|it| it.0 > 0).map(|(count, kind)| format!("{count} {kind}")));
    parts.extend(git_words(calls, store));
    // No snapshot differs after a checkout or a folder of output has been renamed.
    if parts.is_empty() {
        let moves = calls.iter().filter(|it| it.may_have_moved_folders()).flat_map(|it| &it.began.moves);
        let is_of_folder = |it: &&Move| it.to.iter().any(|to| to.is_dir() != it.from.is_dir());
        parts.extend(moves.filter(is_of_folder).map(|it| format!("moved {}", name_of(&it.from))));
    }
    if parts.len() > 6 {
        parts.splice(5.., ["…".into()]);
    }
    parts.join(", ")
}

fn who(turn: &PastTurn) -> String {
    match &turn.agent {
        // A copy of version 0.2.0 does not say which host it was made for.
        Some(agent) if agent.host.is_empty() => "agent".into(),
        Some(agent) => {
            // Some hosts begin a session's id with the time, so only its end tells two sessions apart.
            let end = agent.session.char_indices().rev().take(4).last().map_or(0, |(at, _)| at);
            format!("{} {}", agent.host, &agent.session[end..]).trim().into()
        }
        None if turn.calls.iter().any(Record::is_by_sekisho) => "sekisho".into(),
        None => "outside".into(),
    }
}

impl<'a> Page<'a> {
    pub fn new(recorder: Recorder<'a>, shows_lines: bool) -> Self {
        Self { recorder, shows_lines, lines: Vec::new() }
    }

    fn row(&self, turn: &PastTurn) -> Result<Option<Row>> {
        let mut files = net_changes(&turn.calls, self.recorder.store)?;
        files.retain(Change::matters);
        // A person's ordinary edits are no news to them.
        let is_mere_edit = |change: &Change| change.harm().is_none();
        let is_persons = !turn.is_by_agent() && !turn.calls.iter().any(Record::is_by_sekisho);
        let mut changes = summary(&files, &turn.calls, self.recorder.store);
        if changes.is_empty()
            || (is_persons
                && files.iter().all(is_mere_edit)
                && git_words(&turn.calls, self.recorder.store).is_empty())
        {
            return Ok(None);
        }
        if !turn.undone.is_empty() {
            changes += &paint(
                CAUTION,
                if turn.standing_calls().next().is_none() { " (undone)" } else { " (partly undone)" },
            );
        }
        Ok(Some(Row {
            cells: [turn.id.to_string(), when(turn.time), who(turn), turn.title()],
            changes,
            files,
        }))
    }

    /// One line for each of the newest turns that have changed something.
    pub fn turns(
        &mut self,
        turns: impl Iterator<Item = PastTurn>,
        most: usize,
        project: &Path,
    ) -> Result<()> {
        let rows = turns.filter_map(|turn| self.row(&turn).transpose()).take(most.saturating_add(1));
        let mut rows = rows.collect::<Result<Vec<_>>>()?;
        let has_more = rows.len() > most;
        rows.truncate(most);
        let width_of = |text: &str| unicode_width::UnicodeWidthStr::width(text);
        let widths =
            [0, 1, 2, 3].map(|column| rows.iter().map(|row| width_of(&row.cells[column])).max().unwrap_or(0));
        for Row { cells, changes, files } in &rows {
            let [id, time, who, title] = [0, 1, 2, 3]
                .map(|it| format!("{}{}", cells[it], " ".repeat(widths[it] - width_of(&cells[it]))));
            self.lines.push(format!("{}  {}  {who}  {title}  {changes}", paint(BOLD, id), paint(DIM, time)));
            self.shows_lines.then(|| self.files(files));
        }
        self.lines.push(match rows.first() {
            None => format!("No agent has changed anything in {} yet.", output::shown(project)),
            Some(first) => {
                let more = if has_more { "\nFor the older turns: sekisho history --all" } else { "" };
                format!("\nTo see a turn's calls: sekisho history {}\nTo take back the latest: sekisho undo{more}", first.cells[0])
            }
        });
        Ok(())
    }

    /// A turn's calls that have changed something, each with its files.
    pub fn turn(&mut self, turn: &PastTurn) -> Result<()> {
        let session = turn
            .agent
            .as_ref()
            .filter(|it| !it.session.is_empty())
            .map(|it| format!("{} session {}", it.host, it.session));
        let title = turn
            .prompt
            .as_ref()
            .map_or_else(|| turn.title(), |prompt| format!("\"{}\"", text::line(prompt, 200)));
        let time = local(turn.time, "%Y-%m-%d %H:%M:%S");
        self.lines.push(format!(
            "{}  {}  {}  {title}",
            paint(BOLD, turn.id),
            paint(DIM, time),
            session.unwrap_or_else(|| who(turn))
        ));
        let mut idle = 0;
        for call in turn.calls.iter().filter(|call| call.ending() != Some(Ending::NotRun)) {
            let mut files = call.files(self.recorder.store)?;
            files.retain(Change::matters);
            let in_git = git_words(std::slice::from_ref(call), self.recorder.store);
            if files.is_empty() && in_git.is_empty() && call.began.outward.is_empty() && call.end.is_some() {
                idle += 1;
                continue;
            }
            self.lines.push(String::new());
            self.call(call, turn);
            self.lines.extend(in_git.iter().map(|words| format!("    git      {words}")));
            self.lines
                .extend(call.began.outward.iter().map(|words| format!("    outside  it was to {words}")));
            self.files(&files);
        }
        if idle > 0 {
            self.lines.push(format!("\n{} changed nothing.", count(idle, "other call")));
        }
        if let Some(call) = turn.standing_calls().last() {
            let id = if turn.calls.len() == 1 { call.id() } else { turn.id };
            self.lines.push(format!("\nTo take this back: sekisho undo {id}"));
        }
        Ok(())
    }

    fn call(&mut self, call: &Record, turn: &PastTurn) {
        let id = call
            .agent()
            .and_then(|agent| agent.id.as_ref())
            .map(|id| format!(" {}", text::line(id, 8)))
            .unwrap_or_default();
        let what = Some(&call.began.call)
            .filter(|it| !it.is_empty())
            .map(|it| format!("  `{}`", text::line(it, 200)))
            .unwrap_or_default();
        let remark = match call.ending() {
            _ if turn.undone.contains(&call.id()) => " (undone)",
            None => " (its end has not been reported)",
            Some(Ending::Assumed) => " (its end was never reported, so these changes may be yours)",
            _ => "",
        };
        let time = paint(DIM, local(call.time(), "%H:%M:%S"));
        let author = call.author();
        self.lines.push(format!(
            "{}  {time}  {author}{id}{what}{}",
            paint(BOLD, call.id()),
            paint(CAUTION, remark)
        ));
    }

    fn files(&mut self, files: &[Change]) {
        let Recorder { store, worth, .. } = self.recorder;
        let shown = if self.shows_lines { files.len() } else { NAMED.min(files.len()) };
        let mut blobs = Blobs::default();
        if self.shows_lines {
            blobs.fetch_unfiltered(files, worth.workspace);
        }
        for change in &files[..shown] {
            let kind = kind_of(change);
            let style = [("new", GOOD), ("removed", BAD)]
                .into_iter()
                .find(|it| it.0 == kind)
                .map_or(CAUTION, |it| it.1);
            self.lines.push(format!(
                "    {}  {}",
                paint(style, format!("{kind:7}")),
                worth.workspace.in_full(&change.path)
            ));
            if self.shows_lines {
                let before = Contents {
                    source: &Source::from(&change.before),
                    path: &change.path,
                    store,
                    blobs: &blobs,
                };
                self.lines.push(diff::lines(before, &Source::from(&change.after), false, worth));
            }
        }
        if files.len() > shown {
            self.lines.push(format!("    … and {}", count(files.len() - shown, "more file")));
        }
    }

    /// Each call that has changed a file or a folder, with the command that gives the version from before it.
    pub fn versions(&mut self, turns: impl Iterator<Item = PastTurn>, path: &Path) -> Result<()> {
        let store = self.recorder.store;
        let workspace = self.recorder.worth.workspace;
        for turn in turns {
            for call in turn.calls.iter().rev() {
                let mut files = call.files(store)?;
                files.retain(|change| {
                    change.path.starts_with(path) && (change.matters() || *change.path == *path)
                });
                files.retain(|change| change.aftermath != crate::store::Aftermath::Unchanged);
                if files.is_empty() {
                    continue;
                }
                let title = if turn.prompt.is_some() { turn.title() } else { String::new() };
                self.lines
                    .push(paint(DIM, format!("{}  {}  {title}", when(call.time()), who(&turn)).trim_end()));
                self.call(call, &turn);
                self.files(&files);
                let can_be_had = |change: &Change| {
                    change.before.kept().is_some() || matches!(change.before, PathState::Committed(_))
                };
                if files.iter().any(can_be_had) {
                    self.lines.push(format!(
                        "    For the version before this: sekisho restore {} {} --force",
                        call.id(),
                        as_word(path, workspace)
                    ));
                }
                self.lines.push(String::new());
            }
        }
        if self.lines.pop().is_none() {
            self.lines.push(format!("No call has changed {}.", workspace.in_full(path)));
        }
        Ok(())
    }
}
