//! Package managers: what installs outside the project, what publishes, and what only looks.

use super::Run;
use super::options::{Means, Opt, Options, switch, valued};
use super::scaffolders::removes;
use super::table::Condition::{With, Without};
use super::table::Does::{Changes, Reads, ReadsAsListed, Reveals, RunsInProject, Then};
use super::table::{HELP, INSTALLS, PUBLISHES, Program, gnu, on, program};
use super::toolchains::TASKS;
use crate::vocabulary::Hazard;

const CONTAINED: Opt = valued("-t --target --prefix --root");
const OUTSIDE: Opt = switch("--user --break-system-packages");
const SYSTEM: Opt = switch("--system");
const SYNC: Opt = switch("-S --sync");
const REFRESH: Opt = switch("-y --refresh").means(Means::Change);
pub const UV: &[Opt] = &[
    HELP,
    valued("--directory").means(Means::Folder),
    valued(
        "-p -r -w --python --with --with-* --from --project --package --extra --group \
        --only-group --no-group --no-extra --env-file --index --index-url --default-index \
        --config-file --color",
    ),
    switch("-m -n -q -s -v -U --module --script --active --isolated --all-* --dev --offline --quiet"),
    switch("--frozen --locked"),
];

pub const PROGRAMS: &[Program] = &[
    gnu("pip pip2 pip3 pip3.*", "--cache-dir c install x", "unknown; Install")
        .takes(&[
            HELP,
            valued("--log --log-file --report --cache-dir").means(Means::Change),
            valued("-r -c -e -i -f --python --proxy --retries --timeout --trusted-host --cert --index-url"),
            switch("-q -v -U --quiet --verbose --isolated --disable-pip-version-check"),
        ])
        .rows(&[
            on("install|uninstall", Then(pip_install)).takes(&[CONTAINED, OUTSIDE]),
            on("list|show|freeze|check|index|inspect|help|debug", Reads),
            on("config|cache list|get|dir|info", Reads),
            on("$", Reads).when(&[With(switch("-V --version"))]),
        ]),
    program("uv", "run --only-group db rm a", "unknown; delete a").takes(UV).rows(&[
        on("run", RunsInProject),
        on("tool run", RunsInProject),
        on("pip install|uninstall|sync", INSTALLS).when(&[With(SYSTEM)]),
        on("tool|python|self install|uninstall|upgrade|update", INSTALLS),
        on("publish", PUBLISHES),
        on("auth token", Reveals),
        on("pip|python|tool list|ls|show|freeze|tree|check|find|dir", Reads),
        on("tree", Reads).when(&[With(switch("--frozen --locked"))]),
        on("venv|virtualenv|v", Then(removes))
            .takes(&[switch("--force --seed")])
            .when(&[With(switch("-c --clear"))]),
        on("$", Reads).when(&[With(switch("-V --version"))]),
    ]),
    gnu("venv virtualenv", "--clear a", "unknown; delete a and all below it")
        .takes(&[HELP, valued("-p --python --prompt")])
        .rows(&[on("", Then(removes)).when(&[With(switch("--clear"))])]),
    program("pipx", "install x", "Install").takes(&[HELP, valued("--spec --python")]).rows(&[
        on("run", RunsInProject),
        on("install*|uninstall*|upgrade*|inject|uninject|reinstall*|reset", INSTALLS),
        on("runpip * install|uninstall", INSTALLS),
        on("list", Reads),
    ]),
    program("poetry pipenv pdm hatch rye pixi flit", "run rm a", "unknown; delete a")
        .takes(&[
            HELP,
            valued("-C --directory").means(Means::Folder),
            valued("-e --environment"),
            switch("-q -v"),
        ])
        .rows(&[
            on("run", RunsInProject),
            on("publish", PUBLISHES),
            on("self|global|python add|install|remove|uninstall|update|upgrade|sync", INSTALLS),
            on("show|graph|list|check", Reads),
            on("env info|list", Reads),
        ]),
    gnu("conda mamba micromamba", "run -n x rm a", "unknown; delete a")
        .takes(&[HELP, valued("-n -p -c --name --prefix --channel"), switch("-d").means(Means::DryRun)])
        .rows(&[
            on("run", RunsInProject).takes(&[valued("--cwd").means(Means::Folder), switch("--live-stream")]),
            on("env remove|update", INSTALLS),
            on("install|remove|uninstall|update|upgrade", INSTALLS),
            on("list|info|search", Reads),
            on("env list", Reads),
        ]),
    program("bundle bundler", "exec rm a", "unknown; delete a").rows(&[
        on("exec|exe|ex|e", RunsInProject),
        on("list|show|info|outdated|check|version", Reads).when(&[Without(switch("--path --outdated"))]),
    ]),
    // gem and Composer accept abbreviated commands, such as `gem i` for `gem install`.
    gnu("gem", "i x", "Install").takes(&[HELP, switch("--explain").means(Means::DryRun)]).rows(&[
        on("pus*|y*", PUBLISHES),
        on("owner", PUBLISHES).when(&[With(valued("-a -r --add --remove"))]),
        on("i|ins*|uni*|up*", INSTALLS),
        on("cleanup", INSTALLS).takes(&[switch("-n -d --dryrun").means(Means::DryRun)]),
        on("exec", RunsInProject),
        on("list|info|search|which|env|environment|contents", Reads),
    ]),
    program("composer", "global req x", "Install")
        .takes(&[HELP, valued("-d --working-dir").means(Means::Folder)])
        .rows(&[
            on("global r|req*|rem*|rm|u|up*|i|install|uninstall|reinstall", INSTALLS),
            on("self-update|selfupdate", INSTALLS),
            on("config *-oauth*|*-token*|http-basic*|bearer* $", Reveals).when(&[Without(switch("--unset"))]),
            on("exec", RunsInProject),
            on("run|run-script", TASKS),
            on("show|info|outdated|why|depends|why-not|prohibits|licenses|validate", Reads),
        ]),
    program("apt apt-get aptitude apt-cache apk", "-t x install y", "Install")
        .takes(&[
            HELP,
            valued("-o -c --option").means(Means::Change),
            valued("-t -X --target-release"),
            switch("-s --simulate --just-print --no-act --recon --print-uris").means(Means::DryRun),
        ])
        .rows(&[
            on(
                "install|reinstall|remove|purge|auto*remove|autopurge|*upgrade|build-dep|satisfy|add|del",
                INSTALLS,
            ),
            on("list|show|search|info|policy|depends|rdepends|madison", Reads),
        ]),
    program("dnf yum microdnf zypper", "install x", "Install")
        .takes(&[HELP, switch("--assumeno --downloadonly").means(Means::DryRun)])
        .rows(&[
            on("*install|in|*remove|rm|erase|*upgrade|update|up|dup|downgrade|distro-sync|swap", INSTALLS),
            on("rei|dg|dsync|distrosync|up-min|up*-minimal|localupdate|groupupdate|grouperase", INSTALLS),
            on("group|groups|grp|module install|remove|upgrade|update", INSTALLS),
            on("history|hist undo|redo|rollback", INSTALLS),
            on("list|search|se|info|provides", Reads),
        ]),
    program("brew", "install -s x", "Install").takes(&[HELP, switch("-n").means(Means::DryRun)]).rows(&[
        on("install|instal|reinstall|uninstall|uninstal|remove|rm|autoremove|upgrade", INSTALLS),
        on("bundle $", INSTALLS),
        on("bundle install|upgrade", INSTALLS),
        on("bundle cleanup", INSTALLS).when(&[With(switch("-f --force"))]),
        on("list|ls|search|info|deps|uses|outdated|leaves|config", Reads),
        on("services list|info", Reads),
        on("", Reads).when(&[With(valued("--prefix --cellar --repository"))]),
    ]),
    program("port snap flatpak choco winget scoop", "install x", "Install")
        .takes(&[HELP, switch("--noop --what-if --whatif").means(Means::DryRun)])
        .rows(&[
            on("install|reinstall|remove|uninstall|upgrade|update|refresh|add|rm|import", INSTALLS),
            on("list|show|search|info|deps|outdated|provides", Reads),
        ]),
    program("dpkg dpkg-query", "-i x.deb", "Install")
        .takes(&[switch("--no-act --simulate").means(Means::DryRun)])
        .rows(&[
            on("", INSTALLS).when(&[With(switch("-i -r -P --install --remove --purge --unpack"))]),
            on("", Reads).when(&[With(switch(
                "-l -L -s -S -W -c -I --list* --status --search --show --print-architecture",
            ))]),
        ]),
    program("rpm", "-Uvh x.rpm", "Install")
        .takes(&[
            switch("--test").means(Means::DryRun),
            valued("--pipe").means(Means::Code),
            switch("-a -h -l -v"),
        ])
        .rows(&[
            on("", Reads).when(&[With(switch("-q --query"))]),
            on("", INSTALLS)
                .when(&[With(switch("-i -e -U -F --install --erase --upgrade --freshen --reinstall"))]),
        ]),
    gnu("pacman yay paru", "-Rs x", "Install").takes(&[HELP, SYNC, switch("-u -n")]).rows(&[
        on("", Reads).when(&[With(switch("-Q --query"))]),
        on("", Changes).when(&[With(switch("-p --print"))]),
        on("", INSTALLS).when(&[With(switch("-R -U --remove --upgrade"))]),
        on("", ReadsAsListed)
            .takes(&[REFRESH, switch("-q")])
            .when(&[With(switch("-s -i -l -g --search --info"))]),
        on("", INSTALLS).when(&[With(SYNC)]),
        on("", Then(without_operation)),
    ]),
];

/// With no options, yay and paru upgrade the system, or install the package that is named.
fn without_operation(run: &mut Run, options: &Options) {
    let installs = run.name != "pacman" && options.only(&[switch("--noconfirm")]);
    run.perform(if installs { INSTALLS } else { Changes }, options);
}

fn pip_install(run: &mut Run, options: &Options) {
    let contained = run.by_path || run.world.in_virtualenv() || options.has(CONTAINED);
    if options.any_means(Means::DryRun) || (contained && !options.has(OUTSIDE)) {
        return run.unknown();
    }
    run.hazard(
        Hazard::Install,
        "change the Python packages outside the project, since no virtualenv is active",
    );
}
