//! Measures the transcripts of voicemails of several sentences.

use anyhow::Result;
use tipring_language::Language;

use crate::recordings::{CALLS, PROMPTS};
use crate::words::{Fate, fates};
use crate::{Clip, Evaluator, WordErrors};

const FLOW: &str = "nodes: { take: { message: 'Please speak after the tone.', next: end, failed: end }, end: { hangup: {} } }";
const SENTENCES: usize = 4;
const KINDS: [&str; 3] = ["there", "missing and marked", "missing with no mark"];

impl Evaluator {
    pub async fn messages(&self) -> Result<()> {
        let flow = self.flow(FLOW).await?;
        for (title, set) in [("real calls", CALLS), ("English prompts", PROMPTS)] {
            let speakers = self.recordings.sentences(set)?;
            let messages = self.first(speakers.iter().flat_map(|it| it.chunks_exact(SENTENCES)));
            let (mut tally, mut errors) = (self.tally(&KINDS), WordErrors::default());
            for sentences in &messages {
                let clip = Clip::join(sentences, 400..901);
                let mut caller = self.caller(&flow, &self.line, &clip).await;
                caller.answer(&clip).await?;
                let call_id = caller.call.id().to_owned();
                caller.hang_up().await;
                let latest = self.services.store.messages_to_do(1)?.pop();
                let message = latest.filter(|message| message.call == call_id);
                let transcript = message.map(|it| it.transcript).unwrap_or_default();
                self.compare(&mut errors, Language::ENGLISH, &clip, &transcript)?;
                let said = Vec::from_iter(sentences.iter().map(|clip| clip.text.as_str()));
                for (sentence, fate) in sentences.iter().zip(fates(&said, &transcript)) {
                    let kind = match fate {
                        Fate::Kept => KINDS[0],
                        Fate::Marked => KINDS[1],
                        Fate::Lost => KINDS[2],
                    };
                    tally.count(kind, sentence)?;
                }
            }
            self.print(format_args!(
                "Messages, {title} ({}): {errors}",
                messages.len()
            ))?;
            tally.report("  sentences")?;
        }
        Ok(())
    }
}
