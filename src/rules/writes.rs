//! Overwriting files that exist nowhere else, and changing the system's.

use std::path::{Path, PathBuf};

use super::Review;
use super::loss::is_git_state;
use super::spared::Past;
use crate::catalogue::{loss, risky};
use crate::plumbing::Names;
use crate::vocabulary::{Change, HOLE, Place, Target};
use crate::workspace::{Presence, State, Work, Zone, is_output, may_be_precious};

pub fn check(review: &mut Review, target: &Target, change: &Change) {
    let (spelled, zone) = (target.spelled(), review.zone(target));
    let is_mode = matches!(change, Change::Mode | Change::ModeOfTree);
    let shown = || review.shown(target);
    let is_sweeping = zone == Some(Zone::Outside)
        && (*change == Change::ModeOfTree || (is_mode && spelled.parent().is_none()));
    if Names("*/.ssh/authorized_keys* /etc/sudoers* /etc/passwd /etc/shadow").has(&spelled.to_string_lossy())
        && !is_mode
        && zone != Some(Zone::Temp)
    {
        return review.meets(&risky::ACCESS, &format!("change who can log in, in {}", shown()));
    }
    if is_sweeping
        || (zone == Some(Zone::System)
            && target.place != Place::Container
            && *change != Change::MakeFolder
            && !is_output(&spelled))
    {
        return review.meets(&risky::SYSTEM_FILE, &format!("change {}", shown()));
    }
    let rewrites = matches!(change, Change::Replace(_) | Change::Rewrite);
    if !rewrites || !review.heeds(&loss::OVERWRITE) {
        return;
    }
    let lost: Vec<PathBuf> = match review.files(target) {
        Some(files) => files.into_iter().filter(|file| is_lost_by_overwriting(review, file)).collect(),
        None if zone != Some(Zone::Temp)
            && may_be_precious(&spelled)
            && !spelled.to_string_lossy().starts_with(HOLE) =>
        {
            vec![spelled]
        }
        None => Vec::new(),
    };
    if !lost.is_empty() {
        review.meets(
            &loss::OVERWRITE,
            &format!("rewrite {}, which git cannot bring back", review.names(lost.iter())),
        );
    }
}

fn is_lost_by_overwriting(review: &Review, file: &Path) -> bool {
    let workspace = review.workspace;
    let matters = review.is_precious(file)
        || match workspace.zone(file) {
            Zone::Outside => {
                !is_output(file)
                    && !review.is_disposable(file)
                    && !review.charter.plan_files.iter().any(|plans| plans.matches(file))
            }
            _ => file.iter().any(|part| part == ".git") && is_git_state(file, true),
        };
    matters
        && !workspace.holds_nothing(file)
        && workspace.presence(file) != Presence::Folder
        && !Past::before(review).spares(&Work { state: State::Ignored, ..Work::untracked(file) }, Some(file))
        && !workspace.is_committed(file)
}
