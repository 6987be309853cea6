//! `tipring knowledge`: the answers, facts and files that a saved flow answers from. Each change is a new version of the flow.

mod reach;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ArgGroup;
use serde_json::{Value, json};
use tipring_engines::{Engine, JobOptions, Priority};
use tipring_flow::{Flow, Knowledge, edit};
use tipring_language::Language;
use tipring_language::knowledge::KnowledgeSearch;

use crate::flows::{NewVersion, Revision};
use crate::prelude::*;
use reach::KnowledgeReach;

#[derive(Subcommand)]
pub(crate) enum KnowledgeCommand {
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
pub(crate) struct AddKnowledge {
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

/// `version` is the flow's, for a change to give as its `base`.
#[derive(Serialize, JsonSchema)]
struct KnowledgeItem {
    #[serde(flatten)]
    content: KnowledgeContent,
    number: usize,
    version: u32,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum KnowledgeContent {
    Text {
        text: String,
    },
    Pair {
        questions: Vec<String>,
        answer: String,
    },
    File {
        file: PathBuf,
        bytes: usize,
    },
}

#[derive(Serialize, JsonSchema)]
struct AddedKnowledge {
    #[serde(flatten)]
    saved: NewVersion,
    /// The parts of the added file that could not be read.
    unread: Vec<String>,
    delivery: KnowledgeReach,
}

#[derive(Serialize, JsonSchema)]
struct AddedAnswerStep {
    #[serde(flatten)]
    saved: NewVersion,
    change: String,
    delivery: KnowledgeReach,
}

#[derive(Serialize, JsonSchema)]
struct KnowledgeAnswer {
    answer: Option<String>,
    delivery: KnowledgeReach,
}

handlers!(KnowledgeCommand, |data, out| {
    Admin: List { flow } -> KnowledgeItem => list(&Revision::latest(&data.store()?, &flow)?, out)?,
    Admin: Add(add) -> AddedKnowledge => add.execute(data, out).await?,
    Admin: Remove { flow, number, base } -> NewVersion => {
        let mut revision = Revision::latest(&data.store()?, &flow)?;
        let path = vec![json!("knowledge"), json!(index(&items(&revision)?, number)?)];
        revision.source = edit::edit(&revision.source, &[edit::Edit::Remove { path }])?;
        out.item(&revision.save(data, base).await?, ToString::to_string)?
    },
    Admin: Export { flow, number, out: target } => {
        let revision = Revision::latest(&data.store()?, &flow)?;
        let items = items(&revision)?;
        let Knowledge::File(file) = &items[index(&items, number)?] else {
            bail!("item {number} is not a file");
        };
        std::fs::write(data.path(&target)?, contents(&revision, file))
            .with_context(|| format!("cannot write {}", target.display()))?
    },
    Admin: Ask { flow, question } -> KnowledgeAnswer => ask(data, flow, &question, out).await?,
    Admin: Check { flow } -> KnowledgeReach => {
        out.item(&KnowledgeReach::of(&data.store()?, &flow)?, |it| it.advice(&flow))?
    },
    Admin: AddStep { flow } -> AddedAnswerStep => add_step(data, &flow, out).await?,
});

fn items(revision: &Revision) -> Result<Vec<Knowledge>> {
    Ok(Flow::parse(&revision.source, "")?.knowledge)
}

fn index(items: &[Knowledge], number: usize) -> Result<usize> {
    let index = number.checked_sub(1).filter(|index| *index < items.len());
    let missing = format!("there is no item {number}");
    index.context(advised(missing, "`tipring knowledge list` numbers them"))
}

fn contents<'a>(revision: &'a Revision, file: &Path) -> &'a [u8] {
    let bytes = revision.files.get(&*file.to_string_lossy());
    bytes.map_or(&[], Vec::as_slice)
}

async fn ask(
    data: &SiteData,
    flow: String,
    question: &str,
    out: &mut Output<KnowledgeAnswer>,
) -> Result<()> {
    let delivery = KnowledgeReach::of(&data.store()?, &flow)?;
    let (warning, services) = (delivery.warning(&flow), data.services()?);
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
    let (flows, search) = (&[flow], &KnowledgeSearch::new(question));
    let passages = match language.is_english() {
        true => (services.search_knowledge(options, flows, search).await?).passages,
        false => (services.search_foreign_knowledge(options, flows, question, 1)).await?,
    };
    let answer = Some(passages.join(" ")).filter(|words| !words.is_empty());
    let text = answer
        .clone()
        .unwrap_or("(the knowledge does not cover this)".into());
    Ok(out.item(&KnowledgeAnswer { answer, delivery }, |_| text + &warning)?)
}

async fn add_step(data: &SiteData, name: &str, out: &mut Output<AddedAnswerStep>) -> Result<()> {
    let store = data.store()?;
    let mut revision = Revision::latest(&store, name)?;
    if KnowledgeReach::of(&store, name)?.has_step {
        bail!("`{name}` has a step that answers already");
    }
    let flow = store.flow(&revision.saved)?;
    let (source, change) = flow.with_answering(&revision.source)?;
    revision.source = source;
    let saved = revision.save(data, None).await?;
    let delivery = KnowledgeReach::of(&data.store()?, name)?;
    let text = format!("{saved}: {change}{}", delivery.warning(name));
    Ok(out.item(
        &AddedAnswerStep {
            saved,
            change,
            delivery,
        },
        |_| text,
    )?)
}

fn list(revision: &Revision, out: &mut Output<KnowledgeItem>) -> Result<()> {
    for (number, item) in (1..).zip(items(revision)?) {
        let (line, content) = match item {
            Knowledge::Text(text) => (text.replace('\n', " "), KnowledgeContent::Text { text }),
            Knowledge::Pair { questions, answer } => (
                format!("{}  {answer}", questions.join(" ")),
                KnowledgeContent::Pair { questions, answer },
            ),
            Knowledge::File(file) => {
                let bytes = contents(revision, &file).len();
                let line = format!("{} ({bytes} bytes)", file.display());
                (line, KnowledgeContent::File { file, bytes })
            }
        };
        let item = KnowledgeItem {
            content,
            number,
            version: revision.saved.version,
        };
        out.item(&item, |_| format!("{number}  {line}"))?;
    }
    Ok(())
}

impl AddKnowledge {
    async fn execute(self, data: &SiteData, out: &mut Output<AddedKnowledge>) -> Result<()> {
        let mut revision = Revision::latest(&data.store()?, &self.flow)?;
        let items = items(&revision)?;
        let mut replaced = self.replace.map(|it| index(&items, it)).transpose()?;
        let item = match (&self.file, &self.question[..]) {
            (Some(file), _) => {
                let bytes = tipring_documents::file_bytes(&data.path(file)?)
                    .with_context(|| format!("cannot read {}", file.display()))?;
                let same_name = (0..).zip(&items).find_map(|(at, item)| match item {
                    Knowledge::File(old)
                        if old.file_name() == file.file_name()
                            && replaced.is_none_or(|it| it == at) =>
                    {
                        Some((at, old.as_os_str()))
                    }
                    _ => None,
                });
                let (old_index, old_path) = same_name.unzip();
                let path = old_path.or(file.file_name()).unwrap_or_default();
                let path = path.to_string_lossy();
                ensure!(
                    same_name.is_some() || !revision.files.contains_key(&*path),
                    "another item is already a file called {path}; replace that one, or rename this"
                );
                replaced = replaced.or(old_index);
                revision.files.insert(path.to_string(), bytes);
                json!({ "file": path })
            }
            (None, []) => json!({ "text": self.text }),
            (None, [question]) => json!({ "question": question, "answer": self.answer }),
            (None, questions) => json!({ "question": questions, "answer": self.answer }),
        };
        let file = item["file"].as_str().map(|path| format!("{path}: "));
        // Parsed alone, so that its error does not cite a line of YAML that the user has not seen.
        tipring_flow::yaml::from_str::<Knowledge>(&item.to_string())
            .map_err(|error| anyhow!(error.message))?;
        revision.source = edit::rewrite(&revision.source, |document: &mut Value| {
            match replaced {
                Some(index) => document["knowledge"][index] = item,
                None => edit::append(&mut document["knowledge"], item),
            }
            Ok(())
        })?;
        let saved = revision.save(data, self.base).await?;
        let mut unread = saved.unread.clone();
        unread.retain(|note| file.as_ref().is_some_and(|file| note.starts_with(file)));
        let delivery = KnowledgeReach::of(&data.store()?, &self.flow)?;
        let warnings = String::from_iter(unread.iter().map(|note| format!("\nwarning: {note}")));
        let text = format!("{saved}{warnings}{}", delivery.warning(&self.flow));
        Ok(out.item(
            &AddedKnowledge {
                saved,
                unread,
                delivery,
            },
            |_| text,
        )?)
    }
}
