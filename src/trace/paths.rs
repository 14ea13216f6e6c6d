//! Where an argument becomes a path: each shell spells paths in its own way, and each knows other variables.

use super::Tracer;
use crate::plumbing::windows_path::{Root, WindowsPath};
use crate::plumbing::{System, system};
use crate::programs::PathStyle;
use crate::vocabulary::{HOLE, Place, Target, Value};
use crate::workspace::{Zone, zone_elsewhere};

/// The variables that name Windows' own folders, and what they hold unless the machine says otherwise.
const WINDOWS_FOLDERS: [(&str, &str); 12] = [
    ("APPDATA", r"~\AppData\Roaming"),
    ("LOCALAPPDATA", r"~\AppData\Local"),
    ("SYSTEMDRIVE", "C:"),
    ("SYSTEMROOT", r"C:\Windows"),
    ("WINDIR", r"C:\Windows"),
    ("COMSPEC", r"C:\Windows\System32\cmd.exe"),
    ("PROGRAMFILES", r"C:\Program Files"),
    ("PROGRAMFILES(X86)", r"C:\Program Files (x86)"),
    ("PROGRAMDATA", r"C:\ProgramData"),
    ("ALLUSERSPROFILE", r"C:\ProgramData"),
    ("PUBLIC", r"C:\Users\Public"),
    ("ONEDRIVE", r"~\OneDrive"),
];

impl Tracer<'_> {
    pub(super) fn is_on_windows(&self) -> bool {
        self.workspace.machine().system == System::Windows
    }

    /// The files that an argument names, for a shell that is in `folder`.
    pub(super) fn target(&self, argument: &Value, folder: &str) -> Target {
        let Some(path) = self.respelled(argument, folder) else {
            return self.overlay.through_links(argument.target(folder, &self.frame.place));
        };
        let is_elsewhere = match WindowsPath::parse(&path.text).root {
            // Looking at a share can take seconds, so only the one that the call starts on counts as this disk.
            share @ Root::Share(_) => {
                share != WindowsPath::parse(&system::text_of(self.workspace.start())).root
            }
            Root::Top => self.frame.paths == PathStyle::Wsl,
            Root::Folder => {
                self.frame.paths == PathStyle::Wsl && WindowsPath::parse(folder).root == Root::Top
            }
            _ => false,
        };
        self.overlay
            .through_links(path.target(folder, if is_elsewhere { &Place::Remote } else { &Place::Here }))
    }

    /// A path in the guard's own form, unless the shell spells it so already.
    pub(super) fn respelled(&self, path: &Value, folder: &str) -> Option<Value> {
        let style = self.frame.paths;
        if self.frame.place != Place::Here || (style != PathStyle::Windows && !self.is_on_windows()) {
            return None;
        }
        let text = match (style, path.text.as_str()) {
            (PathStyle::Windows, text)
                if text == "~" || text.starts_with("~/") || text.starts_with("~\\") =>
            {
                format!("{}{}", self.home(), &text[1..])
            }
            (PathStyle::Posix, text) if text == "/tmp" || text.starts_with("/tmp/") => {
                format!("{}{}", self.temp_folder().text, &text["/tmp".len()..])
            }
            (_, text) => text.into(),
        };
        let parsed = if style == PathStyle::Posix {
            WindowsPath::parse_from_git_bash(&text)
        } else {
            WindowsPath::parse(&text)
        };
        // Only PowerShell and cmd on Windows take `/etc` for a folder on the present drive.
        let is_posix_root = text.starts_with('/') && !(style == PathStyle::Windows && self.is_on_windows());
        let has_own_root = parsed.root == Root::Top && (is_posix_root || text.starts_with("/dev/"));
        Some(path.with_text(&parsed.spelled(if has_own_root { "/" } else { folder })))
    }

    pub(super) fn home(&self) -> String {
        system::text_of(self.workspace.home()).into()
    }

    /// `%TEMP%`. PowerShell on Linux has none, and `"$env:TEMP/*"` is then `/*`.
    fn temp_folder(&self) -> Value {
        let named = ["TEMP", "TMP"].into_iter().find_map(|name| self.workspace.variable(name));
        match named.map(|folder| WindowsPath::parse(&folder).spelled("/")) {
            Some(folder) if self.is_on_windows() || zone_elsewhere(folder.as_ref()) == Zone::Temp => {
                folder.into()
            }
            None if self.is_on_windows() => format!("{}/AppData/Local/Temp", self.home()).into(),
            _ => HOLE.to_string().into(),
        }
    }

    /// A variable by which Windows names a folder, if the shell is one that has those.
    pub(super) fn windows_folder(&self, name: &str) -> Option<Value> {
        let has_them = match self.frame.paths {
            PathStyle::Windows => true,
            PathStyle::Posix => self.is_on_windows(),
            PathStyle::Wsl => false,
        };
        if !has_them || self.frame.place != Place::Here {
            return None;
        }
        let home = self.home();
        let on_drive = WindowsPath::on_drive(&home);
        Some(match name {
            "USERPROFILE" => home.as_str().into(),
            "HOMEDRIVE" => on_drive.map(|(letter, _)| format!("{letter}:")).unwrap_or_default().into(),
            "HOMEPATH" => on_drive.map_or(home.clone(), |(_, rest)| format!("\\{rest}")).into(),
            "TEMP" | "TMP" => self.temp_folder(),
            _ => {
                let (_, usual) = WINDOWS_FOLDERS.iter().find(|(known, _)| *known == name)?;
                self.workspace.variable(name).unwrap_or_else(|| usual.replacen('~', &home, 1)).into()
            }
        })
    }
}
