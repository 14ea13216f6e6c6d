//! Where things are on this machine. The environment is read here and passed on as an argument.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Machine {
    pub home: PathBuf,
    /// The policy that no other layer can lower.
    pub system_policy: PathBuf,
    /// Whether it is the one that this process runs on. Any other has no variables.
    is_real: bool,
}

/// Stands in for a home that is not known. Nothing exists below it.
const NO_HOME: &str = "/home/sekisho-nobody";

/// On Linux the C library's lookup loads plug-ins, which can crash a static program, so the file is read here.
fn accounts_home() -> Option<PathBuf> {
    if !cfg!(target_os = "linux") {
        return std::env::home_dir();
    }
    let user = super::system::owner(&Path::new("/proc/self").metadata().ok()?).to_string();
    let accounts = super::text::read_lossy(Path::new("/etc/passwd")).ok()?;
    accounts.lines().find(|line| line.split(':').nth(2) == Some(&user))?.split(':').nth(5).map(Into::into)
}

impl Machine {
    pub fn current() -> Self {
        let named = std::env::var_os("HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = named.or_else(accounts_home).filter(|home| home.is_absolute());
        Self {
            home: home.unwrap_or_else(|| NO_HOME.into()),
            system_policy: "/etc/sekisho/policy.toml".into(),
            is_real: true,
        }
    }

    /// A machine with only this home.
    pub fn at(home: &Path) -> Self {
        Self { home: home.into(), system_policy: home.join("etc/sekisho/policy.toml"), is_real: false }
    }

    /// A machine without files or variables, on which a call gets the same verdict everywhere.
    pub fn blank() -> Self {
        Self::at(Path::new(NO_HOME))
    }

    /// A variable that is set and not empty.
    pub fn var(&self, name: &str) -> Option<String> {
        std::env::var(name).ok().filter(|value| self.is_real && !value.is_empty())
    }

    /// All variables whose names and values are text.
    pub fn vars(&self) -> impl Iterator<Item = (String, String)> {
        let all = self.is_real.then(std::env::vars_os).into_iter().flatten();
        all.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
    }

    /// The absolute folder that a variable names, or else `fallback` in the home.
    pub fn folder(&self, name: &str, fallback: &str) -> PathBuf {
        let named = self.var(name).map(PathBuf::from).filter(|path| path.is_absolute());
        named.unwrap_or_else(|| self.home.join(fallback))
    }

    /// The file that this process runs from.
    pub fn binary(&self) -> Option<PathBuf> {
        self.is_real.then(|| std::env::current_exe().ok())?
    }

    pub fn user_policy(&self) -> PathBuf {
        self.folder("XDG_CONFIG_HOME", ".config").join("sekisho/policy.toml")
    }

    pub fn state(&self) -> PathBuf {
        self.folder("XDG_STATE_HOME", ".local/state").join("sekisho")
    }

    pub fn copies(&self) -> PathBuf {
        self.state().join("copies")
    }

    /// The key with which the copies of secrets are encrypted. It lies outside their folder.
    pub fn key_of_copies(&self) -> PathBuf {
        self.state().join("copies.key")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_accounts_home_is_the_one_that_bash_finds() {
        let bash =
            std::process::Command::new("bash").env_clear().args(["-c", "printf %s ~"]).output().unwrap();
        // An account that only a directory service knows is not in the file.
        if let Some(home) = super::accounts_home() {
            assert_eq!(home.as_os_str().as_encoded_bytes(), bash.stdout);
        }
    }
}
