//! `scorelet bench`.

use crate::files::ModelFile;
use crate::print::Printer;
use crate::reading::Applying;
use anyhow::{Context, Result};
use scorelet_runtime::Level;
use scorelet_trainer::Timing;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Bench {
    /// The model file
    model: PathBuf,
    /// A table with the model's inputs, or a folder of documents
    data: PathBuf,
    /// The kernels to time, such as avx2 or scalar [default: the best here]
    #[arg(long, value_name = "NAME")]
    level: Option<String>,
    #[command(flatten)]
    applying: Applying,
}

impl Bench {
    pub fn run(self, printer: Printer) -> Result<()> {
        let file = ModelFile::read(&self.model)?;
        let mut model = file.open()?;
        if let Some(name) = self.level {
            let known = Level::available().map(Level::name).collect::<Vec<_>>().join(", ");
            let level = Level::available().find(|level| level.name() == name);
            model = model.with_level(level.with_context(|| {
                format!("this processor has no level {name:?}\n  help: it has {known}")
            })?);
        }
        let input = self.applying.data(&model, &[self.data])?;
        let timing = Timing::of_input(&model, &input)?;
        printer.result(&timing, || vec![timing.to_string()])
    }
}
