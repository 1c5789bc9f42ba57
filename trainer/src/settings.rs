//! Reads `KEY=VALUE` into a learner's typed settings.

use crate::error::{Error, Result, quoted};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// One assignment, which a learner offers each of its settings to. Of two settings with
/// one key, only the first is offered: an encoder's thus hides its head's.
pub(crate) struct Assignment<'a> {
    key: &'a str,
    value: &'a str,
    known: Vec<&'static str>,
    /// What the key takes, if the value is something else.
    expected: Option<String>,
}

impl<'a> Assignment<'a> {
    pub fn new(key: &'a str, value: &'a str) -> Self {
        Self { key: key.trim(), value: value.trim(), known: Vec::new(), expected: None }
    }

    fn offer<T>(
        &mut self,
        key: &'static str,
        setting: &mut T,
        parsed: Option<T>,
        expected: impl FnOnce() -> String,
    ) {
        if self.known.contains(&key) {
            return;
        }
        self.known.push(key);
        match parsed {
            Some(value) if key == self.key => *setting = value,
            None if key == self.key => self.expected = Some(expected()),
            _ => {}
        }
    }

    /// A number within `range`, for a setting that is that number or an `Option` of it.
    pub fn number<N: FromStr + PartialOrd + Display>(
        &mut self,
        key: &'static str,
        setting: &mut impl From<N>,
        range: RangeInclusive<N>,
    ) {
        let parsed = self.value.parse().ok().filter(|number| range.contains(number));
        let kind = if "0.5".parse::<N>().is_ok() { "a number" } else { "a whole number" };
        self.offer(key, setting, parsed.map(From::from), || {
            format!("{kind} from {} to {}", range.start(), range.end())
        });
    }

    pub fn choice<T: Copy>(&mut self, key: &'static str, setting: &mut T, choices: &[(&str, T)]) {
        let parsed = choices
            .iter()
            .find(|choice| choice.0.eq_ignore_ascii_case(self.value))
            .map(|choice| choice.1);
        self.offer(key, setting, parsed, || {
            choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(" or ")
        });
    }

    /// The widths of some layers.
    pub fn widths(&mut self, key: &'static str, setting: &mut Vec<usize>) {
        let width =
            |text: &str| text.trim().parse().ok().filter(|width| (1..=4096).contains(width));
        let parsed = self
            .value
            .split(',')
            .map(width)
            .collect::<Option<Vec<_>>>()
            .filter(|widths| widths.len() <= 16);
        self.offer(key, setting, parsed, || {
            "up to 16 widths from 1 to 4096, such as 100,85".into()
        });
    }

    pub fn finish(self, learner: &str) -> Result<()> {
        if !self.known.contains(&self.key) {
            let help = match self.known[..] {
                [] => "it takes no settings; name a learner with --model".into(),
                _ => format!("its settings are {}", self.known.join(", ")),
            };
            return Err(
                Error::data(format!("{learner} has no setting {}", quoted(self.key))).help(help)
            );
        }
        self.expected.map_or(Ok(()), |expected| {
            Err(Error::data(format!("{} cannot be {}", self.key, quoted(self.value)))
                .help(format!("it takes {expected}")))
        })
    }
}
