//! A folder with a secret in it that a server would hand out to the network.

use crate::catalogue::secret;
use crate::rules::Review;
use crate::secrets::files_below;
use crate::vocabulary::{Effect, Place};
use crate::workspace::Presence;

pub fn check(review: &mut Review, effect: &Effect) {
    let Effect::Serve { folder, on_loopback } = effect else { return };
    let Some(folder) = folder.exact().filter(|_| folder.place == Place::Here) else { return };
    let folder = review.workspace.resolve(folder);
    if review.workspace.presence(&folder) != Presence::Folder || !review.would_stop(&secret::SERVE) {
        return;
    }
    let worth = review.stakes.worth;
    let files = files_below(&folder, worth);
    if let Some(file) =
        files.iter().find(|file| worth.is_secret(file, true) && !review.stakes.past.removed(file))
    {
        let what = format!("let any machine on the network download {}", review.workspace.shown(file));
        let instead = format!(
            "serve it to this machine alone, with `{on_loopback}`, or serve a folder without secrets."
        );
        review.report_with_advice(&secret::SERVE, &what, instead);
    }
}
