//! `scorelet sign`.

use crate::files::{ModelFile, Output, file_name, read_key};
use crate::print::Printer;
use anyhow::Result;
use scorelet_trainer::{PrivateKey, describe};
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

#[derive(clap::Args)]
pub struct Sign {
    /// The model file
    model: PathBuf,
    /// The private key
    #[arg(long, value_name = "NAME")]
    key: PathBuf,
    /// Where to write the signed model
    #[arg(short, long, value_name = "FILE", value_parser = file_name)]
    output: PathBuf,
    /// Devices refuse a number below the one that they name [default: the seconds since 1970]
    #[arg(long, value_name = "N")]
    serial: Option<u32>,
}

impl Sign {
    pub fn run(self, printer: Printer) -> Result<()> {
        let output = Output::new(&self.output, &[&self.model, &self.key])?;
        let serial = self
            .serial
            .map_or_else(|| anyhow::Ok(UNIX_EPOCH.elapsed()?.as_secs().try_into()?), Ok)?;
        let signed =
            read_key::<PrivateKey>(&self.key)?.sign(&ModelFile::read(&self.model)?.open()?, serial);
        output.write(&signed)?;
        let (path, fingerprint) = (self.output.to_string_lossy(), describe(&signed)?.fingerprint);
        printer.result(
            &serde_json::json!({ "output": path, "fingerprint": fingerprint, "serial": serial }),
            || {
                vec![format!(
                    "Wrote {path}: model {fingerprint}, signed with serial number {serial}."
                )]
            },
        )
    }
}
