//! Package managers: what installs outside the project, what publishes, and what only looks.

use super::table::Does::{self, Changes, Reads, Reveals, RunsInProject, Then};
use super::table::{INSTALLS, PUBLISHES, RESETS};
use super::{Options, Program, Run, tool};
use crate::effect::Hazard;
use crate::pattern::listed;
use crate::value::{Source, Value};

const PIP: &str = "r c e t i f requirement constraint editable target prefix root index-url extra-index-url find-links python";

const NODE_ROWS: &[(&str, Does)] = &[
    ("exec|x|dlx", RunsInProject),
    ("$ -v|--version", Reads),
    ("install|i|add|uninstall|remove|rm|un|update|up|upgrade -g|--global", INSTALLS),
    ("install|i|add|uninstall|remove|rm|un|update|up|upgrade --location=global", INSTALLS),
    ("global add|remove|upgrade", INSTALLS),
    ("publish|unpublish|deprecate", PUBLISHES),
    ("npm publish", PUBLISHES),
    ("dist-tag|owner|access add|rm|set", PUBLISHES),
    ("config|get .. *_auth*|*Token*|*_password $", Reveals),
    ("token create", Reveals),
    ("audit !--fix $", Reads),
    (
        "ls|list|ll|view|info|show|outdated|why|explain|search|root|prefix|bin|whoami|help|query|licenses|ping",
        Reads,
    ),
    ("config|pkg|pm|cache|workspaces get|list|ls|dir|info", Reads),
    ("version|run|run-script $ !--*", Reads),
    ("install|i|ci|add|remove|uninstall|update|init|create|link|pack|audit|version|config|cache", Changes),
    ("", Then(package_script)),
];

pub const PROGRAMS: &[Program] = &[
    tool(
        "npm pnpm yarn",
        "w C F c prefix workspace filter dir cwd call package registry tag location",
        NODE_ROWS,
    ),
    super::program("bun deno", |run| match run.args.first().map_or("", |first| &first.text) {
        "eval" => _ = run.interprets(super::Language::JavaScript, Value::joined(&run.args[1..], " "), &[]),
        first if listed("-e -p --eval --print *.js *.mjs *.ts", first) => super::interpreters::node(run),
        _ => super::table::describe(run, "F filter cwd", NODE_ROWS),
    }),
    tool(
        "pip pip2 pip3 pip3.*",
        PIP,
        &[
            ("install|uninstall", Then(pip_install)),
            ("--log|--report", Changes),
            ("list|show|freeze|check|index|inspect|help|debug", Reads),
            ("config|cache list|get|dir|info", Reads),
            ("$ -V", Reads),
        ],
    ),
    tool(
        "uv",
        "p with python project directory package extra group env-file from r",
        &[
            ("run", RunsInProject),
            ("tool run", RunsInProject),
            ("pip install|uninstall|sync --system", INSTALLS),
            ("tool|python|self install|uninstall|upgrade|update", INSTALLS),
            ("publish", PUBLISHES),
            ("pip|python|tool list|show|freeze|tree|check|find|dir", Reads),
            ("tree --frozen|--locked", Reads),
        ],
    ),
    tool(
        "pipx",
        "spec",
        &[
            ("run", RunsInProject),
            ("install|uninstall*|upgrade*|inject|reinstall*", INSTALLS),
            ("list", Reads),
        ],
    ),
    tool(
        "poetry pipenv pdm hatch rye pixi flit",
        "C e directory",
        &[
            ("run", RunsInProject),
            ("publish", PUBLISHES),
            ("self add|update", INSTALLS),
            ("show|graph|list|check", Reads),
            ("env info|list", Reads),
        ],
    ),
    tool(
        "conda mamba micromamba",
        "n p c name prefix channel",
        &[
            ("run", RunsInProject),
            ("env remove", INSTALLS),
            ("install|remove|uninstall|update", INSTALLS),
            ("list|info|search", Reads),
            ("env list", Reads),
            ("activate", Then(|run, _| run.unknown())),
        ],
    ),
    tool("twine", "", &[("upload", PUBLISHES), ("check", Reads)]),
    tool("bundle bundler", "", &[("exec", RunsInProject), ("list|show|info|outdated|check|version", Reads)]),
    tool(
        "gem",
        "",
        &[
            ("push|yank", PUBLISHES),
            ("install|uninstall|update", INSTALLS),
            ("list|info|search|which|env|contents", Reads),
        ],
    ),
    tool(
        "composer",
        "",
        &[
            ("global require|remove|update", INSTALLS),
            ("exec", RunsInProject),
            ("show|outdated|why|licenses|validate", Reads),
        ],
    ),
    tool(
        "lerna changeset vsce ovsx semantic-release np goreleaser",
        "",
        &[("publish|unpublish|release !--snapshot", PUBLISHES)],
    ),
    tool(
        "apt apt-get aptitude apt-cache dnf yum zypper apk brew port snap flatpak choco winget scoop",
        "o t",
        &[
            ("-s|--simulate|--just-print", Changes),
            (
                "install|reinstall|remove|uninstall|purge|autoremove|upgrade|dist-upgrade|full-upgrade|add|del|erase|in|rm",
                INSTALLS,
            ),
            (
                "list|show|search|info|policy|depends|rdepends|deps|outdated|leaves|madison|config|provides",
                Reads,
            ),
            ("$ --prefix|--cellar|--repository", Reads),
        ],
    ),
    tool(
        "dpkg dpkg-query rpm",
        "",
        &[
            ("-q|--query", Reads),
            ("-i|-r|-P|-e|-U|--install|--remove|--purge|--erase", INSTALLS),
            ("-l|-L|-s|-S|-W|--list*|--status|--search|--print-architecture", Reads),
        ],
    ),
    tool("pacman yay paru", "", &[("-Q", Reads), ("-S -s|-i", Reads), ("-S|-R|-U", INSTALLS)]),
];

