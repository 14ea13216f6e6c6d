//! Parses a justfile into its items. An item that cannot be parsed is left out.

use super::tokens::{self, Token};
use crate::vocabulary::DefinedNames;

const MAX_NESTING: usize = 32;

#[derive(Debug)]
pub enum Item {
    /// `set name := values`. A plain `set name` has the value `true`.
    Setting {
        name: String,
        values: Vec<Expression>,
    },
    Assignment {
        name: String,
        value: Expression,
        is_exported: bool,
    },
    Alias {
        name: String,
        target: String,
    },
    Import(String),
    Module {
        name: String,
        path: Option<String>,
    },
    Recipe(Recipe),
}

#[derive(Debug)]
pub struct Recipe {
    pub name: String,
    pub attributes: Vec<Attribute>,
    pub parameters: Vec<Parameter>,
    pub before: Vec<Dependency>,
    /// The dependencies behind a `&&`.
    pub after: Vec<Dependency>,
    pub body: String,
}

#[derive(Debug)]
pub struct Attribute {
    pub name: String,
    pub arguments: Vec<String>,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub default: Option<Expression>,
    /// `*name` or `+name` takes all the remaining arguments.
    pub is_variadic: bool,
    pub is_exported: bool,
}

#[derive(Debug)]
pub struct Dependency {
    pub name: String,
    pub arguments: Vec<Expression>,
}

#[derive(Debug)]
pub enum Expression {
    Text(String),
    Command(String),
    Variable(String),
    Call(String, Vec<Expression>),
    /// Two operands and the sign between them, such as `+`, `/` or `==`.
    Binary(&'static str, Box<[Expression; 2]>),
    /// A condition and its two branches.
    If(Box<[Expression; 3]>),
}

impl Recipe {
    pub fn attribute(&self, name: &str) -> Option<&[String]> {
        self.attributes.iter().find(|it| it.name == name).map(|it| it.arguments.as_slice())
    }
}

pub fn parse(text: &str) -> Vec<Item> {
    let text = text.replace("\r\n", "\n");
    let mut rest = text.as_str();
    let mut items = Vec::new();
    let mut attributes = Vec::new();
    while !rest.is_empty() {
        let Some(tokens) = tokens::take_line(&mut rest) else {
            rest = rest.split_once('\n').map_or("", |(_, next_lines)| next_lines);
            take_body(&mut rest);
            continue;
        };
        let mut parser = Parser { tokens: &tokens, depth: 0 };
        if parser.skip("[") {
            attributes.extend(parser.attributes());
        } else if !tokens.is_empty() {
            let attributes = std::mem::take(&mut attributes);
            let body = take_body(&mut rest);
            items.extend(parser.item(attributes, body));
        }
    }
    items
}

/// Takes the indented lines that come next.
fn take_body(text: &mut &str) -> String {
    let is_in_body = |line: &&str| line.starts_with([' ', '\t', '\n']);
    let (body, rest) = text.split_at(text.split_inclusive('\n').take_while(is_in_body).map(str::len).sum());
    *text = rest;
    tokens::unindented(body).trim().into()
}

pub fn expression(tokens: &[Token]) -> Option<Expression> {
    Parser { tokens, depth: 0 }.expression()
}

struct Parser<'a> {
    tokens: &'a [Token],
    depth: usize,
}

