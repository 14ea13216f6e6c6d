//! Splits a justfile's text into tokens, one line at a time. The bodies of recipes are not split.

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(String),
    /// A string, with its escapes worked out.
    Text(String),
    /// A command in backticks.
    Command(String),
    Sign(&'static str),
}

/// The longer signs come first, so that `:=` is not read as `:`.
const SIGNS: [&str; 24] = [
    ":=", "::", "==", "!=", "=~", "!~", "&&", "||", ":", "=", "+", "/", "*", "$", "@", "?", ",", "!", "(",
    ")", "[", "]", "{", "}",
];
const QUOTES: [&str; 6] = ["'''", "\"\"\"", "```", "'", "\"", "`"];

/// Takes the tokens up to the end of a line. Brackets, strings and a backslash carry a line on.
/// Nothing means that the text is not valid.
pub fn take_line(text: &mut &str) -> Option<Vec<Token>> {
    take_until("\n", text)
}

/// Takes the tokens of a `{{…}}`, whose opening has been taken.
pub fn take_interpolation(text: &mut &str) -> Option<Vec<Token>> {
    take_until("}}", text)
}

fn take_until(end: &str, text: &mut &str) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut open_brackets = 0_usize;
    while let Some(next) = text.chars().next() {
        if let Some(rest) = text.strip_prefix(end).filter(|_| open_brackets == 0) {
            *text = rest;
            break;
        } else if let Some(rest) = text.strip_prefix("\\\n") {
            *text = rest;
        } else if next.is_whitespace() {
            *text = &text[next.len_utf8()..];
        } else if next == '#' {
            *text = &text[text.find('\n').unwrap_or(text.len())..];
        } else if next.is_ascii_alphabetic() || next == '_' {
            let is_in_name = |sign: char| sign.is_ascii_alphanumeric() || sign == '_' || sign == '-';
            let (name, rest) = text.split_at(text.find(|sign| !is_in_name(sign)).unwrap_or(text.len()));
            tokens.push(Token::Name(name.into()));
            *text = rest;
        } else if let Some(quote) = QUOTES.into_iter().find(|quote| text.starts_with(quote)) {
            *text = &text[quote.len()..];
            let contents = take_quoted(quote, text)?;
            tokens.push(if next == '`' { Token::Command(contents) } else { Token::Text(contents) });
        } else {
            let sign = SIGNS.into_iter().find(|sign| text.starts_with(sign))?;
            match sign {
                "(" | "[" | "{" => open_brackets += 1,
                ")" | "]" | "}" => open_brackets = open_brackets.checked_sub(1)?,
                _ => {}
            }
            tokens.push(Token::Sign(sign));
            *text = &text[sign.len()..];
        }
    }
    Some(tokens)
}

fn take_quoted(quote: &str, text: &mut &str) -> Option<String> {
    let mut contents = String::new();
    while !text.starts_with(quote) {
        let mut letters = text.chars();
        match letters.next()? {
            '\\' if quote.starts_with('"') => match letters.next()? {
                'n' => contents.push('\n'),
                't' => contents.push('\t'),
                'r' => contents.push('\r'),
                '\n' => {}
                other => contents.push(other),
            },
            other => contents.push(other),
        }
        *text = letters.as_str();
    }
    *text = &text[quote.len()..];
    Some(if quote.len() == 1 { contents } else { unindented(&contents).trim_start_matches('\n').into() })
}

/// Removes the indentation that all lines share.
pub fn unindented(text: &str) -> String {
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = text.lines().filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0);
    text.split_inclusive('\n').map(|line| &line[shared.min(indentation(line))..]).collect()
}
