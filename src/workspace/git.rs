//! Asks git about one checkout, without taking a lock or running anything that the repository configures.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::refs::RefFiles;
use super::running::{Answer, RunningGit};
use super::spelling::Spellings;
use super::state::Status;
use super::{Known, Unknown};
use crate::plumbing::{Machine, Names, executable, set_of, system, text};

/// Lazy fetches, a file-system monitor and hooks would all run the repository's own commands.
const SETTINGS: Names =
    Names("core.fsmonitor= core.hooksPath=/dev/null protocol.allow=never status.submoduleSummary=false");
/// With these, git finds the configuration that the call's own git would.
const INHERITED: Names = Names(
    "PATH XDG_CONFIG_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_CONFIG_PARAMETERS",
);

/// Lists the files that commits change, those of a stash included.
pub(super) const FILES_IN_COMMITS: [&str; 8] =
    ["log", "-m", "--root", "--name-only", "--no-renames", "--no-show-signature", "--format=", "-z"];

pub struct Repository {
    pub root: PathBuf,
    pub(super) machine: Machine,
    program: OnceCell<Option<PathBuf>>,
    deadline: Instant,
    spellings: Spellings,
    pub(super) listed_status: OnceCell<Known<Status>>,
    pub(super) status: OnceCell<Known<Status>>,
    /// Whether the configuration may name a filter other than that of Git LFS.
    pub(super) may_have_filter: OnceCell<bool>,
    pub(super) ref_files: RefFiles,
    /// The questions that git is working on, by their arguments.
    open_questions: RefCell<BTreeMap<Vec<String>, Known<RunningGit>>>,
    pub(super) answers: RefCell<BTreeMap<Vec<String>, Known<Rc<Answer>>>>,
}

fn key_of(args: &[&str]) -> Vec<String> {
    args.iter().map(|&arg| arg.to_owned()).collect()
}

impl Repository {
    pub(super) fn at(root: &Path, machine: &Machine, deadline: Instant) -> Self {
        Self {
            root: root.into(),
            machine: machine.clone(),
            program: OnceCell::new(),
            deadline,
            spellings: Spellings::default(),
            listed_status: OnceCell::new(),
            status: OnceCell::new(),
            may_have_filter: OnceCell::new(),
            ref_files: RefFiles::default(),
            open_questions: RefCell::default(),
            answers: RefCell::default(),
        }
    }

    /// Whether slow work can go on, and still leave time for the questions that follow it.
    pub fn has_time_to_spare(&self) -> bool {
        Instant::now() + Duration::from_secs(1) < self.deadline
    }

    pub(super) fn deadline(&self) -> Instant {
        self.deadline
    }

    pub fn store(&self) -> PathBuf {
        store_of(&self.root)
    }

    /// The folder with this checkout's own `HEAD` and index. In a linked worktree it lies inside the store.
    pub fn own_folder(&self) -> PathBuf {
        linked_folder(&self.root).unwrap_or_else(|| self.root.join(".git"))
    }

    /// Where git is installed.
    pub(super) fn program(&self) -> Option<&Path> {
        self.program.get_or_init(|| executable::on_path("git", &self.machine)).as_deref()
    }

    pub(super) fn command(&self, args: &[&str]) -> Command {
        // Given a bare name and an environment, the standard library forks, which is slower.
        let mut git = Command::new(self.program().unwrap_or("git".as_ref()));
        git.env_clear().env("HOME", &self.machine.home).env("BLANK", "");
        git.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_LITERAL_PATHSPECS", "1")]);
        let inherited = INHERITED.each().chain(system::VARIABLES_FOR_PROGRAMS.iter().copied());
        git.envs(inherited.filter_map(|name| Some((name, self.machine.var(name)?))));
        let given = (0..).map_while(|index| {
            let value = self.machine.var(&format!("GIT_CONFIG_VALUE_{index}")).unwrap_or_default();
            Some(format!("{}={value}", self.machine.var(&format!("GIT_CONFIG_KEY_{index}"))?))
        });
        // Git before 2.31 takes settings only by `-c`.
        for setting in given.chain(SETTINGS.each().map(Into::into)) {
            git.arg("-c").arg(setting);
        }
        git.args(cfg!(windows).then_some(["-c", "core.longpaths=true"]).into_iter().flatten());
        git.arg("-C").arg(&self.root).args(args);
        git
    }

