//! Dates as people write them, and their order in time.

use jiff::civil::{Date, DateTime};

const MONTHS: &str = "january february march april may june july august september october \
                      november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

pub(crate) const UNIX_EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// Which of the day and the month comes first in `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

/// A date's seconds since 1970 if its day comes before its month, and if after. Only a date such
/// as `1/2/24` has two different readings, and only one such as `1/31/24` lacks one.
type Readings = [Option<i64>; 2];

/// The place in `names` of the one that `word` is or abbreviates.
fn named(names: &str, word: &str) -> Option<i64> {
    let starts = |name: &str| name.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
    names.split(' ').position(|name| word.len() >= 3 && starts(name)).map(|place| place as i64)
}

/// The seconds from 1970 to the start of a day, if there is such a day in a likely year.
fn midnight(year: i64, month: i64, day: i64) -> Option<i64> {
    // A year of two digits is read as POSIX does.
    let year = match year {
        0..69 => 2000 + year,
        69..100 => 1900 + year,
        1800..2300 => year,
        _ => return None,
    };
    let date = Date::new(year as i16, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Some(date.duration_since(UNIX_EPOCH.date()).as_secs())
}

/// A date as in `2024-01-31`, with its time unless that is midnight.
pub(crate) fn date_text(date: DateTime) -> String {
    if date == date.start_of_day() {
        date.date().to_string()
    } else {
        format!("{} {}", date.date(), date.time())
    }
}

/// The seconds of `10:30`, `2:05:09 PM` or `10:30:00.25+02:00`, in UTC where a zone is given.
fn seconds(time: &str) -> Option<i64> {
    let clock = |text: &str| {
        let mut parts = text.split(':').zip([3600, 60, 1]);
        parts
            .try_fold(0, |sum, (part, unit)| Some(sum + unit * i64::from(part.parse::<u8>().ok()?)))
    };
    let end = time.find(|letter: char| !letter.is_ascii_digit() && letter != ':');
    let (own, rest) = time.split_at(end.unwrap_or(time.len()));
    let own = clock(own).filter(|&own| own <= 86_400)?;
    let rest = rest.trim_start_matches(|letter: char| "0123456789., \u{202f}".contains(letter));
    match rest.to_ascii_lowercase().replace(['.', ':'], "").as_str() {
        "" | "z" | "utc" | "gmt" => Some(own),
        "am" => Some(own % 43_200),
        "pm" => Some(own % 43_200 + 43_200),
        zone if zone.starts_with(['+', '-']) => {
            let zone = i64::from(format!("{zone:0<5}").parse::<i16>().ok()?);
            Some(own - zone / 100 * 3600 - zone % 100 * 60)
        }
        _ => None,
    }
}

#[derive(Clone, Copy)]
enum Part {
    /// A value, and its count of digits.
    Digits(i64, usize),
    Month(i64),
    Quarter,
}

/// The runs of digits and the words of a date, without its weekday and the `st` of `1st`.
fn parts(date: &str) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    let mut rest = date;
    while let Some(first) = rest.bytes().next() {
        let kind =
            if first.is_ascii_digit() { u8::is_ascii_digit } else { u8::is_ascii_alphabetic };
        let (run, after) = rest.split_at(rest.bytes().take_while(kind).count());
        if first.is_ascii_digit() {
            parts.push(Part::Digits(run.parse().ok()?, run.len()));
        } else if let Some(month) = named(MONTHS, run) {
            parts.push(Part::Month(month + 1));
        } else if run.eq_ignore_ascii_case("q") {
            parts.push(Part::Quarter);
        } else if !["st", "nd", "rd", "th", "T", "M"].contains(&run) {
            named(WEEKDAYS, run)?;
        }
        rest = after.trim_start_matches(['-', '/', '.', ' ', ',']);
    }
    Some(parts)
}

fn readings(cell: &str) -> Option<Readings> {
    use Part::{Digits, Month, Quarter};
    if cell.len() > 64 || !cell.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (date, time) = match cell.split_once(':') {
        Some((before, _)) => {
            let date = before.trim_end_matches(|letter: char| letter.is_ascii_digit());
            (date, seconds(&cell[date.len()..])?)
        }
        None => (cell, 0),
    };
    let at = |year, month, day| Some(midnight(year, month, day)? + time);
    let either =
        |a, b, year| Some([at(year, b, a), at(year, a, b)]).filter(|both| *both != [None; 2]);
    let only = match parts(date)?[..] {
        [Digits(a, 1 | 2), Digits(b, 1 | 2), Digits(year, 2 | 4)] => return either(a, b, year),
        // The last four digits of 20240131 are no year.
        [Digits(packed, 7 | 8)] if packed % 10_000 >= 1800 => {
            return either(packed / 1_000_000, packed / 10_000 % 100, packed % 10_000);
        }
        [Digits(year, 4), Digits(month, 1 | 2) | Month(month), Digits(day, 1 | 2)]
        | [Digits(day, 1 | 2), Month(month), Digits(year, 2 | 4)]
        | [Month(month), Digits(day, 1 | 2), Digits(year, 2 | 4)] => at(year, month, day),
        [Digits(year, 4), Digits(month, 1 | 2) | Month(month)]
        | [Digits(month, 1 | 2), Digits(year, 4)]
        | [Month(month), Digits(year, 2 | 4)] => at(year, month, 1),
        [Digits(year, 4), Quarter, Digits(quarter, 1)]
        | [Quarter, Digits(quarter, 1), Digits(year, 4)] => at(year, 3 * quarter - 2, 1),
        [Digits(packed, 8)] => at(packed / 10_000, packed / 100 % 100, packed % 100),
        _ => None,
    };
    only.map(|only| [Some(only); 2])
}

