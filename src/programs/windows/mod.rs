//! Windows' own programs, and what cmd and PowerShell share.

mod builtins;
mod copiers;
pub mod registry;
mod shells;
mod tools;

use super::Run;
use super::table::Program;
use crate::plumbing::{shell_match, system};
use crate::vocabulary::{Filter, HOLE, Hazard, Pick, Source, Value};
use crate::workspace::Presence;
pub use builtins::cmd_builtin;

pub const SHELLS: &[Program] = shells::PROGRAMS;
pub const COPIERS: &[Program] = copiers::PROGRAMS;
pub const REGISTRY: &[Program] = registry::PROGRAMS;
pub const TOOLS: &[Program] = tools::PROGRAMS;

/// The arguments of a program whose options start with a slash, as in `rd /s /q build`.
struct Switches {
    /// Each in lower case and without its slash, as in `s` and `lev:2`.
    given: Vec<String>,
    operands: Vec<Value>,
}

/// The options in a word: one in `/MIR`, and two in `/s/q`. Git Bash needs the slash doubled, as in `//s`.
fn switches_in(word: &Value) -> Option<Vec<String>> {
    let text = word.text.strip_prefix("//").or(word.text.strip_prefix('/'))?.to_lowercase();
    let name = |part: &str| part.split(':').next().unwrap_or_default().trim_start_matches('-').len();
    let is_one =
        !text.split(':').next().unwrap_or_default().contains(['/', '\\', '.', '*', HOLE]) && !text.is_empty();
    if text.split('/').all(|part| name(part) == 1) {
        Some(text.split('/').map(Into::into).collect())
    } else {
        is_one.then(|| vec![text])
    }
}

impl Switches {
    fn of(args: &[Value]) -> Self {
        let given = args.iter().filter_map(switches_in).flatten().collect();
        Self { given, operands: args.iter().filter(|arg| switches_in(arg).is_none()).cloned().collect() }
    }

    /// Whether any of these is given, with a value or without.
    fn has(&self, names: &str) -> bool {
        self.given.iter().any(|given| names.split(' ').any(|name| given.split(':').next() == Some(name)))
    }

    /// The first operand in lower case.
    fn verb(&self) -> String {
        self.operands.first().map(|first| first.text.to_lowercase()).unwrap_or_default()
    }
}

/// The word after an option, as in `/PID 7`.
fn value_after<'a>(args: &'a [Value], name: &str) -> Option<&'a Value> {
    let is_it = |arg: &Value| {
        arg.text.starts_with(['/', '-']) && arg.text.trim_start_matches(['/', '-']).eq_ignore_ascii_case(name)
    };
    args.get(args.iter().position(is_it)? + 1)
}

/// A test for a name with Windows' wildcards. There `*.*` also matches a name without a dot.
pub fn matching(pattern: &Value) -> Filter {
    match pattern.known() {
        Some("*" | "*.*") => Filter::All(Vec::new()),
        Some(pattern) => Filter::NameInAnyCase(pattern.into()),
        None => Filter::Maybe,
    }
}

pub fn is_file() -> Filter {
    Filter::Not(Box::new(Filter::Any(vec![Filter::Folder, Filter::Link])))
}

/// The paths that a path with Windows' wildcards stands for. Those match more than bash's do: names in another case,
/// and names that start with a dot. So the first path is the glob, and the others are what it leaves out.
pub fn wildcards(run: &Run, path: &Value) -> Vec<Value> {
    let mut path = run.world.respelled(path);
    if path.text.ends_with("/*.*") || path.text == "*.*" {
        path.text.truncate(path.text.len() - ".*".len());
    }
    // Brackets are nearly always meant as they are, as in `app/[id]/page.tsx`.
    let has_class = path.text.contains('[') && run.world.presence(&run.target(&path)) == Presence::Absent;
    path.is_glob |= path.text.contains(['*', '?']) || has_class;
    let glob = run.target(&path);
    let Pick::Glob(pattern) = &glob.pick else { return vec![path] };
    let (folders, name) =
        pattern.rsplit_once('/').map_or((String::new(), pattern.as_str()), |(a, b)| (format!("{a}/"), b));
    if !glob.is_known() {
        return vec![path];
    }
    let is_left_out = |entry: &str| {
        let is_in_glob =
            shell_match(name, entry) == Some(true) && (name.starts_with('.') || !entry.starts_with('.'));
        // Windows hides `.git`, so a wildcard reaches it only by force.
        let is_hidden =
            entry == ".git" && !run.args.iter().any(|arg| arg.text.to_lowercase().starts_with("-fo"));
        !is_in_glob && !is_hidden && shell_match(&name.to_lowercase(), &entry.to_lowercase()) == Some(true)
    };
    let listed = ["*", ".*"]
        .into_iter()
        .flat_map(|all| run.world.find(&glob.picking(Pick::Glob(format!("{folders}{all}")))));
    let others =
        listed.filter(|entry| entry.file_name().is_some_and(|it| is_left_out(&it.to_string_lossy())));
    [path.clone()]
        .into_iter()
        .chain(others.take(256).map(|entry| Value::from(&*system::text_of(&entry))))
        .collect()
}

/// Whether ids come from a list of processes, and so were picked by a name or a test.
pub fn is_from_listing(ids: &Value) -> bool {
    ids.sources.iter().any(|source| matches!(source, Source::Processes(_)))
}

/// Ends processes, which may have been picked `by_name`.
pub fn kill(run: &mut Run, by_name: bool) {
    if by_name {
        run.hazard(
            Hazard::KillByName,
            "end every process of that name, not only those that the agent started",
        );
    } else {
        run.unknown();
    }
}
