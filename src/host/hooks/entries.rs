//! Our handlers among those in a file.

use serde_json::Value;

use crate::host::shared;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hook<'a> {
    pub event: &'a str,
    pub matcher: &'a Value,
    pub handler: &'a Value,
    /// Whether the handler stands in a group's `hooks`. A host takes only one of the two shapes.
    pub is_grouped: bool,
}

impl Hook<'_> {
    /// The words by which a team's registration finds the binary. Other registrations have none.
    pub(super) fn launcher(&self) -> Vec<String> {
        shared::split(&written(self.handler).unwrap_or_default()).0.into()
    }

    pub fn is_shared(&self) -> bool {
        !self.launcher().is_empty()
    }
}

/// The program that a handler starts, and its arguments.
pub(super) fn words(handler: &Value) -> Option<Vec<String>> {
    Some(shared::split(&written(handler)?).1.into())
}

/// A handler's whole command line, whether it is written as one text or with `args`.
fn written(handler: &Value) -> Option<Vec<String>> {
    let command = handler["exec"].as_str().or(handler["command"].as_str())?;
    match handler["args"].as_array() {
        Some(args) => {
            Some([command].into_iter().chain(args.iter().filter_map(Value::as_str)).map(Into::into).collect())
        }
        None => super::line::words(command),
    }
}

/// The program that a handler starts, if that is sekisho as a hook. The path may hold `~` or a variable.
pub fn binary(handler: &Value) -> Option<String> {
    let words = words(handler)?;
    let (program, args) = words.split_first()?;
    let name = program.rsplit(['/', '\\']).next()?;
    let is_hook = args.first().map_or(name == "sekisho" || name == "sekisho.exe", |first| {
        first == "hook" && name.starts_with("sekisho")
    });
    is_hook.then(|| program.clone())
}

/// Our handlers, of all events.
pub fn entries(settings: &Value) -> Vec<Hook<'_>> {
    let mut entries = Vec::new();
    for (event, items) in settings["hooks"].as_object().into_iter().flatten() {
        for item in items.as_array().into_iter().flatten() {
            let group = item["hooks"].as_array();
            let handlers = group.map_or(std::slice::from_ref(item), Vec::as_slice);
            let ours = handlers.iter().filter(|handler| binary(handler).is_some());
            let matcher = &item["matcher"];
            let is_grouped = group.is_some();
            entries.extend(ours.map(|handler| Hook { event, matcher, handler, is_grouped }));
        }
    }
    entries
}
