//! Fields and a summary, from what a caller said.

use super::Office;
use tipring_engines::Ticket;
use tipring_language::extract::{self, Finding, Search};
use tipring_language::{Field, Transcript, Verdict};

impl Office {
    /// A value for each field, or `None` where the call does not hold it.
    pub async fn extract(
        &self,
        t: Ticket,
        fields: &[Field],
        call: &Transcript,
    ) -> anyhow::Result<Vec<Option<String>>> {
        let (wanted, call) = (fields.to_vec(), call.clone());
        let findings =
            tokio::task::spawn_blocking(move || extract::findings(&wanted, &call)).await?;
        let mut values = Vec::with_capacity(fields.len());
        for (field, finding) in fields.iter().zip(findings) {
            values.push(match finding {
                Finding::Value(value) => Some(value),
                Finding::Absent => None,
                Finding::Open(Search::Choice { words, intents }) => {
                    let engines = self.engines.in_language(field.expect.language);
                    match engines.judge(t, &words, &intents).await? {
                        Verdict::Match { index, .. } => field.expect.choices.get(index).cloned(),
                        _ => None,
                    }
                }
            });
        }
        Ok(values)
    }

    /// A few quotations from the caller, or `None` if they said nothing of note. It needs no engine.
    pub async fn summarise(&self, _: Ticket, call: &Transcript) -> anyhow::Result<Option<String>> {
        let call = call.clone();
        Ok(tokio::task::spawn_blocking(move || extract::summary(&call)).await?)
    }
}
