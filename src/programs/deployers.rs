//! Tools that deploy a project to a cloud from a description that the project holds.

use super::cloud::{CHANGING, DELETING};
use super::hosting::{READING, RUNS_REMOTELY};
use super::options::{Means, Opt, switch, valued};
use super::remote::{REMOTE_CODE, remote_option};
use super::table::Condition::{With, WithValue, Without};
use super::table::Does::{Changes, Reads, Reveals, RunsInProject, Then};
use super::table::{DEPLOYS, DESTROYS, HELP, PUBLISHES, Program, on, program};

const USUAL: &[Opt] =
    &[HELP, valued("--profile --stage --region --app --context --config --project --token")];
const DEPLOYED: &str = "Publish";

pub const PROGRAMS: &[Program] = &[
    // These run the project's own code or plugins to answer any question, so none of their commands only reads.
    program("serverless sls", "--stage a deploy", DEPLOYED).takes(USUAL).rows(&[
        on("deploy list", Changes),
        on("rollback $", Changes).when(&[Without(valued("-t --timestamp"))]),
        on("deploy|rollback", DEPLOYS),
        on("remove|prune", DESTROYS),
    ]),
    program("cdk cdktf", "--profile a deploy", DEPLOYED).takes(USUAL).rows(&[
        on("deploy", Changes).when(&[With(switch("--no-execute"))]),
        on("deploy|apply|watch|rollback", DEPLOYS),
        on("gc", Changes).when(&[WithValue(valued("--action"), "print")]),
        on("destroy|gc", DESTROYS),
    ]),
    program("sst", "--stage a deploy", DEPLOYED).takes(USUAL).rows(&[
        on("shell", RunsInProject),
        on("deploy", DEPLOYS),
        on("secret list", Reveals),
        on("version", Reads),
        DELETING,
        CHANGING,
    ]),
    program("sam", "--profile a deploy", DEPLOYED).takes(USUAL).rows(&[
        on("deploy|sync|publish", DEPLOYS).takes(&[switch("--no-execute-changeset").means(Means::DryRun)]),
        on("delete", DESTROYS),
        on("list|logs|traces", Reads),
    ]),
    program("amplify copilot deployctl", "--profile a deploy", DEPLOYED).takes(USUAL).rows(&[
        on("deploy|publish|push", DEPLOYS),
        on("svc|job|env|pipeline deploy", DEPLOYS),
        on("init", DEPLOYS).when(&[With(switch("--deploy"))]),
        on("svc|task exec", Then(remote_option)).takes(&[REMOTE_CODE]),
        on("run", Changes),
        DELETING,
        CHANGING,
        READING,
    ]),
    program("eb", "--profile a deploy", DEPLOYED).takes(USUAL).rows(&[
        on("deploy|create|swap", DEPLOYS),
        on("printenv", Reveals),
        on("ssh", Then(remote_option)).takes(&[REMOTE_CODE]),
        on("labs cleanup-versions", DESTROYS),
        DELETING,
        CHANGING,
        READING,
    ]),
    program("kamal", "-d a deploy", DEPLOYED)
        .takes(&[
            switch("--help").means(Means::Help),
            valued("-c -d -h -r --config-file --destination --hosts --roles"),
        ])
        .rows(&[
            on("deploy|redeploy|setup|rollback", DEPLOYS),
            on("app boot", DEPLOYS),
            on("build push|deliver", PUBLISHES),
            on("app|server exec", RUNS_REMOTELY).takes(&[switch("-i -p --interactive --primary --reuse")]),
            on("accessory exec *", RUNS_REMOTELY).takes(&[switch("-i -p --interactive --primary --reuse")]),
            on("secrets print|fetch|extract", Reveals),
            on("config", Reveals),
            on("build|registry remove", Changes),
            DELETING,
            CHANGING,
            READING,
        ]),
    program("modal", "deploy a.py", DEPLOYED).takes(&[HELP, valued("-e --env --profile")]).rows(&[
        on("deploy", DEPLOYS),
        on("app promote|rollback|rollover", DEPLOYS),
        // An app that is stopped cannot be started again.
        on("app stop", DESTROYS),
        on("dict|queue clear", DESTROYS),
        on("run|serve|shell", Changes),
        DELETING,
        CHANGING,
        READING,
    ]),
    program("firebase", "-P a deploy", DEPLOYED)
        .takes(&[HELP, valued("-P -c --project --config --account --token --only --except --import")])
        .rows(&[
            on("deploy|hosting:clone|apphosting:rollouts:create|remoteconfig:rollback", DEPLOYS),
            on("appdistribution:distribute|ext:dev:upload", PUBLISHES),
            on("hosting:disable|firestore:bulkdelete|functions:secrets:prune|ext:uninstall", DESTROYS),
            on("database:set /", DESTROYS),
            on("*:secrets:access|functions:config:get|login:ci", Reveals),
            on(
                "emulators:exec",
                Then(|run, options| {
                    run.unknown();
                    options.operands.iter().for_each(|script| _ = run.runs_shell(script.clone()));
                }),
            ),
            on("*:list|functions:log|help", Reads),
            on("target:remove", Changes),
            DELETING,
        ]),
    program("azd", "-e a up", DEPLOYED).takes(&[HELP, valued("-e -C --environment --cwd")]).rows(&[
        on("up|deploy|publish|provision", DEPLOYS).takes(&[switch("--preview").means(Means::DryRun)]),
        on("down", DESTROYS),
        on("env get-values|get-value", Reveals),
        on("auth token", Reveals),
        on("show", Reveals).when(&[With(switch("--show-secrets"))]),
        on("env remove", Changes),
        on("extension|template source remove", Changes),
        on("hooks run", Changes),
        DELETING,
        CHANGING,
        READING,
    ]),
    program("convex", "deploy", DEPLOYED).takes(&[HELP, switch("--prod")]).rows(&[
        on("deploy", DEPLOYS),
        on("import", DESTROYS).when(&[With(switch("--replace --replace-all"))]),
        on("env list", Reads).when(&[With(switch("--names-only"))]),
        on("env list|get", Reveals),
        on("deployment token create", Reveals),
        on("run", Changes),
        DELETING,
        CHANGING,
        READING,
    ]),
];
