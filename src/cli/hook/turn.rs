//! Two registrations can bring one call at the same moment. They take turns, so that the second finds the
//! first one's copy and request, and logs nothing new.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::host::{Form, Incoming};
use crate::plumbing::{Machine, state};

/// Within this span, the same answer to the same call is the other registration's.
const ECHO: Duration = Duration::from_secs(30);

pub struct Turn {
    /// Locked. Calls share 256 of these, so that none needs clearing away.
    file: File,
    call: Sha256,
}

impl Turn {
    /// Nothing for a call without an id, or if the state cannot be used.
    pub fn take(incoming: &Incoming, machine: &Machine) -> Option<Self> {
        let Incoming { host, call, session, actor } = incoming;
        let identity = (host, &session.id, session.call_id.as_ref()?, actor.id(), call.summary());
        let call = Sha256::new_with_prefix(format!("{identity:?}"));
        let path = machine.state().join(format!("turns/{:02x}", call.clone().finalize()[0]));
        let file = state::open(&path, File::options().read(true).write(true)).ok()?;
        state::wait_for(|| file.try_lock()).ok()?;
        Some(Self { file, call })
    }

    /// Counts the call, and tells whether it has come more often than there are registrations to bring it.
    pub fn is_surplus(&self, form: Form) -> bool {
        // After the last answer's digest, each form has the digest of a call and a count.
        let (call, at) = (self.call.clone().finalize(), 32 + 33 * u64::from(form.index));
        let mut slot = [0_u8; 33];
        let is_same = self.file.read_exact_at(&mut slot, at).is_ok() && slot[..32] == call[..];
        let count = if is_same { slot[32].saturating_add(1) } else { 1 };
        let _ = self.file.write_all_at(&[&call[..], &[count]].concat(), at);
        usize::from(count) > form.registrations.max(1)
    }

    /// Notes the answer, and tells whether it has just been given already.
    pub fn repeats(&self, answer: &str) -> bool {
        let (now, mut before) = (self.call.clone().chain_update(answer).finalize(), [0; 32]);
        let age = self.file.metadata().and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok());
        let is_same = self.file.read_exact_at(&mut before, 0).is_ok() && before == now[..];
        let _ = self.file.write_all_at(&now, 0);
        is_same && age.is_some_and(|age| age < ECHO)
    }
}
