//! Jujutsu. Each of its commands first records the working copy, and `jj undo` takes any of them back. So only what
//! reaches a remote, or erases that record, is a hazard.

use super::Run;
use super::options::{Means, Opt, Options, switch, valued};
use super::table::Condition::{With, WithValue};
use super::table::Does::{Changes, Reads, Risks, Then, Wraps};
use super::table::{HELP, Program, on, program};
use crate::vocabulary::{Hazard, Value};

const REVISION: Opt = valued("-r -T --revision --revisions --template");
const SENDS: &str = "send commits to a remote";
const FORGETS: &str = "erase the record from which jj recovers earlier states";

pub const PROGRAMS: &[Program] = &[program("jj", "-R a git push --deleted", "DeleteRemote")
    .takes(&[
        HELP,
        REVISION,
        valued("-R --repository").means(Means::Folder),
        valued("-m --message --at-operation --at-op --color"),
        // A setting or a tool can be any program.
        valued("--config --config-file --config-toml --tool").means(Means::Change),
        switch("--debug --ignore-immutable --ignore-working-copy --no-pager --quiet"),
    ])
    .rows(&[
        on("git push", Risks(Hazard::DeleteRemote, "delete branches on the remote"))
            .when(&[With(switch("--deleted"))]),
        on("git push", Risks(Hazard::Push, SENDS))
            .takes(&[valued("-b -c --bookmark --change --named --remote")]),
        on("gerrit upload", Risks(Hazard::Push, SENDS)),
        on("op|operation abandon", Risks(Hazard::DestroyHistory, FORGETS)),
        on("util gc", Risks(Hazard::DestroyHistory, FORGETS)).when(&[WithValue(valued("--expire"), "now")]),
        on("util exec", Wraps(runs_command)),
        on("run", Wraps(runs_command)),
        on("file show|annotate", Then(shows_files)),
        on("log|show|diff|interdiff|status|st|evolog|evolution-log|obslog|root|version|help", Reads).takes(
            &[
                valued("-f -n -t --from --limit --to --context"),
                switch("-G -p -s --git --patch --stat --summary"),
            ],
        ),
        on("op|operation log|show|diff", Reads).takes(&[valued("-n --limit")]),
        on("bookmark|b|tag|file|sparse|workspace|config list|l", Reads),
        on("config get|g|path|p", Reads),
        on("file search", Reads),
        on("git|workspace root", Reads),
        on("git remote list", Reads),
        on("$", Reads),
    ])
    .does(Changes)];

fn runs_command(run: &mut Run, options: &Options) {
    run.unknown();
    run.runs(&options.operands);
}

fn shows_files(run: &mut Run, options: &Options) {
    let files = Vec::from_iter(options.operands.iter().map(|file| run.read_committed(file)));
    run.output = Value::mixed(&files);
}
