//! Patterns for the kinds of fact that embeddings confuse: prices, times, addresses and weekdays.

use std::sync::LazyLock;

use regex::Regex;

use crate::speakable::listed;
use crate::words::pattern;

const DAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const DAY: &str = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?";
const CLOCK: &str = r"[0-9] ?[ap]\.?m\b|[0-9][:.][0-9][0-9]\b|\b(?:noon|midday|midnight|o.clock)\b";

/// Facts that every site is asked for, in words that seldom appear in the answer.
static USUAL: LazyLock<[([Regex; 2], &[&str]); 3]> = LazyLock::new(|| {
    [
        (
            [
                pattern(
                    r"\b(?:we(?: are|.re)?|you|is|are) (?:also |only |now )?open\b|^\s*open\b|\b(?:opening|office|business|our|your) (?:hours|times)(?: are|:|\?| +[A-Z])|^\s*hours\b",
                ),
                pattern(&format!(
                    r"(?:{CLOCK}|[0-9]|\w+ (?:to|until)).*\b(?:{DAY}|weekdays|daily|every day)\b|\b(?:{DAY} ?(?:to|through|-|–)|weekdays|daily|every day)"
                )),
            ],
            &[
                "What are your opening hours?",
                "When are you open?",
                "What time do you close?",
            ],
        ),
        (
            [
                pattern(r"(?:\b(?:located|address|find us|at|on|location|where)\b|^\W*[0-9])"),
                pattern(
                    r"\b[0-9]+\w? (?:[\w.']+ ){1,3}(?:street|st|road|rd|avenue|ave|lane|drive|way|boulevard|blvd|place|square|court|parkway|highway)\b",
                ),
            ],
            &[
                "Where are you located?",
                "What is your address?",
                "How do I get to you?",
                "Where is your office?",
            ],
        ),
        (
            [
                pattern(r"\b(?:accept|take|pay|payment)"),
                pattern(r"\b(?:cash|visa|mastercard|(?:credit|debit|major) cards?)\b"),
            ],
            &["How can I pay?", "Can I pay by credit card, Visa or cash?"],
        ),
    ]
});

/// What a question asks for, and what any answer to it must then hold.
static NEEDED: LazyLock<[(Regex, Regex); 16]> = LazyLock::new(|| {
    let span = r"\b(?:seconds?|min(?:ute)?s?|hours?|days?|nights?|weeks?|months?|years?)\b";
    let when = format!(
        r"{CLOCK}|{span}|[0-9]|\b(?:{DAY}|week\w+|morning|afternoon|evening|daily|before|after|when|time|until|during|from|always|spring|summer|autumn|fall|winter)s?\b"
    );
    [
        (
            r"\bhow much\b(?: (?:is|are|does|do|for|to|would|will|was|extra)\b|\?)|\b(?:costs?|prices?|pricing|expensive|bucks|dollars)\b|\byou charge\b|^what do.* charge\b",
            r"[$£€¥₹%]|\b(?:free|costs?|prices?|fees?|charges?d?|rates?|dollars|pounds|euros|included|complimentary|quote|how much)\b",
        ),
        (r"\bhow long\b", &format!(r"{span}|\b(?:long|until|since|overnight|lifetime)\b")),
        (r"^(?:when|what time)\b", &when),
        (r"\b(?:your|the|an?) e-?mail\b", r"@|\be-?mail\b"),
        (r"\b(?:phone|telephone|fax) number\b", r"[0-9]{3}"),
        (r"\bfax\b", r"\bfax\b"),
        (r"\bhow (?:many|old|big|far|tall|deep|large|heavy)\b", r"[0-9]|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|hundred|any|no limit|how)\b"),
        (r"\b(?:discount|coupon)", r"%|\b(?:discount\w*|coupons?|off|less|reduced|half|percent|free|concessions?|save)\b"),
        (r"^who(?:(?:.s| is| are) (?:the|your)| owns| runs| teaches)\b", r"\b(?:who|dr|doctor|mr|mrs|ms|is the|are the|is our|are our|our \w+ (?:\w+ )?(?:is|are)|run by|owne[dr]|manager|taught by|led by|eligible|anyone)\b"),
        (r"\bhow often\b", r"\b(?:every|each|once|twice|times|daily|weekly|monthly|yearly|annual\w*|how often|\w+days)\b"),
        (r"\bhow long have\b|\bwhen (?:was|were|did)\b", r"\b(?:since|[12][0-9]{3}|years|founded|established|built)\b"),
        (r"\b(?:another|other|more) (?:branch|location|office|store|shop|site)", r"\b(?:branch\w*|locations?|offices|stores|shops|sites)\b"),
        (r"\bhow deep\b", r"\b(?:deep|depth)\b"),
        (r"\b(?:licen[sc]e|registration|tax) number\b", r"[0-9]{4}"),
        (r"\bpassword\b", r"\b(?:password|code)\b"),
        (r"\bbrands?\b", r"\b(?:brands?|makes?|stock|use|sell|carry)\b"),
    ]
    .map(|(asked, held)| (pattern(asked), pattern(held)))
});

