//! The user's policy: its files, their layers, and what they mean for one actor.

mod cache;
mod command;
mod copies;
mod expression;
mod file;
mod keep;
mod located;
mod loosening;
mod permits;
mod profile;
mod salvage;
#[cfg(test)]
mod schema;
mod wording;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};

use crate::plumbing::{Machine, system, text};
use crate::workspace::{NO_PROJECT, project_root, store_of};
pub use command::Command;
pub use copies::PolicyCopy;
pub use file::{Access, File, Grade, Headless, OnPass, SubagentApproval, UserRule, check_lift};
pub use keep::Keep;
pub use permits::{Permit, Permits, Permitted, project_name};
pub use profile::{Layered, Level, Limit, Listed, PassesWithCopy, Profile};
use salvage::SwitchedOff;

pub const PROJECT_FILE: &str = ".sekisho.toml";

/// The system's, the user's and the project's policy files and the permits, as layers in that order.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub on_pass: OnPass,
    pub headless: Headless,
    pub subagent_approval: SubagentApproval,
    /// Whether a yes at the host's prompt covers only the call that it was given to.
    pub forgets: bool,
    /// Whether masking is turned off.
    pub shows_secrets: bool,
    /// The shell command that is told of each new request. No project's file can set it.
    pub notify: Option<String>,
    pub keep: Keep,
    /// Mistakes in the files, each with its file and line.
    pub problems: Vec<String>,
    /// A mistake in a file that has no last good version to fall back on. While there is one, every call asks.
    pub gap: Option<String>,
    /// The project's file has changed or gone since it was trusted, so its trusted version is in force.
    pub has_outdated_trust: bool,
    layers: Vec<Layer>,
    project: PathBuf,
    home: PathBuf,
    /// Files that were read without a mistake and differ from their last good versions.
    newly_parsed: Vec<NewlyParsed>,
    /// The policy files that do not exist, whose last good versions are to be removed.
    absent: Vec<PathBuf>,
    /// The readable parts of the files that have a mistake. They become the last layers.
    salvaged: Vec<(Rc<File>, Authority)>,
    /// What the user's or the system's file says not to copy. That holds even while the file has a mistake.
    switched_off: SwitchedOff,
    /// The index in `layers` of the project's file, if that is not trusted.
    untrusted_layer: Option<usize>,
}

#[derive(Clone, Debug)]
struct NewlyParsed {
    path: PathBuf,
    source: String,
    file: Rc<File>,
}

#[derive(Clone, Debug)]
struct Layer {
    file: Rc<File>,
    authority: Authority,
    /// The layer is the project's own, so its `pass` rules hold only for commands that run in the project.
    is_local: bool,
    /// Where its path patterns start, if that is not the project's root.
    root: Option<Rc<Path>>,
}

/// How far a layer may change what the layers before it say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Authority {
    /// Overrides the layers before it.
    Full,
    /// May only make things stricter, like a project's file that is not trusted.
    TightensOnly,
    /// The system's file. It may only make things stricter, and nobody can let through what it denies.
    Floor,
}

/// The project's policy file for a host that started in `start`, whether or not it exists.
pub fn project_file(machine: &Machine, start: &Path) -> PathBuf {
    let start = system::real_path(start).unwrap_or_else(|_| start.into());
    project_root(&start, &machine.home).unwrap_or(&start).join(PROJECT_FILE)
}

/// Reads a policy file, and gives its text too. A mistake in the file is an error.
pub fn read(path: &Path) -> Result<(File, String)> {
    let source = text::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok((File::parse(&source, path, false).map_err(|mistake| anyhow!(mistake))?, source))
}

impl Policy {
    /// The layers in force for a host that started in `start`. Changes no state.
    pub fn load(machine: &Machine, start: Option<&Path>) -> Self {
        Self::with_user_file(machine, start, |policy| {
            policy.read_layer(&machine.user_policy(), machine).map(|(file, _)| file)
        })
    }

    /// The same, with `file` in place of the user's policy. A mistake in it is an error.
    pub fn trial(machine: &Machine, start: Option<&Path>, file: &Path) -> Result<Self> {
        let (file, _) = read(file)?;
        Ok(Self::with_user_file(machine, start, |_| Some(file.into())))
    }

    /// One file alone, in a project that does not exist.
    pub fn of(file: File, machine: &Machine) -> Self {
        let mut policy = Self { project: NO_PROJECT.into(), home: machine.home.clone(), ..Self::default() };
        policy.add(file.into(), Authority::Full);
        policy
    }

