//! Which recipes run for the words on the command line, and the commands that they come to.

use std::path::PathBuf;
use std::rc::Rc;

use super::super::files::{Followed, Stopped};
use super::syntax::{self, Dependency, Recipe};
use super::{Definition, Evaluated, FiledRecipe, Just};
use crate::plumbing::Names;
use crate::programs::{Language, RecipeCommand};
use crate::vocabulary::{self, HOLE};

const MAX_EXPORTED: usize = 32;

impl Just<'_> {
    /// Follows words such as `build release test`: each names a recipe, or is an argument of the one before.
    pub(super) fn run_words(&mut self, mut words: &[Evaluated]) -> Followed {
        if words.is_empty() {
            let default = self.default_recipe.clone().ok_or(Stopped)?;
            return self.run_words(&[default.into()]);
        }
        while !words.is_empty() {
            words = &words[self.run_first(words)?..];
        }
        Ok(())
    }

    /// Follows the recipe that the first word names, and tells how many words that takes.
    pub(super) fn run_first(&mut self, words: &[Evaluated]) -> Followed<usize> {
        let Some((name, arguments)) = words.split_first() else { return self.run_words(&[]).map(|()| 0) };
        let name = self.aliases.get(&name.text).unwrap_or(&name.text).clone();
        if let Some((module, inner_name)) = name.split_once("::") {
            return self.run_in_module(module, &[&[inner_name.into()], arguments].concat());
        }
        if self.modules.contains_key(&name) {
            return Ok(1 + self.run_in_module(&name, arguments)?);
        }
        let filed = self.recipes.get(&name).map(Rc::clone).ok_or(Stopped)?;
        let parameters = &filed.recipe.parameters;
        let takes_all = parameters.iter().any(|parameter| parameter.is_variadic);
        let arguments =
            if takes_all { arguments } else { &arguments[..arguments.len().min(parameters.len())] };
        self.run_recipe(&filed, arguments)?;
        Ok(1 + arguments.len())
    }

    fn run_recipe(&mut self, filed: &FiledRecipe, arguments: &[Evaluated]) -> Followed {
        let FiledRecipe { recipe, file } = filed;
        self.budget.spend(self.run, 16 + arguments.iter().map(Evaluated::weight).sum::<usize>())?;
        // A recipe runs only once with the same arguments.
        let texts = arguments.iter().map(|argument| argument.text.clone()).collect();
        if !self.started.insert((recipe.name.clone(), texts)) {
            return Ok(());
        }
        self.budget.descend()?;
        let outer_parameters = std::mem::take(&mut self.parameters);
        let definition = Definition { file: Rc::clone(file), name: Some(syntax::recipe_name(&recipe.name)) };
        let outer_definition = std::mem::replace(&mut self.definition, definition);

        let arguments = self.bind(recipe, arguments)?;
        self.run_dependencies(recipe, &recipe.before)?;
        self.run_body(recipe, &arguments)?;
        self.run_dependencies(recipe, &recipe.after)?;

        self.parameters = outer_parameters;
        self.definition = outer_definition;
        self.budget.ascend();
        Ok(())
    }

    /// Gives each parameter its value, and returns the arguments with the defaults filled in.
    fn bind(&mut self, recipe: &Recipe, arguments: &[Evaluated]) -> Followed<Vec<Evaluated>> {
        // With `[arg('out', long)]` a parameter is given as an option, and those are not worked out.
        let is_option = |word: &String| word == "long" || word == "short";
        let has_options =
            recipe.attributes.iter().any(|it| it.name == "arg" && it.arguments.iter().any(is_option));
        let mut all = arguments.to_vec();
        for (index, parameter) in recipe.parameters.iter().enumerate() {
            match &parameter.default {
                _ if index < all.len() => {}
                Some(default) => all.push(self.evaluate(default)?),
                None if parameter.is_variadic || has_options => {}
                None => return Err(Stopped),
            }
            let count = if parameter.is_variadic { usize::MAX } else { 1 };
            let mut value = Evaluated::joined(all.iter().skip(index).take(count));
            if has_options && !arguments.is_empty() {
                value.text = HOLE.into();
            }
            self.parameters.insert(parameter.name.clone(), value);
        }
        Ok(all)
    }

    fn run_dependencies(&mut self, recipe: &Recipe, dependencies: &[Dependency]) -> Followed {
        if self.skips_dependencies {
            return Ok(());
        }
        for dependency in dependencies {
            let mut words = vec![Evaluated::from(dependency.name.as_str())];
            for argument in &dependency.arguments {
                let mut value = self.evaluate(argument)?;
                value.names.insert(syntax::dependencies_name(&recipe.name));
                words.push(value);
            }
            self.run_first(&words)?;
        }
        Ok(())
    }

    fn run_body(&mut self, recipe: &Recipe, arguments: &[Evaluated]) -> Followed {
        let interpreter = match recipe.attribute("script") {
            Some([]) => Some(self.setting("script-interpreter")?.map_or("sh -eu".into(), |it| it.text)),
            Some(words) => Some(words.join(" ")),
            None => None,
        };
        if interpreter.is_some() || recipe.body.starts_with("#!") {
            let mut script = self.interpolate(&recipe.body)?;
            if let Some(interpreter) = interpreter {
                script.text.insert_str(0, &format!("#!{interpreter}\n"));
            }
            let command = self.recipe_command(recipe, script, arguments)?;
            self.commands.extend(command.map(|command| RecipeCommand {
                language: Language::Executable,
                exits_on_unset: false,
                ..command
            }));
            return Ok(());
        }
        for line in joined_lines(&recipe.body) {
            let text = line.trim_start_matches(['@', '-']);
            let ignores_failure = line[..line.len() - text.len()].contains('-');
            let line = self.interpolate(text)?;
            let command = self.recipe_command(recipe, line, arguments)?;
            let must_succeed = !ignores_failure && self.stops_on_failure;
            self.commands.extend(command.map(|command| RecipeCommand { must_succeed, ..command }));
        }
        Ok(())
    }

    /// A command of a recipe, with that recipe's folder, environment and arguments.
    fn recipe_command(
        &mut self,
        recipe: &Recipe,
        mut code: Evaluated,
        arguments: &[Evaluated],
    ) -> Followed<Option<RecipeCommand>> {
        let exports_all = self.setting("export")?.is_some();
        let parameters =
            recipe.parameters.iter().filter(|it| exports_all || it.is_exported).map(|it| &it.name);
        let assignments = self.assignments.iter().filter(|(_, it)| exports_all || it.is_exported);
        self.budget.spend(self.run, self.assignments.len())?;
        let names = parameters.chain(assignments.map(|(name, _)| name)).take(MAX_EXPORTED);
        let mut variables = Vec::new();
        for name in Vec::from_iter(names.cloned()) {
            let value = self.variable(&name)?;
            self.budget.spend(self.run, value.weight())?;
            if code.text.contains(&format!("${name}")) || code.text.contains(&format!("${{{name}")) {
                code.depend_on(&value);
            }
            variables.push((name, value.text.into()));
        }

        let is_positional = recipe.attribute("positional-arguments").is_some()
            || self.setting("positional-arguments")?.is_some();
        let arguments = if is_positional { arguments } else { &[] };
        arguments.iter().for_each(|argument| code.depend_on(argument));
        let args = arguments.iter().map(|argument| argument.text.as_str().into()).collect();
        let folder = self.folder_of(recipe);
        Ok(self.command(&code)?.map(|command| RecipeCommand { variables, args, folder, ..command }))
    }

    fn folder_of(&self, recipe: &Recipe) -> PathBuf {
        match recipe.attribute("working-directory") {
            Some([folder]) => self.folder.join(folder),
            _ if recipe.attribute("no-cd").is_some() => self.invocation_folder.clone(),
            _ => self.folder.clone(),
        }
    }

    /// A command for the justfile's shell. Nothing if that is a program whose language is not read.
    pub(super) fn command(&mut self, code: &Evaluated) -> Followed<Option<RecipeCommand>> {
        self.budget.spend(self.run, 64 + code.weight())?;
        let shell = &self.shell;
        let is_script = code.text.starts_with("#!");
        let named = shell.split(['/', ' ']).find_map(Language::named);
        let Some(language) = named.or(is_script.then_some(Language::Executable)) else { return Ok(None) };
        let Definition { file, name } = self.definition.clone();
        let mut names = code.names.clone();
        names.extend(name);
        names.extend(self.folder_names.iter().cloned());
        let recipe =
            vocabulary::Recipe { file, all_files: Vec::new(), names, definitions: syntax::definitions };
        Ok(Some(RecipeCommand {
            language,
            callers_arguments: code.callers_arguments.iter().cloned().collect(),
            loads_variables: self.loads_variables,
            exits_on_unset: shell.split(' ').any(|flag| Names("-*u*").has(flag)),
            ..RecipeCommand::new(&code.text, recipe, &self.folder)
        }))
    }
}

/// The lines of a body. A backslash at the end of one joins the next to it, without that line's indentation.
fn joined_lines(body: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut open = String::new();
    for line in body.lines().map(str::trim_start) {
        match line.strip_suffix('\\') {
            Some(start) => open += start,
            None => lines.push(std::mem::take(&mut open) + line),
        }
    }
    lines.retain(|line| !line.is_empty() && !line.starts_with('#'));
    lines
}
