//! Measures whether the caller is told from a television or music behind them, and at what cost to
//! quiet callers and to those who speak over a prompt.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use tipring_call::Turn;
use tipring_commands::read_wav;
use tipring_flow::Flow;
use tipring_language::Language;
use tipring_signal::RATE_HZ;

use crate::caller::{heard, ms};
use crate::recordings::{CALLS, PROMPTS};
use crate::words::words;
use crate::{Clip, Evaluator, Line, NOISE_DBM0, SPEECH_DBM0, WordErrors};

const FLOW: &str = include_str!("../../../evaluation/speech/questions.yaml");
const UNDER_CALLER_DB: [f32; 3] = [15.0, 20.0, 28.0];
const QUIET_CALLER_DBM0: f32 = -38.0;
/// How long the caller thinks before each of a call's answers.
const WAITS_MS: [u64; 4] = [700, 1_500, 1_000, 2_000];
/// The real calls are few, so each sentence is said in this many calls, against other sound.
const ROUNDS: usize = 2;
const BARGE_IN_AT_MS: u64 = 1_500;
/// One word too many is more often a word that was heard as two.
const ADDED_WORDS: usize = 2;

const TELEVISION_CLIPS: usize = 40;
const MUSIC_FOLDER: &str = "/usr/share/asterisk/moh";
/// The part of each piece that is played, which is past its fading in.
const MUSIC_SAMPLES: Range<usize> = 20 * RATE_HZ as usize..32 * RATE_HZ as usize;

const PROMPT_KINDS: [&str; 3] = ["played whole", "cut or paused", "never begun"];

/// What one call of several answers showed.
struct Conversation {
    /// What became of the prompt before each answer.
    prompts: Vec<&'static str>,
    /// For each answer, what was logged from its start until the next one's.
    logged: Vec<Vec<Turn>>,
}

impl Evaluator {
    pub async fn room(&self) -> Result<()> {
        let flow = self.flow(FLOW).await?;
        let sentences = self.recordings.sentences(CALLS)?;
        let calls = self.calls_of(&sentences);
        for (name, sound) in [
            ("Television", Some(self.television()?)),
            ("Music", music()?),
        ] {
            let Some(sound) = sound else {
                self.print("Music: not measured, as asterisk-moh-opsound-wav is not installed")?;
                continue;
            };
            for under_db in UNDER_CALLER_DB {
                let line = self.line.clone().with_room(&sound, under_db)?;
                let title = format!("{name} {under_db} dB under the caller");
                self.against_room(&title, &flow, &line, &calls).await?;
            }
        }
        self.quiet_caller(&flow, &calls).await?;
        self.barge_ins(&flow, self.first(sentences.concat())).await
    }

    /// The answers of each call, which are all one speaker's.
    fn calls_of(&self, speakers: &[Vec<Clip>]) -> Vec<Vec<Clip>> {
        let (mut calls, mut rows_left) = (Vec::new(), self.max_rows);
        for round in 0..ROUNDS {
            for mut clips in speakers.iter().cloned() {
                let shift = round % clips.len();
                clips.rotate_left(shift);
                clips.truncate(rows_left);
                rows_left -= clips.len();
                calls.extend(clips.chunks(WAITS_MS.len()).map(<[Clip]>::to_vec));
            }
        }
        calls
    }

    /// The prompts, in English if there are any, with hardly a pause.
    fn television(&self) -> Result<Vec<i16>> {
        let mut rows = self.recordings.rows(PROMPTS)?;
        ensure!(!rows.is_empty(), "the television needs clips in {PROMPTS}");
        rows.sort_by_key(|row| row["label"] != "en");
        let clips =
            (rows.iter().take(TELEVISION_CLIPS)).map(|row| self.recordings.clip(PROMPTS, row));
        Ok(Clip::without_a_stop(&clips.collect::<Result<Vec<_>>>()?).samples)
    }

    async fn converse(
        &self,
        flow: &Arc<Flow>,
        line: &Line,
        answers: &[Clip],
    ) -> Result<Conversation> {
        let mut caller = self.caller(flow, line, &answers[0]).await;
        let (mut prompts, mut starts_ms, mut speech_end) = (Vec::new(), Vec::new(), 0);
        for (clip, wait_ms) in answers.iter().zip(WAITS_MS) {
            caller.await_quiet(wait_ms).await;
            let cuts = Vec::from_iter(caller.sounds_from(speech_end).map(|sound| sound.was_cut));
            prompts.push(match cuts.contains(&true) {
                true => PROMPT_KINDS[1],
                false if cuts.is_empty() => PROMPT_KINDS[2],
                false => PROMPT_KINDS[0],
            });
            let speech = caller.take_turn(clip).await?;
            starts_ms.push(ms(speech.start));
            speech_end = speech.end;
        }
        let mut logged = vec![Vec::new(); answers.len()];
        for turn in caller.hang_up().await.turns {
            let answer = starts_ms.iter().rposition(|&start| start < turn.at_ms);
            logged[answer.unwrap_or(0)].push(turn);
        }
        Ok(Conversation { prompts, logged })
    }

