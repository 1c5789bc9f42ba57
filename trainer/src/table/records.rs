//! A table as a header and a stream of records. Every command reads tables through this.

use super::block::{Block, Dialect};
use super::blocks::Blocks;
use super::decimals::{Decimals, Kind};
use super::text::Text;
use super::words::{find_name, tidy};
use super::{Record, Source, layout};
use crate::error::{Error, Result, quoted};
use std::collections::HashSet;
use std::io::{Cursor, Read};

const MAX_COLUMNS: usize = 16_384;
/// How much of its start settles a file's form.
const HEAD_BYTES: usize = 1 << 20;
/// How far ahead of the rows the end of the file is looked for, to find closing totals.
const TAIL_BYTES: usize = 1 << 16;
const BLOCK_BYTES: usize = 1 << 16;

/// A table being read.
pub(crate) struct Records {
    source: Source,
    blocks: Blocks,
    /// The block that rows are being taken from.
    block: Block,
    /// The first rows, of which one is the header.
    first_rows: Vec<Record>,
    may_have_totals: bool,
    first_recoded: Option<u64>,
    totals_line: Option<u64>,
    header_line: u64,
    pub header: Vec<String>,
    pub decimals: Decimals,
}

impl Records {
    pub fn open(source: &Source) -> Result<Self> {
        let text = source.open()?;
        let (is_typed, is_parquet) =
            (!matches!(text, Text::Delimited(_)), matches!(text, Text::Parquet(_)));
        let text: Box<dyn Read> = match text {
            Text::Delimited(text) | Text::Parquet(text) => text,
            Text::Sheet(text) => Box::new(Cursor::new(text)),
        };
        let mut blocks = Blocks::new(source, text);
        let head = blocks.peek(HEAD_BYTES, Dialect::default())?;
        let from = source.options.header_line.unwrap_or(1);
        let delimiter = if is_typed { b',' } else { layout::delimiter(&head, from) };
        let first_rows = layout::first_rows(&head, from, delimiter);
        let found = || layout::header(&first_rows, is_typed).map(|row| row.line);
        let line = if is_parquet { None } else { source.options.header_line.or_else(found) };
        let mut records = Self {
            source: source.clone(),
            blocks,
            block: Block::default(),
            first_rows,
            may_have_totals: false,
            first_recoded: None,
            totals_line: None,
            header_line: 0,
            header: Vec::new(),
            decimals: Decimals::default(),
        };
        records.block.dialect.delimiter = delimiter;
        records.read_header(line.unwrap_or(1))?;
        records.block.dialect.width = (!is_typed).then_some(records.header.len());
        records.may_have_totals = !is_parquet;

        let kind = match delimiter {
            _ if is_typed => Kind::Typed,
            b',' => Kind::CommaSeparated,
            _ => Kind::OtherText,
        };
        let rows = records.blocks.peek(HEAD_BYTES, records.block.dialect)?;
        records.decimals = Decimals::settle(&records.header, rows, kind, source.options.decimal);
        Ok(records)
    }

    fn read_header(&mut self, line: u64) -> Result<()> {
        let mut record = Record::default();
        while record.line < line || record.is_blank() {
            if !self.read(&mut record)? {
                let place = if line > 1 { format!(" from line {line} on") } else { String::new() };
                return Err(Error::data(format!("{} is empty{place}", self.name()))
                    .help("a table needs a header row, then its rows"));
            }
        }
        self.header_line = record.line;
        self.blocks.return_to(self.block.abandon());
        let error = |message: String| self.source.at(record.line, message);
        if record.cells().any(|name| name.contains('\0')) {
            return Err(error("this is not text".into()).help(
                "a table is CSV, gzipped CSV, an Excel workbook or Parquet; \
                 for UTF-16 with no byte order mark, pass --encoding utf-16le",
            ));
        } else if let Some(fault) = &record.fault {
            return Err(error(fault.clone()));
        } else if record.len() > MAX_COLUMNS {
            return Err(error(format!("{} columns, and the limit is {MAX_COLUMNS}", record.len())));
        }
        self.header = record.cells().map(|name| tidy(name).into_owned()).collect();
        let mut seen = HashSet::new();
        match self.header.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            Some(name) => Err(error(format!("two columns are named {}", quoted(name)))
                .help("rename one or, if this is not the header, pass --header-line")),
            None => Ok(()),
        }
    }

    pub fn name(&self) -> &str {
        self.source.name()
    }

    /// An error about one line.
    pub fn at(&self, line: u64, message: impl std::fmt::Display) -> Error {
        self.source.at(line, message)
    }

    /// What has been passed over or assumed so far, which the user should know of.
    pub fn warnings(&self) -> Vec<String> {
        let (name, header) = (self.name(), self.header_line);
        let is_lower = self.first_rows.first().is_some_and(|first| first.line < header);
        let warnings = [
            is_lower.then(|| {
                format!("took line {header} of {name} for the header; --header-line names another")
            }),
            self.first_recoded.map(|line| {
                format!(
                    "line {line} of {name} is not UTF-8, so such lines were read as Windows-1252; \
                     --encoding names another"
                )
            }),
            self.totals_line.map(|line| format!("left out the totals on line {line} of {name}")),
        ];
        warnings.into_iter().flatten().collect()
    }

    /// The column with this name or, failing that, the only one that has it in another letter case.
    pub fn column(&self, name: &str) -> Result<usize> {
        find_name(&self.header, name).ok_or_else(|| {
            let error = Error::data(format!("{} has no column {}", self.name(), quoted(name)));
            let near_header = self.first_rows.iter().filter(|row| row.line <= self.header_line + 1);
            let mut others = near_header.filter(|row| row.line != self.header_line);
            let names: Vec<_> = self.header.iter().filter(|name| !name.is_empty()).collect();
            match others.find(|row| row.cells().any(|cell| cell == name)) {
                Some(Record { line, .. }) => error.help(format!(
                    "line {} was taken for the header; if line {line} is, pass --header-line {line}",
                    self.header_line
                )),
                None => error.suggest(name, &names),
            }
        })
    }

    /// A cell as a number in this file's form, or why it is none. A gap is NaN.
    pub fn number(&self, record: &Record, column: usize) -> std::result::Result<f32, String> {
        self.decimals.number(record, column)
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

    /// The next rows, about `size` bytes of them. This is for use in place of [`read`](Self::read).
    pub fn read_block(&mut self, size: usize) -> Result<Option<Block>> {
        let (dialect, ahead) = (self.block.dialect, size + TAIL_BYTES);
        if self.may_have_totals && self.blocks.ends_within(ahead)? {
            self.may_have_totals = false;
            self.totals_line = layout::closing_totals(self.blocks.peek(ahead, dialect)?);
            self.totals_line.inspect(|&line| self.blocks.end_before(line));
        }
        let block = self.blocks.next(size, dialect)?;
        self.first_recoded =
            self.first_recoded.or(block.as_ref().and_then(|new| new.first_recoded));
        Ok(block)
    }

    /// Reads the next row, sound or not. Returns `false` at the end.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        while !self.block.read(record) {
            let Some(block) = self.read_block(BLOCK_BYTES)? else { return Ok(false) };
            self.block = block;
        }
        Ok(true)
    }

    /// Reads the next row that holds anything, and refuses one that does not fit the header.
    pub fn read_sound(&mut self, record: &mut Record) -> Result<bool> {
        while self.read(record)? {
            if let Some(fault) = &record.fault {
                let help = "a cell that holds a delimiter or a line break needs quotes around it, \
                            and a quote inside those is written twice";
                return Err(self.at(record.line, fault).help(help));
            }
            if !record.is_blank() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
