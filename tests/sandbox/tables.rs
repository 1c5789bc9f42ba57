//! Test tables: the demo data, and synthetic ones.

use std::io::Read;

/// A small generator, so that the tables never change.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    pub fn share(&mut self) -> f64 {
        self.below(1 << 24) as f64 / f64::from(1 << 24)
    }
}

/// A header and `rows` lines.
pub fn table(
    header: &str,
    rows: usize,
    mut line: impl FnMut(usize, &mut Dice) -> String,
) -> String {
    let mut dice = Dice(1);
    (0..rows).fold(format!("{header}\n"), |table, row| table + &line(row, &mut dice) + "\n")
}

/// The first customers of the demo data. The target is `default`.
pub fn taiwan(rows: usize) -> String {
    let mut all = String::new();
    flate2::read::GzDecoder::new(&include_bytes!("../../fixtures/taiwan.csv.gz")[..])
        .read_to_string(&mut all)
        .unwrap();
    all.split_inclusive('\n').take(rows + 1).collect()
}

/// Synthetic loans with an identifier, a date, gaps and categories. The target is `status`.
pub fn loans(rows: usize) -> String {
    table("id,opened,income,ratio,years,home,region,status", rows, |row, dice| {
        let income = 20_000 + dice.below(130_000);
        let ratio = dice.share();
        let years = dice.below(12);
        let home = dice.below(3);
        let region = dice.below(4);
        let risk = 4.0 * ratio - income as f64 / 50_000.0
            + [0.0, -1.0, 1.0][home]
            + if years == 0 { 2.0 } else { -1.0 };
        let status = if dice.share() < 1.0 / (1.0 + (-2.0 * risk).exp()) { "bad" } else { "good" };
        let years = if years == 0 { String::new() } else { years.to_string() };
        let home = ["Mortgage", "Own", "Rent"][home];
        let region = ["NA", "EU", "Île", ""][region];
        format!(
            "{},2024-{:02}-15,{income},{ratio:.4},{years},{home},{region},{status}",
            1000 + row,
            1 + row % 12
        )
    })
}

/// Synthetic points in `classes` sectors of a disc, beside `noise` useless columns. The target is `sector`.
pub fn sectors(rows: usize, classes: usize, noise: usize) -> String {
    let extra: String = (0..noise).map(|column| format!("n{column},")).collect();
    table(&format!("{extra}x,y,sector"), rows, |_, dice| {
        let extra: String = (0..noise).map(|_| format!("{:.3},", dice.share())).collect();
        let turn = dice.share();
        let radius = 0.2 + dice.share();
        let (y, x) = (turn * std::f64::consts::TAU).sin_cos();
        format!("{extra}{:.4},{:.4},s{}", radius * x, radius * y, (turn * classes as f64) as usize)
    })
}
