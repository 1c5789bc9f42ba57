//! Writes all that is not learned: names, the profile, the policy and the self-test.

use super::Writer;
use crate::{Field, Graph, Histogram, Profile};
use scorelet_formats::{self as formats, CategoryField, FieldValues};

/// The fields that take a place in a row. The file keeps a text field in its term bag.
fn row_fields(graph: &Graph) -> impl Iterator<Item = &Field> {
    graph.fields.iter().filter(|field| field.term_bag().is_none())
}

fn flags(field: &Field) -> u8 {
    let missing_like_numbers = field.categories().is_some_and(|own| own.missing_like_numbers);
    (u8::from(field.expects_missing) * formats::Field::EXPECTS_MISSING)
        | (u8::from(field.has_truth_values) * formats::Field::TRUTH_VALUES)
        | (u8::from(field.refuses_percentages) * formats::Field::REFUSES_PERCENTAGES)
        | (u8::from(missing_like_numbers) * formats::Field::MISSING_LIKE_NUMBERS)
}

impl Writer {
    pub(super) fn fields(&mut self, graph: &Graph) {
        let mut records = Vec::new();
        let mut category_fields = Vec::new();
        for (index, field) in row_fields(graph).enumerate() {
            let mut values = FieldValues::Numbers;
            if let Some(categories) = field.categories() {
                let count = categories.names.len() as u16;
                category_fields.push(CategoryField { field: index as u16, count });
                let aliases = categories
                    .aliases
                    .iter()
                    .map(|alias| formats::Alias { spelling: &alias.spelling, index: alias.index });
                let names = self.list(&categories.names);
                let aliases = self.list(aliases);
                values = FieldValues::Categories(formats::Categories { names, aliases });
            } else if !field.special_codes.is_empty() {
                values = FieldValues::NumbersWithCodes(self.array(&field.special_codes));
            }
            records.push(formats::Field { name: &field.name, flags: flags(field), values });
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
            orders: profile.reason_orders.try_into().unwrap_or(u16::MAX),
            customers: profile.customers.try_into().unwrap_or(u16::MAX),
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
