//! Recognises residual echo from clock drift. When a device records and plays on two clocks, the delay slips by a
//! sample or so after a fit. The path still helps, and so is kept.

use crate::math::{dot, power};
use crate::{Block, FRAME_SAMPLES};

/// If more of the residual than this is unexplained, it is the caller's.
const NEAR_END_SHARE: f32 = 0.25;

/// Whether most of `residual` is `predicted` itself, slightly shifted or scaled.
pub fn explains(residual: &Block, predicted: &Block) -> bool {
    let mut rest = *residual;
    let mut copies: [Block; 3] = [-1, 0, 1].map(|shift| {
        std::array::from_fn(|n| predicted[n.saturating_add_signed(shift).min(FRAME_SAMPLES - 1)])
    });
    // Least squares, by Gram-Schmidt.
    for index in 0..copies.len() {
        let copy = copies[index];
        for from in copies[index + 1..].iter_mut().chain([&mut rest]) {
            let share = dot(from, &copy) / (dot(&copy, &copy) + 1.0);
            (from.iter_mut().zip(copy)).for_each(|(from, part)| *from -= share * part);
        }
    }
    power(&rest) <= NEAR_END_SHARE * power(residual)
}