impl Parser<'_> {
    /// Takes a sign or a keyword if it comes next.
    fn skip(&mut self, wanted: &str) -> bool {
        let is_next = match self.tokens.first() {
            Some(Token::Sign(sign)) => *sign == wanted,
            Some(Token::Name(name)) => name == wanted,
            _ => false,
        };
        self.tokens = &self.tokens[usize::from(is_next)..];
        is_next
    }

    fn expect(&mut self, wanted: &str) -> Option<()> {
        self.skip(wanted).then_some(())
    }

    fn name(&mut self) -> Option<String> {
        let [Token::Name(name), rest @ ..] = self.tokens else { return None };
        self.tokens = rest;
        Some(name.clone())
    }

    /// A recipe's name, which may lead through modules: `db::reset`.
    fn recipe_path(&mut self) -> Option<String> {
        let mut path = self.name()?;
        while self.skip("::") {
            path += "::";
            path += &self.name()?;
        }
        Some(path)
    }

    fn text(&mut self) -> Option<String> {
        let [Token::Text(text), rest @ ..] = self.tokens else { return None };
        self.tokens = rest;
        Some(text.clone())
    }

    /// Reads `unix, working-directory('a'), group: 'b']`.
    fn attributes(&mut self) -> Vec<Attribute> {
        let mut attributes: Vec<Attribute> = Vec::new();
        let mut is_in_arguments = false;
        for token in self.tokens {
            match (token, attributes.last_mut()) {
                (Token::Sign(sign @ ("(" | ")")), _) => is_in_arguments = *sign == "(",
                (Token::Text(text) | Token::Name(text), Some(last))
                    if is_in_arguments || matches!(token, Token::Text(_)) =>
                {
                    last.arguments.push(text.clone());
                }
                (Token::Name(name), _) => {
                    attributes.push(Attribute { name: name.clone(), arguments: Vec::new() })
                }
                _ => {}
            }
        }
        attributes
    }

    fn item(&mut self, attributes: Vec<Attribute>, body: String) -> Option<Item> {
        // A keyword can also name a recipe, as in `import file:`.
        if self.tokens.contains(&Token::Sign(":")) {
            return self.recipe(attributes, body).map(Item::Recipe);
        }
        let is_assignment = self.tokens.get(1) == Some(&Token::Sign(":="));
        let keyword = if is_assignment { String::new() } else { self.name()? };
        self.skip("?");
        match keyword.as_str() {
            "import" => self.text().map(Item::Import),
            "mod" => Some(Item::Module { name: self.name()?, path: self.text() }),
            "alias" => {
                let name = self.name()?;
                self.expect(":=")?;
                Some(Item::Alias { name, target: self.recipe_path()? })
            }
            "set" => Some(Item::Setting { name: self.name()?, values: self.setting_values()? }),
            _ => {
                let name = self.name()?;
                self.expect(":=")?;
                Some(Item::Assignment { name, value: self.expression()?, is_exported: keyword == "export" })
            }
        }
    }

    fn setting_values(&mut self) -> Option<Vec<Expression>> {
        if !self.skip(":=") || self.skip("true") {
            Some(vec![Expression::Text("true".into())])
        } else if self.skip("false") {
            Some(Vec::new())
        } else if self.skip("[") {
            self.list("]")
        } else {
            Some(vec![self.expression()?])
        }
    }

    fn recipe(&mut self, attributes: Vec<Attribute>, body: String) -> Option<Recipe> {
        self.skip("@");
        let name = self.name()?;
        let mut parameters = Vec::new();
        while !self.skip(":") {
            let is_variadic = self.skip("*") || self.skip("+");
            let is_exported = self.skip("$");
            let name = self.name()?;
            let default = if self.skip("=") { Some(self.value()?) } else { None };
            parameters.push(Parameter { name, default, is_variadic, is_exported });
        }
        let before = self.dependencies()?;
        let after = self.dependencies()?;
        Some(Recipe { name, attributes, parameters, before, after, body })
    }

    fn dependencies(&mut self) -> Option<Vec<Dependency>> {
        let mut dependencies = Vec::new();
        while !self.tokens.is_empty() && !self.skip("&&") {
            let has_arguments = self.skip("(");
            let name = self.recipe_path()?;
            let arguments = if has_arguments { self.list(")")? } else { Vec::new() };
            dependencies.push(Dependency { name, arguments });
        }
        Some(dependencies)
    }

    /// Expressions up to a closing bracket, with or without commas.
    fn list(&mut self, close: &str) -> Option<Vec<Expression>> {
        let mut expressions = Vec::new();
        while !self.skip(close) {
            expressions.push(self.expression()?);
            self.skip(",");
        }
        Some(expressions)
    }

    fn expression(&mut self) -> Option<Expression> {
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Option<Expression> {
        /// The signs that bind least tightly come first.
        const LEVELS: [&[&str]; 4] = [&["||"], &["&&"], &["==", "!=", "=~", "!~"], &["+", "/"]];
        let Some(signs) = LEVELS.get(level) else { return self.operand() };
        let left = self.binary(level + 1)?;
        let Some(sign) = signs.iter().find(|sign| self.skip(sign)) else { return Some(left) };
        let right = self.nested(|parser| parser.binary(level))?;
        Some(Expression::Binary(sign, Box::new([left, right])))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let parsed = (self.depth <= MAX_NESTING).then(|| parse(self)).flatten();
        self.depth -= 1;
        parsed
    }

    fn operand(&mut self) -> Option<Expression> {
        if self.skip("if") {
            self.nested(Self::conditional)
        } else if self.tokens.first() == Some(&Token::Sign("/")) {
            // An absolute path, as in `/ "tmp"`, has nothing on its left.
            Some(Expression::Text(String::new()))
        } else {
            self.value()
        }
    }

    fn conditional(&mut self) -> Option<Expression> {
        let condition = self.expression()?;
        let then = self.block()?;
        self.expect("else")?;
        let otherwise = if self.skip("if") { self.nested(Self::conditional)? } else { self.block()? };
        Some(Expression::If(Box::new([condition, then, otherwise])))
    }

    fn block(&mut self) -> Option<Expression> {
        self.expect("{")?;
        let expression = self.expression()?;
        self.expect("}").map(|()| expression)
    }

    fn value(&mut self) -> Option<Expression> {
        Some(match self.tokens.split_off_first()? {
            Token::Text(text) => Expression::Text(text.clone()),
            Token::Command(command) => Expression::Command(command.clone()),
            Token::Name(name) if self.skip("(") => {
                Expression::Call(name.clone(), self.nested(|it| it.list(")"))?)
            }
            // `x'~/a'` and `f'{{a}}'` are strings with a prefix, which is read as a function.
            Token::Name(name) if name == "x" || name == "f" => match self.text() {
                Some(text) => Expression::Call(name.clone(), vec![Expression::Text(text)]),
                None => Expression::Variable(name.clone()),
            },
            Token::Name(name) => Expression::Variable(name.clone()),
            Token::Sign("(") => {
                let inner = self.nested(Self::expression)?;
                self.expect(")").map(|()| inner)?
            }
            Token::Sign(_) => return None,
        })
    }
}

