//! Claude Code.

pub mod abilities;
pub mod answer;
pub mod catalogue;
pub mod charter;
pub mod definition;
pub mod flags;
pub mod health;
pub mod payload;
pub mod permission;
pub mod registration;
pub mod relay;
pub mod review;
mod schema;
pub mod settings;
mod subagent;
pub mod switches;
pub mod transcript;
pub mod typed;
