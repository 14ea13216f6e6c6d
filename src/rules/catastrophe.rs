//! What takes a machine, a home or a whole project with it.

use std::path::Path;

use super::Review;
use crate::catalogue::catastrophe;
use crate::plumbing::Names;
use crate::vocabulary::{Change, Effect, Filter, Pick, Place, Target};
use crate::workspace::is_system_folder;

const DISKS: Names = Names(
    "/dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/disk* /dev/rdisk* /dev/mapper/* /dev/dm-* \
    /dev/md* /dev/loop* /dev/mem /dev/kmem /dev/root /proc/sysrq-trigger",
);

/// Tells whether the effect is a catastrophe, so that no lesser rule need look at it.
pub fn check(review: &mut Review, effect: &Effect) -> bool {
    let (rule, verb) = match effect {
        Effect::Write(target, Change::Replace(_) | Change::Append(_) | Change::Edit(_) | Change::Rewrite) => {
            let is_disk = DISKS.has(&target.spelled_text());
            if is_disk {
                review.report(
                    &catastrophe::DEVICE,
                    &format!("write to the raw device {}", review.workspace.described(target)),
                );
            }
            return is_disk;
        }
        Effect::Write(_, Change::Mode { of_tree: true, .. }) => {
            (&catastrophe::PERMISSIONS, "change every file in")
        }
        Effect::Delete(Target { pick: Pick::Found(_), .. }) | Effect::DeleteTree(_) => {
            (&catastrophe::DELETE, "delete")
        }
        Effect::Move { .. } => (&catastrophe::DELETE, "move away"),
        _ => return false,
    };
    let Some(target) = effect.changed().filter(|_| review.would_stop(rule)) else { return false };
    let Some(vital) = vital(review, effect, target) else { return false };
    review.report(rule, &format!("{verb} {vital}"));
    true
}

/// Names the vital folder that an effect takes, such as the home, if it takes one.
fn vital(review: &Review, effect: &Effect, target: &Target) -> Option<String> {
    let describe = |path: &Path| match target.place {
        Place::Here if path.parent().is_none() => review.workspace.vital(path).map(String::from),
        Place::Here => Some(format!("{}, {}", review.workspace.vital(path)?, path.display())),
        Place::Remote | Place::Container => {
            is_system_folder(path).then(|| format!("a system folder, {}", review.workspace.described(target)))
        }
        Place::Throwaway(_) => None,
    };
    let folder = || {
        if target.place == Place::Here {
            review.workspace.resolve(&target.path)
        } else {
            crate::vocabulary::tidy(&target.path)
        }
    };
    let is_everything = match &target.pick {
        Pick::Itself if target.place != Place::Here => return describe(&folder()),
        Pick::Itself => false,
        Pick::Glob(pattern) => {
            Names(". .[!.] .[^.] .??").has(&pattern.replace(['*', '/'], ""))
                || pattern.trim_matches(['*', '/']).is_empty()
        }
        Pick::Found(search) if takes_all(&search.filter) => true,
        Pick::Found(_) if matches!(effect, Effect::Delete(_)) => return None,
        Pick::Found(search) if has_unknown_test(&search.filter) => return None,
        Pick::Found(_) => false,
    };
    // What is in the project, or in a temp folder, is weighed file by file, and git can bring the rest back.
    let is_weighed = review.workspace.zone_of(target) == Some(crate::workspace::Zone::Temp)
        || (review.workspace.project() == Some(&folder()) && matches!(target.pick, Pick::Glob(_)));
    match describe(&folder()) {
        Some(vital) if is_everything && !is_weighed => Some(format!("all that is in {vital}")),
        _ if !target.is_known()
            || (matches!(target.pick, Pick::Found(_))
                && review.workspace.zone_of(target) != Some(crate::workspace::Zone::Project)
                && !is_everything) =>
        {
            None
        }
        _ => review
            .workspace
            .changed_files(effect, &|folder| review.workspace.vital(folder).is_some())
            .ok()?
            .iter()
            .find_map(|path| describe(path)),
    }
}

/// Whether a search selects every file.
fn takes_all(filter: &Filter) -> bool {
    match filter {
        Filter::All(filters) => filters.iter().all(takes_all),
        Filter::Any(filters) => filters.iter().any(takes_all),
        Filter::Not(filter) => {
            matches!(&**filter, Filter::Any(kinds) if kinds == &[Filter::Folder, Filter::Link])
        }
        Filter::Name(name) => name == "*",
        _ => false,
    }
}

/// Whether a search has a test that is not worked out here, such as `-mtime`.
fn has_unknown_test(filter: &Filter) -> bool {
    match filter {
        Filter::All(filters) | Filter::Any(filters) => filters.iter().any(has_unknown_test),
        Filter::Not(filter) => has_unknown_test(filter),
        other => matches!(other, Filter::Maybe | Filter::Untracked | Filter::Ignored),
    }
}
