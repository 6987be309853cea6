//! The terminal on a serial port: reads keys and edited lines, and writes text that is safe to show.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_json::json;
use serialport::{SerialPort, TTYPort};

use crate::line_editor::{EditResult, LineEditor};
use crate::xmodem::ByteLink;
use tipring_commands::{Keyboard, wrap_text};

/// A port that takes no byte for this long has nobody at it.
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
/// Half a line that is left this long is dropped, since the cable may have been pulled.
const PARTIAL_LINE_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_TYPED_AHEAD: usize = 1 << 16;

/// A clone is the same terminal.
#[derive(Clone)]
pub struct Terminal(Rc<RefCell<TerminalState>>);

struct TerminalState {
    port: TTYPort,
    received: VecDeque<u8>,
    after_cr: bool,
    last_key: Instant,
    /// Reading fails with `TimedOut` once no key has come for this long.
    idle_limit: Duration,
    /// Off for a script.
    echoes: bool,
}

/// Gives the words that could end the text so far.
type Complete<'a> = &'a dyn Fn(&str) -> Vec<String>;

/// What to offer while a line is typed.
#[derive(Default)]
pub struct PromptOptions<'a> {
    pub history: Vec<String>,
    pub complete: Option<Complete<'a>>,
    pub is_hidden: bool,
}

impl TerminalState {
    fn fill(&mut self, wait: Duration) -> io::Result<()> {
        let mut bytes = [0; 1_024];
        self.port.set_timeout(wait)?;
        match self.port.read(&mut bytes) {
            Ok(0) => Err(ErrorKind::BrokenPipe.into()),
            Ok(count) => {
                self.last_key = Instant::now();
                self.received.extend(&bytes[..count]);
                Ok(())
            }
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {
                Ok(())
            }
            Err(error) => Err(error),
        }
    }
}

impl ByteLink for Terminal {
    fn byte(&mut self, wait: Duration) -> io::Result<Option<u8>> {
        let mut state = self.0.borrow_mut();
        if state.received.is_empty() {
            state.fill(wait)?;
        }
        Ok(state.received.pop_front())
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        let port = &mut self.0.borrow_mut().port;
        port.set_timeout(WRITE_TIMEOUT)?;
        // A larger write could block past the time limit.
        let written = bytes
            .chunks(256)
            .try_for_each(|chunk| port.write_all(chunk));
        written.map_err(|error| io::Error::new(ErrorKind::BrokenPipe, error))
    }
}

impl Terminal {
    pub fn new(port: TTYPort) -> Terminal {
        Terminal(Rc::new(RefCell::new(TerminalState {
            port,
            received: VecDeque::new(),
            after_cr: false,
            last_key: Instant::now(),
            idle_limit: Duration::MAX,
            echoes: true,
        })))
    }

    pub fn set_idle_limit(&self, limit: Duration) {
        self.0.borrow_mut().idle_limit = limit;
    }

    pub fn set_echo(&self, echoes: bool) {
        self.0.borrow_mut().echoes = echoes;
    }

    /// The next byte typed, with CR, LF, CR LF and CR NUL each as one `\n`.
    pub fn key(&mut self, wait: Duration) -> io::Result<Option<u8>> {
        loop {
            let left = self.idle_left()?;
            let Some(byte) = self.byte(wait.min(left))? else {
                return Ok(None);
            };
            let after_cr = std::mem::replace(&mut self.0.borrow_mut().after_cr, byte == b'\r');
            match (after_cr, byte) {
                (true, b'\n' | 0) => {}
                (_, b'\r') => return Ok(Some(b'\n')),
                _ => return Ok(Some(byte)),
            }
        }
    }

    /// Lets the LF of a CR LF go by, before bytes that are not typing.
    pub fn discard_input(&mut self) -> io::Result<()> {
        while self.byte(Duration::from_millis(100))?.is_some() {}
        self.0.borrow_mut().after_cr = false;
        Ok(())
    }

    fn idle_left(&self) -> io::Result<Duration> {
        let state = self.0.borrow();
        let left = state.idle_limit.checked_sub(state.last_key.elapsed());
        left.ok_or_else(|| io::Error::new(ErrorKind::TimedOut, "nothing was typed for too long"))
    }

