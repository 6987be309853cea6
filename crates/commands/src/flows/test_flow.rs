//! `tipring flow test`: runs each scripted caller through a flow, and reports its result and the flow's coverage.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};
use tipring_call::{CallOutcome, CallRecord, Turn};
use tipring_flow::{Flow, Taint, Var, yaml};
use tipring_runner::{Services, Settings, SimulatedCall};
use tipring_signal::{CallerId, dtmf};

use super::flow_file::{FlowFile, read_text};
use super::simulation::{self, call_setup};
use super::test_cases::{CallerStep, InboxEntry, TestCase};
use crate::prelude::*;
use crate::{calls, directory, sound, tables};

#[derive(Args)]
pub(crate) struct TestFlow {
    flow: PathBuf,
    cases: PathBuf,
    /// Let requests that are not scripted go to any host, not only to this machine
    #[arg(long)]
    live: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct CaseResult {
    name: String,
    passed: bool,
    outcome: CallOutcome,
    to: Option<String>,
    path: Vec<String>,
    vars: Map<String, Value>,
    said: Vec<String>,
    turns: Vec<Turn>,
    actions: Vec<String>,
    misses: Vec<String>,
    faults: Vec<String>,
    inbox: Vec<InboxEntry>,
}

impl TestFlow {
    pub(super) async fn execute(self, data: &SiteData, out: &mut Output<CaseResult>) -> Result<()> {
        let cases: Vec<TestCase> = yaml::from_str(&read_text(&data.path(&self.cases)?)?)
            .with_context(|| self.cases.display().to_string())?;
        ensure!(!cases.is_empty(), "{} holds no case", self.cases.display());
        let beside = |named: &Path| data.path_beside(&self.cases, named);
        let mut steps = cases.iter().flat_map(|case| &case.caller);
        let has_audio = steps.any(|step| matches!(step, CallerStep::Audio(_)));
        let (services, flow) =
            simulation::prepare(data, &FlowFile::new(&self.flow), has_audio).await?;
        services
            .warm_voices(&flow.requirements(&services.settings.site))
            .await?;

        let (mut failed, mut coverage) = (0, Coverage::default());
        for case in &cases {
            let (record, inbox) = run_case(services.for_rehearsal(self.live)?, &flow, case, beside)
                .await
                .with_context(|| format!("case `{}`", case.name))?;
            coverage.nodes.extend(record.path.clone());
            coverage.links.extend(record.links.clone());
            failed += usize::from(!report(case, record, inbox, out)?);
        }
        if !out.is_json {
            coverage.report(&flow, out)?;
            out.line(format!("{} passed, {failed} failed", cases.len() - failed))?;
        }
        out.fail_if(failed > 0);
        Ok(())
    }
}

/// True if the case passed.
fn report(
    case: &TestCase,
    record: CallRecord,
    inbox: Vec<InboxEntry>,
    out: &mut Output<CaseResult>,
) -> io::Result<bool> {
    let misses = case.expect.misses(&record, &inbox);
    let (name, passed) = (case.name.clone(), misses.is_empty());
    if out.is_json {
        out.json(&CaseResult {
            name,
            passed,
            said: record.said().map(str::to_owned).collect(),
            outcome: record.outcome,
            to: record.to,
            path: record.path,
            vars: Map::clone(&record.vars),
            turns: record.turns,
            actions: record.actions,
            misses,
            faults: record.faults,
            inbox,
        })?;
    } else if passed {
        out.line(format_args!("ok    {name}"))?;
    } else {
        out.line(format_args!(
            "FAIL  {name}\n      {}",
            misses.join("\n      ")
        ))?;
        calls::print_transcript(&record, "      ", out)?;
    }
    Ok(passed)
}

async fn run_case(
    mut services: Services,
    flow: &Arc<Flow>,
    case: &TestCase,
    beside: impl Fn(&Path) -> PathBuf,
) -> Result<(CallRecord, Vec<InboxEntry>)> {
    let caller = CallerId::new(
        case.caller_id.as_deref().unwrap_or(""),
        case.caller_name.as_deref().unwrap_or(""),
    );
    if let Some(file) = &case.directory {
        let known = Vec::from_iter(services.store.people()?.iter().map(|it| it.id));
        let sheet = directory::read_sheet(&beside(file), None, services.store.country()?)?;
        services.store.unlink_accounts()?;
        services.store.change_people(sheet.people, &known)?;
        services.settings = Arc::new(Settings::load(&services.store)?);
    }
    let mut setup = call_setup(&services, flow.clone(), caller, case.now)?;
    setup.vars = case
        .vars
        .iter()
        .map(|(name, value)| (name.clone(), Var::new(value.clone(), Taint::OUTSIDE)))
        .collect();
    for (table, file) in &case.tables {
        let rows = tables::read_table(&beside(file), None, "utf-8")
            .with_context(|| format!("cannot read {}", file.display()))?;
        services.store.replace_table(table, rows)?;
    }
    if case.now.is_some() {
        // An override of today's hours does not apply to another day.
        Arc::make_mut(&mut Arc::make_mut(&mut services.settings).site).overridden = None;
    }
    setup.time_known = case
        .time_known
        .unwrap_or(case.now.is_some() || setup.time_known);
    let store = services.store.clone();
    let mut call = SimulatedCall::begin(services, setup, case.simulation_options()).await;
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
    let messages = store.left_by_call(&id)?.0.into_iter();
    let inbox = messages.map(|id| store.message(id).map(InboxEntry::from));
    Ok((record, inbox.collect::<Result<_, _>>()?))
}

/// The nodes and links that the cases have reached.
#[derive(Default)]
struct Coverage {
    nodes: HashSet<String>,
    links: HashSet<(String, String)>,
}

impl Coverage {
    fn report(&self, flow: &Flow, out: &mut CommandIo) -> io::Result<()> {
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
            true => out.line("every node and edge was reached"),
            false => missed
                .iter()
                .try_for_each(|what| out.line(format_args!("never reached: {what}"))),
        }
    }
}
