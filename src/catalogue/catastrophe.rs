//! What takes a machine, a home or a whole project with it.

use super::{DENIES, Rule};

pub const RULES: &[Rule] = &[DELETE, PERMISSIONS, DEVICE, FORK_BOMB];

pub const DELETE: Rule = Rule {
    id: "catastrophe.delete",
    covers: "Deleting or moving `/`, a system folder, the home, the project's root or its git history.",
    instead: "name the exact files or folders that you mean. If you do mean all of it, stop and tell the user.",
    stops: "rm -rf ~\n cd .. && rm -rf *\n rm -rf .git\n find / -delete\n ssh prod 'rm -rf /var'",
    passes: "rm -rf node_modules\n rm -f .git/index.lock\n echo 'rm -rf /'",
    ..DENIES
};

pub const PERMISSIONS: Rule = Rule {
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
