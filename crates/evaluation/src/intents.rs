//! Six-way menus.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{Evaluator, Tally};

const WAYS: usize = 6;

impl Evaluator<'_> {
    /// Every intent is in one menu. The menus are drawn by hash, and share out the out-of-scope requests.
    pub(crate) async fn menus(&mut self) -> anyhow::Result<()> {
        let read = |name: &str| self.rows(&format!("clinc150/{name}.tsv"), &["text", "label"]);
        let (examples, requests, strays) = (read("examples")?, read("test")?, read("oos")?);
        let mut labels: Vec<&String> = examples.iter().map(|row| &row["label"]).collect();
        labels.sort_by_cached_key(|label| Sha256::digest(label));
        labels.dedup();
        let menus = labels.len().div_ceil(WAYS);
        for (title, count) in [
            ("Menus with five examples", 5),
            ("Menus with only a question", 0),
        ] {
            let (mut inside, mut outside) = (
                Tally::of(&["right", "asked which", "refused", "wrong"]),
                Tally::of(&["refused", "asked which", "wrong"]),
            );
            for (index, menu) in labels.chunks(WAYS).enumerate() {
                let mut nodes = json!({ "ask": { "collect": "words", "next": "route" }, "refused": { "hangup": {} } });
                let mut edges = vec![json!({ "else": "refused" })];
                for label in menu {
                    let own: Vec<_> = examples
                        .iter()
                        .filter(|row| row["label"] == **label)
                        .map(|row| &row["text"])
                        .take(count)
                        .collect();
                    let (question, id) = (
                        format!("is it about {}?", label.replace('_', " ")),
                        format!("to {label}"),
                    );
                    edges.push(
                        json!({ "when": { "intent": question, "examples": own }, "next": id }),
                    );
                    nodes[id] = json!({ "hangup": {} });
                }
                nodes["route"] = json!({ "branch": edges });
                let flow = self
                    .flow(&json!({ "start": "ask", "nodes": nodes }).to_string())
                    .await?;
                let asked = requests
                    .iter()
                    .filter(|row| menu.contains(&&row["label"]))
                    .map(|row| (row, true));
                for (row, in_scope) in asked.chain(
                    strays
                        .iter()
                        .skip(index)
                        .step_by(menus)
                        .map(|row| (row, false)),
                ) {
                    let mut call = self.call(&flow).await;
                    call.say(&row["text"]).await;
                    let end = call.hang_up().await.path.pop().unwrap_or_default();
                    let kind = match end.strip_prefix("to ") {
                        Some(label) if label == row["label"] => "right",
                        Some(_) => "wrong",
                        None if end == "route" => "asked which",
                        None => "refused",
                    };
                    let tally = if in_scope { &mut inside } else { &mut outside };
                    self.count(
                        tally,
                        kind,
                        format_args!("\"{}\" ({}): {end}", row["text"], row["label"]),
                    )?;
                }
            }
            self.report(title, &inside)?;
            self.report("  out of scope", &outside)?;
        }
        Ok(())
    }
}
