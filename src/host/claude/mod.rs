//! Claude Code.

pub mod answer;
pub mod charter;
pub mod payload;
pub mod review;
mod subagent;
