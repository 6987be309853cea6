//! The lines, calls and approvals of this moment, kept in memory for the consoles.

use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Instant;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::{oneshot, watch};

use tipring_call::Turn;
use tipring_line::LineState;
use tipring_store::CallHeader;

/// The daemon's lines, calls in progress and waiting approvals. A clone shares them.
#[derive(Clone, Default)]
pub struct LiveState(Arc<Mutex<LiveEntries>>);

#[derive(Default)]
struct LiveEntries {
    lines: IndexMap<String, watch::Receiver<LineState>>,
    calls: IndexMap<String, (Instant, LiveCall)>,
    approvals: IndexMap<i64, oneshot::Sender<bool>>,
    /// Each task of a call holds the call's header, so this lives until the last of them has ended.
    heads: Vec<Weak<CallHeader>>,
}

/// The live state at one moment.
#[derive(Default, Serialize, Deserialize)]
pub struct LiveSnapshot {
    /// Each line that is open, with the cause if it cannot take a call.
    pub lines: IndexMap<String, Option<String>>,
    pub calls: Vec<LiveCall>,
    /// The ids of the approvals for which something waits.
    #[serde(default)]
    pub approvals: Vec<i64>,
    /// The ids of the calls that may yet store something: those on a line, and those with after-call work left.
    #[serde(default)]
    pub unfinished: Vec<String>,
}

/// A call in progress.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct LiveCall {
    #[serde(flatten)]
    pub head: CallHeader,
    pub seconds: u64,
    pub turns: Vec<Turn>,
}

/// Lists a call as in progress until this is dropped.
pub(super) struct LiveCallGuard {
    live_state: LiveState,
    id: String,
    /// The count of turns, and the length of the last.
    shown: (usize, usize),
}

impl LiveState {
    pub fn watch_line(&self, name: &str, state: watch::Receiver<LineState>) {
        self.entries().lines.insert(name.to_owned(), state);
    }

    /// Counts a call as unfinished for as long as any task holds its header.
    pub(super) fn add_unfinished(&self, head: &Arc<CallHeader>) {
        let heads = &mut self.entries().heads;
        heads.retain(|head| head.strong_count() > 0);
        heads.push(Arc::downgrade(head));
    }

    pub fn unfinished(&self) -> Vec<String> {
        let heads = &self.entries().heads;
        let heads = heads.iter().filter_map(Weak::upgrade);
        heads.map(|head| head.id.clone()).collect()
    }

    pub fn snapshot(&self) -> LiveSnapshot {
        let unfinished = self.unfinished();
        let mut entries = self.entries();
        entries.lines.retain(|_, state| state.has_changed().is_ok());
        entries.approvals.retain(|_, waiter| !waiter.is_closed());
        let fault = |state: &watch::Receiver<LineState>| match &*state.borrow() {
            LineState::Ready => None,
            LineState::Down(cause) => Some(cause.clone()),
        };
        let lines = entries.lines.iter();
        let calls = entries.calls.values().map(|(began, call)| LiveCall {
            seconds: began.elapsed().as_secs(),
            ..call.clone()
        });
        LiveSnapshot {
            unfinished,
            lines: lines.map(|(name, it)| (name.clone(), fault(it))).collect(),
            calls: calls.collect(),
            approvals: entries.approvals.keys().copied().collect(),
        }
    }

    /// The approval can be decided until what this gives is closed or dropped.
    pub(super) fn await_decision(&self, id: i64) -> oneshot::Receiver<bool> {
        let ((waiter, decision), mut entries) = (oneshot::channel(), self.entries());
        entries.approvals.retain(|_, waiter| !waiter.is_closed());
        entries.approvals.insert(id, waiter);
        decision
    }

    /// True if the call was waiting, and now has the decision.
    pub fn decide(&self, id: i64, approved: bool) -> bool {
        let waiter = self.entries().approvals.shift_remove(&id);
        waiter.is_some_and(|waiter| waiter.send(approved).is_ok())
    }

    pub(super) fn add_call(&self, head: &CallHeader) -> LiveCallGuard {
        let call = LiveCall {
            head: head.clone(),
            seconds: 0,
            turns: Vec::new(),
        };
        let id = head.id.clone();
        let mut entries = self.entries();
        entries.calls.insert(id.clone(), (Instant::now(), call));
        LiveCallGuard {
            live_state: self.clone(),
            id,
            shown: (0, 0),
        }
    }

    fn entries(&self) -> MutexGuard<'_, LiveEntries> {
        super::lock(&self.0)
    }
}

impl LiveCallGuard {
    /// Costs a comparison, unless there are new words.
    pub fn update_turns(&mut self, turns: &[Turn]) {
        let length = |turn: &Turn| turn.said.len() + turn.heard.as_ref().map_or(0, String::len);
        let size = (turns.len(), turns.last().map_or(0, length));
        if std::mem::replace(&mut self.shown, size) != size {
            self.live_state.entries().calls[&self.id].1.turns = turns.to_vec();
        }
    }
}

impl Drop for LiveCallGuard {
    fn drop(&mut self) {
        self.live_state.entries().calls.shift_remove(&self.id);
    }
}
