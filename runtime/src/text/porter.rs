//! Porter's stemmer (1980), as the paper gives it. Words of one or two letters are left alone.

/// A word of lower-case ASCII, as it is shortened.
struct Word<'a> {
    bytes: &'a mut [u8],
    len: usize,
    /// A bit for each of the first 64 letters that is a vowel.
    vowels: u64,
}

type Rules = [(&'static [u8], &'static [u8])];

impl Word<'_> {
    #[inline(always)]
    fn letters(&self) -> &[u8] {
        self.bytes.get(..self.len).unwrap_or_default()
    }

    /// The length of what comes before `suffix`, if the word ends in it.
    #[inline(always)]
    fn before(&self, suffix: &[u8]) -> Option<usize> {
        let letters = self.letters();
        let stem = letters.len().checked_sub(suffix.len())?;
        letters.iter().rev().zip(suffix.iter().rev()).all(|(a, b)| a == b).then_some(stem)
    }

    /// The letter that lies `back` places before `end`, or 0.
    #[inline(always)]
    fn letter(&self, end: usize, back: usize) -> u8 {
        self.bytes.get(end.wrapping_sub(back)).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn has_vowel(&self, len: usize) -> bool {
        (self.vowels.trailing_zeros() as usize) < len
    }

    /// How often a consonant follows a vowel in the first `len` letters.
    #[inline(always)]
    fn measure(&self, len: usize) -> u32 {
        (self.vowels << 1 & !self.vowels & !u64::MAX.unbounded_shl(len as u32)).count_ones()
    }

    /// Whether those letters end in consonant, vowel, consonant, the last not w, x or y.
    #[inline(always)]
    fn ends_short(&self, len: usize) -> bool {
        len >= 3
            && self.vowels.unbounded_shr(len as u32 - 3) & 7 == 2
            && !matches!(self.letter(len, 1), b'w' | b'x' | b'y')
    }

    /// No ending is longer than the one that it replaces, and none has a y.
    #[inline(always)]
    fn end_with(&mut self, stem: usize, ending: &[u8]) {
        for ((place, byte), &letter) in self.bytes.iter_mut().enumerate().skip(stem).zip(ending) {
            let bit = 1u64.unbounded_shl(place as u32);
            *byte = letter;
            self.vowels = if is_vowel(letter) { self.vowels | bit } else { self.vowels & !bit };
        }
        self.len = stem + ending.len();
    }

    /// Applies the first rule whose suffix matches, if the stem's measure is above `least`.
    #[inline(always)]
    fn apply(&mut self, rules: &Rules, least: u32) {
        let found = rules.iter().find_map(|(suffix, ending)| Some((self.before(suffix)?, ending)));
        if let Some((stem, ending)) = found.filter(|(stem, _)| self.measure(*stem) > least) {
            self.end_with(stem, ending);
        }
    }

    fn plurals_and_participles(&mut self) {
        self.len -= match self.letters() {
            [.., b's', b's', b'e', b's'] | [.., b'i', b'e', b's'] => 2,
            [.., b's', b's'] => 0,
            letters => usize::from(letters.last() == Some(&b's')),
        };
        if let Some(stem) = self.before(b"eed") {
            self.len -= usize::from(self.measure(stem) > 0);
        } else if let Some(stem) =
            self.before(b"ed").or(self.before(b"ing")).filter(|&stem| self.has_vowel(stem))
        {
            self.len = stem;
            match self.letters() {
                [.., b'a', b't'] | [.., b'b', b'l'] | [.., b'i', b'z'] => self.end_with(stem, b"e"),
                [.., a, b] if a == b && b"bdfgmnprt".contains(b) => self.len -= 1,
                _ if self.measure(stem) == 1 && self.ends_short(stem) => self.end_with(stem, b"e"),
                _ => {}
            }
        }
        if let Some(stem) = self.before(b"y").filter(|&stem| self.has_vowel(stem)) {
            self.end_with(stem, b"i");
        }
    }

    fn suffixes(&mut self) {
        let doubles: &Rules = match self.letter(self.len, 2) {
            b'a' => &[(b"ational", b"ate"), (b"tional", b"tion")],
            b'c' => &[(b"enci", b"ence"), (b"anci", b"ance")],
            b'e' => &[(b"izer", b"ize")],
            b'l' => &[
                (b"abli", b"able"),
                (b"alli", b"al"),
                (b"entli", b"ent"),
                (b"eli", b"e"),
                (b"ousli", b"ous"),
            ],
            b'o' => &[(b"ization", b"ize"), (b"ation", b"ate"), (b"ator", b"ate")],
            b's' => &[
                (b"alism", b"al"),
                (b"iveness", b"ive"),
                (b"fulness", b"ful"),
                (b"ousness", b"ous"),
            ],
            b't' => &[(b"aliti", b"al"), (b"iviti", b"ive"), (b"biliti", b"ble")],
            _ => &[],
        };
        self.apply(doubles, 0);
        let derived: &Rules = match self.letter(self.len, 1) {
            b'e' => &[(b"icate", b"ic"), (b"ative", b""), (b"alize", b"al")],
            b'i' => &[(b"iciti", b"ic")],
            b'l' => &[(b"ical", b"ic"), (b"ful", b"")],
            b's' => &[(b"ness", b"")],
            _ => &[],
        };
        self.apply(derived, 0);
        let singles: &Rules = match self.letter(self.len, 2) {
            b'a' => &[(b"al", b"")],
            b'c' => &[(b"ance", b""), (b"ence", b"")],
            b'e' => &[(b"er", b"")],
            b'i' => &[(b"ic", b"")],
            b'l' => &[(b"able", b""), (b"ible", b"")],
            b'n' => &[(b"ant", b""), (b"ement", b""), (b"ment", b""), (b"ent", b"")],
            b'o' if matches!(self.letter(self.len, 4), b's' | b't') => {
                &[(b"ion", b""), (b"ou", b"")]
            }
            b'o' => &[(b"ou", b"")],
            b's' => &[(b"ism", b"")],
            b't' => &[(b"ate", b""), (b"iti", b"")],
            b'u' => &[(b"ous", b"")],
            b'v' => &[(b"ive", b"")],
            b'z' => &[(b"ize", b"")],
            _ => &[],
        };
        self.apply(singles, 1);
    }

    fn last_letter(&mut self) {
        if let Some(stem) = self.before(b"e") {
            self.len -= usize::from(self.measure(stem) > u32::from(self.ends_short(stem)));
        }
        self.len -= usize::from(self.before(b"ll").is_some() && self.measure(self.len) > 1);
    }
}

