//! `tipring evaluate`: how well calls are understood, measured through the same code as a call.

mod answers;
mod directory;
mod fields;
mod intents;
mod knowledge;
mod sentences;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use clap::{Args, ValueEnum};

use tipring_commands::{CommandIo, SiteData};
use tipring_flow::Flow;
use tipring_runner::{CallSetup, Services, SimulatedCall, SimulationOptions};
use tipring_signal::CallerId;

#[derive(Args)]
pub struct Evaluate {
    /// The folder of data sets that docs/performance.md describes
    folder: PathBuf,
    /// Repeatable. By default, all
    #[arg(long, value_enum, value_name = "MEASURE")]
    only: Vec<Measure>,
    /// Knowledge and questions to measure in place of the built-in ones, as docs/knowledge.md describes
    #[arg(long, value_name = "FOLDER")]
    site: Option<PathBuf>,
    /// Show each row that was not right
    #[arg(long)]
    misses: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Measure {
    YesNo,
    Digits,
    Phones,
    Dates,
    Codes,
    Spellings,
    YesNoText,
    Menus,
    Sentences,
    Languages,
    Knowledge,
    Fields,
    Directory,
}

/// A row of a data set, by column.
type Row = HashMap<String, String>;

/// What every measure works with.
struct Evaluator<'a> {
    services: Services,
    folder: PathBuf,
    out: &'a mut CommandIo,
    show_misses: bool,
}

/// Counts of rows, by what became of them.
#[derive(Default)]
struct Tally(indexmap::IndexMap<&'static str, usize>);

impl Evaluate {
    pub async fn execute(self, data: &SiteData, out: &mut CommandIo) -> anyhow::Result<()> {
        let mut evaluator = Evaluator {
            services: data.services()?.for_rehearsal(false)?,
            folder: self.folder,
            out,
            show_misses: self.misses,
        };
        for measure in if self.only.is_empty() {
            Measure::value_variants()
        } else {
            &self.only
        } {
            match measure {
                Measure::YesNo => evaluator.yes_no_clips().await?,
                Measure::Digits => evaluator.digit_clips().await?,
                Measure::Phones => evaluator.phones().await?,
                Measure::Dates => evaluator.dates().await?,
                Measure::Codes => evaluator.codes().await?,
                Measure::Spellings => evaluator.spellings().await?,
                Measure::YesNoText => evaluator.yes_no_text().await?,
                Measure::Menus => evaluator.menus().await?,
                Measure::Sentences => evaluator.sentences().await?,
                Measure::Languages => evaluator.languages().await?,
                Measure::Knowledge => evaluator.knowledge(self.site.as_deref()).await?,
                Measure::Directory => evaluator.directory().await?,
                Measure::Fields => evaluator.fields().await?,
            }
        }
        Ok(())
    }
}

fn read_rows(file: &Path) -> anyhow::Result<Vec<Row>> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .quoting(false)
        .from_path(file);
    reader
        .and_then(|mut reader| reader.deserialize().collect())
        .with_context(|| format!("cannot read {}", file.display()))
}

/// The rows of a data set's file, which must have these columns.
pub fn read_set(folder: &Path, file: &str, columns: &[&str]) -> anyhow::Result<Vec<Row>> {
    let rows = read_rows(&folder.join(file))?;
    let complete = rows
        .first()
        .is_some_and(|row| columns.iter().all(|column| row.contains_key(*column)));
    anyhow::ensure!(
        complete,
        "{file} needs rows with the columns {}",
        columns.join(", ")
    );
    Ok(rows)
}

impl Evaluator<'_> {
    fn rows(&self, file: &str, columns: &[&str]) -> anyhow::Result<Vec<Row>> {
        read_set(&self.folder, file, columns)
    }

    async fn flow(&self, source: &str) -> anyhow::Result<Arc<Flow>> {
        let flow = Flow::parse(source, "evaluation")?;
        self.services
            .warm_recognition(&flow.requirements(&self.services.settings.site))
            .await?;
        Ok(Arc::new(flow))
    }

    async fn call(&self, flow: &Arc<Flow>) -> SimulatedCall {
        let arrival = CallSetup::rehearsed(&self.services, flow.clone(), CallerId::default());
        SimulatedCall::begin(
            self.services.clone(),
            arrival,
            SimulationOptions {
                mute: true,
                ..SimulationOptions::default()
            },
        )
        .await
    }

    /// Counts a row. The first kind that a tally was made with is the good one.
    fn count(
        &mut self,
        tally: &mut Tally,
        kind: &'static str,
        detail: impl std::fmt::Display,
    ) -> std::io::Result<()> {
        let good = tally.0.first().is_some_and(|(first, _)| *first == kind);
        *tally.0.entry(kind).or_default() += 1;
        if self.show_misses && !good {
            self.out.line(format_args!("    {kind}: {detail}"))
        } else {
            Ok(())
        }
    }

    fn report(&mut self, title: &str, tally: &Tally) -> anyhow::Result<()> {
        let all: usize = tally.0.values().sum();
        let shares = tally.0.iter().map(|(kind, count)| {
            format!("{:.1} % {kind}", 100.0 * *count as f64 / all.max(1) as f64)
        });
        self.out.line(format_args!(
            "{title} ({all}): {}",
            shares.collect::<Vec<_>>().join(", ")
        ))?;
        Ok(self.out.flush()?)
    }
}

impl Tally {
    fn of(kinds: &[&'static str]) -> Tally {
        Tally(kinds.iter().map(|kind| (*kind, 0)).collect())
    }
}
