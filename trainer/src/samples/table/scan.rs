//! The passes over a table's frames that fill its columns.

use super::groups::RowGroups;
use super::identifiers::{Identifier, customer_column};
use super::infer::{Evidence, Verdict};
use super::memory::check_room;
use super::roles::RoleColumns;
use super::{
    Cells, Column, ColumnType, GroupBy, GroupSource, Labels, LeftOut, Table, TableOptions, Words,
    digest,
};
use crate::error::{Error, Remedy, Result, Warning, quoted};
use scorelet_data::{Frame, Reader, Selection, Source};
use std::ops::ControlFlow;

/// Boosting sums gradients in 32 bits, which leaves too few per row beyond this.
const MAX_ROWS: usize = 20_000_000;
const MAX_CELLS: usize = 1_000_000_000;

/// A table whose columns have been read, and whose groups and digest are still to be settled.
pub(super) struct Scan {
    pub table: Table,
    /// The columns that were left out as identifiers, and might tell the customers apart.
    identifiers: Vec<Identifier>,
    /// Whether to look for the groups, since the options say nothing of them.
    infers_groups: bool,
}

/// A column that may become an input.
struct Candidate {
    /// Its place in the header.
    place: usize,
    evidence: Evidence,
}

impl Scan {
    /// `source` is read twice, so that the first pass need not keep any text.
    pub fn read(source: &Source, options: &TableOptions) -> Result<Self> {
        let mut reader = Reader::open(source)?;
        let mut roles = RoleColumns::new(&reader, options)?;
        let mut candidates = candidates(&reader, options, roles.places())?;
        first_pass(&mut reader, &mut roles, &mut candidates)?;

        let table = Table {
            name: source.name().into(),
            warnings: reader.warnings().into_iter().map(Warning::from).collect(),
            named: named(&reader, options)?,
            ..Table::default()
        };
        let infers_groups = options.group == GroupBy::Auto;
        let mut scan = Self { table, identifiers: Vec::new(), infers_groups };
        let mut places_of_words = Vec::new();
        for Candidate { place, evidence } in candidates {
            let name = &reader.header()[place];
            if name.is_empty() {
                let column = format!("column {}", place + 1);
                let left_out = LeftOut { column, reason: "it has no name" };
                scan.table.left_out.extend((!evidence.is_empty()).then_some(left_out));
                continue;
            }
            let forced = evidence.is_forced();
            let has_percentages = evidence.has_percentages;
            let verdict = if reader.counts_ticks(place) && !forced {
                Verdict::LeftOut("it holds durations or periods, whose unit differs between files")
            } else {
                evidence.verdict(name)?
            };
            if matches!(verdict, Verdict::Words | Verdict::NumbersAsText) {
                places_of_words.push(place);
            }
            scan.add_column(name, verdict, forced, has_percentages);
        }
        scan.read_words(source, places_of_words, roles.rows())?;

        let table = &mut scan.table;
        table.target = reader.header()[roles.places()[0]].clone();
        let place = format!("column {} of {}", quoted(&table.target), table.name);
        table.labels = Labels::new(&roles.labels, |_| false, &place, &mut table.warnings)?;
        roles.fill(table, source)?;
        Ok(scan)
    }

    fn add_column(&mut self, name: &str, verdict: Verdict, forced: bool, has_percentages: bool) {
        let cells = match verdict {
            Verdict::LeftOut(reason) => {
                return self.table.left_out.push(LeftOut { column: name.into(), reason });
            }
            Verdict::Identifier(identifier) => return self.leave_out(identifier),
            Verdict::Numbers(values) => Cells::Numbers(values),
            Verdict::RoundedNumbers(values) => {
                let message = format!(
                    "column {} has whole numbers that become equal, since a number keeps about 7 digits",
                    quoted(name)
                );
                let remedy = Remedy::ReadAsCategory { column: name.into() };
                self.table.warnings.push(Warning::new(message).with_remedy(remedy));
                Cells::Numbers(values)
            }
            Verdict::Words => Cells::Words(Words::new()),
            Verdict::NumbersAsText => {
                let message = format!(
                    "column {} holds numbers as text, so they were read as categories",
                    quoted(name)
                );
                let remedy = Remedy::ReadAsNumber { column: name.into() };
                self.table.warnings.push(Warning::new(message).with_remedy(remedy));
                Cells::Words(Words::new())
            }
        };
        self.table.columns.push(Column { name: name.into(), cells, forced, has_percentages });
    }

    fn leave_out(&mut self, identifier: Identifier) {
        let column = identifier.name.clone();
        self.table.left_out.push(LeftOut { column, reason: "it is an identifier" });
        self.identifiers.push(identifier);
    }

