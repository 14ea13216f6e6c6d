//! How the files of a checkout differ from its last commit.

use std::path::Path;

use super::git::{Question, records};
use super::state::{Staged, State, Status};
use super::{Known, Repository, Unknown};
use crate::plumbing::{Names, text};

const STATUS: Names =
    Names("status --porcelain -z -unormal --ignored=matching --no-renames --ignore-submodules=all");
/// Past this many questions about single files, one status is quicker.
const FEW_QUESTIONS: usize = 6;

impl Repository {
    pub fn status(&self) -> Known<&Status> {
        self.status.get_or_init(|| self.read_status()).as_ref().map_err(Clone::clone)
    }

    /// Whether it is proved that a file is just as the last commit has it.
    pub fn has_committed(&self, file: &Path) -> bool {
        // Status vouches for a large file without reading it, and for one that Git LFS holds.
        let is_in_lfs =
            || self.file_in("HEAD", file).is_ok_and(|it| it.starts_with(b"version https://git-lfs"));
        let is_clean = || {
            let is_listed = |status: &Status| file.ancestors().any(|path| status.entries.contains_key(path));
            file.is_file()
                && !super::in_git_store(file)
                && self.status().is_ok_and(|status| !is_listed(status))
        };
        match is_large(file) || self.questions_asked() > FEW_QUESTIONS {
            true => is_clean(),
            false => self.is_as_in("HEAD", file) || (is_in_lfs() && is_clean()),
        }
    }

    pub(super) fn is_as_in(&self, revision: &str, file: &Path) -> bool {
        if is_large(file) {
            let id =
                file.to_str().and_then(|file| self.line(&["hash-object", "--no-filters", "--", file]).ok());
            return id.is_some() && self.name_in(revision, file).and_then(|it| self.object(&it)) == Ok(id);
        }
        let without_returns = |bytes: Vec<u8>| bytes.into_iter().filter(|&byte| byte != b'\r');
        text::bytes(file).is_ok_and(|on_disk| {
            self.file_in(revision, file).is_ok_and(|blob| without_returns(blob).eq(without_returns(on_disk)))
        })
    }

    /// Whether a file with a conflict is as git wrote it, or is one side's. An older git keeps no record of what
    /// it wrote.
    fn is_unresolved(&self, file: &Path) -> bool {
        match text::read_lossy(file).is_ok_and(|text| text.contains("<<<<<<< ")) {
            true => self.object("AUTO_MERGE") == Ok(None) || self.is_as_in("AUTO_MERGE", file),
            false => !file.exists() || self.is_as_in(":2", file) || self.is_as_in(":3", file),
        }
    }

    fn read_status(&self) -> Known<Status> {
        let index = self.start(&["ls-files", "-z", "-v", "-s"]);
        let [changes, index] = [self.start_status(), index].map(|question| self.finish(question?)?.sound());
        let (changes, index) = (changes?, index?);

        let mut status = Status::default();
        let (mut edited, mut also_staged) = (Vec::new(), Vec::new());
        for record in records(&changes.output) {
            let (code, path) = record.split_at_checked(3).ok_or(Unknown::GitFailed)?;
            let path = self.path(path);
            let state = match code {
                [b'?', ..] => State::Untracked,
                [b'!', ..] => State::Ignored,
                [b'U', ..] | [_, b'U', _] | [b'A', b'A', _] if self.is_unresolved(&path) => continue,
                [b'D', b' ', _] if path.exists() => {
                    status.unindexed.insert(path);
                    continue;
                }
                // Nothing is lost with a file that is gone already.
                [b'D', b' ' | b'D', _] | [b' ', b'D', _] => continue,
                [_, b' ', _] | [b'M' | b'A' | b'T', b'D', _] => State::Staged,
                _ => State::Changed,
            };
            if matches!(code, [b'M' | b'A', b'M' | b'D' | b'T', _]) {
                status.only_staged.insert(path.clone(), Staged::default());
            }
            if let [in_index, b'M', _] = code {
                edited.push(path.clone());
                also_staged.extend((*in_index != b' ').then(|| path.clone()));
            }
            status.entries.insert(path, state);
        }
        for file in self.unchanged_in_lfs(&edited) {
            status.only_staged.remove(&file);
            match also_staged.contains(&file) {
                true => status.entries.insert(file, State::Staged),
                false => status.entries.remove(&file),
            };
        }
        // Git leaves out a folder that it cannot list, with only a warning.
        for line in changes.warnings.split(|&byte| byte == b'\n') {
            if let Some(rest) = line.strip_prefix(b"warning: could not open directory '") {
                let end = rest.iter().rposition(|&byte| byte == b'\'').unwrap_or(rest.len());
                status.entries.insert(self.path(&rest[..end]), State::Untracked);
            }
        }
        for record in records(&index.output)
            .filter(|it| !status.only_staged.is_empty() && it.get(2..4) == Some(b"10"))
            .collect::<Vec<_>>()
        {
            let mut fields = record.splitn(5, |byte| b" \t".contains(byte)).skip(1);
            if let (Some(mode), Some(id), Some(path)) = (fields.next(), fields.next(), fields.nth(1))
                && let Some(staged) = status.only_staged.get_mut(&self.path(path))
            {
                let mode = if mode.ends_with(b"755") { 0o755 } else { 0o644 };
                *staged = Staged { id: String::from_utf8_lossy(id).into(), mode };
            }
        }
        status.only_staged.retain(|_, staged| !staged.id.is_empty());
        // Status does not look at files that are marked skip-worktree or assume-unchanged.
        for record in records(&index.output).filter(|it| !it.starts_with(b"H 1") || it.starts_with(b"H 16")) {
            let path = self.path(record.splitn(2, |&byte| byte == b'\t').nth(1).ok_or(Unknown::GitFailed)?);
            if record.get(2..4) == Some(b"16") {
                status.submodules.push(path);
            } else if record.first() != Some(&b'M') && path.exists() && !self.is_as_in("HEAD", &path) {
                status.entries.insert(path, State::Changed);
            }
        }
        Ok(status)
    }

    fn start_status(&self) -> Known<Question> {
        let blanks = self.options_against_filters()?;
        self.start(&Vec::from_iter(blanks.iter().map(String::as_str).chain(STATUS.each())))
    }
}

fn is_large(file: &Path) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > text::MAX_FILE)
}
