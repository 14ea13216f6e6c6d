//! Brace expansion: `{a,b}` and `{1..3}`.

use super::Error;
use super::syntax::Part;
use crate::vocabulary::HOLE;

const MAX_WORDS: usize = 4096;
const MAX_WORK: usize = 2_000_000;
/// A longer sequence is taken as one unknown number.
const MAX_SEQUENCE: u64 = 256;

/// One unquoted character of a word, or a part that braces leave whole, such as `"a,b"` or `$x`.
#[derive(Clone, Copy)]
pub enum Atom<'a> {
    Character(char),
    Part(&'a Part),
}

impl Atom<'_> {
    pub fn character(&self) -> Option<char> {
        if let Self::Character(character) = self { Some(*character) } else { None }
    }
}

/// The words that a word becomes: `a{b,c}` gives `ab` and `ac`.
pub fn expand(word: &[Part]) -> Result<Vec<Vec<Atom<'_>>>, Error> {
    let mut atoms = Vec::new();
    for part in word {
        match part {
            Part::Bare(text) => atoms.extend(text.chars().map(Atom::Character)),
            _ => atoms.push(Atom::Part(part)),
        }
    }
    let mut open = vec![atoms];
    let mut done = Vec::new();
    let mut work = 0;
    while let Some(atoms) = open.pop() {
        let Some((start, end, choices)) = first_group(&atoms) else {
            done.push(atoms);
            continue;
        };
        work += atoms.len() * choices.len();
        if work > MAX_WORK || open.len() + done.len() + choices.len() > MAX_WORDS {
            return Err(Error::Limit("its braces expand to more than 4,096 words"));
        }
        open.extend(choices.iter().rev().map(|choice| [&atoms[..start], choice, &atoms[end + 1..]].concat()));
    }
    Ok(done)
}

/// What the braces in a program's own pattern stand for. Too many choices are taken as any text.
pub fn choices(pattern: &str) -> Vec<String> {
    let text = |atoms: Vec<Atom>| atoms.iter().filter_map(Atom::character).collect();
    expand(&[Part::Bare(pattern.into())]).map_or(vec!["*".into()], |all| all.into_iter().map(text).collect())
}

/// Finds the first pair of braces that expands, innermost first. Gives the positions of its `{` and `}`, and its
/// choices.
fn first_group<'a>(atoms: &[Atom<'a>]) -> Option<(usize, usize, Vec<Vec<Atom<'a>>>)> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (at, atom) in atoms.iter().enumerate() {
        match (atom, groups.last_mut()) {
            (Atom::Character('{'), _) => groups.push(vec![at]),
            (Atom::Character(','), Some(cuts)) => cuts.push(at),
            (Atom::Character('}'), Some(_)) => {
                let mut cuts = groups.pop()?;
                let start = cuts[0];
                cuts.push(at);
                let choices = match cuts.len() {
                    2 => sequence(&atoms[start + 1..at]),
                    _ => Some(cuts.windows(2).map(|cut| atoms[cut[0] + 1..cut[1]].to_vec()).collect()),
                };
                if let Some(choices) = choices {
                    return Some((start, at, choices));
                }
            }
            _ => {}
        }
    }
    None
}

/// The choices of `1..5`, `a..e` or `0..10..2`.
fn sequence<'a>(atoms: &[Atom]) -> Option<Vec<Vec<Atom<'a>>>> {
    let text: String = atoms.iter().take(64).map(Atom::character).collect::<Option<_>>()?;
    let (from, to) = text.split_once("..")?;
    let (to, step) = to.split_once("..").unwrap_or((to, "1"));
    let step = step.parse::<i64>().ok()?.unsigned_abs().max(1);
    let letter = |text: &str| text.parse::<char>().ok().filter(char::is_ascii_alphabetic).map(|it| it as i64);
    let letters = letter(from).zip(letter(to));
    let (first, last) = letters.or(from.parse().ok().zip(to.parse().ok()))?;
    if first.abs_diff(last) / step > MAX_SEQUENCE {
        return Some(vec![vec![Atom::Character(HOLE)]]);
    }
    let width = [from, to].iter().filter(|end| end.starts_with('0')).map(|end| end.len()).max().unwrap_or(0);
    let items = (0..=first.abs_diff(last) / step).map(|index| {
        let distance = i128::from(index) * i128::from(step);
        let item = i128::from(first) + if first <= last { distance } else { -distance };
        if letters.is_some() { char::from(item as u8).to_string() } else { format!("{item:0width$}") }
    });
    Some(items.map(|item| item.chars().map(Atom::Character).collect()).collect())
}
