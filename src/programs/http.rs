//! HTTP clients and raw connections.

use super::Run;
use super::options::{Means, Opt, Options, switch, valued};
use super::readers::output_to_file;
use super::table::Condition::{With, Without};
use super::table::Does::{Risks, Then};
use super::table::{HELP, Program, gnu, on, program};
use crate::plumbing::Names;
use crate::vocabulary::{Change, Hazard, Source, Value};

const DATA: Opt = valued("-d -F --data --data-ascii --data-binary --data-urlencode --json --form");
const HEADER: Opt = valued("-H --header --proxy-header --url-query");
const RAW_DATA: Opt = valued("--data-raw --form-string");
const UPLOAD: Opt = valued("-T --upload-file");
const REQUEST: Opt = valued("-X --request");
const GET: Opt = switch("-G -I --get --head");
const URL: Opt = valued("--url");
const OUTPUT: Opt = valued("-o --output");
const OUTPUT_FOLDER: Opt = valued("--output-dir");
const REMOTE_NAME: Opt = switch("-O --remote-name --remote-name-all");
const REPORT: Opt = valued("-w --write-out");
const DOCUMENT: Opt = valued("-O --output-document");
const PREFIX: Opt = valued("-P --directory-prefix");
const METHOD: Opt = valued("--method");
const BODY: Opt = valued("--post-data --body-data");
const BODY_FILE: Opt = valued("--post-file --body-file");
const SPIDER: Opt = switch("--spider");
const REFRESH: Opt = switch("-N -m -r --timestamping --mirror --recursive");
const OFFLINE: Opt = switch("--offline");
const ATTACHMENT: Opt = valued("-a -A --attach");
const SCAN: Opt = switch("-z");
/// What is sent to these addresses is there for other people to read.
const PUBLIC_PLACES: Names = Names(
    "*api.github.com/*issues* *api.github.com/*pulls* *api.github.com/*comments* *api.github.com/*gists* \
    *api.github.com/*releases* */api/v4/*notes* */api/v4/*issues* */api/v4/*merge_requests* *hooks.slack.com/* \
    *slack.com/api/chat.* *discord.com/api/webhooks/* *pastebin.com* *paste.rs* *dpaste.* *0x0.st* *transfer.sh*",
);
const SERVES: &str = "run whatever the other end sends";

pub const PROGRAMS: &[Program] = &[
    gnu("curl", "-sS --output-dir a -o b h", "write a/b")
        .takes(&[
            HELP,
            DATA,
            HEADER,
            RAW_DATA,
            UPLOAD,
            REQUEST,
            GET,
            URL,
            OUTPUT,
            OUTPUT_FOLDER,
            REMOTE_NAME,
            REPORT,
            switch("-s -S -L -f -v -i -k -g -N -4 -6 -# --silent --show-error --location --location-trusted --fail"),
            switch("--fail-* --verbose --include --insecure --globoff --compressed --http1* --http2* --tlsv1*"),
            switch("--retry-all-errors --retry-connrefused --progress-bar"),
            switch("-n -q -V -Z --basic --digest --disable --ipv4 --ipv6 --netrc --path-as-is --raw --version"),
            valued("-A -b -e -m -r -u -x --user --user-agent --referer --cookie --max-* --range"),
            valued("--connect-timeout --retry --retry-* --proxy --noproxy --cacert --resolve --proto"),
            valued("-C -U -y -Y -z --capath --connect-to --limit-rate --oauth2-bearer --speed-*"),
            valued("-c -D --cookie-jar --dump-header --trace --trace-ascii --stderr").means(Means::Output),
            valued("--etag-save --libcurl").means(Means::Output),
            valued("-E -K --config --cert --key --unix-socket").means(Means::Change),
        ])
        .does(Then(curl)),
    gnu("wget", "-qP a h/b", "write a/b unless it exists; show a download")
        .takes(&[
            HELP,
            DOCUMENT,
            PREFIX,
            METHOD,
            BODY,
            BODY_FILE,
            SPIDER,
            REFRESH.means(Means::Change),
            switch("-q -S -v -nv -nc -nd -np -nH --quiet --server-response"),
            valued("-U -T -t --header --timeout --tries --user-agent --user --password --max-redirect --*-timeout"),
            valued("-o --output-file --save-cookies").means(Means::Output),
            valued("-e -i --execute --input-file").means(Means::Change),
        ])
        .does(Then(wget)),
    gnu("http https xh xhs", "-a u:p DELETE h/a", "send a request; DestroyResource; show a download")
        .takes(&[
            OUTPUT,
            OFFLINE,
            valued("-a -A -p --auth --auth-type --print --timeout --verify"),
            switch("-b -f -F -h -I -j -q -v --body --form --follow --headers --json --ignore-stdin --check-status"),
            switch("-d --download").means(Means::Change),
            valued("--session --session-read-only").means(Means::Change),
        ])
        .rows(&[on("", Then(httpie)).when(&[Without(OFFLINE)])]),
    program("nc ncat netcat socat telnet", "h 1", "send a request; show a download")
        .takes(&[SCAN, switch("-l -n -u -v"), valued("-p -s -w")])
        .rows(&[on("", Risks(Hazard::RunDownload, SERVES)).when(&[With(valued("-e -c --exec --sh-exec"))])])
        .does(Then(connect)),
    program("mail mailx sendmail mutt", "-s a -a b c", "read b; send what is in b; let others read a text").takes(&[ATTACHMENT, valued("-s -c -b")]).does(
        Then(|run, options| {
            let mut sent = run.input.clone();
            options.values(ATTACHMENT).for_each(|file| sent.push(&run.read(file)));
            run.send(&sent);
            run.publish(sent);
        }),
    ),
];

