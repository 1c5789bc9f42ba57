//! One module per command.

mod bench;
mod compare;
mod completions;
mod demo;
mod drift;
mod eval;
mod export;
mod import;
mod inspect;
mod keygen;
mod predict;
mod search;
mod sign;
mod train;
mod verify;

use crate::print::Printer;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Train on built-in credit card data, and score held-out customers
    Demo(demo::Demo),
    /// Fit a model on a table or on documents, test it, and write it
    Train(train::Train),
    /// Train and test several models on one split
    Compare(compare::Compare),
    /// Score each row of a table, or each document
    Predict(predict::Predict),
    /// Measure a model on rows or documents that have labels
    Eval(eval::Eval),
    /// Show how far new applicants have moved from the training rows
    Drift(drift::Drift),
    /// Rank documents by their relevance to some words
    Search(search::Search),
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
    /// Print a script that completes these commands in a shell
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, printer: Printer) -> anyhow::Result<()> {
        match self {
            Self::Demo(command) => command.run(printer),
            Self::Train(command) => command.run(printer),
            Self::Compare(command) => command.run(printer),
            Self::Drift(command) => command.run(printer),
            Self::Search(command) => command.run(printer),
            Self::Completions(command) => command.run(),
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
