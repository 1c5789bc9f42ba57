//! Turns foreign trees' questions into the only kind that the runtime asks: is this byte above that?
//!
//! A number takes a column for each 255 cuts. A category takes one for each chain of nested sets.

use super::classifier::{Indices, damaged, unsupported, within};
use super::ensemble::{Question, Test};
use crate::draft::Draft;
use crate::error::Result;
use crate::trees::{BinsWriter, Columns, Rule};
use scorelet_formats::Range;
use scorelet_formats::trees::Column;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A set tries to join only this many chains, which keeps the search linear.
const CHAINS_TRIED: usize = 512;
const MAX_TABLE_BYTES: usize = 64 << 20;
/// Stands for the gap in a set of categories.
const GAP: u32 = u32::MAX;

/// A question without its field.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key {
    Number {
        kind: u8,
        cut: Ordered,
        gaps_stay: bool,
    },
    /// Ascending indices, after their number so that smaller sets sort first.
    Set(usize, Vec<u32>),
}

/// A float as an integer of the same order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Ordered(pub i32);

impl Ordered {
    fn flip(bits: i32) -> i32 {
        bits ^ ((bits >> 31) & i32::MAX)
    }

    pub fn new(value: f32) -> Self {
        Self(Self::flip((value + 0.0).to_bits() as i32))
    }

    pub fn value(self) -> f32 {
        f32::from_bits(Self::flip(self.0) as u32)
    }
}

/// The rule that carries out each question.
pub(super) struct Rules<'a> {
    pub columns: Columns,
    indices: &'a [Option<Indices>],
    rules: HashMap<(usize, Key), Rule>,
}

fn key(question: &Question, indices: &[Option<Indices>]) -> Result<Key> {
    match (&question.test, indices.get(question.field)) {
        (&Test::Above { cut, zero_is_gap }, Some(None)) if !cut.is_nan() => Ok(Key::Number {
            kind: if zero_is_gap { Column::NONZERO } else { Column::NUMBER },
            cut: Ordered::new(cut),
            gaps_stay: !question.gaps_move,
        }),
        (Test::Among(codes), Some(Some(indices))) => {
            let known = codes.iter().filter_map(|code| indices.get(code).copied());
            let set: BTreeSet<u32> = known.chain(question.gaps_move.then_some(GAP)).collect();
            Ok(Key::Set(set.len(), set.into_iter().collect()))
        }
        (_, None) => Err(damaged("a split reads a field that it does not have")),
        (Test::Above { .. }, Some(None)) => Err(damaged("a threshold is not a number")),
        _ => Err(unsupported("a field that is split both as a number and as a category")),
    }
}

impl<'a> Rules<'a> {
    /// Adds the bins stage that `questions` need. `indices` has an entry for each category field.
    pub fn lower<'q>(
        questions: impl Iterator<Item = &'q Question>,
        indices: &'a [Option<Indices>],
        draft: &mut Draft,
    ) -> Result<Self> {
        let mut by_field: BTreeMap<usize, BTreeSet<Key>> = BTreeMap::new();
        for question in questions {
            by_field.entry(question.field).or_default().insert(key(question, indices)?);
        }
        let (mut writer, mut rules, mut table_bytes) = (BinsWriter::default(), HashMap::new(), 0);
        for (field, keys) in by_field {
            let keys: Vec<Key> = keys.into_iter().collect();
            let source = draft.fields().start + field as u32;
            for column in if indices[field].is_some() { chains(&keys) } else { runs(&keys) } {
                for (&key, threshold) in column.iter().zip(0..) {
                    let rule = Rule { field: writer.len() as u16, threshold, gaps_stay: false };
                    rules.insert((field, key.clone()), rule);
                }
                match &indices[field] {
                    Some(indices) => {
                        table_bytes += indices.len() + 1;
                        within(table_bytes, MAX_TABLE_BYTES, "or more bytes of category sets")?;
                        write_chain(&column, source, indices.len() + 1, &mut writer);
                    }
                    None => write_run(&column, source, &mut writer),
                }
                within(writer.len(), u16::MAX.into(), "or more columns of cuts and category sets")?;
            }
        }
        let range =
            if writer.len() == 0 { Range { start: 0, len: 0 } } else { writer.lower(draft) };
        Ok(Self { columns: Columns::direct(range), indices, rules })
    }

    pub fn of(&self, question: &Question) -> Rule {
        let key = key(question, self.indices).expect("every question has been seen");
        self.rules[&(question.field, key)]
    }
}

/// Parts a number's ascending cuts into columns. A gap has one byte in each, so it must move at a
/// column's lower cuts and stay at the higher ones.
fn runs(keys: &[Key]) -> Vec<Vec<&Key>> {
    let parts = |key: &Key| match *key {
        Key::Number { kind, cut, gaps_stay } => (kind, cut, gaps_stay),
        Key::Set(..) => unreachable!("a number field has no sets"),
    };
    let mut columns = Vec::new();
    for keys in keys.chunk_by(|a, b| parts(a).0 == parts(b).0) {
        let is_one = keys.is_sorted_by(|a, b| parts(a).1 < parts(b).1 && parts(a).2 <= parts(b).2);
        let (staying, moving): (Vec<&Key>, _) = keys.iter().partition(|key| is_one || parts(key).2);
        for run in [moving, staying] {
            columns.extend(run.chunks(Column::MAX_THRESHOLDS).map(<[_]>::to_vec));
        }
    }
    columns
}

fn write_run(column: &[&Key], source: u32, writer: &mut BinsWriter) {
    let (mut shared_kind, mut cuts, mut gap) = (0, Vec::new(), 0);
    for key in column {
        if let Key::Number { kind, cut, gaps_stay } = **key {
            shared_kind = kind;
            cuts.push(cut.value());
            gap += u8::from(!gaps_stay);
        }
    }
    writer.number(source, shared_kind, &cuts, gap);
}

fn members(key: &Key) -> &[u32] {
    if let Key::Set(_, set) = key { set } else { &[] }
}

/// Parts sets, which come smallest first, into columns where each set contains the next.
fn chains(keys: &[Key]) -> Vec<Vec<&Key>> {
    let mut chains: Vec<Vec<&Key>> = Vec::new();
    for key in keys.iter().rev() {
        let is_inside =
            |outer: &[u32]| members(key).iter().all(|at| outer.binary_search(at).is_ok());
        let last = |chain: &[&Key]| members(chain[chain.len() - 1]).len();
        // The tightest fit leaves the larger sets for those that fit nowhere else.
        let open = (chains.iter_mut().rev().take(CHAINS_TRIED))
            .filter(|chain| chain.len() < Column::MAX_THRESHOLDS)
            .filter(|chain| is_inside(members(chain[chain.len() - 1])))
            .min_by_key(|chain| last(chain));
        match open {
            Some(chain) => chain.push(key),
            None => chains.push(vec![key]),
        }
    }
    chains
}

/// A category's byte is the number of the chain's sets that it is in.
fn write_chain(column: &[&Key], source: u32, entries: usize, writer: &mut BinsWriter) {
    let (mut table, mut gap) = (vec![0; entries], 0);
    for &index in column.iter().flat_map(|key| members(key)) {
        *table.get_mut(index as usize).unwrap_or(&mut gap) += 1;
    }
    writer.category(source, &table, gap);
}
