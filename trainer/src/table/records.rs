//! Delimited text as a header and a stream of records. Every command reads tables through this.

use super::source::{Newlines, Source};
use crate::error::{Error, Result, counted, quoted};
use std::collections::HashSet;
use std::io::{Cursor, Read};

const MAX_COLUMNS: usize = 16_384;
const MAX_RECORD_BYTES: u64 = 16 << 20;
const UNCLOSED: &str =
    "a quote that opens here is not closed, so the rows after it fall into one cell";
const DELIMITERS: [u8; 4] = *b"|\t;,";

/// A table being read.
pub(crate) struct Records {
    source: Source,
    /// The limit is renewed for each record, so that no record can fill the memory.
    reader: csv::Reader<std::io::Take<Newlines<Box<dyn Read>>>>,
    delimiter: u8,
    /// The first lines, to look for a header in when the first row is not it.
    start: String,
    pub header: Vec<String>,
}

/// One row of cells.
#[derive(Default)]
pub(crate) struct Record {
    cells: csv::StringRecord,
    pub line: u64,
    spans_lines: bool,
    /// Why the cells do not line up with the header.
    pub fault: Option<String>,
}

impl Record {
    /// A cell without its surrounding spaces.
    pub fn cell(&self, column: usize) -> &str {
        self.raw_cell(column).trim_ascii()
    }

    pub fn raw_cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or("")
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn is_blank(&self) -> bool {
        self.cells.as_slice().trim_ascii().is_empty()
    }
}

fn reader<R: Read>(input: R, delimiter: u8) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .from_reader(input)
}

/// The delimiter that cuts the first rows into the most cells.
fn delimiter(start: &[u8]) -> u8 {
    let cells = |delimiter: &u8| {
        let rows =
            reader(start, *delimiter).into_byte_records().map_while(|row| Some(row.ok()?.len()));
        let widths: Vec<usize> = rows.take(20).collect();
        // Only rows as wide as the header count, which rules out commas within semicolon-separated cells.
        widths.iter().filter(|&width| *width == widths[0]).map(|width| width - 1).sum::<usize>()
    };
    DELIMITERS.into_iter().max_by_key(cells).unwrap_or(b',')
}

impl Records {
    pub fn open(source: &Source) -> Result<Self> {
        let mut text = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(source.open()?);
        let mut start = Vec::new();
        (&mut text)
            .take(1 << 16)
            .read_to_end(&mut start)
            .map_err(|cause| source.unreadable(cause))?;
        let (delimiter, lines) = (delimiter(&start), String::from_utf8_lossy(&start).into_owned());
        let text: Box<dyn Read> = Box::new(Cursor::new(start).chain(text).chain(&b"\n"[..]));
        let text = Newlines::new(text);
        let mut records = Self {
            source: source.clone(),
            reader: reader(text.take(0), delimiter),
            delimiter,
            start: lines,
            header: Vec::new(),
        };
        records.read_header()?;
        Ok(records)
    }

