//! A test fixture: a SIP line in this process, whose calls echo their audio in place of running a flow.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};

use tipring_line::sip::{SipAccess, SipLine, SipSettings};
use tipring_line::{Leg, LegEnd, LegEvent, Line, LineSettings};
use tipring_signal::CallerId;
use tokio::runtime::Runtime;

use super::phone::{TIMEOUT, eventually};

pub struct Fixture {
    pub runtime: Runtime,
    pub line: Line,
    pub address: SocketAddr,
}

#[derive(Default)]
pub struct Seen {
    pub caller: CallerId,
    pub dialled: Option<String>,
    pub keys: String,
    pub heard: Vec<i16>,
    pub played: Vec<i16>,
    pub end: Option<LegEnd>,
}

/// A call that plays back what it hears, and keeps all that happens.
pub struct EchoCall(Arc<Mutex<Seen>>);

impl EchoCall {
    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap()
    }

    pub fn end(&self) -> LegEnd {
        eventually(|| self.seen().end)
    }
}

impl Fixture {
    pub fn new(settings: SipSettings) -> Fixture {
        Fixture::with(SipAccess {
            settings,
            ..SipAccess::default()
        })
    }

    pub fn with(access: SipAccess) -> Fixture {
        let spec = format!("sip:{}", super::peers::free_address("127.0.0.1"));
        let line = Line::open(&spec.parse().unwrap(), LineSettings::default()).unwrap();
        let sip = line.sip().unwrap();
        sip.configure(access);
        Fixture {
            runtime: Runtime::new().unwrap(),
            address: sip.address(),
            line,
        }
    }

    pub fn sip(&self) -> SipLine {
        self.line.sip().unwrap().clone()
    }

    pub fn accept(&mut self) -> Leg {
        let accepted = async { tokio::time::timeout(TIMEOUT, self.line.accept()).await };
        self.runtime.block_on(accepted).unwrap().unwrap()
    }

    /// Answers the call that `place` makes.
    pub fn answer<T: Send>(&mut self, place: impl FnOnce() -> T + Send) -> (EchoCall, T) {
        std::thread::scope(|scope| {
            let placed = scope.spawn(place);
            let leg = self.accept();
            (self.echo(leg), placed.join().unwrap())
        })
    }

    pub fn echo(&self, mut leg: Leg) -> EchoCall {
        let seen = Arc::new(Mutex::new(Seen {
            caller: leg.caller.clone(),
            dialled: leg.dialled.clone(),
            ..Seen::default()
        }));
        let echo = EchoCall(seen.clone());
        self.runtime.spawn(async move {
            loop {
                let event = leg.next().await;
                let mut seen = seen.lock().unwrap();
                match event {
                    LegEvent::Audio { heard, played, .. } => {
                        leg.play(&heard);
                        seen.heard.extend(heard);
                        seen.played.extend(played);
                    }
                    LegEvent::Key(key) => seen.keys.push(key),
                    LegEvent::Flashed { .. } => {}
                    LegEvent::Ended(end) => return seen.end = Some(end),
                }
            }
        });
        echo
    }
}
