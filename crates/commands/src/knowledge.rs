//! `tipring knowledge`: what a saved flow answers from. Each change is a new version of the flow.

mod reach;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use clap::{ArgGroup, Args, Subcommand};
use serde_json::{Value, json};

use super::flows::Revision;
use super::{CommandIo, SiteData};
use reach::KnowledgeReach;
use tipring_engines::{Engine, JobOptions, Priority};
use tipring_flow::{Flow, Knowledge, edit};
use tipring_language::Language;
use tipring_language::knowledge::KnowledgeSearch;
use tipring_store::FlowDraft;

#[derive(Subcommand)]
pub(super) enum KnowledgeCommand {
    /// List a flow's answers, facts and files
    List { flow: String },
    /// Add an answer, facts or a file. A file replaces one of the same name
    Add(AddKnowledge),
    /// Remove an item, by its number in the list
    Remove {
        flow: String,
        number: usize,
        /// Refuse unless this is still the flow's latest version
        #[arg(long, value_name = "VERSION")]
        base: Option<u32>,
    },
    /// Write out a file, by its number in the list
    Export {
        flow: String,
        number: usize,
        out: PathBuf,
    },
    /// Show what the knowledge answers to a question, and whether callers get it
    Ask { flow: String, question: String },
    /// Show whether callers get a flow's knowledge
    Check { flow: String },
    /// Give a flow a step that answers from its knowledge
    AddStep { flow: String },
}

#[derive(Args)]
#[command(group(ArgGroup::new("item").required(true).args(["answer", "text", "file"])))]
pub(super) struct AddKnowledge {
    flow: String,
    /// Give it again for each other way to ask it
    #[arg(long, requires = "answer", allow_hyphen_values = true)]
    question: Vec<String>,
    #[arg(long, requires = "question", allow_hyphen_values = true)]
    answer: Option<String>,
    /// Facts, in the words that are to be spoken
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// A .txt, .md, .csv, .tsv, .pdf or .docx file
    #[arg(long)]
    file: Option<PathBuf>,
    /// Put it in the place of the item with this number
    #[arg(long, value_name = "NUMBER")]
    replace: Option<usize>,
    /// Refuse unless this is still the flow's latest version
    #[arg(long, value_name = "VERSION")]
    base: Option<u32>,
}

fn items(revision: &Revision) -> anyhow::Result<Vec<Knowledge>> {
    Ok(Flow::parse(&revision.source, "")?.knowledge)
}

fn index(items: &[Knowledge], number: usize) -> anyhow::Result<usize> {
    let index = number.checked_sub(1).filter(|index| *index < items.len());
    index.with_context(|| {
        format!("there is no item {number}; `tipring knowledge list` numbers them")
    })
}

fn contents<'a>(revision: &'a Revision, file: &Path) -> &'a [u8] {
    revision
        .files
        .get(&*file.to_string_lossy())
        .map_or(&[], Vec::as_slice)
}

impl KnowledgeCommand {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        match self {
            KnowledgeCommand::List { flow } => {
                list(&Revision::latest(&data.store()?, &flow)?, console)
            }
            KnowledgeCommand::Add(add) => add.execute(data, console).await,
            KnowledgeCommand::Remove { flow, number, base } => {
                let mut revision = Revision::latest(&data.store()?, &flow)?;
                let path = vec![
                    json!("knowledge"),
                    json!(index(&items(&revision)?, number)?),
                ];
                revision.source = edit::edit(&revision.source, &[edit::Edit::Remove { path }])?;
                revision.save(data, base, console).await
            }
            KnowledgeCommand::Export { flow, number, out } => {
                let revision = Revision::latest(&data.store()?, &flow)?;
                let items = items(&revision)?;
                let Knowledge::File(file) = &items[index(&items, number)?] else {
                    bail!("item {number} is not a file");
                };
                std::fs::write(data.path(&out)?, contents(&revision, file))
                    .with_context(|| format!("cannot write {}", out.display()))
            }
            KnowledgeCommand::Check { flow } => {
                let delivery = KnowledgeReach::of(&data.store()?, &flow)?;
                Ok(console.item(&delivery, |it| it.advice(&flow))?)
            }
            KnowledgeCommand::AddStep { flow } => add_step(data, &flow, console).await,
            KnowledgeCommand::Ask { flow, question } => {
                let delivery = KnowledgeReach::of(&data.store()?, &flow)?;
                let warning = warning(&delivery, &flow);
                let services = data.services()?;
                let saved = services.store.flow(&services.store.latest_flow(&flow)?)?;
                let language = Language::new(&saved.language)?;
                let services = services.in_language(language);
                services.engines.warm(Engine::Embedder).await?;
                services.prepare_knowledge(&flow).await?;
                let options = JobOptions {
                    turn: 0,
                    priority: Priority::Live,
                    timeout: Duration::from_secs(60),
                };
                let answers = match language.is_english() {
                    true => {
                        services
                            .search_knowledge(options, &[flow], &KnowledgeSearch::new(&question))
                            .await?
                            .passages
                    }
                    false => {
                        services
                            .search_foreign_knowledge(options, &[flow], &question, 1)
                            .await?
                    }
                };
                let answer = Some(answers.join(" ")).filter(|words| !words.is_empty());
                Ok(
                    console.item(&json!({ "answer": answer, "delivery": delivery }), |_| {
                        let answer = answer
                            .as_deref()
                            .unwrap_or("(the knowledge does not cover this)");
                        format!("{answer}{warning}")
                    })?,
                )
            }
        }
    }
}

