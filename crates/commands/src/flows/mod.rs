//! `tipring flow`.

mod edit_and_merge;
mod files;
mod list;
mod publish;
mod restore;
mod saved;
mod site_checks;
mod try_flow;

use anyhow::Context;
use clap::{Args, Subcommand};
use serde_json::json;

use super::{Access, CommandIo, SiteData, test};
use files::FlowFile;
pub(super) use files::read;
pub use files::read_text;
pub use publish::read_for_daemon;
pub(super) use saved::{Revision, document};
pub(super) use site_checks::{check_changed, errors_of_saved};
use tipring_flow::Flow;
use tipring_store::{SavedFlow, Store};

#[derive(Subcommand)]
pub(super) enum FlowCommand {
    /// Find a flow's faults
    Check(FlowFile),
    /// Run scripted callers through a flow, on the real engines
    Test(test::TestFlow),
    /// Put typed turns through a flow, and show the path. Nothing is stored
    Try(try_flow::TryFlow),
    /// Save a new version of a flow, with its knowledge files. The next call uses it
    Save(publish::SaveFlow),
    /// List the saved flows, the last changed first
    List(list::ListFlows),
    /// Print the JSON Schema of a flow file
    Schema,
    /// Print a saved flow
    Show(FlowVersion),
    /// Print a saved flow's nodes and links
    Graph(FlowVersion),
    /// List a saved flow's versions
    Versions { name: String },
    /// Say whether a flow has been saved, renamed or deleted since a version of it was read
    Since { name: String, version: u32 },
    /// Show what changed from one version to another
    Diff {
        name: String,
        from: u32,
        /// By default, the latest
        to: Option<u32>,
    },
    /// Save an old version again, as the latest. Knowledge that has been added since is kept
    Restore(restore::RestoreFlow),
    /// Rename a flow. Its routes, and the flows that name it, follow
    Rename { name: String, new_name: String },
    /// Copy a flow's latest version, with its knowledge
    Duplicate {
        name: String,
        /// By default, the name with "copy" after it
        new_name: Option<String>,
    },
    /// Delete every version of a flow that no route and no other flow needs
    Delete { name: String },
    /// List a saved flow's intents, with their examples
    Intents { name: String },
    /// Add something that a caller might say to an intent of a saved flow
    Example {
        name: String,
        /// Its question, as `flow intents` gives it
        intent: String,
        example: String,
    },
    /// Print a flow file with edits made, keeping its comments. With --json, also its graph and faults
    Edit(edit_and_merge::EditFlow),
    /// Print a flow file joined with what has been saved since the version that it was made from
    Merge(edit_and_merge::MergeFlow),
}

#[derive(Args)]
pub(super) struct FlowVersion {
    name: String,
    /// By default, the latest
    #[arg(long)]
    version: Option<u32>,
}

fn saved_version(store: &Store, name: &str, version: Option<u32>) -> anyhow::Result<SavedFlow> {
    let Some(version) = version else {
        return Ok(store.latest_flow(name)?);
    };
    let mut all = store.versions(name)?.into_iter();
    all.find(|saved| saved.version == version).with_context(|| {
        format!("`{name}` has no such version; `tipring flow versions` lists them")
    })
}

/// Reports a version that has just been saved.
pub(super) fn report(name: &str, version: u32, console: &mut CommandIo) -> std::io::Result<()> {
    console.item(&json!({ "name": name, "version": version }), |_| {
        format!("`{name}` is saved as version {version}")
    })
}

impl FlowCommand {
    pub fn access(&self) -> Access {
        match self {
            FlowCommand::Graph(_) => Access::Desk,
            _ => Access::Admin,
        }
    }

    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<bool> {
        match self {
            FlowCommand::Check(file) => return publish::check(&file, data, console),
            FlowCommand::Test(test) => return test.execute(data, console).await,
            FlowCommand::Try(trial) => trial.execute(data, console).await?,
            FlowCommand::Save(save) => save.execute(data, console).await?,
            FlowCommand::List(list) => list.execute(&data.store()?, console)?,
            FlowCommand::Schema => {
                let text = serde_json::to_string_pretty(&Flow::schema())?;
                console.item(&Flow::schema(), |_| text)?;
            }
            FlowCommand::Show(wanted) => saved::show(&data.store()?, &wanted, console)?,
            FlowCommand::Graph(wanted) => saved::graph(&data.store()?, &wanted, console)?,
            FlowCommand::Versions { name } => console
                .list(&data.store()?.versions(&name)?, |flow| {
                    format!("{}  {}", flow.version, flow.saved_at)
                })?,
            FlowCommand::Since { name, version } => {
                saved::since(&data.store()?, &name, version, console)?
            }
            FlowCommand::Diff { name, from, to } => {
                saved::diff(&data.store()?, &name, from, to, console)?
            }
            FlowCommand::Restore(restore) => restore.execute(data, console).await?,
            FlowCommand::Rename { name, new_name } => {
                saved::rename(data, &name, new_name.trim(), console).await?
            }
            FlowCommand::Duplicate { name, new_name } => {
                saved::duplicate(data, &name, new_name, console).await?
            }
            FlowCommand::Delete { name } => saved::delete(data, &name, console).await?,
            FlowCommand::Intents { name } => {
                let store = data.store()?;
                let intents = tipring_flow::intents(&document(&store, &store.latest_flow(&name)?)?);
                console.list(&intents, |asked| {
                    format!(
                        "{}  {}  ({})",
                        asked.node,
                        asked.intent,
                        asked.examples.join("; ")
                    )
                })?;
            }
            FlowCommand::Example {
                name,
                intent,
                example,
            } => {
                let mut revision = Revision::latest(&data.store()?, &name)?;
                revision.source =
                    tipring_flow::edit::add_example(&revision.source, &intent, &example)?;
                revision.save(data, None, console).await?;
            }
            FlowCommand::Edit(edit) => edit.execute(data, console)?,
            FlowCommand::Merge(merge) => return merge.execute(data, console),
        }
        Ok(true)
    }
}
