//! The built binary, driven as hosts and people drive it.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod approvals;
mod hook;
mod log;
mod relay;
mod replay;
mod sandbox;
