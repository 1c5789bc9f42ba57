//! From labelled documents to a model file and its figures.

use super::apply::{Results, evaluate_documents};
use super::corpus::Corpus;
use super::descent::forward;
use super::learn::{Checked, Course, lexicon};
use super::memory::{Memory, pseudo_documents};
use super::plan::Plan;
use super::write::{Learned, complete};
use crate::decisions::calibration::Calibration;
use crate::draft::Draft;
use crate::error::{Error, Result, counted};
use crate::learners::{Candidate, Learner, Progress};
use crate::metrics::{Metrics, auc, log_loss};
use crate::options::Options;
use crate::protocol::splitting::Split;
use crate::protocol::tuning::tune;
use crate::sample::{Data, Sample};
use crate::samples::classify::classify;
use crate::samples::table::{Documents, text_column};
use crate::train::Trained;
use rayon::prelude::*;
use scorelet_data::Inputs;
use scorelet_formats::About;
use scorelet_runtime::Model;
use scorelet_runtime::text::Known;

const DEFAULT_LIMIT: usize = (256 << 10) - 1;
/// The lengths of the stop list that are tried.
const STOP_LISTS: [usize; 3] = [0, 20, 100];
/// Choices are checked on this many documents, in as many folds as that takes.
const CHECKED_DOCUMENTS: usize = 3_000;

fn refuse_what_needs_a_table(documents: &Documents, options: &Options) -> Result<()> {
    let steps = &options.preparation;
    let given = [
        ("--bad", options.scorecard.is_some()),
        ("--base-rate", options.base_rate.is_some()),
        ("--monotone", !options.monotone.is_empty()),
        ("--weight", documents.table.weights.is_some()),
        ("--protected", !documents.table.protected.is_empty()),
        ("--balance", steps.balance.is_some()),
        (
            "filling, scaling, ordering or screening",
            steps.fill_gaps
                || steps.min_max
                || !steps.orders.is_empty()
                || steps.max_correlation.or(steps.max_vif).is_some(),
        ),
    ];
    given.into_iter().find(|option| option.1).map_or(Ok(()), |(option, _)| {
        Err(Error::data(format!(
            "{option} is for tables, and {} holds documents",
            documents.table.name
        )))
    })
}

/// Fits a model on documents, as [`train`](crate::train) does on a table. It is tested on `test`, or
/// else on held-out documents. Given a model to start `from`, it also keeps what that one learned.
///
/// # Errors
/// If an option needs a table, too few documents share any word, the test documents are faulty, or
/// no model keeps within the size limit.
pub fn train_documents(
    documents: &Documents,
    options: &Options,
    test: Option<&Inputs>,
    from: Option<&Model>,
) -> Result<Trained> {
    options.check().and_then(|()| refuse_what_needs_a_table(documents, options))?;
    let (table, start) = (&documents.table, std::time::Instant::now());
    let options =
        &Options { holdout: if test.is_some() { 0.0 } else { options.holdout }, ..options.clone() };
    let split =
        Split::new(table, options.holdout, options.preparation.drop_duplicates, options.seed)?;
    let (classes, training) =
        (&table.labels.classes, Sample { data: &split.labels, rows: split.training.clone() });
    from.map(text_column).transpose()?;
    let memory = from.and_then(|model| Memory::read(model, classes));
    let counts = match &memory {
        Some(memory) => training
            .class_counts()
            .iter()
            .zip(&memory.vocabulary.documents)
            .map(|(new, &old)| new + old as usize)
            .collect(),
        None => split.class_counts(table)?,
    };
    let about = About {
        target: &table.target,
        learner: options.learner.name(),
        positive: options.positive(classes, &counts)?,
    };
    let texts: Vec<_> = training.rows.iter().map(|&row| &documents.texts[row as usize]).collect();
    let corpus = Corpus::new(
        &texts,
        classes.len(),
        if memory.is_some() { 1 } else { crate::schema::MIN_ROWS },
    );
    let mut course = Course {
        lexicon: lexicon(&table.columns[0].name, &corpus, memory.as_ref()),
        labels: Data::of_labels(training.labels(), classes.len()),
        blank: Draft::of_model(&[], classes, about),
        limit: options.max_size.map_or(DEFAULT_LIMIT, |_| options.limit()),
        seed: options.seed,
        texts,
        corpus,
        memory,
    };
    let (learner, tuned) =
        options.tuning.map(|tuning| search(&course, options, tuning)).transpose()?.unzip();
    let learner = learner.unwrap_or_else(|| options.learner.clone());
    let earlier =
        from.map_or(String::new(), |model| format!("--from {} ", hex::encode(model.fingerprint())));
    course.blank.origin(table.digest, &(earlier + &options.words(&learner, table)));

    let mut trained = rayon::scope(|_| fit(&course, Plan::of(&learner)?, options))?;
    (trained.seconds, trained.tuned) = (start.elapsed().as_secs_f64(), tuned);
    let model = Model::open(&trained.file)?;
    trained.test = match test {
        Some(test) => Some(evaluate_documents(&model, test)?),
        None if split.held_out.is_empty() => None,
        None => {
            let classified = |&row: &u32| {
                Ok((
                    split.labels.labels[row as usize],
                    classify(&model, &documents.texts[row as usize])?,
                ))
            };
            Some(
                Results {
                    labelled: split.held_out.par_iter().map(classified).collect::<Result<_>>()?,
                    failures: Vec::new(),
                }
                .metrics(&model),
            )
        }
    };
    if options.for_report && trained.test.is_some() && from.is_none() {
        let plain = Options {
            learner: Learner::named("logistic")?,
            for_report: false,
            tuning: None,
            ..options.clone()
        };
        let challenger = train_documents(documents, &plain, test, None)
            .ok()
            .and_then(|challenger| challenger.test)
            .map(Box::new);
        trained.test = trained.test.map(|test| Metrics { challenger, ..test });
    }
    trained.left_out = table.left_out.clone();
    trained.warnings = table.warnings.clone();
    trained.warnings.extend(split.warnings.into_iter().map(crate::Warning::new));
    trained.warn_of_untested(options, &counts);
    Ok(trained)
}

