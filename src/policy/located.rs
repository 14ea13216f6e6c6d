//! A value of a policy with its place in the file, for messages about mistakes.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize};

/// The cache holds only files without mistakes, so there the place is left out.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Located<T> {
    pub value: T,
    #[serde(skip)]
    pub span: Range<usize>,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        if !source.is_human_readable() {
            return T::deserialize(source).map(Self::from);
        }
        let spanned = toml::Spanned::deserialize(source)?;
        Ok(Self { span: spanned.span(), value: spanned.into_inner() })
    }
}

impl<T> From<T> for Located<T> {
    fn from(value: T) -> Self {
        Self { value, span: 0..0 }
    }
}

impl<T: fmt::Display> fmt::Display for Located<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.value.fmt(f)
    }
}
