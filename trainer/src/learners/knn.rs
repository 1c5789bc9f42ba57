//! Nearest neighbours, among centres that each average several customers, or among the rows themselves.

use super::points::PointBudget;
use super::settings::{Assignment, SearchSpace, Values};
use super::validation::CHECKED_ROWS;
use super::{Estimator, Fitted, Job, OutOfFold, boxed};
use crate::engines::centres::{Centres, Cluster, EncodedRows};
use crate::engines::stacking::Stack;
use crate::error::{Result, counted};
use crate::features::encoding::{Encoding, Numbers};
use crate::numeric::losses::log_loss;
use crate::numeric::{Stream, Targets};
use crate::samples::{Fold, Sample};
use rayon::prelude::*;
use scorelet_formats::distances::MAX_NEIGHBOURS;
use scorelet_graph::{Graph, Range, Stage};

/// The numbers of neighbours that cross-validation chooses from.
const NEIGHBOURS: [usize; 8] = [1, 2, 3, 5, 9, 15, 31, 63];
/// The format holds no more points than this.
const MOST_POINTS: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
enum PointKind {
    Rows,
    /// Centres of rows of any class, which suit classes that overlap.
    Centres,
    /// Centres of rows of one class, which keep sharp borders.
    PureCentres,
}

#[derive(Clone, Copy)]
pub(super) struct Knn {
    numbers: Numbers,
    /// `None` leaves it to cross-validation.
    neighbours: Option<usize>,
    centres: usize,
    stores_rows: bool,
    budget: PointBudget,
}

impl Default for Knn {
    fn default() -> Self {
        Self::on(Numbers::Quantile)
    }
}

impl Estimator for Knn {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.number("neighbours", &mut self.neighbours, 1..=MAX_NEIGHBOURS);
        assignment.number("centres", &mut self.centres, 1..=1_000_000usize);
        assignment.choice("store", &mut self.stores_rows, &[("centres", false), ("rows", true)]);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES_WITH_RAW);
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        vec![
            ("neighbours", Values::Listed(&["1", "3", "5", "9", "15", "25"])),
            ("centres", Values::Listed(&["128", "256", "512", "1024"])),
        ]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let Choice { kind, neighbours, scaling } = self.choose(sample, job)?;
        let mut voters = Voters { neighbours, ..self.voters(sample, kind)? };
        if let Some((Stack { weights, bias }, out_of_fold)) = scaling {
            voters.factor = weights[0];
            voters
                .shift
                .iter_mut()
                .zip(bias)
                .for_each(|(shift, bias)| *shift = weights[0] * *shift + bias);
            voters.out_of_fold = Some(out_of_fold);
        }
        Ok(Box::new(voters))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        let variant = |(budget, numbers)| boxed(Self { budget, numbers, ..*self });
        PointBudget::smaller(room, self.numbers).into_iter().map(variant).collect()
    }
}

/// What the settings leave open.
#[derive(Clone)]
struct Choice {
    kind: PointKind,
    neighbours: usize,
    /// The scaling of its logits that suits the folds, and their logits after it.
    scaling: Option<(Stack, OutOfFold)>,
}

impl Knn {
    pub fn on(numbers: Numbers) -> Self {
        Self {
            numbers,
            neighbours: None,
            centres: 1_024,
            stores_rows: false,
            budget: PointBudget::default(),
        }
    }

    fn voters(&self, sample: &Sample, kind: PointKind) -> Result<Voters> {
        let encoding = Encoding::fit(sample, self.numbers).for_spreading()?.for_distances();
        let classes = sample.objective().classes();
        let most = self.budget.most_points(&encoding, classes, size_of::<u16>()).min(MOST_POINTS);
        let rows = EncodedRows::new(sample, &encoding, self.stores_rows.then_some(most));
        let clusters = match kind {
            PointKind::Rows => rows.single_rows(),
            PointKind::Centres => rows.clusters(self.centres.min(most)),
            PointKind::PureCentres => rows.clusters_by_class(self.centres.min(most)),
        };
        // Only real rows vote, so the logits are shifted from their priors to the whole sample's.
        let mut shift = sample.targets().prior_logits();
        if !clusters.is_empty() {
            shift
                .iter_mut()
                .zip(rows.targets.prior_logits())
                .for_each(|(shift, stored)| *shift -= stored);
        }
        Ok(Voters {
            centres: rows.centres(&clusters),
            votes: Votes::new(&clusters, &rows.targets),
            neighbours: 1,
            factor: 1.0,
            shift,
            encoding,
            settings: *self,
            out_of_fold: None,
        })
    }

    /// Each fold's logits for every kind of point and number of neighbours.
    fn try_fold(
        &self,
        fold: &Fold,
        kinds: &[PointKind],
        counts: &[usize],
        job: &Job,
    ) -> Result<Vec<Vec<f32>>> {
        let mut logits = Vec::new();
        for &kind in kinds {
            let mut voters = self.voters(&fold.fitted, kind)?;
            for &count in counts {
                job.control.step(
                    "choosing the neighbours",
                    logits.len(),
                    kinds.len() * counts.len(),
                )?;
                voters.neighbours = count;
                logits.push(voters.to_graph(1, fold.fitted.set).predict(&fold.checked)?);
            }
        }
        Ok(logits)
    }

