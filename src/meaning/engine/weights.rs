//! Reading tensors from a safetensors file, one at a time.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use crate::base::error::{Error, Result, refusal, refuse};

const HEADER_BYTES: u64 = 16 << 20;

pub struct Weights {
    file: File,
    header: Metadata,
    data_start: u64,
    /// What a model with a head has before each name.
    prefix: &'static str,
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    refusal!("model.safetensors cannot be read: {cause}.")
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut file, mut length) = (File::open(path).map_err(unreadable)?, [0; 8]);
        file.read_exact(&mut length).map_err(unreadable)?;
        let length = u64::from_le_bytes(length).min(HEADER_BYTES);
        let mut header = Vec::new();
        (&file).take(length).read_to_end(&mut header).map_err(unreadable)?;
        let header: Metadata = serde_json::from_slice(&header).map_err(unreadable)?;
        let data_start = 8 + length;
        if file.metadata().map_err(unreadable)?.len().checked_sub(data_start) != Some(header.data_len() as u64) {
            refuse!("model.safetensors is not as long as its header says.");
        }
        let has = |prefix: &&str| header.info(&format!("{prefix}embeddings.word_embeddings.weight")).is_some();
        let prefix = ["bert.", "roberta.", "distilbert."].into_iter().find(has).unwrap_or_default();
        Ok(Self { file, header, data_start, prefix })
    }

    /// Shows `visit` each row of a matrix that is `width` wide. A vector is one row.
    pub fn each_row(&self, name: &str, width: usize, mut visit: impl FnMut(&[f32])) -> Result<()> {
        let info = self.header.info(&format!("{}{name}", self.prefix));
        let info = info.ok_or_else(|| refusal!("model.safetensors has no tensor {name}."))?;
        if info.shape.last() != Some(&width) || info.shape.len() > 2 || info.shape.contains(&0) {
            refuse!("The tensor {name} has the shape {:?}, which does not fit config.json.", info.shape);
        }
        (&self.file).seek(SeekFrom::Start(self.data_start + info.data_offsets.0 as u64)).map_err(unreadable)?;
        let mut input = std::io::BufReader::with_capacity(1 << 16, &self.file);
        let (mut bytes, mut row) = (vec![0; width * info.dtype.bitsize() / 8], Vec::with_capacity(width));
        for _ in 0..info.shape.iter().product::<usize>() / width {
            input.read_exact(&mut bytes).map_err(unreadable)?;
            row.clear();
            match info.dtype {
                Dtype::F32 => row.extend(bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value))),
                Dtype::F16 => row.extend(bytes.as_chunks().0.iter().map(|&value| f16::from_le_bytes(value).to_f32())),
                Dtype::BF16 => row.extend(bytes.as_chunks().0.iter().map(|&value| bf16::from_le_bytes(value).to_f32())),
                other => refuse!("The tensor {name} holds {other:?}. Only F32, F16 and BF16 are supported."),
            }
            visit(&row);
        }
        Ok(())
    }

    pub fn matrix(&self, name: &str, width: usize) -> Result<Vec<f32>> {
        let mut values = Vec::new();
        self.each_row(name, width, |row| values.extend(row))?;
        Ok(values)
    }

    pub fn vector(&self, name: &str, width: usize) -> Result<Vec<f32>> {
        let values = self.matrix(name, width)?;
        if values.len() != width {
            refuse!("The tensor {name} is a matrix, and should be a vector.");
        }
        Ok(values)
    }
}
