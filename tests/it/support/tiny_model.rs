//! A BERT model of a few words, so that tests need no download.

use super::{Save, Value, json};

/// The words of a line mean the same. The second line is small talk.
const MEANINGS: [&str; 8] = [
    "[UNK]",
    "i we sit down nod wait okay",
    "kid daughter child",
    "jail prison",
    "quit leaves",
    "dragon dragons wyrm",
    "coin corn queen",
    "haus anna",
];
const WIDTH: usize = MEANINGS.len() * 2;

fn weights() -> Vec<u8> {
    // A mean of 0 passes through the norms. The unknown word says little, but not nothing.
    let row = |meaning: usize| {
        (0..WIDTH)
            .map(move |at| [1.0, -1.0][at % 2] * f32::from(at / 2 == meaning) * if meaning == 0 { 0.05 } else { 1.0 })
    };
    let words: Vec<f32> =
        MEANINGS.iter().enumerate().flat_map(|(at, line)| line.split(' ').flat_map(move |_| row(at))).collect();
    let mut tensors = vec![
        ("embeddings.word_embeddings.weight".to_owned(), vec![words.len() / WIDTH, WIDTH], words),
        ("embeddings.position_embeddings.weight".into(), vec![64, WIDTH], vec![0.0; 64 * WIDTH]),
        ("embeddings.token_type_embeddings.weight".into(), vec![1, WIDTH], vec![0.0; WIDTH]),
    ];
    let in_layer = |name: &str| format!("encoder.layer.0.{name}");
    let norms = ["embeddings.LayerNorm".into(), in_layer("attention.output.LayerNorm"), in_layer("output.LayerNorm")];
    let linear = [
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
        "attention.output.dense",
        "intermediate.dense",
        "output.dense",
    ];
    let norms = norms.map(|name| (name, vec![WIDTH], vec![1.0; WIDTH]));
    for (name, shape, values) in
        norms.into_iter().chain(linear.map(|name| (in_layer(name), vec![WIDTH, WIDTH], vec![0.0; WIDTH * WIDTH])))
    {
        tensors.extend([
            (format!("{name}.weight"), shape, values),
            (format!("{name}.bias"), vec![WIDTH], vec![0.0; WIDTH]),
        ]);
    }
    let (mut header, mut data) = (json!({}), Vec::new());
    for (name, shape, values) in tensors {
        header[name] =
            json!({"dtype": "F32", "shape": shape, "data_offsets": [data.len(), data.len() + 4 * values.len()]});
        data.extend(values.into_iter().flat_map(f32::to_le_bytes));
    }
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes()[..], header.as_bytes(), &data].concat()
}

pub fn files() -> [(&'static str, Vec<u8>); 3] {
    let vocabulary: Value = MEANINGS.iter().flat_map(|line| line.split(' ')).zip(0..).collect();
    let model = json!({"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 99, "vocab": vocabulary});
    let tokenizer = json!({"version": "1.0", "normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "Whitespace"}, "model": model});
    let config = json!({"model_type": "bert", "hidden_size": WIDTH, "intermediate_size": WIDTH, "num_attention_heads": 2, "num_hidden_layers": 1, "layer_norm_eps": 1.0});
    [
        ("config.json", config.to_string().into()),
        ("tokenizer.json", tokenizer.to_string().into()),
        ("model.safetensors", weights()),
    ]
}

impl Save {
    pub fn install_tiny_model(&self) {
        files().into_iter().for_each(|(name, content)| self.put(&format!("tiny/{name}"), content));
        self.run(&["embeddings", "install", "tiny"]);
    }
}
