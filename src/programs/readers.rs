//! Programs that look at files or filter their input, and the few options with which they write.

use super::Run;
use crate::plumbing::Names;
use crate::programs::old::table::Does::{Changes, Reads};
use crate::programs::old::{Options, Program, program, tool};
use crate::vocabulary::{Change, Filter, Search, Source, Value};

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[
    program("cat", |run| {
        let options = Options::parse(run.args, "");
        let contents = run.read_all(&options.operands);
        run.output = if options.only("u s") { contents } else { Value::mixed([&contents]) };
    }),
    program("head tail tac", |run| {
        run.output = some_lines(&contents(run, &Options::parse(run.args, "n c lines bytes").operands))
    }),
    program("ls", ls),
    program(
        "wc stat du df type whereis whoami id groups uname arch nproc uptime free lsof seq expr bc cal locale tty \
         getconf getent md5 md5sum sha*sum cksum b2sum sum yes lscpu lsblk lspci lsusb lsmod lsb_release sw_vers nm \
         objdump readelf size otool tokei dig nslookup host ping whois netstat locate mdfind mdls vm_stat vmstat w who \
         last eza exa lsd dust diffstat namei findmnt lsattr getfacl compgen apropos whatis tput numfmt factor top \
         pstree uuidgen c++filt shellcheck dirs help",
        |_| {},
    ),
    program("ps pgrep pidof", |run| {
        let by_name = run.name != "ps" || !Options::parse(run.args, "").has("p pid ppid");
        if by_name && !(run.name == "pgrep" && Options::parse(run.args, "P").has("P parent")) {
            run.output = Value::of(Source::Processes);
        }
        if run.name == "ps"
            && run.args.first().is_some_and(|first| !first.text.starts_with('-') && first.text.contains('e'))
        {
            run.output.add_sources(&[Source::Environment]);
        }
    }),
    program(
        "nl od hexdump hd strings rev fold fmt pr expand unexpand column paste join comm look col zcat bzcat xzcat zstdcat gzcat tr envsubst",
        |run| {
            let files = if matches!(run.name, "tr" | "envsubst") {
                Vec::new()
            } else {
                Options::parse(run.args, "").operands
            };
            run.output = excerpt(run, &files);
        },
    ),
    program("less more most bat batcat zless", |run| viewer(run, "o O log-file LOG-FILE pager k lesskey*")),
    program("diff colordiff diff3 sdiff cmp delta difft", |run| {
        viewer(run, "o output diff-program pager");
        let options = Options::parse(run.args, "");
        if options.has("q brief") || (run.name == "cmp" && !options.has("l b verbose print-bytes")) {
            run.output = Value::unknown();
        }
    }),
    program("sort gsort shuf", |run| {
        let options = Options::parse(run.args, "k t o S T key field-separator output");
        run.output = some_lines(&contents(run, &options.operands));
        run.unknown_unless(!options.has("co* o?* ou*"));
        to_file(run, options.value("o output"));
    }),
    program("uniq xxd", |run| {
        let options =
            Options::parse(run.args, if run.name == "uniq" { "f s w" } else { "- c cols g l len s o n" });
        run.output = some_lines(&contents(run, &options.operands[..options.operands.len().min(1)]));
        if run.name == "xxd" && options.has("r*") {
            run.output.add_sources(&[Source::Decoded]);
        }
        to_file(run, options.operands.get(1));
    }),
    program("cut", |run| {
        let options = Options::parse(run.args, "d f c b delimiter fields");
        let given = |names, wanted| options.value(names).is_some_and(|value| value.text == wanted);
        let text = excerpt(run, &options.operands);
        if !(given("d delimiter", "=") && given("f fields", "1") && !options.has("complement")) {
            run.output = text;
        }
    }),
    program("base64 base32 basenc iconv uudecode", |run| {
        let options = Options::parse(run.args, "o w f t output");
        run.output = excerpt(run, &options.operands);
        if options.has("d D decode") {
            run.output.add_sources(&[Source::Decoded]);
        }
        run.unknown_unless(run.name != "uudecode" && !options.has("ou ou?* outp outpu"));
        to_file(run, options.value("o output"));
    }),
    program("jq gojq jaq yq xq", query),
    program("xmllint", |run| viewer(run, "o output shell")),
    program("pbcopy xclip xsel wl-copy", |run| {
        let copied = contents(run, &Options::parse(run.args, "- selection").operands);
        run.send(&copied);
    }),
    tool("file", "", &[("-C|--compile", Changes), ("", Reads)]),
    tool("tree", "L I P", &[("-o|-R", Changes), ("", Reads)]),
    tool(
        "cloc scc",
        "",
        &[
            (
                "-o|--out*|--report-file|--sql*|--strip*|--found|--ignored|--counted|--categorized|--write*|--extract-with|--format-multi",
                Changes,
            ),
            ("", Reads),
        ],
    ),
    tool("man", "", &[("-P|-H|-C|--pager|--html|--config-file", Changes), ("", Reads)]),
    tool("ss", "", &[("-K|-D|--kill|--diag", Changes), ("", Reads)]),
    tool("hash", "", &[("-p", Changes), ("", Reads)]),
    tool(
        "nvidia-smi",
        "- i",
        &[("-f|--filename", Changes), ("-L|-q|--query*|--list*", Reads), ("$ !-*", Reads)],
    ),
];

