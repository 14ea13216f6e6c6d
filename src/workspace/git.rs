//! Asks git about one checkout, without taking a lock or running anything that the repository configures.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Instant;

use super::State;
use crate::plumbing::{Machine, text};

/// Lazy fetches, a file-system monitor and hooks would all run the repository's own commands.
const SETTINGS: [(&str, &str); 4] = [
    ("core.fsmonitor", "false"),
    ("core.hooksPath", "/dev/null"),
    ("protocol.allow", "never"),
    ("status.submoduleSummary", "false"),
];

pub struct Repository {
    pub root: PathBuf,
    machine: Machine,
    deadline: Instant,
    status: OnceCell<Option<Status>>,
    answers: RefCell<BTreeMap<Vec<String>, Option<Vec<u8>>>>,
}

#[derive(Default)]
pub struct Status {
    /// What differs from the last commit. A folder stands for all that is in it.
    pub entries: BTreeMap<PathBuf, State>,
    pub submodules: Vec<PathBuf>,
}

/// A git that is running, and where its output will arrive.
struct Question(Child, mpsc::Receiver<Vec<u8>>);

impl Repository {
    pub(super) fn at(folder: &Path, machine: &Machine, deadline: Instant) -> Option<Self> {
        let exists = folder.join(".git").exists();
        exists.then(|| Self {
            root: folder.into(),
            machine: machine.clone(),
            deadline,
            status: OnceCell::new(),
            answers: RefCell::default(),
        })
    }

    pub fn store(&self) -> PathBuf {
        store_of(&self.root)
    }

