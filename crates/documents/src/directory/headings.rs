//! Classifies a column by the words of its heading, in English, German, French or Spanish.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use tipring_language::fold;

/// No heading is longer, and finding words in a run of letters takes time with its length.
const MAX_HEADING_CHARS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Word {
    Name,
    Whole,
    First,
    Last,
    Nick,
    Preferred,
    Person,
    Contact,
    Company,
    Department,
    Role,
    Extension,
    Account,
    Alias,
    Email,
    Principal,
    Address,
    Phone,
    Number,
    /// "No." is short for "number", but alone it heads a count of rows.
    No,
    Work,
    Office,
    Mobile,
    Inbound,
    Main,
    Other,
    Home,
    NoVoice,
    Label,
    Secret,
    SomeoneElse,
    Pbx,
    Filler,
    Unknown,
}
use Word::*;

const VOCABULARY: &[(Word, &str)] = &[
    (Name, "name nombre nom"),
    (
        Whole,
        "full display complete complet completo anzeige vollstandiger real",
    ),
    (First, "first given forename christian fname vorname prenom"),
    (
        Last,
        "last family surname secondname lname nachname familien apellido famille",
    ),
    (Nick, "nick known aka spitzname rufname apodo surnom"),
    (Preferred, "preferred"),
    (
        Person,
        "employee staff member person user colleague agent mitarbeiter empleado",
    ),
    (Contact, "contact kontakt contacto"),
    (
        Company,
        "company organization organisation org firma societe empresa organizacion",
    ),
    (
        Department,
        "department dept team division abteilung departamento departement service",
    ),
    (Role, "role rolle rol"),
    (
        Extension,
        "extension ext extn exten internal intern interne interno ipphone durchwahl nebenstelle poste anexo",
    ),
    (Account, "username account login mailbox dn"),
    (Alias, "alias"),
    (
        Email,
        "email mail mailto courriel messagerie correo electronico electronique",
    ),
    (Principal, "principal upn"),
    (Address, "address addr adresse direccion"),
    (
        Phone,
        "phone telephone tel telefon telefono landline festnetz rufnummer fixe fijo lineuri",
    ),
    (Number, "number nummer numero"),
    (No, "no nr num ndeg"),
    (
        Work,
        "work business direct daytime ddi geschaftlich dienstlich trabajo travail professionnel",
    ),
    (Office, "office desk buro bureau oficina"),
    (
        Mobile,
        "mobile mob cell cellular iphone gsm mobil handy portable movil celular",
    ),
    (Inbound, "did"),
    (Main, "main primary haupt"),
    (
        Other,
        "other alternate alternative alt secondary second car weiteres auto autre voiture otro",
    ),
    (
        Home,
        "home personal private residence evening privat domicile personnel particular casa",
    ),
    (
        NoVoice,
        "fax facsimile telefax telecopie pager beeper bleep telex tty tdd textphone modem buscapersonas",
    ),
    (Label, "type label typ tipo"),
    (
        Secret,
        "password passwd passphrase passcode pass pwd pw pin secret token kennwort passwort passe contrasena clave",
    ),
    (
        SomeoneElse,
        "assistant secretary manager supervisor spouse wife husband partner parent mother father guardian kin emergency ice recovery forward forwarding fwd outbound switchboard assistent asistente notfall urgence emergencia",
    ),
    (
        Pbx,
        "voicemail vm sip caller callerid cid registration register auth",
    ),
    (
        Filler,
        "value dial line directory to of and as or x de du del la le der",
    ),
];

/// What a field of a person is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    Name,
    FirstName,
    LastName,
    Company,
    Nicknames,
    Department,
    Roles,
    Extension,
    Number,
    Email,
}

/// Whose number or address it is, the best to use first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Work,
    Plain,
    Mobile,
    Other,
    OwnMobile,
    /// Under a label of somebody's own making.
    Unsure,
    /// An outside number that the PBX sends to their extension.
    Inbound,
    Home,
    /// A fax, a pager or somebody else's.
    Never,
}

/// How sure the heading alone makes the column's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    Sure,
    /// Only if the cells look the part: `Business` may hold numbers, or a trade.
    IfItFits,
    /// And only if no other column holds the field, since the heading has words that are not known.
    LastResort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Holds(Field, Kind, Certainty),
    /// The kind of the number or address beside it, as in `Phone 1 - Label`.
    Labels(Option<Field>),
    Secret,
    NoVoice,
    SomeoneElses,
    Unknown,
}

/// A heading's words, each known one by its meaning.
pub(super) struct Heading {
    words: Vec<Word>,
    /// The 2 of `Phone 2`.
    pub ordinal: String,
}

