//! Any bytes give the same bits, whatever the level and however the chunks fall.
#![no_main]

use scorelet_runtime::{Level, Model};
use std::sync::LazyLock;

static MODEL: LazyLock<Model> =
    LazyLock::new(|| Model::open(include_bytes!("../../fixtures/models/letters-mlp.slm")).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&[chunk, title], text)) = bytes.split_first_chunk() else { return };
    let (title, body) = text.split_at(text.len().min(title.into()));
    let classify = |level: Level, chunk: usize| {
        let mut workspace = [0; 8192];
let mut probabilities = vec![0.0; MODEL.class_count()];
        let mut document = MODEL.with_level(level).document(&mut workspace).unwrap();
        title.chunks(chunk).for_each(|chunk| document.feed_title(chunk));
        body.chunks(chunk).for_each(|chunk| document.feed(chunk));
        (document.finish(&mut probabilities).unwrap(), probabilities)
    };
    let expected = classify(Level::available().next().unwrap(), usize::MAX);
    for level in Level::available() {
        assert_eq!(classify(level, usize::from(chunk) + 1), expected);
    }
});
