//! Errors and warnings, worded for the person who has to fix the input.
//!
//! Where a reading option would help, a [`Remedy`] says which, and each front words it for itself.

use std::fmt;

/// What went wrong, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[error("{message}{}", .help.as_ref().map_or(String::new(), |help| format!("\n  help: {help}")))]
pub struct Error {
    /// The broad cause.
    pub kind: ErrorKind,
    /// What went wrong.
    pub message: String,
    /// Advice that holds on every front.
    pub help: Option<String>,
    /// The change of options that would mend it.
    pub remedy: Option<Remedy>,
    /// The failure of the file or the stream, if it was one.
    #[source]
    pub cause: Option<std::io::Error>,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A file or a stream could not be read or written.
    Io,
    /// A table or a document is faulty, ambiguous, or past a limit.
    Data,
    /// An option is wrong, or does not suit the data.
    Options,
}

/// The reading option that would mend an error, or settle a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Name the workbook's sheet.
    SetSheet,
    /// Say which line is the header.
    SetHeaderLine {
        /// The line that looks like it, if one does.
        likely: Option<u64>,
    },
    /// Say that the table has no header.
    SetNoHeader,
    /// Say whether the decimal mark is the point or the comma.
    SetDecimalMark,
    /// Say whether the day or the month comes first.
    SetDateOrder,
    /// Name the text's encoding.
    SetEncoding {
        /// The encoding that the text looks like, if there is one.
        likely: Option<&'static str>,
    },
    /// Name the table's column of documents.
    SetTextColumn,
}

/// Something that a reader passed over or assumed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// What happened.
    pub message: String,
    /// The change of options that would settle it.
    pub remedy: Option<Remedy>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None, remedy: None, cause: None }
    }

    /// An error in a table or a document.
    pub fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub(crate) fn options(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Options, message)
    }

    pub(crate) fn io(message: impl Into<String>, cause: impl Into<std::io::Error>) -> Self {
        Self { cause: Some(cause.into()), ..Self::new(ErrorKind::Io, message) }
    }

    /// Adds advice that holds on every front.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Adds the option that would mend it.
    pub fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// Puts the place where it arose in front of the message.
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}
