//! Programs whose job is to make a release. Several do so when they are given no arguments at all.

use super::options::{Means, optional, switch, valued};
use super::table::Condition::{With, WithValue, Without};
use super::table::Does::{Changes, Reads, Reveals, Risks, Then, Wraps};
use super::table::{DEPLOYS, DESTROYS, HELP, PUBLISHES, Program, on, program};
use super::toolchains::TASKS;
use crate::vocabulary::{Hazard, Value};

pub const PROGRAMS: &[Program] = &[
    // The semantic-release of Node takes no subcommand, and that of Python does.
    program("semantic-release multi-semantic-release", "--ci", "Publish")
        .takes(&[HELP, switch("-d --noop --print --print-* --no-push").means(Means::DryRun)])
        .rows(&[on("changelog|generate-config", Changes)])
        .does(PUBLISHES),
    program("release-it", "minor --ci", "Publish")
        .takes(&[HELP, switch("-d -v --release-version --changelog").means(Means::DryRun)])
        .does(PUBLISHES),
    program("np", "patch", "Publish").takes(&[switch("--preview").means(Means::DryRun)]).does(PUBLISHES),
    program("gh-pages", "-d dist", "Publish")
        .takes(&[HELP, switch("-n --no-push").means(Means::DryRun)])
        .does(PUBLISHES),
    program("goreleaser", "--clean", "Publish").takes(&[HELP, valued("-f --config")]).rows(&[
        on("", Changes).when(&[With(switch("-v --version --snapshot --skip-publish"))]),
        on("", Changes).when(&[WithValue(valued("--skip"), "*publish*")]),
        on("$", PUBLISHES),
        on("release|r|publish|continue", PUBLISHES),
    ]),
    program("twine maturin", "upload x", "Publish")
        .takes(&[HELP])
        .rows(&[on("upload|publish", PUBLISHES), on("check", Reads)]),
    program(
        "changeset @changesets/cli vsce @vscode/vsce ovsx jsr pkg-pr-new wasm-pack",
        "publish",
        "Publish",
    )
    .takes(&[HELP])
    .rows(&[on("publish|unpublish", PUBLISHES)]),
    program("release-plz jreleaser", "release", "Publish").takes(&[HELP]).rows(&[
        on("release|full-release|publish|deploy", PUBLISHES),
        on("release-pr", Risks(Hazard::Push, "push a branch and open a pull request")),
    ]),
    program("mkdocs docusaurus hugo quarto", "deploy", "Publish")
        .takes(&[HELP, switch("--dryRun").means(Means::DryRun)])
        .rows(&[on("deploy|gh-deploy|publish", PUBLISHES)]),
    program("eas eas-cli", "submit", "Publish").takes(&[HELP]).rows(&[
        on("submit|build:submit|metadata:push|channel:rollout", PUBLISHES),
        on("update|update:republish|update:roll*|update:revert-*", PUBLISHES),
        on("deploy|deploy:promote|deploy:alias", DEPLOYS).when(&[With(switch("--prod"))]),
        on("build", PUBLISHES).when(&[With(optional("-s --auto-submit --auto-submit-with-profile"))]),
        on("*:delete", DESTROYS),
        on("env:get", Reveals),
        on("env:list", Reveals).when(&[With(switch("--include-sensitive"))]),
        on(
            "env:exec *",
            Then(|run, options| {
                run.unknown();
                run.runs_shell(Value::joined(&options.operands, " ")).loads_variables = true;
            }),
        ),
    ]),
    program("func", "azure functionapp publish a", "Publish").takes(&[HELP]).rows(&[
        on("azure functionapp publish", PUBLISHES),
        on("kubernetes|azurecontainerapps deploy", DEPLOYS),
        on("kubernetes delete|remove", DESTROYS),
        on("durable delete-task-hub|purge-history", DESTROYS),
    ]),
    program("nuget", "push x", "Publish").rows(&[on("push|delete", PUBLISHES)]),
    program("lerna", "publish from-git", "Publish")
        .takes(&[HELP, valued("--scope --ignore --concurrency")])
        .rows(&[
            on("publish", PUBLISHES),
            on("version", Risks(Hazard::Push, "push a commit and its tags"))
                .when(&[Without(switch("--no-push --no-git-tag-version"))]),
            on("run", TASKS),
            on(
                "exec",
                Wraps(|run, options| {
                    run.folder = Some(Value::unknown());
                    run.runs_in_project(&options.operands);
                }),
            ),
        ]),
    program("nx", "release", "Publish")
        .takes(&[HELP])
        .rows(&[
            on("release version|changelog|plan*", Changes),
            on("release", PUBLISHES).takes(&[switch("-d --skip-publish").means(Means::DryRun)]),
        ])
        .does(TASKS),
];
