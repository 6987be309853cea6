//! Stores flows, with every version and its knowledge files.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Context;
use rusqlite::{Connection, OptionalExtension, Row, Transaction};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Store, StoreError, advised, knowledge, lock};
use crate::{FlowDraft, KnowledgeFiles};
use tipring_flow::Flow;

const MAX_NAME_CHARS: usize = 100;
const LATEST: &str =
    "SELECT id, name, version, saved_at FROM flows WHERE name = ? ORDER BY version DESC LIMIT 1";

/// One version of a flow.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct SavedFlow {
    /// Never used again, even after a flow is deleted.
    #[serde(skip)]
    pub id: i64,
    pub name: String,
    pub version: u32,
    pub saved_at: String,
}

fn saved_flow(row: &Row) -> rusqlite::Result<SavedFlow> {
    from_row!(SavedFlow: id, name, version, saved_at)(row)
}

fn no_flow(name: &str) -> StoreError {
    advised(
        format!("no flow is called `{name}`"),
        "`tipring flow list` shows those that are saved",
    )
}

fn check_name(name: &str) -> Result<(), StoreError> {
    let fits = (1..=MAX_NAME_CHARS).contains(&name.chars().count());
    if fits && name.trim() == name && !name.contains(char::is_control) {
        return Ok(());
    }
    Err(StoreError::Refused(format!(
        "a flow's name is one line of 1 to {MAX_NAME_CHARS} characters, with no space at either end"
    )))
}

fn latest(db: &Connection, name: &str) -> rusqlite::Result<Option<SavedFlow>> {
    db.query_row(LATEST, [name], saved_flow).optional()
}

fn source_of(db: &Connection, flow: &SavedFlow) -> rusqlite::Result<String> {
    let sql = "SELECT source FROM flows WHERE id = ?";
    db.query_row(sql, [flow.id], |row| row.get(0))
}

/// What has become of a flow since some version: renamed, deleted or saved again.
#[derive(Debug)]
pub struct FlowSuccessor {
    /// That flow's latest version, under its name now. If it was deleted, that of any flow that has its name.
    pub latest: Option<SavedFlow>,
    pub was_deleted: bool,
}

fn successor(db: &Connection, name: &str, version: u32) -> rusqlite::Result<FlowSuccessor> {
    let sql = "SELECT (SELECT name FROM flows WHERE id = flow) FROM former_flows
               WHERE name = ? AND last_version >= ? ORDER BY last_version LIMIT 1";
    let now: Option<Option<String>> = db
        .query_row(sql, (name, version), |row| row.get(0))
        .optional()?;
    let was_deleted = now == Some(None);
    let latest = latest(db, now.flatten().as_deref().unwrap_or(name))?;
    Ok(FlowSuccessor {
        was_deleted: was_deleted || latest.is_none(),
        latest,
    })
}

/// The last version that any earlier flow of this name had, or 0.
fn last_former_version(db: &Connection, name: &str) -> rusqlite::Result<u32> {
    let sql = "SELECT coalesce(max(last_version), 0) FROM former_flows WHERE name = ?";
    db.query_row(sql, [name], |row| row.get(0))
}

fn release_name(transaction: &Transaction, name: &str) -> rusqlite::Result<()> {
    let sql = "INSERT INTO former_flows SELECT name, version, id FROM flows
               WHERE name = ? ORDER BY version DESC LIMIT 1";
    transaction.execute(sql, [name]).map(drop)
}

/// Why a change to version `base` cannot be saved, if it cannot. Version 0 is a flow that is not yet there.
fn version_conflict(
    db: &Connection,
    name: &str,
    base: u32,
) -> rusqlite::Result<Option<StoreError>> {
    if base == 0 {
        let taken = format!("a flow is already called `{name}`; choose another name");
        return Ok(latest(db, name)?.map(|_| StoreError::Refused(taken)));
    }
    let now = successor(db, name, base)?;
    let since = format!("since version {base} was read; nothing is saved");
    Ok(Some(StoreError::Refused(match now.latest {
        None => format!("`{name}` has been deleted {since}"),
        Some(_) if now.was_deleted => format!("`{name}` has been deleted and made again {since}"),
        Some(latest) if latest.name != name => {
            format!("`{name}` has been renamed to `{}` {since}", latest.name)
        }
        Some(latest) if latest.version == base => return Ok(None),
        Some(SavedFlow {
            version, saved_at, ..
        }) => format!(
            "version {version} of `{name}` was saved at {saved_at}, and this change was made to version {base}; nothing is saved"
        ),
    })))
}

