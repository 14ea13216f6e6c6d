//! Running commands on other machines, and copying to them.

use super::files::contents_of_folder;
use super::{Run, Transfer};
use crate::plumbing::Names;
use crate::programs::old::{Options, Program, program};
use crate::vocabulary::{Change, Effect, Pick, Place, Target, Value};

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] =
    &[program("ssh mosh autossh", ssh), program("rsync scp", sync), program("adb", adb)];

/// Where a login on another machine starts, as far as it matters: in a home.
const REMOTE_HOME: &str = "/root";

fn ssh(run: &mut Run) {
    let options = Options::leading(run.args, "b B c D e E F i I J l L m o O p P Q R S w W", 1);
    run.unknown_unless(
        options.only("i l p q t T n v x 4 6 C o")
            && !options.values("o").any(|option| option.text.to_lowercase().contains("command")),
    );
    let command = options.from(1);
    if !run.input.sources.is_empty() && !command.is_empty() {
        run.send(run.input);
    }
    on_remote(run, if command.is_empty() { run.input.clone() } else { Value::joined(command, " ") });
}

fn adb(run: &mut Run) {
    let options = Options::leading(run.args, "s t H P", 1);
    run.unknown_unless(Names("devices version shell").has(options.word(0)));
    if options.word(0) == "shell" {
        on_remote(run, Value::joined(options.from(1), " "));
    }
}

pub fn on_remote(run: &mut Run, code: Value) {
    let nested = run.runs_shell(code);
    (nested.place, nested.folder) = (Some(Place::Remote), Some(REMOTE_HOME.into()));
}

/// The files that `host:path` names.
fn remote(operand: &Value) -> Option<Target> {
    let (host, path) = operand.text.split_once(':')?;
    let path = path.strip_prefix('~').map_or(path, |rest| rest.trim_start_matches('/'));
    (!host.contains('/')).then(|| operand.with_text(path).target(REMOTE_HOME, &Place::Remote))
}

fn sync(run: &mut Run) {
    let is_rsync = run.name == "rsync";
    let valued = if is_rsync {
        "e f B T exclude include filter rsh exclude-from files-from"
    } else {
        "c F i J l o P S"
    };
    let options = Options::parse(run.args, valued);
    let Some((to, sources)) = options.operands.split_last() else { return };
    if is_rsync && (options.has("n dry-run list-only") || sources.is_empty()) {
        return run.unknown_unless(!options.has("e rsh log-file *-batch"));
    }
    let destination = remote(to).unwrap_or_else(|| run.target(to));
    for source in sources {
        let contents_meant =
            is_rsync && (source.text.ends_with('/') || source.text.ends_with("/.") || source.text == ".");
        let from = remote(source).unwrap_or_else(|| run.target(source));
        let mirrored = if contents_meant { destination.clone() } else { from.inside(&destination) };
        if options.has("del delete*") && !source.is_glob {
            let all = if mirrored.pick == Pick::Itself {
                mirrored.picking(Pick::Glob("**".into()))
            } else {
                mirrored.clone()
            };
            run.effects.push(Effect::DeleteTree(all));
        }
        if destination.place != Place::Here {
            run.send_file(source);
        } else if from.place != Place::Here {
            run.unknown_unless(!options.has("remove-source-files"));
            let to = if run.is_folder(to) { mirrored } else { destination.clone() };
            run.effects.push(Effect::Write(to, Change::Replace(run.world.contents(&from))));
        } else {
            let how = Transfer {
                moves: options.has("remove-source-files"),
                into_folder: sources.len() > 1 || run.is_folder(to) || run.is_folder(source),
                keeps_existing: options.has("b backup ignore-existing"),
            };
            run.transfer(&contents_of_folder(source, contents_meant), &destination, how);
        }
    }
}
