//! Which files on the disk a glob or a search selects.

use std::path::{Path, PathBuf};
use std::time::Instant;

use glob::MatchOptions;
use walkdir::WalkDir;

use super::git::records;
use super::output_names::has_tool_folder_name;
use super::{Known, State, Unknown, Workspace, Zone};
use crate::plumbing::{all_hold, any_holds, shell_glob, shell_match, sort, system};
use crate::vocabulary::{Filter, HOLE, Pick, Place, Search, Target};

/// Listing this many is quicker than asking git which of them matter.
const FEW_FOLDERS: usize = 32;

const SHELL: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: false,
    require_literal_leading_dot: true,
};

struct Met {
    path: PathBuf,
    /// The path as the search would print it.
    printed: String,
    is_folder: bool,
    is_link: bool,
}

impl Workspace<'_> {
    /// Every file that a target may mean. A hole counts as `*`.
    pub fn expand(&self, target: &Target) -> Known<Vec<PathBuf>> {
        self.expand_in(target, &|_| true)
    }

    /// The same, but it may leave out what is in folders that could not hold what the asker is after.
    pub fn expand_in(&self, target: &Target, enters: &dyn Fn(&Path) -> bool) -> Known<Vec<PathBuf>> {
        match &target.pick {
            _ if target.place != Place::Here || !target.path.has_root() => Err(Unknown::Unseen),
            Pick::Itself => Ok(vec![target.path.clone()]),
            _ if !self.has_facts => Err(Unknown::Unseen),
            Pick::Glob(pattern) => self.glob(&target.path, pattern, enters),
            Pick::Found(search) => self.search(&target.path, search),
        }
    }

    fn may_go_on(&self, entries: usize) -> Known<()> {
        if entries > self.max_entries.get() {
            Err(Unknown::TooMany)
        } else if Instant::now() > self.deadline {
            Err(Unknown::TooSlow)
        } else {
            Ok(())
        }
    }

    fn glob(&self, folder: &Path, pattern: &str, enters: &dyn Fn(&Path) -> bool) -> Known<Vec<PathBuf>> {
        let mut paths = vec![folder.to_path_buf()];
        let mut parts = pattern.split('/').peekable();
        while let Some(part) = parts.next() {
            // Any earlier folder may hold a link that leads elsewhere.
            if parts.peek().is_none() && paths.len() > FEW_FOLDERS {
                paths.retain(|path| enters(&self.resolve(path)));
            }
            let mut found = Vec::new();
            let options = MatchOptions { require_literal_leading_dot: !part.starts_with(HOLE), ..SHELL };
            let glob = shell_glob(&part.replace(HOLE, "*"));
            for path in paths {
                if part == "**" {
                    found.extend(self.search(
                        &path,
                        &Search { depths: 0..=usize::MAX, ..Search::new(".", Filter::Folder) },
                    )?);
                } else if part.contains(['*', '?', '[', HOLE]) {
                    let names =
                        path.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
                    let matches = |name: &std::ffi::OsString| {
                        glob.as_ref().is_none_or(|it| it.matches_with(&name.to_string_lossy(), options))
                    };
                    found.extend(names.filter(matches).map(|name| path.join(name)));
                } else {
                    found.extend(Some(path.join(part)).filter(|path| path.symlink_metadata().is_ok()));
                }
                self.may_go_on(found.len())?;
            }
            paths = found;
        }
        sort(&mut paths);
        Ok(paths)
    }

    /// Whether a target means a resolved file or a folder above it, if that can be told. Nothing is listed.
    pub fn selects(&self, target: &Target, file: &Path) -> Option<bool> {
        if target.place != Place::Here {
            return Some(false);
        }
        let start = target.path.has_root().then(|| self.resolve_name(&target.path))?;
        let Ok(rest) = file.strip_prefix(&start) else { return Some(false) };
        let mut ways = rest.ancestors().map(|way| (system::text_of(way), way.iter().count()));
        match &target.pick {
            Pick::Itself => Some(true),
            Pick::Glob(pattern) => {
                let glob = shell_glob(pattern.trim_end_matches('/')).filter(|_| target.is_known())?;
                let options = MatchOptions { require_literal_separator: true, ..SHELL };
                Some(ways.any(|(way, depth)| depth > 0 && glob.matches_with(&way, options)))
            }
            Pick::Found(search) => {
                any_holds(ways.filter(|(_, depth)| search.depths.contains(depth)).map(|(way, _)| {
                    let path = start.join(&*way);
                    let printed = format!("{}/{way}", search.start.trim_end_matches('/'));
                    let kind = path.symlink_metadata().ok()?.file_type();
                    holds(
                        &search.filter,
                        &Met { path, printed, is_folder: kind.is_dir(), is_link: kind.is_symlink() },
                        self,
                    )
                }))
            }
        }
    }

    /// Folders such as `node_modules` are not entered, since they can be huge.
    pub fn search(&self, folder: &Path, search: &Search) -> Known<Vec<PathBuf>> {
        self.search_in(folder, search, &|inner| inner == folder || !has_tool_folder_name(inner))
    }

    /// The same, but only in the folders that could hold what the asker is after.
    pub fn search_in(
        &self,
        folder: &Path,
        search: &Search,
        enters: &dyn Fn(&Path) -> bool,
    ) -> Known<Vec<PathBuf>> {
        self.has_facts.then_some(()).ok_or(Unknown::Unseen)?;
        let Ok(metadata) = folder.metadata() else { return Ok(Vec::new()) };
        let mut walk = WalkDir::new(folder).max_depth(*search.depths.end()).into_iter();
        let mut found = Vec::new();
        let mut met = 0;
        while let Some(entry) = walk.next() {
            met += 1;
            self.may_go_on(met)?;
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => match error.path() {
                    Some(path) if path.exists() && self.zone(path) != Zone::Temp => {
                        return Err(Unknown::Unlisted(path.into()));
                    }
                    _ => continue,
                },
            };
            let depth = entry.depth();
            let path = entry.path();
            let below = system::text_of(path.strip_prefix(folder).unwrap_or(path));
            let (printed, is_folder, is_link) = match (depth, entry.file_type()) {
                (0, _) => (search.start.clone(), metadata.is_dir(), false),
                (_, kind) => (
                    format!("{}/{below}", search.start.trim_end_matches('/')),
                    kind.is_dir(),
                    kind.is_symlink(),
                ),
            };
            let entry = Met { path: entry.into_path(), printed, is_folder, is_link };
            let is_tested = search.depths.contains(&depth);
            if is_folder
                && (!enters(&entry.path) || (is_tested && holds(&search.pruned, &entry, self) == Some(true)))
            {
                walk.skip_current_dir();
            }
            if is_tested && holds(&search.filter, &entry, self) != Some(false) {
                found.push(entry.path);
            }
        }
        sort(&mut found);
        Ok(found)
    }
}