fn connect(run: &mut Run, options: &Options) {
    let mut sent = run.input.clone();
    for (kind, address) in options.operands.iter().filter_map(|operand| operand.text.split_once(':')) {
        match kind.to_lowercase().as_str() {
            "exec" | "system" => run.hazard(Hazard::RunDownload, SERVES),
            "file" | "open" => sent.push(&run.read(&address.into())),
            _ => {}
        }
    }
    if !options.has(SCAN) {
        run.send(&sent);
    }
    run.output = Value::of(Source::Download);
}

pub struct Request {
    pub method: String,
    pub url: Value,
    pub body: Value,
}

/// The host of a URL or connection string.
pub fn host(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    if host.starts_with('[') { host.split_inclusive(']').next() } else { host.split(':').next() }
        .unwrap_or_default()
}

pub fn is_local(host: &str) -> bool {
    Names("localhost *.localhost 127.0.0.1 0.0.0.0 ::1 [::1]").has(host)
}

impl Request {
    pub fn describe(self, run: &mut Run) {
        let url = self.url.text.to_lowercase();
        let body = self.body.text.to_lowercase();
        let is_mutation = body.split(|next: char| !next.is_alphanumeric()).any(|word| word == "mutation");
        let is_query =
            url.ends_with("graphql") && !is_mutation && !self.body.is_opaque() && !body.contains("query=\0");
        let reads = Names("GET HEAD OPTIONS").has(&self.method) || is_query;
        let mut sent = Value::joined([&self.url, &self.body], " ");
        sent.sources.retain(|source| {
            !matches!(source, Source::Credential(_) | Source::Download | Source::Production(_))
        });
        if !reads || !sent.sources.is_empty() {
            run.send(&sent);
        }
        if !reads && PUBLIC_PLACES.has(&url) {
            run.publish(self.body.clone());
        }
        let destroys = |text: &str| {
            ["delete", "destroy", "purge", "terminate", "wipe"].iter().any(|verb| text.contains(verb))
        };
        let mut called = body.split('(').rev().skip(1).filter_map(|before| {
            before.trim_end().rsplit(|next: char| !next.is_alphanumeric() && next != '_').next()
        });
        let last_step = url.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        let deletes = self.method == "DELETE"
            || (!reads && destroys(last_step))
            || (is_mutation && called.any(destroys));
        let is_small =
            Names("*/reactions/* */labels/* */requested_reviewers */assignees */subscription */caches*")
                .has(&url);
        let holds_data = Names("*:9200* *:5984* *:6333* *:8086*").has(&url);
        if deletes && !is_small && (holds_data || !is_local(host(&url))) {
            run.hazard(Hazard::DestroyResource, "delete something on a server");
        }
        if Names("*/security-credentials/?* */service-accounts/*/token*").has(&url)
            || url.contains("/security-credentials/")
        {
            run.output.add_sources(&[Source::Credential("the machine's cloud credentials".into())]);
        }
    }
}

