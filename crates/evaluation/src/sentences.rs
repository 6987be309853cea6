//! Measures the word error rate on sentences, beside that of the same model on its full context.

use std::collections::BTreeMap;

use anyhow::Result;
use tipring_engines::JobOptions;
use tipring_language::{Language, Lexicon, RecognitionOptions, fold, speakable};

use crate::{Evaluator, Row};

/// A pause inside a recording should not end the answer, since it is the words that are measured.
const FLOW: &str = "nodes: { ask: { collect: { into: x, retries: 0, end_silence: 2s }, next: end }, end: { hangup: {} } }";
const PROMPTS: &str = "asterisk_prompts";
const MAX_PROMPTS: usize = 40;

/// English numbers are spelled out, so that "2" and "two" are one word.
fn words(language: Language, text: &str) -> Vec<String> {
    let pieces = speakable::pieces_in(language, text, &Lexicon::default());
    let spoken = fold(&pieces.join(" ")).replace('\'', "");
    let words = spoken.split(|c: char| !c.is_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_owned))
}

impl Evaluator {
    pub async fn sentences(&mut self) -> Result<()> {
        const CALLS: &str = "harper_valley";
        let mut clips = Vec::from_iter(self.manifest(CALLS)?.into_iter().map(|row| (CALLS, row)));
        let language = Language::ENGLISH;
        clips.extend(self.prompts()?.remove(&language).unwrap_or_default());
        self.word_errors("Sentences", language, &clips).await
    }

    /// The same for each other language among the prompts.
    pub async fn languages(&mut self) -> Result<()> {
        let mut prompts = self.prompts()?;
        prompts.remove(&Language::ENGLISH);
        for (language, clips) in prompts {
            let title = format!("Sentences in `{language}`");
            self.word_errors(&title, language, &clips).await?;
        }
        Ok(())
    }

    fn prompts(&self) -> Result<BTreeMap<Language, Vec<(&'static str, Row)>>> {
        let mut prompts = BTreeMap::<_, Vec<_>>::new();
        for row in self.manifest(PROMPTS)? {
            let clips = prompts.entry(Language::new(&row["label"])?).or_default();
            clips.extend((clips.len() < MAX_PROMPTS).then_some((PROMPTS, row)));
        }
        Ok(prompts)
    }

    async fn word_errors(
        &mut self,
        title: &str,
        language: Language,
        clips: &[(&str, Row)],
    ) -> Result<()> {
        let flow = self.flow(&format!("language: {language}\n{FLOW}")).await?;
        let words = |text: &str| words(language, text);
        let (mut all, mut errors) = (0, [0, 0]);
        for (set, row) in clips {
            let (samples, said) = (self.samples(set, row)?, &row["transcript"]);
            let mut call = self.call(&flow).await;
            call.play(&samples).await;
            let mut turns = call.hang_up().await.turns.into_iter();
            let on_call = turns.find_map(|turn| turn.heard).unwrap_or_default();
            let mut options = RecognitionOptions::freely(language);
            options.untrimmed = true;
            let (engines, job) = (&self.services.engines, JobOptions::BACKGROUND);
            let full = engines.hear(job, samples, options).await?;
            let wanted = words(said);
            all += wanted.len();
            for (count, heard) in errors.iter_mut().zip([&on_call, &full.text]) {
                *count += strsim::generic_levenshtein(&wanted, &words(heard));
            }
            if self.show_misses && words(&on_call) != wanted {
                let miss = format!("    \"{said}\" was heard as \"{on_call}\"");
                self.out.line(miss)?;
            }
        }
        let [on_call, full] = errors.map(|count| 100.0 * count as f64 / all.max(1) as f64);
        Ok(self.out.line(format_args!(
            "{title} ({}): {on_call:.1} % word errors, and {full:.1} % on the full context",
            clips.len()
        ))?)
    }
}
