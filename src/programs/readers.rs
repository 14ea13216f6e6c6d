//! Programs that look at files or filter their input, and the few options with which they write.

use super::Run;
use super::options::{Means, Opt, Options, optional, pair, switch, valued};
use super::table::Does::{Reads, Then};
use super::table::{Program, gnu, go, program};
use crate::plumbing::Names;
use crate::vocabulary::{Change, Filter, Search, Source, Value};

pub const SHOWS: &str = "read a; show what is in a";
const OUTPUT: Opt = valued("-o --output");
const UNCHANGED: Opt = switch("-u -s");
const BRIEF: Opt = switch("-q --brief");
const AGAINST: Opt = valued("--from-file --to-file");
const BYTES: Opt = switch("-l -b --verbose --print-bytes");
const REVERT: Opt = switch("-r -revert -rp");
const DECODE: Opt = switch("-d -D --decode");
const DELIMITER: Opt = valued("-d --delimiter");
const FIELDS: Opt = valued("-f --fields");
const COMPLEMENT: Opt = switch("--complement");
const DETAILS: Opt = switch("-l -R --recursive");
const HIDDEN: Opt = switch("-a -A --all --almost-all");
const ITSELF: Opt = switch("-d --directory");
const NAMED_FILE: Opt = pair("--rawfile --slurpfile");
const FILTER_FILE: Opt = valued("-f --from-file --expression");
const IN_PLACE: Opt = switch("-i --inplace --in-place");
const NAMED_VALUE: Opt = pair("--arg --argjson");
const JQ_SWITCHES: Opt = switch(
    "-a -c -C -e -j -M -n -r -R -S --compact-output --exit-status --null-input --raw-output --raw-input --sort-keys --slurp --tab",
);

