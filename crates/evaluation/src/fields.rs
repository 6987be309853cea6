//! Measures slot filling: several fields taken from one sentence.
//! The even rows were used for tuning, so only the odd ones count.

use indexmap::IndexMap;
use jiff::civil::date;
use serde_json::Value;

use crate::Evaluator;
use tipring_engines::JobOptions;
use tipring_language::{AnswerKind, Expect, Slot, Transcript, fold};

/// Each field, with how it is asked for.
const RESTAURANT: [(&str, AnswerKind, &str); 5] = [
    ("date", AnswerKind::Date, "what date"),
    ("time", AnswerKind::Time, "what time"),
    ("people", AnswerKind::Number, "how many people"),
    ("first_name", AnswerKind::Name, "your first name"),
    ("last_name", AnswerKind::Name, "your last name"),
];
/// Each field, with the slots that label it.
const HOTEL: [(&str, AnswerKind, &str); 7] = [
    ("check_in", AnswerKind::Date, "date_from date"),
    ("check_out", AnswerKind::Date, "date_to"),
    ("time", AnswerKind::Time, "time time_from time_to"),
    ("people", AnswerKind::Number, "people"),
    ("adults", AnswerKind::Number, "adults"),
    ("children", AnswerKind::Number, "kids"),
    ("name", AnswerKind::Name, "person_name"),
];

/// What we asked, what the caller said, and each field's labelled value.
struct Case {
    asked: String,
    said: String,
    labels: Vec<Option<String>>,
}

fn fields(list: &[(&str, AnswerKind, &str)]) -> Vec<Slot> {
    let field = |(name, kind, _): &(&str, AnswerKind, &str)| Slot {
        name: (*name).to_owned(),
        description: String::new(),
        // The day that the hotel's labels count from.
        expect: Expect {
            kind: *kind,
            today: date(2022, 3, 15),
            ..Expect::default()
        },
    };
    list.iter().map(field).collect()
}

impl Evaluator {
    pub async fn fields(&self) -> anyhow::Result<()> {
        let mut columns = vec!["text", "requested"];
        columns.extend(RESTAURANT.map(|(name, ..)| name));
        let rows = self.rows("restaurant8k/manifest.tsv", &columns)?;
        let wanted = fields(&RESTAURANT);
        let cases = rows.iter().map(|row| {
            let mut asked = RESTAURANT.to_vec();
            asked.retain(|(name, ..)| row["requested"].contains(name));
            let asked = Vec::from_iter(asked.iter().map(|(.., question)| *question));
            // Its labels are words. "Me and my two sisters" means no figure that is in them.
            let label = |field: &Slot| {
                let words = Some(&row[&field.name]).filter(|words| !words.is_empty())?;
                let is_sum = field.expect.kind == AnswerKind::Number && words.contains(" and ");
                let value = field.read(words).filter(|_| !is_sum);
                value.or_else(|| Some(words.clone()))
            };
            Case {
                asked: match asked.is_empty() {
                    true => String::new(),
                    false => format!("Can you tell me {}?", asked.join(" and ")),
                },
                said: row["text"].clone(),
                labels: wanted.iter().map(label).collect(),
            }
        });
        // Its labels leave out "pm" as often as not, so only the clock face is compared.
        self.extraction("Restaurant fields", &wanted, cases.collect(), 12)
            .await?;

        let mut cases = Vec::new();
        for row in self.rows("nlupp_hotels/manifest.tsv", &["text", "slots"])? {
            let slots: IndexMap<String, Value> = serde_json::from_str(&row["slots"])?;
            let label = |(.., names): &(&str, AnswerKind, &str)| {
                let slot = names.split(' ').find_map(|name| slots.get(name));
                slot.map(slot_value)
            };
            cases.push(Case {
                asked: String::new(),
                said: row["text"].clone(),
                labels: HOTEL.iter().map(label).collect(),
            });
        }
        self.extraction("Hotel fields", &fields(&HOTEL), cases, 24)
            .await
    }

    async fn extraction(
        &self,
        title: &str,
        fields: &[Slot],
        cases: Vec<Case>,
        clock_hours: u8,
    ) -> anyhow::Result<()> {
        let comparable = |value: &str| match value.split_once(':') {
            Some((hour, minutes)) if let Ok(hour) = hour.parse::<u8>() => {
                format!("{}:{minutes}", hour % clock_hours)
            }
            _ => fold(value),
        };
        let mut held = self.tally(&["right", "left empty", "wrong"]);
        let mut absent = self.tally(&["left empty", "filled"]);
        for case in self.first(cases.into_iter().skip(1).step_by(2)) {
            let turns = vec![(case.asked, case.said.clone())];
            let (call, job) = (Transcript { turns }, JobOptions::BACKGROUND);
            let values = self.services.extract(job, fields, &call).await?;
            for ((field, value), label) in fields.iter().zip(values).zip(case.labels) {
                let (tally, kind) = match (&label, &value) {
                    (None, None) => (&mut absent, "left empty"),
                    (None, Some(_)) => (&mut absent, "filled"),
                    (Some(_), None) => (&mut held, "left empty"),
                    (Some(label), Some(value)) if comparable(label) == comparable(value) => {
                        (&mut held, "right")
                    }
                    (Some(_), Some(_)) => (&mut held, "wrong"),
                };
                let (name, said) = (&field.name, &case.said);
                let detail = format!("{name} of \"{said}\": {value:?}, labelled {label:?}");
                tally.count(kind, detail)?;
            }
        }
        held.report(title)?;
        absent.report("  not in the sentence")
    }
}

fn slot_value(slot: &Value) -> String {
    let value = &slot["value"];
    match ["year", "month", "day", "hour", "minute"].map(|part| value[part].as_i64()) {
        [Some(year), Some(month), Some(day), ..] => format!("{year}-{month:02}-{day:02}"),
        [.., Some(hour), Some(minute)] => format!("{hour:02}:{minute:02}"),
        _ => tipring_flow::text_of(value).to_string(),
    }
}
