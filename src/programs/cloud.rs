//! Infrastructure tools, and the command lines of clouds and their storage.

use super::options::{Means, Opt, Options, list, optional, switch, valued};
use super::remote::{REMOTE_CODE, remote_option};
use super::table::Condition::{NotSavedBy, With, WithValue, Without};
use super::table::Does::{self, Changes, PrintsSettings, Reads, Reveals, Risks, RunsInProject, Then};
use super::table::{DEPLOYS, DESTROYS, HELP, PUBLISHES, Program, Row, gnu, go, on, program};
use super::{Run, Transfer};
use crate::plumbing::Names;
use crate::vocabulary::{HOLE, Hazard, Value};

const APPLIES: Does = Risks(
    Hazard::DestroyResource,
    "apply changes to infrastructure that nobody has reviewed, which can destroy it",
);
pub const DELETING: Row = on(
    ".. delete|destroy|remove|rm|purge|terminate|teardown|*:delete|*:destroy|*:remove|*:reset|delete-*",
    DESTROYS,
);
/// The verbs that change something. They come before the rows that read, so that in `gcloud jobs create list`,
/// `list` is only a name.
pub const CHANGING: Row = on(
    ".. create|update|set|unset|add|import|export|patch|submit|start|stop|restart|reset|resize|call|publish|\
    execute|enable|disable|cancel|suspend|resume|reboot|rename|move|clone|restore|rollback|promote|failover|\
    scale|attach|detach|apply|put|upload|download|install|upgrade|activate|revoke|undelete|use|link|open|init|\
    get|kill|exec|pull|push|sync|save|copy|invoke|trigger|approve|pause|migrate|repair|abandon|recreate|replace|\
    set-*|add-*|remove-*|update-*|create-*|start-*|stop-*|reset-*|attach-*|detach-*|get-credentials|write|ack",
    Changes,
);
pub const SOURCE: Opt = valued("-f -s --file --source --body");
const QUERY: Opt = valued("--query");
const NO_ACTION: Opt = switch("-n --dry-run").means(Means::DryRun);
pub const GO_HELP: Opt = switch("-h -help").means(Means::Help);
const AWS_SWITCHES: Opt = switch("--debug --no-* --recursive --quiet --only-show-errors --force");
const DESTROYED: &str = "DestroyResource";

const AS_JSON: Opt = switch("-json");

