//! How people spell numbers, dates and names in a cell.

pub(crate) mod dates;
pub(crate) mod decimals;
pub(crate) mod notation;
pub(crate) mod numbers;
pub(crate) mod text;
pub(crate) mod units;
