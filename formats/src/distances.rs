//! The stages of models that compare a row with stored points.

use crate::{Array, Range};
use bytemuck::{Pod, Zeroable};

/// How many points are stored side by side.
pub const GROUP: usize = 16;
/// The most neighbours that may vote.
pub const MAX_NEIGHBOURS: usize = 1_024;

/// Points, and the floats whose squared distance to each is measured.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Points {
    /// The floats to read.
    pub input: Range,
    /// Whole groups, each with a run of [`GROUP`] coordinates for each input: `f32` if `scale` is
    /// 0, and `i8` otherwise.
    pub coordinates: Array<u8>,
    /// What an `i8` coordinate is multiplied by.
    pub scale: f32,
}

impl Points {
    /// The bytes of one coordinate.
    #[inline]
    pub fn coordinate_bytes(&self) -> usize {
        if self.scale == 0.0 { size_of::<f32>() } else { 1 }
    }

    /// How many there are, with those that only fill the last group.
    #[inline]
    pub fn count(&self) -> Option<usize> {
        (self.coordinates.len() / self.coordinate_bytes()).checked_div(self.input.len as usize)
    }
}

/// `exp(−gamma × squared distance)` to each point.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Radial {
    /// The points.
    pub points: Points,
    /// How fast a point's influence falls.
    pub gamma: f32,
}

/// Each class's share of the votes of the nearest points. Of equally near ones, the earlier wins.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Neighbours {
    /// The points.
    pub points: Points,
    /// How many of them vote.
    pub count: u32,
    /// The votes that each class starts with.
    pub prior: Array<f32>,
    /// Each point's votes for each class. Points that only fill the last group have none.
    pub votes: Array<u16>,
}
