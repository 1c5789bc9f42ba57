//! The library's remedies, in the words of the command line.

use scorelet_trainer::{Error, Remedy, Warning};

fn advice(remedy: &Remedy) -> String {
    match remedy {
        Remedy::RaiseSizeLimit { least_bytes: Some(bytes) } => {
            format!("pass --max-size {bytes} or more, or leave columns out with --ignore")
        }
        Remedy::RaiseSizeLimit { least_bytes: None } => "raise --max-size".into(),
    }
}

/// An error with its causes, and the option that would mend it.
pub fn explain_error(error: &anyhow::Error) -> String {
    let remedy = error.chain().find_map(|cause| cause.downcast_ref::<Error>()?.remedy());
    match remedy {
        Some(remedy) => format!("{error:#}\n  help: {}", advice(remedy)),
        None => format!("{error:#}"),
    }
}

/// A warning, and the option that would settle it.
pub fn explain_warning(warning: &Warning) -> String {
    match &warning.remedy {
        Some(remedy) => format!("{warning}; {}", advice(remedy)),
        None => warning.to_string(),
    }
}
