//! PDF. The parser panics on much that it does not understand, so it runs on a thread of its own.

use std::sync::{Once, mpsc};
use std::time::Duration;
use std::{panic, thread};

use anyhow::{Result, bail};

const THREAD: &str = "pdf";
const LIMIT: Duration = Duration::from_secs(120);
const REMEDY: &str = "export it again with no password, or save it as .docx or .txt";

/// The text of every page, with a blank line where the page has a gap.
pub fn text(bytes: Vec<u8>) -> Result<String> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if thread::current().name() != Some(THREAD) {
                usual(info);
            }
        }));
    });
    let (to, result) = mpsc::channel();
    thread::Builder::new()
        .name(THREAD.to_owned())
        .spawn(move || {
            to.send(pdf_extract::extract_text_from_mem(&bytes).map_err(|e| e.to_string()))
        })?;
    match result.recv_timeout(LIMIT) {
        Ok(Ok(text)) => Ok(without_ligatures(&text)),
        Ok(Err(cause)) => bail!("it is not a PDF that can be read ({cause}); {REMEDY}"),
        Err(mpsc::RecvTimeoutError::Disconnected) => bail!("the PDF is damaged; {REMEDY}"),
        Err(mpsc::RecvTimeoutError::Timeout) => {
            bail!("it was not read in {} s; split it", LIMIT.as_secs())
        }
    }
}

fn without_ligatures(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            'ﬀ'..='ﬆ' => plain.push_str(deunicode::deunicode_char(c).unwrap_or_default()),
            _ => plain.push(c),
        }
    }
    plain
}
