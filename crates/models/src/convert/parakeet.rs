//! Converts a Hugging Face Parakeet TDT model to three ONNX graphs with 8-bit weights: the FastConformer encoder,
//! the LSTM predictor, and the joint network. They are stored as a [`ParakeetFile`].

use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;

use super::int8::Int8Matrix;
use super::onnx::Attribute::{Float, Int, Ints};
use super::onnx::{Element, Graph, RUNTIME};
use super::weights::Weights;
use super::{by_id, read_json};
use crate::ParakeetFile;

const LAYERS: usize = 24;
const HEADS: usize = 8;
const HEAD_WIDTH: usize = 128;
const WIDTH: usize = HEADS * HEAD_WIDTH;
const KERNEL: usize = 9;
const SUBSAMPLING_CHANNELS: usize = 256;
const EPSILON: f32 = 1e-5;

#[derive(Deserialize)]
struct Tokenizer {
    model: TokenizerModel,
}

#[derive(Deserialize)]
struct TokenizerModel {
    vocab: std::collections::HashMap<String, usize>,
}

/// Converts `model.safetensors` and `tokenizer.json`. The result works only under the name `file`.
pub fn parakeet(
    weights: &Path,
    tokenizer: &Path,
    file: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let tokens = by_id(read_json::<Tokenizer>(tokenizer)?.model.vocab)?;
    let mut model = Model {
        weights: &Weights::open(weights)?,
        graph: Graph::with_external_data(file),
        out,
    };
    let file = ParakeetFile {
        encoder: model.encoder()?,
        predictor: model.predictor()?,
        joint: model.joint()?,
        tokens,
    };
    file.write(out)
}

struct Model<'a> {
    weights: &'a Weights,
    graph: Graph,
    out: &'a mut dyn Write,
}

