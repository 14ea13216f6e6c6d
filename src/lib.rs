//! A guard that coding agents run before every tool call.
//!
//! The product is the `sekisho` command; this library only exists to run it.

mod approval;
mod call;
mod charter;
mod cli;
mod guard;
mod host;
mod json;
mod log;
mod machine;
mod pattern;
mod policy;
mod state;
mod text;
mod time;
mod verdict;

pub use cli::run;
