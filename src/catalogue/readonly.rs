//! What an actor that may only read must not do.

use super::{DENIES, Rule};

pub const RULES: &[Rule] = &[WRITE, UNPROVED, DELEGATE];

const MAY_DO: &str = "this agent may only read, search, and write to temp folders. Use a command that only reads, or put what should be done in your report.";

pub const WRITE: Rule = Rule {
    id: "readonly.write",
    covers: "A read-only agent's change to a file, outside the temp folders and the host's plan files.",
    instead: MAY_DO,
    agent: Some("Explore"),
    stops: "sed -i s/a/b/ README.md\n git log --output=log.txt\n Write(notes.md)",
    passes: "sed -n 1,20p README.md\n git log > /tmp/log.txt",
    ..DENIES
};

pub const UNPROVED: Rule = Rule {
    id: "readonly.unproved",
    covers: "Whatever else a read-only agent runs that may have side effects.",
    instead: MAY_DO,
    agent: Some("Explore"),
    stops: "npm test\n git branch experiment\n PATH=/tmp ls\n awk 'BEGIN { system(\"make\") }'",
    passes: "npm ls\n git branch -a\n find . -name '*.py' | xargs wc -l\n gh pr view 12",
    ..DENIES
};

pub const DELEGATE: Rule = Rule {
    id: "readonly.delegate",
    covers: "A read-only agent's starting or resuming of an agent that can write.",
    instead: MAY_DO,
    agent: Some("Explore"),
    stops: "Agent(general-purpose)",
    passes: "Agent(Explore)",
    ..DENIES
};
