//! What the guard says to calls, in a home and a git project where some work exists nowhere else.
#![allow(clippy::unwrap_used, clippy::expect_used)]

#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

mod bash;
mod branches;
mod catalogue;
mod checkouts;
mod commands;
mod effects;
mod facts;
mod kills;
mod manual;
mod messages;
mod packages;
mod permits;
mod policy;
mod powershell;
mod properties;
mod repositories;
mod reviewers;
mod scripts;
mod tables;
mod task_files;
mod tuning;
mod workspace;
