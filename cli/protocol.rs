//! The options of `train` and `compare` for decisions, preparation and tuning.

use crate::values::{choice, column_with, duration, share, shares};
use scorelet_trainer::{
    Balance, Cutoffs, Direction, Metric, Options, Preparation, Scorecard, Tuning,
};
use std::time::Duration;

type Numbers = [Option<f64>; 3];

#[derive(clap::Args)]
#[command(next_help_heading = "Decisions")]
pub struct Deciding {
    /// Whether to calibrate the probabilities, where that helps
    #[arg(long, value_name = "MODE", default_value = "auto", action = clap::ArgAction::Set, value_parser = choice([("auto", true), ("none", false)]))]
    calibration: bool,
    /// The positive class's share of the population, if the table's differs
    #[arg(long, value_name = "SHARE", value_parser = share)]
    base_rate: Option<f64>,
    #[command(flatten)]
    scoring: Scoring,
    /// How many orders of the fields reasons are averaged over
    #[arg(long, value_name = "N", default_value_t = Options::default().reason_orders)]
    reason_orders: u32,
    /// Which way the positive class's probability may move as a column rises
    #[arg(long, value_name = "COL=up|down", value_parser = |text: &str| column_with(text, &[("up", Direction::Up), ("down", Direction::Down)]))]
    monotone: Vec<(String, Direction)>,
}

/// The options that give a model points and a decision, which `import` takes too.
#[derive(clap::Args)]
#[command(next_help_heading = "Decisions")]
pub struct Scoring {
    /// The bad one of two classes; the model then gives points
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    bad: Option<String>,
    /// The points at ODDS to 1, and the points that double the odds [default: 600,50,20]
    #[arg(long, value_name = "POINTS,ODDS,DOUBLE", requires = "bad", value_parser = shares::<1, 3>)]
    points: Option<Numbers>,
    /// Approve below this probability of being bad; refer up to a second one
    #[arg(long, alias = "cutoff", value_name = "P[,P]", requires = "bad", group = "rule", value_parser = shares::<1, 2>)]
    cutoffs: Option<Numbers>,
    /// Approve this share of applicants; refer a second share
    #[arg(long, value_name = "SHARE[,SHARE]", requires = "bad", group = "rule", value_parser = shares::<1, 2>)]
    approval_rate: Option<Numbers>,
    /// Decide by the costs of approving a bad applicant, declining a good one, and referring
    #[arg(long, value_name = "BAD,GOOD[,REFER]", requires = "bad", group = "rule", value_parser = shares::<2, 3>)]
    costs: Option<Numbers>,
}

impl Scoring {
    fn cutoffs(&self) -> Option<Cutoffs> {
        Some(match (self.cutoffs, self.approval_rate, self.costs) {
            (Some([refer, decline, _]), ..) => {
                Cutoffs::Probabilities { refer: refer?, decline: decline.or(refer)? }
            }
            (_, Some([approve, refer, _]), _) => {
                Cutoffs::Rates { approve: approve?, refer: refer.unwrap_or(0.0) }
            }
            (.., costs) => Cutoffs::Costs {
                bad_approved: costs?[0]?,
                good_declined: costs?[1]?,
                referral: costs?[2],
            },
        })
    }

    pub fn scorecard(&self) -> Option<Scorecard> {
        let [points, odds, double] = self.points.unwrap_or_default();
        let scorecard = |usual: Scorecard| Scorecard {
            points: points.unwrap_or(usual.points),
            odds: odds.unwrap_or(usual.odds),
            double: double.unwrap_or(usual.double),
            cutoffs: self.cutoffs(),
            ..usual
        };
        self.bad.as_ref().map(Scorecard::new).map(scorecard)
    }
}

impl Deciding {
    pub fn options(&self) -> Options<'static> {
        Options {
            calibration: self.calibration,
            base_rate: self.base_rate,
            scorecard: self.scoring.scorecard(),
            reason_orders: self.reason_orders,
            monotone: self.monotone.clone(),
            ..Options::default()
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Preparation")]
pub struct Preparing {
    /// Keep only the first of equal rows
    #[arg(long)]
    drop_duplicates: bool,
    /// Fill gaps with the mean, median or mode, in place of learning from them
    #[arg(long)]
    fill_gaps: bool,
    /// Scale numbers to [0, 1], for the models that encode them
    #[arg(long)]
    min_max: bool,
    /// Number a column's categories in this order, in place of one-hot
    #[arg(long, value_name = "COL=A,B,C", value_parser = order)]
    order: Vec<(String, Vec<String>)>,
    /// Short for --max-correlation 0.9 --max-vif 10
    #[arg(long)]
    screen: bool,
    /// Drop the later of two number columns that are correlated above this
    #[arg(long, value_name = "R")]
    max_correlation: Option<f64>,
    /// Drop number columns while a variance inflation factor is above this
    #[arg(long, value_name = "FACTOR")]
    max_vif: Option<f64>,
    /// Even out the classes for training; the probabilities still match the real rates
    #[arg(long, value_name = "HOW", value_parser = choice([("borderline-smote", Balance::BorderlineSmote), ("weights", Balance::Weights)]))]
    balance: Option<Balance>,
}

fn order(text: &str) -> Result<(String, Vec<String>), &'static str> {
    let (column, categories) =
        text.split_once('=').ok_or("it needs an = after the column's name")?;
    Ok((column.into(), categories.split(',').map(str::to_owned).collect()))
}

impl Preparing {
    pub fn preparation(&self) -> Preparation {
        Preparation {
            drop_duplicates: self.drop_duplicates,
            fill_gaps: self.fill_gaps,
            min_max: self.min_max,
            orders: self.order.clone(),
            max_correlation: self.max_correlation.or(self.screen.then_some(0.9)),
            max_vif: self.max_vif.or(self.screen.then_some(10.0)),
            balance: self.balance,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Tuning")]
pub struct Searching {
    /// Search the model's settings in N trials; Ctrl-C keeps the best so far
    #[arg(long, value_name = "N")]
    tune: Option<usize>,
    /// The folds of each trial's cross-validation
    #[arg(long, value_name = "K", default_value_t = 5, requires = "tune")]
    folds: usize,
    /// What to choose by
    #[arg(long, value_name = "NAME", default_value = "auc", requires = "tune", value_parser = choice(Metric::NAMES))]
    metric: Metric,
    /// Stop a model's search after this long, such as 90s or 10m
    #[arg(long, value_name = "TIME", requires = "tune", value_parser = duration)]
    time_limit: Option<Duration>,
}

impl Searching {
    pub fn tuning(&self) -> Option<Tuning> {
        self.tune.map(|trials| Tuning {
            trials,
            folds: self.folds,
            metric: self.metric,
            time_limit: self.time_limit,
        })
    }
}
