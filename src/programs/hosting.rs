//! The command lines of services that host an application or its database.

use super::cloud::{CHANGING, DELETING, SOURCE, upload};
use super::databases::{COMMAND, D1_REMOTE, SCRIPT, d1, statements};
use super::options::{Means, Opt, Options, switch, valued};
use super::remote::{REMOTE_CODE, on_remote, remote_option};
use super::table::Does::{self, Changes, Reads, Reveals, Risks, RunsInProject, Then, Wraps};
use super::table::{DESTROYS, HELP, Program, RESETS, Row, on, program};
use super::{Run, sql};
use crate::vocabulary::{Hazard, Value};

const DEPLOYS: Does = Risks(Hazard::Publish, "deploy");
const READING: Row = on(".. list|ls|status|show|info|describe|whoami|logs|inspect|version|help", Reads);
const TARGET: Opt = valued("--target");
const PRODUCTION: Opt = switch("--prod --production");

pub const PROGRAMS: &[Program] = &[
    program("fly flyctl", "-a a deploy", "Publish")
        .takes(&[HELP, valued("-a -c -t -r --app --config --access-token --region")])
        .rows(&[
            on("ssh console", Then(remote_option)).takes(&[REMOTE_CODE]),
            on("auth token", Reveals),
            on("tokens create", Reveals),
            on("deploy", DEPLOYS).without(switch("--build-only")),
            on("scale count 0", Risks(Hazard::DestroyResource, "take a service down")),
            DELETING,
            CHANGING,
            READING,
        ]),
    program("heroku dokku", "apps:destroy -a list", "DestroyResource")
        .takes(&[HELP, valued("-a -r -e -s --app --remote --env --size --confirm")])
        .rows(&[
            on("run|run:detached", Wraps(run_remotely)).takes(&[switch("-x --exit-code")]),
            on("pg:reset", RESETS),
            on("pg:psql|psql", Then(|run, options| on_server(run, options, &[]))).takes(&[COMMAND, SCRIPT]),
            on("auth:token|config $", Reveals),
            on("config:get|config:show|pg:credentials:url", Reveals),
            on("pg:backups:restore|pg:copy", DESTROYS),
            on("container:release", DEPLOYS),
            DELETING,
            on("*:*", Changes),
            CHANGING,
            READING,
        ]),
    // Vercel and Netlify make a preview unless they are told otherwise.
    program("vercel vc", "--target production", "Publish")
        .takes(&[HELP, valued("-A -S -t -e -b --local-config --scope --token --env --cwd"), switch("-y --yes"), PRODUCTION, TARGET])
        .rows(&[
            on("promote|rollback status", Reads),
            on("promote|rollback", DEPLOYS),
on("deploy", Then(vercel)),
            on("build|pull|dev", Changes),
            DELETING,
            CHANGING,
            READING,
            on("env", Changes),
]).does(Then(vercel)),
    program("netlify ntl", "deploy -p", "Publish").takes(&[HELP, valued("--auth --filter")]).rows(&[
        on("deploy", DEPLOYS).with(switch("-p --prod --prod-if-unlocked")),
        on("dev:exec", RunsInProject),
        on("env:get", Reveals),
        DELETING,
        on("*:*|deploy", Changes),
        CHANGING,
        READING,
    ]),
    program("railway", "up", "Publish").takes(&[HELP, valued("-s -e --service --environment")]).rows(&[
        on("run|local", RunsInProject),
        on("ssh", Wraps(run_remotely)),
        on("up|deploy|redeploy", DEPLOYS),
        on("variables $", Reveals).without(valued("--set")),
        on("down", DESTROYS),
        DELETING,
        CHANGING,
        READING,
    ]),
    program("wrangler", "-c a.toml pages deploy b", "Publish")
        .takes(&[HELP, valued("-c -e --config --env --cwd"), switch("--local")])
        .rows(&[
            on("d1 execute", Then(d1)).takes(&[COMMAND, SCRIPT, D1_REMOTE]),
            on("r2 object put", Then(upload)).takes(&[SOURCE]),
            on("deploy|publish|rollback", DEPLOYS),
            on("pages|versions|triggers deploy|publish", DEPLOYS),
            on("auth token", Reveals),
            DELETING.without(switch("--local")),
            CHANGING,
            READING,
        ]),
    program("supabase", "--workdir a db reset", "ResetDatabase")
        .takes(&[HELP, valued("--workdir --project-ref --db-url"), switch("--debug --linked --local")])
        .rows(&[
            on("db reset", RESETS),
            on("migration down", RESETS),
            on("stop", RESETS).with(switch("--no-backup")),
            on("projects api-keys", Reveals),
            on("functions deploy", DEPLOYS),
            DELETING,
            CHANGING,
            on("* list", Reads),
        ]),
    program("serverless sls sam cdk cdktf sst amplify copilot eb kamal modal firebase azd convex deployctl", "--profile a deploy", "Publish")
        .takes(&[
            HELP,
            valued("--profile --stage --region --app --context --config --project --token"),
            switch("--no-execute --no-execute-changeset").means(Means::DryRun),
        ])
        .rows(&[
            on("deploy list", Reads),
            on("deploy|publish", DEPLOYS),
            on("svc|job|env deploy", DEPLOYS),
            on("down|hosting:disable", DESTROYS),
            on("up", DEPLOYS),
            on("functions:secrets:access", Reveals),
            on("*:list", Reads),
            on("diff|synth|build|run", Changes),
            DELETING,
            on("*:*", Changes),
            CHANGING,
            READING,
        ]),
    program(
        "doctl hcloud linode-cli vultr-cli scw oci ibmcloud render turso neon neonctl pscale atlas cf nomad openstack",
        "server delete list",
        "DestroyResource",
    )
    .takes(&[HELP, valued("--context --profile --project --org --token")])
    .rows(&[
        on("os object put", Then(upload)).takes(&[SOURCE]),
        on("db shell *", Then(|run, options| on_server(run, options, &options.operands))),
        on("auth token", Reveals),
        on("branch|branches reset", DESTROYS),
        on("schema clean", RESETS),
on(".. get", Reads).without(valued("--file")),
        on("deploy", DEPLOYS),
        DELETING,
        CHANGING,
        READING,
    ]),
];

fn vercel(run: &mut Run, options: &Options) {
    let is_live = options.has(PRODUCTION) || options.values(TARGET).any(|target| target.text == "production");
    run.perform(if is_live { DEPLOYS } else { Changes }, options);
}

fn run_remotely(run: &mut Run, options: &Options) {
    run.unknown();
    // Dokku names the application first.
    on_remote(run, Value::joined(options.operands_from(usize::from(run.name == "dokku")), " "));
}

fn on_server(run: &mut Run, options: &Options, given: &[Value]) {
    let text = statements(run, given.iter().chain(options.values(COMMAND)), options.values(SCRIPT));
    sql::describe_hosted(run, &text);
}
