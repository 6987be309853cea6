//! Parses what any AT modem sends (ITU-T V.250): lines of text, and the result codes that end a command.

/// Longer lines are noise, such as audio from a modem that was left streaming.
const MAX_LINE_BYTES: usize = 512;

/// Cuts a device's bytes into lines, however they are split between reads.
#[derive(Debug, Default)]
pub struct LineSplitter {
    line: Vec<u8>,
}

impl LineSplitter {
    /// Takes one byte, and gives the line that it ends, unless that is blank or overlong.
    pub fn push(&mut self, byte: u8) -> Option<String> {
        if !matches!(byte, b'\r' | b'\n') {
            if self.line.len() <= MAX_LINE_BYTES {
                self.line.push(byte);
            }
            return None;
        }
        let bytes = std::mem::take(&mut self.line);
        // Latin-1, so that no byte of a caller's name is invalid.
        let text: String = bytes
            .iter()
            .map(|&b| char::from(b))
            .filter(|c| !c.is_control())
            .collect();
        let text = text.trim();
        (!text.is_empty() && bytes.len() <= MAX_LINE_BYTES).then(|| text.to_owned())
    }

    /// Whether the device has just asked for a command's body, by a prompt that has no line end.
    pub fn take_prompt(&mut self) -> bool {
        let prompted = self.line == b"> ";
        if prompted {
            self.line.clear();
        }
        prompted
    }
}

/// The result code that ends a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultCode {
    Ok,
    /// Data follows. `VCON` counts as this, though some modems also use it for `OK`.
    Connect,
    Refused,
}

impl ResultCode {
    /// The result code, if the whole line is one: a caller's name may contain `OK`.
    pub fn of(line: &str) -> Option<Self> {
        match line {
            "OK" => Some(Self::Ok),
            "CONNECT" | "VCON" => Some(Self::Connect),
            "ERROR" | "BUSY" | "NO CARRIER" | "NO DIALTONE" | "NO DIAL TONE" | "NO ANSWER"
            | "LINE IN USE" | "NO LINE" => Some(Self::Refused),
            _ if line.starts_with("+CME ERROR:") || line.starts_with("+CMS ERROR:") => {
                Some(Self::Refused)
            }
            _ => None,
        }
    }
}

/// A modem's whole response to one command.
#[derive(Debug)]
pub struct AtResponse {
    pub lines: Vec<String>,
    pub result: ResultCode,
}

impl AtResponse {
    pub fn is_ok(&self) -> bool {
        self.result != ResultCode::Refused
    }

    /// The fields, without their quotes, of each line that starts with `name` and a colon.
    pub fn fields<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
        let rows =
            (self.lines.iter()).filter_map(move |line| line.strip_prefix(name)?.strip_prefix(':'));
        rows.map(|row| {
            row.split(',')
                .map(|field| field.trim().trim_matches('"'))
                .collect()
        })
    }

    /// The lines without the `+NAME:` that some devices put before a value.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|line| match line.split_once(':') {
            Some((name, value)) if name.starts_with('+') => value.trim(),
            _ => line.as_str(),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_whole_line_is_a_result() {
        assert_eq!(ResultCode::of("OK"), Some(ResultCode::Ok));
        assert_eq!(ResultCode::of("NAME = OK"), None);
        assert_eq!(ResultCode::of("BUSY BEE LTD"), None);
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn lines_survive_any_noise_before_them(
            noise in prop::collection::vec(any::<u8>(), 0..2000),
            sent in prop::collection::vec("[A-Z+][A-Z0-9 =:,]{0,30}[A-Z0-9]", 1..5),
        ) {
            let mut lines = LineSplitter::default();
            let text: String = sent.iter().map(|line| format!("\r\n{line}\r\n")).collect();
            let got: Vec<_> = noise.into_iter().chain(text.bytes()).filter_map(|b| lines.push(b)).collect();
            prop_assert!(got.ends_with(&sent));
            prop_assert!(got.iter().all(|line| !line.contains(char::is_control)));
        }
    }
}
