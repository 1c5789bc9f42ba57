//! The operators in front of a classifier, which pick, fill, scale and encode columns.

use super::attributes::per_column;
use super::{Value, refused};
use crate::error::{Result, quoted, unsupported};
use crate::import::feature::{Feature, Step};
use crate::import::input::Input;
use crate::proto::{DOUBLE, FLOAT, INT32, INT64, Node, STRING};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The node's output, if it makes columns from columns. `inputs` learn what it shows about them.
pub(super) fn run(node: &Node, values: &[Value], inputs: &mut [Input]) -> Result<Option<Value>> {
    let Some((Value::Columns(features, kind), others)) = values.split_first() else {
        return Ok(None);
    };
    let mut features = features.to_vec();
    let mut kind = *kind;
    let width = features.len();
    let is_float = kind == FLOAT || kind == DOUBLE;
    let along_columns = matches!(node.int("axis"), Some(1 | -1));
    let attribute =
        |name: &str| per_column(&node.numbers(name)?, width).ok_or_else(|| refused(node));
    match (node.op_type.as_str(), others) {
        ("Cast", []) => match node.int("to").map(|to| to as i32) {
            Some(to) if to == kind || (to == INT64 && kind == INT32) => kind = to,
            Some(DOUBLE) if kind != STRING => kind = DOUBLE,
            Some(FLOAT) if kind != STRING => {
                for feature in &mut features {
                    feature.push(Step::Round)?;
                }
                kind = FLOAT;
            }
            _ => return Ok(None),
        },
        // An encoder's output has a third axis until it is reshaped.
        ("Concat", _) if along_columns || node.int("axis") == Some(2) => {
            for other in others {
                let Value::Columns(more, _) = other else { return Ok(None) };
                features.extend_from_slice(more);
            }
        }
        ("Reshape", [Value::Constant(shape)])
            if shape.numbers.get(1..) == Some(&[width as f64]) => {}
        (name @ ("Gather" | "ArrayFeatureExtractor"), [Value::Constant(picked)])
            if along_columns || name != "Gather" =>
        {
            let pick = |&at: &f64| features.get(at as usize).filter(|_| at >= 0.0).cloned();
            let Some(picked) = picked.numbers.iter().map(pick).collect() else { return Ok(None) };
            features = picked;
        }
        ("Scaler", []) if kind != STRING => {
            // A scaler computes in the input's precision, and gives floats.
            let negated: Vec<f64> = attribute("offset")?.iter().map(|offset| -offset).collect();
            push_steps(
                &mut features,
                &negated,
                Step::Add,
                if kind == DOUBLE { DOUBLE } else { FLOAT },
            )?;
            push_steps(&mut features, &attribute("scale")?, Step::Multiply, FLOAT)?;
            kind = FLOAT;
        }
        ("Imputer", [])
            if is_float && node.float("replaced_value_float").is_some_and(f32::is_nan) =>
        {
            push_steps(&mut features, &attribute("imputed_value_floats")?, Step::Impute, DOUBLE)?;
            for feature in &features {
                inputs[feature.field].expects_missing = true;
            }
        }
        (name @ ("Add" | "Sub" | "Mul" | "Div"), [Value::Constant(constant)]) if is_float => {
            let Some(numbers) = constant.per_column(width) else { return Ok(None) };
            let step = match name {
                "Add" => Step::Add,
                "Sub" => |number: f64| Step::Add(-number),
                "Mul" => Step::Multiply,
                _ => Step::Divide,
            };
            push_steps(&mut features, &numbers, step, kind)?;
        }
        ("OneHotEncoder", []) if width == 1 && features[0].is_raw() => {
            let field = features[0].field;
            let count = name_categories(node, &mut inputs[field])?;
            features = (0..count as u32).map(|code| Feature::new(field, Some(code))).collect();
            kind = FLOAT;
        }
        _ => return Ok(None),
    }
    Ok((!features.is_empty()).then(|| Value::Columns(Rc::new(features), kind)))
}

/// Gives each feature a step with its own number, and rounds the result if it is a float.
fn push_steps(
    features: &mut [Feature],
    numbers: &[f64],
    step: fn(f64) -> Step,
    kind: i32,
) -> Result<()> {
    for (feature, &number) in features.iter_mut().zip(numbers) {
        feature.push(step(number))?;
        if kind == FLOAT {
            feature.push(Step::Round)?;
        }
    }
    Ok(())
}

/// Gives `input` an encoder's categories, and returns their number.
fn name_categories(node: &Node, input: &mut Input) -> Result<usize> {
    let numbers = node.ints("cats_int64s").iter().map(i64::to_string);
    let names: BTreeMap<u32, String> =
        (0..).zip(numbers.chain(node.strings("cats_strings").iter().cloned())).collect();
    if input.categories.as_ref().is_some_and(|earlier| *earlier != names) {
        return Err(unsupported(format!("two encoders of the field {}", quoted(&input.name))));
    }
    let count = names.len();
    input.categories = Some(names);
    Ok(count)
}
