//! Measures short answers, spoken and typed: yes or no, digits, phone numbers, dates and spellings.

use std::sync::Arc;

use anyhow::Result;
use tipring_call::CallRecord;
use tipring_flow::{Flow, text_of};

use crate::{Evaluator, Row};

const COMMANDS: &str = "speech_commands";
const KINDS: [&str; 4] = [
    "right at once",
    "right and read back",
    "asked again",
    "wrong and not asked again",
];

/// A part of the AN4 set: its title, its label there, and the options of the `collect` that asks for it.
type An4Part = [&'static str; 3];
pub const PHONES: An4Part = ["Phone numbers", "phone_number", "as: phone"];
pub const DATES: An4Part = ["Dates", "date", "as: date, prefer: past"];
pub const CODES: An4Part = ["ZIP codes, of no set length", "zip_code", "as: digits"];
pub const SPELLINGS: An4Part = ["Spelled surnames", "spelled_last_name", "as: spelling"];

/// What a call made of one recording.
struct Heard {
    /// The value first understood.
    value: Option<String>,
    is_read_back: bool,
    words: String,
}

fn value(record: &CallRecord) -> Option<String> {
    record.vars.get("x").map(text_of)
}

impl Evaluator {
    async fn question(&self, options: &str) -> Result<Arc<Flow>> {
        let ask = format!("{{ collect: {{ into: x, retries: 0, {options} }}, next: end }}");
        let source = format!("nodes: {{ ask: {ask}, end: {{ hangup: {{}} }} }}");
        self.flow(&source).await
    }

    async fn hear(&self, flow: &Arc<Flow>, set: &str, row: &Row) -> Result<Heard> {
        let mut call = self.call(flow).await;
        call.play(&self.samples(set, row)?).await;
        let words = call.record().turns.get(1).and_then(|it| it.heard.clone());
        let is_read_back = !call.is_over();
        call.say("yes").await;
        Ok(Heard {
            value: value(&call.hang_up().await),
            is_read_back,
            words: words.unwrap_or_default(),
        })
    }

    /// `rows` holds each clip with the value that it should give.
    async fn clips(
        &self,
        title: &str,
        flow: &Arc<Flow>,
        set: &str,
        rows: Vec<(Row, Option<String>)>,
    ) -> Result<()> {
        let mut tally = self.tally(&KINDS);
        for (row, wanted) in rows {
            let heard = self.hear(flow, set, &row).await?;
            let (got, words) = (heard.value, heard.words);
            let is_asked_again = got.is_none() || heard.is_read_back;
            let kind = match (got.is_some() && got == wanted, is_asked_again) {
                (true, false) => KINDS[0],
                (true, true) => KINDS[1],
                (false, true) => KINDS[2],
                (false, false) => KINDS[3],
            };
            let (file, said) = (&row["file"], &row["transcript"]);
            let detail = format!("{file}: \"{said}\" was heard as \"{words}\": {got:?}");
            tally.count(kind, detail)?;
        }
        tally.report(title)?;
        let share = tally.percent(&KINDS[..2]);
        let line = format!("  right at the first try: {share:.1} %");
        Ok(self.out.clone().line(line)?)
    }

    /// The one-word clips whose labels `is_wanted`, each with its label as the value.
    fn labelled(&self, is_wanted: fn(&str) -> bool) -> Result<Vec<(Row, Option<String>)>> {
        let mut rows = self.manifest(COMMANDS)?;
        rows.retain(|row| is_wanted(&row["label"]));
        let labelled = |row: Row| (row.clone(), Some(row["label"].clone()));
        Ok(rows.into_iter().map(labelled).collect())
    }

    pub async fn yes_no_clips(&self) -> Result<()> {
        let flow = self.question("as: yes_no").await?;
        let answers = self.labelled(|label| matches!(label, "yes" | "no"))?;
        self.clips("Yes/no clips", &flow, COMMANDS, answers).await?;
        let kinds = ["refused", "taken for a yes or a no"];
        let mut tally = self.tally(&kinds);
        for (row, _) in self.labelled(|label| !matches!(label, "yes" | "no"))? {
            let heard = self.hear(&flow, COMMANDS, &row).await?;
            tally.count(kinds[usize::from(heard.value.is_some())], &row["file"])?;
        }
        tally.report("Other words")
    }

    pub async fn digit_clips(&self) -> Result<()> {
        let flow = self.question("as: digits, length: 1").await?;
        let digits = self.labelled(|label| label.parse::<u8>().is_ok())?;
        self.clips("Digit clips", &flow, COMMANDS, digits).await
    }

    /// The set has words and no values, so the value wanted is what its transcript gives when typed.
    /// A transcript that gives none cannot be got right.
    pub async fn an4(&self, [title, label, options]: &An4Part) -> Result<()> {
        let (flow, mut rows) = (self.question(options).await?, Vec::new());
        for row in self.manifest("an4")? {
            if row["label"] == *label {
                let wanted = value(&self.call_and_say(&flow, &row["transcript"]).await);
                rows.push((row, wanted));
            }
        }
        self.clips(title, &flow, "an4", rows).await
    }

    pub async fn yes_no_text(&self) -> Result<()> {
        let flow = self.question("as: yes_no").await?;
        let mut tally = self.tally(&["right", "wrong"]);
        for row in self.rows("yes_no_text/manifest.tsv", &["text", "label"])? {
            let got = value(&self.call_and_say(&flow, &row["text"]).await);
            let got = got.as_deref().unwrap_or("maybe");
            let kind = if got == row["label"] {
                "right"
            } else {
                "wrong"
            };
            tally.count(kind, format_args!("\"{}\": {got}", row["text"]))?;
        }
        tally.report("Yes, no or neither, typed")
    }
}