pub const PROGRAMS: &[Program] = &[
    go("terraform tofu terragrunt", "-chdir=a apply --auto-approve", DESTROYED)
        .takes(&[GO_HELP, valued("-chdir -var -var-file -target -state -replace -parallelism -lock-timeout"), AS_JSON, switch("-raw -all")])
        .rows(&[
            on("state rm|push", DESTROYS),
            on("workspace|env|backend delete", DESTROYS),
            on("exec", RunsInProject),
            on("force-unlock", APPLIES),
            // Terraform hides a sensitive value unless it is asked for by name, or as JSON.
            on("output *password*|*secret*|*token|*private_key*|*api_key|*connection_string", Reveals),
            on("output|show $", PrintsSettings("Terraform's state")).when(&[With(AS_JSON)]),
            on("state pull", PrintsSettings("Terraform's state")),
            on("show|output|validate|version|graph", Reads),
            on("providers $", Reads),
            on("providers schema", Reads),
            on("$", Reads).when(&[With(switch("-v -version"))]),
            on("state|workspace list|show", Reads),
            on("fmt", Reads).when(&[With(switch("-check"))]),
            on("fmt", Reads).when(&[WithValue(optional("-write"), "false")]),
            on("plan", Reads).takes(&[valued("-out -generate-config-out").means(Means::Output)]),
            on("state|workspace|import|taint|untaint|fmt", Changes),
            on(".. destroy|destroy-all", DESTROYS),
            on(".. apply", DESTROYS).when(&[With(switch("-destroy"))]),
            // A saved plan is applied without a question.
            on(".. apply *", APPLIES),
            on(".. apply|apply-all", APPLIES).when(&[With(switch("-auto-approve -*non-interactive"))]),
        ]),
    program("pulumi", "-C a up -y", DESTROYED)
        .takes(&[HELP, valued("-s -C --stack --cwd"), switch("--preview-only").means(Means::DryRun)])
        .rows(&[
            on("destroy|down|dn", DESTROYS),
            on("stack|state|env|package rm|remove|delete", DESTROYS),
            on("package publish", PUBLISHES),
            on("env run *", RunsInProject),
            on("env open", Reveals),
            on("config get *ecret*|*oken*|*assword*|*Key|*_key|*SECRET*|*TOKEN*|*PASSWORD*|*_KEY", Reveals),
            on("up|update", APPLIES).when(&[With(switch("-y -f --yes --skip-preview"))]),
            on("", Reveals).when(&[With(switch("--show-secrets"))]),
            on("stack ls|list|output|history", Reads),
            on("version|whoami|about", Reads),
        ]),
    gnu("aws", "--profile a s3 sync . s3://b --del", DESTROYED)
        .takes(&[
            AWS_SWITCHES,
            valued("--profile --region --output --query --endpoint-url --exclude --include --key --acl"),
            switch("--dryrun --generate-cli-skeleton").means(Means::DryRun),
        ])
        .rows(&[
            on("help $", Reads),
            on("* help $", Reads),
            on("* * help $", Reads),
            on("s3 rm|rb", DESTROYS),
            on("s3 sync", DESTROYS).when(&[With(switch("--delete"))]),
            on("s3 cp|mv|sync", Then(bucket_copy)),
            on("* put-object|upload-part|upload-archive", Then(upload)).takes(&[SOURCE]),
            on(
                "* delete-*|terminate-*|deregister-*|purge-*|batch-delete-*|schedule-key-deletion|close-account|\
                destroy-*|admin-delete-user|dispose-package-versions",
                DESTROYS,
            ),
            on("cloudformation deploy", DEPLOYS).when(&[Without(switch("--no-execute-changeset"))]),
            on("lambda update-function-code", DEPLOYS),
            on("deploy create-deployment", DEPLOYS),
            on("secretsmanager get-secret-value|batch-get-secret-value", Reveals),
            on("ssm get-parameter*", Reveals).when(&[With(switch("--with-decryption"))]),
            on("configure export-credentials", Reveals),
            on("configure get *secret*|*token*", Reveals),
            on("sts|sso|ecr|ecr-public|eks|codeartifact get-*token|assume-role*|get-login*|get-role-cred*", Reveals),
            on("iam create-access-key|create-service-specific-credential|reset-service-specific-credential", Reveals),
            on("ec2|lightsail create-key-pair|get-password-data|get-*-password|get-instance-access-details", Reveals),
            on("rds|redshift generate-db-auth-token|get-cluster-credentials*", Reveals),
            on("kms decrypt|generate-data-key|generate-data-key-pair", Reveals),
            on("apigateway get-api-key|get-api-keys", Reveals).when(&[With(switch("--include-value --include-values"))]),
            on("* describe-*|list-*|head-*|lookup-*|filter-*|ls|tail|scan|query|list", Reads),
            // An operand that is no option's value is a file to write.
            on("* get-* $", Reads).takes(&[AWS_SWITCHES, list("--names --*-ids --*-names"), valued("--*")]),
            on("s3api get-object *", Then(|run, it| it.subcommand.last().into_iter().for_each(|file| run.replace(file)))),
        ]),
    program("gcloud", "--project a sql instances delete b", DESTROYED)
        .takes(&[
            HELP,
            valued("--project --region --zone --format --filter --account --configuration --ssh-key-file"),
            switch("-q -r --quiet --recursive --recurse"),
        ])
        .rows(&[
            on("config config-helper", Reveals),
            on("config|components list|get|get-value", Reads),
            on("config|components", Changes),
            on("app|run|functions|workflows deploy", DEPLOYS),
            on("alpha|beta app|run|functions|workflows deploy", DEPLOYS),
            on("run|endpoints jobs|services deploy|replace", DEPLOYS),
            // The backup takes the place of what the instance holds.
            on("sql backups restore", DESTROYS),
            on(".. ssh", Then(remote_option)).takes(&[REMOTE_CODE]),
            on(".. print-access-token|print-identity-token|access", Reveals).when(&[NotSavedBy(valued("--out-file"))]),
            on(".. get-auth-string|get-key-string|generate-login-token|fetch-read*-token|reset-windows-password", Reveals),
            on(".. bulk-delete", DESTROYS),
            on(".. rsync", DESTROYS).when(&[With(switch("--delete*"))]),
            on(".. cp|mv|rsync|scp", Then(bucket_copy)),
            on(".. list|describe|ls|cat|read|get-iam-policy|info|version|help", Reads),
            DELETING,
            CHANGING,
        ]),
    program("gsutil", "-h a:b rsync -d . gs://a", DESTROYED)
        .leading(&[valued("-h -i -o -u"), switch("-m -q -D")])
        .takes(&[switch("-r -R")])
        .rows(&[
            on("rm|del|delete|remove|rb|rmdir|deletebucket|removebucket*", DESTROYS),
            on("hmac create", Reveals),
            on("rsync", DESTROYS).takes(&[NO_ACTION]).when(&[With(switch("-d"))]),
            on("cp|mv|rsync", Then(bucket_copy)),
            on("ls|du|stat|cat|version|help", Reads),
        ]),
    program("rclone", "--config a sync . b:", DESTROYED)
        .takes(&[
            HELP,
            NO_ACTION,
            valued("--config --exclude --include"),
            valued("--password-command").means(Means::Code),
            valued("--cpuprofile --memprofile").means(Means::Output),
            switch("-P -q -v --progress"),
        ])
        .rows(&[
            on("delete|deletefile|purge|cleanup|sync|bisync|dedupe", DESTROYS),
            on("copy|copyto|move|moveto", Then(bucket_copy)),
            on("config show|dump", Reveals),
            on("ls*|size|cat|version|listremotes", Reads),
        ]),
    gnu("s3cmd azcopy b2", "rm a", DESTROYED).takes(&[HELP, NO_ACTION]).rows(&[
        on("rm|rb|del|remove|delete-*|expire", DESTROYS),
        on("bucket|key delete", DESTROYS),
        on("", Reveals).when(&[With(switch("--dump-config"))]),
        on("get-account-info|create-key", Reveals),
        on("account get", Reveals),
        on("key create", Reveals),
        on("file upload", Then(upload)),
        on("sync", DESTROYS).when(&[With(optional("--delete --delete-removed --delete-destination"))]),
        on("cp|mv|copy|put|sync", Then(bucket_copy)),
        on("ls|list|du|version", Reads),
    ]),
    gnu("az", "group delete -n list", DESTROYED)
        .takes(&[
            HELP,
            QUERY,
            valued("-g -n -o --resource-group --name --output --subscription"),
            switch("--what-if --dryrun").means(Means::DryRun),
        ])
        .rows(&[
            on("extension|config remove", Changes),
            on("rest", DESTROYS).when(&[WithValue(valued("-m --method"), "delete DELETE")]),
            on("keyvault secret show", Reveals),
            on("keyvault secret download", Reveals).when(&[NotSavedBy(valued("-f --file"))]),
            // These list no values, or give a template without the password.
            on("ad app|sp credential list", Reads),
            on("sql|postgres|mysql|mariadb * show-connection-string", Reads),
            on("ad app|sp credential reset", Reveals),
            on("* keys|credential|credentials list|show|renew", Reveals),
            on("* * keys|credential list|show|renew", Reveals),
            on("* * * keys list|renew", Reveals),
            on("signalr key list|renew", Reveals),
            on("eventgrid * key list", Reveals),
            on("*app config appsettings|connection-string list", Then(shows_settings)),
            on("staticwebapp appsettings|secrets list", Then(shows_settings)),
            on("containerapp secret show", Reveals),
            on("containerapp secret list", Reveals).when(&[With(switch("--show-values"))]),
            on(
                ".. get-access-token|show-connection-string|list-connection-strings|list-keys|list-read-only-keys|\
                list-credentials|list-publishing-*|create-for-rbac|generate-sas|show-secret",
                Reveals,
            ),
            on("webapp|functionapp|containerapp up|deploy", DEPLOYS),
            on("webapp|functionapp deployment source config-zip", DEPLOYS),
            on("webapp|functionapp deployment slot swap", DEPLOYS),
            on(".. create", APPLIES).when(&[WithValue(valued("--mode"), "Complete complete")]),
            on("deployment group|sub|mg|tenant create", DEPLOYS),
            on(".. upload|upload-batch", Then(upload)).takes(&[SOURCE]),
            on(".. list|show|version|exists|list-sizes|list-locations|get-versions", Reads),
            DELETING,
            CHANGING,
        ]),
    program("croc wormhole ffsend", "send a", "unknown; read a; send what is in a").rows(&[on("send|upload", Then(upload))]),
    gnu("dvc", "gc -w --cloud", DESTROYED)
        .takes(&[HELP, switch("--dry").means(Means::DryRun), valued("--cd")])
        .rows(&[
            on("gc|destroy", Risks(Hazard::DestroyResource, "delete stored versions of data files")),
            on("checkout|pull", Risks(Hazard::DestroyResource, "discard changes to data files")).when(&[With(switch("-f --force"))]),
        ]),
    program("aws-nuke", "run --no-dry-run", DESTROYED)
        .takes(&[HELP])
        .rows(&[on("", DESTROYS).when(&[With(switch("--no-dry-run"))])]),
    program("cloud-nuke", "aws", DESTROYED).takes(&[HELP]).rows(&[on("inspect-*", Changes)]).does(DESTROYS),
    program("kafka-topics kafka-topics.sh kafka-delete-records kafka-delete-records.sh", "--delete", DESTROYED).rows(&[
        on("", DESTROYS).when(&[With(optional("--delete --offset-json-file"))]),
        on("", Reads).when(&[With(switch("--list --describe"))]),
    ]),
    program("rabbitmqctl etcdctl consul", "kv delete a", DESTROYED).takes(&[HELP]).rows(&[
        on(".. reset|force_reset|purge_queue|delete_*|del|delete", DESTROYS),
        on(".. get|put", Changes),
    ]),
];