fn search(
    course: &Course,
    options: &Options,
    tuning: crate::Tuning,
) -> Result<(Learner, crate::Tuned)> {
    if course.memory.is_some() {
        return Err(Error::data("--tune needs the old documents to check on, and --from has none"));
    }
    let (folds, names) = (
        Sample::all(&course.labels).first_folds(tuning.folds, tuning.folds, course.seed ^ 8),
        vec![""; course.labels.classes],
    );
    let options = &Options { learner: options.learner.clone().for_documents()?, ..options.clone() };
    tune(options, tuning, folds.len(), |learner, fold, _| {
        let checked =
            course.check_fold(&Plan::of(learner)?, &folds[fold].0.rows, &folds[fold].1)?;
        Ok(Some(Metrics::new(
            &checked.calibration(course.logits()).probabilities(&checked.logits),
            &checked.labels,
            &names,
            [None; 2],
            &[],
        )))
    })
}

/// A plan, how it did on folds, and its calibrated figures there.
type Entrant = (Plan, Checked, Candidate);

fn enter(course: &Course, plans: Vec<Plan>) -> Vec<Entrant> {
    let (folds, classes) = (
        Sample::all(&course.labels).folds(CHECKED_DOCUMENTS, course.seed ^ 5),
        course.labels.classes,
    );
    let entrant = |plan: Plan| {
        let checked = course.check(&plan, &folds)?;
        let (probabilities, labels) =
            (checked.calibration(course.logits()).probabilities(&checked.logits), &checked.labels);
        let name = format!("{}, {}", plan.name, counted(plan.stop_words.unwrap_or(0), "stop word"));
        let line = Candidate {
            name,
            auc: auc(&probabilities, labels, classes),
            log_loss: log_loss(&probabilities, labels, classes),
            bytes: checked.bytes,
            chosen: false,
        };
        Some((plan, checked, line))
    };
    plans.into_par_iter().filter_map(entrant).collect()
}

fn best(entrants: &[Entrant]) -> Option<usize> {
    (0..entrants.len()).min_by(|&a, &b| entrants[a].2.log_loss.total_cmp(&entrants[b].2.log_loss))
}

