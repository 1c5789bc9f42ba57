//! The options of every command that reads a table.

use crate::values::choice;
use scorelet_runtime::Model;
use scorelet_trainer::{
    DateOrder, DecimalMark, Error, Input, Inputs, ReadOptions, Source, text_column,
};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Reading {
    /// The sheet of a workbook [default: the only one that holds anything]
    #[arg(long, help_heading = HEADING, value_name = "NAME")]
    sheet: Option<String>,
    /// The line that names the columns [default: the first below any titles]
    #[arg(long, help_heading = HEADING, value_name = "N", value_parser = clap::value_parser!(u64))]
    header_line: Option<u64>,
    /// The table has no header, so its columns are column1, column2 and so on
    #[arg(long, help_heading = HEADING, conflicts_with = "header_line")]
    no_header: bool,
    /// The decimal mark, which settles what 1,234 means [default: as the numbers show]
    #[arg(long, help_heading = HEADING, value_name = "MARK", value_parser = choice([("point", DecimalMark::Point), ("comma", DecimalMark::Comma)]))]
    decimal: Option<DecimalMark>,
    /// Whether 01/02/2024 has the day or the month first [default: as the column shows]
    #[arg(long, help_heading = HEADING, value_name = "ORDER", value_parser = choice([("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)]))]
    date_order: Option<DateOrder>,
    /// The text's encoding, such as windows-1251 [default: Unicode, or else windows-1252]
    #[arg(long, help_heading = HEADING, value_name = "NAME")]
    encoding: Option<String>,
}

const HEADING: &str = "Reading tables";

impl Reading {
    fn options(&self) -> ReadOptions {
        ReadOptions {
            sheet: self.sheet.clone(),
            header_line: self.header_line.or(self.no_header.then_some(0)),
            decimal: self.decimal,
            date_order: self.date_order,
            encoding: self.encoding.clone(),
        }
    }

    pub fn source(&self, path: &Path) -> Source {
        Source::path(path).with(self.options())
    }

    /// Documents whose text, in a table, is in the column `text` or else `usual`.
    pub fn inputs(
        &self,
        paths: &[PathBuf],
        text: Option<&str>,
        usual: &str,
    ) -> Result<Inputs, Error> {
        Ok(Inputs::new(paths, self.options(), text.map(str::to_owned), usual)?)
    }
}

/// The options of the commands that apply a model to a table or to documents.
#[derive(clap::Args)]
pub struct Applying {
    /// For a model of documents, the table's column that holds them [default: as in training]
    #[arg(long, value_name = "COL")]
    text: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Applying {
    pub fn documents(&self, model: &Model, paths: &[PathBuf]) -> Result<Inputs, Error> {
        self.reading.inputs(paths, self.text.as_deref(), text_column(model)?)
    }

    pub fn data(&self, model: &Model, paths: &[PathBuf]) -> anyhow::Result<Input> {
        match paths {
            _ if model.is_text() => Ok(Input::Documents(self.documents(model, paths)?)),
            [table] if self.text.is_none() && !table.is_dir() => {
                Ok(Input::Table(self.reading.source(table)))
            }
            _ => anyhow::bail!(
                "this is a model of tables, so it takes one table, and no folder or --text"
            ),
        }
    }
}
