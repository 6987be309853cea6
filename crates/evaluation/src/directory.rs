//! Callers who ask a directory for a name, from transcripts of real ones.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{Evaluator, Row, Tally};
use tipring_flow::text_of;
use tipring_signal::dtmf;
use tipring_site::{Directory, Person};

const FLOW: &str = "nodes: { ask: { directory: { prompt: 'Who?', into: who }, next: end, not_found: end }, end: { hangup: {} } }";
const PEOPLE: usize = 200;
const MAX_TURNS: usize = 12;

const AT_ONCE: &str = "right at once";
const ASKED: &str = "right after a question";
const SPELLED: &str = "right after spelling aloud";
const KEYED: &str = "right by keypad";
const MISSED: &str = "not reached";
const WRONG: &str = "wrong";

impl Evaluator<'_> {
    /// Each caller says the name once. Then they answer questions truly, spell it as they did in the
    /// data set, and at last key its first letters.
    pub(crate) async fn directory(&mut self) -> anyhow::Result<()> {
        let rows = self.rows(
            "evi_names_dates/manifest.tsv",
            &["speaker", "text", "label", "kind"],
        )?;
        let of_kind = |kind: &'static str| rows.iter().filter(move |row| row["kind"] == kind);
        let spellings: HashMap<_, _> = of_kind("name_spelled")
            .map(|row| ((&row["speaker"], &row["label"]), &row["text"]))
            .collect();
        let callers: Vec<&Row> = of_kind("name").collect();
        let names: Vec<&String> = callers
            .iter()
            .map(|row| &row["label"])
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect();
        let (flow, settings) = (self.flow(FLOW).await?, self.services.settings.clone());
        for (half, callers) in (1..).zip(callers.chunks(callers.len().div_ceil(2).max(1))) {
            let mut tallies = [
                Tally::of(&[AT_ONCE, ASKED, SPELLED, KEYED, MISSED, WRONG]),
                Tally::of(&[MISSED, WRONG]),
            ];
            for (batch, (tally, is_listed)) in callers
                .chunks(PEOPLE / 4)
                .flat_map(|batch| [(batch, (0, true)), (batch, (1, false))])
            {
                let wanted = |name: &&String| batch.iter().any(|row| row["label"] == **name);
                let (theirs, others): (Vec<&String>, Vec<&String>) =
                    names.iter().copied().partition(wanted);
                let listed = theirs
                    .into_iter()
                    .filter(|_| is_listed)
                    .chain(others)
                    .take(PEOPLE);
                let person = |(id, name): (i64, &String)| Person {
                    id,
                    name: name.clone(),
                    ..Person::default()
                };
                // In the order of the alphabet, so that a tie does not favour those who are asked for.
                let listed: std::collections::BTreeSet<_> = listed.collect();
                let site = &mut Arc::make_mut(&mut self.services.settings).site;
                Arc::make_mut(site).directory =
                    Arc::new(Directory::new((1..).zip(listed).map(person).collect()));
                for row in batch {
                    let spelling = spellings.get(&(&row["speaker"], &row["label"]));
                    let (result, dialogue) = self
                        .ask_for(&flow, row, spelling.map(|text| text.as_str()))
                        .await;
                    self.count(
                        &mut tallies[tally],
                        result,
                        format_args!("{}: {dialogue}", row["label"]),
                    )?;
                }
            }
            self.report(
                &format!("Directory, half {half}, listed names"),
                &tallies[0],
            )?;
            self.report(
                &format!("Directory, half {half}, names that are not listed"),
                &tallies[1],
            )?;
        }
        self.services.settings = settings;
        Ok(())
    }

    async fn ask_for(
        &self,
        flow: &Arc<tipring_flow::Flow>,
        row: &Row,
        mut spelling: Option<&str>,
    ) -> (&'static str, String) {
        let (name, mut call) = (row["label"].as_str(), self.call(flow).await);
        let (mut effort, mut has_keyed) = (AT_ONCE, false);
        call.say(&row["text"]).await;
        while !call.is_over() && call.record().turns.len() < MAX_TURNS {
            let said = call
                .record()
                .turns
                .last()
                .map(|turn| turn.said.clone())
                .unwrap_or_default();
            if let Some(offer) = said
                .lines()
                .find_map(|line| line.strip_prefix("Did you mean "))
            {
                let offered: Vec<&str> = offer
                    .trim_end_matches('?')
                    .split(", ")
                    .map(|one| one.trim_start_matches("or "))
                    .collect();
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
                let keys: String = parts
                    .iter()
                    .rev()
                    .flat_map(|part| part.keys())
                    .take(8)
                    .map(char::from)
                    .collect();
                effort = KEYED;
                call.play(&dtmf::dial(&format!("{keys}#"))).await;
            } else {
                break;
            }
        }
        let record = call.hang_up().await;
        let turns = record.turns.iter().skip(1).map(|turn| {
            format!(
                "\"{}\" {}",
                turn.heard.as_deref().unwrap_or_default(),
                turn.said.replace('\n', " ")
            )
        });
        let result = match record.vars.get("who").map(text_of) {
            Some(reached) if reached == name => effort,
            Some(_) => WRONG,
            None => MISSED,
        };
        (result, turns.collect::<Vec<_>>().join(" "))
    }
}
