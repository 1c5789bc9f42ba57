//! Cuts UTF-8 into lower-case words, wherever its chunks fall.
//!
//! A state machine takes one byte at a time and defines the result. Where there are vectors, runs
//! of ASCII go 64 bytes at a time instead.

use super::letters::{Part, accents, part};
use super::terms::{absorb, of_accent, of_state, of_word};
use crate::kernels::{Isa, Kernel, Level};
use fearless_simd::{prelude::*, u8x64};

/// A longer word is cut to this length.
pub const MAX_WORD_BYTES: usize = 48;

/// What becomes of the digits 0 to 9.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Digits {
    /// Each is read as 0, as a model reads them: a number's shape is a term, and its value is not.
    Alike,
    /// They stay as they are.
    Kept,
}

/// The word and the character that are under way.
#[derive(Clone)]
pub struct Tokenizer {
    word: [u8; MAX_WORD_BYTES],
    len: usize,
    /// The hash of the word's accents, or 0 if it has none.
    accents: u32,
    code: u32,
    /// The bytes of `code` that are still to come.
    pending: u8,
    digits: Digits,
}

/// What takes the words, each with its hash and that of its accents.
pub(super) trait Sink {
    fn word<I: Isa>(&mut self, isa: I, hash: u32, word: &[u8], accents: u32);
}

impl<F: FnMut(u32, &[u8], u32)> Sink for F {
    #[inline(always)]
    fn word<I: Isa>(&mut self, _: I, hash: u32, word: &[u8], accents: u32) {
        self(hash, word, accents);
    }
}

struct Split<'a, F>(&'a mut Tokenizer, &'a [u8], F);

impl<F: Sink> Kernel for Split<'_, F> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(mut self, isa: I) {
        self.0.feed(isa, self.1, &mut self.2);
        self.0.end_word(isa, &mut self.2);
    }
}

impl Tokenizer {
    pub(super) fn new(digits: Digits) -> Self {
        Self { word: [0; _], len: 0, accents: 0, code: 0, pending: 0, digits }
    }

    /// Shows `visit` each word of a whole text, with the word's hash.
    pub fn split(text: &str, digits: Digits, mut visit: impl FnMut(u32, &[u8])) {
        Self::split_with_accents(text, digits, |hash, word, _| visit(hash, word));
    }

    /// The same, and last with the hash of the word's accents, which is 0 if it has none.
    pub fn split_with_accents(text: &str, digits: Digits, visit: impl FnMut(u32, &[u8], u32)) {
        Level::best().run(Split(&mut Self::new(digits), text.as_bytes(), visit));
    }

    #[inline(always)]
    pub(super) fn feed<I: Isa>(&mut self, isa: I, mut chunk: &[u8], sink: &mut impl Sink) {
        loop {
            if let Some(simd) = isa.simd()
                && self.len == 0
                && self.pending == 0
            {
                while chunk.first().is_some_and(u8::is_ascii)
                    && let used @ 1.. = self.ascii_words(isa, simd, chunk, sink)
                {
                    chunk = chunk.get(used..).unwrap_or_default();
                }
            }
            let Some(&byte) = chunk.split_off_first() else { return };
            // Bytes that are not UTF-8 end a word.
            if (self.pending > 0) != (byte & 0xC0 == 0x80) {
                self.end_word(isa, sink);
            }
            let Some(code) = self.decode(byte) else { continue };
            match part(code) {
                Part::Break => self.end_word(isa, sink),
                Part::Silent => {}
                Part::Letter(0x30..=0x39) if self.digits == Digits::Alike => self.push(0x30),
                Part::Letter(letter) => self.push(letter),
                Part::Word => {
                    self.end_word(isa, sink);
                    self.push(code);
                    self.end_word(isa, sink);
                }
            }
            for accent in accents(code).filter(|_| self.len > 0) {
                self.accents = self.accents.wrapping_add(of_accent(self.len, accent));
            }
        }
    }

    /// The character that this byte completes.
    #[inline(always)]
    fn decode(&mut self, byte: u8) -> Option<u32> {
        (self.code, self.pending) = match (byte, byte.leading_ones()) {
            (..0x80, _) => (byte.into(), 0),
            (_, 1) => (self.code << 6 | u32::from(byte & 0x3F), self.pending.checked_sub(1)?),
            (0xC2..=0xF4, ones) => (u32::from(byte & 0x7F >> ones), ones as u8 - 1),
            _ => (0, 0),
        };
        (self.pending == 0).then_some(self.code)
    }

