//! Searching in files: grep and its kin.

use std::rc::Rc;

use super::Run;
use super::dotenv::picks_plain_settings;
use super::readers::some_lines;
use crate::plumbing::Names;
use crate::programs::old::{Options, Program, program};
use crate::shell::braces;
use crate::vocabulary::{Filter, Pick, Search, Source, Target, Value};

pub const PROGRAMS: &[super::Program] = &[];
pub const OLD: &[Program] = &[program("grep egrep fgrep ggrep zgrep rg ag ack", grep)];

const GREP: &str =
    "e f m A B C d D regexp file max-count include exclude exclude-dir after-context before-context context";
const RIPGREP: &str = "e f m A B C d g t T j M E r regexp file max-count glob iglob type type-not type-add max-depth replace \
    after-context before-context context max-columns max-filesize sort sortr color colors encoding threads ignore-file pre";
/// With these, no line is shown but those that match.
const MATCHING_LINES: &str =
    "e E F G P i w x n h H s o m r regexp extended-regexp ignore-case line-number max-count color";

fn grep(run: &mut Run) {
    let is_grep = run.name.ends_with("grep");
    let options = Options::parse(run.args, if is_grep { GREP } else { RIPGREP });
    run.unknown_unless(!options.has("pre hostname-bin pager output ackrc"));
    let pattern_is_operand = !options.has("e f regexp file files");
    let patterns: Vec<&Value> =
        options.values("e regexp").chain(options.operands.first().filter(|_| pattern_is_operand)).collect();
    let mut files = options.from(usize::from(pattern_is_operand)).to_vec();
    let recursive = options.has("r R recursive") || (!is_grep && *run.input == Value::default());
    if files.is_empty() && recursive {
        files.push(".".into());
    }
    let globs: Vec<&str> = options.values("include g glob iglob").map(|glob| glob.text.as_str()).collect();
    let choices = Value::joined(patterns.iter().copied(), "|");
    let pattern = options.only(MATCHING_LINES).then_some(choices.text.as_str());
    let found: Vec<Value> = files.iter().map(|file| search(run, file, &globs, pattern)).collect();
    if options.has("l files files-with*") || (is_grep && options.has("L")) {
        for file in &files {
            let names = if run.is_folder(file) {
                run.target(file).searched(named(&globs, Filter::Maybe))
            } else {
                run.target(file)
            };
            run.output.add_sources(&[Source::Names(names)]);
        }
    } else if !(options.has("q c quiet silent count count-matches")
        || (options.has("o only-matching") && patterns.iter().all(|it| takes_only_names(&it.text))))
    {
        run.output =
            some_lines(&if files.is_empty() { run.input.clone() } else { Value::joined(&found, "") });
        let inverted = options.has("v invert-match");
        if !inverted
            && !patterns.is_empty()
            && !patterns.iter().any(|pattern| may_select_secrets(&pattern.text))
        {
            run.output.sources.retain(|source| *source != Source::Environment);
        }
        narrow_names(&mut run.output, &patterns, inverted);
    }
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
fn takes_only_names(pattern: &str) -> bool {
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

/// A list of files that passes through `grep` holds only those that the pattern picks.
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
