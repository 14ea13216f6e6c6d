//! Follows the commands of a Makefile or a justfile. Each is stored code that runs in a shell of its own.

use std::rc::Rc;

use super::{Traced, Tracer};
use crate::plumbing::system;
use crate::programs::{Language, RecipeCommand};
use crate::vocabulary::{Script, Value};

/// Of the words that a caller gives to a recipe, only this many are looked for in its commands.
const MAX_CALLERS_WORDS: usize = 16;

impl Tracer<'_> {
    pub(super) fn recipe(&mut self, step: usize, command: RecipeCommand) -> Traced {
        let exit_count = self.exit_count;
        let mut end = None;
        self.stored(step, &command.text, |tracer| {
            tracer.subshell(|tracer| {
                tracer.enter_recipe(&command)?;
                // The scope that `code` leaves is the one in which the command has succeeded.
                tracer.code(command.language, &command.text)?;
                end = Some(tracer.scope.clone());
                Ok(())
            })
        })?;
        // The next command runs only if this one has succeeded, as if `&&` stood between them.
        if let Some(end) = end.filter(|_| command.must_succeed && self.exit_count == exit_count) {
            self.scope.depends_on = end.depends_on;
            self.scope.disk_facts = end.disk_facts;
        }
        Ok(())
    }

    fn enter_recipe(&mut self, command: &RecipeCommand) -> Traced {
        // A committed recipe that runs `$(MAKE) clean OUT=dist` is not the caller, but it may pass on the
        // caller's own arguments.
        let is_callers = |word: &&str| {
            self.frame.script.is_none() || self.frame.callers_arguments.iter().any(|it| it == word)
        };
        let words = command.callers_arguments.iter().flat_map(|argument| argument.split_whitespace());
        let words = words.map(|word| word.trim_matches(['"', '\'', ';'])).filter(is_callers);
        let given = words.take(MAX_CALLERS_WORDS).map(Into::into).collect();

        self.scope.set_folders([system::text_of(&command.folder).into()]);
        self.scope.has_unseen_variables |= command.loads_variables;
        for (name, value) in &command.variables {
            self.export_silently(name, value)?;
        }
        self.start_new_shell(Some(&Value::unknown()), &command.args)?;
        self.scope.exits_on_unset = command.exits_on_unset;

        let file = &command.recipe.file;
        if !file.is_written_by_call {
            self.frame.script = Some(Rc::new(Script { file: file.path.clone(), part: None }));
        }
        self.frame.recipe = Some(Rc::new(command.recipe.clone()));
        self.frame.callers_arguments = given;
        self.frame.origins = Rc::default();
        self.frame.is_file = command.language != Language::Shell;
        Ok(())
    }
}
