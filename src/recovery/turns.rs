//! A project's turns as the journal has them, and which calls an undo or a redo means.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::plumbing::{set_of, sort_by_key, text, time::Time};
use crate::store::{Aftermath, Agent, Author, Change, Past, Record, Store, Undoing};
use crate::workspace::{Workspace, project_root};

/// A prompt and the calls that followed it. A call outside any turn, a restore and an undo are each a turn too.
#[derive(Clone)]
pub struct PastTurn {
    pub id: u64,
    pub time: Time,
    pub prompt: Option<String>,
    pub agent: Option<Agent>,
    /// In the order in which they ended.
    pub calls: Vec<Record>,
    /// The ids of those that have been taken back.
    pub undone: BTreeSet<u64>,
}

/// The words of `sekisho undo` and `sekisho redo`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UndoRequest {
    Latest,
    One(u64),
    Since(u64),
    Redo,
}

/// Calls that are to be taken back together.
pub struct Selection {
    pub id: u64,
    /// Such as `57, "Rename the billing module"`.
    pub title: String,
    /// In the order in which they ended.
    pub calls: Vec<Record>,
}

fn sort_by_end(calls: &mut [Record]) {
    sort_by_key(calls, |call| (call.end.as_ref().map_or(u64::MAX, |end| end.line), call.id()));
}

/// For each file, the state before the first of these calls and after the last. The order is that of the paths.
pub fn net_changes(calls: &[Record], store: &Store) -> Result<Vec<Change>> {
    if let [only] = calls {
        return only.files(store);
    }
    let mut net = BTreeMap::<_, Change>::new();
    for change in
        calls.iter().map(|call| call.files(store)).collect::<Result<Vec<_>>>()?.into_iter().flatten()
    {
        let key = (change.path.0.clone().into_os_string(), change.is_of_staged_version());
        match net.get_mut(&key) {
            Some(_) if change.aftermath == Aftermath::Unchanged => {}
            Some(earlier) => {
                earlier.aftermath =
                    if earlier.harm().is_some() { earlier.aftermath } else { change.aftermath };
                earlier.after = change.after;
            }
            None => _ = net.insert(key, change),
        }
    }
    let has_changed = |change: &Change| {
        change.aftermath == Aftermath::Unchanged || !change.before.is_same_as(&change.after)
    };
    Ok(net.into_values().filter(has_changed).collect())
}

/// The project that a folder is in. Outside git nothing marks a project's root, so it is the nearest folder
/// around it in which an agent was started.
pub fn project_around<'a>(folder: &'a Path, workspace: &Workspace, store: &Store) -> &'a Path {
    let home = workspace.real_home();
    let root = project_root(folder, home).unwrap_or(folder);
    let mut around = folder.ancestors().take_while(|it| !home.starts_with(it));
    if root.join(".git").exists() {
        root
    } else {
        around.find(|it| store.latest(it).is_some()).unwrap_or(root)
    }
}

/// Whether a call was made in a project, or from elsewhere has worked in it.
fn is_in(record: &Record, project: &Path, store: &Store) -> bool {
    let began = &record.began;
    // A host that was started in the home, or in a folder of projects, works in each of them.
    let may_reach_it = project.starts_with(&*began.project)
        || began
            .places
            .iter()
            .any(|place| place.root.starts_with(project) || project.starts_with(&*place.root));
    let mut has_changed_it = *began.project == *project;
    if !has_changed_it && (may_reach_it || !began.named.is_empty()) {
        let _ = record.visit_files(store, |change| has_changed_it |= change.path.starts_with(project));
        has_changed_it |= record.repositories().iter().any(|it| *it.root == *project);
    }
    has_changed_it
}

