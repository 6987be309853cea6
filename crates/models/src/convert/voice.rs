//! Quantises a Piper voice to 8 bits as it is loaded, which takes it to a third of the memory.

use std::collections::HashSet;
use std::io;

use super::onnx::{Attribute, Element, Graph};
use super::protobuf::{Field, Message, fields};

/// The text encoder and the flow hold five sixths of the weights. The vocoder, where errors are heard, is left exact.
const PARTS: [&str; 2] = ["/enc_p/", "/flow/"];
/// The first opset that has a scale for each channel.
const MIN_OPSET: usize = 13;

/// The ONNX model, with those parts' convolutions stored at 8 bits and dequantised as they are used.
pub fn slim_voice(model: &[u8]) -> io::Result<Vec<u8>> {
    let model = fields(model)?;
    let mut is_recent = false;
    for opset in all(&model, 8) {
        let opset = fields(opset.bytes)?;
        is_recent |= text(&opset, 1).is_empty() && all(&opset, 2).any(|v| v.number >= MIN_OPSET);
    }
    let mut slim = Message::default();
    for field in model {
        slim = match field.id {
            7 if is_recent => slim.bytes(7, slim_graph(&fields(field.bytes)?)?),
            _ => slim.raw(field.whole),
        };
    }
    Ok(slim.0)
}

fn slim_graph(graph: &[Field]) -> io::Result<Vec<u8>> {
    let mut kernels = HashSet::new();
    for node in all(graph, 1) {
        let node = fields(node.bytes)?;
        if text(&node, 4) == "Conv" && PARTS.iter().any(|part| text(&node, 3).starts_with(part)) {
            kernels.extend(all(&node, 1).nth(1).map(|kernel| kernel.bytes));
        }
    }
    // An initialiser that is also an input cannot be a node's output.
    for input in all(graph, 11) {
        kernels.remove(text(&fields(input.bytes)?, 1).as_bytes());
    }
    let (mut quantised, mut kept) = (Graph::default(), Vec::new());
    for field in graph {
        let is_quantised = field.id == 5 && {
            let tensor = fields(field.bytes)?;
            kernels.contains(text(&tensor, 8).as_bytes())
                && quantise(&tensor, &mut quantised).is_some()
        };
        if !is_quantised {
            kept.extend_from_slice(field.whole);
        }
    }
    // With these nodes first, ONNX Runtime dequantises each kernel as it is needed, and not all at the start.
    Ok([quantised.into_bytes(), kept].concat())
}

/// Adds a kernel at 8 bits, if it is one of plain floats.
fn quantise(tensor: &[Field], graph: &mut Graph) -> Option<()> {
    let shape: Vec<usize> = all(tensor, 1).map(|size| size.number).collect();
    let (&[channels, _, _], Some(data)) = (&shape[..], all(tensor, 9).next()) else {
        return None;
    };
    let weights = data.bytes.as_chunks().0;
    let row = weights.len().checked_div(channels).filter(|row| *row > 0)?;
    all(tensor, 2).find(|kind| kind.number == Element::F32 as usize)?;
    let (mut levels, mut scales) = (Vec::new(), Vec::new());
    for row in weights.chunks(row) {
        let row = row.iter().copied().map(f32::from_le_bytes);
        let scale = row
            .clone()
            .fold(f32::MIN_POSITIVE, |most, x| most.max(x.abs() / 127.0));
        levels.extend(row.map(|x| (x / scale).round() as i8 as u8));
        scales.extend(scale.to_le_bytes());
    }
    let levels = graph.constant(Element::I8, &shape, &levels);
    let scales = graph.constant(Element::F32, &[channels], &scales);
    let by_channel = [Attribute::Int("axis", 0)];
    graph.named_node(
        &[text(tensor, 8)],
        "",
        "DequantizeLinear",
        &[&levels, &scales],
        &by_channel,
    );
    Some(())
}

fn all<'a>(fields: &[Field<'a>], id: usize) -> impl Iterator<Item = Field<'a>> {
    fields.iter().copied().filter(move |field| field.id == id)
}

fn text<'a>(fields: &[Field<'a>], id: usize) -> &'a str {
    let field = all(fields, id).next();
    field
        .and_then(|field| str::from_utf8(field.bytes).ok())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{ModelCache, ModelChoice};

    #[test]
    fn the_default_voice_shrinks_once_and_half_a_file_is_refused() {
        let paths = ModelCache::locate().unwrap().paths(&ModelChoice::default());
        let model = std::fs::read(paths.voice).unwrap();
        let slim = slim_voice(&model).unwrap();
        assert!(slim.len() * 5 < model.len() * 2, "{}", slim.len());
        assert!(slim_voice(&slim).unwrap() == slim);
        assert!(slim_voice(&model[..model.len() / 2]).is_err());
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn other_bytes_pass_unchanged_or_are_refused(bytes in prop::collection::vec(0..40u8, 0..12)) {
            prop_assert!(slim_voice(&bytes).ok().is_none_or(|slim| slim == bytes));
        }
    }
}