/// A line to follow a command's own, if callers do not get the knowledge.
fn warning(delivery: &KnowledgeReach, flow: &str) -> String {
    match delivery.reaches_callers {
        true => String::new(),
        false => format!("\nwarning: {}", delivery.advice(flow)),
    }
}

async fn add_step(data: &SiteData, name: &str, console: &mut CommandIo) -> anyhow::Result<()> {
    let store = data.store()?;
    let mut revision = Revision::latest(&store, name)?;
    if KnowledgeReach::of(&store, name)?.has_step {
        bail!("`{name}` has a step that answers already");
    }
    let (source, change) = store
        .flow(&revision.saved)?
        .with_answering(&revision.source)?;
    revision.source = source;
    let (version, _) = save(data, &revision, None).await?;
    let delivery = KnowledgeReach::of(&data.store()?, name)?;
    let item = json!({ "name": name, "version": version, "change": change, "delivery": delivery });
    Ok(console.item(&item, |_| {
        format!(
            "`{name}` is saved as version {version}: {change}{}",
            warning(&delivery, name)
        )
    })?)
}

/// Gives the new version, and what of its files could not be read.
async fn save(
    data: &SiteData,
    revision: &Revision,
    base: Option<u32>,
) -> anyhow::Result<(u32, Vec<String>)> {
    let draft = FlowDraft::named(
        &revision.saved.name,
        revision.source.clone(),
        &revision.files,
    )?;
    let base = base.or(Some(revision.saved.version));
    let version = data
        .change(|store| Ok(store.save_flow(&draft, base)?))
        .await?;
    Ok((version, draft.unread))
}

fn list(revision: &Revision, console: &mut CommandIo) -> anyhow::Result<()> {
    for (number, known) in (1..).zip(items(revision)?) {
        let (mut item, line) = match known {
            Knowledge::Text(text) => (json!({ "text": text }), text.replace('\n', " ")),
            Knowledge::Pair { questions, answer } => (
                json!({ "questions": questions, "answer": answer }),
                format!("{}  {answer}", questions.join(" ")),
            ),
            Knowledge::File(file) => {
                let bytes = contents(revision, &file).len();
                (
                    json!({ "file": file, "bytes": bytes }),
                    format!("{} ({bytes} bytes)", file.display()),
                )
            }
        };
        (item["number"], item["version"]) = (json!(number), json!(revision.saved.version));
        console.item(&item, |_| format!("{number}  {line}"))?;
    }
    Ok(())
}

impl AddKnowledge {
    async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let mut revision = Revision::latest(&data.store()?, &self.flow)?;
        let items = items(&revision)?;
        let mut place = self
            .replace
            .map(|number| index(&items, number))
            .transpose()?;
        let item = match (&self.file, &self.question[..]) {
            (Some(file), _) => {
                let bytes = tipring_documents::file_bytes(&data.path(file)?)
                    .with_context(|| format!("cannot read {}", file.display()))?;
                let namesake = items
                    .iter()
                    .enumerate()
                    .find_map(|(index, item)| match item {
                        Knowledge::File(known)
                            if known.file_name() == file.file_name()
                                && place.is_none_or(|place| place == index) =>
                        {
                            Some((index, known.as_os_str()))
                        }
                        _ => None,
                    });
                let path = namesake
                    .map(|(_, known)| known)
                    .or(file.file_name())
                    .unwrap_or_default()
                    .to_string_lossy();
                if namesake.is_none() && revision.files.contains_key(&*path) {
                    bail!(
                        "another item is already a file called {path}; replace that one, or rename this"
                    );
                }
                place = place.or(namesake.map(|(index, _)| index));
                revision.files.insert(path.to_string(), bytes);
                json!({ "file": path })
            }
            (None, []) => json!({ "text": self.text }),
            (None, [question]) => json!({ "question": question, "answer": self.answer }),
            (None, questions) => json!({ "question": questions, "answer": self.answer }),
        };
        let file = item["file"].as_str().map(|path| format!("{path}: "));
        // Read alone, so that a fault is told without a line of a file that the user has not seen.
        tipring_flow::yaml::from_str::<Knowledge>(&item.to_string())
            .map_err(|error| anyhow::anyhow!(error.message))?;
        revision.source = edit::rewrite(&revision.source, |document: &mut Value| {
            match place {
                Some(index) => document["knowledge"][index] = item,
                None => edit::append(&mut document["knowledge"], item),
            }
            Ok(())
        })?;
        let (version, mut unread) = save(data, &revision, self.base).await?;
        unread.retain(|note| file.as_ref().is_some_and(|file| note.starts_with(file)));
        let (name, delivery) = (&self.flow, KnowledgeReach::of(&data.store()?, &self.flow)?);
        let item =
            json!({ "name": name, "version": version, "unread": unread, "delivery": delivery });
        Ok(console.item(&item, |_| {
            let unread = String::from_iter(unread.iter().map(|note| format!("\nwarning: {note}")));
            format!(
                "`{name}` is saved as version {version}{unread}{}",
                warning(&delivery, name)
            )
        })?)
    }
}
