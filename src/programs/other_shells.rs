//! The shells for which there is no parser. Their simple commands read as in bash, so their code is rewritten as bash
//! as far as that goes. The rest has an unknown effect, and is never a syntax error.

use crate::plumbing::Names;
use crate::shell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Fish,
    Csh,
    /// Mostly what bash reads too, as in ksh.
    Korn,
    /// Only plain commands are alike, as in Nushell.
    Distant,
}

const DIALECTS: [(Names, Dialect); 3] = [
    (Names("fish"), Dialect::Fish),
    (Names("csh tcsh"), Dialect::Csh),
    (Names("nu xonsh elvish"), Dialect::Distant),
];
/// A program that no table lists, and so has an unknown effect. It stands for what cannot be rewritten.
const UNKNOWN: &str = "not-bash";

impl Dialect {
    pub fn of(program: &str) -> Option<Self> {
        DIALECTS.iter().find(|(names, _)| names.has(program)).map(|(_, dialect)| *dialect)
    }

    /// Bash code that runs the same commands.
    pub fn as_bash(self, code: &str) -> String {
        if self == Self::Korn && is_bash(code) {
            return code.into();
        }
        let mut bash = Rewritten::default();
        for statement in statements(code) {
            match self {
                Self::Fish => bash.fish(statement),
                Self::Csh => bash.csh(statement),
                Self::Korn => {
                    bash.command(without_keywords(statement, Names("if then elif else while until do { !")))
                }
                // Brackets there hold expressions, as in `print("a")`.
                Self::Distant if statement.contains(['(', '{', '[']) => bash.command(UNKNOWN),
                Self::Distant => bash.command(statement.trim_start_matches('^')),
            }
        }
        while !bash.closers.is_empty() {
            bash.close();
        }
        bash.text
    }
}

fn is_bash(code: &str) -> bool {
    shell::parse(code, &|| false).1.is_none()
}

/// Each character that stands outside quotes and is not escaped, with its offset.
fn unquoted(code: &str) -> impl Iterator<Item = (usize, char)> {
    let mut quote = None;
    let mut is_escaped = false;
    let mut is_in_comment = false;
    code.char_indices().filter(move |&(at, next)| {
        is_in_comment &= next != '\n';
        if is_in_comment || std::mem::take(&mut is_escaped) {
            return false;
        }
        match (quote, next) {
            (_, '\\') => is_escaped = true,
            (Some(open), _) => quote = Some(open).filter(|open| *open != next),
            (None, '\'' | '"' | '`') => quote = Some(next),
            (None, '#') if at == 0 || code[..at].ends_with(char::is_whitespace) => is_in_comment = true,
            (None, _) => return true,
        }
        false
    })
}

/// The parts between the semicolons and line breaks that stand outside brackets.
fn statements(code: &str) -> Vec<&str> {
    let mut statements = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    for (at, next) in unquoted(code).chain([(code.len(), '\n')]) {
        depth = (depth + usize::from(next == '(')).saturating_sub(usize::from(next == ')'));
        if (matches!(next, ';' | '\n') && depth == 0) || at == code.len() {
            statements.push(code[start..at].trim());
            start = at + 1;
        }
    }
    statements.retain(|it| !it.is_empty() && !it.starts_with('#'));
    statements
}

fn first_word(statement: &str) -> (&str, &str) {
    let end = statement.find(|next: char| next.is_whitespace() || next == '(').unwrap_or(statement.len());
    (&statement[..end], statement[end..].trim_start())
}

fn without_keywords<'a>(mut statement: &'a str, keywords: Names) -> &'a str {
    while keywords.has(first_word(statement).0) {
        statement = first_word(statement).1;
    }
    statement
}

/// What is inside the brackets that some text starts with, and what follows them.
fn bracketed(text: &str) -> (&str, &str) {
    let mut depth = 0;
    let end = unquoted(text).find(|(_, next)| {
        depth += i32::from(*next == '(') - i32::from(*next == ')');
        depth == 0
    });
    match end.filter(|_| text.starts_with('(')) {
        Some((end, _)) => (&text[1..end], text[end + 1..].trim_start()),
        None => ("", text),
    }
}

/// Fish writes `$(…)` as `(…)`.
fn with_dollars(statement: &str) -> String {
    let mut bash = String::new();
    let mut start = 0;
    for (at, _) in unquoted(statement).filter(|&(at, next)| next == '(' && !statement[..at].ends_with('$')) {
        bash += &statement[start..at];
        bash.push('$');
        start = at;
    }
    (bash + &statement[start..]).replace("$argv", "\"$@\"")
}

/// The bash code so far.
#[derive(Default)]
struct Rewritten {
    text: String,
    /// The words that end the open blocks, the innermost last.
    closers: Vec<&'static str>,
    /// The last line is a whole command, so that fish's `and` can be joined to it.
    ends_with_command: bool,
}

/// A command if bash can read it, and else one with an unknown effect.
fn checked(command: &str) -> &str {
    let is_whole = !command.is_empty() && is_bash(&format!("{{ {command}\n}}"));
    if is_whole { command } else { UNKNOWN }
}

