//! Records and plays on a sound card through cpal, and gives each recorded sample with its echo reference.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, Device, DeviceId, FromSample, SampleFormat, SizedSample, StreamConfig};
use cpal::{ErrorKind, SupportedBufferSize, SupportedStreamConfig};
use rtrb::{Consumer, Producer, RingBuffer};

use super::PERIOD_MS;
use super::align::Aligner;
use super::convert::{Capture, Render};
use crate::LineError;
use crate::leg::Playback;
use crate::thread::{Waker, raise_priority};
use tipring_signal::RATE_HZ;

/// How far the driver may fall behind the device: 2 s.
const RING_SAMPLES: usize = 2 * RATE_HZ as usize;
/// A device that has not recorded, or not played, for this long is dead.
const STALL_TIMEOUT: Duration = Duration::from_secs(4);
/// A sound server may fail to give its timing for a moment after a stream starts.
const STARTUP_GRACE: Duration = Duration::from_secs(1);
const DEFAULT: &str = "default";

/// What the device's callbacks share with the driver.
#[derive(Default)]
struct Status {
    is_hardware: bool,
    fault: OnceLock<cpal::Error>,
    overran: AtomicBool,
    output_delay_us: AtomicU64,
}

impl Status {
    fn raise_priority(&self) {
        // On a sound server's plug-in cpal may spin, and would then starve the threads it waits for.
        if self.is_hardware {
            raise_priority();
        }
    }
}

/// A device that is recording and playing.
pub struct SoundCard {
    name: String,
    heard: Consumer<i16>,
    played: Consumer<i16>,
    sources: Producer<Playback>,
    aligner: Aligner,
    status: Arc<Status>,
    last_heard: Instant,
    last_played: Instant,
    _streams: [cpal::Stream; 2],
}

/// Calls a function that is generic over the sample type with the one for a format.
macro_rules! for_format {
    ($format:expr, $build:ident $arguments:tt) => {
        match $format {
            SampleFormat::I8 => $build::<i8> $arguments,
            SampleFormat::U8 => $build::<u8> $arguments,
            SampleFormat::I16 => $build::<i16> $arguments,
            SampleFormat::U16 => $build::<u16> $arguments,
            SampleFormat::I24 => $build::<cpal::I24> $arguments,
            SampleFormat::I32 => $build::<i32> $arguments,
            SampleFormat::F32 => $build::<f32> $arguments,
            SampleFormat::F64 => $build::<f64> $arguments,
            _ => Err(ErrorKind::UnsupportedConfig.into()),
        }
    };
}

impl SoundCard {
    pub fn open(name: &str, waker: Arc<Waker>) -> Result<Self, LineError> {
        let device = find(name)?;
        Self::start(name, &device, waker).map_err(|error| fault(name, error))
    }

    fn start(name: &str, device: &Device, waker: Arc<Waker>) -> Result<Self, cpal::Error> {
        let status = Arc::new(Status {
            is_hardware: is_hardware(name),
            ..Status::default()
        });
        let (heard_in, heard) = RingBuffer::new(RING_SAMPLES);
        let (played_in, played) = RingBuffer::new(RING_SAMPLES);
        let (sources, sources_out) = RingBuffer::new(8);
        let (input, output) = (
            device.default_input_config()?,
            device.default_output_config()?,
        );
        let streams = [
            for_format!(
                input.sample_format(),
                record(device, config(&input), heard_in, &status, waker)
            )?,
            for_format!(
                output.sample_format(),
                play(device, config(&output), sources_out, played_in, &status)
            )?,
        ];
        streams.iter().try_for_each(StreamTrait::play)?;
        let now = Instant::now();
        Ok(Self {
            name: name.into(),
            heard,
            played,
            sources,
            aligner: Aligner::default(),
            status,
            last_heard: now,
            last_played: now,
            _streams: streams,
        })
    }

    /// Has the device play straight from a leg's queue, so that no silence waits ahead of a reply.
    pub fn play_from(&mut self, playback: Playback) -> Result<(), LineError> {
        self.sources
            .push(playback)
            .map_err(|_| fault(&self.name, "it has stopped playing"))
    }

    /// Whether audio flows, with its echo reference in step.
    pub fn is_settled(&self) -> bool {
        self.aligner.is_settled
    }

    /// How long audio that has been taken may still need to reach the line.
    pub fn output_delay(&self) -> Duration {
        let delay = Duration::from_micros(self.status.output_delay_us.load(Relaxed));
        delay.min(STALL_TIMEOUT) + 2 * Duration::from_millis(PERIOD_MS.into())
    }

