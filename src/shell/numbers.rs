//! As much arithmetic as scripts use to count their arguments: one number, or two and an operator.

const OPERATORS: [&str; 8] = ["<=", ">=", "==", "!=", "<", ">", "+", "-"];

/// An expression's value, given the text of each variable in it. Nothing means that it is not worked out.
pub fn evaluate(expression: &str, mut variable: impl FnMut(&str) -> Option<String>) -> Option<i64> {
    let mut operand = |text: &str| match text.trim() {
        name if super::syntax::is_name(name) => variable(name),
        text => Some(text.to_owned()),
    };
    let split = |operator: &&'static str| Some((*operator, expression.split_once(operator)?));
    match OPERATORS.iter().find_map(split) {
        Some((operator, (left, right))) => apply(&operand(left)?, operator, &operand(right)?),
        None => number(&operand(expression)?),
    }
}

/// Operators are spelled as in `(( … ))` or as in `[ … ]`.
pub fn apply(left: &str, operator: &str, right: &str) -> Option<i64> {
    let left = number(left)?;
    let right = number(right)?;
    let holds = match operator {
        "+" => return left.checked_add(right),
        "-" => return left.checked_sub(right),
        "==" | "-eq" => left == right,
        "!=" | "-ne" => left != right,
        "<" | "-lt" => left < right,
        "<=" | "-le" => left <= right,
        ">" | "-gt" => left > right,
        ">=" | "-ge" => left >= right,
        _ => return None,
    };
    Some(holds.into())
}

/// Only plain digits: a leading zero means octal to some of the shell, and a sign may be half of `--`.
fn number(text: &str) -> Option<i64> {
    text.parse().ok().filter(|number: &i64| *number >= 0 && number.to_string() == text)
}
