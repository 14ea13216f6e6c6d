//! The command lines of services that host an application or its database.

use super::cloud::{CHANGING, DELETING, SOURCE, upload};
use super::databases::{COMMAND, D1_REMOTE, SCRIPT, d1, statements};
use super::options::{Means, Opt, Options, switch, valued};
use super::remote::{REMOTE_CODE, on_remote, remote_option};
use super::table::Condition::{With, WithValue, Without};
use super::table::Does::{self, Changes, Reads, Reveals, Risks, RunsInProject, Then, Wraps};
use super::table::{
    DEPLOYS, DESTROYS, DROPS_VOLUMES, HELP, INSTALLS, PUBLISHES, Program, RESETS, Row, on, program,
};
use super::{Run, sql};
use crate::vocabulary::{Database, Hazard, Value};

pub const READING: Row = on(".. list|ls|status|show|info|describe|whoami|logs|inspect|version|help", Reads);
/// Opens a database's prompt, which takes SQL from `-c`, from `-f` or on its input.
pub const OPENS_DATABASE: Does = Then(|run, options| on_server(run, options, &[]));
/// Runs the operands as a command on the service's machines.
pub const RUNS_REMOTELY: Does = Wraps(|run, options| {
    run.unknown();
    on_remote(run, Value::joined(&options.operands, " "));
});
const TAKES_DOWN: Does = Risks(Hazard::DestroyResource, "take a service down");
const TARGET: Opt = valued("--target");
const PRODUCTION: Opt = switch("--prod --production");
const LINKED: Opt = switch("--linked");
const DATABASE_URL: Opt = valued("--db-url");
const LOCAL: Opt = switch("--local");

