//! The stored models of format version 1 survive being read and written again.

use scorelet_formats::Directory;
use scorelet_graph::Graph;
use scorelet_runtime::Model;
use std::path::Path;

fn stored_models() -> Vec<(String, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/models");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let models = paths.filter(|path| path.extension().is_some_and(|ending| ending == "slm"));
    models.map(|path| (path.display().to_string(), std::fs::read(path).unwrap())).collect()
}

/// The self-test's rows, and the probabilities that the file's writer got for them.
fn self_test(file: &[u8]) -> &[u8] {
    Directory::read(file).unwrap().self_test.bytes(file).unwrap()
}

#[test]
fn a_rewritten_model_keeps_its_bits_and_is_then_a_fixed_point() {
    let models = stored_models();
    assert!(models.len() > 20);
    for (name, file) in models {
        let graph = Graph::read(&file).unwrap();
        let rewritten = graph.write().unwrap();
        assert_eq!(self_test(&rewritten), self_test(&file), "{name}");
        assert_eq!(graph.size(), rewritten.len(), "{name}");
        let again = Graph::of_model(&Model::open(&rewritten).unwrap());
        assert!(again.write().unwrap() == rewritten, "{name}");
    }
}
