//! Times opening and scoring each kind of model on the demo data, at each level: `cargo bench`.

use criterion::{Criterion, Throughput};
use scorelet_runtime::{Level, Model};
use scorelet_trainer::{Learner, Options, Source, Table, TableOptions, read_rows, train};
use std::hint::black_box;
use std::io::Read;

const ROWS: usize = 8_192;

fn main() -> anyhow::Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    let mut csv = Vec::new();
    flate2::read::GzDecoder::new(&include_bytes!("../fixtures/taiwan.csv.gz")[..])
        .read_to_end(&mut csv)?;
    let source = Source::memory("taiwan.csv", csv);
    let table = Table::read(&source, &TableOptions::new("default"))?;
    for name in ["logistic", "mlp", "boost", "forest", "deep-forest"] {
        let file =
            train(&table, &Options { learner: Learner::named(name)?, ..Options::default() })?.file;
        let model = Model::open(&file)?;
        let rows = read_rows(&model, &source, ROWS)?;
        let fields = model.field_count();
        let mut workspace = vec![0; model.batch_workspace_bytes()];
        let mut output = vec![0.0; 2 * ROWS];
        let mut group = criterion.benchmark_group(name);
        group.bench_function("open", |bencher| bencher.iter(|| Model::open(black_box(&file))));
        group.throughput(Throughput::Elements(ROWS as u64));
        for model in Level::available().map(|level| model.with_level(level)) {
            group.bench_function(format!("single/{}", model.level().name()), |bencher| {
                bencher.iter(|| {
                    rows.chunks_exact(fields)
                        .try_for_each(|row| model.score(row, &mut workspace, &mut output[..2]))
                });
            });
            group.bench_function(format!("batch/{}", model.level().name()), |bencher| {
                bencher.iter(|| model.score_batch(&rows, fields, &mut workspace, &mut output));
            });
        }
    }
    criterion.final_summary();
    Ok(())
}
