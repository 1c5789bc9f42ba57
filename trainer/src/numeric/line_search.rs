//! Keeps a Newton step from overshooting, as it does where saturated logits leave no curvature.

/// A step is halved at most this many times.
const MOST_HALVINGS: i32 = 30;

/// The first point that measures below `limit`, of those that `step` gives for the lengths 1, ½, ¼ and
/// so on, and its measure.
pub(crate) fn backtrack<P>(
    limit: f64,
    step: impl Fn(f64) -> P,
    measure: impl Fn(&P) -> f64,
) -> Option<(P, f64)> {
    (0..=MOST_HALVINGS).find_map(|halvings| {
        let point = step(0.5f64.powi(halvings));
        let measured = measure(&point);
        (measured < limit).then_some((point, measured))
    })
}
