//! The order of modules that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// Each may use those after it, apart from the exceptions below.
const LAYERS: [&str; 15] = [
    "cli",
    "web",
    "mcp",
    "access",
    "rows",
    "arguments",
    "adventure",
    "recall",
    "exchange",
    "campaign",
    "search",
    "meaning",
    "store",
    "dice",
    "model",
];

/// Each module's path, and the paths that it names.
fn imports() -> BTreeMap<Vec<String>, BTreeSet<Vec<String>>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let named = Regex::new(r"\b(crate|super|self)((?:::[a-z_0-9]+)*)(?:::\{([^}]*)\})?").unwrap();
    let mut modules = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        if entry.path().extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let path = entry.path().strip_prefix(&root).unwrap().with_extension("");
        let module: Vec<String> =
            path.iter().map(|part| part.to_str().unwrap().into()).filter(|part| part != "mod").collect();
        let source = std::fs::read_to_string(entry.path()).unwrap();
        let mut used = BTreeSet::new();
        for found in named.captures_iter(source.split("#[cfg(test)]").next().unwrap()) {
            if found[0].len() == found[1].len() && !source[found.get(0).unwrap().end()..].starts_with("::") {
                continue;
            }
            let start = match &found[1] {
                "crate" => &[][..],
                "super" => &module[..module.len() - 1],
                _ => &module[..],
            };
            let base: Vec<String> = start.iter().cloned().chain(found[2].split("::").skip(1).map(Into::into)).collect();
            for item in found.get(3).map_or("", |group| group.as_str()).split(',') {
                let first = item.trim().split([' ', ':']).next().unwrap();
                if found.get(3).is_none() || !first.is_empty() {
                    used.insert([&base[..], &[first.to_owned()]].concat());
                }
            }
        }
        modules.insert(module, used);
    }
    modules
}

#[test]
fn a_module_uses_only_those_below_it() {
    let rank = |name: &String| LAYERS.iter().position(|layer| layer == name);
    for (module, used) in imports() {
        let Some(own) = rank(&module[0]) else { continue };
        for other in used.iter().map(|path| &path[0]) {
            let is_above_campaign = own < rank(&"campaign".into()).unwrap();
            let is_barred = module[0] == "web" && other == "mcp" || is_above_campaign && other == "store";
            assert!(rank(other).is_none_or(|rank| rank >= own) && !is_barred, "{module:?} uses {other}");
        }
    }
}

#[test]
fn no_imports_go_in_a_circle() {
    let imports = imports();
    let module_of = |path: &Vec<String>| {
        (1..=path.len()).rev().map(|end| path[..end].to_vec()).find(|start| imports.contains_key(start))
    };
    let mut needs: BTreeMap<&Vec<String>, BTreeSet<Vec<String>>> = imports
        .iter()
        .filter(|(module, _)| ["mcp", "recall", "search", "store"].contains(&module[0].as_str()))
        .map(|(module, used)| (module, used.iter().filter_map(module_of).filter(|other| other != module).collect()))
        .collect();
    assert!(needs.values().map(BTreeSet::len).sum::<usize>() > 200);
    while let Some(&leaf) = needs.keys().find(|module| needs[*module].iter().all(|other| !needs.contains_key(other))) {
        needs.remove(leaf);
    }
    assert_eq!(needs.into_keys().collect::<Vec<_>>(), Vec::<&Vec<String>>::new());
}
