//! The cmdlets that move the shell or run code in it.

use std::rc::Rc;

use super::Variables;
use crate::plumbing::Names;
use crate::programs::powershell::{
    Argument, Bound, Control, Object, is_method, name_test, narrowed, operate, property,
};
use crate::shell::powershell::syntax::Block;
use crate::trace::scope::Scope;
use crate::trace::{Traced, Tracer};
use crate::vocabulary::{Effect, Filter, Place, Source, Value};

impl Tracer<'_> {
    pub(super) fn control(
        &mut self,
        step: usize,
        control: Control,
        bound: &Bound,
        input: &Object,
    ) -> Traced<Scope> {
        match control {
            Control::SetLocation => return self.set_location("cd", bound, input),
            Control::PushLocation => return self.set_location("pushd", bound, input),
            Control::PopLocation => return self.change_folder("popd", &[]),
            Control::ForEach => {
                let named =
                    ["Begin", "Process", "Parallel", "MemberName", "ArgumentList", "RemainingScripts"];
                let arguments = Vec::from_iter(
                    named.iter().filter_map(|name| bound.get(name)).chain(bound.surplus()).cloned(),
                );
                self.for_each_object(input, &arguments)?;
                bound.get("End").map_or(Ok(()), |end| self.run_blocks_in(end, &Object::Null))?;
            }
            Control::Where => {
                let kept = match bound.get("Property") {
                    Some(Object::Block(test)) => self.where_block(input, test)?,
                    _ => where_property(input, bound),
                };
                self.emit(kept)?;
            }
            Control::InvokeExpression => {
                let code = Value::joined(&bound.get("Command").unwrap_or(input).values(), "\n");
                self.run_code(step, &code, &[])?;
            }
            Control::InvokeCommand => self.invoke_command(step, bound, input)?,
            Control::ImportModule => {
                self.record(step, Effect::Unknown)?;
                for file in bound
                    .values("Name")
                    .iter()
                    .filter(|name| name.text.ends_with(".psm1") || name.text.ends_with(".ps1"))
                {
                    let code = self.as_shell(|run| run.output = run.world.contents(&run.target(file)))?;
                    self.run_code(step, &code, &[])?;
                }
                self.scope.has_unseen_variables = true;
            }
            Control::GetVariable => {
                let value = self.ps_variable(&bound.word("Name"));
                self.emit(if bound.has("ValueOnly") {
                    value
                } else {
                    Object::Table([("Value".into(), value)].into())
                })?;
            }
        }
        Ok(self.scope.clone())
    }

    fn set_location(&mut self, builtin: &str, bound: &Bound, input: &Object) -> Traced<Scope> {
        let given = bound.get("LiteralPath").or(bound.get("Path")).unwrap_or(input);
        let mut path = match given {
            Object::Null if builtin == "cd" && !bound.has("Path") => "~".into(),
            Object::Null => ".".into(),
            _ => given.value(),
        };
        // On a drive such as `HKCU:`, a relative path names no file.
        if path.text.split_once(':').is_some_and(|(drive, _)| drive.len() > 1 && !drive.contains(['/', '\\']))
        {
            path = Value::unknown();
        }
        let before = self.scope.clone();
        let failed = self.change_folder(builtin, &["--".into(), path])?;
        // `cd C:\My Files` has one argument too many, and so fails.
        if bound.rest.is_empty() { Ok(failed) } else { self.join(before.clone()).map(|()| before) }
    }

    /// `ForEach-Object` with blocks, or with a member's name and its arguments.
    pub(super) fn for_each_object(&mut self, input: &Object, arguments: &[Object]) -> Traced {
        if let Some((Object::Text(name), arguments)) = arguments.split_first() {
            let name = name.text.to_lowercase();
            let is_method = !arguments.is_empty() || is_method(input, &name);
            let arguments = Vec::from_iter(arguments.iter().flat_map(Object::items));
            let result =
                if is_method { self.method(None, input, &name, &arguments)? } else { property(input, &name) };
            return self.emit(result);
        }
        let blocks = Vec::from_iter(arguments.iter().flat_map(Object::blocks));
        // Of several blocks, the first runs once before the items.
        let (first, each) = blocks.split_at(usize::from(blocks.len() > 1));
        first.iter().try_for_each(|block| self.run_in_place(block))?;
        let items = if *input == Object::Null { vec![Object::unknown()] } else { input.items() };
        self.with_item(&Object::Null, |tracer| {
            tracer.for_each_item("_", &items, |tracer| {
                each.iter().try_for_each(|block| tracer.run_in_place(block))
            })
        })
    }

    /// Runs a block with the variables and the arguments of the code around it.
    fn run_in_place(&mut self, block: &Block) -> Traced {
        let parts = [&block.begin, &block.process, &block.end];
        self.inside(block, |tracer| {
            parts.iter().try_for_each(|part| tracer.body(|tracer| tracer.ps_statements(part)))
        })
    }

    /// The items that may pass a test. Of the files that a search has found, only those are kept that it lets through.
    pub(super) fn where_block(&mut self, input: &Object, test: &Rc<Block>) -> Traced<Object> {
        let mut kept = Vec::new();
        for item in input.items() {
            let one =
                if let Object::Lines(lines) = &item { Object::Text(lines.clone()) } else { item.clone() };
            let passed = self.with_item(&one, |tracer| {
                let [only] = test.end.as_slice() else {
                    tracer.collect(|tracer| tracer.run_in_place(test))?;
                    return Ok(narrowed(&item, &Filter::Maybe));
                };
                let not_taken = tracer.inside(test, |tracer| tracer.ps_condition(only))?;
                let passed = match item {
                    _ if !tracer.scope.is_reached && not_taken.is_reached => Object::Null,
                    Object::File(_) => tracer.ps_variable("_"),
                    _ => variables_picked(&item, test.text()),
                };
                tracer.join(not_taken).map(|()| passed)
            })?;
            kept.extend(passed.items());
        }
        Ok(Object::from_items(kept))
    }

    /// Runs a block once. With `-ComputerName` or `-Session` it runs on another machine.
    fn invoke_command(&mut self, step: usize, bound: &Bound, input: &Object) -> Traced {
        let arguments = Vec::from_iter(
            bound.get("ArgumentList").map(Object::items).unwrap_or_default().into_iter().map(Argument::Value),
        );
        let blocks = bound.with_surplus("ScriptBlock").blocks();
        let is_remote = ["ComputerName", "Session", "HostName", "VMName", "ContainerId"]
            .iter()
            .any(|name| bound.has(name))
            || bound.surplus().next().is_some();
        if blocks.is_empty() {
            let code = match bound.get("FilePath") {
                Some(file) => self.as_shell(|run| run.output = run.read(&file.value()))?,
                None => Value::mixed([&bound.with_surplus("ScriptBlock").value()]),
            };
            return self.run_code(step, &code, &arguments);
        }
        self.under(step, |tracer| {
            let outer = Rc::clone(&tracer.scope.folders);
            if is_remote {
                tracer.frame.place = Place::Remote;
                tracer.scope.set_folders(["/root".into()]);
            }
            blocks.iter().try_for_each(|block| tracer.run_block(block, &arguments, input, Variables::Own))?;
            // A job has a folder of its own.
            tracer.scope.set_folders(Vec::from_iter(
                outer.iter().chain(tracer.scope.folders.iter().filter(|_| !is_remote)).cloned(),
            ));
            Ok(())
        })
    }
}

