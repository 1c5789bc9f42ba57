//! Rows of predictions as CSV or JSON.

use crate::predict::Predicted;
use scorelet_runtime::parse_number;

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

fn write_csv(cell: Cell, text: &mut Vec<u8>) {
    match cell {
        Cell::Empty => {}
        Cell::Number(number) => text.extend(zmij::Buffer::new().format_finite(number).bytes()),
        Cell::Text(cell) => {
            // An apostrophe keeps a spreadsheet from running the cell as a formula.
            let is_formula =
                cell.trim_start().starts_with(['=', '+', '-', '@']) && parse_number(cell).is_err();
            let guard = if is_formula { "'" } else { "" };
            if cell.bytes().any(|byte| b",;\t\"\r\n".contains(&byte)) {
                text.extend(format!("\"{guard}{}\"", cell.replace('"', "\"\"")).bytes());
            } else {
                text.extend(guard.bytes().chain(cell.bytes()));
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
