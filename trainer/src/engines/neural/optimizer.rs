//! Adam and AdaMax (Kingma and Ba), with a moving average of the parameters.

use crate::numeric::vectorized;

const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.999;
const AVERAGE_MEMORY: f32 = 0.995;

/// What a step is divided by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UpdateRule {
    /// The root mean square of recent gradients.
    Adam,
    /// The largest recent gradient.
    AdaMax,
}

/// What is remembered of one layer's gradients.
pub(super) struct Optimizer {
    rule: UpdateRule,
    rate: f32,
    steps: i32,
    momentum: Vec<f32>,
    size: Vec<f32>,
}

/// Zeroes what would otherwise decay into subnormal numbers, which many processors take slowly.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-18 { 0.0 } else { value }
}

impl Optimizer {
    pub fn new(rule: UpdateRule, rate: f32, parameters: usize) -> Self {
        Self { rule, rate, steps: 0, momentum: vec![0.0; parameters], size: vec![0.0; parameters] }
    }

    /// Takes one step down `gradient`, and moves `average` towards the result.
    pub fn step(&mut self, gradient: &[f32], parameters: &mut [f32], average: &mut [f32]) {
        self.steps = self.steps.saturating_add(1);
        let rate = self.rate / (1.0 - MOMENTUM.powi(self.steps));
        let adam_rate = rate * (1.0 - MEMORY.powi(self.steps)).sqrt();
        // Early on, the average forgets faster, so that it does not hold on to the random start.
        let share = (1.0 - AVERAGE_MEMORY).max(5.0 / (self.steps as f32 + 4.0));
        let count = gradient.len();
        let momentum = &mut self.momentum[..count];
        let size = &mut self.size[..count];
        let parameters = &mut parameters[..count];
        let average = &mut average[..count];
        let rule = self.rule;
        vectorized(
            #[inline(always)]
            move || {
                for index in 0..count {
                    let gradient = flushed(gradient[index]);
                    momentum[index] =
                        flushed(MOMENTUM * momentum[index] + (1.0 - MOMENTUM) * gradient);
                    let step = if rule == UpdateRule::Adam {
                        size[index] =
                            flushed(MEMORY * size[index] + (1.0 - MEMORY) * gradient * gradient);
                        adam_rate * momentum[index] / (size[index].sqrt() + 1e-8)
                    } else {
                        size[index] = flushed(MEMORY * size[index]).max(gradient.abs());
                        rate * momentum[index] / (size[index] + 1e-8)
                    };
                    parameters[index] = flushed(parameters[index] - step);
                    average[index] =
                        flushed(average[index] + share * (parameters[index] - average[index]));
                }
            },
        );
    }
}
