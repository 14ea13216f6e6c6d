//! Matching names against lists, wildcards and a shell's patterns.

/// Whether `text` matches `pattern`, in which `*` stands for any text and all else for itself.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    if !may_match(pattern.as_bytes(), text) {
        return false;
    }
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    let skip = |text: &'_ str, piece: &str| text.find(piece).map(|at| at + piece.len());
    inner.is_some_and(|inner| {
        middle.split('*').try_fold(0, |at, piece| Some(at + skip(&inner[at..], piece)?)).is_some()
    })
}

/// A list of names with spaces between them, in each of which `*` stands for any text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Names<'a>(pub &'a str);

impl<'a> Names<'a> {
    pub fn has(self, text: &str) -> bool {
        let bytes = self.0.as_bytes();
        let mut start = 0;
        while start < bytes.len() {
            let mut end = start;
            while end < bytes.len() && bytes[end] > b' ' {
                end += 1;
            }
            if end > start && may_match(&bytes[start..end], text) && wildcard(&self.0[start..end], text) {
                return true;
            }
            start = end + 1;
        }
        false
    }

    pub fn each(self) -> impl Iterator<Item = &'a str> + Clone {
        self.0.split_ascii_whitespace()
    }
}

/// Looking names up is most of a call's work, and the ends of a pattern rule out nearly all of them.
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
