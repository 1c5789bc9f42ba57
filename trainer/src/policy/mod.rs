//! What a model keeps of some rows: its fields' importance, its self-test and its profile.

use crate::decisions::profile::{
    BINS, ENOUGH_ROWS, ORDERS, SCORE_EDGES, field_profiles, score_bins,
};
use crate::distribution::Distribution;
use crate::error::Result;
use crate::finish::{SCORED_ROWS, importance, self_test};
use crate::sample::{Data, Sample};
use crate::schema;
use scorelet_graph::{Field, Graph, Histogram, Profile};

fn data(fields: &[Field], rows: Vec<f32>, classes: usize) -> Data {
    let field = |field: &Field| schema::Field {
        categories: (field.categories()).map(|categories| schema::Categories {
            names: categories.names.clone(),
            aliases: Vec::new(),
        }),
        ..schema::Field::default()
    };
    Data {
        fields: fields.iter().map(field).collect(),
        classes,
        ..Data::unnamed(rows, fields.len())
    }
}

/// About the median of each number field, and the mode of each category field.
pub(crate) fn typical_values(fields: &[Field], rows: &[f32]) -> Vec<f32> {
    let data = data(fields, rows.to_vec(), 0);
    Distribution::of_fields(&Sample::all(&data)).iter().map(Distribution::typical).collect()
}

/// Fills in the importance, the self-test and, if asked, the profile of a graph that ends in its softmax.
pub(crate) fn summarize_rows(graph: &mut Graph, rows: Vec<f32>, with_profile: bool) -> Result<()> {
    let data = data(&graph.fields, rows, graph.classes.len());
    let sample = Sample::all(&data);
    let prefix = graph.prefix();
    let pipeline = prefix.open()?;
    let few = sample.thinned(((1 << 24) / data.fields.len().pow(2)).clamp(8, 512));
    graph.importance = importance(&pipeline, &few);
    let cases = self_test(&pipeline, &few);
    let width = data.fields.len();
    graph.self_test =
        cases.chunks(width + data.classes).map(|case| case[..width].to_vec()).collect();
    if with_profile {
        let scores =
            sample.thinned(SCORED_ROWS).through(&pipeline, data.classes, |block| block.floats);
        let edge_count = if data.classes == 2 { SCORE_EDGES } else { data.classes.min(30) };
        let positive = graph.about.positive.unwrap_or(1) as usize;
        let (edges, shares) = score_bins(&scores, data.classes, positive, edge_count);
        let fields = field_profiles(&sample.thinned(ENOUGH_ROWS), BINS[0]);
        graph.profile =
            Some(Profile { reason_orders: ORDERS, fields, score: Histogram { edges, shares } });
    }
    Ok(())
}