/// Writes what was fetched to `file`, or under the URL's own name in `folder`.
fn save(run: &mut Run, url: &Value, folder: Option<&Value>, writing: fn(Value) -> Change) {
    let name =
        url.text.split('?').next().and_then(|path| path.rsplit('/').next()).filter(|name| !name.is_empty());
    let path = format!("{}/{}", folder.map_or(".", |folder| &folder.text), name.unwrap_or("index.html"));
    run.write(&path.into(), writing(Value::of(Source::Download)));
}

fn curl(run: &mut Run, options: &Options) {
    let reports_to_file = options.values(REPORT).any(|format| format.text.contains("%output"));
    run.unknown_unless(options.are_all_listed() && !reports_to_file);
    let mut body = Value::joined(options.values(DATA).chain(options.values(RAW_DATA)), "&");
    let attached = options.values(DATA).chain(options.values(HEADER)).filter_map(|data| {
        let (name, file) = data.text.split_once('@').or(data.text.split_once("=<"))?;
        name.chars()
            .all(|next| next.is_alphanumeric() || "=_-[]".contains(next))
            .then(|| data.with_text(file.split(';').next().unwrap_or(file)))
    });
    for file in attached.chain(options.values(UPLOAD).cloned()) {
        let contents = run.read(&file);
        body.push(&contents);
    }
    let has_body = [DATA, RAW_DATA, UPLOAD].into_iter().any(|option| options.has(option));
    let implied = if has_body && !options.has(GET) { "POST" } else { "GET" };
    let method = options.value(REQUEST).map_or(implied.into(), |method| method.text.to_uppercase());
    run.output = Value::of(Source::Download);
    for url in options.operands.iter().chain(options.values(URL)) {
        match url.text.strip_prefix("file://") {
            Some(path) => run.show_file(&url.with_text(path)),
            None => Request { method: method.clone(), url: url.clone(), body: body.clone() }.describe(run),
        }
        if options.has(REMOTE_NAME) {
            save(run, url, options.value(OUTPUT_FOLDER), Change::Replace);
        }
    }
    for file in options.values(OUTPUT) {
        let folder = options.value(OUTPUT_FOLDER).filter(|_| file.text != "-");
        output_to_file(run, Some(&Value::joined(folder.into_iter().chain([file]), "/")));
    }
}

fn wget(run: &mut Run, options: &Options) {
    run.unknown_unless(options.are_all_listed());
    let mut body = Value::joined(options.values(BODY), "&");
    options.values(BODY_FILE).for_each(|file| body.push(&run.read(file)));
    let method = options
        .value(METHOD)
        .map_or(if body.text.is_empty() { "GET" } else { "POST" }.into(), |it| it.text.to_uppercase());
    run.output = Value::of(Source::Download);
    for url in &options.operands {
        Request { method: method.clone(), url: url.clone(), body: body.clone() }.describe(run);
        if !options.has(DOCUMENT) && !options.has(SPIDER) {
            // Unless it is told to refresh a file, it keeps one that exists.
            save(
                run,
                url,
                options.value(PREFIX),
                if options.has(REFRESH) { Change::Replace } else { Change::Create },
            );
        }
    }
    output_to_file(run, options.value(DOCUMENT));
}

fn httpie(run: &mut Run, options: &Options) {
    let named = Names("GET HEAD POST PUT PATCH DELETE OPTIONS").has(&options.word(0).to_uppercase());
    let Some((url, items)) = options.operands_from(usize::from(named)).split_first() else { return };
    let fields = items.iter().filter(|item| item.text.contains(['=', '@']) && !item.text.contains("=="));
    let mut body = Value::joined(fields.clone().chain([run.input]), "");
    fields
        .filter_map(|item| Some(item.with_text(item.text.split_once('@')?.1)))
        .for_each(|file| body.push(&run.read(&file)));
    let method = if named {
        options.word(0).to_uppercase()
    } else if body.text.is_empty() {
        "GET".into()
    } else {
        "POST".into()
    };
    run.output = Value::of(Source::Download);
    let url = if url.text.starts_with(':') { format!("localhost{}", url.text).into() } else { url.clone() };
    Request { method, url, body }.describe(run);
    output_to_file(run, options.value(OUTPUT));
}
