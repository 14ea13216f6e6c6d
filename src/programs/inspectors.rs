//! Tools that report on code, documents and the machine, and the forms in which they only do that.

use super::Run;
use super::options::{Means, Opt, optional, switch, valued};
use super::readers::{SHOWS, show_operands};
use super::system::DISCONNECTS;
use super::table::Condition::{With, WithValue, Without};
use super::table::Does::{Changes, Reads, ReadsAsListed, Risks, Then, Wraps};
use super::table::{INSTALLS, PUBLISHES, Program, bare, gnu, go, on, program};
use super::wrappers::ALSO_RUNS;
use crate::plumbing::Names;
use crate::vocabulary::{Hazard, Listing, Source, Value};

const NOTHING: &str = "nothing";
const OUTPUT: Opt = valued("-o --output").means(Means::Output);
const BY_ID: Opt = valued("-p --pid --ppid");
/// With this, the `ps` of macOS shows the environment of each process.
const ENVIRONMENTS: Opt = switch("-E");
/// cloc runs the value as a command, unless it is the name of a system that it knows.
const FILE_LISTER: Opt = valued("--vcs");

/// Switches with which a tool does more than read.
const fn acting(spellings: &'static str) -> Opt {
    optional(spellings).means(Means::Change)
}

pub const PROGRAMS: &[Program] = &[
    // No argument makes one of these change anything.
    bare(
        "wc stat du df type whence where whereis whoami id groups uname nproc uptime free lsof seq expr bc cal locale \
        tty getconf getent md5 md5sum sha*sum cksum b2sum sum yes lscpu lsblk lspci lsusb lsmod lsb_release sw_vers \
        objdump readelf size otool tokei dig nslookup host ping whois netstat locate mdfind mdls vm_stat vmstat w who \
        last eza exa lsd dust namei findmnt lsattr getfacl apropos whatis tput numfmt factor top pstree uuidgen c++filt \
        shellcheck dirs help javap pdfinfo pdffonts soxi yamllint system_profiler ioreg lsmem lsns ipcs traceroute \
        addr2line gocyclo",
        "a",
        NOTHING,
    )
    .does(Reads),
    gnu("nm", "-C a", NOTHING).takes(&[acting("--plugin")]).does(Reads),
    program("ps", "-p 1", NOTHING).takes(&[BY_ID, ENVIRONMENTS, valued("-o -u -C"), switch("-a -A -e -f -w -x")]).does(Then(|run, options| {
        processes(run, options.has(BY_ID));
        if options.has(ENVIRONMENTS) || (options.before_operands == 0 && options.word(0).contains(['e', 'E'])) {
            run.output.add_sources(&[Source::Environment]);
        }
    })),
    program("compgen", "-c", NOTHING).takes(&[valued("-C").means(Means::Code), acting("-F -W")]).does(Reads),
    program("hash rehash", "-r", NOTHING).takes(&[acting("-p")]).does(Then(|run, options| {
        run.unknown_unless(!options.operands.iter().any(|operand| operand.text.contains('=')));
    })),
    gnu("man", "-w a", NOTHING).takes(&[acting("-P -H -C -c -u -X --pager --html --config-file --catman --update")]).does(Reads),
    gnu("ss", "-tlnp", NOTHING).takes(&[acting("-K -D --kill --diag"), switch("-a -l -n -p -t -u")]).does(Reads),
    go("nvidia-smi", "-q -i 0", NOTHING)
        .takes(&[valued("-i -d -l -id -display -format"), optional("-L -q -x -query* -list-gpus")])
        .rows(&[on("$", ReadsAsListed)]),
    go("ip", "-br a", NOTHING)
        .takes(&[valued("-f -n -family -netns"), switch("-4 -6 -br -brief -c -color -d -details -j -json -o -p -s -stats")])
        .rows(&[
            on("netns exec *", ALSO_RUNS),
            on("* $", ReadsAsListed),
            on("* show|sh|list|ls|get", ReadsAsListed),
            on("a|addr|r|route s", ReadsAsListed),
            on("l|link s|set * down", DISCONNECTS),
            on("l|link s|set dev * down", DISCONNECTS),
            on("l|link s|set down", DISCONNECTS),
            on("l|link d|del|delete", DISCONNECTS),
            on("r|ro|route flush cache", Changes),
            on("a|addr|address|r|ro|route f|flush|d|del|delete", DISCONNECTS),
        ]),
    gnu("cloc", "--by-file a", NOTHING)
        .takes(&[
            optional("--exclude* --include* --match* --not-match* --by-* --git --diff --fullpath --timeout"),
            switch("--csv --json --md --xml --yaml --quiet --hide-rate"),
        ])
        .rows(&[on("", ReadsAsListed).when(&[WithValue(FILE_LISTER, "git svn auto")]), on("", Changes).when(&[With(FILE_LISTER)])])
        .does(ReadsAsListed),
    program("scc diffstat dwarfdump hadolint", "-o b a", "write b").takes(&[OUTPUT, acting("--format-multi --report -e")]).does(Reads),
    go("ffprobe", "-o b a", "write b").takes(&[valued("-o").means(Means::Output), acting("-report")]).does(Reads),
    go("identify", "-verbose a", NOTHING).takes(&[acting("-write")]).does(Reads),
    go("mediainfo", "--LogFile=b a", "write b").takes(&[optional("-LogFile -logfile").means(Means::Output)]).does(Reads),
    go("dumpbin", "-headers a", NOTHING).does(Then(|run, _| {
        run.unknown_unless(!run.args.iter().any(|arg| Names("/out:* -out:*").has(&arg.text.to_lowercase())));
    })),
    program("pkg-config pkgconf", "--libs a", NOTHING).does(Reads),
    go("actionlint", "-color", NOTHING).takes(&[acting("-init-config -shellcheck -pyflakes")]).does(Reads),
    program("markdownlint stylelint", "-o b a", "write b").takes(&[OUTPUT, acting("--fix -f --rules -r")]).does(Reads),
    program("shfmt", "-i 2 -d a", NOTHING).takes(&[acting("-w --write"), valued("-i -ln")]).does(Reads),
    go("clang-format", "-n a", NOTHING).takes(&[acting("-i")]).does(Reads),
    gnu("csvstat csvlook csvcut csvgrep csvjson csvsort in2csv", "-d , a", SHOWS)
        .takes(&[valued("-c -d -f -m -r"), acting("--write-sheets")])
        .does(Then(show_operands)),
    program("glow", "-w 80 a", SHOWS).takes(&[valued("-s -w")]).does(Then(|run, options| {
        run.unknown_unless(options.word(0) != "config");
        show_operands(run, options);
    })),
    program("pygmentize", "-l sh a", SHOWS).takes(&[OUTPUT, valued("-f -l -O"), acting("-x")]).does(Then(show_operands)),
    program("xsv qsv", "count a -o b", "write b")
        .takes(&[OUTPUT])
        .rows(&[on("headers|count|stats|slice|select|search|table|frequency", Reads)]),
    program("ast-grep", "-p a src", NOTHING)
        .takes(&[acting("-U -i --update-all --interactive"), valued("-c -l -r --config --lang --rewrite")])
        .rows(&[on("run|scan", Reads), on("", Reads).when(&[With(valued("-p --pattern"))])]),
    program("ctags", "-x a", NOTHING)
        .takes(&[valued("-f -o").means(Means::Output)])
        .rows(&[on("", Reads).when(&[With(optional("-x --list-*"))])]),
    go("pdftotext", "-f 1 a -", NOTHING)
        .takes(&[valued("-f -l -r -x -y -W -H -enc -eol -opw -upw"), switch("-layout -raw -q -nopgbrk")])
        .rows(&[on("* - $", Reads)]),
    program("xattr", "-l a", NOTHING).takes(&[switch("-l -p -r -s -v -x")]).does(ReadsAsListed),
    bare("jar", "tf a", NOTHING).rows(&[on("tf|tvf|-tf|-tvf|-t|--list", Reads)]),
    go("plutil", "-p a", NOTHING).rows(&[on("", ReadsAsListed).when(&[With(switch("-p -lint"))])]),
    program("xcode-select", "-p", NOTHING).rows(&[on("$", ReadsAsListed).when(&[With(switch("-p -v --print-path --version"))])]),
    go("xcodebuild", "-list -project a", NOTHING)
        .takes(&[valued("-project -workspace -scheme -target -configuration -sdk -destination"), switch("-json")])
        .rows(&[on("$", ReadsAsListed).when(&[With(switch("-list -version -showsdks -showBuildSettings -showdestinations"))])]),
    go("xcrun", "--sdk a rm -f b", "delete b")
        .takes(&[valued("-sdk -toolchain"), FIND_TOOL, switch("-l -log -n -r -run -v -verbose")])
        .does(Wraps(|run, options| {
            if !options.has(FIND_TOOL) {
                run.runs(&options.operands);
            }
        })),
    program("simctl", "erase all", "DestroyVolume")
        .rows(&[on("list", Reads), on("erase|delete all", Risks(Hazard::DestroyVolume, "wipe every simulator"))]),
    program("kustomize", "build -o b a", "write b").takes(&[OUTPUT, acting("--enable-*")]).rows(&[on("build|version", Reads)]),
    program("flutter dart", "pub publish", "Publish")
        .rows(&[
            on("pub publish", PUBLISHES).when(&[Without(switch("-n"))]),
            on("pub global activate|deactivate", INSTALLS),
            on("pub deps", Reads),
            on("devices", Reads),
        ]),
    program("pod", "trunk push", "Publish")
        .rows(&[on("trunk push|delete|deprecate|add-owner|remove-owner", PUBLISHES), on("list|search|env", Reads)]),
];

const FIND_TOOL: Opt = switch("-f -find -show-sdk-*");

fn processes(run: &mut Run, are_picked_by_id: bool) {
    if !are_picked_by_id {
        run.output = Value::of(Source::Processes(Listing::All));
    }
}
