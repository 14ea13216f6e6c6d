//! Asks git for the text that commits hold or would add, so that it can be searched for secrets.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::commits::PATCH;
use super::databases::start_of;
use super::{Known, Repository};
use crate::plumbing::{set_of, text};
use crate::vocabulary::Push;

/// A search of a revision that takes longer has found nothing.
const PATIENCE: Duration = Duration::from_secs(1);
/// No more of a patch is read.
const MAX_PATCH: u64 = 32 << 20;
/// With these, the `+++` line of a patch holds the file's name as it is.
const PLAIN_NAMES: [&str; 2] = ["-c", "core.quotePath=false"];
const LOG: [&str; 4] = ["log", "--no-show-signature", "--no-notes", "--format=commit %h"];

/// The lines that a commit, or the index, adds to one file.
pub struct Addition {
    /// The commit's short id.
    pub commit: Option<String>,
    pub file: PathBuf,
    pub text: String,
}

fn patch_arguments<'a>(command: &[&'a str], range: &[&'a str]) -> Vec<&'a str> {
    [&PLAIN_NAMES[..], command, &PATCH, &["--no-prefix", "--no-relative"], range, &["--"]].concat()
}

/// Without a `tip`, the push may send any branch or tag.
fn unpushed_patch_arguments(tip: Option<&str>) -> Vec<&str> {
    let mut range = tip.map_or(vec!["--branches", "--tags"], |tip| vec![tip]);
    range.extend(["--not", "--remotes"]);
    patch_arguments(&LOG, &range)
}

impl Repository {
    /// Those of `texts` that some file of a revision holds. They go to git by its input, where `ps` does not show them.
    pub fn texts_held_by<'t>(&self, revision: &str, texts: &BTreeSet<&'t str>) -> Vec<&'t str> {
        let input = String::from_iter(
            texts.iter().filter(|text| !text.contains('\n')).map(|text| format!("{text}\n")),
        );
        if input.is_empty() {
            return Vec::new();
        }
        let search = [
            "grep",
            "--no-textconv",
            "--no-color",
            "--no-recurse-submodules",
            "-hoIF",
            "-f",
            "-",
            revision,
            "--",
        ];
        let mut output = Vec::new();
        let _ = self.stream(&search, &input, Instant::now() + PATIENCE, |it| {
            it.take(MAX_PATCH).read_to_end(&mut output)
        });
        let output = String::from_utf8_lossy(&output);
        let lines = set_of(output.lines());
        texts.iter().copied().filter(|text| lines.iter().any(|line| line.contains(text))).collect()
    }

    /// Hands `visit` what the staged files add to the last commit.
    pub fn staged_additions(&self, visit: impl FnMut(Addition)) -> Known<()> {
        if self.is_known_to_have_nothing_staged() {
            return Ok(());
        }
        self.additions(&patch_arguments(&["diff", "--cached"], &[]), visit)
    }

    /// The same for the commits that a push would send, and that no remote has.
    pub fn unpushed_additions(&self, push: &Push, visit: impl FnMut(Addition)) -> Known<()> {
        if self.has_pushed_all(push) {
            return Ok(());
        }
        self.additions(&unpushed_patch_arguments(self.tip_of_push(&push.source).as_deref()), visit)
    }

    pub(super) fn ask_ahead_about_unpushed_additions(&self, push: &Push) {
        if !self.has_pushed_all(push) {
            self.ask_ahead(&unpushed_patch_arguments(self.tip_of_push(&push.source).as_deref()));
        }
    }

    /// The same for the commits that lead from `base` to `tip` and were made since a moment, in seconds. Of a merge,
    /// only what neither side had counts.
    pub fn new_additions(
        &self,
        base: Option<&str>,
        tip: &str,
        since: u64,
        visit: impl FnMut(Addition),
    ) -> Known<()> {
        let since = format!("--max-age={}", since.saturating_sub(1));
        let mut range = vec!["--cc", &since, tip, "--not"];
        range.extend(base);
        self.additions(&patch_arguments(&LOG, &range), visit)
    }

    /// The latest commit on the way to `tip` that some remote has.
    pub fn last_pushed(&self, tip: &str) -> Option<String> {
        let commits = self.line(&["rev-list", "--boundary", tip, "--not", "--remotes", "--"]).ok()?;
        commits.lines().find_map(|line| line.strip_prefix('-')).map(String::from)
    }

    fn additions(&self, args: &[&str], mut visit: impl FnMut(Addition)) -> Known<()> {
        let mut is_cut_short = false;
        let read = self.stream(args, "", self.deadline(), |output| {
            let mut patch = BufReader::new(output.take(MAX_PATCH));
            self.read_patch(&mut patch, &mut visit);
            is_cut_short = patch.get_ref().limit() == 0;
        });
        // Git fails when nobody reads the rest.
        if is_cut_short { Ok(()) } else { read }
    }

    /// The new file in the line `Binary files /dev/null and setup.ps1 differ`.
    fn binary_file_in(&self, line: &[u8]) -> Option<PathBuf> {
        let names = line.strip_prefix(b"Binary files ")?.strip_suffix(b" differ")?;
        let same_twice = || names.get(..names.len().checked_sub(" and ".len())? / 2);
        let is_removed = names.ends_with(b" and /dev/null");
        names
            .strip_prefix(b"/dev/null and ")
            .or_else(same_twice)
            .filter(|_| !is_removed)
            .map(|it| self.path(it))
    }

    fn read_patch(&self, patch: impl BufRead, visit: &mut impl FnMut(Addition)) {
        let mut commit = None;
        let mut current: Option<Addition> = None;
        for line in patch.split(b'\n').map_while(Result::ok) {
            if let (Some(addition), Some(added)) = (&mut current, line.strip_prefix(b"+")) {
                addition.text += &String::from_utf8_lossy(added);
                addition.text.push('\n');
            } else if let Some(name) = line.strip_prefix(b"+++ ") {
                let file = self.path(name.strip_suffix(b"\t").unwrap_or(name));
                current = Some(Addition { commit: commit.clone(), file, text: String::new() });
            } else if let Some(id) = line.strip_prefix(b"commit ") {
                commit = Some(String::from_utf8_lossy(id).into_owned());
            } else if let Some(file) = self.binary_file_in(&line) {
                text_on_disk(&file)
                    .into_iter()
                    .for_each(|text| visit(Addition { commit: commit.clone(), file: file.clone(), text }));
            } else if line.starts_with(b"diff ") {
                current.take().into_iter().for_each(&mut *visit);
            }
        }
        current.into_iter().for_each(visit);
    }
}

/// Git shows no lines of a text in UTF-16, nor of one that has the attribute `-diff`. The file stands in for those.
fn text_on_disk(file: &Path) -> Option<String> {
    let is_text =
        file.is_file() && !file.is_symlink() && !text::decode_lossy(&start_of(file, 8_000)).contains('\0');
    is_text.then(|| text::read_lossy(file).ok())?
}
