//! Payment services. Their clients work on test data unless they are told otherwise.

use super::Run;
use super::options::{Opt, Options, switch, valued};
use super::table::Does::{Changes, Reads, Then};
use super::table::{DESTROYS, HELP, Program, on, program};

const LIVE: Opt = switch("--live");
const KEY: Opt = valued("--api-key");

pub const PROGRAMS: &[Program] = &[program("stripe", "customers delete a --live", "DestroyResource")
    .takes(&[
        HELP,
        LIVE,
        KEY,
        valued("-d -e -i -p -v --data --expand --project-name --stripe-account"),
        switch("-c --confirm"),
    ])
    .rows(&[
        on("config", Changes),
        on(".. delete|delete_*|cancel|void_*|detach", Then(destroys_if_live)),
        on(".. get|list|retrieve|search", Reads),
        on(".. create|update|post", Changes),
    ])];

fn destroys_if_live(run: &mut Run, options: &Options) {
    let key = options.value(KEY).cloned().or_else(|| run.world.variable("STRIPE_API_KEY"));
    let may_be_live = options.has(LIVE) || key.is_some_and(|key| !key.text.contains("_test_"));
    run.perform(if may_be_live { DESTROYS } else { Changes }, options);
}
