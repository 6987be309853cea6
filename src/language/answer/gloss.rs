//! Another language's words as the English ones that the readers of answers know.

use super::figures::UNITS;
use super::words::{self, Word};
use crate::language::Language;

/// Stands for a word with no gloss, so that it cannot pass for an English one.
const UNKNOWN: &str = "_";

/// The numbers from nought to nineteen.
pub const SPANISH_UNITS: [&str; 20] = [
    "cero",
    "uno",
    "dos",
    "tres",
    "cuatro",
    "cinco",
    "seis",
    "siete",
    "ocho",
    "nueve",
    "diez",
    "once",
    "doce",
    "trece",
    "catorce",
    "quince",
    "dieciseis",
    "diecisiete",
    "dieciocho",
    "diecinueve",
];
pub const SPANISH_MONTHS: [&str; 12] = [
    "enero",
    "febrero",
    "marzo",
    "abril",
    "mayo",
    "junio",
    "julio",
    "agosto",
    "septiembre",
    "octubre",
    "noviembre",
    "diciembre",
];
/// What comes before a name.
pub const SPANISH_INTRODUCTIONS: &str = "hola, si, buenos dias, buenas tardes, buenas noches, me llamo, mi nombre es, yo, soy, habla, le habla, de parte de";

/// Comma-separated phrases, folded, and their gloss. The longest that matches is taken.
const SPANISH: &[(&str, &str)] = &[
    ("si, sip, afirmativo, claro que si, creo que si", "yes"),
    (
        "no, nop, negativo, claro que no, por supuesto que no, desde luego que no, creo que no, para nada, en absoluto, de ninguna manera",
        "no",
    ),
    (
        "no es, no esta, no son, no estoy, no quiero, no me, nunca, tampoco",
        "not",
    ),
    (
        "correcto, correcta, exacto, exactamente, cierto, eso es, asi es, eso mismo, efectivamente, perfecto, bien, de acuerdo, adelante",
        "correct",
    ),
    (
        "claro, vale, ok, okay, por supuesto, desde luego, dale, como no",
        "sure",
    ),
    (
        "incorrecto, incorrecta, equivocado, equivocada, falso, mal",
        "wrong",
    ),
    ("no hay problema, por que no, no importa", "no problem"),
    (
        "quiza, quizas, tal vez, a lo mejor, puede ser, puede que, depende, no se, no lo se, no estoy seguro, no estoy segura, no recuerdo, no me acuerdo, no entiendo, no le entiendo, ni idea",
        "maybe",
    ),
    ("por favor", "please"),
    ("gracias, muchas gracias", "thanks"),
    (
        "hola, buenos dias, buenas tardes, buenas noches, buenas",
        "hello",
    ),
    ("adios, hasta luego", "goodbye"),
    ("pues, bueno", "well"),
    ("eh, em, mm, mmm", "um"),
    ("un momento, un segundo, a ver", "let me see"),
    (
        "perdon, perdone, disculpe, digo, mejor dicho, quiero decir",
        "sorry",
    ),
    ("y", "and"),
    ("pero", "but"),
    ("porque", "because"),
    ("el, la, los, las, mi, mis", "the"),
    ("un, una", "a"),
    ("de, del, con, para, por, en", "of"),
    ("es, son", "is"),
    ("guion", "dash"),
    ("coma, punto", "point"),
    ("menos", "minus"),
    ("doble", "double"),
    ("triple", "triple"),
    ("veinte", "twenty"),
    ("treinta", "thirty"),
    ("cuarenta", "forty"),
    ("cincuenta", "fifty"),
    ("sesenta", "sixty"),
    ("setenta", "seventy"),
    ("ochenta", "eighty"),
    ("noventa", "ninety"),
    ("cien, ciento", "one hundred"),
    ("quinientos, quinientas", "five hundred"),
    ("setecientos, setecientas", "seven hundred"),
    ("novecientos, novecientas", "nine hundred"),
    ("mil", "thousand"),
    ("millon, millones", "million"),
];

/// The words of `text` in English. Figures are the same in every language.
pub fn words(language: Language, text: &str) -> Vec<Word> {
    let said = words::split(text);
    if language.is_english() {
        return said;
    }
    let (mut glossed, mut at) = (Vec::new(), 0);
    while let Some(word) = said.get(at) {
        let known = (language == Language::SPANISH).then(|| spanish(&said, at, &glossed));
        let (length, gloss) = match known.flatten() {
            Some(found) => found,
            None if word.is_figure() => (1, word.text.clone()),
            None => (1, UNKNOWN.to_owned()),
        };
        let gaps = std::iter::once(word.gap.as_str()).chain(std::iter::repeat(" "));
        glossed.extend(gloss.split_whitespace().zip(gaps).map(|(text, gap)| Word {
            text: text.to_owned(),
            raw: text.to_owned(),
            gap: gap.to_owned(),
        }));
        at += length;
    }
    glossed
}

