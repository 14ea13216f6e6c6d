//! Files that git calls unchanged and does not hold whole. With nbstripout, a commit has a notebook without its results.

use super::git::records;
use super::porcelain::{Blob, parse_index_line};
use super::{Known, Repository};
use crate::plumbing::map_of;

/// Git is asked about this many files at once, whose answers fit into a pipe.
const BATCH: usize = 500;

impl Repository {
    /// The tracked files that a clean filter has shortened, and that no smudge filter makes whole again.
    /// Each is given by git's name for it.
    pub fn files_with_lossy_filter(&self) -> Known<Vec<(Vec<u8>, Blob)>> {
        let is_of_other_driver =
            |option: &String| option.contains("filter.") && !option.contains("filter.lfs.");
        if !self.options_against_filters()?.iter().any(is_of_other_driver) {
            return Ok(Vec::new());
        }
        let settings = self.look_up(&["config", "--get-regexp", r"^filter\."])?.unwrap_or_default();
        let settings = map_of(settings.lines().filter_map(|line| line.split_once(' ')));
        let is_lossy = |driver: &&str| {
            settings.get(&*format!("filter.{driver}.smudge")).is_none_or(|command| command.trim() == "cat")
        };
        let drivers = settings.keys().filter_map(|key| key.strip_prefix("filter.")?.strip_suffix(".clean"));
        let pathspecs = Vec::from_iter(drivers.filter(is_lossy).map(|it| format!(":(attr:filter={it})")));
        if pathspecs.is_empty() {
            return Ok(Vec::new());
        }
        let mut arguments = vec!["--no-literal-pathspecs", "ls-files", "-z", "-s", "--"];
        arguments.extend(pathspecs.iter().map(String::as_str));
        let listing = self.ask(&arguments)?;
        let entries = records(&listing).filter_map(parse_index_line);
        let entries = Vec::from_iter(entries.filter(|(stage, ..)| *stage == 0));

        // A notebook that has no results is just as git has it.
        let mut files = Vec::new();
        for batch in entries.chunks(BATCH) {
            let ids = String::from_iter(batch.iter().map(|(_, blob, _)| format!("{}\n", blob.id)));
            let sizes = self.ask_about(&["cat-file", "--batch-check=%(objectsize)"], &ids)?;
            for ((_, blob, name), in_git) in batch.iter().zip(String::from_utf8_lossy(&sizes).lines()) {
                if self.path(name).metadata().is_ok_and(|file| in_git.parse() != Ok(file.len())) {
                    files.push((name.to_vec(), blob.clone()));
                }
            }
        }
        Ok(files)
    }
}
