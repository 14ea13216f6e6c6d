//! Programs that start a project from a template, and can be told to clear what is in the way.

use super::Run;
use super::options::{Means, Opt, Options, optional, switch, valued};
use super::table::Condition::{With, WithValue};
use super::table::Does::{Changes, Then};
use super::table::{HELP, Program, on, program};
use crate::vocabulary::{Effect, Origin, Value};

pub const FORCE: Opt = switch("-f --force");
const OVERWRITE: Opt = optional("-f --force --overwrite --override");
const UNASKED: Opt = switch("-f -w --force --overwrite");
const TEMPLATE: Opt = valued("-t --template");
const REMOVES: &str = "unknown; delete a and all below it";
const OVERWRITES: &str = "unknown; overwrite files in a";

pub const PROGRAMS: &[Program] = &[
    program(
        "create-vite create-vite-extra create-vue create-tauri-app create-rsbuild create-rspack create-nuxt",
        "a --overwrite",
        "unknown; delete a/* and all below it; delete a/.[!.g]* and all below it",
    )
    .takes(&[HELP, TEMPLATE])
    .rows(&[
        on("", Changes).when(&[WithValue(OVERWRITE, "no ignore")]),
        on("", Then(empties)).when(&[With(OVERWRITE)]),
    ]),
    program("vue @vue/cli laravel", "new a -f", REMOVES).takes(&[HELP]).rows(&[on(
        "create|new",
        Then(removes),
    )
    .when(&[With(FORCE)])]),
    program("degit tiged giget", "x/y a --force", OVERWRITES).takes(&[HELP]).rows(&[
        on("*", Then(removes)).when(&[With(switch("--force-clean"))]),
        on("*", Then(overwrites)).when(&[With(FORCE)]),
    ]),
    program("nuxi ng @angular/cli", "new a --force", OVERWRITES).takes(&[HELP, TEMPLATE]).rows(&[on(
        "init|new|n",
        Then(overwrites),
    )
    .when(&[With(FORCE)])]),
    program("copier", "copy x a --overwrite", OVERWRITES)
        .takes(&[HELP, switch("-n --pretend").means(Means::DryRun)])
        .rows(&[
            on("copy *", Then(overwrites)).when(&[With(UNASKED)]),
            on("recopy", Then(overwrites)).when(&[With(UNASKED)]),
        ]),
];

fn within(folder: &Value, pattern: &str) -> Value {
    Value { is_glob: true, ..Value::joined([folder, &pattern.into()], "/") }
}

pub fn removes(run: &mut Run, options: &Options) {
    run.unknown();
    options.operands.iter().take(1).for_each(|folder| run.delete(folder, true));
}

/// `create-vite --overwrite` and its kin delete all but `.git`. Without a folder they ask for one, and delete nothing.
fn empties(run: &mut Run, options: &Options) {
    run.unknown();
    for folder in options.operands.iter().take(1) {
        ["*", ".[!.g]*"].into_iter().for_each(|pattern| run.delete(&within(folder, pattern), true));
    }
}

/// Which files a template has is not known, so any in the folder may be written.
pub fn overwrites(run: &mut Run, options: &Options) {
    run.unknown();
    if !options.any_means(Means::DryRun) {
        let folder = options.operands.first().map_or_else(|| run.here(), |folder| run.target(folder));
        run.effects.push(Effect::Fill(folder, Origin::Template));
    }
}
