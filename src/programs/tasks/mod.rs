//! `make` and `just`: which commands of a Makefile or a justfile a call would run.
//!
//! Both always count as unknown programs as well. What cannot be worked out here is therefore left out, or
//! left as a hole in the command.

mod files;
mod just;
mod make;
mod novelty;

use super::table::Program;
pub use novelty::{Novelty, novelty};

pub const PROGRAMS: &[Program] = &[make::PROGRAM, just::PROGRAM];
