//! Progress and cancelling, through the library.

use crate::sandbox::letters::letters;
use crate::sandbox::tables::taiwan;
use scorelet_trainer::{
    Dataset, ErrorKind, Learner, Options, Progress, Source, Table, TableOptions, train,
    train_documents,
};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

#[test]
fn the_first_report_of_progress_can_cancel_training() {
    let source = Source::memory("t.csv", taiwan(2_000));
    let table = Table::read(&source, &TableOptions::new("default")).unwrap();
    for name in ["auto", "boost", "forest", "deep-forest", "mlp", "ssae-lda", "node"] {
        let cancel = AtomicBool::new(false);
        let reports = AtomicUsize::new(0);
        let progress = |progress: Progress| {
            assert!(progress.done <= progress.total && !progress.task.is_empty());
            reports.fetch_add(1, Relaxed);
            cancel.store(true, Relaxed);
        };
        let learner = Learner::named(name).unwrap();
        let options = Options {
            learner,
            progress: Some(&progress),
            cancel: Some(&cancel),
            ..Options::default()
        };
        assert_eq!(
            train(&table, &options).err().map(|error| error.kind()),
            Some(ErrorKind::Cancelled),
            "{name}"
        );
        assert!(reports.into_inner() <= 2 * rayon::current_num_threads(), "{name} went on");
    }
}

#[test]
fn documents_follow_the_same_options_as_tables() {
    let source = Source::memory("t.csv", letters(200, 0..2));
    let Dataset::Documents(documents) =
        Dataset::read(&source, &TableOptions::new("topic"), None).unwrap()
    else {
        panic!("letters are documents");
    };
    let tested =
        Options { test: Some(Source::memory("u.csv", letters(30, 0..2))), ..Options::default() };
    let trained = train_documents(&documents, &tested, None, None).unwrap();
    assert_eq!((trained.training_rows, trained.test.unwrap().rows), (200, 30));

    let cancelled = Options { cancel: Some(&AtomicBool::new(true)), ..Options::default() };
    let error = train_documents(&documents, &cancelled, None, None).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
}
