//! A model's inputs: their names, and the `f32` that stands for a cell's text.

use crate::NotANumber;
use crate::meter::MeteredFile;
use core::cmp::Ordering;
use scorelet_formats::decisions::Usual;
use scorelet_formats::{
    self as formats, Alias, Categories, CategoryField, Directory, List, Unaligned,
};

/// How a missing number is written, in any letter case. In a category field these are values.
const MISSING: [&str; 12] =
    ["", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", "none", "?", "-", "."];

/// Reads a number as every part of Scorelet does: to `f64`, then rounded once.
/// A missing value is NaN.
///
/// # Errors
/// If the text is neither a number nor one of the spellings of a missing value.
#[inline]
pub fn parse_number(text: &str) -> Result<f32, NotANumber> {
    let text = text.trim_ascii();
    match text.parse::<f64>() {
        Ok(number) => Ok(number as f32),
        Err(_) if MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(text)) => Ok(f32::NAN),
        Err(_) => Err(NotANumber),
    }
}

/// What was unusual about a field's value. The row is scored all the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notes {
    /// A missing value where training saw too few to learn from. It is scored as the typical value.
    pub unexpected_gap: bool,
    /// A category that the model does not hold. It is scored as "other".
    pub unknown_category: bool,
    /// A number far outside those that training saw.
    pub out_of_range: bool,
}

impl Notes {
    /// Whether there is anything to note.
    #[inline]
    pub fn any(self) -> bool {
        self.unexpected_gap | self.unknown_category | self.out_of_range
    }
}

/// One input of a model.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    file: &'a [u8],
    index: usize,
    record: formats::Field<'a>,
    usual: Option<&'a Unaligned<Usual>>,
}

impl<'a> Field<'a> {
    pub(crate) fn read(
        file: &'a [u8],
        fields: List,
        usual: &'a [Unaligned<Usual>],
        index: usize,
    ) -> Option<Self> {
        Some(Self { file, index, record: fields.get(file, index)?, usual: usual.get(index) })
    }

    /// The column's name.
    pub fn name(&self) -> &'a str {
        self.record.name
    }

    /// The field's place in a row.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Whether training saw enough missing values in this field to learn from them.
    pub fn expects_gaps(&self) -> bool {
        self.record.expects_gaps
    }

    /// The typical value and the range that is not noted, unless the model saw no training rows.
    #[inline]
    pub fn usual(&self) -> Option<Usual> {
        self.usual.map(|usual| usual.get())
    }

    /// How many categories the field holds, or `None` for a number. This is also the index that
    /// stands for any other category.
    pub fn category_count(&self) -> Option<usize> {
        self.record.categories.map(|categories| categories.names.len())
    }

    /// The name of a category.
    pub fn category(&self, index: usize) -> Option<&'a str> {
        self.record.categories?.names.get(self.file, index)
    }

    /// The row's value for a category, whatever its letter case and surrounding spaces, or `None`
    /// if this is a number field. Empty text is a missing value.
    ///
    /// Unlike [`parse`](Self::parse), this links no number parser.
    pub fn parse_category(&self, text: &str) -> Option<f32> {
        let Categories { names, aliases } = self.record.categories?;
        let text = text.trim_ascii();
        if text.is_empty() {
            return Some(f32::NAN);
        }
        let alias = |index| aliases.get::<Alias>(self.file, index);
        let index = search(names.len(), text, &|index| self.category(index)).or_else(|| {
            let found = search(aliases.len(), text, &|index| Some(alias(index)?.spelling))?;
            Some(alias(found)?.index as usize)
        });
        Some(index.unwrap_or(names.len()) as f32)
    }

    /// The row's value for a cell's text.
    ///
    /// # Errors
    /// If this is a number field and the text is neither a number nor a missing value.
    #[inline]
    pub fn parse(&self, text: &str) -> Result<f32, NotANumber> {
        self.parse_category(text).map_or_else(|| parse_number(text), Ok)
    }

    /// What is unusual about this value.
    #[inline]
    pub fn notes(&self, value: f32) -> Notes {
        Notes {
            unexpected_gap: value.is_nan() && !self.expects_gaps(),
            unknown_category: self
                .category_count()
                .is_some_and(|count| known_or_other(value, count as u16) == count as f32),
            out_of_range: self
                .usual()
                .is_some_and(|usual| (value < usual.lowest) | (value > usual.highest)),
        }
    }
}

