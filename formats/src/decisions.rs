//! What a model keeps for points, decisions, reasons and drift.

use crate::Array;
use bytemuck::{Pod, Zeroable};

/// The most orders of the fields that reasons may be averaged over.
pub const MAX_ORDERS: u32 = 256;
/// How a drift buffer starts. The model's fingerprint and the counts follow.
pub const DRIFT_MAGIC: [u8; 4] = *b"\x89SLD";
/// Where a drift buffer's counts start.
pub const DRIFT_HEADER_BYTES: usize = 20;

/// How the probabilities of two classes become points and a decision.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Policy {
    /// The bad class, 0 or 1.
    pub bad: u32,
    /// The points at even odds.
    pub offset: f32,
    /// The points for each unit of the log-odds of being good.
    pub factor: f32,
    /// The probability of being bad from which an applicant is referred, or NaN for no decision.
    pub refer_from: f32,
    /// That from which an applicant is declined.
    pub decline_from: f32,
}

/// What training saw of one field.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Usual {
    /// The typical applicant's value: about the median, or the mode.
    pub typical: f32,
    /// A number below this is far out of range.
    pub lowest: f32,
    /// So is one above this.
    pub highest: f32,
}

/// The training rows in summary. A model that never saw any has only empty arrays.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Profile {
    /// One for each field.
    pub usual: Array<Usual>,
    /// How many orders of the fields reasons are averaged over, reverses included.
    pub orders: u16,
    /// How many customers the shares stand for, or 0 if that is not known. It stops at 65,535.
    pub customers: u16,
    /// How many edges each field has, and last the score. Each has two bins more than edges.
    pub edge_counts: Array<u8>,
    /// A number's bin is the count of its edges below it. A category's is the place of its index
    /// among them, or else the one after the last. Gaps have the last bin.
    pub edges: Array<f32>,
    /// Each bin's share of the training rows, out of 65,535.
    pub shares: Array<u16>,
}
