//! A column of text, held as codes.

use rustc_hash::FxHashMap;
use scorelet_data::tidy;

/// Each distinct spelling once, and a code per row. Code 0 is the empty cell.
#[derive(Clone)]
pub(crate) struct Words {
    pub spellings: Vec<String>,
    pub codes: Vec<u32>,
    index: FxHashMap<String, u32>,
}

/// Spellings that mean the same.
pub(crate) struct Group<'a> {
    /// The codes of the spellings, the most frequent first.
    pub codes: Vec<usize>,
    /// The most frequent spelling.
    pub name: &'a str,
    pub rows: usize,
}

impl Default for Words {
    fn default() -> Self {
        Self::new()
    }
}

impl Words {
    pub fn new() -> Self {
        Self {
            spellings: vec![String::new()],
            codes: Vec::new(),
            index: FxHashMap::from_iter([(String::new(), 0)]),
        }
    }

    pub fn add(&mut self, cell: &str) {
        let code = self.code(cell);
        self.codes.push(code);
    }

    /// The same cells with another spelling for each code.
    pub fn respelled(&self, spellings: &[&str]) -> Self {
        let mut words = Self::new();
        let codes: Vec<u32> = spellings.iter().map(|spelling| words.code(spelling)).collect();
        Self { codes: self.codes.iter().map(|&code| codes[code as usize]).collect(), ..words }
    }

    fn code(&mut self, cell: &str) -> u32 {
        self.index.get(cell).copied().unwrap_or_else(|| {
            *self.index.entry(tidy(cell).into_owned()).or_insert_with_key(|spelling| {
                self.spellings.push(spelling.clone());
                self.spellings.len() as u32 - 1
            })
        })
    }

    /// Adds each of a frame's cells.
    pub fn extend(&mut self, column: &scorelet_data::Column) {
        for row in 0..column.len() {
            self.add(&column.text(row));
        }
    }

    /// Leaves only the codes, which still tell the cells apart.
    pub fn take_spellings(&mut self) -> Vec<String> {
        self.index = FxHashMap::default();
        std::mem::take(&mut self.spellings)
    }

    /// Groups the spellings in `rows` by `key`, in the order of the keys. Empty cells are left out.
    pub fn groups(
        &self,
        rows: impl Iterator<Item = usize>,
        key: impl Fn(&str) -> String,
    ) -> Vec<Group<'_>> {
        let mut counts = vec![0; self.spellings.len()];
        rows.for_each(|row| counts[self.codes[row] as usize] += 1);
        let seen = (1..counts.len()).filter(|&code| counts[code] > 0);
        let mut keyed: Vec<_> = seen
            .map(|code| (key(&self.spellings[code]), std::cmp::Reverse(counts[code]), code))
            .collect();
        keyed.sort_unstable();
        let group = |same: &[(String, _, usize)]| Group {
            codes: same.iter().map(|entry| entry.2).collect(),
            name: &self.spellings[same[0].2],
            rows: same.iter().map(|entry| counts[entry.2]).sum(),
        };
        keyed.chunk_by(|a, b| a.0 == b.0).map(group).collect()
    }
}
