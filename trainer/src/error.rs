//! Errors and warnings, worded for the person who has to fix the input.
//!
//! Nothing here names an option as a command line or Python would spell it. Where changing an
//! option would help, a [`Remedy`] says which, and each front puts that in its own words.

pub(crate) use scorelet_data::{counted, listed, quoted};
use std::fmt;

/// What went wrong, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[error("{message}{}", .help.as_ref().map_or(String::new(), |help| format!("\n  help: {help}")))]
pub struct Error {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    remedy: Option<Box<Remedy>>,
    #[source]
    cause: Option<std::io::Error>,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or a stream could not be read or written.
    Io,
    /// A table or a document is faulty, ambiguous, or past a limit.
    Data,
    /// An option or a setting is wrong, or does not suit the data.
    Options,
    /// A model file or a key is damaged, or cannot do what was asked of it.
    Model,
    /// No model keeps within the size limit.
    SizeLimit,
    /// Fitting failed, for example by diverging.
    Training,
    /// The caller cancelled the work.
    Cancelled,
}

/// The change of options that would mend an error, or settle a warning.
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// Allow a larger file.
    RaiseSizeLimit {
        /// The smallest limit that works, if it is known.
        least_bytes: Option<usize>,
    },
    /// Set an option of how tables and documents are read.
    Reading(scorelet_data::Remedy),
    /// Give a column the type category.
    ReadAsCategory {
        /// The column's name.
        column: String,
    },
    /// Give a column the type number.
    ReadAsNumber {
        /// The column's name.
        column: String,
    },
    /// Name some of a column's numbers as special codes.
    DeclareCodes {
        /// The column's name.
        column: String,
        /// The numbers, with commas between them.
        codes: String,
    },
    /// Say which number stood for a missing value when an imported model was trained.
    NameImportedMissing,
    /// Ask for no column to be copied to the predictions.
    KeepNoColumn,
    /// Import the model again, with a table of typical rows.
    ImportWithTable,
    /// Look at the keywords in the model's description.
    SeeKeywords,
    /// Say which column an imported model predicts.
    NameImportedTarget,
    /// Give an imported model's class labels, in the order of its outputs.
    NameImportedClasses,
    /// Give a table whose columns name an imported model's fields.
    NameFieldsFromTable,
    /// Name the target and the ignored columns, so that the rest match an imported model's fields in order.
    SetUnmatchedColumnsAside,
    /// Let the rounding of an imported model's leaves move its probabilities further.
    RaiseTolerance,
    /// Export the model as a C header, which can hold any.
    ExportHeader,
    /// Generate a pair of keys.
    GenerateKey,
    /// Give a column a type, which keeps it as an input.
    GiveColumnType,
    /// Leave some columns out, or choose a learner that takes any number of inputs.
    UseFewerInputs,
    /// Leave the column out, if its value is not known at the time of the decision.
    IgnoreLeak,
    /// Name a column as protected.
    ProtectColumn,
    /// Name a learner in place of `auto`.
    NameLearner,
    /// Name a learner in place of `auto`, and leave some of its settings unset.
    NameTunableLearner,
    /// Lower the learner's setting `rate`.
    LowerRate {
        /// A rate that is likely to work.
        to: f64,
    },
    /// Leave out an option that does not apply to documents.
    KeepForTables {
        /// Its name, in lower case with underscores.
        option: &'static str,
    },
}

/// Something that the user should know of, which did not stop the work. As JSON it is its message.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(transparent)]
pub struct Warning {
    /// What happened.
    pub message: String,
    /// The change of options that would settle it.
    #[serde(skip)]
    pub remedy: Option<Remedy>,
}

impl Warning {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), remedy: None }
    }

    pub(crate) fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::ops::Deref for Warning {
    type Target = str;

    fn deref(&self) -> &str {
        &self.message
    }
}

impl From<scorelet_data::Warning> for Warning {
    fn from(warning: scorelet_data::Warning) -> Self {
        Self { message: warning.message, remedy: warning.remedy.map(Remedy::Reading) }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The change of options that would mend it, if there is one.
    pub fn remedy(&self) -> Option<&Remedy> {
        self.remedy.as_deref()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None, remedy: None, cause: None }
    }

    pub(crate) fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub(crate) fn options(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Options, message)
    }

    pub(crate) fn model(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Model, message)
    }

    /// Gradient descent has gone astray, as it may not at the rate `safer_rate`.
    pub(crate) fn diverged(safer_rate: f64) -> Self {
        Self::new(ErrorKind::Training, "training diverged")
            .with_remedy(Remedy::LowerRate { to: safer_rate })
    }

    /// Adds advice that holds on every front.
    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(Box::new(remedy)), ..self }
    }

    /// Suggests the one of `known` that is nearest to `wanted`, or else lists them.
    pub(crate) fn suggest(self, wanted: &str, known: &[impl AsRef<str>]) -> Self {
        self.help(scorelet_data::suggestion(wanted, known))
    }
}

impl From<scorelet_data::Error> for Error {
    fn from(error: scorelet_data::Error) -> Self {
        let scorelet_data::Error { kind, message, help, remedy, cause } = error;
        let kind = match kind {
            scorelet_data::ErrorKind::Io => ErrorKind::Io,
            scorelet_data::ErrorKind::Data => ErrorKind::Data,
            scorelet_data::ErrorKind::Options => ErrorKind::Options,
        };
        let remedy = remedy.map(|remedy| Box::new(Remedy::Reading(remedy)));
        Self { kind, message, help, remedy, cause }
    }
}

impl From<scorelet_runtime::OpenError> for Error {
    fn from(error: scorelet_runtime::OpenError) -> Self {
        Self::model(error.to_string())
    }
}

impl From<scorelet_exchange::Error> for Error {
    fn from(error: scorelet_exchange::Error) -> Self {
        use scorelet_exchange::ErrorKind::{Ambiguous, NotExportable, Tolerance};
        let remedy = match error.kind {
            Tolerance => Some(Box::new(Remedy::RaiseTolerance)),
            Ambiguous => Some(Box::new(Remedy::ImportWithTable)),
            NotExportable => Some(Box::new(Remedy::ExportHeader)),
            _ => None,
        };
        Self { help: error.help.map(String::from), remedy, ..Self::model(error.message) }
    }
}

impl From<scorelet_runtime::ScoreError> for Error {
    fn from(error: scorelet_runtime::ScoreError) -> Self {
        Self::model(error.to_string())
    }
}
