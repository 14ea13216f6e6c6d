//! What OpenCode's agents are meant to be. No setting of the host changes it.

use crate::host::{Incoming, checkout};
use crate::plumbing::{Machine, Names};
use crate::vocabulary::{Charter, PathPattern};

pub const READ_ONLY: Names = Names("plan explore");

pub fn read(incoming: &Incoming, machine: &Machine) -> Charter {
    if !incoming.is_from_read_only_agent(machine) {
        return Charter::default();
    }
    let project = incoming.session.start.as_deref().map(checkout::root);
    let data = machine.folder("XDG_DATA_HOME", ".local/share").join("opencode");
    let folders = project.map(|project| project.join(".opencode")).into_iter().chain([data]);
    let plan_files = folders.filter_map(|folder| PathPattern::under(&folder, "plans/*.md").ok()).collect();
    Charter { read_only: true, plan_files, ..Charter::default() }
}
