//! Reads tensors, a row at a time, from a memory-mapped safetensors file.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use half::{bf16, f16};
use memmap2::{Mmap, UncheckedAdvice};
use safetensors::{Dtype, SafeTensors};

use super::invalid;
use super::quantise::Format;

/// Pages that have been read are given back this often, which bounds the memory in use.
const RELEASE_ROWS: usize = 2048;

/// One tensor. A row is its last dimension.
pub struct Tensor {
    pub name: String,
    pub shape: Vec<usize>,
    dtype: Dtype,
    start: usize,
}

impl Tensor {
    pub fn rows(&self) -> usize {
        self.shape.iter().rev().skip(1).product()
    }

    pub fn columns(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    /// Its size once converted.
    pub fn bytes(&self, format: Format) -> io::Result<usize> {
        let row = format.row_bytes(self.columns());
        row.map(|row| row * self.rows())
            .ok_or_else(|| invalid(format!("the rows of {} do not fit {format:?}", self.name)))
    }
}

/// A safetensors file.
pub struct Weights {
    map: Mmap,
    /// In the order of their names.
    pub tensors: Vec<Tensor>,
}

impl Weights {
    /// Maps the file and checks its index.
    pub fn open(path: &Path) -> io::Result<Weights> {
        // SAFETY: the file is ours under the pull's lock, or one that the user has set aside for it.
        let map = unsafe { Mmap::map(&File::open(path)?) }?;
        let (header_bytes, index) = SafeTensors::read_metadata(&map).map_err(invalid)?;
        let mut tensors: Vec<Tensor> = (index.tensors().into_iter())
            .map(|(name, info)| Tensor {
                name,
                shape: info.shape.clone(),
                dtype: info.dtype,
                start: size_of::<u64>() + header_bytes + info.data_offsets.0,
            })
            .collect();
        tensors.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Weights { map, tensors })
    }

    pub fn tensor(&self, name: &str) -> io::Result<&Tensor> {
        let found = self.tensors.iter().find(|tensor| tensor.name == name);
        found.ok_or_else(|| invalid(format!("the model has no {name}")))
    }

    /// All of a tensor's values.
    pub fn values(&self, name: &str) -> io::Result<Vec<f32>> {
        let (tensor, mut values) = (self.tensor(name)?, Vec::new());
        // A convolution's rows may be of one value, and too many to read singly.
        let rows = tensor
            .shape
            .first()
            .filter(|_| tensor.shape.len() > 1)
            .map_or(1, |it| *it);
        let matrix = Tensor {
            name: name.to_owned(),
            shape: vec![rows, tensor.rows() * tensor.columns() / rows.max(1)],
            ..*tensor
        };
        let push = |row: &[f32]| {
            values.extend_from_slice(row);
            Ok(())
        };
        self.read(&matrix, |row| row, push)?;
        Ok(values)
    }

    /// Writes a tensor's values, taking each row from the one that `source_row` names.
    pub fn write(
        &self,
        tensor: &Tensor,
        format: Format,
        source_row: impl Fn(usize) -> usize,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        tensor.bytes(format)?;
        let mut encoded = Vec::new();
        self.read(tensor, source_row, |row| {
            encoded.clear();
            format.encode(row, &mut encoded);
            out.write_all(&encoded)
        })
    }

    /// Gives a tensor's rows to `take`, each from the one that `source_row` names.
    pub fn read(
        &self,
        tensor: &Tensor,
        source_row: impl Fn(usize) -> usize,
        mut take: impl FnMut(&[f32]) -> io::Result<()>,
    ) -> io::Result<()> {
        let stride = tensor.columns() * tensor.dtype.bitsize() / 8;
        let mut row = Vec::new();
        for index in 0..tensor.rows() {
            if index % RELEASE_ROWS == 0 {
                // SAFETY: the map is read-only, so dropped pages come back from the file unchanged.
                unsafe { self.map.unchecked_advise(UncheckedAdvice::DontNeed) }?;
            }
            let raw = &self.map[tensor.start + source_row(index) * stride..][..stride];
            let pairs = raw.as_chunks().0.iter();
            row.clear();
            match tensor.dtype {
                Dtype::F32 => row.extend(raw.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b))),
                Dtype::F16 => row.extend(pairs.map(|&b| f16::from_le_bytes(b).to_f32())),
                Dtype::BF16 => row.extend(pairs.map(|&b| bf16::from_le_bytes(b).to_f32())),
                other => return Err(invalid(format!("{} holds {other:?} values", tensor.name))),
            }
            take(&row)?;
        }
        Ok(())
    }
}
