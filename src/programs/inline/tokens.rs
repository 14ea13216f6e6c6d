//! Splits Python, JavaScript and their kin into names, strings and signs. Comments are dropped.

use crate::plumbing::Names;
use crate::programs::Language;
use crate::vocabulary::HOLE;

/// In a string, this stands on both sides of the name of a variable whose value goes there.
pub const SPLICE: char = '\u{1}';

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    Text(String),
    /// A line break that ends a statement is `;`.
    Sign(char),
}

impl<'a> Token<'a> {
    pub fn name(&self) -> &'a str {
        if let Self::Name(name) = self { name } else { "" }
    }

    pub fn is(&self, signs: &str) -> bool {
        matches!(self, Self::Sign(sign) if signs.contains(*sign))
    }
}

fn is_name(next: char) -> bool {
    next.is_alphanumeric() || next == '_' || next == '$' || next == HOLE
}

/// Splits code into tokens. Code inside a string, as in `f"{a()}"`, follows that string's statement as a statement
/// of its own.
pub fn split(code: &str, language: Language, nesting: usize) -> Vec<Token<'_>> {
    let is_javascript = language == Language::JavaScript;
    let mut tokens = Vec::new();
    let mut spliced = Vec::new();
    let mut depth = 0_usize;
    let mut rest = code;
    while let Some(next) = rest.chars().next() {
        let past = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let starts_value = tokens.last().is_none_or(|last: &Token| last.is("(,=:!&|?{;["));
        let length = match next {
            '#' if !is_javascript => rest.find('\n').unwrap_or(rest.len()),
            '/' if is_javascript && rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '/' if is_javascript && rest.starts_with("/*") => past("*/"),
            '\\' if rest.starts_with("\\\n") => 2,
            '\'' | '"' | '`' | '/' if next != '/' || (language != Language::Python && starts_value) => {
                let prefix = match tokens.last() {
                    Some(Token::Name(name))
                        if is_prefix(name) && code[..code.len() - rest.len()].ends_with(name) =>
                    {
                        *name
                    }
                    _ => "",
                };
                tokens.truncate(tokens.len() - usize::from(!prefix.is_empty()));
                let opener = match language {
                    Language::Python if prefix.contains(['f', 'F']) => "{",
                    Language::JavaScript if next == '`' => "${",
                    Language::PerlLike if next != '\'' => "#{",
                    _ => "",
                };
                let (text, length) = string(rest, language, opener, &mut spliced);
                if next == '`' && language == Language::PerlLike {
                    tokens.extend([
                        Token::Name("system"),
                        Token::Sign('('),
                        Token::Text(text),
                        Token::Sign(')'),
                    ]);
                } else {
                    tokens.push(Token::Text(text));
                }
                length
            }
            '\n' | ';' if depth == 0 || next == ';' => {
                tokens.push(Token::Sign(';'));
                tokens.extend(spliced.drain(..).flat_map(|code| splice(code, language, nesting)));
                1
            }
            // PHP and Perl call a method with `->`, and one of a class with `::`.
            '-' | ':'
                if language == Language::PerlLike && (rest.starts_with("->") || rest.starts_with("::")) =>
            {
                tokens.push(Token::Sign('.'));
                2
            }
            // What follows `with …:` or `for …:` on the same line is a statement of its own.
            ':' if depth == 0 && language == Language::Python => {
                tokens.push(Token::Sign(';'));
                1
            }
            _ if is_name(next) => {
                let length = rest.find(|next| !is_name(next)).unwrap_or(rest.len());
                tokens.push(Token::Name(&rest[..length]));
                length
            }
            _ => {
                let brackets = if language == Language::Python { ["([{", ")]}"] } else { ["([", ")]"] };
                depth = (depth + usize::from(brackets[0].contains(next)))
                    .saturating_sub(usize::from(brackets[1].contains(next)));
                tokens.extend((!next.is_whitespace()).then_some(Token::Sign(next)));
                next.len_utf8()
            }
        };
        rest = &rest[length..];
    }
    tokens.push(Token::Sign(';'));
    tokens.extend(spliced.into_iter().flat_map(|code| splice(code, language, nesting)));
    tokens
}

