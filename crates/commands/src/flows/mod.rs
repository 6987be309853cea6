//! `tipring flow`: checks, tests, saves and manages flows. `tipring chat` is here too.

mod chat;
mod check_and_save;
mod edit_and_merge;
mod flow_file;
mod list;
mod manage;
mod restore;
mod revision;
mod simulation;
mod site_checks;
mod test_cases;
mod test_flow;
mod try_flow;

use tipring_flow::{Flow, IntentUse, Outline, edit};
use tipring_store::SavedFlow;

use crate::prelude::*;
pub(crate) use chat::Chat;
use check_and_save::FileReport;
pub use check_and_save::read_for_daemon;
use flow_file::FlowFile;
pub use flow_file::read_text;
use manage::{DeletedFlow, FlowChange, FlowSource, FlowVersion, RenamedFlow};
pub(crate) use revision::{NewVersion, Revision, document};
pub(crate) use site_checks::{check_changed, errors_of_saved};

#[derive(Subcommand)]
pub(crate) enum FlowCommand {
    /// Find a flow's faults
    Check(FlowFile),
    /// Run scripted callers through a flow, on the real engines
    Test(test_flow::TestFlow),
    /// Put typed turns through a flow, and show the path. Nothing is stored
    Try(try_flow::TryFlow),
    /// Save a new version of a flow, with its knowledge files. The next call uses it
    Save(check_and_save::SaveFlow),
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

handlers!(FlowCommand, |data, out| {
    Admin: Check(file) -> FileReport => check_and_save::check(&file, data, out)?,
    Admin: Test(test) -> test_flow::CaseResult => test.execute(data, out).await?,
    Admin: Try(call) -> try_flow::TestCall => call.execute(data, out).await?,
    Admin: Save(save) -> FileReport => save.execute(data, out).await?,
    Admin: List(list) -> list::FlowSummary => list.execute(&data.store()?, out)?,
    Admin: Schema -> schemars::Schema => {
        let text = serde_json::to_string_pretty(&Flow::schema())?;
        out.item(&Flow::schema(), |_| text)?
    },
    Admin: Show(wanted) -> FlowSource => wanted.show(&data.store()?, out)?,
    Desk: Graph(wanted) -> Outline => wanted.graph(&data.store()?, out)?,
    Admin: Versions { name } -> SavedFlow => {
        out.list(data.store()?.versions(&name)?, |it| format!("{}  {}", it.version, it.saved_at))?
    },
    Admin: Since { name, version } -> FlowChange => manage::since(&data.store()?, &name, version, out)?,
    Admin: Diff { name, from, to } -> Text => {
        let store = data.store()?;
        let old = Revision::read(&store, &name, Some(from))?;
        out.verbatim(&old.diff_to(&Revision::read(&store, &name, to)?))?
    },
    Admin: Restore(restore) -> restore::RestoreReply => restore.execute(data, out).await?,
    Admin: Rename { name, new_name } -> RenamedFlow => manage::rename(data, &name, new_name.trim(), out).await?,
    Admin: Duplicate { name, new_name } -> NewVersion => {
        out.item(&manage::duplicate(data, &name, new_name).await?, ToString::to_string)?
    },
    Admin: Delete { name } -> DeletedFlow => manage::delete(data, name, out).await?,
    Admin: Intents { name } -> IntentUse => {
        let store = data.store()?;
        let intents = tipring_flow::intents(&document(&store, &store.latest_flow(&name)?)?);
        out.list(intents, |it| format!("{}  {}  ({})", it.node, it.intent, it.examples.join("; ")))?
    },
    Admin: Example { name, intent, example } -> NewVersion => {
        let mut revision = Revision::latest(&data.store()?, &name)?;
        revision.source = edit::add_example(&revision.source, &intent, &example)?;
        out.item(&revision.save(data, None).await?, ToString::to_string)?
    },
    Admin: Edit(edit) -> edit_and_merge::ParsedFlow => edit.execute(data, out)?,
    Admin: Merge(merge) -> edit_and_merge::MergedFlow => merge.execute(data, out)?,
});