    fn push(&mut self, code: u32) {
        let mut bytes = [0; 4];
        let length = char::from_u32(code).map_or(0, |letter| letter.encode_utf8(&mut bytes).len());
        if let Some(place) = self.word.get_mut(self.len..self.len + length) {
            place.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
            self.len += length;
        }
    }

    #[inline(always)]
    pub(super) fn end_word<I: Isa>(&mut self, isa: I, sink: &mut impl Sink) {
        if self.len > 0 {
            isa.enter(
                #[inline(always)]
                || {
                    sink.word(
                        isa,
                        of_word(&self.word, self.len),
                        self.word.get(..self.len).unwrap_or_default(),
                        self.accents,
                    )
                },
            );
        }
        self.word = [0; _];
        self.len = 0;
        self.accents = 0;
        self.pending = 0;
    }

    /// Takes the words that end within the next 64 bytes, up to any that is not plain ASCII or is
    /// longer than 16 bytes. Returns how many bytes that used.
    #[inline(always)]
    fn ascii_words<I: Isa, S: Simd>(
        &self,
        isa: I,
        simd: S,
        chunk: &[u8],
        sink: &mut impl Sink,
    ) -> usize {
        let mut text = [0x80; 80];
        let bytes = match chunk.first_chunk::<64>() {
            Some(block) => u8x64::from_slice(simd, block),
            None => {
                text[..chunk.len()].copy_from_slice(chunk);
                u8x64::from_slice(simd, &text[..64])
            }
        };
        // Setting this bit lower-cases a letter and leaves a digit alone.
        let lower = bytes | 0x20;
        let digits = (bytes - b'0').simd_lt(10);
        let lower = if self.digits == Digits::Alike {
            digits.select(u8x64::splat(simd, b'0'), lower)
        } else {
            lower
        };
        lower.store_slice(&mut text[..64]);
        let letters = ((bytes | 0x20) - b'a').simd_lt(26).to_bitmask() | digits.to_bitmask();
        let plain = bytes.simd_ge(0x80).to_bitmask().trailing_zeros() as usize;
        let mut starts = letters & !(letters << 1);
        let mut ends = !letters & letters << 1;
        while starts != 0 {
            let start = starts.trailing_zeros() as usize;
            let end = ends.trailing_zeros() as usize;
            let Some(block) = text.get(start..).and_then(<[u8]>::first_chunk::<16>) else { break };
            let Some(word) = block.get(..end - start).filter(|_| end < plain) else {
                return start.min(plain);
            };
            sink.word(
                isa,
                of_state(absorb(
                    0,
                    u128::from_le_bytes(*block) & u128::MAX >> (128 - 8 * word.len()),
                )),
                word,
                0,
            );
            starts = starts & (starts - 1);
            ends = ends & (ends - 1);
        }
        plain
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;
    use std::string::String;

    fn words(text: &str) -> String {
        let mut words = String::new();
        Tokenizer::split(text, Digits::Alike, |_, word| {
            words.extend([str::from_utf8(word).unwrap(), "|"])
        });
        words
    }

    #[test]
    fn words_lose_their_case_and_accents_in_any_script() {
        assert_eq!(words("Don't PAY £1,250—re\u{ad}fund"), "don|t|pay|0|000|refund|");
        assert_eq!(words("CAFÉ cafe\u{301} Łódź Việt ＡＢＣ"), "cafe|cafe|lodz|viet|abc|");
        assert_eq!(words("ЖАЛОБА, Ёлка! ΛΌΓΟΣ λόγος"), "жалоба|елка|λογοσ|λογοσ|");
        assert_eq!(words("a银行😀b。שלום"), "a|银|行|b|שלום|");
        assert_eq!(words(&"x".repeat(100)), "x".repeat(MAX_WORD_BYTES) + "|");
    }

    #[test]
    fn accents_tell_words_apart_in_any_case_and_whether_composed_or_not() {
        let accents = |text: &str| {
            let mut all = std::vec::Vec::new();
            Tokenizer::split_with_accents(text, Digits::Alike, |_, _, accents| all.push(accents));
            all
        };
        let mut different = accents("ban bán bàn bạn bản bận bần bãn bắn đan мой");
        assert_eq!(different, accents("BAN BÁN BÀN BẠN BẢN BẬN BẦN BÃN BẮN ĐAN МОЙ"));
        assert_eq!(
            accents("bận ường мой λόγος"),
            accents("ba\u{323}\u{302}n u\u{31b}o\u{31b}\u{300}ng мои\u{306} λο\u{301}γος")
        );
        assert_eq!(different[0], 0);
        different.sort_unstable();
        different.dedup();
        assert_eq!(different.len(), 11);
    }
}
