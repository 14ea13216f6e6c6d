//! Which parts of a setting's value are secret. A value that is short or plain, such as `postgres` or `3000`, is not.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use crate::plumbing::{Names, occurrences};
use crate::programs::names_a_secret;

/// A shorter value would be met by chance.
const SHORTEST: usize = 8;
/// Under a name that does not mark it as a secret, only a random word of this length is one.
const SHORTEST_UNNAMED: usize = 16;
/// Without a limit, some texts would take quadratic time.
const LONGEST_LOGIN: usize = 1024;

/// The words that people put where a real value is still missing, or not needed.
const STAND_INS: Names = Names(
    "your my example examples sample dummy fake mock test testing dev development local change changeme changeit \
    replace insert here placeholder todo redacted secret supersecret password passwd pass token key api default \
    insecure postgres root admin user none null undefined",
);
/// These may stand anywhere in a placeholder, as in `ghp_1234567890` and `AKIA…EXAMPLE`.
const IN_PLACEHOLDERS: &str = "example redacted placeholder changeme notreal abcdefg ...";
/// So may these, but people also put them into their own passwords.
const SEQUENCES: &str = "123456 654321 qwerty";
/// The values of these names are random, and meant to be seen.
const PUBLIC_NAMES: Names = Names(
    "*PUBLIC* *PUBLISHABLE* *ANON_KEY *SITE_KEY *FIREBASE_API_KEY ID *_ID *_IDS *_SID *_UUID *_ARN *_SHA* *_COMMIT \
    *_REF *_REVISION *_DIGEST *_CHECKSUM *FINGERPRINT* *CERT* *VERSION *_TAG *IMAGE *MODEL *HOST *HOSTNAME *DOMAIN \
    *BUCKET *_NAME *PROJECT *_PATH *_DIR *_FILE *_ADDRESS *EMAIL *_ORG *ACCOUNT *CONTEXT CLUSTER USER NAME SERVER",
);
/// Settings files also use these names, which a variable would not have.
const SECRET_NAMES: Names =
    Names("PASS PWD AUTH _AUTH *_AUTH *_PW *SALT *PEPPER *KEY_DATA *PRIVATE_KEY* *CREDENTIAL");

/// `apiKey` and `api-key` as `API_KEY`.
fn as_variable(name: &str) -> String {
    // Most names are spelled that way already.
    if name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')) {
        return name.into();
    }
    let mut variable = String::with_capacity(name.len() + 4);
    let mut follows_lower_case = false;
    for next in name.chars() {
        if follows_lower_case && next.is_ascii_uppercase() {
            variable.push('_');
        }
        follows_lower_case = next.is_ascii_lowercase();
        variable.push(if next.is_ascii_alphanumeric() { next.to_ascii_uppercase() } else { '_' });
    }
    variable
}

pub fn is_secret_name(name: &str) -> bool {
    let name = as_variable(name);
    (names_a_secret(&name) || SECRET_NAMES.has(&name))
        && !Names("*ANON_KEY *SITE_KEY *FIREBASE_API_KEY").has(&name)
}

/// Whether a value is long enough to be a secret at all. Most settings fail this, and it costs nothing.
pub fn may_be_secret(value: &str) -> bool {
    value.len() >= SHORTEST
}

/// The `x` in `${TOKEN:-x}`.
fn default_in(value: &str) -> Option<&str> {
    Some(value.strip_prefix("${")?.strip_suffix('}')?.split_once(":-")?.1)
}

/// The secrets in the value of a setting that is known to be a secret, or whose name says so.
pub fn parts_of_named(name: &str, value: &str) -> Vec<String> {
    let value = default_in(value).unwrap_or(value);
    if value.contains("://") {
        return parts_of_any(name, value);
    }
    // A `STORAGE_KEY` of `user-settings` is a name, while a password may well be made of words.
    let is_mere_name = is_made_of_words(value) && as_variable(name).ends_with("KEY");
    let is_one_line = !value.contains('\n') && !value.contains("-----BEGIN") && !value.starts_with("{\"");
    let is_secret = is_one_line && is_password(value) && !is_mere_name;
    // Most tokens are one word, which has no further parts to look for.
    if is_secret && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return vec![value.into()];
    }
    let mut parts = parts_of_any(name, value);
    if is_secret {
        parts.retain(|part| part != value);
        parts.insert(0, value.into());
    }
    parts
}

