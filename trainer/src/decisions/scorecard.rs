//! The scale of the points, and cut-offs from what a lender knows.

use crate::error::{Error, Result};
use scorelet_formats::decisions::Policy;

/// How to turn two classes' probabilities into points and a decision.
#[derive(Clone, Debug)]
pub struct Scorecard {
    /// The label of the bad class.
    pub bad: String,
    /// The points at `odds`.
    pub points: f64,
    /// Good applicants to each bad one.
    pub odds: f64,
    /// The points that double the odds.
    pub double: f64,
    /// Without these there is no decision.
    pub cutoffs: Option<Cutoffs>,
}

/// Where approving ends, and where declining starts. Applicants between the two are referred.
#[derive(Clone, Copy, Debug)]
pub enum Cutoffs {
    /// As probabilities of being bad.
    Probabilities {
        /// Approve below this.
        refer: f64,
        /// Decline from this.
        decline: f64,
    },
    /// As shares of applicants, the safest first.
    Rates {
        /// The share to approve.
        approve: f64,
        /// The next share, to refer.
        refer: f64,
    },
    /// As whichever costs least on average.
    Costs {
        /// The cost of approving a bad applicant.
        bad_approved: f64,
        /// That of declining a good one.
        good_declined: f64,
        /// That of a referral, which is taken to end rightly.
        referral: Option<f64>,
    },
}

impl Scorecard {
    /// 600 points at 50 to 1, 20 to double the odds, and no cut-offs.
    pub fn new(bad: impl Into<String>) -> Self {
        Self { bad: bad.into(), points: 600.0, odds: 50.0, double: 20.0, cutoffs: None }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let positive = |number: f64| number > 0.0 && number < 1e9;
        let fault = match self.cutoffs {
            _ if !(positive(self.odds)
                && positive(self.double)
                && positive(self.points.abs() + 1.0)) =>
            {
                "the points' odds and doubling must be above 0, and all three below a billion"
            }
            Some(Cutoffs::Probabilities { refer, decline })
                if !(0.0 < refer && refer <= decline && decline <= 1.0) =>
            {
                "cut-offs are probabilities above 0 and up to 1, the lower first"
            }
            Some(Cutoffs::Rates { approve, refer })
                if !(approve > 0.0 && refer >= 0.0 && approve + refer <= 1.0 + 1e-9) =>
            {
                "the shares to approve and to refer must be above 0 and add up to at most 1"
            }
            Some(Cutoffs::Costs { bad_approved, good_declined, referral })
                if ![bad_approved, good_declined]
                    .into_iter()
                    .chain(referral)
                    .all(|cost| cost > 0.0 && cost.is_finite()) =>
            {
                "costs must be above 0"
            }
            _ => return Ok(()),
        };
        Err(Error::data(fault))
    }

    /// `risks` gives the probability of being bad and the weight of rows like those to come.
    pub(crate) fn policy(&self, bad: u32, risks: impl FnOnce() -> Vec<(f32, f64)>) -> Policy {
        let [refer_from, decline_from] = match self.cutoffs {
            None => [f32::NAN; 2],
            Some(Cutoffs::Probabilities { refer, decline }) => [refer as f32, decline as f32],
            Some(Cutoffs::Rates { approve, refer }) => {
                let mut risks = risks();
                risks.sort_by(|a, b| a.0.total_cmp(&b.0));
                [approve, approve + refer].map(|share| cutoff_below(&risks, share))
            }
            Some(Cutoffs::Costs { bad_approved, good_declined, referral }) => {
                let (even, referral) =
                    (good_declined / (bad_approved + good_declined), referral.unwrap_or(f64::MAX));
                [
                    even.min(referral / bad_approved) as f32,
                    even.max(1.0 - referral / good_declined) as f32,
                ]
            }
        };
        let factor = self.double / std::f64::consts::LN_2;
        Policy {
            bad,
            offset: (self.points - factor * self.odds.ln()) as f32,
            factor: factor as f32,
            refer_from,
            decline_from,
        }
    }
}

/// The cut-off with as near to `share` of the ascending risks below it as their ties allow.
fn cutoff_below(risks: &[(f32, f64)], share: f64) -> f32 {
    let weight = |rows: &[(f32, f64)]| rows.iter().map(|row| row.1).sum::<f64>();
    let (mut left, mut below) = (share * weight(risks), 0f32);
    for tied in risks.chunk_by(|a, b| a.0 == b.0) {
        if left < weight(tied) / 2.0 {
            return below.midpoint(tied[0].0).max(below.next_up());
        }
        (left, below) = (left - weight(tied), tied[0].0);
    }
    1f32.next_up()
}
