//! The trainer's folders form layers, and no library speaks of the command line.

use crate::sandbox::repository;
use std::path::Path;

/// The trainer's top-level modules. Each may use only those before it.
const LAYERS: [&str; 11] = [
    "error",
    "numeric",
    "samples",
    "features",
    "engines",
    "policy",
    "learners",
    "selection",
    "checks",
    "workflow",
    "report",
];

/// The lines of every Rust file at or below `path`, each with its place, leaving out unit tests.
fn source_lines(path: &Path) -> Vec<(String, String)> {
    if path.is_dir() {
        let entries = std::fs::read_dir(path).unwrap();
        return entries.flat_map(|entry| source_lines(&entry.unwrap().path())).collect();
    }
    if path.ends_with("tests.rs") || path.extension().is_none_or(|extension| extension != "rs") {
        return Vec::new();
    }
    let source = std::fs::read_to_string(path).unwrap();
    let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let placed = |(index, line): (usize, &str)| {
        (format!("{}:{}", path.display(), index + 1), line.to_owned())
    };
    product.lines().enumerate().map(placed).collect()
}

#[test]
fn each_folder_of_the_trainer_uses_only_earlier_ones() {
    let root = repository().join("trainer/src");
    for entry in std::fs::read_dir(&root).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        // The root and the last layer may use everything, also by the names that the root exports.
        if name == "lib" || Some(&name) == LAYERS.last() {
            continue;
        }
        let rank = LAYERS.iter().position(|&layer| layer == name).expect("each folder is a layer");
        let escape = |place: &str| {
            let depth = place.strip_prefix(root.to_str().unwrap()).unwrap().matches('/').count();
            "super::".repeat(depth - usize::from(place.contains("/mod.rs:")))
        };
        for (place, line) in source_lines(&path) {
            let code = line.split("//").next().unwrap();
            assert!(!code.contains(&escape(&place)), "{place} leaves its folder without `crate::`");
            for used in code.split("crate::").skip(1) {
                let module = used.split(|letter: char| !letter.is_alphanumeric()).next().unwrap();
                assert!(LAYERS[..=rank].contains(&module), "{place}: {name} may not use {used}");
            }
        }
    }
}

#[test]
fn no_library_names_a_flag() {
    let libraries = ["data", "graph", "exchange", "trainer"];
    let lines =
        libraries.iter().flat_map(|name| source_lines(&repository().join(name).join("src")));
    let is_flag = |rest: &str| rest.starts_with(|letter: char| letter.is_ascii_lowercase());
    for (place, line) in lines {
        // A model file records its options in the syntax of the command line, which is a stored format.
        let is_stored = place.contains("train/origin.rs") || line.contains("\"import --tolerance");
        let names_flag =
            [" --", "`--", "\"--"].iter().any(|start| line.split(start).skip(1).any(is_flag));
        assert!(is_stored || !names_flag, "{place}: {line}");
    }
}
