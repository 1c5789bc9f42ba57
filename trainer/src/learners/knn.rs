//! Nearest neighbours, among centres that each average several rows, or among the rows themselves.

use super::centres::{Centres, Cloud, points_within, rooms};
use super::{Fitted, Job, Method};
use crate::blending::{Blending, Outcome};
use crate::draft::Draft;
use crate::encoding::{Encoding, Numbers};
use crate::error::{Result, counted};
use crate::sample::{Fold, Sample};
use crate::settings::Assignment;
use crate::validation::{CHECKED_ROWS, Trial, Unseen, checked_labels, written};
use rayon::prelude::*;
use scorelet_formats::distances::{MAX_NEIGHBOURS, Neighbours};
use scorelet_formats::{Range, Stage};

/// The numbers of neighbours that cross-validation chooses from.
const COUNTS: [usize; 8] = [1, 2, 3, 5, 9, 15, 31, 63];
/// The bytes of the stages besides the encoding and the points, for a few classes.
const RECORD_BYTES: usize = 200;

/// What the points are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kept {
    Rows,
    /// Centres of rows of any class, which suit classes that overlap.
    Centres,
    /// Centres of rows of one class, which keep sharp borders.
    PureCentres,
}

#[derive(Clone)]
pub(super) struct Knn {
    numbers: Numbers,
    neighbours: Option<usize>,
    centres: usize,
    stores_rows: bool,
    /// The bytes that the stages should keep to, with 8-bit coordinates.
    room: Option<usize>,
}

impl Default for Knn {
    fn default() -> Self {
        Self::on(Numbers::Quantile)
    }
}

impl Method for Knn {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.number("neighbours", &mut self.neighbours, 1..=MAX_NEIGHBOURS);
        assignment.number("centres", &mut self.centres, 1..=1_000_000usize);
        assignment.choice("store", &mut self.stores_rows, &[("centres", false), ("rows", true)]);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES_WITH_RAW);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let Choice { kept, neighbours, fit } = self.choose(sample, job)?;
        let mut voters = Voters { neighbours, ..self.voters(sample, kept)? };
        if let Some((Outcome { weights, bias, .. }, unseen)) = fit {
            voters.unseen = Some(unseen);
            voters.factor = weights[0];
            voters
                .shift
                .iter_mut()
                .zip(bias)
                .for_each(|(shift, bias)| *shift = weights[0] * *shift + bias);
        }
        Ok(Box::new(voters))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>> {
        let variant =
            |(room, numbers)| Box::new(Self { room: Some(room), numbers, ..self.clone() }) as _;
        rooms(room, self.numbers).map(variant).collect()
    }
}

impl Knn {
    pub fn on(numbers: Numbers) -> Self {
        Self { numbers, neighbours: None, centres: 1_024, stores_rows: false, room: None }
    }

    fn voters(&self, sample: &Sample, kept: Kept) -> Result<Voters> {
        let encoding = Encoding::fit(sample, self.numbers).for_spreading()?.for_distances();
        let (width, classes) = (encoding.width(), sample.data.classes);
        let most = self.room.map_or(1 << 24, |room| {
            let others = encoding.spread_bytes(&sample.data.fields) + RECORD_BYTES + 8 * classes;
            points_within(room.saturating_sub(others), width + 2 * classes)
        });
        let rows = if self.stores_rows {
            sample.originals().thinned(most)
        } else {
            Cloud::rows(sample, width)
        };
        let cloud = Cloud::new(&encoding.encode(&rows), rows.len());
        let (labels, priors) = (rows.labels(), rows.priors());
        let groups = match kept {
            Kept::Rows => (0..rows.len() as u32).map(|row| vec![row]).collect(),
            Kept::Centres => cloud.groups(self.centres.min(most)),
            Kept::PureCentres => cloud.groups_by_class(&labels, self.centres.min(most)),
        };

        let largest = groups.iter().map(Vec::len).max().unwrap_or(1);
        let rows_per_vote = largest.div_ceil(u16::MAX.into());
        let votes = |group: &Vec<u32>| {
            let mut counts = vec![0usize; classes];
            group.iter().for_each(|&row| counts[usize::from(labels[row as usize])] += 1);
            counts.into_iter().map(|count| count.div_ceil(rows_per_vote) as u16)
        };
        let weighting = sample.prior_logits().into_iter().zip(rows.prior_logits());
        Ok(Voters {
            centres: cloud.centres(&groups),
            votes: groups.iter().flat_map(votes).collect(),
            prior: priors.iter().map(|&prior| prior as f32).collect(),
            shift: weighting
                .map(|(wanted, stored)| if groups.is_empty() { wanted } else { wanted - stored })
                .collect(),
            factor: 1.0,
            unseen: None,
            neighbours: 1,
            are_rows: self.stores_rows,
            narrow: self.room.is_some(),
            encoding,
        })
    }

