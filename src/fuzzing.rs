//! What the targets in `tests/fuzz/` call. It is no part of the interface, and changes nothing on the disk.

use crate::host::{Host, Incoming, typed};
use crate::plumbing::Machine;
use crate::policy::Policy;
use crate::{guard, shell};

pub fn parse(text: &str) {
    let _ = shell::parse(text, &|| true);
}

/// Judges a command for the main agent, and for a read-only one, which may never get more.
pub fn trace(command: &str) {
    let stops = |agent| {
        let input = serde_json::json!({ "command": command });
        stops(typed::with_input(Host::default(), "Bash", &input, agent, &Machine::blank()))
    };
    assert!(stops(None) <= stops(Some("Explore")), "a read-only agent may do more than the main one");
}

pub fn payload(bytes: &[u8]) {
    crate::plumbing::json::leading_fields(bytes);
    if let Ok(payload) = crate::plumbing::json::parse(bytes.to_vec()) {
        let (payload, machine) = (typed::detached(&payload, crate::workspace::NO_PROJECT), Machine::blank());
        for host in Host::all() {
            stops(host.sender(&payload, &machine).read(&payload, &machine));
        }
    }
}

fn stops(incoming: anyhow::Result<Incoming>) -> bool {
    incoming
        .ok()
        .is_none_or(|call| guard::judge(&call, &Policy::default(), &Machine::blank()).verdict.stops())
}

/// Whatever a record of the store holds, it names no file by a way round.
pub fn record(bytes: &[u8]) {
    let Ok(record) = crate::store::Record::parse(1, bytes) else { return };
    for kept in &record.files {
        assert!(record.place_of(kept).has_root() && !kept.path.iter().any(|part| part == ".."));
    }
    assert!(serde_json::to_vec(&record).is_ok_and(|again| crate::store::Record::parse(1, &again).is_ok()));
}