/// Settles what `given` leaves open. The SVM, which fits fastest, chooses the stop list for all.
fn choose(
    course: &Course,
    given: Plan,
    options: &Options,
) -> Result<(Plan, Option<Checked>, Vec<Candidate>)> {
    let like = |name, stop_words| {
        Ok::<_, Error>(Plan {
            stop_words,
            pairs: given.pairs,
            ..if name == given.name { given.clone() } else { Plan::named(name)? }
        })
    };
    let is_auto = given.name == "auto";
    if course.memory.is_some() {
        return Ok((like(if is_auto { "svm" } else { given.name }, None)?, None, Vec::new()));
    }
    let lists = given.stop_words.map_or(STOP_LISTS.to_vec(), |length| vec![length]);
    let is_checked = lists.len() > 1 || is_auto || given.name == "svm";
    let mut entrants = enter(
        course,
        lists
            .iter()
            .filter(|_| is_checked)
            .map(|&length| like("svm", Some(length)))
            .collect::<Result<_>>()?,
    );
    let stop_words = best(&entrants).map_or(Some(lists[0]), |best| entrants[best].0.stop_words);
    if is_auto {
        options
            .progress
            .inspect(|progress| progress(Progress { task: "comparing models", done: 1, total: 2 }));
        entrants
            .extend(enter(course, vec![like("logistic", stop_words)?, like("mlp", stop_words)?]));
    } else if given.name != "svm" {
        return Ok((like(given.name, stop_words)?, None, Vec::new()));
    }
    let Some(chosen) = best(&entrants) else {
        return Ok((like("svm", stop_words)?, None, Vec::new()));
    };
    entrants[chosen].2.chosen = true;
    let comparison = entrants.iter().filter(|_| is_auto).map(|entrant| entrant.2.clone()).collect();
    let (plan, checked, _) = entrants.swap_remove(chosen);
    Ok((plan, Some(checked), comparison))
}

/// The model's logits for new pseudo-documents, which are all that it has not seen.
fn rehearsal(learned: &Learned, seed: u64) -> Checked {
    let (examples, first) = (pseudo_documents(&learned.vocabulary, !seed), &learned.layers[0]);
    let logits = |row: &Vec<(u32, f32)>| {
        let mut values = vec![first.bias.clone(); learned.layers.len()];
        for &(entry, value) in row {
            values[0]
                .iter_mut()
                .zip(&first.weights[entry as usize * first.bias.len()..])
                .for_each(|(sum, weight)| *sum += value * weight);
        }
        forward(&learned.layers, &mut values);
        values.pop().unwrap_or_default()
    };
    Checked {
        logits: examples.rows.iter().flat_map(logits).collect(),
        labels: examples.labels,
        bytes: 0,
    }
}

fn fit(course: &Course, given: Plan, options: &Options) -> Result<Trained> {
    let (plan, checked, comparison) = choose(course, given, options)?;
    let (all, logits, summary) =
        (Sample::all(&course.labels), course.logits(), std::sync::OnceLock::new());
    let calibration = |learned: &Learned| {
        let map = match (&checked, &course.memory) {
            _ if !options.calibration => Calibration::identity(logits),
            (Some(checked), _) => checked.calibration(logits),
            (_, Some(_)) if plan.name == "svm" => {
                rehearsal(learned, course.seed).calibration(logits)
            }
            _ => Calibration::identity(logits),
        };
        summary.get_or_init(|| map.summary());
        map
    };
    let (mut file, terms) = course.file(&plan, &all.rows, calibration)?;
    let model = Model::open(&file)?;
    let known = |&place: &u32| Ok(classify(&model, course.texts[place as usize])?.known);
    let known: Vec<Known> = all.thinned(1_000).rows.par_iter().map(known).collect::<Result<_>>()?;
    let (least_terms, least_known) = cutoffs(&known);
    let least = course.memory.as_ref().map_or((least_terms, least_known), |memory| {
        (memory.least.0.min(least_terms), memory.least.1.min(least_known))
    });
    let stop_words =
        model.text_names().nth(1).map_or(0, |words| words.split_terminator(',').count());
    complete(&mut file, least).ok_or_else(|| Error::data("the model's arithmetic overflowed"))?;
    let kind = match plan.name {
        "mlp" => format!(
            "network of {} units",
            plan.hidden.iter().map(usize::to_string).collect::<Vec<_>>().join("-")
        ),
        "svm" => "linear SVM".into(),
        _ => "logistic regression".into(),
    };
    let calibration = summary.into_inner().flatten();
    let summary =
        format!("{kind} on {}, with {}", counted(terms, "term"), counted(stop_words, "stop word"));
    Ok(Trained {
        file,
        summary,
        training_rows: all.len(),
        comparison,
        calibration,
        ..Trained::default()
    })
}

/// The fewest known terms, and the least known share of words, that are not "other". Both lie well
/// below what all but one in fifty training documents reach, the first so that a sentence passes.
fn cutoffs(known: &[Known]) -> (u32, f32) {
    let low = |figure: fn(&Known) -> f32| {
        let mut figures: Vec<f32> =
            known.iter().filter(|known| known.terms > 0).map(figure).collect();
        figures.sort_by(f32::total_cmp);
        figures.get(figures.len() / 50).copied().unwrap_or(0.0)
    };
    (1.max((low(|known| known.terms as f32).sqrt() / 3.0) as u32), 0.6 * low(|known| known.share))
}
