//! What `train` was given: a table, or labelled documents in a table or in folders.

use super::copies::copied_documents;
use super::digest::digest;
use super::scan::Scan;
use super::{Cells, Column, ColumnType, Labels, LeftOut, Table, TableOptions, Words};
use crate::error::{Error, Remedy, Result, Warning, counted, listed, quoted};
use rayon::prelude::*;
use scorelet_data::{DocumentBatch, Inputs, Reader, Source, Text};
use scorelet_runtime::Model;
use sha2::{Digest, Sha256};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

/// A column is prose if its different cells have this many words on average.
const PROSE_WORDS: usize = 3;
const SUBFOLDERS: &str = "put each class's documents in a subfolder named after it";

/// Labelled documents in memory, ready for [`train_documents`](crate::train_documents).
pub struct Documents {
    /// Their labels, dates and groups, and one column of words that tells them apart.
    pub(crate) table: Table,
    pub(crate) texts: Arc<[Text]>,
    /// Each document that could not be read, with the cause.
    pub failures: Vec<String>,
}

/// Something to train on.
pub enum Dataset {
    /// Rows of fields.
    Table(Table),
    /// Documents.
    Documents(Documents),
}

/// The column that a model of documents was trained on.
///
/// # Errors
/// If it is a model of tables.
pub fn text_column<'a>(model: &Model<'a>) -> Result<&'a str> {
    model.text_names().next().ok_or_else(|| {
        Error::model("this needs a model of documents, and the model is one of tables")
    })
}

fn is_prose(column: &Column) -> bool {
    let Cells::Words(words) = &column.cells else { return false };
    // Scripts without spaces have about a word in every two characters.
    let length = |cell: &String| {
        let unspaced = cell.chars().filter(|&letter| letter >= '\u{e00}').count();
        cell.split_whitespace().count().max(unspaced / 2)
    };
    let different = words.spellings.len() - 1;
    !column.forced
        && 5 * different > words.codes.len()
        && words.spellings.iter().map(length).sum::<usize>() >= PROSE_WORDS * different
}

/// Whether a model could learn from a column that is not prose. Words that all differ, such as file
/// names, are no input, and nor are identifiers.
fn is_input(column: &Column) -> bool {
    let Cells::Words(words) = &column.cells else { return true };
    words.spellings.len() <= words.codes.len() && column.as_identifier().is_none()
}

impl Dataset {
    /// Reads a table. It is one of documents if `text` names a column, or if prose is its only input.
    ///
    /// # Errors
    /// Those of [`Table::read`].
    pub fn read(source: &Source, options: &TableOptions, text: Option<&str>) -> Result<Self> {
        let source = source.repeatable()?;
        if let Some(text) = text {
            return Documents::read_column(&source, options, text).map(Self::Documents);
        }
        let mut scan = Scan::read(&source, options)?;
        let (prose, others): (Vec<&Column>, _) =
            scan.table.columns.iter().partition(|column| is_prose(column));
        match prose[..] {
            [] => {}
            [only] if !others.into_iter().any(is_input) => {
                let name = only.name.clone();
                return Ok(Self::Documents(Documents::of_column(scan, &name)));
            }
            _ => {
                let names = listed(prose.iter().map(|column| column.name.as_str()));
                let remedy = Remedy::Reading(scorelet_data::Remedy::SetTextColumn);
                let warning = Warning::new(format!("there is prose in {names}"));
                scan.table.warnings.push(warning.with_remedy(remedy));
            }
        }
        Ok(Self::Table(Table::of_scan(scan)))
    }
}

/// The labelled documents that have been read so far.
#[derive(Default)]
struct Collection {
    labels: Words,
    /// A hash of each text.
    fingerprints: Words,
    texts: Vec<Text>,
    failures: Vec<String>,
    unlabelled: usize,
}

fn fingerprint(text: &Text) -> String {
    let hash = Sha256::new().chain_update(&text.title).chain_update("\n").chain_update(&text.body);
    hex::encode(hash.finalize())
}

impl Collection {
    /// The batch's one column holds the labels.
    fn add(&mut self, mut batch: DocumentBatch, fingerprints: &[String]) {
        for (row, text) in std::mem::take(&mut batch.texts).into_iter().enumerate() {
            let label = batch.frame.columns[0].text(row);
            if label.is_empty() {
                self.unlabelled += 1;
            } else if let Some(fault) = batch.frame.fault(row) {
                self.failures.push(batch.failure(fault));
            } else {
                self.labels.add(&label);
                self.fingerprints.add(&fingerprints[row]);
                self.texts.push(text);
            }
        }
    }
}

impl Documents {
    /// The name of the column that held them.
    pub fn column(&self) -> &str {
        &self.table.columns[0].name
    }

    /// The documents, in order.
    pub fn texts(&self) -> &[Text] {
        &self.texts
    }

    /// The same documents with each on its own, as [`GroupBy::None`](crate::GroupBy::None) reads them.
    pub fn ungrouped(mut self) -> Self {
        self.table.groups = None;
        self.table.named.retain(|option| option.0 != "group");
        self.table.named.push(("group", "none".into()));
        self
    }

