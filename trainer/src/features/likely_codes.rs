//! Finds numbers that look like special codes, though the user has not named them.

use super::Distribution;
use crate::samples::Sample;
use rayon::prelude::*;

/// Either end of a field holds at most this many different codes.
const MOST_AT_AN_END: usize = 10;
/// A value lies far from the rest if the distance to them is this many times their whole width. Among
/// only a few values such distances are common, and one written with nines is suspect sooner.
const WIDTHS: f32 = 2.0;
const WIDTHS_AMONG_FEW: f32 = 4.0;
const WIDTHS_FOR_NINES: f32 = 0.5;
const FEW_VALUES: usize = 10;
/// Beside this many other values, even −1 stands out.
const MANY_VALUES: usize = 20;
/// This many rows show every code that is common enough to matter.
const ENOUGH_ROWS: usize = 50_000;

/// For each field, the values that enough customers share and that look like codes.
pub(crate) fn likely_codes(sample: &Sample) -> Vec<Vec<f32>> {
    let of_field = |(distribution, index): (Distribution, usize)| {
        if sample.fields()[index].is_category() { Vec::new() } else { of_values(&distribution) }
    };
    let distributions = Distribution::of_fields(&sample.thinned(ENOUGH_ROWS));
    distributions.into_par_iter().zip(0..sample.fields().len()).map(of_field).collect()
}

fn of_values(distribution: &Distribution) -> Vec<f32> {
    let values: Vec<f32> = distribution.values().collect();
    let mut amounts = &values[connected(&values, distribution.typical())];
    let negatives = amounts.partition_point(|&value| value < 0.0);
    if are_negative_codes(&amounts[..negatives], &amounts[negatives..]) {
        amounts = &amounts[negatives..];
    }
    let is_outside = |value: &f32| Some(value) < amounts.first() || Some(value) > amounts.last();
    let codes = values.iter().copied().filter(is_outside);
    codes.filter(|&code| distribution.is_common(code)).collect()
}

/// A code as people write it. From eight nines on, an `f32` holds the next power of ten in their place.
pub(crate) fn code_text(code: f32) -> String {
    let text = code.to_string();
    match text.trim_start_matches('-').strip_prefix('1') {
        Some(zeros) if zeros.len() >= 8 && zeros.bytes().all(|digit| digit == b'0') => {
            text.replace('1', "").replace('0', "9")
        }
        _ => text,
    }
}

/// Whether a number is like 99, 998 or −9999.
fn is_nines(value: f32) -> bool {
    let digits = code_text(value.abs());
    digits.len() > 1 && digits.bytes().rev().skip(1).all(|digit| digit == b'9')
}

/// The places of the ascending values that are not far from the rest. They grow from the middle
/// outwards, for as long as the next value is near.
fn connected(values: &[f32], typical: f32) -> std::ops::Range<usize> {
    let count = values.len();
    if count < 3 {
        return 0..count;
    }
    let distance = |place: usize| values[place + 1] - values[place];
    let (mut first, mut last) = if count > 2 * MOST_AT_AN_END + 1 {
        (MOST_AT_AN_END, count - 1 - MOST_AT_AN_END)
    } else {
        // The typical value may itself be a code. Where there are enough others, their middle is safer.
        let middle = values.partition_point(|&value| value < typical).clamp(1, count - 2);
        let middle = if count > FEW_VALUES { count / 2 } else { middle };
        if distance(middle - 1) < distance(middle) {
            (middle - 1, middle)
        } else {
            (middle, middle + 1)
        }
    };
    loop {
        let is_near = |distance: f32, value: f32| {
            let widths = match last - first {
                ..FEW_VALUES => WIDTHS_AMONG_FEW,
                _ if is_nines(value) => WIDTHS_FOR_NINES,
                _ => WIDTHS,
            };
            distance <= widths * (values[last] - values[first])
        };
        if first > 0 && is_near(distance(first - 1), values[first - 1]) {
            first -= 1;
        } else if last + 1 < count && is_near(distance(last), values[last + 1]) {
            last += 1;
        } else {
            // Codes are the exception among a field's values.
            return if 2 * (last + 1 - first) >= count { first..last + 1 } else { 0..count };
        }
    }
}

/// Whether a few negative whole numbers stand apart from amounts that are never negative, as a
/// bureau's −7, −8 and −9 do. Those that go on with the amounts' own steps, as in −2, −1, 0, 1, do not.
fn are_negative_codes(negatives: &[f32], others: &[f32]) -> bool {
    let Some(&highest) = negatives.last() else { return false };
    negatives.len() <= MOST_AT_AN_END / 2
        && negatives.iter().all(|value| value.fract() == 0.0)
        && others.len() > negatives.len()
        && (others.len() > MANY_VALUES || (highest < -2.0 && others[0] <= 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes_among(amounts: impl Iterator<Item = i32>, more: &[i32]) -> Vec<f32> {
        let values: Vec<f32> = amounts.chain(more.iter().copied()).map(|own| own as f32).collect();
        of_values(&Distribution::new(values.repeat(6).into_iter(), None, None))
    }

    #[test]
    fn far_values_and_stray_negatives_look_like_codes() {
        assert_eq!(codes_among(18..90, &[999, -999]), [-999.0, 999.0]);
        assert_eq!(codes_among(0..14, &[96, 98]), [96.0, 98.0]);
        assert_eq!(codes_among(0..600, &[999]), [999.0]);
        assert_eq!(codes_among(0..2, &[9]), [9.0]);
        assert_eq!(codes_among(0..12, &[-7, -8, -9]), [-9.0, -8.0, -7.0]);
        assert_eq!(codes_among(0..400, &[-1]), [-1.0]);
        assert_eq!(codes_among(-16_000..0, &[365_243; 600]), [365_243.0]);
    }

    #[test]
    fn steps_tails_and_signed_amounts_do_not() {
        assert!(codes_among(-2..9, &[]).is_empty());
        assert!(codes_among(-50..400, &[]).is_empty());
        assert!(codes_among((0..16).map(|power| 1 << power), &[]).is_empty());
        assert!(codes_among(0..0, &[6, 12, 24, 36, 60, 120]).is_empty());
        assert!(codes_among(0..0, &[0, 1_000]).is_empty());
    }
}