    fn with_user_file(
        machine: &Machine,
        start: Option<&Path>,
        user_file: impl FnOnce(&mut Self) -> Option<Rc<File>>,
    ) -> Self {
        let mut policy = Self { project: NO_PROJECT.into(), home: machine.home.clone(), ..Self::default() };
        let system = policy.read_layer(&machine.system_policy, machine).map(|(file, _)| file);
        for file in system.clone().into_iter().chain(user_file(&mut policy)) {
            policy.notify = file.notify.clone().or(policy.notify);
            policy.add(file, Authority::Full);
        }
        policy.keep.enabled &= !policy.switched_off.copies;
        policy.keep.secrets &= !policy.switched_off.secrets;
        if let Some(start) = start {
            let Keep { store_total, store_days, .. } = policy.keep;
            let outer = policy.layers.len();
            policy.add_project(&project_file(machine, start), machine);
            policy.layers[outer..].iter_mut().for_each(|layer| layer.is_local = true);
            policy.keep.store_total = policy.keep.store_total.max(store_total);
            policy.keep.store_days = policy.keep.store_days.max(store_days);
        }
        // A store that cannot be read permits nothing, and `doctor` says so.
        for permit in Permits::read(machine).map(|stored| stored.permits).unwrap_or_default() {
            policy.add_permit(&permit);
        }
        for (file, authority) in std::mem::take(&mut policy.salvaged) {
            policy.add(file, authority);
        }
        if let Some(file) = system {
            policy.add(file, Authority::Floor);
        }
        policy
    }

    pub fn add_permit(&mut self, permit: &Permit) {
        if permit.project.as_ref().is_none_or(|name| *name == project_name(&self.project))
            && let Ok(file) = permit.file()
        {
            self.layers.push(Layer {
                file: file.into(),
                authority: Authority::Full,
                is_local: permit.project.is_some(),
                root: None,
            });
        }
    }

    /// This policy, with whatever the file of another checkout makes stricter. Its `problems` are only that file's.
    pub fn tightened_by(&self, checkout: &Path, machine: &Machine) -> Self {
        let mut policy = Self { problems: Vec::new(), gap: None, ..self.clone() };
        let file = policy.read_layer(&checkout.join(PROJECT_FILE), machine).map(|(file, _)| file);
        let salvaged = std::mem::take(&mut policy.salvaged).into_iter().map(|(file, _)| file);
        for file in file.into_iter().chain(salvaged) {
            policy.layers.push(Layer {
                file,
                authority: Authority::TightensOnly,
                is_local: true,
                root: Some(checkout.into()),
            });
        }
        policy
    }

    pub fn project(&self) -> &Path {
        &self.project
    }

    /// The policy that `sekisho trust` would bring into force, if that loosens anything.
    pub fn if_trusted(&self) -> Option<Self> {
        let at = self.untrusted_layer?;
        let file = &self.layers[at].file;
        (!file.loosenings().is_empty() || !file.overrides().is_empty()).then(|| {
            let mut trusted = self.clone();
            trusted.layers[at].authority = Authority::Full;
            trusted.untrusted_layer = None;
            trusted.layers.drain(at - usize::from(self.has_outdated_trust)..at);
            trusted
        })
    }

    /// Every name by which a section or a rule means some agents.
    pub fn agent_names(&self) -> impl Iterator<Item = &String> {
        let sections = self.layers.iter().flat_map(|layer| layer.file.agents.keys());
        sections.chain(self.user_rules().flat_map(|rule| rule.agents.iter().flatten()))
    }

    fn add_project(&mut self, path: &Path, machine: &Machine) {
        self.project = path.parent().unwrap_or(path).into();
        // A linked worktree shares the trust of the main checkout.
        let is_linked = || self.project.join(".git").is_file();
        let of_main =
            || PolicyCopy::Trusted.read(&store_of(&self.project).with_file_name(PROJECT_FILE), machine);
        let trusted_source = PolicyCopy::Trusted.read(path, machine).or_else(|| is_linked().then(of_main)?);
        let current = self.read_layer(path, machine);
        let is_trusted = current.as_ref().map(|(_, source)| source) == trusted_source.as_ref();
        if let Some(file) =
            trusted_source.filter(|_| !is_trusted).and_then(|source| File::parse(&source, path, true).ok())
        {
            self.has_outdated_trust = true;
            self.add(file.into(), Authority::Full);
        }
        if let Some((file, _)) = current {
            if file.notify.is_some() {
                let path = path.display();
                let own = machine.user_policy();
                self.problems.push(format!("{path}: `notify` is ignored here; move it to {}", own.display()));
            }
            self.untrusted_layer = (!is_trusted).then_some(self.layers.len());
            self.add(file, if is_trusted { Authority::Full } else { Authority::TightensOnly });
        }
    }

