//! Recognises a blind transfer that the PBX has sent back unanswered (transfer recall, not the ringback tone).
//! It looks like a new call, and a PBX gives no sure sign, so this goes by time and caller ID.

use std::time::Duration;

/// A PBX lets an extension ring for at least the first of these before it gives the call back.
const SOONEST: Duration = Duration::from_secs(15);
const LATEST: Duration = Duration::from_secs(90);

/// The last call on a line, if it ended in a blind transfer by flash.
pub(super) struct BlindTransfer {
    pub caller: Option<String>,
    pub to: String,
}

impl BlindTransfer {
    pub fn is_ringing_back(&self, caller: Option<&str>, after: Duration) -> bool {
        after <= LATEST
            && (caller == Some(&self.to)
                || (after >= SOONEST && caller.is_some() && caller == self.caller.as_deref()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_call_coming_back_in_time_counts() {
        let transferred = BlindTransfer {
            caller: Some("5550123".into()),
            to: "7001".into(),
        };
        let rings_back =
            |caller, seconds| transferred.is_ringing_back(caller, Duration::from_secs(seconds));
        assert!(rings_back(Some("5550123"), 30) && rings_back(Some("7001"), 5));
        assert!(
            !rings_back(Some("5550999"), 30)
                && !rings_back(Some("5550123"), 5)
                && !rings_back(None, 30)
                && !rings_back(Some("7001"), 200)
        );
    }
}
