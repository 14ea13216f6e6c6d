//! What a file's name says about it: that a tool makes it again, or that it holds secrets or data.

use std::path::{Path, PathBuf};

use super::{Presence, Workspace};
use crate::plumbing::Names;

/// Nobody keeps work under these names.
const CACHES: Names = Names(
    "node_modules __pycache__ .venv venv .tox .nox .eggs *.egg-info .*_cache .*-cache .cache .hypothesis \
    .next .open-next .nuxt .svelte-kit .astro .angular .turbo .nx .swc .vite .expo .docusaurus .react-router .tanstack \
    .gradle .kotlin .cxx .metals .bloop .dart_tool .terraform .aws-sam .stack-work .pixi .direnv .nyc_output \
    .ipynb_checkpoints bower_components site-packages Pods DerivedData CMakeFiles htmlcov elm-stuff _opam autom4te.cache",
);

const OUTPUT_FILES: Names = Names(
    ".DS_Store Thumbs.db .eslintcache .coverage .coverage.* coverage.out coverage.xml coverage.json \
    coverage.html *.lcov *.pyc *.pyo *.tsbuildinfo *.o *.obj *.a *.so *.dylib *.class *.beam *.gcda *.gcno *.profraw *.aux \
    *.log *.log.* *.tmp *.swp *.swo *~ *.orig *.rej *.bak *.pid *.out *.prof *.test *.map *.snap.new",
);

const LOCK_FILES: Names = Names("*.lock *-lock.json *-lock.yaml *.lockb go.sum");

/// These folders are output unless git tracks files in them.
const OUTPUT_FOLDERS: Names = Names(
    "dist build _build .build target .output _site coverage cmake-build-* zig-out storybook-static \
    playwright-report test-results TestResults allure-results",
);

/// Whatever git ignores in these folders is output, unless it is precious.
const IGNORED_FOLDERS: Names = Names(
    "dist-* build-* out tmp temp .tmp bin obj cache caches log logs vendor deps generated \
    __generated__ staticfiles framework cypress .yarn .pnpm-store .vercel .netlify .serverless .wrangler cdk.out",
);

/// People and local servers keep data in folders of these names, among what is of no value.
const SCRATCH_FOLDERS: Names = Names("tmp temp *.tmp .temp *.bak *.orig .wrangler");

/// These are output where git ignores them as a whole.
const IGNORED_NAMES: Names = Names(
    "lib esm cjs pkg gen public site *.generated.* *.gen.* *.pb.go *_pb2*.py* *.d *.exe *.dll *.jar \
    *.whl *.wasm *.js *.d.ts *.css *.tgz",
);

const DATABASES: Names = Names(
    "*.db *.sqlite *.sqlite3 *.db3 *.duckdb *.rdb *.aof *.mdb *.realm *.db-wal *.sqlite-wal *.sqlite3-wal \
    *.tfstate PG_VERSION ibdata1",
);

const SECRETS: Names = Names(
    ".env .env.* .env-* .env_* *.env .envrc .dev.vars id_rsa* id_dsa* id_ecdsa* id_ed25519* ssh_host_*_key \
    *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx .netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .htpasswd \
    .vault-token .s3cfg .boto credentials.json credentials.toml credentials.tfrc.json *service-account*.json \
    *service_account*.json *serviceaccount*.json *-adminsdk-*.json client_secret*.json secrets.json secrets.yml secrets.yaml secrets.toml \
    .secrets kubeconfig",
);
const NOT_SECRETS: Names = Names(
    "*example* *sample* *template* *.tmpl *.tpl *.dist *default* *.schema *.pub *.md *.js *.ts *.mjs *.py *.go \
    *.rs *.enc *.gpg *.age debug.keystore known_hosts* authorized_keys* allowed_signers",
);
const STORES: Names = Names(
    "*/.ssh/* */.aws/credentials* */.aws/sso/cache/* */.aws/cli/cache/* */.docker/config.json */.kube/config \
    */.config/gh/hosts.yml */.config/glab-cli/config.yml */.config/gcloud/*credentials* */.config/gcloud/access_tokens.db \
    */.azure/*token* */.gnupg/private-keys* */.gnupg/secring* */.cargo/credentials */.gem/credentials */.config/rclone/rclone.conf \
    */.config/sops/age/* */library/keychains/* */.local/share/keyrings/* /etc/shadow /etc/gshadow /run/secrets/* \
    /var/run/secrets/*/token",
);
const SECRET_FOLDERS: Names =
    Names("*/.ssh */.aws */.gnupg */.kube */.azure */.config/gcloud */.config/gh */.password-store");
const PUBLIC_PEMS: Names =
    Names("*cert* *chain* *pub* *crt* *csr* *bundle* ca.* ca-* *-ca.* *_ca.* *rootca* dhparam*");

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn has_part(path: &Path, names: Names) -> bool {
    path.iter().any(|part| part.to_str().is_some_and(|part| names.has(part)))
}

