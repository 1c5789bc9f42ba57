//! Compares models by cross-validation, and keeps the best one or blend that fits the size limit.

use super::boost::Boost;
use super::forest::Forest;
use super::logistic::Logistic;
use super::mlp::Mlp;
use super::{Fitted, Job, Method};
use crate::blending::{Blending, Outcome};
use crate::draft::Draft;
use crate::encoding::{Encoding, Numbers};
use crate::error::Result;
use crate::sample::Sample;
use crate::settings::Assignment;
use crate::trees::Shape;
use crate::validation::{Trial, Unseen, checked_labels, largest, try_all};
use rayon::prelude::*;
use scorelet_formats::Range;
use serde::Serialize;

pub(super) const DEFAULT_LIMIT: usize = 256 << 10;
/// The comparison checks this many rows, in as many folds as that takes.
const CHECKED_ROWS: usize = 30_000;
/// It looks at no more rows than this. The winner is then fitted on all.
const MOST_ROWS: usize = 100_000;
const MOST_MEMBERS: usize = 3;
/// A forest's trees are kept small enough for about this many to fit.
const FOREST_TREES: usize = 20;
/// What the blend's own stage may take, beside a float per logit.
const BLEND_BYTES: usize = 64;

/// One line of `auto`'s comparison. Figures are from folds of the training rows.
#[derive(Clone, Debug, Serialize)]
pub struct Candidate {
    /// What was tried.
    pub name: String,
    /// Its AUC.
    pub auc: Option<f64>,
    /// Its log loss.
    pub log_loss: f64,
    /// About how large its file is.
    pub bytes: usize,
    /// Whether it is the one that was kept.
    pub chosen: bool,
}

pub(super) struct Auto;

struct Entrant {
    name: String,
    method: Box<dyn Method>,
    /// The bytes that its stages may take.
    room: usize,
}

fn entrants(sample: &Sample, room: usize) -> Vec<Entrant> {
    let mut entrants = Vec::new();
    let mut enter = |name: &str, method: Box<dyn Method>, room| {
        entrants.push(Entrant { name: name.into(), method, room })
    };
    let inputs = Encoding::fit(&sample.thinned(10_000), Numbers::Piecewise).width();
    // Past these widths, fitting takes far longer than the trees do, and seldom wins.
    if inputs <= 2_000 {
        enter("logistic", Box::<Logistic>::default(), room);
        enter(
            "piecewise logistic",
            Box::new(Logistic { numbers: Numbers::Piecewise, penalty: None }),
            room,
        );
        if let Some(mlp) = Mlp::within(inputs, sample.logits(), room / 2) {
            enter("mlp", Box::new(mlp), room);
        }
    }
    for leaves in [4, 16] {
        let boost = Boost::default();
        // With room for few trees, each has to take a longer step.
        let rounds = room / (5 * leaves * sample.logits());
        let rate = boost.rate.max(20.0 / rounds.max(1) as f32).min(0.5);
        enter(
            &format!("boost, {leaves} leaves"),
            Box::new(Boost { shape: Shape::default().within(leaves, room), rate, ..boost }),
            room,
        );
    }
    // Extra trees that try few fields are the least like the other entrants, and so blend best.
    let few = 0.4 / (sample.data.fields.len() as f32).sqrt();
    for (name, extra, features) in
        [("random forest", false, None), ("extra trees", true, Some(few))]
    {
        let (forest, room) = (Forest::default(), room / 3 * 2);
        enter(
            name,
            Box::new(Forest {
                shape: forest.shape.within(room / (7 * FOREST_TREES), room),
                extra,
                features,
                ..forest
            }),
            room,
        );
    }
    entrants.retain(|entrant| {
        entrant.method.is_monotone() || sample.data.fields.iter().all(|field| field.rise == 0.0)
    });
    entrants
}

/// Some entrants and how they do together.
struct Team {
    members: Vec<usize>,
    outcome: Outcome,
    /// The bytes that their stages take.
    bytes: usize,
}

impl Method for Auto {
    fn configure(&mut self, _: &mut Assignment) {}

    fn is_monotone(&self) -> bool {
        true
    }

    fn smaller(&self, _: usize) -> Vec<Box<dyn Method>> {
        Vec::new()
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let blank = job.blank.size();
        let entrants = entrants(sample, job.room());
        let folds = sample.thinned(MOST_ROWS).folds(CHECKED_ROWS, job.seed ^ 5);
        if folds.is_empty() {
            return smallest(sample, job);
        }
        let methods: Vec<_> =
            entrants.iter().map(|entrant| (&*entrant.method, blank + entrant.room)).collect();
        let trials = try_all(&methods, &folds, job, "comparing models")?;
        let trials: Vec<(&Entrant, Trial)> = entrants
            .iter()
            .zip(trials)
            .filter_map(|(entrant, trial)| Some((entrant, trial?)))
            .collect();
        let blending = Blending { labels: checked_labels(&folds), classes: sample.data.classes };

        let teams = teams(&trials, &blending, job);
        let Some(chosen) = choose(&teams) else { return smallest(sample, job) };
        let best = lowest_loss(&teams, |_| true);
        let shown = (0..teams.len())
            .filter(|&team| teams[team].members.len() == 1 || team == chosen || Some(team) == best);
        let line = |index: usize| {
            let Team { members, outcome, bytes } = &teams[index];
            let name = members
                .iter()
                .map(|&member| &trials[member].0.name[..])
                .collect::<Vec<_>>()
                .join(" + ");
            Candidate {
                name,
                auc: outcome.auc,
                log_loss: outcome.log_loss(),
                bytes: blank + bytes,
                chosen: index == chosen,
            }
        };
        let comparison = shown.map(line).collect();

        let Team { members, outcome, .. } = &teams[chosen];
        let refit = |&member: &usize| {
            let (entrant, trial) = &trials[member];
            Ok((
                entrant.method.fit(
                    sample,
                    &Job { limit: blank + entrant.room, wants_unseen: false, ..*job },
                )?,
                trial.bytes - blank,
            ))
        };
        let logits: Vec<&[f32]> =
            members.iter().map(|&member| &trials[member].1.logits[..]).collect();
        let fits: Vec<_> = members.iter().map(refit).collect::<Result<_>>()?;
        match share_out(fits, job, sample.logits()) {
            Some(members) => Ok(Box::new(Chosen {
                members,
                weights: outcome.weights.clone(),
                bias: outcome.bias.clone(),
                comparison,
                unseen: Some(Unseen::of_folds(&folds, outcome.logits(&logits))),
            })),
            None => smallest(sample, job),
        }
    }
}

