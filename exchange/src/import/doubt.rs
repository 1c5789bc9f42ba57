//! What a file leaves open about a field's categories, and how the field's own values settle it.

use super::Input;
use crate::error::{Error, ErrorKind, Result, quoted};
use scorelet_runtime::spelling::shortest_numeral;

/// Why a field's categories cannot be taken as they were read.
#[derive(Clone)]
pub(super) enum Doubt {
    /// XGBoost before 3.1 keeps only each category's position in its data frame.
    Unnamed,
    /// XGBoost before 3.4 garbles names outside ASCII. There were this many.
    Garbled(usize),
    /// LightGBM does not say which field a list of pandas categories is for, and another fits too.
    MayBeAnothers {
        /// The codes that the model has for this field.
        codes: Vec<u32>,
        other_field: String,
    },
}

impl Input {
    /// Whether the input must be [settled](Self::settle) before its model becomes a graph.
    pub fn is_in_doubt(&self) -> bool {
        self.doubt.is_some()
    }

    pub(super) fn check_settled(&self) -> Result<()> {
        let Some(doubt) = &self.doubt else { return Ok(()) };
        let field = quoted(&self.name);
        let (message, help) = match doubt {
            Doubt::Unnamed => (
                format!("the file has only the positions of the categories of field {field}"),
                "XGBoost saves their names from version 3.1 on",
            ),
            Doubt::Garbled(_) => (
                format!("the category names of field {field} are garbled"),
                "XGBoost saves names outside ASCII rightly from version 3.4 on",
            ),
            Doubt::MayBeAnothers { other_field, .. } => (
                format!(
                    "it is ambiguous whether some pandas categories are those of field {field} or of {}",
                    quoted(other_field)
                ),
                "train with every category column, and no other, as an unordered pandas category",
            ),
        };
        Err(Error::new(ErrorKind::Ambiguous, message).help(help))
    }

    /// Settles the input's categories from all the different `values` that it had in training, sorted
    /// as pandas sorts them. Returns whether that assumed that pandas had them in this order.
    ///
    /// # Errors
    /// If the values do not suit the model.
    pub fn settle(&mut self, values: Vec<String>) -> Result<bool> {
        let categories = self.categories.get_or_insert_default();
        let has = |name: &str| {
            values.iter().any(|value| {
                value == name
                    || shortest_numeral(value)
                        .is_some_and(|own| shortest_numeral(name) == Some(own))
            })
        };
        let covers_positions = categories.keys().all(|&code| (code as usize) < values.len());
        let are_positions = match &self.doubt {
            Some(Doubt::Unnamed) if covers_positions => true,
            Some(Doubt::Garbled(count)) if *count == values.len() => true,
            // A model of an array has the values themselves for its codes.
            Some(Doubt::Unnamed) if categories.values().all(|code| has(code)) => false,
            Some(Doubt::MayBeAnothers { codes, .. })
                if codes.iter().all(|code| has(&categories[code])) =>
            {
                false
            }
            _ => {
                let unsettled = |error: Error| Error {
                    kind: ErrorKind::Unsupported,
                    message: format!("{}, and the table's values do not settle it", error.message),
                    ..error
                };
                return self.check_settled().map(|()| false).map_err(unsettled);
            }
        };
        if are_positions {
            *categories = (0..).zip(values).collect();
        }
        self.doubt = None;
        Ok(are_positions)
    }
}
