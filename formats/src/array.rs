//! References from one part of the file to another.

use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;
use serde::{Deserialize, Serialize};

/// A value that may lie at any address.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Unaligned<T>(T);

impl<T: Copy> Unaligned<T> {
    /// Copies the value out.
    #[inline(always)]
    pub fn get(self) -> T {
        self.0
    }
}

/// A run of `T` in the file: its offset in bytes and its number of elements.
#[derive(Clone, Copy, Debug, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Array<T>([u32; 2], PhantomData<T>);

impl<T: Pod> Array<T> {
    /// Refers to nothing.
    pub const EMPTY: Self = Self::new(0, 0);

    /// Refers to `len` elements at `offset`.
    pub const fn new(offset: u32, len: u32) -> Self {
        Self([offset, len], PhantomData)
    }

    /// Bytes from the start of the file.
    pub fn offset(self) -> usize {
        self.0[0] as usize
    }

    /// The number of elements.
    pub fn len(self) -> usize {
        self.0[1] as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The elements' bytes, if they lie inside `file`.
    #[inline]
    pub fn bytes(self, file: &[u8]) -> Option<&[u8]> {
        file.get(self.offset()..)?.get(..self.len().checked_mul(size_of::<T>())?)
    }

    /// The elements, if they lie inside `file`.
    #[inline]
    pub fn read(self, file: &[u8]) -> Option<&[Unaligned<T>]> {
        bytemuck::try_cast_slice(self.bytes(file)?).ok()
    }

    /// The same array and `extra` elements of whatever follows, for whole-vector loads at its end.
    #[inline(always)]
    pub fn extended(self, extra: usize) -> Self {
        Self::new(self.0[0], self.0[1].saturating_add(extra as u32))
    }
}

/// A table of offsets, each leading to one postcard record.
#[derive(Clone, Copy, Debug, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct List(pub Array<u32>);

impl List {
    /// The number of records.
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether there are no records.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Decodes one record.
    pub fn get<'a, T: Deserialize<'a>>(self, file: &'a [u8], index: usize) -> Option<T> {
        let offset = self.0.read(file)?.get(index)?.get();
        postcard::from_bytes(file.get(offset as usize..)?).ok()
    }
}
