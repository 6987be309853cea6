//! A minimal ONNX writer, for a graph of named nodes. The field numbers are those of `onnx.proto`.

use std::io::{self, Write};

use super::protobuf::Message;

const IR_VERSION: usize = 8;
const OPSET: usize = 17;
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
    Float(&'static str, f32),
}

/// A graph under construction. Each method gives the name of the value that it adds.
#[derive(Default)]
pub struct Graph {
    body: Message,
    values: usize,
}

impl Graph {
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
        self.add(5, tensor.bytes(9, data));
        name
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
        self.named_node(&name, domain, operator, inputs, attributes);
        name
    }

    /// The same, for a value that is already wanted under a name.
    pub fn named_node(
        &mut self,
        name: &str,
        domain: &str,
        operator: &str,
        inputs: &[&str],
        attributes: &[Attribute],
    ) {
        let mut node = (inputs.iter()).fold(Message::default(), |node, input| node.bytes(1, input));
        node = node.bytes(2, name).bytes(4, operator).bytes(7, domain);
        for attribute in attributes {
            let named = |name: &str| Message::default().bytes(1, name);
            let attribute = match *attribute {
                Attribute::Float(name, value) => named(name).float(2, value).number(20, 1),
                Attribute::Int(name, value) => named(name).number(3, value).number(20, 2),
            };
            node = node.bytes(5, attribute.0);
        }
        self.add(1, node);
    }

    /// Its fields, to be joined to those of another graph.
    pub fn into_bytes(self) -> Vec<u8> {
        self.body.0
    }

    /// Writes the model whose one output is the floats in `output`.
    pub fn write(mut self, output: &str, out: &mut dyn Write) -> io::Result<()> {
        self.add(12, typed(output, Element::F32));
        let graph = self.body.bytes(2, "model");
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
        self.body = std::mem::take(&mut self.body).bytes(field, message.0);
    }
}

fn typed(name: &str, element: Element) -> Message {
    let tensor = Message::default().number(1, element as usize);
    let kind = Message::default().bytes(1, tensor.0);
    Message::default().bytes(1, name).bytes(2, kind.0)
}
