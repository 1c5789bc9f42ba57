//! The logistic regression that a report sets a model beside, where there are no training rows.

use crate::draft::Draft;
use crate::learners::{Job, Learner};
use crate::metrics::Metrics;
use crate::sample::{Data, Sample};
use crate::schema::{Categories, Field};
use crate::validation::{checked_labels, try_all};
use scorelet_runtime::Model;

/// Its results by five-fold cross-validation on these rows of `model`, unless it cannot be fitted.
pub(crate) fn cross_validated(model: &Model, values: Vec<f32>, labels: &[u16]) -> Option<Metrics> {
    let field = |field: scorelet_runtime::Field| {
        let names = (0..).map_while(|index| field.category(index)).map(str::to_owned).collect();
        let categories = field.category_count().map(|_| Categories { names, aliases: Vec::new() });
        Field { expects_gaps: field.expects_gaps(), categories, ..Field::default() }
    };
    let data = Data {
        fields: model.fields().map(field).collect(),
        values,
        ..Data::of_labels(labels.to_vec(), model.class_count())
    };
    let (folds, blank) = (Sample::all(&data).first_folds(5, 5, 0), Draft::of_fields(&data.fields));
    let job = Job::new(&blank, usize::MAX, 0);
    let trial =
        try_all(&[(&*Learner::named("logistic").ok()?.method(), usize::MAX)], &folds, &job, "")
            .ok()?
            .pop()??;
    let (names, positive): (Vec<&str>, _) =
        (model.classes().collect(), model.about().positive.map(|class| class as usize));
    (!folds.is_empty()).then(|| {
        Metrics::new(&trial.probabilities, &checked_labels(&folds), &names, [positive; 2], &[])
    })
}
