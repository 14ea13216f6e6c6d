//! Moves back what a renamed folder has carried along and no snapshot has: output such as `node_modules`, and
//! checkouts. The folder's other files go back one by one.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Left, Reversal};
use crate::plumbing::{set_of, system, time::milliseconds};
use crate::store::{Move, Name, Record, Stamp, is_since};
use crate::workspace::{Workspace, Zone};

/// Adds the moves, once the steps for the files are known. `calls` are in the order in which they ended.
pub fn plan(reversal: &mut Reversal, calls: &[Record], workspace: &Workspace) {
    // Where each folder was at first, and where it is now.
    let mut folders = Vec::<(PathBuf, PathBuf)>::new();
    for Move { from, to } in
        calls.iter().filter(|it| it.may_have_moved_folders()).flat_map(|it| &it.began.moves)
    {
        let Some(to) = to else { continue };
        match folders.iter_mut().find(|(_, place)| *place == from.0) {
            Some((_, place)) => place.clone_from(&to.0),
            None => folders.push((from.0.clone(), to.0.clone())),
        }
    }
    let paths =
        reversal.files.iter().map(|step| &*step.path).chain(reversal.left.iter().map(|left| &*left.path));
    let planned = set_of(paths.flat_map(Path::ancestors));
    let mut moves = Vec::new();
    for (first, now) in folders {
        let has_arrived = Stamp::at(&now).is_some_and(|it| it.was_touched_since(reversal.since));
        if has_arrived && Stamp::at(&first).is_none() && workspace.zone(&first) != Zone::Temp {
            add_moves(&now, &first, &planned, reversal.since, &mut moves);
        }
    }
    reversal.moves = moves;
}

/// `planned` has the paths that other steps are about, and the folders above those.
fn add_moves(from: &Path, to: &Path, planned: &BTreeSet<&Path>, since: u64, moves: &mut Vec<(Name, Name)>) {
    let Ok(entry) = from.symlink_metadata() else { return };
    if system::born(from, &entry).is_some_and(|born| is_since(milliseconds(born), since)) {
        return;
    }
    // The steps within a checkout are taken where it is now, since the journal follows a renamed checkout.
    if !planned.contains(to) && (!planned.contains(from) || from.join(".git").exists()) {
        moves.push((from.into(), to.into()));
    } else if entry.is_dir() {
        for inner in from.read_dir().into_iter().flatten().flatten() {
            add_moves(&inner.path(), &to.join(inner.file_name()), planned, since, moves);
        }
    }
}

impl Reversal {
    /// Makes the moves. What could not be moved goes into `left`.
    pub fn move_back(&mut self) {
        for (from, to) in std::mem::take(&mut self.moves) {
            let moved = match (Stamp::at(&from), Stamp::at(&to)) {
                // A run that was killed has moved it already.
                (None, _) => Ok(()),
                (_, Some(_)) => Err(std::io::Error::other("something else is in its old place")),
                _ => fs::create_dir_all(to.parent().unwrap_or(&to)).and_then(|()| fs::rename(&*from, &*to)),
            };
            match moved {
                Ok(()) => {
                    let here = std::env::current_dir().unwrap_or_default();
                    let _ =
                        from.ancestors().skip(1).take_while(|it| *it != here).try_for_each(fs::remove_dir);
                    self.moves.push((from, to));
                }
                Err(error) => {
                    self.left.push(Left { path: from, why: error.to_string(), can_be_forced: false })
                }
            }
        }
    }
}
