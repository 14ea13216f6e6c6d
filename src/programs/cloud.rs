//! Infrastructure tools, and the command lines of clouds and hosting services.

use super::{Run, Transfer};
use crate::plumbing::Names;
use crate::programs::old::table::Does::{self, Changes, Reads, Reveals, Risks, RunsInProject, Then};
use crate::programs::old::table::{DESTROYS, PUBLISHES, RESETS, is_dry_run};
use crate::programs::old::{Options, Program, tool};
use crate::vocabulary::{HOLE, Hazard, Value};

const APPLIES: Does =
    Risks(Hazard::DestroyResource, "change infrastructure unreviewed, which can destroy it");
const DELETING: &str =
    ".. delete|destroy|remove|rm|purge|terminate|teardown|*:delete|*:destroy|*:remove|*:reset|delete-*";
const AWS: &str = "profile region output query endpoint-url exclude include key";

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    tool(
        "terraform tofu terragrunt",
        "- var var-file target",
        &[
            ("--help", Reads),
            (".. destroy|destroy-all", DESTROYS),
            (".. apply --destroy", DESTROYS),
            (".. apply|apply-all --auto-approve|--*non-interactive", APPLIES),
            ("state rm|push", DESTROYS),
            ("workspace delete", DESTROYS),
            ("force-unlock", APPLIES),
            ("show|output|validate|version|graph", Reads),
            ("providers $", Reads),
            ("state|workspace list|show", Reads),
            ("fmt --check !--check=false", Reads),
            ("plan !--out|--generate-config-out", Reads),
        ],
    ),
    tool(
        "pulumi",
        "s C stack cwd",
        &[
            ("destroy|down|dn", DESTROYS),
            ("stack|state rm|delete", DESTROYS),
            ("up|update -y|--yes|-f|--skip-preview", APPLIES),
            ("--show-secrets", Reveals),
            ("stack ls|output|history", Reads),
            ("version|whoami|about", Reads),
        ],
    ),
    tool(
        "aws",
        AWS,
        &[
            (".. help $", Reads),
            (".. s3 rm|rb", DESTROYS),
            (".. s3 sync --delete", DESTROYS),
            (".. s3 cp|mv|sync", Then(bucket_copy)),
            (".. put-object|upload-part|upload-archive", Then(upload)),
            (
                ".. delete-*|terminate-*|deregister-*|purge-*|batch-delete-*|schedule-key-deletion|close-account|destroy-*",
                DESTROYS,
            ),
            ("secretsmanager get-secret-value|batch-get-secret-value", Reveals),
            ("ssm get-parameter* --with-decryption", Reveals),
            ("configure export-credentials", Reveals),
            ("configure get *secret*|*token*", Reveals),
            ("sts|ecr|ecr-public|eks|codeartifact get-*token|assume-role*|get-login*", Reveals),
            ("iam create-access-key", Reveals),
            ("* describe-*|list-*|get-*|head-*|lookup-*|filter-*|ls|tail|scan|query|list $", Reads),
            ("s3 ls", Reads),
            ("logs tail", Reads),
        ],
    ),
    tool(
        "gcloud",
        "project region zone format filter account configuration command ssh-key-file",
        &[
            ("--help", Reads),
            (".. ssh --command", Then(|run, options| remote_option(run, options, "command"))),
            (".. print-access-token|print-identity-token", Reveals),
            (".. secrets versions access", Reveals),
            (
                "config|components",
                Then(|run, options| {
                    run.unknown_unless(matches!(options.word(1), "list" | "get" | "get-value"))
                }),
            ),
            (DELETING, DESTROYS),
            (".. rsync --delete*", DESTROYS),
            (".. storage|compute cp|mv|rsync|scp", Then(bucket_copy)),
            (".. create|update|deploy|set|add|import|run-job|set-*|add-*|remove-*|patch|submit", Changes),
            (".. start|stop|restart|reset|resize|call|publish|execute|enable|disable|cancel", Changes),
            (".. list|describe|ls|cat|read|get-iam-policy|info|version", Reads),
        ],
    ),
    tool(
        "gsutil s3cmd rclone azcopy b2",
        "o h",
        &[
            ("rm|rb|del|delete|deletefile|purge|remove|cleanup !-n", DESTROYS),
            ("rsync -d !-n", DESTROYS),
            ("sync !-n", DESTROYS),
            ("cp|mv|copy|copyto|move|put|rsync", Then(bucket_copy)),
            ("config show|dump", Reveals),
            ("ls*|du|size|stat|cat|version", Reads),
        ],
    ),
    tool(
        "az",
        "g n o resource-group name output query subscription",
        &[
            ("--help", Reads),
            (DELETING, DESTROYS),
            (".. create --mode=Complete|complete", APPLIES),
            (".. get-access-token|show-connection-string", Reveals),
            ("keyvault secret show|download", Reveals),
            (".. keys|credential list|show", Reveals),
            ("storage .. upload|upload-batch", Then(upload)),
            (".. list|show|version $", Reads),
        ],
    ),
    tool(
        "supabase",
        "workdir project-ref db-url",
        &[
            ("--help", Reads),
            ("db reset", RESETS),
            ("migration down", RESETS),
            ("stop --no-backup", RESETS),
            (DELETING, DESTROYS),
            ("projects api-keys", Reveals),
            (".. list $", Reads),
        ],
    ),
    tool(
        "fly flyctl heroku vercel vc netlify ntl railway wrangler firebase doctl hcloud linode-cli scw oci ibmcloud render \
         turso neon neonctl pscale atlas serverless sls sam cdk cdktf sst amplify copilot eb dokku kamal modal cf nomad openstack",
        "a e r C app env project scope token command",
        &[
            ("--help", Reads),
            ("ssh console -C|--command", Then(|run, options| remote_option(run, options, "C command"))),
            ("d1 execute", Then(super::databases::d1)),
            ("r2|os object put", Then(upload)),
            ("pg:reset", RESETS),
            ("pg:psql", Then(|run, _| super::wrappers::runs_as(run, "psql", &run.args[1..]))),
            (
                "db shell",
                Then(|run, options| {
                    super::sql::describe(run, options.word(3), crate::vocabulary::Store::Server)
                }),
            ),
            ("run", Then(|run, _| run_remotely(run))),
            ("auth:token|tokens|config|config:get|variables $", Reveals),
            ("config:get", Reveals),
            ("auth token", Reveals),
            (DELETING, DESTROYS),
            ("down|pg:backups:restore|pg:copy|hosting:disable|nuke", DESTROYS),
            ("branch|branches reset", DESTROYS),
            ("deploy|publish --prod|--production", PUBLISHES),
            ("$ --prod", PUBLISHES),
            // These two make a preview unless they are told otherwise.
            (
                "deploy|publish !--local|--help",
                Then(|run, options| {
                    let is_live = !Names("vercel vc netlify ntl").has(run.name) && !is_dry_run(options);
                    if is_live { run.hazard(Hazard::Publish, "deploy") } else { run.unknown() }
                }),
            ),
            ("status|whoami|logs|ls|list|inspect|version|info", Reads),
            ("*:*", Changes),
            ("* list|ls|status|show|get|info", Reads),
        ],
    ),
    tool("aws-vault", "", &[("exec *", RunsInProject), ("export", Reveals)]),
    tool("croc wormhole ffsend", "", &[("send|upload", Then(upload))]),
    tool("aws-nuke cloud-nuke", "", &[("", DESTROYS)]),
    tool(
        "kafka-topics kafka-topics.sh kafka-delete-records.sh",
        "",
        &[("--delete|--offset-json-file", DESTROYS), ("--list|--describe", Reads)],
    ),
    tool(
        "rabbitmqctl etcdctl consul",
        "",
        &[(".. reset|force_reset|purge_queue|delete_*|del|delete", DESTROYS)],
    ),
];

