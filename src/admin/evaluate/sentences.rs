//! Word errors on sentences, beside those of the same model on its full context.

use super::Lab;
use crate::admin::sound::read_wav;
use crate::engines::Ticket;
use crate::language::{Lexicon, Listen, fold, speakable};

/// A pause inside a recording should not end the answer, since it is the words that are measured.
const FLOW: &str = "nodes: { ask: { collect: { into: x, retries: 0, end_silence: 2s }, next: end }, end: { hangup: {} } }";
const PROMPTS: usize = 40;

/// Numbers are spelled out, so that "2" and "two" are one word.
fn words(text: &str) -> Vec<String> {
    let spoken = fold(&speakable::pieces(text, &Lexicon::default()).join(" ")).replace('\'', "");
    spoken
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

impl Lab<'_> {
    pub(super) async fn sentences(&mut self) -> anyhow::Result<()> {
        let flow = self.flow(FLOW).await?;
        let read = |set: &'static str| {
            anyhow::Ok(
                self.rows(
                    &format!("{set}/manifest.tsv"),
                    &["file", "transcript", "label"],
                )?
                .into_iter()
                .map(move |row| (set, row)),
            )
        };
        let prompts = read("asterisk_prompts")?
            .filter(|(_, row)| row["label"] == "en")
            .take(PROMPTS);
        let clips: Vec<_> = read("harper_valley")?.chain(prompts).collect();
        let (mut all, mut errors) = (0, [0, 0]);
        for (set, row) in &clips {
            let samples = read_wav(&self.folder.join(set).join(&row["file"]))?;
            let mut call = self.call(&flow).await;
            call.play(&samples).await;
            let on_call = call
                .hang_up()
                .await
                .turns
                .into_iter()
                .find_map(|turn| turn.heard)
                .unwrap_or_default();
            let full = self
                .office
                .engines
                .hear(
                    Ticket::BACKGROUND,
                    samples,
                    Listen {
                        untrimmed: true,
                        ..Listen::default()
                    },
                )
                .await?;
            let wanted = words(&row["transcript"]);
            all += wanted.len();
            for (count, heard) in errors.iter_mut().zip([&on_call, &full.text]) {
                *count += strsim::generic_levenshtein(&wanted, &words(heard));
            }
            if self.show_misses && words(&on_call) != wanted {
                self.console.line(format_args!(
                    "    \"{}\" was heard as \"{on_call}\"",
                    row["transcript"]
                ))?;
            }
        }
        let [on_call, full] = errors.map(|count| 100.0 * count as f64 / all.max(1) as f64);
        Ok(self.console.line(format_args!(
            "Sentences ({}): {on_call:.1} % word errors, and {full:.1} % on the full context",
            clips.len()
        ))?)
    }
}
