//! The daemon: a task for each line, and one for each call.

mod control;
mod dial;
mod library;
mod lines;
mod ring_back;
mod sip;
mod texts;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{RwLock, mpsc, watch};
use tokio::task::JoinSet;

use crate::connect::Connect;
use crate::engines::Engine;
use crate::flow::{self, Flow};
use crate::line::{Line, LineSpec};
use crate::runner::Office;
use crate::store::{ANY_LINE, Store};
pub use control::{Request, ask};
pub use dial::Dial;
use library::Library;
pub use sip::DIALLED;

/// How long calls may go on after SIGTERM.
const GRACE: Duration = Duration::from_secs(60);
/// How long start-up waits for fixed speech to be rendered. The rest follows in the background.
const HEAD_START: Duration = Duration::from_secs(4);

/// What `tipring run` was given.
pub struct Options {
    pub data: PathBuf,
    /// These replace the saved lines.
    pub lines: Vec<LineSpec>,
    /// A flow and its source, to save and to route the lines to.
    pub flow: Option<(Flow, String)>,
}

/// What each line's task is told.
#[derive(Clone)]
struct Orders {
    /// Changes when settings do.
    office: watch::Receiver<Office>,
    library: Arc<Library>,
    /// Each line by name, with the way to ask it to dial.
    diallers: Arc<[(String, mpsc::Sender<dial::Wanted>)]>,
    /// Held by each call that tipring places, so that its line stays open.
    placing: Arc<RwLock<()>>,
    /// Answer no more calls.
    closing: watch::Receiver<bool>,
    /// End the calls in progress.
    stop: watch::Receiver<bool>,
}

/// Answers calls until it is told to stop. Nothing is stored unless it can start, and then `serving` is given the office.
pub async fn run(
    options: Options,
    serving: impl FnOnce(watch::Receiver<Office>),
) -> anyhow::Result<()> {
    let mut office = Office::new(Store::open(&options.data)?)?;
    let specs = match options.lines.is_empty() {
        true => office
            .store
            .lines()?
            .iter()
            .map(|spec| spec.parse())
            .collect::<Result<_, _>>()?,
        false => options.lines,
    };
    if specs.is_empty() {
        bail!("there is no line to answer; name one, as in `--line modem:/dev/ttyACM0`");
    }
    let names: Vec<String> = specs.iter().map(LineSpec::to_string).collect();
    let early_lock = options
        .data
        .exists()
        .then(|| lock(&options.data))
        .transpose()?;
    let library = Arc::new(Library::default());
    let given = options.flow.map(|(flow, source)| (Arc::new(flow), source));
    let flow_for = |line: &String| match &given {
        Some((flow, _)) => Ok(flow.clone()),
        None => library.routed(&office.store, line).map(|(flow, _)| flow),
    };
    let flows = names
        .iter()
        .map(flow_for)
        .collect::<anyhow::Result<Vec<_>>>()?;
    let reachable = library::with_related(&office.store, flows.clone());
    for flow in &reachable {
        warm(&office, flow).await?;
    }
    let ahead = tokio::spawn(work_ahead(office.clone(), reachable));
    let _unfinished = tokio::time::timeout(HEAD_START, ahead).await;
    let lines = open(specs, &office).await?;

    office.store = Store::create(&options.data)?;
    office.connect = Connect::new(office.store.clone());
    texts::add_senders(&office.connect, &names, &lines);
    let _lock = early_lock.map_or_else(|| lock(&options.data), Ok)?;
    office.store.set_lines(&names)?;
    if let Some((flow, source)) = &given {
        office.store.save_knowledge(&flow.name, &flow.passages)?;
        office.store.save_flow(&flow.name, source)?;
        if !flow.passages.is_empty() {
            tokio::spawn(work_ahead(office.clone(), vec![flow.clone()]));
        }
        names
            .iter()
            .map(String::as_str)
            .chain([ANY_LINE])
            .try_for_each(|line| office.store.route(line, &flow.name))?;
    }
    for ((name, line), flow) in names.iter().zip(&lines).zip(&flows) {
        let abilities = line.abilities();
        flow::check(flow, abilities.flash || abilities.refer)
            .iter()
            .for_each(|fault| tracing::warn!("flow `{}`: {fault}", flow.name));
        tracing::info!("answering {name} with flow `{}`", flow.name);
    }
    serve(
        &options.data,
        office,
        library,
        names.into_iter().zip(lines).collect(),
        serving,
    )
    .await
}

