//! Measures dial-by-name: callers ask the directory for a person, in transcripts of real calls.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use indexmap::IndexSet;
use tipring_flow::{Flow, text_of};
use tipring_signal::dtmf;
use tipring_site::{Directory, Person};

use crate::{Evaluator, Row};

const FLOW: &str = "nodes: { ask: { directory: { prompt: 'Who?', into: who }, next: end, not_found: end }, end: { hangup: {} } }";
const PEOPLE: usize = 200;
const MAX_TURNS: usize = 12;

const AT_ONCE: &str = "right at once";
const ASKED: &str = "right after a question";
const SPELLED: &str = "right after spelling aloud";
const KEYED: &str = "right by keypad";
const MISSED: &str = "not reached";
const WRONG: &str = "wrong";

impl Evaluator {
    /// Each caller says the name once. Then they answer questions truly, spell it as they did in the
    /// data set, and at last key its first letters.
    pub async fn directory(&mut self) -> anyhow::Result<()> {
        let columns = ["speaker", "text", "label", "kind"];
        let rows = self.rows("evi_names_dates/manifest.tsv", &columns)?;
        let of_kind = |kind: &'static str| rows.iter().filter(move |row| row["kind"] == kind);
        let spellings: HashMap<_, _> = of_kind("name_spelled")
            .map(|row| ((&row["speaker"], &row["label"]), &row["text"]))
            .collect();
        let callers = self.first(of_kind("name"));
        let names = IndexSet::<_>::from_iter(of_kind("name").map(|row| &row["label"]));
        let (flow, settings) = (self.flow(FLOW).await?, self.services.settings.clone());
        for (half, callers) in (1..).zip(callers.chunks(callers.len().div_ceil(2).max(1))) {
            let mut listed = self.tally(&[AT_ONCE, ASKED, SPELLED, KEYED, MISSED, WRONG]);
            let mut unlisted = self.tally(&[MISSED, WRONG]);
            for batch in callers.chunks(PEOPLE / 4) {
                let is_wanted = |name: &&String| batch.iter().any(|row| row["label"] == **name);
                let (wanted, others): (Vec<_>, Vec<_>) = names.iter().copied().partition(is_wanted);
                let everyone = [&wanted[..], &others].concat();
                for (tally, names) in [(&mut listed, everyone), (&mut unlisted, others)] {
                    self.set_directory(names);
                    for row in batch {
                        let spelling = spellings.get(&(&row["speaker"], &row["label"]));
                        let (result, dialogue) = self.ask_for(&flow, row, spelling.copied()).await;
                        tally.count(result, format_args!("{}: {dialogue}", row["label"]))?;
                    }
                }
            }
            let title = format!("Directory, half {half}");
            listed.report(&format!("{title}, listed names"))?;
            unlisted.report(&format!("{title}, names that are not listed"))?;
        }
        self.services.settings = settings;
        Ok(())
    }

    fn set_directory(&mut self, names: Vec<&String>) {
        let person = |(id, name): (i64, &String)| Person {
            id,
            name: name.clone(),
            ..Person::default()
        };
        // In the order of the alphabet, so that a tie does not favour those who are asked for.
        let names = BTreeSet::from_iter(names.into_iter().take(PEOPLE));
        let directory = Directory::new((1..).zip(names).map(person).collect());
        let site = &mut Arc::make_mut(&mut self.services.settings).site;
        Arc::make_mut(site).directory = Arc::new(directory);
    }

    async fn ask_for(
        &self,
        flow: &Arc<Flow>,
        row: &Row,
        mut spelling: Option<&String>,
    ) -> (&'static str, String) {
        let (name, mut call) = (row["label"].as_str(), self.call(flow).await);
        let (mut effort, mut has_keyed) = (AT_ONCE, false);
        call.say(&row["text"]).await;
        while !call.is_over() && call.record().turns.len() < MAX_TURNS {
            let said = call.record().turns.last().map(|turn| turn.said.clone());
            let mut lines = said.iter().flat_map(|said| said.lines());
            if let Some(offer) = lines.find_map(|line| line.strip_prefix("Did you mean ")) {
                let offered = offer.trim_end_matches('?').split(", ");
                let offered = Vec::from_iter(offered.map(|one| one.trim_start_matches("or ")));
                let answer = match offered.iter().position(|one| *one == name) {
                    None => "no",
                    Some(_) if offered.len() == 1 => "yes",
                    Some(at) => ["the first", "the second", "the third"][at],
                };
                effort = if effort == AT_ONCE { ASKED } else { effort };
                call.say(answer).await;
            } else if let Some(text) = spelling.take() {
                effort = SPELLED;
                call.say(text).await;
            } else if !std::mem::replace(&mut has_keyed, true) {
                let parts = tipring_language::names::name_words(name);
                let keys = parts.iter().rev().flat_map(|part| part.keys());
                let keys = String::from_iter(keys.take(8).map(char::from));
                effort = KEYED;
                call.play(&dtmf::dial(&format!("{keys}#"))).await;
            } else {
                break;
            }
        }
        let record = call.hang_up().await;
        let turns = record.turns.iter().skip(1).map(|turn| {
            let heard = turn.heard.as_deref().unwrap_or_default();
            format!("\"{heard}\" {}", turn.said.replace('\n', " "))
        });
        let result = match record.vars.get("who").map(text_of) {
            Some(reached) if reached == name => effort,
            Some(_) => WRONG,
            None => MISSED,
        };
        (result, turns.collect::<Vec<_>>().join(" "))
    }
}
