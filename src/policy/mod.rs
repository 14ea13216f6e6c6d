//! The user's policy: its files, their layers, and what they mean for one actor.

mod command;
mod copies;
mod digest;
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

use crate::plumbing::{Machine, text};
use crate::workspace::{NO_PROJECT, project_root, store_of};
pub use command::Command;
pub use copies::Shelf;
pub use file::{Access, File, Grade, Headless, OnPass, SubagentApproval, UserRule, check_lift};
pub use keep::Keep;
pub use permits::{Permit, Permits, Permitted, project_name};
pub use profile::{Layered, Level, Lifts, Limit, Listed, Profile};
use salvage::SwitchedOff;

pub const PROJECT_FILE: &str = ".sekisho.toml";

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub on_pass: OnPass,
    pub headless: Headless,
    pub subagent_approval: SubagentApproval,
    /// Whether a yes at the host's prompt covers only the call that it was given to.
    pub forgets: bool,
    /// The shell command that is told of each new request. No project's file can set it.
    pub notify: Option<String>,
    pub keep: Keep,
    /// Mistakes in the files, each with its file and line.
    pub problems: Vec<String>,
    /// A mistake in a file for which no good version can stand in.
    pub gap: Option<String>,
    /// A trusted version of the project's file is in force that is not the one on the disk.
    has_earlier_trust: bool,
    layers: Vec<Layer>,
    project: PathBuf,
    home: PathBuf,
    /// Files that were read without a mistake and differ from their last good versions.
    news: Vec<(PathBuf, String, Rc<File>)>,
    absent: Vec<PathBuf>,
    /// What can be read of the files that have a mistake, until it joins the layers.
    salvaged: Vec<(Rc<File>, Power)>,
    /// What a file of the user's or the system's says is not to be copied, although it has a mistake.
    switched_off: SwitchedOff,
    /// Where in the layers the project's file is, if it is not trusted.
    untrusted_at: Option<usize>,
}

#[derive(Clone, Debug)]
struct Layer {
    file: Rc<File>,
    power: Power,
    /// What it passes, it passes only in the project.
    is_local: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Power {
    /// Overrides the layers before it.
    Full,
    TightensOnly,
    /// Tightens only, and nobody can let through what it denies.
    Floor,
}

/// The project's policy file for a host that started in `start`, whether or not it exists.
pub fn project_file(machine: &Machine, start: &Path) -> PathBuf {
    let start = start.canonicalize().unwrap_or_else(|_| start.into());
    project_root(&start, &machine.home).unwrap_or(&start).join(PROJECT_FILE)
}

/// Reads a file in which a mistake is an error, and gives its text too.
pub fn read(path: &Path) -> Result<(File, String)> {
    let source = text::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok((File::parse(&source, path, false).map_err(|mistake| anyhow!(mistake))?, source))
}

impl Policy {
    /// The layers in force for a host that started in `start`. Changes no state.
    pub fn load(machine: &Machine, start: Option<&Path>) -> Self {
        Self::around(machine, start, |policy| {
            policy.current(&machine.user_policy(), machine).map(|(file, _)| file)
        })
    }

    /// The same, with `file` in place of the user's policy. A mistake in it is an error.
    pub fn trial(machine: &Machine, start: Option<&Path>, file: &Path) -> Result<Self> {
        let (file, _) = read(file)?;
        Ok(Self::around(machine, start, |_| Some(file.into())))
    }

    /// One file alone, in a project that does not exist.
    pub fn of(file: File, machine: &Machine) -> Self {
        let mut policy = Self { project: NO_PROJECT.into(), home: machine.home.clone(), ..Self::default() };
        policy.add(file.into(), Power::Full);
        policy
    }

