//! The options of every command that reads a table.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use scorelet_trainer::{DateOrder, ReadOptions, Source};
use std::path::Path;

#[derive(clap::Args)]
pub struct Reading {
    /// Whether 01/02/2024 has the day or the month first [default: as the column shows]
    #[arg(long, help_heading = HEADING, value_name = "ORDER", value_parser = either([("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)]))]
    date_order: Option<DateOrder>,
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
        Source::path(path).with(ReadOptions { date_order: self.date_order })
    }
}
