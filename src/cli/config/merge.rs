//! Putting our entry into a client's configuration. Comments, layout and other settings stay, those of our entry too.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::base::error::{Error, Result, refusal};

const NAME: &str = "rpg-worldstate";

#[derive(Clone, Copy)]
pub enum Syntax {
    /// With the key of the servers.
    Json(&'static str),
    Toml,
}

pub struct ServerSettings {
    pub settings: Value,
    /// The settings that are only defaults, and leave stored ones as they are.
    pub default_keys: Vec<&'static str>,
}

impl Syntax {
    pub fn merged(
        self,
        old: &str,
        ServerSettings { settings: entry, default_keys }: &ServerSettings,
    ) -> Result<String> {
        let unreadable = |cause: &dyn std::fmt::Display| refusal!("It cannot be read, and was left as it is: {cause}");
        let misshapen =
            || refusal!("It has a remote server called {NAME}, or servers in another shape, and was left as it is.");
        match self {
            Self::Json(key) if old.trim().is_empty() => Ok(format!("{:#}\n", json!({key: {NAME: entry}}))),
            Self::Json(key) => {
                let root = CstRootNode::parse(old, &ParseOptions::default()).map_err(|cause| unreadable(&cause))?;
                let object = root.object_value_or_create().ok_or_else(misshapen)?;
                set_json(&object, &json!({key: {NAME: entry}}), default_keys).ok_or_else(misshapen)?;
                Ok(root.to_string())
            }
            Self::Toml => {
                let mut document: DocumentMut = old.parse().map_err(|cause| unreadable(&cause))?;
                set_toml(document.as_table_mut(), &json!({"mcp_servers": {NAME: entry}}), default_keys)
                    .ok_or_else(misshapen)?;
                Ok(document.to_string())
            }
        }
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// `wanted` holds objects, texts and lists of texts. A list is only added to, or a player's client would lose its
/// `--player`. `None` if something of another shape is in the way.
fn set_json(object: &CstObject, wanted: &Value, default_keys: &[&str]) -> Option<()> {
    if wanted.get("command").is_some() && object.get("url").is_some() {
        return None;
    }
    for (key, value) in wanted.as_object()? {
        let new = match value {
            Value::Object(_) => {
                set_json(&object.object_value_or_create(key)?, value, default_keys)?;
                continue;
            }
            _ if default_keys.contains(&key.as_str()) && object.get(key).is_some() => continue,
            Value::String(text) => CstInputValue::String(text.clone()),
            list => {
                let stored = object.array_value_or_create(key)?;
                let known: Vec<String> =
                    stored.elements().iter().filter_map(|own| own.as_string_lit()?.decoded_value().ok()).collect();
                for text in texts(list).filter(|text| known.iter().all(|own| own != text)) {
                    stored.append(CstInputValue::String(text.into()));
                }
                continue;
            }
        };
        match object.get(key) {
            Some(property) => property.set_value(new),
            None => drop(object.append(key, new)),
        }
    }
    Some(())
}

fn set_toml(table: &mut dyn TableLike, wanted: &Value, default_keys: &[&str]) -> Option<()> {
    if wanted.get("command").is_some() && table.contains_key("url") {
        return None;
    }
    for (key, value) in wanted.as_object()? {
        match value {
            Value::Object(_) => {
                if !table.contains_key(key) {
                    let mut inner = Table::new();
                    inner.set_implicit(true);
                    table.insert(key, Item::Table(inner));
                }
                set_toml(table.get_mut(key)?.as_table_like_mut()?, value, default_keys)?;
            }
            _ if default_keys.contains(&key.as_str()) && table.contains_key(key) => {}
            Value::Number(number) => _ = table.insert(key, toml_edit::value(number.as_i64()?)),
            Value::String(text) => {
                let stored = table.entry(key).or_insert(toml_edit::value(text)).as_value_mut()?;
                let comments = stored.decor().clone();
                *stored = text.into();
                *stored.decor_mut() = comments;
            }
            list => {
                let stored = table.entry(key).or_insert(toml_edit::value(toml_edit::Array::new())).as_array_mut()?;
                for text in texts(list) {
                    if stored.iter().all(|own| own.as_str() != Some(text)) {
                        stored.push(text);
                    }
                }
            }
        }
    }
    Some(())
}

/// Returns the copy of the file as it was, if there was one to change.
pub fn into_file(file: &Path, syntax: Syntax, entry: &ServerSettings) -> Result<Option<PathBuf>> {
    // A link stays a link.
    let file = &file.canonicalize().unwrap_or_else(|_| file.into());
    let old = match fs::read_to_string(file) {
        Err(missing) if missing.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(|cause| Error::io("read it as UTF-8 text", cause))?,
    };
    let new = syntax.merged(old.trim_start_matches('\u{feff}'), entry)?;
    if new == old { Ok(None) } else { replace(file, &new).map_err(|cause| Error::io("write it", cause)) }
}

fn replace(file: &Path, text: &str) -> io::Result<Option<PathBuf>> {
    let file = std::path::absolute(file)?;
    let folder = file.parent().unwrap_or(&file);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    let mut names = (1..).map(|number: u32| file.with_added_extension(format!("{number}.bak")));
    let copy = names.find(|name| !name.exists()).filter(|_| file.exists());
    if let Some(copy) = &copy {
        fs::copy(&file, copy)?;
        draft.as_file().set_permissions(fs::metadata(&file)?.permissions())?;
    }
    draft.persist(&file)?;
    Ok(copy)
}
