//! Scores one customer with a model that is built into the program: `cargo run --example score`.
//!
//! `risk` uses neither `std` nor a heap, so it runs unchanged on a microcontroller.

use scorelet_runtime::{Model, include_model};

include_model!(mod cards = "../fixtures/models/boost.slm");

/// The probability of default. A field that the customer lacks stays a gap.
fn risk(model: &Model, customer: &[(&str, &str)]) -> Option<f32> {
    let mut row = [f32::NAN; 32];
    let row = row.get_mut(..model.field_count())?;
    for (name, text) in customer {
        let field = model.fields().find(|field| field.name() == *name)?;
        row[field.index()] = field.parse(text).ok()?;
    }
    let mut workspace = [0; cards::WORKSPACE_BYTES];
    let mut probabilities = [0.0; 2];
    model.score(row, &mut workspace, &mut probabilities).ok()?;
    probabilities.get(model.classes().position(|label| label == "1")?).copied()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = Model::open(cards::BYTES)?;
    let customer = [("LIMIT_BAL", "20000"), ("AGE", "24"), ("PAY_0", "2"), ("PAY_AMT1", "0")];
    println!(
        "risk of default: {}",
        risk(&model, &customer).ok_or("the customer does not suit the model")?
    );
    Ok(())
}
