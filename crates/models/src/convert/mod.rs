//! Converts publishers' safetensors to the quantised files that whisper.cpp, llama.cpp and ONNX Runtime load.
//!
//! Tensors are read a row at a time, and the same input always gives the same bytes.

mod bert;
mod gguf;
mod int8;
mod llama;
mod onnx;
mod parakeet;
mod protobuf;
mod quantise;
mod voice;
mod weights;
mod whisper;

use std::io;
use std::path::Path;

pub use bert::bert;
pub use llama::{LlamaFiles, llama};
pub use parakeet::parakeet;
pub use quantise::Quantisation;
pub use voice::slim_voice;
pub use whisper::whisper;

fn invalid(message: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.to_string())
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> io::Result<T> {
    serde_json::from_slice(&std::fs::read(path)?)
        .map_err(|error| invalid(format!("{}: {error}", path.display())))
}

/// Applies each substitution in order.
fn renamed(name: &str, renames: &[(&str, &str)]) -> String {
    (renames.iter()).fold(name.to_owned(), |name, (a, b)| name.replace(a, b))
}

/// Lists a vocabulary by id, which must run from 0 without a gap.
fn by_id(tokens: impl IntoIterator<Item = (String, usize)>) -> io::Result<Vec<String>> {
    let sorted: std::collections::BTreeMap<usize, String> =
        tokens.into_iter().map(|(token, id)| (id, token)).collect();
    if sorted.keys().copied().eq(0..sorted.len()) {
        Ok(sorted.into_values().collect())
    } else {
        Err(invalid("the vocabulary's ids have a gap"))
    }
}

#[cfg(test)]
mod tests;
