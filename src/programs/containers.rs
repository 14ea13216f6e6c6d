//! Containers, clusters and virtual machines.

use super::Run;
use super::cloud::CHANGING;
use super::options::{Means, Opt, Options, optional, switch, valued};
use super::remote::{REMOTE_CODE, remote_option};
use super::table::Condition::{With, WithValue, Without};
use super::table::Does::{self, Changes, PrintsSettings, Reads, Reveals, Risks, Runs, Then, Wraps};
use super::table::{
    DEPLOYS, DESTROYS, DROPS_VOLUMES, HELP, PUBLISHES, Program, RESETS, bare, below, on, program,
};
use crate::plumbing::Names;
use crate::vocabulary::{Change, Effect, HOLE, Hazard, Place, Source, Value, tidy};

const DAEMON: Opt = valued("-H -c --host --context --connection --url");
const PROJECT: Opt = valued("-f -p --file --project-name --project-directory --profile --progress --ansi");
const MOUNT: Opt = valued("-v --volume --mount");
const VOLUMES_FROM: Opt = valued("--volumes-from");
const ENTRYPOINT: Opt = valued("--entrypoint");
const WORKDIR: Opt = valued("-w --workdir");
const LATEST: Opt = switch("-l --latest");
const USER: Opt = valued("-u --user");
const TERMINAL: Opt = switch("-i -t -T --interactive --tty --no-TTY --no-tty");
const RUN_OPTIONS: &[Opt] = &[
    MOUNT,
    VOLUMES_FROM,
    ENTRYPOINT,
    WORKDIR,
    USER,
    TERMINAL,
    switch("-d -P -q --detach --rm --init --privileged --read-only --build --service-ports"),
    valued(
        "-a -c -e -h -l -m -p --env --env-file --name --net --network --publish --label --platform --pull",
    ),
    valued("--memory --cpus --gpus --restart --hostname --add-host --cap-add --device --ipc --shm-size"),
];
const VOLUMES: Opt = switch("-v --volumes");
const FORCE: Opt = switch("-f --force");
const ALL: Opt = switch("-a --all");
const FILTER: Opt = valued("--filter");
const LIST_FILTER: Opt = valued("-f --filter");
const ONLY_IDS: Opt = switch("-q --quiet");
const LIST_OPTIONS: &[Opt] = &[LIST_FILTER, ONLY_IDS, ALL, valued("--format")];
const STOP_OPTIONS: &[Opt] = &[FILTER, ALL, valued("-s -t --signal --time --timeout")];
const PUSH: Opt = switch("--push");
const OUTPUT: Opt = valued("-o --output");
const TEMPLATE: Opt = valued("--template");
const FORMAT: Opt = valued("-f --format");
const ONLY_NAMES: Opt = switch(
    "-q --quiet --services --volumes --images --profiles --networks --variables --no-interpolate --no-env-resolution",
);
const RAW: Opt = valued("--raw");
const REMOVES_ALL: Does =
    Risks(Hazard::DestroyVolume, "remove containers that it does not name, with whatever they hold");