/// The questions that callers usually ask for the kind of fact that a text holds.
pub fn usual_questions(text: &str) -> Vec<&'static str> {
    let held = USUAL
        .iter()
        .filter(|(signs, _)| signs.iter().all(|sign| sign.is_match(text)));
    held.flat_map(|(_, questions)| questions.iter().copied())
        .collect()
}

/// Whether a question asks for a kind of fact, such as a price, that a text does not hold.
pub fn lacks(text: &str, question: &str) -> bool {
    NEEDED
        .iter()
        .any(|(asked, held)| asked.is_match(question) && !held.is_match(text))
}

/// Whether a question asks what something costs.
pub fn asks_price(question: &str) -> bool {
    NEEDED[0].0.is_match(question)
}

/// The days of the week that a text speaks of, as bits from Monday up.
pub fn days(text: &str) -> u8 {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r"\b(?:({DAY})(?: ?(?:to|through|thru|until|-|–) ?({DAY}))?|(weekend|weekday|daily|every day|seven days a week)s?)\b"
        ))
    });
    let number = |name: regex::Match| {
        DAYS.iter()
            .position(|day| name.as_str().to_lowercase().starts_with(day))
    };
    NAMED.captures_iter(text).fold(0, |days, found| {
        let Some(first) = found.get(1).and_then(number) else {
            return days
                | match found[0].to_lowercase().trim_end_matches('s') {
                    "weekend" => 0b110_0000,
                    "weekday" => 0b001_1111,
                    _ => 0b111_1111,
                };
        };
        let last = found.get(2).and_then(number).unwrap_or(first);
        (0..=(last + 7 - first) % 7).fold(days, |days, step| days | 1 << ((first + step) % 7))
    })
}

/// Whether a question names days of the week, and a text only others.
pub fn other_days(text: &str, question: &str) -> bool {
    let (asked, own) = (days(question), days(text));
    asked != 0 && own != 0 && asked & own == 0
}

/// Whether a word says only what kind of fact is wanted, which [`lacks`] looks for.
pub fn names_kind(word: &str) -> bool {
    listed(
        "cost costs price prices pricing long time times hours old policy",
        word,
    )
}

/// Whether a question is about the caller's own affairs or wants advice, which a site's knowledge seldom holds.
pub fn needs_a_person(question: &str) -> bool {
    static PERSONAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:is|are|what.s|what is|when.s|when is|where.s|where is|when does) my\b|^(?:why|has|did|was|were)\b",
            r"|^you(?: already|.ve \w+ed|.ll)\b|\bsaid\b|^(?:i.m|my \w+ is|\w+.s) (?:booked|moved|confirmed)|^my \w+ has \w+ed",
            r"|\bstatus of my\b|\bi owe\b|^how(?:.s| is) my\b|^where am i\b|^is (?:dr|doctor|mr|mrs|ms)\b.*\b(?:in|working|there|available)\b",
            r"|\b(?:best (?:\w+ )?(?:for|treatment)|is best|recommend|is it safe|risky|side effects?|bad for)\b|\b(?:how much|how often|which \w+) should\b",
        ))
    });
    PERSONAL.is_match(question)
}
