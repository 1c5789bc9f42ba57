//! Counts a device's inputs and scores per bin, and compares them with training's.

use crate::field::known_or_other;
use crate::kernels::math::ln;
use crate::{Model, ScoreError, most_likely};
use scorelet_formats::decisions::{DRIFT_HEADER_BYTES, DRIFT_MAGIC, MAX_ORDERS, Profile};
use scorelet_formats::{Directory, Unaligned};

/// A bin's share is taken as at least this, so that an empty one leaves the index finite.
const LEAST_SHARE: f32 = 1e-4;

/// The bins of one field or of the score. The last bin is for missing values.
#[derive(Clone, Copy)]
pub struct Histogram<'a> {
    /// The upper ends of a number's bins, or the categories that have a bin of their own.
    pub edges: &'a [Unaligned<f32>],
    /// Whether the edges are indices of categories or classes.
    pub is_category: bool,
    /// A category field's number of categories, which is the index of "other".
    other: Option<u16>,
    shares: &'a [Unaligned<u16>],
    /// The place of its first bin among a buffer's counts.
    first: usize,
}

impl Histogram<'_> {
    /// The bin that a value falls in.
    #[inline]
    pub fn bin_of(
        edges: impl ExactSizeIterator<Item = f32>,
        is_category: bool,
        value: f32,
    ) -> usize {
        match edges.len() {
            count if value.is_nan() => count + 1,
            _ if is_category => edges.take_while(|edge| *edge != value).count(),
            _ => edges.filter(|edge| *edge < value).count(),
        }
    }

    /// The bin that a row's value falls in. Whatever is no category's index counts as "other".
    #[inline]
    pub fn bin(&self, value: f32) -> usize {
        let value = self.other.map_or(value, |count| known_or_other(value, count));
        Self::bin_of(self.edges.iter().map(|edge| edge.get()), self.is_category, value)
    }

    /// Each bin's share of the training rows.
    pub fn expected(&self) -> impl Iterator<Item = f32> {
        self.shares.iter().map(|share| f32::from(share.get()) / f32::from(u16::MAX))
    }

    /// Each bin's count in a buffer that [`Model::check_drift`] has passed.
    pub fn counts<'b>(&self, buffer: &'b [u8]) -> impl Iterator<Item = u32> + Clone + use<'b> {
        let counts = buffer.get(DRIFT_HEADER_BYTES + 4 * self.first..).unwrap_or_default();
        counts.as_chunks().0.iter().take(self.shares.len()).map(|count| u32::from_le_bytes(*count))
    }

    /// The population stability index of these counts against training, or 0 if there are none.
    pub fn psi(&self, counts: impl Iterator<Item = f32> + Clone) -> f32 {
        let rows = counts.clone().sum::<f32>();
        let floor = |share| if share > LEAST_SHARE { share } else { LEAST_SHARE };
        let term = |(expected, count): (f32, f32)| {
            let expected = floor(expected);
            let found = floor(count / rows);
            (found - expected) * ln(found / expected)
        };
        if rows > 0.0 { self.expected().zip(counts).map(term).sum() } else { 0.0 }
    }
}

impl<'a> Model<'a> {
    pub(crate) fn check_profile(&self, directory: &Directory) -> Option<()> {
        let Profile { usual, orders, edge_counts, edges, shares, .. } = directory.profile;
        let file = self.body();
        let (fields, histograms) =
            if orders == 0 { (0, 0) } else { (self.field_count(), self.field_count() + 1) };
        let total: usize = edge_counts.bytes(file)?.iter().map(|&count| usize::from(count)).sum();
        let valid = (u32::from(orders) <= MAX_ORDERS)
            & orders.is_multiple_of(2)
            & (usual.len() == fields)
            & (edge_counts.len() == histograms)
            & (edges.read(file)?.len() == total)
            & (shares.read(file)?.len() == total + 2 * histograms);
        valid.then_some(())
    }

    /// The bins of each field and last of the score: the positive class's probability, or with more
    /// classes the predicted one. There are none if the model holds no profile.
    pub fn histograms(&self) -> impl Iterator<Item = Histogram<'a>> + use<'a> {
        let model = *self;
        let file = self.body();
        let parts = self.directory().ok().and_then(|Directory { profile, .. }| {
            Some((
                profile.edge_counts.bytes(file)?,
                profile.edges.read(file)?,
                profile.shares.read(file)?,
            ))
        });
        let (counts, mut edges, mut shares) = parts.unwrap_or_default();
        let mut categories = self.pipeline.category_fields.iter().peekable();
        let mut next = 0;
        counts.iter().enumerate().map_while(move |(field, &count)| {
            let count = usize::from(count);
            let first = next;
            next += count + 2;
            let category = categories.next_if(|own| usize::from(own.get().field) == field);
            let is_category =
                category.is_some() || (field == model.field_count() && model.class_count() > 2);
            Some(Histogram {
                edges: edges.split_off(..count)?,
                is_category,
                other: category.map(|own| own.get().count),
                shares: shares.split_off(..count + 2)?,
                first,
            })
        })
    }

