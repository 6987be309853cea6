//! Extracts the values of a flow's fields from a call's transcript.

use super::Services;
use tipring_engines::JobOptions;
use tipring_language::extract::{self, ModelSearch, SlotFinding};
use tipring_language::{IntentMatch, Slot, Transcript};

impl Services {
    /// A value for each field, or `None` where the call does not hold it.
    pub async fn extract(
        &self,
        options: JobOptions,
        fields: &[Slot],
        call: &Transcript,
    ) -> anyhow::Result<Vec<Option<String>>> {
        let (wanted, call) = (fields.to_vec(), call.clone());
        let findings =
            tokio::task::spawn_blocking(move || extract::findings(&wanted, &call)).await?;
        let mut values = Vec::with_capacity(fields.len());
        for (field, finding) in fields.iter().zip(findings) {
            values.push(match finding {
                SlotFinding::Value(value) => Some(value),
                SlotFinding::Absent => None,
                SlotFinding::Open(ModelSearch::Choice { words, intents }) => {
                    let engines = self.engines.in_language(field.expect.language);
                    match engines.judge(options, &words, &intents).await? {
                        IntentMatch::Match { index, .. } => {
                            field.expect.choices.get(index).cloned()
                        }
                        _ => None,
                    }
                }
            });
        }
        Ok(values)
    }
}
