//! What is true of the office, whichever flow answers.

mod dialling;
mod directory;
mod greeting;
mod hours;
mod numbers;
mod texting;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::language::Lexicon;
pub use dialling::{DialError, dialable};
pub use directory::{Directory, ON_CALL, OPERATOR, Person};
pub use greeting::{Greeting, check_greeting_name, tidy_greeting};
pub use hours::{
    Holiday, Hours, Import, MAX_HOLIDAYS, Override, Repeat, read_icalendar, spoken_moment,
    spoken_opening, time_of_day,
};
pub use numbers::PhoneNumber;
pub use texting::{for_texting, is_domestic_mobile};

/// The office's own facts and rules.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Site {
    pub name: String,
    /// By default, the system's.
    #[serde(with = "jiff::fmt::serde::tz::optional")]
    pub time_zone: Option<TimeZone>,
    /// The country's telephone code, such as 1 or 44.
    pub calling_code: Option<u16>,
    pub hours: Hours,
    /// The ring on which to answer outside the hours. By default, as inside them.
    pub rings_when_closed: Option<u32>,
    /// Respellings for words that the voice gets wrong.
    pub lexicon: Lexicon,
    /// Patterns for the numbers that may be dialled although no flow names them.
    pub allow_dialling: Vec<String>,
    /// From a table of its own.
    #[serde(skip)]
    pub directory: Arc<Directory>,
    #[serde(skip)]
    pub holidays: Arc<Vec<Holiday>>,
    #[serde(skip)]
    pub overridden: Option<Override>,
    #[serde(skip)]
    pub greetings: BTreeMap<String, Greeting>,
}

impl Site {
    pub fn zone(&self) -> TimeZone {
        self.time_zone.clone().unwrap_or_else(TimeZone::system)
    }
}
