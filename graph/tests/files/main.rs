//! Graphs written as files, scored by the runtime, and read back.

mod sharing;
mod stored;
mod trees;

use scorelet_graph::Graph;

/// Every float that the runtime has for a row once all of the graph's stages have run.
fn floats(graph: &Graph, rows: &[Vec<f32>]) -> Vec<Vec<f32>> {
    let prefix = graph.prefix();
    let pipeline = prefix.open().unwrap();
    let mut workspace = vec![0; pipeline.workspace_bytes()];
    let mut found = Vec::new();
    for row in rows {
        let mut keep = |block: scorelet_runtime::Block| found.push(block.floats.to_vec());
        pipeline.run(row, row.len(), 1, &mut workspace, &mut keep).unwrap();
    }
    found
}
