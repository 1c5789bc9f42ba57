//! `scorelet inspect`.

use crate::files::ModelFile;
use crate::print::{Printer, bytes, table};
use anyhow::Result;
use scorelet_trainer::{Description, FieldDescription, describe};
use std::path::PathBuf;

/// A longer list of labels or categories is cut short.
const NAMES_SHOWN: usize = 6;

#[derive(clap::Args)]
pub struct Inspect {
    /// The model file
    model: PathBuf,
}

impl Inspect {
    pub fn run(self, printer: Printer) -> Result<()> {
        let model = ModelFile::read(&self.model)?.open_with(describe)?;
        printer.result(&model, || vec![facts(&model), stages(&model), fields(&model)])
    }
}

fn some_of(names: &[String]) -> String {
    let more = if names.len() > NAMES_SHOWN {
        format!(" and {} more", names.len() - NAMES_SHOWN)
    } else {
        String::new()
    };
    names[..names.len().min(NAMES_SHOWN)].join(", ") + &more
}

fn facts(model: &Description) -> String {
    let positive =
        model.positive.as_ref().map_or(String::new(), |label| format!(" (positive: {label})"));
    let facts = [
        ("model", model.model.clone()),
        ("target", model.target.clone()),
        ("classes", some_of(&model.classes) + &positive),
        ("fingerprint", model.fingerprint.clone()),
        (
            "signature",
            model.serial.map_or("none".into(), |serial| {
                format!("serial number {serial}, not verified here")
            }),
        ),
        ("flash", format!("{} bytes", model.bytes)),
        (
            "workspace",
            format!(
                "{} bytes, or {} for the fastest batches",
                model.workspace_bytes, model.batch_workspace_bytes
            ),
        ),
        ("operations", format!("at most {} a row", model.operations)),
        (
            "features",
            if model.features.is_empty() { "none".into() } else { model.features.join(", ") },
        ),
    ];
    table(2, ["", ""], facts.map(|(name, value)| [name.to_owned(), value]))
}

fn stages(model: &Description) -> String {
    let line = |stage: &str, shape: &str, size: usize, operations: String| {
        [
            stage.to_owned(),
            shape.to_owned(),
            bytes(size),
            format!("{:.1}%", 100.0 * size as f64 / model.bytes as f64),
            operations,
        ]
    };
    let stages = model
        .stages
        .iter()
        .map(|stage| line(stage.stage, &stage.shape, stage.bytes, stage.operations.to_string()));
    let other = line("", "names, categories and self-test", model.other_bytes, String::new());
    table(2, ["stage", "shape", "size", "share", "operations"], stages.chain([other]))
}

fn fields(model: &Description) -> String {
    let mut fields: Vec<&FieldDescription> = model.fields.iter().collect();
    fields.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    let line = |field: &FieldDescription| {
        let gaps = if field.expects_gaps { " with gaps" } else { "" };
        [
            field.name.clone(),
            format!("{:5.1}%", 100.0 * field.importance),
            format!("{}{gaps}", field.kind),
            some_of(&field.categories),
        ]
    };
    table(4, ["field", "importance", "type", ""], fields.into_iter().map(line))
}
