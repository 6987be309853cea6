//! Stores what a call leaves behind, in order and away from the call's own task.

use tokio::sync::{mpsc, watch};
use tokio::task::{JoinHandle, JoinSet};

use super::effects::lock;
use super::jobs::{Jobs, mulaw};
use super::request::UnderWay;
use tipring_call::{Outcome, Record};
use tipring_flow::{CallerRequest, Deed, Walk};

pub(super) enum Chore {
    Deed(Deed),
    Recording(Vec<i16>),
    /// What staff must see if the call goes no further.
    Request(Option<Box<CallerRequest>>),
    /// The call is over, and this is its record.
    Close(Box<Record>),
}

pub(super) struct Keeper {
    jobs: Jobs,
    records: watch::Sender<Record>,
    /// Whether the log has the call's end.
    pub is_logged: watch::Receiver<bool>,
    chores: mpsc::UnboundedSender<Chore>,
    logger: JoinHandle<()>,
    worker: JoinHandle<()>,
}

impl Keeper {
    pub fn start(jobs: Jobs, record: Record) -> Keeper {
        let ((records, to_log), (chores, to_do)) =
            (watch::channel(record), mpsc::unbounded_channel());
        let (logged, is_logged) = watch::channel(false);
        let (logger, worker) = (
            tokio::spawn(keep_log(jobs.clone(), to_log, logged)),
            tokio::spawn(do_chores(
                UnderWay::begin(jobs.clone()),
                records.clone(),
                to_do,
            )),
        );
        Keeper {
            jobs,
            records,
            is_logged,
            chores,
            logger,
            worker,
        }
    }

    /// A call is logged as over only once the inbox has what it left.
    pub fn log(&self, record: &Record, request: Option<CallerRequest>) {
        self.take(Chore::Request(request.map(Box::new)));
        match record.outcome {
            Outcome::Unfinished => drop(self.records.send_replace(record.clone())),
            _ => self.take(Chore::Close(Box::new(record.clone()))),
        }
    }

    pub fn take(&self, chore: Chore) {
        // The worker has gone only if it panicked, which `finish` reports.
        let _gone = self.chores.send(chore);
    }

    /// Waits for the work in the background, does the after-call work, and gives the record as it is logged.
    pub async fn finish(self, mut record: Record, after_call: Option<Walk>) -> Record {
        let report = |ended: Result<(), _>| {
            ended.unwrap_or_else(|_| tracing::error!("call {}: a task panicked", self.jobs.head.id))
        };
        drop(self.chores);
        report(self.worker.await);
        if let Some(walk) = after_call {
            record.vars = self.jobs.walk_alone(walk).await;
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

async fn do_chores(
    mut call: UnderWay,
    records: watch::Sender<Record>,
    mut chores: mpsc::UnboundedReceiver<Chore>,
) {
    let (jobs, mut walks) = (call.jobs.clone(), JoinSet::new());
    while let Some(chore) = chores.recv().await {
        match chore {
            Chore::Deed(deed) => jobs.carry_out(deed, &mut walks).await,
            Chore::Request(request) => call.update(request.map(|it| *it)).await,
            Chore::Close(record) => {
                call.close().await;
                records.send_replace(*record);
            }
            Chore::Recording(samples) => {
                let head = jobs.head.clone();
                if let Err(error) = jobs
                    .office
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
async fn keep_log(jobs: Jobs, mut records: watch::Receiver<Record>, logged: watch::Sender<bool>) {
    loop {
        let (record, is_over) = {
            let record = records.borrow_and_update();
            let json = serde_json::to_string(&*record).expect("a record is plain data");
            (json, record.outcome != Outcome::Unfinished)
        };
        let head = jobs.head.clone();
        if let Err(error) = jobs
            .office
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
