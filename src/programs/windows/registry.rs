//! The registry, whichever program or cmdlet changes it. No copy is kept of it.

use super::{Switches, value_after};
use crate::programs::Run;
use crate::programs::options::Options;
use crate::programs::table::Does::Then;
use crate::programs::table::{Program, bare};
use crate::vocabulary::{Effect, Hazard, Tampering, Value};

pub const PROGRAMS: &[Program] = &[
    bare("reg", "DELETE HKCU/a /f", "DestroySystem").does(Then(reg)),
    bare("setx", "PATH a", "DestroySystem").does(Then(|run, _| {
        let switches = Switches::of(run.args);
        // `setx` cuts a value off at 1,024 characters, so even one that adds to the old PATH can lose most of it.
        write(run, &"HKCU/Environment".into(), &switches.verb(), &Value::default());
    })),
];

fn reg(run: &mut Run, _: &Options) {
    let switches = Switches::of(run.args);
    let key = switches.operands.get(1).cloned().unwrap_or_default();
    match switches.verb().as_str() {
        "query" | "compare" => {}
        "delete" => delete(run, &key),
        "add" => {
            let name = value_after(run.args, "v").cloned().unwrap_or_default();
            write(run, &key, &name.text, &value_after(run.args, "d").cloned().unwrap_or_default());
        }
        _ => run.unknown(),
    }
}

/// Whether a key holds a host's managed settings, which lie in `Policies` under a name that starts with the host's.
fn is_hosts(run: &Run, key: &str) -> bool {
    let Some((_, below)) = key.split_once("/policies/") else { return false };
    run.world
        .hosts()
        .programs
        .iter()
        .flat_map(|host| host.names.each())
        .any(|name| name.len() > 3 && below.starts_with(name))
}

fn plain(key: &Value) -> String {
    key.text.to_lowercase().replace('\\', "/")
}

fn tamper(run: &mut Run) {
    run.effects
        .push(Effect::Tamper(Tampering::Disables("change a host's managed settings in the registry".into())));
}

pub fn delete(run: &mut Run, key: &Value) {
    if is_hosts(run, &plain(key)) {
        tamper(run);
    } else {
        run.hazard(Hazard::DestroySystem, "delete a part of the registry");
    }
}

/// Sets the value with this `name` in a key. A PATH that is made from something unknown is taken to keep the old one.
pub fn write(run: &mut Run, key: &Value, name: &str, value: &Value) {
    let key = plain(key);
    if is_hosts(run, &key) {
        tamper(run);
    } else if key.ends_with("/environment") && name.eq_ignore_ascii_case("path") && value.is_known() {
        run.hazard(Hazard::DestroySystem, "replace the stored PATH, by which all programs are found");
    } else {
        run.unknown();
    }
}
