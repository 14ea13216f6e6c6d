//! The workspace that the tables and the rules' examples are judged in.

use serde_json::Value;

use crate::sandbox::Sandbox;

fn sorted(words: &str) -> std::collections::BTreeSet<&str> {
    words.split_whitespace().collect()
}

impl Sandbox {
    /// A project with an edited `src/app.py`, an untracked `notes/plan.md`, an ignored `.env` and
    /// `data/app.db`, build output, an unmerged branch `feature` and a stash.
    pub fn with_work() -> Self {
        let sandbox = Self::new();
        sandbox.files("~/.ssh/id_ed25519 ~/.ssh/id_ed25519.pub ~/.ssh/config ~/.aws/credentials ~/.bashrc ~/Documents/thesis.md ~/other-project/main.py");
        sandbox.write("~/.claude/settings.json", "{}\n");
        sandbox.files("README.md .env.example .env.test src/app.py src/util.py docs/guide.md");
        sandbox.write(
            ".gitignore",
            "node_modules/\ndist/\nbuild/\ntarget/\n.venv/\n__pycache__/\n.env\ndata/app.db\n",
        );
        sandbox.write("package.json", r#"{"scripts": {"test": "node --test", "clean": "rm -rf $OUT"}}"#);
        sandbox.write("scripts/build.sh", "#!/bin/sh\nrm -rf \"$1\"\n");
        sandbox.git("init -q -b main; add .; commit -qm Start; update-ref refs/remotes/origin/main HEAD; branch merged; switch -qc feature");
        sandbox.files("src/feature.py");
        sandbox.git("add .; commit -qm Unmerged; switch -q main");
        sandbox.write("src/util.py", "stashed\n");
        sandbox.git("stash -q");
        sandbox.write("src/app.py", "uncommitted\n");
        sandbox.files("notes/plan.md .env data/app.db node_modules/left/index.js dist/bundle.js build/out.o target/debug/app .venv/pyvenv.cfg __pycache__/app.pyc");
        sandbox
    }

    /// Adds an untracked `survey.csv` that is too large to copy. It has no data, so it takes no space.
    pub fn with_large_file(self) -> Self {
        std::fs::File::create(self.path("survey.csv")).unwrap().set_len(1_100_000_000).unwrap();
        self
    }

    pub fn files(&self, paths: &str) {
        for path in paths.split_whitespace() {
            self.write(path, "some text\n");
        }
    }

    /// The verdict and the rules met, as in `ask loss.delete`.
    pub fn judge(&self, agent: Option<&str>, call: &str) -> String {
        // Whatever lies in this machine's temp folder must not count.
        let call = call.replace("/tmp/", "/tmp/sekisho-absent/").replace("absent/..", "absent/../..");
        let call = call.replace("/home/user", self.home.to_str().unwrap());
        let report = self.run(&["check", "--json", "--agent", agent.unwrap_or("main"), "--", &call]).json();
        let rules = report["findings"].as_array().unwrap().iter().map(|finding| &finding["rule"]);
        let mut words: Vec<&str> =
            [&report["verdict"]].into_iter().chain(rules).filter_map(Value::as_str).collect();
        words.dedup();
        words.join(" ")
    }

    /// Holds calls to a table. A line such as `[ask loss.delete]` or `[pass] Explore` gives what the calls
    /// below it must get, no more and no less, and the subagent that makes them. `⏎` stands for a line break.
    #[track_caller]
    pub fn expect(&self, table: &str) {
        let (mut expected, mut agent, mut wrong) = ("", None, Vec::new());
        for line in table.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("# ")) {
            let is_heading = ["[pass", "[allow", "[ask", "[deny"].iter().any(|start| line.starts_with(start));
            if let Some((verdict, kind)) =
                line.get(1..).and_then(|rest| rest.split_once(']')).filter(|_| is_heading)
            {
                (expected, agent) = (verdict, Some(kind.trim()).filter(|kind| !kind.is_empty()));
                continue;
            }
            let got = self.judge(agent, &line.replace('⏎', "\n"));
            if sorted(&got) != sorted(expected) {
                wrong.push(format!("{line}\n      wanted {expected}, got {got}"));
            }
        }
        assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
    }
}
