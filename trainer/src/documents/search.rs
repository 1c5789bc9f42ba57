//! Ranks documents by BM25 (Robertson and Zaragoza, 2009), on the runtime's words and stems.

use super::apply::{classify, text_column};
use super::inputs::{Inputs, failure};
use super::markup::Text;
use crate::error::{Error, Result, quoted};
use crate::evaluate::Classes;
use scorelet_runtime::Model;
use scorelet_runtime::text::{Digits, Tokenizer, stem_term};
use serde::Serialize;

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

/// Tells `found` the place of each word of `text` among the `wanted` stems, and counts all words.
fn scan(text: &str, wanted: &[(u8, u32)], mut found: impl FnMut(usize)) -> usize {
    let mut words = 0;
    Tokenizer::split(text, Digits::Kept, |_, word| {
        words += 1;
        // Stemming never changes the first letter, so most words need none.
        wanted
            .iter()
            .position(|&(first, stem)| first == word[0] && stem == stem_term(word))
            .map(&mut found);
    });
    words
}

fn snippet(text: &str, wanted: &[(u8, u32)]) -> String {
    let pieces: Vec<&str> =
        text.split_whitespace().flat_map(|piece| piece.split_inclusive(['。', '，'])).collect();
    let mut matches = Vec::new();
    pieces
        .iter()
        .enumerate()
        .for_each(|(place, piece)| _ = scan(piece, wanted, |word| matches.push((place, word))));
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
    let (start, end) = (best - lead, pieces.len().min(best - lead + SNIPPET_WORDS));
    let whole = pieces[start..end].join(" ");
    let shown: String = whole.chars().take(SNIPPET_CHARACTERS).collect();
    format!(
        "{}{shown}{}",
        if start > 0 { "…" } else { "" },
        if end < pieces.len() || shown.len() < whole.len() { "…" } else { "" }
    )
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
    let (column, mut wanted) = (text_column(model)?, Vec::new());
    Tokenizer::split(words, Digits::Kept, |_, word| wanted.push((word[0], stem_term(word))));
    wanted.sort_unstable();
    wanted.dedup();
    if wanted.is_empty() {
        return Err(Error::data(format!("{} has no word to search for", quoted(words))));
    }
    let find = |label: &str| match Classes::new(model)
        .find(label, || Error::data(format!("the model has no class {}", quoted(label))))
    {
        Err(_) if label.eq_ignore_ascii_case("other") => Ok(None),
        class => class.map(|class| class.map(usize::from)),
    };
    let class = class.map(find).transpose()?;
    let read = |text: Text| {
        let mut counts = vec![0.0; wanted.len()];
        let length: usize = [&text.title, &text.body]
            .iter()
            .map(|part| scan(part, &wanted, |word| counts[word] += 1.0))
            .sum();
        let own = counts
            .iter()
            .any(|&count| count > 0.0)
            .then(|| classify(model, &text))
            .transpose()?
            .map(|found| found.class());
        let shown = own.filter(|own| class.is_none_or(|class| class == *own));
        Ok((
            length as f64,
            counts,
            shown.map(|own| (own, snippet(&text.body, &wanted), text.title)),
        ))
    };
    let (mut found, mut frequencies, mut lengths, mut hits) =
        (Found::default(), vec![0.0; wanted.len()], 0.0, Vec::new());
    inputs.each(column, &[], read, |item| {
        match item.outcome {
            Err(cause) => found.failures.push(failure(&item.name, &cause)),
            Ok((length, counts, shown)) => {
                (found.documents, lengths) = (found.documents + 1, lengths + length);
                frequencies
                    .iter_mut()
                    .zip(&counts)
                    .for_each(|(frequency, count)| *frequency += f64::from(*count > 0.0));
                hits.extend(shown.map(|shown| (item.name, length, counts, shown)));
            }
        }
        Ok(())
    })?;
    let documents = found.documents as f64;
    for (document, length, counts, (class, snippet, title)) in hits {
        let damping =
            SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length * documents / lengths);
        let term = |(count, frequency): (&f64, &f64)| {
            ((documents + 1.0) / (frequency + 0.5)).ln() * count * (SATURATION + 1.0)
                / (count + damping)
        };
        let class = class.and_then(|class| model.class(class)).map(str::to_owned);
        found.results.push(Hit {
            document,
            score: counts.iter().zip(&frequencies).map(term).sum(),
            class,
            title,
            snippet,
        });
    }
    found.results.sort_by(|a, b| b.score.total_cmp(&a.score));
    found.matches = found.results.len();
    found.results.truncate(most);
    Ok(found)
}