/// The secrets in the value of any setting in a secret file: a URL's password, a setting inside the value as in
/// `Server=db;Password=x`, and a random word such as the end of a webhook's address.
pub fn parts_of_any(name: &str, value: &str) -> Vec<String> {
    let value = default_in(value).unwrap_or(value);
    let mut parts = passwords_in(value);
    if value.contains("-----BEGIN") || PUBLIC_NAMES.has(&as_variable(name)) {
        return parts;
    }
    let words: Vec<&str> = match value.split_once("://") {
        Some((_, address)) => {
            let (authority, path) = address.split_once(['/', '?']).unwrap_or((address, ""));
            let token = authority.rsplit_once('@').map(|(login, _)| login).filter(|it| !it.contains(':'));
            token.into_iter().chain(path.split(['/', '?', '&', '='])).collect()
        }
        None if is_path(value) => Vec::new(),
        None => value.split([' ', '\t', ',', ';', '"', '\'', '[', ']', '\n']).collect(),
    };
    let is_key =
        |word: &&str| word.len() >= SHORTEST_UNNAMED && has_random_run(word) && !is_placeholder(word);
    let new = words.into_iter().filter(is_key).filter(|word| !parts.iter().any(|part| word.contains(part)));
    let new = Vec::from_iter(new.map(String::from));
    parts.extend(new);
    // In `admin:x`, the password is often shown without the user.
    let login = value.split_once(':').filter(|_| is_secret_name(name) && !value.contains(['/', ' ', '"']));
    parts.extend(login.map(|(_, password)| password).filter(is_key).map(String::from));
    parts
}

/// The passwords that a value spells out, in a URL or in a setting of its own.
pub fn passwords_in(value: &str) -> Vec<String> {
    let in_urls = passwords_in_urls(value).map(|(range, _)| &value[range]);
    let inner = value.split([';', '&', '?', ' ']).filter_map(|part| part.split_once('='));
    let inner = inner.filter(|(name, it)| may_be_secret(it) && is_secret_name(name)).map(|(_, it)| it);
    let decoded =
        |password: &str| percent_decode_str(password).decode_utf8().map_or(password.into(), Into::into);
    in_urls.chain(inner).filter(|password| is_password(password)).map(decoded).collect()
}

/// Each password in `scheme://user:password@host`, with that host.
pub fn passwords_in_urls(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    occurrences(text, "://").filter_map(|at| {
        let start = at + "://".len();
        let rest = &text[start..text.floor_char_boundary(start + LONGEST_LOGIN)];
        let ends_authority =
            |next: char| next.is_whitespace() || matches!(next, '/' | '"' | '\'' | '`' | '<' | '>' | '\0');
        let authority = rest.split(ends_authority).next()?;
        let (login, host) = authority.rsplit_once('@')?;
        let (user, _) = login.split_once(':')?;
        Some((start + user.len() + 1..start + login.len(), host.split([':', '?']).next()?))
    })
}

/// Whether a value that stands where a password does is a real one.
pub fn is_password(value: &str) -> bool {
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit() || b".:-".contains(&byte));
    let is_one_word =
        value.len() < SHORTEST_UNNAMED && value.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    may_be_secret(value) && !is_number && !is_one_word && !is_path(value) && !is_placeholder(value)
}

/// Whether a password cannot be the name of something, as `pbkdf2_sha256` and `ForgotPasswordPage` are,
/// nor a date or a template.
pub fn is_unmistakable(value: &str) -> bool {
    let has_digit = value.contains(|next: char| next.is_ascii_digit());
    let is_variable = value.contains('_') && !value.contains(char::is_lowercase) && !has_random_run(value);
    is_password(value)
        && !value.contains(char::is_whitespace)
        && !value.contains("://")
        && !Names("arn:* 20*-*-*T*:* %s* */%s*").has(value)
        && !is_made_of_words(value)
        && !is_variable
        && (has_digit || (value.len() >= SHORTEST_UNNAMED && looks_random(value)))
}