fn splice(code: &str, language: Language, nesting: usize) -> Vec<Token<'_>> {
    if nesting < 3 { split(code, language, nesting + 1) } else { vec![Token::Name("eval")] }
}

fn is_prefix(name: &str) -> bool {
    name.len() <= 2 && name.chars().all(|letter| "rbfuRBFU".contains(letter))
}

/// The text of the string that `source` starts with, and the length that it takes up there.
fn string<'a>(
    source: &'a str,
    language: Language,
    opener: &str,
    spliced: &mut Vec<&'a str>,
) -> (String, usize) {
    let is_triple =
        language == Language::Python && (source.starts_with("'''") || source.starts_with("\"\"\""));
    let (quote, mut rest) = source.split_at(if is_triple { 3 } else { 1 });
    let mut text = String::new();
    while let Some(next) = rest.chars().next().filter(|_| !rest.starts_with(quote)) {
        let mut length = next.len_utf8();
        if let Some(escaped) = rest.strip_prefix('\\').and_then(|rest| rest.chars().next()) {
            text.push(if escaped == 'n' { '\n' } else { escaped });
            length += escaped.len_utf8();
        } else if opener == "{" && rest.starts_with("{{") {
            text.push('{');
            length = 2;
        } else if let Some(inside) = rest.strip_prefix(opener).filter(|_| !opener.is_empty()) {
            let mut depth = 1;
            let closes = |next| {
                depth += i32::from(next == '{') - i32::from(next == '}');
                depth == 0
            };
            let code = &inside[..inside.find(closes).unwrap_or(inside.len())];
            text.extend([SPLICE].into_iter().chain(code.chars()).chain([SPLICE]));
            spliced.push(code);
            length = rest.len().min(opener.len() + code.len() + 1);
        } else if next != SPLICE {
            text.push(next);
        }
        rest = &rest[length..];
    }
    (text, source.len() - rest.strip_prefix(quote).unwrap_or(rest).len())
}

/// Longer expressions are not looked into, which keeps the work linear.
const LONGEST: usize = 400;

/// The tokens up to the first of `ends` outside brackets, or to a bracket that closes nothing.
pub fn until<'t, 'a>(tokens: &'t [Token<'a>], ends: &str) -> &'t [Token<'a>] {
    let mut depth = 0;
    let tokens = &tokens[..tokens.len().min(LONGEST)];
    let end = tokens.iter().position(|token| {
        let was_outside = depth == 0;
        depth += i32::from(token.is("([{")) - i32::from(token.is(")]}"));
        depth < 0 || (was_outside && token.is(ends))
    });
    &tokens[..end.unwrap_or(tokens.len())]
}

/// The comma-separated expressions that `tokens` starts with.
pub fn arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut all = Vec::new();
    let mut rest = until(tokens, ";");
    while !rest.is_empty() {
        let argument = until(rest, ",");
        all.push(argument);
        rest = rest.get(argument.len() + 1..).unwrap_or_default();
    }
    all
}

/// The chain of names, calls and subscripts that `tokens` ends with, as in `Path(a).parent`.
pub fn receiver<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let tokens = &tokens[tokens.len().saturating_sub(LONGEST)..];
    let mut depth = 0;
    let mut after_name = false;
    let start = tokens.iter().rposition(|token| {
        let is_word = !matches!(token, Token::Sign(_));
        let is_keyword = Names("with in and or not if else return await").has(token.name());
        let ends =
            depth == 0 && (is_keyword || (after_name && !token.is(".")) || !(is_word || token.is(".)]")));
        depth += i32::from(token.is(")]")) - i32::from(token.is("(["));
        after_name = is_word;
        ends
    });
    &tokens[start.map_or(0, |at| at + 1)..]
}
