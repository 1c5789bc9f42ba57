//! The options of every command that reads a table.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use scorelet_trainer::{DateOrder, DecimalMark, ReadOptions, Source};
use std::path::Path;

#[derive(clap::Args)]
pub struct Reading {
    /// The sheet of a workbook [default: the only one that holds anything]
    #[arg(long, help_heading = HEADING, value_name = "NAME")]
    sheet: Option<String>,
    /// The line that names the columns [default: the first below any titles]
    #[arg(long, help_heading = HEADING, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    header_line: Option<u64>,
    /// The decimal mark, which settles what 1,234 means [default: as the numbers show]
    #[arg(long, help_heading = HEADING, value_name = "MARK", value_parser = either([("point", DecimalMark::Point), ("comma", DecimalMark::Comma)]))]
    decimal: Option<DecimalMark>,
    /// Whether 01/02/2024 has the day or the month first [default: as the column shows]
    #[arg(long, help_heading = HEADING, value_name = "ORDER", value_parser = either([("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)]))]
    date_order: Option<DateOrder>,
    /// The text's encoding, such as windows-1251 [default: Unicode, or else windows-1252]
    #[arg(long, help_heading = HEADING, value_name = "NAME")]
    encoding: Option<String>,
}

const HEADING: &str = "Reading tables";

fn either<T: Copy + Send + Sync + 'static>(
    choices: [(&'static str, T); 2],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|(name, _)| name))
        .map(move |given| choices[usize::from(given == choices[1].0)].1)
}

impl Reading {
    pub fn source(&self, path: &Path) -> Source {
        Source::path(path).with(ReadOptions {
            sheet: self.sheet.clone(),
            header_line: self.header_line,
            decimal: self.decimal,
            date_order: self.date_order,
            encoding: self.encoding.clone(),
        })
    }
}
