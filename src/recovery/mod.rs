//! The ways back: what `restore`, `undo` and `redo` would do, and the doing of it.

mod blobs;
mod elsewhere;
mod item;
mod put_back;
mod rebuild;
mod restore;
mod reversal;
mod reverse_files;
mod reverse_folders;
mod reverse_refs;
mod reverse_settings;
mod source;
mod turns;
mod versions;

pub use blobs::Blobs;
pub use elsewhere::{place_below, plan_elsewhere};
pub use item::{FileState, Item, Items, Origin, items_changed_by};
pub use put_back::Placement;
pub use rebuild::{has_commits_again, repair};
pub use restore::{Restoration, RestorePlan, RestoreRequest, plan_restore};
pub use reversal::{Extent, FileStep, Left, RepositoryStep, Reversal};
pub use source::{Contents, Source};
pub use turns::{
    PastTurn, Selection, UndoRequest, check_whose_turn_is_latest, net_changes, project_around, turns_of,
};
