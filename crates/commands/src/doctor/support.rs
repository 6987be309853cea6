//! The doctor's support bundle: what a remote helper needs to see.
//! Each field is chosen or masked, so that nothing private comes along.

use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Context;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::Finding;
use tipring_call::CallRecord;
use tipring_flow::{MASK, yaml};
use tipring_store::{Store, write_atomically};

const RECENT_CALLS: u32 = 200;
/// The parts of a flow that may hold callers' words (`examples`, from Unanswered) or a key that was typed in.
const PRIVATE: [&str; 8] = [
    "examples", "vars", "with", "headers", "query", "json", "form", "body",
];

/// Without phone numbers, mail addresses, or more of a web address than its host.
fn masked_text(text: &str) -> String {
    static PATTERNS: LazyLock<[(Regex, String); 4]> = LazyLock::new(|| {
        [
            (r"(https?://)[^/\s]*@", "$1".to_owned()),
            (r"(https?://[^/?\s]+)[/?]\S+", format!("$1/{MASK}")),
            (r"[\w.+-]+@[\w-]+(\.[\w-]+)+", MASK.to_owned()),
            // A date or a network address is matched first, and stays.
            (
                r"(\b\d{4}-\d\d-\d\d\b|\b\d{1,3}(?:\.\d{1,3}){3}\b)|\+?\(?\d(?:[-. ()]{0,2}\d){6,}",
                MASK.to_owned(),
            ),
        ]
        .map(|(pattern, with)| (Regex::new(pattern).expect("a valid pattern"), with))
    });
    let [addresses @ .., (number, mask)] = &*PATTERNS;
    let mut text = text.to_owned();
    for (pattern, with) in addresses {
        text = pattern.replace_all(&text, with).into_owned();
    }
    let unless_kept =
        |found: &regex::Captures| found.get(1).map_or(&**mask, |it| it.as_str()).to_owned();
    number.replace_all(&text, unless_kept).into_owned()
}

fn masked(value: Value, is_private: bool) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(|it| masked(it, is_private)).collect(),
        Value::Object(fields) => {
            let field = |(name, value): (String, Value)| {
                let is_private = is_private || PRIVATE.contains(&name.as_str());
                (name, masked(value, is_private))
            };
            fields.into_iter().map(field).collect()
        }
        Value::String(_) | Value::Number(_) if is_private => MASK.into(),
        Value::String(text) => masked_text(&text).into(),
        Value::Number(number) if masked_text(&number.to_string()).contains(MASK) => MASK.into(),
        other => other,
    }
}

/// Its comments are left out too.
fn masked_flow(source: &str) -> Option<String> {
    serde_saphyr::to_string(&masked(yaml::from_str(source).ok()?, false)).ok()
}

pub(super) fn write(file: &Path, store: &Store, findings: &[Finding]) -> anyhow::Result<()> {
    let (mut flows, mut calls) = (Map::new(), Vec::new());
    for flow in store.flows()? {
        let source = masked_flow(&store.flow_source(&flow)?);
        flows.insert(flow.name, source.into());
    }
    for call in store.calls_after(store.serial_before_last(RECENT_CALLS)?)? {
        let record: CallRecord = serde_json::from_str(&call.record)?;
        let turn = |turn: &tipring_call::Turn| json!({ "latency_ms": turn.latency_ms, "stages": turn.stages, "source": turn.source, "cut_offs": turn.cut_offs });
        calls.push(json!({
            "line": call.head.line, "flow": call.head.flow, "outcome": record.outcome, "duration_ms": record.duration_ms,
            "faults": record.faults.len(), "turns": Vec::from_iter(record.turns.iter().map(turn)),
        }));
    }
    let routes = store.routes()?.into_iter().map(|it| (it.line, it.flow));
    let bundle = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "architecture": std::env::consts::ARCH,
        "cores": std::thread::available_parallelism().map_or(1, usize::from),
        "findings": masked(json!(findings), false),
        "settings": masked(Map::from_iter(store.settings()?).into(), false),
        "lines": store.lines()?,
        "routes": Value::from_iter(routes),
        "flows": flows,
        "calls": calls,
    });
    write_atomically(file, |draft| writeln!(draft, "{bundle:#}"))
        .with_context(|| format!("cannot write {}", file.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flow_keeps_its_shape_and_loses_what_is_private() {
        let source = "# For Mrs Okapi
vars: { key: tapir }
nodes:
  sort:
    branch:
      - { when: { intent: a bill, examples: [my rash is back] }, next: post }
      - { when: { var: caller.number, equals: 2025550177 }, next: ring }
  ring: { transfer: { to: '+1 (202) 555-0188' } }
  mail: { email: { to: ann@example.com, text: Closed on 2027-12-25. } }
  post: { request: { url: 'https://me:ibex@10.20.30.40/hooks/lemur?k=yak', headers: { x-key: quagga } } }
";
        let text = masked_flow(source).unwrap();
        for private in "Okapi tapir rash 0177 0188 ann@ ibex lemur yak quagga".split(' ') {
            assert!(!text.contains(private), "{private} is in {text}");
        }
        for kept in [
            "a bill",
            "next: post",
            "x-key",
            "https://10.20.30.40/",
            "2027-12-25",
        ] {
            assert!(text.contains(kept), "{kept} is not in {text}");
        }
    }
}