    fn start(&self, args: &[&str], settings: &[(String, &str)]) -> Option<Question> {
        if Instant::now() > self.deadline {
            return None;
        }
        let mut git = Command::new("git");
        git.env_clear().env("HOME", &self.machine.home).envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_LITERAL_PATHSPECS", "1"),
        ]);
        git.envs(
            ["PATH", "XDG_CONFIG_HOME"].into_iter().filter_map(|name| Some((name, self.machine.var(name)?))),
        );
        // Unlike `-c`, these can name a driver that has `=` in its name.
        let settings = SETTINGS.into_iter().chain(settings.iter().map(|(key, value)| (key.as_str(), *value)));
        for (index, (key, value)) in settings.enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
            git.env("GIT_CONFIG_COUNT", (index + 1).to_string());
        }
        git.arg("-C")
            .arg(&self.root)
            .args(args)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = git.spawn().ok()?;
        let mut stdout = child.stdout.take()?;
        let (sender, receiver) = mpsc::channel();
        let _ = std::thread::Builder::new().spawn(move || {
            let mut output = Vec::new();
            stdout.read_to_end(&mut output).is_ok() && sender.send(output).is_ok()
        });
        Some(Question(child, receiver))
    }

    fn finish(&self, Question(mut child, receiver): Question) -> Option<Vec<u8>> {
        let output = receiver.recv_timeout(self.deadline.saturating_duration_since(Instant::now())).ok();
        if output.is_none() {
            let _ = child.kill();
        }
        child.wait().ok().filter(|status| status.success()).and(output)
    }

    /// What git prints, or nothing if it fails or takes too long. Only for questions that run no filter on a working file.
    pub(super) fn ask(&self, args: &[&str]) -> Option<Vec<u8>> {
        let key = args.iter().map(|&arg| arg.to_owned()).collect();
        self.answers.borrow_mut().entry(key).or_insert_with(|| self.finish(self.start(args, &[])?)).clone()
    }

    pub fn line(&self, args: &[&str]) -> Option<String> {
        Some(String::from_utf8_lossy(&self.ask(args)?).trim().to_owned())
    }

    /// The commit that a revision names.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.line(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    /// The files that git does not track, with or without those that it ignores.
    pub fn untracked(&self, with_ignored: bool) -> Option<Vec<PathBuf>> {
        let listing = self.ask(&[
            "ls-files",
            "-z",
            "--others",
            if with_ignored { "--full-name" } else { "--exclude-standard" },
        ])?;
        Some(records(&listing).map(|path| self.path(path)).collect())
    }

    fn path(&self, bytes: &[u8]) -> PathBuf {
        self.root.join(OsStr::from_bytes(bytes.strip_suffix(b"/").unwrap_or(bytes)))
    }

    /// Git's name for a file in the last commit.
    fn at_head(&self, file: &Path) -> Option<String> {
        Some(format!("HEAD:{}", file.strip_prefix(&self.root).ok()?.to_str()?))
    }

    /// A file as the last commit has it.
    pub fn committed(&self, file: &Path) -> Option<Vec<u8>> {
        self.ask(&["cat-file", "blob", &self.at_head(file)?])
    }

    fn committed_id(&self, file: &Path) -> Option<String> {
        self.line(&["rev-parse", "--verify", "--quiet", &self.at_head(file)?])
    }

    pub fn has_committed(&self, file: &Path) -> bool {
        // Status vouches for a large file without reading it, and for one that Git LFS holds.
        let is_clean = || {
            let is_unlisted =
                |status: &Status| !file.ancestors().any(|path| status.entries.contains_key(path));
            self.committed_id(file).is_some() && self.status().is_some_and(is_unlisted)
        };
        let is_in_lfs =
            || self.committed(file).is_some_and(|blob| blob.starts_with(b"version https://git-lfs"));
        if is_large(file) { is_clean() } else { self.has_same_contents(file) || (is_in_lfs() && is_clean()) }
    }

    fn has_same_contents(&self, file: &Path) -> bool {
        if is_large(file) {
            let id = || self.line(&["hash-object", "--no-filters", "--", file.to_str()?]);
            return self.committed_id(file).is_some_and(|committed| id() == Some(committed));
        }
        let without_returns = |bytes: Vec<u8>| bytes.into_iter().filter(|&byte| byte != b'\r');
        text::bytes(file).is_ok_and(|on_disk| {
            self.committed(file).is_some_and(|blob| without_returns(blob).eq(without_returns(on_disk)))
        })
    }

    /// The linked worktree that git knows by this name.
    pub fn worktree(&self, name: &OsStr) -> Option<PathBuf> {
        let link = text::read(&self.store().join("worktrees").join(name).join("gitdir")).ok()?;
        Path::new(link.trim()).parent().map(Into::into)
    }

    pub fn status(&self) -> Option<&Status> {
        self.status.get_or_init(|| self.read_status()).as_ref()
    }

    fn read_status(&self) -> Option<Status> {
        let index = self.start(&["ls-files", "-z", "-v", "-s"], &[]);
        let changes = self.start_status();
        let [changes, index] = [changes, index].map(|question| self.finish(question?));

        let mut status = Status::default();
        for record in records(&changes?) {
            let state = match record {
                [b'?', b'?', ..] => State::Untracked,
                [b'!', b'!', ..] => State::Ignored,
                // Nothing is lost with a file that is gone already, and a conflict can be made again.
                [b'U' | b'D', ..] | [_, b'U' | b'D', ..] | [b'A', b'A', ..] => continue,
                [_, b' ', ..] => State::Staged,
                _ => State::Changed,
            };
            status.entries.insert(self.path(record.get(3..)?), state);
        }
        // Status does not look at files that are marked skip-worktree or assume-unchanged.
        for record in
            records(&index?).filter(|record| !record.starts_with(b"H 1") || record.starts_with(b"H 16"))
        {
            let path = self.path(record.splitn(2, |&byte| byte == b'\t').nth(1)?);
            if record.get(2..4) == Some(b"16") {
                status.submodules.push(path);
            } else if record.first() != Some(&b'M') && path.exists() && !self.has_same_contents(&path) {
                status.entries.insert(path, State::Changed);
            }
        }
        Some(status)
    }

    fn start_status(&self) -> Option<Question> {
        // Status runs a file's clean filter to compare it, so each configured driver is blanked.
        let keys = self.ask(&["config", "--list", "--name-only", "-z"])?;
        let keys = String::from_utf8_lossy(&keys);
        let drivers = keys
            .split('\0')
            .filter(|key| key.starts_with("filter."))
            .filter_map(|key| Some(key.rsplit_once('.')?.0));
        let blank = |driver| {
            [("clean", ""), ("process", ""), ("required", "false")]
                .map(|(key, value)| (format!("{driver}.{key}"), value))
        };
        let blanked: Vec<_> = drivers.flat_map(blank).collect();
        let args = [
            "status",
            "--porcelain",
            "-z",
            "-unormal",
            "--ignored=matching",
            "--no-renames",
            "--ignore-submodules=all",
        ];
        self.start(&args, &blanked)
    }
}

/// Where a checkout's `.git` leads, if it is a file as in a linked worktree or a submodule.
pub fn linked_folder(root: &Path) -> Option<PathBuf> {
    Some(root.join(text::read(&root.join(".git")).ok()?.strip_prefix("gitdir:")?.trim()))
}

/// The folder that holds a checkout's history, which linked worktrees share.
pub fn store_of(root: &Path) -> PathBuf {
    let Some(linked) = linked_folder(root) else { return root.join(".git") };
    let store =
        text::read(&linked.join("commondir")).map_or(linked.clone(), |common| linked.join(common.trim()));
    store.canonicalize().unwrap_or(store)
}

fn is_large(file: &Path) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > text::MAX_FILE)
}

fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}
