//! Makes a command fit to keep: no file contents, and nothing that looks like a credential.
//!
//! Known values and tokens are found by `secrets/`. This adds what only its place in a command gives away, as in
//! `mysql -phunter2`. Hiding too much does no harm in a record.

use crate::plumbing::{Names, text};
use crate::secrets::{REDACTED, Secrets, is_token};

/// How many characters are kept, and how many are looked at for that.
const KEPT: usize = 400;
const READ: usize = 4000;

/// A variable, option or header whose name holds one of these has a secret for its value.
const NAMES: &str = "token secret passw passphrase credential authorization cookie sessionid";
/// The same, but only as the last part of a name.
const ENDINGS: Names = Names("*key *pass pwd auth sig signature pat");
/// Programs, and their option whose value is or holds a password.
const OPTIONS: [(&str, &str); 9] = [
    ("mysql* mariadb* mongo* sshpass login twine", "-p"),
    ("curl", "-u"),
    ("curl", "-b"),
    ("zip unzip", "-P"),
    ("curl", "--user"),
    ("redis-cli", "-a"),
    ("sqlcmd", "-P"),
    ("secret", "--body"),
    ("secret", "-b"),
];

/// The first line of a command, as the log and the journal keep it.
pub fn without_secrets(command: &str, secrets: &Secrets) -> String {
    redacted(&secrets.redact(&command[..command.floor_char_boundary(4 * READ)]))
}

/// A whole command, as a request keeps it. A person approves what they read, so a line stays as it is if hiding its
/// password would hide a command too, as in `TOKEN="$(rm -rf notes)"`.
pub fn in_request(command: &str, secrets: &Secrets) -> String {
    let commands_in = |line: &str| line.matches(['(', '`', ';', '|', '&', '>']).count();
    let line_of = |line: &str| {
        let hidden =
            (line.len() <= READ).then(|| hide(line)).filter(|it| commands_in(it) == commands_in(line));
        hidden.unwrap_or_else(|| line.into())
    };
    Vec::from_iter(secrets.redact(command).split('\n').map(line_of)).join("\n")
}

/// The first line of a command. Later ones may be a heredoc or a quoted file.
pub fn redacted(command: &str) -> String {
    let start: String = command.trim().chars().take(READ).collect();
    let joined = start.replace("\\\n", " ");
    let line = joined.lines().next().unwrap_or_default();
    let more = if line.len() < joined.len() || start.len() < command.trim().len() { " …" } else { "" };
    text::line(&(hide(line) + more), KEPT)
}

/// One line, with whatever looks like a credential replaced.
pub fn hide(line: &str) -> String {
    let is_used = |programs| {
        line.split([' ', '/', '(', ';', '|', '&', '"', '\'']).any(|word| Names(programs).has(word))
    };
    let options: Vec<&str> =
        OPTIONS.iter().filter(|(programs, _)| is_used(programs)).map(|it| it.1).collect();
    let reads_password = ["-stdin", "--with-token", "sudo -S", "passwd", "secret "]
        .iter()
        .any(|sign| line.split_once('|').is_some_and(|it| it.1.contains(sign)));
    let mut shown = String::new();
    let mut rest = line;
    while let Some(at) = rest.find(is_in_word) {
        shown += &rest[..at];
        rest = &rest[at..];
        let (word, after) = rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()));
        // A letter may end a bundle, as in `-su`.
        let ends_bundle = |option: &str| {
            word.len() < 8 && !word.starts_with("--") && word.starts_with('-') && word.ends_with(&option[1..])
        };
        let secret = match options.iter().find(|&&option| word.starts_with(option) || ends_bundle(option)) {
            Some(option) if word.starts_with(option) && word.len() > option.len() => {
                Some(value(rest, option.len()))
            }
            None if reads_password && Names("echo printf").has(word) => {
                Some(word.len() + lead(after, " ")..word.len() + after.find('|').unwrap_or(0))
            }
            Some(_) => Some(value(rest, word.len() + lead(after, " ="))),
            None if looks_random(word) => Some(0..word.len()),
            None if word.eq_ignore_ascii_case("cookie") && after.starts_with(':') => Some(
                word.len() + lead(after, ": ")..word.len() + after.find(['"', '\'']).unwrap_or(after.len()),
            ),
            None => password_in_url(word, after)
                .map(|end| word.len() + 3..word.len() + end)
                .or_else(|| names_a_secret(word, after).map(|gap| value(rest, word.len() + gap))),
        };
        match secret.filter(|secret| !secret.is_empty()) {
            Some(secret) => {
                shown.extend([&rest[..secret.start], REDACTED]);
                rest = &rest[secret.end..];
            }
            None => {
                shown += word;
                rest = after;
            }
        }
    }
    shown + rest
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-+".contains(c)
}

