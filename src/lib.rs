//! A guard that coding agents run before every tool call.
//!
//! The product is the `sekisho` command; this library only exists to run it.

mod approval;
mod call;
mod charter;
mod cli;
mod effect;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod guard;
mod host;
mod json;
mod log;
mod machine;
mod pattern;
mod policy;
mod programs;
mod rules;
mod shell;
mod state;
mod target;
mod text;
mod time;
mod trace;
mod value;
mod verdict;
mod workspace;

pub use cli::run;
