//! Splits a Makefile into statements. Nothing is expanded here.

use crate::plumbing::text::digest;
use crate::vocabulary::DefinedNames;

#[derive(Debug)]
pub enum Statement {
    Assignment(Assignment),
    Rule(RuleHeader),
    /// One line of the latest rule's recipe, with its continuation lines.
    RecipeLine(String),
    If(Condition),
    /// `else`, or `else ifeq …`.
    Else(Option<Condition>),
    EndIf,
    Include(String),
    /// `export A B`. With no names, it exports every variable.
    Export(String),
    Undefine(String),
    /// A line that is expanded for its side effects, such as `$(eval …)`.
    Expression(String),
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub operator: Operator,
    pub value: String,
    pub is_override: bool,
    pub is_exported: bool,
    /// The targets that it is limited to, as in `clean: OUT = dist`.
    pub targets: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `=`: the value is expanded at each use.
    Deferred,
    /// `:=`: the value is expanded once, here.
    Immediate,
    /// `?=`
    Default,
    /// `+=`
    Append,
    /// `!=`: the value is what a command prints.
    Shell,
}

#[derive(Debug)]
pub struct RuleHeader {
    pub targets: String,
    /// The `%.o` of `$(OBJECTS): %.o: %.c`.
    pub target_pattern: Option<String>,
    pub prerequisites: String,
    /// With `::`, a target has several recipes, and all of them run.
    pub is_double_colon: bool,
}

#[derive(Debug)]
pub struct Condition {
    pub test: Test,
    pub is_negated: bool,
}

#[derive(Debug)]
pub enum Test {
    Equal(String, String),
    Defined(String),
    Malformed,
}

impl RuleHeader {
    /// The name under which `definitions` finds the recipe. No variable's name has a colon.
    pub fn recipe_name(&self) -> String {
        format!("{}:", self.targets)
    }

    /// The same for the list of prerequisites.
    pub fn prerequisites_name(&self) -> String {
        format!("{}: prerequisites", self.targets)
    }
}

pub fn parse(text: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut lines = text.lines();
    let mut recipe_prefix = '\t';
    let mut is_in_rule = false;
    while let Some(first) = lines.next() {
        let pieces = with_continuations(first, &mut lines);
        if is_in_rule && first.starts_with(recipe_prefix) {
            let pieces = pieces.iter().map(|piece| piece.strip_prefix(recipe_prefix).unwrap_or(piece));
            statements.push(Statement::RecipeLine(Vec::from_iter(pieces).join("\n")));
            continue;
        }
        let whole_line = joined(&pieces);
        let line = without_comment(&whole_line);
        if line.trim().is_empty() {
            continue;
        }
        let statement = statement(line.trim_start(), &mut lines);
        let mut inline_recipe = None;
        match &statement {
            Statement::If(_) | Statement::Else(_) | Statement::EndIf => {}
            Statement::Rule(_) => {
                is_in_rule = true;
                inline_recipe = split_outside(&line, ';').and(split_outside(&whole_line, ';'));
            }
            Statement::Assignment(assignment) if assignment.name == ".RECIPEPREFIX" => {
                is_in_rule = false;
                recipe_prefix = assignment.value.chars().next().unwrap_or('\t');
            }
            _ => is_in_rule = false,
        }
        statements.push(statement);
        statements.extend(inline_recipe.map(|(_, recipe)| Statement::RecipeLine(recipe.into())));
    }
    statements
}

/// A line, and those that backslashes join to it.
fn with_continuations<'a>(first: &'a str, rest: &mut std::str::Lines<'a>) -> Vec<&'a str> {
    let continues = |line: &str| line.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let mut pieces = vec![first];
    while pieces.last().is_some_and(|line| continues(line))
        && let Some(next) = rest.next()
    {
        pieces.push(next);
    }
    pieces
}

