//! What each character is to a word. The format fixes this table, so `core`'s, which changes with
//! the compiler, is not used.

/// A character's part in the words around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// It ends a word.
    Break,
    /// It is skipped, as an accent or a soft hyphen is.
    Silent,
    /// It joins a word as this character, in lower case and without its accent.
    Letter(u32),
    /// It is a word by itself, in a script that has no spaces.
    Word,
}

/// The plain letter of each character from U+00C0, or `_` if it has none.
const LATIN: &[u8; 368] =
    b"aaaaaa_ceeeeiiii_nooooo_ouuuuy__aaaaaa_ceeeeiiii_nooooo_ouuuuy_yaaaaaaccccccccdd\
    ddeeeeeeeeeegggggggghhhhiiiiiiiiii__jjkk_llllllllllnnnnnn___oooooo__rrrrrrssssss\
    ssttttttuuuuuuuuuuuuwwyyyzzzzzzs________________________________oo_____________u\
    u____________________________aaiioouuuuuuuuuu_aaaa____ggkkoooo__j___gg__nnaa__oo\
    aaaaeeeeiiiioooorrrruuuusstt__hh______aaeeoooooo";
/// The same from U+1E00.
const MORE_LATIN: &[u8; 256] =
    b"aabbbbbbccddddddddddeeeeeeeeeeffgghhhhhhhhhhiiiikkkkkkllllllllmmmmmmnnnnnnnnoooo\
    oooopppprrrrrrrrssssssssssttttttttuuuuuuuuuuvvvvwwwwwwwwwwxxxxyyzzzzzzhtwy_s____\
    aaaaaaaaaaaaaaaaaaaaaaaaeeeeeeeeeeeeeeeeiiiioooooooooooooooooooooooouuuuuuuuuuuu\
    uuyyyyyyyy______";
/// Accented Greek and Cyrillic letters, and those with a second form.
const PLAIN: [(char, char); 24] = [
    ('Ά', 'α'),
    ('Έ', 'ε'),
    ('Ή', 'η'),
    ('Ί', 'ι'),
    ('Ό', 'ο'),
    ('Ύ', 'υ'),
    ('Ώ', 'ω'),
    ('ά', 'α'),
    ('έ', 'ε'),
    ('ή', 'η'),
    ('ί', 'ι'),
    ('ό', 'ο'),
    ('ύ', 'υ'),
    ('ώ', 'ω'),
    ('ϊ', 'ι'),
    ('ΐ', 'ι'),
    ('ϋ', 'υ'),
    ('ΰ', 'υ'),
    ('ς', 'σ'),
    ('ё', 'е'),
    ('й', 'и'),
    ('ї', 'і'),
    ('ў', 'у'),
    ('ѓ', 'г'),
];

fn lower(code: u32) -> u32 {
    match code {
        0xC6 | 0xD0 | 0xDE | 0x391..=0x3AB | 0x410..=0x42F => code + 0x20,
        0x400..=0x40F => code + 0x50,
        0x531..=0x556 => code + 0x30,
        0x132 | 0x14A | 0x152 | 0x460..=0x481 | 0x48A..=0x4BF | 0x4D0..=0x52F => code | 1,
        0x18F => 0x259,
        0x1C90..=0x1CBF => code - 0xBC0,
        0x1E9E => 0xDF,
        _ => code,
    }
}

pub(super) fn part(code: u32) -> Part {
    let latin = |table: &[u8], first: u32| {
        table
            .get((code - first) as usize)
            .filter(|&&letter| letter != b'_')
            .map_or(lower(code), |&letter| letter.into())
    };
    match code {
        0x30..=0x39 | 0x61..=0x7A => Part::Letter(code),
        0x41..=0x5A => Part::Letter(code + 0x20),
        // The full-width forms of those three.
        0xFF10..=0xFF19 | 0xFF41..=0xFF5A => Part::Letter(code - 0xFEE0),
        0xFF21..=0xFF3A => Part::Letter(code - 0xFEC0),
        // Soft hyphens, accents, Hebrew and Arabic vowel points, joiners and variation selectors.
        0xAD
        | 0x300..=0x36F
        | 0x591..=0x5BD
        | 0x640
        | 0x64B..=0x65F
        | 0x200C..=0x200F
        | 0x2060
        | 0xFE00..=0xFE0F
        | 0xFEFF => Part::Silent,
        // Controls, spaces, punctuation, symbols and emoji.
        ..=0xBF
        | 0xD7
        | 0xF7
        | 0x2B9..=0x2FF
        | 0x37E
        | 0x387
        | 0x55A..=0x55F
        | 0x589
        | 0x5BE
        | 0x600..=0x61F
        | 0x66A..=0x66D
        | 0x6D4
        | 0x964
        | 0x965
        | 0xF04..=0xF14
        | 0x1360..=0x1368
        | 0x2000..=0x2BFF
        | 0x2E00..=0x3004
        | 0x3008..=0x303F
        | 0x30FB
        | 0xD800..=0xF8FF
        | 0xFE10..=0xFE6F
        | 0xFF00..=0xFF65
        | 0xFFE0..=0xFFFF
        | 0x1F000..=0x1FFFF
        | 0x40000.. => Part::Break,
        0xC0..=0x22F => Part::Letter(latin(LATIN, 0xC0)),
        0x1E00..=0x1EFF => Part::Letter(latin(MORE_LATIN, 0x1E00)),
        0x370..=0x45F => Part::Letter(
            PLAIN
                .iter()
                .find(|pair| pair.0 as u32 == lower(code))
                .map_or(lower(code), |pair| pair.1 as u32),
        ),
        // Thai, Lao, Burmese, Khmer, kana and Han.
        0xE00..=0xEFF
        | 0x1000..=0x109F
        | 0x1780..=0x17FF
        | 0x3005..=0x30FF
        | 0x3400..=0x9FFF
        | 0xF900..=0xFAFF
        | 0xFF66..=0xFF9F
        | 0x20000.. => Part::Word,
        _ => Part::Letter(lower(code)),
    }
}
