//! Compares models by cross-validation, and keeps the best one or blend that fits the size limit.

use super::entrants::{self, Entrant};
use crate::engines::stacking::Stack;
use crate::error::Result;
use crate::learners::boost::Boost;
use crate::learners::settings::{Assignment, SearchSpace};
use crate::learners::text::{self, LinearSvm, Terms};
use crate::learners::validation::{
    Entry, LEAST_DOCUMENTS_TO_CALIBRATE, SizedModel, Trial, cross_validate,
};
use crate::learners::{
    Candidate, Estimator, Fitted, Job, LEAST_CALIBRATION_ROWS, OutOfFold, boxed,
};
use crate::numeric::losses::{RowLosses, auc};
use crate::numeric::{Stream, Targets};
use crate::samples::{Folds, Sample, TrainingSet};
use rayon::prelude::*;
use scorelet_graph::{Graph, Range};

const DEFAULT_SIZE_LIMIT: usize = 256 << 10;
/// The comparison of tables checks this many rows, in as many folds as that takes.
const CHECKED_ROWS: usize = 30_000;
/// It looks at no more rows than this. The winner is then fitted on all.
const MOST_ROWS: usize = 100_000;
const MOST_MEMBERS: usize = 3;
/// What a blend's own stage may take beside a float for each output.
const BLEND_BYTES: usize = 64;
/// Following another member can move a member's padding by up to this.
const PADDING_BYTES: usize = 64;

pub(super) struct Auto {
    /// The settings that the learners of documents share, if it is for documents.
    terms: Option<Terms>,
}

impl Auto {
    pub fn for_tables() -> Self {
        Self { terms: None }
    }

    pub fn for_documents() -> Self {
        Self { terms: Some(Terms::default()) }
    }

    fn compare<'a>(&self, sample: &Sample<'a>, job: &Job) -> Result<Comparison<'a>> {
        let checked_rows = self.terms.map_or(CHECKED_ROWS, |_| text::CHECKED_DOCUMENTS);
        let random = job.seed.stream(Stream::ComparisonFolds);
        let folds = sample.thinned(MOST_ROWS).folds_to_check(checked_rows, random);
        let entrants = match self.terms {
            Some(terms) => entrants::for_documents(terms, &folds, job)?,
            None => entrants::for_table(sample, job.room),
        };
        let untried = entrants.iter().filter(|entrant| entrant.trial.is_none());
        let entries: Vec<Entry> = untried
            .map(|entrant| Entry { estimator: &*entrant.estimator, room: entrant.room })
            .collect();
        let mut trials = cross_validate(&entries, &folds, job, "comparing models")?.into_iter();
        let finished = entrants.into_iter().filter_map(|mut entrant| {
            let trial = entrant.trial.take().or_else(|| trials.next()?)?;
            Some((entrant, trial))
        });
        Ok(Comparison {
            results: finished.filter(|_| !folds.is_empty()).collect(),
            targets: folds.targets(),
            folds,
        })
    }

    /// What is fitted where there is no room, or there are no rows to compare on.
    fn last_resort(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let estimator = self
            .terms
            .map_or_else(|| boxed(Boost::stumps()), |terms| terms.with(LinearSvm::default()));
        let fitted = estimator.fit(sample, &job.part(job.room))?;
        let size =
            SizedModel::largest(&*fitted, sample.set, job.room).map_or(1, |sized| sized.size);
        let members = vec![Member { fitted, size }];
        Ok(Box::new(Chosen { members, stack: None, comparison: Vec::new(), out_of_fold: None }))
    }
}

impl Estimator for Auto {
    fn configure(&mut self, assignment: &mut Assignment) {
        if let Some(terms) = &mut self.terms {
            terms.configure(assignment);
        }
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        Vec::new()
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let comparison = self.compare(sample, job)?;
        // A model has only one term bag, so models of documents do not blend.
        let teams = comparison.teams(if self.terms.is_some() { 1 } else { MOST_MEMBERS }, job.room);
        let Some(team) = choose(&teams, &comparison.targets) else {
            return self.last_resort(sample, job);
        };
        let mut fits = Vec::new();
        for &member in &team.members {
            let (Entrant { estimator, room, .. }, trial) = &comparison.results[member];
            fits.push((estimator.fit(sample, &job.part(*room))?, trial.bytes));
        }
        let Some(members) = share_room(fits, sample.set, job.room) else {
            return self.last_resort(sample, job);
        };
        Ok(Box::new(Chosen {
            members,
            stack: team.stack.clone(),
            comparison: comparison.lines(&teams, team),
            out_of_fold: Some(OutOfFold::new(
                &comparison.folds.checked,
                comparison.trial(team).logits,
            )),
        }))
    }

    fn smaller(&self, _: usize) -> Vec<Box<dyn Estimator>> {
        Vec::new()
    }

    fn is_monotone(&self) -> bool {
        self.terms.is_none()
    }

    fn default_size_limit(&self) -> Option<usize> {
        Some(if self.terms.is_some() { text::DEFAULT_SIZE_LIMIT } else { DEFAULT_SIZE_LIMIT })
    }

    fn least_calibration_rows(&self) -> Option<usize> {
        Some(if self.terms.is_some() {
            LEAST_DOCUMENTS_TO_CALIBRATE
        } else {
            LEAST_CALIBRATION_ROWS
        })
    }
}

/// The entrants that finished on every fold.
struct Comparison<'a> {
    results: Vec<(Entrant, Trial)>,
    folds: Folds<'a>,
    targets: Targets,
}

/// One entrant alone, or a few blended.
struct Team {
    /// Their places among the comparison's results.
    members: Vec<usize>,
    /// How several are blended.
    stack: Option<Stack>,
    bytes: usize,
    losses: RowLosses,
}

