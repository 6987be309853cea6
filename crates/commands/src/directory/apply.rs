//! Stores changes to the directory, and carries them through to accounts, flows and messages.

use tipring_site::Person;
use tipring_store::{Role, Store};

use super::affected_flows::AffectedFlows;
use super::change::{ChangeKind, PersonChange};
use crate::prelude::*;

/// Fills in the flows that each change would affect.
pub(super) fn preview(store: &Store, mut changes: Vec<PersonChange>) -> Result<Vec<PersonChange>> {
    let before = store.directory()?;
    AffectedFlows::find(store, &changes)?.annotate(&before, &mut changes);
    Ok(changes)
}

/// Makes all of the changes or none, and updates the flows that name these people.
/// The messages of those who are removed go to `successor`, or else to the desk.
pub(super) fn apply(
    store: &Store,
    mut changes: Vec<PersonChange>,
    successor: Option<&Person>,
    access: Access,
) -> Result<Vec<PersonChange>> {
    let before = store.directory()?;
    let mut flows = AffectedFlows::find(store, &changes)?;
    let is_saved = |it: &PersonChange| matches!(it.change, ChangeKind::Added | ChangeKind::Changed);
    let is_removed = |it: &PersonChange| it.change == ChangeKind::Removed;
    let removed = changes.iter().filter(|it| is_removed(it));
    let ids = Vec::from_iter(removed.map(|it| it.person.id));
    if access < Access::Admin {
        for account in store.accounts()?.iter().filter(|it| it.role == Role::Admin) {
            if let Some(id) = account.person.filter(|id| ids.contains(id)) {
                bail!(
                    "{} is an administrator, whom only an administrator may remove; nothing was changed",
                    store.person(id)?.name
                );
            }
        }
    }
    let saved = changes.iter().filter(|it| is_saved(it));
    let stored = store.change_people(saved.map(|it| it.person.clone()).collect(), &ids)?;
    for (change, stored) in changes.iter_mut().filter(|it| is_saved(it)).zip(stored) {
        change.person = stored;
    }
    flows.save(store);
    flows.annotate(&before, &mut changes);
    // Last, so that a damaged inbox cannot leave anyone their access.
    let failed = || {
        let message = "the directory is changed, but messages could not be passed on";
        advised(message, "use `tipring messages assign`")
    };
    if !ids.is_empty() {
        let recipients = store.recipients().with_context(failed)?;
        let has_messages = |it: &PersonChange| is_removed(it) && recipients.contains(&it.person.id);
        for change in changes.iter_mut().filter(|it| has_messages(it)) {
            change.messages = store
                .reassign_messages(change.person.id, successor)
                .with_context(failed)?;
        }
    }
    Ok(changes)
}
