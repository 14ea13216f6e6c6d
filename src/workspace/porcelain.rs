//! What `git status` and `git ls-files` print, as it stands. Paths start at the checkout's root.
//!
//! The types with `Serialize` are part of the store's format.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::git::records;
use super::running::Answer;
use super::{Known, Repository, Unknown};
use crate::plumbing::Names;

const STATUS: Names = Names(
    "status --porcelain=v2 -z --branch --no-ahead-behind -unormal --ignored=matching --no-renames \
     --ignore-submodules=all",
);
const INDEX: [&str; 4] = ["ls-files", "-z", "-v", "-s"];

/// A version of a file that git has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Blob {
    /// As git writes it, such as `0o100644`.
    pub mode: u32,
    pub id: String,
}

/// What the index has for one path, by stage. That is stage 0, the stages 1 to 3 of a conflict, or nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexEntry(pub Vec<(u8, Blob)>);

/// What is checked out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Head {
    /// Such as `main`. Nothing if `HEAD` is detached.
    pub branch: Option<String>,
    /// Nothing before the branch's first commit.
    pub commit: Option<String>,
}

/// What `git status` does not show, and only the index knows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IndexFacts {
    pub submodules: Vec<Vec<u8>>,
    pub links: Vec<Vec<u8>>,
    /// The files on the disk that are marked skip-worktree or assume-unchanged, so that git misses their edits.
    pub overlooked: Vec<(Vec<u8>, Blob)>,
}

