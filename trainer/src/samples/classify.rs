//! Classifies one document with the runtime.

use crate::error::Result;
use scorelet_data::Text;
use scorelet_runtime::text::Known;
use scorelet_runtime::{Model, most_likely};

/// What a model makes of a document.
pub(crate) struct Classified {
    pub probabilities: Vec<f32>,
    pub known: Known,
}

impl Classified {
    /// The predicted class, unless the document is "other".
    pub fn class(&self) -> Option<usize> {
        (!self.known.is_other).then(|| most_likely(&self.probabilities))
    }
}

pub(crate) fn classify(model: &Model, text: &Text) -> Result<Classified> {
    let mut workspace = vec![0; model.workspace_bytes()];
    let mut probabilities = vec![0.0; model.class_count()];
    let mut document = model.document(&mut workspace)?;
    document.feed_title(text.title.as_bytes());
    document.feed(text.body.as_bytes());
    let known = document.finish(&mut probabilities)?;
    Ok(Classified { probabilities, known })
}
