//! What the targets in `fuzz/` call. It is no part of the interface, and changes nothing on the disk.

use crate::host::{Host, typed};
use crate::plumbing::Machine;
use crate::policy::Policy;
use crate::{guard, shell};

pub fn parse(text: &str) {
    let _ = shell::parse(text, &|| true);
}

/// Judges a command for the main agent, and for a read-only one, which may never get more.
pub fn trace(command: &str) {
    let stops = |agent| {
        let payload = typed::with_input("Bash", serde_json::json!({ "command": command }), agent);
        judge(Host::Claude, &payload)
    };
    assert!(stops(None) <= stops(Some("Explore")), "a read-only agent may do more than the main one");
}

pub fn payload(bytes: &[u8]) {
    crate::plumbing::json::leading_fields(bytes);
    if let Ok(payload) = crate::plumbing::json::parse(bytes.to_vec()) {
        for host in [Host::Claude, Host::OpenCode] {
            judge(host, &typed::detached(&payload, crate::workspace::NO_PROJECT));
        }
    }
}

fn judge(host: Host, payload: &serde_json::Value) -> bool {
    let machine = Machine::blank();
    match host.read(payload, &machine) {
        Ok(Some(incoming)) => guard::judge(&incoming, &Policy::default(), &machine).verdict.stops(),
        read => read.is_err(),
    }
}
