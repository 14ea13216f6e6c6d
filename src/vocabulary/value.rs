//! The one kind of value that arguments, variables and pipes carry: text with holes, and where it came from.

use std::rc::Rc;

use super::git::Pathspec;
use super::search::TextSearch;
use super::target::{HOLE, Pick, Place, Target};

/// A value keeps this many sources. After that, only a source of a new kind is added, such as the first download.
const MAX_SOURCES: usize = 512;

/// Some text, in which `HOLE` stands for what is not known. `"$(cat a)/b"` is a hole and `/b`, with the file `a` as
/// its source.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value {
    pub text: String,
    /// The text is a pattern that the shell would replace with the names that match it.
    pub is_glob: bool,
    pub sources: Vec<Source>,
}

/// Where a part of a value comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// A file's contents, unchanged.
    File(Target),
    /// Something made from a file's contents.
    Excerpt(Target),
    /// The lines that a search finds. It comes with an `Excerpt` of the folder.
    Search(Rc<TextSearch>),
    /// The paths of these files, as `find` prints them.
    Names(Target),
    /// The value is the name of a pipe that carries this, as in `<(…)`.
    Pipe(Rc<Value>),
    /// The uncommitted edits to these files, as a diff.
    Edits(Pathspec),
    /// Only some of those edits, such as the staged ones.
    SomeEdits(Pathspec),
    /// The changes in the stash with this number, as a diff.
    Stash(usize),
    /// Files as a commit has them.
    Committed,
    /// These files of a commit, packed under their own names.
    CommitArchive(Pathspec),
    /// The names that `git branch --merged REVISION` prints. The revision is given if it may be among those names
    /// itself.
    MergedBranches(Option<String>),
    /// Something that this code works out, perhaps from its own strings.
    Code(Rc<str>),
    Download,
    Decoded,
    /// A token or password, by its description.
    Credential(String),
    /// Settings that often hold passwords, by their description, such as "a container's settings".
    Settings(&'static str),
    /// All of the environment.
    Environment,
    /// What a tool prints for a shell to evaluate, as in `eval "$(tool init)"`.
    ShellSetup,
    /// The ids of processes that were picked by name.
    Processes,
}

impl Value {
    pub fn unknown() -> Self {
        Self::from(HOLE.to_string())
    }

    pub fn of(source: Source) -> Self {
        Self { sources: vec![source], ..Self::unknown() }
    }

    pub fn pipe(contents: Self) -> Self {
        Self { text: "/dev/fd/63".into(), is_glob: false, sources: vec![Source::Pipe(Rc::new(contents))] }
    }

    /// Something unknown that is made from these values.
    pub fn mixed<'a>(values: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut mixed = Self::unknown();
        for source in values.into_iter().flat_map(|value| &value.sources) {
            match source {
                Source::File(file) => mixed.add_sources(&[Source::Excerpt(file.clone())]),
                Source::Edits(paths) => mixed.add_sources(&[Source::SomeEdits(paths.clone())]),
                Source::Names(_) | Source::Pipe(_) | Source::Stash(_) => {}
                other => mixed.add_sources(std::slice::from_ref(other)),
            }
        }
        mixed
    }

    pub fn joined<'a>(values: impl IntoIterator<Item = &'a Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, value) in values.into_iter().enumerate() {
            joined.text.push_str(if index > 0 { separator } else { "" });
            joined.push(value);
        }
        joined
    }

    pub fn push(&mut self, other: &Self) {
        self.text.push_str(&other.text);
        self.is_glob |= other.is_glob;
        self.add_sources(&other.sources);
    }

    pub fn add_sources(&mut self, sources: &[Source]) {
        for source in sources {
            let same_kind = |known: &Source| std::mem::discriminant(known) == std::mem::discriminant(source);
            let is_new = if self.sources.len() < MAX_SOURCES {
                !self.sources.contains(source)
            } else {
                !self.sources.iter().any(same_kind)
            };
            if is_new {
                self.sources.push(source.clone());
            }
        }
    }

    /// A part of this value, or text made from it.
    pub fn with_text(&self, text: &str) -> Self {
        Self { text: text.into(), is_glob: self.is_glob, sources: self.sources.clone() }
    }

    pub fn is_known(&self) -> bool {
        !self.text.contains(HOLE)
    }

    pub fn known(&self) -> Option<&str> {
        self.is_known().then_some(&self.text)
    }

    /// Whether nothing at all is known of the text: it is only holes and spaces.
    pub fn is_opaque(&self) -> bool {
        !self.is_known() && self.text.chars().all(|next| next == HOLE || next.is_whitespace())
    }

    /// The files that the value names as an argument, for a command that runs in `folder`.
    pub fn target(&self, folder: &str, place: &Place) -> Target {
        let text = &self.text;
        let start = if text.starts_with(['/', HOLE]) {
            String::new()
        } else {
            format!("{}/", folder.trim_end_matches('/'))
        };
        // In a pattern, what was quoted is escaped, as in `[[]`.
        let unescaped = |part: &str| {
            if self.is_glob {
                ["*", "?", "]", "["]
                    .iter()
                    .fold(part.to_owned(), |part, sign| part.replace(&format!("[{sign}]"), sign))
            } else {
                part.into()
            }
        };
        let is_literal = |part: &&str| {
            !part.contains(HOLE)
                && (!self.is_glob
                    || glob::Pattern::escape(&unescaped(part)) == *part
                    || !part.contains(['*', '?', '[']))
        };
        let whole = if start.contains(HOLE) { format!("{start}{text}") } else { text.clone() };
        let start = if start.contains(HOLE) { "" } else { &start };
        let (known, rest) =
            whole.split_at(whole.split_inclusive('/').take_while(is_literal).map(str::len).sum());
        let path = format!("{start}{}", unescaped(known)).into();
        let pick = match rest {
            "" => Pick::Itself,
            _ => Pick::Glob(if self.is_glob { rest.into() } else { glob::Pattern::escape(rest) }),
        };
        Target { path, pick, place: place.clone() }.out_of_container()
    }

    /// The work of copying the value.
    pub fn weight(&self) -> usize {
        1 + self.text.len() / 16 + self.sources.len()
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::File(file) | Self::Excerpt(file) => write!(f, "what is in {file}"),
            Self::Search(search) => write!(f, "what is in {}", search.folder),
            Self::Settings(what) => f.write_str(what),
            Self::Names(_) => f.write_str("names of files"),
            Self::Pipe(_) | Self::ShellSetup => f.write_str("a command's output"),
            Self::Edits(_) | Self::SomeEdits(_) | Self::Stash(_) => f.write_str("uncommitted edits"),
            Self::Committed | Self::CommitArchive(_) => f.write_str("committed files"),
            Self::MergedBranches(_) => f.write_str("names of branches"),
            Self::Code(_) => f.write_str("what some code works out"),
            Self::Download => f.write_str("a download"),
            Self::Decoded => f.write_str("decoded text"),
            Self::Credential(name) => f.write_str(name),
            Self::Environment => f.write_str("the environment"),
            Self::Processes => f.write_str("ids of processes"),
        }
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self { text, is_glob: false, sources: Vec::new() }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::from(text.to_owned())
    }
}
