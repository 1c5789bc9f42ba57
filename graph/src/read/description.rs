//! Reads all that is not learned: names, the profile, the policy and the self-test.

use super::{Reader, Result, checked};
use crate::{
    About, Alias, Categories, Field, FieldKind, FieldProfile, Graph, Histogram, Origin, Profile,
};
use scorelet_formats::{self as formats, Directory, FieldValues, List};
use scorelet_runtime::Model;

impl Reader<'_> {
    /// A graph with everything but its stages and its text field.
    pub(super) fn description(&mut self, model: &Model, directory: &Directory) -> Result<Graph> {
        let about = model.about();
        let origin = model.origin().map(|[version, data_hash, options]| Origin {
            version: version.into(),
            data_hash: data_hash.into(),
            options: options.into(),
        });
        Ok(Graph {
            version: model.version(),
            about: About {
                target: about.target.into(),
                learner: about.learner.into(),
                positive: about.positive,
            },
            fields: self.fields(directory.fields)?,
            classes: self.strings(directory.classes)?,
            stages: Vec::new(),
            importance: self.array(directory.importance)?,
            self_test: self.self_test_rows(model, directory)?,
            origin,
            policy: model.policy(),
            profile: self.profile(&directory.profile)?,
        })
    }

    fn fields(&mut self, records: List) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        for index in 0..records.len() {
            let record: formats::Field = checked(records.get(self.file, index))?;
            let has = |flag: u8| record.flags & flag != 0;
            let mut field = Field {
                name: self.string(record.name)?,
                expects_missing: has(formats::Field::EXPECTS_MISSING),
                has_truth_values: has(formats::Field::TRUTH_VALUES),
                refuses_percentages: has(formats::Field::REFUSES_PERCENTAGES),
                ..Field::default()
            };
            match record.values {
                FieldValues::Numbers => {}
                FieldValues::NumbersWithCodes(codes) => field.special_codes = self.array(codes)?,
                FieldValues::Categories(lists) => {
                    field.kind = FieldKind::Category(Categories {
                        names: self.strings(lists.names)?,
                        aliases: self.aliases(lists.aliases)?,
                        missing_like_numbers: has(formats::Field::MISSING_LIKE_NUMBERS),
                    });
                }
            }
            fields.push(field);
        }
        Ok(fields)
    }

    fn aliases(&mut self, records: List) -> Result<Vec<Alias>> {
        let mut aliases = Vec::new();
        for index in 0..records.len() {
            let alias: formats::Alias = checked(records.get(self.file, index))?;
            aliases.push(Alias { spelling: self.string(alias.spelling)?, index: alias.index });
        }
        Ok(aliases)
    }

    /// The rows without their probabilities, which the writer works out again.
    fn self_test_rows(&mut self, model: &Model, directory: &Directory) -> Result<Vec<Vec<f32>>> {
        if model.is_text() {
            return Ok(Vec::new());
        }
        let values = self.array(directory.self_test)?;
        let cases = values.chunks_exact(model.field_count() + model.class_count());
        Ok(cases.map(|case| case[..model.field_count()].to_vec()).collect())
    }

    fn profile(&mut self, record: &formats::decisions::Profile) -> Result<Option<Profile>> {
        if record.orders == 0 {
            return Ok(None);
        }
        let mut edges = self.array(record.edges)?.into_iter();
        let mut shares = self.array(record.shares)?.into_iter();
        let mut histograms = Vec::new();
        for edge_count in self.array(record.edge_counts)?.into_iter().map(usize::from) {
            histograms.push(Histogram {
                edges: edges.by_ref().take(edge_count).collect(),
                shares: shares.by_ref().take(edge_count + 2).collect(),
            });
        }
        let score = checked(histograms.pop())?;
        let of_fields = self.array(record.usual)?.into_iter().zip(histograms);
        let fields = of_fields.map(|(usual, histogram)| FieldProfile { usual, histogram });
        Ok(Some(Profile {
            reason_orders: record.orders.into(),
            customers: record.customers.into(),
            fields: fields.collect(),
            score,
        }))
    }
}
