//! A language in a voice that was trained on another.

use tipring_language::Language;

/// Sounds that English lacks, each with the nearest that an English voice has learnt to make.
const NEAREST_ENGLISH: &str = "β>b ɣ>ɡ ɲ>nj ʎ>j ʝ>j x>h ɾ>ɹ r>ɹ";

/// What espeak-ng calls its rules for a language.
pub fn espeak_voice(language: &Language) -> &str {
    match language.code() {
        "no" => "nb",
        "zh" => "cmn",
        code => code,
    }
}

/// Whether a voice that was trained with espeak-ng's `own` rules is a voice of this language.
pub fn is_native(own: &str, language: Language) -> bool {
    own.split('-').next() == Some(espeak_voice(&language))
}

/// Phonemes of another language, as an English voice can say them.
pub fn for_english_voice(phonemes: &str) -> String {
    let pairs: Vec<_> = NEAREST_ENGLISH
        .split(' ')
        .filter_map(|pair| pair.split_once('>'))
        .collect();
    let (mut spoken, mut rest) = (String::new(), phonemes);
    while let Some(sound) = rest.chars().next() {
        let own = &rest[..sound.len_utf8()];
        let (from, to) = *pairs
            .iter()
            .find(|(from, _)| rest.starts_with(from))
            .unwrap_or(&(own, own));
        spoken.push_str(to);
        rest = &rest[from.len()..];
    }
    spoken
}
