//! Make's functions on text alone, such as `$(patsubst …)`. A word may have holes in it.

use crate::plumbing::set_of;
use crate::vocabulary::HOLE;

/// The part of a word that the `%` of a pattern stands for. A pattern without one matches only itself.
pub fn stem<'a>(pattern: &str, word: &'a str) -> Option<&'a str> {
    match pattern.split_once('%') {
        Some((start, end)) => word.strip_prefix(start)?.strip_suffix(end),
        None => (pattern == word).then_some(""),
    }
}

fn map_words(text: &str, change: impl FnMut(&str) -> String) -> String {
    let words = text.split_whitespace().map(change).filter(|word| !word.is_empty());
    Vec::from_iter(words).join(" ")
}

/// A word that is not known is taken to match, so `$(SOURCES:.c=.o)` still names object files.
pub fn replace_pattern(pattern: &str, replacement: &str, text: &str) -> String {
    map_words(text, |word| match stem(pattern, word) {
        Some(stem) if pattern.contains('%') => replacement.replacen('%', stem, 1),
        Some(_) => replacement.into(),
        None if word.contains(HOLE) => replacement.replacen('%', &HOLE.to_string(), 1),
        None => word.into(),
    })
}

pub fn folder_of(word: &str) -> &str {
    word.rfind('/').map_or("./", |slash| &word[..=slash])
}

pub fn name_of(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Splits `src/a.c` into `src/a` and `.c`.
fn split_suffix(word: &str) -> (&str, &str) {
    let length = name_of(word).rfind('.').map_or(0, |dot| name_of(word).len() - dot);
    word.split_at(word.len() - length)
}

/// Applies a function to its expanded arguments. Nothing means that the result is not known.
pub fn apply(function: &str, arguments: &[&str]) -> Option<String> {
    let matches_any =
        |patterns: &str, word: &str| patterns.split_whitespace().any(|it| stem(it, word).is_some());
    let keep_if = |is_kept: bool, word: &str| if is_kept { word.to_owned() } else { String::new() };
    Some(match (function, arguments) {
        ("subst", ["", to, text]) => format!("{text}{to}"),
        ("subst", [from, to, text]) if !from.contains(HOLE) => text.replace(from, to),
        ("patsubst", [pattern, to, text]) => replace_pattern(pattern.trim(), to.trim(), text),
        ("addprefix", [prefix, text]) => map_words(text, |word| format!("{prefix}{word}")),
        ("addsuffix", [suffix, text]) => map_words(text, |word| format!("{word}{suffix}")),
        ("strip", [text]) => map_words(text, |word| word.into()),
        ("sort", [text]) => {
            let words = set_of(text.split_whitespace());
            Vec::from_iter(words).join(" ")
        }
        ("notdir", [text]) => map_words(text, |word| name_of(word).into()),
        ("basename", [text]) => map_words(text, |word| split_suffix(word).0.into()),
        ("filter-out", [patterns, text]) if !patterns.contains(HOLE) => {
            map_words(text, |word| keep_if(!matches_any(patterns, word), word))
        }
        _ if arguments.iter().any(|argument| argument.contains(HOLE)) => return None,
        ("filter", [patterns, text]) => map_words(text, |word| keep_if(matches_any(patterns, word), word)),
        ("findstring", [wanted, text]) => keep_if(text.contains(wanted), wanted),
        ("dir", [text]) => map_words(text, |word| folder_of(word).into()),
        ("suffix", [text]) => map_words(text, |word| split_suffix(word).1.into()),
        ("firstword", [text]) => text.split_whitespace().next().unwrap_or_default().into(),
        ("lastword", [text]) => text.split_whitespace().next_back().unwrap_or_default().into(),
        ("words", [text]) => text.split_whitespace().count().to_string(),
        ("word", [number, text]) => {
            let index = number.trim().parse::<usize>().ok()?.checked_sub(1)?;
            text.split_whitespace().nth(index).unwrap_or_default().into()
        }
        ("wordlist", [first, last, text]) => {
            let skipped = first.trim().parse::<usize>().ok()?.checked_sub(1)?;
            Vec::from_iter(text.split_whitespace().take(last.trim().parse().ok()?).skip(skipped)).join(" ")
        }
        _ => return None,
    })
}

/// An upper bound for the work of `apply`, and for the length of its result.
pub fn cost(arguments: &[&str]) -> usize {
    let Some((text, others)) = arguments.split_last() else { return 0 };
    let others: usize = others.iter().map(|argument| argument.len()).sum();
    text.len().saturating_mul(1 + others / 8)
}
