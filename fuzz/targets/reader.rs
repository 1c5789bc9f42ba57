//! Any bytes are a table or an error, and any text is a document.
#![no_main]

use scorelet_trainer::{Source, Table, TableOptions, Text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Table::read(&Source::memory("table", bytes), &TableOptions::new("y"));
    Text::parse(&String::from_utf8_lossy(bytes));
});
