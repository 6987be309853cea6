//! Embeddings quantised to a byte a dimension, so that a thousand pages are searched in milliseconds.

/// Maps ±0.5 to a signed byte. No component of a sentence model's unit vector comes near that.
const SCALE: f32 = 254.0;

/// Vectors of the same dimension, end to end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Vectors(Vec<u8>);

impl Vectors {
    /// Quantises unit vectors.
    pub fn new(vectors: &[impl AsRef<[f32]>]) -> Vectors {
        let parts = vectors.iter().flat_map(AsRef::as_ref);
        Vectors(
            parts
                .map(|part| (part * SCALE).round() as i8 as u8)
                .collect(),
        )
    }

    /// From what [`Vectors::bytes`] gave.
    pub fn from_bytes(bytes: Vec<u8>) -> Vectors {
        Vectors(bytes)
    }

    /// For storing.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The cosine between `single`, which holds one vector, and the nearest of these.
    pub fn max_similarity(&self, single: &Vectors) -> f32 {
        let dot = |own: &[u8]| {
            let pairs = own.iter().zip(&single.0);
            pairs.fold(0i32, |sum, (a, b)| {
                sum.wrapping_add(i32::from(*a as i8).wrapping_mul(i32::from(*b as i8)))
            })
        };
        let best = self.0.chunks_exact(single.0.len().max(1)).map(dot).max();
        best.unwrap_or(0) as f32 / (SCALE * SCALE)
    }
}
