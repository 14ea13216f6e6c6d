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
    judge("Bash", command);
}

/// The same for PowerShell, and for cmd, which gets the text through a pipe.
pub fn powershell(command: &str) {
    judge("PowerShell", command);
    judge("PowerShell", &format!("'{}' | cmd", command.replace('\'', "''")));
}

fn judge(tool: &str, command: &str) {
    let stops = |agent| {
        let input = serde_json::json!({ "command": command });
        stops(typed::with_input(Host::default(), tool, &input, agent, &Machine::blank()))
    };
    assert!(stops(None) <= stops(Some("Explore")), "a read-only agent may do more than the main one");
}

pub fn payload(bytes: &[u8]) {
    crate::plumbing::json::leading_fields(bytes);
    crate::secrets::fuzz(&String::from_utf8_lossy(bytes));
    if let Ok(payload) = crate::plumbing::json::parse(bytes.to_vec()) {
        let payload = typed::detached(&payload, crate::workspace::NO_PROJECT);
        let machine = Machine::blank();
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

/// Reads any bytes as each of the store's formats.
pub fn store(bytes: &[u8]) {
    use crate::store::{Line, fuzz_format_1, fuzz_pack, fuzz_snapshot};
    fuzz_format_1(bytes);
    fuzz_snapshot(bytes);
    let _ = fuzz_pack(bytes);
    Line::all_in(bytes.into(), None).for_each(drop);
    // A checksum keeps random bytes out of the journal's parser, so those are also given to it directly.
    if let Ok(line) = postcard::from_bytes::<Line>(bytes) {
        let again = line.to_bytes().map(|bytes| Vec::from_iter(Line::all_in(bytes, None)));
        assert!(again.is_ok_and(|again| again == [line]));
    }
}
