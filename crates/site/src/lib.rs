//! The site: the office's own facts and rules, whichever flow answers. Hours, directory, screening and dialling.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod check;
mod dial_string;
mod dialling;
mod directory;
mod emergency;
mod greeting;
mod hours;
mod numbering_plan;
mod phone_number;
mod screening;
mod texting;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

pub use dial_string::{DialError, dialable, pasted_number};
pub use directory::{
    Directory, Listing, MAX_PEOPLE, ON_CALL, OPERATOR, Person, SearchHistory, SearchResult,
};
pub use greeting::{Greeting, check_greeting_name, tidy_greeting};
pub use hours::{
    Holiday, Hours, HoursOverride, MAX_HOLIDAYS, OverrideKind, Repeat, spoken_moment,
    spoken_opening, time_of_day,
};
pub use numbering_plan::NumberingPlan;
pub use phone_number::{PhoneNumber, keys_to_dial, listed_spelling, same_number};
pub use screening::{Admission, ListedCaller, caller_pattern, canonical_pattern};
pub use texting::{for_texting, is_domestic_mobile};
use tipring_language::Lexicon;
use tipring_signal::Country;

/// The office's own facts and rules.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Site {
    pub name: String,
    /// By default, the system's.
    #[serde(with = "jiff::fmt::serde::tz::optional")]
    pub time_zone: Option<TimeZone>,
    /// The country's telephone code, such as 1 or 44. By default, that of the line's country.
    pub calling_code: Option<u16>,
    /// The line's, unless `calling_code` is another's.
    #[serde(skip)]
    pub country: Country,
    pub hours: Hours,
    /// The ring on which to answer outside the hours. By default, as inside them.
    pub rings_when_closed: Option<u32>,
    /// Respellings for words that the voice gets wrong.
    pub lexicon: Lexicon,
    /// Patterns for the numbers that may be dialled although no flow names them.
    pub allow_dialling: Vec<String>,
    /// What a caller says when a life is in danger.
    pub emergency_phrases: emergency::LifeThreatening,
    /// What they are then told. By default, to call the emergency number of the country.
    pub emergency_instruction: Option<String>,
    /// What a caller says who should go to whoever is on call.
    pub urgent_phrases: emergency::Urgent,
    /// Whether a caller who is neither on the allow list nor in the directory must press 1.
    pub screen_unknown_callers: bool,
    /// The block and allow lists, from a table of their own.
    #[serde(skip)]
    pub callers: Arc<[ListedCaller]>,
    /// From a table of its own.
    #[serde(skip)]
    pub directory: Arc<Directory>,
    #[serde(skip)]
    pub holidays: Arc<Vec<Holiday>>,
    #[serde(skip)]
    pub overridden: Option<HoursOverride>,
    #[serde(skip)]
    pub greetings: BTreeMap<String, Greeting>,
}

impl Site {
    pub fn zone(&self) -> TimeZone {
        self.time_zone.clone().unwrap_or_else(TimeZone::system)
    }
}
