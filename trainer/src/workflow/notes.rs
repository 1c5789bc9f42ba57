//! What is unusual about the rows that a model scores.

use scorelet_runtime::{Field, Notes};

/// The notes of each row's fields taken together, and how many rows each field has a note in.
pub(super) fn notes_by_row(fields: &[Field], rows: &[f32]) -> (Vec<Notes>, Vec<usize>) {
    let mut by_row = vec![Notes::default(); rows.len() / fields.len()];
    let mut counts = vec![0; fields.len()];
    for (field, count) in fields.iter().zip(&mut counts) {
        for (all, row) in by_row.iter_mut().zip(rows.chunks_exact(fields.len())) {
            let notes = field.notes(row[field.index()]);
            *all |= notes;
            *count += usize::from(notes.any());
        }
    }
    (by_row, counts)
}
