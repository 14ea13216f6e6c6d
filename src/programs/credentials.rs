//! Password managers, key tools, and the names under which secrets are kept in the environment.

use super::Run;
use super::options::{Means, Opt, Options, switch, valued};
use super::readers::{output_to_file, stream_output_to_file};
use super::table::Condition::{NotSavedBy, With, WithValue, Without};
use super::table::Does::{Changes, PrintsSettings, Reads, Reveals, RunsInProject, Then};
use super::table::{DESTROYS, HELP, Program, Row, gnu, go, on, program};
use crate::plumbing::Names;
use crate::vocabulary::{Source, Value};

/// Whether a variable's name says that it holds a secret, as `GITHUB_TOKEN` does and `TOKEN_FILE` does not.
pub fn names_a_secret(variable: &str) -> bool {
    const SECRET: Names = Names(
        "*TOKEN *TOKEN_* *SECRET* *PASSWORD* *PASSWD* *_PASS *_PWD *PASSPHRASE *_KEY *APIKEY *_PAT *_DSN \
        *CREDENTIALS DATABASE_URL *_DATABASE_URL MONGO*_URI",
    );
    const HARMLESS: Names = Names(
        "*_FILE *_PATH *_DIR *_NAME *_ID *_ARN *_COUNT *_LIMIT *_LENGTH *_TTL *_TYPE *_URL_* *TOKEN_URL *PUBLIC* \
        *PUBLISHABLE* *CACHE_KEY *SORT_KEY *PRIMARY_KEY *ISSUE_KEY *PROJECT_KEY SSH_KEY GOOGLE_APPLICATION_CREDENTIALS",
    );
    SECRET.has(variable) && !HARMLESS.has(variable)
}

const DELETING: Row = on(".. delete|destroy|disable|rm|remove", DESTROYS);
/// After one of these verbs comes a name, so `vault kv put delete` deletes nothing.
const NAMING: Row = on(".. get|set|put|create|edit|write|list|read|show", Changes);
const STATUS: Row = on("status|whoami|version", Reads);
const OUTPUT: Opt = valued("-o --output");
const OUTPUT_FILE: Opt = valued("-o --output-file");
const CLIPBOARD: Opt = switch("-c --clip");
const KEY_FILE: Opt = valued("-f");
const KEY_TYPE: Opt = valued("-t");
const SHOWS_KEY: Opt = switch("-l -y -e -B -L -F");
const EDITS_KEY: Opt = switch("-R -p -c");
const IN: Opt = valued("-in");
const OUT: Opt = valued("-out");
const PUBLIC: Opt = switch("-pubout -pubin -nokeys");
const NO_OUTPUT: Opt = switch("-noout");
const TEXT: Opt = switch("-text");
const DECODE: Opt = switch("-d");
const SHOWN: &str = "show a stored credential";
const WRAPPED: &str = "unknown; delete b";

