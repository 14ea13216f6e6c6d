//! `[keep]`: the bounds of the store of copies.

use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use crate::store::Bounds;

/// The bounds of the store of copies.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct KeepSection {
    /// Whether copies are kept.
    enabled: Option<bool>,
    /// How long a copy stays.
    days: Option<u32>,
    /// The most that all copies take, such as "5GB".
    #[cfg_attr(test, schemars(with = "Option<String>", extend("type" = ["string", "integer"])))]
    max_total: Option<ByteSize>,
    /// Larger files are left out, such as "1GB".
    #[cfg_attr(test, schemars(with = "Option<String>", extend("type" = ["string", "integer"])))]
    max_file: Option<ByteSize>,
    /// Whether files such as `.env` are kept too.
    secrets: Option<bool>,
}

impl KeepSection {
    /// What it switches on, which may be what the person has switched off.
    pub(super) fn switches_on(&self) -> impl Iterator<Item = &'static str> {
        let switches = [(self.enabled, "your work"), (self.secrets, "secrets")];
        switches.into_iter().filter_map(|(switch, what)| switch?.then_some(what))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keep {
    pub enabled: bool,
    pub days: u32,
    pub max_total: u64,
    /// One project's smaller bounds must not push out the copies of the others.
    pub store_total: u64,
    pub store_days: u32,
    pub max_file: u64,
    pub secrets: bool,
}

impl Default for Keep {
    fn default() -> Self {
        Self {
            enabled: true,
            days: 30,
            store_days: 30,
            max_total: ByteSize::gb(5).0,
            store_total: ByteSize::gb(5).0,
            max_file: ByteSize::gb(1).0,
            secrets: true,
        }
    }
}

impl Keep {
    pub fn bounds_of_store(&self) -> Bounds {
        Bounds { life: Duration::from_secs(u64::from(self.store_days) * 86_400), bytes: self.store_total }
    }

    pub(super) fn with(self, section: &KeepSection) -> Self {
        Self {
            enabled: section.enabled.unwrap_or(self.enabled),
            days: section.days.unwrap_or(self.days),
            store_days: section.days.unwrap_or(self.store_days),
            max_total: section.max_total.map_or(self.max_total, |size| size.0),
            store_total: section.max_total.map_or(self.store_total, |size| size.0),
            max_file: section.max_file.map_or(self.max_file, |size| size.0),
            secrets: section.secrets.unwrap_or(self.secrets),
        }
    }

    /// The larger of each bound. Whether files, and secrets, are copied at all stays the person's choice.
    pub(super) fn widened(self, other: Self) -> Self {
        Self { enabled: self.enabled, secrets: self.secrets, ..self.at_least(other) }
    }

    /// What keeps as much as each of the two.
    pub(super) fn at_least(self, other: Self) -> Self {
        Self {
            enabled: self.enabled || other.enabled,
            days: self.days.max(other.days),
            store_days: self.store_days.max(other.store_days),
            max_total: self.max_total.max(other.max_total),
            store_total: self.store_total.max(other.store_total),
            max_file: self.max_file.max(other.max_file),
            secrets: self.secrets || other.secrets,
        }
    }
}
