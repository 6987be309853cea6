//! WAV files, to and from the line's 8 kHz mono.

use std::io::{Cursor, ErrorKind};
use std::ops::RangeInclusive;

use symphonia::core::errors::Error as ReadError;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::default::formats::WavReader;

use super::math::quantise;
use super::{RATE_HZ, resample};

const RATES_HZ: RangeInclusive<u32> = 4000..=384_000;

/// Why a file could not be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WavError {
    /// Some other kind of file.
    #[error("not a WAV file; convert it to WAV first")]
    NotWav,
    /// The file is shorter than its header says.
    #[error("the WAV file is cut short; copy or export it again")]
    Truncated,
    /// The sample rate is out of range.
    #[error("the WAV file's sample rate is {0} Hz; resample it to between 4 and 384 kHz")]
    Rate(u32),
    /// A damaged header, or an encoding other than PCM, float and G.711.
    #[error("the WAV file cannot be read ({0}); export it again as PCM, float or G.711")]
    Unreadable(String),
}

impl From<ReadError> for WavError {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::IoError(io) if io.kind() == ErrorKind::UnexpectedEof => Self::Truncated,
            other => Self::Unreadable(other.to_string()),
        }
    }
}

/// Reads PCM, float or G.711 audio of any rate and channel count as 8 kHz mono.
pub fn decode(bytes: Vec<u8>) -> Result<Vec<i16>, WavError> {
    if !bytes.starts_with(b"RIFF") || bytes.get(8..12) != Some(b"WAVE") {
        return Err(WavError::NotWav);
    }
    let source = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
    let mut reader = WavReader::try_new(source, Default::default())?;
    let no_audio = || WavError::Unreadable("no audio track".into());
    let track = reader.first_track(TrackType::Audio).ok_or_else(no_audio)?;
    let promised_frames = track.num_frames;
    let format = track.codec_params.as_ref().and_then(|codec| codec.audio());
    let format = format.ok_or_else(no_audio)?;
    let rate_hz = format.sample_rate.unwrap_or(0);
    if !RATES_HZ.contains(&rate_hz) {
        return Err(WavError::Rate(rate_hz));
    }
    let mut decoder =
        symphonia::default::get_codecs().make_audio_decoder(format, &Default::default())?;

    let (mut mono, mut interleaved) = (Vec::new(), Vec::<f32>::new());
    loop {
        let packet = match reader.next_packet().map_err(WavError::from) {
            Ok(Some(packet)) => packet,
            // A file that was written to a pipe states no length, and just ends.
            Ok(None) | Err(WavError::Truncated) => break,
            Err(error) => return Err(error),
        };
        let audio = decoder.decode(&packet)?;
        let channels = audio.num_planes().max(1);
        audio.copy_to_vec_interleaved(&mut interleaved);
        let frames = interleaved.chunks(channels);
        mono.extend(frames.map(|frame| frame.iter().sum::<f32>() / channels as f32));
    }
    if promised_frames.is_some_and(|frames| (mono.len() as u64) < frames) {
        return Err(WavError::Truncated);
    }
    let samples = resample::whole(&mono, rate_hz, RATE_HZ);
    Ok(samples.iter().map(|s| quantise(s * 32768.0)).collect())
}

/// Writes 8 kHz mono 16-bit PCM.
pub fn encode(samples: &[i16]) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: RATE_HZ,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut bytes = Cursor::new(Vec::with_capacity(44 + 2 * samples.len()));
    hound::WavWriter::new(&mut bytes, spec)
        .and_then(|mut writer| {
            samples.iter().try_for_each(|&s| writer.write_sample(s))?;
            writer.finalize()
        })
        .expect("writing to memory cannot fail");
    bytes.into_inner()
}
