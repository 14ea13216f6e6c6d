//! Takes the snapshots before and after each call and turn, and writes into the journal what each call changed.

mod allowance;
mod beginning;
mod capture;
mod checkout;
mod commits;
mod compare;
mod coverage;
mod elsewhere;
mod ending;
mod harm;
mod keeper;
mod line_ends;
mod listing;
mod named;
mod neighbours;
mod notice;
mod overlap;
mod overwritten;
mod ownership;
mod plan;
mod ref_changes;
mod turns;

use std::path::PathBuf;

use crate::stakes::Worth;
use crate::store::{SessionKey, Store};
use crate::workspace::Workspace;
pub use beginning::Copy;
pub use coverage::{Coverage, foresee, in_words, may_be_own_work};
pub use neighbours::objection_of_other_sessions;
pub use notice::{Loss, losses, notice};
pub use ownership::Caller;
pub use plan::Plan;

/// Keeps the record of one session, or of a person's own command.
#[derive(Clone, Copy)]
pub struct Recorder<'a> {
    pub store: &'a Store,
    pub worth: &'a Worth<'a>,
    pub session: SessionKey,
}

/// The folder under which the journal files what is done in a workspace.
pub fn project_of(workspace: &Workspace) -> PathBuf {
    workspace.project().map_or_else(|| workspace.resolve(workspace.start()), Into::into)
}
