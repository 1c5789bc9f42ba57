//! Finds terms by their hashes, counts them in two bits each, and sums their weights.

use crate::kernels::math::{Activate, Exp, Function, ln};
use crate::kernels::{Isa, Kernel, Scalar};
use crate::meter::MeteredFile;
use fearless_simd::{prelude::*, u8x32, u32x8};
use scorelet_formats::text::{self, FREQUENCY_FACTORS, MAX_TERMS, TermBag, WINDOW};
use scorelet_formats::{Array, Directory, OpenError};

/// The hashes of an index, with a window's worth of whatever follows.
#[derive(Clone, Copy)]
pub(super) struct Index<'a> {
    keys: &'a [u8],
    starts: &'a [[u8; 2]],
    pub len: usize,
}

impl<'a> Index<'a> {
    #[inline(always)]
    pub fn read(index: text::Index, file: &'a [u8]) -> Option<Self> {
        let keys = index.keys.extended(WINDOW).bytes(file)?;
        let starts = index.starts.bytes(file)?.as_chunks().0;
        Some(Self { keys, starts, len: index.keys.len() })
    }

    /// The hash's place, or `len` if it has none.
    #[inline(always)]
    pub fn find<I: Isa>(self, isa: I, hash: u32) -> usize {
        let bucket = ((u64::from(hash) * self.starts.len() as u64) >> 32) as usize;
        let start =
            self.starts.get(bucket).map_or(0, |start| usize::from(u16::from_le_bytes(*start)));
        let Some(window) =
            self.keys.get(4 * start..).and_then(<[u8]>::first_chunk::<{ 4 * WINDOW }>)
        else {
            return self.len;
        };
        let place = match isa.simd() {
            Some(simd) => {
                let keys: u32x8<_> = u8x32::from_slice(simd, window).bitcast();
                keys.simd_eq(hash).to_bitmask().trailing_zeros() as usize
            }
            None => {
                window.as_chunks().0.iter().take_while(|key| **key != hash.to_le_bytes()).count()
            }
        };
        core::hint::select_unpredictable(place < WINDOW, start + place, self.len).min(self.len)
    }
}

/// The bytes that hold the counts of this many terms, and of one more for all unknown ones.
#[inline(always)]
pub(super) fn count_bytes(terms: usize) -> usize {
    (terms + 1).div_ceil(32) * 8
}

/// Checks the term bag of a model that has one, and returns the workspace that it takes.
pub(crate) fn check(metered: &MeteredFile) -> Result<usize, OpenError> {
    let file = metered.unmetered();
    let directory = Directory::read(file).ok_or(OpenError::Malformed)?;
    match directory.text.read(file).and_then(<[_]>::first) {
        None => Ok(0),
        Some(_) if !cfg!(feature = "text") => Err(OpenError::NeedsText),
        Some(bag) => {
            check_bag(&bag.get(), directory.classes.len(), metered).ok_or_else(|| metered.refusal())
        }
    }
}

fn check_bag(bag: &TermBag, classes: usize, metered: &MeteredFile) -> Option<usize> {
    let file = metered.unmetered();
    let words = Index::read(bag.words, file)?.len;
    let terms = Index::read(bag.terms, file)?.len;
    let finite = |array: Array<f32>| {
        array
            .read(file)
            .filter(|values| values.iter().all(|value| value.get().is_finite()))
            .map(<[_]>::len)
    };
    let width = finite(bag.layer.bias)?;
    bag.layer.activation().and(bag.layer.weights.extended(WINDOW).bytes(file))?;
    let valid = terms <= MAX_TERMS
        && bag.stems.read(file)?.len() == words
        && bag.weights.bytes(file)?.len() == terms
        && finite(bag.layer.scale)? == width
        && terms.checked_mul(width)? == bag.layer.weights.len()
        && bag.documents.read(file)?.len() == classes
        && bag.shares.bytes(file)?.len() == terms.checked_mul(classes)?.div_ceil(2)
        && bag.names.len() == classes + 2
        && metered.check_strings(bag.names).is_some();
    // The outputs follow the counts, at a multiple of 4.
    valid.then_some(count_bytes(terms) + 4 * width + 3)
}

/// Counts a term once more, up to three times.
#[inline(always)]
pub(super) fn count(counts: &mut [u8], term: usize) {
    if let Some(four) = counts.get_mut(term / 4) {
        let shift = term % 4 * 2;
        *four += u8::from(*four >> shift & 3 < 3) << shift;
    }
}

/// Writes the layer's outputs for a document's counts, and gives how many terms have any weight.
pub(super) struct Sum<'a> {
    pub bag: &'a TermBag,
    pub file: &'a [u8],
    pub counts: &'a [u8],
    pub outputs: &'a mut [f32],
}

impl Kernel for Sum<'_> {
    type Output = Option<u32>;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> Option<u32> {
        let layer = self.bag.layer;
        let file = self.file;
        let width = self.outputs.len();
        let weights = self.bag.weights.bytes(file)?;
        let matrix = layer.weights.extended(WINDOW).bytes(file)?;
        let mut terms = 0;
        let mut squares = 0.0;
        for (part, outputs) in self.outputs.chunks_mut(WINDOW).enumerate() {
            let mut sums = [0.0; WINDOW];
            terms = 0;
            squares = 0.0;
            for (first, counts) in (0..).step_by(32).zip(self.counts.as_chunks().0) {
                let mut counts = u64::from_le_bytes(*counts);
                while counts != 0 {
                    let shift = counts.trailing_zeros() & !1;
                    let term = first + shift as usize / 2;
                    let count = (counts >> shift & 3) as usize;
                    counts &= !(3 << shift);
                    let Some(&weight) = weights.get(term) else { break };
                    let value = f32::from(weight) * FREQUENCY_FACTORS.get(count.wrapping_sub(1))?;
                    let row: &[u8; WINDOW] =
                        matrix.get(term * width + part * WINDOW..)?.first_chunk()?;
                    sums.iter_mut()
                        .zip(row)
                        .for_each(|(sum, &weight)| *sum += value * f32::from(weight as i8));
                    terms += u32::from(weight > 0);
                    squares += value * value;
                }
            }
            outputs.iter_mut().zip(sums).for_each(|(output, sum)| *output = sum);
        }
        let inverse_length = Exp.of(Scalar, -0.5 * ln(squares + 1.0));
        for ((output, scale), bias) in
            self.outputs.iter_mut().zip(layer.scale.read(file)?).zip(layer.bias.read(file)?)
        {
            *output = *output * inverse_length * scale.get() + bias.get();
        }
        Activate(layer.activation()?, self.outputs).run(isa);
        Some(terms)
    }
}
