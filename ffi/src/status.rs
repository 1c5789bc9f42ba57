//! What every call returns.

use core::ffi::c_char;
use scorelet_runtime::{OpenError, ScoreError};

/// `SCORELET_OK`, or why a call failed.
pub type scorelet_status = i32;

/// The call succeeded.
pub const SCORELET_OK: scorelet_status = 0;
/// A pointer is NULL or misaligned, or a buffer to write overlaps another, or the model.
pub const SCORELET_BAD_POINTER: scorelet_status = 1;
/// A length does not suit the model.
pub const SCORELET_BAD_LENGTH: scorelet_status = 2;
/// The workspace is shorter than `workspace_bytes`.
pub const SCORELET_SMALL_WORKSPACE: scorelet_status = 3;
/// The model has not been opened, or the document has not been begun.
pub const SCORELET_NOT_OPEN: scorelet_status = 4;
/// There is no field, class or category of that index or name.
pub const SCORELET_NOT_FOUND: scorelet_status = 5;
/// A number was given to a category field, or a category to a number field.
pub const SCORELET_WRONG_TYPE: scorelet_status = 6;
/// The text for a number field is neither a number nor a gap.
pub const SCORELET_NOT_A_NUMBER: scorelet_status = 7;
/// The text is not UTF-8.
pub const SCORELET_NOT_UTF8: scorelet_status = 8;
/// The model's arithmetic overflowed.
pub const SCORELET_NOT_FINITE: scorelet_status = 9;
/// The processor flushes subnormal numbers to zero, or does not round to nearest.
pub const SCORELET_FLOAT_MODE: scorelet_status = 10;
/// A row stored in the model did not give its expected bits.
pub const SCORELET_SELF_TEST_FAILED: scorelet_status = 11;
/// The model was trained without a bad class, so it gives no points.
pub const SCORELET_NO_POLICY: scorelet_status = 12;
/// The model holds no profile of training rows, which reasons and drift need.
pub const SCORELET_NO_PROFILE: scorelet_status = 13;
/// The drift buffer is neither all zeros nor filled by this model.
pub const SCORELET_FOREIGN_BUFFER: scorelet_status = 14;
/// A row was given to a model of documents, or a document to a model of rows.
pub const SCORELET_WRONG_KIND: scorelet_status = 15;
/// The row holds `SCORELET_REFUSED_BITS`, since a call failed to set one of its cells.
pub const SCORELET_REFUSED_CELL: scorelet_status = 16;
/// The probabilities are not from 0 to 1 with a sum of 1, so no successful scoring gave them.
pub const SCORELET_NOT_PROBABILITIES: scorelet_status = 17;
/// The text matches no category, and might if its accents were composed (Unicode's NFC).
pub const SCORELET_NOT_COMPOSED: scorelet_status = 18;
/// The bytes do not start as a model file does.
pub const SCORELET_NOT_A_MODEL: scorelet_status = 20;
/// There are fewer bytes than the file states.
pub const SCORELET_TRUNCATED: scorelet_status = 21;
/// The checksum does not match, or there are more bytes than the file states.
pub const SCORELET_DAMAGED: scorelet_status = 22;
/// The file's format version needs a newer library.
pub const SCORELET_NEWER_VERSION: scorelet_status = 23;
/// The checksum matches, but the contents break a rule of the format.
pub const SCORELET_MALFORMED: scorelet_status = 24;
/// The model needs a library built with the `dense` feature.
pub const SCORELET_NEEDS_DENSE: scorelet_status = 25;
/// The model needs a library built with the `trees` feature.
pub const SCORELET_NEEDS_TREES: scorelet_status = 26;
/// The model has no signature.
pub const SCORELET_UNSIGNED: scorelet_status = 27;
/// No trusted key made the signature.
pub const SCORELET_WRONG_SIGNATURE: scorelet_status = 28;
/// The model's serial number is too low.
pub const SCORELET_OUTDATED: scorelet_status = 29;
/// The model needs a library built with the `soft-trees` feature.
pub const SCORELET_NEEDS_SOFT_TREES: scorelet_status = 30;
/// The model needs a library built with the `convolution` feature.
pub const SCORELET_NEEDS_CONVOLUTION: scorelet_status = 31;
/// The model needs a library built with the `distances` feature.
pub const SCORELET_NEEDS_DISTANCES: scorelet_status = 32;
/// The model needs a library built with the `text` feature.
pub const SCORELET_NEEDS_TEXT: scorelet_status = 33;

pub(crate) type Result<T> = core::result::Result<T, scorelet_status>;

#[inline(always)]
pub(crate) fn status(call: impl FnOnce() -> Result<()>) -> scorelet_status {
    call().err().unwrap_or(SCORELET_OK)
}

