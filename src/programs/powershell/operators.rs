//! What an operator or a cast gives. The result is worked out where a path or a branch may hang on it. Otherwise it
//! is unknown, and keeps the sources of its operands.

use super::listing::variables_named;
use super::object::{Object, plain_type};
use crate::plumbing::{Names, shell_match};
use crate::programs::readers::some_lines;
use crate::vocabulary::{HOLE, Source, Value};

/// Longer text is not worked out.
const LONGEST: usize = 1 << 16;
const TESTS: Names = Names("eq ne gt ge lt le like notlike match notmatch");

pub fn operate(left: &Object, operator: &str, right: &Object) -> Object {
    let word = operator.trim_start_matches('-');
    let word = word
        .strip_prefix(['c', 'i'])
        .filter(|it| TESTS.has(it) || Names("replace split").has(it))
        .unwrap_or(word);
    match word {
        "+" => add(left, right),
        "??" if *left == Object::Null => right.clone(),
        "??" if left.value().is_opaque() => Object::made_from([left, right]),
        "??" => left.clone(),
        "f" => Object::Text(format(&left.value(), &right.values())),
        "join" => Object::Text(join(left, &right.value())),
        "split" => split(&left.value(), &right.values().into_iter().next().unwrap_or_default()),
        "replace" => replace_by_regex(left, &right.values()),
        "as" => left.clone(),
        ".." => range(left, right).unwrap_or_else(|| Object::Lines(Value::unknown())),
        _ if TESTS.has(word) => compare(left, word, right, operator.starts_with("-c")),
        _ if Names("*contains in notin is isnot and or xor").has(word) => Object::unknown(),
        _ => Object::made_from([left, right]),
    }
}

/// The numbers of a short range, so that `1..3 | % { Remove-Item "out$_" }` names its files.
fn range(first: &Object, last: &Object) -> Option<Object> {
    const LONGEST: usize = 16;
    let numbers = first.value().text.parse::<u16>().ok()?..=last.value().text.parse().ok()?;
    (1..=LONGEST)
        .contains(&numbers.len())
        .then(|| Object::List(numbers.map(|it| Object::text(&it.to_string())).collect()))
}

fn is_number(value: &Value) -> bool {
    value.text.starts_with(|first: char| first.is_ascii_digit())
        && !value.text.contains(['/', '\\', '-', '_', ' '])
}

fn add(left: &Object, right: &Object) -> Object {
    match (left, right) {
        (Object::Null, _) => right.clone(),
        (Object::Table(first), Object::Table(second)) => Object::Table([&**first, &**second].concat().into()),
        (Object::List(_) | Object::Lines(_), _) => {
            Object::List([left.items(), right.items()].concat().into())
        }
        (Object::File(_), Object::File(_) | Object::List(_)) => {
            Object::List([left.items(), right.items()].concat().into())
        }
        _ if is_number(&left.value()) || (left.value().is_opaque() && is_number(&right.value())) => {
            Object::made_from([left, right])
        }
        _ => Object::Text(Value::joined([&left.value(), &right.value()], "")),
    }
}

pub fn join(items: &Object, separator: &Value) -> Value {
    let items = items.values();
    if items.len() * separator.text.len() > LONGEST {
        Value::mixed(&items)
    } else {
        Value::joined(&items, &separator.text)
    }
}

/// Fills in `{0}` and its kin. One with a width or a format becomes a hole.
pub fn format(template: &Value, values: &[Value]) -> Value {
    let mut result = template.with_text("");
    let mut rest = template.text.as_str();
    while let Some((before, (inside, after))) =
        rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
    {
        result.text.push_str(before);
        match inside.parse::<usize>().ok().and_then(|at| values.get(at)) {
            Some(value) if result.text.len() < LONGEST => result.push(value),
            _ => result.push(&Value::mixed(values)),
        }
        rest = after;
    }
    result.text.push_str(rest);
    if template.is_known() { result } else { Value::mixed(values.iter().chain([template])) }
}

