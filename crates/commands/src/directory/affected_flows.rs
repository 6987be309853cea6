//! Updates the saved flows that name a person who has changed, and finds the flows and tables that need an edit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use tipring_flow::people::{PeopleReferences, RecipientVars, RenameOutcome};
use tipring_site::{Directory, Person};
use tipring_store::{FlowDraft, SavedFlow, Store};

use super::change::{ChangeKind, PersonChange};

/// What some changes do to the saved flows.
#[derive(Default)]
pub(super) struct AffectedFlows {
    flows: Vec<(SavedFlow, RenameOutcome)>,
    /// The tables in which a flow looks up whom to reach, with the people whom each no longer finds.
    tables: BTreeMap<String, BTreeSet<i64>>,
}

impl AffectedFlows {
    /// Call this before the changes are stored.
    pub fn find(store: &Store, changes: &[PersonChange]) -> anyhow::Result<AffectedFlows> {
        let (flows, before) = (store.flows()?, store.directory()?);
        // A newcomer matters only as somebody's namesake.
        let is_harmless = |it: &PersonChange| {
            it.change == ChangeKind::Added && before.find_all(&it.person.name).next().is_none()
        };
        if flows.is_empty() || changes.iter().all(is_harmless) {
            return Ok(AffectedFlows::default());
        }
        let after = directory_after(&before, changes);
        let mut all = Vec::new();
        for saved in flows {
            // A flow that cannot be read names nobody, and must not keep anyone from being removed.
            let references = PeopleReferences::read(store.flow_source(&saved)?);
            if let (Ok(flow), Ok(references)) = (store.flow(&saved), references) {
                all.push((saved, flow, references));
            }
        }
        // One flow may set the variable that another dials.
        let mut linked = HashSet::new();
        for (saved, flow, _) in &all {
            linked.extend(
                flow.referenced_flows()
                    .flat_map(|other| [other, &saved.name]),
            );
        }
        let mut shared = RecipientVars::new();
        for (.., references) in all.iter().filter(|it| linked.contains(&*it.0.name)) {
            shared.extend(references.variables());
        }
        let none = RecipientVars::new();
        let (mut affected, mut columns) = (AffectedFlows::default(), BTreeSet::new());
        for (saved, flow, references) in &all {
            let is_linked = linked.contains(&*saved.name);
            let variables = if is_linked { &shared } else { &none };
            let outcome = references.follow_renames(flow, variables, &before, &after);
            affected.flows.push((saved.clone(), outcome));
            columns.extend(references.columns(variables));
        }
        let touched = changes.iter().filter_map(|it| before.person(it.person.id));
        let words = touched.flat_map(|it| it.roles.iter().chain(&it.department).chain([&it.name]));
        for word in BTreeSet::from_iter(words.filter(|_| !columns.is_empty())) {
            let Some(stale) = before.stale_name(word, true, &after) else {
                continue;
            };
            for (table, column) in &columns {
                let rows = store.named_rows(table, &[(column.clone(), word.clone())], 1);
                if rows.is_ok_and(|rows| !rows.is_empty()) {
                    let people = affected.tables.entry(table.clone()).or_default();
                    people.insert(stale.person);
                }
            }
        }
        Ok(affected)
    }

    /// Saves a new version of each flow that needs one. One that cannot be saved counts as broken.
    pub fn save(&mut self, store: &Store) {
        for (saved, outcome) in &mut self.flows {
            let Some(source) = outcome.source.take() else {
                continue;
            };
            let save = || {
                let draft = FlowDraft::named(&saved.name, source, &store.flow_files(saved)?)?;
                anyhow::Ok(store.save_flow(&draft, Some(saved.version))?)
            };
            if let Err(error) = save() {
                tracing::warn!("`{}` cannot follow the directory: {error:#}", saved.name);
                *outcome = std::mem::take(outcome).unsaved();
            }
        }
    }

    /// Lists each flow under the change that affects it. `before` is the directory without the changes.
    pub fn annotate(&self, before: &Directory, changes: &mut [PersonChange]) {
        let by_id = HashMap::<i64, usize>::from_iter(
            (0..).zip(&*changes).map(|(at, it)| (it.person.id, at)),
        );
        let causes = |ids: &BTreeSet<i64>, changes: &[PersonChange]| {
            // Somebody who has not changed has gained a namesake.
            let namesake = |id: i64| {
                let is_theirs = |it: &PersonChange| {
                    before.find_all(&it.person.name).any(|other| other.id == id)
                };
                changes.iter().position(is_theirs).unwrap_or(0)
            };
            let position = |id: &i64| by_id.get(id).copied().unwrap_or_else(|| namesake(*id));
            BTreeSet::from_iter(ids.iter().map(position))
        };
        for (table, ids) in &self.tables {
            for at in causes(ids, changes) {
                changes[at].tables.push(table.clone());
            }
        }
        for (saved, outcome) in &self.flows {
            for at in causes(&outcome.lost, changes) {
                changes[at].flows.push(saved.name.clone());
            }
            for at in causes(&outcome.followed, changes) {
                changes[at].followed.push(saved.name.clone());
            }
            for at in causes(&outcome.mentioned, changes) {
                changes[at].mentions.push(saved.name.clone());
            }
        }
    }
}

/// The directory as it will be. Newcomers come last, as they do when they are stored.
fn directory_after(before: &Directory, changes: &[PersonChange]) -> Directory {
    let mut people =
        HashMap::<i64, Person>::from_iter(before.people().iter().map(|it| (it.id, it.clone())));
    let unused = before.people().last().map_or(0, |last| last.id) + 1;
    for (id, change) in (unused..).zip(changes) {
        let person = change.person.clone();
        match change.change {
            ChangeKind::Added => people.insert(id, Person { id, ..person }),
            ChangeKind::Changed | ChangeKind::Kept => people.insert(person.id, person),
            ChangeKind::Removed => people.remove(&person.id),
        };
    }
    Directory::new(people.into_values().collect())
}
