//! A path as Windows reads it. All its spellings meet here, and leave in the one form that the rest of the guard
//! uses: forward slashes from a root. That is `C:/Users` on Windows, and `/mnt/c/Users` elsewhere, as under WSL.

/// Where a path starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Root {
    /// `C:\`, by its capital letter.
    Drive(char),
    /// `\\server\share`.
    Share(String),
    /// `\\.\PhysicalDrive0` and `nul`.
    Device,
    /// A lone `\`, which is the root of whatever drive the shell is on.
    Top,
    /// `C:` without a slash, which is the shell's folder on that drive.
    FolderOn(char),
    Folder,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WindowsPath {
    pub root: Root,
    /// The names below the root, with forward slashes between them.
    pub rest: String,
}

/// The drive that a name stands for, given what must follow its letter: `C:` with `:`, and `c$` with `$`.
fn drive(name: &str, suffix: &str) -> Option<char> {
    match name.strip_suffix(suffix)?.as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => Some(letter.to_ascii_uppercase().into()),
        _ => None,
    }
}

fn first_name(text: &str) -> (&str, &str) {
    text.split_once('/').unwrap_or((text, ""))
}

/// Windows drops the dots and spaces at the end of a name, and `::$DATA` names the file itself.
fn plain_name(name: &str) -> &str {
    let stream = name.len().saturating_sub("::$DATA".len());
    let has_stream = name.get(stream..).is_some_and(|end| end.eq_ignore_ascii_case("::$DATA"));
    let name = if has_stream { &name[..stream] } else { name };
    Some(name.trim_end_matches(['.', ' '])).filter(|plain| !plain.is_empty()).unwrap_or(name)
}

impl WindowsPath {
    pub fn parse(text: &str) -> Self {
        let text = text.replace('\\', "/");
        let (root, rest) = Self::split(&text);
        // After `\\?\`, Windows takes the names as they are.
        let is_verbatim = text.starts_with("//?/");
        let names = rest.split('/').map(|name| if is_verbatim { name } else { plain_name(name) });
        Self { root, rest: Vec::from_iter(names).join("/") }
    }

    /// The same for a path from Git Bash, where `/c/Users` is on drive C.
    pub fn parse_from_git_bash(text: &str) -> Self {
        let (letter, rest) =
            first_name(text.strip_prefix("/cygdrive/").or(text.strip_prefix('/')).unwrap_or_default());
        drive(letter, "")
            .map_or_else(|| Self::parse(text), |letter| Self::parse(&format!("{letter}:/{rest}")))
    }

    /// The drive and the names below it, if a path in the guard's own form is on a drive.
    pub fn on_drive(text: &str) -> Option<(char, &str)> {
        match text.strip_prefix("/mnt/") {
            Some(mounted) => Some((drive(first_name(mounted).0, "")?, first_name(mounted).1)),
            None => Some((drive(first_name(text).0, ":")?, first_name(text).1)),
        }
    }

    fn split(text: &str) -> (Root, &str) {
        if let Some(inner) = text.strip_prefix("//?/").or(text.strip_prefix("//./")) {
            return match first_name(inner) {
                (first, share) if first.eq_ignore_ascii_case("unc") => Self::split_share(share),
                (first, rest) if let Some(letter) = drive(first, ":") => (Root::Drive(letter), rest),
                _ => (Root::Device, inner),
            };
        }
        if let Some(share) = text.strip_prefix("//").filter(|it| !it.is_empty() && !it.starts_with('/')) {
            return Self::split_share(share);
        }
        match (text.get(..2).and_then(|start| drive(start, ":")), Self::on_drive(text)) {
            (Some(letter), _) if !text[2..].starts_with('/') => (Root::FolderOn(letter), &text[2..]),
            (_, Some((letter, rest))) => (Root::Drive(letter), rest),
            _ if text.starts_with('/') => (Root::Top, text.trim_start_matches('/')),
            _ if text.trim_end_matches(':').eq_ignore_ascii_case("nul") => (Root::Device, "nul"),
            _ => (Root::Folder, text),
        }
    }

