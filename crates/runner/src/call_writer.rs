//! Stores what a call leaves behind, in order and away from the call's own task.

use tokio::sync::{mpsc, watch};
use tokio::task::{JoinHandle, JoinSet};

use super::effects::lock;
use super::jobs::{JobRunner, mulaw};
use super::open_call::OpenCall;
use tipring_call::{CallOutcome, CallRecord};
use tipring_flow::{BackgroundEffect, CallerRequest, Walk};

pub(super) enum WriteJob {
    Effect(BackgroundEffect),
    Recording(Vec<i16>),
    /// What staff must see if the call goes no further.
    Request(Option<Box<CallerRequest>>),
    /// The call is over, and this is its record.
    Close(Box<CallRecord>),
}

pub(super) struct CallWriter {
    jobs: JobRunner,
    records: watch::Sender<CallRecord>,
    /// Whether the log has the call's end.
    pub is_logged: watch::Receiver<bool>,
    queue: mpsc::UnboundedSender<WriteJob>,
    logger: JoinHandle<()>,
    worker: JoinHandle<()>,
}

impl CallWriter {
    pub fn start(jobs: JobRunner, record: CallRecord) -> CallWriter {
        let ((records, to_log), (queue, to_do)) =
            (watch::channel(record), mpsc::unbounded_channel());
        let (logged, is_logged) = watch::channel(false);
        let (logger, worker) = (
            tokio::spawn(write_log(jobs.clone(), to_log, logged)),
            tokio::spawn(run_queue(
                OpenCall::begin(jobs.clone()),
                records.clone(),
                to_do,
            )),
        );
        CallWriter {
            jobs,
            records,
            is_logged,
            queue,
            logger,
            worker,
        }
    }

    /// A call is logged as over only once the inbox has what it left.
    pub fn log(&self, record: &CallRecord, request: Option<CallerRequest>) {
        self.enqueue(WriteJob::Request(request.map(Box::new)));
        match record.outcome {
            CallOutcome::Unfinished => drop(self.records.send_replace(record.clone())),
            _ => self.enqueue(WriteJob::Close(Box::new(record.clone()))),
        }
    }

    pub fn enqueue(&self, chore: WriteJob) {
        // The worker has gone only if it panicked, which `finish` reports.
        let _gone = self.queue.send(chore);
    }

    /// Waits for the work in the background, does the after-call work, and gives the record as it is logged.
    pub async fn finish(self, mut record: CallRecord, after_call: Option<Walk>) -> CallRecord {
        let report = |ended: Result<(), _>| {
            ended.unwrap_or_else(|_| tracing::error!("call {}: a task panicked", self.jobs.head.id))
        };
        drop(self.queue);
        report(self.worker.await);
        if let Some(walk) = after_call {
            record.vars = self.jobs.run_background_walk(walk).await;
        }
        let mut background = std::mem::take(&mut *lock(&self.jobs.shared.background));
        record.actions.append(&mut background.actions);
        record.faults.append(&mut background.faults);
        self.records.send_replace(record.clone());
        drop(self.records);
        report(self.logger.await);
        record
    }
}

async fn run_queue(
    mut call: OpenCall,
    records: watch::Sender<CallRecord>,
    mut chores: mpsc::UnboundedReceiver<WriteJob>,
) {
    let (jobs, mut walks) = (call.jobs.clone(), JoinSet::new());
    while let Some(chore) = chores.recv().await {
        match chore {
            WriteJob::Effect(deed) => jobs.run_background_effect(deed, &mut walks).await,
            WriteJob::Request(request) => call.update(request.map(|it| *it)).await,
            WriteJob::Close(record) => {
                call.close().await;
                records.send_replace(*record);
            }
            WriteJob::Recording(samples) => {
                let head = jobs.head.clone();
                if let Err(error) = jobs
                    .services
                    .store
                    .run(move |store| store.extend_recording(&head.id, &mulaw(&samples)))
                    .await
                {
                    tracing::error!("cannot keep the recording: {error}");
                }
            }
        }
    }
    // The call's own task may have panicked.
    call.close().await;
    walks.join_all().await;
}

/// Only the latest state of the record is written, so a slow disk builds up no queue.
async fn write_log(
    jobs: JobRunner,
    mut records: watch::Receiver<CallRecord>,
    logged: watch::Sender<bool>,
) {
    loop {
        let (record, is_over) = {
            let record = records.borrow_and_update();
            let json = serde_json::to_string(&*record).expect("a record is plain data");
            (json, record.outcome != CallOutcome::Unfinished)
        };
        let head = jobs.head.clone();
        if let Err(error) = jobs
            .services
            .store
            .run(move |store| store.log_call(&head, &record))
            .await
        {
            tracing::error!("cannot log the call: {error}");
        }
        logged.send_replace(is_over);
        if records.changed().await.is_err() {
            return;
        }
    }
}