/// The length of the run of `marks` that `text` starts with.
fn lead(text: &str, marks: &str) -> usize {
    text.len() - text.trim_start_matches(|c| marks.contains(c)).len()
}

/// How far after `word` its value starts, if that is a secret.
fn names_a_secret(word: &str, after: &str) -> Option<usize> {
    let name = word.to_ascii_lowercase();
    let is_secret = NAMES.split(' ').any(|part| name.contains(part))
        || name.rsplit(['_', '-']).next().is_some_and(|last| ENDINGS.has(last));
    let closed = lead(after, "\\\"' ");
    if is_secret && after[closed..].starts_with(['=', ':']) {
        let gap = closed + 1 + lead(&after[closed + 1..], " ");
        let scheme = after[gap..].split_once(' ').map(|(first, _)| first);
        let scheme =
            scheme.filter(|it| Names("bearer basic token apikey bot key").has(&it.to_ascii_lowercase()));
        return Some(gap + scheme.map_or(0, |it| it.len() + 1));
    }
    let takes_next = name == "bearer"
        || (is_secret && (name.starts_with("--") || name.contains('_')))
        || (Names("password by").has(&name) && after.trim_start().starts_with('\''));
    (takes_next && after.starts_with(' ') && !after.trim_start().starts_with('-')).then(|| lead(after, " "))
}

/// The value that starts at `start`: what is in its quotes, or else up to the end of the shell word.
fn value(text: &str, start: usize) -> std::ops::Range<usize> {
    let opened = start + lead(&text[start..], "\\$");
    let is_escaped = |at: usize| text[..at].ends_with('\\') && !text[at..].starts_with('"');
    let (start, ends): (_, &[char]) = match text[opened..].chars().next() {
        Some('"') => (opened + 1, &['"']),
        Some('\'') => (opened + 1, &['\'']),
        _ => (start, &[' ', '\t', '"', '\'', '&', ';', '|']),
    };
    start
        ..text[start..]
            .match_indices(ends)
            .map(|(at, _)| start + at)
            .find(|&at| !is_escaped(at))
            .unwrap_or(text.len())
}

/// Where `user:password` ends in `://user:password@host`. On the web, a token may stand for the user.
fn password_in_url(scheme: &str, text: &str) -> Option<usize> {
    let url = text.strip_prefix("://")?.split([' ', '"', '\'']).next()?;
    let (login, _) = url.rsplit_once('@')?;
    let first = login.split('/').next()?;
    let has_slash = login.contains('/');
    let has_password =
        first.split_once(':').is_some_and(|(_, rest)| !has_slash || rest.parse::<u16>().is_err());
    (has_password || (scheme.starts_with("http") && !has_slash)).then_some(login.len() + 3)
}

