//! Tools that report on code, documents and the machine, and the forms in which they only do that.

use crate::plumbing::Names;
use crate::programs::old::table::Does::{Changes, Reads, Risks};
use crate::programs::old::{Options, Program, program, tool};
use crate::vocabulary::Hazard;

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program(
        "javap pdfinfo pdffonts identify mediainfo ffprobe soxi pkg-config pkgconf yamllint hadolint actionlint \
        system_profiler ioreg lsmem lsns ipcs traceroute dwarfdump addr2line dumpbin gocyclo",
        |run| {
            run.unknown_unless(
                !Options::parse(run.args, "-").has("o output* log* report write shellcheck pyflakes"),
            )
        },
    ),
    program("csvstat csvlook csvcut csvgrep csvjson csvsort in2csv gron glow pygmentize", |run| {
        let options = Options::parse(run.args, "c d m r n l f");
        run.unknown_unless(!options.has("o x write-sheets"));
        run.output = super::readers::excerpt(run, &options.operands);
    }),
    tool("xsv qsv", "", &[("headers|count|stats|slice|select|search|table|frequency !-o|--output", Reads)]),
    tool(
        "ast-grep",
        "p l r pattern lang rewrite",
        &[("-U|-i|--update-all|--interactive", Changes), ("run|scan", Reads), ("-p|--pattern", Reads)],
    ),
    tool("ctags", "f o", &[("-x|--list*", Reads)]),
    tool(
        "markdownlint stylelint shfmt clang-format",
        "",
        &[("--fix|-f|-w|-i|-o|--write|--output*|--cache", Changes), ("", Reads)],
    ),
    program("pdftotext", |run| {
        run.unknown_unless(run.args.len() > 1 && run.args.last().is_some_and(|to| to.text == "-"))
    }),
    program("jar", |run| {
        run.unknown_unless(
            run.args.first().is_some_and(|mode| Names("tf tvf -tf -tvf --list").has(&mode.text)),
        )
    }),
    tool("plutil", "-", &[("-p|--lint", Reads)]),
    tool("xcode-select", "", &[("-p|-v|--print-path", Reads)]),
    tool(
        "xcodebuild",
        "- project workspace scheme",
        &[("$ --list|--version|--showsdks|--showBuildSettings", Reads)],
    ),
    tool(
        "xcrun",
        "sdk",
        &[
            ("simctl list", Reads),
            ("$ --show-sdk*", Reads),
            ("-f|--find", Reads),
            ("simctl erase|delete all", Risks(Hazard::DestroyVolume, "wipe every simulator")),
        ],
    ),
    tool("kustomize", "", &[("build|version !-o|--output|--enable*", Reads)]),
    tool("ip", "", &[("* $", Reads), ("* show|list|get", Reads)]),
    tool(
        "flutter dart",
        "",
        &[("pub publish", crate::programs::old::table::PUBLISHES), ("pub deps", Reads), ("devices", Reads)],
    ),
    tool("pod", "", &[("trunk push", crate::programs::old::table::PUBLISHES), ("list|search|env", Reads)]),
];