/// Outside a recipe, a backslash and the white space around it become one space.
fn joined(pieces: &[&str]) -> String {
    let Some((last, earlier)) = pieces.split_last() else { return String::new() };
    let earlier = earlier.iter().map(|piece| piece.strip_suffix('\\').unwrap_or(piece).trim());
    Vec::from_iter(earlier.chain([last.trim_start()])).join(" ")
}

fn without_comment(line: &str) -> String {
    let comment = outside_references(line).find(|&(at, sign)| sign == '#' && !line[..at].ends_with('\\'));
    line[..comment.map_or(line.len(), |(at, _)| at)].replace("\\#", "#")
}

/// The characters that are not inside `$(…)` or `${…}`, with their positions.
pub fn outside_references(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &text[position..];
            let next = rest.chars().next()?;
            if rest.starts_with("$$") {
                position += 2;
            } else if rest.starts_with("$(") || rest.starts_with("${") {
                position += 1 + bracketed(&rest[1..])?.len() + 2;
            } else {
                position += next.len_utf8();
                return Some((position - next.len_utf8(), next));
            }
        }
    })
}

/// What stands between the bracket that starts `text` and its partner.
pub fn bracketed(text: &str) -> Option<&str> {
    let open = *text.as_bytes().first()?;
    let close = if open == b'{' { b'}' } else { b')' };
    let mut depth = 0_usize;
    for (at, byte) in text.bytes().enumerate() {
        if byte == open {
            depth += 1;
        } else if byte == close {
            depth -= 1;
        }
        if depth == 0 {
            return text.get(1..at);
        }
    }
    None
}

pub fn split_outside(text: &str, separator: char) -> Option<(&str, &str)> {
    let (at, _) = outside_references(text).find(|&(_, sign)| sign == separator)?;
    Some((&text[..at], &text[at + separator.len_utf8()..]))
}

fn first_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (word, rest.trim_start())
}

fn statement(line: &str, following: &mut std::str::Lines) -> Statement {
    if let Some(assignment) = assignment(line).or_else(|| define(line, following)) {
        return Statement::Assignment(assignment);
    }
    if let Some(condition) = condition(line) {
        return Statement::If(condition);
    }
    match first_word(line) {
        ("else", rest) => Statement::Else(condition(rest)),
        ("endif", _) => Statement::EndIf,
        ("include" | "-include" | "sinclude", files) => Statement::Include(files.into()),
        ("export", names) => Statement::Export(names.trim().into()),
        ("undefine", name) => Statement::Undefine(name.trim().into()),
        _ => rule(line).unwrap_or_else(|| Statement::Expression(line.into())),
    }
}

/// Reads `NAME = value` and its kin, which may also be an argument of `make`.
pub fn assignment(line: &str) -> Option<Assignment> {
    let (left, value) = split_outside(line, '=')?;
    let (left, operator) = match left.chars().next_back()? {
        ':' => (left.trim_end_matches(':'), Operator::Immediate),
        '?' => (&left[..left.len() - 1], Operator::Default),
        '+' => (&left[..left.len() - 1], Operator::Append),
        '!' => (&left[..left.len() - 1], Operator::Shell),
        _ => (left, Operator::Deferred),
    };
    let mut name = left.trim();
    let mut modifiers = Vec::new();
    while let (word @ ("export" | "override" | "private"), rest) = first_word(name)
        && !rest.is_empty()
    {
        modifiers.push(word);
        name = rest;
    }
    let is_one_name = outside_references(name).all(|(_, sign)| !sign.is_whitespace() && !":;".contains(sign));
    (is_one_name && !name.is_empty()).then(|| Assignment {
        name: name.into(),
        operator,
        value: value.trim_start().into(),
        is_override: modifiers.contains(&"override"),
        is_exported: modifiers.contains(&"export"),
        targets: None,
    })
}

