//! Where things are on this machine. The environment is read here and passed on as an argument.

use std::path::{Path, PathBuf};

use super::system;

#[derive(Clone, Debug)]
pub struct Machine {
    pub system: System,
    pub home: PathBuf,
    /// The policy that no other layer can lower.
    pub system_policy: PathBuf,
    /// Whether it is the one that this process runs on. Any other has no variables.
    is_real: bool,
}

/// Which shells and which spellings of paths a machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Unix,
    Windows,
}

impl System {
    const THIS: Self = if cfg!(windows) { Self::Windows } else { Self::Unix };
}

/// Stands in for a home that is not known. Nothing exists below it.
const NO_HOME: &str = "/home/sekisho-nobody";

impl Machine {
    pub fn current() -> Self {
        let named =
            std::env::var_os(system::HOME_VARIABLE).filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = named.or_else(system::accounts_home).filter(|home| home.is_absolute());
        Self {
            system: System::THIS,
            home: home.unwrap_or_else(|| NO_HOME.into()),
            system_policy: system::SYSTEM_POLICY.into(),
            is_real: true,
        }
    }

    /// A machine with only this home.
    pub fn at(home: &Path) -> Self {
        let system_policy = home.join("etc/sekisho/policy.toml");
        Self { system: System::THIS, home: home.into(), system_policy, is_real: false }
    }

    /// A machine without files or variables, on which a call gets the same verdict everywhere.
    pub fn blank() -> Self {
        Self::at(Path::new(NO_HOME))
    }

    pub fn is_blank(&self) -> bool {
        !self.is_real && self.home == Path::new(NO_HOME)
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
        named.unwrap_or_else(|| self.home.join(fallback.replace('/', std::path::MAIN_SEPARATOR_STR)))
    }

    /// The file that this process runs from.
    pub fn binary(&self) -> Option<PathBuf> {
        self.is_real.then(|| std::env::current_exe().ok())?
    }

    pub fn user_policy(&self) -> PathBuf {
        self.folder("XDG_CONFIG_HOME", ".config").join("sekisho/policy.toml")
    }

    pub fn state(&self) -> PathBuf {
        let folder = self.folder("XDG_STATE_HOME", ".local/state");
        // On Windows, only what is in the user's profile is private without more ado.
        let is_private = self.system == System::Unix || folder.starts_with(&self.home);
        if is_private { folder } else { self.home.join(".local/state") }.join("sekisho")
    }

    pub fn copies(&self) -> PathBuf {
        self.state().join("copies")
    }

    /// The key with which the copies of secrets are encrypted. It lies outside their folder.
    pub fn key_of_copies(&self) -> PathBuf {
        self.state().join("copies.key")
    }
}

#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn the_accounts_home_is_the_one_that_bash_finds() {
        let bash =
            std::process::Command::new("bash").env_clear().args(["-c", "printf %s ~"]).output().unwrap();
        // An account that only a directory service knows is not in the file.
        if let Some(home) = super::system::accounts_home() {
            assert_eq!(home.as_os_str().as_encoded_bytes(), bash.stdout);
        }
    }
}
