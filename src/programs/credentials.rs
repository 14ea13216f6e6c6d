//! Password managers, key tools, and the names under which secrets are kept in the environment.

use super::Run;
use super::readers::to_file;
use crate::plumbing::Names;
use crate::programs::old::table::DESTROYS;
use crate::programs::old::table::Does::{Reads, Reveals, RunsInProject, Then};
use crate::programs::old::{Options, Program, program, tool};
use crate::vocabulary::{Source, Value};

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

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    tool(
        "pass gopass",
        "",
        &[
            ("rm|remove|delete", DESTROYS),
            ("ls|list|find|search", Reads),
            ("$", Reads),
            ("insert|add|edit|generate|init|git|mv|cp", crate::programs::old::table::Does::Changes),
            ("!-c|--clip", Reveals),
        ],
    ),
    tool(
        "op bw lpass rbw doppler infisical vault bao chamber",
        "",
        &[
            ("run|exec", RunsInProject),
            (".. delete|destroy|disable|rm", DESTROYS),
            ("secrets --only-names", Reads),
            ("secrets list", Reads),
            ("read|get|show|export|inject|secrets !-o|--out-file !--set", Reveals),
            ("item|document|kv get", Reveals),
            ("print token", Reveals),
            ("status|whoami|version", Reads),
        ],
    ),
    tool(
        "security",
        "",
        &[
            ("find-*-password -w|-g", Reveals),
            ("dump-keychain|export", Reveals),
            ("delete-*", DESTROYS),
            ("find-*|list-*", Reads),
        ],
    ),
    tool("secret-tool keyring kwallet-query", "", &[("lookup|search|get", Reveals)]),
    tool("docker-credential-* git-credential-*", "", &[("get", Reveals)]),
    tool(
        "sops ansible-vault age",
        "",
        &[
            ("-i|--in-place|-o|--output", crate::programs::old::table::Does::Changes),
            ("-d|--decrypt", Reveals),
            ("view|decrypt", Reveals),
        ],
    ),
    tool(
        "gpg gpg2",
        "o r u output recipient",
        &[
            ("--export-secret*", Reveals),
            ("--delete-secret*", DESTROYS),
            ("--list*|--verify|--fingerprint|-k|-K", Reads),
            ("", Then(|run, options| encodes(run, &options.operands, options.value("o output")))),
        ],
    ),
    program("ssh-keygen", |run| {
        let options = Options::parse(run.args, "f t b C N P E F R m");
        if !options.has("l y F e B L") {
            run.unknown();
            // Over an existing key it asks first, so only an answer on its input overwrites.
            if !options.has("R p c") && *run.input != Value::default() {
                let default = format!(
                    "{}/.ssh/id_{}",
                    run.world.inherited("HOME").text,
                    options.value("t").map_or("ed25519", |it| &it.text)
                );
                run.replace(options.value("f").unwrap_or(&default.into()));
            }
        }
    }),
    program("openssl", |run| {
        let options = Options::parse(run.args, "- in out keyout key config subj days connect passin");
        let shows_input = Names("rsa pkey ec dsa pkcs8 pkcs12 enc base64 aes*").has(options.word(0))
            && !options.has("pubout pubin nokeys");
        run.unknown_unless(
            Names("x509 dgst sha* md5 version verify rand s_client base64").has(options.word(0)),
        );
        options.values("keyout").for_each(|file| run.replace(file));
        if shows_input && (!options.has("noout") || options.has("text")) {
            encodes(run, &Vec::from_iter(options.value("in").cloned()), options.value("out"));
        } else {
            to_file(run, options.value("out"));
        }
        if options.has("d") {
            run.output.add_sources(&[Source::Decoded]);
        }
    }),
];

fn encodes(run: &mut Run, files: &[Value], output: Option<&Value>) {
    run.unknown_unless(run.name == "openssl");
    run.output = Value::mixed([&run.read_all(files)]);
    to_file(run, output);
}
