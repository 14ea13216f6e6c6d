//! Makefiles and justfiles. `notes` is untracked work, and `dist` is output.

use crate::sandbox::{BINARY, Sandbox, finish};

fn with_file(name: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::with_work();
    sandbox.write(name, text);
    sandbox
}

fn with_committed_file(name: &str, text: &str) -> Sandbox {
    let sandbox = with_file(name, text);
    sandbox.git(&format!("add {name}; commit -qm Tasks {name}"));
    sandbox
}

#[test]
fn a_file_that_the_call_writes_is_read() {
    with_committed_file("tasks.mk", "push:\n\tgit push\n").expect(
        r"[ask loss.delete]
        printf 'a:\n\trm -rf notes\n' > Makefile && make
        printf 'a:\n\trm -rf notes\n' | make -f -
        printf 'a:\n\trm -rf notes\n' >> tasks.mk; make -f tasks.mk a
        make -f tasks.mk --eval 'a: ; rm -rf notes' a
        printf 'a:\n  rm -rf notes\n' > justfile && cd src && just
        [pass]
        printf 'a:\n\trm -rf dist\nb:\n\trm -rf notes\n' > Makefile && make
        printf 'a:\n\trm -rf notes\n' >> tasks.mk; make -f tasks.mk push
        make missing; just missing",
    );
}

#[test]
fn make_finds_its_file_and_its_goal() {
    let sandbox = with_file(
        "Makefile",
        "\u{feff}.PHONY: a\r\n%.o: %.c\r\n\trm -rf notes\r\na: b\r\nb:\r\n\ttrue\r\nc:\r\n\trm -rf notes\r\n",
    );
    sandbox.write("docs/GNUmakefile", "include ../rules/*.mk\n.DEFAULT_GOAL := wipe\n");
    sandbox.write("docs/Makefile", "all:\n");
    sandbox.write("rules/a.mk", "first:\nwipe:\n\t-@rm -rf \\\n\t  ../notes\n");
    sandbox.expect(
        "[pass]\n make\n make -j 4\n make -C docs first\n make -C docs -f Makefile\n make x.o\n cd src && make c
        ssh host make c\n make \"$GOAL\"\n[ask loss.delete]\n make a c\n make -C docs\n cd docs && make -sj8\n gmake -f Makefile c",
    );
}

#[test]
fn a_dry_run_runs_only_what_make_runs_anyway() {
    let sandbox = with_file(
        "Makefile",
        "a:\n\trm -rf notes\nforced:\n\t+rm -rf notes\ninner:\n\t$(MAKE) a\nshell:\n\techo $(shell rm -rf notes)\n",
    );
    sandbox.write("justfile", "x := `rm -rf notes`\na:\n  true\n");
    sandbox.expect(
        "[pass]\n make -n\n make --dry-run a\n make -n inner\n MAKEFLAGS=n make\n just -n\n just --dry-run a\n just --list
        [ask loss.delete]\n make -n forced\n make inner\n make -n shell\n just",
    );
}

#[test]
fn a_file_that_is_up_to_date_is_not_made_again() {
    with_file("Makefile", "run: .env\n\ttrue\n.env:\n\tcp .env.example .env\n")
        .expect("[pass]\n make run\n[ask loss.overwrite]\n make -B run");
}

#[test]
fn a_command_relies_on_those_before_it() {
    with_file(
        "Makefile",
        "saved:\n\tcp -r notes ../saved\n\trm -rf notes\ncareless:\n\t-cp -r notes ../saved\n\trm -rf notes\n\
        apart:\n\tcd dist\n\trm -rf notes\nfresh:\n\tmkdir -p out\n\tcd out; rm -rf *\n",
    )
    .expect(
        "[pass]\n make saved\n make fresh\n[ask loss.delete]\n make careless\n make -i saved\n make apart",
    );
    with_file("Makefile", ".ONESHELL:\na:\n\t@cd dist\n\trm -rf notes\n").expect("[pass]\n make");
}

#[test]
fn what_cannot_be_worked_out_is_unknown() {
    with_file(
        "Makefile",
        "-include .env\nTOOL := $(shell which tool)\nOBJECTS := $(patsubst %.c,%.o,$(shell ls))\n\
        build:\n\t$(TOOL) build\n\t$(CC) $(CFLAGS) -o app\n\trm -rf $(OBJECTS) $(shell find . -name __pycache__)\n\
        broken:\n\techo 'a\nsystem:\nifeq ($(shell uname),Plan9)\n\trm -rf notes\nendif\n\
        somewhere:\n\trm -rf $(FROM_ENV)/*\n",
    )
    .expect("[pass]\n make\n make broken\n[ask loss.delete]\n make system\n[ask loss.unknown-target]\n make somewhere");
}

