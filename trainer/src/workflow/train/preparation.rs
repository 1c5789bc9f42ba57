//! From a table to rows that a learner can fit, with every step fitted on the training rows alone.

use super::{Run, Special, special};
use crate::checks::monotone;
use crate::error::{Error, Remedy, Result, listed, quoted};
use crate::features::imputation::choose_imputation;
use crate::features::lifting::Lifting;
use crate::features::likely_codes::likely_codes;
use crate::features::screening::redundant_fields;
use crate::learners::{Estimator, boxed};
use crate::samples::corpus::Corpus;
use crate::samples::schema::choose_fields;
use crate::samples::table::{Documents, LeftOut, Table, find_name, label_key, tidy};
use crate::samples::{EarlierModel, Field, MIN_CUSTOMERS, Sample, TextField, TrainingSet};
use crate::selection::Learner;
use crate::selection::balance::{Balance, Balanced};
use crate::selection::codes::WithCodes;
use scorelet_data::Text;
use scorelet_graph::Graph;
use scorelet_runtime::Model;
use serde::Serialize;
use std::sync::Arc;

/// The optional steps before fitting. By default there are none.
#[derive(Clone, Debug, Default)]
pub struct Preparation {
    /// Whether to keep only the first of rows that are equal in every input and the label.
    pub drop_duplicates: bool,
    /// Whether to fill missing values with the mean, the median or the mode, in place of learning from them.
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

impl Preparation {
    /// The learner's estimator, with the steps that are fitted inside each of its folds.
    pub(super) fn estimator(&self, learner: &Learner) -> Result<Box<dyn Estimator>> {
        let inner = if self.min_max && learner.has_setting("numbers") && !learner.has_set("numbers")
        {
            learner.clone().with("numbers", "minmax")?.estimator()?
        } else {
            learner.estimator()?
        };
        Ok(boxed(WithCodes(match self.balance {
            Some(balance) => boxed(Balanced { inner, balance }),
            None => inner,
        })))
    }
}

/// A column that screening dropped.
#[derive(Clone, Debug, Serialize)]
pub struct Screened {
    /// Its name.
    pub column: String,
    /// Why.
    pub reason: String,
}

/// The text field of a table of documents.
pub(super) struct TextInput {
    name: String,
    documents: Arc<[Text]>,
    pub earlier: Option<EarlierModel>,
    /// That model's fingerprint in hexadecimal.
    pub earlier_fingerprint: Option<String>,
}

impl TextInput {
    pub fn new(documents: &Documents, from: Option<&Model>) -> Result<Self> {
        let earlier =
            from.map(|model| earlier_model(model, &documents.table.labels.classes)).transpose()?;
        Ok(Self {
            name: documents.column().into(),
            documents: documents.texts.clone(),
            earlier,
            earlier_fingerprint: from.map(|model| hex::encode(model.fingerprint())),
        })
    }

    fn to_field(&self, training: &Sample) -> TextField {
        // Even one new document adds to the count of a term that an earlier model has.
        let least_documents = if self.earlier.is_some() { 1 } else { MIN_CUSTOMERS };
        TextField {
            name: self.name.clone(),
            corpus: Corpus::new(&self.documents, training, least_documents),
            documents: self.documents.clone(),
            earlier: self.earlier.clone(),
        }
    }
}

fn earlier_model(model: &Model, classes: &[String]) -> Result<EarlierModel> {
    let graph = Graph::of_model(model);
    let (_, bag) = graph
        .text_field()
        .ok_or_else(|| Error::model("only a model of documents can learn more"))?;
    let place = |label: &String| {
        let place = classes.iter().position(|class| label_key(class) == label_key(label));
        place.ok_or_else(|| {
            Error::options(format!(
                "the documents were not read for this model, which has the class {}",
                quoted(label)
            ))
        })
    };
    Ok(EarlierModel {
        bag: bag.clone(),
        classes: graph.classes.iter().map(place).collect::<Result<_>>()?,
    })
}

/// The whole table, in the fields that some training rows chose.
pub(super) struct Prepared {
    pub set: TrainingSet,
    training: Vec<u32>,
    lifting: Option<Lifting>,
    pub left_out: Vec<LeftOut>,
    pub screened: Vec<Screened>,
}

impl Prepared {
    pub fn new(run: &Run, training: Vec<u32>) -> Result<Self> {
        if let Some(text) = run.text {
            let mut set = TrainingSet::of_targets(run.table);
            set.text = Some(text.to_field(&Sample::new(&set, training.clone())));
            // An earlier model's logits were not learned under these documents' weights.
            let lifting = Lifting::new(&Sample::new(&set, training.clone()))
                .filter(|_| text.earlier.is_none());
            return Ok(Self {
                set,
                training,
                lifting,
                left_out: run.table.left_out.clone(),
                screened: Vec::new(),
            });
        }
        let (set, left_out) = choose_fields(run.table, &training)?;
        let mut prepared = Self { set, training, lifting: None, left_out, screened: Vec::new() };
        let steps = &run.options.preparation;
        prepared.constrain(run)?;
        prepared.set_codes_aside(run)?;
        for (name, order) in &steps.orders {
            if let Some(field) = prepared.field_of_column(run.table, name, "an order")? {
                field.ranks = Some(ranks(field, order)?);
            }
        }
        if steps.fill_gaps {
            prepared.impute();
        }
        prepared.screen(steps)?;
        prepared.lifting = Lifting::new(&prepared.sample());
        Ok(prepared)
    }

