//! BERT, and its relatives that differ only in names and in where positions start.

use rten_simd::SimdUnaryOp;
use rten_vecmath::{ApproxGelu, Gelu};
use serde::Deserialize;

use super::layers::{LayerNorm, Linear, Workshop, attend};
use super::weights::Weights;
use crate::base::error::{Result, refusal, refuse};
use crate::meaning::quantized::Table;

/// `config.json`.
#[derive(Deserialize)]
struct Config {
    #[serde(alias = "dim")]
    hidden_size: usize,
    #[serde(alias = "hidden_dim")]
    intermediate_size: usize,
    #[serde(alias = "n_heads")]
    num_attention_heads: usize,
    #[serde(alias = "n_layers")]
    num_hidden_layers: usize,
    #[serde(alias = "activation")]
    hidden_act: Option<String>,
    layer_norm_eps: Option<f32>,
    position_embedding_type: Option<String>,
    pad_token_id: Option<u8>,
}

/// What a layer's tensors are called: where they are, then the query, key, value, attention's output, its norm, the
/// way up, the way down, and its norm.
type Names = [&'static str; 9];
const BERT: Names = [
    "encoder",
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
];
const DISTILBERT: Names = [
    "transformer",
    "attention.q_lin",
    "attention.k_lin",
    "attention.v_lin",
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
];

struct Layer {
    projections: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    up: Linear,
    down: Linear,
    output_norm: LayerNorm,
}

pub struct Bert {
    pub width: usize,
    heads: usize,
    words: Table,
    /// With the first token type added.
    positions: Vec<f32>,
    norm: LayerNorm,
    layers: Vec<Layer>,
    activation: fn(&mut [f32]),
}

impl Bert {
    pub fn load(config: &serde_json::Value, file: &Weights) -> Result<Self> {
        let (names, skips_padding) = match config["model_type"].as_str().unwrap_or("bert") {
            "bert" => (BERT, false),
            "roberta" | "xlm-roberta" | "camembert" => (BERT, true),
            "distilbert" => (DISTILBERT, false),
            other => {
                refuse!("Its type \"{other}\" is unsupported. BERT, DistilBERT, RoBERTa and XLM-RoBERTa models work.")
            }
        };
        let config = Config::deserialize(config).map_err(|cause| refusal!("config.json: {cause}."))?;
        let (width, heads, inner) = (config.hidden_size, config.num_attention_heads, config.intermediate_size);
        if width == 0 || !width.is_multiple_of(heads) {
            refuse!("config.json: A hidden_size of {width} does not divide among {heads} heads.");
        }
        if let Some(other) = config.position_embedding_type.filter(|kind| kind != "absolute") {
            refuse!("Its positions are \"{other}\", which is unsupported.");
        }
        let activation: fn(&mut [f32]) = match config.hidden_act.as_deref().unwrap_or("gelu") {
            "gelu" => |values| Gelu {}.map_mut(values),
            "gelu_new" | "gelu_fast" | "gelu_pytorch_tanh" => |values| ApproxGelu {}.map_mut(values),
            "relu" => |values| values.iter_mut().for_each(|value| *value = value.max(0.0)),
            other => refuse!("Its activation \"{other}\" is unsupported."),
        };

        let mut words = Table::new(width);
        file.each_row("embeddings.word_embeddings.weight", width, |row| words.push(row))?;
        let mut positions = file.matrix("embeddings.position_embeddings.weight", width)?;
        let skipped = if skips_padding { usize::from(config.pad_token_id.unwrap_or(1)) + 1 } else { 0 };
        positions.drain(..positions.len().min(skipped * width));
        if names == BERT {
            let types = file.matrix("embeddings.token_type_embeddings.weight", width)?;
            positions.iter_mut().zip(types[..width].iter().cycle()).for_each(|(value, first)| *value += first);
        }
        let norm = |name: &str| LayerNorm::load(file, name, width, config.layer_norm_eps.unwrap_or(1e-12));
        let mut layers = Vec::new();
        for number in 0..config.num_hidden_layers {
            let [_, query, key, value, output, attention_norm, up, down, output_norm] =
                names.map(|name| format!("{}.layer.{number}.{name}", names[0]));
            layers.push(Layer {
                projections: Linear::load(file, &[query, key, value], width, width)?,
                attention_output: Linear::load(file, &[output], width, width)?,
                attention_norm: norm(&attention_norm)?,
                up: Linear::load(file, &[up], width, inner)?,
                down: Linear::load(file, &[down], inner, width)?,
                output_norm: norm(&output_norm)?,
            });
        }
        Ok(Self { width, heads, words, positions, norm: norm("embeddings.LayerNorm")?, layers, activation })
    }

    pub fn most_tokens(&self) -> usize {
        self.positions.len() / self.width
    }

    /// A row for each token.
    pub fn run(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let mut state = Vec::new();
        for &token in tokens.iter().take(self.most_tokens()) {
            let word = self.words.get(token as usize);
            state.extend(word.ok_or_else(|| refusal!("tokenizer.json has more tokens than the model."))?.values());
        }
        self.norm.add(&mut state, &self.positions);
        let (mut wide, mut mixed, mut change, shop) = (Vec::new(), Vec::new(), Vec::new(), &mut Workshop::default());
        for layer in self.layers.iter().filter(|_| !tokens.is_empty()) {
            layer.projections.apply(&state, &mut wide, shop)?;
            attend(&wide, self.width, self.heads, &mut mixed, shop)?;
            layer.attention_output.apply(&mixed, &mut change, shop)?;
            layer.attention_norm.add(&mut state, &change);
            layer.up.apply(&state, &mut wide, shop)?;
            (self.activation)(&mut wide);
            layer.down.apply(&wide, &mut change, shop)?;
            layer.output_norm.add(&mut state, &change);
        }
        Ok(state)
    }
}
