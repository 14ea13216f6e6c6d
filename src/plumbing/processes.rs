//! The processes that run on this machine. Linux has them in `/proc`, and elsewhere `ps` and `lsof` are asked.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

const HAS_PROC: bool = cfg!(target_os = "linux");

#[derive(Debug)]
pub struct Process {
    pub id: u32,
    pub parent: u32,
    /// The name that the system has for it. Linux cuts that off after 15 bytes.
    pub name: String,
    pub words: Vec<String>,
}

/// Every process that has not ended. Nothing if they cannot be listed.
pub fn all() -> Option<Vec<Process>> {
    if HAS_PROC { from_proc() } else { from_ps() }
}

fn from_proc() -> Option<Vec<Process>> {
    let ids =
        fs::read_dir("/proc").ok()?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let process = |id: u32| {
        // The line starts with `ID (NAME) STATE PARENT`, and the name may hold brackets.
        let status = fs::read(format!("/proc/{id}/stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let (name, rest) = status.split_once('(')?.1.rsplit_once(") ")?;
        let mut fields = rest.split(' ');
        fields.next().filter(|state| *state != "Z")?;
        let words = parts_of(&format!("/proc/{id}/cmdline"));
        Some(Process { id, parent: fields.next()?.parse().ok()?, name: name.into(), words })
    };
    Some(ids.filter_map(process).collect())
}

fn parts_of(file: &str) -> Vec<String> {
    let bytes = fs::read(file).unwrap_or_default();
    String::from_utf8_lossy(&bytes).split_terminator('\0').map(Into::into).collect()
}

fn output_of(program: &str, args: &[&str]) -> Option<String> {
    let output = Command::new(program).args(args).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into())
}

fn from_ps() -> Option<Vec<Process>> {
    let names = output_of("/bin/ps", &["-A", "-o", "pid=", "-o", "ucomm="])?;
    let names = Vec::from_iter(names.lines().filter_map(|line| line.trim().split_once(' ')));
    let process = |line: &str| {
        let mut fields = line.split_whitespace();
        let id = fields.next()?;
        let name = names.iter().find(|(named, _)| *named == id)?.1.trim().into();
        let parent = fields.next()?.parse().ok()?;
        Some(Process { id: id.parse().ok()?, parent, name, words: fields.map(Into::into).collect() })
    };
    let lines = output_of("/bin/ps", &["-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args="])?;
    Some(lines.lines().filter_map(process).collect())
}

impl Process {
    /// The folder that it works in, if this user may know.
    pub fn folder(&self) -> Option<PathBuf> {
        if HAS_PROC {
            return fs::read_link(format!("/proc/{}/cwd", self.id)).ok();
        }
        let fields = output_of("/usr/sbin/lsof", &["-a", "-d", "cwd", "-Fn", "-p", &self.id.to_string()])?;
        fields.lines().find_map(|line| line.strip_prefix('n')).map(Into::into)
    }

    /// Whether it was started with a variable that has this value.
    pub fn has_inherited(&self, value: &str) -> bool {
        let ending = format!("={value}");
        if HAS_PROC {
            return parts_of(&format!("/proc/{}/environ", self.id)).iter().any(|it| it.ends_with(&ending));
        }
        let line = output_of("/bin/ps", &["-E", "-ww", "-o", "command=", "-p", &self.id.to_string()]);
        line.is_some_and(|line| line.split_whitespace().any(|it| it.ends_with(&ending)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn this_process_is_listed_with_its_parent_and_its_folder() {
        let by_ps = std::path::Path::new("/bin/ps").exists().then(super::from_ps);
        for all in by_ps.into_iter().chain([super::all()]) {
            let own = all.unwrap().into_iter().find(|it| it.id == std::process::id()).unwrap();
            assert_eq!(Some(own.parent), crate::plumbing::system::parent_process());
            assert!(own.name.starts_with("sekisho") && own.words[0].contains("sekisho"), "{own:?}");
            assert_eq!(own.folder(), std::env::current_dir().ok());
        }
    }
}
