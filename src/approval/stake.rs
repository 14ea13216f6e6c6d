//! What a stopped call would send or lose: for a person to read, and for a grant to be bound to.

use serde::{Deserialize, Serialize};

use crate::plumbing::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stake {
    pub lists: Vec<Listing>,
    /// Whether a copy holds all the files that would be lost, if any would be.
    pub is_copied: Option<bool>,
    /// Equal only for the same commits, and the same files with the same contents, however many they are.
    pub digest: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// Such as "Sends 2 commits to origin/main".
    pub title: String,
    /// The first commits or files.
    pub items: Vec<String>,
    /// How many there are in all.
    pub count: usize,
}

impl Stake {
    /// The lines that a person reads, with no more than `most` items of each list.
    pub fn lines(&self, most: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for Listing { title, items, count } in &self.lists {
            lines.push(format!("{}{}", text::line(title, 300), if items.is_empty() { '.' } else { ':' }));
            let shown = items.len().min(most);
            lines.extend(items[..shown].iter().map(|item| format!("  {}", text::line(item, 200))));
            lines.extend((*count > shown).then(|| format!("  and {} more", count - shown)));
        }
        lines.extend(self.is_copied.map(|is_copied| {
            let words = if is_copied {
                "A copy is kept: `sekisho restore` lists it."
            } else {
                "No whole copy is kept."
            };
            words.into()
        }));
        lines
    }
}
