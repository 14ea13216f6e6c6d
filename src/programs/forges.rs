//! The command lines of GitHub and GitLab.

use super::Run;
use super::http::Request;
use crate::programs::old::table::Does::{self, Reads, Reveals, Risks, Then};
use crate::programs::old::table::PUBLISHES;
use crate::programs::old::{Options, Program, tool};
use crate::vocabulary::{Effect, GitChange, Hazard, Source, Value};

const VALUED: &str = "R X f F H q t b T L S s l a A B m r p e o c n repo method field raw-field header jq template body body-file title \
    json input limit search state label assignee author base head hostname notes notes-file visibility env org branch workflow";
const DELETES: Does =
    Risks(Hazard::DestroyResource, "delete it on the server, where there may be no other copy");

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[tool(
    "gh glab hub",
    VALUED,
    &[
        ("--help", Reads),
        ("api", Then(api)),
        ("auth token", Reveals),
        ("auth status -t|--show-token", Reveals),
        ("config get *token", Reveals),
        ("* view|list|ls|diff|checks|status|watch|get|verify !-w|--web", Reads),
        ("search|status|version|help|completion", Reads),
        ("pr|mr merge !--disable-auto", Risks(Hazard::Merge, "merge a pull request")),
        ("pr|mr checkout", Then(checkout)),
        ("co", Then(checkout)),
        (
            "repo edit --visibility",
            Risks(Hazard::DestroyResource, "change who can see the repository, which cannot be taken back"),
        ),
        ("repo sync --force", Risks(Hazard::ForcePush, "overwrite the branch's commits")),
        (
            "repo archive|rename|transfer",
            Risks(Hazard::DestroyResource, "change the repository for everyone who uses it"),
        ),
        ("repo create --push|--public", PUBLISHES),
        ("cache|alias|extension|ext delete|remove", Does::Changes),
        ("* delete|delete-asset|item-delete|field-delete|remove", DELETES),
        ("repo deploy-key delete", DELETES),
        ("gist|snippet|release create|upload|edit", Then(upload)),
        (
            "pr|mr|issue",
            Then(|run, options| sends_files(run, options.values("F body-file").cloned().collect(), options)),
        ),
    ],
)];

fn sends_files(run: &mut Run, files: Vec<Value>, options: &Options) {
    let mut sent = Value::joined(options.values("b body t title n notes"), " ");
    files.iter().for_each(|file| sent.push(&run.read(file)));
    run.send(&sent);
}

fn upload(run: &mut Run, options: &Options) {
    let mut files = options.from(2).to_vec();
    if files.is_empty() {
        files.push("-".into());
    }
    sends_files(run, files, options);
    if !options.has("draft") && options.word(1) != "edit" {
        run.hazard(Hazard::Publish, "publish, which cannot be taken back");
    }
}

fn checkout(run: &mut Run, options: &Options) {
    let folder = run.target(&".".into());
    if options.has("force") {
        let change = GitChange::Discard { paths: vec![folder.clone()], staged: true };
        run.effects.push(Effect::Git { folder: folder.clone(), change });
    }
    run.effects.push(Effect::Git { folder, change: GitChange::MoveTree });
}

fn api(run: &mut Run, options: &Options) {
    let mut body = Value::joined(options.values("f F field raw-field"), "\n");
    let attached =
        options.values("F field").filter_map(|field| Some(field.with_text(field.text.split_once("=@")?.1)));
    for file in attached.chain(options.value("input").cloned()) {
        let contents = run.read(&file);
        body.push(&contents.with_text(&run.text(&contents)));
    }
    let implied = if body.text.is_empty() { "GET" } else { "POST" };
    let method = options.value("X method").map_or(implied.into(), |method| method.text.to_uppercase());
    let path = options.word(1);
    if (method == "PUT" && path.ends_with("/merge")) || body.text.contains("mergePullRequest") {
        run.hazard(Hazard::Merge, "merge a pull request");
    } else if method == "PATCH" && path.contains("git/refs") && body.text.contains("force=true") {
        run.hazard(Hazard::ForcePush, "overwrite commits on the remote");
    } else if method == "PATCH" && (body.text.contains("private=false") || body.text.contains("visibility="))
    {
        run.hazard(Hazard::DestroyResource, "change who can see the repository, which cannot be taken back");
    }
    Request { method, url: format!("https://api.github.com/{path}").into(), body }.describe(run);
    run.output = Value::of(Source::Download);
}
