//! Running commands on other machines, and copying to them.

use super::archives::{is_whole, skips_folders};
use super::files::{BACKUP, contents_of_folder, with_folders_of};
use super::options::{Means, Opt, Options, switch, valued};
use super::table::Condition::Without;
use super::table::Does::{self, Reads, Risks, Then, Wraps};
use super::table::{Program, on, program};
use super::{Run, Transfer};
use crate::vocabulary::{Change, Effect, Hazard, Pick, Place, Target, Value};

/// The option by which a tool that logs in somewhere is given the code to run there.
pub const REMOTE_CODE: Opt = valued("-c -C --command");
const SETTING: Opt = valued("-o");
const DELETE: Opt = switch("--del --delete --delete-*");
const MOVE: Opt = switch("--remove-source-files");
const KEEP: Opt = switch("--ignore-existing");
const WITH_PATH: Opt = switch("-R --relative");
const TREE: Opt = switch("-a -r --archive --recursive");
const LEFT_OUT: Opt = valued(
    "-f --exclude --filter --exclude-from --files-from --only-write-batch --compare-dest --max-size --min-size",
);
const UNINSTALLS_APP: Does = Risks(Hazard::DestroyResource, "remove an app's data from the device");

pub const PROGRAMS: &[Program] = &[
    program("ssh mosh autossh", "-p 22 a rm b", "delete /root/b on another machine")
        .takes(&[
            SETTING,
            valued("-i -l -p"),
            switch("-q -t -T -n -v -x -4 -6 -C"),
            valued("-b -B -c -D -e -E -F -I -J -L -m -O -P -Q -R -S -w -W").means(Means::Change),
            switch("-a -A -f -g -k -K -N -s -X -Y").means(Means::Change),
        ])
        .rows(&[on("*", Wraps(ssh))]),
    program("rsync", "a h:/b --chmod 600", "read a; send what is in a; write /b on another machine")
        .takes(&[
            DELETE,
            MOVE,
            KEEP,
            BACKUP,
            WITH_PATH,
            TREE,
            switch("-n --dry-run --list-only").means(Means::DryRun),
            switch("-c -g -h -i -l -m -o -p -q -t -u -v -x -z -A -D -E -H -L -P -S -W -X --verbose --quiet"),
            switch("--compress --progress --partial --checksum --update --stats --itemize-changes"),
            switch("--human-readable --inplace --links --copy-links --mkpath --numeric-ids --perms --times"),
            switch("--acls --group --hard-links --owner --prune-empty-dirs --sparse --whole-file --xattrs"),
            LEFT_OUT,
            valued("-B -T --include --include-from --chmod"),
            valued("--chown --bwlimit --timeout --port --link-dest --backup-dir --suffix --info"),
            valued("-e --rsh --rsync-path --log-file --write-batch").means(Means::Change),
        ])
        .does(Then(sync)),
    program("scp", "-P 22 h:/a b", "write b")
        .takes(&[
            TREE,
            valued("-c -F -i -J -l -o -P"),
            valued("-D -S").means(Means::Change),
            switch("-B -C -O -p -q -v"),
        ])
        .does(Then(sync)),
    program("adb", "-s a uninstall b", "DestroyResource")
        .leading(&[valued("-s -t -H -P -L"), switch("-a -d -e")])
        .rows(&[
            on("shell|exec-out", Wraps(|run, options| on_remote(run, Value::joined(&options.operands, " "))))
                .takes(&[switch("-n -t -T -x")]),
            on("uninstall", UNINSTALLS_APP).when(&[Without(switch("-k"))]),
            on("devices|version", Reads),
        ]),
    // Android's package manager, as `adb shell` runs it.
    program("pm", "clear a", "DestroyResource").rows(&[
        on("uninstall|clear", UNINSTALLS_APP).when(&[Without(switch("-k --cache-only"))]),
        on("list|path", Reads),
    ]),
];

/// Where a login on another machine starts, as far as it matters: in a home.
const REMOTE_HOME: &str = "/root";

