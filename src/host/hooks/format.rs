//! The flavour of JSON in which a host wants its hooks.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::plumbing::{json, text};

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Copy)]
pub struct Format {
    pub allows_comments: bool,
    /// Windows editors put a byte-order mark at the start of a file. Some hosts then ignore the file.
    pub allows_byte_order_mark: bool,
    /// Whether the events stand at the top of the file, and not under `hooks`.
    pub has_events_at_top: bool,
}

impl Format {
    pub const JSON: Self =
        Self { allows_comments: false, allows_byte_order_mark: false, has_events_at_top: false };
    pub const WITH_COMMENTS: Self = Self { allows_comments: true, ..Self::JSON };

    pub const fn or_byte_order_mark(self) -> Self {
        Self { allows_byte_order_mark: true, ..self }
    }

    /// The settings, always with the events under `hooks`. A blank file has no settings.
    pub fn parse(self, text: &str) -> Result<Value> {
        ensure!(
            self.allows_byte_order_mark || !text.starts_with(BYTE_ORDER_MARK),
            "it starts with a byte-order mark"
        );
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        let text = if text.trim().is_empty() { "{}" } else { text };
        let settings = if self.allows_comments { json::commented(text)? } else { json::strict(text)? };
        Ok(if self.has_events_at_top && settings.is_object() {
            json!({ "hooks": settings })
        } else {
            settings
        })
    }

    pub fn read(self, file: &Path) -> Result<Value> {
        let mark = if has_byte_order_mark(file) { BYTE_ORDER_MARK } else { "" };
        self.parse(&format!("{mark}{}", text::read(file)?))
    }
}

pub fn has_byte_order_mark(file: &Path) -> bool {
    text::bytes(file).is_ok_and(|bytes| bytes.starts_with(BYTE_ORDER_MARK.as_bytes()))
}
