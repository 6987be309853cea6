//! `tipring flow test`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use clap::Args;
use serde_json::json;

use super::cases::{Case, Step};
use super::{Console, Data, flows, sound};
use crate::call::Record;
use crate::engines::Engine;
use crate::flow::{Flow, Needs, yaml};
use crate::line::Abilities;
use crate::runner::{Arrival, Office, Simulation};
use crate::signal::{CallerId, dtmf};

#[derive(Args)]
pub(super) struct Test {
    flow: PathBuf,
    cases: PathBuf,
    /// Print a JSON line for each case
    #[arg(long)]
    json: bool,
}

/// Readies an office for simulated calls through a flow.
pub(super) async fn rehearsal_office(
    data: &Data,
    flow: &Flow,
    hearing: bool,
) -> anyhow::Result<Office> {
    let office = Office::new(data.throwaway()?)?;
    office.store.save_knowledge(&flow.name, &flow.passages)?;
    office.embed_knowledge().await?;
    let needs = flow.needs(&office.settings.site);
    office
        .warm_understanding(&Needs {
            hearing: hearing && needs.hearing,
            ..needs
        })
        .await?;
    if needs.llm {
        office.engines.warm(Engine::Llm).await?;
    }
    Ok(office)
}

pub(super) fn arrival(office: &Office, flow: Arc<Flow>, caller: CallerId) -> Arrival {
    let abilities = Abilities {
        flash: false,
        dial: false,
        refer: true,
        bridge: false,
    };
    Arrival {
        dialled: None,
        seat: Default::default(),
        flow,
        flow_version: 0,
        line: "simulated".to_owned(),
        caller,
        began: office.now(),
        abilities,
    }
}

impl Test {
    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<bool> {
        let flow = Arc::new(flows::read(&self.flow)?.0);
        let cases: Vec<Case> = yaml::from_str(&flows::read_text(&self.cases)?)
            .with_context(|| self.cases.display().to_string())?;
        anyhow::ensure!(!cases.is_empty(), "{} holds no case", self.cases.display());
        let folder = self.cases.parent().unwrap_or(Path::new("."));
        let hearing = cases
            .iter()
            .flat_map(|case| &case.caller)
            .any(|step| matches!(step, Step::Audio(_)));
        let office = rehearsal_office(data, &flow, hearing).await?;
        office.engines.warm(Engine::Voice).await?;

        let (mut failed, mut reached) = (0, Reached::default());
        for case in &cases {
            let record = run(&office, &flow, case, folder)
                .await
                .with_context(|| format!("case `{}`", case.name))?;
            let misses = case.expect.misses(&record);
            failed += usize::from(!misses.is_empty());
            self.report(case, &record, &misses, console)?;
            reached.nodes.extend(record.path);
            reached.links.extend(record.links);
        }
        if !self.json {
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
        case: &Case,
        record: &Record,
        misses: &[String],
        console: &mut Console,
    ) -> std::io::Result<()> {
        if self.json {
            let Record {
                outcome,
                to,
                path,
                vars,
                faults,
                ..
            } = record;
            let said: Vec<_> = record.said().collect();
            let heard: Vec<_> = record
                .turns
                .iter()
                .filter_map(|turn| turn.heard.as_ref())
                .collect();
            let passed = misses.is_empty();
            return console.json(&json!({
                "name": case.name, "passed": passed, "outcome": outcome, "to": to, "path": path, "vars": vars,
                "said": said, "heard": heard, "misses": misses, "faults": faults,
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
            super::calls::transcript(record, "      ", console)
        }
    }
}

async fn run(
    office: &Office,
    flow: &Arc<Flow>,
    case: &Case,
    folder: &Path,
) -> anyhow::Result<Record> {
    let caller = CallerId::new(
        case.caller_id.as_deref().unwrap_or(""),
        case.caller_name.as_deref().unwrap_or(""),
    );
    let mut arrival = arrival(office, flow.clone(), caller);
    if let Some(now) = case.now {
        arrival.began = now.to_zoned_datetime(arrival.began.time_zone().clone())?;
    }
    let transfers = case
        .transfers
        .iter()
        .map(|result| (*result).into())
        .collect();
    let mut call = Simulation::begin(office.clone(), arrival, transfers, true).await;
    for step in &case.caller {
        match step {
            Step::Say(text) => call.say(text).await,
            Step::Audio(file) => call.play(&sound::read_wav(&folder.join(file))?).await,
            Step::Keys(keys) => call.play(&dtmf::dial(keys)).await,
            Step::Silence(span) => call.stay_silent(span.ms).await,
        }
    }
    Ok(call.hang_up().await)
}

/// What the cases have been through.
#[derive(Default)]
struct Reached {
    nodes: HashSet<String>,
    links: HashSet<(String, String)>,
}

impl Reached {
    fn report(&self, flow: &Flow, console: &mut Console) -> std::io::Result<()> {
        let mut missed = Vec::new();
        for (id, node) in &flow.nodes {
            if !self.nodes.contains(id) {
                missed.push(format!("node `{id}`"));
                continue;
            }
            let untaken = node
                .links()
                .filter(|(label, _)| !self.links.contains(&(id.clone(), label.clone())));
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
