//! Expressions: what each gives, and what the methods in it do.

use std::cell::RefCell;
use std::rc::Rc;

use super::Variables;
use crate::plumbing::Names;
use crate::programs::Run;
use crate::programs::powershell::{self, Argument, Object, cast, index, operate, property};
use crate::shell::powershell::syntax::{Access, Expression, Part};
use crate::trace::{Traced, Tracer};
use crate::vocabulary::{Effect, HOLE, Value};

/// Setting one of these changes a file or the process, and no mere object.
const OUTSIDE: Names = Names("*time *timeutc attributes isreadonly currentdirectory");

/// A member of one of these types stands for its own name, as `[IO.FileMode]::Create` does.
const ENUMS: Names = Names("*specialfolder *option *target *mode");

impl Tracer<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Traced<Object> {
        let object = self.deeper(|tracer| tracer.evaluate_here(expression))?;
        self.charge(object.weight())?;
        Ok(object)
    }

    fn evaluate_all<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e Expression>,
    ) -> Traced<Vec<Object>> {
        expressions.into_iter().map(|it| self.evaluate(it)).collect()
    }

    fn evaluate_here(&mut self, expression: &Expression) -> Traced<Object> {
        Ok(match expression {
            Expression::Quoted(parts) => Object::Text(self.expand_parts(parts)?),
            // Programs on Windows expand wildcards themselves, and PowerShell does so for them elsewhere.
            Expression::Bare(parts) => {
                let is_glob =
                    parts.iter().any(|part| matches!(part, Part::Literal(text) if text.contains(['*', '?'])));
                let word = self.expand_parts(parts)?;
                Object::Text(Value { is_glob: is_glob || word.is_glob, ..word })
            }
            Expression::Number(text) => Object::text(text),
            Expression::Variable(name) => self.ps_variable(name),
            Expression::Type(_) => Object::unknown(),
            Expression::Group(statement) => self.value_of(statement)?,
            Expression::Output(statements) => self.output_of(statements)?,
            Expression::List(items) => Object::List(self.evaluate_all(items)?.into()),
            Expression::Table(entries) => {
                let entry = |(key, value): &(Expression, _)| {
                    Ok((self.evaluate(key)?.value().text, self.value_of(value)?))
                };
                Object::Table(entries.iter().map(entry).collect::<Traced<_>>()?)
            }
            Expression::Block(block) => Object::Block(Rc::clone(block)),
            Expression::Cast(name, operand) => cast(name, &self.evaluate(operand)?),
            Expression::Unary(operator, operand) => self.unary(operator, operand)?,
            Expression::Operation(first, rest) => self.operation(first, rest)?.0,
            Expression::Choice(parts) => {
                let parts = self.evaluate_all(parts.iter())?;
                match parts[0].truth() {
                    Some(holds) => parts[if holds { 1 } else { 2 }].clone(),
                    None => Object::SomeOf(parts[1..].into()),
                }
            }
            Expression::Access(subject, accesses) => self.access(subject, accesses)?,
        })
    }

    fn expand_parts(&mut self, parts: &[Part]) -> Traced<Value> {
        let mut text = Value::default();
        for part in parts {
            match part {
                Part::Literal(literal) => {
                    text.text.push_str(literal);
                    // The hole was made by the shell that wrote this code.
                    text.add_sources(if literal.contains(HOLE) { &self.frame.origins } else { &[] });
                }
                Part::Expansion(expression) => text.push(&self.evaluate(expression)?.value()),
            }
        }
        Ok(text)
    }

    fn unary(&mut self, operator: &str, operand: &Expression) -> Traced<Object> {
        let value = self.evaluate(operand)?;
        Ok(match operator {
            "++" | "--" => {
                self.store(operand, Object::unknown())?;
                Object::unknown()
            }
            "-not" | "!" => value.truth().map_or_else(Object::unknown, |holds| Object::Bool(!holds)),
            "," => Object::List([value].into()),
            "-join" => operate(&value, "-join", &Object::text("")),
            "-" if matches!(operand, Expression::Number(_)) => {
                Object::text(&format!("-{}", value.value().text))
            }
            _ => Object::made_from([&value]),
        })
    }

    /// Applies operators from left to right. Gives the result, and the last operand.
    pub(super) fn operation(
        &mut self,
        first: &Expression,
        rest: &[(String, Expression)],
    ) -> Traced<(Object, Object)> {
        let mut result = self.evaluate(first)?;
        let mut last = Object::Null;
        for (operator, operand) in rest {
            // The right side of `-and` may not run, so it proves nothing.
            let without = Names("-and -or ??").has(operator).then(|| self.scope.clone());
            last = self.evaluate(operand)?;
            without.map_or(Ok(()), |scope| self.join(scope))?;
            if operator.ends_with("match") {
                self.ps_assign("matches", matches_of(&result, &last))?;
            }
            self.collect(|tracer| tracer.run_blocks_in(&last, &result))?;
            result = operate(&result, operator, &last);
            self.charge(result.weight())?;
        }
        Ok((result, last))
    }

    /// Assigns to a variable, to several of them, or to a part of one.
    pub(super) fn store(&mut self, target: &Expression, value: Object) -> Traced {
        match target {
            Expression::Variable(name) => self.ps_assign(name, value),
            Expression::Cast(name, inner) => self.deeper(|tracer| tracer.store(inner, cast(name, &value))),
            Expression::List(targets) => targets.iter().enumerate().try_for_each(|(at, target)| {
                self.deeper(|tracer| tracer.store(target, index(&value, &Object::text(&at.to_string()))))
            }),
            Expression::Access(owner, accesses) => {
                let Some((Access::Property(name) | Access::Index(name), before)) = accesses.split_last()
                else {
                    return Ok(());
                };
                let object = self.access(owner, before)?;
                let name = self.evaluate(name)?.value().text;
                if OUTSIDE.has(&name.to_lowercase()) && !matches!(object, Object::Table(_)) {
                    self.record_alone(Effect::Unknown)?;
                }
                match (&**owner, &object) {
                    (Expression::Variable(variable), Object::Table(_)) if before.is_empty() => self
                        .ps_assign(variable, operate(&object, "+", &Object::Table([(name, value)].into()))),
                    (Expression::Variable(variable), _) if !matches!(object, Object::File(_)) => {
                        let whole = self.ps_variable(variable);
                        self.ps_assign(variable, Object::made_from([&whole, &value]))
                    }
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn access(&mut self, subject: &Expression, accesses: &[Access]) -> Traced<Object> {
        let mut object = self.evaluate(subject)?;
        for (position, access) in accesses.iter().enumerate() {
            let owner = Some(subject).filter(|_| position == 0);
            object = match access {
                Access::Index(at) => index(&object, &self.evaluate(at)?),
                Access::Property(name) if matches!(owner, Some(Expression::Type(_))) => {
                    match self.evaluate(name)?.word().as_deref() {
                        Some("currentdirectory") => Object::Text(self.scope.folder()),
                        Some("empty") => Object::text(""),
                        Some("directoryseparatorchar") => Object::text("/"),
                        _ if matches!(subject, Expression::Type(name) if ENUMS.has(&name.to_lowercase())) => {
                            self.evaluate(name)?
                        }
                        _ => Object::unknown(),
                    }
                }
                Access::Property(name) => {
                    property(&object, &self.evaluate(name)?.value().text.to_lowercase())
                }
                Access::Method(name, arguments) => {
                    let name = self.evaluate(name)?.value().text.to_lowercase();
                    let arguments = self.evaluate_all(arguments)?;
                    self.session.has_own_words = true;
                    self.method(owner, &object, &name, &arguments)?
                }
            };
            self.charge(object.weight())?;
        }
        Ok(object)
    }

    /// Calls a method. The `owner` is the type or the variable that stands right in front of it.
    pub(super) fn method(
        &mut self,
        owner: Option<&Expression>,
        object: &Object,
        name: &str,
        arguments: &[Object],
    ) -> Traced<Object> {
        let first = arguments.first().cloned().unwrap_or_default();
        match (owner, object, name) {
            (Some(Expression::Type(owner)), _, "create") if owner.to_lowercase().ends_with("scriptblock") => {
                self.compile(&first.value())
            }
            (_, _, "invokescript" | "newscriptblock" | "addscript") => {
                let block = self.compile(&first.value())?;
                self.collect(|tracer| tracer.run_blocks_in(&block, &Object::Null)).map(|(_, output)| output)
            }
            (Some(Expression::Type(owner)), ..) => {
                self.in_dotnet(arguments, |run| powershell::call_static(run, owner, name, arguments))
            }
            (_, Object::Block(block), "invoke" | "invokereturnasis") => {
                let arguments = Vec::from_iter(arguments.iter().cloned().map(Argument::Value));
                Ok(self
                    .collect(|tracer| tracer.run_block(block, &arguments, &Object::Null, Variables::Own))?
                    .1)
            }
            (_, _, "foreach") => Ok(self.collect(|tracer| tracer.for_each_object(object, arguments))?.1),
            (_, _, "where") if let Object::Block(test) = &first => self.where_block(object, test),
            (Some(Expression::Variable(variable)), Object::List(_), "add" | "addrange") => {
                self.ps_assign(variable, operate(object, "+", &first)).map(|()| Object::Null)
            }
            _ => self.in_dotnet(arguments, |run| powershell::call_method(run, object, name, arguments)),
        }
    }

    /// Turns text into a block, as `[scriptblock]::Create` does.
    fn compile(&mut self, code: &Value) -> Traced<Object> {
        self.charge(code.text.len())?;
        if let Some(block) = crate::shell::powershell::parse(&code.text).ok().filter(|_| !code.is_opaque()) {
            return Ok(Object::Block(Rc::new(block)));
        }
        let step = self.step(&[])?;
        self.record_unseen_code(step, code)?;
        Ok(Object::Null)
    }

    /// Follows a method of .NET, which starts relative paths at the folder that PowerShell was started in.
    fn in_dotnet(&mut self, arguments: &[Object], call: impl Fn(&mut Run) -> Object) -> Traced<Object> {
        arguments.iter().try_for_each(|it| {
            self.collect(|tracer| tracer.run_blocks_in(it, &Object::unknown())).map(drop)
        })?;
        let start = self.session.start.clone().unwrap_or_else(|| Rc::clone(&self.scope.folders));
        let folders = std::mem::replace(&mut self.scope.folders, start);
        let depends_on = self.scope.depends_on;
        let step = self.step(&[])?;
        let result = self.perform_for_object(step, "", &[], call);
        self.scope.folders = folders;
        // The code goes on after a method has failed.
        self.scope.depends_on = depends_on;
        result
    }

    /// Asks `describe` what a step does in each folder that the shell may be in, and gives all that it may return.
    pub(super) fn perform_for_object(
        &mut self,
        step: usize,
        name: &str,
        args: &[Value],
        describe: impl Fn(&mut Run) -> Object,
    ) -> Traced<Object> {
        let results = RefCell::new(Vec::new());
        self.perform(step, name, args, &|run| {
            results.borrow_mut().push(describe(run));
            run.output = Value::default();
        })?;
        let mut results = results.into_inner();
        results.dedup();
        if results.len() > 1 && results.iter().all(|it| matches!(it, Object::File(_))) {
            let places = results.iter().flat_map(|it| match it.value() {
                path if path.is_opaque() => path.sources,
                path => vec![crate::vocabulary::Source::Names(self.target(&path, "/"))],
            });
            return Ok(Object::File(Value { sources: places.collect(), ..Value::unknown() }));
        }
        Ok(Object::from_items(results))
    }
}

/// What `$Matches` holds after a test. In `NAME=value`, the group in front of the `=` is no secret.
fn matches_of(subject: &Object, pattern: &Object) -> Object {
    let whole = Object::made_from([subject]);
    let pattern = pattern.value().text;
    let is_name_first = pattern.starts_with('^')
        && pattern.split_once(')').is_some_and(|(_, rest)| rest.trim_start_matches("\\s*").starts_with('='));
    if is_name_first { Object::List([whole.clone(), Object::unknown(), whole].into()) } else { whole }
}
