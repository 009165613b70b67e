//! The parts of a transformer, on rten's kernels. A text is a row of values for each token.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::{MinMax, Normalize, NormalizeOptions, Quantize, Softmax, Sum, SumSquareSub};

use super::weights::Weights;
use crate::base::error::{Error, Result, refuse};
use crate::meaning::quantized::push_quantized;

/// Seven bits, because processors without VNNI would overflow on eight.
const LARGEST_WEIGHT: i8 = 63;

fn failed(cause: impl std::fmt::Debug) -> Error {
    Error::Internal(format!("The model failed: {cause:?}."))
}

fn matrix<T>(shape: [usize; 2], strides: [usize; 2], values: &[T]) -> Result<Matrix<'_, T>> {
    Matrix::from_slice_with_strides(shape, values, strides).map_err(failed)
}

/// The kernels for this processor, and buffers that every layer uses again.
#[derive(Default)]
pub struct Workshop {
    integers: GemmExecutor<u8, i8, i32>,
    floats: GemmExecutor,
    quantized: Vec<u8>,
    sums: Vec<i32>,
}

/// Multiplies in integers. Each output has a scale for its weights, and each token one for its values.
pub struct Linear {
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Linear {
    /// Several `names` become one layer, with their outputs side by side.
    pub fn load(file: &Weights, names: &[String], inputs: usize, outputs: usize) -> Result<Self> {
        let (mut weights, mut scales, mut bias) = (Vec::new(), Vec::new(), Vec::new());
        for name in names {
            let quantize = |row: &[f32]| scales.push(push_quantized(&mut weights, row, LARGEST_WEIGHT));
            file.each_row(&format!("{name}.weight"), inputs, quantize)?;
            bias.extend(file.vector(&format!("{name}.bias"), outputs)?);
            if scales.len() != bias.len() {
                refuse!("The tensor {name}.weight does not fit config.json.");
            }
        }
        let transposed = matrix([inputs, scales.len()], [1, inputs], &weights)?;
        Ok(Self { weights: GemmExecutor::<u8, i8, i32>::new().prepack_b(transposed), scales, bias })
    }

    pub fn apply(&self, input: &[f32], output: &mut Vec<f32>, shop: &mut Workshop) -> Result<()> {
        let (width, tokens) = (self.weights.rows(), input.len() / self.weights.rows());
        let (mut scales, mut zeros, mut row) = (Vec::new(), Vec::new(), Vec::with_capacity(width));
        shop.quantized.clear();
        for values in input.chunks_exact(width) {
            let (min, max) = MinMax::new(values).dispatch();
            let scale = ((max.max(0.0) - min.min(0.0)) / 255.0).max(f32::MIN_POSITIVE);
            let zero = (-min / scale).round() as u8;
            let room = &mut row.spare_capacity_mut()[..width];
            shop.quantized.extend_from_slice(Quantize::new(values, room, 1.0 / scale, zero).dispatch());
            scales.push(scale);
            zeros.push(zero);
        }
        let size = tokens * self.bias.len();
        shop.sums.resize(size.max(shop.sums.len()), 0);
        let left = GemmInputA::Unpacked(matrix([tokens, width], [width, 1], &shop.quantized)?);
        let options = GemmOptions { a_quant: Some(QuantParams { zero_point: &zeros }), ..GemmOptions::default() };
        shop.integers.gemm(&mut shop.sums[..size], left, GemmInputB::Packed(&self.weights), options).map_err(failed)?;
        output.clear();
        for (sums, token_scale) in shop.sums.chunks_exact(self.bias.len()).zip(scales) {
            let terms = sums.iter().zip(&self.scales).zip(&self.bias);
            output.extend(terms.map(|((&sum, scale), bias)| sum as f32 * token_scale * scale + bias));
        }
        Ok(())
    }
}

pub struct LayerNorm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn load(file: &Weights, name: &str, width: usize, epsilon: f32) -> Result<Self> {
        // Old checkpoints have the second names.
        let vector = |new: &str, old: &str| {
            file.vector(&format!("{name}.{old}"), width).or_else(|_| file.vector(&format!("{name}.{new}"), width))
        };
        Ok(Self { scale: vector("weight", "gamma")?, bias: vector("bias", "beta")?, epsilon })
    }

    /// Adds `change` to `state`, and normalises each token.
    pub fn add(&self, state: &mut [f32], change: &[f32]) {
        state.iter_mut().zip(change).for_each(|(value, change)| *value += change);
        for token in state.chunks_exact_mut(self.scale.len()) {
            let mean = Sum::new(token).dispatch() / token.len() as f32;
            let variance = SumSquareSub::new(token, mean).dispatch() / token.len() as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: 1.0 / (variance + self.epsilon).sqrt(),
                element_scale: Some(&self.scale),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(token, options).dispatch();
        }
    }
}

/// `projected` has each token's query, key and value side by side, each `width` wide.
pub fn attend(projected: &[f32], width: usize, heads: usize, output: &mut Vec<f32>, shop: &Workshop) -> Result<()> {
    let (tokens, size, stride) = (projected.len() / (3 * width), width / heads, 3 * width);
    let (mut scores, mut mixed) = (vec![0.0; tokens * tokens], vec![0.0; tokens * size]);
    let multiply = |into: &mut [f32], left: Matrix, right: Matrix, alpha: f32| {
        let options = GemmOptions { alpha, ..GemmOptions::default() };
        shop.floats.gemm(into, GemmInputA::Unpacked(left), GemmInputB::Unpacked(right), options).map_err(failed)
    };
    output.resize(tokens * width, 0.0);
    for start in (0..width).step_by(size) {
        let queries = matrix([tokens, size], [stride, 1], &projected[start..])?;
        let keys = matrix([size, tokens], [1, stride], &projected[width + start..])?;
        let values = matrix([tokens, size], [stride, 1], &projected[2 * width + start..])?;
        multiply(&mut scores, queries, keys, 1.0 / (size as f32).sqrt())?;
        scores.chunks_exact_mut(tokens).for_each(|row| _ = Softmax::new_mut(row).dispatch());
        multiply(&mut mixed, matrix([tokens, tokens], [tokens, 1], &scores)?, values, 1.0)?;
        for (token, own) in output.chunks_exact_mut(width).zip(mixed.chunks_exact(size)) {
            token[start..start + size].copy_from_slice(own);
        }
    }
    Ok(())
}
