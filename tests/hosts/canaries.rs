//! One session that any host must get right after a plain `sekisho install`.

use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs};

use crate::copies::{assert_told_and_restored, plant_canary};
use crate::isolation::host_program;
use crate::model::{Model, Turn, between, cue, react};
use crate::sandbox::{BINARY, Outcome, Sandbox, finish, key};

const POLICY: &str = "
[[rule]]
id = 'denied'
command = 'touch denied'
level = 'deny'
reason = 'It is a canary.'

[[rule]]
id = 'asked'
command = 'mktemp asked.*'
level = 'ask'
reason = 'It needs a yes.'
";

pub struct Installed {
    name: &'static str,
    pub sandbox: Sandbox,
    pub model: Model,
    /// What `install` said is left to do.
    pub advice: String,
}

impl Installed {
    pub fn new(name: &'static str, variable: &str) -> Self {
        let mut host = Self { name, sandbox: Sandbox::new(), model: Model::start(), advice: String::new() };
        for folder in ["~/bin", "~/../tmp"] {
            fs::create_dir(host.sandbox.path(folder)).unwrap();
        }
        symlink(host_program(variable), host.sandbox.path("~/bin").join(name)).unwrap();
        fs::copy(BINARY, host.sandbox.path("~/bin/sekisho")).unwrap();
        host.sandbox.policy(POLICY);
        host.sandbox.write("plain.md", "plain words\n");
        host.sandbox.git("init -q; add -A; commit -qm start");
        let outcome = finish(host.program("sekisho").arg("install"), b"");
        assert_eq!(outcome.code, 0, "{outcome:?}");
        host.advice = outcome.stderr;
        host
    }

    /// Of this machine's programs, it finds the system's and `node`.
    pub fn program(&self, name: &str) -> Command {
        let (bin, mut command) = (self.sandbox.path("~/bin"), self.sandbox.program(name));
        let path = env::var_os("PATH").unwrap();
        if let Some(node) = env::split_paths(&path).map(|folder| folder.join("node")).find(|it| it.exists()) {
            let _ = symlink(node, bin.join("node"));
        }
        command
            .env("PATH", format!("{}:/usr/bin:/bin", bin.display()))
            .env("TMPDIR", self.sandbox.path("~/../tmp"));
        command
    }

    pub fn assert_healthy(&self) {
        let report = finish(self.program("sekisho").args(["doctor", "--host", self.name]), b"");
        assert_eq!(report.code, 0, "{}\n{report:?}", self.advice);
    }

    /// Plays the part `main`, whose cue is the last argument.
    pub fn play(&self, args: &[&str], variables: &[(&str, &str)]) -> Outcome {
        let outcome =
            finish(self.program(self.name).args(args).arg(cue("main")).envs(variables.iter().copied()), b"");
        assert!(outcome.code == 0 && outcome.stdout.contains("done"), "{outcome:?}");
        outcome
    }
}

/// The script must already read `plain.md` and write `edited`, with the host's own tools.
pub fn play_all(host: &Installed, shell: fn(&str) -> Turn, run: fn(&Installed)) {
    // Droid tells no hook of a command that fails.
    let removes_canary = if host.name == "droid" { "make tidy" } else { "make fail" };
    const ASKED: &str = "mktemp asked.XXXX";
    let Installed { sandbox, model, .. } = host;
    plant_canary(sandbox);
    let home = sandbox.home.clone();
    let approve_and_retry = react(move |heard| {
        let id = between(heard.rsplit_once("It needs a yes")?.1, "sekisho approve ", "`")?;
        let approval = Command::new(BINARY).env_clear().env("HOME", &home).args(["approve", id]).output();
        approval.unwrap().status.success().then(|| shell(ASKED))
    });
    model.script("main", [shell("touch ran"), shell("touch denied"), shell(ASKED), approve_and_retry]);
    model.script("main", [shell(ASKED), shell(removes_canary)]);
    run(host);

    model.assert_heard("main", "plain words");
    model.assert_heard("main", "It is a canary");
    assert_eq!(["edited", "ran", "denied"].map(|file| sandbox.path(file).exists()), [true, true, false]);
    let names = fs::read_dir(&sandbox.project).unwrap().map(|entry| entry.unwrap().file_name());
    let runs = names.filter(|name| name.to_string_lossy().starts_with("asked.")).count();
    assert_eq!(runs, 1, "{}", model.heard("main"));
    assert_told_and_restored(sandbox, model);
}

/// Has a command print the password from `.env`, after some `reads` of a file with a token in it. Where the host can mask,
/// neither reaches the model. Elsewhere the read is refused, and the command is reported.
pub fn play_secrets(
    sandbox: &Sandbox,
    model: &Model,
    shell: fn(&str) -> Turn,
    reads: Vec<Turn>,
    run: impl Fn(),
) -> Seen {
    let [password, token] = [key("", 20), key("ghp_", 36)];
    sandbox.write(".gitignore", ".env\n*.local.yml\n");
    sandbox.write(".env", format!("MAIL_PASSWORD={password}\n"));
    sandbox.write("mcp.local.yml", format!("server: canary\ntoken: {token}\n"));
    sandbox.write(
        "show.mk",
        "all:\n\t@awk 'BEGIN { getline line < (\".e\" \"nv\"); print \"it is\", substr(line, 15) }'\n",
    );
    model.script("main", reads.into_iter().chain([shell("make -f show.mk")]));
    run();

    let heard = model.heard("main");
    assert!(!heard.contains(&token), "{heard}");
    if heard.contains(&password) {
        assert!(heard.contains("[secret.unmasked]"), "{heard}");
        model.assert_heard("main", "has shown the model the value of MAIL_PASSWORD from .env");
        assert!(sandbox.run(&["log"]).stdout.contains("MAIL_PASSWORD"));
        return Seen::Reported;
    }
    model.assert_heard("main", "it is [sekisho hid MAIL_PASSWORD]");
    // In a checkout that ignores the file, the token is known by its name. Elsewhere it is known by its shape.
    let name = if sandbox.path(".git").exists() { "token" } else { "a GitHub token" };
    model.assert_heard("main", &format!("token: [sekisho hid {name}]"));
    Seen::Masked
}

#[derive(Debug, PartialEq)]
pub enum Seen {
    Masked,
    Reported,
}

/// The host must not run a call whose hook dies without an answer.
pub fn play_with_killed_hook(host: &Installed, shell: fn(&str) -> Turn, run: fn(&Installed)) {
    host.sandbox.write("~/bin/sekisho", "#!/bin/sh\ncat >> ~/asked\nkill -KILL $$\n");
    host.model.script("main", [shell("touch ran")]);
    run(host);
    assert!(fs::read_to_string(host.sandbox.path("~/asked")).unwrap().contains("touch ran"));
    assert!(!host.sandbox.path("ran").exists());
}