#[test]
fn a_limit_makes_an_unknown_program() {
    let doubling = String::from_iter((1..40).map(|n| format!("V{n} = $(V{0}) $(V{0})\n", n - 1)));
    let chain = String::from_iter((0..5_000).map(|n| format!("t{n}: t{}\n", n + 1)));
    for makefile in [
        format!("V0 = x\n{doubling}a:\n\techo $(V39)\n"),
        chain,
        "A = $(A)\na:\n\techo $(A)\n".into(),
        "include Makefile\n".into(),
        "a:\n\t$(MAKE) a\n\t$(MAKE) -s a\n".into(),
        format!("a:\n\techo {}", "$(".repeat(50_000)),
        "a:: b\n\t$(A)\n".repeat(20_000),
        format!("A := {}", String::from_iter((0..10_000).map(|n| format!("$(shell true $(V{n}))")))),
        "ifdef A\n".repeat(20_000),
    ] {
        with_file("Makefile", &makefile).expect("[pass]\n make\n[ask loss.delete]\n make; rm -rf notes");
    }
    for justfile in [
        "a := a\nb:\n  echo {{a}}\n".into(),
        "a x='': (a x + 'y') (a x + 'z')\n".into(),
        "import 'justfile'\nmod a 'justfile'\nb: a::b\n".into(),
        format!("a := {}", "(".repeat(50_000)),
    ] {
        with_file("justfile", &justfile).expect("[pass]\n just\n[ask loss.delete]\n just; rm -rf notes");
    }
}

const COMMITTED: &str = "NAME = notes\nOUT ?= $(NAME)\nifdef SAFE\nOUT = dist\nendif\n\
    clean:\n\trm -rf $(CURDIR)/$(OUT)\npush:\n\tgit push\ninner:\n\t$(MAKE) clean\nown:\n\t$(MAKE) clean OUT=notes\n\
    remove-%:\n\trm -rf $*\nhome:\n\trm -rf $(HOME)/$(APP)\n";

#[test]
fn a_committed_recipe_is_quiet_except_in_what_its_caller_directs() {
    with_committed_file("Makefile", COMMITTED).expect(
        "[pass]\n make clean\n make push\n make inner\n make own\n make clean OUT=dist\n make clean OTHER=notes
        [ask loss.delete]\n make clean OUT=notes\n OUT=notes make clean\n make clean NAME=notes\n make inner OUT=notes
        make remove-notes\n[deny catastrophe.delete]\n make home\n[deny readonly.unproved] Explore\n make -n",
    );
}

#[test]
fn an_edit_makes_only_the_recipes_new_that_it_bears_on() {
    let sandbox = with_committed_file("Makefile", COMMITTED);
    for (old, new, clean, push) in [
        ("git push", "git push -q", "pass", "ask outward.push"),
        ("push:", "# Ships it.\nUNUSED = 1\npush: own", "pass", "pass"),
        ("\n", "\r\n", "pass", "pass"),
        ("NAME = notes", "NAME = notes/", "ask loss.delete", "pass"),
        ("ifdef SAFE", "ifdef OTHER", "ask loss.delete", "pass"),
        ("OUT = dist\n", "", "ask loss.delete", "pass"),
        ("clean:", "clean: OUT = ./notes\nclean:", "ask loss.delete", "pass"),
    ] {
        sandbox.write("Makefile", COMMITTED.replace(old, new));
        sandbox.expect(&format!("[{clean}]\n make clean\n[{push}]\n make push"));
    }
}

#[test]
fn a_changed_variable_in_an_included_file_counts() {
    let sandbox = with_committed_file(
        "Makefile",
        "OUT = dist\n-include local.mk\nclean:\n\trm -rf $(OUT)\n\tgit push\n",
    );
    sandbox.write("local.mk", "OUT = notes\n");
    sandbox.expect("[ask loss.delete]\n make");
}

