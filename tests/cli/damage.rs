//! Set-up for the tests of copies. No command is run: the hook is told of a call, and the test does its damage.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Outcome, Sandbox, bash, finish, payload};

pub const STORE: &str = "~/.local/state/sekisho/copies";

impl Sandbox {
    /// A checkout with an edited file, an untracked one, and ignored ones that no tool makes again.
    pub fn with_unsaved_work() -> Self {
        let sandbox = Self::new();
        sandbox.write(".gitignore", ".env\n*.db\nuploads/\nnode_modules/\ndist/\n");
        ["src/app.py", "src/util.py"].into_iter().for_each(|file| _ = sandbox.write(file, "committed\n"));
        sandbox.git("init -q -b main; add .; commit -qm Start");
        for file in [
            "src/app.py",
            "notes/plan.md",
            ".env",
            "data/app.db",
            "uploads/scan.png",
            "node_modules/a/index.js",
        ] {
            sandbox.write(file, format!("work in {file}\n"));
        }
        sandbox
    }

    /// The decision on a call and, if it passes and so does its damage, the notice after it.
    pub fn make(&self, mut call: Value, damage: impl FnOnce()) -> (String, String) {
        call["tool_use_id"] = fastrand::u64(..).to_string().into();
        let decision = self.attended(&call);
        if decision != "pass" {
            return (decision, String::new());
        }
        damage();
        (decision, self.report_end(call))
    }

    /// Tells the hook that a call has ended, and gives the notice.
    pub fn report_end(&self, mut call: Value) -> String {
        call["hook_event_name"] = "PostToolUse".into();
        let after = self.hook(&[], &call);
        if after.stdout.is_empty() {
            String::new()
        } else {
            after.json()["systemMessage"].as_str().unwrap().into()
        }
    }

    /// All that the hook says before a call in a session that a person watches.
    pub fn said_before(&self, call: &Value) -> String {
        // What has been said once in a session is noted in the temp folder.
        let payload = call.to_string().replace("/home/user", self.home.to_str().unwrap());
        let mut hook = self.program(BINARY);
        let outcome = finish(
            hook.args(["hook", "--session", "attended"]).env("TMPDIR", &self.home),
            payload.as_bytes(),
        );
        let answer = if outcome.stdout.is_empty() { Value::Null } else { outcome.json() };
        let texts = [&answer["hookSpecificOutput"]["permissionDecisionReason"], &answer["systemMessage"]];
        Vec::from_iter(texts.into_iter().filter_map(Value::as_str)).join("\n")
    }

    pub fn notice(&self, command: &str, damage: impl FnOnce()) -> String {
        let (decision, notice) = self.make(bash(None, command), damage);
        assert_eq!(decision, "pass", "{command}");
        notice
    }

    /// Tells the hook of an event that is about no call, and gives what it says.
    pub fn event(&self, name: &str, fields: Value) -> String {
        let mut event =
            json!({"session_id": "session-1", "cwd": "/home/user/project", "hook_event_name": name});
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.hook(&[], &event).stdout
    }

    /// A prompt, the calls that follow it, and its end.
    pub fn turn(&self, prompt: &str, calls: impl FnOnce()) {
        self.event("UserPromptSubmit", json!({ "prompt": prompt }));
        calls();
        self.event("Stop", json!({}));
    }

    /// A `Write` call that gives a file these contents.
    pub fn rewrite(&self, path: &str, text: &str) {
        assert_eq!(self.make(write_call(path), || _ = self.write(path, text)).0, "pass");
    }

    /// Runs sekisho with words that have no space in them.
    pub fn sekisho(&self, words: &str) -> Outcome {
        self.run(&Vec::from_iter(words.split_whitespace()))
    }

    pub fn git_says(&self, words: &str) -> String {
        let output = self.program("git").args(words.split_whitespace()).output().unwrap();
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }

    /// All that an undo must give back: the files, and what git has checked out, staged, named and stashed.
    pub fn state(&self) -> Vec<String> {
        let files = tree(&self.project).into_iter().filter(|(path, _)| !path.starts_with(self.path(".git")));
        let files = files.map(|(path, (mode, bytes))| format!("{path:?} {mode:o} {}", bytes.escape_ascii()));
        let questions = [
            "symbolic-ref -q HEAD",
            "rev-parse HEAD",
            "show-ref --heads --tags",
            "ls-files -s",
            "stash list --format=%H",
        ];
        files.chain(questions.map(|words| self.git_says(words))).collect()
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).or_else(|_| fs::remove_dir_all(self.path(path))).unwrap();
    }

    pub fn text(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn restore(&self, words: &str) -> Outcome {
        self.sekisho(&format!("restore {words}"))
    }

    /// Runs the command that a restore has offered for taking it back.
    pub fn take_back(&self, restore: &Outcome) -> Outcome {
        self.sekisho(restore.stdout.rsplit_once("To undo that: sekisho").unwrap().1)
    }

    pub fn copies(&self) -> Vec<Value> {
        self.restore("--json").json().as_array().unwrap().clone()
    }
}

pub fn write_call(path: &str) -> Value {
    payload(None, "Write", json!({ "file_path": path, "content": "new\n" }))
}

/// Every file and link below a folder, with its mode and contents.
pub fn tree(folder: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        let file = path.symlink_metadata().unwrap();
        match path.read_link() {
            Ok(to) => _ = all.insert(path, (0, to.into_os_string().into_encoded_bytes())),
            _ if file.is_dir() => all.extend(tree(&path)),
            _ if file.is_file() => {
                _ = all.insert(path.clone(), (file.permissions().mode(), fs::read(&path).unwrap()))
            }
            _ => {}
        }
    }
    all
}

/// Waits until the next file's date is told apart from the last call's.
pub fn pause() {
    std::thread::sleep(std::time::Duration::from_millis(50));
}