pub const PROGRAMS: &[Program] = &[
    program("docker podman nerdctl finch", "compose -f c.yml rm -fv", "DestroyVolume")
        .leading(&[DAEMON, valued("-l --log-level --config --namespace"), switch("-D --debug --tls --tlsverify")])
        .takes(&[HELP])
        .rows(&[
            below("compose", &[PROJECT, valued("--env-file --parallel"), switch("--compatibility")]),
            below("buildx", &[valued("--builder")]),
            below("exec", &[LATEST]),
            below("container exec", &[LATEST]),
            on("run|exec", Wraps(start)).takes(RUN_OPTIONS),
            on("compose|container run|exec", Wraps(start)).takes(RUN_OPTIONS),
            on("volume rm|remove|prune", DROPS_VOLUMES),
            on("compose|container down|rm|remove", DROPS_VOLUMES).takes(&[FORCE, switch("-s")]).when(&[With(VOLUMES)]),
            on("compose up", DROPS_VOLUMES).takes(&[switch("-d")]).when(&[With(switch("-V --renew-anon-volumes"))]),
            on("system prune", DROPS_VOLUMES).takes(&[FORCE]).when(&[With(switch("--volumes"))]),
            on("system|machine reset|rm", DROPS_VOLUMES),
            on("rm", DROPS_VOLUMES).takes(&[FORCE]).when(&[With(VOLUMES)]),
            on("system|container|pod prune", Then(prune)).takes(&[FILTER, FORCE, ALL]),
            on("rm", Then(remove)).takes(&[FILTER, FORCE, ALL]),
            on("container|pod rm|remove", Then(remove)).takes(&[FILTER, FORCE, ALL]),
            on("stop|kill", Then(stop)).takes(STOP_OPTIONS),
            on("container|pod stop|kill", Then(stop)).takes(STOP_OPTIONS),
            on("ps", Then(list)).takes(LIST_OPTIONS),
            on("container ls|list|ps", Then(list)).takes(LIST_OPTIONS),
            on("stack|service|secret rm|remove|down", DESTROYS),
            on("stack deploy|up", DEPLOYS),
            on("swarm join-token|unlock-key", Reveals),
            on("push", PUBLISHES),
            on("image|compose|manifest push|publish", PUBLISHES),
            on("build|buildx|builder|bake|image|compose", PUBLISHES).when(&[With(PUSH)]),
            on("build|buildx|builder|image", PUBLISHES).when(&[WithValue(OUTPUT, "*type=registry* *push=true*")]),
            on("cp", Then(copy)).takes(&[switch("-a -L -q")]),
            on("compose|container cp", Then(copy)).takes(&[switch("-a -L -q")]),
            on("save|export", Changes).takes(&[OUTPUT.means(Means::Output)]),
            on("image|container save|export", Changes).takes(&[OUTPUT.means(Means::Output)]),
            on("unshare", Runs),
            on("buildx|builder history rm|import|export|open|trace", Changes),
            on("$", Reads).when(&[With(switch("-v --version"))]),
            on("inspect", Then(inspect)).takes(&[FORMAT]),
            on("container|service inspect", Then(inspect)).takes(&[FORMAT]),
            on("images|logs|version|info|top|stats|history|port|diff|search|events", Reads),
            on("compose config", Then(compose_config)).takes(&[ONLY_NAMES, OUTPUT.means(Means::Output), switch("--lock-image-digests").means(Means::Change)]),
            on(
                "buildx|builder|compose|config|container|context|image|machine|manifest|network|node|plugin|pod|\
                secret|service|stack|system|volume ls|list|ps|inspect|logs|top|images|version|df|history|show|port|\
                stats|diff|info|events",
                Reads,
            ).when(&[Without(switch("--bootstrap"))]),
        ]),
    bare("docker-compose podman-compose", "down -v", "DestroyVolume")
        .does(Then(|run, _| _ = run.runs(&[&["docker".into(), "compose".into()], run.args].concat()))),
    // Any other word is a tool that the project's container has.
    program("ddev lando", "artisan db:wipe", "unknown; ResetDatabase")
        .takes(&[HELP])
        .rows(&[
            on("exec|.", Wraps(in_container)).takes(&[valued("-d -s -u --dir --service --user"), switch("-q --raw")]),
            // Without this option, ddev keeps a snapshot of the database.
            on("delete", DROPS_VOLUMES).when(&[With(switch("-O --omit-snapshot"))]),
            on("stop|rm|remove", DROPS_VOLUMES).when(&[With(switch("-R --remove-data"))]),
            on("import-db", RESETS).when(&[Without(switch("--no-drop"))]),
            on("snapshot restore", RESETS),
            on("push", Risks(Hazard::DestroyResource, "overwrite the hosted site's database and files")),
            on("destroy", DROPS_VOLUMES),
            on("stop|rm|remove", Changes),
            on("describe|list|logs|version", Reads),
        ])
        .does(Wraps(in_container)),
    program("kubectl oc k kubecolor", "--request-timeout 30s delete ns a", "DestroyResource")
        .takes(&[
            HELP,
            OUTPUT,
            valued("-n -l -c -s -v --namespace --selector --container --server --context --kubeconfig"),
            valued("--cluster --user --as --token --request-timeout --timeout --grace-period"),
            switch("--insecure-skip-tls-verify --ignore-not-found --now --wait"),
            valued("--profile").means(Means::Change),
        ])
        .rows(&[
            on("exec|rsh|run|debug *", Wraps(in_guest)),
            below("exec|rsh|run|debug", &[switch("-i -t -q --stdin --tty --quiet --rm")]),
            below("run|debug", &[valued("--image --restart --env")]),
            on("get", Then(get)).takes(&[TEMPLATE, RAW, valued("-L --label-columns --field-selector --sort-by")]),
            on("config view", Reveals).when(&[With(switch("--raw --flatten"))]),
            on("create token", Reveals),
            on("whoami", Reveals).when(&[With(switch("-t --show-token"))]),
            on("describe|logs|top|explain|version|api-resources|api-versions|events|diff|wait", Reads),
            on("cluster-info $", Reads),
            on("kustomize", Reads).takes(&[OUTPUT.means(Means::Output)]).when(&[Without(switch("--enable*"))]),
            on("config view|get-*|current-context", Reads),
            on("auth|plugin can-i|whoami|list", Reads),
            on("rollout status|history", Reads),
            below("delete", &[valued("-f -k --filename --kustomize --field-selector"), switch("--force")]),
            // A controller replaces a single pod.
            on("delete pod|pods|po|job|jobs *", Changes).when(&[Without(switch("-A --all --all-namespaces"))]),
            on("delete pod/*|pods/*|po/*|job/*|jobs/* $", Changes),
            on("delete|drain|delete-project", DESTROYS),
            on("replace", DESTROYS).when(&[With(switch("--force"))]),
            on("apply", DESTROYS).when(&[With(switch("--prune"))]),
            on("scale", Risks(Hazard::DestroyResource, "take a service down")).when(&[WithValue(valued("--replicas"), "0")]),
            on("cp", Then(copy)),
        ]),
    program("helm helmfile", "--kube-context a uninstall b", "DestroyResource")
        .takes(&[HELP, valued("-n -f -e --namespace --kube-context --kubeconfig --values"), switch("--debug")])
        .rows(&[
            on("uninstall|delete|del|un|destroy", DESTROYS),
            on("push", PUBLISHES),
            on("list|ls|status|get|history|show|search|version|lint|env", Reads),
            on("template", Reads).when(&[Without(optional("--post-renderer --dependency-update"))]),
            on("repo|dep|dependency|plugin list|ls", Reads),
        ]),
    program("kind k3d minikube colima limactl multipass vagrant lxc incus virsh", "delete a", "DestroyResource")
        .takes(&[HELP, valued("--profile --name")])
        .rows(&[
            on("exec|shell *", Wraps(in_guest)),
            on("ssh", Then(remote_option)).takes(&[REMOTE_CODE]),
            on("rm|remove|factory-reset", DESTROYS),
            on("list|status|version", Reads),
            on(".. delete|destroy|undefine|purge|vol-delete", DESTROYS),
            CHANGING,
        ]),
    program("argocd flux velero eksctl kops skaffold", "app delete a", "DestroyResource")
        .takes(&[HELP])
        .rows(&[
            on("app sync", DESTROYS).when(&[With(switch("--prune"))]),
            on("admin|account *initial-password|generate-token|session-token", Reveals),
            on(".. delete|delete-resource|uninstall", DESTROYS),
            on(".. describe|logs", Changes),
            CHANGING,
        ]),
];