    /// Gives `work` up at Ctrl-C, or once nobody seems to be there. Other keys wait for the next prompt.
    pub async fn until_interrupted<T>(
        &self,
        work: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        let watch = async {
            loop {
                tokio::time::sleep(Duration::from_millis(100)).await;
                self.idle_left()?;
                let mut state = self.0.borrow_mut();
                state.fill(Duration::ZERO)?;
                state.received.truncate(MAX_TYPED_AHEAD);
                if state.received.contains(&0x03) {
                    state.received.clear();
                    return Err(io::Error::new(ErrorKind::Interrupted, "cancelled"));
                }
            }
        };
        tokio::select! {
            biased;
            done = work => done,
            stopped = watch => Ok(stopped?),
        }
    }

    /// Never gives a line that noise has touched. Ctrl-C fails with `Interrupted`, and Ctrl-D with `UnexpectedEof`.
    pub fn read_line(&mut self, prompt: &str, options: PromptOptions) -> io::Result<String> {
        let echoes = self.0.borrow().echoes;
        let fresh = || LineEditor::with_history(options.history.clone());
        let mut editor = fresh();
        self.write_all(prompt.as_bytes())?;
        loop {
            let typed = match self.key(PARTIAL_LINE_TIMEOUT)? {
                Some(byte) => editor.feed(byte),
                None if editor.is_empty() => continue,
                None => Some(EditResult::Garbled),
            };
            if echoes
                && !options.is_hidden
                && (typed.is_some() || self.0.borrow().received.is_empty())
            {
                self.put(editor.paint(prompt).as_bytes())?;
            }
            let ended = match typed {
                None => continue,
                Some(EditResult::Tab) => {
                    let words = options.complete.map(|complete| complete(&editor.text()));
                    self.complete(&words.unwrap_or_default(), prompt, &mut editor)?;
                    continue;
                }
                Some(EditResult::Garbled) => {
                    let note = "The line was garbled or left unfinished, and is ignored.";
                    match echoes {
                        true => write!(self, "\n{note}\n{prompt}")?,
                        false => writeln!(self, "{}", json!({ "ok": false, "error": note }))?,
                    }
                    editor = fresh();
                    continue;
                }
                Some(EditResult::Line(line)) => Ok(line),
                Some(EditResult::Interrupted) => Err(ErrorKind::Interrupted),
                Some(EditResult::EndOfInput) => Err(ErrorKind::UnexpectedEof),
            };
            if echoes {
                writeln!(self)?;
            }
            return ended.map_err(|kind| io::Error::new(kind, "cancelled"));
        }
    }

    /// Completes the last word as far as `words` agree, or else lists them.
    fn complete(
        &mut self,
        words: &[String],
        prompt: &str,
        editor: &mut LineEditor,
    ) -> io::Result<()> {
        let text = editor.text();
        let (before, begun) = text.split_at(text.rfind(' ').map_or(0, |space| space + 1));
        let Some(first) = words.first() else {
            return self.put(b"\x07");
        };
        let mut shared = first.clone() + " ";
        let is_shared = |start: &str| words.iter().all(|it| format!("{it} ").starts_with(start));
        while !is_shared(&shared) {
            shared.pop();
        }
        if shared.len() > begun.len() {
            editor.replace(&format!("{before}{shared}"));
        } else {
            let listed = wrap_text(&words.join(" "), 79);
            write!(self, "\n{listed}\n{prompt}")?;
            editor.forget_screen();
        }
        self.put(editor.paint(prompt).as_bytes())
    }
}

/// Text for the screen. Whatever a command prints, no control character but a line break or a tab gets through.
impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut shown = String::new();
        for c in String::from_utf8_lossy(bytes).chars() {
            match c {
                '\n' => shown.push_str("\r\n"),
                '\r' => {}
                // As JSON writes it, so that a JSON line stays true.
                c if c.is_control() && c != '\t' => {
                    shown.push_str(&format!("\\u{:04x}", u32::from(c)))
                }
                c => shown.push(c),
            }
        }
        self.put(shown.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Keyboard for Terminal {
    fn answer(&mut self, prompt: &str, is_hidden: bool) -> io::Result<String> {
        let options = PromptOptions {
            is_hidden,
            ..PromptOptions::default()
        };
        self.read_line(prompt, options)
    }
}

/// The kind of an error that came from the terminal.
pub fn io_error_kind(error: &anyhow::Error) -> Option<ErrorKind> {
    error.downcast_ref().map(io::Error::kind)
}
