//! Turns the bytes that a host pipes in into JSON, or into a refusal that names the cause.

use std::io::{self, Read};

use serde_json::Value;

use crate::plumbing::{json, text};
use crate::vocabulary::Judgement;

const MAX_PAYLOAD: usize = 32 << 20;

/// Hosts name the event within this many bytes, ahead of anything long.
const HEAD: usize = 16 << 10;

/// A payload that cannot be judged.
pub struct Unread {
    pub refusal: Judgement,
    /// The fields that came before the trouble.
    pub head: Value,
}

pub fn read(mut source: impl Read) -> Result<Value, Box<Unread>> {
    let mut bytes = Vec::with_capacity(4096);
    let outcome = source.by_ref().take(MAX_PAYLOAD as u64 + 1).read_to_end(&mut bytes);
    let start = bytes[..bytes.len().min(HEAD)].to_vec();
    let refusal = if bytes.len() > MAX_PAYLOAD {
        // A host whose write fails may take that for a broken hook, and run the call.
        let _ = io::copy(&mut source, &mut io::sink());
        let reason = format!("the call is larger than {} MB", MAX_PAYLOAD >> 20);
        Judgement::unreadable("unreadable.limit", reason, "split it into smaller calls.")
    } else {
        match outcome.map_err(Into::into).and_then(|_| json::parse(bytes)) {
            Ok(payload) => return Ok(payload),
            Err(cause) => malformed(cause),
        }
    };
    Err(Box::new(Unread { refusal, head: json::leading_fields(&start) }))
}

pub fn malformed(cause: anyhow::Error) -> Judgement {
    Judgement::unreadable(
        "unreadable.payload",
        format!("the hook's payload cannot be read: {}", text::line(&format!("{cause:#}"), 200)),
        "try the call once more. If it is refused again, stop and tell the user to run `sekisho doctor`.",
    )
}
