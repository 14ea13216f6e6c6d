//! Files that git calls unchanged and does not hold whole. With nbstripout, a commit has a notebook without its results.

use std::collections::BTreeMap;

use super::porcelain::{Blob, parse_index_line};
use super::{Known, Repository};

impl Repository {
    /// The tracked files that pass through a filter which nothing reverses, each by git's name for it.
    pub fn files_with_lossy_filter(&self) -> Known<Vec<(Vec<u8>, Blob)>> {
        let is_of_other_driver =
            |option: &String| option.contains("filter.") && !option.contains("filter.lfs.");
        if !self.options_against_filters()?.iter().any(is_of_other_driver) {
            return Ok(Vec::new());
        }
        let settings = self.look_up(&["config", "--get-regexp", r"^filter\."])?.unwrap_or_default();
        let settings = BTreeMap::from_iter(settings.lines().filter_map(|line| line.split_once(' ')));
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
        let entries = listing.split(|&byte| byte == 0).filter_map(parse_index_line);
        let on_disk = entries.filter(|(stage, _, name)| *stage == 0 && self.path(name).is_file());
        Ok(on_disk.map(|(_, blob, name)| (name.into(), blob)).collect())
    }
}