/// How many words are taken from `at`, and their gloss.
fn spanish(said: &[Word], at: usize, before: &[Word]) -> Option<(usize, String)> {
    let rest = &said[at..];
    let end = rest.iter().skip(1).position(Word::starts_clause);
    let clause = &rest[..end.map_or(rest.len(), |end| end + 1)];
    let opens = at == 0 || rest[0].starts_clause();
    let previous = before.last().filter(|_| !opens);
    let after_tens =
        previous.is_some_and(|word| word.is("thirty forty fifty sixty seventy eighty ninety"));
    let after_number = previous.is_some_and(|word| {
        word.is_figure() || word.is("hundred twenty") || UNITS.contains(&word.text.as_str())
    });
    let word = rest[0].text.as_str();
    let gloss = match word {
        // "Treinta y cinco" is one number.
        "y" if after_tens && rest.len() > 1 => String::new(),
        "mil" if !after_number && !after_tens => "one thousand".to_owned(),
        // Without its accent, and inside a clause, it is "if".
        "si" if rest[0].raw.is_ascii() && !opens && clause.len() > 1 => "if".to_owned(),
        _ if let Some(number) = spanish_number(word) => number,
        _ => {
            let found = SPANISH.iter().filter_map(|(phrases, gloss)| {
                Some((words::starts_with(clause, phrases)?, *gloss))
            });
            return found
                .max()
                .map(|(length, gloss)| (length, gloss.to_owned()));
        }
    };
    Some((1, gloss))
}

/// The numbers that are built on a unit, such as "veintidós" and "trescientos".
fn spanish_number(word: &str) -> Option<String> {
    let unit = |word: &str| {
        SPANISH_UNITS
            .iter()
            .position(|name| *name == word)
            .map(|at| UNITS[at])
    };
    if let Some(rest) = word.strip_prefix("veinti") {
        return Some(format!("twenty {}", unit(rest)?));
    }
    match word
        .strip_suffix("cientos")
        .or(word.strip_suffix("cientas"))
    {
        Some(count) => Some(format!("{} hundred", unit(count)?)),
        None => unit(word).map(str::to_owned),
    }
}

#[cfg(test)]
mod tests {
    use crate::language::{Ending, Expect, Heard, Kind, Language, Reading};

    fn read(code: &str, kind: Kind, text: &str) -> Reading {
        let expect = Expect {
            kind,
            language: Language::new(code).unwrap(),
            ..Expect::default()
        };
        expect.read(&Heard::typed(text))
    }

    fn check(code: &str, kind: Kind, cases: &[(&str, &str)]) {
        for (text, value) in cases {
            assert_eq!(
                read(code, kind, text).value.unwrap_or_default(),
                *value,
                "{text}"
            );
        }
    }

    #[test]
    fn spanish_yes_and_no() {
        check(
            "es",
            Kind::YesNo,
            &[
                ("Sí.", "yes"),
                ("si por favor", "yes"),
                ("Claro, está bien.", "yes"),
                ("Así es", "yes"),
                ("No, gracias.", "no"),
                ("No es correcto.", "no"),
                ("Claro que no", "no"),
                ("Sí, perdón, no.", "no"),
                ("No sé.", ""),
                ("No estoy segura", ""),
                ("Quiero saber si abren hoy", ""),
                ("Ya veremos", ""),
            ],
        );
    }

    #[test]
    fn spanish_numbers() {
        check(
            "es",
            Kind::Digits,
            &[
                ("cuatro cero doble siete", "4077"),
                ("once veintidós", "1122"),
                ("uno dos tres, perdón, uno dos cuatro", "124"),
            ],
        );
        check(
            "es",
            Kind::Phone,
            &[
                (
                    "Es el seiscientos doce, treinta y cuatro, cincuenta y seis, setenta y ocho.",
                    "612345678",
                ),
                ("Mi número es 415-555-0123.", "4155550123"),
            ],
        );
        check(
            "es",
            Kind::Number,
            &[
                ("mil quinientos veinte", "1520"),
                ("treinta y dos mil", "32000"),
                ("tres coma cinco", "3.5"),
                ("1.500", "1500"),
                ("3,5", "3.5"),
            ],
        );
        check(
            "es",
            Kind::Name,
            &[("Hola, me llamo María López.", "María López")],
        );
    }

    #[test]
    fn english_words_mean_nothing_in_another_language() {
        check("pl", Kind::YesNo, &[("No tak.", "")]);
        check("pl", Kind::Digits, &[("ten to 42", "42")]);
        check("fr", Kind::Date, &[("3/4/2027", "")]);
        assert_eq!(
            read("es", Kind::Text, "Quiero hablar con").ending,
            Ending::Open
        );
        assert_eq!(read("fr", Kind::Text, "Il y en a.").ending, Ending::Likely);
    }
}