pub const PROGRAMS: &[Program] = &[
    gnu("cat gcat", "-n a", SHOWS).takes(&[UNCHANGED, switch("-A -b -e -E -n -t -T -v")]).does(Then(|run, options| {
        let contents = run.read_all(&options.operands);
        run.output = if options.only(&[UNCHANGED]) { contents } else { Value::mixed([&contents]) };
    })),
    gnu("head tail ghead gtail", "-n 1 a", SHOWS)
        .takes(&[valued("-n -c -s --lines --bytes --pid"), switch("-f -F -q -r -v")])
        .does(Then(|run, options| run.output = some_lines(&contents(run, &options.operands)))),
    gnu("tac gtac", "-s x a", SHOWS)
        .takes(&[valued("-s --separator")])
        .does(Then(|run, options| run.output = some_lines(&contents(run, &options.operands)))),
    gnu("ls", "-l a", "nothing")
        .takes(&[DETAILS, HIDDEN, ITSELF, valued("-I -w --ignore"), switch("-1 -F -G -h -i -p -r -s -S -t")])
        .does(Then(ls)),
    gnu("sort gsort", "-k 2 --out b a", "read a; write b")
        .takes(&[
            OUTPUT,
            valued("-k -t -S -T --key --field-separator --buffer-size --temporary-directory --parallel --sort"),
            valued("--compress-program").means(Means::Change),
            switch("-b -c -C -d -f -g -h -i -m -M -n -r -R -s -u -V -z"),
            optional("--*-sort --check --debug --ignore-* --merge --reverse --stable --unique --zero-terminated"),
        ])
        .does(Then(|run, options| {
            run.unknown_unless(options.are_all_listed());
            lines(run, &options.operands, options.value(OUTPUT));
        })),
    gnu("shuf", "-n 1 -o b a", "read a; write b")
        .takes(&[OUTPUT, valued("-i -n --input-range --head-count"), switch("-e -r -z")])
        .does(Then(|run, options| lines(run, &options.operands, options.value(OUTPUT)))),
    gnu("uniq", "-f 1 a b", "read a; write b")
        .takes(&[valued("-f -s -w --skip-fields --skip-chars --check-chars"), switch("-c -d -D -i -u -z --count")])
        .does(Then(first_file_to_second)),
    go("xxd", "-l 9 a b", "read a; write b")
        .takes(&[REVERT, valued("-c -cols -g -groupsize -l -len -s -seek -o -n -name -R"), switch("-b -i -p -u")])
        .does(Then(|run, options| {
            first_file_to_second(run, options);
            run.output.add_sources(options.has(REVERT).then_some(Source::Decoded).as_slice());
        })),
    gnu("cut", "-c 1 a", SHOWS)
        .takes(&[DELIMITER, FIELDS, COMPLEMENT, valued("-b -c --bytes --characters --output-delimiter")])
        .does(Then(|run, options| {
            let given = |option, wanted| options.value(option).is_some_and(|value| value.text == wanted);
            let text = excerpt(run, &options.operands);
            if !(given(DELIMITER, "=") && given(FIELDS, "1") && !options.has(COMPLEMENT)) {
                run.output = text;
            }
        })),
    gnu("base64 base32 basenc", "-w 0 a -o b", "read a; write b")
        .takes(&[OUTPUT, DECODE, valued("-b -w --wrap"), switch("-i")])
        .does(Then(convert)),
    gnu("iconv", "-f x a --o b", "read a; write b").takes(&[OUTPUT, valued("-f -t --from-code --to-code")]).does(Then(convert)),
    gnu("uudecode", "a", "unknown; read a; show what is in a").takes(&[OUTPUT]).does(Then(|run, options| {
        run.unknown_unless(options.has(OUTPUT));
        convert(run, options);
    })),
    gnu("nl", "-b a a", SHOWS).takes(&[valued("-b -d -f -h -i -l -n -s -v -w")]).does(Then(show_operands)),
    gnu("paste", "-sd , a", SHOWS).takes(&[valued("-d --delimiters"), switch("-s")]).does(Then(show_operands)),
    // None of their options does more than change what is shown.
    gnu(
        "od hexdump hd strings rev fold fmt pr expand unexpand column join comm look col zcat bzcat xzcat zstdcat gzcat gron",
        "a",
        SHOWS,
    )
    .does(Then(show_operands)),
    gnu("tr envsubst", "a < a", SHOWS).does(Then(|run, _| run.output = excerpt(run, &[]))),
    gnu("less more most zless", "--log-f b a", "write b; read a; show what is in a")
        .takes(&[
            valued("-o -O --log-file --LOG-FILE").means(Means::Output),
            valued("-k --lesskey-file --lesskey-src --lesskey-content").means(Means::Change),
            switch("-F -i -N -R -S -X"),
        ])
        .does(Then(|run, options| {
            let (commands, files): (Vec<_>, Vec<_>) = options.operands.iter().cloned().partition(|it| it.text.starts_with('+'));
            let only_moves = |it: &Value| it.text.chars().all(|key| key.is_ascii_digit() || "+gGF".contains(key));
            run.unknown_unless(commands.iter().all(only_moves));
            run.output = excerpt(run, &files);
        })),
    program("bat batcat delta", "-l sh a", SHOWS)
        .takes(&[
            valued("--pager").means(Means::Code),
            switch("--generate-config-file --build --clear").means(Means::Change),
            valued("-l -r -H --language --line-range --style --theme"),
        ])
        .does(Then(show_operands)),
    gnu("diff colordiff difft", "-U 1 a a", SHOWS)
        .takes(&[BRIEF, AGAINST, valued("-C -I -U -W -x --exclude --label"), switch("-b -B -i -N -r -u -w -y")])
        .does(Then(|run, options| compare(run, options, !options.has(BRIEF)))),
    gnu("sdiff diff3", "--out b a a", "write b; read a; show what is in a")
        .takes(&[OUTPUT.means(Means::Output), valued("--diff-program").means(Means::Change)])
        .does(Then(show_operands)),
    gnu("cmp", "-n 9 a b", "read a; read b")
        .takes(&[BYTES, valued("-i -n"), switch("-s")])
        .does(Then(|run, options| compare(run, options, options.has(BYTES)))),
    program("jq gojq", "--arg x y . a", SHOWS)
        .takes(&[NAMED_FILE, NAMED_VALUE, FILTER_FILE, JQ_SWITCHES, switch("-s"), valued("-L --indent")])
        .does(Then(|run, options| query(run, options, &options.operands, true))),
    program("jaq xq tomlq", "-i . a", "read a; edit a")
        .takes(&[NAMED_FILE, NAMED_VALUE, FILTER_FILE, JQ_SWITCHES, IN_PLACE])
        .does(Then(|run, options| query(run, options, &options.operands, true))),
    program("yq", "-iP a", "read a; edit a")
        .takes(&[
            NAMED_FILE,
            NAMED_VALUE,
            FILTER_FILE,
            JQ_SWITCHES,
            IN_PLACE,
            valued("-s --split-exp --split-exp-file").means(Means::Change),
            valued("-I -o -p --indent --output-format --input-format --front-matter"),
            optional("--prettyPrint --unwrapScalar --colors --yaml-* --tojson --xml-* --csv-* --tsv-* --lua-*"),
            switch("-0 -N -P -v -y -Y --nul-output --verbose"),
        ])
        .does(Then(|run, options| {
            run.unknown_unless(options.are_all_listed());
            let operands = options.operands_from(usize::from(Names("e eval ea eval-all").has(options.word(0))));
            // yq may be given a file without a filter, as in `yq config.yml`.
            let is_file = |it: &Value| !it.text.starts_with('.') && operands.len() == 1 || Names("*.yml *.yaml ./* ../*").has(&it.text);
            query(run, options, operands, !operands.first().is_some_and(is_file));
        })),
    go("xmllint", "--xpath x --output b a", "write b; read a; show what is in a")
        .takes(&[
            valued("-o -output").means(Means::Output),
            switch("-shell").means(Means::Change),
            valued("-xpath -schema -relaxng -dtdvalid -encode"),
            switch("-format -noout -html"),
        ])
        .does(Then(show_operands)),
    go("pbcopy xclip xsel wl-copy", "< a", "read a; send what is in a")
        .takes(&[valued("-selection -sel -t")])
        .does(Then(|run, options| {
            let copied = contents(run, &options.operands);
            run.send(&copied);
        })),
    gnu("file", "-b a", "nothing").takes(&[switch("-C --compile").means(Means::Change)]).does(Reads),
    program("tree", "-L 1 -ao b", "write b")
        .takes(&[
            valued("-o").means(Means::Output),
            switch("-R").means(Means::Change),
            valued("-L -I -P -H -T"),
            switch("-a -C -d -f -F -h -i"),
        ])
        .does(Reads),
];

