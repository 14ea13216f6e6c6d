//! The one option parser that serves every program.

use crate::plumbing::Names;
use crate::vocabulary::Value;

/// Each option that is not listed doubles the readings. After this many, the rest are all guessed alike.
const MAX_GUESSES: u32 = 4;

/// An option by its spellings, as in `switch("-r -R --recursive")`. Several options may share one `Opt` if no code
/// asks about them.
#[derive(Clone, Copy, Debug)]
pub struct Opt {
    pub spellings: Names<'static>,
    pub takes: Takes,
    pub means: Option<Means>,
}

/// Which values an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    /// A value only if it is attached: `-i.bak`, `--color=never`.
    Attached,
    Words(u8),
    /// The words up to the next option.
    List,
}

/// Meanings that options have in many programs. `Run::perform` acts on these, so that no entry has to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Means {
    /// The program only prints its help.
    Help,
    /// The program only says what it would do.
    DryRun,
    /// The program has side effects, even where it would otherwise only read.
    Change,
    /// The value is a file that is written.
    Output,
    /// The value is the folder that the program works in.
    Folder,
    /// The value is shell code that the program runs.
    Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Letters can be bundled, and long options are spelled out.
    Exact,
    /// The same, but a long option may be cut short, as `--rec` for `--recursive`, if that is not ambiguous.
    Gnu,
    /// `-word` is one option, as is `--word`. Its spellings are listed with one dash.
    Go,
    /// Every argument is an operand.
    Bare,
}

/// An option without a value.
pub const fn switch(spellings: &'static str) -> Opt {
    Opt { spellings: Names(spellings), takes: Takes::Nothing, means: None }
}

/// An option with one value: `-n 5`, `-n5` or `--lines=5`.
pub const fn valued(spellings: &'static str) -> Opt {
    Opt { takes: Takes::Words(1), ..switch(spellings) }
}

/// An option whose value must be attached, and may be left out: `-i` or `-i.bak`.
pub const fn optional(spellings: &'static str) -> Opt {
    Opt { takes: Takes::Attached, ..switch(spellings) }
}

/// An option with two values: `--arg name value`.
pub const fn pair(spellings: &'static str) -> Opt {
    Opt { takes: Takes::Words(2), ..switch(spellings) }
}

/// An option that takes every word up to the next option.
pub const fn list(spellings: &'static str) -> Opt {
    Opt { takes: Takes::List, ..switch(spellings) }
}

impl Opt {
    pub const fn means(self, means: Means) -> Self {
        Self { means: Some(means), ..self }
    }
}

/// What a program accepts, which may depend on the operands so far.
pub trait Grammar {
    fn style(&self) -> Style;
    /// The options that may come next. The first to have a spelling gives its meaning.
    fn options(&self, operands: &[Value]) -> Vec<Opt>;
    /// Whether the last operand starts a command, whose options are its own.
    fn starts_command(&self, operands: &[Value]) -> bool;
}

/// One reading of a program's arguments.
#[derive(Clone, Debug, Default)]
pub struct Options {
    given: Vec<Given>,
    /// The operands that a row of the table has matched, such as `stash drop`. They are taken out of `operands`.
    pub subcommand: Vec<Value>,
    pub operands: Vec<Value>,
    /// How many operands came before a `--`.
    pub dashes: Option<usize>,
    /// How many arguments came before the first operand.
    pub before_operands: usize,
}

#[derive(Clone, Debug)]
struct Given {
    spelling: String,
    /// Nothing if the option is not listed for this program and subcommand.
    known: Option<Opt>,
    values: Vec<Value>,
}

/// An option that is not listed may or may not take the next word as its value. Each bit holds the guess for one
/// such option.
struct Guesses {
    bits: u32,
    made: u32,
}

impl Guesses {
    fn next(&mut self) -> bool {
        self.made = (self.made + 1).min(MAX_GUESSES);
        self.bits >> (self.made - 1) & 1 == 1
    }
}

impl Options {
    /// Every way in which the arguments can be meant: one, unless an option is not known, and so may or
    /// may not take a value. In the first, no such option takes one.
    pub fn readings(args: &[Value], grammar: &dyn Grammar) -> Vec<Self> {
        let read = |bits| {
            let mut guesses = Guesses { bits, made: 0 };
            (Self::read(args, grammar, &mut guesses), guesses.made)
        };
        let mut readings = Vec::new();
        let mut open = vec![0_u32];
        while let Some(bits) = open.pop() {
            let (reading, made) = read(bits);
            readings.push(reading);
            open.extend((u32::BITS - bits.leading_zeros()..made).map(|later| bits | 1 << later));
        }
        readings
    }

