//! Windows gives a program one line and no list of arguments. The caller joins them, and the program splits them.

use crate::vocabulary::Value;

/// Splits a line as nearly all programs do. Backslashes count only in front of a quote.
pub fn split(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut is_quoted = false;
    let mut backslashes = 0;
    for next in line.chars() {
        if next.is_whitespace() && !is_quoted {
            words.extend(word.take());
        } else if next == '"' {
            let word = word.get_or_insert_default();
            word.truncate(word.len() - backslashes + backslashes / 2);
            if backslashes % 2 == 1 { word.push('"') } else { is_quoted = !is_quoted }
        } else {
            word.get_or_insert_default().push(next);
        }
        backslashes = if next == '\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word);
    words
}

pub fn join(args: &[Value], quote: fn(&str) -> String) -> Value {
    let quoted = Vec::from_iter(args.iter().map(|arg| arg.with_text(&quote(&arg.text))));
    Value { is_glob: false, ..Value::joined(&quoted, " ") }
}

/// An argument as PowerShell hands it to cmd: in quotes if it has a space outside its own, which stay as they are.
pub fn wrapped(arg: &str) -> String {
    let has_open_space = arg.split('"').step_by(2).any(|outside| outside.contains(char::is_whitespace));
    if has_open_space { format!("\"{arg}\"") } else { arg.into() }
}

/// An argument as Git Bash hands it to any program, so that `split` gives it back.
pub fn escaped(arg: &str) -> String {
    if !arg.is_empty() && !arg.contains(|next: char| next.is_whitespace() || next == '"') {
        return arg.into();
    }
    let doubled = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", Vec::from_iter(arg.split('"').map(doubled)).join("\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_gives_back_what_was_escaped() {
        let args = ["a", "", "a b", r"C:\a b\", r#"say "hi""#, r#"\"x"#, r"\\host\a"];
        assert_eq!(split(&join(&args.map(Value::from), escaped).text), args);
    }

    #[test]
    fn a_backslash_in_front_of_the_closing_quote_swallows_the_next_argument() {
        assert_eq!(split(r#""C:\a b\" c"#), [r#"C:\a b" c"#]);
    }
}
