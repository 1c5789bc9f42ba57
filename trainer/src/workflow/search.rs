//! Ranks documents by BM25 (Robertson and Zaragoza, 2009), on the runtime's words and stems.

use super::reading::text_column;
use crate::error::{Error, Result, quoted};
use crate::samples::classify::classify;
use crate::samples::table::KnownClasses;
use scorelet_data::{DocumentBatch, Inputs, Text};
use scorelet_runtime::Model;
use scorelet_runtime::text::{Digits, Tokenizer, stem_term};
use serde::Serialize;
use std::ops::ControlFlow;

/// How soon more occurrences stop adding, and how much a document's length counts against them.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
const SNIPPET_WORDS: usize = 24;
const SNIPPET_CHARACTERS: usize = 200;

/// What a search found.
#[derive(Debug, Default, Serialize)]
pub struct Found {
    /// How many documents were read.
    pub documents: usize,
    /// How many of them match.
    pub matches: usize,
    /// The most relevant first.
    pub results: Vec<Hit>,
    /// Each document that could not be read, with the cause.
    pub failures: Vec<String>,
}

/// A document that has one of the words.
#[derive(Debug, Serialize)]
pub struct Hit {
    /// Its path or URL, or its table and line.
    pub document: String,
    /// Its relevance.
    pub score: f64,
    /// Its predicted class, unless it is "other".
    pub class: Option<String>,
    /// Its title, if it has one.
    pub title: String,
    /// The stretch that has the most of the words.
    pub snippet: String,
}

/// A word's first letter, and the hash of its stem.
type Stem = (u8, u32);

/// Tells `found` the place of each word of `text` among the `wanted` stems, and counts all words.
fn scan(text: &str, wanted: &[Stem], mut found: impl FnMut(usize)) -> usize {
    let mut words = 0;
    Tokenizer::split(text, Digits::Kept, |_, word| {
        words += 1;
        // Stemming never changes the first letter, so most words need none.
        let is_wanted = |&(first, stem): &Stem| first == word[0] && stem == stem_term(word);
        if let Some(place) = wanted.iter().position(is_wanted) {
            found(place);
        }
    });
    words
}

fn snippet(text: &str, wanted: &[Stem]) -> String {
    let pieces: Vec<&str> =
        text.split_whitespace().flat_map(|piece| piece.split_inclusive(['。', '，'])).collect();
    let mut matches = Vec::new();
    for (place, piece) in pieces.iter().enumerate() {
        scan(piece, wanted, |word| matches.push((place, word)));
    }
    let variety = |first: usize| {
        let near = matches[first..]
            .iter()
            .take_while(|near| near.0 < matches[first].0 + SNIPPET_WORDS * 2 / 3);
        near.fold(0u64, |words, near| words | 1 << (near.1 % 64)).count_ones()
    };
    let best = (0..matches.len())
        .rev()
        .max_by_key(|&first| variety(first))
        .map_or(0, |first| matches[first].0);
    let lead = pieces[..best]
        .iter()
        .rev()
        .take(SNIPPET_WORDS / 4)
        .take_while(|piece| piece.len() < 30)
        .count();
    let start = best - lead;
    let end = pieces.len().min(start + SNIPPET_WORDS);
    let whole = pieces[start..end].join(" ");
    let shown: String = whole.chars().take(SNIPPET_CHARACTERS).collect();
    format!(
        "{}{shown}{}",
        if start > 0 { "…" } else { "" },
        if end < pieces.len() || shown.len() < whole.len() { "…" } else { "" }
    )
}

/// What a search looks for.
struct Query<'a> {
    model: &'a Model<'a>,
    stems: Vec<Stem>,
    /// The only class to show, if there is one. `Some(None)` stands for "other".
    class: Option<Option<usize>>,
}

/// What one document has of a query.
struct Scanned {
    /// How many words it has.
    length: f64,
    /// How often it has each stem.
    counts: Vec<f64>,
    /// How it is shown if it matches, with no score yet.
    hit: Option<Hit>,
}

