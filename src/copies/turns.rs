//! The snapshots at a turn's start and end, and before a person restores or undoes something.

use std::io;
use std::path::PathBuf;

use super::capture::{self, Taken};
use super::keeper::Keeper;
use super::plan::place_of;
use super::{Recorder, project_of};
use crate::plumbing::deadline::Stage;
use crate::store::{Agent, Ending, Entry, Name, Place, Record, Running, SessionKey, Turn};

/// What a look at the whole project has found.
struct Look {
    places: Vec<Place>,
    /// The calls whose ends were never reported, and that have now been given one.
    interrupted: Vec<Record>,
}

impl Recorder<'_> {
    /// The project, and the checkout that the session has gone into. The home itself is no project.
    fn places(&self) -> Vec<PathBuf> {
        let workspace = self.worth.workspace;
        let folders = [project_of(workspace), workspace.resolve(workspace.start())];
        let places = folders
            .iter()
            .filter(|folder| *folder != workspace.real_home())
            .filter_map(|it| place_of(it, workspace));
        places.filter(|_| workspace.has_facts() && self.worth.profile.policy.keep.enabled).collect()
    }

    /// Ends the calls that the host has not reported the end of: those of one session, or all in this project.
    pub fn end_unfinished_calls(&self, session: Option<SessionKey>) -> io::Result<Vec<Record>> {
        let store = self.store;
        let mut ended = Vec::new();
        let project = project_of(self.worth.workspace);
        for mut claim in store.unfinished_calls(session) {
            let Some(running) = claim.running else { continue };
            let is_ours = session.is_some()
                || self.beginning_of(&running).is_some_and(|it| it.began.project.0 == project);
            if is_ours {
                ended.extend(self.finish(&running, Ending::Assumed, None)?);
                claim.set(Running { is_assumed_over: true, ..running })?;
            }
        }
        Ok(ended)
    }

    /// Does that, and takes a whole snapshot.
    fn look(&self, session: Option<SessionKey>, is_thorough: bool) -> io::Result<Look> {
        let store = self.store;
        let mut look = Look { places: Vec::new(), interrupted: self.end_unfinished_calls(session)? };
        let places = self.places();
        if places.is_empty() {
            return Ok(look);
        }
        let _lock = store.enter()?;
        let mut keeper = Keeper::new(store, self.worth);
        let line = store.tally().last_line;
        keeper.until = keeper.until.min(std::time::Instant::now() + Stage::Copying.span());
        let taken = capture::take(&places, &mut keeper, is_thorough)?;
        self.note_outside_changes(&taken, line, &mut keeper)?;
        look.places = taken.iter().map(Taken::place).collect();
        Ok(look)
    }

    /// `prompt` is the first line of what the person has said, with no secret in it. The turn is in the journal
    /// even if its snapshot fails. Gives the calls of earlier turns whose ends were never reported.
    pub fn start_turn(&self, agent: Agent, prompt: String) -> io::Result<Vec<Record>> {
        let _lock = self.store.enter()?;
        let look = self.look(Some(self.session), true);
        let places = look.as_ref().map(|it| it.places.clone()).unwrap_or_default();
        let project = Name(project_of(self.worth.workspace));
        self.store.append_numbered(self.session, |id| {
            vec![Entry::TurnStarted(Turn { id, project, agent, prompt, places })]
        })?;
        Ok(look?.interrupted)
    }

    /// A host may report the end of one turn several times. Gives the calls whose ends were never reported.
    pub fn end_turn(&self) -> io::Result<Vec<Record>> {
        if self.store.recent_lines_of(self.session).next().is_none_or(|line| line.entry == Entry::TurnEnded) {
            return Ok(Vec::new());
        }
        let look = self.look(Some(self.session), false);
        self.store.append(self.session, Entry::TurnEnded)?;
        Ok(look?.interrupted)
    }

    /// Brings the journal up to date with the disk, for a person who is about to look into it. A project in
    /// which no agent has worked gets no snapshot.
    pub fn catch_up(&self) -> io::Result<()> {
        let project = project_of(self.worth.workspace);
        if self.store.exists()
            && (self.store.follow_rename(&project)?.is_some() || self.store.latest(&project).is_some())
        {
            self.look(None, false)?;
        }
        Ok(())
    }
}
