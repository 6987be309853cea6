//! Edits one line on any terminal, using no escape code: only backspace, space and the bell.

const COLUMNS: usize = 80;
const MAX_CHARS: usize = 4_096;
const BACKSPACE: char = '\u{8}';

/// How a line ended.
#[derive(Debug, PartialEq, Eq)]
pub enum EditResult {
    Line(String),
    /// It held bytes that no keyboard sends, so it is not to be trusted.
    Garbled,
    Interrupted,
    EndOfInput,
    /// The line goes on.
    Tab,
}

#[derive(Default)]
pub struct LineEditor {
    text: Vec<char>,
    cursor: usize,
    is_garbled: bool,
    /// An escape sequence or a character, as far as it has come.
    partial: Vec<u8>,
    history: Vec<String>,
    /// How far back in the history the line came from.
    recalled: usize,
    shown: Vec<char>,
    shown_cursor: usize,
}

impl LineEditor {
    pub fn with_history(history: Vec<String>) -> LineEditor {
        LineEditor {
            history,
            ..LineEditor::default()
        }
    }

    /// Takes one byte. Every line ending has been turned into `\n`.
    pub fn feed(&mut self, byte: u8) -> Option<EditResult> {
        if byte == b'\n' {
            self.cursor = self.text.len();
            let is_cut = self.partial.first().is_some_and(|first| !first.is_ascii());
            return Some(match self.is_garbled || is_cut {
                true => EditResult::Garbled,
                false => EditResult::Line(self.text()),
            });
        }
        self.partial.push(byte);
        match self.partial[..] {
            [.., 0x03] => return Some(EditResult::Interrupted),
            [0x04] if self.text.is_empty() => return Some(EditResult::EndOfInput),
            [b'\t'] => {
                self.partial.clear();
                return Some(EditResult::Tab);
            }
            [0x1b] | [0x1b, b'[' | b'O'] => return None,
            [0x1b, b'[', .., b'0'..=b'9' | b';'] if self.partial.len() < 12 => return None,
            [0x08 | 0x7f] => self.remove(self.cursor.saturating_sub(1), self.cursor),
            [0x04] | [0x1b, b'[', b'3', b'~'] => {
                self.remove(self.cursor, self.text.len().min(self.cursor + 1))
            }
            [0x15] => self.replace(""),
            [0x01] | [0x1b, _, b'H'] | [0x1b, b'[', b'1' | b'7', b'~'] => self.cursor = 0,
            [0x05] | [0x1b, _, b'F'] | [0x1b, b'[', b'4' | b'8', b'~'] => {
                self.cursor = self.text.len()
            }
            [0x1b, _, b'D'] => self.cursor = self.cursor.saturating_sub(1),
            [0x1b, _, b'C'] => self.cursor = self.text.len().min(self.cursor + 1),
            [0x1b, _, b'A'] | [0x10] => self.recall(self.recalled + 1),
            [0x1b, _, b'B'] | [0x0e] => self.recall(self.recalled.saturating_sub(1)),
            [0x1b, b'[' | b'O', .., 0x40..=0x7e] => {}
            _ => match str::from_utf8(&self.partial).map(|text| text.chars().next()) {
                Err(error) if error.error_len().is_none() => return None,
                Ok(Some(c)) if !c.is_control() && self.text.len() < MAX_CHARS => self.insert(c),
                _ => self.is_garbled = true,
            },
        }
        self.partial.clear();
        None
    }

    pub fn text(&self) -> String {
        self.text.iter().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.partial.is_empty() && !self.is_garbled
    }

    pub fn replace(&mut self, text: &str) {
        self.text = text.chars().collect();
        (self.cursor, self.is_garbled) = (self.text.len(), false);
    }

