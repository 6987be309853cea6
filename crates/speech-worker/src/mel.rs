//! Sums a power spectrum into mel bands.

use tipring_models::mel;

/// For each band, its first bin and the weights from there on.
pub struct MelBank(Vec<(usize, Vec<f32>)>);

impl MelBank {
    pub fn new(bands: usize, bins: usize) -> MelBank {
        let band = |weights: &[f32]| {
            let first = weights.iter().take_while(|weight| **weight == 0.0).count();
            let used = weights[first..].iter().take_while(|weight| **weight > 0.0);
            (first, used.copied().collect())
        };
        MelBank(mel::filters(bands, bins).chunks(bins).map(band).collect())
    }

    /// The power in each band. Bins past the end of `power` count as empty.
    pub fn apply(&self, power: &[f32]) -> impl Iterator<Item = f32> {
        self.0.iter().map(|(first, weights)| {
            let bins = power.iter().skip(*first);
            bins.zip(weights).map(|(bin, weight)| bin * weight).sum()
        })
    }
}
