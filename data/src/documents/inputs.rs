//! The documents that a command was given: a table's rows, or files, folders and URLs.

use super::Text;
use super::fetch;
use super::files::{File, walk};
use crate::error::{Error, Remedy, Result, Warning};
use crate::frame::{Column, Fault, Frame, Places, Values};
use crate::pipeline::map_in_order;
use crate::table::{ReadOptions, Reader, Selection, Source};
use crate::wording::quoted;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

const TABLES: [&str; 9] = ["csv", "tsv", "tab", "gz", "xlsx", "xlsm", "xls", "ods", "parquet"];
const STANDARD_INPUT: &str = "standard input";
/// How many of a folder's files one thread takes at a time.
const BATCH_FILES: usize = 16;
/// About how much of a table one thread takes at a time.
const BATCH_BYTES: usize = 1 << 16;

/// Where documents come from.
#[derive(Clone)]
pub struct Inputs {
    name: String,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    Table {
        source: Source,
        /// The text column, in place of the usual one.
        column: Option<String>,
    },
    Paths(Vec<PathBuf>),
    Piped(Text),
}

/// Some documents in a row.
pub struct DocumentBatch {
    /// The other columns that were asked for. For a file, each holds the subfolder that it lies
    /// under. A document that could not be read is a fault.
    pub frame: Frame,
    /// Each document's text, which is empty for a fault.
    pub texts: Vec<Text>,
}

impl DocumentBatch {
    /// Says which document a fault stands for, and why it could not be read.
    pub fn failure(&self, fault: &Fault) -> String {
        format!("cannot read {}: {}", self.frame.place(fault.row), fault.error.message)
    }

    /// Takes the last column of a table's frame for the documents.
    fn of_table(mut frame: Frame) -> Self {
        let column = frame.columns.pop().expect("the text column was selected");
        let text = |row| match frame.fault(row) {
            Some(_) => Text::default(),
            None => Text::parse(&column.text(row)),
        };
        Self { texts: (0..column.len()).map(text).collect(), frame }
    }

    fn of_files(
        files: &[File],
        wanted: &[&str],
        read: impl Fn(&Path) -> Result<Text, String>,
    ) -> Self {
        let mut texts = Vec::new();
        let mut faults = Vec::new();
        for (row, file) in files.iter().enumerate() {
            match file.failure.clone().map_or_else(|| read(&file.path), Err) {
                Ok(text) => texts.push(text),
                Err(cause) => {
                    texts.push(Text::default());
                    faults.push(Fault { row, error: Error::data(cause) });
                }
            }
        }
        let subfolders = || Values::Text(files.iter().map(|file| &file.subfolder).collect());
        let columns = wanted.iter().map(|&name| Column::new(name, subfolders())).collect();
        let names = files.iter().map(|file| file.path.display().to_string()).collect();
        Self { frame: Frame { columns, faults, places: Places::Names(names) }, texts }
    }
}

impl Inputs {
    /// One table, known by its extension or by `column` being given, or else any files, folders and
    /// URLs. `-` is standard input: a table if its header has `usual` or it is plainly one, and else
    /// one document.
    ///
    /// # Errors
    /// If a table is given beside anything else, or standard input cannot be read.
    pub fn new(
        paths: &[PathBuf],
        reading: ReadOptions,
        column: Option<String>,
        usual: &str,
    ) -> Result<Self> {
        let is_table = |path: &&PathBuf| {
            let by_name = path
                .extension()
                .is_some_and(|own| TABLES.iter().any(|table| own.eq_ignore_ascii_case(table)));
            (by_name || column.is_some()) && fetch::url(path).is_none() && !path.is_dir()
        };
        match (paths, paths.iter().find(is_table)) {
            ([table], Some(_)) => Ok(Self::table(Source::path(table).with(reading), column)),
            (_, Some(table)) => Err(Error::options(format!(
                "{} is a table, which must be the only input",
                table.display()
            ))),
            ([path], None) if path.as_os_str() == "-" => Self::standard_input(reading, usual),
            _ => Ok(Self::paths(paths.to_vec())),
        }
    }

    /// A table whose documents are in `column`, or else in the usual one.
    pub fn table(source: Source, column: Option<String>) -> Self {
        Self { name: source.name().into(), origin: Origin::Table { source, column } }
    }

    /// Files, folders and URLs, none of which is taken for a table.
    pub fn paths(paths: Vec<PathBuf>) -> Self {
        let name = match &paths[..] {
            [only] => only.display().to_string(),
            _ => "the documents".into(),
        };
        Self { name, origin: Origin::Paths(paths) }
    }