/// In `NAME=value`, what comes before the `=` is no secret.
pub fn split(text: &Value, separator: &Value) -> Object {
    let is_plain = !separator.text.is_empty() && separator.text.chars().all(|next| ",; :=\n".contains(next));
    if separator.text == "="
        && !text.is_known()
        && !text.sources.iter().any(|it| matches!(it, Source::Credential(_)))
    {
        Object::List([Object::unknown(), Object::Lines(Value::mixed([text]))].into())
    } else if is_plain && text.is_known() && text.text.len() < LONGEST {
        Object::List(
            text.text.split(&separator.text).map(|part| Object::Text(text.with_text(part))).collect(),
        )
    } else {
        Object::Lines(some_lines(text))
    }
}

/// `String.Replace`, which takes its text as it is.
pub fn replace(text: &Value, old: &Value, new: &Value) -> Value {
    let is_small = text.text.len().saturating_mul(new.text.len()) < LONGEST;
    if !text.is_known() || !old.is_known() || old.text.is_empty() || !is_small {
        return Value::mixed([text, new]);
    }
    let mut replaced = text.with_text(&text.text.replace(&old.text, &new.text));
    replaced.add_sources(&new.sources);
    replaced
}

fn replace_by_regex(subject: &Object, operands: &[Value]) -> Object {
    let pattern = operands.first().cloned().unwrap_or_default();
    let new = operands.get(1).cloned().unwrap_or_default();
    let text = subject.value();
    // `-replace '=.*', '=***'` leaves only the names of the settings.
    let hides_values =
        Names("=.* =.+ =.*$ =.+$ =(.*) =(.+)").each().any(|it| it == pattern.text) && !new.text.contains('$');
    let plain = pattern.text.replace(r"\\", "\\").replace(r"\.", ".");
    let is_plain = !pattern
        .text
        .replace(r"\\", "")
        .replace(r"\.", "")
        .contains(|it: char| r"\.^$*+?()[]{}|".contains(it));
    let is_same_case =
        text.text.matches(&plain).count() == text.text.to_lowercase().matches(&plain.to_lowercase()).count();
    match subject {
        _ if hides_values && !text.sources.iter().any(|it| matches!(it, Source::Credential(_))) => {
            Object::Lines(Value::unknown())
        }
        Object::Text(_) | Object::File(_) if is_plain && is_same_case && !new.text.contains('$') => {
            Object::Text(replace(&text, &plain.into(), &new))
        }
        Object::Text(_) | Object::File(_) => Object::Text(Value::mixed([&text, &new])),
        _ => Object::Lines(Value::mixed([&text, &new])),
    }
}

/// A test on one item gives a truth, and one on a list gives the items that pass.
fn compare(left: &Object, test: &str, right: &Object, heeds_case: bool) -> Object {
    if matches!(left, Object::List(_) | Object::Lines(_)) {
        let lines = some_lines(&left.value());
        return Object::Lines(if Names("like match eq").has(test) {
            variables_named(&lines, &right.value())
        } else {
            lines
        });
    }
    let plain = |side: &Object| {
        let text = side.value();
        let is_sure = matches!(side, Object::Text(_))
            && !text.text.contains(HOLE)
            && !text.is_glob
            && !is_number(&text);
        is_sure.then(|| if heeds_case { text.text.clone() } else { text.text.to_lowercase() })
    };
    let holds = match (test, plain(left).zip(plain(right))) {
        ("eq" | "ne", Some((left, right))) => Some(left == right),
        ("like" | "notlike", Some((left, right))) => shell_match(&right, &left),
        _ => None,
    };
    holds.map_or_else(Object::unknown, |holds| Object::Bool(holds != test.starts_with('n')))
}

pub fn cast(name: &str, object: &Object) -> Object {
    match plain_type(name).as_str() {
        "void" => Object::Null,
        "bool" | "boolean" | "switch" => object.truth().map_or_else(Object::unknown, Object::Bool),
        "string" => Object::Text(object.value()),
        "io.fileinfo" | "io.directoryinfo" => Object::File(object.value()),
        "char" | "char[]" | "byte[]" => Object::made_from([object]),
        name if name == "array" || name.ends_with(']') || name.ends_with("list") => {
            Object::List(object.items().into())
        }
        _ => object.clone(),
    }
}
