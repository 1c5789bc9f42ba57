//! One module per command.

mod bench;
mod demo;
mod eval;
mod export;
mod import;
mod inspect;
mod keygen;
mod predict;
mod sign;
mod train;
mod verify;

use crate::print::Printer;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Train on built-in credit card data, and score held-out customers
    Demo(demo::Demo),
    /// Fit a model on a table, test it, and write it
    Train(train::Train),
    /// Score each row of a table
    Predict(predict::Predict),
    /// Measure a model on a table that has labels
    Eval(eval::Eval),
    /// Show a model's fields, stages and footprint
    Inspect(inspect::Inspect),
    /// Time the runtime on this machine, on one thread
    Bench(bench::Bench),
    /// Turn a LightGBM, XGBoost or ONNX model into a Scorelet model
    Import(import::Import),
    /// Write a model as a C header or as ONNX
    Export(export::Export),
    /// Make a pair of keys for signing models
    Keygen(keygen::Keygen),
    /// Sign a model, for devices that accept only signed ones
    Sign(sign::Sign),
    /// Check a model's signature as a device would
    Verify(verify::Verify),
}

impl Command {
    pub fn run(self, printer: Printer) -> anyhow::Result<()> {
        match self {
            Self::Demo(command) => command.run(printer),
            Self::Train(command) => command.run(printer),
            Self::Predict(command) => command.run(printer),
            Self::Eval(command) => command.run(printer),
            Self::Inspect(command) => command.run(printer),
            Self::Bench(command) => command.run(printer),
            Self::Import(command) => command.run(printer),
            Self::Export(command) => command.run(printer),
            Self::Keygen(command) => command.run(printer),
            Self::Sign(command) => command.run(printer),
            Self::Verify(command) => command.run(printer),
        }
    }
}
