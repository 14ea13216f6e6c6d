//! Works out the value of an expression. What is not known becomes a hole.

use std::path::Path;
use std::rc::Rc;

use super::super::files::{self, EnvironmentValue, Followed, Stopped, text_of};
use super::syntax::{self, Expression};
use super::{Definition, Evaluated, Just, tokens};
use crate::vocabulary::{HOLE, tidy};

impl Just<'_> {
    /// Fills in the `{{…}}` of a recipe's text.
    pub(super) fn interpolate(&mut self, mut text: &str) -> Followed<Evaluated> {
        self.budget.spend(self.run, text.len())?;
        let mut filled = Evaluated::default();
        while let Some((before, after)) = text.split_once("{{") {
            filled.text += before;
            if let Some(rest) = after.strip_prefix("{{") {
                filled.text += "{{";
                text = rest;
                continue;
            }
            text = after;
            let tokens = tokens::take_interpolation(&mut text).ok_or(Stopped)?;
            let value = match syntax::expression(&tokens) {
                Some(expression) => self.evaluate(&expression)?,
                None => Evaluated::from(HOLE),
            };
            filled.text += &value.text;
            filled.depend_on(&value);
        }
        filled.text += text;
        Ok(filled)
    }

    pub(super) fn evaluate(&mut self, expression: &Expression) -> Followed<Evaluated> {
        self.budget.descend()?;
        let value = match expression {
            Expression::Text(text) => Evaluated::from(text.as_str()),
            Expression::Command(command) => self.output_of(&Evaluated::from(command.as_str()))?,
            Expression::Variable(name) => self.variable(name)?,
            Expression::Call(function, arguments) => {
                let arguments = arguments.iter().map(|it| self.evaluate(it)).collect::<Followed<Vec<_>>>()?;
                let mut value = self.call(function, &arguments)?;
                arguments.iter().for_each(|argument| value.depend_on(argument));
                value
            }
            Expression::Binary(sign, operands) => {
                let mut left = self.evaluate(&operands[0])?;
                let right = self.evaluate(&operands[1])?;
                left.text = combine(&left.text, sign, &right.text);
                left.depend_on(&right);
                left
            }
            Expression::If(parts) => self.choose(parts)?,
        };
        self.budget.spend(self.run, 8 + value.weight())?;
        self.budget.ascend();
        Ok(value)
    }

    fn choose(&mut self, [condition, then, otherwise]: &[Expression; 3]) -> Followed<Evaluated> {
        let condition = self.evaluate(condition)?;
        let mut value = self.evaluate(if condition.text.is_empty() { otherwise } else { then })?;
        if condition.text.contains(HOLE) {
            let other = self.evaluate(otherwise)?;
            if other.text != value.text {
                value.text = HOLE.into();
            }
            value.depend_on(&other);
        }
        value.depend_on(&condition);
        Ok(value)
    }

    pub(super) fn variable(&mut self, name: &str) -> Followed<Evaluated> {
        if let Some(value) = self.parameters.get(name).or(self.values.get(name)) {
            return Ok(value.clone());
        }
        let Some(assignment) = self.assignments.get(name).map(Rc::clone) else { return Ok(HOLE.into()) };
        // An assignment sees no recipe's parameters, and a command in it belongs to no recipe.
        let parameters = std::mem::take(&mut self.parameters);
        let definition = Definition { file: Rc::clone(&assignment.file), name: Some(name.into()) };
        let outer = std::mem::replace(&mut self.definition, definition);
        let mut value = self.evaluate(&assignment.value)?;
        self.parameters = parameters;
        self.definition = outer;
        value.names.insert(name.into());
        self.values.insert(name.into(), value.clone());
        Ok(value)
    }

    /// Notes that a command runs, and gives what it prints.
    fn output_of(&mut self, command: &Evaluated) -> Followed<Evaluated> {
        let text = match command.text.trim() {
            "pwd" => Some(text_of(&self.folder)),
            "git rev-parse --show-toplevel" => {
                self.run.world.workspace().checkout_of(&self.folder).map(|it| text_of(&it))
            }
            _ => None,
        };
        let command = self.command(command)?;
        self.commands.extend(command);
        Ok(text.map_or(HOLE.into(), Evaluated::from))
    }

    fn call(&mut self, function: &str, arguments: &[Evaluated]) -> Followed<Evaluated> {
        let texts = Vec::from_iter(arguments.iter().map(|argument| argument.text.as_str()));
        let function = function.strip_suffix("ectory").unwrap_or(function);
        let folder_of = |file: &Path| text_of(file.parent().unwrap_or(file));
        let text = match (function, texts.as_slice()) {
            ("shell", [_]) => return self.output_of(&arguments[0]),
            ("f", [text]) => return self.interpolate(text),
            ("env" | "env_var" | "env_var_or_default", [name, default @ ..]) => {
                return Ok(self.environment_variable(name, default.first().copied()));
            }
            ("x", [text]) if !text.contains('$') => match text.strip_prefix("~/") {
                Some(rest) => text_of(&self.run.world.workspace().home().join(rest)),
                None => (*text).into(),
            },
            ("justfile", []) => text_of(&self.root_justfile),
            ("justfile_dir", []) => folder_of(&self.root_justfile),
            ("source_file", []) => text_of(&self.definition.file.path),
            ("source_dir", []) => folder_of(&self.definition.file.path),
            ("invocation_dir" | "invocation_directory_native", []) => text_of(&self.invocation_folder),
            ("home_dir", []) => text_of(self.run.world.workspace().home()),
            ("just_executable", []) => "just".into(),
            ("os", []) => std::env::consts::OS.into(),
            ("os_family", []) => std::env::consts::FAMILY.into(),
            ("arch", []) => std::env::consts::ARCH.into(),
            ("quote", [text]) => format!("'{}'", text.replace('\'', "'\\''")),
            ("trim", [text]) => text.trim().into(),
            ("join", parts) => text_of(&std::path::PathBuf::from_iter(parts)),
            _ if texts.iter().any(|text| text.contains(HOLE)) => HOLE.into(),
            ("require" | "which", [program]) => (*program).into(),
            ("absolute_path" | "canonicalize", [path]) => text_of(&tidy(&self.folder.join(path))),
            ("parent_dir", [path]) => folder_of(Path::new(path)),
            ("file_name", [path]) => text_of(Path::new(Path::new(path).file_name().unwrap_or_default())),
            ("path_exists", [path]) => files::exists(self.run, &self.folder.join(path)).to_string(),
            ("lowercase", [text]) => text.to_lowercase(),
            ("uppercase", [text]) => text.to_uppercase(),
            ("replace", [text, from, to]) => {
                self.budget.spend(self.run, text.len().saturating_mul(to.len()) / 8)?;
                text.replace(from, to)
            }
            _ => HOLE.into(),
        };
        Ok(text.into())
    }

    fn environment_variable(&self, name: &str, default: Option<&str>) -> Evaluated {
        match (files::environment_value(self.run, name), default) {
            (EnvironmentValue::FromCaller(text), _) => Evaluated::from_caller(&text),
            (EnvironmentValue::Inherited(text), _) => text.into(),
            (_, Some(default)) => default.into(),
            (_, None) => HOLE.into(),
        }
    }
}

/// Applies a sign to two values. A comparison gives some text if it holds, and none if it does not.
fn combine(left: &str, sign: &str, right: &str) -> String {
    let truth = |holds: bool| if holds { "true" } else { "" };
    match sign {
        "+" => format!("{left}{right}"),
        "/" => format!("{left}/{right}"),
        _ if left.contains(HOLE) => HOLE.into(),
        "||" => if left.is_empty() { right } else { left }.into(),
        "&&" => if left.is_empty() { left } else { right }.into(),
        "==" | "!=" if !right.contains(HOLE) => truth((left == right) == (sign == "==")).into(),
        _ => HOLE.into(),
    }
}
