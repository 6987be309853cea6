//! Lets the outbox send SMS on cellular lines.

use std::pin::Pin;
use std::sync::Arc;

use tipring_connect::{Connect, SmsError, SmsSender};
use tipring_line::{CellularLine, Line, TextError};

/// What flows call a site's only cellular line in `via`. Several go by their specs.
const ONLY_LINE: &str = "cellular";

pub(super) fn add_sender(connect: &Connect, name: &str, line: &Line, all: &[String]) {
    if let Some(sender) = line.cellular() {
        let cellular = all.iter().filter(|spec| spec.starts_with("cellular:"));
        let name = if cellular.count() == 1 {
            ONLY_LINE
        } else {
            name
        };
        connect.add_sms_sender(name, Arc::new(CellularSender(sender.clone())));
    }
}

struct CellularSender(CellularLine);

impl SmsSender for CellularSender {
    fn send<'a>(
        &'a self,
        to: &'a str,
        text: &'a str,
    ) -> Pin<Box<dyn Future<Output = Result<(), SmsError>> + Send + 'a>> {
        Box::pin(async move {
            let sent = self.0.send_text(to, text).await;
            sent.map_err(|error| match error {
                TextError::Later(why) => SmsError::Later(why),
                TextError::Refused(why) => SmsError::Refused(why),
                TextError::Unknown(why) => SmsError::Unknown(why),
            })
        })
    }
}
