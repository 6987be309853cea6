//! Parses and prints what follows `modem:` in a line's spec.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModemSpec {
    pub path: String,
    /// The user's own command, sent after every reset.
    pub init: Option<String>,
}

impl FromStr for ModemSpec {
    type Err = String;

    fn from_str(target: &str) -> Result<Self, String> {
        let (path, option) = target
            .split_once(',')
            .map_or((target, None), |(a, b)| (a, Some(b)));
        if path.is_empty() {
            return Err("give the modem's port, as in `modem:/dev/ttyACM0`".into());
        }
        let init = option.map(|option| {
            let command = option
                .strip_prefix("init=")
                .filter(|c| c.to_uppercase().starts_with("AT"));
            command
                .map(str::to_owned)
                .ok_or("a modem's options are `init=` with an AT command, `rx=` and `tx=`")
        });
        Ok(ModemSpec {
            path: path.into(),
            init: init.transpose()?,
        })
    }
}

impl fmt::Display for ModemSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        self.init.iter().try_for_each(|it| write!(f, ",init={it}"))
    }
}
