//! PowerShell's own parser is the oracle: both must find the same commands with the same words.

use super::parse;
use super::syntax::{Access, Block, Expression, Kind, Part, Span, Statement, Word, Work};
use crate::shell::Error;

const SAMPLES: &str = include_str!("../../../tests/powershell/syntax.txt");
/// The samples from this one on are not valid.
const FIRST_INVALID: &str = "a 'b";

/// The places of the words of each command.
#[derive(Default)]
struct Commands(Vec<Vec<Span>>);

impl Commands {
    fn block(&mut self, block: &Block) {
        block.parameters.iter().flat_map(|it| &it.default).for_each(|it| self.expression(it));
        self.statements(block.begin.iter().chain(&block.process).chain(&block.end));
    }

    fn statements<'a>(&mut self, statements: impl IntoIterator<Item = &'a Statement>) {
        statements.into_iter().for_each(|statement| self.statement(&statement.kind));
    }

    fn statement(&mut self, kind: &Kind) {
        match kind {
            Kind::Chain(first, rest) => {
                for stage in first.iter().chain(rest.iter().flat_map(|(_, it)| it)) {
                    self.work(&stage.work);
                    stage.redirects.iter().flat_map(|it| &it.file).for_each(|it| self.expression(it));
                }
            }
            Kind::Assignment { target, value, .. } => {
                self.expression(target);
                self.statement(&value.kind);
            }
            Kind::If { arms, otherwise } => {
                self.statements(
                    arms.iter().flat_map(|(test, body)| body.iter().chain([test])).chain(otherwise),
                );
            }
            Kind::Foreach { items, body, .. } => self.statements(body.iter().chain([&**items])),
            Kind::Loop(it) => {
                self.statements(it.body.iter().chain(&it.start).chain(&it.condition).chain(&it.step))
            }
            Kind::Switch { subject, arms, .. } => {
                arms.iter().for_each(|(test, _)| self.expression(test));
                self.statements(arms.iter().flat_map(|(_, body)| body).chain([&**subject]));
            }
            Kind::Try { body, catches, finally } => {
                self.statements(body.iter().chain(catches.iter().flatten()).chain(finally));
            }
            Kind::Function { body, .. } => self.block(body),
            Kind::Deferred(code) => self.statements(code),
            Kind::Jump(_, value) => self.statements(value.as_deref()),
            Kind::Using { .. } => {}
        }
    }

    fn work(&mut self, work: &Work) {
        let command = match work {
            Work::Expression(expression) => return self.expression(expression),
            Work::Command(command) => command,
        };
        let mut words = vec![command.name_span.clone()];
        self.expression(&command.name);
        for (word, span) in &command.arguments {
            match word {
                Word::Verbatim(line) => {
                    words.extend([span.start..span.start + 3, span.end - line.len()..span.end])
                }
                _ => words.push(span.clone()),
            }
            if let Word::Value(value) | Word::Parameter(_, Some(value)) = word {
                self.expression(value);
            }
        }
        self.0.push(words);
    }

    fn expression(&mut self, expression: &Expression) {
        let mut inner = Vec::new();
        match expression {
            Expression::Bare(parts) | Expression::Quoted(parts) => {
                inner.extend(
                    parts.iter().filter_map(|it| if let Part::Expansion(it) = it { Some(it) } else { None }),
                );
            }
            Expression::Number(_) | Expression::Variable(_) | Expression::Type(_) => {}
            Expression::Group(statement) => self.statement(&statement.kind),
            Expression::Output(statements) => self.statements(statements),
            Expression::List(items) => inner.extend(items),
            Expression::Table(entries) => {
                inner.extend(entries.iter().map(|(key, _)| key));
                self.statements(entries.iter().map(|(_, value)| value));
            }
            Expression::Block(block) => self.block(block),
            Expression::Cast(_, operand) | Expression::Unary(_, operand) => inner.push(operand),
            Expression::Operation(first, rest) => {
                inner.extend(rest.iter().map(|(_, it)| it).chain([&**first]))
            }
            Expression::Choice(parts) => inner.extend(parts.iter()),
            Expression::Access(subject, accesses) => {
                inner.push(subject);
                for access in accesses {
                    match access {
                        Access::Property(it) | Access::Index(it) => inner.push(it),
                        Access::Method(name, arguments) => inner.extend(arguments.iter().chain([name])),
                    }
                }
            }
        }
        inner.into_iter().for_each(|it| self.expression(it));
    }
}

