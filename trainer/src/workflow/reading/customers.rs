//! Finds the column that says whose each row is, in a table that a model is applied to.

use super::Input;
use crate::error::Result;
use crate::samples::table::least_customers;
use scorelet_data::Reader;
use scorelet_runtime::Model;

/// A column that is named like a customer, and that the model does not use.
pub(crate) struct CustomerColumn {
    pub name: String,
    /// With fewer different values than this, it holds kinds of customer and not customers.
    pub least_values: usize,
}

impl CustomerColumn {
    /// The first such column. This reads the table's start, so a pipe must have been made repeatable.
    pub fn find(model: &Model, input: &Input) -> Result<Option<Self>> {
        let Some(source) = input.source() else { return Ok(None) };
        let reader = Reader::open(source)?;
        let is_used = |name: &str| {
            model.fields().any(|field| field.name() == name) || model.about().target == name
        };
        let of_name = |name: &String| {
            let least_values = least_customers(name)?;
            (!is_used(name) && reader.column(name).is_ok())
                .then(|| Self { name: name.clone(), least_values })
        };
        Ok(reader.header().iter().find_map(of_name))
    }
}
