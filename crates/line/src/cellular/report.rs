//! Parses a cellular modem's unsolicited result codes, its list of calls and its network time (3GPP TS 27.007).

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::at::AtResponse;
use tipring_signal::CallerId;

/// An unsolicited result code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urc {
    Ring,
    Key(char),
    /// A call has ended, though it may be a second, waiting caller's.
    Cleared {
        busy: bool,
    },
}

impl Urc {
    pub fn of(line: &str) -> Option<Self> {
        match line.split_once(':') {
            Some(("+CRING", _)) => Some(Self::Ring),
            Some(("+QTONEDET", code)) => {
                let key = char::from(code.trim().parse::<u8>().ok()?);
                matches!(key, '0'..='9' | '*' | '#' | 'A'..='D').then_some(Self::Key(key))
            }
            _ => match line {
                "RING" => Some(Self::Ring),
                "BUSY" => Some(Self::Cleared { busy: true }),
                "NO CARRIER" | "NO ANSWER" | "NO DIALTONE" => Some(Self::Cleared { busy: false }),
                _ => None,
            },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallState {
    Connected,
    Dialling,
    Ringing,
}

/// A row of the modem's list of calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedCall {
    pub state: CallState,
    pub caller: CallerId,
}

/// The voice calls in a response to `AT+CLCC`, except those in call waiting.
pub fn calls(reply: &AtResponse) -> Vec<ListedCall> {
    reply.fields("+CLCC").filter_map(|row| call(&row)).collect()
}

/// Whether a reply to `AT+CLCC` has a call of ours to hang up. One that rings is the next caller's.
pub fn has_own_call(reply: &AtResponse) -> bool {
    calls(reply)
        .iter()
        .any(|call| call.state != CallState::Ringing)
}

/// The time in a reply to `AT+QLTS=1`. The zone after it is the network's, and is not applied.
pub fn time(reply: &AtResponse) -> Option<Timestamp> {
    let row = reply.fields("+QLTS").next()?;
    let text = format!("{} {}", row.first()?, row.get(1)?.get(..8)?);
    let utc = DateTime::strptime("%Y/%m/%d %H:%M:%S", text).ok()?;
    Some(utc.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp())
}

fn call(row: &[&str]) -> Option<ListedCall> {
    // The other modes are data connections.
    let [_, _, state, "0", _, party @ ..] = row else {
        return None;
    };
    let state = match *state {
        "0" | "1" => CallState::Connected,
        "2" | "3" => CallState::Dialling,
        "4" => CallState::Ringing,
        _ => return None,
    };
    let number = match party {
        [number, "145", ..] if number.starts_with(|c: char| c.is_ascii_digit()) => {
            format!("+{number}")
        }
        [number, ..] => (*number).to_owned(),
        [] => String::new(),
    };
    Some(ListedCall {
        state,
        caller: CallerId::new(&number, ""),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::at::ResultCode;

    #[test]
    fn only_voice_calls_are_listed_and_a_number_keeps_its_plus() {
        let lines = [
            r#"+CLCC: 1,1,0,1,0,"",128"#,
            r#"+CLCC: 2,1,4,0,0,"15551234567",145"#,
            r#"+CLCC: 3,1,5,0,0,"5550123",129"#,
            r#"+CLCC: 4,1,0,0,0,"",128"#,
            "+CLCC: 5",
        ];
        let reply = AtResponse {
            lines: lines.map(String::from).into(),
            result: ResultCode::Ok,
        };
        let listed = calls(&reply).into_iter();
        assert_eq!(
            Vec::from_iter(listed.map(|call| (call.state, call.caller.number))),
            [
                (CallState::Ringing, Some("+15551234567".into())),
                (CallState::Connected, None)
            ]
        );
    }

    #[test]
    fn the_network_s_time_is_utc_or_absent() {
        let read = |line: &str| {
            let (lines, result) = (vec![line.into()], ResultCode::Ok);
            time(&AtResponse { lines, result })
        };
        let told = read(r#"+QLTS: "2027/01/13,03:40:48+32,0""#);
        assert_eq!(told, "2027-01-13T03:40:48Z".parse().ok());
        assert_eq!([read("+QLTS: \"\""), read("+QLTS: 1,é")], [None; 2]);
    }

    #[test]
    fn a_reported_tone_is_a_key_only_if_a_keypad_has_it() {
        assert_eq!(Urc::of("+QTONEDET: 56"), Some(Urc::Key('8')));
        assert_eq!(Urc::of("+QTONEDET: 69"), None);
    }
}
