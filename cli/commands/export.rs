//! `scorelet export`.

use crate::files::{Contents, ModelFile, Output, is_standard_stream, read_key};
use crate::print::{self, Printer};
use anyhow::{Context, Result, bail};
use scorelet_runtime::Model;
use scorelet_trainer::c_header;
use scorelet_trainer::foreign::to_onnx;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    /// A header for C99 or C++
    C,
    /// An ONNX graph with an input for each field
    Onnx,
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
    /// What a C header's identifiers start with [default: the name of FILE]
    #[arg(long)]
    name: Option<String>,
    /// Include a public key in a C header, for the firmware to trust
    #[arg(long, value_name = "NAME.pub")]
    key: Option<PathBuf>,
}

impl Export {
    pub fn run(self, printer: Printer) -> Result<()> {
        if matches!(self.to, Target::Onnx) && (self.name.is_some() || self.key.is_some()) {
            bail!("--name and --key apply only to --to c");
        }
        let inputs: Vec<&Path> =
            [Some(self.model.as_path()), self.key.as_deref()].into_iter().flatten().collect();
        let output = Output::new(&self.output, Contents::Export, &inputs)?;
        let key = self.key.as_deref().map(read_key).transpose()?;
        let name = self.name.unwrap_or_else(|| {
            self.output.file_stem().unwrap_or_default().to_string_lossy().into_owned()
        });
        let file = ModelFile::read(&self.model)?;
        let bytes = match self.to {
            Target::C => file.open_with(|file| c_header(file, &name, key))?.into_bytes(),
            Target::Onnx => to_onnx(&file.open()?)
                .with_context(|| format!("cannot export {}", self.model.display()))?,
        };
        if let Some(key) = key
            && file.open_with(|file| Model::open_signed(file, &[key.0], 0)).is_err()
        {
            print::warn("this key has not signed the model, so only `scorelet_open` will open it");
        }
        output.write(&bytes)?;
        if is_standard_stream(&self.output) {
            return Ok(());
        }
        printer.result(&serde_json::json!({ "output": self.output.to_string_lossy() }), || {
            vec![format!("Wrote {}.", self.output.display())]
        })
    }
}
