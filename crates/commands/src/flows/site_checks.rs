//! Checks a flow against the site: the flows, tables and connections that its steps use.
//! Every way of making a flow live runs these checks first.

use std::collections::{HashMap, HashSet};

use tipring_flow::{Fault, Faults, Flow, Resource, ResourceUse, Severity, yaml};
use tipring_store::{SavedFlow, Store};

use crate::prelude::*;

/// Each suggestion compares with every name.
const MAX_SUGGESTIONS: usize = 20;

/// The site, or an empty one if its folder is not there yet.
pub(super) fn store_or_empty(data: &SiteData) -> Result<Store> {
    match data.folder().is_ok_and(|folder| folder.is_dir()) {
        true => data.store(),
        false => Ok(Store::empty()),
    }
}

/// A [`Fault`], as commands print it.
#[derive(Serialize, JsonSchema)]
pub(super) struct FlowFault {
    severity: Severity,
    node: Option<String>,
    line: usize,
    column: usize,
    message: String,
}

impl From<&Fault> for FlowFault {
    fn from(fault: &Fault) -> FlowFault {
        FlowFault {
            severity: fault.severity,
            node: fault.node.clone(),
            line: fault.position.line,
            column: fault.position.column,
            message: fault.message.clone(),
        }
    }
}

pub(super) fn is_error(fault: &Fault) -> bool {
    fault.severity == Severity::Error
}

/// The faults of its steps, and of what they rely on. `saved_with` names the flows that are saved along with it.
pub(super) fn step_faults(flow: &Flow, store: &Store, saved_with: &[&str]) -> Result<Vec<Fault>> {
    let (mut faults, uses) = (tipring_flow::check_steps(flow), flow.uses());
    if uses.is_empty() {
        return Ok(faults);
    }
    let (saved, connections, lines) = (store.flows()?, store.connections()?, store.lines()?);
    let mut flows: HashSet<&str> = saved.iter().map(|saved| &*saved.name).collect();
    flows.extend(saved_with.iter().copied().chain([&*flow.name]));
    let mut written = HashMap::<&str, HashSet<&str>>::new();
    for it in &uses {
        if let Resource::WrittenTable(table, columns) = &it.resource {
            written.entry(*table).or_default().extend(columns);
        }
    }
    let mut has_tables = None;
    for it in &uses {
        let error = |message| it.fault(Severity::Error, message);
        faults.extend(match &it.resource {
            Resource::Flow(name) if flows.contains(name) => None,
            Resource::Flow(name) => {
                let known = flows.iter().copied();
                let known = known.filter(|_| faults.len() < MAX_SUGGESTIONS);
                Some(missing_flow_fault(it, store, name, known)?)
            }
            Resource::WrittenTable(..) => None,
            Resource::Table(table, columns) => table_fault(
                it,
                store,
                (*table, &columns[..]),
                written.get(table),
                &mut has_tables,
            )?,
            Resource::Connection(kind, via) => {
                tipring_connect::routing_fault(*kind, *via, &connections, &lines)
                    .map(|(severity, why)| it.fault(severity, why))
            }
            Resource::Request(url, headers) => (tipring_connect::check_request(*url, headers)
                .err())
            .map(|why| error(why.to_string())),
            Resource::Mailbox(to) => {
                (tipring_connect::check_mailbox(to).err()).map(|why| error(why.to_string()))
            }
        });
    }
    faults.sort_by_key(|fault| fault.position);
    Ok(faults)
}

/// A flow that the site has never had may be saved next, so it is only a warning if the step handles failure.
fn missing_flow_fault<'a>(
    it: &ResourceUse,
    store: &Store,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> Result<Fault> {
    let why = match store.former_flow(name)?.map(|now| now.latest) {
        Some(Some(now)) => format!("the flow `{name}` is now called `{}`", now.name),
        Some(None) => {
            format!("the flow `{name}` has been deleted; save it again, or choose another")
        }
        None => match yaml::misspelt(name, known) {
            Some(near) => format!("no saved flow is called `{name}`; did you mean `{near}`?"),
            None if it.expects_failure => {
                let why =
                    format!("no saved flow is called `{name}` yet, so this step always fails");
                return Ok(it.fault(Severity::Warning, why));
            }
            None => format!("no saved flow is called `{name}`; save that one first"),
        },
    };
    Ok(it.fault(Severity::Error, why))
}

