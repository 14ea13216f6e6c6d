//! Each rule's examples are its tests, and the reference in `docs/rules.md` is made from them.

use std::fmt::Write;

use serde_json::Value;

use crate::sandbox::Sandbox;

fn examples<'a>(rule: &'a Value, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    rule[key].as_array().unwrap().iter().map(|example| example.as_str().unwrap())
}

/// An example may meet other rules too, as a force push is also a push.
#[test]
fn every_example_meets_its_rule_or_passes() {
    let sandbox = Sandbox::with_work().with_large_file();
    let (mut passing, mut wrong) = (String::new(), Vec::new());
    for rule in sandbox.run(&["rules", "--json"]).json().as_array().unwrap() {
        let [id, level, agent] = ["id", "level", "agent"].map(|key| rule[key].as_str().unwrap_or_default());
        for example in examples(rule, "stops") {
            let got = sandbox.judge(rule["agent"].as_str(), example);
            if !got.starts_with(level) || !got.split(' ').any(|met| met == id) {
                wrong.push(format!("{example}: wanted {level} {id}, got {got}"));
            }
        }
        writeln!(passing, "[pass] {agent}\n{}", Vec::from_iter(examples(rule, "passes")).join("\n")).unwrap();
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(passing.lines().count() > 100);
    sandbox.expect(&passing);
}

/// `UPDATE_DOCS=1 cargo test` rewrites it.
#[test]
fn the_reference_is_current() {
    const MARK: &str = "<!-- From here on, `UPDATE_DOCS=1 cargo test` writes this page from the rules. -->\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
    let page = std::fs::read_to_string(path).unwrap();
    let mut fresh = format!("{}{MARK}", page.split_once(MARK).unwrap().0);
    fresh.push_str("\n| Rule | Level | Covers | Stopped | Passes |\n|---|---|---|---|---|\n");
    let rules = Sandbox::new().run(&["rules", "--json"]).json();
    for rule in rules.as_array().unwrap() {
        let [id, level, covers] = ["id", "level", "covers"].map(|key| rule[key].as_str().unwrap());
        let [stopped, passes] = ["stops", "passes"].map(|key| {
            examples(rule, key).next().map(|it| format!("`{}`", it.replace('|', "\\|"))).unwrap_or_default()
        });
        writeln!(fresh, "| `{id}` | {level} | {covers} | {stopped} | {passes} |").unwrap();
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &fresh).unwrap();
    } else {
        assert!(page == fresh, "docs/rules.md is out of date; run `UPDATE_DOCS=1 cargo test`");
    }
}
