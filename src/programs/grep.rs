//! Searching in files: grep and its kin.

use std::rc::Rc;

use super::Run;
use super::dotenv::picks_plain_settings;
use super::options::{Means, Opt, Options, optional, switch, valued};
use super::readers::{SHOWS, some_lines};
use super::table::Does::Then;
use super::table::{Program, gnu, program};
use crate::plumbing::Names;
use crate::shell::braces;
use crate::vocabulary::{Filter, Pick, Search, Source, Target, TextSearch, Value};

const PATTERN: Opt = valued("-e --regexp --match");
const PATTERN_FILE: Opt = valued("-f --file");
const RECURSIVE: Opt = switch("-r -R --recursive --dereference-recursive");
const DIRECTORIES: Opt = valued("-d --directories");
const GLOB: Opt = valued("-g --glob --iglob --include");
const ALL_NAMES: Opt = switch("--files");
const NAMES: Opt = switch("-l --files-with-matches --files-without-match");
const OTHER_NAMES: Opt = switch("-L");
const COUNTS: Opt = switch("-q -c --quiet --silent --count --count-matches");
const MATCHES: Opt = switch("-o --only-matching");
const INVERT: Opt = switch("-v --invert-match");
const CONTEXT: Opt = valued("-A -B -C --after-context --before-context");
const LIMIT: Opt = valued("-m --max-count");
const EXTENDED: Opt = switch("-E --extended-regexp");
const SYNTAX: Opt = switch("-G -h");
const COLOR: Opt = optional("--color --colour");
const FIXED: Opt = switch("-F --fixed-strings");
const PERL: Opt = switch("-P");
const IGNORE_CASE: Opt = switch("-i --ignore-case");
const EXCLUDE: Opt = valued("--exclude --exclude-dir");
const HIDDEN: Opt = switch("--hidden -.");
const NO_IGNORE: Opt = switch("--no-ignore --no-ignore-vcs");
const UNRESTRICTED: Opt = switch("-u --unrestricted");
const PLAIN: Opt = switch("-w -x -n -H -s --line-number");
/// With these, no line is shown but those that match.
const MATCHING_LINES: &[Opt] =
    &[PATTERN, RECURSIVE, MATCHES, LIMIT, EXTENDED, SYNTAX, COLOR, FIXED, PERL, IGNORE_CASE, PLAIN];

pub const PROGRAMS: &[Program] = &[
    gnu("grep egrep fgrep ggrep zgrep", "-A 1 x a", SHOWS)
        .takes(&[
            PATTERN, PATTERN_FILE, RECURSIVE, DIRECTORIES, GLOB, NAMES, OTHER_NAMES, COUNTS, MATCHES, INVERT, CONTEXT,
            LIMIT, EXTENDED, SYNTAX, COLOR, FIXED, PERL, IGNORE_CASE, EXCLUDE, PLAIN,
            valued("-D --context --devices --exclude-from --label --binary-files"),
            switch("-a -b -I -U -z -Z --line-buffered --null --text"),
        ])
        .does(Then(|run, options| {
            grep(run, options, options.has(RECURSIVE) || options.values(DIRECTORIES).any(|it| it.text == "recurse"));
        })),
    program("rg", "-t py -r y x a", SHOWS)
        .takes(&[
            PATTERN, PATTERN_FILE, GLOB, ALL_NAMES, NAMES, COUNTS, MATCHES, INVERT, CONTEXT, LIMIT, FIXED, PERL, IGNORE_CASE, HIDDEN,
            NO_IGNORE, UNRESTRICTED, PLAIN,
            valued("--pre --hostname-bin").means(Means::Change),
            valued(
                "-d -E -j -M -r -t -T --color --colors --context --encoding --engine --ignore-file --max-columns \
                --max-depth --max-filesize --pre-glob --replace --sort --sortr --threads --type --type-add --type-not",
            ),
            switch("-0 -a -I -L -N -S -U -z --follow --heading --json --multiline --smart-case"),
        ])
        .does(Then(grep_tree)),
    gnu("ag ack", "-C 1 x a", SHOWS)
        .takes(&[
            NAMES, OTHER_NAMES, COUNTS, MATCHES, INVERT, CONTEXT, LIMIT, FIXED, PERL, IGNORE_CASE, PLAIN,
            valued("--pager --output --ackrc").means(Means::Change),
            valued("-G --file-search-regex --ignore --ignore-dir --depth"),
        ])
        .does(Then(grep_tree)),
];

