//! OpenCode. It has no command hooks, so the plugin in `hooks/` runs the guard.

pub mod charter;
mod patch;
pub mod payload;
