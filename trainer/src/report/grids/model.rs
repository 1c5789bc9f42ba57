//! What a model is.

use crate::report::{Grid, bytes, figure, percent};
use crate::{Description, FieldDescription, ScorecardDescription, TextDescription};

/// A longer list of labels or categories is cut short.
const NAMES_SHOWN: usize = 6;

fn some_of(names: &[String]) -> String {
    let more = if names.len() > NAMES_SHOWN {
        format!(" and {} more", names.len() - NAMES_SHOWN)
    } else {
        String::new()
    };
    names[..names.len().min(NAMES_SHOWN)].join(", ") + &more
}

/// The cut-offs in words.
pub fn rule(scorecard: &ScorecardDescription) -> Option<String> {
    let refer = scorecard.refer_from?;
    let decline = scorecard.decline_from?;
    let at =
        |risk: f32| format!("{} ({:.1} points)", figure(f64::from(risk)), scorecard.points(risk));
    Some(match decline {
        _ if refer > 1.0 => "approve at any risk".into(),
        _ if decline > 1.0 => format!("approve below a risk of {}, and refer the rest", at(refer)),
        _ if decline == refer => {
            format!("approve below a risk of {}, and decline the rest", at(refer))
        }
        _ => format!(
            "approve below a risk of {}, decline from {}, and refer between",
            at(refer),
            at(decline)
        ),
    })
}

/// What a model is, what it costs and how it was made.
pub fn facts(model: &Description) -> Grid {
    let origin = model.origin.as_ref();
    let scorecard = model.scorecard.as_ref();
    let text = model.text.as_ref();
    let positive =
        model.positive.as_ref().map_or(String::new(), |label| format!(" (positive: {label})"));
    let batches = if text.is_some() {
        "for a document of any length".into()
    } else {
        format!("or {} for the fastest batches", model.batch_workspace_bytes)
    };
    let facts = [
        ("model", Some(model.model.clone())),
        ("target", Some(model.target.clone())),
        ("classes", Some(some_of(&model.classes) + &positive)),
        (
            "points",
            scorecard.map(|card| {
                format!(
                    "{:.1} at even odds of {:?}, and {:.1} to double the odds",
                    card.even_points, card.bad, card.double
                )
            }),
        ),
        ("decision", scorecard.and_then(rule)),
        (
            "stop words",
            text.map(|text| {
                if text.stop_words.is_empty() { "none".into() } else { some_of(&text.stop_words) }
            }),
        ),
        (
            "other",
            text.map(|text| {
                format!(
                    "under {} known terms, or under {} of the words known",
                    text.least_terms,
                    percent(f64::from(text.least_known))
                )
            }),
        ),
        ("fingerprint", Some(model.fingerprint.clone())),
        (
            "signature",
            Some(model.serial.map_or("none".into(), |serial| {
                format!("serial number {serial}, not verified here")
            })),
        ),
        ("made by", origin.map(|origin| format!("Scorelet {}", origin.version))),
        ("data hash", origin.map(|origin| origin.data_hash.clone())),
        ("options", origin.map(|origin| origin.options.clone())),
        ("flash", Some(format!("{} bytes", model.bytes))),
        ("workspace", Some(format!("{} bytes, {batches}", model.workspace_bytes))),
        ("operations", text.is_none().then(|| format!("at most {} a row", model.operations))),
        (
            "reasons",
            (model.reason_orders > 0).then(|| {
                format!(
                    "{} orders of the fields, which cost as much as scoring up to {} rows",
                    model.reason_orders, model.reason_rows
                )
            }),
        ),
        ("drift buffer", (model.drift_bytes > 0).then(|| format!("{} bytes", model.drift_bytes))),
        (
            "features",
            Some(if model.features.is_empty() { "none".into() } else { model.features.join(", ") }),
        ),
    ];
    Grid::new(
        2,
        ["", ""],
        facts.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?])),
    )
}

/// Where a model's bytes and operations go.
pub fn stages(model: &Description) -> Grid {
    let line = |stage: &str, shape: &str, size: usize, operations: String| {
        [
            stage.to_owned(),
            shape.to_owned(),
            bytes(size),
            percent(size as f64 / model.bytes as f64),
            operations,
        ]
    };
    let stages = model
        .stages
        .iter()
        .map(|stage| line(stage.stage, &stage.shape, stage.bytes, stage.operations.to_string()));
    Grid::new(
        2,
        ["stage", "shape", "size", "share", "operations"],
        stages.chain([line("", "names, profile and self-test", model.other_bytes, String::new())]),
    )
}

/// A model's fields, the most important first.
pub fn by_importance(model: &Description) -> Vec<&FieldDescription> {
    let mut fields: Vec<&FieldDescription> = model.fields.iter().collect();
    fields.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    fields
}

/// Each field's importance, type, typical value, and range or categories.
pub fn fields(model: &Description) -> Grid {
    let line = |field: &FieldDescription| {
        let kind = format!("{}{}", field.kind, if field.expects_gaps { " with gaps" } else { "" });
        let values = field
            .range
            .map_or_else(|| some_of(&field.categories), |[low, high]| format!("{low} to {high}"));
        let values = match &field.special_codes[..] {
            [] => values,
            codes => format!("{values}; codes {}", some_of(codes)).trim_start_matches("; ").into(),
        };
        [
            field.name.clone(),
            format!("{:>6}", percent(field.importance)),
            kind,
            field.typical.clone().unwrap_or("-".into()),
            values,
        ]
    };
    Grid::new(
        5,
        ["field", "importance", "type", "typical", "expected values"],
        by_importance(model).into_iter().map(line),
    )
    .trimmed()
}

/// Each class's weightiest words.
pub fn keywords(text: &TextDescription) -> Grid {
    Grid::new(
        3,
        ["class", "documents", "keywords"],
        text.keywords
            .iter()
            .map(|own| [own.class.clone(), format!("{:>9}", own.documents), own.words.join(", ")]),
    )
}
