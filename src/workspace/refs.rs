//! Reads single refs from their files, which is far quicker than starting git for each.
//!
//! Only the plain cases are answered here. For any other, such as `main~2`, a damaged file or a repository that keeps
//! its refs in a reftable, the answer is `None`, and git is asked.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::io::ErrorKind;

use super::{Known, Repository};
use crate::plumbing::text;

const VERIFY: [&str; 3] = ["rev-parse", "--verify", "--quiet"];
/// Git follows no longer chain of symbolic refs.
const MAX_LINKS: usize = 5;
/// The refs that all worktrees of a repository share. Others, like `refs/bisect/bad`, are left to git.
const SHARED: [&str; 4] = ["refs/heads/", "refs/tags/", "refs/remotes/", "refs/stash"];

/// What has been read of a repository's refs.
#[derive(Default)]
pub(super) struct RefFiles {
    resolved: RefCell<BTreeMap<String, Option<Resolved>>>,
    /// The contents of `packed-refs`, unless they cannot be read.
    packed: OnceCell<Option<Vec<u8>>>,
}

/// What a ref's name leads to.
#[derive(Clone)]
struct Resolved {
    /// The last name in the chain, such as `refs/heads/main` for `HEAD`.
    name: String,
    /// Nothing if there is no such ref.
    id: Option<String>,
}

/// Whether git would take the text for the name of a ref, and for nothing else.
fn is_plain(name: &str) -> bool {
    let is_plain_part = |part: &str| {
        let has_plain_letters = part.bytes().all(|it| it.is_ascii_alphanumeric() || b"._-+".contains(&it));
        has_plain_letters && !part.is_empty() && !part.starts_with(['.', '-']) && !part.ends_with('.')
    };
    name.split('/').all(is_plain_part) && !name.contains("..") && !name.contains(".lock")
}

/// `main` for `refs/heads/main`, and `v1.0` for `refs/tags/v1.0`.
pub fn short_name(full_name: &str) -> &str {
    full_name.splitn(3, '/').nth(2).unwrap_or(full_name)
}

fn as_commit(revision: &str) -> String {
    format!("{revision}^{{commit}}")
}

fn is_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|it| it.is_ascii_hexdigit())
}

impl Repository {
    /// The id of the object that a name stands for.
    pub fn object(&self, name: &str) -> Known<Option<String>> {
        match self.read_ref(name) {
            Some(resolved) => Ok(resolved.id),
            None if name.starts_with('-') => Ok(None),
            None => self.look_up(&[&VERIFY[..], &[name]].concat()),
        }
    }

    /// The commit that a revision stands for, if git has that commit.
    pub fn commit(&self, revision: &str) -> Known<Option<String>> {
        self.object(&as_commit(revision))
    }

    /// Like `commit`, but for a plain branch it does not check that git has the commit, and so starts no git.
    pub fn tip(&self, revision: &str) -> Known<Option<String>> {
        self.read_tip(revision).map_or_else(|| self.commit(revision), Ok)
    }

    /// The full name of the ref that a symbolic one, such as `HEAD`, leads to.
    pub fn branch_at(&self, name: &str) -> Known<Option<String>> {
        match self.read_ref(name) {
            Some(resolved) => Ok(Some(resolved.name).filter(|last| last != name)),
            None => self.look_up(&["symbolic-ref", "--quiet", name]),
        }
    }

    /// Starts on `tip`, unless the files have the answer.
    pub(super) fn ask_ahead_about_tip(&self, revision: &str) {
        if self.read_tip(revision).is_none() && !revision.starts_with('-') {
            self.ask_ahead(&[&VERIFY[..], &[&as_commit(revision)]].concat());
        }
    }

    /// Whether there is a ref with just this full name.
    pub(super) fn has_ref(&self, name: &str) -> Known<bool> {
        match self.read_ref(name) {
            Some(resolved) => Ok(resolved.id.is_some()),
            None => Ok(self.line(&["for-each-ref", "--format=%(refname)"])?.lines().any(|it| it == name)),
        }
    }

    /// Tries the full names that a short one may stand for, in git's own order.
    fn read_tip(&self, name: &str) -> Option<Option<String>> {
        // Only git can follow a tag to its commit.
        if name == "HEAD" || name.starts_with("refs/") {
            return self.read_ref(name).filter(|it| !it.name.starts_with("refs/tags/")).map(|it| it.id);
        }
        // `3f2a91c` and `v1-2-g3f2a91c` may be commits, `FETCH_HEAD` is a file, and `heads/main` lies below `refs`.
        let last_word = name.rsplit("-g").next()?;
        let may_be_other = last_word.bytes().all(|it| it.is_ascii_hexdigit())
            || !name.bytes().any(|it| it.is_ascii_lowercase())
            || ["heads", "tags", "remotes", "stash", "main-worktree", "worktrees"]
                .contains(&name.split('/').next()?);
        if may_be_other || self.read_ref(&format!("refs/tags/{name}"))?.id.is_some() {
            return None;
        }
        if self.read_file(&format!("refs/{name}"))?.is_some() {
            return None;
        }
        let in_full = [
            format!("refs/heads/{name}"),
            format!("refs/remotes/{name}"),
            format!("refs/remotes/{name}/HEAD"),
        ];
        for name in in_full {
            if let Some(id) = self.read_ref(&name)?.id {
                return Some(Some(id));
            }
        }
        Some(None)
    }