pub(crate) fn of_opening(error: OpenError) -> scorelet_status {
    match error {
        OpenError::NotAModel => SCORELET_NOT_A_MODEL,
        OpenError::Truncated => SCORELET_TRUNCATED,
        OpenError::Damaged => SCORELET_DAMAGED,
        OpenError::Version(_) => SCORELET_NEWER_VERSION,
        OpenError::NeedsDense => SCORELET_NEEDS_DENSE,
        OpenError::NeedsTrees => SCORELET_NEEDS_TREES,
        OpenError::NeedsSoftTrees => SCORELET_NEEDS_SOFT_TREES,
        OpenError::NeedsConvolution => SCORELET_NEEDS_CONVOLUTION,
        OpenError::NeedsDistances => SCORELET_NEEDS_DISTANCES,
        OpenError::NeedsText => SCORELET_NEEDS_TEXT,
        OpenError::Unsigned => SCORELET_UNSIGNED,
        OpenError::WrongSignature => SCORELET_WRONG_SIGNATURE,
        OpenError::Outdated(_) => SCORELET_OUTDATED,
        _ => SCORELET_MALFORMED,
    }
}

pub(crate) fn of_scoring(error: ScoreError) -> scorelet_status {
    match error {
        ScoreError::Length => SCORELET_BAD_LENGTH,
        ScoreError::Workspace => SCORELET_SMALL_WORKSPACE,
        ScoreError::FloatMode => SCORELET_FLOAT_MODE,
        ScoreError::SelfTest => SCORELET_SELF_TEST_FAILED,
        ScoreError::NoPolicy => SCORELET_NO_POLICY,
        ScoreError::NoProfile => SCORELET_NO_PROFILE,
        ScoreError::ForeignBuffer => SCORELET_FOREIGN_BUFFER,
        ScoreError::WrongKind => SCORELET_WRONG_KIND,
        ScoreError::RefusedCell => SCORELET_REFUSED_CELL,
        ScoreError::NotProbabilities => SCORELET_NOT_PROBABILITIES,
        _ => SCORELET_NOT_FINITE,
    }
}

/// A status in a few words, as a constant string that ends in NUL.
#[unsafe(no_mangle)]
pub extern "C" fn scorelet_status_text(status: scorelet_status) -> *const c_char {
    match status {
        SCORELET_OK => c"ok",
        SCORELET_BAD_POINTER => c"a pointer is NULL or misaligned, or buffers overlap",
        SCORELET_BAD_LENGTH => c"a length does not suit the model",
        SCORELET_SMALL_WORKSPACE => c"the workspace is too small",
        SCORELET_NOT_OPEN => c"the model is not open",
        SCORELET_NOT_FOUND => c"no such field, class or category",
        SCORELET_WRONG_TYPE => c"the field has another type",
        SCORELET_NOT_A_NUMBER => c"the text is not a number",
        SCORELET_NOT_UTF8 => c"the text is not UTF-8",
        SCORELET_NOT_FINITE => c"the score is not finite",
        SCORELET_FLOAT_MODE => c"the processor is in the wrong float mode",
        SCORELET_SELF_TEST_FAILED => c"the self-test failed",
        SCORELET_NO_POLICY => c"the model has no bad class",
        SCORELET_NO_PROFILE => c"the model has no profile of training rows",
        SCORELET_FOREIGN_BUFFER => c"the drift buffer is not this model's",
        SCORELET_WRONG_KIND => c"the model takes another kind of input",
        SCORELET_REFUSED_CELL => c"the row holds a refused cell",
        SCORELET_NOT_PROBABILITIES => c"the probabilities are not a scored row's",
        SCORELET_NOT_COMPOSED => c"the text's accents are not composed",
        SCORELET_NOT_A_MODEL => c"not a Scorelet model",
        SCORELET_TRUNCATED => c"the model is truncated",
        SCORELET_DAMAGED => c"the model is damaged",
        SCORELET_NEWER_VERSION => c"the model needs a newer library",
        SCORELET_MALFORMED => c"the model is malformed",
        SCORELET_NEEDS_DENSE => c"the model needs the dense feature",
        SCORELET_NEEDS_TREES => c"the model needs the trees feature",
        SCORELET_NEEDS_SOFT_TREES => c"the model needs the soft-trees feature",
        SCORELET_NEEDS_CONVOLUTION => c"the model needs the convolution feature",
        SCORELET_NEEDS_DISTANCES => c"the model needs the distances feature",
        SCORELET_NEEDS_TEXT => c"the model needs the text feature",
        SCORELET_UNSIGNED => c"the model is not signed",
        SCORELET_WRONG_SIGNATURE => c"the signature is not from a trusted key",
        SCORELET_OUTDATED => c"the serial number is too low",
        _ => c"unknown status",
    }
    .as_ptr()
}
