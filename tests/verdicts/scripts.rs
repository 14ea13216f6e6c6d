//! Scripts on disk: only the part that a call's arguments reach is judged, and no script makes a call unreadable.

use serde_json::json;

use crate::sandbox::{BINARY, Sandbox, finish};

fn with_script(text: &str) -> Sandbox {
    let sandbox = Sandbox::with_work();
    sandbox.write("tool.sh", text);
    sandbox
}

#[test]
fn arguments_pick_the_arm() {
    with_script(
        r#"set -euo pipefail
        wipe() { rm -rf notes; }
        main() {
          local step="${1:-verify}"; shift || true
          case "$step" in
            verify|check-*) git log -1 ;;
            all) "$0" verify; "$0" wipe ;;
            again) "$0" verify ;;
            wipe) wipe ;;
            reset) echo first ;&
            fresh) wipe ;;
            *) exit 2 ;;
          esac
        }
        main "$@""#,
    )
    .expect(
        r#"[pass]
        bash tool.sh⏎sh tool.sh verify "$UNKNOWN"⏎./tool.sh check-all⏎./tool.sh again⏎./tool.sh typo⏎source tool.sh verify
        [ask loss.delete]
        bash tool.sh wipe
        ./tool.sh all
        ./tool.sh reset
        bash tool.sh "$(cat step)"
        for step in verify wipe; do bash tool.sh $step; done"#,
    );
}

#[test]
fn arguments_pick_the_branch() {
    for script in [
        r#"if [ "$1" = --wipe ]; then rm -rf notes; fi"#,
        r#"if [[ $# -gt 0 && ( $1 == -* || -z $1 ) ]] && [[ $1 == --w* ]]; then rm -rf notes; else ls; fi"#,
        r#"[ "${1:-}" != --wipe ] && exit 0; rm -rf notes"#,
        r#"if [[ ${1,,} =~ ^--(wipe|clean)$ ]]; then rm -rf notes; fi"#,
        r#"case "${1//-/_}" in __wipe) ;; *) exec ls;; esac; rm -rf notes"#,
        r#"wipe=false; for arg; do test "$arg" = --wipe && wipe=true; done; if $wipe; then rm -rf notes; fi"#,
        r#"while (( $# > 0 )); do case $1 in --wipe) WIPE=1;; --to) shift;; esac; shift; done; [[ -z $WIPE ]] || rm -rf notes"#,
        r#"while getopts 'v-:' o; do case $o in -) mode=$OPTARG;; esac; done; shift $((OPTIND-1)); [ "$mode$1" = wipe ] && rm -rf notes"#,
    ] {
        with_script(script).expect(
            "[pass]\n bash tool.sh\n bash tool.sh --list\n bash tool.sh -v --to x
            [ask loss.delete]\n bash tool.sh --wipe\n bash tool.sh $(cat options)",
        );
    }
}