    fn start(&self, args: &[&str], input: &str, until: Instant) -> Known<RunningGit> {
        if Instant::now() > until {
            return Err(Unknown::TooSlow);
        }
        RunningGit::start(self.command(args), input).map_err(|_| Unknown::GitMissing)
    }

    /// The git that is already working on a question, or else a new one.
    fn git_for(&self, args: &[&str], input: &str, until: Instant) -> Known<RunningGit> {
        let started = self.open_questions.borrow_mut().remove(&key_of(args));
        started.unwrap_or_else(|| self.start(args, input, until))
    }

    /// Lets `read` have git's output as it comes, however large it is. Git is ended at `until`.
    pub(super) fn stream<T>(
        &self,
        args: &[&str],
        input: &str,
        until: Instant,
        read: impl FnOnce(&mut dyn Read) -> T,
    ) -> Known<T> {
        self.git_for(args, input, until)?.stream(until, read)
    }

    /// What git prints for revisions that are too many for a command line. Each is a line of `input`.
    pub(super) fn ask_about(&self, args: &[&str], input: &str) -> Known<Vec<u8>> {
        let mut output = Vec::new();
        let read = self.stream(args, input, self.deadline, |it| it.read_to_end(&mut output))?;
        read.map(|_| output).map_err(|_| Unknown::GitFailed)
    }

    /// Lets `read` have an object's contents as they come, however large they are.
    pub fn read_blob<T>(&self, id: &str, read: impl FnOnce(&mut dyn Read) -> T) -> Known<T> {
        self.stream(&["cat-file", "blob", id], "", self.deadline, read)
    }

    /// The files that the commits of any branch have changed since a moment, in seconds.
    pub fn changed_by_commits_since(&self, moment: u64) -> Known<BTreeSet<PathBuf>> {
        let since = format!("--max-age={moment}");
        let names = self.ask(&[&FILES_IN_COMMITS[..], &[&since, "--branches", "HEAD", "--"]].concat())?;
        Ok(self.paths_in(&names))
    }

    pub(super) fn paths_in(&self, names: &[u8]) -> BTreeSet<PathBuf> {
        set_of(records(names).map(|name| self.path(name.trim_ascii_start())))
    }

    /// Sets git to work on a question, so that the answer is there sooner when it is needed.
    pub(super) fn ask_ahead(&self, args: &[&str]) {
        if !self.has_been_asked(args) {
            self.open_questions.borrow_mut().insert(key_of(args), self.start(args, "", self.deadline));
        }
    }

    pub(super) fn has_been_asked(&self, args: &[&str]) -> bool {
        let key = key_of(args);
        self.answers.borrow().contains_key(&key) || self.open_questions.borrow().contains_key(&key)
    }

    fn answer(&self, args: &[&str]) -> Known<Rc<Answer>> {
        let ask = || self.git_for(args, "", self.deadline)?.answer(self.deadline).map(Rc::new);
        self.answers.borrow_mut().entry(key_of(args)).or_insert_with(ask).clone()
    }

    /// The answer of a git that has succeeded.
    pub(super) fn sound_answer(&self, args: &[&str]) -> Known<Rc<Answer>> {
        Some(self.answer(args)?).filter(|it| it.code == Some(0)).ok_or(Unknown::GitFailed)
    }

    pub(super) fn questions_asked(&self) -> usize {
        self.answers.borrow().len()
    }

    /// What git prints. Only for questions that run no filter on a working file.
    pub(super) fn ask(&self, args: &[&str]) -> Known<Vec<u8>> {
        Ok(self.sound_answer(args)?.output.clone())
    }