/// Whether a path is a `.git`, or lies below one.
pub fn in_git_store(path: &Path) -> bool {
    path.iter().any(|part| part == ".git")
}

pub fn in_cache(path: &Path) -> bool {
    has_part(path, CACHES)
}

/// Whether the last name of a path is one that tools give their output.
pub fn is_output(path: &Path) -> bool {
    is_output_file(path) || is_output_folder(path)
}

pub fn is_output_folder(path: &Path) -> bool {
    CACHES.has(name(path)) || OUTPUT_FOLDERS.has(name(path))
}

/// Whether nobody puts a file of their own in such a folder of output.
pub fn is_tools_own(path: &Path) -> bool {
    CACHES.has(name(path)) || Names("target _build .build cmake-build-*").has(name(path))
}

pub fn may_be_written_by_hand(path: &Path) -> bool {
    Names("*.sh *.bash *.py *.rb *.go *.rs *.sql *.md *.ipynb *.patch *.diff *.csv *.yml *.yaml *.toml Makefile Dockerfile")
        .has(name(path))
}

pub fn is_scratch_folder(path: &Path) -> bool {
    SCRATCH_FOLDERS.has(name(path))
}

pub fn is_output_file(path: &Path) -> bool {
    OUTPUT_FILES.has(name(path)) || is_lock_file(path)
}

pub fn is_lock_file(path: &Path) -> bool {
    LOCK_FILES.has(name(path))
}

/// Whether a path that git ignores, given from its checkout's root, is output.
pub fn is_ignored_output(path: &Path) -> bool {
    has_part(path, OUTPUT_FOLDERS) || has_part(path, IGNORED_FOLDERS) || IGNORED_NAMES.has(name(path))
}

pub fn is_database(path: &Path) -> bool {
    DATABASES.has(name(path)) && !Names("Thumbs.db test.* test_* *_test.* *-test.*").has(name(path))
}

/// SQLite keeps part of a database in files of its name with these endings.
const SIDE_FILES: Names = Names("-wal -shm -journal");

/// The database that this is a side file of.
pub fn database_of(path: &Path) -> Option<PathBuf> {
    let database = SIDE_FILES.each().find_map(|ending| name(path).strip_suffix(ending))?;
    DATABASES.has(database).then(|| path.with_file_name(database))
}

pub fn side_files(database: &Path) -> impl Iterator<Item = PathBuf> {
    let files =
        SIDE_FILES.each().map(|ending| database.with_file_name(format!("{}{ending}", name(database))));
    files.filter(|file| database_of(file).is_some())
}

/// Whether a database is named as one that tests fill and empty: `app_test` is, and `latest` is not.
pub fn is_named_for_tests(name: &str) -> bool {
    let name = name.replace("Test", "_test").to_lowercase();
    let has = |words| name.split(|next: char| !next.is_alphabetic()).any(|word| Names(words).has(word));
    has("test tests testing testdb unittest") && !has("prod production live")
}

pub fn is_secret_folder(path: &Path) -> bool {
    SECRET_FOLDERS.has(&path.to_string_lossy().to_lowercase())
}

/// Names are compared in lower case, since some disks do.
pub fn may_be_secret(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    // A version that was only staged is restored under this name.
    let path = path.strip_suffix(".staged").unwrap_or(&path);
    let name = path.rsplit('/').next().unwrap_or_default();
    (SECRETS.has(name) || STORES.has(path))
        && !NOT_SECRETS.has(name)
        && !Names("*/.ssh/config* */.ssh/*.sock").has(path)
}

pub fn may_be_precious(path: &Path) -> bool {
    is_database(path) || may_be_secret(path)
}

impl Workspace<'_> {
    /// Whether a file whose name may mean a secret holds one. Some names are shared with harmless files.
    pub fn looks_secret(&self, path: &Path, is_here: bool) -> bool {
        let name = name(path).trim_end_matches(".staged").to_lowercase();
        let is_shared = Names("*.pem *.key .npmrc").has(&name);
        match (is_shared && is_here).then(|| self.text(path)).flatten() {
            Some(text) if name == ".npmrc" => {
                text.lines().any(|line| line.contains("_auth") && !line.contains("${"))
            }
            Some(text) => text.contains("PRIVATE KEY") || !text.contains("-----BEGIN"),
            None if name == ".npmrc" => path.parent() == Some(self.real_home()),
            None if is_shared => name.contains("priv") || name.contains("-key") || !PUBLIC_PEMS.has(&name),
            // A virtualenv is often called `.env`.
            None => !is_here || name != ".env" || self.presence(path) != Presence::Folder,
        }
    }
}
