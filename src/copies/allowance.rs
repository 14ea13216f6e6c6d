//! The policy's limits on one copy.

use bytesize::ByteSize;

use super::Wanted;
use crate::policy::Keep;
use crate::store::{Role, on_disk};

/// Counts what a copy holds, and says what does not fit any more.
pub struct Allowance<'a> {
    limits: &'a Keep,
    held: u64,
    /// The part of that which is probably output.
    spare: u64,
}

impl<'a> Allowance<'a> {
    pub fn new(limits: &'a Keep) -> Self {
        Self { limits, held: 0, spare: 0 }
    }

    /// Why a file is left out, if it is. A database comes with the size of each of its files.
    pub fn refuses(&self, wanted: &Wanted, sizes: &[u64]) -> Option<String> {
        let Keep { secrets, max_file, max_total, .. } = *self.limits;
        let total = sizes.iter().fold(0_u64, |total, size| total.saturating_add(*size));
        // One copy must not push out all the others, and least of all with output.
        let is_full = self.held.saturating_add(total) > max_total / 2
            || (wanted.role == Role::Spare && self.spare.saturating_add(total) > max_total / 5);
        if wanted.is_secret && !secrets {
            Some("the policy keeps no secrets".into())
        } else if sizes.iter().any(|&size| size > max_file) {
            Some(format!("it is larger than {}", ByteSize(max_file).display().si()))
        } else {
            is_full.then(|| "the copy is as large as one may be".into())
        }
    }

    pub fn count(&mut self, wanted: &Wanted, size: u64) {
        self.held += on_disk(size);
        self.spare += if wanted.role == Role::Spare { on_disk(size) } else { 0 };
    }
}