/// What is left of the environment after a test on its names, as in `{ $_.Name -like '*PATH*' }`.
fn variables_picked(item: &Object, test: &str) -> Object {
    let is_inverted = Names("*-not* *-ne* *!* *value*").has(&test.to_lowercase());
    let patterns = Vec::from_iter(test.split(['\'', '"']).skip(1).step_by(2));
    if is_inverted || !item.has_source(&Source::Environment) {
        return item.clone();
    }
    operate(item, "-match", &Object::text(&patterns.join("|")))
}

/// `Where-Object Name -like '*.log'`, and `Where-Object PSIsContainer`.
fn where_property(input: &Object, bound: &Bound) -> Object {
    let is_operator = |name: &&str| !["Property", "Value", "InputObject", "ErrorAction"].contains(name);
    let operator = bound.names().find(is_operator).unwrap_or("eq").to_lowercase();
    let operand = bound.get("Value").cloned().unwrap_or(Object::Bool(true));
    let name = bound.word("Property");
    let test =
        name_test(&name, if operator == "not" { "ne" } else { &operator }, &operand).unwrap_or(Filter::Maybe);
    let is_by_name = ["name", "key"].contains(&name.as_str()) && input.has_source(&Source::Environment);
    if is_by_name { operate(input, &format!("-{operator}"), &operand) } else { narrowed(input, &test) }
}
