//! One document on its way through a model.

use super::bag::{self, Index, Sum, count_bytes};
use super::terms::{accented_term, pair_term, stem_term, title_term};
use super::tokens::{Digits, Sink, Tokenizer};
use crate::kernels::{Isa, Kernel};
use crate::{Model, ScoreError, Version};
use scorelet_formats::Unaligned;
use scorelet_formats::text::TermBag;

/// Stems are looked up this many at a time, so that one lookup need not wait for another's count.
const QUEUE: usize = 32;

/// How much of a document the model knew.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Known {
    /// How many different terms, stop words aside.
    pub terms: u32,
    /// The share of the words, stop words included.
    pub share: f32,
    /// Whether that is too little for any class. The probabilities then mean little.
    pub is_other: bool,
}

/// Where the reading of a document stands.
#[derive(Default)]
struct Place {
    in_title: bool,
    /// The last stem of this title or text, or 0.
    previous: u32,
    words: u64,
    known: u64,
}

/// A document being read. It keeps its counts in the workspace, and allocates nothing.
pub struct Document<'a, 'w> {
    model: Model<'a>,
    workspace: &'w mut [u8],
    tokenizer: Tokenizer,
    place: Place,
}

struct Counter<'a> {
    words: Index<'a>,
    stems: &'a [Unaligned<u32>],
    terms: Index<'a>,
    counts: &'a mut [u8],
    place: &'a mut Place,
    queue: [u32; QUEUE],
    queued: usize,
    /// Whether a word with accents is also a term with them.
    counts_accents: bool,
}

impl Counter<'_> {
    #[inline(always)]
    fn flush<I: Isa>(&mut self, isa: I) {
        let stems = self.queue.get(..core::mem::take(&mut self.queued)).unwrap_or_default();
        let terms = self.terms;
        let mut found = [[0u16; 2]; QUEUE];
        let mut previous = self.place.previous;
        let mut known = 0;
        for (found, &stem) in found.iter_mut().zip(stems) {
            let word = terms.find(isa, stem);
            *found = [word as u16, terms.find(isa, pair_term(previous, stem)) as u16];
            previous = stem;
            known += u64::from(word < terms.len);
        }
        for found in found.iter().take(stems.len()) {
            found.iter().for_each(|&term| bag::count(self.counts, term.into()));
        }
        for &stem in stems.iter().take_while(|_| self.place.in_title) {
            bag::count(self.counts, terms.find(isa, title_term(stem)));
        }
        *self.place = Place {
            previous,
            words: self.place.words + stems.len() as u64,
            known: self.place.known + known,
            ..*self.place
        };
    }
}

impl Sink for Counter<'_> {
    #[inline(always)]
    fn word<I: Isa>(&mut self, isa: I, hash: u32, word: &[u8], accents: u32) {
        let stem = self
            .stems
            .get(self.words.find(isa, hash))
            .map_or_else(|| stem_term(word), |stem| stem.get());
        if accents != 0 && self.counts_accents {
            bag::count(self.counts, self.terms.find(isa, accented_term(stem, accents)));
        }
        self.queue[self.queued % QUEUE] = stem;
        self.queued += 1;
        if self.queued == QUEUE {
            isa.enter(
                #[inline(always)]
                || self.flush(isa),
            );
        }
    }
}

struct Feed<'a>(&'a mut Tokenizer, Counter<'a>, &'a [u8]);

impl Kernel for Feed<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        let Self(tokenizer, mut counter, chunk) = self;
        tokenizer.feed(isa, chunk, &mut counter);
        isa.enter(
            #[inline(always)]
            || counter.flush(isa),
        );
    }
}

impl<'a> Model<'a> {
    #[inline]
    fn term_bag(&self) -> Option<TermBag> {
        Some(
            self.directory()
                .ok()?
                .text
                .read(self.body())?
                .first()
                .filter(|_| cfg!(feature = "text"))?
                .get(),
        )
    }

    /// Whether the model takes documents, and not rows.
    #[inline]
    pub fn is_text(&self) -> bool {
        self.field_count() == 0
    }

