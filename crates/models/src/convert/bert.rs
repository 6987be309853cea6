//! Converts a Hugging Face BERT sentence model to ONNX with 8-bit weights, for one unpadded text at a time.

use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;

use super::int8::Int8Matrix;
use super::onnx::Attribute::{Float, Int};
use super::onnx::{Element, Graph, RUNTIME};
use super::read_json;
use super::weights::Weights;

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
    model.graph.write(&[&states], out)
}

struct Model<'a> {
    weights: &'a Weights,
    config: Config,
    graph: Graph,
}

impl Model<'_> {
    fn embeddings(&mut self) -> io::Result<String> {
        let [ids, _, types] = ["input_ids", "attention_mask", "token_type_ids"]
            .map(|name| self.graph.input(name, Element::I64));
        let table = self.quantise("embeddings.word_embeddings.weight")?;
        let words = table.gather(&mut self.graph, &ids);

        let start = self.graph.ints(&[0]);
        let count = self.graph.node("", "Shape", &[&ids], &[Int("start", 1)]);
        let positions = self.floats("embeddings.position_embeddings.weight")?;
        let positions = self.graph.plain("Slice", &[&positions, &start, &count]);
        let kinds = self.floats("embeddings.token_type_embeddings.weight")?;
        let kinds = self.graph.plain("Gather", &[&kinds, &types]);
        let placed = self.graph.plain("Add", &[&kinds, &positions]);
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
        let matrix = self.quantise(&format!("{name}.weight"))?;
        let bias = self.weights.values(&format!("{name}.bias"))?;
        Ok(matrix.multiply(&mut self.graph, input, Some(&bias)))
    }

    fn add_and_norm(&mut self, name: &str, first: &str, second: &str) -> io::Result<String> {
        let sum = self.graph.plain("Add", &[first, second]);
        let gain = self.floats(&format!("{name}.LayerNorm.weight"))?;
        let bias = self.floats(&format!("{name}.LayerNorm.bias"))?;
        let epsilon = [Float("epsilon", self.config.layer_norm_eps)];
        Ok(self
            .graph
            .node("", "LayerNormalization", &[&sum, &gain, &bias], &epsilon))
    }

    fn floats(&mut self, name: &str) -> io::Result<String> {
        let shape = &self.weights.tensor(name)?.shape;
        Ok(self.graph.floats(shape, &self.weights.values(name)?))
    }

    fn quantise(&self, name: &str) -> io::Result<Int8Matrix> {
        let mut matrix = Int8Matrix::default();
        let push = |row: &[f32]| {
            matrix.push_row(row);
            Ok(())
        };
        self.weights
            .read(self.weights.tensor(name)?, |row| row, push)?;
        Ok(matrix)
    }
}
