//! `tipring flow test`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use clap::Args;
use serde_json::json;

use super::cases::{CallerStep, InboxEntry, TestCase};
use super::{CommandIo, SiteData, flows, rehearsal, sound};
use tipring_call::CallRecord;
use tipring_flow::{Flow, Taint, Var, yaml};
use tipring_runner::{CallSetup, Services, SimulatedCall};
use tipring_signal::{CallerId, dtmf};

#[derive(Args)]
pub(super) struct TestFlow {
    flow: PathBuf,
    cases: PathBuf,
    /// Let requests that are not scripted go to any host, not only to this machine
    #[arg(long)]
    live: bool,
}

impl TestFlow {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<bool> {
        let cases: Vec<TestCase> = yaml::from_str(&flows::read_text(&data.path(&self.cases)?)?)
            .with_context(|| self.cases.display().to_string())?;
        anyhow::ensure!(!cases.is_empty(), "{} holds no case", self.cases.display());
        let beside = |named: &Path| data.path_beside(&self.cases, named);
        let hearing = cases
            .iter()
            .flat_map(|case| &case.caller)
            .any(|step| matches!(step, CallerStep::Audio(_)));
        let (services, flow) = rehearsal::prepare(data, &self.flow, hearing).await?;
        services
            .warm_voices(&flow.requirements(&services.settings.site))
            .await?;

        let (mut failed, mut reached) = (0, Coverage::default());
        for case in &cases {
            let (record, inbox) = run_case(services.for_rehearsal(self.live)?, &flow, case, beside)
                .await
                .with_context(|| format!("case `{}`", case.name))?;
            let misses = case.expect.misses(&record, &inbox);
            failed += usize::from(!misses.is_empty());
            self.report(case, &record, &inbox, &misses, console)?;
            reached.nodes.extend(record.path);
            reached.links.extend(record.links);
        }
        if !console.is_json {
            reached.report(&flow, console)?;
            console.line(format_args!(
                "{} passed, {failed} failed",
                cases.len() - failed
            ))?;
        }
        Ok(failed == 0)
    }

    fn report(
        &self,
        case: &TestCase,
        record: &CallRecord,
        inbox: &[InboxEntry],
        misses: &[String],
        console: &mut CommandIo,
    ) -> std::io::Result<()> {
        if console.is_json {
            let CallRecord {
                outcome,
                to,
                path,
                vars,
                faults,
                actions,
                ..
            } = record;
            let said: Vec<_> = record.said().collect();
            let passed = misses.is_empty();
            return console.json(&json!({
                "name": case.name, "passed": passed, "outcome": outcome, "to": to, "path": path, "vars": vars,
                "said": said, "turns": record.turns, "actions": actions, "misses": misses, "faults": faults, "inbox": inbox,
            }));
        }
        console.line(format_args!(
            "{}  {}",
            if misses.is_empty() { "ok  " } else { "FAIL" },
            case.name
        ))?;
        misses
            .iter()
            .try_for_each(|miss| console.line(format_args!("      {miss}")))?;
        if misses.is_empty() {
            Ok(())
        } else {
            super::calls::print_transcript(record, "      ", console)
        }
    }
}

async fn run_case(
    mut services: Services,
    flow: &Arc<Flow>,
    case: &TestCase,
    beside: impl Fn(&Path) -> PathBuf,
) -> anyhow::Result<(CallRecord, Vec<InboxEntry>)> {
    let caller = CallerId::new(
        case.caller_id.as_deref().unwrap_or(""),
        case.caller_name.as_deref().unwrap_or(""),
    );
    if let Some(file) = &case.directory {
        let known: Vec<i64> = services
            .store
            .people()?
            .iter()
            .map(|person| person.id)
            .collect();
        let sheet = super::directory::read_sheet(&beside(file), None, services.store.country()?)?;
        services.store.unlink_accounts()?;
        services.store.change_people(sheet.people, &known)?;
        services.settings = Arc::new(tipring_runner::Settings::load(&services.store)?);
    }
    let mut arrival = CallSetup::rehearsed(&services, flow.clone(), caller);
    arrival.vars = case
        .vars
        .iter()
        .map(|(name, value)| (name.clone(), Var::new(value.clone(), Taint::OUTSIDE)))
        .collect();
    for (table, file) in &case.tables {
        let rows = super::tables::read_table(&beside(file), None, "utf-8")
            .with_context(|| format!("cannot read {}", file.display()))?;
        services.store.replace_table(table, rows)?;
    }
    if let Some(now) = case.now {
        arrival.began = now.to_zoned_datetime(arrival.began.time_zone().clone())?;
        // What staff have said of today is no part of another day.
        Arc::make_mut(&mut Arc::make_mut(&mut services.settings).site).overridden = None;
    }
    arrival.time_known = case
        .time_known
        .unwrap_or(case.now.is_some() || arrival.time_known);
    let store = services.store.clone();
    let mut call = SimulatedCall::begin(services, arrival, case.rehearsal()).await;
    for step in &case.caller {
        match step {
            CallerStep::Say(text) => call.say(text).await,
            CallerStep::Audio(file) => call.play(&sound::read_wav(&beside(file))?).await,
            CallerStep::Keys(keys) => call.play(&dtmf::dial(keys)).await,
            CallerStep::Silence(span) => call.stay_silent(span.ms).await,
        }
    }
    let id = call.id().to_owned();
    let record = call.hang_up().await;
    let inbox = store
        .left_by_call(&id)?
        .0
        .into_iter()
        .map(|id| store.message(id).map(InboxEntry::from));
    Ok((record, inbox.collect::<Result<_, _>>()?))
}

/// What the cases have been through.
#[derive(Default)]
struct Coverage {
    nodes: HashSet<String>,
    links: HashSet<(String, String)>,
}

impl Coverage {
    fn report(&self, flow: &Flow, console: &mut CommandIo) -> std::io::Result<()> {
        let mut missed = Vec::new();
        for (id, node) in flow.nodes().filter(|(id, _)| flow.is_active(id)) {
            if !self.nodes.contains(id) {
                missed.push(format!("node `{id}`"));
                continue;
            }
            let untaken = node
                .links()
                .filter(|(label, _)| !self.links.contains(&(id.to_owned(), label.clone())));
            missed.extend(
                untaken.map(|(label, link)| format!("{label} of `{id}`, to `{}`", link.value)),
            );
        }
        match missed.is_empty() {
            true => console.line("every node and edge was reached"),
            false => missed
                .iter()
                .try_for_each(|what| console.line(format_args!("never reached: {what}"))),
        }
    }
}
