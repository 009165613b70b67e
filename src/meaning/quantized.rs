//! Vectors at one byte a value.

/// Appends `values` as whole numbers up to `largest`, and returns the scale that turns them back.
pub fn push_quantized(into: &mut Vec<i8>, values: &[f32], largest: i8) -> f32 {
    // Without their signs, floats sort as their bits do, and integers compare in vector code.
    let peak = f32::from_bits(values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0));
    let scale = (peak / f32::from(largest)).max(f32::MIN_POSITIVE);
    into.extend(values.iter().map(|value| (value / scale + 0.5_f32.copysign(*value)) as i8));
    scale
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn normalize(vector: &mut [f32]) {
    let length = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value /= length);
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub scale: f32,
    pub bytes: &'a [i8],
}

impl Row<'_> {
    pub fn values(self) -> impl Iterator<Item = f32> {
        self.bytes.iter().map(move |&byte| f32::from(byte) * self.scale)
    }
}

/// A vector to multiply many rows with.
pub struct Factor {
    scale: f32,
    /// Twelve bits, so that 4,096 products fit in an `i32`.
    values: Vec<i16>,
}

impl Factor {
    pub fn new(vector: &[f32]) -> Self {
        let scale =
            (vector.iter().fold(0.0, |peak: f32, value| peak.max(value.abs())) / 2_047.0).max(f32::MIN_POSITIVE);
        Self { scale, values: vector.iter().map(|value| (value / scale).round() as i16).collect() }
    }

    pub fn dot(&self, row: Row) -> f32 {
        fn sum(a: &[i16], b: &[i8]) -> i32 {
            a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).fold(0, i32::wrapping_add)
        }
        // Blocks of a known length compile to better vector code.
        let ((own, own_rest), (other, other_rest)) = (self.values.as_chunks::<32>(), row.bytes.as_chunks::<32>());
        let blocks = own.iter().zip(other).map(|(a, b)| sum(a, b));
        blocks.fold(sum(own_rest, other_rest), i32::wrapping_add) as f32 * self.scale * row.scale
    }
}

/// Rows of one width, in blocks, so that growing never copies them.
pub struct Table {
    pub width: usize,
    scales: Vec<f32>,
    blocks: Vec<Vec<i8>>,
}

impl Table {
    const BLOCK: usize = 1_024;

    pub fn new(width: usize) -> Self {
        Self { width, scales: Vec::new(), blocks: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.scales.len()
    }

    pub fn get(&self, at: usize) -> Option<Row<'_>> {
        let (scale, start) = (*self.scales.get(at)?, at % Self::BLOCK * self.width);
        Some(Row { scale, bytes: self.blocks.get(at / Self::BLOCK)?.get(start..start + self.width)? })
    }

    /// `bytes` is as long as the table is wide.
    pub fn push_row(&mut self, scale: f32, bytes: impl Iterator<Item = i8>) {
        let block = self.len() / Self::BLOCK;
        self.blocks.resize_with(block + 1, || Vec::with_capacity(Self::BLOCK * self.width));
        self.blocks[block].extend(bytes);
        self.scales.push(scale);
    }

    pub fn push(&mut self, values: &[f32]) {
        let mut bytes = Vec::with_capacity(values.len());
        let scale = push_quantized(&mut bytes, values, i8::MAX);
        self.push_row(scale, bytes.into_iter());
    }
}
