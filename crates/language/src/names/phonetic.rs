//! Phonetic encoding of names, and alignment scores between a name and what was heard.

use rphonetic::{DoubleMetaphone, Encoder};

/// Longer words are no names, and would only cost time.
const MAX_LETTERS: usize = 40;

/// One word of a name.
#[derive(Clone, Debug, PartialEq)]
pub struct NameWord {
    /// In lower-case ASCII.
    pub letters: Box<str>,
    /// The same for two spellings that are said alike, such as Stephen and Steven.
    pub sound: Box<str>,
    /// Its Double Metaphone code. Consonants are often all that a recogniser keeps of an unknown name.
    pub skeleton: Box<str>,
}

impl NameWord {
    pub fn new(word: &str) -> NameWord {
        let mut letters = deunicode::deunicode(word).to_ascii_lowercase();
        letters.retain(|c| c.is_ascii_alphanumeric());
        letters.truncate(MAX_LETTERS);
        let skeleton = match letters.len() {
            0..=2 => String::new(),
            _ => DoubleMetaphone::new(Some(8)).encode(&letters),
        };
        NameWord {
            sound: sound(&letters).into(),
            skeleton: skeleton.into(),
            letters: letters.into(),
        }
    }

    /// The keypad digits that spell it.
    pub fn keys(&self) -> impl Iterator<Item = u8> {
        self.letters.bytes().map(|letter| match letter {
            b'a'..=b'z' => b"22233344455566677778889999"[usize::from(letter - b'a')],
            digit => digit,
        })
    }
}

/// Spellings and their sounds, of which the first that fits is taken. `^` is the word's start, and
/// `$` its end. `A`, `I` and `O` are long vowels, and `C`, `S` and `T` are "ch", "sh" and "th".
const SPELLINGS: &str = "^sean$=Son ^stephen=stiven ^steven=stiven ^geoff=jef ^thom=tom ^ther=ter ^anth=ant ^mc=mak \
    ^kn=n ^wr=r ^wh=w ^gh=g ^h=h ^ya=ya ^yo=yo ^yu=yu chr=kr chl=kl cho=ko chae=ke ck=k ce=se ci=si cy=si tch=C \
    sch=S ch=C sh=S th=T ph=f dg=j igh=I gh= ge=je gi=ji que$=k qu=kw mps=ms mb$=m ee=i ea=i ie=i ey$=i ei=i \
    ai=A ay=A oa=O oo=u ou=u ew=u au=o aw=o y=i c=k q=k x=ks z=s h=";

fn sound(letters: &str) -> String {
    static RULES: std::sync::LazyLock<Vec<(&str, &str)>> = std::sync::LazyLock::new(|| {
        let rules = SPELLINGS.split_ascii_whitespace();
        rules.filter_map(|rule| rule.split_once('=')).collect()
    });
    let word = format!("^{letters}$");
    let (mut rest, mut sounds) = (word.as_str(), Vec::new());
    while let Some(first) = rest.bytes().next() {
        let fits =
            |(from, _): &&(&str, &str)| from.as_bytes()[0] == first && rest.starts_with(from);
        let (from, to) = RULES
            .iter()
            .find(fits)
            .copied()
            .unwrap_or((&rest[..1], &rest[..1]));
        sounds.extend(to.bytes().filter(u8::is_ascii_alphanumeric));
        rest = &rest[from.len()..];
    }
    // A last "e" is silent, and lengthens a vowel that is one consonant before it.
    let end = sounds.len() - usize::from(sounds.ends_with(b"es"));
    if let [before @ .., vowel, consonant, b'e'] = &mut sounds[..end]
        && !is_vowel(*consonant)
        && (is_vowel(*vowel) || before.iter().copied().any(is_vowel))
    {
        if b"aio".contains(vowel) && *consonant != b'r' && !before.iter().copied().any(is_vowel) {
            vowel.make_ascii_uppercase();
        }
        sounds.remove(end - 1);
    }
    sounds.dedup_by(|a, b| a == b && a.is_ascii_alphabetic());
    sounds.into_iter().map(char::from).collect()
}