/// Whether a filter picks containers by their name, label or image. One by age or status still takes every project's.
fn is_narrowed(options: &Options, filter: Opt) -> bool {
    options
        .values(filter)
        .any(|it| Names("name=* label=* ancestor=* id=* network=* publish=* pod=*").has(&it.text))
}

fn list(run: &mut Run, options: &Options) {
    let of_every_project = !is_narrowed(options, LIST_FILTER);
    // A table that has names in it may still be narrowed by `grep`.
    if options.has(ONLY_IDS) || !of_every_project {
        run.output = Value::of(Source::Containers { of_every_project });
    }
}

fn prune(run: &mut Run, options: &Options) {
    run.perform(if is_narrowed(options, FILTER) { Changes } else { REMOVES_ALL }, options);
}

fn remove(run: &mut Run, options: &Options) {
    let may_be_any =
        |id: &Value| id.is_opaque() && id.sources != [Source::Containers { of_every_project: false }];
    let is_sweep = options.operands.iter().any(may_be_any) || takes_all(options);
    run.perform(if is_sweep { REMOVES_ALL } else { Changes }, options);
}

fn stop(run: &mut Run, options: &Options) {
    const STOPS_ALL: Does = Risks(Hazard::KillByName, "stop the containers of every project");
    let is_every = |id: &Value| id.sources.contains(&Source::Containers { of_every_project: true });
    run.perform(
        if options.operands.iter().any(is_every) || takes_all(options) { STOPS_ALL } else { Changes },
        options,
    );
}

/// Podman takes `--all` or a filter in place of names.
fn takes_all(options: &Options) -> bool {
    (options.has(ALL) || options.has(FILTER)) && !is_narrowed(options, FILTER)
}

