//! Any bytes are a model that opens and passes its self-test, or an error.
#![no_main]

use scorelet_runtime::Model;
use scorelet_trainer::foreign::{ImportOptions, import};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(imported) = import(bytes, &ImportOptions::default()) else { return };
    let model = Model::open(&imported.file).unwrap();
    model
        .self_test(&mut vec![0.0; model.field_count()], &mut vec![0; model.workspace_bytes()])
        .unwrap();
});