pub const PROGRAMS: &[Program] = &[
    program("pass", "a/b", SHOWN).takes(&[HELP]).rows(&[
        on("rm|remove|delete", DESTROYS),
        on("ls|list|find|search|help|version", Reads),
        on("$", Reads),
        on("insert|add|edit|init|git|mv|rename|cp|copy", Changes),
        on("", Reveals).when(&[Without(CLIPBOARD)]),
    ]),
    // With no command, gopass opens a prompt. A word that is no command is the name of a secret to show.
    program("gopass", "a/b", SHOWN).takes(&[HELP]).rows(&[
        on("rm|remove|delete", DESTROYS),
        on("ls|list|find|search|help|version", Reads),
        on("env *", RunsInProject),
        on("generate", Reveals).when(&[With(switch("-p --print"))]),
        on("$", Changes),
        on(
            "alias|audit|clone|config|convert|copy|cp|create|new|doctor|edit|set|fsck|fscopy|fsmove|generate|git|\
            history|hist|init|insert|link|ln|merge|mounts|move|mv|pull|push|rcs|recipients|setup|sum|sync|templates|update",
            Changes,
        ),
        on("", Reveals).when(&[Without(CLIPBOARD)]),
    ]),
    program("doppler", "run -p a -- rm b", WRAPPED)
        .takes(&[HELP, valued("-p -c -t --project --config --token --scope")])
        .rows(&[
            on("run", RunsInProject).takes(&[valued("--command").means(Means::Code)]),
            DELETING,
            on("secrets", Reads).when(&[With(switch("--only-names"))]),
            on("secrets set|upload|notes", Changes),
            on("secrets substitute", Reveals).when(&[NotSavedBy(valued("--output"))]),
            on("secrets substitute", Changes),
            on("secrets download", Changes).when(&[Without(switch("--no-file"))]),
            on("secrets", Reveals),
            on("configs tokens create", Reveals),
            on("configure get token", Reveals),
            NAMING,
        ]),
    program("infisical", "run --env a -- rm b", WRAPPED)
        .takes(&[HELP, valued("-e --env --path --projectId --token --domain")])
        .rows(&[
            on("run", RunsInProject).takes(&[valued("-c --command").means(Means::Code)]),
            DELETING,
            on("secrets set|folders|generate-example-env", Changes),
            // To `secrets`, `-o` is a format.
            on("secrets", Reveals),
            on("export", Reveals).when(&[NotSavedBy(OUTPUT_FILE)]),
            on("user get token", Reveals),
            on("login", Reveals).when(&[With(switch("--plain"))]),
            on("service-token create", Reveals),
            on("dynamic-secrets lease create", Reveals),
            NAMING,
        ]),
    program("op", "run --env-file a -- rm b", WRAPPED)
        .takes(&[HELP, valued("--account --vault --env-file --format --session")])
        .rows(&[
            on("run", RunsInProject),
            on("plugin run", RunsInProject),
            on("read|inject", Reveals).when(&[NotSavedBy(valued("-o --out-file"))]),
            on("item|document get", Reveals).when(&[NotSavedBy(valued("-o --out-file"))]),
            DELETING,
            NAMING,
            STATUS,
        ]),
    program("bw bws lpass rbw teller berglas", "get a", SHOWN).takes(&[HELP]).rows(&[
        on("run|exec", RunsInProject),
        on("get|show|export|access", Reveals).when(&[NotSavedBy(OUTPUT), Without(CLIPBOARD)]),
        on("code|totp|history|env|sh", Reveals).when(&[Without(CLIPBOARD)]),
        on("unlock|login", Reveals).when(&[With(switch("--raw"))]),
        on("secret get|list", Reveals),
        on("list items", Reveals),
        DELETING,
        NAMING,
        STATUS,
    ]),
    go("vault bao", "kv get -mount a b", SHOWN)
        .takes(&[switch("-h -help").means(Means::Help), valued("-address -namespace -mount -field -format")])
        .rows(&[
            on("read|unwrap", Reveals),
            on("token create", Reveals),
            on("token lookup $", Reveals),
            on("operator init", Reveals).when(&[Without(switch("-status"))]),
            on("operator raft snapshot restore", DESTROYS),
            on("kv get", Reveals),
            on("print token", Reveals),
            on("secrets|kv|auth|policy list", Reads),
            DELETING,
            NAMING,
            STATUS,
        ]),
    program("chamber", "exec a c -- rm b", WRAPPED).takes(&[HELP]).rows(&[
        on("exec", Then(|run, it| run.runs_in_project(it.operands_from(it.dashes.unwrap_or(1))))),
        on("read|export|env", Reveals).when(&[NotSavedBy(OUTPUT_FILE)]),
        on("list", Reveals).when(&[With(switch("-e --expand"))]),
        on("delete", DESTROYS),
    ]),
    program("aws-vault", "exec -d 1h a -- rm b", WRAPPED)
        .takes(&[HELP, valued("-d -t --duration --mfa-token --region"), switch("-n --no-session")])
        .rows(&[
            on("exec", Reveals).when(&[With(switch("-j --json"))]),
            on("exec *", RunsInProject).takes(&[switch("-s")]),
            on("export", Reveals),
            on("login", Reveals).when(&[With(switch("-s --stdout"))]),
            on("remove|rm", DESTROYS).when(&[Without(switch("-s --sessions-only"))]),
        ]),
    program("pm2", "jlist", "show a process's settings")
        .rows(&[on("env|jlist|prettylist", PrintsSettings("a process's settings"))]),
    program("envchain", "a rm b", WRAPPED).rows(&[on("", DESTROYS).when(&[With(switch("--unset"))]), on("*", RunsInProject)]),
    program("summon envconsul", "-- rm b", WRAPPED).does(RunsInProject),
    program("security", "find-generic-password -s a -w", SHOWN).rows(&[
        on("find-*-password", Reveals).takes(&[valued("-a -l -s")]).when(&[With(switch("-w -g"))]),
        on("dump-keychain|export", Reveals),
        on("delete-*", DESTROYS),
        on("list-*", Reads).when(&[Without(switch("-s"))]),
        on("find-*", Reads),
    ]),
    program("secret-tool keyring kwallet-query", "get a", SHOWN)
        .rows(&[on("lookup|search|get", Reveals), on("clear|del", DESTROYS)]),
    program("docker-credential-* git-credential-*", "get", SHOWN).rows(&[on("get", Reveals)]),
    program("sops", "-d a", SHOWN).takes(&[HELP]).rows(&[
        on("exec-env|exec-file *", Then(with_secrets)),
        on("", Changes).when(&[With(switch("-i --in-place"))]),
        on("", Reveals).when(&[With(switch("-d --decrypt")), NotSavedBy(valued("--output"))]),
        on("decrypt", Reveals).when(&[NotSavedBy(valued("--output"))]),
    ]),
    gnu("ansible-vault", "view a", SHOWN)
        .takes(&[HELP])
        .rows(&[on("view", Reveals), on("decrypt", Reveals).when(&[WithValue(valued("--output"), "- /dev/stdout")])]),
    program("age rage", "-d -i a b", SHOWN)
        .rows(&[on("", Reveals).when(&[With(switch("-d --decrypt")), NotSavedBy(OUTPUT)])]),
    gnu("gpg gpg2", "--export-secret-k a", SHOWN)
        .takes(&[HELP, OUTPUT, valued("-r -u --recipient --list-options --list-filter"), switch("-a --export --batch --yes")])
        .rows(&[
            on("", Reveals).when(&[With(switch("--export-secret-keys --export-secret-key --export-secret-subkeys"))]),
            on("", DESTROYS).when(&[With(switch("--delete-secret-keys --delete-secret-key --delete-secret-and-public-key*"))]),
            on("", Reveals).when(&[With(switch("-d --decrypt")), NotSavedBy(OUTPUT)]),
            on("", Reads).when(&[With(switch("-k -K --list-*keys --list-sig* --list-packets --list-*config --show-keys --verify --fingerprint")), Without(OUTPUT)]),
        ])
        .does(Then(|run, options| {
            run.unknown();
            encodes(run, &options.operands, options.value(OUTPUT));
        })),
    program("ssh-keygen", "-lf a", "nothing")
        .takes(&[KEY_FILE, KEY_TYPE, SHOWS_KEY, EDITS_KEY, valued("-b -C -N -P -E -m"), switch("-q -v")])
        .does(Then(make_key)),
    go("openssl", "rand -out a 8", "write a")
        .takes(&[
            IN,
            OUT,
            PUBLIC,
            NO_OUTPUT,
            TEXT,
            DECODE,
            switch("-CAcreateserial -CAserial").means(Means::Change),
            valued("-keyout -sess_out -writerand").means(Means::Output),
        ])
        .does(Then(openssl)),
];

