//! Keeps the work of opening in proportion to the file's length.
//!
//! Any number of records may point at the same bytes, and without a heap the runtime cannot remember
//! which it has checked. So it counts the bytes that it checks, and gives up at a limit.

use crate::OpenError;
use bytemuck::Pod;
use core::cell::Cell;
use scorelet_formats::{Array, List, Unaligned};

/// How many times over a file's bytes may be checked. A file that shares nothing needs one pass.
const MAX_PASSES: usize = 16;
/// How many bytes may be checked on top of that, so that a small file can share freely.
const SPARE_BYTES: usize = 1 << 20;

/// A file being opened, which counts the bytes that are taken from it.
pub(crate) struct MeteredFile<'a> {
    bytes: &'a [u8],
    /// How many more bytes may be checked. It reaches 0 only if the file is refused.
    allowance: Cell<usize>,
}

impl<'a> MeteredFile<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let allowance = bytes.len().saturating_mul(MAX_PASSES).saturating_add(SPARE_BYTES);
        Self { bytes, allowance: Cell::new(allowance) }
    }

    /// The whole file, for parts that it has only one of, and for records whose strings are counted.
    pub fn unmetered(&self) -> &'a [u8] {
        self.bytes
    }

    /// Counts some bytes as checked, and gives `None` if that reaches the limit.
    #[inline(never)]
    fn count(&self, bytes: usize) -> Option<()> {
        self.allowance.set(self.allowance.get().saturating_sub(bytes));
        (self.allowance.get() > 0).then_some(())
    }

    /// The elements of `array`, if they lie in the file and are within the limit.
    #[inline(always)]
    pub fn read<T: Pod>(&self, array: Array<T>) -> Option<&'a [Unaligned<T>]> {
        let length = array.len().checked_mul(size_of::<T>())?;
        bytemuck::try_cast_slice(self.take(array.offset(), length)?).ok()
    }

    /// One copy of this serves every type of element, which saves a microcontroller's flash.
    #[inline(never)]
    fn take(&self, offset: usize, length: usize) -> Option<&'a [u8]> {
        let bytes = self.bytes.get(offset..)?.get(..length)?;
        self.count(length)?;
        Some(bytes)
    }

    /// Counts a string that a list has led to. One more byte stands for its stored length.
    #[inline(always)]
    pub fn count_string(&self, text: &str) -> Option<()> {
        self.count(1 + text.len())
    }

    /// Checks that every record of `list` is a string.
    pub fn check_strings(&self, list: List) -> Option<()> {
        for index in 0..list.len() {
            self.count_string(list.get(self.bytes, index)?)?;
        }
        Some(())
    }

    /// Why a check that read this file gave `None`.
    pub fn refusal(&self) -> OpenError {
        if self.allowance.get() == 0 { OpenError::Repetitive } else { OpenError::Malformed }
    }
}
