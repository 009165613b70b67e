//! Character cards of every version, as JSON or inside a PNG.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::book::{self, Macros};
use super::sink::Sink;
use crate::base::error::{Result, refusal};
use crate::exchange::decode::{self, Json, Object};
use crate::exchange::document::{Audience, Document, file_stem};
use crate::exchange::fields::{field, list_of, plain_text};
use crate::model::{Kind, text};

/// The PNG texts that hold a card, best first. NovelAI puts a lorebook into the last.
const KEYWORDS: [&str; 3] = ["ccv3", "chara", "naidata"];
/// For a compressed one, unpacked.
const CARD_BYTES: usize = 64 << 20;
const FOR_CHATS: &str = "first_mes mes_example alternate_greetings group_only_greetings system_prompt \
    post_history_instructions creator_notes char_greeting example_dialogue greeting sample_chat";

fn is_card_keyword(keyword: &str) -> bool {
    KEYWORDS.iter().any(|known| known.eq_ignore_ascii_case(keyword))
}

pub fn is_card(file: &Object) -> bool {
    let own = ["personality", "firstmes", "mesexample", "characterbook", "charpersona", "charname", "persona"];
    file.text(&["spec"]).to_lowercase().starts_with("chara_card") || file.has(&own) || file.object(&["data"]).has(&own)
}

pub fn text_in_png(bytes: &[u8]) -> Result<String> {
    let broken = |cause: png::DecodingError| refusal!("It is a broken PNG: {cause}.");
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.ignore_checksums(true);
    let mut reader = decoder.read_info().map_err(broken)?;
    // The card often follows the picture. What was read before any damage still counts.
    let damage = reader.finish().err();
    let info = reader.info();
    let plain = info.uncompressed_latin1_text.iter().map(|chunk| (&chunk.keyword, chunk.text.clone()));
    let compressed =
        info.compressed_latin1_text.iter().filter(|chunk| is_card_keyword(&chunk.keyword)).take(2).filter_map(
            |chunk| {
                let mut unpacked = chunk.clone();
                unpacked.decompress_text_with_limit(CARD_BYTES).ok()?;
                Some((&chunk.keyword, unpacked.get_text().ok()?))
            },
        );
    let utf8 = info.utf8_text.iter().filter(|chunk| is_card_keyword(&chunk.keyword)).take(2).filter_map(|chunk| {
        let mut unpacked = chunk.clone();
        unpacked.decompress_text_with_limit(CARD_BYTES).ok()?;
        Some((&chunk.keyword, unpacked.get_text().ok()?))
    });
    let chunks: Vec<_> = plain.chain(compressed).chain(utf8).collect();
    let mut failure =
        damage.map_or_else(|| refusal!("It is a PNG without a character card: it has no ccv3 or chara text."), broken);
    for (keyword, encoded) in
        KEYWORDS.iter().filter_map(|wanted| chunks.iter().find(|(keyword, _)| keyword.eq_ignore_ascii_case(wanted)))
    {
        let decoded = STANDARD_NO_PAD.decode(encoded.replace(|c: char| c == '=' || c.is_whitespace(), ""));
        match decoded.ok().and_then(decode::text).filter(|json| Json::parse(json).is_ok()) {
            Some(card) => return Ok(card),
            None => failure = refusal!("The {keyword} text of this PNG is not JSON in base64."),
        }
    }
    Err(failure)
}

pub fn read(file: &Object, sink: &mut dyn Sink) -> Result<&'static str> {
    if !is_card(file) && book::is_book(file) {
        return book::read(file, sink);
    }
    // The oldest cards have their fields at the top.
    let inner = file.object(&["data"]);
    let data = if inner.0.is_empty() { file } else { &inner };
    let or_else = |text: String, other: &str| if text.is_empty() { other.to_owned() } else { text };
    let name = or_else(data.text(&["name", "charname"]), file_stem(sink.path()));
    let nickname = data.text(&["nickname"]);
    let macros = Macros { speaker: or_else(nickname.clone(), &name) };

    let mut document = Document { kind: Some(Kind::Character), audience: Audience::Everyone, ..Document::named(&name) };
    let persona = data.get(&["persona"]).map(Json::value).transpose()?.unwrap_or_default();
    let parts = [
        ("", data.text(&["description"])),
        ("", or_else(data.text(&["charpersona"]), &plain_text(field(&persona, &["attributes"])))),
        ("Personality: ", data.text(&["personality"])),
        ("Scenario: ", data.text(&["scenario", "worldscenario"])),
    ];
    for (label, part) in parts.into_iter().filter(|(_, part)| !part.is_empty()) {
        // A label must not turn the mark that a part starts with into running text.
        let is_one_line = !part.contains('\n') && !part.contains([':', '#', '>']);
        let label = if is_one_line || label.is_empty() { label.to_owned() } else { format!("{}\n", label.trim_end()) };
        document.texts.push(label + &macros.filled(&part, &mut document.entity.gm_notes));
    }
    document.entity.aliases = text::distinct([nickname].iter().filter(|nickname| !text::same(nickname, &name)));
    document.entity.tags =
        data.get(&["tags"]).map(Json::value).transpose()?.map(|tags| list_of(&tags)).unwrap_or_default();
    for key in FOR_CHATS.split_whitespace() {
        let squeezed = key.replace('_', "");
        if !data.text(&[&squeezed]).is_empty() || !data.items(&[&squeezed]).is_empty() {
            sink.skipped("", &format!("{key} sets up a chat, and is not a fact of the world"));
        }
    }
    if !data.object(&["extensions"]).object(&["depthprompt"]).text(&["prompt"]).is_empty() {
        sink.skipped("", "depth_prompt sets up a chat, and is not a fact of the world");
    }
    sink.introduce(&name, "");
    sink.document(document)?;
    book::read_with(&data.object(&["characterbook"]), &macros, sink)?;
    Ok("a character card")
}