    async fn against_room(
        &self,
        title: &str,
        flow: &Arc<Flow>,
        line: &Line,
        calls: &[Vec<Clip>],
    ) -> Result<()> {
        let kinds = ["with only the caller's words", "with the room's words"];
        let (mut prompts, mut turns) = (self.tally(&PROMPT_KINDS), self.tally(&kinds));
        let mut errors = WordErrors::default();
        for answers in calls {
            let call = self.converse(flow, line, answers).await?;
            for ((clip, prompt), logged) in answers.iter().zip(call.prompts).zip(&call.logged) {
                prompts.count(prompt, format_args!("the prompt before {clip}"))?;
                let detail = format!("{clip} was heard as \"{}\"", heard(logged));
                turns.count(kinds[usize::from(has_other_words(clip, logged))], detail)?;
            }
            // A turn that is held open is logged with the next, so the call is compared as a whole.
            let said = Vec::from_iter(answers.iter().map(|clip| clip.text.as_str())).join(" ");
            errors.add(
                Language::ENGLISH,
                &said,
                &heard(call.logged.iter().flatten()),
            );
        }
        self.print(format_args!("{title}: {errors}"))?;
        prompts.report("  prompts")?;
        turns.report("  turns")
    }

    async fn quiet_caller(&self, flow: &Arc<Flow>, calls: &[Vec<Clip>]) -> Result<()> {
        let line = Line::new(QUIET_CALLER_DBM0, NOISE_DBM0);
        let kinds = ["heard", "not heard"];
        let (mut tally, mut errors) = (self.tally(&kinds), WordErrors::default());
        for answers in calls {
            let call = self.converse(flow, &line, answers).await?;
            for (clip, logged) in answers.iter().zip(&call.logged) {
                let heard = heard(logged);
                tally.count(kinds[usize::from(heard.trim().is_empty())], clip)?;
                self.compare(&mut errors, Language::ENGLISH, clip, &heard)?;
            }
        }
        tally.report(&format!("Quiet caller, at {QUIET_CALLER_DBM0} dBm0"))?;
        self.print(format_args!("  {errors}"))
    }

    async fn barge_ins(&self, flow: &Arc<Flow>, clips: Vec<Clip>) -> Result<()> {
        let line = Line::new(SPEECH_DBM0, NOISE_DBM0);
        let kinds = ["stopped the prompt", "did not"];
        let (mut tally, mut delays_ms) = (self.tally(&kinds), Vec::new());
        for clip in clips {
            let mut caller = self.caller(flow, &line, &clip).await;
            caller.call.pass_time(BARGE_IN_AT_MS).await;
            let speech = caller.say(&clip).await?;
            let greeting = caller.sounds_from(0).next();
            let stop = greeting.filter(|it| it.was_cut && it.to_sample <= speech.end);
            tally.count(kinds[usize::from(stop.is_none())], &clip)?;
            delays_ms.extend(stop.map(|it| ms(it.to_sample.saturating_sub(speech.start)) as f64));
            caller.hang_up().await;
        }
        tally.report("Barge-ins")?;
        self.print_times("until it stopped", delays_ms)
    }
}

/// Whether more words were logged than the caller said, or a whole turn with none of theirs.
fn has_other_words(clip: &Clip, logged: &[Turn]) -> bool {
    let said = words(Language::ENGLISH, &clip.text);
    let heard = logged.iter().filter_map(|turn| turn.heard.as_deref());
    let turns = Vec::from_iter(heard.map(|text| words(Language::ENGLISH, text)));
    let is_foreign =
        |turn: &Vec<String>| !turn.is_empty() && !turn.iter().any(|it| said.contains(it));
    turns.concat().len() >= said.len() + ADDED_WORDS || turns.iter().any(is_foreign)
}

/// A part of each piece of Debian's music on hold, if that is installed.
fn music() -> Result<Option<Vec<i16>>> {
    let entries = fs::read_dir(MUSIC_FOLDER).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == "wav"));
    files.sort();
    let mut sound = Vec::new();
    for file in files {
        if let Some(part) = read_wav(&file)?.get(MUSIC_SAMPLES) {
            sound.extend(Clip::new(&file.to_string_lossy(), "", part)?.samples);
        }
    }
    Ok(Some(sound).filter(|sound| !sound.is_empty()))
}