fn is_vowel(sound: u8) -> bool {
    matches!(sound, b'a' | b'e' | b'i' | b'o' | b'u' | b'A' | b'I' | b'O')
}

/// Alignment scores, in tenths: for each pair of symbols, and for each symbol that is lost or added.
struct Weights {
    pair: [[i8; 128]; 128],
    gap: [i8; 128],
}

/// What a symbol costs that was heard before or after the name, or that was cut from the name's end.
const STRAY: i32 = -4;
const CUT_OFF: i32 = -6;

impl Weights {
    /// `alike` has groups of symbols that are easily taken for each other on a telephone.
    fn new(alike: &str, weak: &[u8]) -> Weights {
        let mut weights = Weights {
            pair: [[-14; 128]; 128],
            gap: [-14; 128],
        };
        for group in alike.split(' ').map(str::as_bytes) {
            for (a, b) in group
                .iter()
                .flat_map(|a| group.iter().map(move |b| (*a, *b)))
            {
                weights.pair[usize::from(a)][usize::from(b)] = 1;
            }
        }
        for symbol in 0..128 {
            weights.pair[symbol][symbol] = if is_vowel(symbol as u8) { 14 } else { 19 };
        }
        weak.iter()
            .for_each(|symbol| weights.gap[usize::from(*symbol)] = -8);
        weights
    }

    /// The score of the name's best alignment with any part of what was heard.
    fn align(&self, heard: &[u8], name: &[u8]) -> i32 {
        let stray = |count: usize| STRAY * count as i32;
        let mut row: Vec<i32> = (0..=heard.len()).map(stray).collect();
        let mut best = i32::MIN;
        for (done, wanted) in (1..).zip(name) {
            let pairs = &self.pair[usize::from(*wanted)];
            let lost = i32::from(self.gap[usize::from(*wanted)]);
            let (mut diagonal, mut at) = (row[0], 1);
            row[0] += lost;
            while at <= heard.len() {
                let symbol = usize::from(heard[at - 1]);
                let score = (diagonal + i32::from(pairs[symbol]))
                    .max(row[at] + lost)
                    .max(row[at - 1] + i32::from(self.gap[symbol]));
                (diagonal, row[at]) = (row[at], score);
                let unsaid = CUT_OFF * (name.len() - done) as i32;
                best = best.max(score + unsaid + stray(heard.len() - at));
                at += 1;
            }
        }
        best.max(stray(heard.len() + name.len()))
    }
}

/// Scores the heard [`NameWord::sound`]s, run together, against a name's. About 17 for each match.
pub fn align_sounds(heard: &str, name: &str) -> i32 {
    static WEIGHTS: std::sync::LazyLock<Weights> = std::sync::LazyLock::new(|| {
        Weights::new(
            "aeiouAIO ptk bdg pb td kg fvT bv Tts Td sSC Cj jd mn lrw lo wu yi hk hf",
            b"aeiouAIOhrwy",
        )
    });
    WEIGHTS.align(heard.as_bytes(), name.as_bytes())
}

/// The same for [`NameWord::letters`], where those that rhyme are alike.
pub fn align_letters(heard: &str, name: &str) -> i32 {
    static WEIGHTS: std::sync::LazyLock<Weights> =
        std::sync::LazyLock::new(|| Weights::new("bdptv cz ck gj mn fsx aeiou iy", b"aeiouyh"));
    WEIGHTS.align(heard.as_bytes(), name.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_share_a_sound_only_if_they_are_said_alike() {
        let same = |pair: &str| {
            let (a, b) = pair.split_once('/').unwrap();
            NameWord::new(a).sound == NameWord::new(b).sound
        };
        for pair in "Stephen/Steven Smith/Smyth Clark/Clarke Sean/Shaun Marc/Mark Reid/Reed Zoë/Zoe Philip/Phillip".split(' ') {
            assert!(same(pair), "{pair}");
        }
        for pair in
            "Jan/Jane Jane/Jean John/Joan Tim/Tom Ellen/Helen Mills/Miles Paul/Paula".split(' ')
        {
            assert!(!same(pair), "{pair}");
        }
    }
}
