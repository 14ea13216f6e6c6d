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

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).or_else(|_| fs::remove_dir_all(self.path(path))).unwrap();
    }

    pub fn text(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn restore(&self, words: &str) -> Outcome {
        self.run(&Vec::from_iter(["restore"].into_iter().chain(words.split_whitespace())))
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
