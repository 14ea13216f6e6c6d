//! After a call: tells of a secret in the commits that it has made. The rules refuse a commit that they can foresee, but
//! not what `make save` commits, nor a file that a program writes earlier in the same call.

use crate::catalogue::secret;
use crate::copies::Recorder;
use crate::secrets::{Secrets, first_new};
use crate::store::{Record, RepositoryChange};
use crate::workspace::Addition;

/// A call that moves more branches than this has fetched or rewritten them.
const MAX_BRANCHES: usize = 3;

pub fn tell_of_secrets(record: &Record, recorder: Recorder) -> Option<String> {
    let rule = &secret::IN_COMMIT;
    if !recorder.worth.profile.level(rule.id, rule.level).verdict.stops() {
        return None;
    }
    let secret = record.repositories().iter().find_map(|change| first_secret(change, record, recorder))?;
    Some(format!(
        "`{}` committed {secret}. Take it out of that commit before it is pushed. If it has been pushed, the user \
         should change it.",
        crate::plumbing::text::line(&record.began.call, 80)
    ))
}

/// Such as "the value of API_TOKEN from .env, which is in conf.js in the commit 3f2a91c".
fn first_secret(change: &RepositoryChange, record: &Record, recorder: Recorder) -> Option<String> {
    let worth = recorder.worth;
    let repository = worth.workspace.repository(&change.root)?;
    let secrets = Secrets::new(*worth);
    for branch in change.refs.iter().filter(|it| it.added > 0).take(MAX_BRANCHES) {
        let Some(tip) = &branch.after else { continue };
        let base = branch.before.as_deref().or(change.before.head.commit.as_deref());
        let mut added = Vec::new();
        let _ = repository.new_additions(
            base,
            tip,
            record.began_at / 1_000,
            |Addition { commit, file, text }| {
                if !worth.is_marked_not_secret(&file) {
                    let place = format!(
                        "{} in the commit {}",
                        worth.workspace.shown(&file),
                        commit.unwrap_or_default()
                    );
                    added.extend(secrets.all_in(&text).into_iter().map(|secret| (secret, place.clone())));
                }
            },
        );
        // A rebase adds again what the branch had before.
        if let Some((secret, place)) = first_new(added, &repository, || base.map(Into::into)) {
            return Some(format!("{secret}, which is in {place}"));
        }
    }
    None
}