impl Heading {
    pub fn read(written: &str) -> Heading {
        static REMARK: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\[[^\]]*\]|(?i)\((?:required|optional|s)\)").expect("a valid pattern")
        });
        static CAMEL_CASE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\p{Ll})(\p{Lu})").expect("a valid pattern"));
        static RUN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"'s\b|\p{L}+").expect("a valid pattern"));
        let written = String::from_iter(written.chars().take(MAX_HEADING_CHARS));
        let bare = REMARK.replace_all(&written, " ");
        let bare = if bare.trim().is_empty() {
            &*written
        } else {
            &*bare
        };
        let spaced = fold(&CAMEL_CASE.replace_all(bare, "$1 $2"));
        let runs = Vec::from_iter(RUN.find_iter(&spaced).map(|run| run.as_str()));
        let (mut words, mut rest) = (Vec::new(), &runs[..]);
        while let [run, after @ ..] = rest {
            // `E-mail`, `User name` and `IP phone` are each one word.
            let pair = after
                .first()
                .and_then(|next| known(&format!("{run}{next}")));
            rest = &after[usize::from(pair.is_some())..];
            match pair {
                Some(word) => words.push(word),
                None if *run == "'s" => {}
                None => words.extend(parts(run)),
            }
        }
        words.retain(|word| *word != Filler);
        if words != [No] {
            words
                .iter_mut()
                .filter(|word| **word == No)
                .for_each(|word| *word = Number);
        }
        Heading {
            words,
            ordinal: spaced.replace(|c: char| !c.is_ascii_digit(), ""),
        }
    }

    fn has(&self, word: Word) -> bool {
        self.words.contains(&word)
    }

    fn has_any(&self, words: &[Word]) -> bool {
        words.iter().any(|word| self.has(*word))
    }

    /// Whether it has one of `heads`, and no other word but those and `beside`.
    fn is(&self, heads: &[Word], beside: &[Word]) -> bool {
        let fits = |word: &Word| heads.contains(word) || beside.contains(word);
        self.has_any(heads) && self.words.iter().all(fits)
    }

    pub fn is_from_pbx(&self) -> bool {
        self.has(Pbx)
    }

    /// Whether the heading is one of the other words that a PBX uses for an extension.
    pub fn may_be_extension(&self, in_pbx_export: bool) -> bool {
        self.is(&[Alias], &[]) || (in_pbx_export && self.is(&[Account, Number], &[]))
    }

    /// `Contact` heads names, or numbers.
    pub fn is_bare_contact(&self) -> bool {
        self.is(&[Contact], &[])
    }

    pub fn is_bare_number(&self) -> bool {
        self.is(&[Number], &[])
    }

    /// `Office 214` is a room, and `Phone 214` an extension.
    pub fn may_hold_rooms(&self) -> bool {
        self.has(Office) && !self.has(Phone)
    }

    /// `None` if its words do not say.
    pub fn kind(&self) -> Option<Kind> {
        Some(match () {
            _ if self.has_any(&[NoVoice, SomeoneElse]) => Kind::Never,
            _ if self.has(Mobile) && self.has(Home) => Kind::OwnMobile,
            _ if self.has(Mobile) => Kind::Mobile,
            _ if self.has_any(&[Work, Office]) && !self.has_any(&[Home, Inbound, Other]) => {
                Kind::Work
            }
            _ if self.has(Home) => Kind::Home,
            _ if self.has(Inbound) => Kind::Inbound,
            _ if self.has_any(&[Main, Other, Principal]) => Kind::Other,
            _ => return None,
        })
    }

    /// As the label of one number or address.
    pub fn label_kind(&self) -> Kind {
        self.kind().unwrap_or(match self.has(Unknown) {
            true => Kind::Unsure,
            false => Kind::Other,
        })
    }

    /// Whether all of it says what kind of number follows, as `Work phone` or `Fax` does.
    pub fn is_phone_label(&self) -> bool {
        self.is(
            &[
                Phone, Work, Office, Mobile, Inbound, Main, Other, Home, NoVoice,
            ],
            &[Number],
        )
    }

    pub fn meaning(&self) -> Meaning {
        use Certainty::*;
        const KINDS: [Word; 7] = [Work, Office, Mobile, Inbound, Main, Other, Home];
        const WHOSE: [Word; 3] = [Person, Contact, Preferred];
        let kind = self.kind().unwrap_or(Kind::Plain);
        let holds = |field, certainty| Meaning::Holds(field, kind, certainty);
        let with = |more: &[Word]| [&KINDS[..], &WHOSE, more].concat();
        let sure_unless = |doubt: bool| if doubt { IfItFits } else { Sure };
        match () {
            _ if self.has(Secret) => Meaning::Secret,
            _ if self.has(SomeoneElse) => Meaning::SomeoneElses,
            _ if self.has(NoVoice) => Meaning::NoVoice,
            _ if self.is(&[Label], &[]) => Meaning::Labels(None),
            _ if self.has(Label) && self.is(&[Email], &[Label]) => {
                Meaning::Labels(Some(Field::Email))
            }
            _ if self.has(Label) && self.is(&[Phone, Number], &[Label]) => {
                Meaning::Labels(Some(Field::Number))
            }
            _ if self.is(&[Nick, Alias], &[Name]) => holds(Field::Nicknames, Sure),
            _ if self.has_any(&[Name, First]) && self.is(&[Preferred], &[Name, First]) => {
                holds(Field::Nicknames, Sure)
            }
            _ if self.is(&[First], &[Name, Person, Contact]) => holds(Field::FirstName, Sure),
            _ if self.is(&[Last], &[Name, Person, Contact]) => holds(Field::LastName, Sure),
            _ if self.is(&[Name], &[Whole, First, Last, Person, Contact]) => {
                holds(Field::Name, Sure)
            }
            _ if self.is(&[Person, Contact], &[]) => {
                Meaning::Holds(Field::Name, Kind::Other, IfItFits)
            }
            _ if self.is(&[Company], &[Name]) => holds(Field::Company, Sure),
            _ if self.is(&[Department], &[Name, Company, Person]) => holds(Field::Department, Sure),
            _ if self.is(&[Role], &[]) => holds(Field::Roles, Sure),
            _ if self.is(
                &[Email],
                &with(&[Address, Principal, Account, Pbx, Company]),
            ) =>
            {
                holds(Field::Email, sure_unless(self.has_any(&[Pbx, Account])))
            }
            _ if self.is(&[Principal], &[Person, Name]) => {
                Meaning::Holds(Field::Email, Kind::Home, IfItFits)
            }
            _ if self.is(&[Extension], &with(&[Phone, Number, Pbx])) => {
                holds(Field::Extension, sure_unless(self.has(Pbx)))
            }
            // The company's own number would bring the caller back here.
            _ if self.has(Company) && self.is(&[Phone], &[Company, Main, Principal, Number]) => {
                Meaning::SomeoneElses
            }
            _ if self.is(&[Phone, Mobile], &with(&[Number, Principal, Company])) => {
                holds(Field::Number, Sure)
            }
            _ if self.is(&[Number], &[Contact]) => holds(Field::Number, Sure),
            _ if self.is(&KINDS, &[Number, Contact]) => holds(Field::Number, IfItFits),
            _ => self
                .last_resort()
                .map_or(Meaning::Unknown, |field| holds(field, LastResort)),
        }
    }

    /// By its last word, as in `Teams phone` or `Caller ID name`.
    fn last_resort(&self) -> Option<Field> {
        let mut words = self.words.iter().rev();
        match words.find(|word| ![Number, Address].contains(word))? {
            Name if !self.has_any(&[Email, Company, Department, First, Last]) => Some(Field::Name),
            Extension => Some(Field::Extension),
            Email => Some(Field::Email),
            Account if self.words.len() == 1 => Some(Field::Email),
            Unknown if self.has(Email) && !self.has(Name) => Some(Field::Email),
            Phone | Mobile if !self.has(Pbx) => Some(Field::Number),
            // Makers cut their own words short, as in `cell_dis`.
            Unknown if self.words == [Mobile, Unknown] => Some(Field::Number),
            Unknown if self.has_any(&[Work, Mobile]) && self.has_any(&[Phone, Number]) => {
                Some(Field::Number)
            }
            _ => None,
        }
    }
}