/// Every entrant alone, and every few whose files fit together.
fn teams(trials: &[(&Entrant, Trial)], blending: &Blending, job: &Job) -> Vec<Team> {
    let team = |set: usize| {
        let members: Vec<usize> =
            (0..trials.len()).filter(|member| set >> member & 1 == 1).collect();
        let bytes = members.iter().map(|&member| trials[member].1.bytes - job.blank.size()).sum();
        (members.len() <= MOST_MEMBERS && bytes <= job.room()).then_some(())?;
        let outcome = match members[..] {
            [member] => blending.alone(&trials[member].1.probabilities),
            _ => blending.blend(
                &members.iter().map(|&member| &trials[member].1.logits[..]).collect::<Vec<_>>(),
            )?,
        };
        Some(Team { members, outcome, bytes })
    };
    (1..1usize << trials.len()).into_par_iter().filter_map(team).collect()
}

fn lowest_loss(teams: &[Team], allowed: impl Fn(&Team) -> bool) -> Option<usize> {
    (0..teams.len())
        .filter(|&team| allowed(&teams[team]))
        .min_by(|&a, &b| teams[a].outcome.log_loss().total_cmp(&teams[b].outcome.log_loss()))
}

/// Of the teams that trail the best by no more than noise, the best of those that are about as
/// small as any: a few bytes are not worth even a doubtful loss.
fn choose(teams: &[Team]) -> Option<usize> {
    let best = &teams[lowest_loss(teams, |_| true)?].outcome;
    let is_close = |team: &Team| team.outcome.is_within_noise_of(best);
    let smallest = teams.iter().filter(|team| is_close(team)).map(|team| team.bytes).min()?;
    lowest_loss(teams, |team| is_close(team) && team.bytes <= smallest + smallest / 2)
}

/// Gives each fit the largest size that its part of the room allows. Parts follow the bytes that
/// the fits took in the comparison, and what one leaves passes to the next.
fn share_out(
    mut fits: Vec<(Box<dyn Fitted>, usize)>,
    job: &Job,
    logits: usize,
) -> Option<Vec<(Box<dyn Fitted>, usize)>> {
    let limit = job.limit.checked_sub(if fits.len() > 1 { BLEND_BYTES + 4 * logits } else { 0 })?;
    let (mut draft, mut claimed) = (job.blank.clone(), fits.iter().map(|fit| fit.1).sum::<usize>());
    for (fitted, bytes_then_size) in &mut fits {
        let part =
            limit.checked_sub(draft.size())? as f64 * (*bytes_then_size as f64 / claimed as f64);
        claimed -= *bytes_then_size;
        *bytes_then_size = largest(&**fitted, &draft, draft.size() + part as usize)?.0;
        fitted.lower(*bytes_then_size, &mut draft);
    }
    Some(fits)
}

/// The last resort, where there is no room or no rows to compare: boosted stumps, as many as fit.
fn smallest(sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
    let fitted = Boost {
        shape: Shape::default().within(2, 0),
        rate: 0.5,
        features: Some(1.0),
        ..Boost::default()
    }
    .fit(sample, job)?;
    let size = largest(&*fitted, job.blank, job.limit).map_or(1, |(size, _)| size);
    Ok(Box::new(Chosen {
        members: vec![(fitted, size)],
        weights: Vec::new(),
        bias: Vec::new(),
        comparison: Vec::new(),
        unseen: None,
    }))
}

struct Chosen {
    /// Each fit, and the size to write it at.
    members: Vec<(Box<dyn Fitted>, usize)>,
    weights: Vec<f32>,
    bias: Vec<f32>,
    comparison: Vec<Candidate>,
    unseen: Option<Unseen>,
}

impl Fitted for Chosen {
    fn sizes(&self) -> usize {
        1
    }

    fn lower(&self, _: usize, draft: &mut Draft) -> Range {
        match self
            .members
            .iter()
            .map(|(fitted, size)| fitted.lower(*size, draft))
            .collect::<Vec<_>>()[..]
        {
            [logits] => logits,
            ref members => {
                draft.blend(members.iter().copied().zip(self.weights.iter().copied()), &self.bias)
            }
        }
    }

    fn summary(&self, _: usize) -> String {
        self.members
            .iter()
            .map(|(fitted, size)| fitted.summary(*size))
            .collect::<Vec<_>>()
            .join(" + ")
    }

    fn unseen(&self) -> Option<Unseen> {
        self.unseen.clone()
    }

    fn comparison(&self) -> Vec<Candidate> {
        self.comparison.clone()
    }
}
