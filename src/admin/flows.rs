//! `tipring flow` and `tipring route`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::Subcommand;

use super::{Access, Console, Data, test};
use crate::documents::{self, Draft};
use crate::flow::{self, Fault, Faults, Flow, yaml};
use crate::language::fold;
use crate::store::{ANY_LINE, Store};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Find a flow's faults
    Check { file: PathBuf },
    /// Run scripted callers through a flow, on the real engines
    Test(test::Test),
    /// Save a new version of a flow. The next call uses it
    Save { file: PathBuf },
    /// List the saved flows, the last changed first
    List {
        /// Only those whose names hold this, whatever its case and accents
        search: Option<String>,
    },
    /// Print the JSON Schema of a flow file
    Schema,
    /// Print a saved flow
    Show {
        name: String,
        /// By default, the latest
        #[arg(long)]
        version: Option<u32>,
    },
    /// List a saved flow's versions
    Versions { name: String },
}

#[derive(Subcommand)]
pub(super) enum RouteCommand {
    /// Show which flow answers each line, and what is staged
    List,
    /// Stage a route. Calls follow the old one until `route apply`
    Set {
        flow: String,
        /// A line, or dialled:NUMBER. By default, each line that has no route of its own
        #[arg(long, default_value = ANY_LINE, value_name = "KIND:TARGET")]
        line: String,
    },
    /// Put the staged routes into effect
    Apply,
}

/// Reads no more of a file than is needed to refuse it as too large.
pub(super) fn read_text(file: &Path) -> anyhow::Result<String> {
    let mut text = String::new();
    let read = File::open(file).and_then(|opened| {
        opened
            .take(yaml::MAX_BYTES as u64 + 1)
            .read_to_string(&mut text)
    });
    read.with_context(|| format!("cannot read {}", file.display()))?;
    Ok(text)
}

fn parse(file: &Path, source: &str) -> Result<Flow, Faults> {
    Flow::parse(
        source,
        &file.file_stem().unwrap_or_default().to_string_lossy(),
    )
}

/// A knowledge file that is not beside the flow is taken from the saved flow of the same name.
fn draft(data: &Data, file: &Path, flow: Flow, source: String) -> anyhow::Result<Draft> {
    let name = flow.name.clone();
    Ok(Draft::new(flow, source, |named| {
        let beside = data.beside(file, named);
        if beside.exists() {
            return documents::file_bytes(&beside);
        }
        let saved = Store::open(&data.folder()?)?.flow_file(&name, &named.to_string_lossy())?;
        saved.context("it is not beside the flow, and was never saved with it")
    })?)
}

fn listing(file: &Path, faults: &[Fault]) -> String {
    faults
        .iter()
        .map(|fault| format!("{}: {fault}", file.display()))
        .collect::<Vec<_>>()
        .join("\n")
}

/// A flow that can run, from a file argument.
pub(super) fn read(data: &Data, file: &Path) -> anyhow::Result<Draft> {
    let source = read_text(file)?;
    let flow = parse(file, &source).map_err(|faults| anyhow!(listing(file, &faults.0)))?;
    draft(data, file, flow, source)
}

impl Command {
    pub fn access(&self) -> Access {
        match self {
            Command::Check { .. } | Command::Test(_) | Command::Save { .. } => Access::Shell,
            _ => Access::Admin,
        }
    }

    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<bool> {
        match self {
            Command::Check { file } => match parse(&file, &read_text(&file)?) {
                Ok(flow) => {
                    let flow = draft(data, &file, flow, String::new())?.flow;
                    warn(&file, &flow, console)?;
                    console.line(format_args!(
                        "{}: flow `{}` can run, with {} nodes",
                        file.display(),
                        flow.name,
                        flow.nodes().count()
                    ))?;
                }
                Err(faults) => {
                    return Ok(console.line(listing(&file, &faults.0)).map(|()| false)?);
                }
            },
            Command::Test(test) => return test.execute(data, console).await,
            Command::Save { file } => {
                let draft = read(data, &file)?;
                let flow = &draft.flow;
                warn(&file, flow, console)?;
                let version = data
                    .change(|store| Ok(store.save_flow(&draft, None)?))
                    .await?;
                console.line(format_args!(
                    "`{}` is saved as version {version}",
                    flow.name
                ))?;
            }
            Command::Schema => console.line(serde_json::to_string_pretty(&Flow::schema())?)?,
            Command::List { search } => {
                let search = fold(&search.unwrap_or_default());
                for flow in data
                    .read()?
                    .flows()?
                    .into_iter()
                    .filter(|flow| fold(&flow.name).contains(&search))
                {
                    console.line(format_args!(
                        "{}  version {}  {}",
                        flow.name, flow.version, flow.saved_at
                    ))?;
                }
            }
            Command::Show { name, version } => {
                let store = data.read()?;
                let wanted = store
                    .versions(&name)?
                    .into_iter()
                    .find(|saved| version.is_none_or(|version| saved.version == version));
                let wanted = wanted.with_context(|| {
                    format!("`{name}` has no such version; `tipring flow versions` lists them")
                })?;
                console.verbatim(&store.flow_source(&wanted)?)?;
            }
            Command::Versions { name } => {
                for flow in data.read()?.versions(&name)? {
                    console.line(format_args!("{}  {}", flow.version, flow.saved_at))?;
                }
            }
        }
        Ok(true)
    }
}

fn warn(file: &Path, flow: &Flow, console: &mut Console) -> std::io::Result<()> {
    flow::check(flow, true)
        .chunks(1)
        .try_for_each(|fault| console.line(listing(file, fault)))
}

impl RouteCommand {
    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        match self {
            RouteCommand::List => {
                for route in data.read()?.routes()? {
                    let staged = route
                        .staged_flow
                        .map(|flow| format!("  (staged: {flow})"))
                        .unwrap_or_default();
                    console.line(format_args!(
                        "{}  {}{staged}",
                        route.line,
                        route.flow.as_deref().unwrap_or("-")
                    ))?;
                }
            }
            RouteCommand::Set { flow, line } => {
                let line = if line == ANY_LINE || line.starts_with(crate::daemon::DIALLED) {
                    line
                } else {
                    line.parse::<crate::line::LineSpec>()?.to_string()
                };
                data.change(|store| Ok(store.stage_route(&line, Some(&flow))?))
                    .await?;
                console.line("staged; `tipring route apply` puts it into effect")?;
            }
            RouteCommand::Apply => {
                let applied = data.change(|store| Ok(store.apply_routes()?)).await?;
                console.line(format_args!("routes applied: {applied}"))?;
            }
        }
        Ok(())
    }
}
