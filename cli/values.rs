//! Parses the values of options.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use scorelet_trainer::{GroupBy, Special};
use std::time::Duration;

pub fn choice<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    let find = move |given: String| {
        choices.iter().find(|choice| choice.0 == given).map_or(choices[0].1, |choice| choice.1)
    };
    PossibleValuesParser::new(choices.map(|(name, _)| name)).map(find)
}

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("it needs an = between the name and the value")
}

/// `COL=WORD`, where the word is one of `choices`.
pub fn column_with<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<(String, T), String> {
    let (column, word) = pair(text)?;
    let known = || {
        format!(
            "after the = comes {}",
            choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(" or ")
        )
    };
    Ok((
        column,
        choices
            .iter()
            .find(|choice| choice.0.eq_ignore_ascii_case(word.trim()))
            .ok_or_else(known)?
            .1,
    ))
}

/// A number, or a percentage as a share.
pub fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) =
        text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    number
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_finite())
        .map(|number| number / whole)
        .ok_or("it takes a number such as 0.2, or a percentage such as 20%")
}

/// From `LEAST` to `MOST` of those, with commas between them.
pub fn shares<const LEAST: usize, const MOST: usize>(
    text: &str,
) -> Result<[Option<f64>; 3], String> {
    let numbers: Vec<f64> = text.split(',').map(share).collect::<Result<_, _>>()?;
    if !(LEAST..=MOST).contains(&numbers.len()) {
        return Err(format!("it takes {LEAST} to {MOST} numbers with commas between them"));
    }
    Ok(std::array::from_fn(|place| numbers.get(place).copied()))
}

/// A number and its unit, which `units` gives in lower case.
fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (_, factor) = units.iter().find(|known| known.0.eq_ignore_ascii_case(unit.trim()))?;
    number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0).map(|number| number * factor)
}

pub fn size(text: &str) -> Result<usize, &'static str> {
    let units = [
        ("", 1.0),
        ("b", 1.0),
        ("kb", 1e3),
        ("k", 1024.0),
        ("kib", 1024.0),
        ("mb", 1e6),
        ("m", 1_048_576.0),
        ("mib", 1_048_576.0),
    ];
    quantity(text, &units)
        .map(|bytes| bytes as usize)
        .ok_or("a size is a number of bytes, or of kB, KiB, MB or MiB, such as 64KiB")
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds =
        quantity(text, &[("", 1.0), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3_600.0)]);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("a time is a number of seconds, or as in 90s, 10m or 2h")
}

pub fn group(text: &str) -> Result<GroupBy, std::convert::Infallible> {
    Ok(if text == "none" { GroupBy::None } else { GroupBy::Column(text.into()) })
}

/// `COL=CODE,CODE`, or only the codes for every column.
pub fn special(text: &str) -> Result<Special, String> {
    let (column, codes) =
        pair(text).map_or((None, text.into()), |(name, codes)| (Some(name), codes));
    let code = |code: &str| {
        let number = code.trim().replace('−', "-").parse::<f64>().ok().filter(|own| !own.is_nan());
        number.ok_or(format!("{code:?} is not a number; write codes as in COL=-7,-8,-9"))
    };
    Ok(Special { column, codes: codes.split(',').map(code).collect::<Result<_, _>>()? })
}
