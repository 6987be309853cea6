//! Measures answering from knowledge, with questions of which a site's knowledge covers only some.

use std::fs;
use std::path::Path;

use crate::{Evaluator, read_rows};
use tipring_commands::read_text;
use tipring_flow::{Knowledge, ReplySource, yaml};

macro_rules! site_files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../evaluation/knowledge/preschool/", $name)))),*]
    };
}

/// The site that the score's weights were not fitted on.
const SITE: [(&str, &str); 4] =
    site_files!("knowledge.yaml", "handbook.md", "fees.csv", "questions.tsv");

/// Each flow answers from the knowledge saved under its name. The list only says that it has some.
const FLOWS: [(&str, &str); 2] = [
    (
        "`answer`",
        "{ knowledge: [{ text: saved }], nodes: { ask: { collect: words, next: tell }, tell: { answer: {} } } }",
    ),
    (
        "`converse`",
        "{ knowledge: [{ text: saved }], freeform: { persona: A friendly receptionist } }",
    ),
];

impl Evaluator {
    /// Asks each question in a call of its own.
    pub async fn knowledge(&self, site: Option<&Path>) -> anyhow::Result<()> {
        let built_in = tempfile::tempdir()?;
        for (name, text) in SITE {
            fs::write(built_in.path().join(name), text)?;
        }
        let folder = site.unwrap_or(built_in.path());
        let sources: Vec<Knowledge> = yaml::from_str(&read_text(&folder.join("knowledge.yaml"))?)?;
        let passages = tipring_documents::read(&sources, folder)?;
        let stored = Vec::from_iter(passages.iter().flat_map(|it| it.wordings()));
        let rows = self.first(read_rows(&folder.join("questions.tsv"))?);
        for (verb, source) in FLOWS {
            let flow = self.flow(source).await?;
            self.services.store.save_knowledge(&flow.name, &passages)?;
            self.services.embed_knowledge().await?;
            let mut covered =
                self.tally(&["answered", "given no passage", "given another passage"]);
            let mut uncovered = self.tally(&["given no passage", "given an irrelevant passage"]);
            let mut replies = self.tally(&[
                "stored or fixed words only",
                "with a generated line",
                "with an action",
            ]);
            for row in &rows {
                let (Some(question), Some(answer)) = (row.get("question"), row.get("answer"))
                else {
                    anyhow::bail!("questions.tsv needs the columns question and answer");
                };
                let record = self.call_and_say(&flow, question).await;
                let is_stored = |line: &&str| stored.iter().any(|words| words == line);
                let (passage, answer) = (record.said().find(is_stored), answer.to_lowercase());
                let holds =
                    |line: &str| answer.split('|').any(|it| line.to_lowercase().contains(it));
                let (tally, kind) = match (answer.is_empty(), passage) {
                    (true, None) => (&mut uncovered, "given no passage"),
                    (true, Some(_)) => (&mut uncovered, "given an irrelevant passage"),
                    (false, None) => (&mut covered, "given no passage"),
                    (false, Some(line)) if holds(line) => (&mut covered, "answered"),
                    (false, Some(_)) => (&mut covered, "given another passage"),
                };
                let said = record.turns.iter().skip(1).flat_map(|it| it.said.lines());
                let detail = format!("\"{question}\": {}", said.collect::<Vec<_>>().join(" "));
                tally.count(kind, &detail)?;
                let mut sources = record.turns.iter().map(|turn| turn.source);
                let reply = if record.to.is_some() || !record.actions.is_empty() {
                    "with an action"
                } else if sources.any(|source| source == ReplySource::Generated) {
                    "with a generated line"
                } else {
                    "stored or fixed words only"
                };
                replies.count(reply, &detail)?;
            }
            covered.report(&format!("Covered questions, through {verb}"))?;
            uncovered.report("  not covered")?;
            replies.report("  replies")?;
        }
        Ok(())
    }
}
