//! The geometry of the page's charts. The template draws them, and escapes their text.

/// Okabe and Ito's colours, which colour-blind readers can tell apart, each with a dash of its own
/// for print in grey.
pub(super) const STYLES: [(&str, &str); 6] = [
    ("#0072B2", "none"),
    ("#D55E00", "7 3"),
    ("#009E73", "2 2"),
    ("#CC79A7", "10 3 2 3"),
    ("#000000", "4 4"),
    ("#E69F00", "12 4"),
];
/// The side of a chart's square plot, and the length of the longest bar.
const SIDE: f64 = 260.0;
const LONGEST_NAME: usize = 26;

/// Lines over a square from 0 to one top, with the diagonal to judge them by.
pub(super) struct Lines {
    pub title: String,
    pub axes: [&'static str; 2],
    pub ticks: Vec<Tick>,
    pub series: Vec<Series>,
    pub has_dots: bool,
}

pub(super) struct Tick {
    pub at: f64,
    pub label: String,
}

pub(super) struct Series {
    pub name: String,
    pub colour: &'static str,
    pub dash: &'static str,
    pub points: Vec<(f64, f64)>,
}

pub(super) struct Bars {
    pub title: &'static str,
    pub axis: &'static str,
    pub ticks: Vec<Tick>,
    /// Each bar's name, length and figure.
    pub bars: Vec<(String, f64, String)>,
}

/// A round top at or above `highest`, and five steps up to it.
fn scale(highest: f64) -> (f64, Vec<Tick>) {
    let top = [0.05, 0.1, 0.25, 0.5, 0.75].into_iter().find(|&top| highest <= top).unwrap_or(1.0);
    let tick = |step: u8| Tick {
        at: SIDE * f64::from(step) / 5.0,
        label: format!("{:.0}%", 20.0 * top * f64::from(step)),
    };
    (top, (0..=5).map(tick).collect())
}

fn length(value: f64, top: f64) -> f64 {
    (10.0 * SIDE * value / top).round() / 10.0
}

impl Lines {
    /// As many charts as it takes to give each line a style of its own.
    pub fn of(
        title: &str,
        axes: [&'static str; 2],
        lines: &[(String, Vec<[f64; 2]>)],
        has_dots: bool,
    ) -> Vec<Self> {
        let chart = |lines: &[(String, Vec<[f64; 2]>)]| {
            let (top, ticks) = scale(
                lines.iter().flat_map(|line| line.1.as_flattened()).copied().fold(0.0, f64::max),
            );
            let series = lines.iter().zip(STYLES).map(|((name, points), (colour, dash))| Series {
                name: name.clone(),
                colour,
                dash,
                points: points
                    .iter()
                    .map(|&[x, y]| (length(x, top), length(top - y, top)))
                    .collect(),
            });
            Self { title: title.into(), axes, ticks, series: series.collect(), has_dots }
        };
        lines
            .chunks(lines.len().div_ceil(lines.len().div_ceil(STYLES.len()).max(1)).max(1))
            .map(chart)
            .collect()
    }
}

impl Bars {
    pub fn of(title: &'static str, axis: &'static str, shares: &[(&str, f64)]) -> Self {
        let (top, ticks) = scale(shares.iter().map(|bar| bar.1).fold(0.0, f64::max));
        let short = |name: &str| {
            name.chars()
                .take(LONGEST_NAME)
                .chain(name.chars().nth(LONGEST_NAME).map(|_| '…'))
                .collect()
        };
        Self {
            title,
            axis,
            ticks,
            bars: shares
                .iter()
                .map(|&(name, share)| (short(name), length(share, top), super::percent(share)))
                .collect(),
        }
    }
}
