//! Questions about a site, of which its knowledge covers some.

use std::fs;
use std::path::Path;

use crate::{Evaluator, Tally, read_rows};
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

impl Evaluator<'_> {
    /// Asks each question in a call of its own.
    pub(crate) async fn knowledge(&mut self, site: Option<&Path>) -> anyhow::Result<()> {
        let built_in = tempfile::tempdir()?;
        for (name, text) in SITE {
            fs::write(built_in.path().join(name), text)?;
        }
        let folder = site.unwrap_or(built_in.path());
        let sources: Vec<Knowledge> = yaml::from_str(&read_text(&folder.join("knowledge.yaml"))?)?;
        let passages = tipring_documents::read(&sources, folder)?;
        let stored: Vec<String> = passages
            .iter()
            .flat_map(|passage| passage.wordings())
            .collect();
        let rows = read_rows(&folder.join("questions.tsv"))?;
        for (verb, source) in FLOWS {
            let flow = self.flow(source).await?;
            self.services.store.save_knowledge(&flow.name, &passages)?;
            self.services.embed_knowledge().await?;
            let mut covered = Tally::of(&["answered", "given no passage", "given another passage"]);
            let mut uncovered = Tally::of(&["given no passage", "given an irrelevant passage"]);
            let mut replies = Tally::of(&[
                "stored or fixed words only",
                "with a generated line",
                "with an action",
            ]);
            for row in &rows {
                let (Some(question), Some(answer)) = (row.get("question"), row.get("answer"))
                else {
                    anyhow::bail!("questions.tsv needs the columns question and answer");
                };
                let mut call = self.call(&flow).await;
                call.say(question).await;
                let record = call.hang_up().await;
                let passage = record
                    .said()
                    .find(|line| stored.iter().any(|words| words == line));
                let holds = |line: &str| {
                    answer
                        .split('|')
                        .any(|part| line.to_lowercase().contains(&part.to_lowercase()))
                };
                let (tally, kind) = match (answer.is_empty(), passage) {
                    (true, None) => (&mut uncovered, "given no passage"),
                    (true, Some(_)) => (&mut uncovered, "given an irrelevant passage"),
                    (false, None) => (&mut covered, "given no passage"),
                    (false, Some(line)) if holds(line) => (&mut covered, "answered"),
                    (false, Some(_)) => (&mut covered, "given another passage"),
                };
                let said = record
                    .turns
                    .iter()
                    .skip(1)
                    .flat_map(|turn| turn.said.lines());
                let detail = format!("\"{question}\": {}", said.collect::<Vec<_>>().join(" "));
                self.count(tally, kind, &detail)?;
                let reply = if record.to.is_some() || !record.actions.is_empty() {
                    "with an action"
                } else if record
                    .turns
                    .iter()
                    .any(|turn| turn.source == ReplySource::Generated)
                {
                    "with a generated line"
                } else {
                    "stored or fixed words only"
                };
                self.count(&mut replies, reply, &detail)?;
            }
            self.report(&format!("Covered questions, through {verb}"), &covered)?;
            self.report("  not covered", &uncovered)?;
            self.report("  replies", &replies)?;
        }
        Ok(())
    }
}