/// Searches the folder, unless it is given input.
fn grep_tree(run: &mut Run, options: &Options) {
    grep(run, options, *run.input == Value::default());
}

fn grep(run: &mut Run, options: &Options, recursive: bool) {
    let pattern_is_operand = ![PATTERN, PATTERN_FILE, ALL_NAMES].into_iter().any(|it| options.has(it));
    let patterns: Vec<&Value> =
        options.values(PATTERN).chain(options.operands.first().filter(|_| pattern_is_operand)).collect();
    let mut files = options.operands_from(usize::from(pattern_is_operand)).to_vec();
    if files.is_empty() && recursive {
        files.push(".".into());
    }
    let globs: Vec<&str> = options.values(GLOB).map(|glob| glob.text.as_str()).collect();
    let choices = Value::joined(patterns.iter().copied(), "|");
    let pattern = options.only(MATCHING_LINES).then_some(choices.text.as_str());
    let found: Vec<Value> = files.iter().map(|file| search(run, file, &globs, pattern)).collect();
    if [NAMES, OTHER_NAMES, ALL_NAMES].into_iter().any(|it| options.has(it)) {
        for file in &files {
            let names = if run.is_folder(file) {
                run.target(file).searched(named(&globs, Filter::Maybe))
            } else {
                run.target(file)
            };
            run.output.add_sources(&[Source::Names(names)]);
        }
    } else if !(options.has(COUNTS)
        || (options.has(MATCHES) && patterns.iter().all(|it| prints_only_names(&it.text))))
    {
        run.output =
            some_lines(&if files.is_empty() { run.input.clone() } else { Value::joined(&found, "") });
        if recursive {
            let folders = files.iter().filter(|file| run.is_folder(file));
            let searches =
                folders.map(|folder| Source::Search(Rc::new(text_search(run, options, folder, &patterns))));
            run.output.add_sources(&Vec::from_iter(searches));
        }
        let inverted = options.has(INVERT);
        if !inverted
            && !patterns.is_empty()
            && !patterns.iter().any(|pattern| may_select_secrets(&pattern.text))
        {
            run.output.sources.retain(|source| !matches!(source, Source::Environment | Source::Settings(_)));
        }
        narrow_names(&mut run.output, &patterns, inverted);
    }
}

fn text_search(run: &Run, options: &Options, folder: &Value, patterns: &[&Value]) -> TextSearch {
    let is_grep = !Names("rg ag ack").has(run.name);
    let as_extended = |pattern: &&Value| {
        let text = pattern.known()?;
        let is_basic = is_grep && run.name != "egrep" && !options.has(EXTENDED) && !options.has(PERL);
        Some(if options.has(FIXED) || run.name == "fgrep" {
            regex_syntax::escape(text)
        } else if is_basic {
            from_basic_regex(text)
        } else {
            text.into()
        })
    };
    let choices = patterns.iter().map(as_extended).collect::<Option<Vec<_>>>();
    let last_name = |glob: &str| {
        glob.trim_end_matches("/**").trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned()
    };
    let globs = || options.values(GLOB).flat_map(|glob| braces::choices(&glob.text));
    let excluded = options.values(EXCLUDE).map(|glob| glob.text.clone());
    let only = Vec::from_iter(globs().filter(|glob| !glob.starts_with('!')).map(|glob| last_name(&glob)));
    let except = globs().filter_map(|glob| glob.strip_prefix('!').map(String::from)).chain(excluded);
    // Each `-u` opens up more: the first what git ignores, and the second hidden files.
    let short_options =
        run.args.iter().filter(|arg| arg.text.starts_with('-') && !arg.text.starts_with("--"));
    let openings: usize = short_options.map(|arg| arg.text.matches('u').count()).sum();
    TextSearch {
        folder: run.target(folder),
        pattern: choices.filter(|it| !it.is_empty() && !options.has(INVERT)).map(|it| it.join("|")),
        ignores_case: options.has(IGNORE_CASE),
        shows_context: options.has(CONTEXT),
        only,
        except: except.map(|glob| last_name(&glob)).collect(),
        reads_hidden: is_grep || options.has(HIDDEN) || (options.has(UNRESTRICTED) && openings > 1),
        reads_ignored: is_grep || options.has(NO_IGNORE) || options.has(UNRESTRICTED),
    }
}

