//! One module per stage: what opening checks, and what scoring runs.

mod bins;
mod blend;
mod codes;
mod curve;
mod distances;
mod grove;
mod layer;
mod logit;
mod soft_trees;
mod softmax;
mod spread;
mod trees;

use crate::OpenError;
use crate::kernels::{Checked, Isa};
use crate::meter::MeteredFile;
use crate::workspace::{Frame, Shape};
use scorelet_formats::{Array, Directory, Range, Stage, Stages};

/// What a stage takes from the workspace.
pub(crate) struct Needs {
    pub output: Shape,
    /// Floats past its output that it uses while it runs.
    pub spare_floats: usize,
}

impl Needs {
    fn floats(count: usize) -> Self {
        Self { output: Shape::floats(count), spare_floats: 0 }
    }
}

/// The spread stage comes with any of the stages that read it.
const HAS_SPREAD: bool =
    cfg!(any(feature = "soft-trees", feature = "convolution", feature = "distances"));

/// The feature that a stage needs, if this build lacks it.
#[inline(always)]
fn missing(stage: &Stage) -> Option<OpenError> {
    let (present, error) = match stage {
        Stage::Lookup(_) | Stage::Dense(_) => (cfg!(feature = "dense"), OpenError::NeedsDense),
        Stage::Bins(_) | Stage::Grove(_) | Stage::Trees(_) => {
            (cfg!(feature = "trees"), OpenError::NeedsTrees)
        }
        Stage::Convolution(_) => (cfg!(feature = "convolution"), OpenError::NeedsConvolution),
        Stage::Gates(_) | Stage::SoftTrees(_) => {
            (cfg!(feature = "soft-trees"), OpenError::NeedsSoftTrees)
        }
        Stage::Radial(_) | Stage::Neighbours(_) => {
            (cfg!(feature = "distances"), OpenError::NeedsDistances)
        }
        _ => return None,
    };
    (!present).then_some(error)
}

/// What the first stage that this build lacks needs.
fn first_missing(file: &[u8]) -> Option<OpenError> {
    Stages(Directory::read(file)?.stages.bytes(file)?).find_map(|stage| missing(&stage.ok()?))
}

/// Checks a stage against the file and against what earlier stages have `written`.
pub(crate) fn check(
    checked: Checked<Stage>,
    file: &MeteredFile,
    written: Shape,
) -> Result<Needs, OpenError> {
    let stage = checked.record();
    missing(stage).map_or(Ok(()), Err)?;
    match stage {
        Stage::Spread(_) if !HAS_SPREAD => {
            return Err(first_missing(file.unmetered()).unwrap_or(OpenError::Malformed));
        }
        Stage::Softmax(input) => {
            count(*input, written.floats).map(|logits| Needs::floats(logits.max(2)))
        }
        Stage::Logit(input) => count(*input, written.floats).map(Needs::floats),
        Stage::Blend(stage) => blend::check(stage, file, written),
        Stage::Codes(stage) => codes::check(stage, file, written),
        Stage::Curve(stage) => curve::check(stage, file, written),
        Stage::Lookup(stage) => layer::check_lookup(stage, file, written),
        Stage::Dense(stage) => layer::check_dense(stage, file, written),
        Stage::Bins(_) => checked.bins().and_then(|stage| bins::check(stage, file, written)),
        Stage::Grove(_) => checked.grove().and_then(|stage| grove::check(stage, file, written)),
        Stage::Trees(stage) => trees::check(stage, file, written),
        Stage::Spread(stage) => spread::check(stage, file, written),
        Stage::Convolution(stage) => layer::check_convolution(stage, file, written),
        Stage::Gates(stage) => soft_trees::check_gates(stage, file, written),
        Stage::SoftTrees(stage) => soft_trees::check(stage, file, written),
        Stage::Radial(stage) => distances::check_radial(stage, file, written),
        Stage::Neighbours(stage) => distances::check_neighbours(stage, file, written),
    }
    .ok_or_else(|| file.refusal())
}

/// Runs a stage. If [`check`] has passed it, this cannot give `None`, which stands in for a panic.
#[inline(always)]
pub(crate) fn run<I: Isa, const ROWS: usize>(
    isa: I,
    checked: Checked<Stage>,
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let file = checked.file();
    macro_rules! enter {
        ($run:path, $($argument:expr),*) => {
            isa.enter(
                #[inline(always)]
                || $run(isa, $($argument),*, frame),
            )
        };
    }
    match checked.record() {
        Stage::Softmax(input) => softmax::run(isa, *input, frame),
        Stage::Logit(input) => logit::run(*input, frame),
        Stage::Blend(stage) => blend::run(stage, file, frame),
        Stage::Codes(stage) => codes::run(stage, file, frame),
        Stage::Curve(stage) => enter!(curve::run, stage, file),
        Stage::Lookup(stage) if cfg!(feature = "dense") => enter!(layer::run_lookup, stage, file),
        Stage::Dense(stage) if cfg!(feature = "dense") => layer::run_dense(isa, stage, file, frame),
        Stage::Bins(_) => {
            let stage = checked.bins()?;
            enter!(bins::run, stage)
        }
        Stage::Grove(_) => {
            let stage = checked.grove()?;
            enter!(grove::run, stage)
        }
        Stage::Trees(_) => {
            let stage = checked.trees()?;
            enter!(trees::run, stage)
        }
        Stage::Spread(stage) if HAS_SPREAD => enter!(spread::run, stage, file),
        Stage::Convolution(stage) if cfg!(feature = "convolution") => {
            layer::run_convolution(isa, stage, file, frame)
        }
        Stage::Gates(stage) if cfg!(feature = "soft-trees") => {
            enter!(soft_trees::run_gates, stage, file)
        }
        Stage::SoftTrees(stage) if cfg!(feature = "soft-trees") => {
            enter!(soft_trees::run, stage, file)
        }
        Stage::Radial(stage) if cfg!(feature = "distances") => {
            enter!(distances::run_radial, stage, file)
        }
        Stage::Neighbours(stage) if cfg!(feature = "distances") => {
            enter!(distances::run_neighbours, stage, file)
        }
        _ => None,
    }
}

/// The length of `range`, if it is not empty and lies within the first `written` values.
fn count(range: Range, written: usize) -> Option<usize> {
    (range.len > 0 && range.start.checked_add(range.len)? as usize <= written)
        .then_some(range.len as usize)
}

/// The length of `array`, if it lies in the file and every element is finite.
fn finite(array: Array<f32>, file: &MeteredFile) -> Option<usize> {
    file.read(array)?
        .iter()
        .fold(true, |all, value| all & value.get().is_finite())
        .then_some(array.len())
}

/// The number of floats that `array` holds as bytes, if they lie in the file and are finite.
fn finite_bytes(array: Array<u8>, file: &MeteredFile) -> Option<usize> {
    let floats = Array::new(array.offset() as u32, array.len() as u32 / 4);
    finite(floats, file).filter(|_| array.len().is_multiple_of(4))
}