    fn read_header(&mut self) -> Result<()> {
        let mut record = Record::default();
        while record.is_blank() {
            if !self.read_cells(&mut record)? {
                return Err(Error::new(format!("{} is empty", self.name()))
                    .help("a table needs a header row, then its rows"));
            }
        }
        if record.cells.len() > MAX_COLUMNS {
            return Err(self.at(
                record.line,
                format!("{} columns, and the limit is {MAX_COLUMNS}", record.cells.len()),
            ));
        }
        self.header = record.cells.iter().map(|name| name.trim().to_owned()).collect();
        let mut seen = HashSet::new();
        match self.header.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            Some(name) => Err(self
                .at(record.line, format!("two columns are named {}", quoted(name)))
                .help("the first row must give each column a name of its own")),
            None => Ok(()),
        }
    }

    pub fn name(&self) -> &str {
        self.source.name()
    }

    /// An error about one line.
    pub fn at(&self, line: u64, message: impl std::fmt::Display) -> Error {
        Error::new(format!("{}, line {line}: {message}", self.name()))
    }

    /// The column with this name or, failing that, the only one that has it in another letter case.
    pub fn column(&self, name: &str) -> Result<usize> {
        let name = name.trim();
        let alike = || {
            let lower = name.to_lowercase();
            let mut alike = (0..self.header.len())
                .filter(|&column| self.header[column].to_lowercase() == lower);
            alike.next().filter(|_| alike.next().is_none())
        };
        let found = self.header.iter().position(|column| column == name).or_else(alike);
        found.ok_or_else(|| {
            let error = Error::new(format!("{} has no column {}", self.name(), quoted(name)));
            let names_it = |line: &str| {
                line.as_bytes().split(|byte| DELIMITERS.contains(byte)).any(|cell| {
                    cell.trim_ascii() == name.as_bytes() || cell == format!("\"{name}\"").as_bytes()
                })
            };
            match self.start.lines().take(20).position(names_it) {
                Some(above @ 1..) => error.help(format!(
                    "line {} has that name; if it is the header, delete the lines above it",
                    above + 1
                )),
                _ => error.suggest(
                    name,
                    &self.header.iter().filter(|name| !name.is_empty()).collect::<Vec<_>>(),
                ),
            }
        })
    }

    /// A cell as a number in this file's form, or why it is none. A gap is NaN.
    pub fn number(&self, record: &Record, column: usize) -> std::result::Result<f32, String> {
        let cell = record.cell(column);
        scorelet_runtime::parse_number(cell)
            .map_err(|_| super::not_a_number(&self.header[column], cell))
    }

    /// A cell as a row's weight, which is a finite number, zero or more.
    pub fn weight(&self, record: &Record, column: usize) -> Result<f32> {
        let weight = self.number(record, column).map_err(|fault| self.at(record.line, fault))?;
        if (0.0..f32::INFINITY).contains(&weight) {
            return Ok(weight);
        }
        let (cell, name) = (quoted(record.cell(column)), quoted(&self.header[column]));
        Err(self
            .at(record.line, format!("{cell} in column {name} is not a weight"))
            .help("every row needs a finite weight of 0 or more"))
    }

    fn read_cells(&mut self, record: &mut Record) -> Result<bool> {
        self.reader.get_mut().set_limit(MAX_RECORD_BYTES);
        let earliest = self.reader.position().line();
        let read = self.reader.read_record(&mut record.cells);
        // The parser skips empty lines unseen, so the row's line is counted back from its end.
        let inside = record.cells.as_slice().bytes().filter(|&byte| byte == b'\n').count() as u64;
        record.line = earliest.max(self.reader.position().line().saturating_sub(1 + inside));
        record.spans_lines = inside > 0;
        if self.reader.get_ref().limit() == 0 {
            return Err(self
                .at(earliest, "the row is longer than the limit of 16 MiB")
                .help("look for a quote that is never closed"));
        }
        // A line break was added to the text, so only a row inside quotes runs into its end.
        if matches!(read, Ok(true)) && self.reader.get_ref().get_ref().ended {
            return Err(self.at(record.line, UNCLOSED));
        }
        read.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => self.source.unreadable(cause),
            _ => self
                .at(record.line, "this is not UTF-8 text")
                .help("save the table as \"CSV UTF-8\""),
        })
    }

    /// Reads the next row, sound or not. Returns `false` at the end.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        let more = self.read_cells(record)?;
        let (found, expected) = (record.cells.len(), self.header.len());
        // Two stray quotes close each other. What lies between them has the header's delimiters, and
        // unlike prose, no space after them.
        let delimiters = |line: &str| {
            line.as_bytes()
                .windows(2)
                .filter(|pair| pair[0] == self.delimiter && pair[1] != b' ')
                .count()
        };
        let holds_a_row =
            |cell: &str| cell.lines().skip(1).any(|line| delimiters(line) == expected - 1);
        if record.spans_lines && expected > 3 && record.cells.iter().any(holds_a_row) {
            return Err(self.at(record.line, UNCLOSED));
        }
        let surplus_is_empty =
            || record.cells.iter().skip(expected).all(|cell| cell.trim_ascii().is_empty());
        record.fault = if found == expected
            || record.is_blank()
            || (found > expected && surplus_is_empty())
        {
            None
        } else {
            Some(format!("the row has {} but the header has {expected}", counted(found, "cell")))
        };
        Ok(more)
    }

    /// Reads the next row that holds anything, and refuses one that does not fit the header.
    pub fn read_sound(&mut self, record: &mut Record) -> Result<bool> {
        while self.read(record)? {
            if let Some(fault) = &record.fault {
                let help = "the header must be the first row, and a cell that holds a delimiter or a line break needs quotes";
                return Err(self.at(record.line, fault).help(help));
            }
            if !record.is_blank() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
