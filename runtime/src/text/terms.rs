//! The 32-bit hashes by which a model knows words and terms. The format fixes them.

use super::porter::stem;
use super::tokens::MAX_WORD_BYTES;

const ODD: [u64; 2] = [0x9E37_79B9_7F4A_7C15, 0xD6E8_FEB8_6659_FD93];

#[inline(always)]
fn mix(state: u64, more: u64) -> u64 {
    let product = (state ^ more).wrapping_mul(ODD[0]);
    (product ^ product >> 32).wrapping_mul(ODD[1])
}

/// Adds 16 bytes of a word, padded with zeros, to the state of its hash.
#[inline(always)]
pub(super) fn absorb(state: u64, block: u128) -> u64 {
    mix(state ^ ((block >> 64) as u64).wrapping_mul(ODD[1]).rotate_left(29), block as u64)
}

#[inline(always)]
pub(super) fn of_state(state: u64) -> u32 {
    (state >> 32) as u32
}

/// The hash of the first `len` bytes, which zeros follow.
pub(super) fn of_word(bytes: &[u8; MAX_WORD_BYTES], len: usize) -> u32 {
    of_state(
        bytes
            .as_chunks()
            .0
            .iter()
            .take(len.div_ceil(16))
            .fold(0, |state, block| absorb(state, u128::from_le_bytes(*block))),
    )
}

/// The term for a word from the [`Tokenizer`](super::Tokenizer): the hash of its stem.
pub fn stem_term(word: &[u8]) -> u32 {
    let mut bytes = [0; MAX_WORD_BYTES];
    let len = bytes.iter_mut().zip(word).map(|(byte, letter)| *byte = *letter).count();
    let len = bytes.get_mut(..len).map_or(0, stem);
    bytes.iter_mut().take(word.len()).skip(len).for_each(|byte| *byte = 0);
    of_word(&bytes, len)
}

/// The term for two neighbouring stems.
#[inline(always)]
pub fn pair_term(first: u32, second: u32) -> u32 {
    of_state(mix(ODD[1], u64::from(first) << 32 | u64::from(second)))
}

/// The term for a stem in a title.
#[inline(always)]
pub fn title_term(stem: u32) -> u32 {
    pair_term(1, stem)
}

/// What one accent adds to a word's accents, when `length` bytes of the word have been read. The
/// sum does not depend on the order of a letter's accents, or on whether they were composed.
pub(super) fn of_accent(length: usize, accent: u8) -> u32 {
    pair_term(length as u32, accent.into())
}

/// The term for a stem with its word's accents, which tells `bán` from `bàn`.
#[inline(always)]
pub fn accented_term(stem: u32, accents: u32) -> u32 {
    pair_term(stem, accents)
}
