//! Claude Code.

pub mod payload;