    fn read(mut args: &[Value], grammar: &dyn Grammar, guesses: &mut Guesses) -> Self {
        let mut options = Self::default();
        let style = grammar.style();
        let count = args.len();
        while let Some(arg) = args.split_off_first() {
            if style == Style::Bare || options.dashes.is_some() || !is_option(arg) {
                if options.operands.is_empty() {
                    options.before_operands = count - args.len() - 1;
                }
                options.operands.push(arg.clone());
                if grammar.starts_command(&options.operands) {
                    options.operands.extend_from_slice(std::mem::take(&mut args));
                }
            } else if arg.text == "--" {
                options.dashes = Some(options.operands.len());
            } else {
                let known = grammar.options(&options.operands);
                for mut given in split(arg, style, &known, guesses) {
                    let following = args.iter().take_while(|word| !is_option(word));
                    let taken = match given.known.map(|option| option.takes) {
                        Some(Takes::Words(count)) => usize::from(count).saturating_sub(given.values.len()),
                        _ if !given.values.is_empty() => 0,
                        Some(Takes::List) => following.count(),
                        None if arg.text.ends_with(&given.spelling[1..]) => {
                            following.take(1).filter(|_| guesses.next()).count()
                        }
                        _ => 0,
                    };
                    given
                        .values
                        .extend_from_slice(args.split_off(..taken.min(args.len())).unwrap_or_default());
                    options.given.push(given);
                }
            }
        }
        options
    }

    fn uses(&self, option: Opt) -> impl DoubleEndedIterator<Item = &Given> {
        self.given.iter().filter(move |given| match given.known {
            Some(known) => known.spellings == option.spellings,
            // Many programs take a subcommand's options ahead of it.
            None => option.spellings.has(&given.spelling),
        })
    }

    /// Whether an option is given, and not taken back as in `--draft=false` or by a later `--no-draft`.
    pub fn has(&self, option: Opt) -> bool {
        self.uses(option).next_back().is_some_and(|given| self.is_on(given))
    }

    /// Whether `option` is given after every use of `other`. In `mv -f -n`, the later one holds.
    pub fn comes_after(&self, option: Opt, other: Opt) -> bool {
        let last = |option| self.uses(option).next_back().map(std::ptr::from_ref);
        last(option) > last(other)
    }

    pub fn count(&self, option: Opt) -> usize {
        self.uses(option).count()
    }

    /// Whether an option is given and turned off, as in `--draft=false`.
    pub fn has_off(&self, option: Opt) -> bool {
        self.uses(option).next_back().is_some_and(|given| !self.is_on(given))
    }

    fn is_on(&self, given: &Given) -> bool {
        let is_switch = given.known.is_none_or(|it| matches!(it.takes, Takes::Nothing | Takes::Attached));
        let mut later = self.given.iter().rev().take_while(|later| !std::ptr::eq(*later, given));
        let negates = |later: &Given| {
            let name = later.spelling.strip_prefix("--no-");
            name.zip(given.known).is_some_and(|(name, option)| option.spellings.has(&format!("--{name}")))
        };
        let is_off = |value: &Value| Names("false none off 0").has(&value.text);
        !(is_switch && (given.values.iter().any(is_off) || later.any(negates)))
    }

    pub fn values(&self, option: Opt) -> impl DoubleEndedIterator<Item = &Value> {
        self.uses(option).flat_map(|given| &given.values)
    }

    /// The option's last value.
    pub fn value(&self, option: Opt) -> Option<&Value> {
        self.values(option).next_back()
    }

    fn meaning(&self, means: Means) -> impl DoubleEndedIterator<Item = &Given> {
        self.given.iter().filter(move |given| given.known.is_some_and(|known| known.means == Some(means)))
    }

    /// Whether an option with this meaning is given.
    pub fn any_means(&self, means: Means) -> bool {
        self.meaning(means).next_back().is_some_and(|given| self.is_on(given))
    }

    pub fn values_meaning(&self, means: Means) -> impl Iterator<Item = &Value> {
        self.meaning(means).flat_map(|given| &given.values)
    }

    /// The options that are given but not listed for the program.
    pub fn unlisted(&self) -> impl Iterator<Item = &str> {
        self.given.iter().filter(|given| given.known.is_none()).map(|given| given.spelling.as_str())
    }

    pub fn are_all_listed(&self) -> bool {
        self.unlisted().next().is_none()
    }

    /// Each option with its values, by its long name where that can be told: `-r` becomes `--recursive`.
    pub fn by_long_name(&self) -> Vec<(&str, String)> {
        let long = |given: &Given| {
            let all = given.known?.spellings.each();
            let letter = given.spelling.strip_prefix('-')?;
            // Where several options share one `Opt`, only the first letter shows which long name goes with `-f`.
            let is_pair = all.clone().count() == 2;
            let mut longs = all.filter(|it| {
                it.strip_prefix("--").is_some_and(|name| is_pair || name.starts_with(&letter.to_lowercase()))
            });
            longs.next().filter(|_| letter.len() == 1 && longs.next().is_none())
        };
        let values = |given: &Given| Value::joined(&given.values, " ").text;
        self.given.iter().map(|given| (long(given).unwrap_or(&given.spelling), values(given))).collect()
    }

    /// Whether no option but these is given.
    pub fn only(&self, allowed: &[Opt]) -> bool {
        allowed.iter().map(|&option| self.uses(option).count()).sum::<usize>() >= self.given.len()
    }

