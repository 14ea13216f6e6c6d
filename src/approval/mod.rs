//! Requests and grants: a stopped call that a person decides later, from anywhere.
//!
//! The [`Ledger`] holds the rules of that and does no I/O. The [`LedgerFile`] keeps it on disk.

mod ledger;
mod ledger_file;
mod request;
mod stake;
mod subject;

pub use ledger::{Ledger, Outcome};
pub use ledger_file::{LedgerFile, StoredLedger};
pub use request::{Channel, Decider, GRANT_LIFE, Request, Ruling, Status};
pub use stake::{Listing, Stake};
pub use subject::Subject;
