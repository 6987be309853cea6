//! Typed answers: yes or no, digits, phone numbers and dates.

use std::sync::Arc;

use crate::{Evaluator, Row, Tally};
use tipring_call::CallRecord;
use tipring_commands::read_wav;
use tipring_flow::{Flow, text_of};

const KINDS: [&str; 4] = [
    "right at once",
    "right and read back",
    "asked again",
    "wrong and not asked again",
];

fn question(keys: &str) -> String {
    format!(
        "nodes: {{ ask: {{ collect: {{ into: x, retries: 0, {keys} }}, next: end }}, end: {{ hangup: {{}} }} }}"
    )
}

fn value(record: &CallRecord) -> Option<String> {
    record.vars.get("x").map(text_of)
}

impl Evaluator<'_> {
    /// The value first understood, whether it was read back, and the words heard.
    async fn hear(
        &self,
        flow: &Arc<Flow>,
        set: &str,
        row: &Row,
    ) -> anyhow::Result<(Option<String>, bool, String)> {
        let mut call = self.call(flow).await;
        call.play(&read_wav(&self.folder.join(set).join(&row["file"]))?)
            .await;
        let (read_back, words) = (
            !call.is_over(),
            call.record()
                .turns
                .get(1)
                .and_then(|turn| turn.heard.clone()),
        );
        call.say("yes").await;
        Ok((
            value(&call.hang_up().await),
            read_back,
            words.unwrap_or_default(),
        ))
    }

    async fn typed(&self, flow: &Arc<Flow>, text: &str) -> Option<String> {
        let mut call = self.call(flow).await;
        call.say(text).await;
        value(&call.hang_up().await)
    }

    /// `rows` holds each clip with the value that it should give.
    async fn clips(
        &mut self,
        title: &str,
        flow: &Arc<Flow>,
        set: &str,
        rows: Vec<(&Row, Option<String>)>,
    ) -> anyhow::Result<()> {
        let mut tally = Tally::of(&KINDS);
        for (row, wanted) in rows {
            let (got, read_back, words) = self.hear(flow, set, row).await?;
            let kind = match (got.is_some() && got == wanted, got.is_none() || read_back) {
                (true, false) => KINDS[0],
                (true, true) => KINDS[1],
                (false, true) => KINDS[2],
                (false, false) => KINDS[3],
            };
            self.count(
                &mut tally,
                kind,
                format_args!(
                    "{}: \"{}\" was heard as \"{words}\": {got:?}",
                    row["file"], row["transcript"]
                ),
            )?;
        }
        self.report(title, &tally)?;
        let right = tally.0[KINDS[0]] + tally.0[KINDS[1]];
        let share = 100.0 * right as f64 / tally.0.values().sum::<usize>().max(1) as f64;
        Ok(self
            .out
            .line(format_args!("  right at the first try: {share:.1} %"))?)
    }

    fn manifest(&self, set: &str) -> anyhow::Result<Vec<Row>> {
        self.rows(
            &format!("{set}/manifest.tsv"),
            &["file", "transcript", "label"],
        )
    }

    pub(crate) async fn yes_no_clips(&mut self) -> anyhow::Result<()> {
        let (flow, rows) = (
            self.flow(&question("as: yes_no")).await?,
            self.manifest("speech_commands")?,
        );
        let (answers, others): (Vec<_>, Vec<_>) = rows
            .iter()
            .partition(|row| ["yes", "no"].contains(&row["label"].as_str()));
        let answers = answers
            .into_iter()
            .map(|row| (row, Some(row["label"].clone())))
            .collect();
        self.clips("Yes/no clips", &flow, "speech_commands", answers)
            .await?;
        let mut tally = Tally::of(&["refused", "taken for a yes or a no"]);
        for row in others {
            let (got, ..) = self.hear(&flow, "speech_commands", row).await?;
            self.count(
                &mut tally,
                if got.is_none() {
                    "refused"
                } else {
                    "taken for a yes or a no"
                },
                &row["file"],
            )?;
        }
        self.report("Other words", &tally)
    }

    pub(crate) async fn digit_clips(&mut self) -> anyhow::Result<()> {
        let (flow, rows) = (
            self.flow(&question("as: digits, length: 1")).await?,
            self.manifest("speech_commands")?,
        );
        let digits = rows
            .iter()
            .filter(|row| row["label"].parse::<u8>().is_ok())
            .map(|row| (row, Some(row["label"].clone())));
        self.clips("Digit clips", &flow, "speech_commands", digits.collect())
            .await
    }

    pub(crate) async fn phones(&mut self) -> anyhow::Result<()> {
        self.an4("Phone numbers", "phone_number", "as: phone").await
    }

    pub(crate) async fn dates(&mut self) -> anyhow::Result<()> {
        self.an4("Dates", "date", "as: date, prefer: past").await
    }

    pub(crate) async fn codes(&mut self) -> anyhow::Result<()> {
        self.an4("ZIP codes, of no set length", "zip_code", "as: digits")
            .await
    }

    pub(crate) async fn spellings(&mut self) -> anyhow::Result<()> {
        self.an4("Spelled surnames", "spelled_last_name", "as: spelling")
            .await
    }

    /// The set has words and no values, so the value wanted is what its transcript gives when typed.
    /// A transcript that gives none cannot be got right.
    async fn an4(&mut self, title: &str, label: &str, keys: &str) -> anyhow::Result<()> {
        let (flow, rows, mut wanted) = (
            self.flow(&question(keys)).await?,
            self.manifest("an4")?,
            Vec::new(),
        );
        for row in rows.iter().filter(|row| row["label"] == label) {
            wanted.push((row, self.typed(&flow, &row["transcript"]).await));
        }
        self.clips(title, &flow, "an4", wanted).await
    }

    pub(crate) async fn yes_no_text(&mut self) -> anyhow::Result<()> {
        let (flow, mut tally) = (
            self.flow(&question("as: yes_no")).await?,
            Tally::of(&["right", "wrong"]),
        );
        for row in self.rows("yes_no_text/manifest.tsv", &["text", "label"])? {
            let got = self
                .typed(&flow, &row["text"])
                .await
                .unwrap_or_else(|| "maybe".to_owned());
            self.count(
                &mut tally,
                if got == row["label"] {
                    "right"
                } else {
                    "wrong"
                },
                format_args!("\"{}\": {got}", row["text"]),
            )?;
        }
        self.report("Yes, no or neither, typed", &tally)
    }
}
