//! One line on its way to being spoken: worded, checked, synthesised, and played piece by piece.

use std::sync::Arc;

use super::io::{Job, Output};
use tipring_flow::{Clip, Line, Source, Wording};
use tipring_language::{Brief, Clause, Lexicon, Voice, speakable};

/// How often a line that must be heard is begun again before it stops yielding.
const MAX_RESTARTS: u32 = 2;
/// Music or a recorded caller would otherwise hold a line at one piece for ever.
const MAX_PAUSES: u32 = 3;

pub(super) struct Speech {
    pub interruptible: bool,
    pub until_heard: bool,
    pub source: Source,
    voice: Voice,
    pieces: Vec<Piece>,
    /// The pieces before this one have been played.
    next: usize,
    restarts: u32,
    pauses: u32,
    writing: Option<Writing>,
    /// A recording that is still to be fetched, and the words to say if it cannot be.
    clip: Option<(Clip, String)>,
}

struct Piece {
    words: String,
    audio: Option<Arc<[i16]>>,
    /// What the log gains when this piece is first played.
    entry: Option<Entry>,
}

/// Words for the log.
pub(super) struct Entry {
    pub text: String,
    pub source: Source,
    pub new_line: bool,
}

/// A generated line that is not finished.
struct Writing {
    brief: Box<Brief>,
    said: String,
    otherwise: String,
}

pub(super) enum Next {
    Play(Arc<[i16]>, Option<Entry>),
    Wait,
    Finished,
}

impl Speech {
    pub fn new(line: &Line, lexicon: &Lexicon) -> Speech {
        let Line {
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
            writing: None,
            clip: None,
        };
        match line.wording.clone() {
            Wording::Fixed(text) if let Some(clip) = &line.clip => {
                speech.clip = Some((clip.clone(), text))
            }
            Wording::Fixed(text) => speech.add(
                Entry {
                    text,
                    source,
                    new_line: true,
                },
                lexicon,
            ),
            Wording::Generated { brief, otherwise } => {
                speech.writing = Some(Writing {
                    brief,
                    said: String::new(),
                    otherwise,
                })
            }
        }
        speech
    }

    fn add(&mut self, entry: Entry, lexicon: &Lexicon) {
        let pieces = speakable::pieces_in(self.voice.language, &entry.text, lexicon);
        let mut entry = Some(entry);
        self.pieces.extend(pieces.into_iter().map(|words| Piece {
            words,
            audio: None,
            entry: entry.take(),
        }));
    }

    /// The work that it needs next. A clause is synthesised before the next is written, to be heard sooner.
    pub fn job(&self) -> Option<Job> {
        if let Some((clip, _)) = &self.clip {
            return Some(Job::Fetch(clip.clone(), self.voice.clone()));
        }
        match (
            self.pieces.iter().find(|piece| piece.audio.is_none()),
            &self.writing,
        ) {
            (Some(piece), _) => Some(Job::Speak(piece.words.clone(), self.voice.clone())),
            (None, Some(writing)) => Some(Job::Generate {
                prompt: writing.brief.prompt(),
                said: writing.said.clone(),
            }),
            (None, None) => None,
        }
    }

    /// Takes the result of [`Speech::job`]. An error is for the log: the line has already made do.
    pub fn done(
        &mut self,
        result: Result<Output, String>,
        lexicon: &Lexicon,
    ) -> Result<(), String> {
        if let Some((clip, text)) = self.clip.take() {
            let entry = |text| Entry {
                text,
                source: Source::Fixed,
                new_line: true,
            };
            match &result {
                Ok(Output::Speech(audio)) => self.pieces.push(Piece {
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
            (Ok(Output::Speech(audio)), Some(index)) => self.pieces[index].audio = Some(audio),
            (Ok(Output::Clause(clause)), None) => {
                return self
                    .accept(clause, lexicon)
                    .inspect_err(|_| self.stand_in(lexicon));
            }
            (Err(error), None) => {
                self.stand_in(lexicon);
                return Err(error);
            }
            // A line with a hole in it could mean something else, so it ends here.
            (Err(error), Some(index)) => {
                self.pieces.truncate(index);
                self.writing = None;
                return Err(error);
            }
            (Ok(_), _) => unreachable!("each job has its own kind of output"),
        }
        Ok(())
    }

    fn accept(&mut self, clause: Clause, lexicon: &Lexicon) -> Result<(), String> {
        let Some(writing) = &mut self.writing else {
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
            self.writing = None;
        }
        let text = if first {
            clause.text.trim_start()
        } else {
            &clause.text
        };
        self.add(
            Entry {
                text: text.trim_end().replace('\n', " "),
                source: Source::Generated,
                new_line: first,
            },
            lexicon,
        );
        Ok(())
    }

    fn stand_in(&mut self, lexicon: &Lexicon) {
        if let Some(writing) = self.writing.take() {
            self.add(
                Entry {
                    text: writing.otherwise,
                    source: Source::Otherwise,
                    new_line: true,
                },
                lexicon,
            );
        }
    }

    pub fn next(&mut self) -> Next {
        match self.pieces.get_mut(self.next) {
            Some(Piece {
                audio: Some(audio),
                entry,
                ..
            }) => {
                self.next += 1;
                Next::Play(audio.clone(), entry.take())
            }
            None if self.writing.is_none() && self.clip.is_none() => Next::Finished,
            _ => Next::Wait,
        }
    }

    pub fn will_pause(&self) -> bool {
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
