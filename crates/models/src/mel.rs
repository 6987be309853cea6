//! The mel filter bank of the recognisers' input: triangles of equal area on Slaney's scale, up to 8 kHz.

/// The bins of whisper's 400-point transform.
pub const WHISPER_BINS: usize = 201;
const TOP_HZ: f64 = 8000.0;
/// The scale is linear up to here. Above, every 27 mels multiply the frequency by 6.4.
const KNEE_HZ: f64 = 1000.0;
const KNEE_MEL: f64 = 15.0;

/// `bands` rows, with a weight for each of the `bins` of a transform at 16 kHz.
pub fn filters(bands: usize, bins: usize) -> Vec<f32> {
    let step = 6.4f64.ln() / 27.0;
    let top_mel = KNEE_MEL + (TOP_HZ / KNEE_HZ).ln() / step;
    let edge_hz = |edge: usize| match top_mel * edge as f64 / (bands + 1) as f64 {
        // Exact, so that the last bin's weight does not depend on the maths library's rounding.
        _ if edge == bands + 1 => TOP_HZ,
        mel if mel < KNEE_MEL => KNEE_HZ * mel / KNEE_MEL,
        mel => KNEE_HZ * (step * (mel - KNEE_MEL)).exp(),
    };
    let band = |band: usize| {
        let [low, peak, high] = [band, band + 1, band + 2].map(edge_hz);
        (0..bins).map(move |bin| {
            let hz = TOP_HZ * bin as f64 / (bins - 1) as f64;
            let height = ((hz - low) / (peak - low)).min((high - hz) / (high - peak));
            if height > 0.0 {
                (height * 2.0 / (high - low)) as f32
            } else {
                0.0
            }
        })
    };
    (0..bands).flat_map(band).collect()
}
