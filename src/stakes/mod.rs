//! The one question that findings, grants and copies all ask: which work would an effect destroy?

mod checkouts;
mod files;
mod worth;

use crate::overlay::Past;
use crate::vocabulary::{Effect, Place, Store};
use crate::workspace::{Known, Work, Workspace, may_be_precious};
pub use checkouts::is_ignored_by;
pub use files::{is_many, names_output};
pub use worth::Worth;

#[derive(Clone, Copy)]
pub struct Stakes<'a> {
    pub workspace: &'a Workspace<'a>,
    pub worth: &'a Worth<'a>,
    pub past: Past<'a>,
}

impl Stakes<'_> {
    /// The files on this machine whose present contents would be gone, and that neither git, a tool nor an
    /// earlier step can give back. The most precious come first.
    pub fn at_stake(&self, effect: &Effect) -> Known<Vec<Work>> {
        let mut work = match effect {
            _ if effect.changed().is_some_and(|target| target.place != Place::Here) => Vec::new(),
            Effect::Delete(target) | Effect::DeleteTree(target) => self.deleted(effect, target)?,
            Effect::Write(target, change) => self.overwritten(target, change)?,
            Effect::Fill(folder, origin) => self.filled(folder, origin)?,
            Effect::Data { store: Store::File(file), .. } => self.database(file)?,
            Effect::Git { folder, change } => self.in_checkout(folder, change)?,
            _ => Vec::new(),
        };
        if !work.is_empty() {
            self.past.drop_saved(&mut work);
        }
        work.sort_by_cached_key(|work| (!may_be_precious(&work.path), work.path.clone()));
        work.dedup_by(|a, b| a.path == b.path);
        Ok(work)
    }
}
