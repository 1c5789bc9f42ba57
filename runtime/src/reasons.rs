//! What each field cost an applicant: baseline Shapley values of the log-odds.
//!
//! A walk starts at the typical applicant and takes on the row's values one field at a time, then
//! gives them up in the same order, which is to take them on in reverse. Each step's change goes to
//! its field, so the fields of every order add up to the whole difference.

use crate::decision::log_odds;
use crate::kernels::Isa;
use crate::pipeline::Rows;
use crate::{Decision, Model, ScoreError, Version, most_likely};
use core::ops::Range;
use scorelet_formats::Unaligned;
use scorelet_formats::decisions::Usual;

/// A field that costs fewer points than this is no reason.
const LEAST_POINTS: f32 = 1.0;

/// Row 0 is the typical applicant, and each later row is one step.
#[derive(Clone, Copy)]
struct Walk<'a> {
    row: &'a [f32],
    usual: &'a [Unaligned<Usual>],
    /// The least prime that is no smaller than the number of fields.
    prime: usize,
    /// How many fields differ from the typical, and so take a step.
    steps: usize,
}

impl<'a> Walk<'a> {
    fn new(row: &'a [f32], usual: &'a [Unaligned<Usual>]) -> Self {
        let is_prime = |number: &usize| {
            (2..*number)
                .take_while(|factor| factor * factor <= *number)
                .all(|factor| !number.is_multiple_of(factor))
        };
        let prime = (row.len().max(2)..).find(is_prime).unwrap_or(2);
        let walk = Self { row, usual, prime, steps: 0 };
        Self { steps: walk.order(0).count(), ..walk }
    }

    /// The fields that differ, each with its typical and its own value. Legs `2n` and `2n + 1` go
    /// in the order `start + k × stride`, modulo the prime.
    #[inline(always)]
    fn order(self, leg: usize) -> impl Iterator<Item = (usize, [f32; 2])> + 'a {
        let pair = leg as u32 / 2;
        let prime = self.prime;
        // Multiples of two irrational numbers spread the orders' starts and strides evenly.
        let spread = |factor: u32, range: usize| {
            ((u64::from(pair.wrapping_mul(factor)) * range as u64) >> 32) as usize
        };
        let mut field = spread(0x6A09_E667, prime);
        let stride = 1 + spread(0x9E37_79B9, prime / 2);
        (0..prime).filter_map(move |_| {
            field += stride;
            field -= if field >= prime { prime } else { 0 };
            let values = [self.usual.get(field)?.get().typical, *self.row.get(field)?];
            (values[0] != values[1]).then_some((field, values))
        })
    }
}

impl Rows for Walk<'_> {
    #[inline(always)]
    fn fill<I: Isa, const ROWS: usize>(
        &self,
        _: I,
        rows: Range<usize>,
        fields: &mut [[f32; ROWS]],
    ) -> Option<()> {
        for (field, usual) in fields.iter_mut().zip(self.usual) {
            *field = [usual.get().typical; ROWS];
        }
        let legs = rows.start.saturating_sub(1).checked_div(self.steps).unwrap_or(0)
            ..rows.end.div_ceil(self.steps.max(1));
        for pair in legs.start / 2..legs.end.div_ceil(2) {
            for (rank, (field, [_, own])) in self.order(2 * pair).enumerate() {
                // A field has its own value for the length of one leg.
                let first = 1 + 2 * pair * self.steps + rank;
                let [from, to] =
                    [first, first + self.steps].map(|row| row.saturating_sub(rows.start).min(ROWS));
                fields.get_mut(field)?.get_mut(from..to)?.fill(own);
            }
        }
        Some(())
    }
}

