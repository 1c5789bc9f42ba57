//! How likely chance alone is to give a result: the p-values behind each verdict.

/// The most often that any one verdict may raise an alarm on sound data.
pub(crate) const FALSE_ALARMS: f64 = 0.05;

/// The chance that a standard normal variable is above `z`.
pub(crate) fn normal_tail(z: f64) -> f64 {
    libm::erfc(z / std::f64::consts::SQRT_2) / 2.0
}

/// The chance that a chi-squared variable is above `statistic`: exactly for one degree of freedom,
/// and else by Wilson and Hilferty's approximation.
pub(crate) fn chi_squared_tail(statistic: f64, freedom: usize) -> f64 {
    let statistic = statistic.max(0.0);
    if freedom <= 1 {
        return 2.0 * normal_tail(statistic.sqrt());
    }
    let variance = 2.0 / (9.0 * freedom as f64);
    normal_tail(((statistic / freedom as f64).cbrt() - 1.0 + variance) / variance.sqrt())
}

/// One outcome's part of the likelihood-ratio statistic G, for each row. Unlike a normal
/// approximation, G holds its level where an outcome is expected only a few times.
pub(crate) fn deviance(observed: f64, expected: f64) -> f64 {
    if observed > 0.0 { 2.0 * observed * (observed / expected).ln() } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_match_the_printed_tables() {
        assert!((normal_tail(1.96) - 0.025).abs() < 1e-4);
        for (statistic, freedom, tail) in [(3.841, 1, 0.05), (16.919, 9, 0.05), (27.877, 9, 0.001)]
        {
            assert!((chi_squared_tail(statistic, freedom) / tail - 1.0).abs() < 0.1);
        }
    }
}