fn remote_option(run: &mut Run, options: &Options, names: &str) {
    run.unknown();
    options.values(names).for_each(|code| super::remote::on_remote(run, code.clone()));
}

fn run_remotely(run: &mut Run) {
    run.unknown();
    let command = Options::leading(run.args, "a app e s", 1);
    super::remote::on_remote(run, Value::joined(command.from(1), " "));
}

/// A copy between this disk and a bucket, in either direction. The values of options that are not known
/// here stand among the operands, so the bucket is told by its form and not by its position.
fn bucket_copy(run: &mut Run, options: &Options) {
    let is_remote = |file: &Value| file.text.split_once(':').is_some_and(|(at, _)| !at.contains(['/', '=']));
    let is_verb = |word: &Value| Names("cp mv sync rsync copy copyto move put scp").has(&word.text);
    let files = options.from(options.operands.iter().position(is_verb).map_or(0, |verb| verb + 1));
    let unknown = || files.iter().rposition(|file| file.text.starts_with(HOLE));
    let bucket = files.iter().rposition(is_remote).or_else(unknown);
    let (sent, rest) = files.split_at(bucket.unwrap_or(files.len().saturating_sub(2)));
    run.unknown_unless(!options.operands.iter().any(|word| Names("mv move put").has(&word.text)));
    match rest {
        _ if is_dry_run(options) => {}
        [_, to, ..] if sent.is_empty() && to.text == "-" => {}
        [from, to, ..] if sent.iter().all(is_remote) => {
            let how = Transfer { into_folder: run.is_folder(to), ..Transfer::default() };
            run.transfer(from, &run.target(to), how);
        }
        _ => send_files(run, sent.iter().filter(|file| !is_remote(file))),
    }
}

/// Sends whichever operands and values of options are files.
fn upload(run: &mut Run, options: &Options) {
    send_files(run, options.operands.iter().chain(options.values("body f file s source")));
}

fn send_files<'a>(run: &mut Run, files: impl Iterator<Item = &'a Value>) {
    run.unknown();
    for file in files {
        run.send_file(file);
    }
}
