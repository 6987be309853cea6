//! Matrices with 8-bit weights in an ONNX graph.

use super::onnx::Attribute::Int;
use super::onnx::{Element, Graph, RUNTIME};

/// Weights are unsigned, because signed ones overflow ONNX Runtime's sums on AVX2.
const ZERO: u8 = 128;

/// A byte for each value, and a scale for each row.
#[derive(Default)]
pub struct Int8Matrix {
    levels: Vec<u8>,
    scales: Vec<f32>,
}

impl Int8Matrix {
    pub fn push_row(&mut self, row: &[f32]) {
        let most = row.iter().fold(1e-9_f32, |most, it| it.abs().max(most));
        let scale = most / 127.0;
        let level = |value: &f32| (value / scale + f32::from(ZERO) + 0.5) as u8;
        self.levels.extend(row.iter().map(level));
        self.scales.push(scale);
    }

    fn shape(&self) -> [usize; 2] {
        [self.scales.len(), self.levels.len() / self.scales.len()]
    }

    /// The rows that `ids` name, as floats.
    pub fn gather(&self, graph: &mut Graph, ids: &str) -> String {
        let levels = graph.constant(Element::U8, &self.shape(), &self.levels);
        let scales = graph.floats(&[self.scales.len(), 1], &self.scales);
        let zero = graph.floats(&[], &[ZERO.into()]);
        let [levels, scales] = [levels, scales].map(|rows| graph.plain("Gather", &[&rows, ids]));
        let levels = graph.node("", "Cast", &[&levels], &[Int("to", Element::F32 as usize)]);
        let signed = graph.plain("Sub", &[&levels, &zero]);
        graph.plain("Mul", &[&signed, &scales])
    }

    /// The product of `input` and this, with an output for each row. The whole input shares one scale.
    pub fn multiply(&self, graph: &mut Graph, input: &str, bias: Option<&[f32]>) -> String {
        let [outputs, inputs] = self.shape();
        // PyTorch keeps a row for each output, and ONNX a column.
        let mut transposed = vec![0; self.levels.len()];
        transpose::transpose(&self.levels, &mut transposed, inputs, outputs);
        let levels = graph.constant(Element::U8, &[inputs, outputs], &transposed);
        let scales = graph.floats(&[outputs], &self.scales);
        let zeros = graph.constant(Element::U8, &[outputs], &vec![ZERO; outputs]);
        let bias = bias.map(|bias| graph.floats(&[outputs], bias));
        let mut inputs = vec![input, &levels, &scales, &zeros];
        inputs.extend(bias.as_deref());
        graph.node(RUNTIME, "DynamicQuantizeMatMul", &inputs, &[])
    }
}
