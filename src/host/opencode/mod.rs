//! OpenCode. It has no command hooks, so the plugin in `hooks/` runs the guard.

pub mod abilities;
pub mod charter;
pub mod health;
mod patch;
pub mod payload;
pub mod registration;
pub mod review;

use std::path::PathBuf;

use crate::plumbing::Machine;

pub fn config_folder(machine: &Machine) -> PathBuf {
    machine.folder("XDG_CONFIG_HOME", ".config").join("opencode")
}
