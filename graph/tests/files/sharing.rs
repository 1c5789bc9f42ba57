//! Valid files in which many parts point at the same bytes.

use scorelet_formats::{Directory, envelope};
use scorelet_graph::{Graph, OpenError};
use scorelet_runtime::Model;

/// A model in which every field's entry leads to one record, with a name of 10,000 bytes.
fn fields_sharing_a_name(count: usize) -> Vec<u8> {
    let mut graph = Graph::of_numbers(count);
    graph.fields[0].name = "x".repeat(10_000);
    graph.classes = vec!["no".into(), "yes".into()];
    let logit = graph.blend([], &[0.0]);
    graph.softmax(logit);
    let mut file = graph.write().unwrap();
    let entries = Directory::read(&file).unwrap().fields.0.offset();
    for field in 1..count {
        file.copy_within(entries..entries + 4, entries + 4 * field);
    }
    envelope::seal(&mut file, false);
    file
}

#[test]
fn a_little_sharing_is_read_and_a_lot_is_refused() {
    let graph = Graph::read(&fields_sharing_a_name(50)).unwrap();
    assert!(graph.fields.iter().all(|field| field.name.len() == 10_000));

    let file = fields_sharing_a_name(1_000);
    assert!(Model::open(&file).is_ok());
    assert_eq!(Graph::read(&file).err(), Some(OpenError::Repetitive));
}
