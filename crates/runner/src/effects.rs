//! A flow's queries and effects, for a call and for a walk in the background alike.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value;
use tokio::task::JoinSet;

use super::jobs::JobRunner;
use tipring_call::CallRecord;
use tipring_engines::{JobOptions, Priority};
use tipring_flow::effect::EffectResult;
use tipring_flow::{BackgroundEffect, Effect, Query, QueryResult, Step, VarsSnapshot, Walk};
use tipring_language::knowledge::KnowledgeAnswers;
use tipring_store::Store;

/// Runs may start runs, so one call's are counted.
const MAX_RUNS: u32 = 100;
/// Work in the background yields to every call, so it may wait long on a busy box.
const BACKGROUND_LIMIT: Duration = Duration::from_secs(600);

/// What the world does in a rehearsal. Each list is used in order.
#[derive(Default)]
pub struct ScriptedResults {
    pub replies: VecDeque<EffectResult>,
    /// `None`, like an approval that is not scripted, is nobody deciding.
    pub approvals: VecDeque<Option<bool>>,
}

/// What a call's tasks share.
#[derive(Default)]
pub(super) struct CallShared {
    pub script: Option<Mutex<ScriptedResults>>,
    /// The actions, faults and after-call fields of the walks in the background.
    pub background: Mutex<CallRecord>,
    pub draft: Mutex<super::staff_menu::GreetingDraft>,
    runs: AtomicU32,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl CallShared {
    pub fn new(script: Option<ScriptedResults>) -> CallShared {
        CallShared {
            script: script.map(Mutex::new),
            ..CallShared::default()
        }
    }
}

/// Takes an approval off the staff's list however the wait for it ends.
struct ApprovalGuard(Store, i64);

impl Drop for ApprovalGuard {
    fn drop(&mut self) {
        let (store, id) = (self.0.clone(), self.1);
        tokio::task::spawn_blocking(move || store.withdraw_approval(id));
    }
}

impl JobRunner {
    pub(super) async fn run_query(
        &self,
        query: Query,
        options: JobOptions,
    ) -> anyhow::Result<QueryResult> {
        let services = &self.services;
        Ok(match query {
            Query::Intent {
                words,
                intents,
                language,
            } => {
                let engines = services.engines.in_language(language);
                QueryResult::Verdict(engines.judge(options, &words, &intents).await?)
            }
            Query::ForeignKnowledge {
                flows,
                said,
                count,
                language,
            } => {
                let services = services.in_language(language);
                let passages = services
                    .search_foreign_knowledge(options, &flows, &said, count)
                    .await?;
                QueryResult::Answers(KnowledgeAnswers {
                    passages,
                    ..KnowledgeAnswers::default()
                })
            }
            Query::Rows { table, filter } => QueryResult::Rows(
                services
                    .store
                    .run(move |store| store.look_up(&table, &filter))
                    .await?,
            ),
            Query::Flow(name) => QueryResult::Flow(
                services
                    .store
                    .run(move |store| store.flow(&store.latest_flow(&name)?))
                    .await?,
            ),
            Query::Knowledge { flows, inquiry } => {
                QueryResult::Answers(services.search_knowledge(options, &flows, &inquiry).await?)
            }
            Query::Fields { fields, dialogue } => {
                QueryResult::Fields(services.extract(options, &fields, &dialogue).await?)
            }
            Query::Summary(dialogue) => {
                QueryResult::Summary(services.summarise(options, &dialogue).await?)
            }
        })
    }

    /// A rehearsal's script answers for the call itself, and not for the walks beside it.
    pub(super) async fn run_effect(&self, effect: Effect, in_call: bool) -> EffectResult {
        let (connect, call) = (&self.services.connect, self.head.id.as_str());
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
                let served = self.run_staff_task(task).await;
                return EffectResult {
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
                .services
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
            Effect::Approve { question, limit_ms } => self.await_approval(question, limit_ms).await,
        };
        match done {
            Ok(decision) => EffectResult {
                body: Value::from(decision),
                ..EffectResult::default()
            },
            Err(error) => EffectResult {
                error: Some(error.to_string()),
                ..EffectResult::default()
            },
        }
    }

    async fn await_approval(
        &self,
        question: String,
        limit_ms: u64,
    ) -> anyhow::Result<Option<bool>> {
        let (store, head) = (&self.services.store, self.head.clone());
        let id = store
            .run(move |store| store.ask_approval(&head.id, &question, limit_ms))
            .await?;
        let _withdrawal = ApprovalGuard(store.clone(), id);
        let mut decision = self.services.live_state.await_decision(id);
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
    pub(super) async fn run_background_effect(
        &self,
        deed: BackgroundEffect,
        walks: &mut JoinSet<()>,
    ) {
        match deed {
            BackgroundEffect::Remember { number, name, var } => {
                let stored = self
                    .services
                    .store
                    .run(move |store| store.remember(&number, &name, &var))
                    .await;
                lock(&self.shared.background)
                    .faults
                    .extend(stored.err().map(|error| error.to_string()));
            }
            BackgroundEffect::Run(_)
                if self.shared.runs.fetch_add(1, Ordering::Relaxed) >= MAX_RUNS =>
            {
                lock(&self.shared.background)
                    .faults
                    .push(format!("a run was not started: a call may have {MAX_RUNS}"));
            }
            BackgroundEffect::Run(walk) => {
                drop(walks.spawn(self.clone().boxed_background_walk(*walk)))
            }
            BackgroundEffect::Alert(what) => self.alert(&what).await,
            BackgroundEffect::Discard(number) => {
                let head = self.head.clone();
                let erased = self
                    .services
                    .store
                    .run(move |store| store.discard_message(&head.id, number))
                    .await;
                lock(&self.shared.background)
                    .faults
                    .extend(erased.err().map(|error| error.to_string()));
            }
            BackgroundEffect::Recording(_) => {}
        }
    }

    fn boxed_background_walk(
        self,
        walk: Walk,
    ) -> std::pin::Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move { drop(self.run_background_walk(walk).await) })
    }

    /// Takes a walk that has no caller to its end, and gives its variables.
    pub(super) async fn run_background_walk(&self, mut walk: Walk) -> VarsSnapshot {
        let options = JobOptions {
            turn: 0,
            priority: Priority::Background,
            timeout: BACKGROUND_LIMIT,
        };
        let (mut walks, mut vars) = (JoinSet::new(), VarsSnapshot::default());
        while let Some(stride) = walk.step() {
            lock(&self.shared.background)
                .faults
                .extend(stride.trace.faults);
            vars = stride.vars;
            match stride.step {
                Step::Query(query) => walk.handle_query_result(
                    self.run_query(query, options)
                        .await
                        .map_err(|error| error.to_string()),
                ),
                Step::Act { effect, .. } => {
                    let reply = self.run_effect((*effect).clone(), false).await;
                    lock(&self.shared.background).log_action(effect.describe(&reply));
                    walk.handle_effect_result(reply);
                }
                Step::Background(deed) => self.run_background_effect(deed, &mut walks).await,
                _ => {}
            }
        }
        walks.join_all().await;
        vars
    }
}
