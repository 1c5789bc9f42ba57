//! What `train` was given: a table, or labelled documents in a table or in folders.

use super::apply::text_column;
use super::inputs::{Inputs, failure};
use super::markup::Text;
use crate::error::{Error, Result, counted, listed, quoted};
use crate::table::{
    Cells, Column, ColumnType, Labels, LeftOut, Records, Source, Table, TableOptions, Words,
};
use rayon::prelude::*;
use scorelet_runtime::Model;
use sha2::{Digest, Sha256};
use std::path::Path;

/// A column is prose if its different cells have this many words on average.
const PROSE_WORDS: usize = 3;

/// Labelled documents in memory, ready for [`train_documents`](super::train_documents).
pub struct Documents {
    /// Their labels and dates, and one column that tells them apart.
    pub(super) table: Table,
    pub(super) texts: Vec<Text>,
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

fn is_prose(column: &Column) -> bool {
    let Cells::Words(words) = &column.cells else { return false };
    // Scripts without spaces have about a word in every two characters.
    let length = |cell: &String| {
        cell.split_whitespace()
            .count()
            .max(cell.chars().filter(|&letter| letter >= '\u{e00}').count() / 2)
    };
    let different = words.spellings.len() - 1;
    !column.forced
        && 5 * different > words.codes.len()
        && words.spellings.iter().map(length).sum::<usize>() >= PROSE_WORDS * different
}

impl Dataset {
    /// Reads a table. It is one of documents if `text` names a column, or if prose is its only input.
    ///
    /// # Errors
    /// Those of [`Table::read`].
    pub fn read(source: &Source, options: &TableOptions, text: Option<&str>) -> Result<Self> {
        let source = source.repeatable()?;
        let Some(text) = text else {
            let mut table = Table::read(&source, options)?;
            let prose: Vec<&str> = table
                .columns
                .iter()
                .filter(|column| is_prose(column))
                .map(|column| column.name.as_str())
                .collect();
            // Words that all differ, such as file names, are no input.
            let is_input = |column: &&Column| {
                !matches!(&column.cells, Cells::Words(words) if words.spellings.len() > words.codes.len())
                    || is_prose(column)
            };
            if let ([only], 1) = (&prose[..], table.columns.iter().filter(is_input).count()) {
                let name = only.to_string();
                return Ok(Self::Documents(Documents::of_column(table, &name)));
            } else if !prose.is_empty() {
                let hint = format!(
                    "to classify documents, name their column with --text; there is prose in {}",
                    listed(prose.into_iter())
                );
                table.labels.warnings.push(hint);
            }
            return Ok(Self::Table(table));
        };
        let records = Records::open(&source)?;
        let column = records.column(text)?;
        if column == records.column(&options.target)? {
            return Err(Error::data(format!(
                "{} cannot be both the text and the target",
                quoted(text)
            )));
        }
        let types = records
            .header
            .iter()
            .filter(|name| !name.is_empty())
            .map(|name| (name.clone(), ColumnType::Category))
            .collect();
        let table = Table::read(&source, &TableOptions { types, ..options.clone() })?;
        if table.columns.iter().all(|own| own.name != records.header[column]) {
            return Err(Error::data(format!(
                "{} is the text, so no other option can name it",
                quoted(text)
            )));
        }
        Ok(Self::Documents(Documents::of_column(table, &records.header[column])))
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

    fn of_column(mut table: Table, name: &str) -> Self {
        table.named.retain(|option| option.0 != "type");
        let others = table.columns.extract_if(.., |column| column.name != name);
        table.left_out.extend(others.map(|column| LeftOut {
            column: column.name,
            reason: "a model of documents reads only the text",
        }));
        let Cells::Words(words) = &table.columns[0].cells else {
            unreachable!("the text was read as words")
        };
        let texts = words
            .codes
            .par_iter()
            .map(|&code| Text::parse(&words.spellings[code as usize]))
            .collect();
        Self { table, texts, failures: Vec::new() }
    }

    /// Reads a folder that has a subfolder for each class. `target` is what the model calls the label.
    ///
    /// # Errors
    /// If fewer than two subfolders hold documents.
    pub fn read_folder(path: &Path, target: &str) -> Result<Self> {
        Self::read(&Inputs::folder(path), &path.display().to_string(), target, "text", &[])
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
        let (target, known): (_, Vec<&str>) =
            (target.unwrap_or(model.about().target), model.classes().collect());
        Self::read(inputs, name, target, text_column(model)?, &known)
    }

    fn read(
        inputs: &Inputs,
        name: &str,
        target: &str,
        column: &str,
        known: &[&str],
    ) -> Result<Self> {
        let (mut labels, mut digests, mut digest) = (Words::new(), Words::new(), Sha256::new());
        known.iter().for_each(|label| labels.add(label));
        let (mut texts, mut failures, mut unlabelled) = (Vec::new(), Vec::new(), 0);
        let hashed = |text: Text| {
            Ok((
                hex::encode(
                    Sha256::new()
                        .chain_update(&text.title)
                        .chain_update("\n")
                        .chain_update(&text.body)
                        .finalize(),
                ),
                text,
            ))
        };
        inputs.each(column, &[target.into()], hashed, |item| {
            match (item.cells.first().filter(|label| !label.trim().is_empty()), item.outcome) {
                (None, _) => unlabelled += 1,
                (_, Err(cause)) => failures.push(failure(&item.name, &cause)),
                (Some(label), Ok((own, text))) => {
                    digest.update([label, "/", &own].concat());
                    labels.add(label);
                    digests.add(&own);
                    texts.push(text);
                }
            }
            Ok(())
        })?;
        let help = "put each class's documents in a subfolder named after it";
        if texts.is_empty() {
            let error = Error::data(format!("{name} has no readable document with a label"));
            return Err(error.help(failures.first().map_or(help, String::as_str)));
        }
        let mut labels = Labels::new(&labels, &format!("the list of classes in {name}"))
            .map_err(|error| error.help(help))?;
        for (class, label) in labels.of_row.drain(..known.len()).zip(known) {
            class.inspect(|&class| labels.classes[usize::from(class)] = label.to_string());
        }
        labels.warnings.extend((unlabelled > 0).then(|| {
            format!("left out {} with no label or subfolder", counted(unlabelled, "document"))
        }));
        let columns =
            vec![Column { name: column.into(), cells: Cells::Words(digests), forced: true }];
        let digest = *digest.finalize().first_chunk().expect("SHA-256 has 32 bytes");
        let table = Table {
            name: name.into(),
            target: target.into(),
            columns,
            labels,
            left_out: Vec::new(),
            weights: None,
            protected: Vec::new(),
            dates: None,
            digest,
            named: Vec::new(),
        };
        Ok(Self { table, texts, failures })
    }
}
