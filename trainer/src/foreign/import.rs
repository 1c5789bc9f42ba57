//! Tells which tool wrote a file, and writes its model as a Scorelet file.

use super::classifier::{Body, Classifier, Indices, Input};
use super::ensemble::Test;
use super::naming::Names;
use super::{lightgbm, onnx, xgboost};
use crate::distribution::Distribution;
use crate::draft::Draft;
use crate::error::{Error, Result, quoted};
use crate::finish::finish;
use crate::sample::{Data, Sample, random};
use crate::schema::Field;
use crate::workflow::reading::read_rows;
use rand::prelude::*;
use scorelet_data::Source;
use scorelet_formats::About;
use scorelet_runtime::Model;
use sha2::Digest;

/// Reading takes a few times a file's size in memory.
const MAX_BYTES: usize = 512 << 20;
/// A profile of this many rows is as good as one of more.
const PROFILED_ROWS: usize = 200_000;
const INVENTED_ROWS: usize = 128;

/// What a foreign file may leave unsaid.
#[derive(Clone)]
pub struct ImportOptions {
    /// Rows like those that the model was trained on, for names, reasons and drift.
    pub data: Option<Source>,
    /// The column that the model predicts.
    pub target: Option<String>,
    /// Columns of `data` that are neither fields nor the target.
    pub ignore: Vec<String>,
    /// The labels, in the order of the model's outputs.
    pub classes: Vec<String>,
    /// How far rounding a tree model's leaves may move a probability.
    pub tolerance: f64,
}

impl Default for ImportOptions {
    fn default() -> Self {
        Self { data: None, target: None, ignore: Vec::new(), classes: Vec::new(), tolerance: 1e-4 }
    }
}

