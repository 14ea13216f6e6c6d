//! Claude Code.

pub mod answer;
pub mod charter;
pub mod payload;
pub mod relay;
pub mod review;
mod subagent;
pub mod transcript;
