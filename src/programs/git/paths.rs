//! Pathspecs: git's own way to name files.

use crate::programs::Run;
use crate::vocabulary::{Filter, HOLE, Pathspec, Search, Target, Value};
use crate::workspace::Presence;

/// The files that pathspecs cover. Where none is given, or only exclusions are, that is the whole checkout.
pub fn pathspec(run: &Run, specs: &[Value]) -> Pathspec {
    let mut paths = Pathspec::default();
    for spec in specs {
        let (magic, rest) = match spec.text.strip_prefix(':') {
            Some(rest) if rest.starts_with('(') => rest.split_once(')').unwrap_or((rest, "")),
            Some(rest) => rest.split_at(rest.len() - rest.trim_start_matches(['/', '!', '^', ':']).len()),
            None => ("", spec.text.as_str()),
        };
        let has =
            |signs: &[char], word| magic.contains(word) || (!magic.starts_with('(') && magic.contains(signs));
        let top = || run.world.checkout(&run.here()).unwrap_or(HOLE.into());
        let text = if has(&[], "icase") || has(&[], "attr") {
            HOLE.into()
        } else if has(&['/'], "top") {
            format!("{}/{rest}", top())
        } else if has(&[], "glob") {
            rest.replace("**/", "*")
        } else if rest.is_empty() {
            ".".into()
        } else {
            rest.into()
        };
        let list =
            if has(&['!', '^'], "exclude") { &mut paths.except } else { paths.only.get_or_insert_default() };
        list.extend(targets(run, &spec.with_text(&text), has(&[], "literal")));
    }
    paths
}

/// The same for the commands that keep to their own folder unless they are told otherwise.
pub fn pathspec_from_here(run: &Run, specs: &[Value]) -> Pathspec {
    let paths = pathspec(run, specs);
    Pathspec { only: paths.only.or_else(|| Some(vec![run.here()])), ..paths }
}

/// The files that one pathspec names. git's globs match at any depth, so `*.py` includes `src/a.py`.
fn targets(run: &Run, spec: &Value, is_literal: bool) -> Vec<Target> {
    // A name such as `[id]` is tried to the letter first.
    let has_class = !spec.text.contains(['*', '?'])
        && spec.text.contains('[')
        && run.world.presence(&run.target(spec)) == Presence::Absent;
    match spec.text.split_once(|sign| matches!(sign, '*' | '?') || (has_class && sign == '[')) {
        Some((start, _)) if spec.is_known() && !is_literal => {
            let (folder, pattern) = spec.text.split_at(start.rfind('/').map_or(0, |slash| slash + 1));
            vec![run.target(&folder.into()).searched(Search::new(".", Filter::Path(format!("./{pattern}"))))]
        }
        _ => run.targets(spec),
    }
}
