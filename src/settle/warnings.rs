//! What the person is told, once, of work that has no copy.

use std::fs::File;
use std::io::ErrorKind;

use crate::copies::{self, Copy};
use crate::plumbing::Machine;
use crate::store::{Reason, SessionKey, key_of};
use crate::workspace::Workspace;

/// Whether this is the first time in a session that anyone asks about a topic. The answer is noted in the temp
/// folder, since the store may be what cannot be written.
pub fn is_first_word_on(topic: &str, session: SessionKey, machine: &Machine) -> bool {
    let name = key_of(format!("{:?} {session:?} {topic}", machine.copies()).as_bytes());
    let made = File::create_new(std::env::temp_dir().join(format!("sekisho-told-{name}")));
    !made.is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
}

/// `copy` is what was kept before a call, or why nothing was.
pub fn before_call(copy: &Result<Copy, String>, session: SessionKey, workspace: &Workspace) -> Vec<String> {
    let is_first_word_on = |topic| is_first_word_on(topic, session, workspace.machine());
    let mut warnings = Vec::new();
    let trouble = copy
        .as_ref()
        .map_or_else(|why| Some(why.clone()), |copy| copy.trouble.as_ref().map(ToString::to_string));
    if let Some(cause) = trouble.as_ref().filter(|_| is_first_word_on("trouble")) {
        warnings.push(format!(
            "no whole copy of your work could be kept before this call: {cause}. `sekisho doctor` says more."
        ));
    }
    let Ok(copy) = copy else { return warnings };
    if let Some((checkout, cause)) = copy.coverage.git_failures.first().filter(|_| is_first_word_on("git")) {
        warnings.push(format!(
            "git cannot be asked about {}{cause}, so its files are copied as if it were no checkout, and more calls \
             ask. To see why, run `git status` there.",
            workspace.shown(checkout)
        ));
    }
    let untold =
        copy.untold.iter().filter(|(_, why)| Some(why.to_string()) != trouble).map(|(path, why)| (path, why));
    let (waiting, left_out): (Vec<_>, Vec<_>) = untold.partition(|(_, why)| **why == Reason::NoTime);
    if !left_out.is_empty() {
        warnings.push(format!(
            "no copy is kept of {}. What a program destroys there cannot be brought back. You are told this \
             once; `sekisho doctor` always lists what has no copy.",
            copies::in_words(left_out.into_iter(), workspace).join(", nor of ")
        ));
    }
    if !waiting.is_empty() {
        let files = workspace.listed(waiting.into_iter().map(|(path, _)| path));
        warnings.push(format!(
            "there is no copy of {files} yet, for lack of time. The next calls go on copying."
        ));
    }
    warnings
}
