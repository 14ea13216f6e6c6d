//! Files that git calls unchanged, and would write with other line ends. With `core.autocrlf=input` or `text=auto`, a
//! commit has a CRLF file with LF, and a checkout leaves it so.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::filters::split_at_byte;
use super::porcelain::{Blob, parse_index_line};
use super::{Known, Repository};

/// A larger file is not read.
const MAX_SIZE: usize = 1 << 20;

impl Repository {
    /// The contents of those committed `files` that had CRLF line ends on the disk. The index still has the size that
    /// each had there, as long as it has that blob.
    pub fn files_that_had_crlf(&self, files: &BTreeMap<&Path, &Blob>) -> Known<BTreeMap<PathBuf, Vec<u8>>> {
        let mut found = BTreeMap::new();
        if files.is_empty() || !self.may_convert_line_ends() {
            return Ok(found);
        }
        let names = Vec::from_iter(files.keys().filter_map(|file| file.to_str()));
        let listing = self.ask(&[&["ls-files", "-z", "-s", "--debug", "--"], &names[..]].concat())?;
        let mut sized =
            Vec::from_iter(sizes_in(&listing).map(|(name, blob, size)| (self.path(name), blob, size)));
        sized.retain(|(path, blob, size)| files.get(&**path) == Some(&blob) && (1..=MAX_SIZE).contains(size));

        let ids = String::from_iter(sized.iter().map(|(_, blob, _)| format!("{}\n", blob.id)));
        let blobs = self.ask_about(&["cat-file", "--batch=%(objectsize)"], &ids)?;
        let mut rest = blobs.as_slice();
        for (path, _, size) in sized {
            let Some((text, after)) = first_blob(rest) else { break };
            let lines = Vec::from_iter(text.split(|&byte| byte == b'\n'));
            if lines.len() > 1 && text.len() + lines.len() - 1 == size && !text.contains(&0) {
                found.insert(path, lines.join(&b"\r\n"[..]));
            }
            rest = after;
        }
        // With `core.autocrlf=true`, a checkout writes CRLF by itself.
        if !found.is_empty() && self.look_up(&["config", "core.autocrlf"])?.as_deref() == Some("true") {
            found.clear();
        }
        Ok(found)
    }
}

/// Each name, blob and size in the output of `git ls-files -z -s --debug`. Five lines of details follow each name.
fn sizes_in(listing: &[u8]) -> impl Iterator<Item = (&[u8], Blob, usize)> {
    let parts = || listing.split(|&byte| byte == 0);
    parts().zip(parts().skip(1)).filter_map(|(part, details)| {
        let (_, blob, name) = parse_index_line(part.rsplit(|&byte| byte == b'\n').next()?)?;
        let details = String::from_utf8_lossy(details);
        Some((name, blob, details.split_once("size: ")?.1.split('\t').next()?.parse().ok()?))
    })
}

/// The first blob in the output of `git cat-file --batch=%(objectsize)`, and the rest of that output.
fn first_blob(output: &[u8]) -> Option<(&[u8], &[u8])> {
    let (size, rest) = split_at_byte(output, b'\n')?;
    let (blob, rest) = rest.split_at_checked(str::from_utf8(size).ok()?.parse().ok()?)?;
    Some((blob, rest.get(1..)?))
}