/// A well-known kind of token, or a long run of both cases and digits. A commit hash is neither.
fn looks_random(word: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| word.bytes().filter(kind).count() >= 2;
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    (word.len() >= 24 && is_mixed) || (word.len() >= 20 && is_token(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_and_contents_are_hidden() {
        for (command, expected) in [
            ("API_TOKEN=hunter2 npm publish", "API_TOKEN=# npm publish"),
            ("export DB_PASS='two words' && x", "export DB_PASS='#' && x"),
            ("PGPASSWORD=\"é é\" psql", "PGPASSWORD=\"#\" psql"),
            ("deploy --password hunter2 --api-key=abc -v", "deploy --password # --api-key=# -v"),
            ("curl -H 'Authorization: Bearer abc.def' x", "curl -H 'Authorization: Bearer #' x"),
            ("curl -H \"X-Api-Key: abc\" -u me:hunter2 x", "curl -H \"X-Api-Key: #\" -u # x"),
            (r#"curl -d '{"password": "a b", "n": 1}'"#, r##"curl -d '{"password": "#", "n": 1}'"##),
            (r#"curl -d "{\"token\":\"abc\"}""#, r##"curl -d "{\"token\":\"#"}""##),
            ("curl 'https://h/x?a=1&access_token=abc&b=2'", "curl 'https://h/x?a=1&access_token=#&b=2'"),
            ("psql postgres://me:p@ss@db/app", "psql postgres://#@db/app"),
            ("mysql -u root -phunter2 app", "mysql -u root -p# app"),
            ("gh secret set X --body hunter2", "gh secret set X --body #"),
            ("sshpass -p 'a b' ssh h", "sshpass -p '#' ssh h"),
            ("aws configure set aws_secret_access_key a/b", "aws configure set aws_secret_access_key #"),
            ("psql -c \"ALTER USER a PASSWORD 'b c'\"", "psql -c \"ALTER USER a PASSWORD '#'\""),
            ("git push https://token@h/r", "git push https://#@h/r"),
            ("echo Zx81Kq72LmN0pQ4rS5tU6vW7 | login", "echo # | login"),
            ("cat > a.txt <<EOF\nprivate\nEOF", "cat > a.txt <<EOF …"),
            ("curl -H 'authorization: Token abc' -su me:abc x", "curl -H 'authorization: Token #' -su # x"),
            ("curl -H 'Cookie: theme=dark; id=abc' x", "curl -H 'Cookie: #' x"),
            (r#"curl -d '{"accessKey":"abc"}'"#, r##"curl -d '{"accessKey":"#"}'"##),
            ("git fetch https://abc@h/r", "git fetch https://#@h/r"),
            ("psql postgres://me:a/b@db/app", "psql postgres://#@db/app"),
            (r"PASSWORD=a\&b SSHPASS=$'c d' make", "PASSWORD=# SSHPASS=$'#' make"),
            ("twine upload -u me -p abc x.whl", "twine upload -u me -p # x.whl"),
            ("echo abc def | docker login --password-stdin", "echo #| docker login --password-stdin"),
            ("deploy \\\n--token abc", "deploy  --token #"),
        ] {
            assert_eq!(redacted(command), expected.replace('#', REDACTED));
        }
    }

    #[test]
    fn ordinary_commands_are_kept() {
        for command in [
            "git reset --hard 0123456789abcdef0123456789abcdef01234567",
            "git push -u origin fix-token-refresh",
            "mkdir -p notes && cat ~/.aws/credentials secrets.yaml",
            "git clone ssh://git@example.com/日本語.git",
            "docker login --password-stdin --username me",
            "curl http://localhost:3000/@scope/name https://unpkg.com/react@19",
        ] {
            assert_eq!(redacted(command), command);
        }
    }

    #[test]
    fn any_text_gives_one_short_line() {
        let pieces = [
            "token", "=", ":", "'", "\"", "\\", " ", "é", "://", "@", "-p", "mysql", "\n", "--key", "Bearer ",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let command: String = (0..random.usize(..12)).map(|_| random.choice(pieces).unwrap()).collect();
            let shown = redacted(&command.repeat(random.usize(1..3).pow(7)));
            assert!(shown.chars().count() <= KEPT + 1 && !shown.contains('\n'), "{command:?}");
        }
    }
}
