//! A table as a header and a stream of frames. Every command reads tables through this.

use super::delimited::{Block, Delimited};
use super::parquet::ParquetRows;
use super::record::Record;
use super::sheet::SheetRows;
use super::stream::Content;
use super::{Source, layout};
use crate::cells::decimals::{FileKind, agreed_mark};
use crate::cells::notation::{FirstCells, Notation};
use crate::cells::text::{find_name, tidy};
use crate::error::{Error, Remedy, Result, Warning};
use crate::frame::{Column, Frame, Places, Values};
use crate::pipeline::map_in_order;
use crate::wording::{counted, quoted, suggestion};
use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

const MAX_COLUMNS: usize = 16_384;

/// A table being read.
pub struct Reader {
    source: Source,
    names: Vec<String>,
    /// The names that several columns have.
    repeated: HashSet<String>,
    heading: Heading,
    body: Body,
    notices: Notices,
}

/// What to read of a table.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Places in the header. Each frame has these columns, in this order.
    pub columns: Vec<usize>,
    /// Those of them that the model reads as numbers. A column whose own cells do not show its
    /// decimal mark gets the one that these agree on, so no other column can change a value.
    pub numbers: Vec<usize>,
    /// Whether a full row of empty cells in delimited text is a row of missing values, and is not
    /// skipped. In Parquet it always is.
    pub keeps_empty_rows: bool,
    /// About how much of the table one thread takes at a time.
    pub batch_bytes: usize,
}

impl Selection {
    /// These columns of each row that holds anything.
    pub fn of(columns: Vec<usize>) -> Self {
        Self { numbers: columns.clone(), columns, keeps_empty_rows: false, batch_bytes: 1 << 18 }
    }
}

/// The rows that are still to be read.
enum Body {
    Delimited(Delimited),
    Sheet(SheetRows),
    Parquet(ParquetRows),
}

/// One thread's share of the rows.
enum Batch {
    /// Text that is still to be cut into cells.
    Text(Block),
    Typed(Frame),
}

/// What the start of a file says about its table.
pub(super) struct Heading {
    pub header: Record,
    /// The rows that the header was chosen from.
    pub first_rows: Vec<Record>,
    /// What the first cells of each column show of its numbers.
    pub first_cells: Vec<FirstCells>,
    pub kind: FileKind,
}

impl Heading {
    /// The line that was named, or else the one that looks like the header.
    pub fn header_line(source: &Source, first_rows: &[Record], is_ragged: bool) -> u64 {
        let found = || layout::header(first_rows, is_ragged).map(|row| row.line);
        source.options().header_line.or_else(found).unwrap_or(1)
    }

    /// The header of a table that has none.
    pub fn numbered(width: usize) -> Record {
        let names = (1..=width.min(MAX_COLUMNS + 1)).map(|number| format!("column{number}"));
        Record { cells: names.collect(), line: 0, fault: None }
    }

    /// Why a table's columns have no usable names, if the cause is the table's form.
    fn form_error(&self, source: &Source) -> Option<Error> {
        let name = source.name();
        if layout::is_spaced(&self.header, &self.first_rows) {
            let message = format!("the cells of {name} are separated by spaces");
            return Some(
                Error::data(message).help("save it with commas, semicolons, tabs or bars"),
            );
        }
        layout::is_data_row(&self.header, &self.first_rows).then(|| {
            let line = self.header.line;
            let message =
                format!("{name} seems to have no header: line {line} is like the rows below");
            Error::data(message).with_remedy(Remedy::SetNoHeader)
        })
    }

    /// The error for a file that holds nothing from `line` on.
    pub fn missing(source: &Source, line: u64) -> Error {
        let place = if line > 1 { format!(" from line {line} on") } else { String::new() };
        Error::data(format!("{} is empty{place}", source.name()))
            .help("a table needs a header row, then its rows")
    }

    /// The columns' names, if they can be used.
    fn names(&self, source: &Source) -> Result<Vec<String>> {
        let header = &self.header;
        let error = |message: &str| source.at(header.line, message);
        if header.cells().any(|name| name.contains('\0')) {
            return Err(error("this is not text")
                .help("a table is CSV, gzipped CSV, an Excel workbook or Parquet")
                .with_remedy(Remedy::SetEncoding { likely: Some("utf-16le") }));
        } else if let Some(fault) = &header.fault {
            return Err(error(fault));
        } else if header.len() > MAX_COLUMNS {
            return Err(error(&format!(
                "{} columns, and the limit is {MAX_COLUMNS}",
                header.len()
            )));
        }
        Ok(header.cells().map(|name| tidy(name).into_owned()).collect())
    }
}

/// What has been passed over or assumed.
#[derive(Clone, Copy, Default)]
pub(super) struct Notices {
    /// The first line that is not UTF-8.
    pub first_recoded: Option<u64>,
    pub totals_line: Option<u64>,
    pub empty_rows: usize,
    /// The first line on which a quoted cell starts that seems to hold whole rows.
    pub first_quoted_rows: Option<u64>,
}

