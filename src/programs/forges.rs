//! The command lines of GitHub and GitLab.

use super::Run;
use super::http::Request;
use super::options::{Means, Opt, Options, switch, valued};
use super::readers::output_to_file;
use super::table::Condition::{With, Without};
use super::table::Does::{self, Changes, Reads, Reveals, Risks, Then};
use super::table::{HELP, PUBLISHES, Program, below, on, program};
use crate::vocabulary::{GitChange, HOLE, Hazard, Source, Value};

const TEXT: Opt = valued("-b -t -n --body --title --notes --description --message -m --comment");
const TEXT_FILE: Opt = valued("-F --body-file --notes-file");
const DRAFT: Opt = switch("-d --draft");
const FORCE: Opt = switch("-f --force");
const METHOD: Opt = valued("-X --method");
const FIELD: Opt = valued("-F --field --form");
const RAW_FIELD: Opt = valued("-f --raw-field");
const OUTPUT: Opt = valued("-O --output");
const INPUT: Opt = valued("--input");
const DELETES: Does =
    Risks(Hazard::DestroyResource, "delete something on the server, where there may be no other copy");
const ALTERS: Does = Risks(Hazard::DestroyResource, "change the repository for everyone who uses it");
const EXPOSES: &str = "change who can see the repository, which cannot be taken back";

pub const PROGRAMS: &[Program] = &[program("gh glab hub", "-R a/b pr merge 1", "Merge")
    .takes(&[HELP, valued("-R -q --repo --json --jq"), switch("-w --web").means(Means::Change)])
    .rows(&[
        on("api", Then(api)).takes(&[
            METHOD,
            FIELD,
            RAW_FIELD,
            INPUT,
            valued("-H -p -t --header --preview --template --hostname --cache"),
            switch("-i --include --paginate --slurp --silent --verbose"),
        ]),
        below("auth|config", &[valued("-h --hostname --host"), switch("-a --active")]),
        below("repo edit", &[valued("-h --homepage")]),
        below("run list|ls", &[valued("-w --workflow")]),
        below("pr|mr|issue|release", &[TEXT, TEXT_FILE]),
        on("auth token", Reveals),
        on("auth status", Reveals).when(&[With(switch("-t --show-token"))]),
        on("auth git-credential get", Reveals),
        on("token create|rotate", Reveals),
        on("cluster agent get-token", Reveals),
        // GitLab keeps a project's secrets among its variables.
        on("variable get|export", Then(|run, it| run.perform(if run.name == "glab" { Reveals } else { Reads }, it))),
        on("config get *token", Reveals),
        on(
            "alias|attestation|auth|cache|ci|codespace|cs|config|ext*|gist|gpg-key|issue|label|mr|org|pr|project|\
            release|repo|ruleset|run|secret|snippet|ssh-key|variable|workflow \
            view|list|ls|diff|checks|status|watch|get|search|trace|verify|item-list|field-list",
            Reads,
        ),
        on("search|status|version|help|completion", Reads),
        on("pr|mr merge|accept", Risks(Hazard::Merge, "merge a pull request")).when(&[Without(switch("--disable-auto"))]),
        on("pr close", Risks(Hazard::DeleteRemote, "delete the pull request's branch, here and on the remote"))
            .takes(&[valued("-c")]).when(&[With(switch("-d --delete-branch"))]),
        on("pr|mr checkout|co", Then(checkout)).takes(&[FORCE]),
        on("co", Then(checkout)).takes(&[FORCE]),
        on("repo edit", Risks(Hazard::DestroyResource, EXPOSES)).when(&[With(valued("--visibility"))]),
        on("repo sync", Risks(Hazard::ForcePush, "overwrite the branch's commits")).when(&[With(switch("--force"))]),
        on("repo rename|transfer", ALTERS),
        // To GitLab, an archive is a download.
        on("repo archive", Then(|run, it| run.perform(if run.name == "glab" { Changes } else { ALTERS }, it))),
        on("release download", Then(download)).takes(&[OUTPUT]).when(&[With(switch("--clobber"))]),
        on("repo create|new", PUBLISHES).when(&[With(switch("--push --public"))]),
        on("cache|alias|ext* delete|remove", Changes),
        on("* delete|delete-asset|item-delete|field-delete|remove", DELETES),
        on("repo|opentofu deploy-key|autolink|state delete", DELETES),
        on("repo publish", PUBLISHES),
        on("release create|new|upload|edit", Then(release)).takes(&[DRAFT, switch("-p --prerelease --clobber")]),
        on("gist|snippet create|new", Then(gist)).takes(&[valued("-d -f --desc --filename"), switch("-p --public")]),
        on("gist edit *", Then(|run, options| sends(run, options, &options.operands))),
        on("variable set", Then(set_variable)).takes(&[TEXT]),
        on("pr|mr|issue", Then(|run, options| sends(run, options, &[]))),
    ])];

fn sends(run: &mut Run, options: &Options, files: &[Value]) {
    let mut sent = Value::joined(options.values(TEXT), " ");
    files.iter().chain(options.values(TEXT_FILE)).for_each(|file| sent.push(&run.read(file)));
    run.send(&sent);
    run.publish(sent);
}

/// GitHub shows a variable to all who can read the repository. GitLab stores secrets as variables, so `glab` may set one.
fn set_variable(run: &mut Run, options: &Options) {
    if run.name == "glab" { run.perform(Changes, options) } else { sends(run, options, &[]) }
}

fn release(run: &mut Run, options: &Options) {
    sends(run, options, options.operands_from(1));
    let is_edit = options.subcommand.iter().any(|word| word.text == "edit");
    if options.has_off(DRAFT) || !(is_edit || options.has(DRAFT)) {
        run.perform(PUBLISHES, options);
    }
}

fn gist(run: &mut Run, options: &Options) {
    let contents = run.read_all(&options.operands);
    run.send(&contents);
    run.publish(contents);
    run.perform(PUBLISHES, options);
}

fn download(run: &mut Run, options: &Options) {
    run.unknown();
    output_to_file(run, options.value(OUTPUT));
}

fn checkout(run: &mut Run, options: &Options) {
    if options.has(FORCE) {
        super::git::discard_everything(run);
    }
    run.git(GitChange::Switch(HOLE.into()));
}

fn api(run: &mut Run, options: &Options) {
    let mut body = Value::joined(options.values(FIELD).chain(options.values(RAW_FIELD)), "\n");
    let attached =
        options.values(FIELD).filter_map(|field| Some(field.with_text(field.text.split_once("=@")?.1)));
    for file in attached.chain(options.value(INPUT).cloned()) {
        let contents = run.read(&file);
        body.push(&contents.with_text(&run.text(&contents)));
    }
    let implied = if body.text.is_empty() { "GET" } else { "POST" };
    let method = options.value(METHOD).map_or(implied.into(), |method| method.text.to_uppercase());
    let path = options.word(0);
    if (method == "PUT" && path.ends_with("/merge")) || body.text.contains("mergePullRequest") {
        run.hazard(Hazard::Merge, "merge a pull request");
    } else if method == "PATCH" && path.contains("git/refs") && body.text.contains("force=true") {
        run.hazard(Hazard::ForcePush, "overwrite commits on the remote");
    } else if method == "PATCH" && (body.text.contains("private=false") || body.text.contains("visibility="))
    {
        run.hazard(Hazard::DestroyResource, EXPOSES);
    }
    Request { method, url: format!("https://api.github.com/{path}").into(), body }.describe(run);
    run.output = Value::of(Source::Download);
}
