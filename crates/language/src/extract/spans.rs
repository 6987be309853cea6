//! Finds the spans of a turn that are dates, times, email addresses, phone numbers and quantities.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::AnswerKind;
use crate::words::pattern;

const UNIT: &str = "one|two|three|four|five|six|seven|eight|nine";
const TEEN: &str =
    "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen";
const TENS: &str = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety";
const MONTH: &str = r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const WEEKDAY: &str = "(?:mon|tues|wednes|thurs|fri|satur|sun)day";

/// A byte range of a turn, and the kind of value in it.
#[derive(Clone, Debug)]
pub struct Span {
    pub kind: AnswerKind,
    pub range: Range<usize>,
}

/// In order of precedence: text that one pattern matches is hidden from the next. If a pattern has
/// a group, that is the value, and the rest is only context.
static PATTERNS: LazyLock<Vec<(AnswerKind, Regex)>> = LazyLock::new(|| {
    let small = format!("(?:[0-9]{{1,2}}|(?:{TENS})(?:[ -](?:{UNIT}))?|{TEEN}|{UNIT})");
    let ordinal = "(?:[0-9]{1,2}(?:st|nd|rd|th)|(?:twenty[ -]|thirty[ -])?(?:first|second|third|fourth|fifth|sixth|seventh|eighth|ninth)|tenth|eleventh|twelfth|[a-z]+teenth|twentieth|thirtieth)";
    let year = format!(
        "(?:(?:, ?| )(?:of )?(?:(?:19|20)[0-9]{{2}}|(?:nineteen|twenty|two thousand(?: and)?) (?:oh )?(?:(?:{TENS})(?:[ -](?:{UNIT}))?|{TEEN}|{UNIT})))?"
    );
    let weekday = format!("(?:(?:{WEEKDAY}|mon|tue|wed|thu|fri|sat|sun),? )?");
    let hour = format!("(?:[01]?[0-9]|2[0-3]|{UNIT}|ten|eleven|twelve)");
    let minutes = format!(
        "(?:[:. ]?[0-5][0-9]|[ -](?:oh (?:{UNIT})|ten|fifteen|(?:twenty|thirty|forty|fifty)(?:[ -]five)?))"
    );
    let half = r"(?: ?[ap]\.? ?m\b|(?: o.?clock)? (?:in the |this |tomorrow )?(?:morning|afternoon|evening)|(?: o.?clock)? (?:at night|tonight))";
    let digit = format!("(?:[0-9]+|zero|oh|double|triple|hundred|thousand|{TEEN}|{TENS}|{UNIT})");
    let figure = format!("(?:[0-9]+|zero|double|{TEEN}|{TENS}|{UNIT})");
    let ends = r"(?: ?[.,?!]|$| (?:please|on|in|at|for|and|to|until|till|if|would|is|works|then|instead|with|or|but|under|next|this|tomorrow|today)\b)";
    [
        (AnswerKind::Email, r"\b[\w.+-]+@[\w-]+(?:\.[\w-]+)+".to_owned()),
        (AnswerKind::Email, r"\b\w+(?:(?: dot | underscore | dash |\.)\w+)* at \w+(?:(?: dot |\.)[a-z]{2,})+".to_owned()),
        (AnswerKind::Date, format!(r"\b{weekday}(?:[0-9]{{4}}[/-][0-9]{{1,2}}[/-][0-9]{{1,2}}|[0-9]{{1,2}}[/.-][0-9]{{1,2}}[/.-](?:[0-9]{{4}}|[0-9]{{2}})|[0-9]{{1,2}}/[0-9]{{1,2}})\b")),
        (AnswerKind::Date, format!(r"\b{weekday}(?:the )?{ordinal} (?:of )?{MONTH}\b{year}\b")),
        (AnswerKind::Date, format!(r"\b{weekday}[0-9]{{1,2}},? (?:of )?{MONTH},? (?:19|20)[0-9]{{2}}\b")),
        (AnswerKind::Date, format!(r"\b{weekday}{MONTH}\.? (?:the )?(?:{ordinal}|{small})\b{year}\b")),
        (AnswerKind::Date, format!(r"\b{weekday}(?:the )?{small} (?:of )?{MONTH}\b{year}\b")),
        (AnswerKind::Phone, format!(r"(?:\+|\(|\b)(?:(?:[0-9]|(?:zero|oh|double|triple|{UNIT})\b)[ ,.()-]{{0,2}}){{6,}}(?:[0-9]|zero|oh|{UNIT})\b")),
        (AnswerKind::Time, format!(r"\b(?:half|quarter|{small}(?: minutes)?)(?: past| after) {hour}{half}?\b|\b(?:quarter|twenty[ -]five|25|twenty|20|{small} minutes) to {hour}{half}?\b|\bat (?:five|ten|5|10) to {hour}{half}?\b")),
        (AnswerKind::Time, format!(r"\b{hour}{minutes}?{half}")),
        (AnswerKind::Time, format!(r"\b{hour}:[0-5][0-9]\b|\b{hour} o.?clock\b|\b(?:noon|midday|midnight)\b")),
        (AnswerKind::Time, format!(r"\b(?:at|around|by|after|before) ({hour}{minutes}?)(?: ?ish)?{ends}")),
        (AnswerKind::Time, format!(r"\b(?:{UNIT}|ten|eleven|twelve) (?:fifteen|thirty|forty[ -]five)\b")),
        (AnswerKind::Date, format!(r"\b(?:in (?:{small}|a) (?:more )?(?:days?|weeks?|fortnight)|(?:{small}|a) (?:days?|weeks?) (?:from (?:now|today|tomorrow|{WEEKDAY})|ago))\b")),
        (AnswerKind::Date, format!(r"\b((?:{WEEKDAY},? )?the {ordinal}(?: (?:of )?(?:this|next) month)?){ends}")),
        (AnswerKind::Date, format!(r"\b([0-9]{{1,2}}(?:st|nd|rd|th)){ends}")),
        (AnswerKind::Date, format!(r"\b(?:(?:next|this|last|this coming) )?{WEEKDAY}(?: next week| after next)?\b|\b(?:the )?day after tomorrow\b")),
        (AnswerKind::Date, r"\b(?:today|tomorrow|tonight|yesterday|this (?:morning|afternoon|evening))\b".to_owned()),
        (AnswerKind::Number, format!(r"\b{figure}(?:(?:[ ,.-]| hundred and ){digit})*\b")),
    ]
    .into_iter()
    .map(|(kind, source)| (kind, pattern(&source)))
    .collect()
});

/// The spans of a turn, in the order that they were said.
pub fn find(text: &str) -> Vec<Span> {
    let mut rest = text.to_owned();
    let mut spans: Vec<Span> = Vec::new();
    for (kind, pattern) in PATTERNS.iter() {
        let found: Vec<Range<usize>> = (pattern.captures_iter(&rest))
            .filter_map(|found| Some(found.get(1).or(found.get(0))?.range()))
            .collect();
        for range in found {
            // In "at ten tomorrow morning", the time and the date both need "tomorrow".
            let day = rest[range.clone()]
                .rfind(" to")
                .filter(|_| *kind == AnswerKind::Time);
            let day = day.filter(|at| {
                rest[range.start + at..].starts_with(" tom")
                    || rest[range.start + at..].starts_with(" ton")
            });
            let taken = range.start..day.map_or(range.end, |at| range.start + at);
            rest.replace_range(taken.clone(), &",".repeat(taken.len()));
            spans.push(Span { kind: *kind, range });
        }
    }
    spans.sort_by_key(|span| span.range.start);
    spans
}
