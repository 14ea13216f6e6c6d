//! Where a trace starts: each kind of call, as steps.

use std::rc::Rc;

use super::{Traced, Tracer};
use crate::programs::{self, Run, Transfer};
use crate::vocabulary::{
    Action, Call, Change, Delegate, Edits, Effect, FileAction, GitChange, HOLE, Shown, Source, TextSearch,
    Value,
};

impl Tracer<'_> {
    pub(super) fn call(&mut self, call: &Call) -> Traced {
        if let Action::Shell(command) = &call.action {
            // Bash drops a NUL, which here would pass for a hole.
            return self.subshell(|tracer| tracer.shell(&command.replace(HOLE, ""))).map(drop);
        }
        if let Action::PowerShell(command) = &call.action {
            return self.powershell(&command.replace(HOLE, " ")).map(drop);
        }
        let step = self.step(&[])?;
        self.steps[step].piece = call.summary();
        self.steps[step].span = None;
        let home = self.inherited("HOME");
        self.perform(step, "", &[], &|run| describe(run, &call.action, &home.text)).map(drop)
    }
}

fn describe(run: &mut Run, action: &Action, home: &str) {
    let path = |path: &str| match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => Value::from(format!("{home}{rest}")),
        _ => Value::from(path),
    };
    match action {
        Action::Shell(_) | Action::PowerShell(_) | Action::Inert => {}
        Action::Service { name, input } => programs::describe_service(run, name, input),
        Action::WebSearch(query) => run.publish(query.replace(HOLE, "").into()),
        Action::Unknown => run.unknown(),
        Action::DiscardWorktree => {
            let folder =
                run.target(&run.world.checkout(&run.here()).map_or_else(Value::unknown, Value::from));
            let changes = [
                GitChange::RemoveWorktree { path: folder.clone(), forced: true },
                GitChange::MoveOrDeleteRef { name: None, onto: None },
            ];
            run.effects.extend(changes.map(|change| Effect::Git { folder: folder.clone(), change }));
        }
        Action::Delegate { to, attachments } => {
            if let Delegate::Free(kind) = to {
                run.effects.push(Effect::Delegate(kind.clone()));
            }
            attachments.iter().for_each(|file| run.show_file(&path(file)));
        }
        Action::Files(actions) => {
            for action in actions {
                let file = path(action.path());
                match action {
                    FileAction::Read(_) => run.show_file(&file),
                    FileAction::Upload(_) => run.send_file(&file),
                    FileAction::Search { globs, shown, .. } => {
                        let globs = Vec::from_iter(globs.iter().map(String::as_str));
                        let pattern =
                            if let Shown::Matches(pattern) = shown { Some(pattern.as_str()) } else { None };
                        let found = programs::search(run, &file, &globs, pattern);
                        if !matches!(shown, Shown::Names) {
                            run.output.push(&found);
                            // The hosts search with ripgrep, and tell it to read hidden files.
                            run.output.add_sources(&[Source::Search(Rc::new(TextSearch {
                                folder: run.target(&file),
                                pattern: pattern.map(String::from),
                                ignores_case: true,
                                shows_context: false,
                                only: globs
                                    .iter()
                                    .map(|glob| glob.rsplit('/').next().unwrap_or_default().into())
                                    .collect(),
                                except: Vec::new(),
                                reads_hidden: true,
                                reads_ignored: false,
                            }))]);
                        }
                    }
                    FileAction::Write { content, .. } => {
                        run.write(&file, Change::Replace(content.replace(HOLE, "").into()))
                    }
                    FileAction::Edit { replacements, .. } if replacements.is_empty() => run.edit(&file),
                    FileAction::Edit { replacements, .. } => {
                        run.write(&file, Change::Edit(Edits::Known(replacements.clone())))
                    }
                    FileAction::Delete(_) => run.delete(&file, false),
                    FileAction::Move { to, .. } => run.transfer(
                        &file,
                        &run.target(&path(to)),
                        Transfer { moves: true, ..Transfer::default() },
                    ),
                }
            }
        }
    }
}
