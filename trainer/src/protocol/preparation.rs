//! From a table to rows that a learner can fit, with every step fitted on the training rows alone.

use super::resampling::{Balance, Balanced, weighted};
use super::screening::screen;
use crate::decisions::monotone::{self, Direction};
use crate::error::{Error, Result, listed, quoted};
use crate::learners::{Learner, Method};
use crate::options::Options;
use crate::sample::{Data, Sample};
use crate::samples::table::{LeftOut, Table, find_name, tidy};
use crate::schema;
use serde::Serialize;

/// The optional steps before fitting. By default there are none.
#[derive(Clone, Debug, Default)]
pub struct Preparation {
    /// Whether to keep only the first of rows that are equal in every input and the label.
    pub drop_duplicates: bool,
    /// Whether to fill gaps with the mean, the median or the mode, in place of learning from them.
    pub fill_gaps: bool,
    /// Whether learners that encode numbers scale them to [0, 1], unless set otherwise.
    pub min_max: bool,
    /// Category columns that are numbered in this order, in place of one-hot.
    pub orders: Vec<(String, Vec<String>)>,
    /// Drops the later of two number columns whose correlation is above this.
    pub max_correlation: Option<f64>,
    /// Drops number columns, the worst first, while a variance inflation factor is above this.
    pub max_vif: Option<f64>,
    /// How to even out the classes.
    pub balance: Option<Balance>,
}

/// A column that screening dropped.
#[derive(Clone, Debug, Serialize)]
pub struct Screened {
    /// Its name.
    pub column: String,
    /// Why.
    pub reason: String,
}

pub(crate) struct Prepared {
    /// The whole table, in the fields that the training rows chose.
    pub data: Data,
    training: Vec<u32>,
    pub left_out: Vec<LeftOut>,
    pub screened: Vec<Screened>,
}

/// The name of the input column that an option means.
fn column(table: &Table, name: &str, option: &str) -> Result<String> {
    let names: Vec<String> = table.columns.iter().map(|column| column.name.clone()).collect();
    find_name(&names, name).map(|place| names[place].clone()).ok_or_else(|| {
        Error::data(format!(
            "{option} names {}, which is not among the inputs from {}",
            quoted(name),
            table.name
        ))
        .suggest(name, &names)
    })
}

impl Prepared {
    pub fn new(
        table: &Table,
        training: &[u32],
        options: &Options,
        positive: Option<u32>,
    ) -> Result<Self> {
        let (steps, (mut data, left_out)) = (&options.preparation, schema::rows(table, training)?);
        let named = |(name, direction): &(String, Direction)| {
            Ok((column(table, name, "--monotone")?, *direction))
        };
        monotone::mark(
            &mut data,
            &options.monotone.iter().map(named).collect::<Result<Vec<_>>>()?,
            positive,
        )?;
        for (name, order) in &steps.orders {
            let name = column(table, name, "--order")?;
            data.fields
                .iter_mut()
                .filter(|field| field.name == name)
                .try_for_each(|field| number_in_order(field, order))?;
        }
        if steps.fill_gaps {
            fill_gaps(&mut data, training);
        }
        let screened = screen(&mut data, training, steps.max_correlation, steps.max_vif)?;
        let training = match &table.weights {
            Some(weights) => weighted(training, weights, options.seed),
            None => training.to_vec(),
        };
        Ok(Self { data, training, left_out, screened })
    }

    pub fn sample(&self) -> Sample<'_> {
        Sample { data: &self.data, rows: self.training.clone() }
    }
}

fn number_in_order(field: &mut schema::Field, order: &[String]) -> Result<()> {
    let name = quoted(&field.name);
    let Some(categories) = &field.categories else {
        return Err(Error::data(format!("--order is for categories, and {name} holds numbers"))
            .help(format!("pass --type {} too", quoted(&format!("{}=category", field.name)))));
    };
    let rank = |category: &String| {
        let place =
            order.iter().position(|listed| tidy(listed).to_lowercase() == category.to_lowercase());
        let missing = || {
            Error::data(format!("--order for {name} leaves out {}", quoted(category))).help(
                format!(
                    "its categories are {}",
                    listed(categories.names.iter().map(String::as_str))
                ),
            )
        };
        place.map(|place| place as f32 / (order.len().max(2) - 1) as f32).ok_or_else(missing)
    };
    field.ranks = Some(categories.names.iter().map(rank).collect::<Result<_>>()?);
    Ok(())
}

/// A number is filled with its mean if its skewness is within ±0.5, and anything else with its typical value.
fn fill_gaps(data: &mut Data, training: &[u32]) {
    let width = data.fields.len();
    for (index, field) in data.fields.iter_mut().enumerate() {
        let values = training
            .iter()
            .map(|&row| f64::from(data.values[row as usize * width + index]))
            .filter(|value| value.is_finite());
        if values.clone().count() == training.len() {
            continue;
        }
        field.expects_gaps = false;
        let moment = |centre: f64, power| {
            values.clone().map(|value| (value - centre).powi(power)).sum::<f64>()
                / values.clone().count() as f64
        };
        let mean = moment(0.0, 1);
        let is_symmetric = moment(mean, 3).abs() <= 0.5 * moment(mean, 2).powf(1.5)
            && values.clone().count() >= schema::MIN_ROWS;
        field.fill = if field.categories.is_none() && is_symmetric {
            schema::Fill::Mean(mean as f32)
        } else {
            schema::Fill::Typical
        };
    }
}

impl Preparation {
    /// The learner's method with the steps that are fitted inside each of its folds.
    pub(crate) fn method(&self, learner: &Learner) -> Box<dyn Method> {
        let scaled = (self.min_max && !learner.has_set("numbers"))
            .then(|| learner.clone().with("numbers", "minmax").ok());
        let inner = scaled.flatten().as_ref().unwrap_or(learner).method();
        match self.balance {
            Some(balance) => Box::new(Balanced { inner, balance }),
            None => inner,
        }
    }
}
