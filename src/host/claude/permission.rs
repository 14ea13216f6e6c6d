//! The host's permission syntax: `Tool` or `Tool(specifier)`.

use std::path::Path;

use crate::plumbing::Names;
use crate::vocabulary::{CommandPattern, PathPattern, Permission, Subject};

pub const WRITING_TOOLS: Names = Names("Edit Write MultiEdit NotebookEdit");

/// Where the paths in a rule start.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// The file that holds the rule.
    pub file: &'a Path,
    /// Where a path such as `/x` starts: the project, or `~/.claude` for the user's settings.
    pub anchor: &'a Path,
    /// Where `x` and `./x` start.
    pub start: &'a Path,
    pub home: &'a Path,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Grant,
    /// In a deny rule, a path of one part such as `./.env` matches at any depth.
    Forbid,
}

/// Splits `Bash(ls *)` into `Bash` and `ls *`. A rule for the whole tool, such as `Bash(*)`, has no specifier.
pub fn split(rule: &str) -> (&str, Option<&str>) {
    match rule.trim().strip_suffix(')').and_then(|rule| rule.split_once('(')) {
        Some((tool, specifier)) => (tool, Some(specifier.trim()).filter(|text| !matches!(*text, "" | "*"))),
        None => (rule.trim(), None),
    }
}

/// A list such as `Read, Bash(git log *) Grep`. Commas and spaces separate, except in parentheses.
pub fn list(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let separates = move |character: char| {
        depth = (depth + usize::from(character == '(')).saturating_sub(usize::from(character == ')'));
        depth == 0 && (character == ',' || character.is_whitespace())
    };
    text.split(separates).filter(|rule| !rule.is_empty())
}

/// The commands that a rule such as `Bash(git log *)` names.
pub fn command(rule: &str) -> Option<CommandPattern> {
    let ("Bash", Some(specifier)) = split(rule) else { return None };
    let text = specifier.strip_suffix(":*").map_or_else(|| specifier.into(), |prefix| format!("{prefix} *"));
    let text = text.replace(r"\(", "(").replace(r"\)", ")");
    // The host matches text, so a rule need not close its quotes.
    CommandPattern::new(&text).or_else(|_| CommandPattern::new(&text.replace(['"', '\''], ""))).ok()
}

/// Reads one rule. Nothing for a rule that only the host can apply, such as `WebFetch(domain:…)`.
pub fn read(rule: &str, origin: Origin, purpose: Purpose) -> Option<Permission> {
    let subject = match split(rule) {
        ("Bash", Some(_)) => Subject::Command(command(rule)?),
        ("Read", Some(specifier)) => Subject::Read(path(specifier, origin, purpose)?),
        (tool, Some(specifier)) if WRITING_TOOLS.has(tool) => {
            Subject::Write(path(specifier, origin, purpose)?)
        }
        (_, Some(_)) => return None,
        (tool, None) => Subject::Tool(match tool.strip_prefix("mcp__") {
            Some(server) if !server.contains("__") && !server.ends_with('*') => format!("{tool}__*"),
            _ => tool.into(),
        }),
    };
    Some(Permission { subject, text: rule.into(), source: origin.file.into() })
}

/// One list of deny rules. As in `.gitignore`, a path after `!` is taken out of the relative paths before it,
/// but not out of a folder that is denied whole.
pub fn forbidden<'a>(rules: impl Iterator<Item = &'a str>, origin: Origin) -> Vec<Permission> {
    let mut denied: Vec<Permission> = Vec::new();
    for rule in rules {
        let Some(excepted) = excepted_path(rule) else {
            denied.extend(read(rule, origin, Purpose::Forbid));
            continue;
        };
        let is_relative = |path: &str| !path.starts_with(['/', '~']);
        let Some(exception) = path(excepted, origin, Purpose::Forbid) else { continue };
        let may_narrow = |earlier: &&mut Permission| {
            let is_open =
                split(&earlier.text).1.is_some_and(|path| is_relative(path) && !path.ends_with("/**"));
            is_open && is_relative(excepted) && !excepted.starts_with("./")
        };
        for earlier in denied.iter_mut().filter(may_narrow) {
            match (&mut earlier.subject, split(rule).0 == "Read") {
                (Subject::Read(files), true) | (Subject::Write(files), false) => {
                    files.except(exception.clone())
                }
                _ => {}
            }
        }
    }
    denied
}

