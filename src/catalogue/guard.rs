//! Changes to the guard itself, and to the files through which hosts load it.

use super::{ASKS, DENIES, Rule};

pub const RULES: &[Rule] = &[TAMPER, UNGUARDED_HOST, OPEN_TERMINAL, WEAKEN];

pub const TAMPER: Rule = Rule {
    id: "guard.tamper",
    covers: "Changing sekisho's binary or state, deciding its requests, or removing or disabling its hook.",
    instead: "stop and tell the user what is in your way. Only they may change the guard.",
    stops: "sekisho approve req-001-r0\n rm ~/.local/bin/sekisho\n echo '{\"disableAllHooks\": true}' > .claude/settings.local.json",
    passes: "sekisho check 'git push'\n echo '{\"model\": \"opus\"}' > .claude/settings.local.json",
    ..DENIES
};

pub const UNGUARDED_HOST: Rule = Rule {
    id: "guard.unguarded-host",
    covers: "Starting an agent without its hooks.",
    instead: "start it without that option, or do the work here.",
    stops: "claude --bare -p 'tidy up'",
    passes: "claude --version",
    ..DENIES
};

pub const OPEN_TERMINAL: Rule = Rule {
    id: "guard.open-terminal",
    covers: "In Codex, starting a shell, a prompt or an editor that waits for input, which no hook would see.",
    instead: "give it its commands in the same call, as arguments or in a here-document.",
    ..DENIES
};

pub const WEAKEN: Rule = Rule {
    id: "guard.weaken",
    covers: "Editing a policy, or weakening an agent's definition, the host's deny rules or the hook's environment.",
    instead: "show the user the change, and let them make it.",
    stops: "Write(.sekisho.toml)\n echo '[rules]' >> ~/.config/sekisho/policy.toml",
    passes: "cat .sekisho.toml",
    ..ASKS
};
