//! The untyped parser and table, for the families that do not yet have typed options.

mod options;
pub mod table;

use super::Run;
pub use options::Options;

pub struct Program {
    pub names: &'static str,
    pub how: How,
}

pub enum How {
    Function(fn(&mut Run)),
    Table(&'static str, &'static [(&'static str, table::Does)]),
}

pub const fn program(names: &'static str, describe: fn(&mut Run)) -> Program {
    Program { names, how: How::Function(describe) }
}

pub const fn tool(
    names: &'static str,
    valued: &'static str,
    rows: &'static [(&'static str, table::Does)],
) -> Program {
    Program { names, how: How::Table(valued, rows) }
}
