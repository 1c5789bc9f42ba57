//! The scale of the points, and cut-offs from what a lender knows.

use crate::error::{Error, Result, Warning};
use crate::numeric::Targets;
use scorelet_graph::Policy;

/// A share of applicants that misses the one asked for by more than this gets a warning.
const RATE_TOLERANCE: f64 = 0.01;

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
        let is_positive = |number: f64| number > 0.0 && number < 1e9;
        if ![self.odds, self.double, self.points.abs() + 1.0].into_iter().all(is_positive) {
            let message =
                "the points' odds and doubling must be above 0, and all three below a billion";
            return Err(Error::options(message));
        }
        self.cutoffs.map_or(Ok(()), Cutoffs::check)
    }

    /// The policy for applicants who are to come like these rows, with these probabilities. If their
    /// ties keep the cut-offs from giving the rates that were asked for, there is a warning.
    pub(crate) fn policy_for(
        &self,
        bad: u32,
        probabilities: &[f32],
        rows: &Targets,
    ) -> (Policy, Option<Warning>) {
        let risk = |row: usize| probabilities[2 * row + bad as usize];
        let risks =
            (0..rows.len()).map(|row| Risk { probability: risk(row), weight: rows.weight(row) });
        let policy = self.policy(bad, risks.collect());
        let Some(Cutoffs::Rates { approve, refer }) = self.cutoffs else { return (policy, None) };
        let share_below = |cutoff: f32| rows.mean(|row| (risk(row) < cutoff).into());
        let approved = share_below(policy.refer_from);
        let referred = share_below(policy.decline_from) - approved;
        let is_missed = (approved - approve).abs().max((referred - refer).abs()) > RATE_TOLERANCE;
        let [approve, refer, approved, referred] =
            [approve, refer, approved, referred].map(|share| 100.0 * share);
        let message = format!(
            "the cut-offs approve {approved:.1}% and refer {referred:.1}%, not {approve:.1}% and \
             {refer:.1}%, since ties among the scores allow nothing nearer"
        );
        (policy, is_missed.then(|| Warning::new(message)))
    }

    /// A policy of the right size, before there are any scores.
    pub(crate) fn provisional_policy(&self, bad: u32) -> Policy {
        self.policy(bad, Vec::new())
    }

    /// Only cut-offs by rate look at the `risks`.
    fn policy(&self, bad: u32, risks: Vec<Risk>) -> Policy {
        let [refer_from, decline_from] =
            self.cutoffs.map_or([f32::NAN; 2], |cutoffs| cutoffs.probabilities(risks));
        let factor = self.double / std::f64::consts::LN_2;
        let offset = self.points - factor * self.odds.ln();
        Policy { bad, offset: offset as f32, factor: factor as f32, refer_from, decline_from }
    }
}

/// One applicant's probability of being bad.
struct Risk {
    probability: f32,
    weight: f64,
}

impl Cutoffs {
    fn check(self) -> Result<()> {
        let (is_sound, rule) = match self {
            Self::Probabilities { refer, decline } => (
                0.0 < refer && refer <= decline && decline <= 1.0,
                "cut-offs are probabilities above 0 and up to 1, the lower first",
            ),
            Self::Rates { approve, refer } => (
                approve > 0.0 && refer >= 0.0 && approve + refer <= 1.0 + 1e-9,
                "the shares to approve and to refer must be above 0 and add up to at most 1",
            ),
            Self::Costs { bad_approved, good_declined, referral } => {
                let mut costs = [bad_approved, good_declined].into_iter().chain(referral);
                (costs.all(|cost| cost > 0.0 && cost.is_finite()), "costs must be above 0")
            }
        };
        if is_sound { Ok(()) } else { Err(Error::options(rule)) }
    }

    /// The probabilities from which an applicant is referred, and from which one is declined.
    fn probabilities(self, mut risks: Vec<Risk>) -> [f32; 2] {
        match self {
            Self::Probabilities { refer, decline } => [refer as f32, decline as f32],
            Self::Rates { approve, refer } => {
                risks.sort_by(|a, b| a.probability.total_cmp(&b.probability));
                [approve, approve + refer].map(|share| cutoff_below(&risks, share))
            }
            Self::Costs { bad_approved, good_declined, referral } => {
                let break_even = good_declined / (bad_approved + good_declined);
                let referral = referral.unwrap_or(f64::MAX);
                let refer_from = break_even.min(referral / bad_approved);
                let decline_from = break_even.max(1.0 - referral / good_declined);
                [refer_from as f32, decline_from as f32]
            }
        }
    }
}

/// The cut-off with as near to `share` of the ascending risks below it as their ties allow.
fn cutoff_below(risks: &[Risk], share: f64) -> f32 {
    let weight = |risks: &[Risk]| risks.iter().map(|risk| risk.weight).sum::<f64>();
    let mut weight_left = share * weight(risks);
    let mut highest_below = 0f32;
    for tied in risks.chunk_by(|a, b| a.probability == b.probability) {
        if weight_left < weight(tied) / 2.0 {
            return highest_below.midpoint(tied[0].probability).max(highest_below.next_up());
        }
        weight_left -= weight(tied);
        highest_below = tied[0].probability;
    }
    1f32.next_up()
}
