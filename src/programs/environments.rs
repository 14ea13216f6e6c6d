//! Programs that run a command in an environment: version managers, loaders of variables, package runners.

use super::Run;
use super::options::{Means, Opt, Options, optional, switch, valued};
use super::table::Condition::With;
use super::table::Does::{self, Changes, Reads, Reveals, RunsInProject, Then, Wraps};
use super::table::{INSTALLS, PUBLISHES, Program, Row, bare, on, program};
use super::toolchains::TASKS;
use super::wrappers::ALSO_DELETES;
use crate::plumbing::Names;
use crate::vocabulary::Value;

/// Runs the command with variables that the call does not name.
pub const LOADS: Does = Wraps(|run, options| loads(run, &options.operands));
const WITH_VERSION: Does = Wraps(|run, options| loads(run, after_version(options)));
const NODE_OF_VERSION: Does =
    Wraps(|run, options| loads(run, &[&["node".into()], after_version(options)].concat()));
const UNINSTALLS: Row = on("uninstall|uni|implode", INSTALLS).takes(&[switch("-n").means(Means::DryRun)]);
const CODE: Opt = valued("-c --command").means(Means::Code);

pub const PROGRAMS: &[Program] = &[
    program("npx bunx pnpx pnx", "-y -w api rm a", ALSO_DELETES)
        .takes(&[
            valued("-c --call").means(Means::Code),
            valued("-p -w --package --workspace --registry --prefix --cache --loglevel"),
            switch("-q -y --yes --no --quiet --silent --bun --offline --prefer-* --workspaces"),
        ])
        .does(RunsInProject),
    program("uvx", "--from x rm a", ALSO_DELETES).takes(super::packages::UV).does(RunsInProject),
    program("direnv", "exec . rm a", ALSO_DELETES).rows(&[on("exec *", LOADS)]),
    program("dotenv dotenvx", "-f x run -- rm a", ALSO_DELETES)
        .takes(&[valued("-e -f -v --env --env-file --file --convention"), switch("-o --overload --override")])
        .rows(&[
            on("get|list|keypair", Reveals),
            on("decrypt|dec", Reveals).when(&[With(switch("--stdout"))]),
            on("$", Reveals).when(&[With(valued("-p"))]),
            on("run", LOADS),
        ])
        .does(LOADS),
    program("env-cmd", "-f x rm a", ALSO_DELETES).takes(&[valued("-e -f -r --file")]).does(LOADS),
    program("foreman honcho nf", "run -e x rm a", ALSO_DELETES).rows(&[on("run", LOADS)]),
    program("asdf pyenv rbenv nodenv goenv jenv phpenv plenv opam stack cabal", "exec rm a", ALSO_DELETES)
        .rows(&[
            on("exec", LOADS),
            UNINSTALLS,
            on("plugin remove", INSTALLS),
            on("upload", PUBLISHES),
            on("list|current|version|versions|which|where|root|prefix", Reads),
        ]),
    program("nvm", "exec 22 rm a", ALSO_DELETES).takes(&[optional("--lts --silent")]).rows(&[
        on("exec", WITH_VERSION),
        on("run", NODE_OF_VERSION),
        UNINSTALLS,
        on("list|ls|ls-remote|current|version|which", Reads),
    ]),
    // Given a version, n replaces the machine's own Node.js with it.
    program("n", "exec 22 rm a", ALSO_DELETES).rows(&[
        on("exec", WITH_VERSION),
        on("run|as|use", NODE_OF_VERSION),
        on("list|ls|lsr|ls-remote|list-remote|which|bin", Reads),
        on("", Changes).when(&[With(switch("-d --download"))]),
        on("install|i|uninstall|latest|current|lts*|stable|auto|engine|1*|2*|v1*|v2*", INSTALLS),
    ]),
    program("fnm volta", "exec --using 22 rm a", ALSO_DELETES)
        .takes(&[valued("--using --node --npm --pnpm --yarn --env")])
        .rows(&[on("exec|run", LOADS), UNINSTALLS, on("list|ls|list-remote|ls-remote|current|which", Reads)]),
    program("rvm", "3.3 do rm a", ALSO_DELETES).rows(&[
        on("* do|exec", LOADS),
        UNINSTALLS,
        on("remove", INSTALLS),
        on("gemset delete|empty", INSTALLS),
        on("list|current", Reads),
    ]),
    program("mise rtx", "x node@22 -- rm a", ALSO_DELETES)
        .takes(&[valued("-C --cd").means(Means::Folder)])
        .rows(&[
            on("exec|x", Then(after_dashes)).takes(&[CODE]),
            on("ls|list|current|which|where|version", Reads),
            on("tasks $", Reads),
            on("use|u|unuse|rm|remove", INSTALLS).when(&[With(switch("-g --global"))]),
            on("prune|self-update", INSTALLS).takes(&[switch("-n").means(Means::DryRun)]),
            UNINSTALLS,
            on("tasks ls|info", Reads),
            on("run|r", TASKS).takes(&[switch("-n").means(Means::DryRun)]),
        ]),
    program("flox", "activate -- rm a", ALSO_DELETES)
        .rows(&[on("activate", Then(after_dashes)).takes(&[CODE])]),
    program("devbox", "run rm a", ALSO_DELETES)
        .rows(&[on("run", RunsInProject), on("global add|rm", INSTALLS)]),
    program("devenv", "shell rm a", ALSO_DELETES).rows(&[on("shell", RunsInProject)]),
    program("envdir", "env rm a", ALSO_DELETES).rows(&[on("*", LOADS)]),
    program("pkgx", "+node rm a", ALSO_DELETES).rows(&[on("+* +*", LOADS), on("+*", LOADS)]).does(LOADS),
    program("nix-shell", "--run 'rm a'", ALSO_DELETES).takes(&[valued("--run --command").means(Means::Code)]),
    bare("nix", "develop .#ci -c rm a", ALSO_DELETES)
        .rows(&[on("run *#* --", Then(from_flake)), on("profile add|install|remove|upgrade", INSTALLS)])
        .does(Then(|run, options| {
            let start = options.operands.iter().position(|word| CODE.spellings.has(&word.text));
            run.runs_in_project(start.map_or(&[], |at| options.operands_from(at + 1)));
        })),
];

fn loads(run: &mut Run, command: &[Value]) {
    run.unknown();
    run.runs(command).loads_variables = true;
}

fn from_flake(run: &mut Run, options: &Options) {
    let package = options.subcommand[1].text.rsplit('#').next().unwrap_or_default();
    run.runs_in_project(&[&[package.into()], options.operands_from(0)].concat());
}

fn after_dashes(run: &mut Run, options: &Options) {
    loads(run, options.after_dashes());
}

/// The command in `nvm exec 22 npm test`. The version may be left out.
fn after_version(options: &Options) -> &[Value] {
    let first = options.word(0).trim_start_matches('v');
    let is_version = first.starts_with(|start: char| start.is_ascii_digit())
        || Names("lts* stable latest default system").has(first)
        || (first == "node" && !options.word(1).contains(['.', '-']));
    options.operands_from(is_version.into())
}

#[cfg(test)]
mod tests {
    /// The test of wrapped commands finds the wrappers by the `rm a` in their examples.
    #[test]
    fn the_example_of_each_wrapper_runs_the_same_command() {
        let wrappers = crate::programs::wrappers::PROGRAMS.iter().chain(super::PROGRAMS);
        let others = wrappers.filter(|program| !program.example.0.contains("rm a"));
        assert_eq!(Vec::from_iter(others.map(|program| program.names.0)), ["sudoedit"]);
    }
}
