//! `scorelet sign`.

use crate::files::{Contents, ModelFile, Output, file_name, read_key};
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
        let output = Output::new(&self.output, Contents::Model, &[&self.model, &self.key])?;
        let serial = match self.serial {
            Some(serial) => serial,
            None => UNIX_EPOCH.elapsed()?.as_secs().try_into()?,
        };
        let key: PrivateKey = read_key(&self.key)?;
        let file = ModelFile::read(&self.model)?;
        let signed = key.sign(&file.open()?, serial);
        let fingerprint = file.open_with(describe)?.fingerprint;
        output.write(&signed)?;
        let path = self.output.to_string_lossy();
        let result =
            serde_json::json!({ "output": path, "fingerprint": fingerprint, "serial": serial });
        printer.result(&result, || {
            vec![format!("Wrote {path}: model {fingerprint}, signed with serial number {serial}.")]
        })
    }
}
