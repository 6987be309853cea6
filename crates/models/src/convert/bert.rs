//! Converts a Hugging Face BERT sentence model to ONNX with 8-bit weights, for one unpadded text at a time.

use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;

use super::onnx::Attribute::{Float, Int};
use super::onnx::{Element, Graph, RUNTIME};
use super::quantise::Format;
use super::weights::{Tensor, Weights};
use super::{invalid, read_json};

/// Weights are unsigned, because signed ones overflow ONNX Runtime's sums on AVX2.
const ZERO: u8 = 128;

#[derive(Deserialize)]
struct Config {
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f32,
}

/// Converts `model.safetensors` and `config.json`. The output is each token's last state.
pub fn bert(weights: &Path, config: &Path, out: &mut dyn Write) -> io::Result<()> {
    let mut model = Model {
        weights: &Weights::open(weights)?,
        config: read_json(config)?,
        graph: Graph::default(),
    };
    let mut states = model.embeddings()?;
    for layer in 0..model.config.num_hidden_layers {
        states = model.layer(&format!("encoder.layer.{layer}"), &states)?;
    }
    model.graph.write(&states, out)
}

struct Model<'a> {
    weights: &'a Weights,
    config: Config,
    graph: Graph,
}

impl<'a> Model<'a> {
    fn embeddings(&mut self) -> io::Result<String> {
        let [ids, _, types] = ["input_ids", "attention_mask", "token_type_ids"]
            .map(|name| self.graph.input(name, Element::I64));
        let table = self.tensor("embeddings.word_embeddings.weight")?;
        let (levels, scales) = self.quantise(table)?;
        let levels = self.graph.constant(Element::U8, &table.shape, &levels);
        let scales = self
            .graph
            .constant(Element::F32, &[table.rows(), 1], &scales);
        let zero = self
            .graph
            .constant(Element::F32, &[], &f32::from(ZERO).to_le_bytes());
        let [levels, scales] = [levels, scales].map(|rows| self.plain("Gather", &[&rows, &ids]));
        let levels = self
            .graph
            .node("", "Cast", &[&levels], &[Int("to", Element::F32 as usize)]);
        let signed = self.plain("Sub", &[&levels, &zero]);
        let words = self.plain("Mul", &[&signed, &scales]);

        let start = self.graph.constant(Element::I64, &[1], &0i64.to_le_bytes());
        let count = self.graph.node("", "Shape", &[&ids], &[Int("start", 1)]);
        let positions = self.floats("embeddings.position_embeddings.weight")?;
        let positions = self.plain("Slice", &[&positions, &start, &count]);
        let kinds = self.floats("embeddings.token_type_embeddings.weight")?;
        let kinds = self.plain("Gather", &[&kinds, &types]);
        let placed = self.plain("Add", &[&kinds, &positions]);
        self.add_and_norm("embeddings", &words, &placed)
    }

    fn layer(&mut self, name: &str, states: &str) -> io::Result<String> {
        let mut project = |part| self.dense(&format!("{name}.attention.self.{part}"), states);
        let (query, key, value) = (project("query")?, project("key")?, project("value")?);
        let heads = [Int("num_heads", self.config.num_attention_heads)];
        let attended = self.graph.node(
            RUNTIME,
            "MultiHeadAttention",
            &[&query, &key, &value],
            &heads,
        );
        let attended = self.dense(&format!("{name}.attention.output.dense"), &attended)?;
        let states = self.add_and_norm(&format!("{name}.attention.output"), &attended, states)?;
        let wide = self.dense(&format!("{name}.intermediate.dense"), &states)?;
        let wide = self.graph.node(RUNTIME, "Gelu", &[&wide], &[]);
        let narrow = self.dense(&format!("{name}.output.dense"), &wide)?;
        self.add_and_norm(&format!("{name}.output"), &narrow, &states)
    }

    fn dense(&mut self, name: &str, input: &str) -> io::Result<String> {
        let matrix = self.tensor(&format!("{name}.weight"))?;
        let (levels, scales) = self.quantise(matrix)?;
        let (inputs, outputs) = (matrix.columns(), matrix.rows());
        // PyTorch keeps a row for each output, and ONNX a column.
        let transposed: Vec<u8> = (0..levels.len())
            .map(|at| levels[at % outputs * inputs + at / outputs])
            .collect();
        let levels = self
            .graph
            .constant(Element::U8, &[inputs, outputs], &transposed);
        let scales = self.graph.constant(Element::F32, &[outputs], &scales);
        let zeros = self
            .graph
            .constant(Element::U8, &[outputs], &vec![ZERO; outputs]);
        let bias = self.floats(&format!("{name}.bias"))?;
        Ok(self.graph.node(
            RUNTIME,
            "DynamicQuantizeMatMul",
            &[input, &levels, &scales, &zeros, &bias],
            &[],
        ))
    }

    fn add_and_norm(&mut self, name: &str, first: &str, second: &str) -> io::Result<String> {
        let sum = self.plain("Add", &[first, second]);
        let gain = self.floats(&format!("{name}.LayerNorm.weight"))?;
        let bias = self.floats(&format!("{name}.LayerNorm.bias"))?;
        let epsilon = [Float("epsilon", self.config.layer_norm_eps)];
        Ok(self
            .graph
            .node("", "LayerNormalization", &[&sum, &gain, &bias], &epsilon))
    }

    fn plain(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.graph.node("", operator, inputs, &[])
    }

    fn floats(&mut self, name: &str) -> io::Result<String> {
        let (tensor, mut bytes) = (self.tensor(name)?, Vec::new());
        self.weights
            .write(tensor, Format::F32, |row| row, &mut bytes)?;
        Ok(self.graph.constant(Element::F32, &tensor.shape, &bytes))
    }

    /// A byte for each value, and the bytes of each row's scale.
    fn quantise(&self, tensor: &Tensor) -> io::Result<(Vec<u8>, Vec<u8>)> {
        let (mut levels, mut scales) = (Vec::new(), Vec::new());
        self.weights.read(
            tensor,
            |row| row,
            |row| {
                let scale = row
                    .iter()
                    .fold(1e-9_f32, |most, value| value.abs().max(most))
                    / 127.0;
                levels.extend(
                    row.iter()
                        .map(|value| (value / scale + f32::from(ZERO) + 0.5) as u8),
                );
                scales.extend(scale.to_le_bytes());
                Ok(())
            },
        )?;
        Ok((levels, scales))
    }

    fn tensor(&self, name: &str) -> io::Result<&'a Tensor> {
        let found = self
            .weights
            .tensors
            .iter()
            .find(|tensor| tensor.name == name);
        found.ok_or_else(|| invalid(format!("the model has no {name}")))
    }
}
