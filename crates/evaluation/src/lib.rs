//! `tipring evaluate`: how well calls are understood, measured through the same code as a call.

mod answers;
mod directory;
mod fields;
mod intents;
mod knowledge;
mod sentences;
mod tally;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use tipring_call::CallRecord;
use tipring_commands::{CommandIo, SiteData, read_wav};
use tipring_flow::Flow;
use tipring_runner::{CallSetup, Services, SimulatedCall, SimulationOptions};
use tipring_signal::CallerId;

use tally::Tally;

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
struct Evaluator {
    services: Services,
    folder: PathBuf,
    out: CommandIo,
    show_misses: bool,
}

impl Evaluate {
    pub async fn execute(self, data: &SiteData, out: &CommandIo) -> Result<()> {
        let mut evaluator = Evaluator {
            services: data.services()?.for_rehearsal(false)?,
            folder: self.folder,
            out: out.clone(),
            show_misses: self.misses,
        };
        let measures = match &self.only[..] {
            [] => Measure::value_variants(),
            only => only,
        };
        for measure in measures {
            match measure {
                Measure::YesNo => evaluator.yes_no_clips().await?,
                Measure::Digits => evaluator.digit_clips().await?,
                Measure::Phones => evaluator.an4(&answers::PHONES).await?,
                Measure::Dates => evaluator.an4(&answers::DATES).await?,
                Measure::Codes => evaluator.an4(&answers::CODES).await?,
                Measure::Spellings => evaluator.an4(&answers::SPELLINGS).await?,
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

fn read_rows(file: &Path) -> Result<Vec<Row>> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .quoting(false)
        .from_path(file);
    reader
        .and_then(|mut reader| reader.deserialize().collect())
        .with_context(|| format!("cannot read {}", file.display()))
}

/// The rows of a data set's file, which must have these columns.
pub fn read_set(folder: &Path, file: &str, columns: &[&str]) -> Result<Vec<Row>> {
    let rows = read_rows(&folder.join(file))?;
    let has_columns = |row: &Row| columns.iter().all(|column| row.contains_key(*column));
    let (is_complete, names) = (rows.first().is_some_and(has_columns), columns.join(", "));
    ensure!(is_complete, "{file} needs rows with the columns {names}");
    Ok(rows)
}

impl Evaluator {
    fn rows(&self, file: &str, columns: &[&str]) -> Result<Vec<Row>> {
        read_set(&self.folder, file, columns)
    }

    /// The rows of a set of recordings.
    fn manifest(&self, set: &str) -> Result<Vec<Row>> {
        let columns = ["file", "transcript", "label"];
        self.rows(&format!("{set}/manifest.tsv"), &columns)
    }

    fn samples(&self, set: &str, row: &Row) -> Result<Vec<i16>> {
        read_wav(&self.folder.join(set).join(&row["file"]))
    }

    fn tally(&self, kinds: &[&'static str]) -> Tally {
        Tally::new(kinds, self.out.clone(), self.show_misses)
    }

    async fn flow(&self, source: &str) -> Result<Arc<Flow>> {
        let flow = Flow::parse(source, "evaluation")?;
        let requirements = flow.requirements(&self.services.settings.site);
        self.services.warm_recognition(&requirements).await?;
        Ok(Arc::new(flow))
    }

    async fn call(&self, flow: &Arc<Flow>) -> SimulatedCall {
        let setup = CallSetup::rehearsed(&self.services, flow.clone(), CallerId::default());
        let options = SimulationOptions {
            mute: true,
            ..SimulationOptions::default()
        };
        SimulatedCall::begin(self.services.clone(), setup, options).await
    }

    /// A whole call of one typed turn.
    async fn call_and_say(&self, flow: &Arc<Flow>, text: &str) -> CallRecord {
        let mut call = self.call(flow).await;
        call.say(text).await;
        call.hang_up().await
    }
}