    /// What to send so that the terminal shows the line after its prompt. A long line scrolls sideways.
    pub fn paint(&mut self, prompt: &str) -> String {
        let room = (COLUMNS - 1).saturating_sub(prompt.chars().count()).max(10);
        // Half a screen at a time, so that typing seldom redraws.
        let start = self.cursor.saturating_sub(room).next_multiple_of(room / 2);
        let wanted: Vec<char> = self.text[start..].iter().copied().take(room).collect();
        let same = wanted
            .iter()
            .zip(&self.shown)
            .take_while(|(a, b)| a == b)
            .count();
        let (from, cursor) = (same.min(self.shown_cursor), self.cursor - start);
        let end = match wanted == self.shown {
            true => from.max(cursor),
            false => wanted.len().max(self.shown.len()),
        };
        let mut out = String::from_iter(vec![BACKSPACE; self.shown_cursor - from]);
        out.extend((from..end).map(|column| wanted.get(column).unwrap_or(&' ')));
        out.extend(vec![BACKSPACE; end - cursor]);
        (self.shown, self.shown_cursor) = (wanted, cursor);
        out
    }

    /// The prompt has been written afresh.
    pub fn forget_screen(&mut self) {
        (self.shown, self.shown_cursor) = (Vec::new(), 0);
    }

    fn insert(&mut self, c: char) {
        self.text.insert(self.cursor, c);
        self.cursor += 1;
    }

    fn remove(&mut self, from: usize, to: usize) {
        self.text.drain(from..to);
        self.cursor = from;
    }

    fn recall(&mut self, back: usize) {
        if let Some(index) = self.history.len().checked_sub(back) {
            self.recalled = back;
            self.replace(&self.history.get(index).cloned().unwrap_or_default());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn typed(bytes: &[u8]) -> Option<EditResult> {
        let mut editor = LineEditor::with_history(vec!["first".into(), "second".into()]);
        bytes.iter().find_map(|byte| editor.feed(*byte))
    }

    #[test]
    fn the_keys_of_each_terminal_edit_a_line() {
        for (keys, line) in [
            ("calx\x08ls\n", "calls"),
            ("calx\x7fls\n", "calls"),
            ("Müé\x7fller\n", "Müller"),
            ("ac\x1b[Db\x1b[Cd\n", "abcd"),
            ("bc\x1bOHa\x1b[4~d\n", "abcd"),
            ("abc\x01\x1b[3~\n", "bc"),
            ("junk\x15ok\x1b[15~\n", "ok"),
            ("\x1b[A\x1b[A\x1b[A\n", "first"),
            ("\x1bOA\x1bOA\x1bOB!\n", "second!"),
        ] {
            assert_eq!(
                typed(keys.as_bytes()),
                Some(EditResult::Line(line.into())),
                "{keys:?}"
            );
        }
    }

    #[test]
    fn noise_spoils_its_line() {
        for keys in [
            &b"flow\xff delete\n"[..],
            b"a\0b\n",
            b"yes\xc3\n",
            b"\xc2\x9byes\n",
        ] {
            assert_eq!(typed(keys), Some(EditResult::Garbled), "{keys:?}");
        }
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]
        #[test]
        fn the_screen_shows_the_line_whatever_is_typed(
            keys in prop::collection::vec(prop_oneof![
                "[a-z ]{1,50}".prop_map(String::into_bytes),
                prop::sample::select(vec!["\x7f", "\x1b[D", "\x1b[C", "\x01", "\x05", "\x15", "\x1b[A"]).prop_map(Vec::from),
                any::<u8>().prop_map(|byte| vec![byte]),
            ], 0..40)
        ) {
            let (mut editor, mut screen, mut column) = (LineEditor::with_history(vec!["old".into()]), [' '; 77], 0);
            for bytes in keys {
                if bytes.iter().any(|byte| editor.feed(*byte).is_some()) {
                    break;
                }
                for c in editor.paint("> ").chars() {
                    match c {
                        BACKSPACE => column -= 1,
                        c => (screen[column], column) = (c, column + 1),
                    }
                }
                let seen = String::from_iter(screen);
                prop_assert!(editor.text().contains(seen.trim_end()));
                prop_assert!(editor.text[..editor.cursor].ends_with(&screen[..column]));
            }
        }
    }
}