/// An imported model.
pub struct Imported {
    /// The model file.
    pub file: Vec<u8>,
    /// For a tree model, how far rounding can move a probability on any row.
    pub error_bound: Option<f64>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// Converts LightGBM's text model, XGBoost's JSON model or an ONNX classifier from `skl2onnx`.
///
/// # Errors
/// If the file is damaged, holds something that Scorelet cannot represent, or does not fit the options.
pub fn import(foreign: &[u8], options: &ImportOptions) -> Result<Imported> {
    let mut classifier = read(foreign)?;
    let data = options.data.as_ref().map(Source::repeatable).transpose()?;
    let Names { target, classes } = Names::settle(&mut classifier, data.as_ref(), options)?;
    let (fields, indices) = fields(&classifier.inputs)?;
    let positive = (classes.len() == 2).then_some(1);
    let about = About { target: &target, learner: classifier.library, positive };
    let mut draft = Draft::of_model(&fields, &classes, about);
    let as_data = |values: Vec<f32>| Data {
        parents: Vec::new(),
        labels: vec![0; values.len() / fields.len()],
        fields: fields.clone(),
        values,
        classes: classes.len(),
    };

    let mut rows = as_data(invented_rows(&classifier, &fields)?);
    let mut typical = None;
    if let Some(data) = &data {
        // Only a whole model reads a table, so one that says the same of every row stands in.
        let (mut constant, sample) = (draft.clone(), Sample::all(&rows));
        let logits = constant.blend([], &vec![0.0; sample.logits()]);
        let constant = finish(constant.end(logits), &sample)?;
        rows = as_data(read_rows(&Model::open(&constant)?, data, PROFILED_ROWS)?);
        classifier.warnings.extend(mostly_unknown(&rows));
        let sample = Sample::all(&rows);
        typical =
            Some(Distribution::of_fields(&sample).iter().map(Distribution::typical).collect());
        draft.profile(&sample);
    }
    let digest = *sha2::Sha256::digest(foreign).first_chunk().expect("SHA-256 has 32 bytes");
    draft.origin(digest, &format!("import --tolerance {}", options.tolerance));

    let (link, typical): (_, Option<Vec<f32>>) = (classifier.link, typical);
    let (logits, error_bound) = match &classifier.body {
        Body::Network(network) => {
            (network.lower(link, &indices, typical.as_deref(), &mut draft)?, None)
        }
        Body::Trees(ensemble) => {
            match ensemble.lower(link, &indices, options.tolerance, &mut draft)? {
                (logits, error) if error <= options.tolerance => (logits, Some(error)),
                (_, error) => {
                    return Err(Error::data(format!(
                    "32-bit sums of this model's leaves could move a probability by {error:.1e}, which is over the tolerance of {}",
                    options.tolerance
                ))
                .help("huge leaves suggest that training diverged; to accept the worst case, raise --tolerance"));
                }
            }
        }
    };
    let file = finish(draft.end(logits), &Sample::all(&rows))?;
    Ok(Imported { file, error_bound, warnings: classifier.warnings })
}

fn read(foreign: &[u8]) -> Result<Classifier> {
    let other = |what: &str, help: &str| Err(Error::data(format!("it is {what}")).help(help));
    let formats =
        "Scorelet imports LightGBM's text model, XGBoost's JSON model, and ONNX from skl2onnx";
    match foreign {
        _ if foreign.len() > MAX_BYTES => other("larger than 512 MiB", "train a smaller model"),
        // ONNX starts with its version, which is field 1.
        [8, ..] => onnx::read(foreign),
        [0x89, b'S', b'L', b'M', ..] => other("already a Scorelet model", "use it as it is"),
        [b'{', b'L' | b'i' | b'U', ..] | [b'b', b'i', b'n', b'f', ..] => other(
            "in one of XGBoost's binary formats",
            "save it under a name that ends in .json: model.save_model(\"model.json\")",
        ),
        [0x80, 2..=5, ..] => other("a Python pickle", formats),
        [0x1F, 0x8B, ..] | [b'P', b'K', 3, 4, ..] => other("compressed", "unpack it first"),
        _ => match encoding_rs::UTF_8.decode(foreign).0.trim_ascii_start() {
            text if text.starts_with('{') => xgboost::read(text),
            text if text.lines().next().map(str::trim_ascii) == Some("tree") => {
                lightgbm::read(text)
            }
            _ => other("not in a format that Scorelet knows", formats),
        },
    }
}

/// The fields, and for each category field where its codes went.
fn fields(inputs: &[Input]) -> Result<(Vec<Field>, Vec<Option<Indices>>)> {
    let field = |input: &Input| {
        input.field().map(|(field, indices)| (field, input.categories.is_some().then_some(indices)))
    };
    inputs.iter().map(field).collect()
}

/// Rows that take many paths through the model, for its self-test and its fields' importance.
fn invented_rows(classifier: &Classifier, fields: &[Field]) -> Result<Vec<f32>> {
    let mut choices = vec![Vec::new(); fields.len()];
    match &classifier.body {
        Body::Trees(ensemble) => {
            for question in ensemble.questions() {
                if let (Test::Above { cut, .. }, Some(own)) =
                    (&question.test, choices.get_mut(question.field))
                {
                    own.extend([*cut, cut.next_up()]);
                }
            }
        }
        Body::Network(network) => {
            for (own, centring) in choices.iter_mut().zip(network.centrings(fields.len())?) {
                own.extend([-1.0, 0.0, 1.0].map(|side| centring.centre + side * centring.spread));
            }
        }
    }
    let mut random = random(0, 0);
    let draw = |(field, choices): (&Field, &Vec<f32>)| match &field.categories {
        Some(categories) => random.random_range(0..=categories.names.len() as u32) as f32,
        None => *choices.choose(&mut random).unwrap_or(&0.0),
    };
    Ok(fields.iter().zip(&choices).cycle().take(INVENTED_ROWS * fields.len()).map(draw).collect())
}

/// Warns where the table has names and the model codes, or the other way round.
fn mostly_unknown(rows: &Data) -> impl Iterator<Item = String> {
    rows.fields.iter().enumerate().filter_map(|(index, field)| {
        let other = field.categories.as_ref()?.names.len();
        let values = rows.values.iter().skip(index).step_by(rows.fields.len());
        let unknown = values.filter(|&&value| value == other as f32).count();
        (other > 0 && 2 * unknown > rows.labels.len()).then(|| {
            format!("most values of {} are not among the model's categories", quoted(&field.name))
        })
    })
}