/// A project's turns, the newest first. Only as much of the journal is read as is asked for.
pub fn turns_of<'a>(project: &'a Path, store: &'a Store) -> impl Iterator<Item = PastTurn> + 'a {
    let mut past = store.past();
    // The calls whose turns' first lines have not been reached yet.
    let mut waiting = BTreeMap::<u64, Vec<Record>>::new();
    // The calls that have been taken back, each with the line at which its undo began.
    let mut undone = BTreeMap::<u64, u64>::new();
    std::iter::from_fn(move || {
        loop {
            let (id, time, prompt, agent, mut calls, is_ours) = match past.next() {
                Some(Past::Call(record)) => {
                    if let (Author::Undo(undoing), Some(_)) = (&record.began.author, &record.end)
                        && !undone.contains_key(&record.id())
                    {
                        for call in &undoing.calls {
                            undone.entry(*call).or_insert(record.line);
                        }
                    }
                    match record.began.turn {
                        Some(turn) => {
                            waiting.entry(turn).or_default().push(*record);
                            continue;
                        }
                        None => {
                            (record.id(), record.time(), None, record.agent().cloned(), vec![*record], false)
                        }
                    }
                }
                Some(Past::Turn { turn, at, .. }) => {
                    let calls = waiting.remove(&turn.id).unwrap_or_default();
                    (
                        turn.id,
                        Time::from_milliseconds(at),
                        Some(turn.prompt),
                        Some(turn.agent),
                        calls,
                        *turn.project == *project,
                    )
                }
                Some(Past::Other(_)) => continue,
                // The start of these turns has been pruned.
                None => {
                    let (id, calls) = waiting.pop_last()?;
                    let first = calls.last()?;
                    (id, first.time(), None, first.agent().cloned(), calls.clone(), false)
                }
            };
            if is_ours || calls.iter().any(|call| is_in(call, project, store)) {
                sort_by_end(&mut calls);
                // A call that was still running then has gone on to change more.
                let is_undone = |call: &&Record| {
                    undone
                        .get(&call.id())
                        .is_some_and(|undo| call.end.as_ref().is_none_or(|end| end.line < *undo))
                };
                let undone = set_of(calls.iter().filter(is_undone).map(Record::id));
                return Some(PastTurn { id, time, prompt, agent, calls, undone });
            }
        }
    })
}

impl PastTurn {
    /// The prompt in quotes, or what else the turn is.
    pub fn title(&self) -> String {
        match (&self.prompt, self.calls.first()) {
            (Some(prompt), _) => format!("\"{}\"", text::line(prompt, 60)),
            (None, Some(call)) => title_of(call),
            (None, None) => String::new(),
        }
    }

    pub fn is_by_agent(&self) -> bool {
        self.agent.is_some()
    }

    /// The calls that have changed something, and have not been taken back.
    pub fn standing_calls(&self) -> impl Iterator<Item = &Record> {
        let has_changes = |call: &&Record| call.has_changes() || call.may_have_moved_folders();
        self.calls.iter().filter(has_changes).filter(|call| !self.undone.contains(&call.id()))
    }

    /// The same with the calls whose doing cannot be taken back, such as a push.
    fn open_calls(&self) -> Vec<Record> {
        self.calls.iter().filter(|call| !self.undone.contains(&call.id())).cloned().collect()
    }

    fn selection(&self, calls: Vec<Record>) -> Selection {
        Selection { id: self.id, title: format!("{}, {}", self.id, self.title()), calls }
    }

    pub fn undoing(&self) -> Option<&Undoing> {
        if let Author::Undo(undoing) = &self.calls.first()?.began.author { Some(undoing) } else { None }
    }
}

/// Fails if an agent is running `sekisho undo`, and that would take back another session's turn in place of its own.
pub fn check_whose_turn_is_latest(project: &Path, store: &Store) -> Result<()> {
    /// The call that runs the undo is among this many of the newest.
    const RECENT: usize = 50;
    let runs_undo = |call: &Record| call.end.is_none() && call.began.call.contains("sekisho undo");
    let caller = store.records().take(RECENT).filter(runs_undo).find_map(|call| call.agent().cloned());
    let Some(caller) = caller else { return Ok(()) };
    let is_callers = |turn: &PastTurn| {
        turn.agent.as_ref().is_some_and(|it| it.host == caller.host && it.session == caller.session)
    };
    let mut standing =
        turns_of(project, store).filter(|turn| turn.is_by_agent() && turn.standing_calls().next().is_some());
    if let Some(latest) = standing.next().filter(|latest| !is_callers(latest))
        && let Some(own) = standing.find(is_callers)
    {
        bail!(
            "nothing was taken back, because the latest turn, {}, {}, is another session's. \
             To take back this session's {}: sekisho undo {}",
            latest.id,
            latest.title(),
            own.title(),
            own.id
        );
    }
    Ok(())
}