    fn read_ref(&self, name: &str) -> Option<Resolved> {
        self.ref_files.resolved.borrow_mut().entry(name.into()).or_insert_with(|| self.follow(name)).clone()
    }

    fn follow(&self, name: &str) -> Option<Resolved> {
        let mut name = name.to_owned();
        for _ in 0..MAX_LINKS {
            if name != "HEAD" && !SHARED.iter().any(|start| name.starts_with(start)) {
                return None;
            }
            let Some(contents) = self.read_file(&name)? else { return Some(Resolved { name, id: None }) };
            match contents.strip_prefix("ref: ") {
                Some(next) => name = next.into(),
                None => return is_id(&contents).then_some(Resolved { name, id: Some(contents) }),
            }
        }
        None
    }

    /// What one ref holds, in its own file or else in `packed-refs`. That is an id, or `ref: ` and another name.
    fn read_file(&self, name: &str) -> Option<Option<String>> {
        let store = self.store();
        if !is_plain(name) || !store.join("refs/heads").is_dir() {
            return None;
        }
        let file = if name == "HEAD" { self.own_folder().join(name) } else { store.join(name) };
        match file.symlink_metadata().map_err(|error| error.kind()) {
            Ok(found) if found.is_file() => return Some(Some(text::read(&file).ok()?.trim_end().into())),
            Ok(found) if found.is_dir() => {}
            Err(ErrorKind::NotFound | ErrorKind::NotADirectory) if name != "HEAD" => {}
            _ => return None,
        }
        let packed = self.ref_files.packed.get_or_init(|| match text::bytes(&store.join("packed-refs")) {
            Err(error) if error.kind() == ErrorKind::NotFound => Some(Vec::new()),
            read => read.ok(),
        });
        // Each line there is an id and a name.
        let packed = packed.as_deref()?;
        let Some(end) = memchr::memmem::find(packed, format!(" {name}\n").as_bytes()) else {
            return Some(None);
        };
        let id = packed[..end].rsplit(|&byte| byte == b'\n').next()?;
        Some(Some(String::from_utf8_lossy(id).into()))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::process::Command;
    use std::time::{Duration, Instant};

    use super::*;
    use crate::plumbing::Machine;

    const NAMES: &str = "HEAD main cart feature/a feature both v1 origin origin/main missing a/b/c heads/main stash \
        refs/heads/main refs/heads/feature refs/heads/main/x refs/tags/v1 refs/stash refs/remotes/origin/HEAD \
        refs/remotes/other/HEAD notes/commits ORIG_HEAD main~1 ../config -x cafe größe";

    fn git(folder: &Path, words: &str) -> Option<String> {
        let mut git = Command::new("git");
        git.env("HOME", folder).current_dir(folder).args([
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@localhost",
        ]);
        let output = git.args(words.split(' ')).output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().into())
    }

    fn assert_agrees_with_git(checkout: &Path) {
        let repository =
            Repository::at(checkout, &Machine::at(checkout), Instant::now() + Duration::from_secs(600));
        for name in NAMES.split_whitespace() {
            let object =
                |name: &str| git(checkout, &format!("rev-parse --verify --quiet --end-of-options {name}"));
            if let Some(tip) = repository.read_tip(name) {
                assert_eq!(tip, object(&format!("{name}^{{commit}}")), "{name}");
            }
            if let Some(Resolved { name: last, id }) = repository.read_ref(name) {
                assert_eq!(id, object(name), "{name}");
                let branch = git(checkout, &format!("symbolic-ref --quiet {name}"));
                assert_eq!(Some(last).filter(|it| it != name), branch, "{name}");
            }
        }
        assert_eq!(repository.read_tip("missing"), Some(None));
        assert_eq!(repository.read_tip("HEAD"), Some(git(checkout, "rev-parse --verify --quiet HEAD")));
    }

    #[test]
    fn what_is_read_from_the_files_is_what_git_says() {
        let folder = tempfile::tempdir().unwrap();
        let main = folder.path().join("shop");
        git(folder.path(), "init -qb main shop").unwrap();
        assert_agrees_with_git(&main);
        let steps = [
            "commit -qm first --allow-empty",
            "tag -am release v1",
            "tag both",
            "branch cafe",
            "branch größe",
            "update-ref refs/remotes/origin/main HEAD",
            "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main",
            "commit -qm second --allow-empty",
            "branch both",
            "branch feature/a",
            "notes add -m note",
            "update-ref refs/stash HEAD",
            "worktree add -qb cart ../cart HEAD~1",
        ];
        steps.iter().for_each(|step| drop(git(&main, step).unwrap()));
        for step in ["status", "pack-refs --all", "commit -qm third --allow-empty", "switch -qd"] {
            git(&main, step).unwrap();
            assert_agrees_with_git(&main);
            assert_agrees_with_git(&folder.path().join("cart"));
        }
    }
}
