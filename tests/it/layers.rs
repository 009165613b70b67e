//! The layout that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// Each may use only the rows after it.
const ROWS: [&[&str]; 12] = [
    &["fuzz"],
    &["cli"],
    &["mcp", "web", "chat_api"],
    &["http"],
    &["play"],
    &["wire"],
    &["recall", "exchange"],
    &["campaign"],
    &["search", "meaning", "store"],
    &["llm"],
    &["dice", "model"],
    &["base"],
];

/// The first may use the second, though they share a row.
const WITHIN_A_ROW: [(&str, &str); 4] =
    [("search", "meaning"), ("search", "store"), ("meaning", "store"), ("dice", "model")];

type Module = Vec<String>;

/// Each module's source, without its tests and comments.
fn sources() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let not_code =
        Regex::new(r"(?m)^\s*//.*|pub\(in [\w:]+\)|(?s:^#\[(cfg\(test\)\]\nmod|(tokio::)?test\]).*)").unwrap();
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|extension| extension == "rs") && entry.file_name() != "tests.rs" {
            let path = entry.path().strip_prefix(&root).unwrap().with_extension("");
            let module = path.iter().map(|part| part.to_str().unwrap().into()).filter(|part| part != "mod").collect();
            sources.insert(module, not_code.replace_all(&std::fs::read_to_string(entry.path()).unwrap(), "").into());
        }
    }
    sources
}

/// Each module, and the others that it names.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let sources = sources();
    let named = Regex::new(r"\b(crate|super|self)::((?:\w+::)*)(?:\{([^}]*)\}|(\w+))").unwrap();
    let mut imports = BTreeMap::new();
    for (module, source) in &sources {
        let mut used = BTreeSet::new();
        for found in named.captures_iter(source) {
            let start = match &found[1] {
                "crate" => &[][..],
                "super" => &module[..module.len() - 1],
                _ => &module[..],
            };
            for item in found.get(3).or(found.get(4)).unwrap().as_str().split(',').filter(|item| item.trim() != "") {
                let rest = format!("{}{}", &found[2], item.split_whitespace().next().unwrap());
                let mut path: Module = start.iter().cloned().chain(rest.split("::").map(Into::into)).collect();
                while !path.is_empty() && !sources.contains_key(&path) {
                    path.pop();
                }
                used.insert(path);
            }
        }
        // A parent may call into its children without importing them.
        let is_called = |child: &&Module| {
            child.split_last().is_some_and(|(name, parent)| parent == module && source.contains(&format!("{name}::")))
        };
        used.extend(sources.keys().filter(is_called).cloned());
        used.retain(|other| other != module && !other.is_empty());
        imports.insert(module.clone(), used);
    }
    assert!(imports.values().map(BTreeSet::len).sum::<usize>() > 1_000);
    imports
}

fn row_of(folder: &str) -> Option<usize> {
    ROWS.iter().position(|row| row.contains(&folder))
}

#[test]
fn every_file_is_in_a_folder_of_the_layout() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in std::fs::read_dir(root).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(row_of(&name).is_some() || ["lib.rs", "main.rs"].contains(&name.as_str()), "{name}");
    }
}

#[test]
fn a_module_uses_only_those_below_it() {
    for (module, used) in imports() {
        let Some(own) = row_of(&module[0]) else { continue };
        for other in used {
            let pair = (module[0].as_str(), other[0].as_str());
            let is_below = pair.0 == pair.1 || row_of(pair.1) > Some(own) || WITHIN_A_ROW.contains(&pair);
            let passes_the_views = pair.1 == "store" && Some(own) < row_of("campaign");
            let read_uses_the_rest = module.join("/").starts_with("campaign/read")
                && pair.1 == "campaign"
                && other.get(1).is_none_or(|job| job != "read");
            assert!(is_below && !passes_the_views && !read_uses_the_rest, "{module:?} uses {other:?}");
        }
    }
}

#[test]
fn a_library_is_known_only_where_it_belongs() {
    let homes: [(&str, &[&str]); 5] = [
        ("redb", &["store", "meaning"]),
        ("tantivy", &["search"]),
        ("rmcp", &["mcp", "cli"]),
        ("axum", &["http", "mcp", "web", "chat_api", "cli"]),
        ("ureq", &["llm"]),
    ];
    for (module, source) in sources() {
        for (library, folders) in homes {
            let is_used = source.contains(&format!("{library}::"));
            assert!(!is_used || folders.contains(&module[0].as_str()), "{module:?} uses {library}");
        }
        assert!(module[0] != "model" || !source.contains("json!"), "{module:?} builds wire JSON");
    }
}

#[test]
fn no_imports_go_in_a_circle() {
    let mut needs = imports();
    while let Some(leaf) = needs.keys().find(|module| needs[*module].iter().all(|other| !needs.contains_key(other))) {
        needs.remove(&leaf.clone());
    }
    // Those that only use a circle are no part of it.
    while let Some(top) = needs.keys().find(|module| needs.values().all(|used| !used.contains(*module))) {
        needs.remove(&top.clone());
    }
    assert_eq!(needs.keys().map(|module| module.join("/")).collect::<Vec<_>>(), [""; 0]);
}