    fn read_column(source: &Source, options: &TableOptions, text: &str) -> Result<Self> {
        let reader = Reader::open(source)?;
        let place = reader.column(text)?;
        if place == reader.column(&options.target)? {
            let message = format!("{} cannot be both the text and the target", quoted(text));
            return Err(Error::options(message));
        }
        // The other columns are no inputs, so text among their numbers is no fault.
        let names = reader.header().iter().filter(|name| !name.is_empty());
        let types = names.map(|name| (name.clone(), ColumnType::Category)).collect();
        let scan = Scan::read(source, &TableOptions { types, ..options.clone() })?;
        let name = &reader.header()[place];
        if scan.table.columns.iter().all(|column| column.name != *name) {
            let message = format!("{} is the text, so no other option can name it", quoted(text));
            return Err(Error::options(message));
        }
        Ok(Self::of_column(scan, name))
    }

    fn of_column(mut scan: Scan, name: &str) -> Self {
        for column in &mut scan.table.columns {
            column.forced = column.name == name;
        }
        scan.leave_out_personal_words();
        scan.table.named.retain(|option| option.0 != "type");
        let others = scan.table.columns.extract_if(.., |column| column.name != name);
        scan.table.left_out.extend(others.map(|column| LeftOut {
            column: column.name,
            reason: "a model of documents reads only the text",
        }));
        let mut table = scan.into_table(copied_documents);
        let Cells::Words(words) = &mut table.columns[0].cells else {
            unreachable!("the text was read as words")
        };
        let cells = words.take_spellings();
        let parse = |&code: &u32| Text::parse(&cells[code as usize]);
        let texts: Vec<Text> = words.codes.par_iter().map(parse).collect();
        Self { table, texts: texts.into(), failures: Vec::new() }
    }

    /// Reads a folder that has a subfolder for each class. `target` is what the model calls the label.
    ///
    /// # Errors
    /// If fewer than two subfolders hold documents.
    pub fn read_folder(path: &Path, target: &str) -> Result<Self> {
        let inputs = Inputs::paths(vec![path.into()]);
        Self::read(&inputs, inputs.name(), target, "text", &[])
    }

    /// Reads more documents for `model` to learn from. They may all be of one class, old or new.
    ///
    /// # Errors
    /// If a table cannot be read or lacks a column, or no document has a label.
    pub fn read_more(
        inputs: &Inputs,
        name: &str,
        target: Option<&str>,
        model: &Model,
    ) -> Result<Self> {
        let target = target.unwrap_or(model.about().target);
        let known: Vec<&str> = model.classes().collect();
        Self::read(inputs, name, target, text_column(model)?, &known)
    }

    /// The `known` labels are classes, in their own spelling, even if no document has them.
    fn read(
        inputs: &Inputs,
        name: &str,
        target: &str,
        column: &str,
        known: &[&str],
    ) -> Result<Self> {
        let mut collection = Collection::default();
        for label in known {
            collection.labels.add(label);
        }
        let fingerprinted = |batch: DocumentBatch| {
            let fingerprints: Vec<String> = batch.texts.iter().map(fingerprint).collect();
            Ok::<_, Error>((batch, fingerprints))
        };
        let warnings =
            inputs.for_each(column, &[target], fingerprinted, |(batch, fingerprints)| {
                collection.add(batch, &fingerprints);
                Ok(ControlFlow::Continue(()))
            })?;
        let Collection { labels, fingerprints, texts, failures, unlabelled } = collection;
        if texts.is_empty() {
            let error = Error::data(format!("{name} has no readable document with a label"));
            return Err(error.help(failures.first().map_or(SUBFOLDERS, String::as_str)));
        }

        let mut warnings: Vec<Warning> = warnings.into_iter().map(Warning::from).collect();
        // A subfolder, or a class that the model already has, is meant as one whatever its name.
        let is_class = |label: &str| inputs.source().is_none() || known.contains(&label);
        let mut labels = Labels::new(
            &labels,
            is_class,
            &format!("the list of classes in {name}"),
            &mut warnings,
        )
        .map_err(|error| error.help(SUBFOLDERS))?;
        for (class, label) in labels.of_row.drain(..known.len()).zip(known) {
            if let Some(class) = class {
                labels.classes[usize::from(class)] = label.to_string();
            }
        }
        if unlabelled > 0 {
            let documents = counted(unlabelled, "document");
            warnings.push(Warning::new(format!("left out {documents} with no label or subfolder")));
        }
        let mut table = Table {
            name: name.into(),
            target: target.into(),
            columns: vec![Column {
                has_percentages: false,
                name: column.into(),
                cells: Cells::Words(fingerprints),
                forced: true,
            }],
            labels,
            warnings,
            ..Table::default()
        };
        table.groups = copied_documents(&table);
        table.digest = digest(&table);
        Ok(Self { table, texts: texts.into(), failures })
    }
}
