//! A model's inputs: their names, and the `f32` that stands for a cell's text.

use crate::NotANumber;
use crate::meter::MeteredFile;
use crate::spelling::{
    TRUTH_VALUES, folded, is_missing_among_numbers, is_missing_anywhere, may_be_decomposed,
    parse_number, shortest_numeral, trimmed, truth_value,
};
use core::cmp::Ordering;
use scorelet_formats::decisions::Usual;
use scorelet_formats::{
    self as formats, Alias, Categories, CategoryField, Directory, FieldValues, List, SpecialCode,
    Unaligned, Version,
};

/// The bits of the NaN that stands in a row for a cell that could not be read. Any other NaN is a
/// missing value, but a row that holds this one is never scored.
pub const REFUSED_BITS: u32 = 0x7FCB_ADC0;

/// Whether any of these values is the NaN of [`REFUSED_BITS`].
#[inline(always)]
pub fn has_refused(values: &[f32]) -> bool {
    // The least difference takes two vector instructions, where a list of truth values takes more.
    values.iter().fold(u32::MAX, |least, value| least.min(value.to_bits() ^ REFUSED_BITS)) == 0
}

/// What was unusual about a field's value. The row is scored all the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notes {
    /// A missing value or a special code where training saw too few to learn from.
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

impl core::ops::BitOrAssign for Notes {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.unexpected_gap |= other.unexpected_gap;
        self.unknown_category |= other.unknown_category;
        self.out_of_range |= other.out_of_range;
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
        self.has(formats::Field::EXPECTS_MISSING)
    }

    /// Whether training had plain numbers mostly above 1, so that `45%` could mean 45 or 0.45.
    pub fn refuses_percentages(&self) -> bool {
        self.has(formats::Field::REFUSES_PERCENTAGES)
    }

    #[inline]
    fn has(&self, flag: u8) -> bool {
        self.record.flags & flag != 0
    }

    #[inline]
    fn categories(&self) -> Option<Categories> {
        match self.record.values {
            FieldValues::Categories(categories) => Some(categories),
            _ => None,
        }
    }

    /// The numbers that are codes in this field, and not amounts.
    #[inline]
    pub fn special_codes(&self) -> impl Iterator<Item = SpecialCode> + use<'a> {
        let codes = match self.record.values {
            FieldValues::NumbersWithCodes(codes) => codes.read(self.file),
            _ => None,
        };
        codes.unwrap_or_default().iter().map(|code| code.get())
    }

    /// The version of the format whose rules match this field's text.
    pub fn version(&self) -> Version {
        Version::of(self.file)
    }

    /// The typical value and the range that is not noted, unless the model saw no training rows.
    #[inline]
    pub fn usual(&self) -> Option<Usual> {
        self.usual.map(|usual| usual.get())
    }

    /// How many categories the field holds, or `None` for a number. This is also the index that
    /// stands for any other category.
    pub fn category_count(&self) -> Option<usize> {
        self.categories().map(|categories| categories.names.len())
    }

    /// The name of a category.
    pub fn category(&self, index: usize) -> Option<&'a str> {
        self.categories()?.names.get(self.file, index)
    }

    /// The row's value for a category, or `None` if this is a number field. A stored spelling
    /// matches first, in any letter case and with any spaces around it. Then come the spellings of a
    /// missing value, the same numeral, and the same truth value.
    ///
    /// Text that matches nothing is "other", unless its accents are not composed (NFC), in which
    /// case it might have matched. That gives the NaN of [`REFUSED_BITS`], which is never scored.
    ///
    /// Unlike [`parse`](Self::parse), this links no number parser.
    pub fn parse_category(&self, text: &str) -> Option<f32> {
        let other = self.category_count()? as f32;
        Some(match text.trim_ascii() {
            "" => f32::NAN,
            text => match self.find_category(text.bytes()) {
                Some(index) => index,
                None if self.version() == Version::One => other,
                None => self.match_loosely(trimmed(text)).unwrap_or(other),
            },
        })
    }

    /// The value of text that is no stored spelling as it stands, unless it is "other".
    fn match_loosely(&self, text: &str) -> Option<f32> {
        let is_missing = if self.has(formats::Field::MISSING_LIKE_NUMBERS) {
            is_missing_among_numbers(text)
        } else {
            is_missing_anywhere(text)
        };
        let by_truth = || {
            let truth = usize::from(self.truth_value(text)?);
            TRUTH_VALUES.iter().find_map(|pair| self.find_category(pair[truth].bytes()))
        };
        (self.find_category(text.bytes()))
            .or_else(|| self.find_category(folded(text)))
            .or(is_missing.then_some(f32::NAN))
            .or_else(|| self.find_category(shortest_numeral(text)?.bytes()))
            .or_else(by_truth)
            .or_else(|| may_be_decomposed(text).then_some(f32::from_bits(REFUSED_BITS)))
    }

    /// The index of the category that has this name or alias, in any ASCII letter case.
    fn find_category(&self, spelling: impl Iterator<Item = u8> + Clone) -> Option<f32> {
        let Categories { names, aliases } = self.categories()?;
        let order = |entry: &str| compare(entry, spelling.clone());
        let alias = |index| aliases.get::<Alias>(self.file, index);
        let by_name = search(names.len(), &|index| self.category(index).map(order));
        let index = by_name.or_else(|| {
            let found = search(aliases.len(), &|index| Some(order(alias(index)?.spelling)))?;
            Some(alias(found)?.index as usize)
        });
        index.map(|index| index as f32)
    }

    /// What text such as `true` or `no` says, if this field holds truth values.
    pub fn truth_value(&self, text: &str) -> Option<bool> {
        self.has(formats::Field::TRUTH_VALUES).then(|| truth_value(trimmed(text)))?
    }

    /// The row's value for a cell's text.
    ///
    /// # Errors
    /// If this is a number field and the text is not a plain number, a missing value or, in a field
    /// of 0 and 1, a truth value.
    #[inline]
    pub fn parse(&self, text: &str) -> Result<f32, NotANumber> {
        let number = || {
            parse_number(trimmed(text))
                .or_else(|error| self.truth_value(text).map(f32::from).ok_or(error))
        };
        self.parse_category(text).map_or_else(number, Ok)
    }

    /// What is unusual about this value.
    #[inline]
    pub fn notes(&self, value: f32) -> Notes {
        if let Some(code) = self.special_codes().find(|code| code.value == value) {
            return Notes { unexpected_gap: code.is_expected == 0, ..Notes::default() };
        }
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
fn compare(left: &str, right: impl Iterator<Item = u8>) -> Ordering {
    let lower = |byte: u8| byte.to_ascii_lowercase();
    left.bytes().map(lower).cmp(right.map(lower))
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
            categories = match record.values {
                FieldValues::Numbers => None,
                FieldValues::Categories(lists) => Some(lists),
                FieldValues::NumbersWithCodes(codes) => file.read(codes).map(|_| None)?,
            };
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
        let next = entry(index).filter(|next| compare(previous, next.bytes()).is_lt())?;
        file.count_string(next)?;
        previous = next;
    }
    Some(())
}

/// A binary search. `order` says how an entry compares with what is sought.
fn search(len: usize, order: &dyn Fn(usize) -> Option<Ordering>) -> Option<usize> {
    let mut low = 0;
    let mut high = len;
    while low < high {
        let middle = low.midpoint(high);
        match order(middle)? {
            Ordering::Less => low = middle + 1,
            Ordering::Equal => return Some(middle),
            Ordering::Greater => high = middle,
        }
    }
    None
}
