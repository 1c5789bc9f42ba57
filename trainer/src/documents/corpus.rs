//! The terms of the training documents, as the runtime's tokenizer and stemmer make them.

use crate::schema::MIN_ROWS;
use rustc_hash::FxHashMap;
use scorelet_data::Text;
use scorelet_runtime::text::{Digits, Tokenizer, pair_term, stem_term, title_term};

/// Only the commonest terms are counted by class, which bounds the memory.
const MOST_COUNTS: usize = 1 << 24;
/// Past this many terms, a new pair is too rare to be worth its memory.
const MOST_TERMS: usize = 1 << 23;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Title,
    Pair,
}

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub hash: u32,
    pub kind: Kind,
    /// The stems that it is made of.
    pub stems: [u32; 2],
}

/// A word as it is spelled, before stemming.
pub(super) struct Word {
    pub hash: u32,
    pub stem: u32,
    pub spelling: String,
    pub documents: usize,
    term: u32,
    last_seen: usize,
}

/// A term's place, and how often a document has it, from 1 to 3.
pub(super) type Count = (u32, u8);

pub(super) struct Corpus {
    pub terms: Vec<Term>,
    /// Those that enough documents share to be stored, the commonest first.
    pub words: Vec<Word>,
    pub documents: Vec<Vec<Count>>,
}

#[derive(Default)]
struct Reader {
    places: FxHashMap<u32, u32>,
    terms: Vec<Term>,
    word_places: FxHashMap<u32, usize>,
    words: Vec<Word>,
}

impl Reader {
    fn place(&mut self, hash: u32, kind: Kind, stems: [u32; 2]) -> u32 {
        *self.places.entry(hash).or_insert_with(|| {
            self.terms.push(Term { hash, kind, stems });
            self.terms.len() as u32 - 1
        })
    }

    /// Every occurrence of a term in one document.
    fn read(&mut self, number: usize, text: &Text) -> Vec<u32> {
        let mut found = Vec::new();
        for (part, is_title) in [(&text.title, true), (&text.body, false)] {
            let mut previous = None;
            Tokenizer::split(part, Digits::Alike, |hash, letters| {
                let place = *self.word_places.entry(hash).or_insert(self.words.len());
                if place == self.words.len() {
                    let (stem, spelling) =
                        (stem_term(letters), String::from_utf8_lossy(letters).into());
                    let term = self.place(stem, Kind::Word, [stem; 2]);
                    self.words.push(Word {
                        hash,
                        stem,
                        spelling,
                        documents: 0,
                        term,
                        last_seen: usize::MAX,
                    });
                }
                let word = &mut self.words[place];
                word.documents +=
                    usize::from(std::mem::replace(&mut word.last_seen, number) != number);
                let stem = word.stem;
                found.push(word.term);
                if let Some(first) = previous.replace(stem)
                    && (self.terms.len() < MOST_TERMS
                        || self.places.contains_key(&pair_term(first, stem)))
                {
                    found.push(self.place(pair_term(first, stem), Kind::Pair, [first, stem]));
                }
                found
                    .extend(is_title.then(|| self.place(title_term(stem), Kind::Title, [stem; 2])));
            });
        }
        found
    }
}

impl Corpus {
    /// Keeps the terms that `least` documents have.
    pub fn new(texts: &[&Text], classes: usize, least: usize) -> Self {
        let (mut reader, mut tallies, mut frequencies) =
            (Reader::default(), Vec::<u8>::new(), Vec::<usize>::new());
        let mut documents: Vec<Vec<Count>> = Vec::new();
        for (number, text) in texts.iter().enumerate() {
            let mut found = reader.read(number, text);
            tallies.resize(reader.terms.len(), 0);
            frequencies.resize(reader.terms.len(), 0);
            found.retain(|&term| {
                let tally = &mut tallies[term as usize];
                std::mem::replace(tally, 3.min(*tally + 1)) == 0
            });
            found.iter().for_each(|&term| frequencies[term as usize] += 1);
            documents.push(
                found
                    .into_iter()
                    .map(|term| (term, std::mem::take(&mut tallies[term as usize])))
                    .collect(),
            );
        }
        let mut kept: Vec<usize> =
            (0..frequencies.len()).filter(|&term| frequencies[term] >= least).collect();
        kept.sort_by_key(|&term| std::cmp::Reverse(frequencies[term]));
        kept.truncate(MOST_COUNTS / classes);
        let mut places = vec![None; frequencies.len()];
        kept.iter().zip(0..).for_each(|(&term, place)| places[term] = Some(place));
        for counts in &mut documents {
            *counts = counts
                .iter()
                .filter_map(|&(term, count)| Some((places[term as usize]?, count)))
                .collect();
        }
        reader.words.retain(|word| word.documents >= MIN_ROWS);
        reader.words.sort_by_key(|word| std::cmp::Reverse(word.documents));
        Self {
            terms: kept.into_iter().map(|term| reader.terms[term]).collect(),
            words: reader.words,
            documents,
        }
    }
}
