//! A hash of what was read from a table, whatever form the file had.

use super::{Cells, GroupSource, Table, Words};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

fn add<T: Copy, const N: usize>(hash: &mut Sha256, values: &[T], bytes: impl Fn(T) -> [u8; N]) {
    hash.update((values.len() as u64).to_le_bytes());
    for chunk in values.chunks(1024) {
        hash.update(chunk.iter().map(|&value| bytes(value)).collect::<Vec<_>>().as_flattened());
    }
}

fn add_text(hash: &mut Sha256, text: &str) {
    add(hash, text.as_bytes(), |byte| [byte]);
}

fn add_numbers(hash: &mut Sha256, numbers: &[f32]) {
    // Every missing value is one NaN, and both zeros are one.
    add(
        hash,
        numbers,
        |number| if number.is_nan() { [255; 4] } else { (number + 0.0).to_le_bytes() },
    );
}

fn add_words(hash: &mut Sha256, words: &Words) {
    words.spellings.iter().for_each(|spelling| add_text(hash, spelling));
    add(hash, &words.codes, u32::to_le_bytes);
}

pub(super) fn digest(table: &Table) -> [u8; 16] {
    let columns = table.columns.par_iter().map(|column| {
        let mut hash = Sha256::new();
        add_text(&mut hash, &column.name);
        match &column.cells {
            Cells::Numbers(numbers) => add_numbers(&mut hash, numbers),
            Cells::Words(words) => add_words(&mut hash, words),
        }
        hash.finalize()
    });
    let mut hash = Sha256::new();
    columns.collect::<Vec<_>>().iter().for_each(|column| hash.update(column));
    table.labels.classes.iter().for_each(|class| add_text(&mut hash, class));
    add(&mut hash, &table.labels.of_row, |class| class.unwrap_or(u16::MAX).to_le_bytes());
    add_numbers(&mut hash, table.weights.as_deref().unwrap_or_default());
    add(&mut hash, table.dates.as_deref().unwrap_or_default(), i64::to_le_bytes);
    table.protected.iter().for_each(|(_, words)| add_words(&mut hash, words));
    if let Some(groups) =
        table.groups.as_ref().filter(|groups| groups.source != GroupSource::Copies)
    {
        add(&mut hash, &groups.of_row, u32::to_le_bytes);
    }
    let hash = hash.finalize();
    std::array::from_fn(|index| hash[index])
}