/// Whether a cell is a day, a month or a quarter, with or without a time.
pub fn is_date(cell: &str) -> bool {
    readings(cell).is_some()
}

/// Why some cells have no order in time, with the place of the one that shows it.
#[derive(Debug, PartialEq)]
pub enum Unordered {
    /// It is neither a date nor a number.
    NotADate(usize),
    /// It could have the day or the month first, and no other cell tells which.
    Ambiguous(usize),
    /// It cannot be read in this order, which another cell or an option has set.
    NotIn(DateOrder, usize),
}

/// Each cell's rank in time, from 0. Plain numbers, such as years or periods, rank as numbers.
///
/// # Errors
/// If a cell is no date, or nothing settles the order of its day and month.
pub fn rank_dates(cells: &[String], order: Option<DateOrder>) -> Result<Vec<i64>, Unordered> {
    let number = |cell: &String| cell.parse().ok().filter(|number: &f64| number.is_finite());
    let times: Vec<f64> = if 2 * cells.iter().filter(|cell| is_date(cell)).count() > cells.len() {
        times(cells, order)?
    } else {
        let neither = cells.iter().position(|cell| number(cell).is_none() && !is_date(cell));
        let time =
            |(place, cell)| number(cell).ok_or(Unordered::NotADate(neither.unwrap_or(place)));
        cells.iter().enumerate().map(time).collect::<Result<_, _>>()?
    };
    let mut sorted = times.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.dedup();
    Ok(times.iter().map(|time| sorted.partition_point(|other| other < time) as i64).collect())
}

fn times(cells: &[String], order: Option<DateOrder>) -> Result<Vec<f64>, Unordered> {
    let read = |(place, cell): (usize, &String)| readings(cell).ok_or(Unordered::NotADate(place));
    let all: Vec<Readings> = cells.iter().enumerate().map(read).collect::<Result<_, _>>()?;
    let shown = all.iter().find_map(|readings| match readings {
        [Some(_), None] => Some(DateOrder::DayFirst),
        [None, Some(_)] => Some(DateOrder::MonthFirst),
        _ => None,
    });
    let order = match (order.or(shown), all.iter().position(|[day, month]| day != month)) {
        (None, Some(place)) => return Err(Unordered::Ambiguous(place)),
        (order, _) => order.unwrap_or(DateOrder::DayFirst),
    };
    let time = |(place, readings): (usize, &Readings)| {
        readings[order as usize].map(|time| time as f64).ok_or(Unordered::NotIn(order, place))
    };
    all.iter().enumerate().map(time).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranked(cells: &str, order: Option<DateOrder>) -> Result<Vec<i64>, Unordered> {
        rank_dates(&cells.split('|').map(String::from).collect::<Vec<_>>(), order)
    }

    #[test]
    fn every_spelling_gives_the_unix_time() {
        let days = "2024-02-29|2024/2/29|29.02.2024|2/29/24|Feb 29, 2024|29-Feb-24|20240229|29022024|\
                    Thursday, February 29th, 2024|2024-02-29T00:00:00.000Z|2/29/2024 12:00 AM|\
                    2024-02-29 05:30+05:30|2024-02-28 19:00:00-05";
        let months = "2023-10|Oct-23|October 2023|10/2023|2023Q4|Q4 2023|2023M10";
        for (cells, time) in [(days, 1_709_164_800), (months, 1_696_118_400)] {
            for cell in cells.split('|') {
                assert!(readings(cell).unwrap().contains(&Some(time)), "{cell}");
            }
        }
    }

    #[test]
    fn words_amounts_and_impossible_days_are_not_dates() {
        let cells = "may|10+ years|1,234,567|A13|basic.9y|1-2|Married 2|2023-02-29|13/13/2024|\
                     Île|-5||10:30|1000-5";
        assert_eq!(cells.split('|').find(|cell| is_date(cell)), None);
    }

    #[test]
    fn one_cell_settles_the_order_of_day_and_month() {
        assert_eq!(ranked("1/2/24|2/1/24|13/1/24", None), Ok(vec![2, 0, 1]));
        assert_eq!(ranked("1/2/24|2/1/24|1/13/24", None), Ok(vec![0, 2, 1]));
        assert_eq!(ranked("1/1/24|1/2/24|2/1/24", None), Err(Unordered::Ambiguous(1)));
        assert_eq!(ranked("1/2/24|2/1/24", Some(DateOrder::DayFirst)), Ok(vec![1, 0]));
        assert_eq!(ranked("13/1/24|1/13/24", None), Err(Unordered::NotIn(DateOrder::DayFirst, 1)));
        assert_eq!(ranked("01.2024|12.2023", None), Ok(vec![1, 0]));
        assert_eq!(ranked("20240229|20240230|20240301", None), Err(Unordered::NotADate(1)));
        assert_eq!(ranked("10|9|10.0", None), Ok(vec![1, 0, 1]));
    }
}
