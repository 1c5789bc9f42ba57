//! What can go wrong once a model is open.

use core::fmt;

/// Why a call gave no scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScoreError {
    /// The rows or the probabilities do not have the length that the model needs.
    Length,
    /// The workspace is shorter than [`Model::workspace_bytes`](crate::Model::workspace_bytes).
    Workspace,
    /// The model's arithmetic overflowed, which no trained model's does.
    NotFinite,
    /// The processor flushes subnormal numbers to zero, or does not round to nearest.
    FloatMode,
    /// A row stored in the model did not give its expected bits.
    SelfTest,
    /// The model was trained without a bad class, so it gives no points.
    NoPolicy,
    /// The model holds no profile of training rows, which reasons and drift need.
    NoProfile,
    /// The drift buffer holds something other than this model's counts.
    ForeignBuffer,
    /// A row was given to a model of documents, or a document to a model of rows.
    WrongKind,
    /// The row holds a cell that could not be read: the NaN of [`REFUSED_BITS`](crate::REFUSED_BITS).
    RefusedCell,
    /// The probabilities are not from 0 to 1 with a sum of 1, so no successful scoring gave them.
    NotProbabilities,
}

impl fmt::Display for ScoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Length => "the rows or the probabilities have the wrong length for this model",
            Self::Workspace => "the workspace is too small for this model",
            Self::NotFinite => "the score is not a finite number",
            Self::FloatMode => "the processor must round to nearest and keep subnormal numbers",
            Self::SelfTest => "the model's test rows did not give their expected bits",
            Self::NoPolicy => "the model has no bad class, so it gives no points",
            Self::NoProfile => "the model holds no profile of its training rows",
            Self::ForeignBuffer => "the drift buffer was not filled by this model",
            Self::RefusedCell => "the row holds a cell that could not be read",
            Self::NotProbabilities => "the probabilities are not those of a scored row",
            Self::WrongKind => {
                "a model takes either rows or documents, and this one takes the other"
            }
        })
    }
}

impl core::error::Error for ScoreError {}

/// The text given for a number field is neither a number nor a missing value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotANumber;

impl fmt::Display for NotANumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the text is not a number")
    }
}

impl core::error::Error for NotANumber {}
