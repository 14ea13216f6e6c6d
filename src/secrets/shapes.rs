//! The secrets that can be told by their shape: tokens with their issuer's prefix, private keys, and passwords in URLs.

use std::ops::Range;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use memchr::memmem;

use super::values::{is_password, is_placeholder, looks_random, passwords_in_urls};
use super::{Found, Origin, Secret};
use crate::plumbing::{Names, occurrences};

struct Issuer {
    name: &'static str,
    /// Spaces separate the prefixes.
    prefixes: &'static str,
    /// How many characters follow the prefix, at least.
    length: usize,
    /// What those characters may be, besides letters and digits.
    signs: &'static str,
}

const fn issuer(name: &'static str, prefixes: &'static str, length: usize, signs: &'static str) -> Issuer {
    Issuer { name, prefixes, length, signs }
}

const GOOGLE: &str = "a Google API key";

/// Where two entries match, the first gives the name.
const ISSUERS: &[Issuer] = &[
    issuer("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", 36, ""),
    issuer("a GitHub token", "github_pat_", 60, "_"),
    issuer("a GitLab token", "glpat- gldt- glrt-", 20, "_-"),
    issuer("an Anthropic key", "sk-ant-", 32, "_-"),
    issuer("an OpenAI key", "sk-proj- sk-svcacct- sk-admin-", 32, "_-"),
    issuer("an OpenRouter key", "sk-or-v1-", 32, ""),
    issuer("an API key", "sk-", 32, ""),
    issuer("a Stripe key", "sk_live_ rk_live_", 24, ""),
    issuer("a webhook's secret", "whsec_", 32, ""),
    issuer("a Slack token", "xoxb- xoxp- xoxa- xoxr- xapp-", 24, "-"),
    issuer("a Slack webhook", "hooks.slack.com/services/", 40, "/"),
    issuer("an AWS access key", "AKIA ASIA", 16, ""),
    issuer(GOOGLE, "AIza", 35, "_-"),
    issuer("a Google client secret", "GOCSPX-", 28, "_-"),
    issuer("a Google access token", "ya29.", 60, "_-."),
    issuer("an npm token", "npm_", 36, ""),
    issuer("a PyPI token", "pypi-AgE", 50, "_-"),
    issuer("a Hugging Face token", "hf_", 34, ""),
    issuer("a Groq key", "gsk_", 48, ""),
    issuer("an xAI key", "xai-", 60, ""),
    issuer("a SendGrid key", "SG.", 66, "_-."),
    issuer("a DigitalOcean token", "dop_v1_ doo_v1_", 64, ""),
    issuer("a Docker Hub token", "dckr_pat_", 27, "_-"),
    issuer("a Shopify token", "shpat_ shpss_", 32, ""),
    issuer("a Supabase key", "sbp_", 40, ""),
    issuer("a Supabase key", "sb_secret_", 30, "_-"),
    issuer("a Vault token", "hvs.", 24, "_-"),
    issuer("an age key", "AGE-SECRET-KEY-1", 58, ""),
];

/// No token is longer. Without a limit, some texts would take quadratic time.
const LONGEST: usize = 1024;

/// `-----BEGIN ` in base64, as a key has it that is to fit on one line.
const ENCODED_BEGIN: &str = "LS0tLS1CRUdJTi";

pub fn find(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    let mut add = |name: &str, range: Range<usize>, value: Range<usize>| {
        let secret = Secret { name: name.into(), origin: Origin::Shape, value: text[value].into() };
        found.push(Found { range, secret: Rc::new(secret) });
    };
    for issuer in ISSUERS.iter().filter(|issuer| issuer.length <= text.len()) {
        for prefix in Names(issuer.prefixes).each() {
            let tokens = occurrences(text, prefix).filter_map(|start| issuer.token_at(text, start, prefix));
            tokens.for_each(|token| add(issuer.name, token.clone(), token));
        }
    }
    let mut key_end = 0;
    for start in occurrences(text, "-----BEGIN ") {
        if let Some((key, line)) = (start >= key_end).then(|| private_key_at(text, start)).flatten() {
            key_end = key.end;
            add("a private key", key, line);
        }
    }
    for key in occurrences(text, ENCODED_BEGIN).filter_map(|start| encoded_key_at(text, start)) {
        add("a private key", key.clone(), key);
    }
    for (password, host) in passwords_in_urls(text) {
        let value = &text[password.clone()];
        // Compose files and tests are full of made-up passwords for such hosts.
        let is_made_up_host = !host.contains('.')
            || Names("127.* 0.0.0.0 *.local* *.internal *.test *.invalid *example*").has(host);
        if is_password(value) && (!is_made_up_host || looks_random(value)) {
            add("a password in a URL", password.clone(), password);
        }
    }
    for token in
        occurrences(text, "https://").filter_map(|start| token_as_user(text, start + "https://".len()))
    {
        add("a token in a URL", token.clone(), token);
    }
    found
}

/// Whether a word is, or holds, a secret of a known shape.
pub fn is_token(word: &str) -> bool {
    !find(word).is_empty()
}

