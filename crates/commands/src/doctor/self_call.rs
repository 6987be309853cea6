//! A timed call to a daemon of its own, on an emulated modem and with the site's models.

use anyhow::Context;
use tokio::task::block_in_place;

use super::Finding;
use tipring_call::Turn;
use tipring_demo::{DaemonProcess, ModemHarness};
use tipring_flow::ReplySource;
use tipring_line::emulator::{EmulatedModem, ModemOptions};
use tipring_signal::CallerId;
use tipring_store::Store;

/// Every answer leads on, since it is the time that is wanted.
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
/// The next larger model takes about three times as long.
const FAST_MS: i64 = SLOW_MS / 5;

pub(super) async fn run(site: &Store) -> anyhow::Result<Vec<Finding>> {
    let speech = tipring_demo::clear_speech(&CALLER, <[i16]>::to_vec).await?;
    block_in_place(|| {
        let (modem, folder) = (
            EmulatedModem::open(ModemOptions::default())?,
            tempfile::tempdir()?,
        );
        let store = Store::create(&folder.path().join("data"))?;
        for (key, value) in site
            .settings()?
            .iter()
            .filter(|(key, _)| key.starts_with("models."))
        {
            store.set_setting(key, Some(value))?;
        }
        store.set_setting("line.rings", Some(&1.into()))?;
        let line = [format!("modem:{}", modem.path().display())];
        let daemon =
            DaemonProcess::start_in::<&str>(folder, &std::env::current_exe()?, &line, FLOW, &[])?;
        let stage = ModemHarness { daemon, modem };
        stage.call(CallerId::default())?;
        let delays = speech
            .iter()
            .map(|samples| stage.say(samples).context("the call got no reply"));
        let delays_ms = delays.collect::<anyhow::Result<Vec<i64>>>()?;
        let call = stage.daemon.last_call()?;
        let has_words = |turn: &Turn| turn.heard.as_ref().is_some_and(|words| !words.is_empty());
        anyhow::ensure!(
            call.turns.iter().any(has_words),
            "no word of the call was recognised"
        );
        let is_generated = call
            .turns
            .iter()
            .any(|turn| turn.source == ReplySource::Generated);
        Ok(verdicts(
            delays_ms[0],
            delays_ms[1],
            delays_ms[2],
            is_generated,
        ))
    })
}

fn verdicts(yes_ms: i64, sentence_ms: i64, generated_ms: i64, is_generated: bool) -> Vec<Finding> {
    let heard = format!("a yes is answered in {yes_ms} ms, and a sentence in {sentence_ms} ms");
    let worded = match is_generated {
        true => format!("a generated reply begins in {generated_ms} ms"),
        false => format!("a generated reply gave way to its fixed text after {generated_ms} ms"),
    };
    vec![
        match sentence_ms {
            _ if sentence_ms <= FAST_MS => Finding::ok(
                "self-call",
                format!("{heard}; this box has room for a larger whisper (`models.whisper`)"),
            ),
            ..=SLOW_MS => Finding::ok("self-call", format!("{heard}; this whisper suits the box")),
            _ => Finding::warning(
                "self-call",
                heard,
                "use whisper tiny.en, or give flows `input: keys`",
            ),
        },
        match generated_ms {
            ..=SLOW_MS => Finding::ok(
                "self-call",
                format!("{worded}; this language model suits the box"),
            ),
            _ => Finding::warning(
                "self-call",
                worded,
                "use fixed lines (`routing: strict`), or a smaller model such as SmolLM2-135M (`models.llm`)",
            ),
        },
    ]
}
