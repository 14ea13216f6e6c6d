//! Matching names against lists, wildcards and a shell's patterns.

// The usual searchers first ask the processor what it can do, which in a virtual machine takes longer than a short
// search. These portable ones do not ask.
use memchr::arch::all::{memchr::Two, rabinkarp::Finder};

/// Whether `text` matches `pattern`, in which `*` stands for any text and all else for itself.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    may_match(pattern.as_bytes(), text) && matches(pattern.as_bytes(), text.as_bytes())
}

/// Bytes are compared, since a call makes hundreds of these tests and the searchers of `str` are slow to set up.
fn matches(pattern: &[u8], text: &[u8]) -> bool {
    let is_star = |byte: &u8| *byte == b'*';
    let Some(first_star) = pattern.iter().position(is_star) else { return pattern == text };
    let last_star = pattern.iter().rposition(is_star).unwrap_or(first_star);
    let inner =
        text.strip_prefix(&pattern[..first_star]).and_then(|it| it.strip_suffix(&pattern[last_star + 1..]));
    let mut pieces = pattern[first_star..last_star].split(is_star).filter(|piece| !piece.is_empty());
    inner.is_some_and(|inner| {
        pieces
            .try_fold(0, |at, piece| Some(at + Finder::new(piece).find(&inner[at..], piece)? + piece.len()))
            .is_some()
    })
}

/// Where `part` starts in `text`: 0 and 3 for `ab` in `ab ab`.
pub fn occurrences(text: &str, part: &str) -> impl Iterator<Item = usize> + use<> {
    // `memmem` asks the processor what it can do, which is worth the time only for a text of this length.
    const LONG: usize = 16 << 10;
    let starts = if text.len() >= LONG {
        memchr::memmem::find_iter(text.as_bytes(), part).collect()
    } else if text.contains(part) {
        // `contains` is much quicker than `match_indices`, and most parts are not there.
        text.match_indices(part).map(|(start, _)| start).collect()
    } else {
        Vec::new()
    };
    starts.into_iter()
}

/// A list of names with spaces between them, in each of which `*` stands for any text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Names<'a>(pub &'a str);

impl<'a> Names<'a> {
    pub fn has(self, text: &str) -> bool {
        // Looking names up is most of a call's work, so only those are tried that can start as the text does.
        let list = self.0.as_bytes();
        let first = text.bytes().next().unwrap_or(b'*');
        Two::new(first, b'*').iter(list).any(|start| {
            if start > 0 && !list[start - 1].is_ascii_whitespace() {
                return false;
            }
            let name = list[start..].split(u8::is_ascii_whitespace).next().unwrap_or_default();
            !name.is_empty() && may_match(name, text) && matches(name, text.as_bytes())
        })
    }

    pub fn each(self) -> impl Iterator<Item = &'a str> + Clone {
        self.0.split_ascii_whitespace()
    }
}

/// The ends of a pattern rule out nearly all texts.
#[inline(always)]
fn may_match(pattern: &[u8], text: &str) -> bool {
    match (pattern, text.as_bytes()) {
        ([first, .., last], [start, .., end]) => {
            (first == start || *first == b'*') && (last == end || *last == b'*')
        }
        _ => true,
    }
}

/// To a shell, `**` inside a name is `*`, and `[^a]` is `[!a]`. What cannot be read may match anything.
pub fn shell_glob(text: &str) -> Option<glob::Pattern> {
    let mut text = text.replace("[^", "[!");
    while text.contains("**") {
        text = text.replace("**", "*");
    }
    // Matching backtracks at each star.
    glob::Pattern::new(&text).ok().filter(|_| !text.contains("[:") && text.matches('*').count() <= 6)
}

/// Whether `text` matches a shell's pattern, if that can be told.
pub fn shell_match(pattern: &str, text: &str) -> Option<bool> {
    if !pattern.contains(['?', '[']) {
        return Some(wildcard(pattern, text));
    }
    let is_quick = pattern.matches('*').count() <= 2 || text.len() <= 64;
    Some(shell_glob(pattern).filter(|_| is_quick && text.len() <= 4096)?.matches(text))
}

/// Whether any of the tests holds. Nothing means that it cannot be told, for a test as for their sum.
pub fn any_holds(tests: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut sum = Some(false);
    for holds in tests {
        match holds {
            Some(true) => return holds,
            Some(false) => {}
            None => sum = None,
        }
    }
    sum
}

pub fn all_hold(tests: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    any_holds(tests.map(|holds| holds.map(|holds| !holds))).map(|fails| !fails)
}