/// In a basic regular expression, `\|` is a choice and `|` is itself. In an extended one it is the other way round.
fn from_basic_regex(pattern: &str) -> String {
    let mut extended = String::new();
    let mut is_escaped = false;
    for next in pattern.chars() {
        match (next, is_escaped) {
            ('\\', false) => {}
            ('|' | '(' | ')' | '{' | '}' | '+' | '?', true) => extended.push(next),
            ('|' | '(' | ')' | '{' | '}' | '+' | '?', false) | (_, true) => extended.extend(['\\', next]),
            (_, false) => extended.push(next),
        }
        is_escaped = next == '\\' && !is_escaped;
    }
    extended
}

/// What a search of a file or a tree could show, if it is narrowed to the names that match `globs`.
/// There is a `pattern` if it shows only the lines that match.
pub fn search(run: &mut Run, path: &Value, globs: &[&str], pattern: Option<&str>) -> Value {
    let mut found = run.read(path);
    if pattern.is_some_and(|pattern| picks_plain_settings(run, path, pattern)) {
        return Value::unknown();
    }
    if globs.iter().any(|glob| !glob.starts_with('!')) {
        found.add_sources(&[Source::Excerpt(run.target(path).searched(named(globs, Filter::Maybe)))]);
    }
    Value::mixed([&found])
}

fn named(globs: &[&str], also: Filter) -> Search {
    let wanted = globs.iter().filter(|glob| !glob.starts_with('!'));
    let name = |glob: String| Filter::Name(glob.rsplit('/').next().unwrap_or_default().into());
    let names: Vec<Filter> = wanted.flat_map(|glob| braces::choices(glob)).map(name).collect();
    let mut filters = vec![also, Filter::Not(Box::new(Filter::Folder))];
    filters.extend((!names.is_empty()).then_some(Filter::Any(names)));
    Search { pruned: Filter::Name(".git".into()), ..Search::new(".", Filter::All(filters)) }
}

/// Whether `grep -o` with this pattern stops at the `=` of `NAME=value`.
fn prints_only_names(pattern: &str) -> bool {
    let name = pattern
        .strip_suffix('=')
        .unwrap_or(pattern)
        .replace("[^=]", "A")
        .replace("[^#=]", "A")
        .replace("\\w", "A");
    let plain = name.chars().all(|next| next.is_ascii_alphanumeric() || "^_[]-+*|():".contains(next));
    plain
        && !name.contains("[^")
        && (pattern.starts_with('^') || pattern.ends_with('=') || !name.contains('['))
}

fn may_select_secrets(pattern: &str) -> bool {
    const WORDS: Names = Names(
        "*tok* *secret* *key* *pass* *cred* *auth* *api* *aws* *azure* *openai* *anthropic* *stripe* \
        *github* gh gh_* *slack* *database* db db_* *supabase* *private* *dsn* *jwt* *sk-* *ghp*",
    );
    pattern.to_lowercase().split('|').any(|choice| {
        let word = choice.trim_matches(|next: char| !next.is_alphanumeric());
        word.len() < 2 || word.contains("a-z") || WORDS.has(word)
    })
}

/// A list of files or branches that passes through `grep` holds only those that the pattern picks.
fn narrow_names(value: &mut Value, patterns: &[&Value], inverted: bool) {
    let as_glob = |pattern: &&Value| {
        let text = pattern.known()?;
        let (start, text) =
            text.strip_prefix('^').map_or(("*", text), |rest| ("*/", rest.trim_start_matches("./")));
        let (end, text) = text.strip_suffix('$').map_or(("*", text), |rest| ("", rest));
        let text = text.replace("\\.", ".");
        text.chars()
            .all(|next| next.is_alphanumeric() || "._-/".contains(next))
            .then(|| Filter::Path(format!("{start}{text}{end}")))
    };
    let picked = patterns
        .iter()
        .map(as_glob)
        .collect::<Option<_>>()
        .filter(|_| !patterns.is_empty())
        .map_or(Filter::Maybe, Filter::Any);
    let picked = if inverted { Filter::Not(Box::new(picked)) } else { picked };
    for source in &mut value.sources {
        if let Source::MergedBranches(base) = source {
            base.take_if(|base| inverted && patterns.iter().any(|pattern| pattern.text.contains(&*base)));
        }
        if let Source::Names(Target { pick: Pick::Found(search), .. }) = source {
            let filter = &mut Rc::make_mut(search).filter;
            match filter {
                Filter::All(filters) if filters.len() > 32 => {}
                Filter::All(filters) => filters.push(picked.clone()),
                _ => *filter = Filter::All(vec![filter.clone(), picked.clone()]),
            }
        }
    }
}