impl<'a> Query<'a> {
    fn new(model: &'a Model<'a>, words: &str, class: Option<&str>) -> Result<Self> {
        let mut stems = Vec::new();
        Tokenizer::split(words, Digits::Kept, |_, word| stems.push((word[0], stem_term(word))));
        stems.sort_unstable();
        stems.dedup();
        if stems.is_empty() {
            return Err(Error::options(format!("{} has no word to search for", quoted(words))));
        }
        let classes = KnownClasses::new(model.classes());
        let find = |label: &str| match classes.find(label) {
            None if !label.eq_ignore_ascii_case("other") => {
                Err(Error::options(format!("the model has no class {}", quoted(label)))
                    .help(classes.help()))
            }
            class => Ok(class.map(usize::from)),
        };
        Ok(Self { model, stems, class: class.map(find).transpose()? })
    }

    fn scan(&self, text: &Text, name: impl FnOnce() -> String) -> Result<Scanned> {
        let mut counts = vec![0.0; self.stems.len()];
        let mut length = 0.0;
        for part in [&text.title, &text.body] {
            length += scan(part, &self.stems, |stem| counts[stem] += 1.0) as f64;
        }
        let mut hit = None;
        if counts.iter().any(|&count| count > 0.0) {
            let class = classify(self.model, text)?.class();
            hit = self.class.is_none_or(|wanted| wanted == class).then(|| Hit {
                document: name(),
                score: 0.0,
                class: class.and_then(|class| self.model.class(class)).map(str::to_owned),
                title: text.title.clone(),
                snippet: snippet(&text.body, &self.stems),
            });
        }
        Ok(Scanned { length, counts, hit })
    }

    /// The documents that could be read, and the failures.
    fn scan_batch(&self, batch: DocumentBatch) -> Result<(Vec<Scanned>, Vec<String>)> {
        let frame = &batch.frame;
        let readable = (0..frame.rows()).filter(|&row| frame.fault(row).is_none());
        let scanned = readable.map(|row| self.scan(&batch.texts[row], || frame.place(row)));
        let failures = frame.faults.iter().map(|fault| batch.failure(fault));
        Ok((scanned.collect::<Result<_>>()?, failures.collect()))
    }
}

/// What BM25 needs to know of all the documents.
struct Collection {
    documents: f64,
    words: f64,
    /// How many documents have each stem.
    frequencies: Vec<f64>,
}

impl Collection {
    fn add(&mut self, document: &Scanned) {
        self.documents += 1.0;
        self.words += document.length;
        for (frequency, &count) in self.frequencies.iter_mut().zip(&document.counts) {
            *frequency += f64::from(count > 0.0);
        }
    }

    fn relevance(&self, document: &Scanned) -> f64 {
        let weighted_length = LENGTH_WEIGHT * document.length * self.documents / self.words;
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + weighted_length);
        let term = |(count, frequency): (&f64, &f64)| {
            let rarity = ((self.documents + 1.0) / (frequency + 0.5)).ln();
            rarity * count * (SATURATION + 1.0) / (count + damping)
        };
        document.counts.iter().zip(&self.frequencies).map(term).sum()
    }
}

/// The `most` documents that are most relevant to `words`, of those predicted to be of `class` if
/// that is given. `other` names those that have no class, unless it is a class's label.
///
/// # Errors
/// If `words` has no letter or digit, the model has no such class, or a table cannot be read.
pub fn search(
    model: &Model,
    inputs: &Inputs,
    words: &str,
    class: Option<&str>,
    most: usize,
) -> Result<Found> {
    let column = text_column(model)?;
    let query = Query::new(model, words, class)?;
    let frequencies = vec![0.0; query.stems.len()];
    let mut collection = Collection { documents: 0.0, words: 0.0, frequencies };
    let mut found = Found::default();
    let mut matches = Vec::new();
    let take = |(documents, failures): (Vec<Scanned>, Vec<String>)| {
        found.documents += documents.len();
        found.failures.extend(failures);
        documents.iter().for_each(|document| collection.add(document));
        matches.extend(documents.into_iter().filter(|document| document.hit.is_some()));
        Ok(ControlFlow::Continue(()))
    };
    inputs.for_each(column, &[], |batch| query.scan_batch(batch), take)?;
    for document in matches {
        let score = collection.relevance(&document);
        found.results.extend(document.hit.map(|hit| Hit { score, ..hit }));
    }
    found.results.sort_by(|a, b| b.score.total_cmp(&a.score));
    found.matches = found.results.len();
    found.results.truncate(most);
    Ok(found)
}
