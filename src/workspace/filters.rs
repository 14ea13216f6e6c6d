//! Git's clean filters. `git status` runs a file's filter to compare it with the index, and judging must run none.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::git::linked_folder;
use super::{Known, Repository};
use crate::plumbing::text;

/// This driver is always blanked, so a configuration that names no other need not be asked about.
const LFS_SECTION: &str = "[filter \"lfs\"]";
/// One command line names no more files than this.
const FILES_PER_QUESTION: usize = 500;

/// What git holds in place of a file that is in Git LFS.
#[derive(Default)]
struct LfsPointer {
    sha256: Option<String>,
    size: Option<u64>,
}

impl Repository {
    /// The options that turn off every filter driver that git knows here.
    pub(super) fn options_against_filters(&self) -> Known<Vec<String>> {
        // Asking git for the drivers costs half as much as the status, and most configurations name none.
        let keys = match self.may_have_filter.get_or_init(|| self.may_name_a_filter()) {
            true => self.line(&["config", "--list", "--name-only", "-z"])?,
            false => "filter.lfs.clean".into(),
        };
        let drivers =
            keys.split('\0').filter_map(|key| Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0));
        let settings =
            drivers.flat_map(|it| ["clean", "process", "required"].map(|key| format!("filter.{it}.{key}")));
        // `-c` cannot name a driver that has `=` in its name. A git that lacks the other way fails.
        let blank = |key: String| match key.contains('=') {
            true => vec![format!("--config-env={key}=BLANK")],
            false => vec!["-c".into(), format!("{key}=")],
        };
        Ok(settings.flat_map(blank).collect())
    }

    fn may_name_a_filter(&self) -> bool {
        let files = self.configuration_files().into_iter().filter(|file| file.is_file());
        let is_set = |name| self.machine.var(name).is_some();
        is_set("GIT_CONFIG_PARAMETERS")
            || is_set("GIT_CONFIG_KEY_0")
            || files
                .map(|file| text::read_lossy(&file))
                .any(|text| text.map_or(true, |it| may_define_a_filter(&it)))
    }

    /// Whether the checkout has attributes, or some configuration mentions `core.autocrlf`.
    pub(super) fn may_convert_line_ends(&self) -> bool {
        let mentions_it = |file: &PathBuf| {
            text::read_lossy(file).is_ok_and(|text| text.to_lowercase().contains("autocrlf"))
        };
        self.root.join(".gitattributes").exists() || self.configuration_files().iter().any(mentions_it)
    }

    /// The files that git may take settings from: the repository's, the user's and the system's.
    fn configuration_files(&self) -> Vec<PathBuf> {
        let machine = &self.machine;
        let store = self.store();
        let mut files = vec![
            store.join("config"),
            store.join("config.worktree"),
            machine.home.join(".gitconfig"),
            machine.folder("XDG_CONFIG_HOME", ".config").join("git/config"),
            "/etc/gitconfig".into(),
        ];
        files.extend(linked_folder(&self.root).map(|folder| folder.join("config.worktree")));
        let named = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"].map(|name| machine.var(name));
        files.extend(named.into_iter().flatten().map(PathBuf::from));
        // `/opt/homebrew/bin/git` reads `/opt/homebrew/etc/gitconfig`.
        files.extend(self.program().map(|git| git.with_file_name("../etc/gitconfig")));
        files
    }

    /// Which of these files are just what their Git LFS pointers in the index stand for. With the filter
    /// blanked, git compares such a file with the pointer's own text, and lists it as changed.
    pub(super) fn unchanged_in_lfs(&self, changed: &[PathBuf]) -> Vec<PathBuf> {
        if changed.is_empty() || !self.store().join("lfs").is_dir() {
            return Vec::new();
        }
        let pointers = changed.chunks(FILES_PER_QUESTION).flat_map(|files| self.lfs_pointers(files));
        pointers
            .filter(|(file, pointer)| self.is_as_in_pointer(file, pointer))
            .map(|(file, _)| file)
            .collect()
    }

    fn lfs_pointers(&self, files: &[PathBuf]) -> BTreeMap<PathBuf, LfsPointer> {
        const LINES: &str = "^(oid sha256:[0-9a-f]{64}|size [0-9]+)$";
        let mut args = vec!["grep", "--cached", "-a", "-z", "-H", "--no-color", "--no-line-number"];
        args.extend(["--no-column", "--no-recurse-submodules", "-E", LINES, "--"]);
        args.extend(files.iter().filter_map(|file| file.to_str()));
        let output = self.ask(&args).unwrap_or_default();

        // Each match is printed as a name, a NUL, and a line.
        let mut pointers = BTreeMap::<PathBuf, LfsPointer>::new();
        let mut rest = output.as_slice();
        while let Some((name, after_name)) = split_at_byte(rest, 0)
            && let Some((line, after_line)) = split_at_byte(after_name, b'\n')
        {
            let pointer = pointers.entry(self.path(name)).or_default();
            let line = String::from_utf8_lossy(line);
            match line.strip_prefix("oid sha256:") {
                Some(sha256) => pointer.sha256 = Some(sha256.into()),
                None => pointer.size = line.trim_start_matches("size ").parse().ok(),
            }
            rest = after_line;
        }
        pointers
    }

    /// A file that cannot be read to its end in the time that is left counts as changed.
    fn is_as_in_pointer(&self, file: &Path, pointer: &LfsPointer) -> bool {
        let sha256 = || {
            let mut source = std::fs::File::open(file).ok()?;
            let mut hasher = Sha256::new();
            let mut buffer = vec![0; 64 << 10];
            while self.has_time_to_spare() {
                match source.read(&mut buffer).ok()? {
                    0 => return Some(text::hex(&hasher.finalize())),
                    count => hasher.update(&buffer[..count]),
                }
            }
            None
        };
        let size = file.symlink_metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        size.is_some() && size == pointer.size && pointer.sha256.is_some() && sha256() == pointer.sha256
    }
}

/// Only the start of a section counts, since Git LFS itself sets `process = git-lfs filter-process`.
fn may_define_a_filter(configuration: &str) -> bool {
    let others = configuration.replace(LFS_SECTION, "").to_lowercase();
    others.contains("[filter") || others.contains("[include")
}

pub(super) fn split_at_byte(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = bytes.iter().position(|&byte| byte == separator)?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_is_asked_for_its_filters_only_if_there_may_be_others_than_that_of_lfs() {
        assert!(!may_define_a_filter("[filter \"lfs\"]\n\tprocess = git-lfs filter-process\n"));
        for section in
            ["[filter \"crypt\"]", "[filter \"LFS\"]", "[Filter.crypt]", "[a] [includeIf \"gitdir:~/\"]"]
        {
            assert!(may_define_a_filter(section), "{section}");
        }
    }
}
