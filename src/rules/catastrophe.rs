//! What takes a machine, a home or a whole project with it.

use std::path::Path;

use super::{DENIES, Review, Rule};
use crate::effect::{Change, Effect};
use crate::pattern::listed;
use crate::target::{Filter, Pick, Place, Target};
use crate::workspace::is_system_folder;

pub const RULES: &[&Rule] = &[&DELETE, &PERMISSIONS, &DEVICE, &FORK_BOMB];

pub const DELETE: Rule = Rule {
    id: "catastrophe.delete",
    covers: "Deleting or moving `/`, a system folder, the home, the project's root or its git history.",
    instead: "name the very files or folders that you mean. If you do mean all of it, stop and tell the user.",
    stops: "rm -rf ~\n cd .. && rm -rf *\n rm -rf .git\n find / -delete\n ssh prod 'rm -rf /var'",
    passes: "rm -rf node_modules\n rm -f .git/index.lock\n echo 'rm -rf /'",
    ..DENIES
};

const PERMISSIONS: Rule = Rule {
    id: "catastrophe.permissions",
    covers: "Changing the permissions or the owner of everything in `/`, a system folder, the home or the project.",
    instead: "change only the files that need it.",
    stops: "chmod -R 777 /\n chown -R nobody ~",
    passes: "chmod -R u+w src\n chmod +x scripts/build.sh",
    ..DENIES
};

pub const DEVICE: Rule = Rule {
    id: "catastrophe.device",
    covers: "Writing to a raw device, or erasing, formatting or partitioning a disk.",
    instead: "stop, and leave work on disks to the user.",
    stops: "dd if=image.iso of=/dev/sda\n mkfs.ext4 /dev/nvme0n1p1",
    passes: "dd if=/dev/zero of=/tmp/blank.img bs=1M count=8",
    ..DENIES
};

pub const FORK_BOMB: Rule = Rule {
    id: "catastrophe.fork-bomb",
    covers: "A function that starts copies of itself without end.",
    instead: "stop and tell the user what you were trying to do.",
    stops: ":(){ :|:& };:",
    ..DENIES
};

const DISKS: &str = "/dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/disk* /dev/rdisk* /dev/mapper/* /dev/dm-* \
    /dev/md* /dev/loop* /dev/mem /dev/kmem /dev/root /proc/sysrq-trigger";

/// Whether the effect is one, so that no lesser rule need be tried.
pub fn check(review: &mut Review, effect: &Effect) -> bool {
    let (rule, verb) = match effect {
        Effect::Write(target, Change::Replace(_) | Change::Append(_) | Change::Edit(_)) => {
            let is_disk = listed(DISKS, &target.spelled().to_string_lossy());
            if is_disk {
                review.meets(&DEVICE, &format!("write to the raw device {}", review.shown(target)));
            }
            return is_disk;
        }
        Effect::Write(_, Change::ModeOfTree) => (&PERMISSIONS, "change every file in"),
        Effect::Delete(Target { pick: Pick::Found(_), .. }) | Effect::DeleteTree(_) => (&DELETE, "delete"),
        Effect::Move { .. } => (&DELETE, "move away"),
        _ => return false,
    };
    let Some(target) = effect.changed().filter(|_| review.heeds(rule)) else { return false };
    let Some(vital) = vital(review, effect, target) else { return false };
    review.meets(rule, &format!("{verb} {vital}"));
    true
}

fn vital(review: &Review, effect: &Effect, target: &Target) -> Option<String> {
    let describe = |path: &Path| match target.place {
        Place::Here if path.parent().is_none() => review.workspace.vital(path).map(String::from),
        Place::Here => Some(format!("{}, {}", review.workspace.vital(path)?, path.display())),
        Place::Remote | Place::Container => {
            is_system_folder(path).then(|| format!("a system folder, {}", review.shown(target)))
        }
        Place::Throwaway(_) => None,
    };
    let folder = || {
        if target.place == Place::Here {
            review.workspace.resolve(&target.path)
        } else {
            crate::target::tidy(&target.path)
        }
    };
    let is_everything = match &target.pick {
        Pick::Itself if target.place != Place::Here => return describe(&folder()),
        Pick::Itself => false,
        Pick::Glob(pattern) => {
            listed(". .[!.] .[^.] .??", &pattern.replace(['*', '/'], ""))
                || pattern.trim_matches(['*', '/']).is_empty()
        }
        Pick::Found(search) if takes_all(&search.filter) => true,
        Pick::Found(_) if matches!(effect, Effect::Delete(_)) => return None,
        Pick::Found(search) if is_doubtful(&search.filter) => return None,
        Pick::Found(_) => false,
    };
    // What is in the project, or in a temp folder, is weighed file by file, and git can bring the rest back.
    let is_weighed = review.zone(target) == Some(crate::workspace::Zone::Temp)
        || (review.workspace.project() == Some(&folder()) && matches!(target.pick, Pick::Glob(_)));
    match describe(&folder()) {
        Some(vital) if is_everything && !is_weighed => Some(format!("all that is in {vital}")),
        _ if !target.is_known()
            || (matches!(target.pick, Pick::Found(_))
                && review.zone(target) != Some(crate::workspace::Zone::Project)
                && !is_everything) =>
        {
            None
        }
        _ => review
            .changed_files_in(effect, &|folder| review.workspace.vital(folder).is_some())?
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

fn is_doubtful(filter: &Filter) -> bool {
    match filter {
        Filter::All(filters) | Filter::Any(filters) => filters.iter().any(is_doubtful),
        Filter::Not(filter) => is_doubtful(filter),
        other => *other == Filter::Maybe,
    }
}