fn known(word: &str) -> Option<Word> {
    static WORDS: LazyLock<HashMap<&str, Word>> = LazyLock::new(|| {
        let each = |(meaning, words): &(Word, &'static str)| {
            Vec::from_iter(words.split(' ').map(|word| (word, *meaning)))
        };
        VOCABULARY.iter().flat_map(each).collect()
    });
    // A short word and an `s` turn up inside too many others.
    let singular = || word.strip_suffix('s').filter(|it| it.len() > 3);
    WORDS.get(word).or_else(|| WORDS.get(singular()?)).copied()
}

/// The fewest known words that make up a run of letters, as `mobiltelefon` and `vmpin` are made.
fn parts(run: &str) -> Vec<Word> {
    let mut ways: Vec<Option<Vec<Word>>> = vec![Some(Vec::new())];
    for end in 1..=run.len() {
        let way = (0..end).filter_map(|start| {
            let before = ways[start].as_ref()?;
            Some([&before[..], &[known(run.get(start..end)?)?]].concat())
        });
        ways.push(way.min_by_key(Vec::len));
    }
    let is_secret = || (0..run.len()).any(|start| run.get(start..).and_then(known) == Some(Secret));
    let whole = ways.pop().flatten();
    whole.unwrap_or_else(|| vec![if is_secret() { Secret } else { Unknown }])
}
