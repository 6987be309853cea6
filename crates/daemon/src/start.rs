//! From the command line to a daemon that is ready to serve.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use indexmap::IndexMap;
use tokio::sync::mpsc::UnboundedReceiver;

use super::prepare::Wants;
use super::{Options, library, roster, stored_alarms};
use tipring_connect::Connect;
use tipring_documents::Draft;
use tipring_line::{Line, LineSpec};
use tipring_runner::Office;
use tipring_store::{ANY_LINE, Mishap, Store};

/// How long start-up waits for a given flow's speech to be rendered. The rest follows in the background.
const HEAD_START: Duration = Duration::from_secs(4);

pub(super) struct Started {
    pub office: Office,
    pub names: Vec<String>,
    /// The lines that were given.
    pub opened: IndexMap<String, Line>,
    pub mishaps: UnboundedReceiver<Mishap>,
    pub _lock: File,
}

/// What was given must work, or nothing is stored. What was saved is served as far as it can be.
pub(super) async fn start(options: &Options) -> anyhow::Result<Started> {
    let data = &options.data;
    let early_lock = data.exists().then(|| lock(data)).transpose()?;
    let mut restored = None;
    if early_lock.is_some() {
        tipring_store::sweep_drafts(data);
        restored =
            tipring_store::finish_restore(data).context("cannot finish restoring the backup")?;
    }
    let (is_new, store) = (!tipring_store::holds_site(data), Store::open(data)?);
    let mut mishaps = store.guard();
    let mut office = Office::new(store)?;
    // No call is to wait for the plan to be read.
    tipring_site::Numbering::of(office.settings.site.country);
    office.alarms.send_replace(stored_alarms(data));
    if let Some(restored) = restored {
        let report = restored.report().map(|report| tracing::info!("{report}"));
        office.alarm_unless("restore", report);
    }
    let given: Vec<String> = options.lines.iter().map(LineSpec::to_string).collect();
    let names = match given.is_empty() {
        true => office.store.lines()?,
        false => given.clone(),
    };
    let has_console = options.has_console || office.settings.web.port.is_some();
    ensure!(
        !names.is_empty() || has_console,
        "there is no line to answer; name one, as in `--line modem:/dev/ttyACM0`"
    );
    if let Some(Draft { flow, .. }) = &options.flow {
        let given = options.related.iter().map(|draft| draft.flow.clone());
        let flows = library::with_related(
            &office.store,
            [flow.clone()].into_iter().chain(given).collect(),
        );
        let wants = Wants::of(&office, flows);
        wants.warm(&office).await?;
        let ahead = wants.work_ahead(office.clone());
        let _unfinished = tokio::time::timeout(HEAD_START, ahead).await;
    } else if !has_console {
        for line in &names {
            let routed = office.store.routed_flow(line)?;
            routed.with_context(|| library::unrouted(line))?;
        }
    }
    let mut opened = IndexMap::new();
    for name in &given {
        opened.insert(name.clone(), roster::open(name.clone(), &office).await?);
    }

    if is_new {
        office.store = Store::create(data)?;
        office.connect = Connect::new(office.store.clone());
        mishaps = office.store.guard();
    }
    let _lock = early_lock.map_or_else(|| lock(data), Ok)?;
    if !given.is_empty() && office.store.lines()? != given {
        office.store.set_lines(&given)?;
    }
    if let Some(draft @ Draft { flow, .. }) = &options.flow {
        for draft in options.related.iter().chain([draft]) {
            office.store.save_flow(draft, None)?;
        }
        for line in names.iter().map(String::as_str).chain([ANY_LINE]) {
            office.store.route(line, &flow.name)?;
        }
        let transfers = |line: &Line| line.abilities().flash || line.abilities().refer;
        for fault in tipring_flow::check(flow, opened.values().all(transfers))
            .into_iter()
            .chain(tipring_flow::check_people(
                flow,
                &office.settings.site.directory,
            ))
        {
            tracing::warn!("flow `{}`: {fault}", flow.name);
        }
    }
    Ok(Started {
        office,
        names,
        opened,
        mishaps,
        _lock,
    })
}

/// Two daemons would answer with each other's settings, so the folder is locked.
pub fn lock(data: &Path) -> anyhow::Result<File> {
    let folder = File::open(data).with_context(|| format!("cannot open {}", data.display()))?;
    match folder.try_lock() {
        Ok(()) => Ok(folder),
        Err(_) => bail!(
            "another tipring is running on {}; stop it, or give this one its own --data",
            data.display()
        ),
    }
}
