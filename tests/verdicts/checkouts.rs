//! A host that was started in a folder of repositories, and checkouts that Jujutsu shares with git.

use crate::sandbox::{Sandbox, bash};

const STRICT: &str = r#"
rules = { "outward.push" = "deny", "outward.sudo" = "pass" }
paths = { secret = ["config/licence.txt"], disposable = ["notes/"] }
agents.tester = { profile = "read-only" }

[[rule]]
id = "no-deploy"
command = "make deploy *"
level = "deny"

[[rule]]
id = "migrations"
path = "db/migrations/"
access = "write"
level = "ask"
"#;

fn two_repositories() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git("init -q shop; init -q blog");
    sandbox.files("shop/config/licence.txt shop/notes/plan.md blog/config/licence.txt");
    sandbox.write("shop/.sekisho.toml", STRICT);
    sandbox
}

#[test]
fn what_a_checkouts_policy_tightens_holds_for_the_steps_that_act_in_it() {
    two_repositories().expect(
        "[deny no-deploy]
        cd shop && make deploy
        make -C shop/notes deploy
        [deny outward.push]
        git -C shop push
        [deny secret.read]
        cat shop/config/licence.txt
        [ask migrations]
        Write(shop/db/migrations/2.sql)
        [deny readonly.write] tester
        touch shop/a
        [pass] tester
        touch blog/a
        [pass]
        ls shop && cat shop/notes/plan.md && cd blog && make deploy
        cat blog/config/licence.txt
        Write(blog/db/migrations/2.sql)
        [ask outward.push]
        git -C blog push
        [ask outward.sudo]
        cd shop && sudo ls
        [ask loss.delete]
        rm -rf shop/notes",
    );
}

#[test]
fn a_mistake_in_a_checkouts_policy_is_told_and_concerns_only_that_checkout() {
    let sandbox = two_repositories();
    sandbox.write("shop/.sekisho.toml", format!("on_pas = 1\n{STRICT}"));
    sandbox.expect("[deny no-deploy]\n cd shop && make deploy\n[ask unreadable.policy]\n touch shop/a\n[pass]\n touch blog/a");
}

#[test]
fn the_store_of_jj_is_no_work_but_its_removal_asks() {
    let sandbox = Sandbox::with_work();
    sandbox.write(".jj/.gitignore", "/*\n");
    sandbox.files(".jj/repo/op_heads/heads/ab12 .jj/repo/store/type .jj/working_copy/checkout");
    let mut call = bash(None, "jj new");
    assert_eq!(sandbox.attended(&call), "pass");
    std::fs::remove_file(sandbox.path(".jj/repo/op_heads/heads/ab12")).unwrap();
    sandbox.write(".jj/working_copy/checkout", "changed");
    sandbox.write("README.md", "changed");
    call["hook_event_name"] = "PostToolUse".into();
    assert_eq!(sandbox.hook(&[], &call).stdout, "");
    let history = sandbox.run(&["history", "--json"]).stdout;
    assert!(history.contains("README.md") && !history.contains(".jj"), "{history}");
    sandbox.expect(
        "[ask loss.delete]\n rm -rf .jj\n rm -rf .jj/repo\n[ask loss.git-clean]\n git clean -fdx .jj",
    );
}
