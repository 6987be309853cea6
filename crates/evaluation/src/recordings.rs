//! The sets of recorded speech, split by speaker so that one half is never tuned on.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use tipring_commands::read_wav;

use crate::{Clip, Row, read_set};

pub const AN4: &str = "an4";
pub const CALLS: &str = "harper_valley";
pub const COMMANDS: &str = "speech_commands";
pub(crate) const DIGITS: &str = "fsdd_digits";
pub const PROMPTS: &str = "asterisk_prompts";

/// The voices in the noise of a bad call.
pub const TALKERS: usize = 8;
const SENTENCE_WORDS: usize = 3;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Speakers {
    All,
    /// Those whose name's SHA-256 has an even first byte
    Tuning,
    /// The others
    HeldOut,
}

impl Speakers {
    /// A set with one speaker is split by file.
    fn choose(self, mut rows: Vec<Row>) -> Vec<Row> {
        let has_one = rows.iter().all(|row| speaker(row) == speaker(&rows[0]));
        rows.retain(|row| {
            let name = if has_one { &row["file"] } else { speaker(row) };
            let is_tuning = Sha256::digest(name)[0].is_multiple_of(2);
            self == Speakers::All || is_tuning == (self == Speakers::Tuning)
        });
        rows
    }
}

fn speaker(row: &Row) -> &str {
    row.get("speaker").map_or("", String::as_str)
}

/// A folder of sets, and whose recordings in it are used.
pub struct Recordings {
    pub folder: PathBuf,
    pub speakers: Speakers,
}

impl Recordings {
    pub(crate) fn rows(&self, set: &str) -> Result<Vec<Row>> {
        let columns = ["file", "transcript", "label"];
        let rows = read_set(&self.folder, &format!("{set}/manifest.tsv"), &columns)?;
        Ok(self.speakers.choose(rows))
    }

    pub(crate) fn clip(&self, set: &str, row: &Row) -> Result<Clip> {
        let samples = read_wav(&self.folder.join(set).join(&row["file"]))?;
        Clip::new(&row["file"], &row["transcript"], &samples)
    }

    /// The clips of the wanted rows, for each speaker who has any.
    pub fn by_speaker(
        &self,
        set: &str,
        is_wanted: impl Fn(&Row) -> bool,
    ) -> Result<Vec<Vec<Clip>>> {
        let mut clips = IndexMap::<_, Vec<_>>::new();
        for row in self.rows(set)?.iter().filter(|row| is_wanted(row)) {
            let own = clips.entry(speaker(row).to_owned()).or_default();
            own.push(self.clip(set, row)?);
        }
        Ok(clips.into_values().collect())
    }

    /// The English clips of three words or more in the real calls or the prompts, for each speaker.
    pub fn sentences(&self, set: &str) -> Result<Vec<Vec<Clip>>> {
        self.by_speaker(set, |row| {
            (set != PROMPTS || row["label"] == "en")
                && row["transcript"].split_whitespace().count() >= SENTENCE_WORDS
        })
    }

    /// Eight people, each of whom talks without a stop.
    pub fn talkers(&self) -> Result<Vec<Clip>> {
        let mut talkers = self.by_speaker(AN4, |row| row["label"] == "command_or_code")?;
        ensure!(
            talkers.len() >= TALKERS,
            "the noise needs {TALKERS} speakers with command_or_code clips in {AN4}"
        );
        // The set lists its women first.
        talkers.sort_by_cached_key(|clips| Sha256::digest(&clips[0].name));
        let talk = |clips: &Vec<Clip>| Clip::without_a_stop(clips);
        Ok(talkers[..TALKERS].iter().map(talk).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The SHA-256 of "b" begins with 0x3e, and that of "d" with 0x18; of "e" with 0x3f.
    fn chosen(speakers: Speakers, rows: &[[&str; 2]]) -> Vec<String> {
        let row = |[file, speaker]: &[&str; 2]| {
            let cells = [("file", file), ("speaker", speaker)];
            Row::from(cells.map(|(column, cell)| (column.to_owned(), cell.to_string())))
        };
        let rows = speakers.choose(rows.iter().map(row).collect());
        rows.iter().map(|row| row["file"].clone()).collect()
    }

    #[test]
    fn no_speaker_is_in_both_halves() {
        let rows = [["b", "e"], ["d", "b"], ["e", "b"]];
        assert_eq!(chosen(Speakers::Tuning, &rows), ["d", "e"]);
        assert_eq!(chosen(Speakers::HeldOut, &rows), ["b"]);
        assert_eq!(chosen(Speakers::All, &rows).len(), 3);
    }

    #[test]
    fn a_lone_speaker_is_split_by_file() {
        let rows = [["b", "b"], ["e", "b"]];
        assert_eq!(chosen(Speakers::Tuning, &rows), ["b"]);
        assert_eq!(chosen(Speakers::HeldOut, &rows), ["e"]);
    }
}
