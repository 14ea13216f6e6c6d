//! What a change to one of the host's files would do to the guard.

mod definition;
mod plugins;
mod settings;

pub use definition::definition;
pub use plugins::installed_plugins;
pub use settings::settings;