    /// How many customers the training shares stand for, up to 65,535, if the file says.
    pub fn profiled_customers(&self) -> Option<usize> {
        Some(self.directory().ok()?.profile.customers.into()).filter(|&count| count > 0)
    }

    /// The length of a drift buffer, or 0 if the model holds no profile.
    pub fn drift_bytes(&self) -> usize {
        match self.directory().map_or(0, |directory| directory.profile.shares.len()) {
            0 => 0,
            bins => DRIFT_HEADER_BYTES + 4 * bins,
        }
    }

    /// Checks that `buffer` is all zeros, or holds this model's counts.
    ///
    /// # Errors
    /// If it does not, its length is not [`drift_bytes`](Self::drift_bytes), or the model holds no profile.
    pub fn check_drift(&self, buffer: &[u8]) -> Result<(), ScoreError> {
        let is_own = buffer
            .strip_prefix(&DRIFT_MAGIC)
            .is_some_and(|rest| rest.starts_with(&self.fingerprint()));
        match self.drift_bytes() {
            0 => Err(ScoreError::NoProfile),
            _ if !is_own && buffer.iter().any(|&byte| byte != 0) => Err(ScoreError::ForeignBuffer),
            length if length != buffer.len() => Err(ScoreError::Length),
            _ => Ok(()),
        }
    }

    /// Adds scored rows to a drift buffer, which starts as zeros. The rows and their probabilities
    /// lie one after another. A count stops at 2³² − 1.
    ///
    /// # Errors
    /// Those of [`check_drift`](Self::check_drift), or if a length is wrong, or scoring cannot have
    /// given these.
    pub fn count_drift(
        &self,
        rows: &[f32],
        probabilities: &[f32],
        buffer: &mut [u8],
    ) -> Result<(), ScoreError> {
        self.check_drift(buffer)?;
        let fields = self.field_count().max(1);
        let classes = self.class_count().max(1);
        if !rows.len().is_multiple_of(fields)
            || (rows.len() / fields).checked_mul(classes) != Some(probabilities.len())
        {
            return Err(ScoreError::Length);
        }
        self.check_scored(rows, probabilities)?;
        let (header, counts) =
            buffer.split_first_chunk_mut::<DRIFT_HEADER_BYTES>().ok_or(ScoreError::Length)?;
        header
            .iter_mut()
            .zip(DRIFT_MAGIC.into_iter().chain(self.fingerprint()))
            .for_each(|(byte, own)| *byte = own);
        let counts = counts.as_chunks_mut().0;
        let positive = self.about().positive.unwrap_or(1) as usize;
        for (field, histogram) in self.histograms().enumerate() {
            for (row, probabilities) in
                rows.chunks_exact(fields).zip(probabilities.chunks_exact(classes))
            {
                let value =
                    row.get(field).copied().unwrap_or_else(|| drift_score(probabilities, positive));
                if let Some(count) = counts.get_mut(histogram.first + histogram.bin(value)) {
                    *count = u32::from_le_bytes(*count).saturating_add(1).to_le_bytes();
                }
            }
        }
        Ok(())
    }

    /// The population stability index of each field against training, and last of the score.
    ///
    /// # Errors
    /// Those of [`check_drift`](Self::check_drift).
    pub fn psi<'b>(
        &self,
        buffer: &'b [u8],
    ) -> Result<impl Iterator<Item = f32> + use<'a, 'b>, ScoreError> {
        self.check_drift(buffer)?;
        Ok(self
            .histograms()
            .map(|histogram| histogram.psi(histogram.counts(buffer).map(|count| count as f32))))
    }
}

/// What the last histogram counts of a row's probabilities.
#[inline]
pub fn drift_score(probabilities: &[f32], positive: usize) -> f32 {
    match *probabilities {
        [first, second] => {
            if positive == 0 {
                first
            } else {
                second
            }
        }
        _ => most_likely(probabilities) as f32,
    }
}
