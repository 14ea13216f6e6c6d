//! The one option parser that serves every program.

use crate::plumbing::Names;
use crate::vocabulary::Value;

#[derive(Debug, Default)]
pub struct Options {
    /// Names without their dashes, in order.
    pub flags: Vec<(String, Option<Value>)>,
    pub operands: Vec<Value>,
    /// How many operands came before a `--`.
    pub dashes: Option<usize>,
}

impl Options {
    /// `valued` lists the options that take a value, without dashes. `i?` takes one only if it is
    /// attached, and a lone `-` says that `-word` is one option, not a bundle of letters.
    pub fn parse(args: &[Value], valued: &str) -> Self {
        Self::leading(args, valued, usize::MAX)
    }

    /// The same, but the operand after the first `own` starts a command, whose options are left alone.
    pub fn leading(args: &[Value], valued: &str, own: usize) -> Self {
        let specs = || valued.split_ascii_whitespace();
        let takes_value = |name: &str| specs().any(|spec| spec == name);
        let single_dash = takes_value("-");
        let mut options = Self::default();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let text = arg.text.as_str();
            if options.dashes.is_some()
                || options.operands.len() > own
                || text == "-"
                || !text.starts_with('-')
            {
                options.operands.push(arg.clone());
            } else if text == "--" {
                options.dashes = Some(options.operands.len());
            } else if let Some(long) = text.strip_prefix("--").or(single_dash.then(|| &text[1..])) {
                options.flags.push(match long.split_once('=') {
                    Some((name, value)) => (name.into(), Some(arg.with_text(value))),
                    None => (long.into(), takes_value(long).then(|| args.next().cloned()).flatten()),
                });
            } else {
                for (at, letter) in text.char_indices().skip(1) {
                    let (name, rest) = text[at..].split_at(letter.len_utf8());
                    let value = match rest {
                        "" if takes_value(name) => args.next().cloned(),
                        "" => None,
                        _ => specs()
                            .any(|spec| spec.trim_end_matches('?') == name)
                            .then(|| arg.with_text(rest)),
                    };
                    let ends_bundle = value.is_some();
                    options.flags.push((name.into(), value));
                    if ends_bundle {
                        break;
                    }
                }
            }
        }
        options
    }

    /// Whether any of these is given. `rec*` also accepts the abbreviations that programs do.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|(name, _)| Names(names).has(name))
    }

    /// Whether no option but these is given.
    pub fn only(&self, names: &str) -> bool {
        self.flags.iter().all(|(name, _)| Names(names).has(name))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl DoubleEndedIterator<Item = &'a Value> {
        self.flags
            .iter()
            .filter(move |(name, _)| Names(names).has(name))
            .filter_map(|(_, value)| value.as_ref())
    }

    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a Value> {
        self.values(names).next_back()
    }

    /// An operand's text, or nothing at all if there are fewer.
    pub fn word(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", |operand| &operand.text)
    }

    /// The operands from this one on.
    pub fn from(&self, index: usize) -> &[Value] {
        self.operands.get(index..).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_option_is_read() {
        for (line, valued, own, expected) in [
            ("-rf a -- -b", "", usize::MAX, "r f | a -b"),
            ("a --out=x --in y -n5 -m 6", "in n m", usize::MAX, "out=x in=y n=5 m=6 | a"),
            ("-ni.bak -i x -", "i?", usize::MAX, "n i=.bak i | x -"),
            ("-auto-approve -chdir=x", "-", usize::MAX, "auto-approve chdir=x | "),
            ("-k 1 5 -v rm -rf x", "k", 1, "k=1 v | 5 rm -rf x"),
        ] {
            let args: Vec<Value> = line.split(' ').map(Value::from).collect();
            let options = Options::leading(&args, valued, own);
            let flag = |(name, value): &(String, Option<Value>)| {
                value.as_ref().map_or(name.clone(), |it| format!("{name}={}", it.text))
            };
            let flags: Vec<String> = options.flags.iter().map(flag).collect();
            assert_eq!(
                format!("{} | {}", flags.join(" "), Value::joined(&options.operands, " ").text),
                expected
            );
        }
    }
}
