//! Containers and clusters.

use super::Run;
use crate::programs::old::table::Does::{self, Changes, Reads, Reveals, Risks, Then};
use crate::programs::old::table::{DESTROYS, DROPS_VOLUMES, PUBLISHES};
use crate::programs::old::{Options, Program, tool};
use crate::vocabulary::{Effect, Hazard, Place, Source, Value, tidy};

const DOCKER: &str = "H f p e u w l c h host context config log-level file project-name project-directory profile env env-file user \
    workdir name network net publish label entrypoint platform mount volume volumes-from memory cpus gpus restart hostname add-host \
    cap-add device security-opt shm-size pull ulimit index filter format tail since";
const KUBECTL: &str = "n o l f c k s namespace output selector filename container context kubeconfig cluster server user as kube-context";
const REMOVES_ALL: Does =
    Risks(Hazard::DestroyVolume, "remove containers wholesale, with whatever they hold");

const DOCKER_ROWS: &[(&str, Does)] = &[
    ("run|exec", Then(|run, _| start(run, 1))),
    ("compose|container run|exec", Then(|run, _| start(run, 2))),
    ("--help", Reads),
    ("volume rm|remove|prune", DROPS_VOLUMES),
    ("compose down|rm -v|--volumes", DROPS_VOLUMES),
    ("compose up -V|--renew-anon-volumes", DROPS_VOLUMES),
    ("system prune --volumes", DROPS_VOLUMES),
    ("system reset", DROPS_VOLUMES),
    ("machine rm|reset", DROPS_VOLUMES),
    ("rm -v|--volumes", DROPS_VOLUMES),
    ("container rm -v|--volumes", DROPS_VOLUMES),
    ("system prune -a|--all", REMOVES_ALL),
    ("rm -a|--all", REMOVES_ALL),
    ("rm \0", REMOVES_ALL),
    ("stack|service|secret rm|remove|down", DESTROYS),
    ("push", PUBLISHES),
    ("image|compose|manifest push", PUBLISHES),
    ("build|buildx --push", PUBLISHES),
    ("cp", Then(copy)),
    ("compose cp", Then(copy)),
    ("ps|images|logs|inspect|version|info|top|stats|history|port|diff|search|events", Reads),
    ("* ls|list|ps|inspect|logs|top|images|version|df|history|show|port", Reads),
    ("compose config !-o|--output", Reads),
];

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    crate::programs::old::program("docker podman nerdctl finch", |run| {
        // For these, `-f` is `--force` or `--follow`, not a file.
        let takes_file = run
            .args
            .iter()
            .take_while(|arg| !matches!(arg.text.as_str(), "rm" | "prune" | "logs"))
            .any(|arg| arg.text == "-f");
        crate::programs::old::table::describe(
            run,
            &if takes_file { DOCKER.into() } else { DOCKER.replacen(" f ", " ", 1) },
            DOCKER_ROWS,
        );
    }),
    crate::programs::old::program("docker-compose podman-compose", |run| {
        super::wrappers::runs_as(run, "docker", &[&["compose".into()], run.args].concat())
    }),
    tool(
        "kubectl oc k kubecolor",
        KUBECTL,
        &[
            ("exec|rsh", Then(in_pod)),
            ("--help", Reads),
            (
                "get secret|secrets|secret/*|secrets/* -o|--output=yaml|json|jsonpath*|go-template*|template*",
                Reveals,
            ),
            ("config view --raw|--flatten", Reveals),
            ("create token", Reveals),
            ("whoami -t|--show-token", Reveals),
            ("get|describe|logs|top|explain|version|api-resources|api-versions|events|diff|wait", Reads),
            ("cluster-info $", Reads),
            ("kustomize !-o|--output|--enable*", Reads),
            ("config view|get-*|current-context", Reads),
            ("auth can-i|whoami", Reads),
            ("rollout status|history", Reads),
            // A controller replaces a single pod.
            ("delete pod|pods|po|job|jobs * !--all !-A|--all-namespaces", Changes),
            ("delete pod/*|job/* $", Changes),
            ("delete|drain|delete-project", DESTROYS),
            ("replace --force", DESTROYS),
            ("apply --prune", DESTROYS),
            ("scale --replicas=0", Risks(Hazard::DestroyResource, "take a service down")),
            ("cp", Then(copy)),
        ],
    ),
    tool(
        "helm helmfile",
        KUBECTL,
        &[
            ("--help", Reads),
            ("uninstall|delete|del|un|destroy", DESTROYS),
            ("push", PUBLISHES),
            ("list|ls|status|get|history|show|search|version|lint|env", Reads),
            ("template !--output-dir|--post-renderer|--dependency-update", Reads),
            ("repo|dependency|plugin list", Reads),
        ],
    ),
    tool(
        "kind k3d minikube colima limactl multipass vagrant lxc incus virsh",
        "p name",
        &[
            ("exec|shell", Then(in_pod)),
            (".. delete|destroy|undefine|purge|vol-delete", DESTROYS),
            ("list|status|version", Reads),
        ],
    ),
    tool("argocd flux velero eksctl kops skaffold", "", &[(".. delete|uninstall", DESTROYS)]),
];

/// `docker run` and `exec`, whose subcommand is `own` words long.
fn start(run: &mut Run, own: usize) {
    let options = Options::leading(run.args, &format!("{DOCKER} v m"), own + 1);
    let is_fresh = options.word(own - 1) == "run";
    run.unknown_unless(
        !is_fresh && options.only("i t T u w f p interactive tty user workdir file project-name"),
    );
    let mount = |spec: &Value| {
        let field = |names: [&str; 2]| {
            spec.text.split(',').find_map(|field| names.iter().find_map(|name| field.strip_prefix(name)))
        };
        let mut parts = spec.text.split(':');
        let (from, inside) = field(["source=", "src="])
            .zip(field(["target=", "dst="]))
            .or_else(|| parts.next().zip(parts.next()))?;
        // A named volume holds data of which nothing is known here.
        let is_path = from.starts_with(['/', '.', crate::vocabulary::HOLE]);
        let from = if is_path {
            run.target(&from.into())
        } else {
            Value::from(from).target("/volumes", &Place::Container)
        };
        Some((tidy(inside.as_ref()), from))
    };
    let place = match run.world.place() {
        Place::Here if options.has("H host context") || run.world.variable("DOCKER_HOST").is_some() => {
            Place::Remote
        }
        Place::Here if is_fresh && options.word(0) != "compose" && !options.has("volumes-from") => {
            Place::Throwaway(options.values("v volume mount").filter_map(mount).collect())
        }
        Place::Remote => Place::Remote,
        _ => Place::Container,
    };
    let command: Vec<Value> =
        options.value("entrypoint").into_iter().chain(options.from(own + 1)).cloned().collect();
    let nested = run.runs(&command);
    (nested.place, nested.folder) = (Some(place), options.value("w workdir").cloned());
}

fn in_pod(run: &mut Run, _: &Options) {
    let options = Options::leading(run.args, KUBECTL, 2);
    run.runs(options.from(2)).place = Some(Place::Remote);
}

fn copy(run: &mut Run, options: &Options) {
    run.unknown();
    let [.., from, to] = options.operands.as_slice() else { return };
    match from.text.split_once(':') {
        Some((_, path)) => {
            let file = Value::from(path).target("/", &Place::Container);
            let to = if run.is_folder(to) { file.inside(&run.target(to)) } else { run.target(to) };
            run.effects
                .push(Effect::Write(to, crate::vocabulary::Change::Replace(Value::of(Source::File(file)))));
        }
        None => {
            run.send_file(from);
        }
    }
}
