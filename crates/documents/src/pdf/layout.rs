//! Assembles a PDF page's characters into words, lines and columns, by their positions.

use pdf_extract::{MediaBox, OutputDev, OutputError, Transform};

use crate::superscript;

/// Distances, as multiples of the font size.
const WORD_GAP: f64 = 0.12;
const COLUMN_GAP: f64 = 1.2;
const LINE_GAP: f64 = 0.55;
const PARAGRAPH_GAP: f64 = 1.6;
/// Smaller type this far above the line is a footnote's mark.
const SUPERSCRIPT_RISE: f64 = 0.2;

#[derive(Default)]
pub struct PageText {
    pub text: String,
    /// How many characters have a font that does not say what they are.
    pub unknown_chars: usize,
    last: Option<GlyphPosition>,
}

#[derive(Clone, Copy)]
struct GlyphPosition {
    start: (f64, f64),
    end: (f64, f64),
    size: f64,
}

impl PageText {
    fn push_separator(&mut self, gap: &str) {
        self.text
            .truncate(self.text.trim_end_matches([' ', '\t']).len());
        self.text += gap;
    }

    fn write(&mut self, c: char, is_raised: bool) {
        match c {
            'ﬀ'..='ﬆ' => self.text += deunicode::deunicode_char(c).unwrap_or_default(),
            // Word draws its bullets from symbol fonts, whose characters are private.
            '\u{E000}'..='\u{F8FF}' if self.text.is_empty() || self.text.ends_with('\n') => {
                self.text.push('•')
            }
            _ if c.is_control() || matches!(c, '\u{E000}'..='\u{F8FF}' | '\u{FFFD}') => {
                self.unknown_chars += 1
            }
            _ if is_raised => self.text.push(superscript(c)),
            _ => self.text.push(c),
        }
    }
}

impl OutputDev for PageText {
    fn output_character(
        &mut self,
        at: &Transform,
        width: f64,
        spacing: f64,
        font_size: f64,
        text: &str,
    ) -> Result<(), OutputError> {
        let (start, scale) = ((at.m31, at.m32), at.m11.hypot(at.m12));
        let size = (font_size * at.m21.hypot(at.m22)).abs();
        let is_space = !text.is_empty() && text.trim().is_empty();
        if is_space {
            if !self.text.ends_with(char::is_whitespace) {
                self.text.push(' ');
            }
            return Ok(());
        }
        let mut is_raised = false;
        if let Some(last) = self.last {
            // Along and across the line of writing, since a page may be turned.
            let (x, y) = (start.0 - last.end.0, start.1 - last.end.1);
            let along = (x * at.m11 + y * at.m12) / scale;
            let up = (x * at.m21 + y * at.m22) / at.m21.hypot(at.m22);
            let type_size = size.max(last.size);
            let moved = (start.0 - last.start.0).hypot(start.1 - last.start.1);
            // Some programs make type bold by drawing it twice.
            if moved < 0.05 * type_size && width > 0.1 && self.text.ends_with(text) {
                return Ok(());
            }
            match (along / type_size, up / type_size) {
                (_, up) if up.abs() > PARAGRAPH_GAP => self.push_separator("\n\n"),
                (_, up) if up.abs() > LINE_GAP => self.push_separator("\n"),
                (along, _) if along.abs() > COLUMN_GAP => self.push_separator("\t"),
                (along, _) if along > WORD_GAP => self.push_separator(" "),
                (_, up) => is_raised = up > SUPERSCRIPT_RISE && size < last.size,
            }
        }
        self.unknown_chars += usize::from(text.is_empty());
        text.chars().for_each(|c| self.write(c, is_raised));
        // Wider spacing than this stands for a space.
        let advance = width * font_size
            + if spacing < 2.0 * WORD_GAP * font_size {
                spacing
            } else {
                0.0
            };
        let (x, y) = (advance * at.m11, advance * at.m12);
        self.last = Some(match self.last {
            Some(last) if is_raised => GlyphPosition {
                start,
                end: (last.end.0 + x, last.end.1 + y),
                ..last
            },
            _ => GlyphPosition {
                start,
                end: (start.0 + x, start.1 + y),
                size,
            },
        });
        Ok(())
    }

    fn begin_page(
        &mut self,
        _: u32,
        _: &MediaBox,
        _: Option<(f64, f64, f64, f64)>,
    ) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_page(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), OutputError> {
        Ok(())
    }
}
