//! A flow's queries and effects, for a call and for a walk in the background alike.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value;
use tokio::task::JoinSet;

use super::jobs::Jobs;
use tipring_call::Record;
use tipring_engines::{Priority, Ticket};
use tipring_flow::effect::Reply;
use tipring_flow::{Deed, Effect, Finding, Query, Step, Walk};
use tipring_language::knowledge::Answers;
use tipring_store::Store;

/// Runs may start runs, so one call's are counted.
const MAX_RUNS: u32 = 100;
/// Work in the background yields to every call, so it may wait long on a busy box.
const BACKGROUND_LIMIT: Duration = Duration::from_secs(600);

/// What the world does in a rehearsal. Each list is used in order.
#[derive(Default)]
pub struct Script {
    pub replies: VecDeque<Reply>,
    /// `None`, like an approval that is not scripted, is nobody deciding.
    pub approvals: VecDeque<Option<bool>>,
}

/// What a call's tasks share.
#[derive(Default)]
pub(super) struct Shared {
    pub script: Option<Mutex<Script>>,
    /// The actions, faults and after-call fields of the walks in the background.
    pub background: Mutex<Record>,
    pub draft: Mutex<super::staff::Draft>,
    runs: AtomicU32,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn new(script: Option<Script>) -> Shared {
        Shared {
            script: script.map(Mutex::new),
            ..Shared::default()
        }
    }
}

/// Takes an approval off the staff's list however the wait for it ends.
struct Withdrawal(Store, i64);

impl Drop for Withdrawal {
    fn drop(&mut self) {
        let (store, id) = (self.0.clone(), self.1);
        tokio::task::spawn_blocking(move || store.withdraw_approval(id));
    }
}

impl Jobs {
    pub(super) async fn consult(&self, query: Query, ticket: Ticket) -> anyhow::Result<Finding> {
        let office = &self.office;
        Ok(match query {
            Query::Intent {
                words,
                intents,
                language,
            } => {
                let engines = office.engines.in_language(language);
                Finding::Verdict(engines.judge(ticket, &words, &intents).await?)
            }
            Query::ForeignKnowledge {
                flows,
                said,
                count,
                language,
            } => {
                let office = office.in_language(language);
                let passages = office.find_foreign(ticket, &flows, &said, count).await?;
                Finding::Answers(Answers {
                    passages,
                    ..Answers::default()
                })
            }
            Query::Rows { table, filter } => Finding::Rows(
                office
                    .store
                    .run(move |store| store.look_up(&table, &filter))
                    .await?,
            ),
            Query::Flow(name) => Finding::Flow(
                office
                    .store
                    .run(move |store| store.flow(&store.latest_flow(&name)?))
                    .await?,
            ),
            Query::Knowledge { flows, inquiry } => {
                Finding::Answers(office.find(ticket, &flows, &inquiry).await?)
            }
            Query::Fields { fields, dialogue } => {
                Finding::Fields(office.extract(ticket, &fields, &dialogue).await?)
            }
            Query::Summary(dialogue) => {
                Finding::Summary(office.summarise(ticket, &dialogue).await?)
            }
        })
    }

    /// A rehearsal's script answers for the call itself, and not for the walks beside it.
    pub(super) async fn act(&self, effect: Effect, in_call: bool) -> Reply {
        let (connect, call) = (&self.office.connect, self.head.id.as_str());
        let script = self.shared.script.as_ref();
        let waited = in_call && matches!(effect, Effect::Request(_) | Effect::Tool(_));
        if let Some(reply) = script
            .filter(|_| waited)
            .and_then(|script| lock(script).replies.pop_front())
        {
            return reply;
        }
        let done: anyhow::Result<Option<bool>> = match effect {
            Effect::Request(request) => return connect.request(call, &request).await,
            Effect::Tool(tool) => return connect.call_tool(call, &tool).await,
            Effect::Staff(task) => {
                let served = self.serve_staff(task).await;
                return Reply {
                    error: served.as_ref().err().map(ToString::to_string),
                    body: served.unwrap_or_default(),
                    status: None,
                };
            }
            Effect::Post(outgoing) => connect
                .post(call, outgoing)
                .await
                .map(|()| None)
                .map_err(Into::into),
            Effect::Write {
                table,
                filter,
                values,
            } => self
                .office
                .store
                .run({
                    let call = call.to_owned();
                    move |store| store.write_row_for(&call, &table, &filter, &values)
                })
                .await
                .map(|()| None)
                .map_err(Into::into),
            Effect::Approve { .. } if let Some(script) = script => {
                Ok(lock(script).approvals.pop_front().flatten())
            }
            Effect::Approve { question, limit_ms } => self.approval(question, limit_ms).await,
        };
        match done {
            Ok(decision) => Reply {
                body: Value::from(decision),
                ..Reply::default()
            },
            Err(error) => Reply {
                error: Some(error.to_string()),
                ..Reply::default()
            },
        }
    }

