//! `scorelet verify`.

use crate::files::{ModelFile, read_key};
use crate::print::Printer;
use anyhow::Result;
use scorelet_runtime::Model;
use scorelet_trainer::{PublicKey, describe};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Verify {
    /// The signed model file
    model: PathBuf,
    /// The public key
    #[arg(long, value_name = "NAME.pub")]
    key: PathBuf,
    /// Refuse a serial number below this
    #[arg(long, value_name = "N", default_value_t = 0)]
    min_serial: u32,
}

impl Verify {
    pub fn run(self, printer: Printer) -> Result<()> {
        let PublicKey(key) = read_key(&self.key)?;
        let file = ModelFile::read(&self.model)?;
        let (_, serial) =
            file.open_with(|bytes| Model::open_signed(bytes, &[key], self.min_serial))?;
        let fingerprint = file.open_with(describe)?.fingerprint;
        printer.result(&serde_json::json!({ "fingerprint": fingerprint, "serial": serial }), || {
            vec![format!("The signature holds: model {fingerprint}, serial number {serial}.")]
        })
    }
}
