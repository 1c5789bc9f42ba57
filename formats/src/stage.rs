//! The list of stages.
//!
//! A row's workspace is a list of floats, which starts with its fields, and a list of bytes. Each
//! stage reads from what is there and appends its outputs to one of the two.

use crate::dense::{Convolution, Curve, Dense, Lookup, Spread};
use crate::distances::{Neighbours, Radial};
use crate::soft_trees::{Gates, SoftTrees};
use crate::trees::{Bins, Grove, Trees};
use crate::{Array, OpenError};
use bytemuck::{Pod, Zeroable};

/// A run of a row's floats or bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Range {
    /// The index of the first.
    pub start: u32,
    /// How many.
    pub len: u32,
}

impl Range {
    /// The elements of `all` in this range, if it lies inside.
    #[inline(always)]
    pub fn of<T>(self, all: &[T]) -> Option<&[T]> {
        all.get(self.start as usize..)?.get(..self.len as usize)
    }
}

/// A weighted sum of equally long ranges.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Blend {
    /// What each output starts from.
    pub bias: Array<f32>,
    /// What is added, in order.
    pub terms: Array<Term>,
}

/// One range of a [`Blend`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Term {
    /// The range's first float.
    pub start: u32,
    /// Its factor.
    pub weight: f32,
}

/// Takes special codes out of some floats. It gives the floats with a missing value in place of each
/// code, and then an indicator of each code.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Codes {
    /// The floats to read.
    pub input: Range,
    /// The codes, in the order of their indicators.
    pub codes: Array<InputCode>,
}

/// One code of one input of [`Codes`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct InputCode {
    /// The input's place in the range.
    pub input: u32,
    /// The number that is a code.
    pub value: f32,
}

macro_rules! stages {
    ($($(#[$doc:meta])* $tag:literal => $name:ident($record:ty),)*) => {
        /// One step from fields to probabilities.
        #[derive(Clone, Copy)]
        pub enum Stage {
            $($(#[$doc])* $name($record),)*
        }

        impl Stage {
            /// The stage's tag and record, as the file holds them.
            pub fn encode(&self) -> (u8, &[u8]) {
                match self {
                    $(Self::$name(record) => ($tag, bytemuck::bytes_of(record)),)*
                }
            }

            #[inline(always)]
            fn decode(tag: u8, record: &[u8]) -> Option<Self> {
                match tag {
                    $($tag => bytemuck::try_pod_read_unaligned(record).ok().map(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

stages! {
    /// Probabilities from logits. A single logit, that of the second class, gives two.
    1 => Softmax(Range),
    /// Logits from class shares. A single share gives its log-odds.
    2 => Logit(Range),
    /// See [`Blend`].
    3 => Blend(Blend),
    /// See [`Curve`].
    4 => Curve(Curve),
    /// See [`Lookup`].
    5 => Lookup(Lookup),
    /// See [`Dense`].
    6 => Dense(Dense),
    /// See [`Bins`].
    7 => Bins(Bins),
    /// See [`Grove`].
    8 => Grove(Grove),
    /// See [`Trees`].
    9 => Trees(Trees),
    /// See [`Spread`].
    10 => Spread(Spread),
    /// See [`Convolution`].
    11 => Convolution(Convolution),
    /// See [`Gates`].
    12 => Gates(Gates),
    /// See [`SoftTrees`].
    13 => SoftTrees(SoftTrees),
    /// See [`Radial`].
    14 => Radial(Radial),
    /// See [`Neighbours`].
    15 => Neighbours(Neighbours),
    /// See [`Codes`].
    16 => Codes(Codes),
}

/// Reads stages, each a tag byte, a length byte and a record.
#[derive(Clone)]
pub struct Stages<'a>(pub &'a [u8]);

impl Iterator for Stages<'_> {
    type Item = Result<Stage, OpenError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let stage = match core::mem::take(&mut self.0) {
            [] => return None,
            [_] => None,
            [tag, length, rest @ ..] => {
                rest.split_at_checked(usize::from(*length)).and_then(|(record, rest)| {
                    self.0 = rest;
                    Stage::decode(*tag, record)
                })
            }
        };
        Some(stage.ok_or(OpenError::Malformed))
    }
}
