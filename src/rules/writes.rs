//! Overwriting files that exist nowhere else, and changing the system's.

use std::path::{Path, PathBuf};

use super::loss::is_git_state;
use super::spared::Past;
use super::{ASKS, Review, Rule};
use crate::effect::Change;
use crate::pattern::listed;
use crate::target::{Place, Target};
use crate::value::HOLE;
use crate::workspace::{Presence, State, Work, Zone, is_output, may_be_precious};

pub const RULES: &[&Rule] = &[&OVERWRITE, &SYSTEM_FILE, &ACCESS];

const OVERWRITE: Rule = Rule {
    id: "loss.overwrite",
    covers: "Overwriting a precious file, or an uncommitted one outside the project.",
    instead: "append to it, use the edit tool, or keep a copy in the same call (`cp FILE FILE.bak && …`).",
    stops: "cp .env.example .env\n echo 'alias l=ls' > ~/.bashrc\n Write(.env)",
    passes: "echo PORT=3000 >> .env\n [ -f .env ] || cp .env.example .env\n cp .env .env.bak && cp .env.example .env",
    ..ASKS
};

pub const SYSTEM_FILE: Rule = Rule {
    id: "risky.system-file",
    covers: "Writing into the system's folders, or changing permissions there or on a tree outside the project.",
    instead: "keep the change inside the project, or tell the user what the system needs.",
    stops: "echo '127.0.0.1 db' >> /etc/hosts\n chmod 644 /etc/shadow",
    passes: "cat /etc/hosts",
    ..ASKS
};

const ACCESS: Rule = Rule {
    id: "risky.access",
    covers: "Changing who can log in.",
    instead: "show the user the line, and let them add it.",
    stops: "cat key.pub >> ~/.ssh/authorized_keys",
    passes: "cat ~/.ssh/authorized_keys",
    ..ASKS
};

pub fn check(review: &mut Review, target: &Target, change: &Change) {
    let (spelled, zone) = (target.spelled(), review.zone(target));
    let is_mode = matches!(change, Change::Mode | Change::ModeOfTree);
    let shown = || review.shown(target);
    let is_sweeping = zone == Some(Zone::Outside)
        && (*change == Change::ModeOfTree || (is_mode && spelled.parent().is_none()));
    if listed("*/.ssh/authorized_keys* /etc/sudoers* /etc/passwd /etc/shadow", &spelled.to_string_lossy())
        && !is_mode
        && zone != Some(Zone::Temp)
    {
        return review.meets(&ACCESS, &format!("change who can log in, in {}", shown()));
    }
    if is_sweeping
        || (zone == Some(Zone::System)
            && target.place != Place::Container
            && *change != Change::MakeFolder
            && !is_output(&spelled))
    {
        return review.meets(&SYSTEM_FILE, &format!("change {}", shown()));
    }
    let rewrites = matches!(change, Change::Replace(_)) || *change == Change::Edit(Vec::new());
    if !rewrites || !review.heeds(&OVERWRITE) {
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
            &OVERWRITE,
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
