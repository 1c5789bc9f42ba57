//! The caller's buffer, as the stages see it.
//!
//! Each value is a column of `ROWS` lanes. One row is thus a plain list of values, and a block
//! puts one value of many rows in a vector.

use scorelet_formats::trees::OVERREAD;

/// The rows that vector kernels score together.
pub(crate) const BLOCK: usize = 64;
const ALIGNMENT: usize = 64;
/// The most floats, and the most bytes, that a row may use. It keeps sizes within 32 bits.
pub const MAX_ROW_VALUES: usize = 1 << 22;

/// How many values of each kind a row has.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shape {
    pub floats: usize,
    pub bytes: usize,
}

impl Shape {
    pub fn floats(floats: usize) -> Self {
        Self { floats, bytes: 0 }
    }

    pub fn plus(self, more: Self) -> Option<Self> {
        let sum = Self {
            floats: self.floats.checked_add(more.floats)?,
            bytes: self.bytes.checked_add(more.bytes)?,
        };
        (sum.floats <= MAX_ROW_VALUES && sum.bytes <= MAX_ROW_VALUES).then_some(sum)
    }

    /// The buffer that holds `rows` such rows wherever it starts.
    #[inline(always)]
    pub fn buffer_bytes(self, rows: usize) -> usize {
        ALIGNMENT + rows * (self.floats * size_of::<f32>() + self.bytes) + OVERREAD
    }
}

/// One float of each row.
type Floats<const ROWS: usize> = [f32; ROWS];

/// The values of `ROWS` rows, and how many of them are written.
pub(crate) struct Frame<'a, const ROWS: usize> {
    floats: &'a mut [[f32; ROWS]],
    bytes: &'a mut [[u8; ROWS]],
    written: Shape,
}

/// What a stage that writes floats works with.
pub(crate) struct Access<'a, const ROWS: usize> {
    /// The floats written so far.
    pub floats: &'a [[f32; ROWS]],
    /// The bytes, and room for a vector load past them.
    pub bytes: &'a [[u8; ROWS]],
    pub output: &'a mut [[f32; ROWS]],
    /// The floats that later stages write, free until then.
    pub spare: &'a mut [f32],
}

impl<'a, const ROWS: usize> Frame<'a, ROWS> {
    #[inline(always)]
    pub fn new(buffer: &'a mut [u8], shape: Shape) -> Option<Self> {
        let skip = buffer.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        let (floats, bytes) =
            buffer.get_mut(skip..)?.split_at_mut_checked(shape.floats * ROWS * size_of::<f32>())?;
        let floats = bytemuck::try_cast_slice_mut(floats).ok()?;
        Some(Self { floats, bytes: bytes.as_chunks_mut().0, written: Shape::default() })
    }

    /// Takes the next `count` floats as a stage's output.
    #[inline(always)]
    pub fn append_floats(&mut self, count: usize) -> Option<Access<'_, ROWS>> {
        let (floats, rest) = self.floats.split_at_mut_checked(self.written.floats)?;
        let (output, spare) = rest.split_at_mut_checked(count)?;
        self.written.floats += count;
        Some(Access { floats, bytes: self.bytes, output, spare: spare.as_flattened_mut() })
    }

    /// Takes the next `count` bytes as a stage's output, beside the floats to make them from.
    #[inline(always)]
    pub fn append_bytes(&mut self, count: usize) -> Option<(&[Floats<ROWS>], &mut [[u8; ROWS]])> {
        let output = self.bytes.get_mut(self.written.bytes..)?.get_mut(..count)?;
        self.written.bytes += count;
        Some((self.floats, output))
    }

    /// The floats and the bytes written so far.
    #[inline(always)]
    pub fn written(&self) -> Option<(&[f32], &[u8])> {
        let floats = self.floats.get(..self.written.floats)?;
        let bytes = self.bytes.get(..self.written.bytes)?;
        Some((floats.as_flattened(), bytes.as_flattened()))
    }
}
