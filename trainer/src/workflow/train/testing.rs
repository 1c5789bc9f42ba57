//! The rows that a new model is tested on: held-out ones, or those of another table or folder.

use super::Run;
use super::preparation::Prepared;
use crate::error::{Result, Warning, quoted};
use crate::samples::table::{GroupBy, GroupSource, NO_CUSTOMER, Words};
use crate::samples::{Holdout, Sample};
use crate::workflow::evaluate::{EvalOptions, check_any_label, score_input};
use crate::workflow::reading::{Input, Reading, Rows, Wanted, read_batches};
use crate::workflow::scored::Scored;
use rustc_hash::FxHashSet;
use scorelet_graph::Graph;
use scorelet_runtime::Model;
use std::hash::Hash;
use std::ops::ControlFlow;

pub(super) struct TestRows<'a> {
    source: TestSource<'a>,
    options: EvalOptions,
    /// How many groups have rows both here and in training, if that can be told.
    pub shared_groups: Option<usize>,
    pub warnings: Vec<Warning>,
}

enum TestSource<'a> {
    HeldOut { rows: Sample<'a>, protected: Vec<(String, Words)> },
    Other(Input),
}

impl<'a> TestRows<'a> {
    pub fn new(
        run: &Run,
        other: Option<Input>,
        prepared: &'a Prepared,
        holdout: &Holdout,
    ) -> Result<Self> {
        let options = EvalOptions {
            protected: run.table.protected.iter().map(|(column, _)| column.clone()).collect(),
            base_rate: run.options.base_rate,
            for_report: run.options.for_report,
            ..EvalOptions::default()
        };
        match other {
            Some(input) => Self::of_other(run, input.repeatable()?, prepared, options),
            None => Ok(Self::held_out(
                run,
                Sample::new(&prepared.set, holdout.test.clone()),
                prepared,
                options,
            )),
        }
    }

    fn held_out(run: &Run, rows: Sample<'a>, prepared: &Prepared, options: EvalOptions) -> Self {
        let own_cells = |(column, all): &(String, Words)| {
            let mut words = Words::new();
            rows.rows
                .iter()
                .for_each(|&row| words.add(&all.spellings[all.codes[row as usize] as usize]));
            (column.clone(), words)
        };
        let protected = run.table.protected.iter().map(own_cells).collect();
        let groups = prepared.sample().groups().zip(rows.groups());
        let shared_groups =
            groups.map(|(training, test)| count_shared(training, &test.into_iter().collect()));
        Self {
            source: TestSource::HeldOut { rows, protected },
            options,
            shared_groups,
            warnings: Vec::new(),
        }
    }

    /// Uses training's weight and group columns where the input has them too.
    fn of_other(
        run: &Run,
        input: Input,
        prepared: &Prepared,
        mut options: EvalOptions,
    ) -> Result<Self> {
        let mut warnings = Vec::new();
        if let Some(column) = &run.table.weight_column {
            if input.has_column(column)? {
                options.weight = Some(column.clone());
            } else {
                let message = format!(
                    "{} has no column {}, so each of its rows counts once",
                    input.name(),
                    quoted(column)
                );
                warnings.push(Warning::new(message));
            }
        }
        if let Some(GroupSource::Column { name, .. }) =
            run.table.groups.as_ref().map(|groups| &groups.source)
            && input.has_column(name)?
        {
            options.group = GroupBy::Column(name.clone());
        }
        let customers = read_customers(run, &input, prepared, &options)?;
        let groups = run.table.groups.as_ref().filter(|_| options.group != GroupBy::Auto);
        let shared_groups = groups.map(|groups| {
            let key = |row: u32| groups.keys[groups.of_row[row as usize] as usize];
            let keys = prepared.sample().rows.into_iter().map(key);
            count_shared(keys.filter(|&key| key != NO_CUSTOMER), &customers)
        });
        Ok(Self { source: TestSource::Other(input), options, shared_groups, warnings })
    }

    pub fn is_other_input(&self) -> bool {
        matches!(self.source, TestSource::Other(_))
    }

    /// The model's results, unless there is no row to test on.
    pub fn score<'m>(&self, model: &Model<'m>) -> Result<Option<(Scored<'m>, Reading)>> {
        let (rows, protected) = match &self.source {
            TestSource::Other(input) => return score_input(model, input, &self.options).map(Some),
            TestSource::HeldOut { rows, .. } if rows.is_empty() => return Ok(None),
            TestSource::HeldOut { rows, protected } => (rows, protected.clone()),
        };
        let mut scored = Scored::new(model, self.options.base_rate, self.options.for_report);
        scored.add(Rows {
            values: rows.values(),
            texts: rows.documents(),
            labels: rows.labels(),
            weights: rows.raw_weights().unwrap_or_default(),
            // Any key will do that tells the groups apart, and that is not the one for no customer.
            customers: rows
                .groups()
                .into_iter()
                .flatten()
                .map(|group| NO_CUSTOMER + 1 + u64::from(group))
                .collect(),
        })?;
        Ok(Some((scored, Reading { protected, ..Reading::default() })))
    }
}

/// How many different customers of the training rows are in the test too.
fn count_shared<C: Eq + Hash>(training: impl IntoIterator<Item = C>, test: &FxHashSet<C>) -> usize {
    let shared = training.into_iter().filter(|customer| test.contains(customer));
    shared.collect::<FxHashSet<C>>().len()
}

/// Reads the whole input as the model will, so that a fault in it shows before any training is
/// done, and returns its customers' keys.
fn read_customers(
    run: &Run,
    input: &Input,
    prepared: &Prepared,
    options: &EvalOptions,
) -> Result<FxHashSet<u64>> {
    let set = &prepared.set;
    let prefix = Graph::new(set.fields.iter().map(|field| field.to_stored()).collect()).prefix();
    let inputs = match &set.text {
        Some(text) => Wanted { text_column: Some(&text.name), ..Wanted::default() },
        None => {
            let pipeline = prefix.open()?;
            Wanted {
                fields: (0..).map_while(|index| pipeline.field(index)).collect(),
                ..Wanted::default()
            }
        }
    };
    let mut customers = FxHashSet::default();
    let mut has_label = false;
    let reading =
        read_batches(input, &options.wanted(inputs, &run.table.target, &set.classes), |rows| {
            has_label |= !rows.labels.is_empty();
            customers.extend(rows.customers);
            Ok(ControlFlow::Continue(()))
        })?;
    check_any_label(input, &reading, has_label)?;
    Ok(customers)
}