pub const PROGRAMS: &[Program] = &[
    program("fly flyctl", "-a a deploy", "Publish")
        .takes(&[HELP, valued("-a -c -t -r --app --config --access-token --region")])
        .rows(&[
            on("ssh console", Then(remote_option)).takes(&[REMOTE_CODE]),
            on("console", Then(remote_option)).takes(&[REMOTE_CODE]),
            on("machine|machines|m exec *", RUNS_REMOTELY),
            on("machine|machines|m run", Changes),
            on("postgres|pg|mpg connect", OPENS_DATABASE),
            on("auth token", Reveals),
            on("tokens create", Reveals),
            // The status holds the database's URL, with its password.
            on("redis status", Reveals),
            on("deploy", DEPLOYS).when(&[Without(switch("--build-only"))]),
            on("launch $", DEPLOYS).when(&[Without(switch("--no-deploy --build-only"))]),
            on("scale count 0|*=0", TAKES_DOWN),
            on("version upgrade|update", INSTALLS),
            DELETING,
            CHANGING,
            READING,
        ]),
    program("heroku", "apps:destroy -a list", "DestroyResource")
        .takes(&[HELP, valued("-a -r -e -s --app --remote --env --size --confirm")])
        .rows(&[
            on("run|run:detached|ps:exec", RUNS_REMOTELY).takes(&[switch("-x --exit-code")]),
            on("run:inside *", RUNS_REMOTELY),
            on("pg:reset", RESETS),
            on("pg:psql|psql|data:pg:psql", OPENS_DATABASE).takes(&[COMMAND, SCRIPT]),
            on("auth:token|config|ci:config $", Reveals),
            on("*config:get|*pg:credentials:url|pg:backups:url|redis:credentials|releases:info", Reveals),
            on("authorizations:create|authorizations:info|authorizations:rotate", Reveals),
            on("pg:backups:restore|pg:copy|container:rm", DESTROYS),
            on("container:release|pipelines:promote|releases:rollback|rollback", DEPLOYS),
            on("ps:scale|dyno:scale|scale *=0", TAKES_DOWN),
            on("*:info|*:list|auth:whoami", Reads),
            on("apps|addons|ps|releases|domains $", Reads),
            on("accounts:remove|apps:favorites:remove", Changes),
            DELETING,
            on("*:*", Changes),
            CHANGING,
            READING,
        ]),
    // Dokku takes the application's name as its first operand.
    program("dokku", "apps:destroy list", "DestroyResource").takes(&[HELP]).rows(&[
        on("run|run:detached *", RUNS_REMOTELY).takes(&[valued("-e --env")]),
        on("config|config:get|config:show|config:export|config:bundle", Reveals),
        on("config:clear", DESTROYS),
        on("git:from-archive|git:from-image|ps:rebuild", DEPLOYS),
        on("git:sync", DEPLOYS).when(&[With(switch("--build --build-if-changes"))]),
        on("*:list", Reads),
        DELETING,
        on("*:*", Changes),
        CHANGING,
        READING,
    ]),
    // Vercel and Netlify make a preview unless they are told otherwise.
    program("vercel vc", "--target production", "Publish")
        .takes(&[
            HELP,
            valued("-A -S -t -e -b --local-config --scope --token --env --cwd"),
            switch("-y --yes"),
            switch("--dry").means(Means::DryRun),
            PRODUCTION,
            TARGET,
        ])
        .rows(&[
            on("promote|rollback status", Reads),
            on("promote|rollback", DEPLOYS),
            on("deploy", Then(vercel)),
            // A deployment is built again for the target that it had, which may be production.
            on("redeploy", Changes).when(&[WithValue(TARGET, "preview")]),
            on("redeploy", DEPLOYS),
            on("rolling-release|rr start|approve|complete", DEPLOYS),
            on("env run", RunsInProject),
            on("tokens add|create", Reveals),
            on("blob del|empty-store", DESTROYS),
            on("api", DESTROYS).when(&[WithValue(valued("-X --method"), "DELETE delete")]),
            on("build|pull|dev", Changes),
            DELETING,
            CHANGING,
            READING,
            on("env", Changes),
        ])
        .does(Then(vercel)),
    program("netlify ntl", "deploy -p", "Publish").takes(&[HELP, valued("--auth --filter")]).rows(&[
        on("deploy", DEPLOYS).when(&[With(switch("-p --prod --prod-if-unlocked --trigger"))]),
        on("dev:exec", RunsInProject),
        on("env:get", Reveals),
        on("env:list", Reveals).when(&[With(switch("--plain --json"))]),
        on("api delete*", DESTROYS),
        on("database|db reset", RESETS),
        on("*:list", Reads),
        on("completion:remove", Changes),
        DELETING,
        on("*:*|deploy", Changes),
        CHANGING,
        READING,
    ]),
    program("railway", "up", "Publish")
        .takes(&[HELP, valued("-s -e -p --service --environment --project")])
        .rows(&[
            on("run|local", RunsInProject),
            on("ssh", RUNS_REMOTELY),
            on("up|deploy|redeploy", DEPLOYS),
            on("deployment|service|function*|func|funcs|fn|fns up|deploy|redeploy|push", DEPLOYS),
            on("variable|variables|vars|var $", Reveals).when(&[Without(valued("--set --set-from-stdin"))]),
            on("variable|variables|vars|var list|ls", Reveals),
            on("bucket credentials|creds", Reveals),
            on("dev|develop clean|reset", DROPS_VOLUMES),
            on("down", DESTROYS),
            DELETING,
            CHANGING,
            READING,
        ]),
    program("wrangler", "-c a.toml pages deploy b", "Publish")
        .takes(&[HELP, valued("-c -e --config --env --cwd"), LOCAL])
        .rows(&[
            on("d1 execute", Then(d1)).takes(&[COMMAND, SCRIPT, D1_REMOTE]),
            on("d1 time-travel restore", DESTROYS),
            on("r2 object put", Then(upload)).takes(&[SOURCE]),
            on("deploy|publish|rollback", DEPLOYS),
            on("pages|versions|triggers deploy|publish", DEPLOYS),
            on("pages deployment create", DEPLOYS),
            on("containers push", PUBLISHES),
            on("workflows instances terminate-all", DESTROYS),
            on("auth token", Reveals),
            on("containers registries credentials", Reveals),
            on("artifacts repos issue-token", Reveals),
            on("auth delete", Changes),
            DELETING.when(&[Without(LOCAL)]),
            CHANGING,
            READING,
        ]),
    program("supabase", "--workdir a db reset", "ResetDatabase")
        .takes(&[HELP, valued("--workdir --project-ref"), switch("--debug"), DATABASE_URL, LINKED, LOCAL])
        .rows(&[
            on("db reset", RESETS),
            on("db query", Then(supabase_query)).takes(&[SCRIPT, valued("-o --output")]),
            on("migration down", RESETS),
            on("stop", RESETS).when(&[With(switch("--no-backup"))]),
            on("backups restore", DESTROYS),
            on("projects api-keys", Reveals),
            on("branches get", Reveals),
            on("encryption get-root-key", Reveals),
            on("functions deploy", DEPLOYS),
            on("db push", Changes).when(&[WithValue(DATABASE_URL, "*@localhost:* *@127.0.0.1:*")]),
            // Unlike the other commands under `db`, this one goes to the hosted project unless it is told otherwise.
            on("db|config push", DEPLOYS).when(&[Without(LOCAL)]),
            DELETING,
            CHANGING,
            on("* list", Reads),
        ]),
];

fn vercel(run: &mut Run, options: &Options) {
    let is_live = options.has(PRODUCTION) || options.values(TARGET).any(|target| target.text == "production");
    run.perform(if is_live { DEPLOYS } else { Changes }, options);
}

fn supabase_query(run: &mut Run, options: &Options) {
    let is_hosted = options.has(LINKED) || options.has(DATABASE_URL);
    let database = if is_hosted { Database::Server } else { Database::local("postgres") };
    let text = statements(run, &options.operands, options.values(SCRIPT));
    run.unknown();
    sql::describe(run, &text, database);
}

pub fn on_server(run: &mut Run, options: &Options, given: &[Value]) {
    let text = statements(run, given.iter().chain(options.values(COMMAND)), options.values(SCRIPT));
    sql::describe_hosted(run, &text);
}
