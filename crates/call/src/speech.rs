//! One prompt on its way to being spoken: generated and checked if need be, synthesised, and played piece by piece.

use std::sync::Arc;

use super::io::{CallJob, JobOutput};
use tipring_flow::{Clip, ReplySource, SpokenText, Wording};
use tipring_language::{Brief, Clause, Lexicon, Voice, speakable};

/// How often a prompt that must be heard is restarted before it stops allowing barge-in.
const MAX_RESTARTS: u32 = 2;

pub(super) struct Speech {
    pub interruptible: bool,
    pub until_heard: bool,
    pub source: ReplySource,
    voice: Voice,
    pieces: Vec<Piece>,
    /// The pieces before this one have been played.
    next: usize,
    restarts: u32,
    generation: Option<Generation>,
    /// A recording that is still to be fetched, and the words to say if it cannot be.
    clip: Option<(Clip, String)>,
}

struct Piece {
    words: String,
    audio: Option<Arc<[i16]>>,
    /// What the log gains when this piece is first played.
    log_text: Option<LogText>,
}

/// Words for the log.
pub(super) struct LogText {
    pub text: String,
    pub source: ReplySource,
    pub new_line: bool,
}

impl LogText {
    fn on_new_line(text: String, source: ReplySource) -> LogText {
        LogText {
            text,
            source,
            new_line: true,
        }
    }
}

/// A generated prompt that is not finished.
struct Generation {
    brief: Box<Brief>,
    said: String,
    otherwise: String,
}

pub(super) enum NextPiece {
    Play(Arc<[i16]>, Option<LogText>),
    Wait,
    Finished,
}

impl Speech {
    pub fn new(prompt: &SpokenText, lexicon: &Lexicon) -> Speech {
        let source = prompt.source;
        let mut speech = Speech {
            interruptible: prompt.interruptible,
            until_heard: prompt.until_heard,
            source,
            voice: prompt.voice.clone(),
            pieces: Vec::new(),
            next: 0,
            restarts: 0,
            generation: None,
            clip: None,
        };
        match prompt.wording.clone() {
            Wording::Fixed(text) if let Some(clip) = &prompt.clip => {
                speech.clip = Some((clip.clone(), text))
            }
            Wording::Fixed(text) => speech.add(LogText::on_new_line(text, source), lexicon),
            Wording::Generated { brief, otherwise } => {
                speech.generation = Some(Generation {
                    brief,
                    said: String::new(),
                    otherwise,
                })
            }
        }
        speech
    }

    fn add(&mut self, log_text: LogText, lexicon: &Lexicon) {
        let pieces = speakable::pieces_in(self.voice.language, &log_text.text, lexicon);
        let mut log_text = Some(log_text);
        self.pieces.extend(pieces.into_iter().map(|words| Piece {
            words,
            audio: None,
            log_text: log_text.take(),
        }));
    }

    /// The next job. A clause is synthesised before the next is generated, to be heard sooner.
    pub fn job(&self) -> Option<CallJob> {
        if let Some((clip, _)) = &self.clip {
            return Some(CallJob::FetchClip(clip.clone(), self.voice.clone()));
        }
        match (
            self.pieces.iter().find(|piece| piece.audio.is_none()),
            &self.generation,
        ) {
            (Some(piece), _) => Some(CallJob::Speak(piece.words.clone(), self.voice.clone())),
            (None, Some(generation)) => Some(CallJob::Generate {
                prompt: generation.brief.prompt(),
                said: generation.said.clone(),
            }),
            (None, None) => None,
        }
    }

    /// Takes the result of [`Speech::job`]. An error is only for the log, as the fallback is already in place.
    pub fn done(
        &mut self,
        result: Result<JobOutput, String>,
        lexicon: &Lexicon,
    ) -> Result<(), String> {
        if let Some((clip, text)) = self.clip.take() {
            let log_text = |text| LogText::on_new_line(text, ReplySource::Fixed);
            match &result {
                Ok(JobOutput::Speech(audio)) => self.pieces.push(Piece {
                    words: String::new(),
                    audio: Some(audio.clone()),
                    log_text: Some(log_text(clip.to_string())),
                }),
                _ => self.add(log_text(text), lexicon),
            }
            return result.map(drop);
        }
        let unspoken = self.pieces.iter().position(|piece| piece.audio.is_none());
        match (result, unspoken) {
            (Ok(JobOutput::Speech(audio)), Some(index)) => self.pieces[index].audio = Some(audio),
            (Ok(JobOutput::Clause(clause)), None) => {
                return self
                    .accept(clause, lexicon)
                    .inspect_err(|_| self.use_fallback(lexicon));
            }
            (Err(error), None) => {
                self.use_fallback(lexicon);
                return Err(error);
            }
            // A prompt with a hole in it could mean something else, so it ends here.
            (Err(error), Some(index)) => {
                self.pieces.truncate(index);
                self.generation = None;
                return Err(error);
            }
            (Ok(_), _) => unreachable!("each job has its own kind of output"),
        }
        Ok(())
    }

    fn accept(&mut self, clause: Clause, lexicon: &Lexicon) -> Result<(), String> {
        let Some(generation) = &mut self.generation else {
            return Ok(());
        };
        let (first, blank) = (generation.said.is_empty(), clause.text.trim().is_empty());
        if first && blank {
            return Err("the model wrote nothing".to_owned());
        }
        generation
            .brief
            .check(&generation.said, &clause.text)
            .map_err(|why| format!("a generated clause was not spoken: {why}"))?;
        generation.said.push_str(&clause.text);
        if clause.last || blank {
            self.generation = None;
        }
        let text = if first {
            clause.text.trim_start()
        } else {
            &clause.text
        };
        let mut log_text =
            LogText::on_new_line(text.trim_end().replace('\n', " "), ReplySource::Generated);
        log_text.new_line = first;
        self.add(log_text, lexicon);
        Ok(())
    }

    fn use_fallback(&mut self, lexicon: &Lexicon) {
        if let Some(generation) = self.generation.take() {
            let fallback = LogText::on_new_line(generation.otherwise, ReplySource::Otherwise);
            self.add(fallback, lexicon);
        }
    }

    pub fn next(&mut self) -> NextPiece {
        match self.pieces.get_mut(self.next) {
            Some(Piece {
                audio: Some(audio),
                log_text,
                ..
            }) => {
                self.next += 1;
                NextPiece::Play(audio.clone(), log_text.take())
            }
            None if self.generation.is_none() && self.clip.is_none() => NextPiece::Finished,
            _ => NextPiece::Wait,
        }
    }

    /// The piece that was playing has been cut short.
    pub fn repeat_piece(&mut self) {
        self.next = self.next.saturating_sub(1);
    }

    pub fn restart(&mut self) {
        self.next = 0;
        self.restarts += 1;
        self.interruptible &= self.restarts < MAX_RESTARTS;
    }
}
