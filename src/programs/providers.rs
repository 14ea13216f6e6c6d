//! The command lines of smaller clouds, database services and schedulers, which mostly take a noun and a verb.

use super::Run;
use super::cloud::{CHANGING, DELETING, GO_HELP, SOURCE, upload};
use super::databases::COMMAND;
use super::hosting::{OPENS_DATABASE, READING, on_server};
use super::options::{Opt, Options, switch, valued};
use super::remote::{REMOTE_CODE, on_remote, remote_option};
use super::table::Condition::{With, WithValue, Without};
use super::table::Does::{Changes, Reads, Reveals, Then};
use super::table::{DEPLOYS, DESTROYS, HELP, Program, RESETS, Row, go, on, program};
use crate::plumbing::Names;

const USUAL: &[Opt] = &[HELP, valued("--context --profile --project --org --token")];
const GETTING: Row = on(".. get", Reads).when(&[Without(valued("--file"))]);
/// A server that is rebuilt gets a new disk.
const REBUILDING: Row = on(".. rebuild|reinstall|rollback-snapshot", DESTROYS);
const COLUMNS: Opt = valued("--format");
const OUTPUT: Opt = valued("-o --output");
const SSH_COMMAND: Opt = valued("--ssh-command");
const DESTROYED: &str = "DestroyResource";

pub const PROGRAMS: &[Program] = &[
    program("doctl", "compute droplet delete list", DESTROYED)
        .takes(&[HELP, COLUMNS, OUTPUT, valued("-t --access-token --context"), switch("--no-header")])
        .rows(&[
            on("databases|database|db|dbs|d get|g|connection|conn", Then(shows_connection)),
            on(
                "databases|database|db|dbs|d user|u|pool|p|replica|rep|r get|g|list|ls",
                Then(shows_connection),
            ),
            on("databases|database|db|dbs|d list|ls", Reveals).when(&[WithValue(OUTPUT, "json")]),
            on("kubernetes|kube|k8s|k cluster*|c kubeconfig|kubecfg|config|cfg show", Reveals),
            on("kubernetes|kube|k8s|k cluster*|c kubeconfig|kubecfg|config|cfg", Changes),
            on("registry|registries|reg|r docker-config|kubernetes-manifest", Reveals),
            on("auth token", Reveals),
            on("auth remove", Changes),
            on("serverless|sandbox|sbx|sls deploy|watch", DEPLOYS),
            on("serverless|sandbox|sbx|sls undeploy", DESTROYS),
            on("apps|app|a create|create-deployment|cd", DEPLOYS),
            on("compute droplet-action restore", DESTROYS),
            on(
                "compute ssh",
                Then(|run, options| {
                    run.unknown();
                    options.values(SSH_COMMAND).for_each(|code| on_remote(run, code.clone()));
                }),
            )
            .takes(&[SSH_COMMAND]),
            on("compute * d", DESTROYS),
            on(".. del", DESTROYS),
            REBUILDING,
            GETTING,
            DELETING,
            CHANGING,
            READING,
        ]),
    program("hcloud linode-cli vultr-cli oci ibmcloud", "server delete list", DESTROYED).takes(USUAL).rows(
        &[
            on("os object put", Then(upload)).takes(&[SOURCE]),
            on("context delete", Changes),
            on(".. bulk-delete", DESTROYS),
            REBUILDING,
            GETTING,
            DELETING,
            CHANGING,
            READING,
        ],
    ),
    program("scw", "instance server delete list", DESTROYED).takes(USUAL).rows(&[
        on("secret version access|access-by-path", Reveals),
        on("config dump", Reveals),
        on("config get secret-key|secret_key", Reveals),
        on("k8s kubeconfig get", Reveals),
        on("iam api-key create", Reveals),
        on("config profile delete", Changes),
        on("container|function * deploy|redeploy", DEPLOYS),
        on("container|function deploy", DEPLOYS),
        GETTING,
        DELETING,
        CHANGING,
        READING,
    ]),
    program("openstack", "server delete list", DESTROYED).takes(USUAL).rows(&[
        on("token issue", Reveals),
        on("application|ec2 credential|credentials create", Reveals),
        on("ec2 credentials list|show", Reveals),
        on("project cleanup", DESTROYS),
        REBUILDING,
        DELETING,
        CHANGING,
        READING,
    ]),
    program("render", "deploys create a", "Publish").takes(USUAL).rows(&[
        on("deploys create", DEPLOYS),
        on("psql", OPENS_DATABASE).takes(&[COMMAND]),
        GETTING,
        DELETING,
        CHANGING,
        READING,
    ]),
    program("turso", "db destroy list", DESTROYED).takes(USUAL).rows(&[
        on("db shell *", Then(|run, options| on_server(run, options, &options.operands))),
        on("auth token", Reveals),
        on("auth api-tokens mint", Reveals),
        on("db|group tokens create", Reveals),
        DELETING,
        CHANGING,
        READING,
    ]),
    program("neon neonctl", "branches delete list", DESTROYED).takes(USUAL).rows(&[
        on("connection-string|cs", Reveals),
        on("branch|branches reset|restore", DESTROYS).when(&[Without(valued("--preserve-under-name"))]),
        on("deploy", DEPLOYS),
        GETTING,
        DELETING,
        CHANGING,
        READING,
    ]),
    program("pscale", "branch delete list", DESTROYED).takes(USUAL).rows(&[
        on("shell", OPENS_DATABASE),
        on("deploy-request|dr deploy|apply|revert", DEPLOYS),
        on("password|service-token|role create|reset|reset-default", Reveals),
        GETTING,
        DELETING,
        CHANGING,
        READING,
    ]),
    // Both a tool for schemas and MongoDB's command line have this name.
    program("atlas", "clusters delete list", DESTROYED).takes(USUAL).rows(&[
        on("schema clean", RESETS),
        on("schema apply", RESETS).when(&[With(switch("--auto-approve"))]),
        GETTING,
        DELETING,
        CHANGING,
        READING,
    ]),
    program("cf", "delete list", DESTROYED).takes(USUAL).rows(&[
        on("push|p|rollback", DEPLOYS),
        on("d|ds|dsk|purge-service-*", DESTROYS),
        on("env|e|oauth-token|service-key|ssh-code", Reveals),
        on("ssh", Then(remote_option)).takes(&[REMOTE_CODE]),
        on("apps|app|services|routes $", Reads),
        DELETING,
        CHANGING,
        READING,
    ]),
    go("nomad", "job stop -purge a", DESTROYED)
        .takes(&[GO_HELP, valued("-address -namespace -region -token")])
        .rows(&[
            on("run", DEPLOYS),
            on("job run|revert|promote", DEPLOYS),
            on(".. stop", DESTROYS).when(&[With(switch("-purge"))]),
            on("var get", Reveals),
            on("acl bootstrap", Reveals),
            on("acl token create|info|self", Reveals),
            DELETING,
            CHANGING,
            READING,
        ]),
];

/// doctl's tables of databases, users and pools hold a password, unless `--format` names other columns.
fn shows_connection(run: &mut Run, options: &Options) {
    let is_json = options.values(OUTPUT).any(|format| format.text == "json");
    let leaves_it_out = options.value(COLUMNS).is_some_and(|it| !Names("*URI* *Password*").has(&it.text));
    run.perform(if leaves_it_out && !is_json { Reads } else { Reveals }, options);
}