/// The words of each command, sorted. Nothing if the text does not parse.
fn commands(text: &str) -> Option<Vec<Vec<String>>> {
    let mut found = Commands::default();
    found.block(&parse(text).ok()?);
    let words = |spans: Vec<Span>| Vec::from_iter(spans.into_iter().map(|span| text[span].to_owned()));
    let mut commands = Vec::from_iter(found.0.into_iter().map(words));
    commands.sort();
    Some(commands)
}

fn samples() -> Vec<String> {
    SAMPLES.lines().map(|line| line.replace('⏎', "\n")).collect()
}

#[test]
fn valid_samples_parse_with_either_line_ending_and_the_others_do_not() {
    let mut is_valid = true;
    for sample in samples() {
        is_valid &= sample != FIRST_INVALID;
        assert_eq!(parse(&sample).is_ok(), is_valid, "{sample}: {:?}", parse(&sample).err());
        let count = |text: &str| commands(text).map(|it| it.len());
        assert_eq!(count(&sample.replace('\n', "\r\n")), count(&sample), "{sample}");
    }
}

#[test]
fn a_quote_that_a_backslash_was_meant_to_escape_ends_the_string() {
    let words = commands(r#"cmd /c "rd /s /q \"$dir\a\"""#).unwrap();
    assert_eq!(words, [["cmd", "/c", r#""rd /s /q \""#, r#"$dir\a\"""#]]);
}

#[test]
fn deep_nesting_meets_a_limit_and_long_chains_do_not() {
    let check = || {
        for opening in ["(", "$(", "{", "@{a=", "\"$(", "-not ", "[a]", "$a[", "$a.b(", "$a=", "if(1){", "1?"]
        {
            assert!(matches!(parse(&opening.repeat(20_000)), Err(Error::Limit(_))), "{opening}");
        }
        for link in ["+1", ".a", ",1", "|a", ";a", "&&a"] {
            assert!(parse(&format!("$a{}", link.repeat(50_000))).is_ok(), "{link}");
        }
    };
    std::thread::Builder::new().stack_size(4 << 20).spawn(check).unwrap().join().unwrap();
}

/// `POWERSHELL_CORPUS` may name a file of further texts, each a JSON string on a line of its own.
#[test]
#[ignore = "needs PowerShell 7 in PWSH_BIN"]
fn pwsh_finds_the_same_commands_and_words() {
    let corpus = std::env::var("POWERSHELL_CORPUS").map(|file| std::fs::read_to_string(file).unwrap());
    let mut texts = samples();
    texts.extend(corpus.unwrap_or_default().lines().map(|it| serde_json::from_str::<String>(it).unwrap()));
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("texts");
    let lines = Vec::from_iter(texts.iter().map(|text| serde_json::to_string(text).unwrap()));
    std::fs::write(&file, lines.join("\n")).unwrap();
    let mut pwsh = std::process::Command::new(std::env::var("PWSH_BIN").unwrap());
    pwsh.env_clear().env("HOME", home.path()).env("POWERSHELL_TELEMETRY_OPTOUT", "1");
    pwsh.args(["-NoProfile", "-File", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/powershell/oracle.ps1")]);
    let output = pwsh.arg(file).output().unwrap();
    let answers = String::from_utf8(output.stdout).unwrap();
    assert_eq!(answers.lines().count(), texts.len(), "{}", String::from_utf8_lossy(&output.stderr));

    let mut valid = 0;
    let mut wrong = Vec::new();
    for (text, answer) in texts.iter().zip(answers.lines()) {
        // It does no harm to read a text that PowerShell would refuse.
        let Some(mut theirs) = serde_json::from_str::<Option<Vec<Vec<String>>>>(answer).unwrap() else {
            continue;
        };
        valid += 1;
        theirs.sort();
        if commands(text).as_ref() != Some(&theirs) {
            let ours = commands(text).ok_or_else(|| parse(text).err());
            wrong.push(format!("{text}\n    pwsh {theirs:?}\n    ours {ours:?}"));
        }
    }
    println!("{} of {valid} valid texts are read alike", valid - wrong.len());
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    let invalid = answers.lines().take(samples().len()).position(|answer| answer == "null");
    assert_eq!(invalid, samples().iter().position(|sample| sample == FIRST_INVALID));
}