/// A selection, with all that a thread needs to make frames of it.
pub(super) struct Request {
    table: Arc<str>,
    /// Each column's place in the header, its name and its notation.
    columns: Vec<(usize, Arc<str>, Arc<Notation>)>,
    pub keeps_empty_rows: bool,
    pub batch_bytes: usize,
}

impl Request {
    /// Each column's place in the header.
    pub fn places(&self) -> impl ExactSizeIterator<Item = usize> {
        self.columns.iter().map(|column| column.0)
    }

    /// A frame with these values for its columns, whose rows start on `lines`.
    pub fn frame(&self, values: impl IntoIterator<Item = Values>, lines: Vec<u64>) -> Frame {
        let columns = self.columns.iter().zip(values);
        let columns = columns.map(|((_, name, notation), values)| Column {
            name: name.clone(),
            values,
            notation: notation.clone(),
        });
        let places = Places::Lines { table: self.table.clone(), lines };
        Frame { columns: columns.collect(), faults: Vec::new(), places }
    }
}

impl Reader {
    /// Works out a table's form and reads its header.
    ///
    /// # Errors
    /// If the table cannot be read, is empty, or has a faulty header.
    pub fn open(source: &Source) -> Result<Self> {
        let mut notices = Notices::default();
        let (body, heading) = match source.open()? {
            Content::Delimited(text) => {
                let (rows, heading) = Delimited::open(source, text, &mut notices)?;
                (Body::Delimited(rows), heading)
            }
            Content::Sheet(sheet) => {
                let (rows, heading) = SheetRows::open(source, sheet, &mut notices)?;
                (Body::Sheet(rows), heading)
            }
            Content::Parquet(file) => {
                let (rows, heading) = ParquetRows::open(source, file)?;
                (Body::Parquet(rows), heading)
            }
        };
        let names = heading.names(source)?;
        let mut seen = HashSet::new();
        let mut repeated = HashSet::new();
        for name in names.iter().filter(|name| !name.is_empty()) {
            if !seen.insert(name) {
                repeated.insert(name.clone());
            }
        }
        Ok(Self { source: source.clone(), names, repeated, heading, body, notices })
    }

    /// What messages call the table.
    pub fn name(&self) -> &str {
        self.source.name()
    }

    /// The columns' names. Some may be empty.
    pub fn header(&self) -> &[String] {
        &self.names
    }

    /// Whether the file says that a column is a data frame's index, as pandas does in Parquet.
    pub fn is_index(&self, column: usize) -> bool {
        matches!(&self.body, Body::Parquet(rows) if rows.is_index(column))
    }

    /// Whether the file says that a column's numbers count some unit of time, as those of a pandas
    /// duration or period do in Parquet.
    pub fn counts_ticks(&self, column: usize) -> bool {
        let is_named = |name: &String| tidy(name) == self.names[column];
        matches!(&self.body, Body::Parquet(rows) if rows.tick_names.iter().any(is_named))
    }

    /// Whether a column of delimited text or of a sheet has different values in its first rows.
    pub fn varies(&self, column: usize) -> bool {
        self.heading.first_cells[column].vary
    }

    /// The column with this name or, failing that, the only one that has it in another letter case.
    ///
    /// # Errors
    /// If there is none, or several have this name.
    pub fn column(&self, name: &str) -> Result<usize> {
        let column = find_name(&self.names, name).ok_or_else(|| self.no_column(name))?;
        self.check_name(column).map(|()| column)
    }

    /// Checks that a column's name tells it from the others. Columns that are not read may share one.
    ///
    /// # Errors
    /// If another column has the same name.
    pub fn check_name(&self, column: usize) -> Result<()> {
        let Some(name) = self.repeated.get(&self.names[column]) else { return Ok(()) };
        let message = format!("two columns are named {}", quoted(name));
        let repeated = (self.source.at(self.heading.header.line, &message))
            .help("rename one, unless this is not the header")
            .with_remedy(Remedy::SetHeaderLine { likely: None });
        Err(self.heading.form_error(&self.source).unwrap_or(repeated))
    }

    /// The column of each name.
    ///
    /// # Errors
    /// If one has none.
    pub fn columns(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        names.iter().map(|name| self.column(name.as_ref())).collect()
    }

    fn no_column(&self, name: &str) -> Error {
        let error = Error::data(format!("{} has no column {}", self.name(), quoted(name)));
        let header_line = self.heading.header.line;
        let is_near = |row: &&Record| row.line < header_line || row.line == header_line + 1;
        let mut near_header = self.heading.first_rows.iter().filter(is_near);
        match near_header.find(|row| row.cells().any(|cell| cell == name)) {
            Some(row) => error
                .help(format!("line {header_line} was taken for the header"))
                .with_remedy(Remedy::SetHeaderLine { likely: Some(row.line) }),
            None => self.heading.form_error(&self.source).unwrap_or_else(|| {
                let names: Vec<_> = self.names.iter().filter(|name| !name.is_empty()).collect();
                error.help(suggestion(name, &names))
            }),
        }
    }

