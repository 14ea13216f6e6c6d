//! The built binary, driven as hosts and people drive it.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod agents;
mod answers;
mod approvals;
mod bad_luck;
mod captures;
mod codex;
mod copies;
mod copilot;
mod damage;
#[cfg(target_os = "linux")]
mod databases;
mod declared;
mod dialects;
mod doctor;
mod gemini;
mod hook;
mod host_facts;
mod install;
mod launches;
mod log;
mod machine;
mod no_copy;
mod no_silent_loss;
mod output_names;
mod relay;
mod replay;
mod restore;
mod sandbox;
mod stakes;
mod stored;
mod tampering;
mod teams;
mod upgrading;