async fn serve(
    data: &Path,
    office: Office,
    library: Arc<Library>,
    lines: Vec<(String, Line)>,
    serving: impl FnOnce(watch::Receiver<Office>),
) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    // Dying with a closed terminal would leave the line off hook.
    let mut hang_up = signal(SignalKind::hangup())?;
    let (offices, closing, stop) = (
        watch::Sender::new(office),
        watch::Sender::new(false),
        watch::Sender::new(false),
    );
    let (diallers, dials): (Vec<_>, Vec<_>) = lines
        .iter()
        .map(|(name, _)| (name.clone(), mpsc::channel(1)))
        .map(|(name, (ask, asked))| ((name, ask), asked))
        .unzip();
    let orders = Orders {
        office: offices.subscribe(),
        library,
        diallers: diallers.into(),
        placing: Arc::default(),
        closing: closing.subscribe(),
        stop: stop.subscribe(),
    };
    let outbox = tokio::spawn(offices.borrow().connect.clone().run_outbox());
    let control = tokio::spawn(control::serve(
        control::listen(data)?,
        offices,
        orders.clone(),
    ));
    serving(orders.office.clone());
    let mut tasks: JoinSet<()> = lines
        .into_iter()
        .zip(dials)
        .map(|((name, line), dials)| lines::answer(name, line, dials, orders.clone()))
        .collect();
    let overdue = tokio::time::sleep(GRACE);
    tokio::pin!(overdue);
    loop {
        tokio::select! {
            ended = tasks.join_next() => if ended.transpose()?.is_none() { break },
            _ = terminate.recv(), if !*closing.borrow() => {
                tracing::info!("stopping once the calls in progress have ended");
                closing.send_replace(true);
                overdue.as_mut().reset(tokio::time::Instant::now() + GRACE);
            }
            () = async { tokio::select! { _ = interrupt.recv() => {} _ = hang_up.recv() => {} } } => {
                closing.send_replace(true);
                stop.send_replace(true);
            }
            () = &mut overdue, if *closing.borrow() && !*stop.borrow() => {
                stop.send_replace(true);
            }
        }
    }
    control.abort();
    outbox.abort();
    Ok(())
}

/// Two daemons would answer with each other's settings, so the folder is locked.
fn lock(data: &Path) -> anyhow::Result<File> {
    let folder = File::open(data).with_context(|| format!("cannot open {}", data.display()))?;
    match folder.try_lock() {
        Ok(()) => Ok(folder),
        Err(_) => bail!(
            "another tipring is running on {}; stop it, or give this one its own --data",
            data.display()
        ),
    }
}

async fn open(specs: Vec<LineSpec>, office: &Office) -> anyhow::Result<Vec<Line>> {
    let settings = office.settings.clone();
    let open = move || {
        specs
            .iter()
            .map(|spec| Line::open(spec, settings.line))
            .collect::<Result<_, _>>()
    };
    Ok(tokio::task::spawn_blocking(open).await??)
}

/// Loads what a flow needs. Only the language model can be done without.
async fn warm(office: &Office, flow: &Flow) -> anyhow::Result<()> {
    let needs = flow.needs(&office.settings.site);
    let speech = async {
        office.engines.warm(Engine::Voice).await?;
        office.warm_understanding(&needs).await
    };
    let llm = async {
        if needs.llm {
            office.engines.warm(Engine::Llm).await
        } else {
            Ok(())
        }
    };
    let (speech, llm) = tokio::join!(speech, llm);
    speech?;
    if let Err(error) = llm {
        tracing::error!("generated lines will use their fixed text: {error}");
    }
    Ok(())
}

async fn work_ahead(office: Office, flows: Vec<Arc<Flow>>) {
    for flow in flows {
        let work = async {
            office
                .work_ahead(&flow.needs(&office.settings.site))
                .await?;
            office.render_knowledge(&flow.name).await
        };
        if let Err(error) = work.await {
            tracing::warn!("cannot prepare flow `{}`: {error}", flow.name);
        }
    }
}
