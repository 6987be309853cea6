//! Measures intent routing on six-way menus, with requests from CLINC150.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{Evaluator, Row};

const WAYS: usize = 6;

impl Evaluator {
    /// Every intent is in one menu. The menus are drawn by hash, and share out the out-of-scope requests.
    pub async fn menus(&self) -> anyhow::Result<()> {
        let read = |name: &str| self.rows(&format!("clinc150/{name}.tsv"), &["text", "label"]);
        let (examples, requests, out_of_scope) = (read("examples")?, read("test")?, read("oos")?);
        let (requests, out_of_scope) = (self.first(requests), self.first(out_of_scope));
        let mut labels: Vec<&String> = examples.iter().map(|row| &row["label"]).collect();
        labels.sort_by_cached_key(|label| Sha256::digest(label));
        labels.dedup();
        let menus = labels.len().div_ceil(WAYS);
        for (title, count) in [
            ("Menus with five examples", 5),
            ("Menus with only a question", 0),
        ] {
            let mut inside = self.tally(&["right", "asked which", "refused", "wrong"]);
            let mut outside = self.tally(&["refused", "asked which", "wrong"]);
            for (index, menu) in labels.chunks(WAYS).enumerate() {
                let flow = self.flow(&menu_flow(menu, &examples, count)).await?;
                let asked = requests.iter().filter(|row| menu.contains(&&row["label"]));
                let asked = Vec::from_iter(asked);
                let others = Vec::from_iter(out_of_scope.iter().skip(index).step_by(menus));
                for (tally, rows) in [(&mut inside, asked), (&mut outside, others)] {
                    for row in rows {
                        let (text, label) = (&row["text"], &row["label"]);
                        let mut record = self.call_and_say(&flow, text).await;
                        let end = record.path.pop().unwrap_or_default();
                        let kind = match end.strip_prefix("to ") {
                            Some(reached) if reached == label => "right",
                            Some(_) => "wrong",
                            None if end == "route" => "asked which",
                            None => "refused",
                        };
                        tally.count(kind, format_args!("\"{text}\" ({label}): {end}"))?;
                    }
                }
            }
            inside.report(title)?;
            outside.report("  out of scope")?;
        }
        Ok(())
    }
}

/// A flow that ends at the node `to LABEL`, with `count` examples of each intent.
fn menu_flow(labels: &[&String], examples: &[Row], count: usize) -> String {
    let mut nodes = json!({ "ask": { "collect": "words", "next": "route" } });
    nodes["refused"] = json!({ "hangup": {} });
    let mut edges = vec![json!({ "else": "refused" })];
    for label in labels {
        let own = examples.iter().filter(|row| row["label"] == **label);
        let own = Vec::from_iter(own.map(|row| &row["text"]).take(count));
        let question = format!("is it about {}?", label.replace('_', " "));
        let id = format!("to {label}");
        edges.push(json!({ "when": { "intent": question, "examples": own }, "next": id }));
        nodes[id] = json!({ "hangup": {} });
    }
    nodes["route"] = json!({ "branch": edges });
    json!({ "start": "ask", "nodes": nodes }).to_string()
}