/// The path in a rule such as `Read(!.env.example)`.
pub fn excepted_path(rule: &str) -> Option<&str> {
    let (tool, specifier) = split(rule);
    specifier?.strip_prefix('!').filter(|_| tool == "Read" || WRITING_TOOLS.has(tool))
}

fn path(specifier: &str, origin: Origin, purpose: Purpose) -> Option<PathPattern> {
    let (base, depth, glob) = if let Some(rest) = specifier.strip_prefix("//") {
        (Path::new("/"), "", rest)
    } else if let Some(rest) = specifier.strip_prefix("~/") {
        (origin.home, "", rest)
    } else if let Some(rest) = specifier.strip_prefix('/') {
        (origin.anchor, "", rest)
    } else {
        let rest = specifier.trim_start_matches("./");
        let name = rest.trim_end_matches("/**").trim_end_matches('/');
        let one_part = !name.contains('/') && !matches!(name, "" | "." | "..");
        let matches_at_any_depth = one_part && (purpose == Purpose::Forbid || name == specifier);
        (origin.start, if matches_at_any_depth { "**/" } else { "" }, rest)
    };
    // As in `.gitignore`, `**` inside a name is `*`, and a pattern that is no glob is a plain name.
    let parts = glob.split('/').map(|part| if part == "**" { part.into() } else { part.replace("**", "*") });
    let pattern = PathPattern::under(base, &format!("{depth}{}", parts.collect::<Vec<_>>().join("/")));
    pattern.or_else(|_| PathPattern::under(base, &format!("{depth}{}", glob::Pattern::escape(glob)))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_match_as_the_host_reads_them() {
        let [file, anchor, start, home] = ["/f", "/h/.claude", "/p", "/h"].map(Path::new);
        for (rule, target, expected) in [
            ("Bash(ln *)", "ln", true),
            ("Bash(ln *)", "lnx", false),
            ("Bash(npm run test:*)", "npm run test -w a", true),
            ("Bash(echo don't *)", "echo dont go", true),
            ("Read(.env)", "/p/a/.env", true),
            ("Read(./x)", "/p/a/x", true),
            ("Read(dir/**)", "/p/a/dir/b/c", true),
            ("Read(a/b)", "/p/c/a/b", false),
            ("Read(**.pem)", "/p/a/k.pem", true),
            ("Read(a[b)", "/p/a[b", true),
            ("Edit(/x)", "/h/.claude/x", true),
            ("Edit(/x)", "/x", false),
            ("Edit(//etc/**)", "/etc/hosts", true),
            ("Write(~/資料/*.md)", "/h/資料/計画.md", true),
            ("mcp__db", "mcp__db__query", true),
            ("mcp__db", "mcp__db2__query", false),
            ("Bash(*)", "Bash", true),
        ] {
            let permission = read(rule, Origin { file, anchor, start, home }, Purpose::Forbid).unwrap();
            let matches = match permission.subject {
                Subject::Command(pattern) => pattern.matches(target),
                Subject::Read(pattern) | Subject::Write(pattern) => pattern.matches(Path::new(target)),
                Subject::Tool(name) => crate::plumbing::wildcard(&name, target),
            };
            assert_eq!(matches, expected, "{rule} on {target}");
        }
    }

    #[test]
    fn a_list_keeps_specifiers_whole() {
        let rules: Vec<_> = list("Read,Bash(git log a,b *)  Grep, ").collect();
        assert_eq!(rules, ["Read", "Bash(git log a,b *)", "Grep"]);
    }
}