/// `docker run` and `exec`, whose operands are an image or a container and then a command.
fn start(run: &mut Run, options: &Options) {
    let says = |word: &str| options.subcommand.iter().any(|it| it.text == word);
    run.unknown_unless(!says("run") && options.only(&[TERMINAL, USER, WORKDIR, PROJECT, LATEST]));
    let mount = |spec: &Value| {
        let field = |names: &str| {
            let mut fields = spec.text.split(',').filter_map(|field| field.split_once('='));
            fields.find(|(name, _)| Names(names).has(name)).map(|(_, value)| value)
        };
        // The colon after a drive's letter parts nothing, as in `C:\app:/app`.
        let has_drive =
            spec.text.get(1..3) == Some(":\\") || (cfg!(windows) && spec.text.get(1..3) == Some(":/"));
        let mut colons = 0;
        let mut parts = spec.text.split(|next| {
            colons += usize::from(next == ':');
            next == ':' && (colons > 1 || !has_drive)
        });
        let (from, inside) = field("source src")
            .zip(field("target destination dst dest"))
            .or_else(|| parts.next().zip(parts.next()))?;
        // A named volume holds data of which nothing is known here.
        let from = if has_drive || from.starts_with(['/', '.', HOLE]) {
            run.target(&from.into())
        } else {
            Value::from(from).target("/volumes", &Place::Container)
        };
        Some((tidy(inside.as_ref()), from))
    };
    let place = match run.world.place() {
        Place::Here if options.has(DAEMON) || run.world.variable("DOCKER_HOST").is_some() => Place::Remote,
        Place::Here if says("run") && !says("compose") && !options.has(VOLUMES_FROM) => {
            Place::Throwaway(options.values(MOUNT).filter_map(mount).collect())
        }
        Place::Remote => Place::Remote,
        _ => Place::Container,
    };
    let command: Vec<Value> = options
        .value(ENTRYPOINT)
        .into_iter()
        .chain(options.operands_from(usize::from(!options.has(LATEST))))
        .cloned()
        .collect();
    let nested = run.runs(&command);
    nested.place = Some(place);
    nested.folder = options.value(WORKDIR).cloned();
}

fn in_container(run: &mut Run, options: &Options) {
    run.unknown();
    let nested = match options.operands_from(0) {
        [line] => run.runs_shell(line.clone()),
        command => run.runs(command),
    };
    nested.place = Some(Place::Container);
}

fn in_guest(run: &mut Run, options: &Options) {
    run.unknown_unless(!options.subcommand.first().is_some_and(|verb| Names("run debug").has(&verb.text)));
    run.runs(&options.operands).place = Some(Place::Remote);
}

/// A secret's data shows in any format but a table, or a template that picks only from its metadata.
fn get(run: &mut Run, options: &Options) {
    let mut kinds = options.operands.iter().flat_map(|operand| operand.text.split(','));
    let shows_data = |format: &Value| {
        let is_plain = Names("name wide *.metadata.name* *.metadata.labels*").has(&format.text);
        !is_plain || format.text.contains(".data")
    };
    let reveals = kinds
        .any(|kind| Names("secret secrets secret/* secrets/* secrets.*").has(&kind.to_lowercase()))
        && options.value(TEMPLATE).or(options.value(OUTPUT)).is_some_and(shows_data);
    let asks_api = options.values(RAW).any(|path| path.text.contains("/secrets"));
    run.perform(if reveals || asks_api { Reveals } else { Reads }, options);
}

fn copy(run: &mut Run, options: &Options) {
    run.unknown();
    let [.., from, to] = options.operands.as_slice() else { return };
    let Some((_, path)) = from.text.split_once(':') else { return run.send_file(from) };
    let file = Value::from(path).target("/", &Place::Container);
    let to = if run.is_folder(to) { file.inside(&run.target(to)) } else { run.target(to) };
    run.effects.push(Effect::Write(to, Change::Replace(Value::of(Source::File(file)))));
}

/// A template such as `{{.State.Status}}` leaves the container's variables out.
fn inspect(run: &mut Run, options: &Options) {
    let shows_variables = |format: &Value| {
        let text = format.text.replace(' ', "");
        Names("json *.Env* *.Config}}* *.Spec}}* *{{.}}* *json.}}*").has(&text)
    };
    let does = if options.value(FORMAT).is_none_or(shows_variables) {
        PrintsSettings("a container's settings")
    } else {
        Reads
    };
    run.perform_row(does, options);
}

fn compose_config(run: &mut Run, options: &Options) {
    let prints_values = !options.has(ONLY_NAMES) && !options.has(OUTPUT);
    run.perform_row(if prints_values { PrintsSettings("the services' settings") } else { Reads }, options);
}
