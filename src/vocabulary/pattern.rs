//! The patterns that people write for commands and paths, in a policy or in a host's settings.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::plumbing::{system, wildcard, windows_path::starts_at_root};

/// A simple command such as `make deploy *`. A final ` *` also matches no arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandPattern(String);

impl CommandPattern {
    pub fn new(text: &str) -> Result<Self> {
        // Text that is pasted from a page often has no-break spaces.
        let spaced = text.replace(char::is_whitespace, " ");
        let words = shell_words::split(&spaced).with_context(|| format!("`{text}` has an unclosed quote"))?;
        ensure!(!words.is_empty(), "the command pattern is empty");
        Ok(Self(words.join(" ")))
    }

    /// `line` is a command's words, unquoted and joined by spaces.
    pub fn matches(&self, line: &str) -> bool {
        wildcard(&self.0, line) || self.0.strip_suffix(" *").is_some_and(|bare| wildcard(bare, line))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A glob over paths. It also matches everything below a folder that it matches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PathPattern {
    base: PathBuf,
    glob: glob::Pattern,
    exceptions: Vec<Self>,
}

impl PathPattern {
    /// `glob` is relative to `base`, which is taken literally. A leading `**/` matches at any depth.
    pub fn under(base: &Path, glob: &str) -> Result<Self> {
        // On Windows no folder holds all others, so the drive comes from the glob, as in `c/Users/**`.
        if cfg!(windows) && base == Path::new("/") {
            let whole =
                system::text_of(&system::path_from_host(&format!("/{}", glob.trim_start_matches('/'))))
                    .into_owned();
            let (drive, rest) = whole.split_at(whole.find('/').map_or(0, |slash| slash + 1));
            return Self::under(Path::new(if drive == "/" { system::TOP } else { drive }), rest);
        }
        let mut base = base.to_path_buf();
        let mut rest = glob.trim_matches('/');
        loop {
            let (first, tail) = rest.split_once('/').unwrap_or((rest, ""));
            match first {
                "." => {}
                ".." => drop(base.pop()),
                _ => break,
            }
            rest = tail;
        }
        let rest = if rest.is_empty() { "**" } else { rest };
        let glob = glob::Pattern::new(rest).map_err(|error| anyhow::anyhow!("`{glob}`: {}", error.msg))?;
        Ok(Self { base, glob, exceptions: Vec::new() })
    }

    /// As a policy spells it: absolute, below `~/`, or else as in `.gitignore` at the project's root.
    pub fn new(text: &str, project: &Path, home: &Path) -> Result<Self> {
        ensure!(!text.trim().is_empty(), "the path pattern is empty");
        ensure!(!text.starts_with('$'), "`{text}`: variables are not expanded; write `~/` for the home");
        ensure!(!text.starts_with('!'), "`{text}`: a pattern cannot be negated");
        let has_choice = text.split_once('{').is_some_and(|(_, rest)| wildcard("*,*}*", rest));
        ensure!(!has_choice, "`{text}`: braces are not expanded; write one pattern for each choice");
        let text = &*system::text_of(Path::new(text));
        if let Some(rest) = text.strip_prefix("~/").or((text == "~").then_some("")) {
            Self::under(home, rest)
        } else if starts_at_root(text) {
            Self::under(Path::new("/"), text)
        } else if text == "." || text == ".." || text.trim_end_matches('/').contains('/') {
            Self::under(project, text)
        } else {
            Self::under(project, &format!("**/{text}"))
        }
    }

    /// Leaves out what `other` names, unless a folder above it still matches.
    pub fn except(&mut self, other: Self) {
        self.exceptions.push(other);
    }

    /// `path` is absolute and has no `..` in it.
    pub fn matches(&self, path: &Path) -> bool {
        let is_excepted = |path: &Path| self.exceptions.iter().any(|exception| exception.names(path));
        path.starts_with(&self.base) && path.ancestors().any(|path| self.names(path) && !is_excepted(path))
    }

    fn names(&self, path: &Path) -> bool {
        let options = glob::MatchOptions {
            case_sensitive: !system::IGNORES_CASE,
            require_literal_separator: true,
            require_literal_leading_dot: false,
        };
        path.strip_prefix(&self.base).is_ok_and(|relative| self.glob.matches_path_with(relative, options))
    }

    /// The deepest folder that holds everything the pattern matches.
    pub fn root(&self) -> PathBuf {
        let literal = self.glob.as_str().split('/').take_while(|part| !part.contains(['*', '?', '[']));
        literal.fold(self.base.clone(), |path, part| path.join(part))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands() {
        for (pattern, line, expected) in [
            ("ls *", "ls", true),
            ("ls *", "ls -l a", true),
            ("ls *", "lsof", false),
            ("ls", "ls -l", false),
            ("git * main", "git push origin main", true),
            ("a*a", "a", false),
            ("echo  'a b'", "echo a b", true),
        ] {
            assert_eq!(CommandPattern::new(pattern).unwrap().matches(line), expected, "{pattern} on {line}");
        }
    }

    #[test]
    fn paths() {
        for (pattern, path, expected) in [
            ("tests/**", "/p/tests/a/b.rs", true),
            ("tests/**", "/p/src/tests/b.rs", false),
            ("tmp/", "/p/a/tmp/x", true),
            ("*.key", "/p/config/master.key", true),
            ("*.key", "/other/master.key", false),
            ("./a.txt", "/p/a.txt", true),
            ("../common", "/common/x", true),
            ("~/scratch/", "/h/scratch/x", true),
            ("/srv/*/data", "/srv/a/data/x", true),
            ("資料/*.md", "/p/資料/計画.md", true),
        ] {
            let matcher = PathPattern::new(pattern, Path::new("/p"), Path::new("/h")).unwrap();
            assert_eq!(matcher.matches(Path::new(path)), expected, "{pattern} on {path}");
        }
    }
}
