//! The `scorelet` command: arguments, progress and printing.

mod commands;
mod files;
mod help;
#[allow(unsafe_code)]
mod memory;
mod print;
mod progress;
mod protocol;
mod reading;
mod training;
mod values;

use clap::Parser;
use std::io::Write;
use std::process::ExitCode;

/// Train a compact model on a table or on documents, then score it anywhere with the same bits.
#[derive(Parser)]
#[command(version, after_help = "Start with `scorelet demo`.")]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
    /// Print the result as one JSON object
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Threads to use [default: one per core]
    #[arg(long, global = true, display_order = 100, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    files::handle_interrupts()?;
    rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.threads.map_or(0, usize::from))
        .build_global()?;
    arguments.command.run(print::Printer { json: arguments.json })
}

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    // A reader such as `head` that has had enough is no failure.
    if error
        .root_cause()
        .downcast_ref::<std::io::Error>()
        .is_some_and(|cause| cause.kind() == std::io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    let _ = writeln!(std::io::stderr(), "error: {}", help::explain_error(&error));
    ExitCode::FAILURE
}