    fn standard_input(reading: ReadOptions, usual: &str) -> Result<Self> {
        let unreadable =
            |cause: &str| Error::data(format!("cannot read {STANDARD_INPUT}: {cause}"));
        let bytes = fetch::bytes(std::io::stdin()).map_err(|cause| {
            let help = "a table may have any size, once its column of documents is named";
            unreadable(&cause).help(help).with_remedy(Remedy::SetTextColumn)
        })?;
        let table = Source::memory(STANDARD_INPUT, bytes.clone()).with(reading);
        let is_table = |reader: Reader| reader.column(usual).is_ok() || reader.is_plainly_a_table();
        if Reader::open(&table).is_ok_and(is_table) {
            return Ok(Self::table(table, None));
        }
        let text = Text::decode(&bytes, None).map_err(unreadable)?;
        Ok(Self { name: STANDARD_INPUT.into(), origin: Origin::Piped(text) })
    }

    /// What messages call them.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The table that holds them, if one does.
    pub fn source(&self) -> Option<&Source> {
        match &self.origin {
            Origin::Table { source, .. } => Some(source),
            _ => None,
        }
    }

    /// The same documents in a form that can be read twice.
    ///
    /// # Errors
    /// If they are in a table that cannot be read.
    pub fn repeatable(&self) -> Result<Self> {
        Ok(match &self.origin {
            Origin::Table { source, column } => Self::table(source.repeatable()?, column.clone()),
            _ => self.clone(),
        })
    }

    /// Does `work` on each batch, on all cores, and hands `take` the results in order. A table's
    /// text is in the column `usual`, or its only one, and the `wanted` columns come along.
    ///
    /// # Errors
    /// If a table cannot be read or lacks a column, and any error of `work` or `take`.
    pub fn for_each<T: Send, E: From<Error> + Send>(
        &self,
        usual: &str,
        wanted: &[&str],
        work: impl Fn(DocumentBatch) -> Result<T, E> + Sync,
        mut take: impl FnMut(T) -> Result<ControlFlow<()>, E>,
    ) -> Result<Vec<Warning>, E> {
        match &self.origin {
            Origin::Piped(text) => {
                let file =
                    File { path: STANDARD_INPUT.into(), subfolder: "".into(), failure: None };
                let batch = DocumentBatch::of_files(&[file], wanted, |_| Ok(text.clone()));
                take(work(batch)?).map(|_| Vec::from_iter(list_warning(text)))
            }
            Origin::Paths(paths) => {
                let files: Vec<Vec<File>> = paths.iter().map(|path| walk(path)).collect();
                let mut batches = files.iter().flat_map(|files| files.chunks(BATCH_FILES));
                let read = |files| work(DocumentBatch::of_files(files, wanted, fetch::text));
                map_in_order(|| Ok(batches.next()), read, |result| take(result?))?;
                Ok(Vec::new())
            }
            Origin::Table { source, column } => {
                let mut reader = Reader::open(source)?;
                let text = text_column(&reader, column.as_deref(), usual)?;
                let mut columns = reader.columns(wanted)?;
                columns.push(text);
                let selection = Selection { batch_bytes: BATCH_BYTES, ..Selection::of(columns) };
                reader.for_each(&selection, |frame| work(DocumentBatch::of_table(frame)), take)?;
                let mut warnings = reader.warnings();
                let has_header = source.options().header_line != Some(0);
                if has_header && column.is_none() && reader.column(usual).is_err() {
                    warnings.push(only_column_warning(&reader));
                }
                Ok(warnings)
            }
        }
    }
}

/// A table of one column looks like a document that starts with a title of one word.
fn list_warning(piped: &Text) -> Option<Warning> {
    let mut lines = piped.body.trim().lines();
    let first = lines.next().filter(|line| !line.trim().contains(' '))?;
    let is_list = lines.clone().count() > 1 && lines.all(|line| !line.trim().is_empty());
    let message = format!(
        "took {STANDARD_INPUT} for one document, and not for a table with the column {}",
        quoted(first.trim().trim_matches('"'))
    );
    is_list.then_some(Warning { message, remedy: Some(Remedy::SetTextColumn) })
}

/// A list of documents with no header would otherwise lose its first one unnoticed.
fn only_column_warning(reader: &Reader) -> Warning {
    let header = quoted(&reader.header()[0]);
    let message =
        format!("took {header} in {} for a header, and not for a document", reader.name());
    Warning { message, remedy: Some(Remedy::SetNoHeader) }
}

fn text_column(reader: &Reader, given: Option<&str>, usual: &str) -> Result<usize> {
    match (given, reader.column(usual)) {
        (Some(name), _) => reader.column(name),
        (None, Err(_)) if reader.header().len() == 1 => Ok(0),
        (None, found) => found.map_err(|error| error.with_remedy(Remedy::SetTextColumn)),
    }
}
