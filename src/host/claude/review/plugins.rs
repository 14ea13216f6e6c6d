//! Changes to the list of installed plugins, through which the host finds ours.

use crate::host::claude::settings;
use crate::host::claude::switches::is_our_plugin;
use crate::vocabulary::{
    After,
    Tampering::{self, Disables, Weakens},
};

pub fn installed_plugins(before: Option<&str>, after: After) -> Option<Tampering> {
    let ours = |text: &str| {
        let list = settings::parse(text).ok()?;
        list["plugins"]
            .as_object()?
            .iter()
            .find(|(id, _)| is_our_plugin(id))
            .map(|(_, copies)| copies.clone())
    };
    let old = ours(before?)?;
    match after {
        After::Text(text) if ours(text) == Some(old) => None,
        After::Unknown(_) => Some(Weakens("change the list of plugins that loads sekisho".into())),
        _ => Some(Disables("remove the sekisho plugin".into())),
    }
}
