//! Measures short answers, spoken and typed: yes or no, digits, phone numbers, dates and spellings.

use std::sync::Arc;

use anyhow::Result;
use tipring_call::CallRecord;
use tipring_flow::{Flow, text_of};

use crate::caller::heard;
use crate::recordings::{AN4, COMMANDS, DIGITS};
use crate::{Clip, Evaluator};

const KINDS: [&str; 4] = [
    "right at once",
    "right and read back",
    "asked again",
    "wrong and not asked again",
];
const YES_OR_NO: &str = "prompt: 'Have you called us before?', as: yes_no";

/// A part of the AN4 set: its title, its label there, and the options of the `collect` that asks for it.
type An4Part = [&'static str; 3];
pub const PHONES: An4Part = [
    "Phone numbers",
    "phone_number",
    "prompt: 'What is your phone number?', as: phone",
];
pub const DATES: An4Part = [
    "Dates",
    "date",
    "prompt: 'What is your date of birth?', as: date, prefer: past",
];
pub const CODES: An4Part = [
    "ZIP codes, of no set length",
    "zip_code",
    "prompt: 'What is your zip code?', as: digits",
];
const SPELL: &str = "prompt: 'Please spell that for me.', as: spelling";
const SPELLINGS: [An4Part; 3] = [
    ["Spelled surnames", "spelled_last_name", SPELL],
    ["Spelled first names", "spelled_first_name", SPELL],
    ["Spelled cities", "spelled_city", SPELL],
];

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
        let exits = "next: end, no_match: end, no_input: end";
        let ask = format!("{{ collect: {{ into: x, retries: 0, {options} }}, {exits} }}");
        let source = format!("nodes: {{ ask: {ask}, end: {{ hangup: {{}} }} }}");
        self.flow(&source).await
    }

    async fn hear(&self, flow: &Arc<Flow>, clip: &Clip) -> Result<Heard> {
        let mut caller = self.caller(flow, &self.line, clip).await;
        caller.answer(clip).await?;
        // The flow has no words but its question, so any others are a read-back.
        let said = Vec::from_iter(caller.call.record().said());
        let is_read_back = !caller.call.is_over() && said.last() != said.first();
        let words = heard(&caller.call.record().turns);
        if is_read_back {
            caller.call.say("yes").await;
        }
        Ok(Heard {
            value: value(&caller.hang_up().await),
            is_read_back,
            words,
        })
    }

    /// `rows` holds each clip with the value that it should give.
    async fn clips(
        &self,
        title: &str,
        flow: &Arc<Flow>,
        rows: Vec<(Clip, Option<String>)>,
    ) -> Result<()> {
        let mut tally = self.tally(&KINDS);
        for (clip, wanted) in rows {
            let heard = self.hear(flow, &clip).await?;
            let (got, words) = (heard.value, heard.words);
            let is_asked_again = got.is_none() || heard.is_read_back;
            let kind = match (got.is_some() && got == wanted, is_asked_again) {
                (true, false) => KINDS[0],
                (true, true) => KINDS[1],
                (false, true) => KINDS[2],
                (false, false) => KINDS[3],
            };
            tally.count(kind, format!("{clip} was heard as \"{words}\": {got:?}"))?;
        }
        tally.report(title)?;
        let share = tally.percent(&KINDS[..2]);
        self.print(format_args!("  right at the first try: {share:.1} %"))
    }

    /// The clips whose labels `is_wanted`, each with its label as the value.
    fn labelled(
        &self,
        set: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<(Clip, Option<String>)>> {
        let mut rows = self.recordings.rows(set)?;
        rows.retain(|row| is_wanted(&row["label"]));
        let rows = self.first(rows).into_iter();
        rows.map(|row| Ok((self.recordings.clip(set, &row)?, Some(row["label"].clone()))))
            .collect()
    }

    pub async fn yes_no_clips(&self) -> Result<()> {
        let flow = self.question(YES_OR_NO).await?;
        let answers = self.labelled(COMMANDS, |label| matches!(label, "yes" | "no"))?;
        self.clips("Yes/no clips", &flow, answers).await?;
        let kinds = ["refused", "taken for a yes or a no"];
        let mut tally = self.tally(&kinds);
        for (clip, _) in self.labelled(COMMANDS, |label| !matches!(label, "yes" | "no"))? {
            let heard = self.hear(&flow, &clip).await?;
            tally.count(kinds[usize::from(heard.value.is_some())], &clip)?;
        }
        tally.report("Other words")
    }

    pub async fn digit_clips(&self) -> Result<()> {
        let options = "prompt: 'Which number would you like?', as: digits, length: 1";
        let flow = self.question(options).await?;
        let digits = |set| self.labelled(set, |label| label.parse::<u8>().is_ok());
        self.clips("Digit clips", &flow, digits(COMMANDS)?).await?;
        let title = "Free Spoken Digits";
        match self.recordings.folder.join(DIGITS).exists() {
            true => self.clips(title, &flow, digits(DIGITS)?).await,
            false => self.print(format_args!(
                "{title}: not measured, as there is no {DIGITS}"
            )),
        }
    }

    /// The set has words and no values, so the value wanted is what its transcript gives when typed.
    /// A transcript that gives none cannot be got right.
    pub async fn an4(&self, [title, label, options]: &An4Part) -> Result<()> {
        let flow = self.question(options).await?;
        let mut rows = self.labelled(AN4, |it| it == *label)?;
        for (clip, wanted) in &mut rows {
            *wanted = value(&self.call_and_say(&flow, &clip.text).await);
        }
        self.clips(title, &flow, rows).await
    }

    pub async fn spellings(&self) -> Result<()> {
        for part in &SPELLINGS {
            self.an4(part).await?;
        }
        Ok(())
    }

    pub async fn yes_no_text(&self) -> Result<()> {
        let flow = self.question(YES_OR_NO).await?;
        let mut tally = self.tally(&["right", "wrong"]);
        for row in self.first(self.rows("yes_no_text/manifest.tsv", &["text", "label"])?) {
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