/// The name under which `definitions` finds a recipe. No variable's name has a colon or a space.
pub fn recipe_name(name: &str) -> String {
    format!("{name}:")
}

/// The same for the arguments that a recipe gives to its dependencies.
pub fn dependencies_name(name: &str) -> String {
    format!("{name}: dependencies")
}

pub fn setting_name(name: &str) -> String {
    format!("set {name}")
}

/// The items that define some names. Two versions of a justfile mean the same by those names if this is the
/// same for both.
pub fn definitions(text: &str, names: &DefinedNames) -> Vec<String> {
    let mut found = Vec::new();
    for item in parse(text) {
        match &item {
            Item::Assignment { name, .. } if names.contains(name) => found.push(format!("{item:?}")),
            Item::Setting { name, .. } if names.contains(&setting_name(name)) => {
                found.push(format!("{item:?}"))
            }
            Item::Recipe(recipe) => {
                if names.contains(&recipe_name(&recipe.name)) {
                    let is_a_label = |it: &&Attribute| matches!(&*it.name, "doc" | "group" | "private");
                    let attributes = Vec::from_iter(recipe.attributes.iter().filter(|it| !is_a_label(it)));
                    found.push(format!("{attributes:?} {:?} {}", recipe.parameters, recipe.body));
                }
                if names.contains(&dependencies_name(&recipe.name)) {
                    found.push(format!("{:?} {:?}", recipe.before, recipe.after));
                }
            }
            _ => {}
        }
    }
    found
}