    /// For a model of documents: the name of its text column, its stop words, and then each class's
    /// keywords. Words have a comma between them.
    pub fn text_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let names = self.term_bag().map(|bag| bag.names);
        let file = self.body();
        (0..).map_while(move |index| names?.get(file, index))
    }

    /// Starts a document.
    ///
    /// # Errors
    /// If the model takes rows, or `workspace` is too short.
    pub fn document<'w>(&self, workspace: &'w mut [u8]) -> Result<Document<'a, 'w>, ScoreError> {
        let bag = self.term_bag().ok_or(ScoreError::WrongKind)?;
        let workspace = workspace.get_mut(..self.workspace_bytes()).ok_or(ScoreError::Workspace)?;
        workspace.iter_mut().take(count_bytes(bag.weights.len())).for_each(|counts| *counts = 0);
        Ok(Document {
            model: *self,
            workspace,
            tokenizer: Tokenizer::new(Digits::Alike),
            place: Place::default(),
        })
    }
}

impl Document<'_, '_> {
    fn read(&mut self, chunk: &[u8]) -> Option<()> {
        let bag = self.model.term_bag()?;
        let file = self.model.body();
        let words = Index::read(bag.words, file)?;
        let stems = bag.stems.read(file)?;
        let terms = Index::read(bag.terms, file)?;
        let counter = Counter {
            words,
            stems,
            terms,
            counts: self.workspace,
            place: &mut self.place,
            queue: [0; QUEUE],
            queued: 0,
            counts_accents: self.model.version() > Version::One,
        };
        self.model.level().run(Feed(&mut self.tokenizer, counter, chunk));
        Some(())
    }

    fn feed_part(&mut self, in_title: bool, chunk: &[u8]) {
        if self.place.in_title != in_title && !chunk.is_empty() {
            self.read(b" ");
            self.place.in_title = in_title;
            self.place.previous = 0;
        }
        self.read(chunk);
    }

    /// Reads more of the text, as plain UTF-8. A chunk may end inside a word or a character, and
    /// bytes that are not UTF-8 count as spaces.
    pub fn feed(&mut self, chunk: &[u8]) {
        self.feed_part(false, chunk);
    }

    /// The same for the title, which may come before or after the text.
    pub fn feed_title(&mut self, chunk: &[u8]) {
        self.feed_part(true, chunk);
    }

    /// Ends the document, and writes one probability per class.
    ///
    /// # Errors
    /// If `probabilities` has the wrong length.
    pub fn finish(self, probabilities: &mut [f32]) -> Result<Known, ScoreError> {
        let model = self.model;
        model.check_lengths(&[], probabilities)?;
        let known = self.finish_with(&mut |found| {
            probabilities
                .iter_mut()
                .zip(found)
                .for_each(|(probability, found)| *probability = *found)
        })?;
        if probabilities.iter().any(|probability| probability.is_nan()) {
            Err(ScoreError::NotFinite)
        } else {
            Ok(known)
        }
    }

    pub(crate) fn finish_with(mut self, take: &mut dyn FnMut(&[f32])) -> Result<Known, ScoreError> {
        self.read(b" ");
        let model = self.model;
        let short = ScoreError::Workspace;
        let bag = model.term_bag().ok_or(ScoreError::WrongKind)?;
        let (counts, rest) =
            self.workspace.split_at_mut_checked(count_bytes(bag.weights.len())).ok_or(short)?;
        let (outputs, rest) =
            rest.split_at_mut_checked(4 * bag.layer.bias.len() + 3).ok_or(short)?;
        let skip = outputs.as_ptr().addr().wrapping_neg() % 4;
        let outputs =
            outputs.get_mut(skip..).and_then(|outputs| outputs.get_mut(..4 * bag.layer.bias.len()));
        let outputs: &mut [f32] =
            outputs.and_then(|outputs| bytemuck::try_cast_slice_mut(outputs).ok()).ok_or(short)?;
        let terms = model
            .level()
            .run(Sum { bag: &bag, file: model.body(), counts, outputs })
            .ok_or(short)?;
        model.pipeline.run(outputs, outputs.len(), 1, rest, &mut |block| {
            take(block.floats.get(block.floats.len() - model.class_count()..).unwrap_or_default())
        })?;
        let share = self.place.known as f32 / self.place.words.max(1) as f32;
        Ok(Known { terms, share, is_other: terms < bag.least_terms || share < bag.least_known })
    }
}