impl Comparison<'_> {
    fn member_logits(&self, members: &[usize]) -> Vec<&[f32]> {
        members.iter().map(|&member| &self.results[member].1.logits[..]).collect()
    }

    fn blended(&self, members: &[usize], stack: Option<&Stack>, bytes: usize) -> Trial {
        let logits = self.member_logits(members);
        Trial {
            logits: stack.map_or_else(|| logits[0].to_vec(), |stack| stack.logits(&logits)),
            bytes,
        }
    }

    fn trial(&self, team: &Team) -> Trial {
        self.blended(&team.members, team.stack.as_ref(), team.bytes)
    }

    fn probabilities(&self, trial: &Trial) -> Vec<f32> {
        trial.probabilities(&self.folds.checked, &self.targets)
    }

    /// Every entrant alone, and every few that fit in `room` together and that all add something.
    fn teams(&self, most_members: usize, room: usize) -> Vec<Team> {
        let team = |member_bits: usize| {
            let members: Vec<usize> =
                (0..self.results.len()).filter(|member| member_bits >> member & 1 == 1).collect();
            let bytes = members.iter().map(|&member| self.results[member].1.bytes).sum();
            if members.len() > most_members || bytes > room {
                return None;
            }
            let stack = match members.len() {
                1 => None,
                _ => Some(Stack::fit(&self.member_logits(&members), &self.targets)?),
            };
            let probabilities = self.probabilities(&self.blended(&members, stack.as_ref(), bytes));
            Some(Team {
                losses: RowLosses::new(&probabilities, &self.targets),
                members,
                stack,
                bytes,
            })
        };
        (1..1usize << self.results.len()).into_par_iter().filter_map(team).collect()
    }

    /// A line for each entrant, for the chosen team and for the best. Sizes are of what is learned.
    fn lines(&self, teams: &[Team], chosen: &Team) -> Vec<Candidate> {
        let best = lowest_loss(teams.iter()).unwrap_or(chosen);
        let is_shown = |team: &&Team| {
            team.members.len() == 1 || [&chosen.members, &best.members].contains(&&team.members)
        };
        let line = |team: &Team| {
            let names: Vec<&str> =
                team.members.iter().map(|&member| &self.results[member].0.name[..]).collect();
            Candidate {
                name: names.join(" + "),
                auc: auc(&self.probabilities(&self.trial(team)), &self.targets),
                log_loss: team.losses.mean,
                bytes: team.bytes,
                chosen: team.members == chosen.members,
            }
        };
        teams.par_iter().filter(is_shown).map(line).collect()
    }
}

fn lowest_loss<'a>(teams: impl Iterator<Item = &'a Team>) -> Option<&'a Team> {
    teams.min_by(|a, b| a.losses.mean.total_cmp(&b.losses.mean))
}

/// Of the teams that trail the best by no more than noise, the best of those that are at most half
/// as large again as the smallest: a few bytes are not worth even a doubtful loss.
fn choose<'a>(teams: &'a [Team], targets: &Targets) -> Option<&'a Team> {
    let best = lowest_loss(teams.iter())?;
    let close: Vec<&Team> =
        teams.iter().filter(|team| team.losses.is_within_noise_of(&best.losses, targets)).collect();
    let smallest = close.iter().map(|team| team.bytes).min()?;
    lowest_loss(close.into_iter().filter(|team| team.bytes <= smallest + smallest / 2))
}

/// Gives each fit the largest size that its part of the room allows. Parts follow the bytes that
/// the fits took in the comparison, and what one leaves passes to the next.
fn share_room(
    fits: Vec<(Box<dyn Fitted>, usize)>,
    set: &TrainingSet,
    room: usize,
) -> Option<Vec<Member>> {
    let blend_bytes =
        BLEND_BYTES + 4 * set.objective().outputs() + PADDING_BYTES * (fits.len() - 1);
    let mut room_left = room.checked_sub(if fits.len() > 1 { blend_bytes } else { 0 })?;
    let mut claims_left: usize = fits.iter().map(|(_, claim)| claim).sum();
    let mut members = Vec::new();
    for (fitted, claim) in fits {
        let part = (room_left as f64 * (claim as f64 / claims_left as f64)) as usize;
        let SizedModel { size, bytes, .. } = SizedModel::largest(&*fitted, set, part)?;
        room_left -= bytes;
        claims_left -= claim;
        members.push(Member { fitted, size });
    }
    Some(members)
}

/// A fit, and the size to build it at.
struct Member {
    fitted: Box<dyn Fitted>,
    size: usize,
}

struct Chosen {
    members: Vec<Member>,
    stack: Option<Stack>,
    comparison: Vec<Candidate>,
    out_of_fold: Option<OutOfFold>,
}

impl Fitted for Chosen {
    fn add_stages(&self, _: usize, fields: Range, graph: &mut Graph) -> Range {
        let logits: Vec<Range> = self
            .members
            .iter()
            .map(|member| member.fitted.add_stages(member.size, fields, graph))
            .collect();
        match &self.stack {
            Some(Stack { weights, bias }) => {
                graph.blend(logits.into_iter().zip(weights.iter().copied()), bias)
            }
            None => logits[0],
        }
    }

    fn summary(&self, _: usize) -> String {
        let summaries: Vec<String> =
            self.members.iter().map(|member| member.fitted.summary(member.size)).collect();
        summaries.join(" + ")
    }

    fn out_of_fold(&self) -> Option<OutOfFold> {
        self.out_of_fold.clone()
    }

    fn comparison(&self) -> Vec<Candidate> {
        self.comparison.clone()
    }
}
