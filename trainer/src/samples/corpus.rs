//! The terms of the training documents, as the runtime's tokenizer and stemmer make them.

use super::Sample;
use super::customers::CustomerTally;
use rustc_hash::FxHashMap;
use scorelet_data::Text;
use scorelet_runtime::text::{Digits, Tokenizer, accented_term, pair_term, stem_term, title_term};
use std::cmp::Reverse;

/// Only the commonest terms are counted by class, which bounds the memory.
const MOST_COUNTS: usize = 1 << 24;
/// Past this many terms, a new pair is too rare to be worth its memory.
const MOST_TERMS: usize = 1 << 23;
/// The runtime counts a term's occurrences in a document no further than this.
const MOST_OCCURRENCES: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TermKind {
    /// A stem.
    Word,
    /// A stem with its word's accents.
    Accented,
    /// A stem in the title.
    Title,
    /// Two neighbouring stems.
    Pair,
}

#[derive(Clone, Copy)]
pub(crate) struct Term {
    pub hash: u32,
    pub kind: TermKind,
    /// The stems that it is made of. A term of one stem has it twice.
    pub stems: [u32; 2],
}

/// A word as it is spelled, before stemming.
pub(crate) struct Word {
    pub hash: u32,
    pub stem: u32,
    pub spelling: String,
    /// Its stem's place among the terms.
    term: u32,
    documents: usize,
    customers: CustomerTally,
    last_row: Option<u32>,
}

/// A term's place, and how often a document has it, from 1 to 3.
pub(crate) type TermCount = (u32, u8);

pub(crate) struct Corpus {
    /// The commonest first.
    pub terms: Vec<Term>,
    /// The words that enough customers used for them to be stored, the commonest first.
    pub words: Vec<Word>,
    /// The terms of each row of the set. A row that is not for training has none.
    pub counts: Vec<Vec<TermCount>>,
}

/// Gives each term and each word a place, in the order in which they are first met.
#[derive(Default)]
struct Indexer {
    term_places: FxHashMap<u32, u32>,
    terms: Vec<Term>,
    word_places: FxHashMap<u32, usize>,
    words: Vec<Word>,
}

impl Indexer {
    fn term(&mut self, hash: u32, kind: TermKind, stems: [u32; 2]) -> u32 {
        *self.term_places.entry(hash).or_insert_with(|| {
            self.terms.push(Term { hash, kind, stems });
            self.terms.len() as u32 - 1
        })
    }

    fn word(&mut self, hash: u32, letters: &[u8]) -> &mut Word {
        let place = *self.word_places.entry(hash).or_insert(self.words.len());
        if place == self.words.len() {
            let stem = stem_term(letters);
            let word = Word {
                hash,
                stem,
                spelling: String::from_utf8_lossy(letters).into(),
                term: self.term(stem, TermKind::Word, [stem; 2]),
                documents: 0,
                customers: CustomerTally::default(),
                last_row: None,
            };
            self.words.push(word);
        }
        &mut self.words[place]
    }

    /// The place of every occurrence of a term in one row's document.
    fn read(&mut self, text: &Text, row: u32, customer: u32) -> Vec<u32> {
        let mut occurrences = Vec::new();
        for (part, is_title) in [(&text.title, true), (&text.body, false)] {
            let mut previous_stem = None;
            Tokenizer::split_with_accents(part, Digits::Alike, |hash, letters, accents| {
                let word = self.word(hash, letters);
                if word.last_row != Some(row) {
                    word.last_row = Some(row);
                    word.documents += 1;
                    word.customers.add(customer);
                }
                let stem = word.stem;
                occurrences.push(word.term);
                if accents != 0 {
                    let accented = accented_term(stem, accents);
                    occurrences.push(self.term(accented, TermKind::Accented, [stem; 2]));
                }
                if let Some(first) = previous_stem {
                    let pair = pair_term(first, stem);
                    if self.terms.len() < MOST_TERMS || self.term_places.contains_key(&pair) {
                        occurrences.push(self.term(pair, TermKind::Pair, [first, stem]));
                    }
                }
                if is_title {
                    occurrences.push(self.term(title_term(stem), TermKind::Title, [stem; 2]));
                }
                previous_stem = Some(stem);
            });
        }
        occurrences
    }
}

/// Each different term once, with its count. `tallies` has a 0 for every term, and is left so.
fn count_terms(mut occurrences: Vec<u32>, tallies: &mut [u8]) -> Vec<TermCount> {
    occurrences.retain(|&term| {
        let tally = &mut tallies[term as usize];
        let is_first = *tally == 0;
        *tally = MOST_OCCURRENCES.min(*tally + 1);
        is_first
    });
    occurrences
        .into_iter()
        .map(|term| (term, std::mem::take(&mut tallies[term as usize])))
        .collect()
}

impl Corpus {
    /// Reads the `training` rows of `documents`, and keeps the terms that `least_documents` of them have.
    pub fn new(documents: &[Text], training: &Sample, least_documents: usize) -> Self {
        let mut indexer = Indexer::default();
        let mut tallies = Vec::new();
        let mut frequencies = Vec::<usize>::new();
        let mut counts = vec![Vec::new(); documents.len()];
        for &row in &training.rows {
            let occurrences = indexer.read(&documents[row as usize], row, training.set.group(row));
            tallies.resize(indexer.terms.len(), 0);
            frequencies.resize(indexer.terms.len(), 0);
            let own = count_terms(occurrences, &mut tallies);
            own.iter().for_each(|&(term, _)| frequencies[term as usize] += 1);
            counts[row as usize] = own;
        }

        let mut kept: Vec<usize> =
            (0..frequencies.len()).filter(|&term| frequencies[term] >= least_documents).collect();
        kept.sort_by_key(|&term| Reverse(frequencies[term]));
        kept.truncate(MOST_COUNTS / training.set.classes.len());
        let mut new_places = vec![None; frequencies.len()];
        kept.iter().zip(0..).for_each(|(&term, place)| new_places[term] = Some(place));
        for own in &mut counts {
            let renumbered = |&(term, count): &TermCount| Some((new_places[term as usize]?, count));
            *own = own.iter().filter_map(renumbered).collect();
        }

        let mut words = indexer.words;
        words.retain(|word| word.customers.is_enough());
        words.sort_by_key(|word| Reverse(word.documents));
        Self { terms: kept.into_iter().map(|term| indexer.terms[term]).collect(), words, counts }
    }
}