    /// Of the kinds of point and numbers of neighbours that the settings leave open, those with
    /// the lowest log loss on folds of the rows. Many neighbours rank well but are too unsure, so
    /// each choice is judged with its logits scaled to suit the folds.
    fn choose(&self, sample: &Sample, job: &Job) -> Result<Choice> {
        let kinds =
            if self.stores_rows { &[Kept::Rows][..] } else { &[Kept::Centres, Kept::PureCentres] };
        let counts = if self.neighbours.is_some() { self.neighbours.as_slice() } else { &COUNTS };
        let choice = |index: usize, fit| Choice {
            kept: kinds[index / counts.len()],
            neighbours: counts[index % counts.len()],
            fit,
        };
        if kinds.len() * counts.len() == 1 {
            return Ok(choice(0, None));
        }
        job.report("choosing the neighbours", 0, 1);
        let mut folds = sample.folds(CHECKED_ROWS, job.seed ^ 3);
        folds.iter_mut().for_each(|(_, checked)| *checked = checked.thinned(CHECKED_ROWS));
        let logits = |(fitted, checked): &Fold| {
            let mut logits = Vec::new();
            for &kept in kinds {
                let mut voters = self.voters(fitted, kept)?;
                for &count in counts {
                    voters.neighbours = count;
                    logits.push(Trial::of(written(&voters, 1, job.blank), checked).logits);
                }
            }
            Ok(logits)
        };
        let logits: Vec<Vec<Vec<f32>>> = folds.par_iter().map(logits).collect::<Result<_>>()?;
        let blending = Blending { labels: checked_labels(&folds), classes: sample.data.classes };
        let scaled = |index: usize| {
            let logits: Vec<f32> = logits.iter().flat_map(|fold| &fold[index]).copied().collect();
            let outcome = blending.blend(&[&logits])?;
            let unseen = Unseen::of_folds(&folds, outcome.logits(&[&logits]));
            Some((index, (outcome, unseen)))
        };
        let fits: Vec<_> =
            (0..kinds.len() * counts.len()).into_par_iter().filter_map(scaled).collect();
        let best = fits.into_iter().min_by(|a, b| a.1.0.log_loss().total_cmp(&b.1.0.log_loss()));
        // Where no choice has any skill, the most neighbours do the least harm.
        Ok(best.map_or(choice(counts.len() - 1, None), |(index, fit)| choice(index, Some(fit))))
    }
}

struct Choice {
    kept: Kept,
    neighbours: usize,
    fit: Option<(Outcome, Unseen)>,
}

struct Voters {
    encoding: Encoding,
    centres: Centres,
    /// Each point's rows of each class.
    votes: Vec<u16>,
    /// One more row's vote, shared among the classes, so that no probability is 0.
    prior: Vec<f32>,
    /// What the logits are multiplied by.
    factor: f32,
    /// What is then added. It also goes from the stored rows' class shares to the sample's.
    shift: Vec<f32>,
    neighbours: usize,
    are_rows: bool,
    unseen: Option<Unseen>,
    narrow: bool,
}

impl Fitted for Voters {
    fn sizes(&self) -> usize {
        1
    }

    fn lower(&self, _: usize, draft: &mut Draft) -> Range {
        if self.votes.is_empty() {
            return draft.blend([], &self.shift);
        }
        let input = self.encoding.spread(draft);
        let stage = Neighbours {
            points: self.centres.lower(input, self.narrow, draft),
            count: self.neighbours.min(self.centres.len()) as u32,
            prior: draft.array(&self.prior),
            votes: draft.array(&self.votes),
        };
        let shares = draft.stage(Stage::Neighbours(stage), self.prior.len());
        // Two classes have one logit, that of the second.
        let len = self.shift.len() as u32;
        let logits = draft.stage(
            Stage::Logit(Range { start: shares.start + shares.len - len, len }),
            len as usize,
        );
        if self.factor == 1.0 && self.shift.iter().all(|&shift| shift == 0.0) {
            logits
        } else {
            draft.blend([(logits, self.factor)], &self.shift)
        }
    }

    fn unseen(&self) -> Option<Unseen> {
        self.unseen.clone()
    }

    fn summary(&self, _: usize) -> String {
        let (points, bits) = (self.centres.len(), if self.narrow { "8-bit " } else { "" });
        let (noun, warning) = if self.are_rows {
            ("row", " (the file holds these customers' rows)")
        } else {
            ("centre", "")
        };
        let stored = counted(points, &format!("{bits}{noun}"));
        format!("the nearest {} of {stored}{warning}", self.neighbours.min(points))
    }
}
