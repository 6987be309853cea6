//! A run's figures, as JSON and as a Markdown table.

use std::{fmt, fs, thread};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use tipring_evaluation::{Speakers, WordErrors, median_and_p95};
use tipring_flow::ReplySource;
use tipring_language::Language;

use crate::caller::Outcome;
use crate::clips::Script;
use crate::lines::LineKind;
use crate::scenario::Scenario;
use crate::systems::MeasuredCall;

const COLUMNS: [&str; 12] = [
    "Scenario",
    "System",
    "Turns",
    "Median ms",
    "95th ms",
    "Cut-offs",
    "Misses",
    "Stand-ins",
    "Word errors %",
    "Memory MB",
    "CPU %",
    "Idle CPU %",
];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum System {
    Tipring,
    Pipecat,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub processor: String,
    pub cores: usize,
    pub line: LineKind,
    /// The caller was recordings of people, and not tipring's own voice.
    pub recorded: bool,
    /// The half of the recordings' speakers that was used, unless all were.
    pub speakers: Option<String>,
    pub rows: Vec<Row>,
    pub failures: Vec<String>,
}

/// One system in one scenario. Cut-offs and misses are in neither percentile.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub scenario: Scenario,
    pub system: System,
    pub median_ms: Option<f64>,
    pub p95_ms: Option<f64>,
    pub cut_offs: usize,
    pub misses: usize,
    /// Any sound counts as a reply, so these are the ones that tipring logged as a second ask,
    /// or as the fixed text in place of a generated line.
    pub stand_ins: Option<usize>,
    pub word_error_percent: Option<f64>,
    #[serde(flatten)]
    pub call: MeasuredCall,
}

impl Report {
    /// With no `speakers`, the caller is synthetic.
    pub fn new(line: LineKind, speakers: Option<Speakers>) -> anyhow::Result<Report> {
        let processors = fs::read_to_string("/proc/cpuinfo")?;
        let model = (processors.lines())
            .find_map(|line| line.strip_prefix("model name")?.split_once(':'))
            .map_or(std::env::consts::ARCH, |(_, name)| name.trim());
        Ok(Report {
            processor: model.to_owned(),
            cores: thread::available_parallelism()?.get(),
            line,
            recorded: speakers.is_some(),
            speakers: (speakers.filter(|it| *it != Speakers::All))
                .and_then(|it| Some(it.to_possible_value()?.get_name().to_owned())),
            rows: Vec::new(),
            failures: Vec::new(),
        })
    }

    pub fn add(&mut self, script: &Script, system: System, call: MeasuredCall) {
        let turns = |outcome| call.turns.iter().filter(move |it| it.outcome == outcome);
        let replies = turns(Outcome::Reply).filter_map(|turn| turn.latency_ms);
        let times = median_and_p95(replies.collect());
        let stand_ins = (call.turns.iter().flat_map(|turn| &turn.logged))
            .filter(|logged| matches!(logged.source, ReplySource::Retry | ReplySource::Otherwise));
        self.rows.push(Row {
            scenario: script.scenario,
            system,
            median_ms: times.map(|[median, _]| median),
            p95_ms: times.map(|[_, p95]| p95),
            cut_offs: turns(Outcome::CutOff).count(),
            misses: turns(Outcome::Miss).count(),
            stand_ins: (system == System::Tipring).then(|| stand_ins.count()),
            word_error_percent: word_error_percent(script, &call.heard),
            call,
        });
    }

    /// The rows of each scenario: tipring's, and then the peer's.
    pub fn scenarios(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.scenario == b.scenario)
    }

    pub fn conditions(&self) -> String {
        let caller = match (self.recorded, &self.speakers) {
            (true, Some(half)) => format!("Recorded callers ({half})"),
            (true, None) => "Recorded callers".to_owned(),
            (false, _) => "A synthetic caller".to_owned(),
        };
        let line = match self.line {
            LineKind::Modem => "an emulated modem",
            LineKind::Sip => "SIP",
        };
        format!(
            "{caller} on {line}; {} cores of {}",
            self.cores, self.processor
        )
    }
}

/// The call is compared as a whole, since a system may split a turn or run two together.
fn word_error_percent(script: &Script, heard: &str) -> Option<f64> {
    let said = Vec::from_iter(script.clips.iter().map(|clip| clip.text.as_str())).join(" ");
    let mut heard = heard.to_owned();
    if script.scenario == Scenario::Dictation {
        // However the figures are grouped, they were said one by one.
        let apart = |c: char| match c {
            '0'..='9' => format!(" {c}, "),
            '-' => " ".to_owned(),
            _ => c.to_string(),
        };
        heard = heard.chars().map(apart).collect();
    }
    let mut errors = WordErrors::default();
    errors.add(Language::ENGLISH, &said, &heard);
    (!said.trim().is_empty()).then(|| errors.percent())
}

/// The peer's figure over tipring's, if one scenario's rows hold both.
pub fn ratio(rows: &[Row], figure: impl Fn(&Row) -> Option<f64>) -> Option<f64> {
    let [ours, theirs] = rows else { return None };
    Some(figure(theirs)? / figure(ours).filter(|&ours| ours > 0.0)?)
}

impl Row {
    fn cpu_percent(&self) -> Option<f64> {
        Some(100.0 * self.call.cpu_s / self.call.call_s)
    }

    fn cells(&self) -> [String; COLUMNS.len()] {
        [
            self.scenario.to_string(),
            self.system.to_string(),
            self.call.turns.len().to_string(),
            cell(self.median_ms, 0),
            cell(self.p95_ms, 0),
            self.cut_offs.to_string(),
            self.misses.to_string(),
            cell(self.stand_ins, 0),
            cell(self.word_error_percent, 1),
            cell(Some(self.call.pss_mb), 0),
            cell(self.cpu_percent(), 0),
            cell(self.call.idle_cpu_percent, 1),
        ]
    }
}

fn ratio_cells(rows: &[Row]) -> [String; COLUMNS.len()] {
    let of = |figure: fn(&Row) -> Option<f64>| cell(ratio(rows, figure), 2);
    [
        rows[0].scenario.to_string(),
        "Pipecat / tipring".to_owned(),
        String::new(),
        of(|row| row.median_ms),
        of(|row| row.p95_ms),
        String::new(),
        String::new(),
        String::new(),
        String::new(),
        of(|row| Some(row.call.pss_mb)),
        of(Row::cpu_percent),
        String::new(),
    ]
}

fn cell(figure: Option<impl fmt::Display>, decimals: usize) -> String {
    figure.map_or_else(String::new, |figure| format!("{figure:.decimals$}"))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut table = vec![COLUMNS.map(String::from), COLUMNS.map(|_| "---".to_owned())];
        for rows in self.scenarios() {
            table.extend(rows.iter().map(Row::cells));
            table.extend((rows.len() > 1).then(|| ratio_cells(rows)));
        }
        writeln!(f, "{}\n", self.conditions())?;
        for cells in &table {
            for (column, cell) in cells.iter().enumerate() {
                let width = table.iter().map(|cells| cells[column].len()).max();
                write!(f, "| {cell:>0$} ", width.unwrap_or(0))?;
            }
            writeln!(f, "|")?;
        }
        (self.failures.iter()).try_for_each(|failure| writeln!(f, "\nFailed: {failure}"))
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            System::Tipring => "tipring",
            System::Pipecat => "Pipecat",
        })
    }
}
