//! How the files of a checkout differ from its last commit.

use std::path::{Path, PathBuf};
use std::time::Instant;

use walkdir::WalkDir;

use super::porcelain::StatusLine;
use super::state::{State, Status};
use super::{Known, Repository, Unknown, linked_folder};
use crate::plumbing::{sort, text};

/// Past this many questions about single files, one status is quicker.
const FEW_QUESTIONS: usize = 6;

impl Repository {
    pub fn status(&self) -> Known<&Status> {
        self.status.get_or_init(|| self.read_status()).as_ref().map_err(Clone::clone)
    }

    /// Only what `git status` lists, and so what `git add` would see. This takes one git less than `status`.
    pub fn listed_status(&self) -> Known<&Status> {
        self.listed_status.get_or_init(|| self.read_listed_status()).as_ref().map_err(Clone::clone)
    }

    /// The files that git neither tracks nor ignores. Of the new folders, only those that `may_matter` are entered.
    pub fn untracked(&self, may_matter: impl Fn(&Path) -> bool) -> Known<Vec<PathBuf>> {
        let entries = &self.listed_status()?.entries;
        let is_wanted = |path: &Path| entries.get(path) != Some(&State::Ignored) && may_matter(path);
        let mut files = Vec::new();
        for (top, _) in entries.iter().filter(|(_, state)| **state == State::Untracked) {
            let mut walk = WalkDir::new(top)
                .follow_root_links(false)
                .into_iter()
                .filter_entry(|it| is_wanted(it.path()));
            // Git too passes over what it cannot list.
            while let Some(entry) = walk.next() {
                let Ok(entry) = entry else { continue };
                if Instant::now() > self.deadline() {
                    return Err(Unknown::TooSlow);
                }
                if !entry.file_type().is_dir() {
                    files.push(entry.into_path());
                } else if entry.path().join(".git/HEAD").exists() || linked_folder(entry.path()).is_some() {
                    // Git takes another checkout as one entry, without its files.
                    walk.skip_current_dir();
                    files.push(entry.into_path());
                }
            }
        }
        sort(&mut files);
        Ok(files)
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

    pub fn is_as_in(&self, revision: &str, file: &Path) -> bool {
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
        self.ask_ahead_about_index();
        let mut status = self.listed_status()?.clone();
        let index = self.index_facts()?;
        status.submodules = index.submodules.iter().map(|path| self.path(path)).collect();
        for path in index.overlooked.iter().map(|(path, _)| self.path(path)) {
            if !self.is_as_in("HEAD", &path) {
                status.entries.insert(path, State::Changed);
            }
        }
        Ok(status)
    }

    fn read_listed_status(&self) -> Known<Status> {
        let porcelain = self.porcelain()?;
        let mut status = Status::default();
        let mut edited = Vec::new();
        let mut also_staged = Vec::new();
        for line in porcelain.lines() {
            let (code, path) = match line? {
                StatusLine::Untracked(path) => (*b"??", self.path(path)),
                StatusLine::Ignored(path) => (*b"!!", self.path(path)),
                StatusLine::Tracked(tracked) => (tracked.code, self.path(tracked.path)),
            };
            let state = match code {
                [b'?', _] => State::Untracked,
                [b'!', _] => State::Ignored,
                [b'U', _] | [_, b'U'] | [b'A', b'A'] if self.is_unresolved(&path) => continue,
                [b'D', b'.'] if path.exists() => {
                    status.unindexed.insert(path);
                    continue;
                }
                // Nothing is lost with a file that is gone already.
                [b'D', b'.' | b'D'] | [b'.', b'D'] => continue,
                [_, b'.'] | [b'M' | b'A' | b'T', b'D'] => State::Staged,
                _ => State::Changed,
            };
            if let [in_index, b'M'] = code {
                edited.push(path.clone());
                also_staged.extend((in_index != b'.').then(|| path.clone()));
            }
            status.entries.insert(path, state);
        }
        for file in self.unchanged_in_lfs(&edited) {
            if also_staged.contains(&file) {
                status.entries.insert(file, State::Staged);
            } else {
                status.entries.remove(&file);
            }
        }
        Ok(status)
    }
}

fn is_large(file: &Path) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > text::MAX_FILE)
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::time::Duration;

    use super::*;
    use crate::plumbing::Machine;

    #[test]
    fn the_untracked_files_are_those_that_git_lists() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let git = |words: &str| {
            let output =
                Command::new("git").env("HOME", &root).current_dir(&root).args(words.split(' ')).output();
            String::from_utf8(output.unwrap().stdout).unwrap()
        };
        let files = "top.md a.log new/a.md new/.env new/b.log new/deep/keep.log new/deep/cache/a new/inner/a only/a.log";
        for file in files.split(' ').map(|name| root.join(name)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "text").unwrap();
        }
        std::fs::write(root.join(".gitignore"), "*.log\n").unwrap();
        std::fs::write(root.join("new/deep/.gitignore"), "cache/\n!keep.log\n").unwrap();
        git("init -q");
        git("init -q new/inner");

        let repository =
            Repository::at(&root, &Machine::at(&root), Instant::now() + Duration::from_secs(600));
        let listed =
            Vec::from_iter(git("ls-files --others --exclude-standard").lines().map(|it| root.join(it)));
        assert_eq!(listed.len(), 7);
        assert_eq!(repository.untracked(|_| true), Ok(listed));
    }
}