#[inline(always)]
fn is_vowel(letter: u8) -> bool {
    matches!(letter, b'a' | b'e' | b'i' | b'o' | b'u')
}

/// Rewrites a lower-case word as its stem, and returns the stem's length. A word with letters
/// outside ASCII is its own stem.
pub fn stem(word: &mut [u8]) -> usize {
    if word.len() <= 2 || !word.is_ascii() {
        return word.len();
    }
    // A y is a vowel after a consonant.
    let mut vowels = 0;
    let mut after_consonant = false;
    for (place, &letter) in word.iter().enumerate().take(64) {
        let vowel = is_vowel(letter) | (letter == b'y') & after_consonant;
        vowels |= u64::from(vowel) << place;
        after_consonant = !vowel;
    }
    let mut word = Word { len: word.len(), bytes: word, vowels };
    word.plurals_and_participles();
    word.suffixes();
    word.last_letter();
    word.len
}

#[cfg(test)]
mod tests {
    extern crate std;

    fn assert_stems<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
        let check = |(word, expected): (&str, &str)| {
            let mut bytes = word.as_bytes().to_vec();
            let len = super::stem(&mut bytes);
            assert_eq!(
                str::from_utf8(&bytes[..len]),
                Ok(if word.len() <= 2 { word } else { expected }),
                "{word}"
            );
        };
        pairs.map(check).count()
    }

    #[test]
    fn each_step_gives_the_stem_worked_on_paper() {
        let words = "is ponies agreed hopping filing happy relational hopefulness adoption controlling rate cease";
        assert_stems(
            words
                .split(' ')
                .zip("is poni agre hop file happi relat hope adopt control rate ceas".split(' ')),
        );
    }

    #[test]
    #[ignore = "needs Debian's snowball-data"]
    fn the_published_vocabulary_gives_its_stems() {
        let [words, stems] = ["voc", "output"].map(|name| {
            std::fs::read_to_string(std::format!("/usr/share/snowball/data/porter/{name}.txt"))
                .unwrap()
        });
        assert!(assert_stems(words.lines().zip(stems.lines())) > 20_000);
    }
}
