//! Why a model does not open.

use core::fmt;

/// Why some bytes were refused as a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpenError {
    /// The bytes do not start as a model file does.
    NotAModel,
    /// There are fewer bytes than the file states.
    Truncated,
    /// The checksum does not match, or there are more bytes than the file states.
    Damaged,
    /// The file has this format version, which this build cannot read.
    Version(u16),
    /// The checksum matches, but the contents break a rule of the format.
    Malformed,
    /// The model needs the runtime's `dense` feature.
    NeedsDense,
    /// The model needs the runtime's `trees` feature.
    NeedsTrees,
    /// The model needs the runtime's `soft-trees` feature.
    NeedsSoftTrees,
    /// The model needs the runtime's `convolution` feature.
    NeedsConvolution,
    /// The model needs the runtime's `distances` feature.
    NeedsDistances,
    /// The model needs the runtime's `text` feature.
    NeedsText,
    /// A signature was required and the file has none.
    Unsigned,
    /// No trusted key made the signature.
    WrongSignature,
    /// The signature holds, but its serial number, given here, is too low.
    Outdated(u32),
    /// So many of the model's parts share the same bytes that checking or copying them for each part
    /// would take work out of all proportion to the file's length.
    Repetitive,
}

impl fmt::Display for OpenError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let needs = |f: &mut fmt::Formatter, feature| {
            write!(f, "the model needs the runtime's `{feature}` feature")
        };
        match self {
            Self::NotAModel => f.write_str("it is not a Scorelet model"),
            Self::Truncated => {
                f.write_str("the model is truncated: it ends before its stated length")
            }
            Self::Damaged => {
                f.write_str("the model is damaged: its checksum or length does not match")
            }
            Self::Version(version) => {
                write!(f, "the model has format version {version} and needs a newer Scorelet")
            }
            Self::Malformed => {
                f.write_str("the model is malformed: it breaks a rule of the format")
            }
            Self::NeedsDense => needs(f, "dense"),
            Self::NeedsTrees => needs(f, "trees"),
            Self::NeedsSoftTrees => needs(f, "soft-trees"),
            Self::NeedsConvolution => needs(f, "convolution"),
            Self::NeedsDistances => needs(f, "distances"),
            Self::NeedsText => needs(f, "text"),
            Self::Unsigned => f.write_str("the model is not signed"),
            Self::WrongSignature => f.write_str("the model's signature is not from a trusted key"),
            Self::Outdated(serial) => write!(f, "the model's serial number, {serial}, is too low"),
            Self::Repetitive => f.write_str("the model uses the same bytes too many times over"),
        }
    }
}

impl core::error::Error for OpenError {}