fn ssh(run: &mut Run, options: &Options) {
    let runs_here = options.values(SETTING).any(|setting| setting.text.to_lowercase().contains("command"));
    run.unknown_unless(options.are_all_listed() && !runs_here);
    let command = &options.operands;
    if !run.input.sources.is_empty() && !command.is_empty() {
        run.send(run.input);
    }
    on_remote(run, if command.is_empty() { run.input.clone() } else { Value::joined(command, " ") });
}

pub fn remote_option(run: &mut Run, options: &Options) {
    run.unknown();
    options.values(REMOTE_CODE).for_each(|code| on_remote(run, code.clone()));
    if let Some(dashes) = options.dashes {
        on_remote(run, Value::joined(options.operands_from(dashes), " "));
    }
}

pub fn on_remote(run: &mut Run, code: Value) {
    let nested = run.runs_shell(code);
    nested.place = Some(Place::Remote);
    nested.folder = Some(REMOTE_HOME.into());
}

/// The files that `host:path` names.
fn remote_target(operand: &Value) -> Option<Target> {
    let (host, path) = operand.text.split_once(':')?;
    let path = path.strip_prefix('~').map_or(path, |rest| rest.trim_start_matches('/'));
    // One letter is a drive, as in `C:\Users`.
    let is_drive =
        host.len() == 1 && operand.text[2..].starts_with('\\') || (cfg!(windows) && host.len() == 1);
    (!host.contains('/') && !is_drive).then(|| operand.with_text(path).target(REMOTE_HOME, &Place::Remote))
}

fn sync(run: &mut Run, options: &Options) {
    let is_rsync = run.name == "rsync";
    let Some((to, sources)) = options.operands.split_last().filter(|_| !options.any_means(Means::DryRun))
    else {
        return;
    };
    let keeps_existing = options.has(KEEP) || options.has(BACKUP);
    for source in sources {
        let keeps_path = options.has(WITH_PATH) && remote_target(source).or(remote_target(to)).is_none();
        // `rsync -R src/./app/a.py backup` makes only the folders after the `/./`, so `backup/app`.
        let kept_path = source.with_text(source.text.rsplit("/./").next().unwrap_or_default());
        let to = &if keeps_path { with_folders_of(&kept_path, to) } else { to.clone() };
        let destination = remote_target(to).unwrap_or_else(|| run.target(to));
        let contents_meant =
            is_rsync && (source.text.ends_with('/') || source.text.ends_with("/.") || source.text == ".");
        let from = remote_target(source).unwrap_or_else(|| run.target(source));
        let mirrored = if contents_meant { destination.clone() } else { from.inside(&destination) };
        if options.has(DELETE) && !source.is_glob {
            let all = if mirrored.pick == Pick::Itself {
                mirrored.picking(Pick::Glob("**".into()))
            } else {
                mirrored.clone()
            };
            run.effects.push(Effect::DeleteTree(all));
        }
        if destination.place != Place::Here {
            run.send_file(source);
            let into_folder = sources.len() > 1 || to.text.ends_with(['/', ':', '~', '.']);
            let write = if keeps_existing { Change::Create } else { Change::Replace };
            let to = if into_folder { mirrored } else { destination.clone() };
            run.effects.push(Effect::Write(to, write(run.world.contents(&from))));
        } else if from.place != Place::Here {
            run.unknown_unless(!options.has(MOVE));
            let to = if run.is_folder(to) { mirrored } else { destination.clone() };
            run.effects.push(Effect::Write(to, Change::Replace(run.world.contents(&from))));
        } else {
            let how = Transfer {
                moves: options.has(MOVE),
                into_folder: keeps_path || sources.len() > 1 || run.is_folder(to) || run.is_folder(source),
                keeps_existing,
            };
            // The glob that stands for the contents leaves out hidden files. `--exclude .env` spares some.
            if contents_meant && !how.keeps_existing && is_whole(options.values(LEFT_OUT)) {
                run.merge_folder(source, &destination);
            }
            run.transfer(&contents_of_folder(source, contents_meant), &destination, how);
            run.is_ambiguous |=
                !is_whole(options.values(LEFT_OUT)) || skips_folders(run, sources, options.has(TREE));
        }
    }
}
