//! The ways in which a command picks processes without their ids.

/// The pattern of `pkill`, `pgrep` or `killall`.
#[derive(Clone, Debug, PartialEq)]
pub struct ProcessPattern {
    /// In the syntax of the `regex` crate.
    pub regex: String,
    /// The pattern is looked for in the whole command line, as with `pkill -f`, and not only in the program's name.
    pub takes_arguments: bool,
}

/// Which processes a program has listed.
#[derive(Clone, Debug, PartialEq)]
pub enum Listing {
    /// Any of them, as `ps aux` does.
    All,
    Matching(ProcessPattern),
}
