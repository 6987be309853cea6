//! One call through a sound card, from off hook to on hook.

use std::time::{Duration, Instant};

use super::card::SoundCard;
use super::debounce::BreakDetector;
use super::{ControlLines, POLL};
use crate::driver::{DriverLink, HOOK_SETTLE, Origin};
use crate::leg::Reporter;
use crate::{LegEnd, LineError};

/// Runs a call until it ends. With no `control` there is no hook to move.
pub fn run<'a>(
    card: &'a mut SoundCard,
    control: Option<&'a mut dyn ControlLines>,
    link: &'a mut DriverLink,
    origin: Origin,
) -> Result<(), LineError> {
    let (reporter, playback) = link.connect(origin);
    card.play_from(playback)?;
    let mut call = Call {
        card,
        control,
        link,
        reporter,
        hook_moved: Instant::now(),
        breaks: BreakDetector::default(),
    };
    call.set_hook(true)?;
    let end = call.carry()?;
    call.set_hook(false)?;
    call.reporter.end(end);
    Ok(())
}

struct Call<'a> {
    card: &'a mut SoundCard,
    control: Option<&'a mut dyn ControlLines>,
    link: &'a mut DriverLink,
    reporter: Reporter,
    hook_moved: Instant,
    breaks: BreakDetector,
}

impl Call<'_> {
    fn carry(&mut self) -> Result<LegEnd, LineError> {
        while self.link.may_continue(&self.reporter) {
            if self.reporter.is_finished() {
                self.wait(self.card.output_delay())?;
                break;
            }
            if self.reporter.is_flash_due() {
                self.flash()?;
            }
            self.pump(Instant::now() + POLL)?;
            if let Some(control) = &mut self.control {
                let (current, since_hook) =
                    (control.sense()?.loop_current, self.hook_moved.elapsed());
                if since_hook > HOOK_SETTLE && self.breaks.push(since_hook, current) {
                    return Ok(LegEnd::CallerHungUp);
                }
            }
        }
        Ok(LegEnd::DeviceLost)
    }

    fn flash(&mut self) -> Result<(), LineError> {
        let has_hook = self.control.is_some();
        if has_hook {
            self.wait(self.card.output_delay())?;
            self.set_hook(false)?;
            self.wait(self.link.settings.flash())?;
            self.set_hook(true)?;
        }
        self.reporter.flashed(has_hook);
        Ok(())
    }

    fn set_hook(&mut self, off_hook: bool) -> Result<(), LineError> {
        (self.hook_moved, self.breaks) = (Instant::now(), BreakDetector::default());
        self.control
            .as_mut()
            .map_or(Ok(()), |control| control.set_hook(off_hook))
    }

    /// Waits, while audio keeps flowing.
    fn wait(&mut self, time: Duration) -> Result<(), LineError> {
        let deadline = Instant::now() + time;
        while Instant::now() < deadline {
            self.pump(deadline)?;
        }
        Ok(())
    }

    fn pump(&mut self, deadline: Instant) -> Result<(), LineError> {
        self.link.waker.sleep(None, deadline);
        let lost = self
            .card
            .pump(|heard, played| self.reporter.sample(heard, played))?;
        self.reporter.skip(lost);
        Ok(())
    }
}
