//! L-BFGS (Liu and Nocedal, 1989) on a matrix of parameters.

use crate::error::Result;
use ndarray::Array2;
use std::collections::VecDeque;

const MOST_STEPS: usize = 100;
const MOST_HALVINGS: i32 = 12;
/// How many steps are remembered.
const HISTORY: usize = 10;
/// A step must take off at least this share of what the gradient promised.
const SUFFICIENT_DECREASE: f64 = 1e-4;

/// A function's value and gradient at one point.
pub(super) struct Evaluation {
    pub loss: f64,
    pub gradient: Array2<f64>,
}

/// One remembered step, and how the gradient changed over it.
struct Step {
    moved: Array2<f64>,
    change: Array2<f64>,
    /// The dot product of the two, which is above 0.
    curvature: f64,
}

fn dot(left: &Array2<f64>, right: &Array2<f64>) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

/// The two-loop recursion: the estimated inverse Hessian times the gradient.
fn uphill_direction(
    gradient: &Array2<f64>,
    history: &VecDeque<Step>,
    first_guess: &Array2<f64>,
) -> Array2<f64> {
    let mut direction = gradient.clone();
    let mut amounts = Vec::new();
    for step in history.iter().rev() {
        let amount = dot(&step.moved, &direction) / step.curvature;
        direction.scaled_add(-amount, &step.change);
        amounts.push(amount);
    }
    direction = first_guess.dot(&direction);
    for (step, amount) in history.iter().zip(amounts.iter().rev()) {
        let correction = amount - dot(&step.change, &direction) / step.curvature;
        direction.scaled_add(correction, &step.moved);
    }
    direction
}

/// Minimises from `parameters`, until a step promises less than `tolerance` of the loss.
/// `first_guess` stands for the inverse Hessian of each column.
pub(super) fn minimize(
    evaluate: impl Fn(&Array2<f64>) -> Result<Evaluation>,
    mut parameters: Array2<f64>,
    first_guess: &Array2<f64>,
    tolerance: f64,
) -> Result<Array2<f64>> {
    let mut here = evaluate(&parameters)?;
    let mut history = VecDeque::new();
    for _ in 0..MOST_STEPS {
        let direction = uphill_direction(&here.gradient, &history, first_guess);
        let promised = dot(&direction, &here.gradient);
        if promised < tolerance * here.loss {
            break;
        }
        let mut accepted = None;
        for length in (0..MOST_HALVINGS).map(|halvings| 0.5f64.powi(halvings)) {
            let moved = -length * &direction;
            let there = evaluate(&(&parameters + &moved))?;
            if there.loss < here.loss - SUFFICIENT_DECREASE * promised * length {
                accepted = Some((moved, there));
                break;
            }
        }
        let Some((moved, there)) = accepted else { break };
        parameters += &moved;
        let change = &there.gradient - &here.gradient;
        let curvature = dot(&moved, &change);
        if curvature > 0.0 {
            history.push_back(Step { moved, change, curvature });
        }
        if history.len() > HISTORY {
            history.pop_front();
        }
        here = there;
    }
    Ok(parameters)
}