impl Issuer {
    fn token_at(&self, text: &str, start: usize, prefix: &str) -> Option<Range<usize>> {
        if !starts_word(&text.as_bytes()[..start]) {
            return None;
        }
        let rest = &text[start + prefix.len()..];
        let is_in_token = |byte: &u8| byte.is_ascii_alphanumeric() || self.signs.as_bytes().contains(byte);
        let body = rest[..rest.bytes().take(LONGEST).take_while(is_in_token).count()].trim_end_matches('.');
        let fits = match prefix {
            // Other words begin with these letters too.
            "AKIA" | "ASIA" => {
                body.len() == self.length
                    && !body.contains(char::is_lowercase)
                    && (prefix == "AKIA" || looks_random(body))
            }
            _ => body.len() >= self.length && looks_random(body),
        };
        let token = start..start + prefix.len() + body.len();
        (fits && !is_placeholder(body) && !self.is_meant_to_be_public(text, &token)).then_some(token)
    }

    /// The key in the settings of a Firebase app is sent to every visitor.
    fn is_meant_to_be_public(&self, text: &str, token: &Range<usize>) -> bool {
        let around = text.floor_char_boundary(token.start.saturating_sub(300))
            ..text.floor_char_boundary(token.end + 300);
        self.name == GOOGLE && text[around].to_ascii_lowercase().contains("firebase")
    }
}

/// Whether a new word starts after a text. The last letter of `\n`, `%3D` or a terminal's colour belongs to no word.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        [.., b'0'..=b'9' | b'[', b'm' | b'K'] => before.iter().rev().take(16).any(|&byte| byte == 0x1b),
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// The body of the key whose header starts here, and a line that tells it from others. Between its lines there may be anything short,
/// such as `\n`, a line's number or the `+` of a diff.
fn private_key_at(text: &str, start: usize) -> Option<(Range<usize>, Range<usize>)> {
    const SHORTEST_LINE: usize = 40;
    const LONGEST_GAP: usize = 300;
    let header = &text[start..text.floor_char_boundary(start + 60)];
    let mut at = start + header.find("PRIVATE KEY")?;
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let mut lines = Vec::new();
    let mut end = at;
    while at < text.len().min(end + LONGEST_GAP) {
        let rest = &text.as_bytes()[at..];
        if rest.starts_with(b"-----END") {
            end = text[..at].trim_end().trim_end_matches(r"\n").len().max(end);
            break;
        }
        let length = rest.iter().take_while(|byte| is_base64(byte)).count();
        if length >= SHORTEST_LINE {
            let is_marked = rest[0] == b'+' || text[..at].ends_with('\\');
            lines.push(at + usize::from(is_marked)..at + length);
            end = at + length;
        }
        at += length.max(1);
    }
    let body = lines.first()?.start..end;
    // OpenSSH's keys all have the same first line.
    let telling_line = lines.get(1).or(lines.first())?.clone();
    (looks_random(&text[body.clone()]) && body.len() > SHORTEST_LINE + 20).then_some((body, telling_line))
}

/// Whether a byte is a letter of base64. The `=` that pads it is none.
pub fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/".contains(byte)
}

/// Whether a line of a text ends as those of a private key do, in 64 or 70 characters of base64.
pub fn may_have_line_of_key(text: &str) -> bool {
    text.lines().filter(|line| line.len() >= 64).any(|line| {
        let end = &line[line.len() - line.bytes().rev().take_while(is_base64).count()..];
        matches!(end.len(), 64 | 70) && end.contains(char::is_uppercase) && end.contains(char::is_lowercase)
    })
}

/// The whole lines of the private keys in a text, less the first `skipped` of each. All of OpenSSH's keys begin with
/// the same line, which is never given.
pub fn lines_of_private_keys(text: &str, skipped: usize) -> Vec<String> {
    let bodies = occurrences(text, "-----BEGIN ").take(10).filter_map(|start| private_key_at(text, start));
    let lines = bodies.flat_map(|(body, _)| text[body].lines().skip(skipped)).map(str::trim);
    let lines = lines.filter(|line| !line.starts_with("b3BlbnNzaC1rZXktdjE"));
    lines.filter(|line| line.len() >= 40 && looks_random(line)).map(String::from).collect()
}

/// The private key in base64 that starts here. A certificate starts alike.
fn encoded_key_at(text: &str, start: usize) -> Option<Range<usize>> {
    const HEADER: usize = 48;
    const SHORTEST: usize = 150;
    let rest = &text.as_bytes()[start..];
    let header = BASE64_STANDARD_NO_PAD.decode(rest.get(..HEADER)?).ok()?;
    memmem::find(&header, b"PRIVATE KEY")?;
    let length = rest.iter().take(16 * LONGEST).take_while(|byte| is_base64(byte) || **byte == b'=').count();
    (length >= SHORTEST).then_some(start..start + length)
}

/// The token in `https://TOKEN@host`. Sentry's addresses have one that is meant to be public.
fn token_as_user(text: &str, start: usize) -> Option<Range<usize>> {
    const SHORTEST: usize = 32;
    let length = text[start..].bytes().take(LONGEST).take_while(u8::is_ascii_alphanumeric).count();
    let (token, rest) = text[start..].split_at(length);
    let address =
        rest.strip_prefix('@').or(rest.strip_prefix(":@")).or(rest.strip_prefix(":x-oauth-basic@"))?;
    let is_sentrys = address[..address.floor_char_boundary(60)].contains("sentry");
    (length >= SHORTEST && looks_random(token) && !is_placeholder(token) && !is_sentrys)
        .then_some(start..start + length)
}
