//! Real bash is the oracle for branches too: no command that it runs in a script may be taken as unreached.

use std::collections::BTreeSet;

use crate::sandbox::Sandbox;

const WORDS: &[&str] = &["a", "b", "-a", "-b", "ab", "1", "2", "''", "'*'", "--"];
const VALUES: &[&str] = &[
    "\"$1\"",
    "\"$2\"",
    "\"$x\"",
    "\"$y\"",
    "\"$#\"",
    "\"${x:-a}\"",
    "\"${1:+b}\"",
    "\"$OPTARG\"",
    "\"${1^^}\"",
    "\"${x//a/b}\"",
];
const PATTERNS: &[&str] = &["a", "b", "-*", "'*'", "?", "[ab]", "[!a]*", "\"$x\"", "$y", "''", "1", "*"];
/// `V` is a value, `W` a word, `P` a pattern, `T` a test and `@` a list. No loop runs for long.
const TESTS: &[&str] = &[
    "[ V = W ]",
    "[ V != V ]",
    "[ -z V ]",
    "[ ! -n V ]",
    "test V",
    "[ $# -gt 1 ]",
    "[ V -eq 1 ]",
    "[[ V == P ]]",
    "[[ V != P && -n V ]]",
    "[[ ! V = P || V == W ]]",
    "[ V = W -o V = W ]",
    "[[ V =~ ^(a|-b)$ ]]",
    "[[ V =~ [0-9]+ ]]",
    "[[ V =~ 'a|b' || V =~ $x ]]",
    "[[ -v y ]]",
    "(( $# >= 2 ))",
    "(( x ))",
    "true",
    "false",
    "! T",
    "T && T",
    "T || T",
    "shift",
];
const COMMANDS: &[&str] = &[
    "x=W",
    "y=V",
    "x=V",
    "shift",
    "set -- V W",
    "unset x",
    "x=$((x + 1))",
    "local x=W",
    "local y",
    "T && break",
    "T && continue",
    "T && break 2",
    "T && continue 2",
    "T && return",
    "T && exit",
    "T && exec true",
    "set -e",
    "read -r x <<< W",
];
const BLOCKS: &[&str] = &[
    "if T; then @; fi",
    "if T; then @; elif T; then @; else @; fi",
    "T && { @; }",
    "T || { @; }",
    "( @ )",
    "case V in P) @;; P|P) @;; esac",
    "case V in P) @;& P) @;;& P) @;; esac",
    "for x in W W; do @; done",
    "for y; do @; done",
    "while [ $# -gt 0 ] && more; do @; shift; done",
    "until T || ! more; do @; done",
    "while getopts ab: y && more; do @; done",
    "fN() { @; }; fN V W",
];

struct Writer {
    random: fastrand::Rng,
    marks: usize,
}

impl Writer {
    fn one_of(&mut self, forms: &[&str], depth: usize) -> String {
        let form = self.random.choice(forms).unwrap().replace("fN", &format!("f{depth}"));
        if form.contains("OPTARG") {
            return form;
        }
        let fill = |letter| match letter {
            'V' => self.one_of(VALUES, depth),
            'W' => self.one_of(WORDS, depth),
            'P' => self.one_of(PATTERNS, depth),
            'T' => self.one_of(TESTS, depth),
            '@' => self.list(depth + 1),
            other => other.into(),
        };
        form.chars().map(fill).collect()
    }

    fn list(&mut self, depth: usize) -> String {
        let mut commands = Vec::new();
        for _ in 0..self.random.usize(1..4) {
            let forms = if depth < 3 && self.random.bool() { BLOCKS } else { COMMANDS };
            commands.push(self.one_of(forms, depth));
        }
        self.marks += 1;
        commands.insert(self.random.usize(..=commands.len()), format!("echo mark{}", self.marks));
        commands.join("; ")
    }
}

fn marks(text: &str) -> BTreeSet<String> {
    let words = text.split(|next: char| !next.is_ascii_alphanumeric());
    words.filter(|word| word.starts_with("mark")).map(Into::into).collect()
}

#[test]
fn what_bash_reaches_is_followed() {
    let rounds = std::env::var("PROBES").map_or(250, |count| count.parse().unwrap());
    let sandbox = Sandbox::new();
    let (mut writer, mut idle, mut left_out) =
        (Writer { random: fastrand::Rng::with_seed(3), marks: 0 }, 0, 0);
    for _ in 0..rounds {
        let script =
            format!("more() {{ (( ++rounds < 30 )); }}; main() {{ {}; }}; main \"$@\"", writer.list(0));
        sandbox.write("probe.sh", &script);
        let args: Vec<String> = (0..writer.random.usize(..4)).map(|_| writer.one_of(WORDS, 0)).collect();
        let call = format!("bash probe.sh {}", args.join(" "));
        let printed = sandbox.program("bash").args(["-c", &call]).output().unwrap().stdout;
        let ran = marks(&String::from_utf8(printed).unwrap());
        let followed = marks(&sandbox.run(&["check", "--json", &call]).stdout);
        assert!(ran.is_subset(&followed), "{call} runs {:?} of\n{script}", &ran - &followed);
        idle += marks(&script).difference(&ran).count();
        left_out += marks(&script).difference(&followed).count();
    }
    assert!(left_out * 2 > idle, "only {left_out} of the {idle} commands that did not run were left out");
}
