//! Word errors on sentences, beside those of the same model on its full context.

use crate::{Evaluator, Row};
use tipring_commands::read_wav;
use tipring_engines::JobOptions;
use tipring_language::{Language, Lexicon, RecognitionOptions, fold, speakable};

/// A pause inside a recording should not end the answer, since it is the words that are measured.
const FLOW: &str = "nodes: { ask: { collect: { into: x, retries: 0, end_silence: 2s }, next: end }, end: { hangup: {} } }";
const PROMPTS: usize = 40;

/// English numbers are spelled out, so that "2" and "two" are one word.
fn words(language: Language, text: &str) -> Vec<String> {
    let pieces = speakable::pieces_in(language, text, &Lexicon::default());
    let spoken = fold(&pieces.join(" ")).replace('\'', "");
    spoken
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

impl Evaluator<'_> {
    pub(crate) async fn sentences(&mut self) -> anyhow::Result<()> {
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
        self.word_errors("Sentences", Language::ENGLISH, &clips)
            .await
    }

    /// The same for each other language among the prompts.
    pub(crate) async fn languages(&mut self) -> anyhow::Result<()> {
        const SET: &str = "asterisk_prompts";
        let mut sets = std::collections::BTreeMap::<_, Vec<_>>::new();
        for row in self.rows(
            &format!("{SET}/manifest.tsv"),
            &["file", "transcript", "label"],
        )? {
            sets.entry(Language::new(&row["label"])?)
                .or_default()
                .push((SET, row));
        }
        sets.remove(&Language::ENGLISH);
        for (language, clips) in sets {
            let clips = &clips[..clips.len().min(PROMPTS)];
            self.word_errors(&format!("Sentences in `{language}`"), language, clips)
                .await?;
        }
        Ok(())
    }

    async fn word_errors(
        &mut self,
        title: &str,
        language: Language,
        clips: &[(&str, Row)],
    ) -> anyhow::Result<()> {
        let flow = self.flow(&format!("language: {language}\n{FLOW}")).await?;
        let words = |text: &str| words(language, text);
        let (mut all, mut errors) = (0, [0, 0]);
        for (set, row) in clips {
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
                .services
                .engines
                .hear(
                    JobOptions::BACKGROUND,
                    samples,
                    RecognitionOptions {
                        untrimmed: true,
                        ..RecognitionOptions::freely(language)
                    },
                )
                .await?;
            let wanted = words(&row["transcript"]);
            all += wanted.len();
            for (count, heard) in errors.iter_mut().zip([&on_call, &full.text]) {
                *count += strsim::generic_levenshtein(&wanted, &words(heard));
            }
            if self.show_misses && words(&on_call) != wanted {
                self.out.line(format_args!(
                    "    \"{}\" was heard as \"{on_call}\"",
                    row["transcript"]
                ))?;
            }
        }
        let [on_call, full] = errors.map(|count| 100.0 * count as f64 / all.max(1) as f64);
        Ok(self.out.line(format_args!(
            "{title} ({}): {on_call:.1} % word errors, and {full:.1} % on the full context",
            clips.len()
        ))?)
    }
}
