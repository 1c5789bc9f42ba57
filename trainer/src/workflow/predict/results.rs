//! The columns that `predict` writes.

use super::scores::{Outcome, Scores};
use crate::error::Result;
use scorelet_data::{Column, Frame, Values};
use scorelet_runtime::{Decision, Model, Notes, most_likely, points, reasons};
use std::sync::Arc;

const DECISIONS: [Decision; 3] = [Decision::Approve, Decision::Refer, Decision::Decline];

/// Lays out a model's results.
pub(super) struct ResultColumns<'a> {
    model: &'a Model<'a>,
    reasons: usize,
    /// The names of the columns that follow the kept ones.
    names: Vec<Arc<str>>,
    classes: Arc<[String]>,
    fields: Arc<[String]>,
    /// The names of the decisions, if the model has cut-offs.
    decisions: Option<Arc<[String]>>,
}

/// One row that has a prediction.
struct Scored<'a> {
    index: usize,
    probabilities: &'a [f32],
    notes: Notes,
}

impl<'a> ResultColumns<'a> {
    pub fn new(model: &'a Model<'a>, reasons: usize) -> Self {
        let has_cutoffs = model.policy().is_some_and(|policy| !policy.refer_from.is_nan());
        let mut names = vec!["prediction".to_owned()];
        names.extend(model.classes().map(|label| format!("p_{label}")));
        names.extend(model.policy().map(|_| "points".into()));
        names.extend(has_cutoffs.then(|| "decision".into()));
        for rank in 1..=reasons {
            names.extend([format!("reason_{rank}"), format!("reason_{rank}_cost")]);
        }
        names.push("notes".into());
        Self {
            model,
            reasons,
            names: names.into_iter().map(Arc::from).collect(),
            classes: model.classes().map(String::from).collect(),
            fields: model.fields().map(|field| field.name().into()).collect(),
            decisions: has_cutoffs.then(|| DECISIONS.map(|decision| decision.name().into()).into()),
        }
    }

    /// How many columns follow the kept ones.
    pub fn count(&self) -> usize {
        self.names.len()
    }

    /// The `kept` columns, then the results.
    pub fn frame(&self, mut kept: Vec<Column>, scores: Scores) -> Result<Frame> {
        for index in (0..kept.len()).rev() {
            // An input column named like a result, or like a later one, must not hide it.
            let is_taken = |name: &Arc<str>| {
                self.names.contains(name)
                    || kept[index + 1..].iter().any(|later| later.name == *name)
            };
            let mut name = kept[index].name.clone();
            while is_taken(&name) {
                name = format!("input_{name}").into();
            }
            kept[index].name = name;
        }
        let mut values = self.predictions(&scores);
        values.extend(self.reason_columns(&scores)?);
        values.push(Values::Text(scores.notes));
        let results = self.names.iter().zip(values);
        kept.extend(results.map(|(name, values)| Column::new(name.clone(), values)));
        Ok(Frame::new(kept))
    }

    /// Each row, or `None` where it has no prediction.
    fn rows<'s>(&self, scores: &'s Scores) -> impl Iterator<Item = Option<Scored<'s>>> + use<'s> {
        let rows = scores.probabilities.chunks_exact(self.classes.len()).zip(&scores.outcomes);
        rows.enumerate().map(|(index, (probabilities, &outcome))| {
            let Outcome::Scored(notes) = outcome else { return None };
            Some(Scored { index, probabilities, notes })
        })
    }

    fn numbers(&self, scores: &Scores, number: impl Fn(Scored) -> f32) -> Values {
        Values::Float32(self.rows(scores).map(|row| row.map_or(f32::NAN, &number)).collect())
    }

    /// The class, each probability, and any points and decision.
    fn predictions(&self, scores: &Scores) -> Vec<Values> {
        let classes = self.rows(scores).map(|row| Some(most_likely(row?.probabilities) as u32));
        let mut columns =
            vec![Values::Category { names: self.classes.clone(), codes: classes.collect() }];
        for class in 0..self.classes.len() {
            columns.push(self.numbers(scores, |row| row.probabilities[class]));
        }
        let Some(policy) = self.model.policy() else { return columns };
        columns.push(self.numbers(scores, |row| points(&policy, row.probabilities)));
        if let Some(names) = &self.decisions {
            let decide = |row: Scored| {
                let decision = self.model.decide(row.probabilities, row.notes)?;
                DECISIONS.iter().position(|&known| known == decision).map(|code| code as u32)
            };
            let codes = self.rows(scores).map(|row| decide(row?)).collect();
            columns.push(Values::Category { names: names.clone(), codes });
        }
        columns
    }

    /// A column of fields and one of their costs for each rank.
    fn reason_columns(&self, scores: &Scores) -> Result<Vec<Values>> {
        if self.reasons == 0 {
            return Ok(Vec::new());
        }
        let rows = scores.outcomes.len();
        let width = self.fields.len();
        let mut ranks = vec![(vec![None; rows], vec![f32::NAN; rows]); self.reasons];
        let mut workspace = vec![0; self.model.batch_workspace_bytes()];
        let mut costs = vec![0.0; width];
        for row in self.rows(scores).flatten() {
            let values = &scores.values[row.index * width..][..width];
            self.model.explain(values, row.probabilities, &mut workspace, &mut costs)?;
            for ((fields, field_costs), field) in ranks.iter_mut().zip(reasons(&costs)) {
                fields[row.index] = Some(field as u32);
                field_costs[row.index] = costs[field];
            }
        }
        let columns = |(codes, costs)| {
            [Values::Category { names: self.fields.clone(), codes }, Values::Float32(costs)]
        };
        Ok(ranks.into_iter().flat_map(columns).collect())
    }
}