/// The named files, and the input too: an option's value is easily taken for a file.
pub fn contents(run: &mut Run, files: &[Value]) -> Value {
    let mut all = run.read_all(files);
    if !files.is_empty() {
        all.add_sources(&run.input.sources);
    }
    all
}

/// Something made from those contents.
pub fn excerpt(run: &mut Run, files: &[Value]) -> Value {
    Value::mixed([&contents(run, files)])
}

/// Some of a value's lines, so that a list of files is still one.
pub fn some_lines(value: &Value) -> Value {
    let mut lines = Value::mixed([value]);
    lines.add_sources(
        &value
            .sources
            .iter()
            .filter(|source| matches!(source, Source::Names(_)))
            .cloned()
            .collect::<Vec<_>>(),
    );
    lines
}

pub fn to_file(run: &mut Run, file: Option<&Value>) {
    if let Some(file) = file.filter(|file| file.text != "-") {
        let output = std::mem::take(&mut run.output);
        run.write(file, Change::Replace(output));
    }
}

fn viewer(run: &mut Run, writing: &str) {
    let options = Options::parse(run.args, "");
    run.unknown_unless(
        !options.has(writing) && !options.operands.iter().any(|operand| operand.text.starts_with('+')),
    );
    run.output = excerpt(run, &options.operands);
}

fn ls(run: &mut Run) {
    let options = Options::parse(run.args, "I w ignore");
    if options.has("l R") {
        return;
    }
    let here = [Value::from(".")];
    for operand in if options.operands.is_empty() { &here } else { options.operands.as_slice() } {
        let visible = Filter::Not(Box::new(Filter::Name(".*".into())));
        let filter =
            if options.has("a A") { Filter::Maybe } else { Filter::All(vec![visible, Filter::Maybe]) };
        // The names in another folder are printed without it, and so mean nothing here.
        let names = match operand {
            _ if operand.is_glob || options.has("d") => run.target(operand),
            _ if operand.text == "." => {
                run.target(operand).searched(Search { depths: 1..=1, ..Search::new(".", filter) })
            }
            _ => continue,
        };
        run.output.add_sources(&[Source::Names(names)]);
    }
}

fn query(run: &mut Run) {
    // These options take a name and then a value, or a file.
    let (mut args, mut files, mut rest) = (Vec::new(), Vec::new(), run.args.iter());
    while let Some(arg) = rest.next() {
        match arg.text.as_str() {
            "--arg" | "--argjson" => _ = rest.nth(1),
            "--rawfile" | "--slurpfile" => files.extend(rest.nth(1).cloned()),
            _ => args.push(arg.clone()),
        }
    }
    let options = Options::parse(&args, "o I p indent output-format");
    let skipped = usize::from(run.name == "yq" && Names("e eval ea eval-all").has(options.word(0)));
    let filter = options.word(skipped).trim();
    // yq takes a lone file for its input.
    let is_filter = run.name != "yq" || options.operands.len() > skipped + 1 || filter.starts_with('.');
    files.extend_from_slice(options.from(skipped + usize::from(is_filter)));
    let text = excerpt(run, &files);
    if !Names("keys keys[] keys_unsorted length type empty has(*) *|keys *|length")
        .has(&filter.replace(' ', ""))
    {
        run.output = text;
    }
    if Names("env $ENV").has(filter) {
        run.output.add_sources(&[Source::Environment]);
    }
    if run.name != "jq" {
        run.unknown_unless(!options.has("s split-exp*"));
        if options.has("i inplace in-place") {
            options.from(skipped + 1).iter().for_each(|file| run.edit(file));
            run.output = Value::default();
        }
    }
}
