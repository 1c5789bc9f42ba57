//! From a table or documents to a model file and its figures.

mod classes;
mod fitting;
mod grouping;
mod options;
mod origin;
mod preparation;
mod search;
mod special;
mod testing;
mod trained;

pub(super) use classes::one_of_two;
pub use grouping::Grouping;
pub use options::Options;
pub(super) use origin::import_options;
pub use preparation::{Preparation, Screened};
pub use special::Special;
pub use trained::Trained;

use super::reading::{Input, text_column};
use crate::checks::{audit, monotone};
use crate::error::Result;
use crate::numeric::Seed;
use crate::samples::Holdout;
use crate::samples::table::{Documents, Table};
use classes::Roles;
use fitting::Fitting;
use preparation::{Prepared, TextInput};
use scorelet_data::Inputs;
use scorelet_runtime::Model;
use std::borrow::Borrow;
use std::time::Instant;
use testing::TestRows;

/// Fits a model on a table, using rayon's current thread pool. The same table and options give the
/// same file on any number of threads. A table passed by value is freed before fitting starts.
///
/// # Errors
/// If no column is usable, an option does not suit the data, the test table is faulty, no model
/// keeps within the size limit, or training is cancelled.
pub fn train(table: impl Borrow<Table>, options: &Options) -> Result<Trained> {
    run(table, None, options.test.clone().map(Input::Table), options)
}

/// Fits a model on documents, as [`train`] does on a table. It is tested on `test`, or else on the
/// options' test table, or else on held-out documents. Given a model to start `from`, it also keeps
/// what that one learned.
///
/// # Errors
/// Those of [`train`], and if an option needs a table or too few documents share any word.
pub fn train_documents(
    documents: &Documents,
    options: &Options,
    test: Option<&Inputs>,
    from: Option<&Model>,
) -> Result<Trained> {
    from.map(text_column).transpose()?;
    let test =
        test.cloned().or_else(|| options.test.clone().map(|source| Inputs::table(source, None)));
    run(
        &documents.table,
        Some(TextInput::new(documents, from)?),
        test.map(Input::Documents),
        options,
    )
}

/// The data and the choices that hold for every fit of one run.
struct Run<'a, 'hooks> {
    table: &'a Table,
    text: Option<&'a TextInput>,
    options: &'a Options<'hooks>,
    roles: Roles,
}

fn run(
    given: impl Borrow<Table>,
    text: Option<TextInput>,
    test: Option<Input>,
    options: &Options,
) -> Result<Trained> {
    let table = given.borrow();
    let text = text.as_ref();
    let options = &options.checked_for(table, text.is_some(), test.is_some())?;
    let start = Instant::now();
    let holdout = Holdout::new(
        table,
        options.holdout,
        options.preparation.drop_duplicates,
        Seed(options.seed),
    )?;
    let class_counts = classes::training_counts(table, text, &holdout.training)?;
    let run = Run {
        table,
        text,
        options,
        roles: Roles::new(&table.labels.classes, &class_counts, options)?,
    };
    let prepared = Prepared::new(&run, holdout.training.clone())?;
    let preparing = start.elapsed();

    let test = TestRows::new(&run, test, &prepared, &holdout)?;
    let mut trained = Trained::of_data(&run, &prepared, holdout, &test);

    let challenger = Fitting::of_challenger(&run, &prepared)?;
    let start = Instant::now();
    let mut fitting = Fitting::new(&run, &options.learner, &prepared)?;
    if let Some(tuning) = options.tuning {
        let (learner, tuned) = search::tune(&run, tuning, &prepared, fitting.budget())?;
        fitting = Fitting::new(&run, &learner, &prepared)?;
        trained.tuned = Some(tuned);
    }
    let positive = run.roles.positive;
    drop(given);
    trained.add_fit(fitting.fit()?);
    trained.seconds = (preparing + start.elapsed()).as_secs_f64();

    let sample = prepared.sample();
    monotone::verify(&Model::open(&trained.file)?, &sample)?;
    trained.warnings.extend(monotone::warnings(&sample, positive));
    trained.warnings.extend(audit::warnings(&sample));
    trained.add_test(&test, challenger)?;
    trained.warn_of_untested(options, &class_counts);
    Ok(trained)
}
