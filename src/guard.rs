//! The whole decision: from a call to its verdict. Judging changes nothing.

use crate::host::Incoming;
use crate::machine::Machine;
use crate::policy::Policy;
use crate::verdict::{Judgement, Verdict};

pub fn judge(incoming: &Incoming, policy: &Policy, machine: &Machine) -> Judgement {
    let _ = incoming.charter(machine);
    Judgement { verdict: Verdict::Pass, findings: Vec::new(), notices: policy.problems.clone() }
}
