//! Adds up tables and devices' buffers, to see how far they have drifted.

use super::reading::{CustomerColumn, Input, Wanted, no_profile, read_batches};
use crate::checks::drift::{BinWeights, Drift};
use crate::error::{Error, Result};
use crate::numeric::running::score;
use crate::samples::table::NO_CUSTOMER;
use rustc_hash::FxHashMap;
use scorelet_data::Source;
use scorelet_formats::decisions::DRIFT_MAGIC;
use scorelet_runtime::{Model, ScoreError};
use std::ops::ControlFlow;

/// Adds up tables and devices' buffers for one model.
pub struct DriftCounter<'a> {
    model: Model<'a>,
    counts: BinWeights<'a>,
    /// How many rows each customer has, in those tables that say.
    customer_rows: FxHashMap<u64, u32>,
}

impl<'a> DriftCounter<'a> {
    /// How a device's buffer starts.
    pub const MAGIC: [u8; 4] = DRIFT_MAGIC;

    /// Starts at zero.
    ///
    /// # Errors
    /// If the model holds no profile of training rows.
    pub fn new(model: &Model<'a>) -> Result<Self> {
        let counts = BinWeights::new(model).ok_or_else(|| no_profile(model))?;
        Ok(Self { model: *model, counts, customer_rows: FxHashMap::default() })
    }

    /// Adds what a device counted.
    ///
    /// # Errors
    /// If the buffer is another model's or has the wrong length.
    pub fn add_buffer(&mut self, buffer: &[u8]) -> Result<()> {
        match self.model.check_drift(buffer) {
            Err(ScoreError::Length) => {
                let expected = self.model.drift_bytes();
                Err(Error::data(format!(
                    "it has {} bytes, and this model's drift buffer has {expected}",
                    buffer.len()
                )))
            }
            Err(error) => Err(error.into()),
            Ok(()) => {
                self.counts.add_buffer(buffer);
                Ok(())
            }
        }
    }

    /// Scores and adds a table's rows, just as a device would. If a column is named like
    /// `customer_id`, each customer's rows count as one piece of evidence.
    ///
    /// # Errors
    /// If the table cannot be read or lacks a field, or a row is faulty.
    pub fn add_table(&mut self, source: &Source) -> Result<()> {
        let input = Input::Table(source.repeatable()?);
        let customers = CustomerColumn::find(&self.model, &input)?;
        let group = customers.as_ref().map(|own| own.name.as_str());
        let mut customer_rows = FxHashMap::<u64, u32>::default();
        read_batches(&input, &Wanted { group, ..Wanted::inputs_of(&self.model) }, |rows| {
            self.counts.add_rows(&rows.values, &score(&self.model, &rows.values)?, None);
            for &customer in rows.customers.iter().filter(|&&key| key != NO_CUSTOMER) {
                *customer_rows.entry(customer).or_default() += 1;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if customers.is_some_and(|own| customer_rows.len() >= own.least_values) {
            for (customer, rows) in customer_rows {
                *self.customer_rows.entry(customer).or_default() += rows;
            }
        }
        Ok(())
    }

    /// What has moved.
    ///
    /// # Errors
    /// If no row was counted.
    pub fn finish(mut self) -> Result<Drift> {
        self.counts.allow_for_customers(self.customer_rows.into_values());
        self.counts.finish()
    }
}
