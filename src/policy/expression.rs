//! A user's regular expression. Compiling one costs more than the rest of a call, so it is done only for
//! a command that holds the text which every match must hold.

use std::cell::OnceCell;

use regex::Regex;
use regex_syntax::ast::{Ast, parse::Parser};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An expression of this length always compiles, unless it has a count such as `{500}`.
const SHORT: usize = 100;

#[derive(Debug)]
pub struct Expression {
    source: String,
    needles: OnceCell<Vec<String>>,
    compiled: OnceCell<Result<Regex, regex::Error>>,
}

impl From<String> for Expression {
    fn from(source: String) -> Self {
        Self { source, needles: OnceCell::new(), compiled: OnceCell::new() }
    }
}

/// The cache holds the needles too, so that a call need not parse the expression.
impl Serialize for Expression {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.source, self.needles()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Expression {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        if source.is_human_readable() {
            return String::deserialize(source).map(Self::from);
        }
        let (source, needles) = <(String, Vec<String>)>::deserialize(source)?;
        Ok(Self { needles: needles.into(), ..Self::from(source) })
    }
}

impl Expression {
    pub fn check(&self) -> Result<(), String> {
        if self.source.contains('\u{8}') {
            return Err("in double quotes `\\b` is a backspace; put the regex in single quotes".into());
        }
        // Parsing finds every mistake but that of being too large, and takes a small part of the time.
        let may_be_too_large = self.source.len() > SHORT || self.source.contains('{');
        let error = match may_be_too_large {
            true => self.compiled().as_ref().err().map(ToString::to_string),
            false => regex_syntax::parse(&self.source).err().map(|error| error.to_string()),
        };
        let Some(error) = error else { return Ok(()) };
        Err(format!(
            "the regex is not valid: {}",
            error.lines().last().unwrap_or_default().trim_start_matches("error: ")
        ))
    }

    fn compiled(&self) -> &Result<Regex, regex::Error> {
        self.compiled.get_or_init(|| Regex::new(&self.source))
    }

    fn needles(&self) -> &[String] {
        self.needles.get_or_init(|| {
            Parser::new().parse(&self.source).map_or_else(|_| vec![String::new()], |ast| needles(&ast))
        })
    }

    pub fn matches(&self, line: &str) -> bool {
        // The Kelvin sign and the long s are the only other letters that fold to ASCII ones.
        let lower =
            if line.is_ascii() { line.into() } else { line.replace('\u{212a}', "k").replace('ſ', "s") };
        let lower = lower.to_ascii_lowercase();
        self.needles().iter().any(|needle| lower.contains(needle))
            && self.compiled().as_ref().is_ok_and(|regex| regex.is_match(line))
    }
}

/// Lower-case texts of which every match holds at least one. For `prod|live`, those are `prod` and `live`.
fn needles(ast: &Ast) -> Vec<String> {
    let letter = |ast: &Ast| {
        if let Ast::Literal(literal) = ast {
            literal.c.is_ascii().then(|| literal.c.to_ascii_lowercase())
        } else {
            None
        }
    };
    match ast {
        Ast::Group(group) => needles(&group.ast),
        Ast::Alternation(choices) => choices.asts.iter().flat_map(needles).collect(),
        Ast::Concat(parts) => {
            let runs = parts
                .asts
                .split(|part| letter(part).is_none())
                .map(|run| vec![run.iter().filter_map(letter).collect::<String>()]);
            let groups = parts.asts.iter().filter(|part| matches!(part, Ast::Group(_))).map(needles);
            runs.chain(groups).max_by_key(|choices| choices.iter().map(String::len).min()).unwrap_or_default()
        }
        other => vec![letter(other).into_iter().collect()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_passes_the_check_just_if_it_compiles() {
        let costly = [r"\w", r"\W", r"\w+"].map(|class| class.repeat(SHORT / class.len()));
        let others = [r"\w{2000}", r"\w{2}", "(a", r"(?-u)\xff", "(?<=a)b", r"\pL", "(?i)a+"];
        for source in costly.iter().map(String::as_str).chain(others) {
            let is_accepted = Expression::from(source.to_owned()).check().is_ok();
            assert_eq!(is_accepted, Regex::new(source).is_ok(), "{source}");
        }
    }

    #[test]
    fn the_shortcut_never_changes_an_answer() {
        let pieces = [
            "a", "B", "ab", "a?", "b*", "(a|b)", "(?i)", "(ab)+", "(?:ba|)", "|", "^", "$", r"\s", "[ab]",
            "\u{212a}", "(?x) a", "k", "S",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..400 {
            let source: String = (0..4).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let expression = Expression::from(source.clone());
            let regex = Regex::new(&source).unwrap();
            for line in ["", "a", "ab", "AB a", "bab", "k", "aab b", "Ba", "\u{212a}a", "ſé"] {
                assert_eq!(expression.matches(line), regex.is_match(line), "{source} on {line}");
            }
        }
    }
}