    /// Gives `take` each new recorded sample and its echo reference. Returns the time lost to an overrun before
    /// them.
    pub fn pump(&mut self, mut take: impl FnMut(i16, i16)) -> Result<Duration, LineError> {
        if let Some(error) = self.status.fault.get() {
            return Err(fault(&self.name, error));
        }
        let now = Instant::now();
        let count = self.heard.slots();
        while let Ok(sample) = self.played.pop() {
            self.aligner.played(sample);
            self.last_played = now;
        }
        for sample in self.heard.read_chunk(count).into_iter().flatten() {
            take(sample, self.aligner.heard());
        }
        let mut lost = Duration::ZERO;
        if count > 0 {
            let since = now - std::mem::replace(&mut self.last_heard, now);
            if self.status.overran.swap(false, Relaxed) {
                lost = since.saturating_sub(Duration::from_secs(count as u64) / RATE_HZ);
            }
        }
        if now - self.last_heard.min(self.last_played) > STALL_TIMEOUT {
            return Err(fault(&self.name, "its audio has stopped"));
        }
        Ok(lost)
    }
}

fn fault(name: &str, cause: impl ToString) -> LineError {
    LineError::Sound {
        name: name.into(),
        cause: cause.to_string().trim_end_matches('.').into(),
    }
}

/// Whether a name reaches a card with no sound server between.
fn is_hardware(name: &str) -> bool {
    name.starts_with("hw:") || name.starts_with("plughw:")
}

/// Every sound device, by the name that a spec gives it.
pub fn devices() -> Vec<(String, Device)> {
    let host = cpal::default_host();
    let listed = host.devices().into_iter().flatten();
    let named = listed.filter_map(|device| Some((device.id().ok()?.id().to_owned(), device)));
    // ALSA's `null` has no clock: it would record as fast as it is read.
    let others = named.filter(|(name, _)| name != DEFAULT && name != "null");
    host.default_input_device()
        .map(|device| (DEFAULT.into(), device))
        .into_iter()
        .chain(others)
        .collect()
}

pub fn find(name: &str) -> Result<Device, LineError> {
    let host = cpal::default_host();
    let found = match name {
        DEFAULT => host.default_input_device(),
        "null" => None,
        _ => host.device_by_id(&DeviceId::new(host.id(), name)),
    };
    found.ok_or_else(|| {
        let known = devices()
            .into_iter()
            .map(|(name, _)| format!("`{name}`"))
            .collect();
        LineError::UnknownSoundDevice {
            name: name.into(),
            known,
        }
    })
}

fn config(own: &SupportedStreamConfig) -> StreamConfig {
    let period = own.sample_rate() * PERIOD_MS / 1000;
    let period = match *own.buffer_size() {
        SupportedBufferSize::Range { min, max } => period.max(min).min(max),
        SupportedBufferSize::Unknown => period,
    };
    StreamConfig {
        buffer_size: BufferSize::Fixed(period),
        ..own.config()
    }
}

fn on_error(status: &Arc<Status>, is_input: bool) -> impl FnMut(cpal::Error) + Send + use<> {
    let (status, started) = (status.clone(), Instant::now());
    move |error| match error.kind() {
        // cpal restarts the stream by itself.
        ErrorKind::Xrun => drop(status.overran.fetch_or(is_input, Relaxed)),
        // cpal tries again, so a fault that lasts is reported again or stalls the audio.
        _ if started.elapsed() < STARTUP_GRACE => {}
        _ => drop(status.fault.set(error)),
    }
}

fn record<T: SizedSample>(
    device: &Device,
    config: StreamConfig,
    mut heard: Producer<i16>,
    status: &Arc<Status>,
    waker: Arc<Waker>,
) -> Result<cpal::Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    let mut capture = Capture::new(config.sample_rate, config.channels);
    let (first, on_error, status) = (Once::new(), on_error(status, true), status.clone());
    let callback = move |input: &[T], _: &_| {
        first.call_once(|| status.raise_priority());
        if !capture
            .convert(input)
            .all(|sample| heard.push(sample).is_ok())
        {
            status.overran.store(true, Relaxed);
        }
        waker.wake();
    };
    device.build_input_stream(config, callback, on_error, None)
}

fn play<T: SizedSample + FromSample<f32>>(
    device: &Device,
    config: StreamConfig,
    mut sources: Consumer<Playback>,
    mut played: Producer<i16>,
    status: &Arc<Status>,
) -> Result<cpal::Stream, cpal::Error> {
    let mut render = Render::new(config.sample_rate, config.channels);
    let (first, on_error, status) = (Once::new(), on_error(status, false), status.clone());
    let mut source = None;
    let callback = move |output: &mut [T], info: &cpal::OutputCallbackInfo| {
        first.call_once(|| status.raise_priority());
        while let Ok(newer) = sources.pop() {
            source = Some(newer);
        }
        render.fill(output, |samples| {
            if let Some(source) = &mut source {
                source.take(samples);
            }
            let _ = played.push_partial_slice(samples);
        });
        let delay = info
            .timestamp()
            .playback
            .saturating_duration_since(info.timestamp().callback);
        status
            .output_delay_us
            .store(delay.as_micros() as u64, Relaxed);
    };
    device.build_output_stream(config, callback, on_error, None)
}
