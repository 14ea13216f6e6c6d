//! A guard that coding agents run before every tool call.
//!
//! The product is the `sekisho` command; this library only exists to run it.

mod call;
mod charter;
mod cli;
mod guard;
mod host;
mod machine;
mod pattern;
mod policy;
mod text;
mod verdict;

pub use cli::run;
