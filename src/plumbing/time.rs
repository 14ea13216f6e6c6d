//! Moments to the second, stored and shown as RFC 3339 in UTC.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// The end of the year 9999, after which RFC 3339 has no spelling.
const LAST: u64 = 253_402_300_799;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Time(u64);

impl Time {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    pub fn from_milliseconds(milliseconds: u64) -> Self {
        Self((milliseconds / 1_000).min(LAST))
    }

    pub fn plus(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span.as_secs()).min(LAST))
    }

    /// Since 1970.
    pub fn milliseconds(self) -> u64 {
        self.0 * 1_000
    }

    /// A moment as a person names it: a span back from now such as `2h`, a date, or a date and time.
    pub fn named(text: &str) -> Result<Self> {
        let back =
            humantime::parse_duration(text).map(|span| Self(Self::now().0.saturating_sub(span.as_secs())));
        back.or_else(|_| text.parse())
            .or_else(|_| format!("{text} 00:00:00").parse())
            .ok()
            .context("give a span such as 30m or 7d, a date such as 2026-03-01, or a UTC time such as 2026-03-01T14:00:00Z")
    }

    /// How long before `now` this was, in its largest unit.
    pub fn ago(self, now: Self) -> String {
        match now.0.saturating_sub(self.0) {
            0..60 => "just now".into(),
            seconds @ 60..3600 => format!("{} min ago", seconds / 60),
            seconds @ 3600..172_800 => format!("{} h ago", seconds / 3600),
            seconds => format!("{} days ago", seconds / 86_400),
        }
    }
}

/// Since 1970.
pub fn milliseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis().try_into().unwrap_or(u64::MAX)
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self::default().plus(time.duration_since(UNIX_EPOCH).unwrap_or_default())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(self.0)).fmt(f)
    }
}

impl FromStr for Time {
    type Err = humantime::TimestampError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        humantime::parse_rfc3339_weak(text).map(Self::from)
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        time.to_string()
    }
}

impl TryFrom<String> for Time {
    type Error = humantime::TimestampError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_as_people_name_them() {
        for (named, expected) in [
            ("2026-03-01", "2026-03-01T00:00:00Z"),
            ("2026-03-01 14:00:00", "2026-03-01T14:00:00Z"),
            ("2026-03-01T14:00:00.926Z", "2026-03-01T14:00:00Z"),
            ("9000years", "1970-01-01T00:00:00Z"),
        ] {
            assert_eq!(Time::named(named).unwrap().to_string(), expected);
        }
        assert_eq!(Time::named("2h").unwrap().ago(Time::now()), "2 h ago");
        assert!(Time::named("last week").is_err());
        assert_eq!(Time::now().plus(Duration::MAX).to_string(), "9999-12-31T23:59:59Z");
    }
}
