//! The limits on one snapshot: those of the policy, and the room in the store and on the disk.

use crate::policy::Keep;
use crate::store::{Reason, Role, Store};

/// A file up to this size is kept even in a full store, if it is urgent.
pub const SMALL: u64 = 1 << 20;

/// A file that is to be kept.
#[derive(Clone, Copy)]
pub struct Want {
    pub role: Role,
    pub is_ignored: bool,
    pub is_secret: bool,
    /// The call names it, git tracks it, or it is small and has just changed. No data set may crowd it out.
    pub is_urgent: bool,
    /// An earlier version is kept, so that most of its blocks are probably in the store.
    pub has_earlier_version: bool,
}

/// Counts what a snapshot holds, and says what does not fit any more.
pub struct Allowance {
    pub limits: Keep,
    held: u64,
    output: u64,
    /// The bytes that may be added until the store is full, until it has a tenth of the disk, and until the disk is full.
    room_in_store: u64,
    room_on_disk: u64,
    free: u64,
}

impl Allowance {
    pub fn new(limits: Keep, store: &Store) -> Self {
        let tally = store.tally();
        let free = store.free_space().unwrap_or(u64::MAX);
        // Pruning frees all that is not essential, so the store may be over its bound until the next step.
        let until_full = (limits.store_total / 10 * 8).saturating_sub(tally.essential);
        let until_far_over =
            limits.store_total.saturating_add(limits.store_total / 2).saturating_sub(tally.bytes);
        let room_on_disk = (free.saturating_add(tally.bytes) / 10).saturating_sub(tally.bytes);
        Self { limits, held: 0, output: 0, room_in_store: until_full.min(until_far_over), room_on_disk, free }
    }

    /// For what a restore or an undo replaces, which is kept whatever its size.
    pub fn lift_limits(&mut self) {
        self.limits = Keep { max_file: u64::MAX, max_total: u64::MAX, ..self.limits };
        (self.room_in_store, self.room_on_disk) = (u64::MAX, self.free / 10 * 9);
    }

    /// Why a file is left out, if it is. A database comes with the size of each of its files. The store has
    /// grown by `added` bytes since this allowance was made.
    pub fn refuses(&self, want: &Want, sizes: &[u64], added: u64) -> Option<Reason> {
        let Keep { secrets, max_file, max_total, .. } = self.limits;
        let size = sizes.iter().fold(0_u64, |total, size| total.saturating_add(*size));
        let (counted, share) = match want.role {
            Role::Output | Role::Temporary => (self.output, max_total / 5),
            _ if want.is_urgent => (self.held, max_total / 4 * 3),
            _ => (self.held, max_total / 2),
        };
        if want.is_secret && !secrets {
            Some(Reason::NoSecrets)
        } else if sizes.iter().any(|&size| size > max_file) {
            Some(Reason::TooLarge(max_file))
        } else if counted.saturating_add(size) > share {
            Some(Reason::SnapshotFull)
        } else if want.is_urgent && size <= SMALL {
            (added + size + SMALL / 4 > self.free).then_some(Reason::DiskFull)
        } else {
            self.lacks_room(added.saturating_add(if want.has_earlier_version { 0 } else { size }))
        }
    }

    /// Why the store cannot grow by this many bytes, if it cannot.
    pub fn lacks_room(&self, bytes: u64) -> Option<Reason> {
        if bytes > self.room_on_disk {
            Some(Reason::DiskFull)
        } else {
            (bytes > self.room_in_store).then_some(Reason::StoreFull)
        }
    }

    pub fn count(&mut self, role: Role, size: u64) {
        let counted = if role >= Role::Temporary { &mut self.output } else { &mut self.held };
        *counted = counted.saturating_add(size);
    }
}
