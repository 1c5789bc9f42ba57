//! `scorelet export`.

use crate::files::{ModelFile, Output, is_standard_stream, read_key};
use crate::print::{self, Printer};
use anyhow::Result;
use scorelet_runtime::Model;
use scorelet_trainer::c_header;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    /// A header for C99 or C++
    C,
}

#[derive(clap::Args)]
pub struct Export {
    /// The model file
    model: PathBuf,
    /// What to write
    #[arg(long)]
    to: Target,
    /// Where to write it, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// What its identifiers start with [default: the name of FILE]
    #[arg(long)]
    name: Option<String>,
    /// Include a public key, for the firmware to trust
    #[arg(long, value_name = "NAME.pub")]
    key: Option<PathBuf>,
}

impl Export {
    pub fn run(self, printer: Printer) -> Result<()> {
        let inputs: Vec<&Path> =
            [Some(self.model.as_path()), self.key.as_deref()].into_iter().flatten().collect();
        let (output, key) =
            (Output::new(&self.output, &inputs)?, self.key.as_deref().map(read_key).transpose()?);
        let name = self.name.unwrap_or_else(|| {
            self.output.file_stem().unwrap_or_default().to_string_lossy().into_owned()
        });
        let file = ModelFile::read(&self.model)?;
        let text = file.open_with(|file| match self.to {
            Target::C => c_header(file, &name, key),
        })?;
        if key.is_some_and(|key| {
            file.open_with(|file| Model::open_signed(file, &[key.0], 0)).is_err()
        }) {
            print::warn("this key has not signed the model, so only `scorelet_open` will open it");
        }
        output.write(text.as_bytes())?;
        if is_standard_stream(&self.output) {
            return Ok(());
        }
        printer.result(&serde_json::json!({ "output": self.output.to_string_lossy() }), || {
            vec![format!("Wrote {}.", self.output.display())]
        })
    }
}
