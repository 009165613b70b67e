//! The page with which a host of MCP Apps draws an answer of `show`.

use rmcp::model::{MetaObject, ResourceContents};
use serde_json::json;

pub const URI: &str = "ui://rpg-worldstate/card.html";

const PAGE: &str = concat!(
    r#"<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">"#,
    "<title>Card</title><style>",
    include_str!("card.css"),
    "</style><body><main></main><script>",
    include_str!("card.js"),
    "</script></body></html>",
);

/// For a tool's listing. It is always sent: a stateless request does not say what its client can draw.
pub fn link() -> MetaObject {
    MetaObject([("ui".into(), json!({"resourceUri": URI}))].into_iter().collect())
}

pub fn contents() -> ResourceContents {
    ResourceContents::text(PAGE, URI).with_mime_type("text/html;profile=mcp-app")
}