    async fn approval(&self, question: String, limit_ms: u64) -> anyhow::Result<Option<bool>> {
        let (store, head) = (&self.office.store, self.head.clone());
        let id = store
            .run(move |store| store.ask_approval(&head.id, &question, limit_ms))
            .await?;
        let _withdrawal = Withdrawal(store.clone(), id);
        let mut decision = self.office.board.await_decision(id);
        tracing::info!("approval {id} is waiting; `tipring approvals list` shows it");
        if let Ok(decided) =
            tokio::time::timeout(Duration::from_millis(limit_ms), &mut decision).await
        {
            return Ok(decided.ok());
        }
        // Staff have been told that a decision at the last moment counts.
        decision.close();
        Ok(decision.try_recv().ok())
    }

    /// Does a deed. A walk that it starts joins `walks`.
    pub(super) async fn carry_out(&self, deed: Deed, walks: &mut JoinSet<()>) {
        match deed {
            Deed::Remember { number, name, var } => {
                let stored = self
                    .office
                    .store
                    .run(move |store| store.remember(&number, &name, &var))
                    .await;
                lock(&self.shared.background)
                    .faults
                    .extend(stored.err().map(|error| error.to_string()));
            }
            Deed::Run(_) if self.shared.runs.fetch_add(1, Ordering::Relaxed) >= MAX_RUNS => {
                lock(&self.shared.background)
                    .faults
                    .push(format!("a run was not started: a call may have {MAX_RUNS}"));
            }
            Deed::Run(walk) => drop(walks.spawn(self.clone().spawnable(*walk))),
            Deed::Alert(what) => self.alert(&what).await,
            Deed::Discard(number) => {
                let head = self.head.clone();
                let erased = self
                    .office
                    .store
                    .run(move |store| store.discard_message(&head.id, number))
                    .await;
                lock(&self.shared.background)
                    .faults
                    .extend(erased.err().map(|error| error.to_string()));
            }
            Deed::Recording(_) => {}
        }
    }

    fn spawnable(self, walk: Walk) -> std::pin::Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move { drop(self.walk_alone(walk).await) })
    }

    /// Takes a walk that has no caller to its end, and gives its variables.
    pub(super) async fn walk_alone(&self, mut walk: Walk) -> serde_json::Map<String, Value> {
        let ticket = Ticket {
            turn: 0,
            priority: Priority::Background,
            limit: BACKGROUND_LIMIT,
        };
        let (mut walks, mut vars) = (JoinSet::new(), None);
        while let Some(stride) = walk.step() {
            lock(&self.shared.background).faults.extend(stride.faults);
            vars = Some(stride.vars);
            match stride.step {
                Step::Consult(query) => walk.found(
                    self.consult(query, ticket)
                        .await
                        .map_err(|error| error.to_string()),
                ),
                Step::Act { effect, .. } => {
                    let reply = self.act((*effect).clone(), false).await;
                    lock(&self.shared.background).note_action(effect.describe(&reply));
                    walk.acted(reply);
                }
                Step::Do(deed) => self.carry_out(deed, &mut walks).await,
                _ => {}
            }
        }
        walks.join_all().await;
        vars.unwrap_or_default().shown()
    }
}
