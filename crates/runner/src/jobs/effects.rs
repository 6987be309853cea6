//! Runs a flow's queries and effects, for a call and for a background walk alike.

use std::pin::Pin;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::Value;
use tokio::task::{JoinSet, spawn_blocking};

use super::JobRunner;
use crate::lock;
use tipring_engines::JobOptions;
use tipring_flow::effect::EffectResult;
use tipring_flow::{BackgroundEffect, Effect, Query, QueryResult, Step, VarsSnapshot, Walk};
use tipring_language::extract;
use tipring_language::knowledge::KnowledgeAnswers;
use tipring_store::Store;

/// A `run` node may start more runs, so those of one call are counted.
const MAX_RUNS: u32 = 100;
/// Work in the background yields to every call, so it may wait long on a busy box.
const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(600);

/// Takes an approval off the staff's list however the wait for it ends.
struct ApprovalGuard(Store, i64);

impl Drop for ApprovalGuard {
    fn drop(&mut self) {
        let (store, id) = (self.0.clone(), self.1);
        spawn_blocking(move || store.withdraw_approval(id));
    }
}

impl JobRunner {
    pub(super) async fn run_query(
        &self,
        query: Query,
        options: JobOptions,
    ) -> anyhow::Result<QueryResult> {
        let (services, store) = (&self.services, &self.services.store);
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
            Query::Rows { table, filter } => {
                let rows = store.run(move |store| store.look_up(&table, &filter));
                QueryResult::Rows(rows.await?)
            }
            Query::Flow(name) => {
                let flow = store.run(move |store| store.flow(&store.latest_flow(&name)?));
                QueryResult::Flow(flow.await?)
            }
            Query::Knowledge { flows, search } => {
                QueryResult::Answers(services.search_knowledge(options, &flows, &search).await?)
            }
            Query::Fields { fields, dialogue } => {
                QueryResult::Fields(services.extract(options, &fields, &dialogue).await?)
            }
            Query::Summary(dialogue) => {
                QueryResult::Summary(spawn_blocking(move || extract::summary(&dialogue)).await?)
            }
        })
    }

    /// A simulation's scripted results answer for the call itself, and not for its background walks.
    pub(super) async fn run_effect(&self, effect: Effect, in_call: bool) -> EffectResult {
        let (connect, call) = (&self.services.connect, self.head.id.as_str());
        let script = self.shared.script.as_ref();
        let is_scripted = in_call && matches!(effect, Effect::Request(_) | Effect::Tool(_));
        if let Some(reply) = script
            .filter(|_| is_scripted)
            .and_then(|script| lock(script).replies.pop_front())
        {
            return reply;
        }
        let body: anyhow::Result<Value> = match effect {
            Effect::Request(request) => return connect.request(call, &request).await,
            Effect::Tool(tool) => return connect.call_tool(call, &tool).await,
            Effect::Staff(task) => self.run_staff_task(task).await,
            Effect::Post(outgoing) => {
                let posted = connect.post(call, outgoing).await;
                posted.map(Value::from).map_err(Into::into)
            }
            Effect::Write {
                table,
                filter,
                values,
            } => {
                let (store, call) = (&self.services.store, call.to_owned());
                let written =
                    store.run(move |store| store.write_row_for(&call, &table, &filter, &values));
                written.await.map(Value::from).map_err(Into::into)
            }
            Effect::Approve { .. } if let Some(script) = script => {
                Ok(lock(script).approvals.pop_front().flatten().into())
            }
            Effect::Approve { question, limit_ms } => self.await_approval(question, limit_ms).await,
        };
        EffectResult {
            error: body.as_ref().err().map(ToString::to_string),
            body: body.unwrap_or_default(),
            status: None,
        }
    }

    /// Gives true, false, or null if nobody decides in time.
    async fn await_approval(&self, question: String, limit_ms: u64) -> anyhow::Result<Value> {
        let (store, head) = (&self.services.store, self.head.clone());
        let id = store
            .run(move |store| store.ask_approval(&head.id, &question, limit_ms))
            .await?;
        let _withdrawal = ApprovalGuard(store.clone(), id);
        let mut decision = self.services.live_state.await_decision(id);
        tracing::info!("approval {id} is waiting; `tipring approvals list` shows it");
        let limit = Duration::from_millis(limit_ms);
        if let Ok(decided) = tokio::time::timeout(limit, &mut decision).await {
            return Ok(decided.ok().into());
        }
        // Staff have been told that a decision at the last moment counts.
        decision.close();
        Ok(decision.try_recv().ok().into())
    }

    /// A walk that the effect starts joins `walks`.
    pub async fn run_background_effect(&self, effect: BackgroundEffect, walks: &mut JoinSet<()>) {
        let (store, head) = (&self.services.store, self.head.clone());
        let mut stored = Ok(());
        match effect {
            BackgroundEffect::Remember { number, name, var } => {
                let remember = move |store: &Store| store.remember(&number, &name, &var);
                stored = store.run(remember).await;
            }
            BackgroundEffect::Discard(number) => {
                let discard = move |store: &Store| store.discard_message(&head.id, number);
                stored = store.run(discard).await;
            }
            BackgroundEffect::Run(walk) => match self.shared.runs.fetch_add(1, Ordering::Relaxed) {
                ..MAX_RUNS => drop(walks.spawn(self.clone().boxed_walk(*walk))),
                _ => self.log_fault(format!("a run was not started: a call may have {MAX_RUNS}")),
            },
            BackgroundEffect::Alert(what) => self.alert(&what).await,
            BackgroundEffect::Recording(_) => {}
        }
        stored.unwrap_or_else(|error| self.log_fault(error.to_string()));
    }

    /// Boxed, since a background walk may start another.
    fn boxed_walk(self, walk: Walk) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move { drop(self.run_background_walk(walk).await) })
    }

    /// Takes a walk that has no caller to its end, and gives its variables.
    pub async fn run_background_walk(&self, mut walk: Walk) -> VarsSnapshot {
        let options = JobOptions {
            timeout: BACKGROUND_TIMEOUT,
            ..JobOptions::BACKGROUND
        };
        let (mut walks, mut vars) = (JoinSet::new(), VarsSnapshot::default());
        while let Some(traced) = walk.step() {
            lock(&self.shared.background)
                .faults
                .extend(traced.trace.faults);
            vars = traced.vars;
            match traced.step {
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
                Step::Background(effect) => self.run_background_effect(effect, &mut walks).await,
                _ => {}
            }
        }
        walks.join_all().await;
        vars
    }
}
