//! Sets up logging to standard error, with priorities when journald reads it.

use std::io::IsTerminal;
use std::{env, fmt, io};

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{LevelFilter, filter_fn};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

/// journald stamps each line itself, and reads its priority from a prefix: see sd-daemon(3).
struct Journal;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for Journal
{
    fn format_event(
        &self,
        context: &FmtContext<S, N>,
        mut writer: Writer,
        event: &Event,
    ) -> fmt::Result {
        let priority = match *event.metadata().level() {
            Level::ERROR => 3,
            Level::WARN => 4,
            _ => 6,
        };
        write!(writer, "<{priority}>")?;
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}

pub(crate) fn start() {
    let plain = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .with_ansi(false);
    let lines = match env::var_os("JOURNAL_STREAM") {
        Some(_) if !io::stderr().is_terminal() => plain.event_format(Journal).boxed(),
        _ => plain.boxed(),
    };
    tracing_subscriber::registry()
        .with(lines)
        .with(LevelFilter::INFO)
        // Libraries log whole SIP messages, addresses and replies, which hold callers' numbers and secrets.
        .with(filter_fn(|event| event.target().starts_with("tipring")))
        .init();
}