fn add_version(
    transaction: &Transaction,
    name: &str,
    version: u32,
    source: &str,
    saved_at: String,
) -> rusqlite::Result<i64> {
    let sql = "INSERT INTO flows (name, version, source, saved_at) VALUES (?, ?, ?, ?)";
    transaction
        .prepare(sql)?
        .insert((name, version, source, saved_at))
}

fn is_unchanged(
    transaction: &Transaction,
    saved: &SavedFlow,
    source: &str,
    digests: &BTreeMap<String, String>,
) -> rusqlite::Result<bool> {
    let kept: BTreeMap<String, String> = transaction
        .prepare("SELECT path, sha256 FROM flow_files WHERE flow = ?")?
        .query_map([saved.id], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    let sql = "SELECT source = ? FROM flows WHERE id = ?";
    Ok(kept == *digests && transaction.query_row(sql, (source, saved.id), |row| row.get(0))?)
}

impl Store {
    /// Adds a version with its files and passages, unless the latest is the same, and gives its number.
    /// With a `base`, it is refused unless that is still the latest version.
    pub fn save_flow(&self, draft: &FlowDraft, base: Option<u32>) -> Result<u32, StoreError> {
        let name = &draft.flow.name;
        check_name(name)?;
        let digests: BTreeMap<String, String> = (draft.files.iter())
            .map(|(path, bytes)| (path.clone(), hex::encode(Sha256::digest(bytes))))
            .collect();
        self.settings.write(|transaction| {
            let latest = latest(transaction, name)?;
            if let Some(base) = base
                && let Some(refusal) = version_conflict(transaction, name, base)?
            {
                return Ok(Err(refusal));
            }
            let codes = draft.flow.languages().into_iter();
            let languages: Vec<_> = codes.flat_map(tipring_language::Language::new).collect();
            knowledge::replace(transaction, name, &draft.passages, &languages)?;
            let version = match latest {
                Some(latest) if is_unchanged(transaction, &latest, &draft.source, &digests)? => {
                    return Ok(Ok(latest.version));
                }
                Some(latest) => latest.version + 1,
                None => last_former_version(transaction, name)? + 1,
            };
            let id = add_version(transaction, name, version, &draft.source, self.now())?;
            for ((path, digest), bytes) in digests.iter().zip(draft.files.values()) {
                transaction
                    .execute("INSERT OR IGNORE INTO files VALUES (?, ?)", (digest, bytes))?;
                transaction.execute(
                    "INSERT INTO flow_files VALUES (?, ?, ?)",
                    (id, path, digest),
                )?;
            }
            Ok(Ok(version))
        })?
    }

    /// Renames a flow and its routes. Each of `reworded` is a flow's latest version with the text of its next,
    /// which has the same knowledge.
    pub fn rename_flow(
        &self,
        from: &str,
        to: &str,
        reworded: &[(SavedFlow, String)],
    ) -> Result<(), StoreError> {
        check_name(to)?;
        self.settings.write(|transaction| {
            let bases = reworded
                .iter()
                .map(|(saved, _)| (&*saved.name, saved.version));
            for (name, base) in bases.chain([(to, 0)]) {
                if let Some(refusal) = version_conflict(transaction, name, base)? {
                    return Ok(Err(refusal));
                }
            }
            let follow = |saved: &SavedFlow, version, source: &str| {
                let id = add_version(transaction, &saved.name, version, source, self.now())?;
                let sql =
                    "INSERT INTO flow_files SELECT ?, path, sha256 FROM flow_files WHERE flow = ?";
                transaction.execute(sql, [id, saved.id])
            };
            release_name(transaction, from)?;
            for (saved, source) in reworded {
                follow(saved, saved.version + 1, source)?;
            }
            let used = last_former_version(transaction, to)?;
            if let Some(own) = latest(transaction, from)?.filter(|own| own.version <= used) {
                follow(&own, used + 1, &source_of(transaction, &own)?)?;
            }
            for sql in [
                "UPDATE flows SET name = ?2 WHERE name = ?1",
                "UPDATE routes SET flow = ?2 WHERE flow = ?1",
                "UPDATE routes SET staged_flow = ?2 WHERE staged_flow = ?1",
            ] {
                transaction.execute(sql, [from, to])?;
            }
            Ok(Ok(()))
        })?
    }

    /// Deletes every version, and the files that no other flow has. A flow that is routed is refused.
    pub fn delete_flow(&self, name: &str) -> Result<(), StoreError> {
        self.settings.write(|transaction| {
            let sql = "SELECT group_concat(line, ', ') FROM routes WHERE ?1 IN (flow, staged_flow)";
            if let Some(lines) = transaction.query_row(sql, [name], |row| row.get::<_, Option<String>>(0))? {
                return Ok(Err(StoreError::Refused(format!(
                    "`{name}` is routed ({lines}); route those calls to another flow, and apply that first"
                ))));
            }
            release_name(transaction, name)?;
            if transaction.execute("DELETE FROM flows WHERE name = ?", [name])? == 0 {
                return Ok(Err(no_flow(name)));
            }
            transaction.execute("DELETE FROM files WHERE sha256 NOT IN (SELECT sha256 FROM flow_files)", [])?;
            Ok(Ok(()))
        })?
    }

    /// The latest version of each flow, the last changed first.
    pub fn flows(&self) -> Result<Vec<SavedFlow>, StoreError> {
        // The inner query reads only the index. Reaching a row's date means passing over its whole text.
        let sql = "SELECT id, name, version, saved_at FROM flows
                   WHERE id IN (SELECT max(id) FROM flows GROUP BY name) ORDER BY id DESC";
        self.settings.rows(sql, [], saved_flow)
    }

    /// A flow's versions, the latest first. It has at least one.
    pub fn versions(&self, name: &str) -> Result<Vec<SavedFlow>, StoreError> {
        let sql =
            "SELECT id, name, version, saved_at FROM flows WHERE name = ? ORDER BY version DESC";
        let versions = self.settings.rows(sql, [name], saved_flow)?;
        match versions.is_empty() {
            true => Err(no_flow(name)),
            false => Ok(versions),
        }
    }

    pub fn latest_flow(&self, name: &str) -> Result<SavedFlow, StoreError> {
        let latest = self.settings.rows(LATEST, [name], saved_flow)?.pop();
        latest.ok_or_else(|| no_flow(name))
    }

    /// What has become of the flow that had this name at this version.
    pub fn flow_successor(&self, name: &str, version: u32) -> Result<FlowSuccessor, StoreError> {
        self.settings.read(|db| successor(db, name, version))
    }

    /// What has become of the last flow to give up this name, if any has.
    pub fn former_flow(&self, name: &str) -> Result<Option<FlowSuccessor>, StoreError> {
        self.settings
            .read(|db| match last_former_version(db, name)? {
                0 => Ok(None),
                version => successor(db, name, version).map(Some),
            })
    }

    pub fn flow_source(&self, flow: &SavedFlow) -> Result<String, StoreError> {
        self.settings.read(|db| source_of(db, flow))
    }

    /// A version, ready to run. All who use it at one time share it, so a call does not wait for it to be read.
    pub fn flow(&self, saved: &SavedFlow) -> anyhow::Result<Arc<Flow>> {
        let in_use = || {
            let mut all = lock(&self.settings_cache.flows);
            all.retain(|(_, flow)| flow.strong_count() > 0);
            let found = all.iter().find(|(known, _)| known == saved);
            (found.and_then(|(_, flow)| flow.upgrade()), all)
        };
        if let (Some(flow), _) = in_use() {
            return Ok(flow);
        }
        let name = &saved.name;
        let mut flow = Flow::parse(&self.flow_source(saved)?, name)
            .with_context(|| format!("the saved flow `{name}` cannot run"))?;
        flow.name.clone_from(name);
        let (read_meanwhile, mut all) = in_use();
        Ok(read_meanwhile.unwrap_or_else(|| {
            let flow = Arc::new(flow);
            all.push((saved.clone(), Arc::downgrade(&flow)));
            flow
        }))
    }

    /// The knowledge files that were saved with a version.
    pub fn flow_files(&self, flow: &SavedFlow) -> Result<KnowledgeFiles, StoreError> {
        let sql = "SELECT path, bytes FROM flow_files JOIN files USING (sha256) WHERE flow = ?";
        let files = self.settings.tuples(sql, [flow.id])?;
        Ok(files.into_iter().collect())
    }

    /// A knowledge file, as it was last saved with the flow of this name.
    pub fn flow_file(&self, name: &str, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let sql = "SELECT bytes FROM files WHERE sha256 = (
                       SELECT sha256 FROM flow_files JOIN flows ON flows.id = flow
                       WHERE name = ? AND path = ? ORDER BY version DESC LIMIT 1)";
        self.settings.value(sql, [name, path])
    }
}
