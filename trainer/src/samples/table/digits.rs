//! Tells whether a column of digits holds amounts, or codes that reading as numbers would spoil.

use super::groups::customer_key;
use crate::samples::MIN_CUSTOMERS;
use rustc_hash::FxHashMap;
use scorelet_data::Column;

/// From here on, an `f32` merges neighbouring whole numbers.
const SINGLE_LIMIT: f64 = (1 << 24) as f64;
/// From here on, so does an `f64`.
pub(super) const DOUBLE_LIMIT: f64 = (1_u64 << 53) as f64;
/// Beside more different short numbers than this, a few long ones are special codes among amounts.
const FEW_VALUES: usize = 50;

/// What a column's numbers lose in an `f32`.
#[derive(Default)]
pub(super) struct Digits {
    has_fraction: bool,
    has_leading_zero: bool,
    /// For each long whole number, the bits of its `f32` and a key to its exact value.
    long: Vec<(u32, u64)>,
    /// By the bits of its `f32`, the first spelling of each number like `1E2`, and its rows.
    exponents: FxHashMap<u32, (String, usize)>,
    /// Whether two of those spellings are one number.
    exponents_collide: bool,
}

/// What a column of numbers turns out to hold.
#[derive(Debug, PartialEq)]
pub(super) enum Meaning {
    Amounts,
    /// Whole numbers of which some become equal in an `f32`.
    RoundedAmounts,
    Codes,
}

impl Digits {
    #[inline(always)]
    pub fn add_number(&mut self, value: f64, column: &Column, row: usize) {
        if value.abs() >= SINGLE_LIMIT {
            self.add_long(value, column, row);
        } else {
            self.has_fraction |= f64::from(value as i32) != value;
        }
    }

    fn add_long(&mut self, value: f64, column: &Column, row: usize) {
        self.has_fraction |= value.fract().abs() > 0.0;
        if !self.has_fraction && value.is_finite() {
            let is_exact = value.abs() < DOUBLE_LIMIT;
            let key = if is_exact { value.to_bits() } else { customer_key(&column.text(row)) };
            self.long.push(((value as f32).to_bits(), key));
        }
    }

    /// Looks at how a frame's cells are written, once their numbers have been added.
    pub fn add_spellings(&mut self, column: &Column) {
        if self.has_fraction || self.has_leading_zero {
            return;
        }
        for cell in column.code_like_cells() {
            if !cell.contains(['e', 'E']) {
                self.has_leading_zero = true;
            } else if let Ok(value) = cell.parse::<f32>() {
                let (first, rows) =
                    self.exponents.entry(value.to_bits()).or_insert((cell.into(), 0));
                self.exponents_collide |= !first.eq_ignore_ascii_case(cell);
                *rows += 1;
            }
        }
    }

    /// `values` are the column's numbers. They are codes if leading zeros or collisions suggest so,
    /// and most rows share their value with several others.
    pub fn meaning(mut self, values: &[f32]) -> Meaning {
        self.long.sort_unstable();
        let long_collide = self.long.windows(2).any(|own| own[0].0 == own[1].0 && own[0] != own[1]);
        if self.has_fraction
            || !(self.has_leading_zero || long_collide || !self.exponents.is_empty())
        {
            return Meaning::Amounts;
        }
        let mut short_rows = FxHashMap::<u32, usize>::default();
        // Half of a column of amounts may be 0, which says nothing of the rest.
        for value in values.iter().filter(|own| (1.0..SINGLE_LIMIT as f32).contains(&own.abs())) {
            *short_rows.entry(value.to_bits()).or_default() += 1;
        }
        let is_also_plain =
            |(bits, (_, rows)): (&u32, &(String, usize))| short_rows.get(bits) > Some(rows);
        let spellings_collide = self.exponents_collide || self.exponents.iter().any(is_also_plain);

        let long_rows = self.long.chunk_by(|a, b| a == b).map(<[_]>::len);
        let rows_by_value = short_rows.values().copied().chain(long_rows);
        let rows: usize = rows_by_value.clone().sum();
        let shared_rows: usize = rows_by_value.filter(|&rows| rows >= MIN_CUSTOMERS).sum();
        let are_long_codes =
            long_collide && (2 * self.long.len() > rows || short_rows.len() <= FEW_VALUES);
        if (self.has_leading_zero || spellings_collide || are_long_codes) && 2 * shared_rows > rows
        {
            Meaning::Codes
        } else if long_collide {
            Meaning::RoundedAmounts
        } else {
            Meaning::Amounts
        }
    }
}
