//! Writes a call's log, recording, request and background effects to the store, in order and off the call's own task.

use tokio::sync::{mpsc, watch};
use tokio::task::{JoinHandle, JoinSet};

use super::jobs::JobRunner;
use super::lock;
use super::open_call::OpenCall;
use tipring_call::{CallOutcome, CallRecord};
use tipring_flow::{BackgroundEffect, CallerRequest, Walk};
use tipring_signal::g711;
use tipring_store::Store;

pub(super) enum WriteJob {
    Effect(BackgroundEffect),
    Recording(Vec<i16>),
    /// What the caller wants so far, for staff to see if the call goes no further.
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
        let (records, to_log) = watch::channel(record);
        let (queue, to_do) = mpsc::unbounded_channel();
        let (logged, is_logged) = watch::channel(false);
        let logger = tokio::spawn(write_log(jobs.clone(), to_log, logged));
        let worker = tokio::spawn(run_queue(jobs.clone(), records.clone(), to_do));
        CallWriter {
            jobs,
            records,
            is_logged,
            queue,
            logger,
            worker,
        }
    }

    /// A call is logged as over only once its messages are in the inbox.
    pub fn log(&self, record: &CallRecord, request: Option<CallerRequest>) {
        self.enqueue(WriteJob::Request(request.map(Box::new)));
        match record.outcome {
            CallOutcome::Unfinished => drop(self.records.send_replace(record.clone())),
            _ => self.enqueue(WriteJob::Close(Box::new(record.clone()))),
        }
    }

    pub fn enqueue(&self, job: WriteJob) {
        // The worker has gone only if it panicked, which `finish` reports.
        let _gone = self.queue.send(job);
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
    jobs: JobRunner,
    records: watch::Sender<CallRecord>,
    mut queue: mpsc::UnboundedReceiver<WriteJob>,
) {
    let (mut call, mut walks) = (OpenCall::new(jobs.clone()), JoinSet::new());
    while let Some(job) = queue.recv().await {
        match job {
            WriteJob::Effect(effect) => jobs.run_background_effect(effect, &mut walks).await,
            WriteJob::Request(request) => call.update(request.map(|it| *it)).await,
            WriteJob::Close(record) => {
                call.close().await;
                records.send_replace(*record);
            }
            WriteJob::Recording(samples) => {
                let (head, mulaw) = (jobs.head.clone(), g711::to_mulaw(&samples));
                let extend = move |store: &Store| store.extend_recording(&head.id, &mulaw);
                if let Err(error) = jobs.services.store.run(extend).await {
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
        let write = move |store: &Store| store.log_call(&head, &record);
        if let Err(error) = jobs.services.store.run(write).await {
            tracing::error!("cannot log the call: {error}");
        }
        logged.send_replace(is_over);
        if records.changed().await.is_err() {
            return;
        }
    }
}
