//! A call's record, as it is logged: its outcome, path, variables and turns.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use tipring_flow::{ReplySource, Secrets, VarsSnapshot};

/// A secret that is keyed into menus takes a turn for each digit.
const SECRET_TURNS: usize = 20;

/// A call so far. Secrets are masked before they get here.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CallRecord {
    pub outcome: CallOutcome,
    /// As `outcome`, except that for a missed or abandoned call it says who hung up.
    #[serde(skip)]
    pub ending: CallOutcome,
    /// Where the call was transferred, or was ringing when it was abandoned.
    pub to: Option<String>,
    pub duration_ms: u64,
    /// Node ids, with repeats.
    pub path: Vec<String>,
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub vars: VarsSnapshot,
    /// The first is the greeting.
    pub turns: Vec<Turn>,
    /// What the flow sent, wrote or pressed.
    pub actions: Vec<String>,
    /// What went wrong on our side.
    pub faults: Vec<String>,
    /// The transfer was made without waiting for an answer.
    #[serde(skip)]
    pub blind: bool,
    /// The links taken, as node and label.
    #[serde(skip)]
    pub links: Vec<(String, String)>,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    /// It is still going on, or the daemon stopped during it.
    #[default]
    Unfinished,
    Transfer,
    Hangup,
    CallerHungUp,
    /// The caller had no answer, reached nobody, and left no voicemail.
    Missed,
    /// As `Missed`, while they waited for a person.
    Abandoned,
    /// A call that tipring placed, and that nobody took.
    NotAnswered,
}

/// What the caller said or keyed, and the reply.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Turn {
    /// When the reply was decided, from the start of the call.
    pub at_ms: u64,
    /// `None` for the greeting and for silence.
    pub heard: Option<String>,
    /// The prompts, with a line break between each two.
    pub said: String,
    /// From the caller's last sound until the reply was handed to the line.
    pub latency_ms: Option<u64>,
    pub source: ReplySource,
    pub stages: StageTimes,
    /// How often a reply had begun and was rolled back, because the caller went on.
    pub cut_offs: u32,
    /// What was heard was put to intents or to knowledge, and nothing matched it.
    pub unmatched: bool,
}

/// Where the time before a reply went. The pause runs alongside the others.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StageTimes {
    /// The silence that was waited for, to be sure that the caller had finished.
    pub pause_ms: u64,
    pub hear_ms: u64,
    pub decide_ms: u64,
    pub generate_ms: u64,
    pub speak_ms: u64,
}

impl StageTimes {
    pub(super) fn after_pause(pause_ms: u64) -> StageTimes {
        StageTimes {
            pause_ms,
            ..StageTimes::default()
        }
    }
}

/// A point to which a record can be rolled back.
pub(super) struct Checkpoint {
    /// The lengths of the path, links, turns and faults.
    lengths: [usize; 4],
    vars: VarsSnapshot,
}

impl CallRecord {
    /// Every prompt that was spoken, in order.
    pub fn said(&self) -> impl Iterator<Item = &str> {
        self.turns.iter().flat_map(|turn| turn.said.lines())
    }

    /// A long action is cut short, and a call of very many keeps the first.
    pub fn log_action(&mut self, action: String) {
        if self.actions.len() < 1_000 {
            self.actions.push(action.chars().take(2_000).collect());
        }
    }

    /// Who said what, a line each.
    pub fn transcript(&self) -> String {
        let lines = self.turns.iter().flat_map(|turn| {
            let heard = turn.heard.iter().map(|heard| format!("Caller: {heard}"));
            heard.chain(turn.said.lines().map(|line| format!("Reception: {line}")))
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Masks secrets in the last turns, over which one may be spread. With `is_new`, masks earlier copies too.
    /// The flow's own words are left, since a gap in them would give the secret away.
    pub(super) fn mask(&mut self, secrets: &Secrets, is_new: bool) {
        let recent = self.turns.len().saturating_sub(SECRET_TURNS);
        let turns = &mut self.turns[if is_new { 0 } else { recent }..];
        let before = Vec::from_iter(turns.iter().map(|turn| turn.heard.clone()));
        secrets.mask_sequence(turns.iter_mut().filter_map(|turn| turn.heard.as_mut()));
        let mut has_copy = false;
        for (turn, before) in turns.iter_mut().zip(before) {
            has_copy |= turn.heard != before;
            if has_copy && is_new {
                turn.said = secrets.masked(&turn.said);
            }
        }
        for action in self.actions.iter_mut().filter(|_| has_copy && is_new) {
            *action = secrets.masked(action);
        }
    }

    pub(super) fn current_turn(&mut self) -> &mut Turn {
        self.turns
            .last_mut()
            .expect("a call begins with the greeting's turn")
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            lengths: [
                self.path.len(),
                self.links.len(),
                self.turns.len(),
                self.faults.len(),
            ],
            vars: self.vars.clone(),
        }
    }

    pub(super) fn roll_back_to(&mut self, checkpoint: Checkpoint) {
        let [path, links, turns, faults] = checkpoint.lengths;
        self.path.truncate(path);
        self.links.truncate(links);
        self.turns.truncate(turns);
        self.faults.truncate(faults);
        self.vars = checkpoint.vars;
    }
}

impl std::fmt::Display for CallOutcome {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}
