//! Parses caller ID as voice modems print it: labelled fields in any order, on one line or on several.

use tipring_signal::CallerId;
use tipring_signal::caller_id::{CallerIdMessage, CallerIdTime};

/// A name of this length fills its field, so no padding separates it from the next label.
const FULL_NAME_CHARS: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Number,
    Name,
    Date,
    Time,
    /// The raw message in hexadecimal, where the modem could not decode it.
    Bytes,
}

const LABELS: [(&str, Field); 10] = [
    ("DDN_NMBR", Field::Number),
    ("NMBR", Field::Number),
    ("DDN", Field::Number),
    ("NBR", Field::Number),
    ("CALLER NUMBER", Field::Number),
    ("CALLER NAME", Field::Name),
    ("NAME", Field::Name),
    ("DATE", Field::Date),
    ("TIME", Field::Time),
    ("MESG", Field::Bytes),
];

/// Text that looks like a label, with its byte offsets in the line.
struct Label {
    field: Field,
    start: usize,
    value_start: usize,
}

fn labels(line: &str) -> Vec<Label> {
    let mut found: Vec<Label> = Vec::new();
    for (start, _) in line.char_indices() {
        let label = LABELS.iter().find_map(|&(word, field)| {
            let (head, rest) = line[start..].split_at_checked(word.len())?;
            let value = rest.trim_start().strip_prefix(['=', ':'])?;
            head.eq_ignore_ascii_case(word).then(|| Label {
                field,
                start,
                value_start: line.len() - value.len(),
            })
        });
        if found.last().is_none_or(|last| last.value_start <= start) {
            found.extend(label);
        }
    }
    found
}

fn trimmed(value: &str) -> &str {
    value.trim_matches([' ', ',', ';'])
}

impl Field {
    /// Whether the value is one that a modem would give this field.
    fn fits(self, value: &str) -> bool {
        let only = |marks: &str| (value.chars()).all(|c| c.is_ascii_digit() || marks.contains(c));
        match self {
            Field::Number => only("+*#-(). ") || CallerId::new(value, "").number.is_none(),
            Field::Date | Field::Time => {
                only("/-: ") && value.matches(char::is_numeric).count() == 4
            }
            Field::Bytes => only("ABCDEFabcdef "),
            Field::Name => false,
        }
    }
}

/// Keeps what earlier lines of the same caller ID have given.
#[derive(Debug, Default)]
pub struct CallerIdParser {
    /// The date and the time are kept until both have come.
    date: String,
    time: String,
    has_number: bool,
}

impl CallerIdParser {
    /// Call at each ring, since no caller ID spans one.
    pub fn reset(&mut self) {
        *self = CallerIdParser::default();
    }

    /// `None` unless the line starts with a label.
    pub fn read(&mut self, line: &str) -> Option<CallerIdMessage> {
        let mut message = CallerIdMessage::default();
        for (field, value) in self.fields(line)? {
            let digits = || value.matches(|c: char| c.is_ascii_digit()).collect();
            let given = match field {
                Field::Number => {
                    // A field of some other kind may follow.
                    let figures = value.split(char::is_alphabetic).next().unwrap_or_default();
                    let keys = figures.matches(|c: char| c.is_ascii_digit() || "+*#".contains(c));
                    CallerId::new(&keys.collect::<String>(), "").into()
                }
                Field::Name => CallerId::new("", value).into(),
                Field::Date | Field::Time => {
                    match field {
                        Field::Date => self.date = digits(),
                        _ => self.time = digits(),
                    }
                    CallerIdMessage {
                        time: self.stamp(),
                        ..CallerIdMessage::default()
                    }
                }
                Field::Bytes => {
                    let bytes = hex::decode(value.replace(' ', "")).unwrap_or_default();
                    CallerIdMessage::from_modem(&bytes).unwrap_or_default()
                }
            };
            self.has_number = match field {
                Field::Name => false,
                _ => self.has_number || field == Field::Number,
            };
            message.time = given.time.or(message.time);
            message.caller.number = given.caller.number.or(message.caller.number);
            message.caller.name = given.caller.name.or(message.caller.name);
        }
        // A line with a name and a number is a whole caller ID.
        self.has_number &= message.caller.name.is_none();
        Some(message)
    }