impl Model<'_> {
    /// Takes `mel` as [1, 1, frames, bands]. For T encoded frames, `positions` holds the sinusoids of each distance
    /// from T-1 down to 1-T, and `distances`, of T by T, each pair's index in a flattened T by 2T-1 matrix.
    fn encoder(&mut self) -> io::Result<Vec<u8>> {
        let mel = self.graph.input("mel", Element::F32);
        self.graph.input("positions", Element::F32);
        self.graph.input("distances", Element::I64);
        let mut states = self.subsample(mel)?;
        for layer in 0..LAYERS {
            let name = format!("encoder.layers.{layer}");
            states = self.feed_forward(&name, 1, &states)?;
            states = self.attention(&name, &states)?;
            states = self.convolution(&name, &states)?;
            states = self.feed_forward(&name, 2, &states)?;
            states = self.norm(&format!("{name}.norm_out"), &states)?;
            self.graph.flush(self.out)?;
        }
        let encoded = self.dense("encoder_projector", &states)?;
        self.finish(&[&encoded])
    }

    /// Takes the last token, and the `state` of both layers as four rows. Gives its output and the next state.
    fn predictor(&mut self) -> io::Result<Vec<u8>> {
        let token = self.graph.input("token", Element::I64);
        let state = self.graph.input("state", Element::F32);
        let state: [String; 4] = self.graph.split(&state, 0);
        let table = self.matrix(&[("decoder.embedding.weight".into(), 1.0)])?;
        let (mut input, mut next) = (table.gather(&mut self.graph, &token), Vec::new());
        for (layer, [hidden, cell]) in state.as_chunks().0.iter().enumerate() {
            let mut project = |part: &str, input: &str| {
                let name = |kind| format!("decoder.lstm.{kind}_{part}_l{layer}");
                let (matrix, bias) = (
                    self.matrix(&[(name("weight"), 1.0)])?,
                    self.weights.values(&name("bias"))?,
                );
                io::Result::Ok(matrix.multiply(&mut self.graph, input, Some(&bias)))
            };
            let (from_input, from_hidden) = (project("ih", &input)?, project("hh", hidden)?);
            let graph = &mut self.graph;
            let gates = graph.plain("Add", &[&from_input, &from_hidden]);
            let [admit, keep, candidate, emit] = graph.split(&gates, 1);
            let candidate = graph.plain("Tanh", &[&candidate]);
            let (kept, admitted) = (gate(graph, cell, &keep), gate(graph, &candidate, &admit));
            let cell = graph.plain("Add", &[&kept, &admitted]);
            let squashed = graph.plain("Tanh", &[&cell]);
            input = gate(graph, &squashed, &emit);
            next.extend([input.clone(), cell]);
        }
        let output = self.dense("decoder.decoder_projector", &input)?;
        let next = Vec::from_iter(next.iter().map(String::as_str));
        let next = self.graph.node("", "Concat", &next, &[Int("axis", 0)]);
        self.finish(&[&output, &next])
    }

    /// Takes the sum of an encoded frame and the predictor's output. Gives logits for the tokens, the blank, and
    /// then the durations.
    fn joint(&mut self) -> io::Result<Vec<u8>> {
        let sum = self.graph.input("sum", Element::F32);
        let active = self.graph.plain("Relu", &[&sum]);
        let logits = self.dense("joint.head", &active)?;
        self.finish(&[&logits])
    }

    fn finish(&mut self, outputs: &[&str]) -> io::Result<Vec<u8>> {
        let mut model = Vec::new();
        self.graph.flush(self.out)?;
        self.graph.write(outputs, &mut model)?;
        Ok(model)
    }

    /// Halves time and frequency three times. Layers 2 and 5 are depthwise, each before a pointwise one.
    fn subsample(&mut self, mut image: String) -> io::Result<String> {
        for layer in [0, 2, 3, 5, 6] {
            let name = format!("encoder.subsampling.layers.{layer}");
            let (kernel, bias) = (self.floats(&name, "weight")?, self.floats(&name, "bias")?);
            let is_depthwise = matches!(layer, 2 | 5);
            let group = Int(
                "group",
                if is_depthwise {
                    SUBSAMPLING_CHANNELS
                } else {
                    1
                },
            );
            let halving = [Ints("strides", &[2, 2]), Ints("pads", &[1; 4]), group];
            let attributes = if matches!(layer, 3 | 6) {
                &[][..]
            } else {
                &halving
            };
            image = self
                .graph
                .node("", "Conv", &[&image, &kernel, &bias], attributes);
            if !is_depthwise {
                image = self.graph.plain("Relu", &[&image]);
            }
        }
        let name = "encoder.subsampling.linear";
        let inputs = self.weights.tensor(&format!("{name}.weight"))?.columns();
        let by_time = self.transpose(&image, &[0, 2, 1, 3]);
        let frames = self.reshape(&by_time, &[-1, inputs as i64]);
        self.dense(name, &frames)
    }

    fn feed_forward(&mut self, layer: &str, number: usize, states: &str) -> io::Result<String> {
        let name = |part| format!("{layer}.feed_forward{number}.{part}.weight");
        let normed = self.norm(&format!("{layer}.norm_feed_forward{number}"), states)?;
        let wide = self.project(&[(name("linear1"), 1.0)], &normed)?;
        let wide = self.silu(&wide);
        let half = self.project(&[(name("linear2"), 0.5)], &wide)?;
        Ok(self.graph.plain("Add", &[states, &half]))
    }

    /// Attention with relative positions, as in Transformer-XL.
    fn attention(&mut self, layer: &str, states: &str) -> io::Result<String> {
        let weight = |part, factor| (format!("{layer}.self_attn.{part}_proj.weight"), factor);
        let scale = 1.0 / (HEAD_WIDTH as f32).sqrt();
        let normed = self.norm(&format!("{layer}.norm_self_att"), states)?;
        let all = self.project(
            &[weight("q", scale), weight("k", 1.0), weight("v", 1.0)],
            &normed,
        )?;
        let [query, key, value] = self.graph.split(&all, 1);
        // Every row of sinusoids has the same peak, so one scale serves.
        let position =
            self.matrix(&[weight("relative_k", 1.0)])?
                .multiply(&mut self.graph, "positions", None);
        let [query, key, value, position] = [query, key, value, position].map(|rows| {
            let heads = self.reshape(&rows, &[-1, HEADS as i64, HEAD_WIDTH as i64]);
            self.transpose(&heads, &[1, 0, 2])
        });
        let mut scores = |bias, against: &str| {
            let bias = self
                .weights
                .values(&format!("{layer}.self_attn.bias_{bias}"))?;
            let bias = Vec::from_iter(bias.iter().map(|value| value * scale));
            let bias = self.graph.floats(&[HEADS, 1, HEAD_WIDTH], &bias);
            let biased = self.graph.plain("Add", &[&query, &bias]);
            io::Result::Ok(self.graph.node(
                RUNTIME,
                "FusedMatMul",
                &[&biased, against],
                &[Int("transB", 1)],
            ))
        };
        let (by_content, by_distance) = (scores("u", &key)?, scores("v", &position)?);
        let flat = self.reshape(&by_distance, &[HEADS as i64, -1]);
        let by_distance = self
            .graph
            .node("", "Gather", &[&flat, "distances"], &[Int("axis", 1)]);
        let scores = self.graph.plain("Add", &[&by_content, &by_distance]);
        let shares = self.graph.plain("Softmax", &[&scores]);
        let attended = self.graph.plain("MatMul", &[&shares, &value]);
        let by_time = self.transpose(&attended, &[1, 0, 2]);
        let joined = self.reshape(&by_time, &[-1, WIDTH as i64]);
        let output = self.project(&[weight("o", 1.0)], &joined)?;
        Ok(self.graph.plain("Add", &[states, &output]))
    }

    fn convolution(&mut self, layer: &str, states: &str) -> io::Result<String> {
        let name = |part| format!("{layer}.conv.{part}");
        let normed = self.norm(&format!("{layer}.norm_conv"), states)?;
        let both = self.project(&[(name("pointwise_conv1.weight"), 1.0)], &normed)?;
        let [signal, gating] = self.graph.split(&both, 1);
        let gated = gate(&mut self.graph, &signal, &gating);

        // The batch norm is folded into the depthwise convolution.
        let values = |part| self.weights.values(&name(part));
        let (gains, variances) = (values("norm.weight")?, values("norm.running_var")?);
        let (mut kernel, mut bias) = (values("depthwise_conv.weight")?, values("norm.bias")?);
        for (channel, mean) in values("norm.running_mean")?.into_iter().enumerate() {
            let gain = gains[channel] / (variances[channel] + EPSILON).sqrt();
            kernel[channel * KERNEL..][..KERNEL]
                .iter_mut()
                .for_each(|tap| *tap *= gain);
            bias[channel] -= gain * mean;
        }
        let kernel = self.graph.floats(&[WIDTH, 1, 1, KERNEL], &kernel);
        let bias = self.graph.floats(&[WIDTH], &bias);
        let by_channel = self.transpose(&gated, &[1, 0]);
        // ONNX Runtime is faster on an image of one row than in one dimension.
        let image = self.reshape(&by_channel, &[1, WIDTH as i64, 1, -1]);
        let centred = [Int("group", WIDTH), Ints("pads", &[0, 4, 0, 4])];
        let mixed = self
            .graph
            .node("", "Conv", &[&image, &kernel, &bias], &centred);
        let by_channel = self.reshape(&mixed, &[WIDTH as i64, -1]);
        let by_time = self.transpose(&by_channel, &[1, 0]);

        let active = self.silu(&by_time);
        let output = self.project(&[(name("pointwise_conv2.weight"), 1.0)], &active)?;
        Ok(self.graph.plain("Add", &[states, &output]))
    }

    fn dense(&mut self, name: &str, input: &str) -> io::Result<String> {
        let product = self.project(&[(format!("{name}.weight"), 1.0)], input)?;
        let bias = self.floats(name, "bias")?;
        Ok(self.graph.plain("Add", &[&product, &bias]))
    }

    /// Each frame is scaled by its own peak first. With one scale for all, weak frames lose digits.
    fn project(&mut self, parts: &[(String, f32)], input: &str) -> io::Result<String> {
        let (matrix, graph) = (self.matrix(parts)?, &mut self.graph);
        let sizes = graph.plain("Abs", &[input]);
        let peaks = graph.node("", "ReduceMax", &[&sizes], &[Ints("axes", &[-1])]);
        let least = graph.floats(&[], &[1e-9]);
        let peaks = graph.plain("Add", &[&peaks, &least]);
        let scaled = graph.plain("Div", &[input, &peaks]);
        let product = matrix.multiply(graph, &scaled, None);
        Ok(graph.plain("Mul", &[&product, &peaks]))
    }

    /// The rows of these tensors, one after another, each times its factor.
    fn matrix(&self, parts: &[(String, f32)]) -> io::Result<Int8Matrix> {
        let mut matrix = Int8Matrix::default();
        for (name, factor) in parts {
            let mut values = self.weights.values(name)?;
            values.iter_mut().for_each(|value| *value *= factor);
            let columns = values.len() / self.weights.tensor(name)?.shape[0];
            values.chunks(columns).for_each(|row| matrix.push_row(row));
        }
        Ok(matrix)
    }

    fn norm(&mut self, name: &str, input: &str) -> io::Result<String> {
        let (gain, bias) = (self.floats(name, "weight")?, self.floats(name, "bias")?);
        let epsilon = [Float("epsilon", EPSILON)];
        Ok(self
            .graph
            .node("", "LayerNormalization", &[input, &gain, &bias], &epsilon))
    }

    fn silu(&mut self, input: &str) -> String {
        self.graph
            .node(RUNTIME, "QuickGelu", &[input], &[Float("alpha", 1.0)])
    }

    fn reshape(&mut self, input: &str, shape: &[i64]) -> String {
        let shape = self.graph.ints(shape);
        self.graph.plain("Reshape", &[input, &shape])
    }

    fn transpose(&mut self, input: &str, order: &'static [i64]) -> String {
        self.graph
            .node("", "Transpose", &[input], &[Ints("perm", order)])
    }

    fn floats(&mut self, module: &str, part: &str) -> io::Result<String> {
        let name = format!("{module}.{part}");
        let shape = &self.weights.tensor(&name)?.shape;
        Ok(self.graph.floats(shape, &self.weights.values(&name)?))
    }
}

/// `signal` times the sigmoid of `gating`.
fn gate(graph: &mut Graph, signal: &str, gating: &str) -> String {
    let share = graph.plain("Sigmoid", &[gating]);
    graph.plain("Mul", &[signal, &share])
}