/// The named files, and the input too: an option's value is easily taken for a file.
pub fn contents(run: &mut Run, files: &[Value]) -> Value {
    let mut all = run.read_all(files);
    if !files.is_empty() {
        all.add_sources(&run.input.sources);
    }
    all
}

/// Output that is made from these files, and so shows any secret in them.
pub fn excerpt(run: &mut Run, files: &[Value]) -> Value {
    Value::mixed([&contents(run, files)])
}

/// Some of a value's lines. After `find … | head`, the result is still a list of those files.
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

/// Sends the output to a file in place of showing it, as `-o FILE` does. `-` means standard output.
pub fn output_to_file(run: &mut Run, file: Option<&Value>) {
    if let Some(file) = file.filter(|file| file.text != "-") {
        let output = std::mem::take(&mut run.output);
        run.write(file, Change::Replace(output));
    }
}

pub fn show_operands(run: &mut Run, options: &Options) {
    run.output = excerpt(run, &options.operands);
}

fn lines(run: &mut Run, files: &[Value], to: Option<&Value>) {
    run.output = some_lines(&contents(run, files));
    output_to_file(run, to);
}

fn first_file_to_second(run: &mut Run, options: &Options) {
    // A glob may stand for both the input and the output file.
    run.unknown_unless(!options.operands.iter().any(|file| file.is_glob));
    lines(run, options.operands.get(..1).unwrap_or_default(), None);
    stream_output_to_file(run, options.operands.get(1));
}

/// The same for a program that opens that file before it has read its input.
pub fn stream_output_to_file(run: &mut Run, file: Option<&Value>) {
    if let Some(file) = file.filter(|file| file.text != "-") {
        let output = std::mem::take(&mut run.output);
        run.stream(file, Change::Replace(output));
    }
}

fn convert(run: &mut Run, options: &Options) {
    show_operands(run, options);
    run.output.add_sources(options.has(DECODE).then_some(Source::Decoded).as_slice());
    output_to_file(run, options.value(OUTPUT));
}

fn compare(run: &mut Run, options: &Options, shows_text: bool) {
    let text = excerpt(run, &Vec::from_iter(options.values(AGAINST).chain(&options.operands).cloned()));
    if shows_text {
        run.output = text;
    }
}

fn ls(run: &mut Run, options: &Options) {
    if options.has(DETAILS) {
        return;
    }
    let here = [Value::from(".")];
    for operand in if options.operands.is_empty() { &here } else { options.operands.as_slice() } {
        let visible = Filter::Not(Box::new(Filter::Name(".*".into())));
        let filter =
            if options.has(HIDDEN) { Filter::Maybe } else { Filter::All(vec![visible, Filter::Maybe]) };
        // The names in another folder are printed without it, and so mean nothing here.
        let names = match operand {
            _ if operand.is_glob || options.has(ITSELF) => run.target(operand),
            _ if operand.text == "." => {
                run.target(operand).searched(Search { depths: 1..=1, ..Search::new(".", filter) })
            }
            _ => continue,
        };
        run.output.add_sources(&[Source::Names(names)]);
    }
}

fn query(run: &mut Run, options: &Options, operands: &[Value], has_filter: bool) {
    let (filter, files) = match operands.split_first().filter(|_| has_filter && !options.has(FILTER_FILE)) {
        Some((filter, files)) => (filter.text.replace(' ', ""), files),
        None => (String::new(), operands),
    };
    let named = options.values(NAMED_FILE).skip(1).step_by(2);
    let text = excerpt(run, &Vec::from_iter(named.chain(files).cloned()));
    if options.has(IN_PLACE) {
        return files.iter().for_each(|file| run.edit(file));
    }
    if !Names("keys keys[] keys_unsorted length type empty has(*) *|keys *|length").has(&filter) {
        run.output = text;
    }
    if Names("env $ENV").has(&filter) {
        run.output.add_sources(&[Source::Environment]);
    } else if let Some(name) = filter.strip_prefix("env.").or(filter.strip_prefix("$ENV.")) {
        run.output.push(&run.world.variable(name).unwrap_or_else(|| run.world.inherited(name)));
    }
}