    pub(super) fn line(&self, args: &[&str]) -> Known<String> {
        Ok(String::from_utf8_lossy(&self.ask(args)?).trim().to_owned())
    }

    /// The same for a question that git answers with exit code 1 if there is no such thing.
    pub(super) fn look_up(&self, args: &[&str]) -> Known<Option<String>> {
        (self.answer(args)?.code != Some(1)).then(|| self.line(args)).transpose()
    }

    /// The files that git tracks, and that are not on the disk.
    pub fn deleted_files(&self) -> Known<Vec<PathBuf>> {
        Ok(records(&self.ask(&["ls-files", "-z", "--deleted"])?).map(|path| self.path(path)).collect())
    }

    /// The files that git does not track, whether or not it ignores them.
    pub fn untracked_or_ignored(&self) -> Known<Vec<PathBuf>> {
        Ok(records(&self.ask(&["ls-files", "-z", "--others", "--full-name"])?)
            .map(|path| self.path(path))
            .collect())
    }

    /// Whether git ignores a file, and does not track it.
    pub fn ignores(&self, file: &Path) -> Known<bool> {
        let file = file.to_str().ok_or(Unknown::Unseen)?;
        Ok(!self.ask(&["ls-files", "--others", "--ignored", "--exclude-standard", "--", file])?.is_empty())
    }

    /// The same for a file that need not exist yet.
    pub fn would_ignore(&self, file: &Path) -> Known<bool> {
        let name = file.to_str().ok_or(Unknown::Unseen)?;
        // This command takes no literal pathspecs, and fails if it is told that it gets them.
        Ok(self.look_up(&["--no-literal-pathspecs", "check-ignore", "--", name])?.is_some())
    }

    /// The file that git means by a name in its output.
    pub fn path(&self, bytes: &[u8]) -> PathBuf {
        let relative = system::path_of(bytes.strip_suffix(b"/").unwrap_or(bytes));
        self.spellings.on_disk(&self.root, relative)
    }

    /// Git's name for a file in a revision, or in a stage of the index such as `:2`.
    pub fn name_in(&self, revision: &str, file: &Path) -> Known<String> {
        let relative = file.strip_prefix(&self.root).ok().filter(|it| it.to_str().is_some());
        Ok(format!("{revision}:{}", system::text_of(relative.ok_or(Unknown::Unseen)?)))
    }

    pub fn file_in(&self, revision: &str, file: &Path) -> Known<Vec<u8>> {
        self.ask(&["cat-file", "blob", &self.name_in(revision, file)?])
    }

    /// The linked worktrees whose folders have this name.
    pub fn worktrees_named(&self, name: &OsStr) -> Vec<PathBuf> {
        let checkout = |records: PathBuf| {
            // After `git worktree add --relative-paths`, the path starts at the folder of the file that holds it.
            let dot_git = records.join(text::read(&records.join("gitdir")).ok()?.trim());
            system::real_path(dot_git.parent()?).ok()
        };
        let all = self.store().join("worktrees").read_dir().into_iter().flatten().flatten();
        all.filter_map(|entry| checkout(entry.path())).filter(|it| it.file_name() == Some(name)).collect()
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
    system::real_path(&store).unwrap_or(store)
}

/// All checkouts that share their history with this one: the main one, and its linked worktrees.
pub fn worktrees_of(root: &Path) -> Vec<PathBuf> {
    let store = store_of(root);
    let linked = store.join("worktrees").read_dir().into_iter().flatten().flatten();
    let linked = linked.filter_map(|it| {
        system::real_path(it.path().join(text::read(&it.path().join("gitdir")).ok()?.trim())).ok()
    });
    linked
        .chain([store])
        .filter(|it| it.ends_with(".git"))
        .filter_map(|it| Some(it.parent()?.into()))
        .collect()
}

pub(super) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}
