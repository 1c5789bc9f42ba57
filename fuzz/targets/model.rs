//! Whatever opens, once its checksum is repaired, scores alike on every level without a panic.
#![no_main]

use scorelet_formats::{Directory, envelope};
use scorelet_runtime::{Level, Model, Pipeline};

/// Larger models only slow the search down.
const MOST_WORKSPACE: usize = 1 << 22;
const VALUES: [f32; 9] = [0.0, 1.0, f32::NAN, -1.0, 2.0, 1e38, 50_000.0, f32::NEG_INFINITY, 0.4];

fn results(model: Model, size: usize) -> Vec<u32> {
    let fields = model.field_count();
let classes = model.class_count();
let mut workspace = vec![0xA5; size];
    let rows: Vec<f32> = VALUES.into_iter().cycle().step_by(2).take(21 * fields).collect();
    let mut output = vec![0.0; 21 * classes];
    let scored = match model.document(&mut workspace) {
        Ok(mut document) => {
            model.text_names().for_each(|words| document.feed_title(words.as_bytes()));
            document.finish(&mut output[..classes]).map(drop)
        }
        Err(_) => model.score_batch(&rows, fields, &mut workspace, &mut output),
    };
    scored.map_or(Vec::new(), |()| output.iter().map(|value| value.to_bits()).collect())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    if Directory::read(&file).is_none() {
        return;
    }
    // The stated workspace follows the fingerprint, and must be right too.
    let workspace = Pipeline::open(&file).map_or(0, |pipeline| pipeline.workspace_bytes() as u32);
    file[envelope::BYTES + 16..][..4].copy_from_slice(&workspace.to_le_bytes());
    envelope::seal(&mut file, false);
    let Some(model) =
        Model::open(&file).ok().filter(|model| model.batch_workspace_bytes() < MOST_WORKSPACE)
    else {
        return;
    };

    let expected =
        results(model.with_level(Level::available().next().unwrap()), model.workspace_bytes());
    for level in Level::available().skip(1) {
        assert_eq!(results(model.with_level(level), model.batch_workspace_bytes()), expected);
    }
    let mut row: Vec<f32> =
        model.fields().map(|field| field.parse("rent").unwrap_or(1.0)).collect();
    let probabilities = vec![0.5; model.class_count()];
let mut workspace = vec![0; model.workspace_bytes()];
    let mut costs = row.clone();
let mut drift = vec![0; model.drift_bytes()];
    let _ = (model.assess(&row, &probabilities), model.origin(), model.about());
    let _ = model
        .count_drift(&row, &probabilities, &mut drift)
        .and(model.psi(&drift).map(Iterator::count));
    if model.reason_orders() * row.len() < 100 {
        let _ = model.explain(&row, &probabilities, &mut workspace, &mut costs);
    }
    let _ = model.self_test(&mut row, &mut workspace);
});
