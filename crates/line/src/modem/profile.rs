//! The differences between voice modem chipsets: their commands, country codes and codecs.

use tipring_signal::{Country, g711};

/// The dialect of one family of modems. A modem may refuse any of these commands.
#[derive(Debug)]
pub struct Profile {
    pub name: &'static str,
    /// Any of these in the modem's identity string selects the profile.
    keywords: &'static [&'static str],
    /// Sent after a reset.
    pub on_reset: &'static [&'static str],
    /// Sent before going off hook. They stop the modem from ending a stream by itself.
    pub on_call: &'static [&'static str],
    /// Ways to flash, best first. `#` stands for the length in units of 10 ms.
    pub flashes: &'static [&'static str],
}

const MAKERS: [Profile; 2] = [
    Profile {
        name: "Conexant",
        keywords: &["CONEXANT", "CX93"],
        // Reports a lifted extension, and refuses to go off hook on a line that is in use.
        on_reset: &["AT-STE=3"],
        on_call: &["AT+VSD=0,0", "AT+VIT=0", "AT+VRN=0"],
        flashes: &["AT+VTS={!,#}", "ATS29=#D!"],
    },
    Profile {
        name: "USRobotics",
        keywords: &["ROBOTICS"],
        on_reset: &[],
        on_call: &["AT+VSD=128,0", "AT+VIT=0", "AT+VRN=0"],
        flashes: &["AT+VTS={!,#}", "ATD!"],
    },
];

const GENERIC: Profile = Profile {
    name: "generic V.253",
    keywords: &[],
    on_reset: &[],
    on_call: &["AT+VSD=128,0", "AT+VIT=0", "AT+VRN=0"],
    flashes: &["AT+VTS={!,#}", "AT+VTS=!", "ATD!"],
};

impl Profile {
    /// The profile for a modem's identity string.
    pub fn of(identity: &str) -> &'static Profile {
        let identity = identity.to_uppercase();
        let matches = |it: &&Profile| it.keywords.iter().any(|word| identity.contains(word));
        MAKERS.iter().find(matches).unwrap_or(&GENERIC)
    }
}

/// The ITU-T T.35 code for `+GCI`. With none, the modem keeps the setting that it was sold with.
pub fn country_code(country: Country) -> Option<&'static str> {
    Some(match country {
        Country::Gb => "B4",
        Country::De => "42",
        Country::Fr => "3D",
        Country::Es => "A0",
        Country::In => "53",
        Country::Au => "09",
        Country::Br => "16",
        Country::Jp => "00",
        _ => return None,
    })
}

/// A sample format, best first. Wider ones overrun some modems when sent both ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Codec {
    MuLaw,
    Unsigned,
}

impl Codec {
    /// The best format in a reply to `AT+VSM=?`, and its number. Makers' numbers clash, so the
    /// choice goes by name.
    pub fn choose<'a>(entries: impl Iterator<Item = &'a str>) -> Option<(Codec, u8)> {
        entries.filter_map(Self::read).min()
    }

    fn read(entry: &str) -> Option<(Codec, u8)> {
        let mut fields = entry.split(',').map(str::trim);
        let number = fields.next()?.parse().ok()?;
        let name = fields
            .next()?
            .to_uppercase()
            .replace(|c: char| !c.is_alphanumeric(), "");
        if name.contains("ULAW") || name == "G711U" {
            return Some((Codec::MuLaw, number));
        }
        let unsigned =
            name == "8BITLINEAR" || (name == "UNSIGNEDPCM" && fields.next() == Some("8"));
        unsigned.then_some((Codec::Unsigned, number))
    }

    pub fn name(self) -> &'static str {
        match self {
            Codec::MuLaw => "mu-law",
            Codec::Unsigned => "8-bit linear",
        }
    }

    pub fn encode(self, sample: i16) -> u8 {
        match self {
            Codec::MuLaw => g711::mulaw_encode(sample),
            Codec::Unsigned => (sample.saturating_add(128) >> 8) as u8 ^ 0x80,
        }
    }

    pub fn decode(self, byte: u8) -> i16 {
        match self {
            Codec::MuLaw => g711::mulaw_decode(byte),
            Codec::Unsigned => (i16::from(byte) - 128) << 8,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_codec_is_chosen_by_name() {
        let choose = |list: &str| Codec::choose(list.lines());
        assert_eq!(
            choose("130,\"UNSIGNED PCM\",8,0\n131,\"Mu-Law\",8,0"),
            Some((Codec::MuLaw, 131))
        );
        assert_eq!(
            choose("130,\"8-BIT ALAW\",(8000)\n140,\"8-BIT ULAW\",(8000)"),
            Some((Codec::MuLaw, 140))
        );
        assert_eq!(choose("4,\"G.711U\",8,0,(8000)"), Some((Codec::MuLaw, 4)));
        assert_eq!(
            choose("128,\"8-BIT LINEAR\",(7200,8000)"),
            Some((Codec::Unsigned, 128))
        );
        assert_eq!(
            choose("1,\"UNSIGNED PCM\",16,0\n129,\"IMA ADPCM\",4,0"),
            None
        );
    }

    #[test]
    fn linear_samples_come_back_within_a_step() {
        for sample in i16::MIN..=i16::MAX {
            let back = Codec::Unsigned.decode(Codec::Unsigned.encode(sample));
            assert!(sample.abs_diff(back) < 256, "{sample} became {back}");
        }
    }
}