    /// Whether its first rows are plainly a table's, and not lines of prose that happen to hold commas.
    pub(crate) fn is_plainly_a_table(&self) -> bool {
        !matches!(self.body, Body::Delimited(_))
            || layout::is_regular(&self.heading.header, &self.heading.first_rows)
    }

    /// What has been passed over or assumed so far, which the user should know of.
    pub fn warnings(&self) -> Vec<Warning> {
        let name = self.name();
        let mut warnings = Vec::new();
        let mut warn = |message, remedy| warnings.push(Warning { message, remedy });
        let header = self.heading.header.line;
        if self.heading.first_rows.first().is_some_and(|first| first.line < header) {
            let remedy = Remedy::SetHeaderLine { likely: None };
            warn(format!("took line {header} of {name} for the header"), Some(remedy));
        }
        if layout::is_data_row(&self.heading.header, &self.heading.first_rows) {
            let message = format!(
                "line {header} of {name} was taken for the header, but is like the rows below"
            );
            warn(message, Some(Remedy::SetNoHeader));
        }
        if let Some(line) = self.notices.first_recoded {
            let message = format!(
                "line {line} of {name} is not UTF-8, so such cells were read as Windows-1252"
            );
            warn(message, Some(Remedy::SetEncoding { likely: None }));
        }
        if let Some(line) = self.notices.first_quoted_rows {
            let message = format!(
                "a quoted cell on line {line} of {name} runs over lines that look like rows; \
                 if they are, remove the stray quotes"
            );
            warn(message, None);
        }
        if self.notices.empty_rows > 0 {
            warn(
                format!("skipped {} in {name}", counted(self.notices.empty_rows, "empty row")),
                None,
            );
        }
        if let Some(line) = self.notices.totals_line {
            warn(format!("left out the totals on line {line} of {name}"), None);
        }
        warnings
    }

    /// Does `work` on each frame, on all cores, and hands `take` the results in order, until it
    /// breaks or the table ends. Only a few frames are in memory at a time.
    ///
    /// # Errors
    /// If the table cannot be read, and any error of `work` or `take`.
    pub fn for_each<T: Send, E: From<Error> + Send>(
        &mut self,
        selection: &Selection,
        work: impl Fn(Frame) -> Result<T, E> + Sync,
        mut take: impl FnMut(T) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        let request = self.request(selection);
        let mut empty_rows = 0;
        let mut first_quoted_rows = None;
        let work_on_batch = |batch| {
            let mut block = match batch {
                Batch::Typed(frame) => return (vec![work(frame)], Notices::default()),
                Batch::Text(block) => block,
            };
            let mut results: Vec<Result<T, E>> = Vec::new();
            while results.last().is_none_or(Result::is_ok)
                && let Some(frame) = block.next_frame(&request)
            {
                results.push(work(frame));
            }
            (results, block.notices)
        };
        let take_batch = |(results, notices): (Vec<Result<T, E>>, Notices)| {
            empty_rows += notices.empty_rows;
            first_quoted_rows = first_quoted_rows.or(notices.first_quoted_rows);
            for result in results {
                if take(result?)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        };
        map_in_order(|| Ok::<_, E>(self.next_batch(&request)?), work_on_batch, take_batch)?;
        self.notices.empty_rows += empty_rows;
        self.notices.first_quoted_rows = first_quoted_rows;
        Ok(())
    }

    fn request(&self, selection: &Selection) -> Request {
        let Heading { first_cells, kind, .. } = &self.heading;
        let agreed = agreed_mark(selection.numbers.iter().map(|&place| &first_cells[place].votes));
        let column = |&place: &usize| {
            let notation =
                first_cells[place].notation(*kind, self.source.options().decimal, agreed);
            (place, self.names[place].as_str().into(), Arc::new(notation))
        };
        Request {
            table: self.name().into(),
            columns: selection.columns.iter().map(column).collect(),
            keeps_empty_rows: selection.keeps_empty_rows,
            batch_bytes: selection.batch_bytes,
        }
    }

    fn next_batch(&mut self, request: &Request) -> Result<Option<Batch>> {
        Ok(match &mut self.body {
            Body::Delimited(text) => {
                text.next_block(request.batch_bytes, &mut self.notices)?.map(Batch::Text)
            }
            Body::Sheet(rows) => rows.next_frame(request).map(Batch::Typed),
            Body::Parquet(rows) => {
                let frame = rows.next_frame(request);
                frame.map_err(|cause| self.source.unreadable(cause))?.map(Batch::Typed)
            }
        })
    }
}
