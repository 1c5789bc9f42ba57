//! The estimators that `auto` compares.

use crate::engines::trees::Shape;
use crate::error::{Result, counted};
use crate::features::encoding::{Encoding, Numbers};
use crate::learners::boost::Boost;
use crate::learners::forest::RandomForest;
use crate::learners::logistic::Logistic;
use crate::learners::mlp::Mlp;
use crate::learners::text::{LinearSvm, SparseNetwork, Terms};
use crate::learners::validation::Trial;
use crate::learners::{Estimator, Job, boxed};
use crate::samples::{Folds, Sample};

/// Past this many inputs, linear models and networks take far longer than trees, and seldom win.
const MOST_INPUTS: usize = 2_000;
/// This many rows show how many inputs the fields make.
const ENCODED_ROWS: usize = 10_000;
/// A forest's trees are kept small enough for about this many to fit.
const FOREST_TREES: usize = 20;
/// About what a boosted tree takes for each leaf.
const BYTES_PER_LEAF: usize = 5;
/// Boosting's rate is raised until all the rounds that fit add up to this many whole steps.
const LEAST_STEPS: f32 = 20.0;

pub(super) struct Entrant {
    pub name: String,
    pub estimator: Box<dyn Estimator>,
    /// The bytes that it may take.
    pub room: usize,
    /// Its results on the comparison's folds, if choosing its settings gave them.
    pub trial: Option<Trial>,
}

pub(super) fn for_table(sample: &Sample, room: usize) -> Vec<Entrant> {
    let entrant =
        |name: &str, estimator, room| Entrant { name: name.into(), estimator, room, trial: None };
    let outputs = sample.objective().outputs();
    let mut entrants = Vec::new();
    let inputs = Encoding::fit(&sample.thinned(ENCODED_ROWS), Numbers::Piecewise).width();
    if inputs <= MOST_INPUTS {
        entrants.push(entrant("logistic", boxed(Logistic::default()), room));
        entrants.push(entrant("piecewise logistic", boxed(Logistic::on(Numbers::Piecewise)), room));
        entrants.extend(
            Mlp::within(inputs, outputs, room / 2).map(|mlp| entrant("mlp", boxed(mlp), room)),
        );
    }
    for leaves in [4, 16] {
        let rounds = (room / (BYTES_PER_LEAF * leaves * outputs)).max(1);
        let boost = Boost::default().within(leaves, room, (LEAST_STEPS / rounds as f32).min(0.5));
        entrants.push(entrant(&format!("boost, {leaves} leaves"), boxed(boost), room));
    }
    // A forest fills whatever room it gets, so it gets less, which leaves some for a blend.
    let forest_room = room / 3 * 2;
    let forest = RandomForest {
        shape: Shape::default().for_trees(FOREST_TREES, forest_room),
        ..Default::default()
    };
    // Extra trees that try few fields are the least like the other entrants, and so blend best.
    let few_fields = Some(0.4 / (sample.fields().len() as f32).sqrt());
    let extra_trees = RandomForest { extra: true, features: few_fields, ..forest };
    entrants.push(entrant("random forest", boxed(forest), forest_room));
    entrants.push(entrant("extra trees", boxed(extra_trees), forest_room));

    if sample.fields().iter().any(|field| field.monotone_sign != 0.0) {
        entrants.retain(|entrant| entrant.estimator.is_monotone());
    }
    entrants
}

/// The SVM comes first. All share one stop list, which is chosen on `folds`.
pub(super) fn for_documents(terms: Terms, folds: &Folds, job: &Job) -> Result<Vec<Entrant>> {
    let (terms, svm_trial) = terms.settle(LinearSvm::default(), folds, job)?;
    let stop_words = counted(terms.stop_words(), "stop word");
    let entrant = |name: &str, estimator, trial| Entrant {
        name: format!("{name}, {stop_words}"),
        estimator,
        room: job.room,
        trial,
    };
    Ok(vec![
        entrant("svm", terms.with(LinearSvm::default()), svm_trial),
        entrant("logistic", terms.with(SparseNetwork::logistic()), None),
        entrant("mlp", terms.with(SparseNetwork::mlp()), None),
    ])
}
