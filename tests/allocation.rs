//! Opening a model and scoring with it never allocates. This has a program of its own because it
//! replaces the allocator.
#![allow(unsafe_code)]

mod sandbox;

use scorelet_runtime::{Level, Model};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn opening_and_scoring_allocate_nothing() {
    for specimen in &*sandbox::zoo::ZOO {
        let mut workspace = vec![0; 1 << 20];
        let mut output = vec![0.0; 1 << 16];
        let mut row = vec![0.0; 1000];
        let before = ALLOCATIONS.get();
        assert!(before > 0, "the allocator is counting");
        let model = Model::open(&specimen.file).unwrap();
        let fields = model.field_count();
        let classes = model.class_count();
        for model in Level::available().map(|level| model.with_level(level)) {
            model.fields().for_each(|field| row[field.index()] = field.parse("12.5").unwrap());
            model.score(&row[..fields], &mut workspace, &mut output[..classes]).unwrap();
            model
                .score_batch(
                    &specimen.rows,
                    fields,
                    &mut workspace,
                    &mut output[..specimen.rows.len() / fields * classes],
                )
                .unwrap();
            let first = &specimen.rows[..fields];
            let probabilities = &output[..classes];
            model.explain(first, probabilities, &mut workspace, &mut row[..fields]).unwrap();
            workspace[..model.drift_bytes()].fill(0);
            model.count_drift(first, probabilities, &mut workspace[..model.drift_bytes()]).unwrap();
            model.self_test(&mut row[..fields], &mut workspace).unwrap();
        }
        assert_eq!(ALLOCATIONS.get(), before, "{}", specimen.name);
    }
}

#[test]
fn classifying_a_document_allocates_nothing() {
    let file = sandbox::letters::text_model("mlp", 4);
    let text = sandbox::letters::awkward_text();
    let before = ALLOCATIONS.get();
    let mut workspace = [0; 8192];
    let mut document = Model::open(&file).unwrap().document(&mut workspace).unwrap();
    document.feed(&text);
    assert!(document.finish(&mut [0.0; 4]).unwrap().terms > 0);
    assert_eq!(ALLOCATIONS.get(), before);
}
