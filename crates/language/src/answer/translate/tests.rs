//! Tests of answers in Spanish, French and German.

use proptest::prelude::*;

use crate::AnswerKind::*;
use crate::{AnswerKind, Completeness, Expect, Language, ParsedAnswer, Recognition, is_question};

fn read(code: &str, kind: AnswerKind, text: &str) -> ParsedAnswer {
    let expect = Expect {
        kind,
        language: Language::new(code).unwrap(),
        // A Wednesday.
        today: jiff::civil::date(2027, 3, 3),
        ..Expect::default()
    };
    expect.read(&Recognition::typed(text))
}

/// Each line is a language, what was said, `=`, and the value if there is one.
fn check(kind: AnswerKind, cases: &str) {
    let wrong = cases.lines().filter_map(|line| {
        let (code, rest) = line.trim().split_once(' ')?;
        let (text, wanted) = rest.split_once('=').unwrap();
        let value = read(code, kind, text).value.unwrap_or_default();
        (value != wanted.trim()).then(|| format!("{line}, not {value}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn yes_and_no() {
    check(
        YesNo,
        "
        es Sí. = yes
        es si por favor = yes
        es Claro, está bien. = yes
        es No, gracias. = no
        es No es correcto. = no
        es Claro que no = no
        es Sí, perdón, no. = no
        es No estoy segura =
        es Quiero saber si abren hoy =
        fr Oui, c'est ça. = yes
        fr Tout à fait = yes
        fr Pas de problème = yes
        fr Ce n'est pas correct = no
        fr Non merci = no
        fr Je ne sais pas =
        fr Peut-être =
        de Ja, genau. = yes
        de Das stimmt = yes
        de Das stimmt nicht. = no
        de Das ist ja falsch = no
        de Nein danke = no
        de Ich weiß es nicht =
        pl No tak. =",
    );
}

#[test]
fn digits_and_phone_numbers() {
    check(
        Digits,
        "
        es cuatro cero doble siete = 4077
        es once veintidós = 1122
        es uno dos tres, perdón, uno dos cuatro = 124
        fr quatre-vingt-dix-sept soixante et onze = 9771
        fr soixante-dix deux = 702
        de zwo null einundzwanzig = 2021
        de dreißig fünf = 305
        pl ten to 42 = 42",
    );
    check(
        Phone,
        "
        es Es el seiscientos doce, treinta y cuatro, cincuenta y seis, setenta y ocho. = 612345678
        es Mi número es 415-555-0123. = 4155550123
        fr zéro un quarante-deux soixante-huit cinquante-trois zéro zéro = 0142685300
        fr C'est le 06.12.34.56.78 = 0612345678
        de null drei null, zwölf vierunddreißig sechsundfünfzig sieben = 0301234567",
    );
}

#[test]
fn numbers() {
    check(
        Number,
        "
        es mil quinientos veinte = 1520
        es treinta y dos mil = 32000
        es 32 mil = 32000
        es una mesa para cuatro = 4
        es una persona = 1
        es dos y medio = 2.5
        es 1.500 = 1500
        fr deux cent quatre-vingts = 280
        fr trois virgule cinq = 3.5
        fr 12 euros 50 = 12.5
        de zweitausenddreihundertfünfundvierzig = 2345
        de 0,125 = 0.125",
    );
}

#[test]
fn dates() {
    check(
        Date,
        "
        es el quince de abril = 2027-04-15
        es primero de mayo de mil novecientos ochenta y cinco = 1985-05-01
        es mañana por la mañana = 2027-03-04
        es pasado mañana a las tres y media = 2027-03-05
        es el lunes que viene = 2027-03-08
        es dentro de dos semanas = 2027-03-17
        es el veinte = 2027-03-20
        fr le 1er août 1990 = 1990-08-01
        fr le sept septembre à 14h30 = 2027-09-07
        fr vendredi à trois heures = 2027-03-05
        fr il y a trois jours = 2027-02-28
        fr 5/4/2027 = 2027-04-05
        de am dritten Oktober neunzehnhundertneunzig = 1990-10-03
        de Dienstag, den 16. = 2027-03-16
        de einundzwanzigster März = 2027-03-21
        de übermorgen = 2027-03-05
        de 5.4.27 = 2027-04-05
        de Guten Morgen =
        it 3/4/2027 =",
    );
}

#[test]
fn times() {
    check(
        Time,
        "
        es a las dos y media = 14:30
        es las doce menos cuarto de la mañana = 11:45
        es a la una de la tarde = 13:00
        es veinte para las ocho de la noche = 19:40
        es a las 5 a. m. = 05:00
        es a las nueve quince = 09:15
        fr 14h30 = 14:30
        fr neuf heures cinq = 09:05
        fr huit heures moins le quart du soir = 19:45
        fr midi et demi = 12:30
        fr minuit dix = 00:10
        fr vingt et une heures = 21:00
        de um halb drei = 14:30
        de halb eins = 12:30
        de fünf vor halb zehn = 09:25
        de Viertel nach acht abends = 20:15
        de dreiviertel elf = 10:45
        de sechzehn Uhr zwanzig = 16:20
        de 14.30 Uhr = 14:30",
    );
}

#[test]
fn names() {
    check(
        Name,
        "
        es Hola, me llamo María López. = María López
        es No quiero decirlo =
        fr Je m'appelle Jean Dupont, merci = Jean Dupont
        fr Je ne sais pas =
        de Mein Name ist Anna Müller = Anna Müller",
    );
}

#[test]
fn unfinished_phrases_and_questions_are_known() {
    assert_eq!(
        read("es", Text, "Quiero hablar con").completeness,
        Completeness::Open
    );
    assert_eq!(
        read("de", Text, "Ich habe eine Frage und").completeness,
        Completeness::Open
    );
    assert_eq!(
        read("it", Text, "Vado a.").completeness,
        Completeness::Likely
    );
    let asks = |code, text| is_question(&Language::new(code).unwrap().to_english(text));
    assert!(asks("fr", "combien coûte une consultation") && asks("it", "Siete aperti?"));
    assert!(!asks("es", "Necesito una cita") && !asks("es", "¿Puedo hablar con alguien?"));
}

proptest! {
    #![proptest_config(tipring_testing::seeded(64))]

    #[test]
    fn a_time_read_from_any_words_is_a_time(
        text in r"((mil|millón|cent|vingt|quatre|et|y|und|halb|vor|h|menos|midi|un|neun|[0-9]{1,3}|\PC)[ ,.:]?){0,30}",
    ) {
        for code in ["es", "fr", "de"] {
            for kind in [Number, Date, Name, Phone] {
                read(code, kind, &text);
            }
            let time = read(code, Time, &text).value;
            prop_assert!(time.is_none_or(|time| time.parse::<jiff::civil::Time>().is_ok()));
        }
    }
}
