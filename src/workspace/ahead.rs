//! Sets git to work on what a call will be asked about. Starting git takes longer than judging, so its
//! answers are worked out side by side, and while the rules run.

use super::{Repository, Workspace};
use crate::vocabulary::{Effect, GitChange, Step};

impl Workspace<'_> {
    /// Starts the questions that these steps will lead to, and changes no verdict. With `gets_snapshot`, an unknown
    /// program counts too, since the snapshot before it needs the status of the checkout.
    pub fn ask_ahead(&self, steps: &[Step], gets_snapshot: bool) {
        let effects = || steps.iter().filter(|step| !step.is_skipped).flat_map(|step| &step.effects);
        if !self.has_facts || effects().all(Effect::only_reads) {
            return;
        }
        // A call seldom works in another checkout than the one that it starts in.
        let Some(repository) = self.checkout(&self.resolve(self.start())) else { return };
        let mut has_committed = false;
        for effect in effects() {
            match effect {
                Effect::Unknown if gets_snapshot => repository.ask_ahead_about_status(),
                Effect::Git { folder, change }
                    if folder.exact().and_then(|it| self.checkout_of(it)).as_ref()
                        == Some(&repository.root) =>
                {
                    ask_ahead_about(change, &repository, has_committed);
                    has_committed |= matches!(change, GitChange::Commit(_));
                }
                _ => {}
            }
        }
    }
}

fn ask_ahead_about(change: &GitChange, repository: &Repository, has_committed: bool) {
    match change {
        GitChange::Push(push) => {
            repository.ask_ahead_about_push_settings();
            repository.ask_ahead_about_unpushed_additions(push);
            repository.ask_ahead_about_usual_push(push);
            if has_committed {
                repository.ask_ahead_about_own_refs();
            }
        }
        GitChange::Discard { .. } | GitChange::Clean { .. } => {
            repository.ask_ahead_about_status();
            repository.ask_ahead_about_index();
        }
        GitChange::MoveOrDeleteRef { onto, .. } => {
            repository.ask_ahead_about_status();
            onto.iter().for_each(|onto| repository.ask_ahead_about_tip(onto));
        }
        GitChange::Stage(..) | GitChange::Commit(_) | GitChange::DropStash(_) => {
            repository.ask_ahead_about_status()
        }
        _ => {}
    }
}
