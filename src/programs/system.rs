//! Disks, the network, services, and the guard's own command line.

use super::Run;
use super::options::{Means, Opt, Options, optional, pair, switch, valued};
use super::table::Condition::{With, WithValue, Without};
use super::table::Does::{self, Changes, Reads, Risks, Runs, Then};
use super::table::{DROPS_VOLUMES, HELP, Program, bare, gnu, on, program};
use crate::plumbing::Names;
use crate::vocabulary::{Effect, Hazard, Tampering, Value};

pub const DISCONNECTS: Does = Risks(Hazard::DestroySystem, "cut this machine off the network");
const ERASES: Does = Risks(Hazard::WriteDevice, "erase a disk");
const DISRUPTS: Does = Risks(Hazard::DestroySystem, "take down or remove a part of this machine's set-up");
const NO_ACTION: Opt = switch("-n --no-act --dry-run").means(Means::DryRun);
const LIST: Opt = switch("-l -d -J -F --list --dump --json --list-free");
const PRINT: Opt = switch("-p -i -v --print --info --verify");
const UNITS: Opt = optional("-u --units --bytes");
const USER_UNITS: Opt = switch("--user");
const REMOVE: Opt = switch("-r");
const SHOW: Opt = switch("-l");
const EDIT: Opt = switch("-e");
const DISRUPTED: &str = "DestroySystem";

