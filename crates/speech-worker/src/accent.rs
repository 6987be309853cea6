//! Maps a language to its espeak-ng voice, and its phonemes to ones that an English Piper voice can say.

use tipring_language::Language;

/// Phonemes that English lacks, each with the nearest that an English voice can make.
const NEAREST_ENGLISH: &str = "β>b ɣ>ɡ ɲ>nj ʎ>j ʝ>j x>h ɾ>ɹ r>ɹ";

/// espeak-ng's name for a language.
pub fn espeak_voice(language: &Language) -> &str {
    match language.code() {
        "no" => "nb",
        "zh" => "cmn",
        code => code,
    }
}

/// Whether a Piper voice that was trained with the espeak-ng voice `own` speaks this language.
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
