//! `scorelet import`.

use crate::print::Printer;
use anyhow::{Result, bail};

#[derive(clap::Args)]
pub struct Import {}

impl Import {
    pub fn run(self, _: Printer) -> Result<()> {
        bail!("importing is not built yet")
    }
}
