//! What the settings and an agent's definition say about an actor.

use crate::charter::Charter;
use crate::host::{Incoming, Session};
use crate::machine::Machine;

pub fn is_read_only(kind: &str, _session: &Session, _machine: &Machine) -> bool {
    matches!(kind, "Explore" | "Plan")
}

pub fn read(incoming: &Incoming, machine: &Machine) -> Charter {
    let mut kinds = incoming.actor.kind.iter().chain(&incoming.actor.bound_by);
    Charter {
        read_only: kinds.any(|kind| is_read_only(kind, &incoming.session, machine)),
        ..Charter::default()
    }
}