/// An app's settings are listed with their values, unless the query picks only the names.
fn shows_settings(run: &mut Run, options: &Options) {
    let picks_names = options.value(QUERY).is_some_and(|query| query.text.ends_with("].name"));
    run.perform(if picks_names { Reads } else { Reveals }, options);
}

/// A copy between this disk and a bucket, in either direction. The values of options that are not known
/// here may stand among the operands, so the bucket is told by its form and not by its position.
fn bucket_copy(run: &mut Run, options: &Options) {
    let is_remote = |file: &Value| file.text.split_once(':').is_some_and(|(at, _)| !at.contains(['/', '=']));
    let files = &options.operands;
    let unknown = || files.iter().rposition(|file| file.text.starts_with(HOLE));
    let bucket = files.iter().rposition(is_remote).or_else(unknown);
    let (sent, rest) = files.split_at(bucket.unwrap_or(files.len().saturating_sub(2)));
    run.unknown_unless(!options.subcommand.iter().any(|word| Names("mv move moveto put").has(&word.text)));
    match rest {
        _ if options.any_means(Means::DryRun) => {}
        [_, to, ..] if sent.is_empty() && to.text == "-" => {}
        [from, to, ..] if sent.iter().all(is_remote) => {
            let how = Transfer { into_folder: run.is_folder(to), ..Transfer::default() };
            run.transfer(from, &run.target(to), how);
        }
        _ => send_files(run, sent.iter().filter(|file| !is_remote(file))),
    }
}

/// Sends whichever operands and values of options are files.
pub fn upload(run: &mut Run, options: &Options) {
    send_files(run, options.operands.iter().chain(options.values(SOURCE)));
}

fn send_files<'a>(run: &mut Run, files: impl Iterator<Item = &'a Value>) {
    run.unknown();
    for file in files {
        run.send_file(file);
    }
}
