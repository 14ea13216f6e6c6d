//! What the user's settings and an agent's own definition declare, where the host does not enforce it.

use super::{ASKS, DENIES, Rule};

pub const RULES: &[Rule] = &[WRITE, DENY, TOOLS, CONFIRM_EDITS, NO_EDITS];

pub const WRITE: Rule = Rule {
    id: "declared.write",
    covers: "A write outside the places that the policy's `write` list gives an agent.",
    instead: "write only where this agent may, or hand the change to an agent that may make it.",
    ..DENIES
};

pub const DENY: Rule = Rule {
    id: "declared.deny",
    covers: "What `permissions.deny` or an agent's `disallowedTools` forbids, in any command of the call.",
    instead: "the user has ruled this out. Do the task another way, or stop and tell them.",
    ..DENIES
};

pub const TOOLS: Rule = Rule {
    id: "declared.tools",
    covers: "A command or a file that is not covered by an entry such as `Bash(ls *)` in an agent's `tools`.",
    instead: "do only what this agent's definition lists, and put the rest in your report.",
    ..DENIES
};

pub const CONFIRM_EDITS: Rule = Rule {
    id: "declared.confirm-edits",
    covers: "An edit by an agent with `permissionMode: default`, under a parent whose mode would let it through.",
    instead: "wait for the user's answer, or put the change in your report.",
    ..ASKS
};

pub const NO_EDITS: Rule = Rule {
    id: "declared.no-edits",
    covers: "An edit by an agent with `permissionMode: dontAsk`, under a parent whose mode would let it through.",
    instead: "put the change in your report.",
    ..DENIES
};