fn pip_install(run: &mut Run, options: &Options) {
    let contained = run.by_path || run.world.in_virtualenv() || options.has("t target prefix root");
    if options.has("dry-run h help") || (contained && !options.has("user break-system-packages")) {
        return run.unknown();
    }
    run.hazard(
        Hazard::Install,
        "change the Python packages outside the project, since no virtualenv is active",
    );
}

/// A task that is named for wiping a database is taken at its word.
pub fn judge_task_name(run: &mut Run, name: &str) -> bool {
    let words: Vec<&str> = name.split([':', '-', '_', '.']).collect();
    let has = |wanted| words.iter().any(|word| listed(wanted, word));
    let resets = has("db database migrate migration* prisma schema")
        && has("reset drop wipe nuke destroy purge fresh truncate");
    if let Does::Risks(hazard, what) = RESETS
        && resets
        && !has("test")
    {
        run.hazard(hazard, what);
    }
    resets
}

/// `npm run NAME`, or a script or program called by its bare name.
fn package_script(run: &mut Run, options: &Options) {
    run.unknown();
    let own = usize::from(listed("run run-script task", options.word(0)));
    let name = options.word(own);
    judge_task_name(run, name);
    let folder = options.value("C prefix dir cwd").map_or(".", |folder| &folder.text);
    let manifest = run.target(&format!("{folder}/package.json").into());
    let written = run.world.contents(&manifest);
    let scripts = serde_json::from_str::<serde_json::Value>(&run.text(&written)).unwrap_or_default();
    let command = Options::leading(run.args, "w C F prefix workspace filter dir cwd", own).operands;
    match scripts["scripts"][name].as_str() {
        Some(script) => {
            let args = shell_words::join(
                command.iter().skip(own + 1).map(|arg| &arg.text).filter(|arg| *arg != "--"),
            );
            let mut code = Value::from(format!("{script} {args}"));
            if written.is_opaque() {
                code.sources.push(Source::File(manifest));
            }
            run.runs_shell(code).folder = Some(folder.into());
        }
        None if run.name != "npm" && !listed("test start build dev lint env set", name) => {
            _ = run.runs(command.get(own..).unwrap_or_default())
        }
        None => {}
    }
}
