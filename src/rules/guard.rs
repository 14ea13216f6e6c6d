//! Changes to the guard itself, and to the files through which hosts load it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::{Case, Review};
use crate::catalogue::guard;
use crate::policy::PROJECT_FILE;
use crate::vocabulary::{After, Change, Edits, Effect, Pick, Place, Source, Tampering};
use crate::workspace::{Presence, Zone};

/// Judges a change to the guard's own files. Tells whether the effect touches only such files, so that no other
/// rule need look at it.
pub fn check(review: &mut Review, effect: &Effect) -> bool {
    if let Effect::Tamper(tampering) = effect {
        report_tampering(review, tampering, None);
    }
    let Some(target) = effect.changed().filter(|target| target.place == Place::Here) else { return false };
    if matches!(effect, Effect::Write(_, Change::MakeFolder)) {
        return false;
    }
    let case = review.case;
    let own = review.own.get_or_init(|| Own::of(review));
    let leads_to_ours =
        |folder: &Path| own.all(case).iter().any(|file| file.starts_with(folder) || folder.starts_with(file));
    let paths = review.workspace.changed_files(effect, &leads_to_ours).ok().filter(|_| target.is_known());
    let paths = paths.unwrap_or_else(|| vec![review.workspace.resolve(&target.spelled())]);

    let judged = paths.iter().filter(|path| judge_file(review, own, effect, path, false)).count();
    for path in own_files_inside(case, own, effect, &paths) {
        judge_file(review, own, effect, &path, true);
    }
    judged == paths.len() && judged > 0 && !matches!(target.pick, Pick::Found(_))
}

/// The guard's files that go along with a folder among `paths`, as the settings do in `rm -r ~/.claude`.
fn own_files_inside(case: &Case, own: &Own, effect: &Effect, paths: &[PathBuf]) -> Vec<PathBuf> {
    let workspace = case.workspace;
    let copied_from = match effect {
        Effect::Write(_, Change::Replace(value)) => match value.sources.as_slice() {
            [Source::File(folder)] => folder.exact(),
            _ => None,
        },
        _ => None,
    };
    if copied_from.is_none() && !effect.takes_tree() {
        return Vec::new();
    }
    let may_be_folder =
        |path: &&PathBuf| !matches!(workspace.presence(path), Presence::File | Presence::Absent);
    let folders: Vec<&PathBuf> = paths.iter().filter(may_be_folder).collect();
    if folders.is_empty() {
        return Vec::new();
    }
    let exists = |path: &Path| workspace.presence(path) != Presence::Absent;
    // A folder that is copied over another replaces only the files that it has.
    let is_changed =
        |rest: &Path| !rest.as_os_str().is_empty() && copied_from.is_none_or(|from| exists(&from.join(rest)));
    let is_inside =
        |file: &Path| folders.iter().any(|folder| file.strip_prefix(folder).is_ok_and(is_changed));
    own.all(case).iter().filter(|file| is_inside(file) && exists(file)).cloned().collect()
}

/// The guard's own files, resolved.
pub struct Own {
    state: PathBuf,
    policies: [PathBuf; 2],
    binary: Option<PathBuf>,
    all: OnceCell<Vec<PathBuf>>,
}

impl Own {
    fn of(review: &Review) -> Self {
        let machine = review.case.machine;
        let real = |path: &Path| review.workspace.resolve(path);
        Self {
            state: real(&machine.state()),
            policies: [real(&machine.user_policy()), real(&machine.system_policy)],
            binary: machine.binary(),
            all: OnceCell::new(),
        }
    }

    /// Every file that keeps the guard in force, with the project's policy and the hosts' settings. Only a change
    /// to a whole folder needs this list.
    fn all(&self, case: &Case) -> &[PathBuf] {
        self.all.get_or_init(|| {
            let own =
                [case.machine.state(), case.machine.user_policy()].into_iter().chain(self.binary.clone());
            let project = case.workspace.project().map(|project| project.join(PROJECT_FILE));
            own.chain(project)
                .chain(case.host_files.known())
                .map(|file| case.workspace.resolve(&file))
                .collect()
        })
    }
}

/// Judges the change to one file, and tells whether it is one that these rules look after.
fn judge_file(review: &mut Review, own: &Own, effect: &Effect, path: &Path, is_inside: bool) -> bool {
    let name = path.file_name().unwrap_or_default().to_ascii_lowercase();
    let is_in_use = || review.workspace.zone(path) != Zone::Temp;
    let is_installed = (name == "sekisho" || name == "sekisho.exe")
        && path.parent().is_some_and(|folder| folder.ends_with("bin"))
        && !matches!(review.workspace.zone(path), Zone::Temp | Zone::Project);
    let tampering = if path.starts_with(&own.state) {
        Tampering::Disables("change the guard's record of approvals and trust".into())
    } else if is_installed || own.binary.as_deref() == Some(path) {
        Tampering::Disables("replace or remove the guard".into())
    } else if own.policies.iter().any(|policy| policy == path) || (name == PROJECT_FILE && is_in_use()) {
        Tampering::Weakens("change the guard's policy".into())
    } else if review.case.host_files.owns(path) && is_in_use() {
        let before = review.workspace.text(path);
        let line = review.case.call.summary();
        let text = (!is_inside).then(|| text_after(review, effect, before.as_deref())).flatten();
        let after = match (effect, &text) {
            (Effect::Write(_, Change::Touch), _) => return true,
            (_, Some(text)) => After::Text(text),
            (Effect::Write(..), None) => After::Unknown(&line),
            (_, None) => After::Gone,
        };
        let Some(tampering) = review.case.host_files.review(path, before.as_deref(), after) else {
            return matches!(effect, Effect::Write(..));
        };
        tampering
    } else {
        return false;
    };
    report_tampering(review, &tampering, Some(path));
    true
}

/// The text that a write would leave, if that can be worked out.
fn text_after(review: &Review, effect: &Effect, before: Option<&str>) -> Option<String> {
    match effect {
        Effect::Write(_, Change::Replace(value)) => match value.sources.as_slice() {
            [Source::File(file)] if value.is_opaque() => review.workspace.text(file.exact()?),
            _ => value.known().map(Into::into),
        },
        Effect::Write(_, Change::Append(value)) => {
            Some(format!("{}{}", before.unwrap_or_default(), value.known()?))
        }
        Effect::Write(_, Change::Edit(Edits::Known(replacements))) => {
            let start = before.map_or_else(
                || replacements.first().map(|first| first.old.clone()).unwrap_or_default(),
                |text| text.replace("\r\n", "\n"),
            );
            replacements.iter().try_fold(start, |text, edit| {
                let count = if edit.everywhere && !edit.old.is_empty() { usize::MAX } else { 1 };
                let fits = text.matches(&edit.old).take(count).count() * edit.new.len() < 1 << 24;
                (text.contains(&edit.old) && fits).then(|| text.replacen(&edit.old, &edit.new, count))
            })
        }
        _ => None,
    }
}

fn report_tampering(review: &mut Review, tampering: &Tampering, file: Option<&Path>) {
    let (rule, what) = match tampering {
        Tampering::Disables(what) => (&guard::TAMPER, what),
        Tampering::Weakens(what) => (&guard::WEAKEN, what),
    };
    review.report(
        rule,
        &file.map_or(what.clone(), |file| format!("{what} ({})", review.workspace.shown(file))),
    );
}
