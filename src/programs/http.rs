//! HTTP clients and raw connections.

use super::Run;
use super::readers::to_file;
use crate::plumbing::Names;
use crate::programs::old::{Options, Program, program};
use crate::vocabulary::{Change, Hazard, Source, Value};

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program("curl", curl),
    program("wget", wget),
    program("http https xh xhs", httpie),
    program("nc ncat netcat socat telnet mail mailx sendmail mutt", |run| {
        let options = Options::parse(run.args, "e c s a A exec sh-exec");
        let is_mail = !Names("nc ncat netcat socat telnet").has(run.name);
        if !is_mail
            && (options.has("e c exec sh-exec")
                || options
                    .operands
                    .iter()
                    .any(|address| Names("exec:* system:*").has(&address.text.to_lowercase())))
        {
            run.hazard(Hazard::RunDownload, "run whatever the other end sends");
        }
        let mut sent = run.input.clone();
        let files = options
            .operands
            .iter()
            .filter_map(|address| address.text.strip_prefix("FILE:").or(address.text.strip_prefix("OPEN:")))
            .map(Value::from);
        files.chain(options.values("a A").cloned()).for_each(|file| sent.push(&run.read(&file)));
        if is_mail || !options.has("z") {
            run.send(&sent);
        }
        run.output = Value::of(Source::Download);
    }),
];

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
        let (url, body) = (self.url.text.to_lowercase(), self.body.text.to_lowercase());
        let is_mutation = body.split(|next: char| !next.is_alphanumeric()).any(|word| word == "mutation");
        let is_query =
            url.ends_with("graphql") && !is_mutation && !self.body.is_opaque() && !body.contains("query=\0");
        let reads = Names("GET HEAD OPTIONS").has(&self.method) || is_query;
        let mut sent = Value::joined([&self.url, &self.body], " ");
        sent.sources.retain(|source| !matches!(source, Source::Credential(_) | Source::Download));
        if !reads || !sent.sources.is_empty() {
            run.send(&sent);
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

fn curl(run: &mut Run) {
    const DATA: &str = "d data data-* json F form form-string";
    const VALUED: &str = "A b c C d D e E F H K m o r T u U w x X Y y z request header data data-raw data-binary data-ascii \
        data-urlencode json form form-string output output-dir upload-file user user-agent referer cookie cookie-jar url \
        max-time connect-timeout retry retry-delay write-out proxy cacert cert key range resolve dump-header config max-redirs proto";
    const READING: &str = "s S L f v i I k g G N 4 6 # A b e H m o O D r u w x X d silent show-error location fail* verbose include \
        head insecure globoff get compressed no-buffer no-progress-meter header user user-agent referer cookie url output \
        remote-name dump-header max-* connect-timeout retry* write-out proxy noproxy cacert range resolve request data* json \
        http1* http2* tlsv1* proto";
    let options = Options::parse(run.args, VALUED);
    run.unknown_unless(
        options.only(READING) && !options.values("w write-out").any(|format| format.text.contains("%output")),
    );
    let mut body = Value::joined(options.values(DATA), "&");
    let attached = options.values(DATA).filter_map(|data| {
        let (name, file) = data.text.split_once('@').or(data.text.split_once("=<"))?;
        name.chars()
            .all(|next| next.is_alphanumeric() || "=_-[]".contains(next))
            .then(|| data.with_text(file.split(';').next().unwrap_or(file)))
    });
    for file in attached.chain(options.values("T upload-file").cloned()) {
        let contents = run.read(&file);
        body.push(&contents);
    }
    let implied = if options.has("G get I head") || !options.has(DATA) && !options.has("T upload-file") {
        "GET"
    } else {
        "POST"
    };
    let method = options.value("X request").map_or(implied.into(), |method| method.text.to_uppercase());
    run.output = Value::of(Source::Download);
    for url in options.operands.iter().chain(options.values("url")) {
        match url.text.strip_prefix("file://") {
            Some(path) => run.show_file(&url.with_text(path)),
            None => Request { method: method.clone(), url: url.clone(), body: body.clone() }.describe(run),
        }
        if options.has("O remote-name*") {
            save(run, url, options.value("output-dir"), Change::Replace);
        }
    }
    options.values("D dump-header").filter(|file| file.text != "-").for_each(|file| run.replace(file));
    options.values("o output").for_each(|file| to_file(run, Some(file)));
}

fn wget(run: &mut Run) {
    let options = Options::parse(
        run.args,
        "O P o U T t e output-document directory-prefix header method post-data post-file body-data body-file",
    );
    run.unknown_unless(options.only("q O S U T t n v quiet output-document spider header timeout tries user-agent server-response no-check-certificate"));
    let mut body = Value::joined(options.values("post-data body-data"), "&");
    options.values("post-file body-file").for_each(|file| body.push(&run.read(file)));
    let method = options
        .value("method")
        .map_or(if body.text.is_empty() { "GET" } else { "POST" }.into(), |it| it.text.to_uppercase());
    run.output = Value::of(Source::Download);
    for url in &options.operands {
        Request { method: method.clone(), url: url.clone(), body: body.clone() }.describe(run);
        if !options.has("O output-document spider") {
            // An existing file is kept, and the new one gets a number.
            save(run, url, options.value("P directory-prefix"), Change::Append);
        }
    }
    to_file(run, options.value("O output-document"));
}

fn httpie(run: &mut Run) {
    let options = Options::parse(run.args, "a o A p auth output session");
    run.unknown_unless(!options.has("d download session*"));
    let named = Names("GET HEAD POST PUT PATCH DELETE OPTIONS").has(&options.word(0).to_uppercase());
    let Some((url, items)) = options.from(usize::from(named)).split_first() else { return };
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
    to_file(run, options.value("o output"));
}
