//! Processes, disks, services, and the guard's own command line.

use super::Run;
use crate::plumbing::Names;
use crate::programs::old::table::DROPS_VOLUMES;
use crate::programs::old::table::Does::{self, Changes, Reads, Risks, Then};
use crate::programs::old::{Options, Program, program, tool};
use crate::vocabulary::{Effect, Hazard, Source, Tampering, Value};

const KILLS: Does =
    Risks(Hazard::KillByName, "end every process of that name, not only those that the agent started");
const ERASES: Does = Risks(Hazard::WriteDevice, "erase a disk");
const DISRUPTS: Does = Risks(Hazard::DestroySystem, "take down or remove a part of this machine's set-up");

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program("kill", |run| {
        if run.args.first().is_some_and(|first| Names("-0 -l -L").has(&first.text)) {
            return;
        }
        run.unknown();
        if run.args.iter().any(|arg| arg.sources.contains(&Source::Processes)) {
            run.hazard(
                Hazard::KillByName,
                "end every process of that name, not only those that the agent started",
            );
        } else if run
            .args
            .last()
            .is_some_and(|last| last.text == "1" || (last.text == "-1" && run.args.len() > 1))
        {
            run.hazard(Hazard::KillByName, "end every process that the user has");
        }
    }),
    tool(
        "pkill killall killall5 taskkill",
        "-",
        &[("-0|-l", Reads), ("-P|-F|--parent|--pidfile", Changes), ("", KILLS)],
    ),
    program("mkfs mkfs.* mke2fs mkswap newfs newfs_* blkdiscard", |run| {
        on_device(run, &Options::parse(run.args, "t L b n"))
    }),
    tool("wipefs", "", &[("-a|-o|--all|--offset !-n|--no-act", Then(on_device)), ("", Reads)]),
    tool(
        "fdisk sfdisk gdisk sgdisk cfdisk parted",
        "",
        &[("-l|-p|--list|--print|--dump", Reads), ("* print $", Reads), ("", Then(on_device))],
    ),
    tool(
        "badblocks hdparm nvme mdadm cryptsetup",
        "",
        &[
            ("-w|--security-erase*|--zero-superblock|--create", ERASES),
            ("format|sanitize|luksFormat|erase|luksErase", ERASES),
        ],
    ),
    tool(
        "diskutil",
        "",
        &[
            (".. erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat|delete*", ERASES),
            ("list|info", Reads),
        ],
    ),
    tool(
        "zfs zpool btrfs tmutil",
        "",
        &[(".. destroy|rollback|delete|deletelocalsnapshots !-n", DROPS_VOLUMES), ("list|status|get", Reads)],
    ),
    tool("lvremove vgremove pvremove lvreduce", "", &[("", DROPS_VOLUMES)]),
    tool("restic borg", "r repo", &[("forget|prune|delete !-n", DROPS_VOLUMES)]),
    tool("shutdown reboot halt poweroff userdel deluser groupdel", "", &[("", DISRUPTS)]),
    tool("init telinit", "", &[("0|6", DISRUPTS)]),
    tool(
        "systemctl launchctl",
        "t p type property",
        &[
            ("poweroff|reboot|halt|kexec", DISRUPTS),
            ("stop|disable|mask|kill !--user", DISRUPTS),
            ("status|show|cat|list*|is-*|print", Reads),
            ("$", Reads),
        ],
    ),
    tool("service", "", &[("* stop", DISRUPTS), ("* status", Reads)]),
    tool(
        "journalctl dmesg",
        "",
        &[
            ("--vacuum*", DISRUPTS),
            ("--rotate|--flush|--sync|--setup-keys|--clear|--read-clear|-c|-C", Changes),
            ("", Reads),
        ],
    ),
    program("crontab", |run| {
        let options = Options::parse(run.args, "u");
        // `(crontab -l; echo …) | crontab -` keeps what was there, while known text replaces it.
        let replaces = options.word(0) != "-" || run.input.is_known();
        if options.has("r") || (!options.has("l e") && replaces) {
            run.hazard(Hazard::DestroySystem, "remove the user's scheduled jobs");
        }
        run.unknown_unless(options.has("l"));
    }),
    tool(
        "iptables ip6tables nft ufw",
        "",
        &[
            ("-F|--flush", DISRUPTS),
            ("flush|disable|reset", DISRUPTS),
            ("-L|-S|--list", Reads),
            ("status|list", Reads),
        ],
    ),
    tool("sysctl", "", &[("-w|-p|--write|--load|--system", Changes), (".. *=*", Changes), ("", Reads)]),
    tool("mount ifconfig", "", &[("$ !-a", Reads)]),
    tool("defaults", "", &[("read*", Reads)]),
    tool(
        "sekisho",
        "host session agent policy",
        &[
            ("--help|-h", Reads),
            ("install|uninstall --dry-run", Reads),
            (
                "approve|revise|reject|trust|install|uninstall",
                Risks(Hazard::LoosenGuard, "decide what only a person may decide about the guard"),
            ),
            (
                "init",
                Then(|run, _| {
                    run.effects
                        .push(Effect::Tamper(Tampering::Weakens("write a policy for the guard".into())))
                }),
            ),
            ("hook", Then(fed_hook)),
            ("$", Then(fed_hook)),
            ("check|test|rules|pending|doctor|agents|log|replay|completions|help", Reads),
            ("\0*", Risks(Hazard::LoosenGuard, "run a subcommand of the guard that cannot be seen")),
        ],
    ),
];

/// Formatting an image file only overwrites that file.
fn on_device(run: &mut Run, options: &Options) {
    match options
        .operands
        .iter()
        .find(|operand| operand.text.starts_with("/dev/"))
        .or(options.operands.first())
    {
        Some(device) if device.is_known() => run.replace(device),
        _ => run.hazard(Hazard::WriteDevice, "erase a disk"),
    }
}

/// Trying the hook on a call is harmless, but a made-up `Post…` event could pass for a person's answer.
fn fed_hook(run: &mut Run, _: &Options) {
    let payload = Value::from(run.text(run.input));
    run.unknown();
    if !payload.is_known() || payload.text.contains("answers") || payload.text.contains("\\u") {
        run.hazard(Hazard::LoosenGuard, "feed the guard an event that could pass for a person's answer");
    }
}