#[test]
fn a_default_holds_while_nothing_sets_the_variable() {
    let sandbox = with_script(r#"D="${D:-/tmp/sekisho-absent/repo}"; rm -rf "$D""#);
    sandbox.write("guarded.sh", r#": "${D:=notes}"; if [ -n "$WIPE" ]; then rm -rf "$D"; fi"#);
    sandbox.expect(
        "[pass]\n bash tool.sh\n D=notes; bash tool.sh\n bash guarded.sh\n rm -rf \"${OUT:-dist}\"
        [ask loss.delete]\n D=notes bash tool.sh\n WIPE=1 bash guarded.sh\n rm -rf \"${OUT:-notes}\"
        [ask loss.unknown-target]\n set -a; source .env; bash tool.sh\n dotenv -- bash tool.sh\n export $(cat vars); bash tool.sh
        eval \"$(direnv export bash)\"; bash tool.sh\n[ask loss.delete-outside]\n ssh prod 'rm -rf \"${D:-/tmp/x}\"'",
    );
    let mut check = sandbox.program(BINARY);
    let outcome = finish(check.env("D", "hidden-value").args(["check", "bash tool.sh"]), b"");
    assert!(
        outcome.stdout.contains("loss.unknown-target") && !outcome.stdout.contains("hidden-value"),
        "{outcome:?}"
    );
}

#[test]
fn an_environment_file_sets_only_what_it_names() {
    let sandbox =
        with_script(r#"step=$1; source .env; [[ -v D ]] || D=/tmp/x; [ $step = wipe ] && rm -rf "$D""#);
    sandbox.write(".env", "\u{feff}# Keys\r\nexport API_TOKEN='a b' # Mine\r\nPORT=3000\r\n");
    sandbox.expect("[pass]\n bash tool.sh wipe\n[deny secret.print]\n source .env; echo $API_TOKEN");
    sandbox.write(".env", "D=notes\n");
    sandbox.expect("[pass]\n bash tool.sh list\n[ask loss.unknown-target]\n bash tool.sh wipe");
    for text in ["A=1 step=wipe D=notes", "A=1;. more", "source .env.local"] {
        sandbox.write(".env", text);
        sandbox.expect("[ask loss.unknown-target]\n bash tool.sh list");
    }
}

#[test]
fn what_was_not_read_may_change_a_branch() {
    for script in [
        r#"wipe=no; source .env; [ $wipe = yes ] && rm -rf notes"#,
        r#"done=no; trap '[ $done = yes ] || rm -rf notes' EXIT; make || exit; done=yes"#,
        r#"a=0; b=0; while read -r line; do [ $b = 1 ] && rm -rf notes; [ $a = 1 ] && b=1; a=1; done"#,
        r#"f() { wipe=yes; local wipe=no; }; f; [ "$wipe" = yes ] && rm -rf notes"#,
        r#"true > missing/file || rm -rf notes"#,
    ] {
        with_script(script).expect("[ask loss.delete]\n bash tool.sh");
    }
}

#[test]
fn a_script_finds_its_own_folder() {
    let sandbox = Sandbox::with_work();
    sandbox.write("tools/lib.sh", r#"ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)""#);
    sandbox.write("clean.sh", r#"source "$(dirname "$0")/tools/lib.sh"; rm -rf "$ROOT/$1""#);
    sandbox.expect("[pass]\n bash clean.sh docs\n[ask loss.delete]\n bash clean.sh notes");
}

#[test]
fn a_secret_that_the_call_makes_up_in_a_temp_folder_is_none() {
    Sandbox::with_work().expect(
        r#"[pass]
        mkdir -p /tmp/w && cd /tmp/w && echo A=1 > .env⏎echo 'cat "$(pwd)/.env"' > t.sh; bash t.sh
        [deny secret.read]
        mkdir -p w && cd w && echo A=1 > .env⏎cat .env"#,
    );
}

#[test]
fn what_was_found_before_a_limit_counts_and_so_does_the_rest_of_the_call() {
    let deep = "$(".repeat(1_000);
    let endless = "a() { b; b; b; b; }; b() { c; c; c; c; }; c() { for i in {1..200}; do echo {1..200}{1..20}; done; }; a";
    for limit in
        [deep.as_str(), endless, "echo {1..99}{1..99}", "echo 'unclosed", "bash tool.sh; bash tool.sh"]
    {
        let sandbox = with_script(limit);
        sandbox.write("before.sh", format!("rm -rf notes\n{limit}"));
        sandbox.write("after.sh", "bash tool.sh\nrm -rf notes");
        sandbox.expect(
            "[pass]\n source tool.sh; ls\n[deny readonly.unproved] Explore\n bash tool.sh
            [ask loss.delete]\n bash after.sh\n bash tool.sh; bash before.sh",
        );
    }
}

#[test]
fn an_alias_that_calls_itself_is_an_unknown_program() {
    let sandbox = Sandbox::with_work();
    sandbox.write(
        "~/.gitconfig",
        "[alias]\na = b\nb = !git a && git a\nwipe = \"!f() { [ $1 = yes ] && git clean -fd; }; f\"\n",
    );
    sandbox.expect("[pass]\n git a\n git wipe no\n[ask loss.git-clean]\n git wipe yes");
}

#[test]
fn no_script_makes_a_call_unreadable() {
    const RUNS: [&str; 14] = [
        "npm run N",
        "pnpm N",
        "yarn N x",
        "bun run N",
        "deno task N",
        "pnpm -r N",
        "npm run N --workspaces",
        "yarn workspaces foreach -A run N",
        "bun --filter '*' N",
        "bash N.sh \"$@\" x",
        "source N.sh",
        "./N.sh",
        "git N",
        "eval \"$(cat N.sh)\"",
    ];
    const OTHERS: [&str; 9] = [
        "N",
        "x=$x$x$x{1..99}",
        "echo {1..99}{1..99}",
        "echo \"$x$x\"",
        "echo (",
        "trap N EXIT",
        "set -- \"$@\" \"$@\"",
        "cd p/N",
        "PATH=N:$PATH",
    ];
    const AROUND: [&str; 7] =
        ["@", "@", "@ | cat", "y=$(@)", "for i in 1 2 3; do @; done", "N() { @; }", "while :; do @; done"];
    let names = ["a", "b", "c"];
    let mut random = fastrand::Rng::with_seed(10);
    let command = |forms: &[&str], random: &mut fastrand::Rng| {
        let inner = random.choice(forms).unwrap().replace('N', random.choice(names).unwrap());
        random.choice(AROUND).unwrap().replace('N', random.choice(names).unwrap()).replace('@', &inner)
    };
    let any = [&RUNS[..], &OTHERS].concat();
    let sandbox = Sandbox::with_work();
    sandbox.write("pnpm-workspace.yaml", "packages: [p/*]");
    for _ in 0..12 {
        let mut code =
            || (0..random.usize(1..6)).map(|_| command(&any, &mut random)).collect::<Vec<_>>().join("; ");
        for folder in [".", "p/a", "p/b"] {
            let scripts = json!({ "a": code(), "b": code(), "c": code(), "prea": code() });
            sandbox.write(
                &format!("{folder}/package.json"),
                json!({ "workspaces": ["p/*"], "scripts": scripts }).to_string(),
            );
        }
        names.iter().for_each(|name| drop(sandbox.write(&format!("{name}.sh"), code())));
        let aliases: String =
            names.iter().map(|name| format!("{name} = {}\n", json!(format!("!{}", code())))).collect();
        sandbox.write("~/.gitconfig", format!("[alias]\n{aliases}"));
        for _ in 0..2 {
            let call = format!("{}; a; echo \"$x\"; rm -rf ~/Documents", command(&RUNS, &mut random));
            let verdict = sandbox.judge(None, &call);
            assert!(
                !verdict.contains("unreadable") && verdict.contains("loss.delete-outside"),
                "{call}: {verdict}"
            );
        }
    }
}

#[test]
fn a_variable_that_is_set_nowhere_is_empty_where_that_makes_a_catastrophe() {
    let committed = |script: &str| {
        let sandbox = with_script(script);
        sandbox.git("add tool.sh; commit -qm Tool");
        sandbox
    };
    for script in [
        r#"rm -rf "$HOME/$APP_DIR""#,
        r#"target="$HOME/${APP_DIR}"; echo "Removing $target"; rm -rf "$target""#,
        r#"set -u; set +u; rm -rf ~/$APP_DIR/*"#,
        r#"cd $APP_DIR && rm -rf *"#,
        r#"remove() { rm -rf "$1"/*; }; remove "$APP_DIR""#,
    ] {
        let sandbox = committed(script);
        sandbox.expect(
            "[deny catastrophe.delete]\n sh tool.sh\n ./tool.sh\n APP_DIR=.app; sh tool.sh
            [pass]\n APP_DIR=.app sh tool.sh\n export APP_DIR=.app; ./tool.sh\n dotenv -- sh tool.sh",
        );
        assert!(
            sandbox
                .run(&["check", "sh tool.sh"])
                .stdout
                .contains("because a variable in that path is not set")
        );
        let mut check = sandbox.program(BINARY);
        assert_eq!(finish(check.env("APP_DIR", ".app").args(["check", "sh tool.sh"]), b"").code, 0);
    }
    for script in [
        r#"set -euo pipefail; rm -rf "$HOME/$APP_DIR""#,
        "#!/bin/sh -eu\nrm -rf \"$HOME/$APP_DIR\"",
        r#"rm -rf "$HOME/${APP_DIR:?}""#,
        r#"dir=$APP_DIR; : "${dir:?is needed}"; rm -rf "$HOME/$dir""#,
        r#": "${APP_DIR?}"; rm -rf "$HOME/$APP_DIR""#,
        r#"[ -n "$APP_DIR" ] || exit 1; rm -rf "$HOME/$APP_DIR""#,
        r#"rm -rf "$HOME/${APP_DIR:-.app}" "$OUT" "$CACHE/app""#,
        r#"read -r APP_DIR; rm -rf "$HOME/$APP_DIR""#,
    ] {
        committed(script).expect("[pass]\n ./tool.sh");
    }
    committed(r#"rm -rf "$HOME/$APP_DIR""#).expect("[pass]\n bash -eu tool.sh");

    let sandbox = committed("rm -rf ~/.local/state");
    sandbox.files("~/.local/state/sekisho/copies/1/tally");
    sandbox.expect("[deny guard.tamper]\n sh tool.sh");
}
