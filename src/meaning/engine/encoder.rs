//! From a text to its vector, as sentence-transformers does it.

use std::path::Path;

use serde_json::Value;
use tokenizers::Tokenizer;

use super::bert::Bert;
use super::weights::Weights;
use crate::base::error::{Error, Result, refusal, refuse};
use crate::meaning::quantized::normalize;
use crate::meaning::terms::Role;

/// No passage is longer, and attention costs the square.
const MOST_TOKENS: usize = 256;

pub struct Encoder {
    tokenizer: Tokenizer,
    bert: Bert,
    /// What the model reads at once.
    most_tokens: usize,
    /// The first token stands for the text, instead of the mean of all.
    pools_first: bool,
    query_prefix: String,
    passage_prefix: String,
}

/// Null if the file is not there.
fn json(folder: &Path, name: &str) -> Result<Value> {
    let Ok(bytes) = std::fs::read(folder.join(name)) else { return Ok(Value::Null) };
    serde_json::from_slice(&bytes).map_err(|cause| refusal!("{name} is not valid JSON: {cause}."))
}

impl Encoder {
    /// `name` tells a model of the E5 family, whose files do not say that it needs prefixes.
    pub fn load(folder: &Path, name: &str) -> Result<Self> {
        let config = json(folder, "config.json")?;
        for module in json(folder, "modules.json")?.as_array().into_iter().flatten() {
            let kind = module["type"].as_str().unwrap_or_default();
            if !["Transformer", "Pooling", "Normalize"].iter().any(|known| kind.ends_with(known)) {
                refuse!("Its module {kind} is unsupported.");
            }
        }
        let pooling = json(folder, "1_Pooling/config.json")?;
        let pools = |old: &str, new: &str| pooling[old] == true || pooling["pooling_mode"] == new;
        let pools_first = pools("pooling_mode_cls_token", "cls");
        if !pooling.is_null() && pools_first == pools("pooling_mode_mean_tokens", "mean") {
            refuse!("Its pooling is unsupported. The mean and the first token work.");
        }
        let bert = Bert::load(&config, &Weights::open(&folder.join("model.safetensors"))?)?;

        let unreadable = |cause: tokenizers::Error| refusal!("tokenizer.json cannot be read: {cause}.");
        let mut tokenizer = Tokenizer::from_file(folder.join("tokenizer.json")).map_err(unreadable)?;
        let trained_on = json(folder, "sentence_bert_config.json")?["max_seq_length"].as_u64().unwrap_or(u64::MAX);
        let most_tokens = bert.most_tokens().min(trained_on.min(MOST_TOKENS as u64) as usize).max(8);
        tokenizer.with_padding(None);
        tokenizer.with_truncation(None).map_err(unreadable)?;

        let prompts = json(folder, "config_sentence_transformers.json")?["prompts"].take();
        let is_e5 = format!("{name} {}", config["_name_or_path"]).to_lowercase().contains("e5-");
        let prefix =
            |keys: &[&str]| match keys.iter().filter_map(|key| prompts[key].as_str()).find(|own| !own.is_empty()) {
                Some(own) => own.into(),
                None if is_e5 => format!("{}: ", keys[0]),
                None => String::new(),
            };
        let (query_prefix, passage_prefix) = (prefix(&["query"]), prefix(&["passage", "document"]));
        Ok(Self { tokenizer, bert, most_tokens, pools_first, query_prefix, passage_prefix })
    }

    /// Whether it was made for a language: then most of its common words have a token of their own.
    pub fn knows(&self, common_words: &[String]) -> bool {
        let is_known = |word: &&String| {
            let Ok(encoded) = self.tokenizer.encode(word.as_str(), false) else { return false };
            // A character can come with a token for the space before it.
            let is_whole = encoded.len() == 1 || word.chars().count() == 1;
            is_whole && !encoded.get_tokens().iter().any(|token| ["[UNK]", "<unk>"].contains(&token.as_str()))
        };
        3 * common_words.iter().filter(is_known).count() >= 2 * common_words.len()
    }

    /// Of length 1. It depends on this text alone.
    pub fn embed(&self, text: &str, role: Role, thread: &Thread) -> Result<Vec<f32>> {
        let mut vector = vec![0.0; self.bert.width];
        for window in self.windows(text, role)? {
            let states = thread.0.install(|| self.bert.run(&window))?;
            for token in states.chunks_exact(vector.len()).take(if self.pools_first { 1 } else { usize::MAX }) {
                vector.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
            }
        }
        if !vector.iter().all(|value| value.is_finite()) {
            refuse!("The model gives values that are no numbers.");
        }
        normalize(&mut vector);
        Ok(vector)
    }

    /// The runs of tokens that the model reads, each with its prefix and marks: all of a passage in even shares, and the end of
    /// a message, where a player says what they do.
    fn windows(&self, text: &str, role: Role) -> Result<Vec<Vec<u32>>> {
        let prefix = if role == Role::Query { &self.query_prefix } else { &self.passage_prefix };
        let encode = |text: &str| {
            self.tokenizer.encode_fast(text, true).map_err(|cause| refusal!("The tokenizer failed: {cause}."))
        };
        let encoded = encode(&format!("{prefix}{text}"))?;
        let tokens = encoded.get_ids();
        if tokens.len() <= self.most_tokens {
            return Ok(vec![tokens.into()]);
        }
        let (head, rest) =
            tokens.split_at(encode(prefix.trim_end())?.len().saturating_sub(1).min(self.most_tokens / 2));
        let (body, end) = rest.split_at(rest.len() - 1);
        let room = self.most_tokens - head.len() - end.len();
        let runs: Vec<&[u32]> = match role {
            Role::Query => body.rchunks(room).take(1).collect(),
            Role::Passage => body.chunks(body.len().div_ceil(body.len().div_ceil(room))).collect(),
        };
        Ok(runs.into_iter().map(|run| [head, run, end].concat()).collect())
    }
}

/// The one thread that a text is embedded on. Left alone, the kernels would take every core.
pub struct Thread(rayon::ThreadPool);

impl Thread {
    pub fn new() -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "embedding".into()).build();
        pool.map(Self).map_err(|cause| Error::io("start a thread", cause))
    }

    pub fn lower_priority(&self) {
        if let Err(cause) =
            self.0.install(|| thread_priority::set_current_thread_priority(thread_priority::ThreadPriority::Min))
        {
            tracing::debug!("embedding at the usual priority: {cause}");
        }
    }
}