impl Rewritten {
    fn line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
        self.ends_with_command = false;
    }

    fn command(&mut self, command: &str) {
        self.line(checked(command));
        // A comment would swallow whatever is joined to the line.
        self.ends_with_command = !command.contains('#');
    }

    /// Opens a block. The `:` keeps it from being empty.
    fn open(&mut self, head: &str, closer: &'static str) {
        let is_readable = is_bash(&format!("{head}\n:\n{closer}"));
        self.line(&if is_readable { format!("{head}\n:") } else { format!("if {UNKNOWN}\nthen\n:") });
        self.closers.push(if is_readable { closer } else { "fi" });
    }

    fn close(&mut self) {
        let closer = self.closers.pop().unwrap_or(UNKNOWN);
        self.line(closer);
        self.ends_with_command = true;
    }

    /// Starts another branch of the open `if`, which runs only if `condition` holds.
    fn branch(&mut self, condition: &str) {
        if self.closers.last() == Some(&"fi") {
            self.line(&format!("elif {}\nthen\n:", checked(condition)));
        } else {
            self.command(UNKNOWN);
        }
    }

    fn assign(&mut self, name: &str, values: &str, exports: bool) {
        match shell_words::split(values) {
            Ok(words) if words.len() > 1 || values.contains('*') => {
                self.command(&format!("{name}=({values})"))
            }
            _ => self.command(&format!("{}{name}={values}", if exports { "export " } else { "" })),
        }
    }

    fn fish(&mut self, statement: &str) {
        // Whether a branch is taken is not worked out. This test may go either way.
        const MAYBE: &str = "[ -n \"$RANDOM\" ]";
        let mut statement = with_dollars(statement);
        // A pipe may lead into a block, as in `ls | while read name`.
        let leads_to_block = |&(at, next): &(usize, char)| {
            next == '|' && Names("while for if begin").has(first_word(statement[at + 1..].trim_start()).0)
        };
        let pipe = unquoted(&statement).find(leads_to_block);
        if let Some((at, _)) = pipe.filter(|(at, _)| is_bash(&statement[..*at])) {
            self.line(&statement[..=at]);
            statement = statement[at + 1..].trim_start().into();
        }
        let (joiner, rest) = first_word(&statement);
        let statement = if Names("and or").has(joiner) { rest } else { &statement };
        if self.ends_with_command && Names("and or").has(joiner) {
            self.text.pop();
            self.text += if joiner == "and" { " &&\n" } else { " ||\n" };
        }
        let negated = |command: &str| match first_word(command) {
            ("not", rest) => format!("! {rest}"),
            _ => command.into(),
        };
        match first_word(statement) {
            ("for", rest) => self.open(&format!("for {rest}\ndo"), "done"),
            ("while", rest) => self.open(&format!("while {}\ndo", negated(rest)), "done"),
            ("if", rest) => self.open(&format!("if {}\nthen", negated(rest)), "fi"),
            ("else", rest) if first_word(rest).0 == "if" => self.branch(&negated(first_word(rest).1)),
            ("else" | "case", _) => self.branch(MAYBE),
            ("switch", rest) => self.open(&format!("if : {rest}; {MAYBE}\nthen"), "fi"),
            ("function", rest) => self.open(&format!("{}() {{", first_word(rest).0), "}"),
            ("begin", rest) => {
                self.open("{", "}");
                if !rest.is_empty() {
                    self.command(rest);
                }
            }
            ("end", rest) => {
                self.close();
                self.after_block(rest);
            }
            ("set", rest) => {
                let (name, values) = first_word(without_keywords(rest, Names("-*")));
                let options = rest.split_whitespace().take_while(|word| word.starts_with('-'));
                self.assign(name, values, options.into_iter().any(|it| it.contains('x')));
            }
            _ => self.command(&negated(statement)),
        }
    }

    /// Adds what follows the end of a block on its line, such as a redirection or a pipe.
    fn after_block(&mut self, rest: &str) {
        if !rest.is_empty() {
            self.command(&format!("{UNKNOWN} {rest}"));
        }
    }

    fn csh(&mut self, statement: &str) {
        let (keyword, rest) = first_word(statement);
        let (_, after_condition) = bracketed(rest);
        match keyword {
            "foreach" => {
                let (name, list) = first_word(rest);
                self.open(&format!("for {name} in {}\ndo", bracketed(list).0), "done");
            }
            "while" => self.open(&format!("while {UNKNOWN}\ndo"), "done"),
            "if" | "switch" => {
                self.open(&format!("if {UNKNOWN}\nthen"), "fi");
                if keyword == "if" && after_condition != "then" {
                    self.command(after_condition);
                    self.close();
                }
            }
            "else" | "case" | "default:" => self.branch(UNKNOWN),
            "end" | "endif" | "endsw" => self.close(),
            "setenv" => self.assign(first_word(rest).0, first_word(rest).1, true),
            "set" => {
                let (name, value) = rest.split_once('=').unwrap_or((rest, ""));
                let value = value.trim();
                self.assign(
                    name.trim(),
                    if value.starts_with('(') { bracketed(value).0 } else { value },
                    false,
                );
            }
            _ => self.command(&statement.replace(">!", ">|")),
        }
    }
}
