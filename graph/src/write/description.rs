//! Writes all that is not learned: names, the profile, the policy and the self-test.

use super::Writer;
use crate::{Field, Graph, Histogram, Profile};
use scorelet_formats::{self as formats, CategoryField};

/// The fields that take a place in a row. The file keeps a text field in its term bag.
fn row_fields(graph: &Graph) -> impl Iterator<Item = &Field> {
    graph.fields.iter().filter(|field| field.term_bag().is_none())
}

impl Writer {
    pub(super) fn fields(&mut self, graph: &Graph) {
        let mut records = Vec::new();
        let mut category_fields = Vec::new();
        for (index, field) in row_fields(graph).enumerate() {
            let mut lists = None;
            if let Some(categories) = field.categories() {
                let count = categories.names.len() as u16;
                category_fields.push(CategoryField { field: index as u16, count });
                let aliases = categories
                    .aliases
                    .iter()
                    .map(|alias| formats::Alias { spelling: &alias.spelling, index: alias.index });
                let names = self.list(&categories.names);
                lists = Some(formats::Categories { names, aliases: self.list(aliases) });
            }
            records.push(formats::Field {
                name: &field.name,
                expects_gaps: field.expects_missing,
                categories: lists,
            });
        }
        self.directory.fields = self.list(records);
        self.directory.category_fields = self.array(&category_fields);
    }

    /// Writes everything but the stages and the self-test.
    pub(super) fn description(&mut self, graph: &Graph) {
        self.fields(graph);
        self.directory.classes = self.list(&graph.classes);
        self.directory.about = self.list([formats::About {
            target: &graph.about.target,
            learner: &graph.about.learner,
            positive: graph.about.positive,
        }]);
        let mut importance = graph.importance.clone();
        importance.resize(row_fields(graph).count(), 0);
        self.directory.importance = self.array(&importance);
        self.directory.policy = self.array(graph.policy.as_slice());
        if let Some(origin) = &graph.origin {
            self.directory.origin =
                self.list([&origin.version, &origin.data_hash, &origin.options]);
        }
        if let Some(profile) = &graph.profile {
            self.profile(profile);
        }
    }

    fn profile(&mut self, profile: &Profile) {
        let usual: Vec<_> = profile.fields.iter().map(|field| field.usual).collect();
        let of_fields = profile.fields.iter().map(|field| &field.histogram);
        let mut edge_counts = Vec::new();
        let mut all_edges = Vec::new();
        let mut all_shares = Vec::new();
        for Histogram { edges, shares } in of_fields.chain([&profile.score]) {
            edge_counts.push(edges.len() as u8);
            all_edges.extend_from_slice(edges);
            all_shares.extend_from_slice(shares);
        }
        self.directory.profile = formats::decisions::Profile {
            usual: self.array(&usual),
            orders: profile.reason_orders,
            edge_counts: self.array(&edge_counts),
            edges: self.array(&all_edges),
            shares: self.array(&all_shares),
        };
    }

    /// Writes each of the self-test's rows, followed by its probabilities.
    pub(super) fn self_test(&mut self, graph: &Graph, probabilities: &[Vec<f32>]) {
        let mut cases = Vec::new();
        for (row, probabilities) in graph.self_test_rows().iter().zip(probabilities) {
            cases.extend_from_slice(row);
            cases.extend_from_slice(probabilities);
        }
        self.directory.self_test = self.array(&cases);
    }
}