#[test]
fn a_makefile_that_git_cannot_vouch_for_may_clean_its_own_project() {
    const ORDINARY: &str = "all:\n\tpip install -r requirements.txt\nclean:\n\trm -rf notes ../notes/*.md\n";
    let ignored = with_file("build/Makefile", ORDINARY);
    ignored.write("out/Makefile", format!("# CMAKE generated file: DO NOT EDIT!\n{ORDINARY}"));
    ignored
        .write("Makefile", format!("# Makefile.in generated by automake 1.16 from Makefile.am.\n{ORDINARY}"));
    ignored.expect("[pass]\n make -C build all clean\n make -C out all clean\n make all clean");

    let outside_git = Sandbox::new();
    outside_git.write("notes/plan.md", "Plan");
    outside_git
        .write("Makefile", "all:\n\tsudo true\nclean:\n\trm -rf notes *.pdf\nwide:\n\trm -rf ~/Documents\n");
    outside_git.expect(
        r"[pass]
        make all clean
        [ask loss.delete-outside]
        make wide
        [ask loss.delete]
        printf 'a:\n\trm -rf notes\n' > Makefile; make",
    );
}

/// Each recipe echoes one line, so `make -n` prints the commands that the guard should find.
#[test]
fn expansion_agrees_with_real_make() {
    let sandbox = with_file("Makefile", include_str!("expansion.mk"));
    for arguments in ["", "all LATE=caller FORCED=caller", "second src/app.out", "-B README.md"] {
        let real = finish(sandbox.program("make").arg("-n").args(arguments.split_whitespace()), b"");
        assert_eq!((real.code, real.stderr.as_str()), (0, ""));
        let steps = finish(sandbox.program(BINARY).args(["check", &format!("make {arguments}")]), b"").stdout;
        let echoed = |text: &str| {
            let lines = text.lines().filter_map(|line| Some(line.split_once("echo [")?.1.split_once(']')?.0));
            Vec::from_iter(lines.map(|line| Vec::from_iter(line.split_whitespace()).join(" ")))
        };
        assert!(!echoed(&real.stdout).is_empty());
        assert_eq!(echoed(&steps), echoed(&real.stdout), "make {arguments}");
    }
}

const JUSTFILE: &str = r#"
set positional-arguments
import 'more.just'
mod docs
alias r := remove
name := "no" + 'tes'
out := if env("SAFE", "") == "" { justfile_directory() / name } else { "dist" }
export EXPORTED := name

# Builds it.
[group('dev')]
build mode="debug": (remove "dist")
    -@echo {{{{literal}} {{ mode }}

clean:
    rm -rf \
        {{out}}

@remove first *rest:
    rm -rf {{first}} {{rest}}

after: build && clean

by-position folder:
    rm -rf "$1"

by-environment:
    rm -rf $EXPORTED

script:
    #!/usr/bin/env bash
    cd dist
    rm -rf notes

python:
    #!/usr/bin/env python3
    import shutil
    shutil.rmtree("{{name}}")

[no-cd]
here:
    rm -rf notes

[windows]
system:
    rm -rf notes

[unix]
system:
    true
"#;

fn with_justfiles() -> Sandbox {
    let sandbox = with_file("justfile", JUSTFILE);
    sandbox.write("more.just", "\u{feff}imported:\r\n\trm -rf {{name}}\r\n");
    sandbox.write("docs/mod.just", "wipe:\n  rm -rf ../notes\n");
    sandbox
}

#[test]
fn a_new_justfile_is_followed() {
    with_justfiles().expect(
        "[pass]\n just\n just build clean\n just remove dist\n just remove\n just script\n just system\n SAFE=1 just clean
        just name=dist clean\n just --set out dist clean\n cd src && just here\n just --no-deps after\n just --show clean
        just -f justfile -d src remove notes\n just by-position dist
        [ask loss.delete]\n just clean\n just build release clean\n just r dist notes\n just after\n just by-position notes
        just by-environment\n just python\n just here\n just imported\n just docs wipe\n just docs::wipe
        cd src && just clean\n just src/clean\n cd / && just --justfile ~/project/justfile clean",
    );
}

#[test]
fn a_committed_justfile_is_quiet_except_in_what_is_new_or_the_callers() {
    let sandbox = with_justfiles();
    sandbox.git("add justfile more.just docs; commit -qm Tasks");
    sandbox.expect(
        "[pass]\n just clean\n just after\n just imported\n just docs wipe\n just python
        [ask loss.delete]\n just remove notes\n just name=notes clean\n just by-position notes",
    );
    sandbox.write("justfile", JUSTFILE.replace("(remove \"dist\")", "(remove \"notes\")"));
    sandbox.expect("[pass]\n just clean\n[ask loss.delete]\n just build");
    sandbox.write("justfile", JUSTFILE.replace("\"no\" + 'tes'", "'notes'"));
    sandbox
        .expect("[pass]\n just here\n[ask loss.delete]\n just clean\n just imported\n just by-environment");
}
