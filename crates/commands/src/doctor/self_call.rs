//! The doctor's latency check: a timed call to a daemon of its own, on an emulated modem and with the site's models.

use anyhow::Context;
use tokio::task::block_in_place;

use super::Report;
use tipring_call::Turn;
use tipring_demo::{DaemonProcess, ModemHarness};
use tipring_flow::ReplySource;
use tipring_line::emulator::{EmulatedModem, Firmware};
use tipring_signal::CallerId;
use tipring_store::Store;

/// Any answer goes to the next node, since only the latency is measured.
const FLOW: &str = r#"
name: self-call
start: ready
nodes:
  ready: { collect: { prompt: "Ready?", into: ready, as: yes_no, confirm: false, retries: 0, timeout: 20s }, next: ask, no_match: ask }
  ask: { collect: { prompt: "Go on.", into: reason, timeout: 20s }, next: route }
  route:
    branch:
      - when: { intent: "does the caller want an appointment?", examples: ["I want to book a visit"] }
        next: more
      - else: more
  more: { collect: { prompt: "Tell me more.", into: more, timeout: 20s }, next: reply }
  reply: { say: { generate: "Say in one short sentence what the caller needs.", otherwise: "Noted." }, next: more }
"#;
const CALLER: [&str; 3] = [
    "Yes, please.",
    "I would like to make an appointment.",
    "I need someone to look at my tooth.",
];
/// Past this a caller thinks that they were not heard.
const SLOW_MS: i64 = 1_500;

pub(super) async fn check(site: &Store, report: &mut Report<'_>) -> anyhow::Result<()> {
    const CHECK: &str = "self-call";
    let ([yes_ms, sentence_ms, generated_ms], is_generated) = match timed_call(site).await {
        Ok(measured) => measured,
        Err(error) => {
            return report.fault(CHECK, format!("{error:#}; try again when the box is idle"));
        }
    };
    let heard = format!("a yes is answered in {yes_ms} ms, and a sentence in {sentence_ms} ms");
    if sentence_ms > SLOW_MS {
        let remedy =
            "set `models.hearing` to `small` with the default whisper, or give flows `input: keys`";
        report.warning(CHECK, heard, remedy)?;
    } else {
        report.ok(CHECK, format!("{heard}; this hearing suits the box"))?;
    }
    let text = match is_generated {
        true => format!("a generated reply begins in {generated_ms} ms"),
        false => format!("a generated reply gave way to its fixed text after {generated_ms} ms"),
    };
    let remedy = "use fixed lines (`routing: strict`), or a smaller model such as SmolLM2-135M (`models.llm`)";
    match generated_ms {
        ..=SLOW_MS => report.ok(CHECK, format!("{text}; this language model suits the box")),
        _ => report.warning(CHECK, text, remedy),
    }
}

/// The delay of each reply, and whether the last was generated.
async fn timed_call(site: &Store) -> anyhow::Result<([i64; 3], bool)> {
    let speech = tipring_demo::clear_speech(&CALLER, <[i16]>::to_vec).await?;
    block_in_place(|| {
        let modem = EmulatedModem::open(Firmware::default())?;
        let folder = tempfile::tempdir()?;
        let store = Store::create(&folder.path().join("data"))?;
        for (key, value) in site.settings()? {
            if key.starts_with("models.") {
                store.set_setting(&key, Some(&value))?;
            }
        }
        store.set_setting("line.rings", Some(&1.into()))?;
        let line = [format!("modem:{}", modem.path().display())];
        let daemon =
            DaemonProcess::start_in::<&str>(folder, &std::env::current_exe()?, &line, FLOW, &[])?;
        let harness = ModemHarness { daemon, modem };
        harness.call(CallerId::default())?;
        let mut delays_ms = [0; 3];
        for (delay_ms, samples) in delays_ms.iter_mut().zip(&speech) {
            *delay_ms = harness.say(samples).context("the call got no reply")?;
        }
        let call = harness.daemon.last_call()?;
        let has_words = |turn: &Turn| turn.heard.as_ref().is_some_and(|words| !words.is_empty());
        anyhow::ensure!(
            call.turns.iter().any(has_words),
            "no word of the call was recognised"
        );
        let is_generated = |turn: &Turn| turn.source == ReplySource::Generated;
        Ok((delays_ms, call.turns.iter().any(is_generated)))
    })
}
