//! Scorecard points, and the decision that cut-offs give.

use crate::kernels::math::ln;
use crate::{Model, Notes, ScoreError, Version};
use scorelet_formats::Directory;
use scorelet_formats::decisions::Policy;

/// What to do with an applicant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The risk is below the cut-offs.
    Approve,
    /// A person should look: the risk lies between the cut-offs, or a field is unlike training.
    Refer,
    /// The risk is at or above the upper cut-off.
    Decline,
}

impl Decision {
    /// `approve`, `refer` or `decline`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Approve => "approve",
            Self::Refer => "refer",
            Self::Decline => "decline",
        }
    }

    /// The decision for a scored row, if `policy` has cut-offs. A row that is `unusual` is referred.
    /// [`Model::decide`] works that out from the row's notes.
    #[inline]
    pub fn of(policy: &Policy, probabilities: &[f32], unusual: bool) -> Option<Self> {
        let risk =
            *probabilities.get(policy.bad as usize).filter(|_| !policy.refer_from.is_nan())?;
        Some(match unusual {
            false if risk < policy.refer_from => Self::Approve,
            false if risk >= policy.decline_from => Self::Decline,
            _ => Self::Refer,
        })
    }
}

/// An applicant's points and decision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assessment {
    /// More points mean less risk.
    pub points: f32,
    /// `None` if the model has no cut-offs.
    pub decision: Option<Decision>,
    /// The first field with a [note](crate::Notes). Such an applicant is never approved.
    pub unusual_field: Option<usize>,
}

/// The log-odds of one class against all the others.
#[inline]
pub(crate) fn log_odds(probabilities: impl Iterator<Item = f32>, class: usize) -> f32 {
    let mut own = 0.0;
    let mut others = 0.0;
    for (index, probability) in probabilities.enumerate() {
        *if index == class { &mut own } else { &mut others } += probability;
    }
    ln(own) - ln(others)
}

/// The points that `policy` gives for these probabilities.
#[inline]
pub fn points(policy: &Policy, probabilities: &[f32]) -> f32 {
    policy.offset - policy.factor * log_odds(probabilities.iter().copied(), policy.bad as usize)
}

impl Model<'_> {
    pub(crate) fn check_policy(&self, directory: &Directory) -> Option<()> {
        match directory.policy.read(self.body())? {
            [] => Some(()),
            [policy] => {
                let Policy { bad, offset, factor, .. } = policy.get();
                (bad < 2 && self.class_count() == 2 && (offset + 200.0 * factor).is_finite())
                    .then_some(())
            }
            _ => None,
        }
    }

    /// The bad class, the scale of the points and the cut-offs, if the model has a bad class.
    pub fn policy(&self) -> Option<Policy> {
        Some(self.directory().ok()?.policy.read(self.body())?.first()?.get())
    }

    /// The decision for a scored row whose fields have these notes, if the model has cut-offs.
    ///
    /// A note refers the applicant. The exception is a number out of range, which is scored as the
    /// nearest that training saw, and so does not soften a decline.
    #[inline]
    pub fn decide(&self, probabilities: &[f32], notes: Notes) -> Option<Decision> {
        let policy = self.policy()?;
        let by_risk = Decision::of(&policy, probabilities, false)?;
        let stands = by_risk == Decision::Decline && self.version() > Version::One;
        let notes = Notes { out_of_range: notes.out_of_range && !stands, ..notes };
        Some(if notes.any() { Decision::Refer } else { by_risk })
    }

    /// The points and the decision for a row and its probabilities.
    ///
    /// # Errors
    /// If the model has no bad class, a length is wrong, or scoring cannot have given these.
    pub fn assess(&self, row: &[f32], probabilities: &[f32]) -> Result<Assessment, ScoreError> {
        let policy = self.policy().ok_or(ScoreError::NoPolicy)?;
        self.check_lengths(row, probabilities)?;
        self.check_scored(row, probabilities)?;
        let mut notes = Notes::default();
        let mut unusual_field = None;
        for (field, &value) in self.fields().zip(row) {
            notes |= field.notes(value);
            unusual_field = unusual_field.or(notes.any().then_some(field.index()));
        }
        let decision = self.decide(probabilities, notes);
        Ok(Assessment { points: points(&policy, probabilities), decision, unusual_field })
    }
}
