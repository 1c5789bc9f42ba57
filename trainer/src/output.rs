//! Rows of predictions as CSV or JSON.

use crate::predict::Predicted;
use crate::table::is_number;

/// How predictions are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// A header, then a line per row.
    #[default]
    Csv,
    /// One object: `predictions`, with an object per row, then the members of [`Predicted`].
    Json,
}

#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Empty,
    Text(&'a str),
    /// Written in the fewest digits that read back as the same bits.
    Number(f32),
}

/// Whether a spreadsheet would run this text.
fn is_formula(cell: &str) -> bool {
    let cell = cell.trim();
    cell.starts_with(['=', '+', '-', '@']) && cell != "-" && !is_number(cell)
}

fn write_csv(cell: Cell, text: &mut Vec<u8>) {
    match cell {
        Cell::Empty | Cell::Text("") => {}
        Cell::Number(number) => {
            text.extend_from_slice(zmij::Buffer::new().format_finite(number).as_bytes())
        }
        Cell::Text(cell) => {
            let guard = is_formula(cell).then_some(b'\'');
            if cell.bytes().any(|byte| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\r' | b'\n')) {
                text.push(b'"');
                text.extend(guard);
                text.extend_from_slice(cell.replace('"', "\"\"").as_bytes());
                text.push(b'"');
            } else {
                text.extend(guard);
                text.extend_from_slice(cell.as_bytes());
            }
        }
    }
}

fn write_json(value: &(impl serde::Serialize + ?Sized), text: &mut Vec<u8>) {
    serde_json::to_writer(text, value).expect("plain values always serialise");
}

impl Format {
    pub(crate) fn start(self, names: &[String]) -> Vec<u8> {
        let mut text = Vec::new();
        match self {
            Self::Csv => {
                self.write_row(names, names.iter().map(|name| Cell::Text(name)), &mut text)
            }
            Self::Json => text.extend(b"{\"predictions\":["),
        }
        text
    }

    pub(crate) fn write_row<'a>(
        self,
        names: &[String],
        cells: impl Iterator<Item = Cell<'a>>,
        text: &mut Vec<u8>,
    ) {
        for (index, (name, cell)) in names.iter().zip(cells).enumerate() {
            if self == Self::Csv {
                text.extend((index > 0).then_some(b','));
                write_csv(cell, text);
                continue;
            }
            text.extend(if index > 0 { "," } else { ",\n{" }.bytes());
            write_json(name, text);
            text.push(b':');
            match cell {
                Cell::Empty => write_json(&(), text),
                Cell::Text(cell) => write_json(cell, text),
                Cell::Number(number) => write_json(&number, text),
            }
        }
        text.push(if self == Self::Csv { b'\n' } else { b'}' });
    }

    /// Rows as they stand at the very start, with no comma before them.
    pub(crate) fn first(self, rows: &[u8]) -> &[u8] {
        if self == Self::Json { &rows[1..] } else { rows }
    }

    pub(crate) fn end(self, summary: &Predicted) -> Vec<u8> {
        let mut text = Vec::new();
        if self == Self::Json {
            write_json(summary, &mut text);
            text.splice(..1, *b"\n],");
            text.push(b'\n');
        }
        text
    }
}