    /// The choice with the lowest log loss on folds of the rows. Many neighbours rank well but are
    /// too unsure, so each choice is judged with its logits scaled to suit the folds.
    fn choose(&self, sample: &Sample, job: &Job) -> Result<Choice> {
        let kinds = if self.stores_rows {
            &[PointKind::Rows][..]
        } else {
            &[PointKind::Centres, PointKind::PureCentres]
        };
        let counts =
            if self.neighbours.is_some() { self.neighbours.as_slice() } else { &NEIGHBOURS };
        // Where no choice has any skill, the most neighbours do the least harm.
        let fallback =
            Choice { kind: kinds[0], neighbours: counts[counts.len() - 1], scaling: None };
        if kinds.len() * counts.len() == 1 {
            return Ok(fallback);
        }
        let mut folds =
            sample.folds_to_check(CHECKED_ROWS, job.seed.stream(Stream::SettingFolds)).each;
        folds.iter_mut().for_each(|fold| fold.checked = fold.checked.thinned(CHECKED_ROWS));
        let folds = sample.join_folds(folds);
        let fold_logits: Vec<Vec<Vec<f32>>> = folds
            .each
            .par_iter()
            .map(|fold| self.try_fold(fold, kinds, counts, job))
            .collect::<Result<_>>()?;

        let targets = folds.targets();
        let judge = |index: usize| {
            let logits: Vec<f32> =
                fold_logits.iter().flat_map(|fold| &fold[index]).copied().collect();
            let stack = Stack::fit(&[&logits], &targets)?;
            let scaled = stack.logits(&[&logits]);
            let loss = log_loss(&targets.objective.probabilities(&scaled), &targets);
            let scaling = Some((stack, OutOfFold::new(&folds.checked, scaled)));
            Some((
                loss,
                Choice {
                    kind: kinds[index / counts.len()],
                    neighbours: counts[index % counts.len()],
                    scaling,
                },
            ))
        };
        let judged: Vec<_> =
            (0..kinds.len() * counts.len()).into_par_iter().filter_map(judge).collect();
        Ok(judged
            .into_iter()
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(fallback, |(_, choice)| choice))
    }
}

/// The weight of each class behind each point, in whole votes.
struct Votes {
    by_point: Vec<u16>,
    /// One more light row's vote, shared among the classes, so that no probability is 0.
    prior: Vec<f32>,
}

impl Votes {
    fn new(clusters: &[Cluster], targets: &Targets) -> Self {
        let mut weights = vec![0.0; clusters.len() * targets.classes()];
        for (cluster, weights) in clusters.iter().zip(weights.chunks_exact_mut(targets.classes())) {
            cluster.iter().for_each(|&row| {
                weights[targets.class(row as usize)] += targets.weight(row as usize)
            });
        }
        let votes_per_weight = f64::from(u16::MAX) / weights.iter().copied().fold(1.0, f64::max);
        let light_votes = f64::from(targets.light_weight()) * votes_per_weight;
        Self {
            by_point: weights
                .iter()
                .map(|weight| (weight * votes_per_weight).ceil() as u16)
                .collect(),
            prior: targets.priors().iter().map(|prior| (prior * light_votes) as f32).collect(),
        }
    }
}

struct Voters {
    settings: Knn,
    encoding: Encoding,
    centres: Centres,
    votes: Votes,
    neighbours: usize,
    /// What the logits of the votes' shares are multiplied by.
    factor: f32,
    /// What is then added to them.
    shift: Vec<f32>,
    out_of_fold: Option<OutOfFold>,
}

impl Fitted for Voters {
    fn add_stages(&self, _: usize, fields: Range, graph: &mut Graph) -> Range {
        if self.centres.len() == 0 {
            return graph.blend([], &self.shift);
        }
        let input = self.encoding.add_inputs(fields, graph);
        let shares = graph.push(Stage::Neighbours {
            points: self.centres.to_points(input, self.settings.budget.precision()),
            count: self.neighbours.min(self.centres.len()) as u32,
            prior: self.votes.prior.clone(),
            votes: self.votes.by_point.clone(),
        });
        // Two classes have one logit, that of the second.
        let outputs = self.shift.len() as u32;
        let shares = Range { start: shares.start + shares.len - outputs, len: outputs };
        let logits = graph.push(Stage::Logit { shares });
        if self.factor == 1.0 && self.shift.iter().all(|&shift| shift == 0.0) {
            return logits;
        }
        graph.blend([(logits, self.factor)], &self.shift)
    }

    fn out_of_fold(&self) -> Option<OutOfFold> {
        self.out_of_fold.clone()
    }

    fn summary(&self, _: usize) -> String {
        let Knn { stores_rows, budget, .. } = self.settings;
        let stored = counted(
            self.centres.len(),
            &budget.describe(if stores_rows { "row" } else { "centre" }),
        );
        let warning = if stores_rows { " (the file holds these customers' rows)" } else { "" };
        format!("the nearest {} of {stored}{warning}", self.neighbours.min(self.centres.len()))
    }
}
