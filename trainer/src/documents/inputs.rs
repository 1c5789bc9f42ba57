//! The documents that a command was given: a table's rows, or files, folders and URLs.

use super::fetch;
use super::markup::Text;
use crate::error::{Error, Result};
use crate::table::{ReadOptions, Record, Records, Source};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

const TABLES: [&str; 9] = ["csv", "tsv", "tab", "gz", "xlsx", "xlsm", "xls", "ods", "parquet"];
/// Documents are read this many at a time, on all cores.
const BATCH: usize = 512;

/// Where documents come from.
#[derive(Clone)]
pub struct Inputs {
    pub(super) kind: Kind,
    /// A table's text column, in place of the one that the model names.
    pub(super) column: Option<String>,
}

#[derive(Clone)]
pub(super) enum Kind {
    Table(Source),
    Paths(Vec<PathBuf>),
    Piped(Text),
}

/// One document, and what became of it.
pub(super) struct Item<T> {
    /// Its path or URL, or its table and line.
    pub name: String,
    /// The row's wanted cells. For a file, the subfolder that it lies under, or nothing.
    pub cells: Vec<String>,
    pub outcome: std::result::Result<T, String>,
}

pub(super) fn failure(name: &str, cause: &str) -> String {
    format!("cannot read {name}: {cause}")
}

/// The documents' names and subfolders, in the order of their names. Hidden files are skipped.
fn walk(path: &Path) -> Vec<Item<PathBuf>> {
    if !path.is_dir() {
        return vec![Item {
            name: path.display().to_string(),
            cells: Vec::new(),
            outcome: Ok(path.into()),
        }];
    }
    let is_shown = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.')
                || ["Thumbs.db", "desktop.ini", "__MACOSX"].contains(&&*name))
    };
    let item = |own: &Path, outcome| {
        let folder = own.strip_prefix(path).ok().and_then(|inside| inside.parent()?.iter().next());
        Item {
            name: own.display().to_string(),
            cells: folder.map(|folder| folder.to_string_lossy().into()).into_iter().collect(),
            outcome,
        }
    };
    let entries = WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown);
    let found = |entry: std::result::Result<DirEntry, walkdir::Error>| match entry {
        Ok(entry) => {
            entry.file_type().is_file().then(|| item(entry.path(), Ok(entry.path().into())))
        }
        Err(cause) => Some(item(
            cause.path().unwrap_or(path),
            Err(cause
                .io_error()
                .map_or("it links back to its own folder".into(), ToString::to_string)),
        )),
    };
    entries.filter_map(found).collect()
}

impl Inputs {
    /// One table, known by its extension or by `column` being given, or else any files, folders and
    /// URLs. `-` is standard input: a table if its header has `usual`, and else one document.
    ///
    /// # Errors
    /// If a table is given beside anything else.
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
        let kind = match (paths, paths.iter().find(is_table)) {
            ([table], Some(_)) => Kind::Table(Source::path(table).with(reading)),
            (_, Some(table)) => {
                return Err(Error::data(format!(
                    "{} is a table, which must be the only input",
                    table.display()
                )));
            }
            ([path], None) if path.as_os_str() == "-" => {
                let unreadable =
                    |cause: String| Error::data(format!("cannot read standard input: {cause}"));
                let bytes = fetch::bytes(std::io::stdin()).map_err(|cause| {
                    unreadable(cause).help("--text COL reads a table of any size")
                })?;
                let table = Source::memory("standard input", bytes.clone()).with(reading);
                match Records::open(&table).and_then(|records| records.column(usual)) {
                    Ok(_) => Kind::Table(table),
                    Err(_) => {
                        Kind::Piped(Text::decode(&bytes).map_err(|cause| unreadable(cause.into()))?)
                    }
                }
            }
            _ => Kind::Paths(paths.to_vec()),
        };
        Ok(Self { kind, column })
    }

    pub(super) fn folder(path: &Path) -> Self {
        Self { kind: Kind::Paths(vec![path.into()]), column: None }
    }

    pub(super) fn is_table(&self) -> bool {
        matches!(self.kind, Kind::Table(_))
    }

    /// Does `work` on each document, on all cores, and hands `take` the results in order. A table's
    /// text is in the column `usual`, or its only one, and its `wanted` cells come along.
    pub(super) fn each<T: Send>(
        &self,
        usual: &str,
        wanted: &[String],
        work: impl Fn(Text) -> Result<T> + Sync,
        mut take: impl FnMut(Item<T>) -> Result<()>,
    ) -> Result<()> {
        let work = |text| work(text).map_err(|error| error.to_string());
        match &self.kind {
            Kind::Piped(text) => take(Item {
                name: "standard input".into(),
                cells: Vec::new(),
                outcome: work(text.clone()),
            }),
            Kind::Paths(paths) => {
                let mut items = paths.iter().flat_map(|path| walk(path)).peekable();
                while items.peek().is_some() {
                    let batch: Vec<_> = items.by_ref().take(BATCH).collect();
                    map(batch, |path| work(fetch::text(&path)?))
                        .into_iter()
                        .try_for_each(&mut take)?;
                }
                Ok(())
            }
            Kind::Table(source) => {
                let mut records = Records::open(source)?;
                let column = match (&self.column, records.column(usual)) {
                    (Some(name), _) => records.column(name)?,
                    (None, Err(_)) if records.header.len() == 1 => 0,
                    (None, found) => found.map_err(|error| {
                        error.help("name the column of documents with --text COL")
                    })?,
                };
                let wanted: Vec<usize> =
                    wanted.iter().map(|name| records.column(name)).collect::<Result<_>>()?;
                let (mut record, mut more) = (Record::default(), true);
                while more {
                    let (mut batch, mut bytes) = (Vec::new(), 0);
                    while batch.len() < BATCH && bytes < 1 << 24 && {
                        more = records.read(&mut record)?;
                        more
                    } {
                        let cells =
                            wanted.iter().map(|&column| record.raw_cell(column).into()).collect();
                        let outcome = record
                            .fault
                            .clone()
                            .map_or_else(|| Ok(record.cell(column).to_owned()), Err);
                        bytes += record.cell(column).len();
                        batch.extend((!record.is_blank()).then(|| Item {
                            name: format!("{}, line {}", source.name(), record.line),
                            cells,
                            outcome,
                        }));
                    }
                    map(batch, |cell| work(Text::parse(&cell)))
                        .into_iter()
                        .try_for_each(&mut take)?;
                }
                Ok(())
            }
        }
    }
}

fn map<A: Send, B: Send>(
    items: Vec<Item<A>>,
    work: impl Fn(A) -> std::result::Result<B, String> + Sync,
) -> Vec<Item<B>> {
    items
        .into_par_iter()
        .map(|Item { name, cells, outcome }| Item { name, cells, outcome: outcome.and_then(&work) })
        .collect()
}