fn with_secrets(run: &mut Run, options: &Options) {
    run.unknown();
    run.runs_shell(Value::joined(&options.operands, " ")).loads_variables = true;
}

fn make_key(run: &mut Run, options: &Options) {
    run.unknown_unless(options.has(SHOWS_KEY) && !options.has(EDITS_KEY));
    // ssh-keygen asks before it overwrites a key, so it does so only with an answer, as in `yes | ssh-keygen`.
    if !options.has(SHOWS_KEY) && !options.has(EDITS_KEY) && *run.input != Value::default() {
        let kind = options.value(KEY_TYPE).map_or("ed25519", |it| &it.text);
        let default = format!("{}/.ssh/id_{kind}", run.world.inherited("HOME").text);
        run.replace(options.value(KEY_FILE).unwrap_or(&default.into()));
    }
}

fn openssl(run: &mut Run, options: &Options) {
    let is = |commands| Names(commands).has(options.word(0));
    run.unknown_unless(is("x509 dgst sha* md5 version verify rand s_client base64"));
    let shows_input = is("rsa pkey ec dsa pkcs8 pkcs12 enc base64 aes*") && !options.has(PUBLIC);
    if shows_input && (!options.has(NO_OUTPUT) || options.has(TEXT)) {
        encodes(run, &Vec::from_iter(options.value(IN).cloned()), options.value(OUT));
    } else {
        output_to_file(run, options.value(OUT));
    }
    if options.has(DECODE) {
        run.output.add_sources(&[Source::Decoded]);
    }
}

fn encodes(run: &mut Run, files: &[Value], output: Option<&Value>) {
    run.output = Value::mixed([&run.read_all(files)]);
    stream_output_to_file(run, output);
}