    fn around(
        machine: &Machine,
        start: Option<&Path>,
        users: impl FnOnce(&mut Self) -> Option<Rc<File>>,
    ) -> Self {
        let mut policy = Self { project: NO_PROJECT.into(), home: machine.home.clone(), ..Self::default() };
        let system = policy.current(&machine.system_policy, machine).map(|(file, _)| file);
        for file in system.clone().into_iter().chain(users(&mut policy)) {
            policy.notify = file.notify.clone().or(policy.notify);
            policy.add(file, Power::Full);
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
        for (file, power) in std::mem::take(&mut policy.salvaged) {
            policy.add(file, power);
        }
        if let Some(file) = system {
            policy.add(file, Power::Floor);
        }
        policy
    }

    pub fn add_permit(&mut self, permit: &Permit) {
        if permit.project.as_ref().is_none_or(|name| *name == project_name(&self.project))
            && let Ok(file) = permit.file()
        {
            self.layers.push(Layer {
                file: file.into(),
                power: Power::Full,
                is_local: permit.project.is_some(),
            });
        }
    }

    pub fn project(&self) -> &Path {
        &self.project
    }

    /// The policy that `sekisho trust` would bring into force, if that loosens anything.
    pub fn if_trusted(&self) -> Option<Self> {
        let at = self.untrusted_at?;
        let file = &self.layers[at].file;
        (!file.loosenings().is_empty() || !file.overrides().is_empty()).then(|| {
            let mut trusted = self.clone();
            trusted.layers[at].power = Power::Full;
            trusted.untrusted_at = None;
            trusted.layers.drain(at - usize::from(self.has_earlier_trust)..at);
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
        let of_main = || Shelf::Trusted.read(&store_of(&self.project).with_file_name(PROJECT_FILE), machine);
        let pinned = Shelf::Trusted.read(path, machine).or_else(|| is_linked().then(of_main)?);
        let current = self.current(path, machine);
        let is_trusted = current.as_ref().map(|(_, source)| source) == pinned.as_ref();
        if let Some(file) =
            pinned.filter(|_| !is_trusted).and_then(|source| File::parse(&source, path, true).ok())
        {
            self.has_earlier_trust = true;
            self.add(file.into(), Power::Full);
        }
        if let Some((file, _)) = current {
            if file.notify.is_some() {
                let path = path.display();
                let own = machine.user_policy();
                self.problems.push(format!("{path}: `notify` is ignored here; move it to {}", own.display()));
            }
            self.untrusted_at = (!is_trusted).then_some(self.layers.len());
            self.add(file, if is_trusted { Power::Full } else { Power::TightensOnly });
        }
    }

    /// A file as it is now or, while it has a mistake, as it last was without one. What the
    /// mistaken one tightens holds besides, since it may only be meant for a later version.
    fn current(&mut self, path: &Path, machine: &Machine) -> Option<(Rc<File>, String)> {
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
        let parsed = source.clone().and_then(|source| match digest::read(path, &source, machine) {
            Some(file) => Ok((file.into(), source)),
            None => {
                let file = Rc::new(File::parse(&source, path, false)?);
                self.news.push((path.into(), source.clone(), Rc::clone(&file)));
                Ok((file, source))
            }
        });
        let Err(mistake) = parsed else { return parsed.ok() };
        // A stray byte in a comment is a mistake too, and leaves the other lines readable.
        self.switched_off.note(&text::read_lossy(path).unwrap_or_default());
        let source = source.ok();
        if let Some(file) = source.as_deref().and_then(salvage::salvage).map(Rc::new) {
            self.salvaged.push((Rc::clone(&file), Power::TightensOnly));
            self.salvaged.extend((path == machine.system_policy).then_some((file, Power::Floor)));
        }
        let last_good = Shelf::LastGood.read(path, machine).or_else(|| Shelf::Trusted.read(path, machine));
        let stand_in =
            last_good.and_then(|source| Some((File::parse(&source, path, true).ok()?.into(), source)));
        let is_covered = stand_in.is_some() && source.as_deref().and_then(salvage::needs_later).is_none();
        let meanwhile = if is_covered { "its last good version is in force" } else { "every call asks" };
        self.problems.push(format!("{mistake} (until that is mended, {meanwhile})"));
        self.gap = self.gap.take().or((!is_covered).then_some(mistake));
        stand_in
    }

    fn add(&mut self, file: Rc<File>, power: Power) {
        fn set<T: Copy>(value: &mut T, wanted: Option<T>, power: Power, stricter: fn(T, T) -> T) {
            let Some(wanted) = wanted else { return };
            *value = if power == Power::Full { wanted } else { stricter(*value, wanted) };
        }
        let keep = self.keep.with(&file.keep);
        set(&mut self.on_pass, file.on_pass, power, Ord::min);
        set(&mut self.headless, file.headless, power, Ord::max);
        set(&mut self.subagent_approval, file.subagent_approval, power, Ord::max);
        set(&mut self.forgets, file.remember.map(|remember| !remember), power, Ord::max);
        let more = if power == Power::Floor { Keep::at_least } else { Keep::widened };
        set(&mut self.keep, Some(keep), power, more);
        self.layers.push(Layer { file, power, is_local: false });
    }

    /// Keeps the files that were read without a mistake as their last good versions. A deleted file has none.
    pub fn remember(&self, machine: &Machine) {
        for path in self.absent.iter().filter(|path| Shelf::LastGood.remove(path, machine).is_ok()) {
            let _ = digest::remove(path, machine);
        }
        for (path, source, file) in &self.news {
            // A cached file is never copied again, so it is cached only once the copy exists. Failing here is
            // safe: without the copy, a later mistake makes every call ask.
            if Shelf::LastGood.write(path, source, machine).is_ok() {
                let _ = digest::write(path, source, file, machine);
            }
        }
    }

    /// How the project's file differs from what was trusted, and what to do about it.
    pub fn untrusted(&self) -> Option<(String, &'static str)> {
        let path = self.project.join(PROJECT_FILE);
        let current = self.untrusted_at.map(|at| &self.layers[at]);
        let (state, fix) = match (self.has_earlier_trust, current) {
            (true, None) if !path.exists() => {
                ("is gone, but its trusted version still applies", "run `sekisho trust --revoke`")
            }
            (true, _) => (
                "has changed, so its trusted version applies, and what the new one tightens",
                "read it, then run `sekisho trust`, or `sekisho trust --revoke`",
            ),
            (false, Some(layer)) if !layer.file.loosenings().is_empty() => {
                ("is not trusted, so only what it tightens applies", "read it, then run `sekisho trust`")
            }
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
        self.layers.iter().filter(|layer| layer.power != Power::Floor).flat_map(|layer| &layer.file.rule)
    }
}