    /// Reads a file as it is now or, while it has a mistake, as it last was without one. Whatever the mistaken
    /// version makes stricter applies as well, since its "mistake" may be a key of a later sekisho.
    fn read_layer(&mut self, path: &Path, machine: &Machine) -> Option<(Rc<File>, String)> {
        let source = match text::read(path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                    && !path.is_symlink() =>
            {
                self.absent.push(path.into());
                return None;
            }
            source => source.map_err(|error| text::line(&format!("{}: {error}", path.display()), 400)),
        };
        let parsed = source.clone().and_then(|source| match cache::read(path, &source, machine) {
            Some(file) => Ok((file.into(), source)),
            None => {
                let file = Rc::new(File::parse(&source, path, false)?);
                self.newly_parsed.push(NewlyParsed {
                    path: path.into(),
                    source: source.clone(),
                    file: Rc::clone(&file),
                });
                Ok((file, source))
            }
        });
        let Err(mistake) = parsed else { return parsed.ok() };
        // A stray byte in a comment is a mistake too, and leaves the other lines readable.
        self.switched_off.note(&text::read_lossy(path).unwrap_or_default());
        let source = source.ok();
        if let Some(file) = source.as_deref().and_then(salvage::salvage).map(Rc::new) {
            self.salvaged.push((Rc::clone(&file), Authority::TightensOnly));
            self.salvaged.extend((path == machine.system_policy).then_some((file, Authority::Floor)));
        }
        let last_good =
            PolicyCopy::LastGood.read(path, machine).or_else(|| PolicyCopy::Trusted.read(path, machine));
        let last_good_file =
            last_good.and_then(|source| Some((File::parse(&source, path, true).ok()?.into(), source)));
        let is_covered =
            last_good_file.is_some() && source.as_deref().and_then(salvage::needs_later).is_none();
        let meanwhile = if is_covered { "its last good version is in force" } else { "every call asks" };
        self.problems.push(format!("{mistake} (until that is fixed, {meanwhile})"));
        self.gap = self.gap.take().or((!is_covered).then_some(mistake));
        last_good_file
    }

    fn add(&mut self, file: Rc<File>, authority: Authority) {
        fn set<T: Copy>(value: &mut T, wanted: Option<T>, authority: Authority, stricter: fn(T, T) -> T) {
            let Some(wanted) = wanted else { return };
            *value = if authority == Authority::Full { wanted } else { stricter(*value, wanted) };
        }
        let keep = self.keep.with(&file.keep);
        set(&mut self.on_pass, file.on_pass, authority, Ord::min);
        set(&mut self.headless, file.headless, authority, Ord::max);
        set(&mut self.subagent_approval, file.subagent_approval, authority, Ord::max);
        set(&mut self.forgets, file.remember.map(|remember| !remember), authority, Ord::max);
        set(&mut self.shows_secrets, file.secrets.mask.map(|mask| !mask), authority, Ord::min);
        let more = if authority == Authority::Floor { Keep::at_least } else { Keep::widened };
        set(&mut self.keep, Some(keep), authority, more);
        self.layers.push(Layer { file, authority, is_local: false, root: None });
    }

    /// Keeps the files that were read without a mistake as their last good versions. A deleted file has none.
    pub fn remember(&self, machine: &Machine) {
        let absent = if PolicyCopy::LastGood.has_any(machine) { &self.absent[..] } else { &[] };
        for path in absent.iter().filter(|path| PolicyCopy::LastGood.remove(path, machine).is_ok()) {
            let _ = cache::remove(path, machine);
        }
        for NewlyParsed { path, source, file } in &self.newly_parsed {
            // A cached file is never copied again, so it is cached only once the copy exists. Failing here is
            // safe: without the copy, a later mistake makes every call ask.
            if PolicyCopy::LastGood.write(path, source, machine).is_ok() {
                let _ = cache::write(path, source, file, machine);
            }
        }
    }

    /// How the project's file differs from what was trusted, and the command that puts that right.
    pub fn untrusted(&self) -> Option<(String, &'static str)> {
        let path = self.project.join(PROJECT_FILE);
        let current = self.untrusted_layer.map(|at| &self.layers[at]);
        let (state, fix) = match (self.has_outdated_trust, current) {
            (true, None) if !path.exists() => {
                ("is gone, but its trusted version still applies", "run `sekisho trust --revoke`")
            }
            (true, _) => (
                "has changed since you trusted it, so the trusted version applies, with whatever the new one makes stricter",
                "read it, then run `sekisho trust`, or `sekisho trust --revoke`",
            ),
            (false, Some(layer)) if !layer.file.loosenings().is_empty() => (
                "is not trusted, so it can only make the guard stricter",
                "read it, then run `sekisho trust`",
            ),
            (false, _) => return None,
        };
        Some((format!("{} {state}", path.display()), fix))
    }

    /// What a person should know before they read a verdict or a level.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let untrusted = self.untrusted().map(|(state, fix)| format!("{state}; {fix}"));
        self.problems.iter().cloned().chain(untrusted)
    }

    /// The rules that users wrote, in every layer.
    pub fn user_rules(&self) -> impl Iterator<Item = &UserRule> {
        self.layers
            .iter()
            .filter(|layer| layer.authority != Authority::Floor)
            .flat_map(|layer| &layer.file.rule)
    }
}
