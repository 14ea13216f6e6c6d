//! What a change to the host's files would do to the guard.

use serde_json::Value;

use crate::charter::Tampering;

pub fn settings(_before: Option<&str>, after: &str) -> Option<Tampering> {
    let after: Value = serde_json::from_str(after).ok()?;
    (after["disableAllHooks"] == true).then(|| Tampering::Disables("turn off all hooks".into()))
}
