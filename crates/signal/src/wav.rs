//! Reads WAV files as 8 kHz mono, and writes them.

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
    #[error("not a WAV file; convert it to WAV first")]
    NotWav,
    /// The file is shorter than its header says.
    #[error("the WAV file is cut short; copy or export it again")]
    Truncated,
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
    let samples = resample::convert(&mono, rate_hz, RATE_HZ);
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::g711;

    /// A file with this format code, channel count, rate and sample size.
    fn file(code: u16, channels: u16, rate_hz: u32, bits: u16, data: &[u8]) -> Vec<u8> {
        let (align, length) = (channels * bits / 8, data.len() as u32);
        let parts: [&[u8]; 12] = [
            b"RIFF",
            &(38 + length).to_le_bytes(),
            b"WAVEfmt \x12\0\0\0",
            &code.to_le_bytes(),
            &channels.to_le_bytes(),
            &rate_hz.to_le_bytes(),
            &(rate_hz * u32::from(align)).to_le_bytes(),
            &align.to_le_bytes(),
            &bits.to_le_bytes(),
            b"\0\0data",
            &length.to_le_bytes(),
            data,
        ];
        parts.concat()
    }

    #[test]
    fn what_is_written_is_read_back_exactly() {
        for samples in [&[][..], &[0, 1, -1, i16::MAX, i16::MIN]] {
            assert_eq!(decode(encode(samples)).unwrap(), samples);
        }
    }

    #[test]
    fn g711_files_agree_with_our_own_codec() {
        let codes: Vec<u8> = (0..=255).collect();
        for (format, law) in [
            (7, g711::mulaw_decode as fn(u8) -> i16),
            (6, g711::alaw_decode),
        ] {
            let wanted: Vec<i16> = codes.iter().copied().map(law).collect();
            assert_eq!(decode(file(format, 1, 8000, 8, &codes)), Ok(wanted));
        }
    }

    #[test]
    fn stereo_float_at_48_khz_is_mixed_and_resampled() {
        let data = [0.5f32, 0.0].map(f32::to_le_bytes).concat().repeat(4800);
        let samples = decode(file(3, 2, 48000, 32, &data)).unwrap();
        assert_eq!(samples.len(), 800);
        assert!(samples[400].abs_diff(8192) < 4);
    }

    #[test]
    fn a_file_written_to_a_pipe_is_read_to_its_end() {
        let mut bytes = encode(&[7; 100]);
        bytes[4..8].fill(0xFF);
        bytes[40..44].fill(0xFF);
        assert_eq!(decode(bytes), Ok(vec![7; 100]));
    }

    #[test]
    fn each_fault_is_named() {
        assert_eq!(
            decode(b"ID3 some other file".to_vec()),
            Err(WavError::NotWav)
        );
        for length in [20, 44, 1001, 16_000] {
            let cut = encode(&[7; 8000])[..length].to_vec();
            assert_eq!(decode(cut), Err(WavError::Truncated), "{length}");
        }
        assert_eq!(decode(file(1, 1, 1, 16, &[0; 8])), Err(WavError::Rate(1)));
        let gsm = decode(file(0x31, 1, 8000, 8, &[0; 8]));
        assert!(matches!(gsm, Err(WavError::Unreadable(_))));
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(3000))]

        #[test]
        fn a_damaged_header_never_panics_or_invents_audio(
            format in prop::sample::select(vec![(1, 16), (3, 32), (7, 8)]),
            damage in prop::collection::vec((4..46usize, prop_oneof![Just(0), any::<u8>()]), 1..4),
        ) {
            let mut bytes = file(format.0, 1, 8000, format.1, &[1; 64]);
            for (at, byte) in damage {
                bytes[at] = byte;
            }
            prop_assert!(decode(bytes).map_or(0, |samples| samples.len()) <= 256);
        }
    }
}
