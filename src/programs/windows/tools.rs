//! The programs that come with Windows and with Git Bash, for processes, disks, permissions and text.

use super::{Switches, is_from_listing, kill, matching, value_after, wildcards};
use crate::plumbing::Names;
use crate::programs::Run;
use crate::programs::options::{Options, switch, valued};
use crate::programs::table::Does::{Reads, Then};
use crate::programs::table::{Program, bare, gnu};
use crate::shell::command_line;
use crate::vocabulary::{Change, Filter, Hazard, Search, Source, Value};

const DISRUPTS: &str = "take down or remove a part of this machine's set-up";

pub const PROGRAMS: &[Program] = &[
    bare("tasklist systeminfo chcp fc getmac driverquery", "a", "nothing").does(Reads),
    bare("taskkill", "//F //IM a.exe", "KillByName").does(Then(|run, _| {
        let id = value_after(run.args, "pid");
        kill(run, id.is_none_or(is_from_listing) || value_after(run.args, "im").is_some());
    })),
    bare("forfiles", "/m a /c 'unlink @path'", "delete . (what a search finds)").does(Then(forfiles)),
    bare("findstr", "/i /c:x a", "read a; show what is in a").does(Then(findstr)),
    gnu("cygpath wslpath", "-u a | xargs touch", "create a")
        .takes(&[switch("-a -u -w -m -d -l -s --absolute --unix --windows --mixed"), valued("-t --type")])
        .does(Then(|run, options| {
            // Every spelling of a path names the same files, so it need not change.
            if let [path] = options.operands.as_slice() {
                run.output = path.clone();
            }
        })),
    bare("icacls cacls takeown attrib", "a /t /s /r", "change who may use a").does(Then(permissions)),
    bare("format format.com", "D: /q", "WriteDevice").does(Then(|run, _| {
        let is_drive = |operand: &Value| operand.text.trim_end_matches('\\').ends_with(':');
        if run.args.iter().any(is_drive) {
            run.hazard(Hazard::WriteDevice, "erase a disk")
        } else {
            run.unknown()
        }
    })),
    bare("diskpart", "<<< clean", "WriteDevice").does(Then(diskpart)),
    bare("vssadmin wbadmin", "delete shadows", "DestroyVolume").does(Then(|run, _| {
        match Switches::of(run.args).verb().as_str() {
            "list" | "get" => {}
            "delete" | "resize" => {
                run.hazard(Hazard::DestroyVolume, "delete the machine's restore points or backups")
            }
            _ => run.unknown(),
        }
    })),
    bare("schtasks bcdedit", "/delete a", "DestroySystem").does(Then(|run, _| {
        let switches = Switches::of(run.args);
        if switches.has("delete deletevalue") {
            run.hazard(Hazard::DestroySystem, DISRUPTS);
        } else {
            run.unknown_unless(switches.has("query enum") || run.args.is_empty());
        }
    })),
    bare("sc net", "stop a", "DestroySystem").does(Then(|run, _| {
        let switches = Switches::of(run.args);
        if Names("stop delete").has(&switches.verb()) || (switches.verb() == "user" && switches.has("delete"))
        {
            run.hazard(Hazard::DestroySystem, DISRUPTS);
        } else {
            run.unknown_unless(Names("query* qc view").has(&switches.verb()));
        }
    })),
    bare("wmic", "process where name=a delete", "KillByName").does(Then(|run, _| {
        let words = Value::joined(run.args, " ").text.to_lowercase();
        match words.split(' ').find(|word| {
            Names("delete terminate call set create").has(word) && !words.contains("call terminate")
        }) {
            _ if words.starts_with("shadowcopy delete") => {
                run.hazard(Hazard::DestroyVolume, "delete the machine's restore points")
            }
            _ if words.starts_with("process")
                && (words.contains("delete") || words.contains("terminate")) =>
            {
                kill(run, !words.contains("processid"))
            }
            changes => run.unknown_unless(changes.is_none()),
        }
    })),
    bare("ipconfig", "/all", "nothing")
        .does(Then(|run, _| run.unknown_unless(Switches::of(run.args).given.iter().all(|it| it == "all")))),
];

/// Runs a command for each file that it finds, with the file in place of `@path` and its kin.
fn forfiles(run: &mut Run, _: &Options) {
    let Some(command) = value_after(run.args, "c") else { return };
    let switches = Switches::of(run.args);
    let mut filters = Vec::from_iter(value_after(run.args, "m").map(matching));
    filters.extend(switches.has("d").then_some(Filter::Maybe));
    let search = Search {
        depths: 1..=if switches.has("s") { usize::MAX } else { 1 },
        ..Search::new(".", Filter::All(filters))
    };
    let folder = run.target(value_after(run.args, "p").unwrap_or(&".".into()));
    let found = Value::of(Source::Names(folder.searched(search)));
    let word = |word: String| {
        if Names("@path @file @relpath").has(&word.to_lowercase()) { found.clone() } else { word.into() }
    };
    run.runs(&Vec::from_iter(command_line::split(&command.text).into_iter().map(word)));
}

/// Searches as grep would. Spaces part the patterns, unless they follow `/c:`.
fn findstr(run: &mut Run, _: &Options) {
    let switches = Switches::of(run.args);
    let mut files = switches.operands.as_slice();
    let mut patterns =
        Vec::from_iter(switches.given.iter().filter_map(|it| it.strip_prefix("c:")).map(Value::from));
    if patterns.is_empty() {
        patterns.extend(files.split_off_first().map(|words| words.with_text(&words.text.replace(' ', "|"))));
    }
    let options = [("m", "-l"), ("v", "-v")].into_iter().filter(|(name, _)| switches.has(name));
    let mut args = Vec::from_iter(options.map(|(_, option)| Value::from(option)));
    args.extend(patterns.into_iter().flat_map(|pattern| ["-e".into(), pattern]));
    args.push("--".into());
    args.extend(files.iter().flat_map(|file| wildcards(run, file)));
    run.acts_as("grep", &args);
}

fn permissions(run: &mut Run, _: &Options) {
    let switches = Switches::of(run.args);
    let is_attribute = |word: &&Value| word.text.len() == 2 && word.text.starts_with(['+', '-']);
    let only_shows = match run.name {
        "attrib" => !switches.operands.iter().any(|it| is_attribute(&it)) && !switches.has("r"),
        _ => switches.given.iter().all(|it| Names("t c l q verify findsid").has(it)),
    };
    let of_tree = switches.has(match run.name {
        "takeown" => "r",
        "attrib" => "s",
        _ => "t",
    });
    if let Some(path) = switches.operands.iter().find(|it| !is_attribute(it)).filter(|_| !only_shows) {
        let is_glob = path.text.contains(['*', '?']);
        run.write(&Value { is_glob, ..path.clone() }, Change::Mode { of_tree, executable: None });
    }
}

fn diskpart(run: &mut Run, _: &Options) {
    let script = value_after(run.args, "s").map_or(run.input.clone(), |file| run.read(file));
    let script = run.text(&script).to_lowercase();
    let only_looks = |line: &str| {
        line.split_whitespace().next().is_none_or(|verb| Names("list select sel detail rem exit").has(verb))
    };
    if !script.lines().all(only_looks) {
        run.hazard(Hazard::WriteDevice, "erase a disk, or change its partitions");
    }
}
