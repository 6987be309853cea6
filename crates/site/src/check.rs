//! Validates the site's settings, to refuse one that would be stored and then not work.

use super::Site;
use super::greeting::check_no_braces;
use tipring_language::EmergencyPhrases;

const MAX_NAME_CHARS: usize = 200;

impl Site {
    pub fn check(&self) -> Result<(), String> {
        if self.name.chars().count() > MAX_NAME_CHARS {
            return Err(format!("a name is at most {MAX_NAME_CHARS} characters"));
        }
        check_no_braces(&self.name)?;
        super::tidy_greeting(self.emergency_instruction.clone())?;
        let is_key = |c: char| c.is_ascii_digit() || "xX*#+,- ".contains(c);
        let mut patterns = self.allow_dialling.iter();
        match patterns.find(|pattern| !pattern.chars().all(is_key) || pattern.contains(", ")) {
            Some(pattern) => Err(format!(
                "`{pattern}` would match no number; write one to a line, in digits, with `X` for any digit"
            )),
            None => Ok(()),
        }
    }

    /// Validates an emergency phrase or an urgent phrase.
    pub fn check_phrase(phrase: &str) -> Result<(), String> {
        let kept: Vec<String> = EmergencyPhrases::from(vec![phrase.to_owned()]).into();
        if kept.is_empty() {
            return Err(format!("`{phrase}` has no word to listen for"));
        }
        match phrase.contains([',', ';']) {
            true => Err(format!(
                "`{phrase}` would count only if it were said whole; put each phrase on a line of its own, with no comma"
            )),
            false => Ok(()),
        }
    }
}