    fn split_share(text: &str) -> (Root, &str) {
        let (server, below) = first_name(text);
        let (share, rest) = first_name(below);
        // `\\localhost\C$` leads back to this machine's own drive.
        let is_here = server.eq_ignore_ascii_case("localhost") || server == "127.0.0.1";
        match drive(share, "$").filter(|_| is_here) {
            Some(letter) => (Root::Drive(letter), rest),
            None => (Root::Share(format!("{server}/{share}").to_lowercase()), rest),
        }
    }

    /// The path in the guard's own form, for a shell that is in `folder`. A relative path stays relative.
    pub fn spelled(&self, folder: &str) -> String {
        let rest = &self.rest;
        let on_drive = |letter: char| {
            if cfg!(windows) {
                format!("{letter}:/{rest}")
            } else {
                format!("/mnt/{}/{rest}", letter.to_ascii_lowercase())
            }
        };
        match (&self.root, Self::split(folder).0) {
            (Root::Drive(letter), _) => on_drive(*letter),
            (Root::Top, Root::Drive(present)) => on_drive(present),
            (Root::FolderOn(letter), Root::Drive(present)) if *letter != present => on_drive(*letter),
            (Root::FolderOn(_), _) if rest.is_empty() => ".".into(),
            (Root::FolderOn(_) | Root::Folder, _) => rest.clone(),
            (Root::Share(share), _) => format!("//{share}/{rest}"),
            (Root::Top, Root::Share(share)) => format!("//{share}/{rest}"),
            (Root::Top, _) => format!("/{rest}"),
            (Root::Device, _) if rest.eq_ignore_ascii_case("nul") => "/dev/null".into(),
            (Root::Device, _) => format!("/dev/disk/{rest}"),
        }
    }
}

/// Whether a path in the guard's own form starts at a root.
pub fn starts_at_root(text: &str) -> bool {
    text.starts_with('/') || (cfg!(windows) && WindowsPath::on_drive(text).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The path with `C:` for its drive, whichever system the test runs on.
    fn spelled(path: &WindowsPath) -> String {
        let spelled = path.spelled(&WindowsPath::parse(r"C:\work").spelled(""));
        WindowsPath::on_drive(&spelled).map_or(spelled.clone(), |(letter, rest)| format!("{letter}:/{rest}"))
    }

    #[test]
    fn all_spellings_of_a_path_meet() {
        for (text, expected) in [
            (r"c:\Users\me", "C:/Users/me"),
            ("C:/Users/me/", "C:/Users/me/"),
            ("/mnt/c/Users/me", "C:/Users/me"),
            (r"\Users\me", "C:/Users/me"),
            (r"\", "C:/"),
            (r"\\", "C:/"),
            (r"\\?\C:\Users\me.", "C:/Users/me."),
            (r"\\.\C:\Users", "C:/Users"),
            (r"\\LOCALHOST\c$\Users", "C:/Users"),
            (r"\\Files\Team\a", "//files/team/a"),
            (r"\\?\UNC\files\team\a", "//files/team/a"),
            ("C:notes", "notes"),
            ("C:", "."),
            ("D:notes", "D:/notes"),
            (r"..\a. \.env.", "../a/.env"),
            (".env::$data", ".env"),
            ("NUL", "/dev/null"),
            (r"\\.\PhysicalDrive0", "/dev/disk/PhysicalDrive0"),
            ("資料:", "資料:"),
            ("", ""),
        ] {
            assert_eq!(spelled(&WindowsPath::parse(text)), expected, "{text}");
        }
        for (text, expected) in
            [("/c/Users", "C:/Users"), ("/d", "D:/"), ("/cygdrive/e/a", "E:/a"), ("c/a", "c/a")]
        {
            assert_eq!(spelled(&WindowsPath::parse_from_git_bash(text)), expected, "{text}");
        }
    }
}
