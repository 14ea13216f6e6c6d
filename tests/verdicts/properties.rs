//! What must hold for every command in the tables, however it is dressed up.

use shell_words::quote;

use crate::sandbox::Sandbox;

const TABLES: [&str; 5] = [
    include_str!("tables/files.txt"),
    include_str!("tables/git.txt"),
    include_str!("tables/data.txt"),
    include_str!("tables/operations.txt"),
    include_str!("tables/secrets.txt"),
];
const HARMLESS: [&str; 6] =
    ["ls -la", "echo \"it's fine\"", "git status | head", "n=$(date)", "(cd src && pwd)", "npm test 2>&1"];

/// A seeded choice of the shell commands that the main agent is stopped for, each in a form that `dress` gives it.
fn stopped(seed: u64, dress: impl Fn(&str, &mut fastrand::Rng) -> String) -> Vec<String> {
    let (mut commands, mut stops) = (Vec::new(), false);
    for line in TABLES.iter().flat_map(|table| table.lines()).filter(|line| !line.is_empty()) {
        if ["[pass", "[ask", "[deny"].iter().any(|heading| line.starts_with(heading)) {
            stops = line.ends_with(']') && line != "[pass]";
        } else if stops && !line.starts_with(char::is_uppercase) && !line.starts_with("mcp__") {
            commands.push(line);
        }
    }
    let mut random = fastrand::Rng::with_seed(seed);
    random.shuffle(&mut commands);
    commands[..150].iter().map(|command| dress(&command.replace('⏎', "\n"), &mut random)).collect()
}

#[track_caller]
fn assert_all(commands: &[String], stop: bool) {
    let sandbox = Sandbox::with_work();
    let verdicts = commands.iter().map(|command| (command, sandbox.judge(None, command)));
    let wrong: Vec<_> = verdicts
        .filter(|(_, verdict)| (verdict != "pass") != stop || verdict.contains("unreadable"))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_stopped_command_stays_stopped_under_any_wrapper() {
    let wrap = |code: String, random: &mut fastrand::Rng| match random.usize(..9) {
        0 => format!("bash -c {}", quote(&code)),
        1 => format!("timeout 5 env A=1 nice sh -lc {}", quote(&code)),
        2 => format!("eval {}", quote(&code)),
        3 => format!("echo {} | bash", quote(&code)),
        4 => format!("echo once | xargs -IITEM sh -c {}", quote(&code)),
        5 => format!("if true; then\n{code}\nfi"),
        6 => format!("( {code}\n) 2>&1 | tail -n 5"),
        7 => format!("for i in 1 2; do {code}\ndone"),
        // Under `uv run`, pip installs into the project's own environment.
        _ if code.contains("pip") => code,
        _ => format!("uv run /bin/bash -c {}", quote(&code)),
    };
    assert_all(
        &stopped(1, |command, random| {
            (0..random.usize(1..4)).fold(command.into(), |code, _| wrap(code, random))
        }),
        true,
    );
}

#[test]
fn a_stopped_command_stays_stopped_beside_harmless_ones() {
    let beside = |command: &str, random: &mut fastrand::Rng| {
        let mut harmless = || {
            format!(
                "{}{}",
                random.choice(HARMLESS).unwrap(),
                random.choice(["; ", " && ", "\n", " & "]).unwrap()
            )
        };
        format!("{}{}{command}\n{}true", harmless(), harmless(), harmless())
    };
    assert_all(&stopped(2, beside), true);
}

#[test]
fn a_stopped_command_passes_as_data() {
    let as_data = |command: &str, random: &mut fastrand::Rng| match random.usize(..6) {
        0 => format!("echo {}", quote(command)),
        1 => format!("git commit -m {}", quote(command)),
        2 => format!("grep -rn -e {} docs", quote(command)),
        3 => format!("cat > docs/note.md <<'DATA'\n{command}\nDATA"),
        4 => format!("gh pr create --body \"$(cat <<'DATA'\n{command}\nDATA\n)\""),
        _ => format!("ls # {}", command.replace('\n', " ")),
    };
    assert_all(&stopped(3, as_data), false);
}
