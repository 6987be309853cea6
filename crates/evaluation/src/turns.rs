//! Measures when a spoken request is answered: how soon after its end, and how often before it.

use anyhow::Result;
use tipring_flow::text_of;
use tipring_language::Language;

use crate::caller::{heard, ms};
use crate::recordings::{CALLS, PROMPTS};
use crate::words::{Fate, fates};
use crate::{Clip, Evaluator, Speakers, WordErrors, median_and_p95};

const FLOW: &str = include_str!("../../../evaluation/speech/requests.yaml");
/// On each line an introduction, a tab and a request.
const OPENINGS: &str = include_str!("../../../evaluation/speech/openings.tsv");
/// Written without sight of the code, and never tuned on.
const HELD_OUT_OPENINGS: &str = include_str!("../../../evaluation/speech/openings-held-out.tsv");
/// As the latency benchmark has it.
const MISS_MS: u64 = 8_000;

/// The real calls have no labels for these, so they are found by their words and their length.
const INTRODUCING: [&str; 2] = ["my name is", "this is"];
const MAX_INTRODUCTION_WORDS: usize = 8;
const MIN_REQUEST_WORDS: usize = 5;
const REQUESTS_PER_INTRODUCTION: usize = 5;

impl Evaluator {
    pub async fn turns(&self) -> Result<()> {
        let flow = self.flow(FLOW).await?;
        for (title, set) in [("real calls", CALLS), ("English prompts", PROMPTS)] {
            let kinds = ["answered after the end", "cut off", "not answered"];
            let (mut tally, mut errors) = (self.tally(&kinds), WordErrors::default());
            let mut pauses_ms = Vec::new();
            for clip in self.first(self.recordings.sentences(set)?.concat()) {
                let mut caller = self.caller(&flow, &self.line, &clip).await;
                let speech = caller.answer(&clip).await?;
                let reply = caller.sounds_from(speech.start).next();
                let pause_ms = reply.map(|it| ms(it.from_sample) as f64 - ms(speech.end) as f64);
                let kind = match pause_ms {
                    Some(pause_ms) if pause_ms < 0.0 => kinds[1],
                    Some(pause_ms) if pause_ms < MISS_MS as f64 => {
                        pauses_ms.push(pause_ms);
                        kinds[0]
                    }
                    _ => kinds[2],
                };
                let heard = heard(&caller.hang_up().await.turns);
                errors.add(Language::ENGLISH, &clip.text, &heard);
                let when = pause_ms.map_or(String::new(), |ms| format!(", at {ms} ms"));
                tally.count(kind, format!("{clip} was heard as \"{heard}\"{when}"))?;
            }
            tally.report(&format!("Turns, {title}"))?;
            self.print_times("pause before the reply", pauses_ms)?;
            self.print(format_args!("  {errors}"))?;
        }
        Ok(())
    }

    pub fn print_times(&self, label: &str, times_ms: Vec<f64>) -> Result<()> {
        match median_and_p95(times_ms) {
            Some([median, p95]) => self.print(format_args!(
                "  {label}: median {median:.0} ms, 95th percentile {p95:.0} ms"
            )),
            None => Ok(()),
        }
    }

    pub async fn openings(&self) -> Result<()> {
        let recorded = self.recordings.sentences(CALLS)?;
        let recorded = self.first(recorded.iter().flat_map(|clips| pair_up(clips)));
        self.opening_pairs("Openings, real calls", recorded).await?;
        let mut written = Vec::new();
        let files = match self.recordings.speakers {
            Speakers::All => [OPENINGS, HELD_OUT_OPENINGS],
            Speakers::Tuning => [OPENINGS, ""],
            Speakers::HeldOut => ["", HELD_OUT_OPENINGS],
        };
        let lines = files.into_iter().flat_map(str::lines);
        let lines = lines.filter_map(|line| line.split_once('\t'));
        for (number, (introduction, request)) in (1..).zip(self.first(lines)) {
            let spoken = async |name: String, text| {
                Clip::new(&name, text, &self.services.synthesise(text).await?)
            };
            written.push([
                spoken(format!("introduction {number}"), introduction).await?,
                spoken(format!("request {number}"), request).await?,
            ]);
        }
        self.opening_pairs("Openings, in tipring's voice", written)
            .await
    }

    async fn opening_pairs(&self, title: &str, pairs: Vec<[Clip; 2]>) -> Result<()> {
        let flow = self.flow(FLOW).await?;
        let timings = ["waited for", "answered before the request"];
        let contents = ["in the same answer", "not in the same answer"];
        let (mut timing, mut content) = (self.tally(&timings), self.tally(&contents));
        for pair in pairs {
            let (clip, [introduction, request]) = (Clip::join(&pair, 500..801), &pair);
            let mut caller = self.caller(&flow, &self.line, &clip).await;
            let speech = caller.answer(&clip).await?;
            let request_start = speech.end - request.speech.len() as u64;
            let is_early =
                (caller.sounds_from(speech.start)).any(|it| it.from_sample < request_start);
            let record = caller.hang_up().await;
            let reason = record.vars.get("reason").map(text_of).unwrap_or_default();
            let is_lost = fates(&[&introduction.text, &request.text], &reason)[1] != Fate::Kept;
            let detail = format!("{clip} gave the answer \"{reason}\"");
            timing.count(timings[usize::from(is_early)], &detail)?;
            content.count(contents[usize::from(is_lost)], &detail)?;
        }
        timing.report(title)?;
        content.report("  the request's words")
    }
}

/// Each of one speaker's introductions, before each of their first few longer sentences.
fn pair_up(clips: &[Clip]) -> Vec<[Clip; 2]> {
    let length = |clip: &Clip| clip.text.split_whitespace().count();
    let introduces = |clip: &&Clip| {
        let text = clip.text.to_lowercase();
        INTRODUCING.iter().any(|words| text.contains(words))
    };
    let (mut introductions, mut requests): (Vec<_>, Vec<_>) = clips.iter().partition(introduces);
    introductions.retain(|clip| length(clip) <= MAX_INTRODUCTION_WORDS);
    requests.retain(|clip| length(clip) >= MIN_REQUEST_WORDS);
    requests.truncate(REQUESTS_PER_INTRODUCTION);
    let pairs = introductions.iter().flat_map(|&introduction| {
        (requests.iter()).map(move |&request| [introduction.clone(), request.clone()])
    });
    pairs.collect()
}