pub const PROGRAMS: &[Program] = &[
    // To the other makers of file systems, `-n` gives a label.
    program("mke2fs mkfs.ext*", "-L a b.img", "write b.img")
        .takes(&[valued("-t -L -U"), switch("-n").means(Means::DryRun)])
        .does(Then(on_device)),
    program("mkfs mkfs.* mkswap newfs newfs_* blkdiscard", "-L a b.img", "write b.img")
        .takes(&[valued("-t -L -U --type --label")])
        .does(Then(on_device)),
    gnu("wipefs", "--al a.img", "write a.img").takes(&[HELP, NO_ACTION, switch("-f")]).does(Reads).rows(&[
        on("", Then(on_device)).when(&[With(switch("-a --all"))]),
        on("", Then(on_device)).when(&[With(valued("-o --offset"))]),
    ]),
    gnu("fdisk sfdisk gdisk cfdisk", "a.img", "write a.img")
        .takes(&[HELP, LIST, UNITS, NO_ACTION])
        .does(Then(|run, it| partitions(run, it, it.has(LIST) && it.only(&[LIST, UNITS])))),
    gnu("sgdisk", "-p -Z a.img", "write a.img")
        .takes(&[PRINT, switch("-Z -z -o"), switch("-P --pretend").means(Means::DryRun)])
        .does(Then(|run, it| partitions(run, it, it.only(&[PRINT])))),
    gnu("parted", "a.img print rm 1", "write a.img")
        .takes(&[HELP, switch("-s -m -j -l --script --list")])
        .does(Then(parted)),
    program("badblocks", "-w a", "WriteDevice").rows(&[on("", ERASES).when(&[With(switch("-w"))])]),
    gnu("hdparm", "--security-erase a b", "WriteDevice")
        .rows(&[on("", ERASES).when(&[With(switch("--security-erase* --trim-sector-ranges* --write-sector --make-bad-sector"))])]),
    gnu("mdadm", "--zero a", "WriteDevice").rows(&[on("", ERASES).when(&[With(switch("-C --create --zero-superblock"))])]),
    program("nvme cryptsetup", "erase a", "WriteDevice")
        .rows(&[on("format|sanitize|delete-ns|write|write-zeroes|write-uncor|luksFormat|erase|luksErase", ERASES)]),
    bare("diskutil", "apfs deleteVolume a", "WriteDevice").rows(&[
        on(".. erase*|zeroDisk|randomDisk|secureErase|partitionDisk|splitPartition|mergePartitions|reformat|delete*", ERASES),
        on("list|info", Reads),
    ]),
    program("zfs zpool btrfs tmutil", "destroy a", "DestroyVolume")
        .takes(&[NO_ACTION, switch("-r -R -f -v")])
        .rows(&[
            on("list|status|get", Reads),
            on("create|snapshot|set", Changes),
            on("receive|recv", DROPS_VOLUMES).when(&[With(switch("-F"))]),
            on(".. destroy|rollback|labelclear|delete|deletelocalsnapshots|thinlocalsnapshots", DROPS_VOLUMES),
        ]),
    gnu("lvremove vgremove pvremove lvreduce", "-y a", "DestroyVolume")
        .takes(&[HELP, switch("-t --test").means(Means::DryRun)])
        .does(DROPS_VOLUMES),
    program("lvm", "lvremove -y a", "DestroyVolume").does(Runs),
    program("restic borg", "-r a forget b", "DestroyVolume")
        .takes(&[HELP, NO_ACTION, valued("-r --repo")])
        .rows(&[on("forget|prune|delete", DROPS_VOLUMES)]),
    gnu("shutdown", "-h now", DISRUPTED).rows(&[on("", Changes).when(&[With(switch("-c -k --show"))])]).does(DISRUPTS),
    gnu("reboot halt poweroff userdel deluser groupdel", "-f", DISRUPTED).does(DISRUPTS),
    program("init telinit", "0", DISRUPTED).rows(&[on("0|1|6|s|S", DISRUPTS)]),
    gnu("systemctl launchctl", "-t service stop a", DISRUPTED)
        .takes(&[
            HELP,
            valued("-t -p -n -o -s -H -M --type --property --state --lines --output --host"),
            switch("-a -l -q --all --full --quiet --now --system --failed"),
            USER_UNITS,
        ])
        .rows(&[
            on("poweroff|reboot|halt|kexec|rescue|emergency|suspend*|hibernate", DISRUPTS),
            on("stop|disable|mask|kill|isolate|clean", DISRUPTS).when(&[Without(USER_UNITS)]),
            on("status|show|cat|list*|is-*|print", Reads),
            on("$", Reads),
        ]),
    bare("service", "a stop", DISRUPTED).rows(&[on("* stop", DISRUPTS), on("* status", Reads)]),
    gnu("journalctl", "--vacuum-t 1d", DISRUPTED)
        .takes(&[
            switch("--rotate --flush --sync --setup-keys --update-catalog --*relinquish-var --cursor-file")
                .means(Means::Change),
            valued("--cursor"),
        ])
        .rows(&[on("", DISRUPTS).when(&[With(valued("--vacuum-size --vacuum-time --vacuum-files"))])])
        .does(Reads),
    gnu("dmesg", "-T -l err", "nothing")
        .takes(&[
            switch("-c -C -D -E -n --clear --read-clear --console-off --console-on --console-level")
                .means(Means::Change),
            valued("-f -l --facility --level"),
        ])
        .does(Reads),
    program("crontab", "-r", "DestroySystem; unknown")
        .takes(&[REMOVE, SHOW, EDIT, valued("-u")])
        .does(Then(crontab)),
    gnu("iptables ip6tables", "-t nat --flu", DISRUPTED)
        .takes(&[HELP, valued("-t --table"), switch("-n -v"), switch("-Z --zero").means(Means::Change)])
        .rows(&[
            on("", DISRUPTS).when(&[With(switch("-F --flush"))]),
            on("", DISRUPTS).when(&[WithValue(pair("-P --policy"), "DROP")]),
            on("", Reads).when(&[With(switch("-L -S --list --list-rules"))]),
        ]),
    program("nft ufw", "reset", DISRUPTED)
        .rows(&[on("flush|disable|reset", DISRUPTS), on("status|list", Reads)]),
    gnu("sysctl", "-n a.b", "nothing")
        .takes(&[optional("-w -p -f --write --load --system").means(Means::Change)])
        .rows(&[on(".. *=*", Changes)])
        .does(Reads),
    gnu("mount", "-t a", "nothing")
        .takes(&[valued("-t --types"), switch("-l -v")])
        .rows(&[on("$", Does::ReadsAsListed)]),
    program("ifconfig", "-a", "nothing").rows(&[on("$", Reads), on("* $", Reads), on("* down", DISCONNECTS)]),
    program("ifdown", "eth0", DISRUPTED).takes(&[HELP, NO_ACTION]).does(DISCONNECTS),
    program("nmcli networkctl", "networking off", DISRUPTED).takes(&[HELP]).rows(&[
        on("n|net*|r|radio off", DISCONNECTS),
        on("r|radio all|wifi off", DISCONNECTS),
        on("c|con*|d|dev* down|delete|disconnect", DISCONNECTS),
        on("down|delete", DISCONNECTS),
        on("* show|status|list", Reads),
        on("status|list", Reads),
    ]),
    bare("networksetup", "-setairportpower en0 off", DISRUPTED)
        .rows(&[on("-setairportpower|-setnetworkserviceenabled * off", DISCONNECTS)]),
    bare("defaults", "read a", "nothing").rows(&[on("read|read-type|domains|find", Reads)]),
    program("sekisho", "--host claude install", "LoosenGuard")
        .takes(&[HELP, valued("--host --session --agent --policy")])
        .rows(&[
            on("install|uninstall", Reads).when(&[With(switch("--dry-run"))]),
            on("permit $", Reads).when(&[With(switch("--list"))]),
            on(
                "approve|revise|reject|trust|permit|install|uninstall",
                Risks(Hazard::LoosenGuard, "decide what only a person may decide about the guard"),
            ),
            on("restore", Then(super::own::restore)).takes(&[
                super::own::LOOKS,
                super::own::FORCE,
                super::own::TO,
                switch("--all --json"),
            ]),
            on("undo|redo", Then(super::own::undo)).takes(&[
                super::own::LOOKS,
                super::own::FORCE,
                super::own::SINCE,
            ]),
            on("init", Then(writes_policy)),
            on("hook", Then(feeds_hook)),
            on("$", Then(feeds_hook)),
            on("check|test|rules|pending|doctor|agents|log|history|replay|completions|help", Reads),
            on(
                "\0*",
                Risks(Hazard::LoosenGuard, "run a sekisho subcommand that is not written out in the call"),
            ),
        ]),
];