    fn stamp(&mut self) -> Option<CallerIdTime> {
        if self.date.is_empty() || self.time.is_empty() {
            return None;
        }
        let both = std::mem::take(&mut self.date) + &std::mem::take(&mut self.time);
        CallerIdTime::parse(both.as_bytes())
    }

    /// A name is free text, and may hold a label. So the fields after it are taken from the
    /// line's end, for as long as each is well formed and has not been given already.
    fn fields<'a>(&self, line: &'a str) -> Option<Vec<(Field, &'a str)>> {
        let mut labels = labels(line);
        labels.first().filter(|first| first.start == 0)?;
        if let Some(name) = labels.iter().position(|it| it.field == Field::Name) {
            let mut inside = labels.split_off(name + 1);
            let (name_start, mut end) = (labels[name].value_start, line.len());
            while let Some(last) = inside.pop() {
                let before = line[name_start..last.start].trim_start();
                let stands_apart = !before.ends_with(char::is_alphabetic)
                    || before.chars().count() == FULL_NAME_CHARS;
                let is_new = labels.iter().all(|it| it.field != last.field)
                    && !(last.field == Field::Number && self.has_number);
                if !(stands_apart
                    && is_new
                    && last.field.fits(trimmed(&line[last.value_start..end])))
                {
                    break;
                }
                end = last.start;
                labels.insert(name + 1, last);
            }
        }
        let ends = labels.iter().skip(1).map(|it| it.start).chain([line.len()]);
        let fields = labels.iter().zip(ends);
        Some(Vec::from_iter(fields.map(|(it, end)| {
            (it.field, trimmed(&line[it.value_start..end]))
        })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_fields_on_a_line_are_each_read() {
        for (line, name) in [
            ("NAME=LEE A   NMBR=2025550143", "LEE A"),
            ("NMBR = 202 555 0143 NAME = LEE 24", "LEE 24"),
            ("name: LEE, A, nmbr: 2025550143", "LEE, A"),
            ("NAME=   DDN_NMBR= 2025550143", ""),
            ("NAME=O NMBR=2025550143", ""),
            ("NMBR=2025550143 TYPE=1", ""),
            ("NAME=FIFTEEN LETTERSNMBR=2025550143", "FIFTEEN LETTERS"),
            ("NAME=TIME WARNER NMBR=2025550143", "TIME WARNER"),
            ("NAME=E=MC2 DATE: INC NMBR=2025550143", "E=MC2 DATE: INC"),
            ("NAME=UPDATE=1015 NMBR=2025550143", "UPDATE=1015"),
            ("NAME=A NMBR=911 NMBR=2025550143", "A NMBR=911"),
            ("NMBR=2025550143 NAME=A NMBR=911", "A NMBR=911"),
            ("CALLER NAME: NAME=X CALLER NUMBER: 2025550143", "NAME=X"),
        ] {
            let caller = CallerIdParser::default().read(line).unwrap().caller;
            assert_eq!(caller, CallerId::new("2025550143", name), "{line}");
        }
        let withheld = CallerIdParser::default().read("NAME=LEE A NMBR=P").unwrap();
        assert_eq!(withheld.caller, CallerId::new("", "LEE A"));
        assert_eq!(CallerIdParser::default().read("AT+NAME=1"), None);
    }

    #[test]
    fn the_order_and_the_spacing_do_not_count() {
        let fields = ["DATE=1015", "TIME = 1310", "NMBR= 5550143", "NAME =LEE A"];
        let whole = CallerIdMessage {
            caller: CallerId::new("5550143", "LEE A"),
            time: CallerIdTime::parse(b"10151310"),
        };
        for order in (0..256usize).map(|n| [0, 2, 4, 6].map(|bit| (n >> bit) & 3)) {
            if (0..4).all(|field| order.contains(&field)) {
                let line = order.map(|field| fields[field]).join("  ");
                assert_eq!(
                    CallerIdParser::default().read(&line).unwrap(),
                    whole,
                    "{line}"
                );
            }
        }
    }

    #[test]
    fn a_name_does_not_replace_the_number_of_the_line_before() {
        let mut text = CallerIdParser::default();
        text.read("NMBR = 2025550143");
        let named = text.read("NAME = MY NMBR=911").unwrap();
        assert_eq!(named.caller, CallerId::new("", "MY NMBR=911"));
        for _next_call in 0..2 {
            let both = text.read("NAME=LEE NMBR=5550143").unwrap();
            assert_eq!(both.caller, CallerId::new("5550143", "LEE"));
        }
    }
}
