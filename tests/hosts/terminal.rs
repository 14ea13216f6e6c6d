//! A program in a terminal, with the test as the person at the keys.

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// A dialog ignores the keys that come just after it opens.
const PAUSE: Duration = Duration::from_millis(700);

pub struct Terminal {
    folder: tempfile::TempDir,
}

impl Terminal {
    /// Starts `program` under tmux, with its arguments, its folder and only its variables.
    pub fn open(program: &Command) -> Self {
        let terminal = Self { folder: tempfile::tempdir().unwrap() };
        let mut tmux = terminal.tmux(&["new-session", "-d", "-x", "200", "-y", "150"]);
        // The screen outlives the program, so that a failure can show it.
        tmux.args(["sh", "-c", r#""$@"; sleep 300"#, "sh"])
            .arg(program.get_program())
            .args(program.get_args());
        tmux.env_clear().envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        assert!(tmux.current_dir(program.get_current_dir().unwrap()).status().expect("tmux").success());
        terminal
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        let start = Instant::now();
        while !self.screen().contains(text) {
            assert!(start.elapsed().as_secs() < 90, "{text:?} never showed:\n{}", self.screen().trim());
            sleep(Duration::from_millis(200));
        }
    }

    /// Presses a key by its tmux name, such as `Enter` or `Down`, or types any other text.
    pub fn press(&self, key: &str) {
        sleep(PAUSE);
        assert!(self.tmux(&["send-keys", key]).status().unwrap().success());
    }

    fn screen(&self) -> String {
        String::from_utf8_lossy(&self.tmux(&["capture-pane", "-p", "-J"]).output().unwrap().stdout).into()
    }

    fn tmux(&self, args: &[&str]) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.folder.path().join("socket")).args(args);
        tmux
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.tmux(&["kill-server"]).status();
    }
}
