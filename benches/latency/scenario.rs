//! The kinds of turn that are timed. Each flow asks for one, replies, and asks again.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[value(rename_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Scenario {
    YesNo,
    Intent,
    Noisy,
    ManySentences,
    Generated,
    Dictation,
    Keys,
}

impl Scenario {
    pub fn flow(self) -> &'static str {
        match self {
            Scenario::YesNo => include_str!("flows/yes_no.yaml"),
            Scenario::Intent | Scenario::Noisy | Scenario::ManySentences => {
                include_str!("flows/intent.yaml")
            }
            Scenario::Generated => include_str!("flows/generated.yaml"),
            Scenario::Dictation => include_str!("flows/dictation.yaml"),
            Scenario::Keys => include_str!("flows/keys.yaml"),
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Scenario::YesNo => "A yes or no",
            Scenario::Intent => "A sentence, to a menu",
            Scenario::Noisy => "A sentence, in noise",
            Scenario::ManySentences => "Several sentences",
            Scenario::Generated => "A generated reply",
            Scenario::Dictation => "A phone number",
            Scenario::Keys => "A key, from its start",
        }
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