fn title_of(call: &Record) -> String {
    match &call.began.author {
        Author::Outside => "changes that no call made".into(),
        _ => format!("`{}`", text::line(&call.began.call, 60)),
    }
}

impl UndoRequest {
    /// The command that makes this request.
    pub fn command(self) -> String {
        match self {
            Self::Latest => "sekisho undo".into(),
            Self::One(id) => format!("sekisho undo {id}"),
            Self::Since(id) => format!("sekisho undo --since {id}"),
            Self::Redo => "sekisho redo".into(),
        }
    }

    /// Right after an undo that has left some files, the same request with `--force` means the rest of that
    /// undo, and so does a plain `sekisho undo --force`. Gives the request in full, and that undo.
    pub fn rest_of_last_undo(self, project: &Path, store: &Store) -> Option<(Self, Undoing)> {
        let last = turns_of(project, store).find(|it| {
            it.undoing().is_some() || (it.is_by_agent() && it.standing_calls().next().is_some())
        })?;
        let partial = last.undoing().filter(|it| it.is_partial && !it.is_redo && last.undone.is_empty())?;
        let since = Self::Since(partial.id);
        let request =
            if last.calls.first()?.began.call == since.command() { since } else { Self::One(partial.id) };
        (self == Self::Latest || self == request).then(|| (request, partial.clone()))
    }

    /// What the request may mean, the likeliest first. For `Latest`, that is every turn which has changed a file:
    /// only a look at the disk shows whether one has left something changed.
    pub fn candidates<'a>(
        self,
        project: &'a Path,
        store: &'a Store,
    ) -> Result<Box<dyn Iterator<Item = Selection> + 'a>> {
        let mut turns = turns_of(project, store);
        let unknown = |id| format!("this project has no turn or call {id}; `sekisho history` lists them");
        let has = |turn: &PastTurn, id| turn.id == id || turn.calls.iter().any(|call| call.id() == id);
        let only = match self {
            Self::Latest => {
                let changed =
                    turns.filter(|turn| turn.is_by_agent() && turn.standing_calls().next().is_some());
                return Ok(Box::new(changed.map(|turn| turn.selection(turn.open_calls()))));
            }
            Self::One(id) => {
                let turn = turns.find(|turn| has(turn, id)).with_context(|| unknown(id))?;
                match turn.calls.iter().find(|call| call.id() == id) {
                    Some(call) => Selection {
                        id,
                        title: format!("{id}, {}", title_of(call)),
                        calls: vec![call.clone()],
                    },
                    // Whoever names a turn that is undone wants the rest of it, as with `--force` after a clash.
                    None if turn.standing_calls().next().is_none() => turn.selection(turn.calls.clone()),
                    None => turn.selection(turn.open_calls()),
                }
            }
            Self::Since(id) => {
                let mut calls = Vec::new();
                let mut undone = Vec::new();
                let mut title = None;
                // A turn of another session may have begun earlier, and gone on after it.
                for turn in turns {
                    title = title.or_else(|| has(&turn, id).then(|| turn.title()));
                    for call in
                        turn.calls.into_iter().filter(|call| call.id() >= id && call.agent().is_some())
                    {
                        if turn.undone.contains(&call.id()) { undone.push(call) } else { calls.push(call) }
                    }
                }
                // As with one turn, whoever names what is undone wants the rest of it.
                if !calls.iter().any(Record::has_changes) {
                    calls.append(&mut undone);
                }
                sort_by_end(&mut calls);
                Selection {
                    id,
                    title: format!("{id}, {}, and all after it", title.with_context(|| unknown(id))?),
                    calls,
                }
            }
            Self::Redo => {
                let is_open =
                    |turn: &PastTurn| turn.undoing().is_some_and(|it| !it.is_redo) && turn.undone.is_empty();
                let Some(turn) = turns.find(is_open) else {
                    bail!("nothing has been undone in this project")
                };
                Selection {
                    id: turn.id,
                    title: turn.undoing().map(|it| it.title.clone()).unwrap_or_default(),
                    calls: turn.calls,
                }
            }
        };
        Ok(Box::new(std::iter::once(only)))
    }
}
