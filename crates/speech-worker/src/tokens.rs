//! What both recognisers' decoders do with tokens: their probabilities, and their text without case or marks.

pub type Token = i32;

/// Tokens this far below the best one, in nats, are never looked at.
const NEGLIGIBLE: f32 = 10.0;

/// The softmax of the logits that matter, likeliest first.
pub fn probabilities(logits: &[f32]) -> Vec<(Token, f32)> {
    // One pass: the threshold rises with the best so far, and what it let in early is dropped after.
    let mut best = f32::MIN;
    let mut kept = Vec::new();
    for (token, logit) in logits.iter().enumerate() {
        if *logit > best - NEGLIGIBLE {
            best = best.max(*logit);
            kept.push((token as Token, *logit));
        }
    }
    kept.retain(|(_, logit)| *logit > best - NEGLIGIBLE);
    kept.iter_mut()
        .for_each(|(_, value)| *value = (*value - best).exp());
    let total: f32 = kept.iter().map(|(_, weight)| weight).sum();
    kept.iter_mut().for_each(|(_, weight)| *weight /= total);
    kept.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
    kept
}

/// The letters and digits of some text, in lower case.
pub fn normalise(bytes: &[u8]) -> Vec<u8> {
    let kept = bytes
        .iter()
        .filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    kept.map(u8::to_ascii_lowercase).collect()
}
