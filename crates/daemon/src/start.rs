//! Start-up: locks the data folder, opens the store, and checks and saves the lines and flow that were given.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use indexmap::IndexMap;
use tokio::sync::mpsc::UnboundedReceiver;

use super::warm_up::{FlowNeeds, WarmState};
use super::{DaemonOptions, flow_cache, line_tasks, stored_alarms};
use tipring_connect::Connect;
use tipring_line::{Line, LineSpec};
use tipring_runner::Services;
use tipring_store::{ANY_LINE, FlowDraft, StorageEvent, Store};

/// How long start-up waits for a given flow's speech to be rendered. The rest follows in the background.
const PRERENDER_WAIT: Duration = Duration::from_secs(4);

pub(super) struct Started {
    pub services: Services,
    pub names: Vec<String>,
    /// The lines that were given.
    pub opened: IndexMap<String, Line>,
    pub storage_events: UnboundedReceiver<StorageEvent>,
    pub warm_state: WarmState,
    pub _lock: File,
}

/// Lines and flows from the command line must work, or nothing is stored. Saved ones are served as far as they can be.
pub(super) async fn start(options: &DaemonOptions) -> anyhow::Result<Started> {
    let data = &options.data;
    let early_lock = data.exists().then(|| lock_data_folder(data)).transpose()?;
    let mut restored = None;
    if early_lock.is_some() {
        tipring_store::remove_stale_drafts(data);
        restored =
            tipring_store::finish_restore(data).context("cannot finish restoring the backup")?;
    }
    let (is_new, store) = (!tipring_store::holds_site(data), Store::open(data)?);
    let mut storage_events = store.enable_recovery();
    let mut services = Services::new(store)?;
    // Read now, so that no call waits for the numbering plan.
    tipring_site::NumberingPlan::of(services.settings.site.country);
    services.alarms.send_replace(stored_alarms(data));
    if let Some(restored) = restored {
        let report = restored.report().map(|report| tracing::info!("{report}"));
        services.alarm_on_error("restore", report);
    }
    let given: Vec<String> = options.lines.iter().map(LineSpec::to_string).collect();
    let names = match given.is_empty() {
        true => services.store.lines()?,
        false => given.clone(),
    };
    let has_console = options.has_console || services.settings.web.port.is_some();
    ensure!(
        !names.is_empty() || has_console,
        "there is no line to answer; name one, as in `--line modem:/dev/ttyACM0`"
    );
    let mut warm_state = WarmState::default();
    if let Some(draft) = &options.flow {
        let given = [draft].into_iter().chain(&options.related);
        let given = given.map(|draft| draft.flow.clone()).collect();
        let flows = flow_cache::with_related(&services.store, given);
        warm_state.warmed_at_start = flows.iter().map(|flow| flow.name.clone()).collect();
        let needs = FlowNeeds::of(&services, flows);
        needs.warm(&services).await?;
        let prerendering = needs.prerender(services.clone());
        let _unfinished = tokio::time::timeout(PRERENDER_WAIT, prerendering).await;
    } else if !has_console {
        for line in &names {
            let routed = services.store.routed_flow(line)?;
            routed.with_context(|| flow_cache::no_flow_message(line))?;
        }
    }
    let mut opened = IndexMap::new();
    for name in &given {
        let line = line_tasks::open(name.clone(), &services).await?;
        opened.insert(name.clone(), line);
    }

    if is_new {
        services.store = Store::create(data)?;
        services.connect = Connect::new(services.store.clone());
        storage_events = services.store.enable_recovery();
    }
    let _lock = early_lock.map_or_else(|| lock_data_folder(data), Ok)?;
    if !given.is_empty() && services.store.lines()? != given {
        services.store.set_lines(&given)?;
    }
    if let Some(draft @ FlowDraft { flow, .. }) = &options.flow {
        for draft in options.related.iter().chain([draft]) {
            services.store.save_flow(draft, None)?;
        }
        for line in names.iter().map(String::as_str).chain([ANY_LINE]) {
            services.store.route(line, &flow.name)?;
        }
        let transfers = |line: &Line| line.capabilities().flash || line.capabilities().refer;
        let directory = &services.settings.site.directory;
        let mut faults = tipring_flow::check_warnings(flow, opened.values().all(transfers));
        faults.extend(tipring_flow::check_people(flow, directory));
        for fault in faults {
            tracing::warn!("flow `{}`: {fault}", flow.name);
        }
    }
    Ok(Started {
        services,
        names,
        opened,
        storage_events,
        warm_state,
        _lock,
    })
}

/// Two daemons would answer with each other's settings, so the folder is locked.
pub fn lock_data_folder(data: &Path) -> anyhow::Result<File> {
    let folder = File::open(data).with_context(|| format!("cannot open {}", data.display()))?;
    match folder.try_lock() {
        Ok(()) => Ok(folder),
        Err(_) => bail!(
            "another tipring is running on {}; stop it, or give this one its own --data",
            data.display()
        ),
    }
}
