//! Formats that we know and do not read, and how to get one that we do.

use crate::exchange::decode::Object;
use crate::exchange::document::extension;

const AS_TEXT: &str = "Save it as Markdown or plain text";
const AS_SHEET: &str = "Save it as CSV";
const AS_ZIP: &str = "Unpack it, and import the folder";
const AS_CARD: &str = "Export it as JSON or PNG";

/// Extensions, what such a file is, and the way out.
const BY_NAME: [(&str, &str, &str); 19] = [
    ("pdf", "a PDF", AS_TEXT),
    ("doc docx", "a Word document", AS_TEXT),
    ("odt", "an OpenDocument text", AS_TEXT),
    ("rtf", "an RTF document", AS_TEXT),
    ("pages", "a Pages document", AS_TEXT),
    ("epub", "an EPUB book", AS_TEXT),
    ("html htm", "an HTML page", "Export it as Markdown, which Notion calls \"Markdown & CSV\""),
    ("xls xlsx xlsm", "an Excel workbook", AS_SHEET),
    ("ods", "an OpenDocument spreadsheet", AS_SHEET),
    ("numbers", "a Numbers spreadsheet", AS_SHEET),
    ("7z", "a 7-Zip archive", AS_ZIP),
    ("rar", "a RAR archive", AS_ZIP),
    ("gz tgz tar bz2 xz", "a tar or gzip archive", AS_ZIP),
    ("canvas", "an Obsidian canvas", "Turn its cards into notes"),
    ("org", "an Org file", AS_TEXT),
    ("enex one", "an Evernote or OneNote notebook", AS_TEXT),
    ("risum risup", "a RisuAI module", "Export its lorebook as JSON"),
    ("byaf", "a Backyard AI archive", AS_CARD),
    ("ldb", "a Foundry LevelDB pack", "Use \"Export Data\" in Foundry, or unpack it to JSON"),
];

fn message(ending: &str) -> Option<String> {
    let (_, what, way_out) = BY_NAME.iter().find(|(endings, ..)| endings.split(' ').any(|known| known == ending))?;
    Some(format!("It is {what}, which cannot be imported. {way_out}."))
}

pub fn by_name(path: &str) -> Option<String> {
    message(&extension(path))
}

pub fn by_content(bytes: &[u8]) -> Option<String> {
    let starts: [(&[u8], &str); 6] = [
        (b"%PDF-", "pdf"),
        (b"{\\rtf", "rtf"),
        (b"7z\xbc\xaf", "7z"),
        (b"Rar!\x1a", "rar"),
        (b"\x1f\x8b", "gz"),
        (b"<!DOCTYPE html", "html"),
    ];
    if bytes.starts_with(b"\xff\xd8\xff") || bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP") {
        return Some(format!("It is a JPEG or WebP picture, which cannot be imported. If it is a card: {AS_CARD}."));
    }
    message(starts.iter().find(|(start, _)| bytes.starts_with(start))?.1)
}

/// Office documents are ZIP archives too.
pub fn in_archive(has: impl Fn(&str) -> bool) -> Option<String> {
    if has("content.xml") && has("mimetype") {
        return Some("It is an OpenDocument file, which cannot be imported. Save it as plain text or CSV.".into());
    }
    let signs = [("word/document.xml", "docx"), ("xl/workbook.xml", "xlsx"), ("META-INF/container.xml", "epub")];
    message(signs.iter().find(|(file, _)| has(file))?.1)
}

pub fn in_json(file: &Object) -> Option<String> {
    let what = match () {
        () if file.has(&["guild"]) && file.has(&["messages"]) => "a Discord export",
        () if file.has(&["schemaversion"]) && file.has(&["characters", "handouts", "character"]) => "a Roll20 export",
        () if file.has(&["entityclass"]) => "a World Anvil export",
        () if file.has(&["campaignid"]) && file.has(&["entity"]) => "a Kanka export",
        () if file.has(&["nodes"]) && file.has(&["edges"]) => "an Obsidian canvas",
        () => return None,
    };
    Some(format!("It is {what}, which cannot be imported. Turn it into Markdown or CSV."))
}
