//! The hook's one deadline. Each stage of its work ends at a fixed time after the start, so that a slow stage
//! takes time from the next one, and never from the answer.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

static START: OnceLock<Instant> = OnceLock::new();

#[derive(Clone, Copy)]
pub enum Stage {
    /// Asking git, and searching the disk.
    Facts,
    /// Listing the files for a snapshot. A git that never answers has used up the time for facts.
    Listing,
    /// Reading files into the store.
    Copying,
    /// Waiting for another process's lock.
    Locks,
    /// Half of the timeout that is registered with the host.
    Answer,
}

impl Stage {
    pub const fn span(self) -> Duration {
        Duration::from_millis(match self {
            Self::Facts => 3_000,
            Self::Listing => 3_400,
            Self::Copying => 3_700,
            Self::Locks => 4_500,
            Self::Answer => 5_000,
        })
    }

    /// When the stage ends. Outside the hook, each piece of work gets the whole span.
    pub fn end(self) -> Instant {
        START.get().copied().unwrap_or_else(Instant::now) + self.span()
    }
}

/// Starts the hook's clock.
pub fn start() {
    START.get_or_init(Instant::now);
}
