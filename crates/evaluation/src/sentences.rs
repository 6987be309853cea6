//! Measures the word error rate on sentences.

use std::collections::BTreeMap;

use anyhow::Result;
use tipring_language::Language;

use crate::caller::heard;
use crate::recordings::{CALLS, PROMPTS};
use crate::{Clip, Evaluator, Row, WordErrors};

/// It asks again and again, so that words after a pause are heard too.
const FLOW: &str = "nodes: { ask: { collect: { prompt: 'Go ahead, please.', into: x, retries: 0 }, next: ask, no_match: ask, no_input: ask } }";

impl Evaluator {
    pub async fn sentences(&self) -> Result<()> {
        let (english, calls) = (Language::ENGLISH, self.recordings.rows(CALLS)?);
        self.word_errors("Sentences, real calls", english, CALLS, calls)
            .await?;
        let prompts = self.prompts()?.remove(&english).unwrap_or_default();
        self.word_errors("Sentences, English prompts", english, PROMPTS, prompts)
            .await
    }

    /// The same for each other language among the prompts.
    pub async fn languages(&self) -> Result<()> {
        let mut prompts = self.prompts()?;
        prompts.remove(&Language::ENGLISH);
        for (language, rows) in prompts {
            let title = format!("Sentences in `{language}`");
            self.word_errors(&title, language, PROMPTS, rows).await?;
        }
        Ok(())
    }

    fn prompts(&self) -> Result<BTreeMap<Language, Vec<Row>>> {
        let mut prompts = BTreeMap::<_, Vec<_>>::new();
        for row in self.recordings.rows(PROMPTS)? {
            let language = Language::new(&row["label"])?;
            prompts.entry(language).or_default().push(row);
        }
        Ok(prompts)
    }

    async fn word_errors(
        &self,
        title: &str,
        language: Language,
        set: &str,
        rows: Vec<Row>,
    ) -> Result<()> {
        let flow = self.flow(&format!("language: {language}\n{FLOW}")).await?;
        let (rows, mut errors) = (self.first(rows), WordErrors::default());
        for row in &rows {
            let clip = self.recordings.clip(set, row)?;
            let mut caller = self.caller(&flow, &self.line, &clip).await;
            caller.answer(&clip).await?;
            let heard = heard(&caller.hang_up().await.turns);
            self.compare(&mut errors, language, &clip, &heard)?;
        }
        self.print(format_args!("{title} ({}): {errors}", rows.len()))
    }

    /// Adds a clip's word errors, and shows it as a miss if it has any.
    pub fn compare(
        &self,
        errors: &mut WordErrors,
        language: Language,
        clip: &Clip,
        heard: &str,
    ) -> Result<()> {
        if errors.add(language, &clip.text, heard) > 0 && self.show_misses {
            self.print(format_args!("    {clip} was heard as \"{heard}\""))?;
        }
        Ok(())
    }
}