impl Model<'_> {
    /// How many orders of the fields [`explain`](Self::explain) averages over, or 0 if the model
    /// holds no profile. It scores at most one row more than this times the number of fields.
    pub fn reason_orders(&self) -> usize {
        self.directory().map_or(0, |directory| directory.profile.orders.into())
    }

    /// Writes what each field of a scored row cost, and returns the typical applicant's score.
    ///
    /// With a bad class, both are in points: the typical applicant's less all costs are this row's.
    /// A cost of under a point is then no reason, so it is given as 0 and comes off the typical
    /// applicant's score instead. A declined applicant always keeps one cost above 0.
    ///
    /// Otherwise they are log-odds of the positive class, or with more than two classes of the
    /// predicted one, and the costs add to the typical's.
    ///
    /// # Errors
    /// If the model holds no profile, a length is wrong, `workspace` is too short, or scoring cannot
    /// have given these.
    pub fn explain(
        &self,
        row: &[f32],
        probabilities: &[f32],
        workspace: &mut [u8],
        costs: &mut [f32],
    ) -> Result<f32, ScoreError> {
        let orders = self.reason_orders();
        let policy = self.policy();
        let classes = self.class_count();
        if orders == 0 {
            return Err(ScoreError::NoProfile);
        }
        self.check_lengths(row, probabilities).and(self.check_lengths(costs, probabilities))?;
        self.check_scored(row, probabilities)?;
        let is_version_one = self.version() == Version::One;
        let positive = || self.about().positive.filter(|_| !is_version_one);
        let class = (policy.map(|policy| policy.bad).or_else(positive))
            .map_or_else(|| most_likely(probabilities), |class| class as usize);
        let walk = Walk::new(row, self.pipeline.usual);
        let mut steps = (0..orders)
            .flat_map(|leg| walk.order(leg).map(move |(field, _)| (field, leg % 2 == 1)));
        let mut typical = 0.0;
        let mut before = 0.0;
        costs.fill(0.0);
        self.pipeline.run_rows(walk, 1 + orders * walk.steps, workspace, &mut |block| {
            let first = block.floats.len() - classes * block.lanes;
            for (lane, row) in block.rows.enumerate() {
                let probability =
                    |class| block.floats.get(first + class * block.lanes + lane).copied();
                let after = log_odds((0..classes).filter_map(probability), class);
                if row == 0 {
                    typical = after;
                } else if let Some((field, back)) = steps.next()
                    && let Some(cost) = costs.get_mut(field)
                {
                    *cost += if back { before - after } else { after - before };
                }
                before = after;
            }
        })?;
        let factor = policy.map_or(1.0, |policy| policy.factor);
        costs.iter_mut().for_each(|cost| *cost *= factor / orders as f32);
        let Some(policy) = policy else { return Ok(typical) };
        let typical = policy.offset - factor * typical;
        if is_version_one {
            return Ok(typical);
        }
        let is_declined = Decision::of(&policy, probabilities, false) == Some(Decision::Decline);
        Ok(typical - self.drop_slight_costs(costs, is_declined))
    }

    /// Leaves above 0 only the costs that are reasons, and returns how much that took off their sum.
    fn drop_slight_costs(&self, costs: &mut [f32], is_declined: bool) -> f32 {
        // Where even the typical applicant is declined, no field need have cost anything. The first
        // reason is then the field that the model leans on most.
        let first_reason = if is_declined {
            reasons(costs).next().or_else(|| self.most_important())
        } else {
            None
        };
        let mut dropped = 0.0;
        for (field, cost) in costs.iter_mut().enumerate() {
            let kept = match *cost {
                _ if first_reason == Some(field) => cost.max(f32::MIN_POSITIVE),
                0.0..LEAST_POINTS => 0.0,
                other => other,
            };
            dropped += *cost - kept;
            *cost = kept;
        }
        dropped
    }

    fn most_important(&self) -> Option<usize> {
        self.importance()
            .enumerate()
            .max_by_key(|&(_, importance)| importance)
            .map(|(field, _)| field)
    }
}

/// The fields whose cost is above zero, the worst first.
pub fn reasons(costs: &[f32]) -> impl Iterator<Item = usize> + '_ {
    // Positive floats sort as their bits do, and of equal costs the earlier field comes first.
    let mut last = (u32::MAX, 0);
    core::iter::from_fn(move || {
        let keys = costs
            .iter()
            .enumerate()
            .filter(|(_, cost)| **cost > 0.0)
            .map(|(field, cost)| (cost.to_bits(), !field));
        last = keys.filter(|key| *key < last).max()?;
        Some(!last.1)
    })
}