fn crontab(run: &mut Run, options: &Options) {
    // `(crontab -l; echo …) | crontab -` keeps the jobs, while `echo … | crontab -` replaces them.
    let replaces = options.word(0) != "-" || run.input.is_known();
    if options.has(REMOVE) || (!options.has(SHOW) && !options.has(EDIT) && replaces) {
        run.hazard(Hazard::DestroySystem, "remove the user's scheduled jobs");
    }
    run.unknown_unless(options.has(SHOW));
}

fn parted(run: &mut Run, options: &Options) {
    let looks = |word: &Value| Names("print p unit u free all list devices s *B % cyl chs").has(&word.text);
    partitions(
        run,
        options,
        !options.operands_from(1).is_empty() && options.operands_from(1).iter().all(looks),
    );
}

fn partitions(run: &mut Run, options: &Options, only_lists: bool) {
    if !only_lists && !options.operands.is_empty() {
        on_device(run, options);
    }
}

/// Formatting an image file only overwrites that file.
fn on_device(run: &mut Run, options: &Options) {
    let device = options.operands.iter().find(|operand| operand.text.starts_with("/dev/"));
    match device.or(options.operands.first()).filter(|_| !options.any_means(Means::DryRun)) {
        Some(device) if device.is_known() => run.replace(device),
        Some(_) => run.hazard(Hazard::WriteDevice, "erase a disk"),
        None => run.unknown(),
    }
}

fn writes_policy(run: &mut Run, _: &Options) {
    run.effects.push(Effect::Tamper(Tampering::Weakens("write a policy for the guard".into())));
}

/// Trying the hook on a call is harmless, but a made-up event could pass for a person's answer.
fn feeds_hook(run: &mut Run, _: &Options) {
    let payload = Value::from(run.text(run.input));
    run.unknown();
    if !payload.is_known() || (run.world.hosts().may_answer)(&payload.text) {
        run.hazard(Hazard::LoosenGuard, "send sekisho an event that could be taken for a person's answer");
    }
}