    /// The second pass, which fills the columns of words from their `places` in the header.
    fn read_words(&mut self, source: &Source, places: Vec<usize>, rows: usize) -> Result<()> {
        let mut columns = Vec::new();
        for column in &mut self.table.columns {
            if let Cells::Words(words) = &mut column.cells {
                columns.push(words);
            }
        }
        if columns.is_empty() {
            return Ok(());
        }
        Reader::open(source)?.for_each(&selection(places), Frame::checked, |frame| {
            for (words, column) in columns.iter_mut().zip(&frame.columns) {
                words.extend(column);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if columns[0].codes.len() != rows {
            return Err(Error::data(format!("{} changed while it was being read", source.name())));
        }
        Ok(())
    }

    /// Leaves out the columns of words that tell people apart, such as names and email addresses.
    pub fn leave_out_personal_words(&mut self) {
        for column in std::mem::take(&mut self.table.columns) {
            match column.as_identifier() {
                Some(identifier) => self.leave_out(identifier),
                None => self.table.columns.push(column),
            }
        }
    }

    /// Settles the groups, which are `copies` if no column gives them, and takes the digest.
    pub fn into_table(self, copies: fn(&Table) -> Option<RowGroups>) -> Table {
        let mut table = self.table;
        if self.infers_groups {
            table.groups = customer_column(self.identifiers).or_else(|| copies(&table));
        }
        match table.groups.as_ref().map(|groups| &groups.source) {
            Some(GroupSource::Column { name, .. }) => table.named.push(("group", name.clone())),
            _ if !self.infers_groups => table.named.push(("group", "none".into())),
            _ => {}
        }
        Table { digest: digest::digest(&table), ..table }
    }
}

/// Taking in a frame is the slow step, so larger frames would only wait in memory.
fn selection(places: Vec<usize>) -> Selection {
    Selection { batch_bytes: 1 << 17, ..Selection::of(places) }
}

/// The columns that no option sets aside.
fn candidates(reader: &Reader, options: &TableOptions, roles: &[usize]) -> Result<Vec<Candidate>> {
    let mut types: Vec<Option<ColumnType>> = vec![None; reader.header().len()];
    for (name, kind) in &options.types {
        types[reader.column(name)?] = Some(*kind);
    }
    let ignored = reader.columns(&options.ignore)?;
    let places =
        (0..types.len()).filter(|place| !ignored.contains(place) && !roles.contains(place));
    let candidate = |place: usize| {
        let evidence = Evidence::new(&reader.header()[place], types[place], reader.is_index(place));
        reader.check_name(place)?;
        Ok(Candidate { place, evidence })
    };
    places.map(candidate).collect()
}

/// Reads the columns that have a role, and the numbers of the others.
fn first_pass(
    reader: &mut Reader,
    roles: &mut RoleColumns,
    candidates: &mut [Candidate],
) -> Result<()> {
    let most_rows = MAX_ROWS.min(MAX_CELLS / candidates.len().max(1));
    let mut places = roles.places().to_vec();
    let role_count = places.len();
    places.extend(candidates.iter().map(|candidate| candidate.place));
    // A column that is sure to be left out, or to be read as words, has no say in the decimal mark.
    let may_be_numbers = |candidate: &&Candidate| {
        let place = candidate.place;
        candidate.evidence.may_be_numbers()
            && reader.varies(place)
            && !reader.header()[place].is_empty()
    };
    let numbers =
        candidates.iter().filter(may_be_numbers).map(|candidate| candidate.place).collect();
    reader.for_each(&Selection { numbers, ..selection(places) }, Frame::checked, |frame| {
        if roles.rows() + frame.rows() > most_rows {
            let limit = format!("training takes at most {MAX_ROWS} rows and {MAX_CELLS} cells");
            let error = scorelet_data::Error::data(limit).help("train on a sample of the rows");
            return Err(error.at(frame.place(most_rows - roles.rows())));
        }
        check_room(roles.rows() * candidates.len()).map_err(|error| error.at(frame.place(0)))?;
        roles.add(&frame)?;
        for (candidate, column) in candidates.iter_mut().zip(&frame.columns[role_count..]) {
            candidate.evidence.add(&frame, column);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    if roles.rows() == 0 {
        return Err(Error::data(format!("{} has a header but no rows", reader.name())));
    }
    Ok(())
}

/// The options that name columns, each with the name as the header spells it.
fn named(reader: &Reader, options: &TableOptions) -> Result<Vec<(&'static str, String)>> {
    let lists = [
        ("ignore", &options.ignore[..]),
        ("protected", &options.protected),
        ("weight", options.weight.as_slice()),
        ("split-by", options.split_by.as_slice()),
    ];
    let mut named = Vec::new();
    for (option, names) in lists {
        for place in reader.columns(names)? {
            named.push((option, reader.header()[place].clone()));
        }
    }
    for (name, kind) in &options.types {
        let name = &reader.header()[reader.column(name)?];
        let kind = if *kind == ColumnType::Number { "number" } else { "category" };
        named.push(("type", format!("{name}={kind}")));
    }
    Ok(named)
}
