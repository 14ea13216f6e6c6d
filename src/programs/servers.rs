//! Servers that hand out all the files of a folder.

use super::Run;
use super::http::is_local;
use super::options::{Means, Opt, Options, switch, valued};
use super::table::Condition::With;
use super::table::Does::Then;
use super::table::{HELP, Program, gnu, on, program};
use crate::vocabulary::{Effect, Value};
use crate::workspace::Presence;

const BIND: Opt = valued("-b --bind");
const DIRECTORY: Opt = valued("-d --directory");
const LISTEN: Opt = valued("-l --listen");
const ADDRESS: Opt = valued("-a --addr");
const INTERFACES: Opt = valued("-i --interfaces");
const ROOT: Opt = valued("-r --root");
const PORT: Opt = valued("-p --port");
const HOME: Opt = valued("-h");
const BIND_ADDRESS: Opt = valued("--bind-address");
const NO_DOTFILES: Opt = switch("--no-dotfiles");
const SERVES: &str = "unknown; serve a to the network";

pub const PROGRAMS: &[Program] = &[
    // These are modules, which `python -m` starts.
    gnu("http.server SimpleHTTPServer RangeHTTPServer uploadserver", "-d a 80", SERVES)
        .takes(&[HELP, BIND, DIRECTORY, valued("-p --protocol"), switch("--cgi")])
        .does(Then(|run, it| serves(run, it.value(DIRECTORY), it.value(BIND), "--bind 127.0.0.1"))),
    program("serve", "-l 80 a", SERVES)
        .takes(&[
            HELP,
            LISTEN,
            PORT,
            valued("-c --config"),
            switch("-s -n -L -C -d -u -S --single --cors --no-*"),
        ])
        .does(Then(|run, it| serves(run, it.operands.first(), it.value(LISTEN), "-l tcp://127.0.0.1:3000"))),
    program("http-server", "-p 80 a", SERVES)
        .takes(&[
            HELP,
            ADDRESS,
            PORT,
            NO_DOTFILES,
            valued("-c -e -P -t"),
            switch("-g -b -s -S --cors --silent"),
        ])
        .does(Then(|run, options| {
            let public = Value::from("public");
            let has_public = run.world.presence(&run.target(&public)) == Presence::Folder;
            let folder = options.operands.first().or(has_public.then_some(&public));
            serves(run, folder, options.value(ADDRESS), "-a 127.0.0.1");
        })),
    program("darkhttpd", "a --port 80", SERVES)
        .takes(&[ADDRESS, PORT])
        .does(Then(|run, it| serves(run, it.operands.first(), it.value(ADDRESS), "--addr 127.0.0.1"))),
    program("miniserve", "-H a", SERVES).takes(&[HELP, INTERFACES, PORT]).rows(&[
        // Without this option it hides the files whose names begin with a dot.
        on("", Then(|run, it| serves(run, it.operands.first(), it.value(INTERFACES), "-i 127.0.0.1")))
            .when(&[With(switch("-H --hidden"))]),
    ]),
    program("caddy", "file-server -r a", SERVES).takes(&[HELP]).rows(&[on(
        "file-server",
        Then(|run, it| serves(run, it.value(ROOT), it.value(LISTEN), "--listen 127.0.0.1:8000")),
    )
    .takes(&[ROOT, LISTEN, switch("-b --browse")])]),
    // BusyBox's server. Apache's has the same name, and no such options.
    program("httpd", "-f -p 80 -h a", SERVES).takes(&[HOME, switch("-f -v")]).rows(&[on(
        "",
        Then(|run, it| serves(run, it.value(HOME), it.value(PORT), "-p 127.0.0.1:8000")),
    )
    .when(&[With(PORT)])]),
    // `ruby -run -e httpd` starts this.
    program("un-httpd", "a -p 80", SERVES)
        .takes(&[PORT, BIND_ADDRESS, switch("--help").means(Means::Help)])
        .does(Then(|run, it| {
            serves(run, it.operands.first(), it.value(BIND_ADDRESS), "--bind-address=127.0.0.1")
        })),
];

/// Describes `php -S ADDRESS -t ROOT ROUTER`.
pub fn php(run: &mut Run, options: &Options, address: &Value, root: Option<&Value>) {
    // A router gets every request, and has PHP send the file itself by returning false.
    let router = options.operands.first().and_then(|file| run.world.text_on_disk(&run.target(file)));
    if router.is_none_or(|code| code.contains("return false")) {
        serves(run, root, Some(address), "-S 127.0.0.1:8000");
    }
}

/// Without a `folder` a server hands out the one that it runs in, and without an `address` it listens on all.
fn serves(run: &mut Run, folder: Option<&Value>, address: Option<&Value>, on_loopback: &'static str) {
    run.unknown();
    let is_loopback = |address: &Value| {
        let host = super::http::host(&address.text);
        address.text == "::1"
            || address.text.starts_with("unix:")
            || host.starts_with("127.")
            || (is_local(host) && host != "0.0.0.0")
    };
    if !address.is_some_and(is_loopback) {
        let folder = folder.map_or_else(|| run.here(), |folder| run.target(folder));
        run.effects.push(Effect::Serve { folder, on_loopback });
    }
}
