//! The command line of a handler that a host hands to a shell.

use crate::shell::command_line;
use crate::shell::powershell::{self, syntax};

/// The shell that runs a handler.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookShell {
    Posix,
    /// PowerShell 7 or Windows PowerShell.
    Pwsh,
    Cmd,
}

impl HookShell {
    /// The start of a line that runs this program. cmd would drop the quotes at the very start of a line.
    pub fn starting(self, program: &str) -> String {
        match self {
            Self::Posix => shell_words::quote(program).into(),
            Self::Pwsh => format!("& '{}'", program.replace('\'', "''").replace('’', "’’")),
            Self::Cmd => format!("call \"{program}\""),
        }
    }

    /// At the end of a line, this turns a crash or a missing binary into a refusal. Without it PowerShell exits
    /// with 1 where the guard has refused, and after `|| exit 2` too.
    pub fn or_refuse(self) -> &'static str {
        match self {
            Self::Posix | Self::Cmd => " || exit 2",
            Self::Pwsh => "; if ($LASTEXITCODE -ne 0) { exit 2 }",
        }
    }
}

/// The words of the first command in a line, in whichever shell's form it is.
pub fn words(line: &str) -> Option<Vec<String>> {
    if let Some(rest) = line.strip_prefix("call \"") {
        return Some(command_line::split(&format!("\"{rest}")));
    }
    if !line.starts_with('&') {
        return shell_words::split(line).ok();
    }
    let script = powershell::parse(line).ok()?;
    let syntax::Kind::Chain(pipeline, _) = &script.end.first()?.kind else { return None };
    let syntax::Work::Command(command) = &pipeline.first()?.work else { return None };
    let args = command.arguments.iter().map(|(_, span)| line[span.clone()].into());
    Some([command.name.literal()?.into()].into_iter().chain(args).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_with_odd_signs_is_read_back_in_each_form() {
        let program = r"C:\Users\O'Neil & $on’s\sekisho.exe";
        for shell in [HookShell::Posix, HookShell::Pwsh, HookShell::Cmd] {
            let line = format!("{} hook --host a{}", shell.starting(program), shell.or_refuse());
            assert_eq!(words(&line).unwrap()[..4], [program, "hook", "--host", "a"], "{line}");
        }
    }
}