    /// An operand's text, which is empty if there are fewer operands.
    pub fn word(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", |operand| &operand.text)
    }

    /// The operands after a `--`. Without one, there are none.
    pub fn after_dashes(&self) -> &[Value] {
        self.dashes.map_or(&[], |dashes| self.operands_from(dashes))
    }

    /// The operands from this one on.
    pub fn operands_from(&self, index: usize) -> &[Value] {
        self.operands.get(index..).unwrap_or_default()
    }
}

fn is_option(word: &Value) -> bool {
    word.text.len() > 1 && word.text.starts_with('-')
}

/// The options in one argument, with the values that are attached to them.
fn split(arg: &Value, style: Style, known: &[Opt], guesses: &mut Guesses) -> Vec<Given> {
    let find = |spelling: &str| known.iter().copied().find(|option| option.spellings.has(spelling));
    let text = if style == Style::Go && arg.text.starts_with("--") { &arg.text[1..] } else { &arg.text };
    let (name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
    let is_count = name[1..].bytes().all(|byte| byte.is_ascii_digit());
    if style == Style::Go || name.starts_with("--") || is_count || (name.len() > 2 && find(name).is_some()) {
        let spelling = in_full(name, known).filter(|_| style == Style::Gnu).unwrap_or(name);
        let is_switch = is_count || name.starts_with("--no-");
        let known = find(spelling).or(is_switch.then_some(switch("")));
        let values = Vec::from_iter(value.map(|value| arg.with_text(value)));
        return vec![Given { spelling: spelling.into(), known, values }];
    }
    let mut bundle = Vec::new();
    for (at, letter) in text.char_indices().skip(1) {
        let spelling = format!("-{letter}");
        let rest = &text[at + letter.len_utf8()..];
        let known = find(&spelling);
        let takes_rest = !rest.is_empty()
            && (rest.starts_with('=')
                || known.map_or_else(|| guesses.next(), |it| it.takes != Takes::Nothing));
        // To most programs that do not use `getopt`, `-o=x` is `-o x`.
        let value =
            rest.strip_prefix('=').filter(|it| style == Style::Exact && !it.is_empty()).unwrap_or(rest);
        bundle.push(Given {
            spelling,
            known,
            values: Vec::from_iter(takes_rest.then(|| arg.with_text(value))),
        });
        if takes_rest {
            break;
        }
    }
    bundle
}

/// The long option that a name abbreviates, if only one option starts so.
fn in_full(name: &str, known: &[Opt]) -> Option<&'static str> {
    let longer = |option: &Opt| {
        option.spellings.each().filter(|long| long.starts_with(name)).min_by_key(|long| long.len())
    };
    let mut candidates = known.iter().filter_map(longer);
    let first =
        candidates.next().filter(|_| !known.iter().any(|it| it.spellings.each().any(|it| it == name)))?;
    candidates.all(|other| other == first).then_some(first)
}

/// The options of a program that has no subcommands and runs no command.
impl Grammar for (Style, &[Opt]) {
    fn style(&self) -> Style {
        self.0
    }

    fn options(&self, _: &[Value]) -> Vec<Opt> {
        self.1.into()
    }

    fn starts_command(&self, _: &[Value]) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_option_is_read() {
        let known = [
            switch("-r -f --force"),
            switch("--force-all"),
            valued("-n --name"),
            optional("-i"),
            list("--ids"),
        ];
        for (style, line, expected) in [
            (Style::Gnu, "-rf a -- -b", "-r -f | a -b"),
            (Style::Gnu, "a --name=x --na y -n5 -rn -6 -20 b", "--name=x --name=y -n=5 -r -n=-6 -20 | a b"),
            (Style::Gnu, "-ri.bak -i x - -n=", "-r -i=.bak -i -n== | x -"),
            (Style::Gnu, "--force-a --forc", "--force-all --forc | "),
            (Style::Exact, "--na=x -n=y --ids a b --no-x c", "--na=x -n=y --ids=a,b --no-x | c"),
            (Style::Go, "--auto-approve -chdir=x", "-auto-approve -chdir=x | "),
            (Style::Exact, "--new a b", "--new | a b / --new=a | b"),
            (Style::Exact, "-xr -y a", "-x -r -y | a / -x -r -y=a |  / -x=r -y | a / -x=r -y=a | "),
        ] {
            let args: Vec<Value> = line.split(' ').map(Value::from).collect();
            let spell = |Given { spelling, values, .. }: &Given| {
                format!(
                    "{spelling}{}{}",
                    if values.is_empty() { "" } else { "=" },
                    Value::joined(values, ",").text
                )
            };
            let spell = |it: &Options| {
                let given: Vec<String> = it.given.iter().map(spell).collect();
                format!("{} | {}", given.join(" "), Value::joined(&it.operands, " ").text)
            };
            let readings: Vec<String> =
                Options::readings(&args, &(style, &known[..])).iter().map(spell).collect();
            assert_eq!(readings.join(" / "), expected);
        }
    }
}
