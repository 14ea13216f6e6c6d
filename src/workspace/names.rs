//! What a file's name says about it: that it holds secrets, or is a database for tests or for production.

use std::borrow::Cow;
use std::path::Path;

use super::{Presence, Workspace};
use crate::plumbing::{Names, system};

const SECRETS: Names = Names(
    ".env .env.* .env-* .env_* .env~ .env*copy* *.env .flaskenv .envrc .dev.vars id_rsa* id_dsa* id_ecdsa* id_ed25519* ssh_host_*_key \
    *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx .netrc _netrc pgpass.conf .git-credentials .npmrc .pypirc .pgpass .my.cnf .htpasswd \
    .vault-token .s3cfg .boto .databrickscfg credentials.json credentials.toml credentials.tfrc.json *service-account*.json \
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
    */.kaggle/kaggle.json */huggingface/token */huggingface/stored_tokens \
    */.config/sops/age/* */library/keychains/* */.local/share/keyrings/* /etc/shadow /etc/gshadow /run/secrets/* \
    /var/run/secrets/*/token */appdata/roaming/github*cli/hosts.yml */appdata/roaming/gcloud/*credentials* \
    */appdata/roaming/gcloud/access_tokens.db */appdata/roaming/gnupg/private-keys* */appdata/roaming/rclone/rclone.conf \
    */appdata/roaming/sops/age/* */appdata/*/microsoft/credentials/* */appdata/roaming/microsoft/protect/* \
    */windows/system32/config/sam",
);
const SECRET_FOLDERS: Names =
    Names("*/.ssh */.aws */.gnupg */.kube */.azure */.config/gcloud */.config/gh */.password-store");
const PUBLIC_PEMS: Names =
    Names("*cert* *chain* *pub* *crt* *csr* *bundle* ca.* ca-* *-ca.* *_ca.* *rootca* dhparam*");

/// The last name of a path.
pub fn name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// Whether a path is a `.git`, or lies below one.
pub fn in_git_store(path: &Path) -> bool {
    path.iter().any(|part| part == ".git")
}

/// Whether a folder is the store of Jujutsu in a git checkout, where git has the commits. Without `.git` beside it, the
/// store has the only history, and counts as work.
pub fn is_jj_store(folder: &Path) -> bool {
    name(folder) == ".jj" && folder.with_file_name(".git").exists()
}

/// Whether a database is named as one that tests fill and empty: `app_test` is, and `latest` is not.
pub fn is_named_for_tests(name: &str) -> bool {
    let name = name.replace("Test", "_test").to_lowercase();
    let has = |words| name.split(|next: char| !next.is_alphabetic()).any(|word| Names(words).has(word));
    has("test tests testing testdb unittest") && !has("prod production live")
}

/// Whether a database, host, container, file or variable is named for production. `shop_production`, `prod-db.internal`
/// and `PROD_DATABASE_URL` are, while `products`, `non-prod` and `prod_copy` are not.
pub fn is_named_for_production(name: &str) -> bool {
    const PRODUCTION: Names = Names("prod production prd proddb productiondb dbprod");
    const STAND_INS: Names = Names(
        "non not pre like test tests testing staging stage dev development local sandbox demo copy clone snapshot \
        backup dump restore restored",
    );
    // `shop_live` and `LIVE_DB_URL` are production, but `live_chat` is a product.
    const AFTER_LIVE: Names = Names("db database pg postgres mysql mongo* redis sql host server url uri dsn");
    let lower = name.to_ascii_lowercase();
    if !["prod", "prd", "live"].iter().any(|word| lower.contains(word)) {
        return false;
    }
    let name = name.replace("Prod", "_prod").replace("Db", "_db").replace("Url", "_url").to_lowercase();
    // In a host's or a file's name each part stands alone, as in `.env.production.local`.
    name.split(['.', '/', ':', '@', '=', ',', ' ']).any(|part| {
        let words =
            Vec::from_iter(part.split(|next: char| !next.is_alphabetic()).filter(|it| !it.is_empty()));
        let is_live = words.last() == Some(&"live")
            || words.windows(2).any(|pair| pair[0] == "live" && AFTER_LIVE.has(pair[1]));
        (is_live || words.iter().any(|word| PRODUCTION.has(word)))
            && !words.iter().any(|word| STAND_INS.has(word))
    })
}

pub fn is_secret_folder(path: &Path) -> bool {
    SECRET_FOLDERS.has(&system::text_of(path).to_lowercase())
}

/// Names are compared in lower case, since some disks do.
pub fn may_be_secret(path: &Path) -> bool {
    let path = system::text_of(path).to_lowercase();
    // A version that was only staged is restored under this name.
    let path = path.strip_suffix(".staged").unwrap_or(&path);
    let name = path.rsplit('/').next().unwrap_or_default();
    (SECRETS.has(name) || STORES.has(path))
        && !NOT_SECRETS.has(name)
        && !Names("*/.ssh/config* */.ssh/*.sock").has(path)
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