/// Reads `define NAME`, and the lines up to its `endef`.
fn define(line: &str, following: &mut std::str::Lines) -> Option<Assignment> {
    let (modifiers, name) = line.split_once("define ")?;
    if !modifiers.split_whitespace().all(|word| matches!(word, "export" | "override")) {
        return None;
    }
    let operator = if name.contains('=') { "" } else { "=" };
    let header = assignment(&format!("{modifiers}{name}{operator}"))?;
    let mut depth = 1;
    let mut body = Vec::new();
    while let Some(first) = following.next() {
        match first_word(first.trim_start_matches(' ')).0 {
            "define" => depth += 1,
            "endef" if depth == 1 => break,
            "endef" => depth -= 1,
            _ => {}
        }
        let indentation = &first[..first.len() - first.trim_start().len()];
        body.push(format!("{indentation}{}", joined(&with_continuations(first, following))));
    }
    Some(Assignment { value: body.join("\n"), ..header })
}

fn condition(line: &str) -> Option<Condition> {
    let (word, rest) = first_word(line);
    let test = match word {
        "ifdef" | "ifndef" => Test::Defined(rest.trim().into()),
        "ifeq" | "ifneq" => comparison(rest.trim()).unwrap_or(Test::Malformed),
        _ => return None,
    };
    Some(Condition { test, is_negated: word.starts_with("ifn") })
}

/// Reads `(a,b)` or `"a" "b"`.
fn comparison(text: &str) -> Option<Test> {
    if text.starts_with('(') {
        let (left, right) = split_outside(bracketed(text)?, ',')?;
        return Some(Test::Equal(left.trim_end().into(), right.trim_start().into()));
    }
    let (left, rest) = quoted(text)?;
    let (right, _) = quoted(rest.trim_start())?;
    Some(Test::Equal(left.into(), right.into()))
}

fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    text[1..].split_once(quote)
}

fn rule(line: &str) -> Option<Statement> {
    let (targets, rest) = split_outside(line, ':')?;
    let targets = targets.trim().trim_end_matches('&').trim_end();
    let is_double_colon = rest.starts_with(':');
    let rest = rest.trim_start_matches(':');
    if let Some(assignment) = assignment(rest) {
        return Some(Statement::Assignment(Assignment { targets: Some(targets.into()), ..assignment }));
    }
    let rest = split_outside(rest, ';').map_or(rest, |(prerequisites, _)| prerequisites);
    let static_pattern = split_outside(rest, ':');
    Some(Statement::Rule(RuleHeader {
        targets: targets.into(),
        target_pattern: static_pattern.map(|(pattern, _)| pattern.trim().into()),
        prerequisites: static_pattern.map_or(rest, |(_, prerequisites)| prerequisites).trim().into(),
        is_double_colon,
    }))
}

/// The statements that define some names, each with the conditions that it stands under. Two versions of a
/// Makefile mean the same by those names if this is the same for both.
pub fn definitions(text: &str, names: &DefinedNames) -> Vec<String> {
    let mut found = Vec::new();
    // For each open conditional, a digest of all the tests that lead to its present branch.
    let mut conditions: Vec<String> = Vec::new();
    let mut is_in_wanted_rule = false;
    for statement in parse(text) {
        let is_wanted = match &statement {
            Statement::If(_) => {
                conditions.push(digest(format!("{:?} {statement:?}", conditions.last())));
                false
            }
            Statement::Else(_) => {
                if let Some(open) = conditions.last_mut() {
                    *open = digest(format!("{open} {statement:?}"));
                }
                false
            }
            Statement::EndIf => {
                conditions.pop();
                false
            }
            Statement::Rule(header) => {
                is_in_wanted_rule = names.contains(&header.recipe_name());
                names.contains(&header.prerequisites_name())
            }
            Statement::RecipeLine(_) => is_in_wanted_rule,
            Statement::Assignment(Assignment { name, .. })
            | Statement::Undefine(name)
            | Statement::Expression(name) => names.contains(name),
            Statement::Include(_) | Statement::Export(_) => false,
        };
        if is_wanted {
            found.push(format!("{:?} {statement:?}", conditions.last()));
        }
    }
    found
}