/// Why a search of these columns would fail today.
fn search_fault(store: &Store, table: &str, columns: &[&str]) -> Result<Option<String>> {
    let filter = Vec::from_iter(columns.iter().map(|name| (name.to_string(), String::new())));
    match store.named_rows(table, &filter, 0) {
        Ok(_) => Ok(None),
        Err(error) if error.is_refusal() => Ok(Some(error.to_string())),
        Err(error) => Err(error.into()),
    }
}

/// An error if callers would be hung up on. A site that has no table at all is still being set up.
/// `written` are the columns of this table that the flow itself makes.
fn table_fault(
    it: &ResourceUse,
    store: &Store,
    (table, columns): (&str, &[&str]),
    written: Option<&HashSet<&str>>,
    has_tables: &mut Option<bool>,
) -> Result<Option<Fault>> {
    let mut unwritten = columns.to_vec();
    unwritten.retain(|column| written.is_none_or(|made| !made.contains(column)));
    let permanent = match written.is_some() && unwritten.is_empty() {
        true => None,
        false => search_fault(store, table, &unwritten)?,
    };
    let Some(why) = permanent else {
        if written.is_none() || it.has_failure_path || it.may_follow_write {
            return Ok(None);
        }
        return Ok(search_fault(store, table, columns)?.map(|why| {
            let why = format!(
                "with no `failed` exit, callers are hung up on until the first write: {why}"
            );
            it.fault(Severity::Warning, why)
        }));
    };
    if has_tables.is_none() {
        *has_tables = Some(!store.tables()?.is_empty());
    }
    if it.has_failure_path || *has_tables == Some(false) {
        return Ok(Some(it.fault(Severity::Warning, why)));
    }
    let why = format!("with no `failed` exit, callers would be hung up on: {why}");
    Ok(Some(it.fault(Severity::Error, why)))
}

/// Every error and warning, the errors first.
pub(super) fn all_faults(flow: &Flow, store: &Store, saved_with: &[&str]) -> Result<Vec<Fault>> {
    let mut faults = step_faults(flow, store, saved_with)?;
    faults.extend(tipring_flow::check_warnings(flow, true));
    faults.extend(tipring_flow::check_people(flow, &*store.directory()?));
    faults.sort_by_key(|fault| !is_error(fault));
    Ok(faults)
}

/// What would stop a saved version from being saved today.
pub(crate) fn errors_of_saved(store: &Store, saved: &SavedFlow) -> Result<Vec<Fault>> {
    let mut faults = step_faults(&*store.flow(saved)?, store, &[])?;
    faults.retain(is_error);
    Ok(faults)
}

/// Fails if a flow saved since `before` has an error, or if one deleted since is still needed.
pub(crate) fn check_changed(store: &Store, before: &[SavedFlow]) -> Result<()> {
    let now = store.flows()?;
    let unchanged: HashSet<i64> = before.iter().map(|saved| saved.id).collect();
    let names =
        |flows: &[SavedFlow]| HashSet::<_>::from_iter(flows.iter().map(|it| it.name.clone()));
    let deleted = &names(before) - &names(&now);
    for saved in &now {
        let name = &saved.name;
        if !unchanged.contains(&saved.id) {
            let errors = errors_of_saved(store, saved)?;
            if !errors.is_empty() {
                bail!("`{name}`, in flows: {}", Faults(errors));
            }
        } else if !deleted.is_empty()
            && let Some(needed) = store
                .flow(saved)?
                .referenced_flows()
                .find(|it| deleted.contains(*it))
        {
            bail!("`{needed}` cannot be removed, since the flow `{name}` needs it");
        }
    }
    Ok(())
}
