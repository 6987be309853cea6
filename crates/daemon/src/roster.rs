//! Keeps a task for each saved line, while lines are added and removed and devices come and go.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use super::{Orders, dial, lines, texts};
use tipring_line::{Line, LineState};
use tipring_runner::Office;

const RETRY: Duration = Duration::from_secs(1);
/// A USB device may appear this long after the daemon starts, or a line that was removed may still hold it.
const PATIENCE: Duration = Duration::from_secs(5);

const SELF_MENDING: Duration = Duration::from_secs(15);

/// The lines in service, by name. A clone shares them.
#[derive(Clone, Default)]
pub(super) struct Roster(Arc<Mutex<IndexMap<String, Post>>>);

/// A line's task, as the others reach it. Dropping it closes the line once its calls have ended.
pub(super) struct Post {
    pub dial: mpsc::Sender<dial::Wanted>,
    /// When the task last went round its loop.
    pub beat: watch::Receiver<Instant>,
}

/// The task's own end of a [`Post`].
pub(super) struct Duty {
    pub dials: mpsc::Receiver<dial::Wanted>,
    pub beat: watch::Sender<Instant>,
}

impl Roster {
    pub fn posts(&self) -> MutexGuard<'_, IndexMap<String, Post>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn names(&self) -> Vec<String> {
        self.posts().keys().cloned().collect()
    }

    /// Starts a task for each of `names` that has none, and closes the lines that are not among them.
    fn fill(
        &self,
        names: &[String],
        opened: &mut IndexMap<String, Line>,
        tasks: &mut JoinSet<Option<String>>,
        orders: &Orders,
    ) {
        let mut posts = self.posts();
        posts.retain(|name, _| names.contains(name));
        for name in names {
            posts.entry(name.clone()).or_insert_with(|| {
                let ((dial, dials), beat) = (mpsc::channel(1), watch::channel(Instant::now()));
                let duty = Duty {
                    dials,
                    beat: beat.0,
                };
                tasks.spawn(attend(
                    name.clone(),
                    opened.swap_remove(name),
                    duty,
                    orders.clone(),
                ));
                Post { dial, beat: beat.1 }
            });
        }
    }
}

/// Starts the lines' tasks. The future ends when the daemon is closing and the last call is over,
/// or when the last line has come to its own end.
pub(super) fn keep(
    names: &[String],
    mut opened: IndexMap<String, Line>,
    mut orders: Orders,
) -> impl Future<Output = anyhow::Result<()>> + use<> {
    let mut tasks = JoinSet::new();
    orders.roster.fill(names, &mut opened, &mut tasks, &orders);
    async move {
        // These stay closed for as long as they stay saved.
        let mut spent: Vec<String> = Vec::new();
        loop {
            tokio::select! {
                Ok(()) = orders.office.changed() => {
                    let store = orders.office.borrow().store.clone();
                    if let Ok(mut names) = store.run(|store| store.lines()).await {
                        spent.retain(|name| names.contains(name));
                        names.retain(|name| !spent.contains(name));
                        orders.roster.fill(&names, &mut opened, &mut tasks, &orders);
                    }
                }
                Some(ended) = tasks.join_next() => if let Some(name) = ended? {
                    let mut posts = orders.roster.posts();
                    posts.shift_remove(&name);
                    if posts.is_empty() {
                        break;
                    }
                    spent.push(name);
                },
                _ = orders.closing.changed() => break,
            }
        }
        orders.roster.posts().clear();
        while tasks.join_next().await.transpose()?.is_some() {}
        Ok(())
    }
}

pub(super) async fn open(name: String, office: &Office) -> anyhow::Result<Line> {
    let settings = office.settings.line;
    tokio::task::spawn_blocking(move || Ok(Line::open(&name.parse()?, settings)?)).await?
}

/// Opens the line, however long that takes, and answers it until its post is dropped.
/// Gives its name if it comes to its own end first.
async fn attend(
    name: String,
    mut opened: Option<Line>,
    mut duty: Duty,
    orders: Orders,
) -> Option<String> {
    let (key, began) = (format!("line {name}"), Instant::now());
    while !duty.dials.is_closed() {
        duty.beat.send_replace(Instant::now());
        let office = orders.office.borrow().clone();
        let line = match opened.take() {
            Some(line) => Ok(line),
            None => open(name.clone(), &office).await,
        };
        match line {
            Ok(line) => {
                office.all_clear(&key);
                texts::add_sender(&office.connect, &name, &line, &orders.roster.names());
                let states = line.state();
                let is_spent = tokio::select! {
                    is_spent = lines::answer(name.clone(), line, &mut duty, orders.clone()) => is_spent,
                    () = raise_when_down(&name, &key, states, &office) => false,
                };
                if is_spent {
                    return Some(name);
                }
            }
            Err(error) if began.elapsed() >= PATIENCE => {
                office.alarm(
                    &key,
                    format_args!("{name} is not being answered: {error:#}"),
                );
            }
            Err(_) => {}
        }
        if let Ok(Some((_, reply))) = tokio::time::timeout(RETRY, duty.dials.recv()).await {
            let _gone = reply.send(Err(dial::OutOfService(name.clone()).into()));
        }
    }
    if !*orders.closing.borrow() {
        orders.office.borrow().all_clear(&key);
    }
    None
}

/// Never ends. A line that mends itself at once is not worth an alarm.
async fn raise_when_down(
    name: &str,
    key: &str,
    mut states: watch::Receiver<LineState>,
    office: &Office,
) {
    let is_ready = |state: &LineState| *state == LineState::Ready;
    while states.wait_for(|state| !is_ready(state)).await.is_ok() {
        // Raised again and again, so that it comes back if staff clear it.
        while tokio::time::timeout(SELF_MENDING, states.wait_for(is_ready))
            .await
            .is_err()
        {
            if let LineState::Down(cause) = &*states.borrow() {
                office.alarm(key, format_args!("{name} is not being answered: {cause}"));
            }
        }
        if is_ready(&states.borrow()) {
            office.all_clear(key);
        }
    }
    std::future::pending().await
}
