//! What a model is applied to, and the one way in which it is streamed.

use crate::error::{Result, Warning};
use scorelet_data::{DocumentBatch, Inputs, Reader, Selection, Source};
use scorelet_runtime::{Field, ScoreError};
use std::ops::ControlFlow;

/// What a model is applied to.
#[derive(Clone)]
pub enum Input {
    /// Rows of fields.
    Table(Source),
    /// Documents, in a table or in files.
    Documents(Inputs),
}

impl Input {
    /// What messages call it.
    pub fn name(&self) -> &str {
        match self {
            Self::Table(source) => source.name(),
            Self::Documents(inputs) => inputs.name(),
        }
    }

    /// The same input in a form that can be read twice.
    ///
    /// # Errors
    /// If it is a table that cannot be read.
    pub fn repeatable(&self) -> Result<Self> {
        Ok(match self {
            Self::Table(source) => Self::Table(source.repeatable()?),
            Self::Documents(inputs) => Self::Documents(inputs.repeatable()?),
        })
    }

    /// Whether it is a table that has this column. This reads its start, so a pipe must have been
    /// made [`repeatable`](Self::repeatable).
    ///
    /// # Errors
    /// If it is a table that cannot be read.
    pub fn has_column(&self, name: &str) -> Result<bool> {
        let Some(source) = self.source() else { return Ok(false) };
        Ok(Reader::open(source)?.column(name).is_ok())
    }

    pub(in crate::workflow) fn source(&self) -> Option<&Source> {
        match self {
            Self::Table(source) => Some(source),
            Self::Documents(inputs) => inputs.source(),
        }
    }

    /// Does `work` on each batch, on all cores, and hands `take` the results in order. A batch has
    /// the columns that `names` lists, which start with those of `fields`, and has texts only if there
    /// is a `text_column`. `select` may change how a table of fields is read, given how many columns
    /// it has.
    pub(in crate::workflow) fn for_each<T: Send>(
        &self,
        names: &[&str],
        fields: &[Field],
        text_column: Option<&str>,
        select: impl FnOnce(Selection, usize) -> Selection,
        work: impl Fn(DocumentBatch) -> Result<T> + Sync,
        take: impl FnMut(T) -> Result<ControlFlow<()>>,
    ) -> Result<Vec<Warning>> {
        let warnings = match (self, text_column) {
            (Self::Documents(_), None) => return Err(ScoreError::WrongKind.into()),
            (Self::Documents(inputs), Some(usual)) => inputs.for_each(usual, names, work, take)?,
            (Self::Table(source), Some(usual)) => {
                Inputs::table(source.clone(), None).for_each(usual, names, work, take)?
            }
            (Self::Table(source), None) => {
                let mut reader = Reader::open(source)?;
                let mut selection = Selection::of(reader.columns(names)?);
                let numbers = fields.iter().filter(|field| field.category_count().is_none());
                selection.numbers = numbers.map(|field| selection.columns[field.index()]).collect();
                let selection = select(selection, reader.header().len());
                let work = |frame| work(DocumentBatch { frame, texts: Vec::new() });
                reader.for_each(&selection, work, take)?;
                reader.warnings()
            }
        };
        Ok(warnings.into_iter().map(Warning::from).collect())
    }
}
