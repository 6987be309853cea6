//! One line on its way to being spoken: worded, checked, synthesised, and played piece by piece.

use std::sync::Arc;

use super::io::{CallJob, JobOutput};
use tipring_flow::{Clip, ReplySource, SpokenText, Wording};
use tipring_language::{Brief, Clause, Lexicon, Voice, speakable};

/// How often a line that must be heard is begun again before it stops yielding.
const MAX_RESTARTS: u32 = 2;
/// Music or a recorded caller would otherwise hold a line at one piece for ever.
const MAX_PAUSES: u32 = 3;

pub(super) struct Speech {
    pub interruptible: bool,
    pub until_heard: bool,
    pub source: ReplySource,
    voice: Voice,
    pieces: Vec<Piece>,
    /// The pieces before this one have been played.
    next: usize,
    restarts: u32,
    pauses: u32,
    generation: Option<Generation>,
    /// A recording that is still to be fetched, and the words to say if it cannot be.
    clip: Option<(Clip, String)>,
}

struct Piece {
    words: String,
    audio: Option<Arc<[i16]>>,
    /// What the log gains when this piece is first played.
    entry: Option<LogText>,
}

/// Words for the log.
pub(super) struct LogText {
    pub text: String,
    pub source: ReplySource,
    pub new_line: bool,
}

/// A generated line that is not finished.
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
    pub fn new(line: &SpokenText, lexicon: &Lexicon) -> Speech {
        let SpokenText {
            source,
            interruptible,
            until_heard,
            ..
        } = *line;
        let mut speech = Speech {
            interruptible,
            until_heard,
            source,
            voice: line.voice.clone(),
            pieces: Vec::new(),
            next: 0,
            restarts: 0,
            pauses: 0,
            generation: None,
            clip: None,
        };
        match line.wording.clone() {
            Wording::Fixed(text) if let Some(clip) = &line.clip => {
                speech.clip = Some((clip.clone(), text))
            }
            Wording::Fixed(text) => speech.add(
                LogText {
                    text,
                    source,
                    new_line: true,
                },
                lexicon,
            ),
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

    fn add(&mut self, entry: LogText, lexicon: &Lexicon) {
        let pieces = speakable::pieces_in(self.voice.language, &entry.text, lexicon);
        let mut entry = Some(entry);
        self.pieces.extend(pieces.into_iter().map(|words| Piece {
            words,
            audio: None,
            entry: entry.take(),
        }));
    }

    /// The work that it needs next. A clause is synthesised before the next is written, to be heard sooner.
    pub fn job(&self) -> Option<CallJob> {
        if let Some((clip, _)) = &self.clip {
            return Some(CallJob::FetchClip(clip.clone(), self.voice.clone()));
        }
        match (
            self.pieces.iter().find(|piece| piece.audio.is_none()),
            &self.generation,
        ) {
            (Some(piece), _) => Some(CallJob::Speak(piece.words.clone(), self.voice.clone())),
            (None, Some(writing)) => Some(CallJob::Generate {
                prompt: writing.brief.prompt(),
                said: writing.said.clone(),
            }),
            (None, None) => None,
        }
    }

    /// Takes the result of [`Speech::job`]. An error is for the log: the line has already made do.
    pub fn done(
        &mut self,
        result: Result<JobOutput, String>,
        lexicon: &Lexicon,
    ) -> Result<(), String> {
        if let Some((clip, text)) = self.clip.take() {
            let entry = |text| LogText {
                text,
                source: ReplySource::Fixed,
                new_line: true,
            };
            match &result {
                Ok(JobOutput::Speech(audio)) => self.pieces.push(Piece {
                    words: String::new(),
                    audio: Some(audio.clone()),
                    entry: Some(entry(clip.to_string())),
                }),
                _ => self.add(entry(text), lexicon),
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
            // A line with a hole in it could mean something else, so it ends here.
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
        let Some(writing) = &mut self.generation else {
            return Ok(());
        };
        let (first, blank) = (writing.said.is_empty(), clause.text.trim().is_empty());
        if first && blank {
            return Err("the model wrote nothing".to_owned());
        }
        writing
            .brief
            .check(&writing.said, &clause.text)
            .map_err(|why| format!("a generated clause was not spoken: {why}"))?;
        writing.said.push_str(&clause.text);
        if clause.last || blank {
            self.generation = None;
        }
        let text = if first {
            clause.text.trim_start()
        } else {
            &clause.text
        };
        self.add(
            LogText {
                text: text.trim_end().replace('\n', " "),
                source: ReplySource::Generated,
                new_line: first,
            },
            lexicon,
        );
        Ok(())
    }

    fn use_fallback(&mut self, lexicon: &Lexicon) {
        if let Some(writing) = self.generation.take() {
            self.add(
                LogText {
                    text: writing.otherwise,
                    source: ReplySource::Otherwise,
                    new_line: true,
                },
                lexicon,
            );
        }
    }

    pub fn next(&mut self) -> NextPiece {
        match self.pieces.get_mut(self.next) {
            Some(Piece {
                audio: Some(audio),
                entry,
                ..
            }) => {
                self.next += 1;
                NextPiece::Play(audio.clone(), entry.take())
            }
            None if self.generation.is_none() && self.clip.is_none() => NextPiece::Finished,
            _ => NextPiece::Wait,
        }
    }

    pub fn can_pause(&self) -> bool {
        self.pauses < MAX_PAUSES
    }

    /// The piece that was playing has been cut short.
    pub fn repeat_piece(&mut self) {
        self.next = self.next.saturating_sub(1);
        self.pauses += 1;
    }

    pub fn restart(&mut self) {
        self.next = 0;
        self.restarts += 1;
        self.interruptible &= self.restarts < MAX_RESTARTS;
    }
}
