//! Numbers as people write them: `1,234.5`, `1.234,5`, `($12)`, `7%`.

use super::text::is_missing;

const CURRENCY_SIGNS: &str = "$€£¥₹₽₩₺₪₫₱₦₴฿";
const CURRENCY_NAMES: &str =
    "USD EUR GBP CHF JPY CNY INR CAD AUD SEK NOK DKK PLN CZK BRL kr kr. zł Kč";
/// What comes before the sign in `R$` or `US$`.
const DOLLARS: [&str; 7] = ["R", "US", "A", "C", "CA", "NZ", "HK"];
const MINUS: [char; 3] = ['-', '−', '–'];

/// What comes before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl DecimalMark {
    /// This mark, and the other one, which may then part the thousands.
    fn letters(self) -> (char, char) {
        if self == Self::Point { ('.', ',') } else { (',', '.') }
    }
}

/// The value of up to 8 digits at the start of `padded`, with no branch on their count.
#[inline(always)]
fn digits(padded: &[u8], count: usize) -> Option<u64> {
    const EACH: u64 = u64::MAX / 255;
    let bytes = u64::from_le_bytes(*padded.first_chunk()?);
    let values =
        (count.wrapping_sub(1) < 8).then(|| (bytes ^ (0x30 * EACH)) << (64 - 8 * count))?;
    if (values | values.wrapping_add(0x76 * EACH)) & (0x80 * EACH) != 0 {
        return None;
    }
    let pairs = (values.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// A short number such as `-12` or `0.25`, from the first `length` bytes of `padded`. Its digits
/// and its power of ten are exact in an `f64`, so their quotient is what `str::parse` gives. Any
/// other cell gives `None`, as may one with fewer than 8 bytes after it, and is left to [`read`].
#[inline(always)]
pub(crate) fn short(padded: &[u8], length: usize, mark: Option<DecimalMark>) -> Option<f64> {
    const TENS: [u64; 15] = {
        let mut tens = [1; 15];
        let mut power = 1;
        while power < tens.len() {
            tens[power] = 10 * tens[power - 1];
            power += 1;
        }
        tens
    };
    let sign = usize::from(*padded.first()? == b'-');
    let padded = &padded[sign..];
    let length = length.checked_sub(sign)?;
    let value = match digits(padded, length) {
        Some(whole) => whole as i64 as f64,
        None => {
            const EACH: u64 = u64::MAX / 255;
            let others =
                u64::from_le_bytes(*padded.first_chunk()?) ^ (mark?.letters().0 as u64 * EACH);
            let marks = others.wrapping_sub(EACH) & !others & (0x80 * EACH);
            let place =
                (marks != 0 && length <= 16).then(|| marks.trailing_zeros() as usize / 8)?;
            let fraction = &padded[place + 1..];
            let places = length.checked_sub(place + 1)?;
            let fraction = match places {
                ..=8 => digits(fraction, places)?,
                _ => digits(fraction, places - 8)? * TENS[8] + digits(&fraction[places - 8..], 8)?,
            };
            let whole = digits(padded, place)?;
            (whole * TENS[places] + fraction) as i64 as f64 / TENS[places] as i64 as f64
        }
    };
    Some(f64::from_bits(value.to_bits() | (sign as u64) << 63))
}

/// A cell's value if `mark` is the decimal mark. A missing value is NaN.
pub(crate) fn read(cell: &str, mark: DecimalMark) -> Option<f64> {
    let plain = cell.parse().ok().filter(|_| mark == DecimalMark::Point || !cell.contains('.'));
    plain.or_else(|| match cell.find(|letter: char| letter.is_ascii_digit()) {
        Some(first_digit) => formatted(cell, first_digit, mark),
        None if is_missing(cell) || cell == "–" || cell == "—" => Some(f64::NAN),
        // The accounting format writes zero as a dash beside the currency.
        None => {
            let sign = cell.strip_suffix('-').or(cell.strip_prefix('-'))?.trim();
            (sign.chars().count() == 1 && CURRENCY_SIGNS.contains(sign)).then_some(0.0)
        }
    })
}

/// A cell's size under either mark, if it is a number.
pub(crate) fn magnitude(cell: &str) -> Option<f64> {
    let value = read(cell, DecimalMark::Point).or_else(|| read(cell, DecimalMark::Comma));
    value.map(f64::abs).filter(|value| value.is_finite())
}

/// Whether a cell is a finite number under either mark.
pub(crate) fn is_number(cell: &str) -> bool {
    magnitude(cell).is_some()
}

fn formatted(cell: &str, first_digit: usize, mark: DecimalMark) -> Option<f64> {
    let (mark, other) = mark.letters();
    let start = first_digit - usize::from(cell[..first_digit].ends_with(mark));
    let end = cell.rfind(|letter: char| letter.is_ascii_digit())? + 1;
    let (is_negative, is_percentage) = affixes(&cell[..start], &cell[end..])?;
    let (body, exponent) = match cell[start..end].split_once(['e', 'E']) {
        Some((body, exponent)) => (body, exponent.parse::<i16>().ok()?),
        None => (&cell[start..end], 0),
    };
    let (whole, fraction) = body.split_once(mark).unwrap_or((body, ""));
    if !is_grouped(whole, other) || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // Moving the exponent, unlike dividing by 100, gives `7.1%` the very bits of `0.071`.
    let exponent = i32::from(exponent) - 2 * i32::from(is_percentage);
    let whole = whole.replace(|letter: char| !letter.is_ascii_digit(), "");
    let value: f64 = format!("{whole}.{fraction}e{exponent}").parse().ok()?;
    Some(if is_negative { -value } else { value })
}

/// Whether these are bare digits, or groups of them as in `1,234,567` or India's `12,34,567`.
fn is_grouped(whole: &str, other_mark: char) -> bool {
    let Some(separator) = whole.chars().find(|letter| !letter.is_ascii_digit()) else {
        return true;
    };
    let last = whole.matches(separator).count();
    let fits = |(index, group): (usize, &str)| {
        let sized = match index {
            0 => (1..=3).contains(&group.len()) && !group.starts_with('0'),
            _ => group.len() == 3 || (group.len() == 2 && index < last && separator == ','),
        };
        sized && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    (separator == other_mark || " \u{a0}\u{2009}\u{202f}'’".contains(separator))
        && whole.split(separator).enumerate().all(fits)
}

/// Whether what stands around some digits makes them negative, and a percentage. It is `None` if it
/// makes them no number.
fn affixes(before: &str, after: &str) -> Option<(bool, bool)> {
    let mut signs = 0;
    let mut units = 0;
    let mut name = String::new();
    let brackets = [before.matches('(').count(), after.matches(')').count()];
    let letters = before.chars().filter(|&letter| letter != '(' && letter != '+');
    for letter in letters.chain(after.chars().filter(|&letter| letter != ')')) {
        match letter {
            _ if MINUS.contains(&letter) => signs += 1,
            _ if letter == '%' || CURRENCY_SIGNS.contains(letter) => units += 1,
            _ if !letter.is_whitespace() => name.push(letter),
            _ => {}
        }
    }
    // Without a space, `CAD2` is more likely a code.
    let is_apart = before.ends_with(char::is_whitespace) || after.starts_with(char::is_whitespace);
    let is_known = name.is_empty()
        || (is_apart && CURRENCY_NAMES.split(' ').any(|known| known == name))
        || (before.contains('$') && DOLLARS.contains(&name.as_str()));
    let signs = signs + brackets[0];
    (is_known && brackets[0] == brackets[1] && signs <= 1 && units <= 1)
        .then(|| (signs == 1, before.contains('%') || after.contains('%')))
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn formats_give_the_plain_value() {
        let points = "-1,234.5|($1,234.50)|$(1234.5)|−1 234.5|1'234.5-|-$1,234.5|USD -1,234.5 |\
                      -123,450%|-1.2345E+3";
        let commas = "-1.234,5|-1\u{202f}234,50 €|(1234,5)|-1,2345e3|-R$ 1.234,5|-1 234,5 kr";
        for (cells, mark) in [(points, Point), (commas, Comma)] {
            cells.split('|').for_each(|cell| assert_eq!(read(cell, mark), Some(-1234.5), "{cell}"));
        }
        for (cell, value) in
            [("7.1%", 0.071), ("12,34,567", 1_234_567.0), ("$ -", 0.0), ("$.5", 0.5)]
        {
            assert_eq!(read(cell, Point), Some(value), "{cell}");
        }
    }

    #[test]
    fn codes_dates_and_typos_are_not_numbers() {
        let cells = "3+|1-2|A13|CAD2|31.01.2024|1,23,4|1,,234|0,123,456|(5|--5|(-5)|$$5|5 kg|1 2|\
                     1e|$|1,234 567|12:30|<5";
        assert_eq!(cells.split('|').find(|cell| is_number(cell)), None);
    }

    #[test]
    fn the_shortcut_gives_the_bits_of_the_standard_parser() {
        let mut state = 1_u64;
        let mut taken = 0;
        for _ in 0..300_000 {
            let mut below = |limit: u64| {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                ((state >> 33) % limit) as usize
            };
            let letters = b"012345678901234567890123456789...-/:";
            let cell: String = (0..below(19)).map(|_| char::from(letters[below(36)])).collect();
            let padded = format!("{cell},1.5,-2,3");
            if let Some(value) = short(padded.as_bytes(), cell.len(), Some(Point)) {
                assert_eq!(Ok(value.to_bits()), cell.parse().map(f64::to_bits), "{cell}");
                taken += 1;
            }
        }
        assert!(taken > 50_000);
    }
}
