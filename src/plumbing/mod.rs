//! What any program needs, and what knows nothing of calls or verdicts.

pub mod deadline;
pub mod executable;
pub mod json;
mod machine;
mod matching;
pub mod processes;
mod sorting;
pub mod state;
pub mod system;
pub mod text;
pub mod time;
pub mod versioned;
pub mod windows_path;

pub use machine::{Machine, System};
pub use matching::*;
pub use sorting::*;
