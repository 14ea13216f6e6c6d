//! Package managers: what installs outside the project, what publishes, and what only looks.

use super::Run;
use crate::programs::old::table::Does::{Changes, Reads, RunsInProject, Then};
use crate::programs::old::table::{INSTALLS, PUBLISHES};
use crate::programs::old::{Options, Program, tool};
use crate::vocabulary::Hazard;

const PIP: &str = "r c e t i f requirement constraint editable target prefix root index-url extra-index-url find-links python";

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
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