/// Nothing means that it cannot be told.
fn holds(filter: &Filter, entry: &Met, workspace: &Workspace) -> Option<bool> {
    let name = entry.printed.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    match filter {
        Filter::All(filters) => all_hold(filters.iter().map(|filter| holds(filter, entry, workspace))),
        Filter::Any(filters) => any_holds(filters.iter().map(|filter| holds(filter, entry, workspace))),
        Filter::Not(filter) => holds(filter, entry, workspace).map(|holds| !holds),
        Filter::Name(pattern) => shell_match(pattern, name),
        Filter::NameInAnyCase(pattern) => shell_match(&pattern.to_lowercase(), &name.to_lowercase()),
        Filter::Path(pattern) => shell_match(pattern, &entry.printed),
        Filter::Folder => Some(entry.is_folder),
        Filter::Link => Some(entry.is_link),
        Filter::Empty if entry.is_folder => Some(entry.path.read_dir().ok()?.next().is_none()),
        Filter::Empty => Some(entry.path.symlink_metadata().ok()?.len() == 0),
        Filter::Untracked | Filter::Ignored => {
            let repository = workspace.repository(&entry.path)?;
            let entries = &repository.status().ok()?.entries;
            match entry.path.ancestors().find_map(|path| entries.get(path)) {
                // An earlier command may have unstaged it.
                Some(State::Staged) => None,
                state => Some(
                    state
                        == Some(if *filter == Filter::Ignored { &State::Ignored } else { &State::Untracked }),
                ),
            }
        }
        Filter::Unmerged => {
            let repository = workspace.repository(&entry.path)?;
            let unmerged = repository.ask(&["ls-files", "-z", "--unmerged"]).ok()?;
            let mut names = records(&unmerged).filter_map(|it| it.splitn(2, |&byte| byte == b'\t').nth(1));
            Some(names.any(|name| repository.path(name) == workspace.resolve_name(&entry.path)))
        }
        Filter::Maybe => None,
    }
}
