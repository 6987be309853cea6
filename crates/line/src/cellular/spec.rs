//! Parses and prints what follows `cellular:` in a line's spec.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellularSpec {
    pub path: String,
    /// The modem's sound card, if it is not to be found by its name.
    pub audio: Option<String>,
}

impl FromStr for CellularSpec {
    type Err = String;

    fn from_str(target: &str) -> Result<Self, String> {
        let (path, audio) = target
            .split_once(",audio=")
            .map_or((target, None), |(path, name)| (path, Some(name)));
        if path.is_empty() {
            return Err("give the modem's AT port, as in `cellular:/dev/ttyUSB2`".into());
        }
        if path.contains(',') || audio == Some("") {
            return Err("its options are `audio=` with a sound device, `rx=` and `tx=`".into());
        }
        Ok(CellularSpec {
            path: path.into(),
            audio: audio.map(str::to_owned),
        })
    }
}

impl fmt::Display for CellularSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        (self.audio.iter()).try_for_each(|it| write!(f, ",audio={it}"))
    }
}
