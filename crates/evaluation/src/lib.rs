//! `tipring evaluate`: how well calls are understood, measured through the same code as a call.

mod answers;
mod caller;
mod clip;
mod directory;
mod fields;
mod gsm;
mod intents;
mod knowledge;
mod line;
mod messages;
mod recordings;
mod room;
mod sentences;
mod tally;
mod turns;
mod words;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use tipring_call::CallRecord;
use tipring_commands::{CommandIo, SiteData};
use tipring_demo::steady_voice;
use tipring_engines::Engines;
use tipring_flow::Flow;
use tipring_models::ModelCache;
use tipring_runner::{CallSetup, Services, SimulatedCall, SimulationOptions};
use tipring_signal::CallerId;

pub use caller::heard;
pub use clip::{Clip, SPEECH_DBM0};
pub use line::{Line, NOISE_DBM0};
pub use recordings::{AN4, CALLS, COMMANDS, PROMPTS, Recordings, Speakers, TALKERS};
use tally::Tally;
pub use tally::median_and_p95;
pub use words::WordErrors;

/// A little slower than the voice's own, at which it slurs less.
const VOICE_PACE: f32 = 1.1;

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
    /// Whose recordings to play
    #[arg(long, value_enum, default_value = "all")]
    speakers: Speakers,
    /// Only the first rows of each measure
    #[arg(long, value_name = "N")]
    rows: Option<NonZeroUsize>,
    /// The level of the caller's speech
    #[arg(long, value_name = "DBM0", default_value_t = SPEECH_DBM0 as i8, allow_negative_numbers = true, value_parser = clap::value_parser!(i8).range(-60..=0))]
    level: i8,
    /// Add eight talkers 10 dB under the caller, and then the GSM codec. Needs sox
    #[arg(long)]
    noisy: bool,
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
    Turns,
    Openings,
    Messages,
    Room,
    Knowledge,
    Fields,
    Directory,
}

/// A row of a data set, by column.
type Row = HashMap<String, String>;

/// What every measure works with.
struct Evaluator {
    services: Services,
    recordings: Recordings,
    line: Line,
    max_rows: usize,
    out: CommandIo,
    show_misses: bool,
}

impl Evaluate {
    pub async fn execute(self, data: &SiteData, out: &CommandIo) -> Result<()> {
        let recordings = Recordings {
            folder: self.folder,
            speakers: self.speakers,
        };
        let mut line = Line::new(self.level.into(), NOISE_DBM0);
        if self.noisy {
            line = line.noisy(&recordings.talkers()?)?;
        }
        // The usual voice varies from run to run, and with it the moment at which a caller speaks.
        let voice_folder = tempfile::tempdir()?;
        let mut services = data.services()?.for_rehearsal(false)?;
        let mut models = services.settings.models.clone();
        models.voice = Some(steady_voice(voice_folder.path(), VOICE_PACE)?);
        services.engines = Engines::new(&ModelCache::locate()?, &models);
        let mut evaluator = Evaluator {
            services,
            recordings,
            line,
            max_rows: self.rows.map_or(usize::MAX, NonZeroUsize::get),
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
                Measure::Spellings => evaluator.spellings().await?,
                Measure::YesNoText => evaluator.yes_no_text().await?,
                Measure::Menus => evaluator.menus().await?,
                Measure::Sentences => evaluator.sentences().await?,
                Measure::Languages => evaluator.languages().await?,
                Measure::Turns => evaluator.turns().await?,
                Measure::Openings => evaluator.openings().await?,
                Measure::Messages => evaluator.messages().await?,
                Measure::Room => evaluator.room().await?,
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
fn read_set(folder: &Path, file: &str, columns: &[&str]) -> Result<Vec<Row>> {
    let rows = read_rows(&folder.join(file))?;
    let has_columns = |row: &Row| columns.iter().all(|column| row.contains_key(*column));
    let (is_complete, names) = (rows.first().is_some_and(has_columns), columns.join(", "));
    ensure!(is_complete, "{file} needs rows with the columns {names}");
    Ok(rows)
}

impl Evaluator {
    fn rows(&self, file: &str, columns: &[&str]) -> Result<Vec<Row>> {
        read_set(&self.recordings.folder, file, columns)
    }

    /// As many as `--rows` allows.
    fn first<T>(&self, rows: impl IntoIterator<Item = T>) -> Vec<T> {
        rows.into_iter().take(self.max_rows).collect()
    }

    fn print(&self, line: impl std::fmt::Display) -> Result<()> {
        let mut out = self.out.clone();
        out.line(line)?;
        Ok(out.flush()?)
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

    fn call_setup(&self, flow: &Arc<Flow>) -> CallSetup {
        CallSetup::rehearsed(&self.services, flow.clone(), CallerId::default())
    }

    /// A call that is typed, and so makes no sound.
    async fn call(&self, flow: &Arc<Flow>) -> SimulatedCall {
        let options = SimulationOptions {
            mute: true,
            ..SimulationOptions::default()
        };
        SimulatedCall::begin(self.services.clone(), self.call_setup(flow), options).await
    }

    /// A whole call of one typed turn.
    async fn call_and_say(&self, flow: &Arc<Flow>, text: &str) -> CallRecord {
        let mut call = self.call(flow).await;
        call.say(text).await;
        call.hang_up().await
    }
}
