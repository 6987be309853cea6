//! Times the work of typed turns, a long call and a long voicemail, in simulated calls.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::rngs::StdRng;
use tipring_call::CallRecord;
use tipring_flow::Flow;
use tipring_runner::{CallSetup, Services, SimulatedCall, SimulationOptions};
use tipring_signal::{CallerId, RATE_HZ, dtmf};

use crate::contents::{self, ANSWER, QUESTION};
use crate::peers::speech;
use crate::site::Site;
use crate::{call_log, median, show, timed};

const SENTENCE: &str = "I am calling about the boiler that you repaired for us last week.";
const COMMON_QUESTION: &str = "How much does a boiler repair cost at the Oak depot?";

struct Caller {
    runtime: tokio::runtime::Runtime,
    services: Services,
    flow: std::sync::Arc<Flow>,
}

impl Caller {
    fn call(&self, key: &str, mute: bool) -> SimulatedCall {
        let (services, caller) = (self.services.clone(), CallerId::new("2025550123", ""));
        let setup = CallSetup::rehearsed(&services, self.flow.clone(), caller);
        let options = SimulationOptions {
            mute,
            ..SimulationOptions::default()
        };
        self.runtime.block_on(async {
            let mut call = SimulatedCall::begin(services, setup, options).await;
            call.play(&dtmf::dial(key)).await;
            call
        })
    }

    fn time(&self, work: impl Future<Output = ()>) -> Duration {
        let began = Instant::now();
        self.runtime.block_on(work);
        began.elapsed()
    }

    fn hang_up(&self, call: SimulatedCall) -> CallRecord {
        self.runtime.block_on(call.hang_up())
    }

    fn typed_turns(&self) -> Result<()> {
        let mut call = self.call("2", true);
        let name = median(9, |at| {
            let time = self.time(call.say(&contents::name(100 * at)));
            self.time(call.play(&dtmf::dial("1")));
            Ok(time)
        })?;
        let path = self.hang_up(call).path;
        ensure!(
            path.iter().filter(|id| *id == "again").count() == 9,
            "{path:?}"
        );
        show("a typed name", &[name]);

        let mut call = self.call("3", true);
        let question = median(9, |_| Ok(self.time(call.say(COMMON_QUESTION))))?;
        let record = self.hang_up(call);
        ensure!(
            record.said().any(|line| line.contains("costs")),
            "{record:?}"
        );
        show("a typed question, in common words", &[question]);
        Ok(())
    }

    /// It is recorded, and has a question every few seconds.
    fn long_call(&self, minutes: u64) -> Result<()> {
        let (mut call, mut turns) = (self.call("6", false), Vec::new());
        while call.record().duration_ms < minutes * 60_000 {
            ensure!(!call.is_over(), "{:?}", call.record().faults);
            turns.push(self.time(async {
                call.stay_silent(4_000).await;
                call.say(QUESTION).await;
            }));
        }
        let (record, count) = (self.hang_up(call), turns.len());
        ensure!(record.said().filter(|line| *line == ANSWER).count() == count);
        let [first, last] = [0, count - 9].map(|from| median(9, |at| Ok(turns[from + at])));
        let what = format!("{minutes} minutes, {count} turns: in all; the first; the last");
        show(&what, &[turns.iter().sum(), first?, last?]);

        let store = &self.services.store;
        let logged = store.calls_after(store.serial_before_last(1)?)?.remove(0);
        let varied = call_log::record(&mut StdRng::seed_from_u64(2), count);
        let rewrite = |_| timed(|| Ok(store.log_call(&logged.head, &varied)?));
        show("logging the last of so many turns", &[median(5, rewrite)?]);
        Ok(())
    }

    fn long_message(&self, minutes: usize, sentence: &[i16]) -> Result<()> {
        let sentence = sentence.iter().copied().chain([0; RATE_HZ as usize / 2]);
        let sound = Vec::from_iter(sentence.cycle().take(minutes * 60 * RATE_HZ as usize));
        let mut call = self.call("4", false);
        let time = self.time(call.play(&sound));
        self.hang_up(call);
        let store = &self.services.store;
        let message = store.messages_to_do(1)?.remove(0);
        let (seconds, words) = (
            message.audio_ms / 1_000,
            message.transcript.split(' ').count(),
        );
        show(
            &format!("a message of {minutes} minutes: {seconds} s, {words} words kept"),
            &[time],
        );
        store.erase(&store.plan_erasure(store.message_subject(message.id)?)?)?;
        Ok(())
    }
}

pub fn time(site: &Site) -> Result<()> {
    let [sentence] = speech([SENTENCE]);
    let (runtime, store) = (tokio::runtime::Runtime::new()?, site.store()?);
    let flow = store.flow(&store.latest_flow("front")?)?;
    let services = runtime.block_on(async {
        let services = Services::new(store)?;
        let needs = flow.requirements(&services.settings.site);
        services.warm_voices(&needs).await?;
        services.warm_recognition(&needs).await?;
        services.prepare_knowledge("front").await.map(|()| services)
    })?;
    let caller = Caller {
        runtime,
        services,
        flow,
    };
    caller.typed_turns()?;
    caller.long_call(3 * site.scale as u64)?;
    caller.long_message(site.scale, &sentence)
}
