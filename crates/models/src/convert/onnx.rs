//! A minimal ONNX writer, for a graph of named nodes. The field numbers are those of `onnx.proto`.

use std::io::{self, Write};
use std::mem::take;

use super::protobuf::Message;

const IR_VERSION: usize = 8;
const OPSET: usize = 17;
/// External tensors start on a page, and smaller ones stay in the graph.
const PAGE_BYTES: usize = 16 << 10;
/// The domain of ONNX Runtime's own fused operators.
pub const RUNTIME: &str = "com.microsoft";

/// An element type, numbered as `TensorProto.DataType`.
#[derive(Clone, Copy)]
pub enum Element {
    F32 = 1,
    U8 = 2,
    I8 = 3,
    I64 = 7,
}

pub enum Attribute {
    Int(&'static str, usize),
    Ints(&'static str, &'static [i64]),
    Float(&'static str, f32),
}

/// A graph under construction. Each method gives the name of the value that it adds.
#[derive(Default)]
pub struct Graph {
    body: Message,
    values: usize,
    external: Option<ExternalData>,
}

/// A file of large tensors, which the runtime maps in place of parsing them.
struct ExternalData {
    file: String,
    written_bytes: usize,
    unwritten: Vec<u8>,
}

impl Graph {
    /// A graph whose large tensors lie in `file`, where [`Graph::flush`] puts them.
    pub fn with_external_data(file: &str) -> Graph {
        let external = ExternalData {
            file: file.to_owned(),
            written_bytes: 0,
            unwritten: Vec::new(),
        };
        Graph {
            external: Some(external),
            ..Graph::default()
        }
    }

    /// Writes the external data that has been added since the last time.
    pub fn flush(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let Some(external) = &mut self.external else {
            return Ok(());
        };
        external.written_bytes += external.unwritten.len();
        out.write_all(&take(&mut external.unwritten))
    }

    /// An input of any shape.
    pub fn input(&mut self, name: &str, element: Element) -> String {
        self.add(11, typed(name, element));
        name.to_owned()
    }

    /// A tensor, from its little-endian bytes.
    pub fn constant(&mut self, element: Element, shape: &[usize], data: &[u8]) -> String {
        let name = self.name();
        let sized = (shape.iter()).fold(Message::default(), |tensor, size| tensor.number(1, *size));
        let tensor = sized.number(2, element as usize).bytes(8, &name);
        let tensor = match &mut self.external {
            Some(external) if data.len() >= PAGE_BYTES => {
                let pending = &mut external.unwritten;
                let offset = external.written_bytes + pending.len();
                pending.extend_from_slice(data);
                pending.resize(pending.len().next_multiple_of(PAGE_BYTES), 0);
                let entry = |key, value: &str| Message::default().bytes(1, key).bytes(2, value).0;
                tensor
                    .bytes(13, entry("location", &external.file))
                    .bytes(13, entry("offset", &offset.to_string()))
                    .bytes(13, entry("length", &data.len().to_string()))
                    .number(14, 1)
            }
            _ => tensor.bytes(9, data),
        };
        self.add(5, tensor);
        name
    }

    pub fn floats(&mut self, shape: &[usize], values: &[f32]) -> String {
        let bytes = Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
        self.constant(Element::F32, shape, &bytes)
    }

    /// A list of whole numbers, such as a shape.
    pub fn ints(&mut self, values: &[i64]) -> String {
        let bytes = Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
        self.constant(Element::I64, &[values.len()], &bytes)
    }

    /// A standard operator with no attributes.
    pub fn plain(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.node("", operator, inputs, &[])
    }

    /// Equal parts of a value, along an axis.
    pub fn split<const N: usize>(&mut self, input: &str, axis: usize) -> [String; N] {
        let parts = std::array::from_fn(|_| self.name());
        let names = parts.each_ref().map(String::as_str);
        self.named_node(
            &names,
            "",
            "Split",
            &[input],
            &[Attribute::Int("axis", axis)],
        );
        parts
    }

    /// An operator with one output. `domain` is empty for a standard one.
    pub fn node(
        &mut self,
        domain: &str,
        operator: &str,
        inputs: &[&str],
        attributes: &[Attribute],
    ) -> String {
        let name = self.name();
        self.named_node(&[&name], domain, operator, inputs, attributes);
        name
    }

    /// The same, for outputs that already have names.
    pub fn named_node(
        &mut self,
        outputs: &[&str],
        domain: &str,
        operator: &str,
        inputs: &[&str],
        attributes: &[Attribute],
    ) {
        let mut node = (inputs.iter()).fold(Message::default(), |node, input| node.bytes(1, input));
        node = (outputs.iter()).fold(node, |node, output| node.bytes(2, output));
        node = node.bytes(4, operator).bytes(7, domain);
        for attribute in attributes {
            let named = |name: &str| Message::default().bytes(1, name);
            let attribute = match *attribute {
                Attribute::Float(name, value) => named(name).float(2, value).number(20, 1),
                Attribute::Int(name, value) => named(name).number(3, value).number(20, 2),
                Attribute::Ints(name, values) => (values.iter())
                    .fold(named(name), |list, value| list.number(8, *value as usize))
                    .number(20, 7),
            };
            node = node.bytes(5, attribute.0);
        }
        self.add(1, node);
    }

    /// Its fields, to be joined to those of another graph.
    pub fn into_bytes(self) -> Vec<u8> {
        self.body.0
    }

    /// Writes the model, whose outputs are floats, and begins another that shares its external data.
    pub fn write(&mut self, outputs: &[&str], out: &mut dyn Write) -> io::Result<()> {
        for output in outputs {
            self.add(12, typed(output, Element::F32));
        }
        let graph = take(&mut self.body).bytes(2, "model");
        let opset =
            |domain: &str, version| Message::default().bytes(1, domain).number(2, version).0;
        let head = Message::default()
            .number(1, IR_VERSION)
            .bytes(8, opset("", OPSET))
            .bytes(8, opset(RUNTIME, 1))
            .length(7, graph.0.len());
        out.write_all(&head.0)?;
        out.write_all(&graph.0)
    }

    fn name(&mut self) -> String {
        self.values += 1;
        format!("v{}", self.values)
    }

    fn add(&mut self, field: usize, message: Message) {
        self.body = take(&mut self.body).bytes(field, message.0);
    }
}

fn typed(name: &str, element: Element) -> Message {
    let tensor = Message::default().number(1, element as usize);
    let kind = Message::default().bytes(1, tensor.0);
    Message::default().bytes(1, name).bytes(2, kind.0)
}
