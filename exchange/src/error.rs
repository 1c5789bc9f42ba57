//! Why a model cannot be imported or exported.

use std::fmt::Display;

/// What went wrong, and what to do about it in the tool that the model came from.
#[derive(Debug, thiserror::Error)]
#[error("{message}{}", .help.map_or(String::new(), |help| format!("\n  help: {help}")))]
pub struct Error {
    /// The broad cause.
    pub kind: ErrorKind,
    /// What went wrong.
    pub message: String,
    /// Advice that holds whichever program called this crate.
    pub help: Option<&'static str>,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file is not in a format that can be imported.
    UnknownFormat,
    /// The file breaks the rules of its own format.
    Damaged,
    /// The model is valid, but Scorelet cannot represent it, or it is past a limit.
    Unsupported,
    /// The file leaves open what a field's categories are, and the field's values would settle it.
    Ambiguous,
    /// Rounding the model's leaves could move a probability by more than the tolerance.
    Tolerance,
    /// The format to export to cannot hold the model.
    NotExportable,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None }
    }

    pub(crate) fn help(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }
}

/// The error for something valid that Scorelet cannot represent.
pub(crate) fn unsupported(what: impl Display) -> Error {
    Error::new(ErrorKind::Unsupported, format!("Scorelet does not support {what}"))
}

/// The error for a part of a file that Scorelet has never met, and so cannot score faithfully.
pub(crate) fn unknown(kind: &str, name: &str) -> Error {
    unsupported(format!("the {kind} {}, which could change a score", quoted(name)))
}

/// The error for a file that breaks the rules of its own format.
pub(crate) fn damaged(how: impl Display) -> Error {
    Error::new(ErrorKind::Damaged, format!("the model is damaged: {how}"))
}

/// Returns `count` if it is from 1 to `most`, and otherwise an error that says what was counted.
pub(crate) fn check_count(count: usize, most: usize, things: &str) -> Result<usize> {
    if (1..=most).contains(&count) {
        return Ok(count);
    }
    let message = format!("the model has {count} {things}, and must have 1 to {most}");
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// Text from a model in quotes, cut short and with control characters escaped.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((cut, _)) => format!("{:?}…", &text[..cut]),
        None => format!("{text:?}"),
    }
}
