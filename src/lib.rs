//! A guard that coding agents run before every tool call.
//!
//! The product is the `sekisho` command; this library only exists to run it.

mod approval;
mod catalogue;
mod cli;
mod copies;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod guard;
mod host;
mod log;
mod overlay;
mod plumbing;
mod policy;
mod programs;
mod recovery;
mod rules;
mod secrets;
mod settle;
mod shell;
mod stakes;
mod store;
mod trace;
mod vocabulary;
mod workspace;

pub use cli::run;
