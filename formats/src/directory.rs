//! The table of contents after the envelope, and the records that name fields and classes.

use crate::decisions::{Policy, Profile};
use crate::text::TermBag;
use crate::{Array, List, envelope};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// Where each part of the model lies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Directory {
    /// The start of the SHA-256 of everything after it, up to the signature's trailer.
    pub fingerprint: [u8; 16],
    /// The smallest workspace that scores a row. Opening recomputes it.
    pub workspace_bytes: u32,
    /// One [`About`] record.
    pub about: List,
    /// A [`Field`] record for each value of a row.
    pub fields: List,
    /// A label for each probability.
    pub classes: List,
    /// The category fields, in order, so that scoring decodes no field record.
    pub category_fields: Array<CategoryField>,
    /// How much each field moves the score, as a share of 65,535.
    pub importance: Array<u16>,
    /// Synthetic rows, each followed by its expected probabilities.
    pub self_test: Array<f32>,
    /// The stages, for [`Stages`](crate::Stages) to read.
    pub stages: Array<u8>,
    /// How it was made, if that is known: the version, the data's hash and the options, as strings.
    pub origin: List,
    /// One record if the model gives points.
    pub policy: Array<Policy>,
    /// One record if the model takes documents. It then has no fields.
    pub text: Array<TermBag>,
    /// What reasons, ranges and drift are measured against.
    pub profile: Profile,
}

impl Directory {
    /// Where the directory ends.
    pub const END: usize = envelope::BYTES + size_of::<Self>();

    /// Reads the directory of a file.
    #[inline]
    pub fn read(file: &[u8]) -> Option<Self> {
        bytemuck::try_pod_read_unaligned(file.get(envelope::BYTES..Self::END)?).ok()
    }
}

/// What the model predicts, and how it was fitted.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct About<'a> {
    /// The name of the target column.
    pub target: &'a str,
    /// The learner, as the command line names it.
    pub learner: &'a str,
    /// Which of two classes the metrics treat as positive.
    pub positive: Option<u32>,
}

/// One input of the model.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Field<'a> {
    /// The column's name.
    pub name: &'a str,
    /// Any of [`EXPECTS_MISSING`](Self::EXPECTS_MISSING) and the flags after it.
    pub flags: u8,
    /// What it holds.
    pub values: FieldValues,
}

impl Field<'_> {
    /// Training saw enough missing values to learn from.
    pub const EXPECTS_MISSING: u8 = 1;
    /// `true`, `yes` and `1` are one value, and so are their opposites.
    pub const TRUTH_VALUES: u8 = 2;
    /// Every spelling of a missing number is a missing category too.
    pub const MISSING_LIKE_NUMBERS: u8 = 4;
    /// A table's reader must not take `45%` for 0.45, since training had numbers such as 45.
    pub const REFUSES_PERCENTAGES: u8 = 8;
}

/// What a field holds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum FieldValues {
    /// Numbers.
    Numbers,
    /// Categories.
    Categories(Categories),
    /// Numbers, of which these are codes and not amounts.
    NumbersWithCodes(Array<SpecialCode>),
}

/// A number that stands for something other than an amount, as a bureau's −9 does for "no record".
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SpecialCode {
    /// The number, which may be infinite.
    pub value: f32,
    /// 1 if training saw it for enough customers to learn from, or else 0.
    pub is_expected: u32,
}

/// The values of a category field. Both lists ascend by their ASCII-lower-cased bytes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Categories {
    /// The categories' names. The index after the last one means "other".
    pub names: List,
    /// [`Alias`] records.
    pub aliases: List,
}

/// Another spelling of a category: in another letter case outside ASCII, or as a shorter numeral.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Alias<'a> {
    /// The other spelling.
    pub spelling: &'a str,
    /// The category's index.
    pub index: u32,
}

/// What scoring needs to know of a category field.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct CategoryField {
    /// The field's index.
    pub field: u16,
    /// Its number of categories, which is also the index of "other".
    pub count: u16,
}