/// The path of a folder ends in a slash, and stands for all that is in it.
pub enum StatusLine<'a> {
    Tracked(TrackedLine<'a>),
    Untracked(&'a [u8]),
    Ignored(&'a [u8]),
}

pub struct TrackedLine<'a> {
    pub path: &'a [u8],
    /// How the index differs from the commit, and how the disk differs from the index. `.M` is an unstaged edit.
    pub code: [u8; 2],
    pub in_head: Option<Blob>,
    pub in_index: IndexEntry,
}

/// The output of one `git status`.
pub struct Porcelain(Rc<Answer>);

impl Blob {
    const LINK: u32 = 0o120000;
    const SUBMODULE: u32 = 0o160000;

    /// From the two fields as git prints them. The mode `000000` means that there is no such file.
    pub(super) fn parse(mode: &[u8], id: &[u8]) -> Option<Self> {
        let mode = u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok().filter(|&mode| mode != 0)?;
        Some(Self { mode, id: String::from_utf8_lossy(id).into() })
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == Self::SUBMODULE
    }
}

impl IndexEntry {
    /// The entry of a file without a conflict.
    pub fn of(blob: Option<Blob>) -> Self {
        Self(blob.into_iter().map(|blob| (0, blob)).collect())
    }

    /// The entry that `git add -N` makes. It has no blob, and a stage that git does not know.
    pub fn intent_to_add() -> Self {
        Self(vec![(u8::MAX, Blob { mode: 0, id: String::new() })])
    }

    /// The stages that git's index has a blob for.
    pub fn stages(&self) -> impl Iterator<Item = &(u8, Blob)> {
        self.0.iter().filter(|(stage, _)| *stage != u8::MAX)
    }

    pub fn blob(&self) -> Option<&Blob> {
        self.0.first().filter(|(stage, _)| *stage == 0).map(|(_, blob)| blob)
    }
}

impl Porcelain {
    pub fn head(&self) -> Head {
        let header = |name: &[u8]| {
            let mut headers = records(&self.0.output).take_while(|it| it.starts_with(b"#"));
            headers.find_map(|it| it.strip_prefix(name)).map(|it| String::from_utf8_lossy(it).into_owned())
        };
        Head {
            branch: header(b"# branch.head ").filter(|it| it != "(detached)"),
            commit: header(b"# branch.oid ").filter(|it| it != "(initial)"),
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = Known<StatusLine<'_>>> {
        let listed = records(&self.0.output).filter(|it| !it.starts_with(b"#"));
        // Git leaves out a folder that it cannot list, with only a warning.
        let unlisted = self.0.warnings.split(|&byte| byte == b'\n').filter_map(|line| {
            let rest = line.strip_prefix(b"warning: could not open directory '")?;
            Some(StatusLine::Untracked(&rest[..rest.iter().rposition(|&byte| byte == b'\'')?]))
        });
        listed.map(|record| parse_line(record).ok_or(Unknown::GitFailed)).chain(unlisted.map(Ok))
    }
}

fn parse_line(record: &[u8]) -> Option<StatusLine<'_>> {
    let fields = |count| Vec::from_iter(record.splitn(count, |&byte| byte == b' '));
    let (code, in_head, in_index, path) = match record {
        [b'?', b' ', path @ ..] => return Some(StatusLine::Untracked(path)),
        [b'!', b' ', path @ ..] => return Some(StatusLine::Ignored(path)),
        [b'1', ..] => {
            let [_, code, _, head_mode, mode, _, head_id, id, path] = fields(9).try_into().ok()?;
            let in_index = if code == b".A" {
                IndexEntry::intent_to_add()
            } else {
                IndexEntry::of(Blob::parse(mode, id))
            };
            (code, Blob::parse(head_mode, head_id), in_index, path)
        }
        // In a conflict, stage 2 is the version of `HEAD`.
        [b'u', ..] => {
            let fields: [&[u8]; 11] = fields(11).try_into().ok()?;
            let blob =
                |stage: u8| Blob::parse(fields[2 + usize::from(stage)], fields[6 + usize::from(stage)]);
            let stages = (1..=3).filter_map(|stage| Some((stage, blob(stage)?)));
            (fields[1], blob(2), IndexEntry(stages.collect()), fields[10])
        }
        _ => return None,
    };
    Some(StatusLine::Tracked(TrackedLine { path, code: code.try_into().ok()?, in_head, in_index }))
}

/// The stage, the blob and the path in a line of `git ls-files -s`, such as `100644 3f2a… 0\tsrc/app.py`.
pub(super) fn parse_index_line(line: &[u8]) -> Option<(u8, Blob, &[u8])> {
    let mut fields = line.splitn(4, |byte| b" \t".contains(byte));
    let blob = Blob::parse(fields.next()?, fields.next()?)?;
    Some((fields.next()?.first()?.checked_sub(b'0')?, blob, fields.next()?))
}

impl Repository {
    fn with_status_arguments<T>(&self, ask: impl FnOnce(&[&str]) -> T) -> Known<T> {
        let blanks = self.options_against_filters()?;
        Ok(ask(&Vec::from_iter(blanks.iter().map(String::as_str).chain(STATUS.each()))))
    }

    pub fn porcelain(&self) -> Known<Porcelain> {
        self.with_status_arguments(|args| self.sound_answer(args))?.map(Porcelain)
    }

    /// Sets git to work on the status, which then takes less time to wait for.
    pub fn ask_ahead_about_status(&self) {
        let _ = self.with_status_arguments(|args| self.ask_ahead(args));
    }

    /// Whether a status that is needed anyway shows that the index is just as the last commit.
    pub(super) fn is_known_to_have_nothing_staged(&self) -> bool {
        let is_unstaged = |line: Known<StatusLine>| match line {
            Ok(StatusLine::Tracked(TrackedLine { code: [in_index, _], .. })) => in_index == b'.',
            other => other.is_ok(),
        };
        self.with_status_arguments(|args| self.has_been_asked(args)) == Ok(true)
            && self.porcelain().is_ok_and(|status| status.lines().all(is_unstaged))
    }

    pub fn ask_ahead_about_index(&self) {
        self.ask_ahead(&INDEX);
    }

    pub fn index_facts(&self) -> Known<IndexFacts> {
        let answer = self.sound_answer(&INDEX)?;
        let mut facts = IndexFacts::default();
        // Each line starts with a letter, which is `H` for an ordinary file and `M` in a conflict.
        for record in records(&answer.output).filter(|it| !it.starts_with(b"H 10")) {
            let (_, blob, path) = record.get(2..).and_then(parse_index_line).ok_or(Unknown::GitFailed)?;
            if blob.is_submodule() {
                facts.submodules.push(path.into());
            } else if blob.mode == Blob::LINK {
                facts.links.push(path.into());
            } else if !record.starts_with(b"M") && self.path(path).exists() {
                facts.overlooked.push((path.into(), blob));
            }
        }
        Ok(facts)
    }
}
