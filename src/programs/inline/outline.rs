//! What can be told from the code as a whole: its imports, and the functions that nothing uses.

use std::collections::BTreeMap;

use super::tokens::{Token, until};
use crate::plumbing::Names;
use crate::programs::Language;

/// The module that each imported name stands for, or comes from.
pub fn modules(tokens: &[Token]) -> BTreeMap<String, String> {
    let mut modules = BTreeMap::new();
    for (at, token) in tokens.iter().enumerate() {
        let before =
            || tokens[at.saturating_sub(40)..at].rsplit(|token| token.is(";")).next().unwrap_or_default();
        let (names, module) = match (token.name(), &tokens[at + 1..]) {
            ("from", [Token::Name(module), Token::Name("import"), names @ ..]) => {
                (until(names, ";"), *module)
            }
            ("import", [Token::Name(module), Token::Name("as"), names @ ..]) => (until(names, ",;"), *module),
            ("from", [Token::Text(module), ..])
            | ("require", [Token::Sign('('), Token::Text(module), ..]) => (before(), module.as_str()),
            _ => continue,
        };
        let module =
            module.trim_start_matches("node:").trim_end_matches("/promises").trim_end_matches("-extra");
        modules.extend(
            names
                .iter()
                .map(Token::name)
                .filter(|name| !name.is_empty())
                .map(|name| (name.into(), module.into())),
        );
    }
    modules
}

/// Whether code uses a framework for tests.
pub fn has_tests(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| match token {
        Token::Text(module) => Names("node:test bun:test vitest").has(module),
        other => Names("beforeEach beforeAll unittest pytest").has(other.name()),
    })
}

/// Python without the functions whose names occur nowhere else.
pub fn without_unused_functions(code: &str, language: Language) -> String {
    if language != Language::Python || !code.contains("def ") {
        return code.into();
    }
    let is_sign = |next: char| !next.is_alphanumeric() && next != '_';
    let mut uses = BTreeMap::new();
    code.split(is_sign).for_each(|word| *uses.entry(word).or_insert(0) += 1);
    let mut unused_at = None;
    let is_kept = |line: &&str| {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        if unused_at.is_none_or(|outer| indent <= outer && !text.is_empty() && !text.starts_with([')', '#']))
        {
            let name = text
                .trim_start_matches("async ")
                .strip_prefix("def ")
                .and_then(|rest| rest.split(is_sign).next());
            unused_at =
                name.filter(|name| !name.starts_with("__") && uses.get(name) == Some(&1)).map(|_| indent);
        }
        unused_at.is_none()
    };
    code.split_inclusive('\n').filter(is_kept).collect()
}
