//! Requests and grants: a stopped call that a person decides later, from anywhere.
//!
//! The [`Ledger`] holds the rules of that and does no I/O. The [`Store`] keeps it on disk.

mod ledger;
mod request;
mod stake;
mod store;
mod subject;

pub use ledger::{Ledger, Outcome};
pub use request::{Channel, Decider, GRANT_LIFE, Request, Ruling, Status};
pub use stake::{Listing, Stake};
pub use store::{Book, Store};
pub use subject::Subject;
