//! Looks up the French and German of the built-in lines in `translations.txt`, where each is under its English.

/// `None` for another language, or for a line that is not here.
pub(super) fn of(english: &str, language: &str) -> Option<&'static str> {
    let column = ["fr", "de"].iter().position(|code| *code == language)?;
    let mut lines = LINES.split("\n\n").map(str::lines);
    lines.find_map(|mut line| (line.next() == Some(english)).then(|| line.nth(column))?)
}

const LINES: &str = include_str!("translations.txt");

#[cfg(test)]
mod tests {
    use crate::phrases::Phrase;

    #[test]
    fn every_line_is_translated_with_its_gaps() {
        for phrase in Phrase::ALL {
            let english = phrase.text("en");
            for language in ["fr", "de"] {
                let gaps = super::of(english, language).map(|line| line.matches("{}").count());
                let wanted = Some(english.matches("{}").count());
                assert_eq!(gaps, wanted, "translations.txt needs: {english}");
            }
        }
    }
}
