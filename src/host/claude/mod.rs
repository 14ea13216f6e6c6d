//! Claude Code.

pub mod answer;
pub mod payload;