/// Whether a text stands in for a secret, as `${TOKEN}`, `<your key>`, `xxxxxxxx` and `test-password-1` do.
pub fn is_placeholder(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let is_variable = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_') || is_made_of_words(name)
    };
    // Every reference has a sign such as `$` or `<`. Most tokens have none, and skip the patterns.
    let has_signs = text.bytes().any(|byte| !byte.is_ascii_alphanumeric() && !matches!(byte, b'-' | b'_'));
    let is_reference = || {
        Names("*${*}* *$(*)* *{{* {*} <*> [*] %(* %*% *#{*} encrypted:* enc[*").has(&lower)
            || text.strip_prefix('$').is_some_and(is_variable)
            || text.contains('…')
    };
    // A long token may well have a few equal characters in a row.
    let repeats = text.as_bytes().chunk_by(u8::eq).any(|run| run.len() >= 6.max(text.len() / 8));
    let words = || lower.split(|next: char| !next.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    let is_spelled_plainly = is_made_of_words(text) || is_variable(text);
    // `Maple123456!` is a password, while `Admin123456`, `Abcd123456` and `sk-live-123456` are made up.
    let is_own_word = |word: &str| {
        word.len() >= 4
            && !Names("abc* asdf* qwer*").has(word)
            && !word.bytes().all(|byte| byte.is_ascii_hexdigit())
            && !STAND_INS.each().any(|stand_in| word.starts_with(stand_in))
    };
    let is_own_password = || text.len() < 20 && !text.contains(['_', '-']) && words().any(is_own_word);
    (has_signs && is_reference())
        || repeats
        || (Names(SEQUENCES).each().any(|part| lower.contains(part)) && !is_own_password())
        || Names(IN_PLACEHOLDERS).each().any(|part| lower.contains(part))
        || (is_spelled_plainly && words().any(|word| STAND_INS.has(word) || word.ends_with("password")))
}

/// Whether a text is lower-case words and short numbers, as `user-settings` and `test123` are.
fn is_made_of_words(text: &str) -> bool {
    text.as_bytes().split(|byte| matches!(byte, b'-' | b'_' | b' ' | b'.' | b':')).all(|word| {
        let (letters, number) = word.split_at(word.iter().take_while(|it| it.is_ascii_lowercase()).count());
        letters.len() <= 20 && number.len() <= 4 && number.iter().all(u8::is_ascii_digit)
    })
}

fn is_path(value: &str) -> bool {
    let has_extension = || Names("*.pem *.json *.key *.crt *.p8 *.p12 *.txt *.yml *.yaml *.sock").has(value);
    (Names("/* ./* ../* ~/*").has(value) && !looks_random(value)) || has_extension()
}

/// Whether letters and digits follow each other as in a key, and not as in `MyShopFrontend` or `us-east-1`.
pub fn looks_random(text: &str) -> bool {
    let has_lower_case = text.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_jump = |pair: &&[u8]| match **pair {
        [first, second] if first.is_ascii_alphanumeric() && second.is_ascii_alphanumeric() => {
            first.is_ascii_digit() != second.is_ascii_digit()
                || (has_lower_case && second.is_ascii_uppercase())
        }
        _ => false,
    };
    text.as_bytes().windows(2).filter(is_jump).count() * 5 >= text.len()
}

fn has_random_run(word: &str) -> bool {
    let is_uuid = word.len() == 36 && word.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let mut runs = word.split(|next: char| !next.is_ascii_alphanumeric());
    is_uuid || looks_random(word) || runs.any(|run| run.len() >= SHORTEST_UNNAMED && looks_random(run))
}

/// Whether a setting is plainly no secret, so that the model may be told its value: `PORT=3000`, `NODE_ENV=test`.
pub fn is_plain_setting(name: &str, value: &str) -> bool {
    let is_simple = |next: char| next.is_ascii_alphanumeric() || "-_.:/".contains(next);
    let is_switch = Names("true false yes no on off 0 1").has(&value.to_ascii_lowercase());
    let is_told_by_name = crate::programs::names_a_plain_setting(&as_variable(name));
    !is_secret_name(name)
        && (is_switch || is_told_by_name)
        && value.len() <= 80
        && value.chars().all(is_simple)
        && !value.split(['/', '.', ':']).any(|word| word.len() >= SHORTEST && has_random_run(word))
}
