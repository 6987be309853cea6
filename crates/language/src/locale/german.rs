//! The German locale's word tables.

use super::{Counting, Locale};

pub const GERMAN: Locale = Locale {
    yes_no: &["ja", "nein", "nee", "genau"],
    digits: ["null", "eins", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht", "neun"],
    question: "Ist das richtig?",
    translations: "\
yes: ja, jawohl, jo, jup, doch
no: nein, nee, ne, auf keinen fall, keinesfalls
not: nicht, kein, keine, keinen, nie, niemals
correct: richtig, korrekt, genau, stimmt, passt, gut, sehr gut, perfekt, in ordnung, einverstanden, so ist es
sure: ok, okay, klar, naturlich, sicher, gern, gerne, selbstverstandlich, auf jeden fall
wrong: falsch, falsche, verkehrt
no problem: kein problem, warum nicht
maybe: vielleicht, eventuell, kommt darauf an, kommt drauf an, weiss nicht, weiss ich nicht, weiss es nicht, nicht sicher, nicht ganz sicher, keine ahnung, verstehe nicht, nicht verstanden, jein, wie bitte
thats all: das ist alles, das war alles, das wars, das ware alles, sonst nichts
please: bitte
thanks: danke, vielen dank, danke schon, dankeschon, danke sehr
hello: hallo, guten tag, guten morgen, guten abend, gruss gott, moin, servus, gruezi
goodbye: auf wiederhoren, auf wiedersehen, wiederhoren, tschuss
well: also, na, nun
um: ah, ahm, hm, ohm
let me see: moment, einen moment, augenblick, einen augenblick
sorry: entschuldigung, verzeihung, ich meine, lieber, besser gesagt
how: wie, wann, wo, was, wer, warum, welche, welcher, welches, wieviel, haben sie, sind sie, kann ich, kann man, gibt es, wissen ob
leave a message: nachricht hinterlassen
and: und
but: aber, sondern
because: weil
the: der, die, den, dem, am, mein, meine
it: das, es
of: von, vom, fur
in: in, im
at: um, gegen
is: ist, lautet
dash: strich, bindestrich
point: komma, punkt
minus: minus
double: doppel, zweimal, zweimal die
triple: dreimal, dreimal die
euros: euro, franken, dollar
none: keiner, niemand
a dozen: ein dutzend
one point five: anderthalb, eineinhalb
and a half: einhalb
halfway: halb
quarter: viertel
quarter before: dreiviertel, drei viertel
before: vor
after: nach
between: zwischen
until: bis
or: oder
oclock: uhr
minutes: minute, minuten
morning: morgens, am morgen, fruh, vormittag, vormittags
afternoon: nachmittag, nachmittags, mittags
evening: abend, abends
night: nacht, nachts
noon: mittag
midnight: mitternacht
this morning: heute morgen
today: heute
tomorrow: morgen
day after tomorrow: ubermorgen
yesterday: gestern
yesterday morning: gestern morgen
day before yesterday: vorgestern
this: diesen, diese, dieses, diesem, kommenden
next: nachsten, nachste, nachster, nachstes
after next: ubernachsten, ubernachste
last: letzten, letzte, letztes, vergangenen, vorigen
day: tag
days: tage, tagen
week: woche
weeks: wochen
month: monat, monats
months: monate, monaten
year: jahr, jahres
years: jahre, jahren
people: personen, leute
saturday: sonnabend
january: janner",
    weak_yes: "ja doch",

    numerals: "null=0 ein=1 eins=1 eine=1 einen=1 einer=1 einem=1 zwei=2 zwo=2 drei=3 vier=4 funf=5 sechs=6 sieben=7 acht=8 \
        neun=9 zehn=10 elf=11 zwolf=12 dreizehn=13 vierzehn=14 funfzehn=15 sechzehn=16 siebzehn=17 achtzehn=18 neunzehn=19 \
        zwanzig=20 dreissig=30 vierzig=40 funfzig=50 sechzig=60 siebzig=70 achtzig=80 neunzig=90 hundert=x100 \
        tausend=x1000 million=x1000000 millionen=x1000000",
    and: "und",
    counting: Counting::UnitsFirst,
    articles: "ein eine einen einer einem",
    ordinals: "erste=1 ersten=1 erster=1 dritte=3 dritten=3 dritter=3 siebte=7 siebten=7 siebter=7 achte=8 achten=8 achter=8",
    ordinal_endings: "te ten ter ste sten ster",

    months: ["Januar", "Februar", "März", "April", "Mai", "Juni", "Juli", "August", "September", "Oktober", "November", "Dezember"],
    weekdays: ["Montag", "Dienstag", "Mittwoch", "Donnerstag", "Freitag", "Samstag", "Sonntag"],

    introductions: "hallo, guten tag, guten morgen, guten abend, ja, also, ahm, ich heisse, ich bin, mein name ist, der name ist, \
        hier ist, hier spricht, hier, auf den namen",
    pleasantries: "hallo, guten tag, guten morgen, guten abend, gruss gott, ja, also, ahm, bitte",
    refusals: "nicht, kein, keine, keinen, ich will nicht, ich will kein, ich will keine, ich will keinen, ich mochte nicht, \
        ich mochte kein, ich mochte keine, ich mochte keinen, ich brauche kein, ich brauche keine, ich brauche keinen, \
        es geht nicht um, statt, anstatt",
    resumptions: "sondern, aber, ich will nur, ich mochte nur",
    stop_words: "der die das den dem des ein eine einen einem einer ich mir mich mein meine sie ihr ihre ihnen wir uns unser unsere \
        es man von vom zu zum zur in im an am auf bei mit fur um und oder ob dass nicht ist sind bin hat haben habe gibt \
        kann konnen mochte will wissen wie wann wo was wer welche welcher welches viel sehr auch denn hallo bitte danke",

    day,
    of: " ",
    hour: |hour| if hour == 1 { "ein Uhr".to_owned() } else { format!("{hour} Uhr") },
    oclock: "Uhr",
    to: "bis",
    dot: "Punkt",
    abbreviations: "Hr.=Herr, Dr.=Doktor, Prof.=Professor, Str.=Straße, Nr.=Nummer, Tel.=Telefon, ca.=circa, z. B.=zum Beispiel, \
        z.B.=zum Beispiel, bzw.=beziehungsweise, usw.=und so weiter, inkl.=inklusive, MwSt.=Mehrwertsteuer",
};

/// The ordinals without their endings, from the first.
const DAYS: &str = "erst zweit dritt viert fünft sechst siebt acht neunt zehnt elft zwölft dreizehnt vierzehnt fünfzehnt \
    sechzehnt siebzehnt achtzehnt neunzehnt zwanzigst einundzwanzigst zweiundzwanzigst dreiundzwanzigst vierundzwanzigst \
    fünfundzwanzigst sechsundzwanzigst siebenundzwanzigst achtundzwanzigst neunundzwanzigst dreißigst einunddreißigst";

fn day(day: usize, before: &str) -> String {
    let ending = match before.to_lowercase().as_str() {
        "am" | "vom" | "zum" | "dem" | "den" | "ab" | "bis" => "en",
        "der" => "e",
        _ => "er",
    };
    let stem = DAYS.split(' ').nth(day.saturating_sub(1));
    stem.map_or_else(|| day.to_string(), |stem| format!("{stem}{ending}"))
}