    pub fn sample(&self) -> Sample<'_> {
        Sample::new(&self.set, self.training.clone())
    }

    /// The training rows, weighted as this estimator learns from them.
    pub fn sample_for(&self, estimator: &dyn Estimator) -> Sample<'_> {
        match self.lifting_for(estimator) {
            Some(lifting) => self.sample().with_weights(Some(&lifting.weights)),
            None => self.sample(),
        }
    }

    /// What to add to this estimator's logits for them to hold under the user's weights.
    pub fn shift_for(&self, estimator: &dyn Estimator) -> Option<&[f32]> {
        self.lifting_for(estimator)?.shift.as_deref()
    }

    fn lifting_for(&self, estimator: &dyn Estimator) -> Option<&Lifting> {
        self.lifting.as_ref().filter(|_| !estimator.needs_exact_weights())
    }

    /// The field of the input column that `asker` names, unless training left that column out.
    fn field_of_column(
        &mut self,
        table: &Table,
        name: &str,
        asker: &str,
    ) -> Result<Option<&mut Field>> {
        let names: Vec<String> = table.columns.iter().map(|column| column.name.clone()).collect();
        let Some(place) = find_name(&names, name) else {
            let message = format!(
                "{asker} names {}, which is not among the inputs from {}",
                quoted(name),
                table.name
            );
            return Err(Error::options(message).suggest(name, &names));
        };
        Ok(self.set.fields.iter_mut().find(|field| field.name == names[place]))
    }

    fn constrain(&mut self, run: &Run) -> Result<()> {
        for (name, direction) in &run.options.monotone {
            let field = self.field_of_column(run.table, name, "a monotone constraint")?;
            let positive = run
                .roles
                .positive
                .ok_or_else(|| Error::options("a monotone field needs a target of two classes"))?;
            if let Some(field) = field {
                monotone::constrain(field, *direction, positive)?;
            }
        }
        Ok(())
    }

    fn set_codes_aside(&mut self, run: &Run) -> Result<()> {
        special::check_distinct(&run.options.special)?;
        for Special { column, codes } in &run.options.special {
            let fields = match column {
                Some(name) => {
                    Vec::from_iter(self.field_of_column(run.table, name, "a special code")?)
                }
                None => self.set.fields.iter_mut().collect(),
            };
            for field in fields {
                special::declare(field, codes, column.is_some())?;
            }
        }
        let seen = special::as_seen(&self.sample());
        self.set.fields.iter_mut().zip(seen).for_each(|(field, codes)| field.special_codes = codes);
        let likely = likely_codes(&self.sample());
        self.set
            .fields
            .iter_mut()
            .zip(likely)
            .for_each(|(field, codes)| field.likely_codes = codes);
        Ok(())
    }

    fn impute(&mut self) {
        for index in 0..self.set.fields.len() {
            if let Some(imputation) = choose_imputation(&self.sample(), index) {
                self.set.fields[index].imputation = Some(imputation);
                self.set.fields[index].learns_missing = false;
            }
        }
    }

    fn screen(&mut self, steps: &Preparation) -> Result<()> {
        let mut is_kept = vec![true; self.set.fields.len()];
        for redundant in redundant_fields(&self.sample(), steps.max_correlation, steps.max_vif)? {
            is_kept[redundant.field] = false;
            let column = self.set.fields[redundant.field].name.clone();
            self.screened.push(Screened { column, reason: redundant.reason });
        }
        if !self.screened.is_empty() {
            keep_columns(&mut self.set.values, &is_kept);
            keep_columns(&mut self.set.fields, &is_kept);
        }
        Ok(())
    }
}

/// Drops columns from values that lie row by row.
fn keep_columns<T>(values: &mut Vec<T>, is_kept: &[bool]) {
    let mut columns = is_kept.iter().cycle();
    values.retain(|_| columns.next() == Some(&true));
}

/// Each of a field's categories' place in `order`, from 0 to 1.
fn ranks(field: &Field, order: &[String]) -> Result<Vec<f32>> {
    let name = quoted(&field.name);
    let Some(categories) = &field.categories else {
        let error = Error::options(format!("an order is for categories, and {name} holds numbers"));
        return Err(error.with_remedy(Remedy::ReadAsCategory { column: field.name.clone() }));
    };
    let rank = |category: &String| {
        let place =
            order.iter().position(|listed| tidy(listed).to_lowercase() == category.to_lowercase());
        place.map(|place| place as f32 / (order.len().max(2) - 1) as f32).ok_or_else(|| {
            let error =
                Error::options(format!("the order for {name} leaves out {}", quoted(category)));
            error.help(format!(
                "its categories are {}",
                listed(categories.names.iter().map(String::as_str))
            ))
        })
    };
    categories.names.iter().map(rank).collect()
}