/// Maps anything but a missing value or the index of one of `count` categories to the index
/// of "other".
#[inline(always)]
pub(crate) fn known_or_other(value: f32, count: u16) -> f32 {
    // Adding 2^23 rounds to a whole number, and vectorises on every level.
    const ROUND: f32 = 8_388_608.0;
    let other = f32::from(count);
    let known = (value >= 0.0) & (value < other) & ((value + ROUND) - ROUND == value);
    if known | value.is_nan() { value } else { other }
}

/// Orders two texts by their ASCII-lower-cased bytes.
fn compare(left: &str, right: &str) -> Ordering {
    for (left, right) in left.bytes().zip(right.bytes()) {
        let order = left.to_ascii_lowercase().cmp(&right.to_ascii_lowercase());
        if order.is_ne() {
            return order;
        }
    }
    left.len().cmp(&right.len())
}

/// Checks that every field decodes, and that the directory lists exactly those with categories.
///
/// Neighbours that share a record, or share their categories, are checked once.
pub(crate) fn check_fields(file: &MeteredFile, directory: &Directory) -> Option<()> {
    let mut listed = directory.category_fields.read(file.unmetered())?.iter();
    let mut last_offset = None;
    let mut categories = None;
    // These are the bytes of two lists. Zeros stand for empty ones, which need no check.
    let mut last_checked = 0;
    for index in 0..directory.fields.len() {
        let offset = directory.fields.0.read(file.unmetered())?.get(index)?;
        if last_offset != Some(offset.get()) {
            let record: formats::Field = directory.fields.get(file.unmetered(), index)?;
            file.count_string(record.name)?;
            categories = record.categories;
            last_offset = Some(offset.get());
        }
        let Some(Categories { names, aliases }) = categories else { continue };
        let expected =
            CategoryField { field: index.try_into().ok()?, count: names.len().try_into().ok()? };
        listed.next().filter(|found| found.get() == expected)?;
        let lists: u128 = bytemuck::cast([names, aliases]);
        if lists != last_checked {
            check_categories(file, names, aliases)?;
            last_checked = lists;
        }
    }
    (listed.len() == 0).then_some(())
}

/// Checks that a field's categories decode and are in the order that searching needs.
fn check_categories(file: &MeteredFile, names: List, aliases: List) -> Option<()> {
    check_ascending(file, names.len(), &|index| names.get(file.unmetered(), index))?;
    check_ascending(file, aliases.len(), &|index| {
        let alias: Alias = aliases.get(file.unmetered(), index)?;
        ((alias.index as usize) < names.len()).then_some(alias.spelling)
    })
}

fn check_ascending<'a>(
    file: &MeteredFile,
    len: usize,
    entry: &dyn Fn(usize) -> Option<&'a str>,
) -> Option<()> {
    let mut previous = "";
    for index in 0..len {
        let next = entry(index).filter(|next| compare(previous, next).is_lt())?;
        file.count_string(next)?;
        previous = next;
    }
    Some(())
}

fn search<'a>(len: usize, text: &str, entry: &dyn Fn(usize) -> Option<&'a str>) -> Option<usize> {
    let mut low = 0;
    let mut high = len;
    while low < high {
        let middle = low.midpoint(high);
        match compare(entry(middle)?, text) {
            Ordering::Less => low = middle + 1,
            Ordering::Equal => return Some(middle),
            Ordering::Greater => high = middle,
        }
    }
    None
}
